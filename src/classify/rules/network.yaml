# Downloads that failed: git, curl, wget, pip, uv, conda, Spack and CMake.
terms:
  unreachable: '(?i:(?:could not|couldn''t|unable to) resolve (?:host|proxy)|temporary failure (?:in name resolution|resolving)|name or service not known|network is unreachable|no route to host|connection (?:timed out|refused|reset by peer)|failed to connect to|(?:could not|couldn''t) connect to server|timeout was reached|read timed out|operation timed out|resolving timed out|failed to lookup address|tunnel connection failed|max retries exceeded with url|urlopen error|HTTP error (?:429|500|502|503|504)|SSL connect error|certificate verify failed)'
  # A failure that was retried, or that the build outlived, explains nothing.
  recovered: '(?P<veto>(?i:\bretry|\bretries left|trying again|try again in)|Successfully installed|Receiving objects: 100%|\. connected\.| saved \[|Executing phase|Configuring done|(?:Building|Linking) (?:C|CXX|Fortran|HIP|CUDA) )'
rules:
  - id: network.git
    match: '(?:fatal|error): (?P<message>unable to access ''\w+://.*|unable to (?:connect to|look up) .*|[Tt]he remote end hung up.*|early EOF|RPC failed.*|Could not read from remote repository|clone of .* failed|read error: Connection.*)|(?P<message_2>ssh: (?:connect to host|Could not resolve hostname) .*)'
    outcome: infra
    after: 12
    below: '%{recovered}'
    covers: network.git
    set: {tool: git}
    summary: 'git could not reach its remote: {message}'
    signature: network
    hint: &proxy Compute nodes often have no route out; fetch on a login node, or set https_proxy.
    examples:
      - log: "fatal: unable to access 'https://example.org/wave.git/': Could not resolve host: example.org"
      - log: "fatal: unable to access 'https://example.org/wave.git/': Connection timed out\nRetrying in 5 s\nwave.c:3:1: error: expected ';'"
        outcome: compile-error
  - id: network.download
    match: '(?P<tool>curl): \((?:5|6|7|18|22|28|35|47|52|55|56|60|92)\) (?P<message>.*)|(?P<tool_2>wget): (?P<message_2>unable to resolve .*)|(?P<message_3>Unable to establish SSL connection|ERROR (?:429|500|502|503|504): [A-Z].*|Connecting to \S+ .*failed: .*|(?:CondaHTTPError|FetchError|URLError|NewConnectionError|ReadTimeoutError|ProxyError|exceptions\.ConnectionError|gaierror): .*|All fetchers failed.*|Failed to (?:fetch|download):? .?https?://.*|error sending request for url.*|Each download failed|downloading ''\w+://\S+'' failed|Failed to clone repository.*)'
    unless: ['%{warning}', '(?i)retrying', '%{quoted}']
    outcome: infra
    after: 20
    below: '%{recovered}'
    summary: 'a download failed: {message}'
    signature: network
    hint: *proxy
    examples:
      - {log: "curl: (6) Could not resolve host: example.org", facts: {tool: curl}}
      - log: "error: Failed to fetch: `https://example.org/simple/fypp/`"
  - id: network.pip
    match: 'ERROR: (?:No matching distribution found for|Could not find a version that satisfies the requirement|Could not install packages due to an \w+:) (?P<package>\S+)'
    outcome: infra
    before: 15
    also: '(?P<cause>%{unreachable})'
    above: '(?P<cause>%{unreachable}|connection broken by|Could not fetch URL)'
    needs: cause
    set: {tool: pip}
    summary: 'pip could not reach its index: {cause}'
    signature: network
    hint: *proxy
    examples:
      - log: "WARNING: Retrying (Retry(total=0)) after connection broken by 'x': /simple/fypp/\nERROR: No matching distribution found for fypp"
      - log: "WARNING: Retrying (Retry(total=4)) after connection broken by 'Connection refused'\nSuccessfully installed fypp-3.2\nwave.c:3:1: error: expected ';'"
        outcome: compile-error
  # Tests provoke network errors on purpose, so a test's failure says more than one of those does.
  - id: network.beside-failed-test
    match: '%{unreachable}'
    unless: ['%{quoted}', 'MPI|OFI|UCX|PMI|btl_|CMake Error']
    outcome: test-failure
    rank: last-resort
    kinds: test
    before: 60
    after: 120
    also: &test_failed '(?P<failed>^\s*FAIL(?:ED|URE)?[:!] +[A-Za-z][\w-]*[:,]?(?:\s|$)|(?:^\s*|\.\. ?|\[ *)FAIL(?:ED)?[\s!\].]*$|^\s*(?i:test) [\w.:-]+ (?:has )?(?:failed|FAILED)\b)'
    above: *test_failed
    below: *test_failed
    needs: failed
    summary: a test failed
    signature: '{stage}'
    examples:
      - {log: "probing a closed port: Connection refused\nFAILED: wrong status", kind: test}
      - {log: "buoy_feed ... FAILED\nbuoy_retry: Connection timed out", kind: test, outcome: test-failure}
      - {log: "buoy_feed: No route to host", kind: test, outcome: infra}
      - {log: "FAILED: deps/buoy.tar\nbuoy_feed: No route to host", kind: test, outcome: infra}
      - {log: "buoy_feed: No route to host\nFAILED: no archive", kind: fetch, outcome: infra}
  - id: network.unreachable
    match: '(?P<message>%{unreachable})'
    unless: ['%{quoted}', 'MPI|OFI|UCX|PMI|btl_|CMake Error']
    outcome: infra
    rank: last-resort
    after: 30
    below: '(?P<veto>Successfully installed|Receiving objects: 100%|Configuring done| saved \[|^Downloading |^\s+Downloading )'
    summary: 'the network failed: {message}'
    signature: network
    hint: *proxy
    examples:
      - log: "OSError: [Errno 101] Network is unreachable"

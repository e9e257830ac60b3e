# Linkers: lld, GNU ld and gold. lld serves host and device alike, so the context decides which link failed.
terms:
  lld_error: '(?:^|[\s/])(?P<tool>%{lld}|ld|mold): error: '
  # Only the device link runs lld under its bare name.
  lld_on_device: '(?P<device>(?:^|[\s/])lld: error|: _*(?:ockl|oclc|ocml)_|incompatible mach|accel/|\.hsaco|-gfx\d\d|\.amdgpu\b|no libcall available|in function \S+ .*\): unsupported|(?:local memory|stack (?:frame )?size|registers) \(\d+\) exceeds limit|R_AMDGPU)'
  referenced_on_device: '(?:referenced by|defined (?:at|in)|>>>   ).*(?P<device>amdgcn|[-.]gfx\d\d|\.amdgpu\b|\.hsaco|\$ck_L|nvptx|\.xamdgcn|mkoffload|(?:ld-temp|lto)\S*:\(__omp_offloading)'
  linking_for_device: '(?:^|[\s/])%{lld} .*(?P<device>mcpu=gfx|amdgpu|\.hsaco)|(?P<device_2>--target=amdgcn)\S* (?:[^-]|-[^c])*$'
  same_link: '^\s*(?P<veto>>>>|referenced by) '
rules:
  - id: lld.device-libraries
    match: '%{lld_error}undefined (?:hidden |protected )?symbol: (?P<symbol>__(?:ockl|oclc|ocml)_\w+)'
    outcome: device-link-error
    summary: 'the device link misses {symbol}, from ROCm''s device libraries'
    signature: device libraries
    hint: The compiler did not find ROCm's device libraries; check that $ROCM_PATH/amdgcn/bitcode exists and suits this compiler.
    examples:
      - log: "lld: error: undefined hidden symbol: __ockl_get_group_id\n\nlld: error: undefined symbol: __ocml_exp_f64"
        facts: {tool: lld, symbol: __ockl_get_group_id}
  - id: lld.symbol
    match: '%{lld_error}(?:(?:(?P<problem>undefined)|duplicate) (?:hidden |protected )?symbol|(?P<problem_2>undefined) reference(?: due to \S+)?): (?P<symbol>.*\S)'
    outcome: link-error
    kinds: &building [fetch, build, test]
    before: 2
    after: 30
    also: &lld_also ['%{lld_on_device}', '%{in_probe}']
    above: &lld_above ['%{same_link}', '%{in_probe}', '%{linking_for_device}']
    below: &lld_below ['%{referenced_on_device}', '%{device_link_failed}']
    instead: &device {device: device-link-error}
    summary: &symbol_summary ['the link failed on the {problem} symbol {symbol}', 'the link failed on the duplicate symbol {symbol}']
    signature: &symbol_signature ['{problem} {symbol}', 'duplicate {symbol}']
    examples:
      - log: "ld.lld: error: undefined symbol: eos_\n>>> referenced by tides.o:(ebb_)\n\nld.lld: error: undefined symbol: flow_"
        facts: {symbol: eos_}
        bug: eos
      - log: "ld.lld: error: undefined symbol: eos_\n>>> referenced by /tmp/a.amdgcn.gfx90a.o:(ebb)"
        outcome: device-link-error
  - id: lld.error
    match: '(?:^|[\s/])(?P<tool>%{lld}|mold): error: (?P<message>.*)'
    unless: 'too many errors'
    outcome: link-error
    kinds: *building
    before: 2
    after: 8
    also: ['%{lld_on_device}', '%{in_probe}', 'find library (?P<library>-l\S+)', 'in function (?P<function>\S+)', 'against (?:symbol:? )?''?(?P<symbol>[^\s'';]+)''']
    above: *lld_above
    below: *lld_below
    covers: lld.error
    instead: *device
    summary: '{tool} failed: {message}'
    signature: ['{library}', '{message}']
    examples:
      - {log: "ld.lld: error: unable to find library -lfftw3", bug: fftw}
  # The first error stands for its link; the rest count only where it is cut off.
  - id: lld.further-error
    match: '%{lld_error}(?P<message>(?:undefined|duplicate) (?:\w+ )?symbol: (?P<symbol>.*\S)|relocation .*)'
    outcome: link-error
    rank: symptom
    kinds: *building
    also: *lld_also
    above: '%{in_probe}'
    below: *lld_below
    instead: *device
    summary: '{tool} failed: {message}'
    examples:
      - log: ">>> referenced 3 more times\n\nld.lld: error: undefined symbol: flow_"

  - id: ld.rocm-version
    match: 'undefined reference to %{q}(?P<symbol>\w+@+(?:hip|ROCR)_[\d.]+)'
    outcome: link-error
    kinds: *building
    above: '%{in_probe}'
    covers: [ld.undefined, ld.runtime-version]
    summary: 'the link misses {symbol}, from another version of ROCm'
    signature: rocm version
    hint: A library was built for another ROCm than the loaded one; rebuild bindings such as hipfort, or load a ROCm that matches.
    examples:
      - {log: "libwrap.so: undefined reference to `hipMalloc@hip_4.2'", facts: {symbol: hipMalloc@hip_4.2}}
  - id: ld.runtime-version
    match: 'undefined reference to %{q}(?P<symbol>[^''`]+@+(?:GLIBCXX|CXXABI|GLIBC|GFORTRAN)_[\d.]+)'
    outcome: link-error
    kinds: *building
    also: &ld_name '(?:^|/)(?P<tool>%{linker}): '
    above: '%{in_probe}'
    covers: ld.undefined
    summary: 'the link misses {symbol}, from a newer system library'
    signature: runtime version
    hint: A library was built with a newer GCC or C library than this link uses; load a newer gcc module, or an older build of that library.
    examples:
      - log: "/usr/bin/ld: libmesh.so: undefined reference to `std::foo()@GLIBCXX_3.4.32'"
  - id: ld.undefined
    match: '(?:(?P<problem>undefined) reference (?:to|for)(?: symbol)?|multiple definition of) %{q}(?P<symbol>%{unquoted})'
    unless: ['%{quoted}', 'warning: ']
    outcome: link-error
    kinds: *building
    before: 4
    after: 2
    also: [*ld_name, '%{in_probe}', '(?P<file>%{source}):(?P<line>\d+):']
    above: ['%{in_probe}', '[Ii]n function %{q}(?P<function>[^''`]+)']
    covers: ld.undefined
    summary: *symbol_summary
    signature: *symbol_signature
    examples:
      - log: "/usr/bin/ld: tides.o: in function `ebb_':\ntides.f90:(.text+0x1c): undefined reference to `eos_'\n/usr/bin/ld: tides.f90:(.text+0x40): undefined reference to `flow_'"
        facts: {symbol: eos_}
        bug: eos
  - id: ld.relocation
    match: '(?P<message>relocation truncated to fit|failed to convert GOTPCREL relocation|relocation \w+ against .*can ?not be used)'
    outcome: link-error
    kinds: *building
    also: [*ld_name, 'against (?:undefined )?(?:symbol )?%{q}(?P<symbol>[^''`]+)']
    summary: 'the link failed: {message}'
    hint: Large static arrays need -mcmodel=medium, and objects in a shared library need -fPIC.
    examples:
      - log: "tides.f90:(.text+0x9): relocation truncated to fit: R_X86_64_PC32 against symbol `grid_' defined in COMMON section"
  - id: ld.error
    match: '(?:^|[\s/])(?P<tool>%{linker}): (?:(?:fatal )?error: (?P<message>.*)|(?P<message_2>(?:cannot (?:find|open)|library (?:\S+ )?not found|unrecognized |unknown option|symbol\(s\) not found|attempted static link|final link failed|read-only segment).*|.*unable to initialize decompress.*|.*(?:file format not recognized|file not recognized|error adding symbols|is incompatible with|is referenced by DSO|TLS (?:definition|reference) in).*))'
    unless: ['lto-wrapper failed', 'warning: ', 'final link failed: [Bb]ad value', 'error adding symbols: DSO', 'no \.eh_frame_hdr']
    outcome: link-error
    kinds: *building
    before: 4
    after: 4
    also: ['%{in_probe}', '(?P<device>incompatible mach|accel/)', 'cannot find (?P<library>-l[^\s:]+)']
    above: '%{in_probe}'
    below: '%{device_link_failed}'
    covers: ld.error
    instead: *device
    summary: '{tool} failed: {message}'
    signature: ['{library}', '{message}']
    examples:
      - {log: "/usr/bin/ld: cannot find -lfftw3: No such file or directory", bug: fftw}
      - {log: "ld: error: cannot open crt0.o\ncollect2: error: ld returned 1 exit status\nmkoffload: fatal error: gcc returned 1 exit status", outcome: device-link-error}
  - id: ld.apple-undefined
    match: 'Undefined symbols for architecture'
    outcome: link-error
    kinds: *building
    below: '^\s*"(?P<symbol>[^"]+)", referenced from'
    covers: ld.error
    summary: ['the link failed on the undefined symbol {symbol}', the link failed on undefined symbols]
    signature: 'undefined {symbol}'
    examples:
      - log: "Undefined symbols for architecture arm64:\n  \"_eos_\", referenced from:"
  - id: ld.failed
    match: '(?P<message>ld returned \d+ exit status|linker command failed|ld terminated with signal.*|lto-wrapper failed|child process exit status \d+: \S*ld\b|linking with \S+ failed|file not recognized: .*|error adding symbols: .*|\b(?:llvm-)?(?:ar|ranlib): error: .*)'
    outcome: link-error
    rank: symptom
    kinds: *building
    before: 6
    after: 3
    above: ['%{in_probe}', '%{linker}: (?P<reason>.*)']
    below: '%{device_link_failed}'
    instead: *device
    summary: ['the link failed: {reason}', 'the link failed: {message}']
    signature: '{reason}'
    examples:
      - log: "collect2: error: ld returned 1 exit status"
  - id: lld.remains
    match: '^\s*>>> (?:referenced by|defined (?:at|in)) (?P<message>.*)'
    outcome: link-error
    rank: last-resort
    kinds: *building
    once: true
    before: 6
    also: '%{referenced_on_device}'
    above: ['%{in_probe}', '(?P<veto>warning: )']
    below: *lld_below
    instead: *device
    summary: 'the link failed on a symbol of {message}'
    examples:
      - log: ">>> referenced by tides.o:(ebb_)"
      - {log: ">>> referenced by tides-gfx90a.o:(ebb)", outcome: device-link-error}
  - id: ld.complaint
    match: '(?:^|/|-gnu-)(?P<tool>ld|ld\.bfd|ld\.gold) ?: (?P<message>\S.*)|\(\.text[\w.]*\+0x\w+\) ?: (?P<message_2>.*)|(?P<tool_2>libtool): +(?:link: )?error: (?P<message_3>.*)'
    unless: ['(?i)warn|attention|avertissement|\bnote\b|skipping incompatible|[Ii]n function|in der Funktion|dans la fonction|creating |mode |total time|data size|no \.eh_frame_hdr', '%{quoted}']
    outcome: link-error
    rank: last-resort
    kinds: *building
    before: 4
    after: 6
    also: '%{in_probe}'
    above: '%{in_probe}'
    below: ['(?P<veto>Built target|\] Building )|\*\*\* ', '%{device_link_failed}']
    instead: *device
    summary: 'the link failed: {message}'
    examples:
      - log: "/usr/bin/ld: tides.o: unknown relocation type in section `.text'"
      - {log: "/usr/bin/ld: warning: tides.o needs an executable stack", exit: 1, outcome: unknown}

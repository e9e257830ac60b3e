# Test drivers and comparisons. Most are symptoms, so that a crash or NaN in a test's output explains it.
terms:
  disagreement: '(?i:toleran|mismatch|differ(?:s|ent)?\b|not match|too (?:large|big|high)|threshold|but (?:got|found))'
rules:
  - id: ctest.timeout
    match: 'Test +#\d+: (?P<test>\S+) .*\*\*\*Timeout|^\s*\d+ - (?P<test_2>\S+) \(Timeout\)'
    outcome: timeout
    rank: symptom
    passing: true
    summary: 'the test {test} timed out'
    signature: '{test}'
    examples:
      - log: "2/2 Test #2: dam_break ......***Timeout  60.01 sec"
  - id: tests.timeout
    match: 'exceeded the maximum execution time|execution took longer than \w+ seconds|timeout: sending signal|time limit for this job has been reached|APPLICATION TIMED OUT|due to env var MPIEXEC_TIMEOUT|TimeoutExpired: |Failed: Timeout ?\(?>|\sTIMEOUT +[\d.]+ ?s|\sTIMED OUT \(|Completed \(Timeout\)|(?:Build|[Tt]est|[Jj]ob|Command|[Pp]rocess|[Rr]un) (?:\S+ )?timed out(?: after| \(after|\W*$)|has timed out after|Test timeout reached|Timeout \(\d+ ?s\w*\) (?:reached|expired)|Reached timeout of|\bTIMEOUT: \S+ ::|execution expired|Cancelling nested steps due to timeout|Too long with no output|No output has been received in the last|(?i:wall[ -]?(?:clock )?time (?:limit )?exceeded)|State[:=] ?TIMEOUT|\sTIMEOUT +\d+:\d'
    unless: ['%{quoted}', '%{warning}']
    outcome: timeout
    rank: symptom
    summary: a time limit was reached
    signature: '{stage}'
    examples:
      - log: "timeout: sending signal TERM to command './wave'"
  - id: ctest.crash
    match: 'Test +#\d+: (?P<test>\S+) .*\*\*\*Exception:(?: (?P<signal>SegFault|Bus error))?|^\s*\d+ - (?P<test_2>\S+) \((?:(?P<signal_2>SEGFAULT|Bus error)|ILLEGAL|NUMERICAL|OTHER_FAULT|(?:Subprocess|Child) aborted)\)'
    unless: 'killed|terminated'
    outcome: runtime-crash
    rank: symptom
    passing: true
    summary: ['the test {test} crashed with {signal}', 'the test {test} crashed']
    signature: '{test}'
    examples:
      - {log: "2/2 Test #2: dam_break ......***Exception: SegFault  0.20 sec", facts: {signal: SIGSEGV}}
  - id: ctest.failed
    match: 'Test +#\d+: (?P<test>\S+) .*\*\*\*(?:Failed|Not Run\s+\d)|^\s*\d+ - (?P<test_2>\S+) \((?:Failed|Not Run)\)'
    outcome: test-failure
    rank: symptom
    after: 60
    below: '(?:exited on signal|task \d+:|line \d+: +\d+) (?:\d+ \()?(?P<signal>%{crash_signal})(?P<rest>.*)|Test +#\d+: '
    instead: {signal: runtime-crash}
    summary: ['the test {test} crashed with {signal}', 'the test {test} failed']
    signature: '{test}'
    examples:
      - log: "2/2 Test #2: dam_break ......***Failed    0.20 sec"
      # `--repeat until-pass` prints the failed tries too.
      - {log: "Test #2: dam_break ......***Failed    0.20 sec\n100% tests passed, 0 tests failed out of 2", outcome: pass}
  - id: tests.named
    match: '^\s*\[  FAILED  \] (?P<test>[A-Za-z_][^\s,]*)|^\s*(?:FAILED|ERROR) (?P<test_2>\S+\.py::\S+)|^\s*(?:FAIL|XPASS): (?P<test_3>\S+)|^\s*not ok \d+ (?:- )?(?P<test_4>\S+)|^\s*\d+/\d+ (?P<test_5>\S.*?) +FAIL +[\d.]+s|^\s*Failed test (?P<test_6>tests/\w+)|^\s*Comparing (?P<test_7>\S+) ?\.+(?:ALT CHECK\.+|USING \w+\.+)?(?:NOT OK|NOT IDENTICAL|MISSING \w+|ERROR)|(?P<test_8>\S+)(?: \d+)? failed in (?:check_result|run_test)|^\s*\.\.\. (?P<test_9>\S+) \[(?:FAILED|UNEXPECTED PASS)\]'
    unless: '(?i)# (?:todo|skip)|(?:FAIL|XPASS): +0\b|(?:FAIL|XPASS): +none\b'
    outcome: test-failure
    passing: true
    kinds: [build, test]
    rank: symptom
    summary: 'the test {test} failed'
    signature: '{test}'
    examples:
      - log: "[  FAILED  ] Mesh.Refines (3 ms)"
      - log: "FAILED tests/test_mesh.py::test_refine - assert 1 == 2"
  - id: tests.mfc
    match: 'Test (?P<test>tests/[0-9A-F]{8}): .*(?:(?P<crash>[Ff]ailed to execute)|(?P<slow>exceeded .*timeout))|(?P<crash_2>Failed to execute MFC)'
    outcome: runtime-crash
    rank: symptom
    instead: {slow: timeout}
    summary: ['{test} {slow}', 'MFC crashed in {test}', MFC crashed]
    signature: '{stage}'
    examples:
      - log: "Error: Test tests/0A1B2C3D: 2D -> viscous: Failed to execute MFC."
  - id: tests.cime
    match: '(?:^|[\s''])FAIL (?P<test>[A-Z]\w*\.\S+\.\S+) (?:\(phase )?(?:(?P<build>\w+_BUILD)|(?P<setup>CREATE_NEWCASE|XML|SETUP)|(?P<submit>SUBMIT)|(?P<phase>\w+))|^\s*(?P<test_2>[A-Z]\w*\.\S+) \(Overall: (?:FAIL|DIFF)\)'
    outcome: test-failure
    rank: symptom
    passing: true
    instead: {build: compile-error, setup: configure-error, submit: infra}
    summary: ['{test} failed in {build}', '{test} failed in {setup}', '{test} failed in {submit}', '{test} failed in {phase}', '{test} failed']
    signature: '{test}'
    examples:
      - {log: "FAIL ERS.f19_g16.A.box_gnu COMPARE_base_rest", exit: 0}
  - id: tests.comparison-failed
    match: '\bFAIL(?:ED)?\b.*%{disagreement}|%{disagreement}.*\sFAIL(?:ED)?\W*$|(?i:\b(?:verification|validation)(?: test)? failed)|\sWRONG RESULT'
    unless: ['%{quoted}', '%{warning}', '(?i)pass|expected to|as expected|\bif\b|failed\W+(?:0|no|none)\W*$']
    outcome: test-failure
    rank: symptom
    kinds: test
    passing: true
    signature: '{stage}'
    examples:
      - {log: "FAILED: depth is off by 0.5, with a tolerance of 0.01", exit: 0}
      - {log: "FAILED: the depths differ from the reference", exit: 0}
  - id: tests.comparison
    match: '(?i)(?:not within|outside(?: of)?|exceeds?|exceeded|above|greater than|larger than|beyond|out of) (?:the )?(?:\w+ )?tolerance|tolerance\b.{0,30}\bexceeded|not equal to tolerance|difference too large|(?:results?|values?|checksums?|outputs?|answers?) (?:do not match|does not match|differs?\b|mismatch)|(?:verification|validation|comparison|regression)(?: test)?\W+failed|(?:wrong|incorrect) (?:result|answer)|\d +> +(?:\w+ )?tolerance|\d > tol\b|mismatch at\b|stop\b.*(?:test|check)s? failed|(?-i:NOT IDENTICAL|seem to be DIFFERENT|^\s*Files \S+ and \S+ differ|Found [1-9]\d* errors|WRONG RESULT)|\b(?:test status|status of this test)\s*:\s*fail|(?-i:\bAssertionError\b|:\d+: Failure\s*$|:\d+: FAILED:|error: in ".*": check .* has failed)|(?-i:Expected equality of these values|^\s*Mismatched elements: |\[(?:CHECK|REQUIRE) failed|ERROR: CHECK\w*\(.*is NOT correct|Errors while running CTest|\bE +assert )|exhibit failures|arrays are not (?:almost )?equal|(?:not|non)[ -]b(?:it-for-bit|fb)\b.*(?:fail|error)|differs? from (?:the )?(?:baseline|reference|expected)|do(?:es)? not (?:match|agree with) (?:the )?(?:baseline|reference|expected|benchmark)|(?:error|difference|residual|deviation|norm) (?:is )?too (?:large|big|high)|have different values?\b|(?:exceeds?|greater than|larger than|above) (?:the )?(?:allowed|acceptable|maximum allowed|error (?:threshold|bound|limit))|error\b.* (?:exceeds|greater than|larger than) (?:the )?threshold|only \d+ (?:out )?of \d+ tests passed|\sfail +(?-i:COMPARE_\w+|BASELINE|NLCOMP)|(?-i:FAILURES!!!|^\s*not ok \S)|expected:? .* but (?:found|got|was)\b|error > tolerance\b|\d < min\w* tolerance\b|expected string not found in input'
    unless: ['%{quoted}', '%{warning}', '(?i)\b(?:no|0|if) (?:\w+ ){0,2}(?:wrong|incorrect|values?|results?|exceed)', '(?i)# (?:todo|skip)']
    outcome: test-failure
    rank: symptom
    kinds: [build, test]
    also: '%{place}'
    signature: '{stage}'
    examples:
      - log: "depth is not within tolerance: 1.5 against 1.0"
  - id: tests.summary
    match: '% tests passed, (?P<count>[1-9]\d*) tests? failed|\[  FAILED  \] (?P<count_2>[1-9]\d*) tests?|^\s*# (?:FAIL|ERROR): +(?P<count_3>[1-9]\d*)|^[=\s]*(?P<count_4>[1-9]\d*) failed\b.* in [\d.]+ ?s|^\s*FAILED \((?:failures|errors)=(?P<count_5>\d+)|^\s*Fail: +(?P<count_6>[1-9]\d*)|\b\d+ passed[,;| ]+(?P<count_7>[1-9]\d*) failed|(?i:\b(?P<count_8>[1-9]\d*)(?: (?:of|out of) \d+|/\d+)? (?:tests?|checks?|cases?)(?:\(s\))? (?:have |has )?failed\b)|(?i:(?:failed +tests|tests? +failed|unexpected failures)\s*[:=]?\s+\(?(?P<count_9>[1-9]\d*)\)?\s*$)|Excessive test failures|^\W*(?P<count_10>[1-9]\d*) failed\W*$|Tests run: \d+, Failures: (?P<count_11>[1-9]\d*)|\b(?P<count_12>[1-9]\d*) FAILED TESTS?\b|\*\*\* (?P<count_13>[1-9]\d*) failures? (?:is |are )?detected|(?:test cases|assertions): +\d+ \|.* (?P<count_14>[1-9]\d*) failed|number of +(?:failed|wrong) +tests:? +(?P<count_15>[1-9]\d*)|Number of +(?:FAILED|WRONG) +tests:? +(?P<count_16>[1-9]\d*)|^\s*Failed Tests \((?P<count_17>[1-9]\d*)\)|End Result: TEST FAILED'
    unless: ['%{quoted}', '(?i)as expected|expectedly|\bretry|failed-|\b0 (?:of|out of|/) ?\d+ \w+ failed|\b0/\d+ \w+ failed']
    outcome: test-failure
    rank: symptom
    passing: true
    kinds: [build, test]
    summary: ['{count} of the tests failed', tests failed]
    signature: '{stage}'
    examples:
      - {log: "50% tests passed, 2 tests failed out of 4", exit: 0}
      - {log: "==== 1 failed, 7 passed in 2.10s ====", exit: 0}
      - {log: "# FAIL:  0\n8 passed, 0 failed\n0 out of 8 tests failed\n100% tests passed, 0 tests failed out of 4", outcome: pass}
  # Many test programs print their verdict and exit 0 either way.
  - id: tests.verdict
    match: '(?:^|[\s:.\[])(?:FAILED|FAIL)[\s!\].]*$|^\s*(?:FAILED|FAIL)[:!] |\b(?:Test|TEST) (?:failed|FAILED)\b|The following tests FAILED|Verification\s+=\s+UNSUCCESSFUL'
    unless: ['%{quoted}', '^\s*-- |^FAILED: (?:\[code|\S+(?:\.\w+|/\S+)|\S+\s*$)', '(?i)\b(?:0|no) (?:\w+ )?fail|fail\w*\s*[:=]?\s*0\b|pass\b|passed|expect|\bretry|allowed|known|failed\?|failed to |^\s*\w+ ?= ?FAIL|Job \d+|srun|slurm']
    outcome: test-failure
    rank: last-resort
    kinds: test
    passing: true
    signature: '{stage}'
    examples:
      - {log: "dam break ... FAILED", exit: 0}
      - {log: "case    PASS   FAIL\nXFAIL: halo\nFAIL: 0", outcome: pass}
  - id: tests.failed
    match: '(?i:\btests?\b[\w ''"./:-]{0,60}\bfailed\b)|(?:^|[\s:.\[])(?:FAILED|FAIL|FAILURE)(?:[\s:!\]]|$)|\*\*\* \[(?:.*: )?(?:test-suite\.log|check-TESTS)\] '
    unless: ['%{quoted}', '^\s*-- |^FAILED: \S+(?:\.\w+|/\S+)', '(?i)\b(?:0|no) (?:\w+ )?fail|fail\w*\s*[:=]?\s*0\b|expected|Job \d+|srun|slurm|\*\*\* (?:[^\[]|$)']
    outcome: test-failure
    rank: last-resort
    kinds: test
    signature: '{stage}'
    examples:
      - log: "the test of the dam break has failed twice"

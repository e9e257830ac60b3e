# Intel's compilers, classic and LLVM-based. Their ordinary diagnostics have the form of `edg.error`.
rules:
  - id: intel.ice
    match: '\*\*Internal compiler error: (?P<message>[^*]*)'
    outcome: compile-ice
    before: 30
    also: ['(?P<file>%{path})\((?P<line>\d+)\): ', '^\s*(?P<file>%{source}): ']
    above: '/(?P<tool>xfortcom|fortcom)\b'
    below: 'compilation aborted for (?P<file>\S+)'
    set: {tool: the Intel compiler}
    covers: intel.terminated
    summary: ['{tool} hit an internal error on {file}: {message}', '{tool} hit an internal error: {message}']
    signature: '{file} {message}'
    hint: &lower Try a lower optimization level on that file, and report it to Intel.
    examples:
      - log: "tides.f90(77): error #5633: **Internal compiler error: segmentation violation signal raised** Please report this error."
        facts: {file: tides.f90, line: "77"}
  - id: intel.internal
    match: '(?:^|: )\s*internal error: (?P<message>\d+_\d+|backend signals|assertion failed.*|bad pointer)'
    outcome: compile-ice
    below: 'compilation aborted for (?P<file>\S+)'
    covers: intel.terminated
    summary: 'the Intel compiler hit an internal error: {message}'
    signature: ['{message} {file}', '{message}']
    hint: *lower
    examples:
      - log: "\": internal error: 010101_14000\ncompilation aborted for mesh.cpp (code 4)"
  - id: intel.terminated
    match: 'error #1010[56]: (?:Fatal error in (?P<tool>[^,]+), terminated by (?P<message>.*)|(?P<tool_2>\S+): core dumped)'
    outcome: compile-ice
    after: 3
    below: 'compilation aborted for (?P<file>\S+)'
    covers: intel.terminated
    summary: ['{tool} crashed on {file}', '{tool} crashed']
    signature: '{tool} {file}'
    hint: *lower
    examples:
      - log: "ifort: error #10106: Fatal error in /opt/intel/bin/fortcom, terminated by segmentation violation"
  - id: intel.driver
    match: '(?P<tool>\w+): (?:command line )?error #\d+: (?P<message>.*)|compilation aborted for (?P<file>\S+) \(code'
    outcome: compile-error
    rank: symptom
    kinds: [fetch, build, test]
    also: ['%{in_probe}', '(?P<internal>\(code [34]\))', '(?P<link>^\s*(?:ipo|xild): )']
    instead: {internal: compile-ice, link: link-error}
    summary: ['{tool} failed: {message}', '{file} does not compile']
    signature: ['{message}', '{file}']
    examples:
      - log: "ifx: error #10236: File not found:  'tides.f90'"

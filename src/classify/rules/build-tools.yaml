# make, ninja and preprocessors. Their bare report that a command failed explains nothing.
rules:
  # The target tells what kind of step failed, but only a diagnostic tells that the step itself is to blame.
  - id: make.step-failed
    match: '%{make}: \*\*\* \[(?:.*: )?(?P<target>[^\s\]]+)\] (?:Error|Fehler|Erreur) (?P<status>\d+)|ninja: build stopped: subcommand failed'
    unless: '\(ignored\)| (?:70|12[67]|13\d)\s*$'
    outcome: compile-error
    rank: last-resort
    kinds: [build, test]
    before: 40
    also: ['(?P<file>[^\s\[]+)\.(?P<step>l?o|obj|mod)\] ']
    above:
      - '^FAILED: (?:\[code=\d+\] )?(?P<file>\S+)\.(?P<step>o)\b|^FAILED: '
      - '(?P<veto>Permission denied|not found\s*$)|(?P<diagnostic>(?i:\b(?:error|fatal|severe)\b ?[:#(]).*|compilation (?:terminated|aborted).*)|\*\*\* \[|Building \w+ object'
      - '%{in_probe}'
    needs: [step, diagnostic]
    summary: '{file} does not compile: {diagnostic}'
    signature: '{file} {diagnostic}'
    examples:
      - {log: "tides.F90, 12: Severe: no such kind\nmake: *** [Makefile:4: tides.o] Error 1", kind: build, facts: {file: tides}}
      - {log: "make: *** [Makefile:4: tides.o] Error 1", kind: build, exit: 2, outcome: unknown}
  - id: make.compiler-status
    match: '%{make}: \*\*\* \[(?:.*: )?(?P<file>[^\s\]]+)\.o\] Error (?:(?P<status>70|13[2-69])|(?P<killed>137))\s*$'
    outcome: compile-ice
    rank: last-resort
    instead: {killed: out-of-memory}
    summary: ['the compiler crashed on {file}, with status {status}', 'the compiler was killed on {file}, as when memory runs out']
    signature: '{file}'
    examples:
      - log: "make: *** [Makefile:4: tides.o] Error 139"
  - id: make.preprocessor
    match: '(?P<message>.*\bFypp(?:Fatal|Stop)\w*.*)|Error generating file\s*$'
    outcome: compile-error
    rank: last-resort
    kinds: [build, test]
    summary: ['a source file could not be translated: {message}', a source file could not be translated]
    signature: '{message}'
    examples:
      - log: "error: no macro 'ebb' [FyppFatalError]"
  - id: make.no-rule
    match: '\*\*\* (?P<message>No rule to make target .*?)(?:\.  Stop)?\.?\s*$|ninja: error: (?P<message_2>.*missing and no known rule to make it|dependency cycle.*)'
    outcome: compile-error
    rank: last-resort
    also: '^[^,]*(?P<library>\.(?:so|a))[.\d]*'','
    instead: {library: link-error}
    summary: 'the build stopped: {message}'
    examples:
      - log: "make: *** No rule to make target 'tides.f90', needed by 'tides.o'.  Stop."
      - {log: "make: *** [Makefile:4: all] Error 1", exit: 2, outcome: unknown}
  - id: make.not-configured
    match: '(?P<message>No targets specified and no makefile found|ninja: error: loading ''build\.ninja''|Error: could not load cache)'
    outcome: configure-error
    rank: last-resort
    summary: 'the build is not configured: {message}'
    examples:
      - log: "make: *** No targets specified and no makefile found.  Stop."
  - id: make.module-copy
    match: 'Error copying Fortran module "(?P<module>[^"]+)"'
    outcome: compile-error
    rank: symptom
    summary: 'the compiler did not write the module file {module}'
    signature: module copy
    hint: CCE writes module files in upper case unless it is given -ef.
    examples:
      - log: 'Error copying Fortran module "m_sea.mod".  Tried "M_SEA.mod" and "m_sea.mod".'
  # These two match loosely, and so stand last, where they take no line from another rule.
  - id: llvm.bare-error
    match: '^\s*(?:(?P<language><[\w -]+>|%{source}): (?:fatal )?)?error: (?P<message>.*)'
    outcome: compile-error
    rank: last-resort
    kinds: [fetch, build, test]
    also: ['(?P<language>undeclared|not declared|no (?:member|matching|type named)|expected |unknown (?:type|argument)|invalid (?:conversion|use|value)|cannot (?:convert|initialize)|redefinition|static.assert|implicit|Cannot read module|[Mm]ust define|cannot compile|unable to (?:open output|load|create target)|unrecognized|(?:GCC|clang|[Cc]ompiler) |[ '']-{1,2}[a-zA-Z][\w-]+[='' ]|incomplete type|template|overload|ambiguous|conflicting types|too (?:few|many) arguments|is not a member|does not name a type|reference to __(?:host|device)__|PCH file|inlin(?:e|ing) |\[-W)']
    needs: language
    summary: 'the compiler failed: {message}'
    examples:
      - log: "error: no member named 'halo' in 'Mesh'"
      - {log: "error: the mesh has no cells", exit: 1, outcome: unknown}
  - id: configure.requirement
    match: '(?:Error|ERROR|error|FATAL|Fatal)(?::|!| -) +(?P<message>.*)|(?P<message_2>Check for working \w+ compiler.* broken)'
    unless: ['%{quoted}', 'srun|slurm']
    outcome: configure-error
    rank: last-resort
    kinds: configure
    after: 30
    also: '(?i)(?P<requirement>compiler|librar|header|package|dependenc|version|(?:could not|cannot|can''t|unable to|failed to) (?:find|locate|detect|determine)|must be set|not (?:set|defined|supported)|(?:unknown|unrecognized|invalid) option)'
    below: '(?P<veto>command not found|Killed|Configuring done)'
    needs: requirement
    summary: 'configuring failed: {message}'
    examples:
      - {log: "ERROR: the FFTW library is missing", kind: configure}
      - {log: "ERROR: giving up", kind: configure, exit: 1, outcome: unknown}

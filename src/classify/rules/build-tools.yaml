# make, ninja and preprocessors. Their report that a command failed explains nothing, and has no rule.
rules:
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

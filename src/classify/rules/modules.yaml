# Lmod, Environment Modules, and the Cray wrappers' complaints about modules.
rules:
  - id: modules.lmod
    match: 'Lmod has detected the following error:\s*(?P<message>\S.*)?'
    outcome: module-error
    after: 3
    also: '"(?P<module>[^"]+)"'
    below: ['^\s*(?P<message>\S.*)', '"(?P<module>[^"]+)"']
    set: {tool: lmod}
    summary: ['Lmod could not load {module}', 'Lmod failed: {message}', Lmod failed]
    signature: ['{module}', '{message}']
    hint: '`module spider {module}` shows whether it exists and what it needs.'
    examples:
      - log: "Lmod has detected the following error: The following module(s) are unknown:\n\"fftw/9.9\""
  - id: modules.lmod-reason
    match: 'The following module\(s\) are unknown|exist but cannot be\s+loaded as requested|Cannot load module "|Executing this command requires loading "|While processing the following module\(s\)|Also try "module spider|Try: "module spider|You can only have one \w+ module loaded|A different version of the ''\S+'' module is already|Unable to load module|because these module\(s\) are loaded|HINT: (?:Might try "module unload|the following module must be loaded|at least one of the following modules)|^\s*[\w.+-]+/[\d.]+ requires [\w.+-]+/[\d.]+ or later|Module command ''.*'' failed|ModuleCmd_\w+\.c\(\d+\):ERROR|Changing environment as dictated by module failed|requires an? \S+ module to be loaded|lua\S*: \S*/lmod/\S+:\d+:'
    outcome: module-error
    rank: symptom
    set: {tool: lmod}
    above: '(?P<veto>Lmod Warning)'
    examples:
      - log: 'Cannot load module "hdf5" without these module(s) loaded:'
  - id: modules.not-loaded
    match: 'Failed to find the following module\(s\): +"(?P<module>[^"]+)"'
    outcome: module-error
    rank: last-resort
    set: {tool: lmod}
    summary: 'Lmod could not find {module}'
    examples:
      - log: 'Lmod Warning: Failed to find the following module(s): "fftw/9.9"'
  - id: modules.tcl
    match: '(?P<message>Unable to locate a modulefile for .*|Module cannot be loaded due to .*|ERROR: \S+ cannot be loaded due to .*|ERROR: Conflicting \S+ is load\w+|ERROR: module command .* failed|\(\d+\):ERROR:\d+: .*|Module ''\S+'' (?:conflicts with|depends on one of) .*|Tcl command execution failed.*|Magic cookie ''#%Module'' missing|Module ERROR: .*|lua: \S*/modulefiles/.*|ERROR: Load of requirement .*)'
    outcome: module-error
    after: 4
    covers: modules.tcl
    summary: '{message}'
    examples:
      - log: "ERROR: Unable to locate a modulefile for 'fftw/9.9'"
  - id: modules.no-command
    match: '\b(?:module|ml): (?:command )?not found'
    outcome: module-error
    summary: the shell has no `module` command
    signature: no module command
    hint: Source the module system's init file before using it in a script.
    examples:
      - log: "job.sh: line 2: module: command not found"
  - id: modules.craype
    match: '(?P<message>(?:Unable to determine compiler version|Unable to find \S+ libraries compatible with|Error invoking pkg-config|A PrgEnv-\* modulefile must be loaded|No supported cpu target is set|CRAY_CPU_TARGET.{0,20} is not (?:set|defined)).*)'
    unless: 'will be used'
    outcome: module-error
    summary: 'the Cray compiler wrapper is not set up: {message}'
    examples:
      - log: "Error invoking pkg-config!"

# NVIDIA's compilers: NVHPC, its ancestors PGI and classic flang, and CUDA's nvcc, ptxas and nvlink.
terms:
  pgi: '\b(?P<tool>NVFORTRAN|NVC\+\+|NVC|PGF90|PGFTN|PGF77|PGC\+\+|PGCC|PGC|F90)'
  pgi_place: '\((?P<file>[^\s():]+)(?:: ?(?P<line>\d+))?\)\s*$'
rules:
  - id: nvhpc.ice
    match: '%{pgi}-[FS]-\d+-Internal compiler error\.\s*(?P<message>.*?)(?:\s+-?\d+)?\s*(?:\([^()]*\)|\([./]\S*)?\s*$'
    outcome: compile-ice
    after: 3
    also: '%{pgi_place}'
    below: ['(?P<file>%{source}): ?(?P<line>\d+)\)\s*$', &routine '\d+ fatal for (?P<function>\w+)']
    covers: [nvhpc.ice, nvhpc.terminated, nvhpc.error]
    summary: ['{tool} hit an internal error on {file}: {message}', '{tool} hit an internal error: {message}']
    signature: '{message}'
    examples:
      - {log: "NVFORTRAN-F-0000-Internal compiler error. lower_sym: bad dtype      41  (src/tides.F90: 12)", facts: {file: src/tides.F90, line: "12"}, bug: lower-sym}
      - {log: "PGF90-S-0000-Internal compiler error. lower_sym: bad dtype     977  (/b/ebb.F90: 90)", bug: lower-sym}
  - id: nvhpc.ice-warning
    match: '%{pgi}-W-\d+-Internal compiler error\.\s*(?P<message>.*?)(?:\s+-?\d+)?\s*(?:\([^()]*\))?\s*$|(?P<message_2>Lowering Error: .*)'
    outcome: compile-ice
    rank: symptom
    also: '%{pgi_place}'
    summary: 'the compiler hit an internal error: {message}'
    examples:
      - log: "Lowering Error: bad ast optype in expression [ast=12,asttype=3,datatype=0]"
  - id: nvhpc.terminated
    match: '-Fatal-(?P<tool>\S+) TERMINATED by signal (?P<signal>\d+)'
    outcome: compile-ice
    before: 12
    also: '(?P<device>nvlink|acclnk) TERM'
    after: 6
    # What follows names the file for certain; the last command shown may be another file's.
    furthest: ['/(?:tools|bin)/(?:fort|pgf90|cpp|pgc)\S* (?P<file>%{source})', '-F-\d+-.*%{pgi_place}', '%{failed_source}']
    above: ['%{compiled_file}', '%{ninja_object}']
    below: '%{failed_object}'
    covers: nvhpc.error
    instead: {device: device-link-crash}
    summary: ['{tool} crashed with {signal} on {file}', '{tool} crashed with {signal}']
    signature: '{tool} {signal} {file}'
    hint: Try a lower optimization level on that file, and report it to NVIDIA.
    examples:
      - log: "nvfortran -O2 -c src/tides.f90\nnvfortran-Fatal-/opt/nvhpc/bin/tools/fort2 TERMINATED by signal 11"
        facts: {tool: fort2, file: src/tides.f90, signal: SIGSEGV}
  # The front end wrote code that its own back end rejects.
  - id: nvhpc.bad-ir
    match: '(?:/(?P<tool>llc|opt)): \S+\.ll:\d+:\d+: error: (?P<message>.*)|(?P<tool_2>nvvmCompileProgram) error:? ?(?P<message_2>.*)'
    outcome: compile-ice
    below: ['-F-\d+-.*%{pgi_place}', '%{failed_object}']
    covers: [nvhpc.error, gcc.error]
    summary: '{tool} rejected the code that the compiler generated: {message}'
    signature: ['{message} {file}', '{message}']
    examples:
      - log: "/opt/nvhpc/share/llvm/bin/opt: /tmp/nvfortranAb.ll:90:12: error: use of undefined value '%x'"
  - id: nvhpc.error
    match: '%{pgi}-[FS]-(?P<code>\d+)-\s*(?P<message>.*?)\s*(?:\([^\s():]+(?:: ?\d+)?\))?\s*$'
    outcome: compile-error
    kinds: &building [fetch, build, test]
    after: 2
    also: ['%{pgi_place}', '%{in_probe}', '(?P<internal>Device compiler exited|Unexpected (?:load/store|flow graph|address))']
    below: *routine
    instead: {internal: compile-ice}
    summary: ['{tool} rejected {file}: {message}', '{tool} failed: {message}']
    signature: ['{file} {message}', '{message}']
    examples:
      - {log: "NVFORTRAN-S-0038-Symbol, depth, has not been explicitly declared (tides.f90: 20)", facts: {line: "20"}}
  - id: nvhpc.driver
    match: '\b(?P<tool>(?:nv|pg)[\w+]+)-(?:Error|Fatal)-(?P<message>.*)|(?P<tool_2>\w+acclnk): (?P<message_2>child process exit status \d+: \S*(?:nvdd|nvd|nvlink))|(?P<tool_3>(?:NV|PG)[\w+]+)/\S+ \w+ \S+ (?P<message_3>compilation (?:aborted|completed with severe errors))|(?P<message_4>\b[1-9]\d* severes, +\d+ fatal|severes, +[1-9]\d* fatal) for (?P<function>\w+)'
    outcome: compile-error
    rank: symptom
    kinds: *building
    also: '(?P<device>nvlink|acclnk)'
    instead: {device: device-link-error}
    summary: '{tool} failed: {message}'
    examples:
      - log: "nvfortran-Error-Unknown switch: -fallow-argument-mismatch"
  - id: edg.internal
    match: '(?:"(?P<file>[^"]+)", line (?P<line>\d+)|(?P<file_2>%{source})\((?P<line_2>\d+)\)(?: \(col\. \d+\))?): (?:internal error|(?:[Ee]rror: )?Internal Compiler Error(?: \(\w+\))?): ?(?P<message>.*)'
    outcome: compile-ice
    after: 30
    covers: [nvhpc.terminated, cuda.died]
    summary: 'the compiler hit an internal error on {file}: {message}'
    signature: '{message}'
    examples:
      - log: '"src/mesh.cpp", line 31: internal error: assertion failed: lower_expr: bad kind (lower_il.c, line 900)'
  - id: edg.error
    match: '(?:"(?P<file>[^"]+)", line (?P<line>\d+)(?:\.\d+)?|(?P<file_2>%{path})\((?P<line_2>\d+)(?:,\d+)?\)(?: \(col\. \d+\))?): (?:catastrophic |fatal )?error(?: #[\w-]+)?: ?(?P<message>.*)|^\s*(?:(?P<file_3>%{source}): )?(?:(?:catastrophic )?error #\d+|[Cc]atastrophic error): (?P<message_2>.*)'
    unless: ['(?i)internal compiler error', 'error: in ".*": ']
    outcome: compile-error
    kinds: *building
    also: '%{in_probe}'
    summary: ['{file} does not compile: {message}', 'the compiler failed: {message}']
    signature: ['{file} {message}', '{message}']
    examples:
      - {log: 'src/mesh.cu(31): error: identifier "halo" is undefined', facts: {file: src/mesh.cu, line: "31"}}
      - log: "tides.f90(20): error #6404: This name does not have a type, and must have an explicit type.   [DEPTH]"
      - log: '"mesh.cpp", line 31: catastrophic error: cannot open source file "halo.h"'
  - id: cuda.died
    match: 'nvcc error\s*: ''(?P<tool>[^'']+)'' died (?:due to signal (?P<signal>\d+)|with status 0x\w+)'
    outcome: compile-ice
    before: 20
    after: 5
    also: ['''(?P<device>nvlink)''', '%{ninja_object}']
    furthest: '%{failed_source}'
    above: ['%{ninja_object}', '%{compiled_file}']
    below: '%{failed_object}'
    instead: {device: device-link-crash}
    summary: ['{tool} crashed with {signal} on {file}', '{tool} crashed with {signal}', '{tool} crashed']
    signature: '{tool} {file}'
    examples:
      - {log: "FAILED: src/mesh.cu.o\nnvcc error   : 'cicc' died due to signal 11 (Invalid memory reference)", facts: {tool: cicc, file: src/mesh.cu}}
  - id: cuda.ptxas
    match: '\b(?P<tool>ptxas)(?: .*?[;,])? +(?:error|fatal)\s*: (?P<message>.*)'
    unless: 'Ptx assembly aborted'
    outcome: compile-error
    kinds: *building
    also: ['(?P<internal>(?i)internal (?:compiler )?error)', 'Unresolved extern function ''(?P<symbol>[^'']+)', 'Entry function ''(?P<function>[^'']+)']
    below: '%{device_link_failed}'
    covers: cuda.ptxas
    instead: {device: device-link-error, internal: compile-ice}
    summary: 'ptxas failed: {message}'
    examples:
      - log: "ptxas fatal   : Value 'sm_35' is not defined for option 'gpu-name'"
  - id: cuda.nvlink
    match: '\b(?P<tool>nvlink|fatbinary) +(?:error|fatal)\s*: (?P<message>.*)'
    outcome: device-link-error
    kinds: *building
    after: 2
    also: ['(?:reference to|definition of|[Ss]ize doesn''t match for) ''(?P<symbol>[^'']+)', '(?P<internal>(?i)internal (?:\w+ )?error)']
    covers: cuda.nvlink
    instead: {internal: device-link-crash}
    summary: '{tool} failed: {message}'
    signature: ['{symbol}', '{message}']
    hint: 'Check that {symbol} is compiled for the device, and only once.'
    examples:
      - {log: "nvlink error   : Undefined reference to 'eos_' in 'tides.o'", facts: {symbol: eos_}}
  - id: cuda.nvcc
    match: '\b(?P<tool>nvcc) (?:fatal|error)\s*: (?P<message>.*)'
    outcome: compile-error
    rank: symptom
    kinds: *building
    summary: 'nvcc failed: {message}'
    examples:
      - log: "nvcc fatal   : Unsupported gpu architecture 'compute_35'"

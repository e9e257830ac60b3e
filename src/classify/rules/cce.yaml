# The Cray Compiling Environment: ftn, classic cc, their back end, and their run-time libraries.
terms:
  cce_message: '\b(?:ftn|CC|cc)-(?P<code>\d+) (?P<tool>\w+): '
  cce_place: '(?:(?P<function>[\w$]+), )?File = (?P<file>[^,]+), Line = (?P<line>\d+)'
  cce_terminated: '(?:(?P<tool>[\w.+-]+)"? was )?terminated due to receipt of signal (?P<signal>\d+)'
  cce_scope: '(?:ERROR|INTERNAL|LIMIT) (?P<function>[\w$]+),'
  cce_text: '^\s*(?P<message>[A-Za-z"][^=]*$|[A-Z"].*\.\s*$)'
rules:
  - id: cce.optimizer
    match: '^\s*Error message\s+::\s+(?P<message>.*\S)'
    outcome: compile-ice
    after: 80
    below: &banner
      - '^\s*File\s+::\s+(?P<file>\S+)'
      - '^\s*Function\s+::\s+(?P<function>\S+)'
      - 'at or near line\s+::\s+(?P<line>\d+)'
      - '%{cce_terminated}'
      - '%{failed_object}'
    covers: [cce.internal, cce.internal-text, cce.terminated]
    set: {tool: optcg}
    summary: &internal ['{tool} hit an internal error on {file}: {message}', '{tool} hit an internal error: {message}', '{tool} hit an internal error']
    signature: '{message}'
    hint: &lower Try -O0 or -hipa0 on that file, and report it to HPE.
    examples:
      - log: "   Error message      ::  bad dope vector\n   File               ::  ebb.f90\n   Function           ::  ebb\n   at or near line    ::  7"
        bug: dope-vector
        facts: {file: ebb.f90, function: ebb, line: "7"}
  - id: cce.internal
    match: '%{cce_message}INTERNAL\b'
    # ftn-2116 only announces the line that follows it.
    unless: '-2116 '
    outcome: compile-ice
    after: 8
    also: ['%{cce_scope}', '%{cce_place}']
    below:
      - '^\s*%{cce_place}'
      - 'INTERNAL COMPILER ERROR:\s+"(?P<message>.*?)"(?: \(|\s*$)'
      - '%{cce_text}'
      - '%{failed_object}'
    covers: [cce.internal-text, cce.terminated]
    summary: *internal
    signature: ['{message}', '{code} {file}']
    hint: *lower
    examples:
      - log: |
          ftn-7991 ftn: INTERNAL MIX_LAYER, File = ../src/mixing.F90, Line = 41
            INTERNAL COMPILER ERROR:  "bad dope vector" (/b/pdgcs/v_dope.c, line 120, version 0a1b2c3d4e5f6a7b)
          ftn-2116 ftn: INTERNAL
            "/opt/cray/pe/cce/16.1.0/cce/x86_64/bin/optcg" was terminated due to receipt of signal 06:  Aborted.
        bug: dope-vector
        facts: {function: MIX_LAYER, file: ../src/mixing.F90, line: "41"}
  - id: cce.internal-text
    match: 'INTERNAL COMPILER ERROR:\s+"(?P<message>.*?)"(?: \(|\s*$)'
    outcome: compile-ice
    after: 6
    below: '%{failed_object}'
    covers: cce.terminated
    summary: 'CCE hit an internal error: {message}'
    signature: '{message}'
    hint: *lower
    examples:
      - {log: 'INTERNAL COMPILER ERROR:  "bad dope vector" (/c/pdgcs/v_dope.c, line 133, version 9f8e7d6c5b4a3f2e)', bug: dope-vector}
  - id: cce.terminated
    match: '%{cce_terminated}'
    outcome: compile-ice
    after: 8
    before: 40
    also: &device_tool '(?P<device>offload_linker|\b(?:lld|llc|llvm-link|nvlink))(?:"? was|"\s*$)'
    above: ['/(?P<tool>[\w.+-]+)"(?: was)?\s*$', *device_tool, '%{ninja_object}', '^\S*ftn\s.*[\s/](?P<stem>[^\s/.]+)\.%{fortran_suffix}(?:\s|$)']
    below: '%{failed_object}'
    set: {tool: CCE}
    instead: {device: device-link-crash}
    summary: ['{tool} crashed with {signal} on {file}', '{tool} crashed with {signal}']
    # In a parallel build the last command shown may be another file's, so make's word comes first.
    signature: ['{device} {signal}', '{tool} {signal} {file}', '{tool} {signal} {stem}']
    hint: ['Try -O0 on {file}, and report it to HPE.', Report it to HPE.]
    examples:
      - log: |
          ftn-2116 ftn: INTERNAL
            "/opt/cray/pe/cce/16.0.1/cce/x86_64/bin/optcg" was terminated due to receipt of signal 013:  Segmentation fault.
          make[2]: *** [CMakeFiles/sea.dir/build.make:75: CMakeFiles/sea.dir/tides.F90.o] Error 1
        facts: {tool: optcg, signal: SIGSEGV, file: CMakeFiles/sea.dir/tides.F90}
        bug: optcg-tides
      - {log: "ftn -O2 -c src/tides.F90\n\"/cce/bin/optcg\" was terminated due to receipt of signal 013:  Segmentation fault.", bug: optcg-tides}
      - {log: "FAILED: sea.dir/tides.F90.o\n\"/cce/bin/optcg\" was terminated due to receipt of signal 013:  Segmentation fault.", bug: optcg-tides}
      - {log: "FAILED: sea.dir/ebb.F90.o\n\"/cce/bin/optcg\" was terminated due to receipt of signal 013:  Segmentation fault.", bug: optcg-ebb}
      - log: '"/opt/cce/bin/cce_omp_offload_linker" was terminated due to receipt of signal 06:  Aborted.'
        outcome: device-link-crash
  - id: cce.backtrace
    match: 'Creating internal compiler error backtrace|ftn-2116 \w+: INTERNAL|Error detected\s+::|Optimizer built\s+::|pdgcs_internal_error|Compiler hash\s+::|/pdgcs/\w+\.c:\d|PDGCS_do_proc'
    outcome: compile-ice
    rank: last-resort
    after: 40
    above: *banner
    below: *banner
    summary: ['CCE hit an internal error on {file}', CCE hit an internal error]
    signature: '{file}'
    hint: *lower
    examples:
      - log: "Creating internal compiler error backtrace (please wait):"
  - id: cce.error
    match: '%{cce_message}(?:ERROR|LIMIT)\b'
    outcome: compile-error
    kinds: &building [fetch, build, test]
    after: 3
    also: ['%{cce_scope}', '%{cce_place}', '%{in_probe}', '(?P<veto>-855 )']
    below: ['^\s*%{cce_place}', '%{cce_text}', '(?P<memory>Insufficient memory is available)']
    instead: {memory: out-of-memory}
    covers: system.memory
    summary: ['{tool} rejected {file}: {message}', '{tool} failed: {message}']
    signature: ['{code} {file} {message}', '{code} {message}', '{code} {file}']
    examples:
      - log: |
          ftn-855 ftn: ERROR TIDES, File = tides.F90, Line = 1, Column = 8
            The compiler has detected errors in module "TIDES".  No module information file will be created for this module.
          ftn-113 ftn: ERROR EBB, File = tides.F90, Line = 20, Column = 7
            IMPLICIT NONE is specified in the local scope, therefore an explicit type must be specified for data object "DEPTH".
        facts: {function: EBB, line: "20"}
      - {log: "ftn-7951 ftn: LIMIT EBB, File = tides.f90, Line = 9\n  Insufficient memory is available to go on.", outcome: out-of-memory}
  - id: cce.offload-linker
    match: '(?P<tool>cce_omp_offload_linker): (?P<message>\S.*)'
    unless: ['%{warning}', 'Assertion']
    outcome: device-link-error
    rank: symptom
    kinds: *building
    after: 20
    below: '(?P<veto>Stack dump:|due to receipt of signal)'
    summary: 'the device link failed: {message}'
    examples:
      - log: "/cce/bin/cce_omp_offload_linker: cannot read tides.o"
  - id: cce.module-errors
    match: 'ftn-855 (?P<tool>\w+): ERROR|Cray Fortran : [1-9]\d* errors'
    outcome: compile-error
    rank: symptom
    kinds: *building
    also: '%{cce_place}'
    summary: ['ftn found errors in {file}', ftn found errors]
    signature: '{file}'
    examples:
      - log: "ftn-855 ftn: ERROR TIDES, File = tides.F90, Line = 1, Column = 8"
  - id: cce.library
    match: '\blib-(?P<code>\d+) : UNRECOVERABLE library error:?\s*(?P<message>\S.*)?'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 3
    below: ['^\s*(?P<message>\S.*)', '%{expected_crash}']
    instead: {expected: pass}
    summary: ['the Cray Fortran library stopped with lib-{code}: {message}', 'the Cray Fortran library stopped with lib-{code}']
    signature: 'lib {code}'
    examples:
      - log: "lib-4412 : UNRECOVERABLE library error\n  An argument in the DEALLOCATE statement is a disassociated pointer."
  - id: cce.bounds
    match: '\blib-(?P<code>4961|4962|4964|4213) : WARNING'
    outcome: runtime-crash
    # The program may go on.
    rank: last-resort
    after: 3
    below: ['^\s*(?P<message>\S.*)', 'at line (?P<line>\d+) in file ''(?P<file>[^'']+)']
    summary: 'a run-time check failed: {message}'
    signature: '{code} {file}'
    examples:
      - log: "lib-4961 : WARNING\n  Subscript 9 is out of range for dimension 1 for array"
  - id: cce.offload
    match: '(?:CRAY_ACC_ERROR|Open(?:MP|ACC) Execution Error:(?: \S+)?) - (?P<message>.*)'
    unless: '%{no_gpu}'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    also: ['from (?P<file>\S+):(?P<line>\d+)', 'for ''(?P<symbol>[^''(]+)']
    set: {tool: libcrayacc}
    summary: 'the offload runtime stopped: {message}'
    hint: CRAY_ACC_DEBUG=2 shows each transfer and kernel before the error.
    examples:
      - {log: "ACC: libcrayacc/acc_present.c:700 CRAY_ACC_ERROR - Host region overlaps present region from tides.F90:52", facts: {line: "52"}}
      - {log: "ACC: libcrayacc/acc_hw.c:40 CRAY_ACC_ERROR - launch failed\nrun finished", exit: 0}
  - id: cce.not-present
    match: 'ACC:\s+find_in_present_table failed(?: for ''(?P<symbol>[^''(]+))?'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 20
    also: 'from (?P<file>\S+):(?P<line>\d+)'
    covers: cce.offload
    summary: ['{symbol} is not present on the GPU', a variable is not present on the GPU]
    signature: ['{symbol} {file}', '{file}']
    examples:
      - log: "ACC: find_in_present_table failed for 'depth(:)' (0x10-0x90) from tides.F90:52\nACC: libcrayacc/acc_runtime.c:705 CRAY_ACC_ERROR - Variable not found in present table"

# The Cray Compiling Environment: ftn, classic cc, their back end, and their run-time libraries.
terms:
  cce_message: '\b(?:ftn|CC|cc)-(?P<code>\d+) (?P<tool>\w+): '
  cce_place: '(?:(?P<function>[\w$]+), )?File = (?P<file>[^,]+), Line = (?P<line>\d+)'
  cce_terminated: '(?P<tool>[\w.+-]+)"? was terminated due to receipt of signal (?P<signal>\d+)'
rules:
  - id: cce.internal
    match: '%{cce_message}INTERNAL\b'
    # ftn-2116 only announces the line that follows it.
    unless: '-2116 '
    outcome: compile-ice
    after: 8
    also: '%{cce_place}'
    below:
      - 'INTERNAL COMPILER ERROR:\s+"(?P<message>.*?)"(?: \(|\s*$)'
      - '^\s*(?P<message>[A-Z"].*\S)'
      - '%{failed_object}'
    covers: [cce.internal-text, cce.terminated]
    summary: ['{tool} hit an internal error on {file}: {message}', '{tool} hit an internal error: {message}', '{tool} hit an internal error']
    signature: ['{message}', '{code} {file}']
    hint: &lower Try -O0 or -hipa0 on that file, and report it to HPE.
    examples:
      - log: |
          ftn-7991 ftn: INTERNAL MIX_LAYER, File = ../src/mixing.F90, Line = 41
            INTERNAL COMPILER ERROR:  "bad dope vector" (/b/pdgcs/v_dope.c, line 120, version 0a1b2c3d4e5f6a7b)
          ftn-2116 ftn: INTERNAL
            "/opt/cray/pe/cce/17.0.0/cce/x86_64/bin/optcg" was terminated due to receipt of signal 06:  Aborted.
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
    also: '(?P<device>offload_linker|\b(?:lld|llc|llvm-link|nvlink))"? was'
    below: '%{failed_object}'
    instead: {device: device-link-crash}
    summary: ['{tool} crashed with {signal} on {file}', '{tool} crashed with {signal}']
    signature: ['{tool} {signal} {file}', '{device} {signal}']
    hint: ['Try -O0 on {file}, and report it to HPE.', Report it to HPE.]
    examples:
      - log: |
          ftn-2116 ftn: INTERNAL
            "/opt/cray/pe/cce/16.0.1/cce/x86_64/bin/optcg" was terminated due to receipt of signal 013:  Segmentation fault.
          make[2]: *** [CMakeFiles/sea.dir/build.make:75: CMakeFiles/sea.dir/tides.F90.o] Error 1
        facts: {tool: optcg, signal: SIGSEGV, file: CMakeFiles/sea.dir/tides.F90}
      - log: '"/opt/cce/bin/cce_omp_offload_linker" was terminated due to receipt of signal 06:  Aborted.'
        outcome: device-link-crash
  - id: cce.backtrace
    match: 'Creating internal compiler error backtrace|ftn-2116 \w+: INTERNAL'
    outcome: compile-ice
    rank: last-resort
    after: 40
    below: ['^\[0x[0-9a-f]+\] (?P<frame>[a-z]\w*)\(.*/(?:[a-uw-z]|v_[a-tv-z])\w*\.c', '%{failed_object}']
    summary: CCE hit an internal error
    signature: ['{frame}', '{file}']
    hint: *lower
    examples:
      - log: "Creating internal compiler error backtrace (please wait):"
  - id: cce.error
    match: '%{cce_message}(?:ERROR|LIMIT)\b'
    outcome: compile-error
    kinds: &building [fetch, build, test]
    after: 2
    also: ['%{cce_place}', '%{in_probe}', '(?P<veto>-855 )']
    below: '^\s*(?P<message>[^\s^].*)'
    summary: ['{tool} rejected {file}: {message}', '{tool} failed: {message}']
    signature: ['{code} {file} {message}', '{code} {message}', '{code} {file}']
    examples:
      - log: |
          ftn-855 ftn: ERROR TIDES, File = tides.F90, Line = 1, Column = 8
            The compiler has detected errors in module "TIDES".  No module information file will be created for this module.
          ftn-113 ftn: ERROR EBB, File = tides.F90, Line = 20, Column = 7
            IMPLICIT NONE is specified in the local scope, therefore an explicit type must be specified for data object "DEPTH".
        facts: {function: EBB, line: "20"}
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
    after: 3
    below: '^\s*(?P<message>\S.*)'
    summary: ['the Cray Fortran library stopped with lib-{code}: {message}', 'the Cray Fortran library stopped with lib-{code}']
    signature: 'lib {code}'
    examples:
      - log: "lib-4412 : UNRECOVERABLE library error\n  An argument in the DEALLOCATE statement is a disassociated pointer."
  - id: cce.offload
    match: '(?:CRAY_ACC_ERROR|Open(?:MP|ACC) Execution Error:(?: \S+)?) - (?P<message>.*)'
    unless: '%{no_gpu}'
    outcome: runtime-crash
    also: ['from (?P<file>\S+):(?P<line>\d+)', 'for ''(?P<symbol>[^'']+)''']
    set: {tool: libcrayacc}
    summary: 'the offload runtime stopped: {message}'
    hint: CRAY_ACC_DEBUG=2 shows each transfer and kernel before the error.
    examples:
      - {log: "ACC: libcrayacc/acc_present.c:700 CRAY_ACC_ERROR - Host region overlaps present region from tides.F90:52", facts: {line: "52"}}
  - id: cce.not-present
    match: 'ACC: find_in_present_table failed(?: for ''(?P<symbol>[^'']+)'')?'
    outcome: runtime-crash
    after: 20
    also: 'from (?P<file>\S+):(?P<line>\d+)'
    covers: cce.offload
    summary: ['{symbol} is not present on the GPU', a variable is not present on the GPU]
    signature: ['{symbol} {file}', '{file}']
    examples:
      - log: "ACC: find_in_present_table failed for 'depth(:)' (0x10-0x90) from tides.F90:52\nACC: libcrayacc/acc_runtime.c:705 CRAY_ACC_ERROR - Variable not found in present table"

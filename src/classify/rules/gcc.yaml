# GCC with its offload tools, and the `file:line: error:` forms that other compilers share with it.
terms:
  gcc_function: 'In (?:member |static member )?function ''(?P<function>[^'']+)'''
  fortran_place: '^\s*(?P<file>%{path}):(?P<line>\d+)[:.]\d+(?:-\d+)?:\s*$'
rules:
  - id: gcc.ice
    match: 'internal compiler error: (?:in (?P<routine>\S.*?), at \S+|(?P<signal>%{crash_signal}).*|(?P<message>.*))'
    unless: '%{quoted}'
    outcome: compile-ice
    before: 12
    after: 40
    also:
      - '(?P<file>%{path}):(?P<line>\d+):(?:\d+:)? internal'
      - '(?:terminated program|\(program) (?P<tool>[\w+]+)'
      - '^\s*(?P<tool>[\w.+-]+): internal'
      - '(?P<veto>\bconftest\.)'
    above:
      - 'during \w+ pass: (?P<pass>\S+)'
      # A diagnostic in between shows that the heading belongs to another compilation.
      - '%{gcc_function}|(?:: w|^W)arning: '
      - '%{fortran_place}|^Warning: '
      - '^(?P<veto>checking) .*\.\.\. \S+: '
    below: ['(?P<device>mkoffload): fatal (?P<next>error)|lto-wrapper: fatal error: \S*(?P<device_2>accel|mkoffload)|\*\*\* \[|^FAILED: ', '%{failed_object}']
    instead: {device: device-link-crash}
    set: {tool: GCC}
    summary:
      - '{tool} hit an internal error in {routine} on {file}'
      - '{tool} hit an internal error in {routine}'
      - '{tool} hit an internal error: {message}'
      - '{tool} crashed with {signal} in pass {pass} on {file}'
      - '{tool} crashed with {signal} on {file}'
      - '{tool} crashed with {signal}'
    # The pass that trips over a corrupt tree differs between releases.
    signature: ['{routine}', '{message}', '{signal} {file} {function}', '{signal} {file}', '{signal} {function}', '{signal} {pass}']
    examples:
      - log: "during RTL pass: expand\nmesh.c: In function 'refine':\nmesh.c:8:3: internal compiler error: in emit_move, at expr.c:400"
        facts: {pass: expand, function: refine, file: mesh.c, line: "8"}
        bug: emit-move
      - {log: "/b/tides.f90:30:9:\n\n   30 |   x = y\n      |   1\ninternal compiler error: in emit_move, at expr.cc:455", bug: emit-move, facts: {line: "30"}}
      - {log: "mesh.c:8:3: internal compiler error: Segmentation fault", bug: segv-mesh}
      - {log: "halo.c:8:3: internal compiler error: Segmentation fault", bug: segv-halo}
      - log: "lto1: internal compiler error: in emit_move, at expr.c:400\nmkoffload: fatal error: accel-gcc returned 1 exit status"
        outcome: device-link-crash
      - {log: "conftest.c:8:3: internal compiler error: Segmentation fault", outcome: pass}
  - id: gcc.ice-remains
    match: '(?i)internal compiler error\b|Please submit a full bug report|internal error -- please report|confused by earlier errors|(?-i:(?P<signal>%{crash_signal}) signal terminated program (?P<tool>\S+))|Internal Error at \(1\)|(?-i:^\s*Panic: \S+|^0x[0-9a-f]+ (?:crash_signal|internal_error|fancy_abort|gfc_\w+\()|^\s*during (?:GIMPLE|RTL|IPA) pass: (?P<pass>\S+))|Please include the complete backtrace with any bug'
    unless: ['%{quoted}', '\bconftest\.']
    outcome: compile-ice
    rank: last-resort
    also: '%{place}'
    below: '%{failed_object}'
    summary: ['the compiler crashed on {file}', the compiler crashed]
    signature: '{file}'
    examples:
      - log: "Please submit a full bug report, with preprocessed source."
  # Another file's failure is the usual reason for a missing module file.
  - id: gcc.missing-module
    match: 'Fatal Error: (?P<message>(?:Cannot|Can.t) open module file .(?P<module>[\w.@-]+))'
    outcome: compile-error
    rank: symptom
    kinds: &building [fetch, build, test]
    before: 6
    also: '%{place}'
    above: ['%{fortran_place}', '%{in_probe}']
    set: {tool: gfortran}
    summary: 'gfortran cannot find {module}'
    signature: '{module}'
    hint: Check the include paths, and the build's order of modules.
    examples:
      - {log: "tides.f90:3:7:\n\n    3 |   use m_sea\n      |       1\nFatal Error: Cannot open module file 'm_sea.mod' for reading at (1)", facts: {line: "3"}}
  - id: gcc.fortran-error
    match: '^\s*(?:f951: )?(?:Fatal )?(?:Error|Fehler|Erreur ?): (?P<message>.*)'
    # A solver's residual, of which a log may have millions.
    unless: '^\s*Error: +[-+.0-9EeDd]+\s*$'
    outcome: compile-error
    kinds: *building
    before: 9
    also: '(?P<fortran>\bat \(1\)|^\s*f951)'
    above: ['%{fortran_place}', '^[\s|]+(?P<fortran>[12])[\s12~]*$', '%{in_probe}']
    needs: fortran
    set: {tool: gfortran}
    summary: ['gfortran rejected {file}: {message}', 'gfortran failed: {message}']
    signature: ['{file} {message}', '{message}']
    examples:
      - log: "tides.f90:20:7:\n\n   20 |   depth = 1\n      |       1\nError: Symbol 'depth' at (1) has no IMPLICIT type"
        facts: {file: tides.f90, line: "20"}
      - {log: "Error: the step ended with status 3", exit: 1, outcome: unknown}
  - id: gcc.error
    match: '(?P<file>%{path}|<[\w -]+>):(?P<line>\d+):(?:\d+:)? (?:(?:fatal |Fatal |schwerwiegender )?(?:error|Error|Fehler|erreur ?)|sorry, unimplemented): (?P<message>.*?)(?: \[-W[^\]]*\])?\s*$'
    unless: ['%{quoted}', '%{lld}: error', '(?:^|\s)\S*(?:configure|\.ac|\.am|\.py|\.sh|\.m4|meson\.build):\d+:', '%{linker}: ', 'undefined reference']
    outcome: compile-error
    kinds: *building
    before: 4
    also: ['%{in_probe}', '(?P<device>\.(?:amdgcn-amd-amdhsa|nvptx64-nvidia-cuda)\.\w+\S*\.s:\d)', '(?P<generated>-[0-9a-f]{6}\.ll:\d)']
    above: ['%{gcc_function}', '%{in_probe}']
    instead: {device: device-link-error, generated: compile-ice}
    summary: '{file} does not compile: {message}'
    signature: '{file} {message}'
    examples:
      - {log: "src/mesh.c:8:3: error: 'halo' undeclared", facts: {file: src/mesh.c, line: "8"}, bug: halo}
      - {log: "/b/src/mesh.c:11:3: error: 'halo' undeclared", bug: halo}
      - {log: "mesh.c:8:3: error: 'halo' undeclared\nmake: *** [mesh.o] Error 1\nio.c:1:10: fatal error: hdf5.h: No such file or directory", findings: 2}
  - id: gcc.offload-symbol
    match: '^\s*unresolved symbol (?P<symbol>\S+)'
    outcome: device-link-error
    after: 2
    covers: gcc.offload-symbol
    summary: 'the device link misses {symbol}'
    signature: 'undefined {symbol}'
    hint: 'Compile {symbol} for the device, with `acc routine` or `omp declare target`.'
    examples:
      - log: "unresolved symbol eos_\ncollect2: error: ld returned 1 exit status"
  - id: gcc.offload-failed
    match: '(?P<tool>mkoffload)(?:\.exe)?: fatal error: (?P<message>.*)|(?P<tool_2>lto-wrapper)(?:\.exe)?: fatal error: (?P<message_2>.*?(?:mkoffload|target image).*?)(?: in \S+ \(.*)?$'
    outcome: device-link-error
    rank: symptom
    summary: 'the device link failed: {message}'
    examples:
      - log: "lto-wrapper: fatal error: could not find accel/nvptx-none/mkoffload in /usr/lib/gcc"
  - id: gcc.driver-error
    match: '(?:^|[\s/])(?P<tool>%{compiler}): (?:fatal |Fatal |command line )?[Ee]rror: (?P<message>.*)'
    unless: 'command failed|unable to execute command|returned \d+ exit status|failed to execute'
    outcome: compile-error
    kinds: *building
    also: ['%{in_probe}', '(?P<input>\.(?:o|a|so)''?(?:: No such file|$)|linker input file not found|invalid linker name)', '(?P<device>-accel-)']
    above: '%{in_probe}'
    before: 4
    below: '%{device_link_failed}'
    instead: {device: device-link-error, input: link-error}
    summary: '{tool} failed: {message}'
    examples:
      - {log: "gfortran-13: error: unrecognized command-line option '-hacc'", facts: {tool: gfortran-13}}
  - id: nag-xl.error
    match: '^\s*(?:Fatal )?Error: (?P<file>\S+), line (?P<line>\d+): (?P<message>.*)|: \d+-\d+ \([SU]\) (?P<message_2>.*)'
    also: '"(?P<file>[^"]+)", line (?P<line>\d+)\.'
    needs: file
    unless: '(?i)internal compiler'
    outcome: compile-error
    kinds: *building
    summary: '{file} does not compile: {message}'
    signature: '{file} {message}'
    examples:
      - log: "Error: tides.f90, line 20: Implicit type for DEPTH"

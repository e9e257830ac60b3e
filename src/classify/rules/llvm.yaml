# LLVM and the tools built on it: clang, flang, lld, llc and opt, also as shipped in CCE and ROCm.
terms:
  llvm_tool: '(?:%{compiler}|%{lld}|(?:llc|opt|llvm-link|clang-[a-z-]+|bbc|tco|fir-opt|xfortcom|sycl-post-link|llvm-spirv)(?:-\d+)?)'
  assertion: 'Assertion [`''](?:.*&&\s*"(?P<assertion>.*?)[.!]?"\)?|(?P<assertion_2>.*))'' failed'
  llvm_fatal: '(?:LLVM ERROR|error in backend|fatal internal error): (?:(?P<message>Cannot select): (?:(?:0x\w+|t\d+): )?(?P<node>\S+ = [\w:]+|intrinsic \S+)|(?P<message_2>.*))'
  unreachable_at: 'UNREACHABLE executed at \S*?(?P<assertion>[\w.]+):\d+'
  llvm_complaint: '(?:^|[\s/])%{llvm_tool}: .*Assertion [`'']|(?:llvm|clang|mlir|Fortran|fir)::.*: Assertion [`'']|LLVM ERROR: |error in backend: |fatal internal error: |UNREACHABLE executed'
  # The last three alternatives end the search at the end of the failed command.
  device_link_failed: '(?P<device>(?:amdgcn-link|ld\.lld|nvlink|llvm-link|spirv-link|sycl-link) command failed|mkoffload(?:\.exe)?: fatal error|/mkoffload returned|nvptx-as: |linker-wrapper: error: ''(?:clang|nvlink|ptxas)|nvlink-wrapper: error)|linker command failed|\*\*\* \[|^FAILED: '
  latest_step: '(?P<linking>Linking (?:C|CXX|HIP|Fortran|device) )|Building \w+ object'
rules:
  # flang aborts, with a stack dump, on what it does not implement.
  - id: flang.unimplemented
    match: 'not yet implemented:? (?P<message>.*)'
    unless: '%{warning}'
    outcome: compile-error
    kinds: &building [fetch, build, test]
    after: 4
    also: ['loc\("(?P<file>[^"]+)":(?P<line>\d+)', '(?P<diagnostic>error: |\.cpp:\d+: )']
    needs: diagnostic
    covers: [llvm.crash, llvm.fatal]
    set: {tool: flang}
    summary: 'flang does not implement {message}'
    examples:
      - log: "error: loc(\"tides.f90\":9:3): Lower/OpenMP.cpp:70: not yet implemented: scan reduction\nLLVM ERROR: aborting"
  - id: llvm.crash
    match: '^\s*Stack dump:'
    outcome: compile-ice
    before: 60
    after: 40
    furthest: 'Running pass [''"](?P<pass>[^''"<]+)'
    above:
      - '%{assertion}'
      - '%{llvm_fatal}'
      - '%{unreachable_at}'
      - '^[Ii]n function:? (?P<function>[^\s''"]+)\s*$'
      - '%{latest_step}'
      - '#\d+ .*/bin/(?P<linking>llc|lld|ld\.lld)\+0x|^\s*(?:\S*/)?(?P<tool>(?P<linking_2>llc|lld|clang-linker-wrapper)): .*Assertion'
    below: &stack_dump
      # One pattern, so that it cannot read on into the next crash.
      - 'Program arguments: (?:(?P<tool>(?:\S*/)?(?P<device>%{lld}|llc|opt|llvm-link|clang-\w+-wrapper)(?:-\d+)?) .*(?:%{gpu_target}|-flavor gnu|cce-openmp|--host-triple)|(?P<tool_2>(?:\S*/)?(?P<host_link>%{lld})) |(?P<tool_3>\S+)(?P<compiling>))'
      - 'Program arguments: .*(?:-main-file-name| -c) (?P<file>%{source})'
      - '^\s*\d+\.\s+(?P<file>%{source}):(?P<line>\d+):\d+'
      - 'Program arguments: .*\s(?P<file>%{source})(?:\s|$)'
      - 'on function [''"]@?"?(?P<function>[^''"]+?)(?:\$ck_L(?P<line>\d+)[^''"]*)?[''"]'
      - '(?:Generating code for declaration|parsing function body|instantiating function definition) ''(?P<function>[^'']+)'
      - '(?P<tool>\S+): error: (?P<wrapped>''(?:clang|llc|opt|lld|ld\.lld)'' failed|amdgcn-link command failed)'
      - '(?P<linking>\$ck_L\d|lld::elf::|/bin/(?:llc|lld|ld\.lld|clang-linker-wrapper)(?:\+0x|\[0x)|/cce-clang/\S*/opt\+0x|error: (?:amdgcn-link|llvm-link) command failed)'
      - '^\s*#\d+ 0x\w+ (?P<frame>(?:clang|Fortran|fir|mlir)::[\w:]+|(?:llvm|\(anonymous namespace\))::(?:[A-BD-Z]|C[^r])[\w:]+)'
    instead: {device: device-link-crash, wrapped: device-link-crash, compiling: compile-ice, host_link: link-error, linking: device-link-crash}
    covers: [cce.terminated, nvhpc.terminated, intel.ice]
    set: {tool: LLVM}
    summary: &crash_summary
      - '{tool} asserted in {pass}: {assertion}'
      - '{tool} asserted: {assertion}'
      - '{tool} has no instruction for {node}'
      - '{tool} gave up in {pass}: {message}'
      - '{tool} gave up: {message}'
      - '{tool} crashed in {pass} on {function}'
      - '{tool} crashed in {pass}'
      - '{tool} crashed on {file}'
      - '{tool} crashed in {frame}'
      - '{tool} crashed'
    # One fatal message covers many unrelated operations, so the function tells those apart.
    signature: &crash_signature
      - '{pass} {assertion}'
      - '{assertion}'
      - '{message} {node}'
      - '{message} {function}'
      - '{message}'
      - '{pass} {function}'
      - '{file} {function}'
      - '{pass} {file}'
      - '{file}'
      - '{frame}'
      - '{pass}'
    examples:
      - log: |
          lld: /src/llvm/LiveRange.h:96: Assertion `isLive() && "Segment is not live."' failed.
          Stack dump:
          0.	Program arguments: /opt/cray/pe/cce/21.0.2/cce-clang/x86_64/bin/lld -shared -plugin-opt=mcpu=gfx90a a.bc
          1.	Running pass 'CallGraph Pass Manager' on module 'a.bc'.
          2.	Running pass 'Greedy Register Allocator' on function '@"s_drag$m_drag_$ck_L40_2"'
        outcome: device-link-crash
        bug: live-range
        facts: {tool: lld, pass: Greedy Register Allocator, function: s_drag, line: "40"}
      - log: |
          lld: /b/LiveRange.h:99: Assertion `isLive() && "Segment is not live."' failed.
          Stack dump:
          0.	Program arguments: lld -flavor gnu -shared b.bc
          1.	Running pass 'Greedy Register Allocator' on function '@"s_lift$m_lift_$ck_L7_31"'
        outcome: device-link-crash
        bug: live-range
      - log: |
          [ 50%] Linking C executable probe
          Stack dump:
          0.	Program arguments: clang -O2 -c mesh.c
          1.	Running pass "instcombine<max-iterations=1>" on function "refine"
          clang: error: clang frontend command failed with exit code 139 (use -v to see invocation)
        bug: refine
        facts: {pass: instcombine, file: mesh.c, function: refine}
      - log: |
          Stack dump:
          0.	Program arguments: clang -O2 -c mesh.c
          1.	Running pass "instcombine" on function "coarsen"
        bug: coarsen
  # `llvm.crash` reads this line when a stack dump follows.
  - id: llvm.before-dump
    match: '%{llvm_complaint}'
    outcome: pass
    after: 59
    below: '^\s*(?P<dump>Stack dump:)'
    needs: dump
    examples:
      - {log: "LLVM ERROR: Broken module found\nStack dump:", exit: 1, outcome: compile-ice}
  - id: llvm.fatal
    match: '%{llvm_complaint}'
    outcome: compile-ice
    before: 6
    after: 60
    also: ['%{assertion}', '%{llvm_fatal}', '%{unreachable_at}', '^\s*(?:\S*/)?(?P<tool>(?P<device>%{lld}|llc|llvm-link|clang-linker-wrapper)|%{llvm_tool}): ', '(?P<compiling>(?:^|/)%{compiler}: |error in backend|fatal internal error)']
    above: ['%{compiled_file}', '%{latest_step}']
    below: ['^[Ii]n function:? (?P<function>[^\s''"]+)\s*$', '%{device_link_failed}', '%{failed_source}']
    instead: {device: device-link-crash, compiling: compile-ice, linking: device-link-crash}
    covers: [cce.terminated, nvhpc.terminated, cuda.died]
    set: {tool: LLVM}
    summary: *crash_summary
    signature: *crash_signature
    examples:
      - log: "clang-17: /b/clang/lib/Sema/Sema.cpp:70: void clang::Sema::f(): Assertion `Scope != nullptr' failed."
      - log: "fatal error: error in backend: Cannot select: t9: f16 = fsin t4"
  - id: llvm.bad-ir
    match: '(?:error: (?:loc\("(?P<file>[^"]+)":(?P<line>\d+):\d+\): )?)(?P<message>''[\w.]+'' op .*|verification of lowering to FIR failed|Lowering to LLVM IR failed|failed to legalize operation.*|LLVM Translation failed.*|Illegal instruction detected.*)'
    outcome: compile-ice
    after: 20
    covers: [llvm.bad-ir, llvm.crash]
    summary: 'the compiler rejected its own intermediate code: {message}'
    examples:
      - log: "error: loc(\"tides.f90\":9:3): 'fir.convert' op invalid type conversion\nerror: verification of lowering to FIR failed"
  - id: llvm.driver-crash
    match: '(?P<tool>[\w.+-]+): error: (?:(?P<device>amdgcn-link|ld\.lld|lld|llc|nvlink|llvm-link)|(?P<host_link>linker)|\w+ frontend|\S+) command failed (?:due to signal|with exit code (?:70|13[2-69]|254)\b)'
    outcome: compile-ice
    rank: symptom
    before: 8
    after: 20
    above: ['unable to execute command: (?P<signal>%{crash_signal})', '(?P<device>linker-wrapper)\+0x', '%{ninja_object}']
    below: ['diagnostic msg: \S*?(?P<stem>[^/\s]+)-[0-9a-f]{6}\.', '%{failed_object}', '(?P<device>linker-wrapper): error: (?P<why>.*)']
    instead: {device: device-link-crash, host_link: link-error}
    summary: ['{tool} crashed on {file}', '{tool} crashed on {stem}', '{tool} crashed']
    signature: ['{stem}', '{file}']
    examples:
      - log: "clang++: error: unable to execute command: Segmentation fault\nclang++: error: clang frontend command failed due to signal (use -v to see invocation)"
      - log: "clang++: error: unable to execute command: Aborted\nclang++: error: amdgcn-link command failed due to signal (use -v to see invocation)"
        outcome: device-link-crash
  - id: llvm.step-crashed
    match: '(?P<tool>[\w.+-]+): error: unable to execute command: (?P<signal>%{crash_signal})'
    outcome: compile-ice
    rank: symptom
    after: 2
    below: ['(?P<veto>command failed due to signal)', '%{device_link_failed}']
    instead: {device: device-link-crash}
    summary: 'a step of {tool} crashed with {signal}'
    signature: '{stage}'
    examples:
      - log: "flang: error: unable to execute command: Segmentation fault (core dumped)"
  - id: llvm.crash-remains
    match: 'PLEASE (?:submit a bug report to|append the compiler options)|PLEASE ATTACH THE FOLLOWING FILES|llvm::sys::PrintStackTrace|#\d+ 0x\w+ .*(?:Fortran::frontend::|clang::CompilerInstance::|llvm::legacy::PassManagerImpl::|llvm::FPPassManager::|lld::elf::)|Running pass ''(?P<pass>[^'']+)'' on function ''@?"?(?P<function>[^''"]+)|Bad machine code: |Running pass ''[^'']+'' on module ''[^'']+''\.?\s*$'
    outcome: compile-ice
    rank: symptom
    after: 40
    also: ['on module ''(?P<file>%{source})''', '(?P<linking>lld::elf::|llvm::lto::)', '(?P<linking>\$ck_L\d)', '/bin/(?P<device>llc|lld|ld\.lld|clang-linker-wrapper)\+0x']
    furthest: 'Running pass [''"](?P<pass>[^''"<]+)'
    above: 'Program arguments: (?:(?P<tool>(?:\S*/)?(?P<device>%{lld}|llc|opt)) .*%{gpu_target}|(?P<tool_2>%{path}/%{compiler})(?P<compiling>) |(?P<tool_3>\S+))'
    below: *stack_dump
    instead: {device: device-link-crash, wrapped: device-link-crash, compiling: compile-ice, linking: device-link-crash}
    set: {tool: LLVM}
    once: true
    summary: *crash_summary
    signature: *crash_signature
    examples:
      - log: "PLEASE submit a bug report to https://example.org/ and include the crash backtrace."
  - id: llvm.frames
    match: '0x\w+ .*\b(?P<frame>(?:Fortran::(?:lower|semantics|evaluate|parser)|clang::(?:CodeGen|Sema|Parser)|llvm::(?:SelectionDAG\w*|MachineFunctionPass|PassManager)|mlir::\w+)::[\w:]+)|PrintStackTraceSignalHandler|/(?P<tool>llc|opt|lld|clang(?:\+\+|-\d+)?|flang(?:-new|-\d+)?|xfortcom|fortcom)(?:\+0x|\[0x|\(_Z)|note: diagnostic msg: |Instruction does not dominate all uses|Broken (?:module|function) found|input module is broken'
    outcome: compile-ice
    rank: last-resort
    kinds: *building
    once: true
    after: 60
    also: &frame_of '(?P<device>/bin/(?:llc|lld|ld\.lld|clang-linker-wrapper)(?:\+0x|\[0x|\()|/cce-clang/\S*/opt\+0x)'
    below: [*frame_of, '%{device_link_failed}', '%{failed_source}']
    instead: {device: device-link-crash}
    set: {tool: LLVM}
    summary: *crash_summary
    signature: *crash_signature
    examples:
      - log: "#9 0x00401a2b Fortran::semantics::CheckTides(int) (flang+0x1a2b)"
      - {log: "/opt/gpu/bin/llc[0x401a2b]", outcome: device-link-crash}
  - id: llvm.device-link-failed
    match: '(?P<tool>[\w.+-]+): error: (?P<message>(?:amdgcn-link|ld\.lld|nvlink|llvm-link|sycl-link|llvm-spirv|sycl-post-link|spirv-link|gen compiler) command failed)|(?:clang-(?:nvlink-|linker-|offload-)(?:wrapper|bundler|packager)|llvm-link(?:-\d+)?): (?:error: |Not enough)(?P<message_2>.*)|(?P<message_3>Linking globals named.*)'
    unless: '''(?:ld|ld\.bfd|ld\.gold|ld\.lld)'' failed'
    outcome: device-link-error
    rank: symptom
    summary: 'the device link failed: {message}'
    examples:
      - log: "clang++: error: amdgcn-link command failed with exit code 1 (use -v to see invocation)"
  - id: llvm.no-device-libraries
    match: '(?P<tool>[\w.+-]+): error: (?P<message>cannot find (?:ROCm device library|HIP runtime|libdevice|CUDA installation)[^;]*|no library ''libomptarget[^'']*'' found)'
    outcome: compile-error
    kinds: *building
    above: '%{in_probe}'
    summary: '{tool} {message}'
    hint: Point --rocm-path or --cuda-path at an installation that this compiler supports.
    examples:
      - log: "clang: error: cannot find ROCm device library; provide its path via '--rocm-path'"
  - id: llvm.backend-error
    match: '^\s*error: (?:<unknown>:0:0: |(?P<file>%{source}):(?P<line>\d+):\d+: |loc\("(?P<file_2>[^"]+)":(?P<line_2>\d+):\d+\): )(?:in function (?P<function>\S+) .*?\): )?(?P<message>.*)|^\s*error: (?P<message_2>(?:(?:local memory|stack frame size|scalar registers|stack size) \(|ran out of registers|no libcall available|unknown target CPU|[Uu]nsupported |Invalid record|invalid (?:operand|instruction)|instruction not supported).*)'
    outcome: compile-error
    kinds: *building
    after: 20
    # The code of OpenMP and OpenACC kernels is generated in the device link.
    also: ['in function ''?(?P<device>__omp_offloading|\S+\$ck_L)', 'in function ''(?P<function>[^'']+)', '(?P<limit>\w+ \w+) \(\d+\) exceeds limit']
    below: '%{device_link_failed}'
    instead: {device: device-link-error}
    summary: 'the back end failed: {message}'
    signature: ['{limit}', '{message}']
    examples:
      - log: "error: local memory (70000) exceeds limit (65536) in function 'sweep'"
  - id: llvm.errors-generated
    match: '\d+ errors? generated|error: (?:Semantic errors in|Could not (?:parse|scan)) (?P<file>\S+)|\d+ (?:catastrophic )?errors? detected in the compilation of|warnings being treated as errors|^\s*fatal error: (?P<message>.*)|error: (?P<message_2>(?:ptxas|assembler|fatbinary|\w+ frontend) command failed with exit code (?:1|255)\b)|(?P<message_3>Error generating accelerator code.*|Error limit reached|too many errors emitted|Compilation failed for file .*)'
    unless: '%{none_found}'
    outcome: compile-error
    rank: symptom
    kinds: *building
    above: ['%{in_probe}', 'error: (?P<message>.*)']
    summary: ['the compiler failed: {message}', the compiler found errors]
    signature: ['{message}', '{file}']
    examples:
      - log: "2 errors generated when compiling for gfx90a."
      - {log: "fatal error: wave: no HIP device available", kind: test, outcome: infra}

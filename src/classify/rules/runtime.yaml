# Crashes on the host: signals, Fortran, C++ and Python run-time errors, sanitizers and the loader.
terms:
  build_step: '%{compiler}|%{lld}|llc|opt|llvm-link|llvm-foreach|nvlink|ptxas|cicc'
rules:
  - id: runtime.sanitizer
    match: '(?:ERROR|WARNING): (?P<tool>\w+Sanitizer): (?P<message>[\w-]+(?: [a-z]+){0,2}?)(?: on | \(|:|$)'
    outcome: runtime-crash
    after: 60
    below: 'SUMMARY: \w+: \S+ (?P<file>[^\s:]+):(?P<line>\d+)\S* in (?P<function>\S+)'
    covers: [runtime.gnu-signal, mpi.signal]
    summary: ['{tool} found {message} in {function}', '{tool} found {message}']
    signature: ['{message} {function}', '{message}']
    examples:
      - log: "==41==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\nSUMMARY: AddressSanitizer: heap-buffer-overflow mesh.c:8:3 in refine"
        facts: {function: refine}
  - id: runtime.undefined-behaviour
    match: '(?P<file>%{source}):(?P<line>\d+):\d+: runtime error: (?P<message>.*)'
    outcome: runtime-crash
    # The program usually goes on.
    rank: last-resort
    summary: 'undefined behaviour in {file}: {message}'
    examples:
      - log: "mesh.c:8:3: runtime error: division by zero"
  - id: runtime.fortran
    match: 'Fortran runtime error: (?P<message>.*)|fatal Fortran runtime error\((?P<file>[^:)]+):(?P<line>\d+)\): (?P<message_2>.*)|\b(?:PG|NV)?FIO-F-\d+/(?P<message_3>.*)|(?P<message_4>Subscript out of range for array .*|DEALLOCATE: memory at .*|ALLOCATE: array already allocated|Null pointer for \w+ \(.*)|Runtime Error: (?P<file_2>%{source}), line (?P<line_2>\d+): (?P<message_5>.*)'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    before: 2
    also: '%{place}'
    above: 'At line (?P<line>\d+) of file (?P<file>\S+)'
    below: ['In source file (?P<file>[^\s,]+),? +at line number (?P<line>\d+)', '%{expected_crash}']
    covers: runtime.gnu-signal
    instead: {expected: pass}
    after: 40
    summary: ['a Fortran run-time error in {file}: {message}', 'a Fortran run-time error: {message}']
    signature: ['{file} {message}', '{message}']
    examples:
      - log: "At line 20 of file tides.f90\nFortran runtime error: Index '9' of dimension 1 of array 'depth' above upper bound of 8"
        facts: {file: tides.f90, line: "20"}
  - id: runtime.stopped
    match: 'forrtl: error \((?:78|69)\)|Program received signal SIG(?:TERM|HUP|INT)|Caught signal number 15'
    outcome: infra
    # A launcher also ends the ranks that outlive a failed one.
    rank: last-resort
    before: 30
    above: &rank_failed '(?P<veto>Exited with exit code)'
    below: *rank_failed
    summary: the program was ended from outside
    signature: ended from outside
    examples:
      - log: "forrtl: error (78): process killed (SIGTERM)"
  - id: runtime.intel
    match: 'forrtl: (?:severe|error) \((?P<code>\d+)\): (?P<message>.*)'
    unless: '\((?:78|69|76)\)'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 30
    also: '(?P<signal>SIG[A-Z]+)'
    below: ['%{intel_frame}', '%{expected_crash}']
    instead: {expected: pass}
    summary: ['a Fortran run-time error in {function}: {message}', 'a Fortran run-time error: {message}']
    signature: '{code} {function}'
    examples:
      - log: "forrtl: severe (174): SIGSEGV, segmentation fault occurred\nwave   0000000000401A2B  ebb_     20  tides.f90"
        facts: {signal: SIGSEGV, function: ebb_, line: "20"}
  - id: runtime.gnu-signal
    match: '(?:Program|Thread \d+ "[^"]*") (?:received|terminated with) signal (?P<signal>SIG(?:SEGV|FPE|BUS|ILL))'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 40
    below: ['%{gnu_frame}', '%{gnu_frame_place}', '%{expected_crash}']
    covers: mpi.signal
    instead: {expected: pass}
    summary: ['the program crashed with {signal} in {function}', 'the program crashed with {signal}']
    signature: '{signal} {function}'
    examples:
      - log: "Program received signal SIGFPE: Floating-point exception.\n#0  0x7f01 in ???\n#1  0x4011 in __m_sea_MOD_ebb\n\tat tides.f90:20"
        facts: {function: ebb, line: "20", signal: SIGFPE}
  - id: runtime.assertion
    match: '(?P<file>%{path}):(?P<line>\d+): (?P<routine>.*): (?:Device-side a|A)ssertion [`''](?P<message>.*)'' failed|Assertion failed: (?P<message_2>.*), (?:function \S+, )?file (?P<file_2>[^,]+), line (?P<line_2>\d+)|Assertion failed in file (?P<file_3>\S+) at line (?P<line_3>\d+): (?P<message_3>.*)|Assertion [`''](?P<message_4>.*)'' failed'
    outcome: runtime-crash
    passing: true
    kinds: [build, test]
    unless: ['%{quoted}', 'conftest']
    also: [': (?P<function>\w+): Assertion', ':\d+: [^(]*?(?P<function>[\w:]+)\(.*: Assertion', '(?P<object>/(?:llvm|clang|flang|mlir)/(?:lib|include)/)']
    covers: [runtime.gnu-signal, mpi.signal]
    below: ['%{expected_crash}', '(?P<veto>Stack dump:|PLEASE submit a bug|due to receipt of signal|-Fatal-\S+ TERMINATED|nvcc error|command failed due to signal|internal compiler error)|\*\*\* \[.*\.(?P<object>o)\] ']
    instead: {expected: pass, object: compile-ice}
    after: 40
    summary: 'an assertion failed: {message}'
    examples:
      - {log: "wave: mesh.c:8: refine: Assertion `n > 0' failed.", facts: {function: refine, line: "8"}}
      - {log: "wave: mesh.c:8: refine: Assertion `n > 0' failed.\n1/1 Test #1: rejects_empty ......   Passed    0.10 sec", outcome: pass}
      - {log: "wave: mesh.c:8: refine: Assertion `n > 0' failed.\n[       OK ] MeshDeathTest.Empty (9 ms)", outcome: pass}
      - {log: "wave: mesh.c:8: refine: Assertion `n > 0' failed.\n    Start 1: halo\n1/1 Test #1: halo ......   Passed    0.10 sec", exit: 0}
      - {log: "Type): Assertion `isArray()' failed.\nStack dump:\n0.\tProgram arguments: clang -c mesh.c", outcome: compile-ice}
  - id: runtime.heap
    match: '(?P<message>double free or corruption|(?:free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): (?:invalid|corrupted|unaligned|double free|memory corruption|unsorted|mismatching|smallbin)[a-z ]*|corrupted (?:size vs\. prev_size|double-linked list)|stack smashing detected|buffer overflow detected)'
    unless: '%{quoted}'
    outcome: runtime-crash
    # Compilers corrupt their heaps too, and then say more.
    rank: symptom
    after: 4
    below: '(?P<compiler>command failed|\*\*\* \[.*\.o\])(?P<rest>.*)'
    instead: {compiler: compile-ice}
    also: '(?:Error in|detected \*\*\*) \S*/(?P<compiler>%{compiler}|pgf90\S*|fort[12]|x?fortcom|mcpcom|optcg|ftnfe|cicc|ptxas)['':]'
    summary: 'memory was corrupted: {message}'
    signature: '{stage}'
    examples:
      - log: "free(): invalid next size (fast)"
  - id: runtime.exception
    match: 'terminate called (?:after throwing an instance of ''(?P<type>[^'']+)''|without an active exception|recursively)|terminating (?:with|due to) uncaught exception of type (?P<type_2>\S+)(?: (?P<message>.*))?'
    outcome: runtime-crash
    rank: symptom
    after: 3
    below: ['what\(\):\s*(?P<message>\S.*)', '%{expected_crash}']
    instead: {expected: pass}
    summary: ['uncaught {type}: {message}', 'uncaught {type}', the program called std::terminate]
    signature: ['{type} {message}', '{type}']
    examples:
      - log: "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at"
  - id: runtime.loader
    match: 'error while loading shared libraries: (?P<library>[^\s:]+)|(?:ImportError|OSError): (?P<library_3>\S+): cannot open shared object|symbol lookup error: .*undefined symbol: (?P<symbol>[^\s,]+)|version .?(?P<library_2>[A-Z]+_[\d.]+).? not found'
    outcome: runtime-crash
    summary: ['the program could not start: {library} was not found', 'the program could not start: {symbol} is undefined']
    signature: ['{library}', '{symbol}']
    hint: Run with the modules of the build; on a Cray, put $CRAY_LD_LIBRARY_PATH in LD_LIBRARY_PATH.
    examples:
      - log: "./wave: error while loading shared libraries: libfftw3.so.3: cannot open shared object file"
  - id: runtime.abort
    match: '^\s*(?:Fortran )?ERROR STOP\b:?\s*(?P<message>\S.*)?|amrex::(?:Abort|Error)::\d+::(?P<message_2>.*)|ENDRUN:\s*(?P<message_3>\S.*)?|Kokkos::abort|BLBackTrace::handler|See Backtrace\.\S+ file for details|RUNTIME FAIL|\[ABORT\]|-+ FATAL CALLED -+|FATAL from PE +\d+: (?P<message_4>.*)|Program received signal (?P<signal>SIGABRT)|forrtl: error \(76\)|Program aborted\. Backtrace|shr_(?:sys|abort)_abort|OMP: Error #\d+: (?P<message_5>.*)|Error in routine (?P<message_6>\w+ \(\s*\d+\))|\bERROR in \S+\.[Ff]90 at line|\bERROR: (?P<message_7>.*) \(\S+\.cpp:\d+\)\s*$|ERROR on proc \d+: (?P<message_10>.*)|MPT ERROR: (?P<message_8>.*)|Kokkos(?:::\w+)? (?:ERROR|bounds error|contract violation):? ?(?P<message_9>.*)|\babort_ice\b|Found Error: +\d+ +Line|Blowing-up: |NetCDF: [A-Z].*(?i:abort|stop)|(?i:\b(?:model|code|program|simulation|run|execution) (?:is stopping|will abort|aborted|is aborting))|Error! Failed (?P<message_11>\w+-condition property check)|Bad dphi, dp3d|caused collective abort|pe=\d+ FAIL at line=(?P<line>\d+) +(?P<file>\S+)'
    unless: ['%{quoted}', '%{nan_word}', '(?i)\b(?:if|when|unless)\b.*(?:will abort|aborted)', '(?i)STOP.*(?:toleran|mismatch|(?:test|check|verification)s? failed|wrong (?:result|answer))']
    outcome: runtime-crash
    rank: symptom
    also: ['(?i:error|abort\w*) in %{place}', '%{place}', 'STOP +(?P<code>\d+)\s*$']
    below: ['%{expected_crash}', '(?i:error|abort\w*) in %{place}']
    instead: {expected: pass}
    after: 40
    once: true
    summary: ['the program aborted with code {code}', 'the program aborted: {message}', the program aborted]
    signature: ['stop {code}', '{message}']
    examples:
      - log: "ERROR STOP negative depth"
  - id: runtime.compiler-signal
    match: '\d+ (?P<signal>%{crash_signal})\s+(?:\(core dumped\) )?(?:\S*/)?(?P<tool>%{build_step})\s|(?:^|[\s/])(?P<tool_2>%{build_step}): (?P<signal_3>%{crash_signal})|^%{make}: \*\*\* \[(?:.*: )?(?:(?P<file>\S+)\.o|\S+\.hsaco)\] (?P<signal_2>%{crash_signal})'
    outcome: compile-ice
    rank: symptom
    also: ['%{compiled_file}', '(?P<device>(?:^|[\s/])(?:%{lld}|llc|nvlink|llvm-link)[\s:]|\.hsaco\])']
    instead: {device: device-link-crash}
    set: {tool: the compiler}
    summary: ['{tool} crashed with {signal} on {file}', '{tool} crashed with {signal}']
    signature: '{signal} {file}'
    examples:
      - log: "make: *** [Makefile:4: tides.o] Segmentation fault (core dumped)"
  # A script that goes on after a crash ends with status 0.
  - id: runtime.shell-signal
    match: 'line \d+: +\d+ (?P<signal>%{fault})\s'
    unless: 'conftest'
    outcome: runtime-crash
    kinds: test
    passing: true
    rank: symptom
    below: '%{expected_crash}'
    instead: {expected: pass}
    summary: 'the program crashed with {signal}'
    signature: '{stage}'
    hint: &stack If it crashes at once, or only with OpenMP, the stack may be too small; try `ulimit -s unlimited` and OMP_STACKSIZE.
    examples:
      - {log: "run.sh: line 4:  3121 Segmentation fault      (core dumped) ./wave\nall done", exit: 0, facts: {signal: SIGSEGV}}
      - {log: "./configure: line 90:  3121 Illegal instruction     ./conftest", outcome: pass}
  - id: runtime.signal
    match: '(?:^\s*|\d +|: |\] )(?P<signal>%{fault})(?:\s*$|\s\s|\s*[(!:.]| +\S*/)|(?:^\s*|\d +|\] )(?P<signal_2>Aborted|Abort trap)(?:\s*$|\s\s| \(core|: 6)|(?i:caught|received|killed by|terminated by|died with|fatal)(?: fatal)? (?i:signal):? \(?(?P<signal_3>SIG(?:SEGV|BUS|FPE|ILL|ABRT)|(?:4|6|7|8|11)\b)|^\s*(?P<signal_4>SIG(?:SEGV|BUS|FPE|ILL|ABRT)|Segfault)\b|Erroneous arithmetic operation|Error: (?P<signal_5>segmentation violation|floating point exception|bus error|illegal instruction)|\(core dumped\)|\*\*\* Process received signal|Exiting: Caught Signal.*SIG(?:SEGV|FPE)|Fatal Python error: (?P<signal_6>%{crash_signal})|\bSignal(?::| code:) +(?:Address not mapped|Invalid permissions)'
    unless: ['%{quoted}', '%{warning}', 'Test +#\d+', 'internal compiler error|unable to execute command']
    outcome: runtime-crash
    rank: symptom
    after: 3
    below: '^%{make}: \*\*\* \[(?:.*: )?(?P<file>\S+)\.(?P<object>o)\] \w+ \d'
    instead: {object: compile-ice}
    before: 1
    above: '(?P<object>Building \w+ object|^\s*(?:\S*/)?%{compiler} (?:.* )?-c )'
    summary: ['the compiler crashed with {signal} on {file}', 'the program crashed with {signal}', the program crashed]
    signature: '{signal} {file}'
    hint: *stack
    examples:
      - {log: "Segmentation fault (core dumped)", facts: {signal: SIGSEGV}}
      - {log: "Segmentation of the mesh: 4 parts", exit: 1, outcome: unknown}
  - id: runtime.python
    match: '^\s*[\w.]*(?:Error|Exception): (?P<message>.*)'
    unless: '^\s*(?:Error|\S*(?:AssertionError|CalledProcessError|TimeoutExpired)):'
    outcome: runtime-crash
    rank: last-resort
    kinds: test
    before: 6
    also: '(?P<type>\w+): '
    above: 'File "(?P<file>[^"]+)", line (?P<line>\d+), in (?P<function>\S+)'
    needs: file
    summary: 'uncaught {type}: {message}'
    signature: '{type} {message}'
    examples:
      - log: "Traceback (most recent call last):\n  File \"plot.py\", line 3, in main\n    load()\nKeyError: 'depth'"
  - id: runtime.gave-up
    match: '(?P<message>\b(?:FATAL ERROR|CRITICAL ERROR|ERROR ABORT|ABNORMAL TERMINATION|BAD TERMINATION OF|Error termination\. Backtrace|aborting job|FOAM (?:aborting|exiting)|[Aa]borting (?:on|due to|because|execution|run|simulation|program)|Runtime failure with code|ABORTING|ABOR1 CALLED|Assertion failed|Abnormal (?:termination|exit)|NetCDF: (?:Variable not found|Not a valid ID|Invalid|Unknown file|HDF error|Start\+count|Index exceeds|Numeric conversion)\w*)\b.*|^\s*Fatal error:.*|^\s*\*\*\* ERROR:.*\*\*\*\s*$|^\s*#*\s*(?:FATAL|Fatal Error):.*|On entry to \w+ +parameter number .* illegal value)|(?P<message_2>HDF5-DIAG: Error detected.*|\bH5Fcreate\(\): unable to .*|^\s*Operating system error: .*|(?i:(?:simulation|solution|solver) (?:has )?(?:diverged|blew up|is unstable)).*|.*(?i:[,.:;!] ?(?:aborting|stopping))[.! ]*$)'
    unless: ['%{quoted}', '^%{make}:|(?i)\btests?\b.*fail|toleran|mismatch', '\bFAIL|not ok']
    outcome: runtime-crash
    rank: last-resort
    kinds: test
    below: '(?P<veto>EXIT CODE: (?:1|2|9|15|137|143)\b|KILLED BY SIGNAL: (?:9|15)\b)'
    also: '%{place}'
    summary: 'the program gave up: {message}'
    examples:
      - log: "*** FATAL ERROR: the mesh has no cells"
  # What is left of a crash when the log has lost its first lines.
  - id: runtime.backtrace
    match: 'Backtrace for this error|Image +PC +Routine +Line +Source|==== backtrace \(tid|#\d+ +0x[0-9a-f]+ in (?:\?\?\?|\w+_(?:MOD|mp)_\w+|MAIN__)|\s[0-9A-F]{16} +(?:Unknown +Unknown +Unknown|MAIN__ |__libc_start_\w+ |\w+_mp_\w* +\d+ +\w+\.[Ff]\w*\s*$)|\*\*\* End of error message \*\*\*|=== If no file names and line numbers|ATP Stack walkback'
    outcome: runtime-crash
    rank: last-resort
    kinds: test
    before: 60
    after: 60
    also: ['%{gnu_frame}', '%{intel_frame}']
    # Ranks also print a backtrace when they are ended from outside, and for a warning.
    above: &other_reason '(?P<veto>SIGTERM|SIGINT|CANCELLED AT|\bKilled\b|KILLED BY|forrtl: warning|Sanitizer|ERROR STOP|Signal: Terminated)'
    below: [*other_reason, '%{gnu_frame}', '%{gnu_frame_place}', '%{intel_frame}']
    once: true
    summary: ['the program stopped with a backtrace through {function}', the program stopped with a backtrace]
    signature: '{function}'
    examples:
      - {log: "#3  0x4011 in __m_sea_MOD_ebb\n\tat tides.f90:20", facts: {function: ebb, line: "20"}}
  # A program's error counts once it is plain that the program stopped on it.
  - id: runtime.stopped-on-error
    match: 'tasks? [\d,-]+: Exited with exit code|processes exited with non-zero status|process returned\s*$|rank \d+ exited with code|^\s*(?:FORTRAN )?STOP +(?:[1-9]\d*\s*$|[A-Za-z].*)'
    outcome: runtime-crash
    rank: last-resort
    kinds: test
    once: true
    before: 8
    above:
      - '^[\s*!#>-]*(?:\w+:? )?(?:ERROR|Error|FATAL|Fatal|ABORT)\b[\s:!*-]+(?:in )?(?P<message>[A-Za-z].*)'
      - '(?P<veto>\bFAIL|(?i:tests? .*fail|execve|not found$|Permission denied))'
    needs: message
    summary: 'the program stopped: {message}'
    examples:
      - log: "ERROR: the mesh has no cells\nsrun: error: n2: task 0: Exited with exit code 1"

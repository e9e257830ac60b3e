# Faults of the machine: disks, memory, licences, and tools ended from outside.
terms:
  tool_ended_by: '(?:unable to execute command: |internal compiler error: |due to receipt of signal \d+:\s+|terminated with signal \d+ \[)'
rules:
  - id: system.disk-full
    match: '(?P<message>No space left on device|(?i:disk quota exceeded)|Disc quota exceeded)|\bENOSPC\b|\bEDQUOT\b'
    # The kernel gives the same text when it runs out of watches, semaphores or network resources.
    unless: ['%{quoted}', 'inotify|semget|ENOSPC\W+(?:undeclared|was not)|checking ']
    outcome: infra
    rank: overriding
    covers: [llvm.crash, llvm.fatal, gcc.ice, gcc.error, gcc.fortran-error, gcc.driver-error, ld.error, lld.error]
    summary: ['a file could not be written: {message}', 'a file could not be written: the disk or quota is full']
    signature: disk full
    hint: Free some space or quota in the work directory and in TMPDIR.
    examples:
      - log: "grid.c:9:1: fatal error: error writing to /tmp/ccA1b2C3.s: No space left on device"
      - {log: "grid.c:3:1: error: expected ';'\n/usr/bin/ld: final link failed: Disk quota exceeded", findings: 2}
      - {log: "   12 |   puts(\"No space left on device\");", exit: 1, outcome: unknown}
  - id: system.file-system
    match: '(?P<message>Stale (?:NFS )?file handle|Input/output error|Cannot send after transport endpoint shutdown|Transport endpoint is not connected|Remote I/O error|Structure needs cleaning|Communication error on send)'
    unless: ['%{quoted}', '%{warning}', 'MPI|OFI|UCX']
    outcome: infra
    covers: [llvm.crash, llvm.fatal, gcc.ice]
    summary: 'the file system failed: {message}'
    examples:
      - log: "grid.c:1:10: fatal error: /proj/include/mesh.h: Stale file handle"
  - id: system.limit
    match: '(?P<message>Read-only file system|Too many open files|File size limit exceeded|Text file busy|(?:fork|posix_spawnp?|pthread_create|[Tt]hread creation failed)\b.{0,30}Resource temporarily unavailable)'
    unless: ['%{quoted}', '%{warning}', 'retry:']
    outcome: infra
    covers: [llvm.crash, llvm.fatal, gcc.ice]
    summary: 'the system refused a request: {message}'
    examples:
      - log: "gcc: fatal error: cannot execute 'cc1': vfork: Resource temporarily unavailable"
      - log: "gcc: internal compiler error: File size limit exceeded signal terminated program cc1"
  - id: system.write-failed
    match: '(?P<message>\b(?:cp|mv|tar|ar|ranlib|install|cat|dd|tee): (?:error writing|write error|failed to (?:close|extend))|[Cc]annot create temporary file|unable to make temporary file|(?:mkdir|cp|install|touch): cannot (?:create|touch) .*Permission denied)|(?P<message_2>File locking failed in ADIOI|unable to lock (?:the )?file, errno|No locks available|getcwd(?:\(\))?:? (?:failed|cannot access parent))'
    unless: '%{quoted}'
    outcome: infra
    rank: last-resort
    summary: 'a file could not be written: {message}'
    signature: write failed
    examples:
      - log: "Cannot create temporary file in /tmp/: Permission denied"
  - id: system.licence
    match: '(?i)(?:flex(?:lm|net)(?: licensing)? error|licen[sc]e (?:checkout|check out) fail|(?:could not|unable to|failed to|cannot) (?:check ?out|obtain|get|acquire) (?:an? |the )?(?:\w+ ){0,2}licen[sc]e|cannot connect to license server|license server (?:machine |system )?is down|licensed number of users already|licen[sc]e (?:has |is )expired|no valid licen[sc]e|connection to the license server could not|obtain a cray [\w ]*license|a license for \S+ (?:is not available|could not be)|LICENSE MANAGER PROBLEM)'
    unless: ['%{quoted}', '%{warning}']
    outcome: infra
    rank: overriding
    summary: no licence could be checked out
    signature: licence
    examples:
      - log: "icpc: error #10052: could not checkout a FLEXlm license"

  - id: system.compiler-stopped
    match: '(?P<signal>%{stop_signal}) signal terminated program (?P<tool>\S+)|%{tool_ended_by}(?P<signal_2>%{stop_signal})|(?:TERMINATED by|died due to|terminated by unix) signal (?P<signal_3>15|1|2)\b|error #10106: .*terminated by (?:termination|interrupt|hangup)|^%{make}: \*\*\* .*(?P<signal_4>%{stop_signal})\s*$|ninja: build stopped: interrupted'
    outcome: infra
    # Slurm's own line, when there is one, says why.
    rank: symptom
    after: 20
    covers: &consequences [llvm.crash, nvhpc.error, gcc.driver-error, ld.error]
    summary: ['the build was ended from outside, by {signal}', the build was ended from outside]
    signature: ended from outside
    examples:
      - {log: "gfortran: fatal error: Terminated signal terminated program f951", facts: {signal: SIGTERM}}
      - log: "ftn-2116 ftn: INTERNAL\n  \"/opt/cce/bin/optcg\" was terminated due to receipt of signal 017:  Terminated."
      - log: "clang: error: unable to execute command: Hangup\nclang: error: clang frontend command failed due to signal (use -v to see invocation)"
  - id: system.compiler-out-of-time
    match: 'CPU time limit exceeded'
    unless: '%{quoted}'
    outcome: timeout
    summary: the CPU time limit was reached
    signature: '{stage}'
    examples:
      - log: "gcc: internal compiler error: CPU time limit exceeded signal terminated program cc1"
  - id: system.compiler-killed
    match: 'Killed signal terminated program (?P<tool>\S+)|%{tool_ended_by}Killed|(?:TERMINATED by|died due to|terminated by unix) signal 9\b|error #10106: .*terminated by kill signal|^%{make}: \*\*\* .*\] Killed'
    outcome: out-of-memory
    also: ['\(program (?P<tool>[^)]+)\)', '(?P<tool>[\w.+-]+)[''",]? (?:was terminated|TERMINATED|died|terminated)', '%{failed_object}']
    below: '%{failed_object}'
    covers: *consequences
    set: {signal: SIGKILL}
    summary: ['{tool} was killed on {file}, as when memory runs out', '{tool} was killed, as when memory runs out', 'the compiler was killed, as when memory runs out']
    # Which process the kernel picks is chance.
    signature: '{stage}'
    hint: Build with fewer jobs at once, or lower the optimization of the largest files.
    examples:
      - {log: "g++: fatal error: Killed signal terminated program cc1plus", facts: {tool: cc1plus}}
      - log: "ftn-2116 ftn: INTERNAL\n  \"/opt/cce/bin/optcg\" was terminated due to receipt of signal 011:  Killed."
      - log: "collect2: fatal error: ld terminated with signal 9 [Killed]"
  - id: system.oom-killer
    match: '(?i)detected \d+ oom[-_]kill event|tasks? [\d,-]+: out of memory|out of memory: kill(?:ed)? process|exceeded (?:job|step) memory limit|exceeded memory limit|\bOOM ?Killed|oom_kill_process|OOM killer|TERM_MEMLIMIT|job killed: v?mem'
    unless: ['%{quoted}', 'limit at some point']
    outcome: out-of-memory
    passing: true
    summary: the job was killed for using too much memory
    signature: '{stage}'
    examples:
      - log: "slurmstepd: error: Detected 1 oom_kill event in StepId=7.0. Some of the step tasks have been OOM Killed.\nsrun: error: n2: task 3: Out Of Memory"
  - id: system.gpu-memory
    match: '(?:hip|cuda)Error(?:OutOfMemory|MemoryAllocation)|_ERROR_OUT_OF_(?:DEVICE_|HOST_)?MEMORY|HSA_STATUS_ERROR_OUT_OF_RESOURCES|_STATUS_ALLOC_FAILED|(?:CUDA|HIP|Cuda|cuda|hip|GPU|cuMem|Accelerator|[Dd]evice).{0,100}(?i:out of memory)|(?:HIP|Cuda|CUDA|SYCL)\w* memory space failed to allocate|(?:hip|cuda|cu)(?:Malloc|MemAlloc)\w*(?:\(\))? failed|(?i:out of (?:device|gpu) memory|out of memory allocating \d+ bytes of device)'
    unless: ['%{quoted}', '%{warning}', ':\d+: error: ', 'checking ', '%{no_gpu}']
    outcome: out-of-memory
    also: ['%{place}', 'Error: (?P<function>[a-z]\w*_\w+): ']
    below: ['^\s*File: (?P<file>\S+)', '^\s*Function: (?P<function>\w+)', '^\s*Line: (?P<line>\d+)']
    covers: system.memory
    summary: the GPU ran out of memory
    signature: '{stage}'
    examples:
      - {log: "HIP error at src/pool.cpp:88: hipErrorOutOfMemory", facts: {line: "88"}}
  - id: system.memory
    match: '(?i:out of memory|memory exhausted|cannot allocate memory|insufficient (?:virtual )?memory|not enough memory|unable to request more memory|memory allocation (?:failed|failure|error)|(?:failed|unable) to allocate (?:\w+ )?memory|(?:failed|unable) to allocate [\d.e+]+ ?(?:bytes|[kmgt]i?b\b)|could(?: not|n''t) allocate (?:enough )?memory|ran out of virtual memory|allocation would exceed memory limit)|memory space failed to allocate|::allocate\b.* FAILED|(?i:\bOUT_OF_MEMORY\b.*\d:\d|allocation of \d+ bytes failed|\b(?:malloc|calloc|realloc|posix_memalign)(?:\(\))? (?:has )?(?:failed|returned null)|(?:cannot|can''t|could not) allocate \d+ ?(?:bytes|[kmg]i?b\b)|insufficient (?:\w+ )?memory (?:to|for))|gend Hauptspeicher|Speicher ersch|Ne peut allouer de la m|can''t allocate region|Cannot allocate array|tcmalloc: allocation failed|std::bad_alloc|St9bad_alloc|\bMemoryError\b|OutOfMemoryError|Error allocating \d+ bytes|lib-4205 |Sanitizer: (?:out-of-memory|allocator is out of)|mmap.{0,30}ENOMEM'
    unless: ['%{quoted}', '%{warning}', 'static TLS|ibv_\w+|checking |undefined (?:reference|symbol)|error: .*''(?:class )?std::bad_alloc|(?i:\b(?:if|may|might|no|when) (?:\w+ ){0,4}out of memory)']
    outcome: out-of-memory
    after: 40
    also: ['^(?:\S*/)?(?P<tool>cc1\w*|f951|lto1|ld): ', '%{place}']
    covers: [llvm.crash, llvm.fatal, gcc.ice, cce.terminated, cce.library, runtime.gnu-signal, mpi.signal]
    summary: ['{tool} ran out of memory', memory ran out]
    signature: '{stage}'
    examples:
      - {log: "f951: out of memory allocating 4096 bytes after a total of 99000 bytes", facts: {tool: f951}}
      - log: "LLVM ERROR: out of memory\nAllocation failed\nStack dump:\n0.\tProgram arguments: clang -c big.c"
      - log: "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc"
      - log: "lib-4205 : UNRECOVERABLE library error\n  The program was unable to request more memory space."
  - id: system.killed
    match: '(?:line \d+: +\d+ |^\s*|tasks? [\d,-]+: )Killed(?:\s\s|\s*$| +\S*/)|exited on signal 9 |KILLED BY SIGNAL: 9 |EXIT STRING: Killed|EXIT CODE: (?:9|137)\b|exit signal Killed|terminated with signal 9\b|died from signal 9\b|Subprocess killed|Child killed|(?:terminated|[Kk]illed) by signal:? (?:9\b|SIGKILL)|died with <Signals\.SIGKILL|State[:=] ?OUT_OF_MEMORY|memory limit at some point'
    outcome: out-of-memory
    # A launcher also kills the ranks that outlive a failed one.
    rank: last-resort
    set: {signal: SIGKILL}
    summary: killed by SIGKILL, as when memory runs out
    signature: '{stage}'
    examples:
      - log: "run.sh: line 4:  3121 Killed                  ./wave"
      - {log: "slurmstepd: error: Exceeded step memory limit at some point.", outcome: pass}

  - id: system.compiler-broken
    match: '(?:^|/)(?P<tool>%{compiler}|%{lld}|ld|as|cmake|optcg|ftnfe|llc|opt): (?:error while loading shared libraries|\S+: version .\w+_[\d.]+. not found)|cannot execute .(?P<tool_2>cc1\w*|f951|lto1|as).|error trying to exec .(?P<tool_3>\w+)'
    outcome: infra
    summary: '{tool} could not be started'
    signature: '{tool}'
    hint: Check the installation, and the modules that set PATH and LD_LIBRARY_PATH.
    examples:
      - log: "gcc: fatal error: cannot execute 'f951': execvp: No such file or directory"
      - log: "/opt/llvm/bin/clang: error while loading shared libraries: libtinfo.so.5: cannot open shared object file"
  - id: system.tool-missing
    match: '^%{make}: (?P<tool>[\w.+-]+|/\S*/bin/\S+): (?:No such file or directory|[Cc]ommand not found)|(?:^|[ /])(?P<tool_2>%{compiler}|cmake|make|ninja|srun|mpirun|mpiexec): (?:command )?not found'
    unless: '^%{make}: \S*(?:[Mm]akefile|\.(?:mk|inc|d|make))\S*: No'
    outcome: infra
    rank: symptom
    summary: '{tool} was not found'
    signature: '{tool}'
    hint: &path Check that a module puts it on the PATH.
    examples:
      - {log: "make[1]: hipcc: No such file or directory", facts: {tool: hipcc}}
      - log: "/bin/sh: 1: nvfortran: not found"
  - id: system.command-missing
    match: '(?P<tool>[\w.+-]+): command not found|sh: \d+: (?P<tool_2>[\w.+-]+): not found|env: .?(?P<tool_3>[\w.+-]+).?: No such file|(?P<tool_4>[\w.+-]+): \S+ bad interpreter'
    unless: '\b(?:module|ml): '
    outcome: infra
    rank: last-resort
    summary: '{tool} was not found'
    signature: '{tool}'
    hint: *path
    examples:
      - log: "build.sh: line 3: fypp: command not found"

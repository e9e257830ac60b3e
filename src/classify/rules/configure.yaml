# CMake, autoconf, meson and other ways to configure a build.
rules:
  - id: cmake.error
    match: 'CMake Error(?: at (?:\S*/share/cmake\S*|(?P<file>[^:]+):(?P<line>\d+)) \((?P<command>\w+)\):| in (?P<file_2>\S+):|: ?(?P<message>\S.*)?)'
    # These scripts run during the build, and only pass on a tool's failure.
    unless: ['\.o(?:bj)?\.(?:\w+\.)?cmake:', '-stamp/\S+-(?:build|install)-', 'cmake_install\.cmake', 'Generator: (?:execution of make|build tool execution) failed']
    outcome: configure-error
    kinds: [fetch, configure, build]
    after: 50
    also: '(?P<download>download-\S+\.cmake|gitclone\.cmake|gitupdate\.cmake)'
    below:
      - '^\s*(?P<message>\S.*)'
      - '^\s+(?P<file>\S*CMakeLists\.txt|[^/\s]\S*\.cmake):(?P<line>\d+) \(\w+\)'
      - '(?P<download>%{unreachable}|Each download failed)(?P<rest>.*)'
      - 'is (?P<broken>not able to compile a simple test program)'
      - '(?:[Ee]rror|ERROR)(?: #\d+)?: (?P<reason>.*)'
    covers: [cmake.error, network.download, gcc.error, gcc.driver-error, gcc.ice, llvm.crash, ld.error, ld.undefined]
    instead: {download: infra}
    set: {tool: cmake}
    summary: ['CMake could not download a dependency: {download}', '{message} is {broken}: {reason}', '{message} is {broken}', 'CMake stopped: {message}', CMake stopped]
    signature: ['{broken} {reason}', '{message}', '{file}']
    examples:
      - log: |
          CMake Error at /usr/share/cmake-3.28/Modules/FindPackageHandleStandardArgs.cmake:230 (message):
            Could NOT find FFTW (missing: FFTW_LIBRARY)
          Call Stack (most recent call first):
            CMakeLists.txt:14 (find_package)
        facts: {file: CMakeLists.txt, line: "14"}
      - log: |
          CMake Error at /usr/share/cmake-3.28/Modules/CMakeTestCCompiler.cmake:67 (message):
            The C compiler
            is not able to compile a simple test program.
              Run Build Command(s): make cmTC_1a2b3/fast
              cc: error: unrecognized command-line option '-hacc'
      - {log: "CMake Error at fftw-stamp/download-fftw.cmake:170 (message):\n  Each download failed!", outcome: infra}
  - id: autoconf.error
    match: '\bconfigure(?::\d+|\.ac:\d+)?: error: (?P<message>.*)'
    unless: ['error: in [`'']', '%{quoted}']
    outcome: configure-error
    covers: autoconf.error
    set: {tool: configure}
    summary: 'configure stopped: {message}'
    hint: config.log holds the check that failed.
    examples:
      - log: "configure: error: in `/b/wave':\nconfigure: error: C compiler cannot create executables"
  - id: meson.error
    match: '(?P<file>\S*meson\.build):(?P<line>\d+):\d+: ERROR: (?P<message>.*)'
    outcome: configure-error
    set: {tool: meson}
    summary: 'meson stopped: {message}'
    examples:
      - log: 'meson.build:9:0: ERROR: Dependency "fftw3" not found, tried pkgconfig'
  - id: configure.stopped
    match: '(?P<message>Configuring incomplete, errors occurred|CMake Generate step failed|UNABLE to CONFIGURE with GIVEN OPTIONS|See .config\.log. for more details|Could NOT find \w+ \(missing.*|is not able to compile a simple test program|No CMAKE_\w+_COMPILER could be found|No matching distribution found for.*|No solution found when resolving.*|ERROR: Unknown compiler.*|Failed to compile an? \w+ test program|autoreconf: (?:error: )?\S+ failed.*|configure: line \d+: syntax error.*|/configure aborting|^\s*(?:''\S+'' )?''(?:\S*/)?configure'' ''--.*|\b[Cc]onfigure (?:step |script )?failed\b.*|Failed to configure the .*|One of compilers testing failed|Could not find a package configuration file provided by.*|Error: (?:failed to concretize|concretization failed).*|CMAKE_\w+_COMPILER not set, after)'
    unless: '^\s*-- Could NOT'
    outcome: configure-error
    rank: symptom
    above: '(?P<veto>CMake Warning)'
    before: 6
    summary: 'configuring failed: {message}'
    examples:
      - log: "-- Configuring incomplete, errors occurred!"
      - {log: "-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)", exit: 1, outcome: unknown}
  # Checks fail in every healthy configuration, so only the last words of a failed one count.
  - id: configure.check-failed
    match: '(?P<message>: (?:fatal )?error: .*|: error #\d+: .*|^\s*(?:Fatal )?Error: .*|undefined reference to .*|ld: cannot find .*|ftn: ERROR.*|-[SF]-\d{4}-.*|-Error-.*|nvcc fatal.*|not found in the pkg-config search path)'
    unless: 'srun|slurm|Process completed'
    outcome: configure-error
    rank: last-resort
    kinds: configure
    also: '(?P<compiler>%{source}|%{compiler}|%{linker}|%{lld}|at \(1\)|undefined reference|configure|pkg-config)\W'
    needs: compiler
    signature: '{message}'
    examples:
      - {log: "conftest.c:9:10: fatal error: mpi.h: No such file or directory", kind: configure}

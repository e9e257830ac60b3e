# Signs that a job did not use the toolchain that was asked for.
terms:
  identification: 'The (?P<language>Fortran|C|CXX|HIP) compiler identification is'
rules:
  - id: drift.cce-offload-ignored
    match: 'ftn-1350 \w+: WARNING'
    outcome: toolchain-drift
    after: 2
    below: '(?i)^(?:.*(?:acc\b|accelerator|omp\b|openmp|offload)|.*(?P<veto>option "-))'
    set: {tool: ftn}
    summary: ftn ignored the offload flag, so the build is for the host only
    signature: offload flag ignored
    hint: Load a craype-accel-* module, and check that no later module unloads it.
    examples:
      - {log: "ftn-1350 ftn: WARNING in command line\n  The -hacc option is ignored without an accelerator target.", exit: 0}
      - {log: "ftn-1350 ftn: WARNING in command line\n  Command line option \"-hzero\" is being ignored.", outcome: pass}
  - id: drift.intel-offload-ignored
    match: '(?P<tool>\w+): command line warning #\d+: (?:ignoring unknown )?option ''(?P<flag>-fopenmp-targets)'
    outcome: toolchain-drift
    summary: '{tool} ignored {flag}, so the build is for the host only'
    signature: offload flag ignored
    examples:
      - {log: "ifort: command line warning #10006: ignoring unknown option '-fopenmp-targets=spir64'", exit: 0}
  - id: drift.cce-identified
    match: '%{identification} Cray(?:Clang)? %{version}'
    outcome: toolchain-drift
    contradicts: cce
    summary: 'CMake found Cray {language} {version}'
    signature: cce
    hint: &stale A stale CMake cache or a later module can bring another compiler back.
    examples:
      - {log: "-- The Fortran compiler identification is Cray 18.0.1", exit: 0}
      - {log: "-- The Fortran compiler identification is Cray 1.2.3", outcome: pass}
      - {log: "-- The C compiler identification is Clang 17.0.6", outcome: pass}
  - id: drift.cce-crashed
    match: 'Program arguments: \S*/cce/%{version}/|/cce/(?P<version_2>\d+(?:\.\d+)*)/\S+ was terminated'
    outcome: toolchain-drift
    rank: overriding
    contradicts: cce
    summary: 'a tool of CCE {version} crashed'
    signature: cce
    hint: *stale
    examples:
      - log: '"/opt/cray/pe/cce/18.0.1/cce/x86_64/bin/optcg" was terminated due to receipt of signal 013:  Segmentation fault.'
        findings: 2
  - id: drift.rocm-crashed
    match: 'Program arguments: \S*/rocm-(?P<version>\d+\.\d+\.\d+)/'
    outcome: toolchain-drift
    rank: overriding
    contradicts: rocm
    summary: 'a tool of ROCm {version} crashed'
    signature: rocm
    hint: *stale
    examples:
      - log: "0.\tProgram arguments: /opt/rocm-6.2.4/llvm/bin/llc k.bc"
      - {log: "-- The HIP compiler identification is Clang 18.0.0", outcome: pass}
  - id: drift.amd-crashed
    match: 'Program arguments: \S*/rocm-(?P<version>\d+\.\d+\.\d+)/\S*(?:clang|flang)'
    outcome: toolchain-drift
    rank: overriding
    contradicts: amd
    summary: 'a compiler of ROCm {version} crashed'
    signature: amd
    hint: *stale
    examples:
      - log: "0.\tProgram arguments: /opt/rocm-6.2.4/llvm/bin/clang -c k.c"
  # A gcc module is often loaded beside another compiler, while `cc` stays the system's: only Fortran and C++ tell.
  - id: drift.gcc-identified
    match: 'The (?P<language>Fortran|CXX) compiler identification is GNU %{version}'
    outcome: toolchain-drift
    contradicts: gcc
    summary: 'CMake found GNU {language} {version}'
    signature: gcc
    hint: *stale
    examples:
      - {log: "-- The Fortran compiler identification is GNU 7.5.0", exit: 0}
  - id: drift.gcc-native-identified
    match: '%{identification} GNU (?P<version>\d+)'
    outcome: toolchain-drift
    contradicts: gcc-native
    summary: 'CMake found GNU {language} {version}'
    signature: gcc-native
    hint: *stale
    examples:
      - {log: "-- The CXX compiler identification is GNU 7.5.0", exit: 0}
      - {log: "-- The CXX compiler identification is GNU 1.3.0", outcome: pass}
  # The clangs of ROCm and CCE identify themselves alike, so the compiler's path must name LLVM.
  - id: drift.llvm-identified
    match: '%{identification} (?:Clang|LLVMFlang) %{version}'
    outcome: toolchain-drift
    contradicts: llvm
    below: 'Check for working \w+ compiler: (?:(?P<veto>\S*(?i:rocm|cray|aocc|aomp|amd|hip|intel))|(?P<compiler>\S+))'
    needs: compiler
    summary: 'CMake found LLVM {version} in {compiler}'
    signature: llvm
    hint: *stale
    examples:
      - {log: "-- The C compiler identification is Clang 14.0.6\n-- Check for working C compiler: /usr/bin/clang - skipped", exit: 0}
      - {log: "-- The HIP compiler identification is Clang 18.0.0\n-- Check for working HIP compiler: /opt/rocm/llvm/bin/clang++ - skipped", outcome: pass}
  - id: drift.llvm-crashed
    match: 'Program arguments: \S*/llvm[-/]%{version}/bin/'
    outcome: toolchain-drift
    rank: overriding
    contradicts: llvm
    summary: 'a tool of LLVM {version} crashed'
    signature: llvm
    hint: *stale
    examples:
      - log: "0.\tProgram arguments: /usr/lib/llvm-14/bin/clang -c k.c"
  - id: drift.nvhpc-identified
    match: &nvhpc '%{identification} NVHPC (?P<version>\d+\.\d+)'
    outcome: toolchain-drift
    contradicts: nvhpc
    summary: 'CMake found NVHPC {version}'
    signature: nvhpc
    hint: *stale
    examples:
      - {log: "-- The Fortran compiler identification is NVHPC 23.9.0", exit: 0}
  - id: drift.nvidia-identified
    match: *nvhpc
    outcome: toolchain-drift
    contradicts: nvidia
    summary: 'CMake found NVHPC {version}'
    signature: nvidia
    hint: *stale
    examples:
      - {log: "-- The C compiler identification is NVHPC 23.9.0", exit: 0}
      - {log: "-- The CUDA compiler identification is NVIDIA 12.2.91", outcome: pass}
  # oneAPI's modules and compilers agree on the year only, and the classic compilers not even on that.
  - id: drift.intel-identified
    match: '%{identification} IntelLLVM (?P<version>\d{4})'
    outcome: toolchain-drift
    contradicts: intel
    summary: 'CMake found oneAPI {version}'
    signature: intel
    hint: *stale
    examples:
      - {log: "-- The Fortran compiler identification is IntelLLVM 2024.1.0", exit: 0}
      - {log: "-- The Fortran compiler identification is Intel 2021.10.0.20230609", outcome: pass}

# How to ask a tool for its own version, for each module that should provide it.
#
# modules     the names that the module goes by
# when        variables that must have these values, if they are set at all
# run         bash that prints the answer, on either stream
# says        a regular expression whose first group is the version
# components  how many components of the version must agree (default: all that both state)
# equals      text that the group must hold, for a module that has no version
# optional    no answer is no mismatch, since installations differ
- modules: [cce]
  when: {PE_ENV: CRAY}
  run: ftn --version
  says: 'Cray Fortran : Version (\S+)'
- modules: [cce]
  when: {PE_ENV: CRAY}
  run: cc --version
  says: 'Cray clang version (\S+)'
  optional: true
- modules: [craype-accel-amd-gfx90a]
  when: {PE_ENV: CRAY}
  run: ftn --version
  says: 'Cray Fortran : Target is .* : (\S+)'
  equals: gfx90a
  optional: true
- modules: [craype-accel-amd-gfx942]
  when: {PE_ENV: CRAY}
  run: ftn --version
  says: 'Cray Fortran : Target is .* : (\S+)'
  equals: gfx942
  optional: true
- modules: [craype-accel-amd-gfx908]
  when: {PE_ENV: CRAY}
  run: ftn --version
  says: 'Cray Fortran : Target is .* : (\S+)'
  equals: gfx908
  optional: true
# hipconfig would give HIP's version, which is not ROCm's.
- modules: [rocm]
  run: cat "$ROCM_PATH/.info/version"
  says: '^(\d+\.\d+[.\d]*)'
  optional: true
- modules: [amd, amd-mixed]
  run: amdclang --version
  says: 'roc-(\d+\.\d+[.\d]*)'
  optional: true
- modules: [gcc, GCC, GCCcore, gcc-mixed]
  run: gcc --version
  says: '^\S*gcc\S* \(.*\) (\d+\.\d+[.\d]*)'
- modules: [gcc, GCC, GCCcore, gcc-mixed]
  run: gfortran --version
  says: '^GNU Fortran \(.*\) (\d+\.\d+[.\d]*)'
  optional: true
# gcc-native is the system's own GCC, whose minor version moves with the system.
- modules: [gcc-native]
  when: {PE_ENV: GNU}
  run: ftn --version
  says: '^GNU Fortran \(.*\) (\d+\.\d+[.\d]*)'
  components: 1
  optional: true
- modules: [llvm, LLVM, clang, Clang]
  run: clang --version
  says: 'clang version (\d+\.\d+[.\d]*)'
  optional: true
- modules: [aocc]
  run: clang --version
  says: 'AOCC_(\d+\.\d+[.\d]*)'
- modules: [nvhpc, NVHPC, nvidia, nvhpc-nompi, nvhpc-hpcx, nvhpc-byo-compiler]
  run: nvfortran --version
  says: 'nvfortran (\d+\.\d+)'
- modules: [pgi]
  run: pgfortran --version
  says: 'pgfortran (?:\(aka \S+ )?(\d+\.\d+)'
- modules: [cuda, CUDA]
  run: nvcc --version
  says: 'release (\d+\.\d+)'
  optional: true
# oneAPI's patch numbers differ between a toolkit and its compilers.
- modules: [intel, intel-oneapi, intel-oneapi-compilers, intel-compilers, oneapi]
  run: ifx --version
  says: 'ifx \(IF\w+\) (\d+\.\d+[.\d]*)'
  components: 2
  optional: true

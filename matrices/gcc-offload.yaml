# gfortran with AMD GPU offload. No GPU is needed: the programs fall back to the host.
# On Debian 12: apt-get install gfortran-11 gfortran-12 gcc-11-offload-amdgcn gcc-12-offload-amdgcn
name: gcc-offload
source: {path: programs}
axes:
  case: [saxpy, ice_class_pointer, dev_int128, nan_reduction]
  gcc: [11, 12]
  gpu: [acc, mp]
env:
  MODEL: -fopenacc
  OFFLOAD: -foffload=amdgcn-amdhsa -foffload=amdgcn-amdhsa=-march=gfx906
overrides:
  - {when: {gpu: mp}, env: {MODEL: -fopenmp}}
verify:
  - {run: gfortran-$gcc --version, contains: ") $gcc."}
  - {run: test -x "$(gfortran-$gcc -print-prog-name=accel/amdgcn-amdhsa/mkoffload)"}
stages:
  - {name: build, run: gfortran-$gcc -O2 $MODEL $OFFLOAD $case.f90 -o solver}
  - {name: test, timeout: 1m, run: ./solver}

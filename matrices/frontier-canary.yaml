# Small OpenACC and OpenMP programs, for a quick verdict on a Cray PE release. See docs/frontier.md.
#   floe run matrices/frontier-canary.yaml --agents agents/frontier.yaml
#   floe try matrices/frontier-canary.yaml --agents agents/frontier.yaml cpe=26.09
name: canary
schedule: 0 1 * * *
timezone: America/New_York
source: {path: programs}
axes:
  case: [saxpy, device_math, nan_reduction, ice_class_pointer]
  # In a trial of another cpe, cce and rocm are its defaults unless they are given too.
  pe:
    - {cpe: 25.03, cce: 19.0.0, rocm: 6.3.1}
    - {cpe: 25.09, cce: 20.0.2, rocm: 6.4.2}
    - {cpe: 26.03, cce: 21.0.2, rocm: 7.2.0}
  gpu: [acc, mp]
# A cpe moves the defaults only for later commands. cce comes last, so that nothing undoes it.
modules:
  - reset
  - cpe/$cpe
  - rocm/$rocm craype-accel-amd-gfx90a
  - cce/$cce
setup: export LD_LIBRARY_PATH=${CRAY_LD_LIBRARY_PATH:+$CRAY_LD_LIBRARY_PATH:}$LD_LIBRARY_PATH
env: {OFFLOAD: -hacc}
overrides:
  - when: {gpu: mp}
    env: {OFFLOAD: -fopenmp, OMP_TARGET_OFFLOAD: mandatory}
verify:
  - {run: ftn --version, contains: amdgcn-gfx90a}
stages:
  - {name: build, pool: batch, timeout: 5m, run: ftn -O2 $OFFLOAD $case.f90 -o solver}
  - {name: test, pool: batch, gpus: 1, timeout: 2m, run: ./solver}

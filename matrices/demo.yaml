# Needs only gcc. Two of its three programs meet real faults: an ICE, and a NaN with exit status 0.
name: demo
source: {path: programs}
axes:
  case: [saxpy, ice_array_reduction, nan_fastmath]
  math: [strict, fast]
  gpu: [acc, mp]
env: {MATH: "", MODEL: -fopenacc}
overrides:
  - {when: {math: fast}, env: {MATH: -ffast-math}}
  - {when: {gpu: mp}, env: {MODEL: -fopenmp}}
verify:
  - {run: gcc --version, contains: Free Software Foundation}
stages:
  - {name: build, run: gcc -O2 $MATH $MODEL -foffload=disable $case.c -o solver -lm}
  - {name: test, timeout: 1m, run: ./solver}
known:
  - when: {case: ice_array_reduction, gpu: acc}
    outcome: compile-ice
    reason: GCC 11 to 15 crash on an OpenACC reduction into an array
  - when: {case: nan_fastmath, math: fast}
    outcome: runtime-nan
    reason: -ffast-math overflows in complex division, and folds isnan() away

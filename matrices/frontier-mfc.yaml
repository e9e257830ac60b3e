# MFC's test suite on Frontier, by Cray PE release, ROCm and offload backend. See docs/frontier.md.
#   floe run matrices/frontier-mfc.yaml --agents agents/frontier.yaml
name: mfc
schedule: 0 2 * * *
timezone: America/New_York
source:
  git: https://github.com/MFlowCode/MFC
  ref: master
axes:
  pe:
    - {cpe: 25.03, cce: 19.0.0}
    - {cpe: 25.09, cce: 20.0.2}
    - {cpe: 26.03, cce: 21.0.2}
  rocm: [6.3.1, 6.4.2, 7.2.0]
  gpu: [acc, mp]
exclude:
  - {cce: ">=21", rocm: "<7", reason: CCE 21 needs ROCm 7}
  - {cce: "<21", rocm: ">=7", reason: ROCm 7 goes with CCE 21 and later}
include:
  - {cpe: 26.03, cce: default, rocm: 7.2.0, gpu: acc}
# These stand in for `mfc.sh load`, which would reset them. cce comes last, so that nothing undoes it.
modules:
  - reset
  - cpe/$cpe rocm/$rocm craype-accel-amd-gfx90a
  - cray-fftw cray-hdf5 python cmake
  - cce/$cce
setup: export LD_LIBRARY_PATH=${CRAY_LD_LIBRARY_PATH:+$CRAY_LD_LIBRARY_PATH:}$LD_LIBRARY_PATH
env: {MPICH_GPU_SUPPORT_ENABLED: 1}
overrides:
  - when: {gpu: mp}
    env: {OMP_TARGET_OFFLOAD: mandatory}
verify:
  - {run: ftn --version, contains: amdgcn-gfx90a}
stages:
  # Compute nodes have no internet.
  - name: fetch
    pool: login
    cpus: 4
    timeout: 2h
    run: ./mfc.sh build --deps-only -j $FLOE_CPUS --gpu $gpu
  # -vv gives the compiler's own lines, and not a box of wrapped ones.
  - name: build
    pool: batch
    cpus: 8
    timeout: 90m
    run: ./mfc.sh test -vv --dry-run -a -j $FLOE_CPUS --gpu $gpu
  - name: test
    pool: batch
    cpus: all
    gpus: 8
    shards: 2
    timeout: 1h
    results: {format: mfc}
    run: >-
      ./mfc.sh test -v --max-attempts 3 --no-build -a -j 16 --rdma-mpi --gpu $gpu
      --shard $FLOE_SHARD/$FLOE_SHARDS -- -c frontier
known:
  - when: {cce: ">=21"}
    outcome: device-link-crash
    text: AMDGPU Rewrite AGPR-Copy-MFMA
    ticket: https://github.com/MFlowCode/MFC/issues/1684

# A device link for gfx90a, Frontier's GPU, that crashes lld 16 and passes with lld 19.
# On Debian 12: apt-get install clang-16 lld-16 clang-19 lld-19
name: llvm-amdgpu
source: {path: programs}
axes:
  case: [dev_axpy, dev_div128]
  llvm: [16, 19]
verify:
  - {run: clang-$llvm --version, contains: version $llvm.}
  - {run: ld.lld-$llvm --version, contains: LLD $llvm.}
stages:
  - name: build
    run: |
      clang-$llvm --target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib -O2 -flto -c $case.c -o kernel.o
      ld.lld-$llvm -shared --no-undefined -plugin-opt=mcpu=gfx90a kernel.o -o kernel.hsaco

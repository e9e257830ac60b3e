# Failures on a GPU at run time: HIP, HSA, CUDA, SYCL and the offload runtimes.
terms:
  none_found: '(?i:\b(?:no GPUs?|no usable GPUs?|no GPU devices?|no CUDA devices?|no HIP devices?|no ROCm devices?) (?:(?:was|were|is|are) )?(?:found|detected|available))'
  no_gpu: '(?:hip|cuda)Error(?:NoDevice|InsufficientDriver|DevicesUnavailable|SystemDriverMismatch|SystemNotReady)|CUDA_ERROR_(?:NO_DEVICE|SYSTEM_\w+)|(?i:no (?:CUDA|ROCm|HIP)-capable device|driver version is insufficient|devices? (?:is/are|are|is) busy or unavailable)|Driver/library version mismatch|couldn''t communicate with the NVIDIA driver|Unable to open /dev/kfd|ROCk module is NOT loaded|No (?:HIP|CUDA) GPUs are available|No device of requested type available|cuInit (?:returned error|failed)|hipInit failed|Failed to initialize NVML|Module nvidia\S* not found|hsa_init failed|(?:GetDeviceCount|DeviceGetCount)\b.*(?:initialization error|system not yet initialized|unknown error)'
rules:
  - id: gpu.hardware
    match: '(?i)uncorrectable (?:ECC|NVLink) error|ErrorECC(?:Uncorrectable|NotCorrectable)|ECC_UNCORRECTABLE|fallen off the bus|GPU is lost|GPU requires reset'
    unless: '%{quoted}'
    outcome: infra
    rank: overriding
    summary: a GPU of this node is faulty
    signature: gpu hardware
    hint: Exclude the node, and report it to the site.
    examples:
      - log: "CUDA error: uncorrectable ECC error encountered"
  - id: gpu.missing
    match: '(?P<message>%{no_gpu})'
    unless: ['%{quoted}', '%{warning}']
    outcome: infra
    # Builds look for a GPU, and do without.
    kinds: test
    summary: 'no usable GPU: {message}'
    signature: no gpu
    hint: Check that the stage asks for GPUs, and that the node's driver suits this runtime.
    examples:
      - log: "hipGetDeviceCount returned hipErrorNoDevice"
  # Programs that fall back to the CPU say this too, but not as an error.
  - id: gpu.none-found
    match: '(?P<message>%{none_found})'
    unless: ['%{quoted}', '%{warning}']
    outcome: infra
    rank: symptom
    kinds: test
    also: '(?i)\b(?P<fatal>error|fatal)\b'
    needs: fatal
    summary: 'no usable GPU: {message}'
    signature: no gpu
    hint: Check that the stage asks for GPUs.
    examples:
      - {log: "fatal error: wave: no usable GPU detected", kind: test}
      - {log: "wave: no GPU found, so the CPU is used", kind: test, outcome: unknown}
  - id: gpu.memory-fault
    match: 'Memory access fault by GPU|HSA_STATUS_ERROR_MEMORY_(?:APERTURE_VIOLATION|FAULT)|Memory access fault .*virtual address|OFFLOAD ERROR: [Mm]emory access fault'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 30
    also: 'Reason: (?P<reason>[^.]+)'
    covers: &aftermath [gpu.api, gpu.hsa, gpu.omptarget, cce.offload, runtime.gnu-signal, mpi.signal]
    summary: ['a kernel made a bad memory access: {reason}', a kernel made a bad memory access]
    signature: '{stage}'
    hint: AMD_SERIALIZE_KERNEL=3 with AMD_LOG_LEVEL=3, or CRAY_ACC_DEBUG=1, names the kernel.
    examples:
      - log: "Memory access fault by GPU node-2 (Agent handle: 0x1a2b) on address 0x7f00. Reason: Page not present."
  - id: gpu.no-code
    match: '(?P<message>hipErrorNoBinaryForGpu|no kernel image is available|cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|hipErrorInvalidDeviceFunction|invalid device function)'
    unless: ['%{quoted}', '%{warning}']
    outcome: runtime-crash
    also: '%{place}'
    covers: *aftermath
    summary: 'the program holds no code for this GPU: {message}'
    signature: no code for gpu
    hint: Build for this node's GPU architecture.
    examples:
      - log: '"hipErrorNoBinaryForGpu: Unable to find code object for all current devices!"'
  - id: gpu.nvhpc
    match: 'Accelerator Fatal Error: (?P<message>.*)|(?P<message_2>call to cu\w+ returned error \d+.*)|FATAL ERROR: (?P<message_3>(?:data in [\w ]+ clause|variable in data clause).*?)(?: (?:host|file):.*)?$'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    after: 6
    below: ['^\s*[Ff]ile: ?(?P<file>\S+)', '^\s*Function: (?P<function>\w+)|file:\S+ (?P<function_2>\w+) line', '\b[Ll]ine: ?(?P<line>\d+)']
    also: ['name=(?P<symbol>[\w%]+)', 'file:(?P<file>\S+) (?P<function>\w+) line:(?P<line>\d+)']
    unless: '%{no_gpu}'
    summary: ['the offload runtime stopped in {function}: {message}', 'the offload runtime stopped: {message}']
    signature: ['{message} {function}', '{message}']
    examples:
      - log: "Accelerator Fatal Error: call to cuMemcpy returned error 700: Illegal address\n File: /b/tides.f90\n Function: ebb:12\n Line: 40"
        facts: {function: ebb, line: "40"}
  # Earlier lines say why, but only this one proves that the program stopped.
  - id: gpu.omptarget-stopped
    match: '(?P<tool>(?:[Ll]ib)?omptarget) fatal error \d+: (?P<message>.*)'
    outcome: runtime-crash
    rank: symptom
    kinds: [build, test]
    passing: true
    also: '%{place}'
    summary: '{tool} stopped: {message}'
    examples:
      - {log: "omptarget fatal error 1: no device to run the region on", exit: 0}
  - id: gpu.omptarget
    match: '(?i:(?P<tool>(?:lib)?omptarget) (?:fatal )?error)(?: \d+)?: (?P<message>.*)|(?:"PluginInterface"|AMDGPU|CUDA) (?:fatal error \d+): (?P<message_2>.*)|"PluginInterface" error: (?P<message_3>.*)|(?P<tool_2>libgomp): (?P<message_4>.*)'
    unless: ['Consult https', 'Source location information', 'Run with LIBOMPTARGET', 'libgomp: (?:Invalid value|Unknown value|while loading|Affinity)', '%{quoted}', '\S(?:/|-)libgomp: ']
    outcome: runtime-crash
    after: 12
    below: ['%{place}:\d+: \w*omptarget', 'Signal: (?P<signal>Aborted)', '(?P<memory>Fail\w+ to allocate)(?P<rest>.*)']
    covers: [gpu.omptarget, runtime.gnu-signal, mpi.signal]
    set: {tool: omptarget}
    once: true
    instead: {memory: out-of-memory}
    summary: '{tool} stopped: {message}'
    examples:
      - log: "omptarget error: Call to getTargetPointer returned null pointer\nomptarget fatal error 1: cannot run the region"
      - log: "libgomp: present clause: !acc_is_present (0x7ffd10, 80 (0x50))"
  - id: gpu.hsa
    match: '(?P<message>HSA_STATUS_ERROR\w*|HW Exception by GPU)'
    unless: ['%{quoted}', '%{warning}']
    outcome: runtime-crash
    covers: *aftermath
    summary: 'the GPU runtime stopped with {message}'
    examples:
      - log: "Callback: Queue 0x7f00 aborting with error : HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION: bad shader instruction."
  - id: gpu.api
    match: '(?P<message>\b(?:hip|cuda)Error[A-Z]\w+|\bCUDA_ERROR_[A-Z_]+|an illegal (?:memory access|instruction) was encountered|unspecified launch failure|device-side assert triggered|\b(?:PI|UR_RESULT|ZE_RESULT)_ERROR_\w+|(?:CUBLAS|CUSPARSE|CUSOLVER|HIPBLAS)_STATUS_(?:\w*ERROR|\w*FAILED|NOT_INITIALIZED|INVALID_VALUE))|\b(?:CUDA|HIP|Cuda|GPU) ?(?:[Rr]untime )?(?:[Ee]rror|ERROR|assert)\b:? ?(?P<message_2>.+)'
    unless: ['%{quoted}', '%{warning}', 'hipErrorNotReady|Returned hipError|hipGetErrorString|cudaGetErrorString|(?i:no error|success)']
    outcome: runtime-crash
    kinds: test
    also: '%{place}'
    covers: *aftermath
    summary: 'a GPU call failed: {message}'
    signature: ['{message} {file}', '{message}']
    examples:
      - log: "cudaDeviceSynchronize() error( cudaErrorIllegalAddress): an illegal memory access was encountered src/halo.cpp:90"
  - id: gpu.remains
    match: '(?P<message>GPU core dump|Failing in Thread:)|(?P<message_2>GPU coredump|Present table dump for device|Kernel launch failed|[Ff]ailed to launch kernel|copy(?:in|out) Memcpy .*FAILED|Symbol Memcpy .*FAILED|Cannot find Symbol with name|Invalid handle in OpenACC|Rebuild this file with -(?:gpu|ta)=)|(?P<message_3>is NOT compatible with RTL|Possible gpu arch mismatch|No images found compatible)|This file was compiled: -|Queue (?:0x\w+ )?aborting with|\b(?P<message_4>(?:hip|cuda|cufft|hipfft|rocfft|rocblas|cublas|nccl)_?[A-Za-z]\w+(?:\(.*\))? (?:failed|returned error)\b.*)|=== (?P<message_5>Invalid __\w+__ (?:read|write|atomic).*)'
    outcome: runtime-crash
    rank: last-resort
    unless: ['%{quoted}', '(?i)\btest|assert']
    kinds: [build, test]
    summary: the program crashed on the GPU
    signature: '{stage}'
    examples:
      - log: "GPU core dump created: gpucore.77"

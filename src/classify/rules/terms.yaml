# Pieces that any pattern can name as %{term}.
# No rule captures `stage`: a signature that names it is never complete, and so is told apart by the stage or test.
terms:
  q: '[''"`]'
  unquoted: '[^''"`]+'
  fortran_suffix: '(?i:f|for|f77|f90|f95|f03|f08|fpp|ftn|cuf)'
  source: '[^\s:"''`(),=\[]+\.(?:%{fortran_suffix}|c|C|cc|cpp|cxx|cu|cuh|hip|cl|h|H|hh|hpp|hxx|h90|inc|tcc|inl|ll)\b'
  path: '[^\s:"''`(),=\[]+'
  version: '(?P<version>\d+(?:\.\d+)*)'
  compiler: '(?:[\w.]+-)*(?:gcc|g\+\+|gfortran|cc1|cc1plus|f951|lto1|cc|CC|c\+\+|f95|ftn|cray(?:ftn|cc|CC)|(?:amd|arm)?(?:clang(?:\+\+)?|flang)|flang-new|flang[12]|hipcc|hipfc|nvcc|nvc|nvc\+\+|nvfortran|pgcc|pgc\+\+|pgf90|pgfortran|icc|icpc|icx|icpx|ifort|ifx|dpcpp|mpi(?:cc|cxx|c\+\+|f90|f77|fort|ifort|ifx|icc))(?:-[\d.]+)?'
  linker: '(?:[\w.]+-)*(?:ld|ld\.bfd|ld\.gold|ld64|mold)'
  lld: '(?:ld\.|ld64\.)?lld(?:-\d+)?'
  make: 'g?make(?:\[\d+\])?'
  fault: 'Segmentation [Ff]ault|Bus error|Illegal instruction|Floating[ -]point exception'
  crash_signal: '%{fault}|Aborted|Abort trap|Trace/breakpoint trap'
  stop_signal: 'Terminated|Hangup|Interrupt'
  gpu_target: 'amdgcn|amdgpu|AMDGPU|gfx\d\d|nvptx|NVPTX|sm_\d\d|spir64|\.hsaco'

  # Context that many rules read.
  failed_object: '%{make}: \*\*\* \[(?:.*: )?(?P<file>[^\s\]]+?)\.l?o\b'
  failed_source: '%{make}: \*\*\* \[(?:.*: )?(?P<file>%{source})\.o\b'
  # ninja names the object above the output, where make names it below. A progress line ends the search.
  ninja_object: '^FAILED: (?:\[code=\d+\] )?(?P<file>\S+?)\.o\b|^\[\d+/\d+\] '
  compiled_file: '(?:^|\s)-c\s(?:.*\s)?(?P<file>%{source})(?:\s|$)|Building \w+ object (?P<file_2>\S+)\.o\b'
  place: '(?P<file>%{source})[''"]?(?::|\(|,? (?:at |on )?[Ll]ine:? ?)\s*(?P<line>\d+)'
  in_probe: '(?P<veto>\bcmTC_|/CMakeTmp/|/TryCompile-|\bconftest\b|meson-private/|Run Build Command|^configure:\d+: )'
  gnu_frame: '^#\d+\s+0x[0-9a-fA-F]+ in (?:__\w+?_MOD_)?(?P<function>[A-Za-z]\w*)'
  gnu_frame_place: '^\s*at (?P<file>\S+\.%{fortran_suffix}):(?P<line>\d+)'
  intel_frame: '^\S+\s+[0-9A-F]{16}\s+(?P<function>\S+)\s+(?P<line>\d+)\s+(?P<file>\S+)'

  # A crash that its test asked for. The other alternatives end the search at the end of the test.
  expected_crash: '(?P<expected>Test +#\d+: .*\. +Passed |^\[ +OK \] \S*[Dd]eath)|Test +#\d+: |^\[ +(?:FAILED|RUN) +\]|^\s*Start +\d+: '
  # Source text and commands may hold any words at all.
  quoted: '^\s*\d*\s+\|(?: |$)|^\s*(?:\++ |//|/\*|!(?:[^!]|$)|# ?(?:define|if|include|error|pragma)\b|(?i:if ?\(|else\b|call \w+ ?\(|print ?\*|write ?\(|return\b)|(?:f?printf|echo|throw|raise)\b)|\);\s*$'
  warning: '(?i)\b(?:warning|warn|remark)\b|: note:'
rules: []

# MPI libraries, their launchers and the interconnect.
rules:
  - id: mpi.gpu-support
    match: 'GPU_SUPPORT_ENABLED is requested, but GTL library is not linked'
    outcome: runtime-crash
    covers: mpi.error
    summary: GPU-aware MPI was asked for, but the program is not linked with the GTL library
    signature: gtl
    hint: Link with a craype-accel-* module loaded, or unset MPICH_GPU_SUPPORT_ENABLED.
    examples:
      - log: "MPIDI_CRAY_init: GPU_SUPPORT_ENABLED is requested, but GTL library is not linked"
  - id: mpi.launch
    match: '(?P<message>There are not enough slots available|ORTE (?:was unable to reliably start|has lost communication)|PRTE has lost communication|An ORTE daemon has unexpectedly failed|has detected an attempt to run as root|All nodes which are allocated for this job are already filled|unable to (?:launch|start) (?:hydra_)?\w*proxy|_pmi_\w+:\s*.*(?:failed|[Tt]imeout).*)'
    outcome: infra
    rank: symptom
    summary: 'MPI could not start its processes: {message}'
    examples:
      - log: "There are not enough slots available in the system to satisfy the 8"
  # A rank that dies makes its peers' transfers fail too.
  - id: mpi.fabric
    match: '(?P<message>RETRY EXCEEDED ERROR|(?i:transport retry count(?:er)? exceeded)|OFI \w+ failed .*(?:UNDELIVERABLE|No route to host|Address already in use|Input/output error - (?:CANCELED|ENTRY_NOT_FOUND|PTLTE_NOT_FOUND))|Destination is unreachable)'
    outcome: infra
    rank: last-resort
    summary: 'the interconnect failed: {message}'
    signature: interconnect
    examples:
      - log: "ib_mlx5_log.c:177 Transport retry count exceeded on mlx5_0:1/IB"
  - id: mpi.error
    match: '(?:Fatal error in (?P<call>\w*MPI\w+|internal_\w+)):? ?(?P<message>[^,]*)|\*\*\* An error occurred in (?P<call_2>MPI_\w+)'
    outcome: runtime-crash
    rank: symptom
    below: ['\*\*\* (?P<message>MPI_ERR_\w+)', '(?P<fabric>UNDELIVERABLE|No route to host|Address already in use)(?P<rest>.*)']
    instead: {fabric: infra}
    summary: ['{call} failed: {message}', '{call} failed']
    signature: ['{call} {message}', '{call}']
    examples:
      - log: "Fatal error in PMPI_Recv: Message truncated, error stack:"
  - id: mpi.petsc
    match: 'PETSC ERROR: (?:Caught signal number (?P<signal>\d+)|(?P<message>[A-Z].*))'
    unless: 'signal number (?:15|1|2) '
    outcome: runtime-crash
    rank: symptom
    summary: ['PETSc caught {signal}', 'PETSc stopped: {message}']
    signature: '{message}'
    examples:
      - log: "[0]PETSC ERROR: Argument out of range"
  - id: mpi.signal
    match: '\] Signal: (?P<signal>%{fault})|Caught signal (?P<signal_2>4|7|8|11)\b'
    outcome: runtime-crash
    after: 30
    covers: [runtime.gnu-signal, mpi.signal]
    summary: 'the program crashed with {signal}'
    signature: '{stage}'
    examples:
      - {log: "[n1:412] Signal: Segmentation fault (11)", facts: {signal: SIGSEGV}}
  - id: mpi.rank-died
    match: '(?:exited on|died from|KILLED BY) (?i:signal):? (?P<signal>4|5|6|7|8|11)\b|tasks? [\d,-]+: (?P<signal_2>%{crash_signal})|EXIT STRING: (?P<signal_3>%{crash_signal})|\] Signal: (?P<signal_4>Aborted)|EXIT CODE: (?:13[2-69]|11|6)\b'
    outcome: runtime-crash
    rank: symptom
    summary: ['the program crashed with {signal}', the program crashed]
    signature: '{stage}'
    examples:
      - {log: "srun: error: n2: tasks 0-3: Bus error (core dumped)", facts: {signal: SIGBUS}}
  - id: mpi.abort
    match: 'MPI_ABORT was invoked|application called MPI_Abort|MPICH (?:ERROR|Notice) \[Rank|Abort\(\d+\) on node'
    outcome: runtime-crash
    rank: symptom
    above: '(?i)\b(?:error|fatal|abort\w*)\b[\s:!*-]+(?P<reason>[a-z].*\S)'
    summary: ['the program called MPI_Abort: {reason}', the program called MPI_Abort]
    signature: '{reason}'
    examples:
      - log: "FATAL: no such mesh\napplication called MPI_Abort(MPI_COMM_WORLD, 1) - process 2"

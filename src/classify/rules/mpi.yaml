# MPI libraries, their launchers and the interconnect.
terms:
  fabric_fault: 'RETRY EXCEEDED ERROR|(?i:transport retry count(?:er)? exceeded)|got completion with error|MPIDI_(?:UCX|OFI)_\w*(?:init|addr_exchange)\w*\(\d+\)\.*: +(?:ucx function returned|OFI .*failed)|UCX +ERROR .*(?:failed to unpack (?:remote )?address|no (?:active messages |usable )transport)|OFI [\w ]+ failed .*(?:UNDELIVERABLE|No route to host|Address already in use|Input/output error|init_hook)|Destination is unreachable|UCX +ERROR .*(?:ibv|mlx5dv)_create_\w+.* failed|Failed to create UCP worker|ucp_ep_create\S* failed|UCX +ERROR .*(?:[Tt]ime(?:d )?out|No such device|Network is unreachable|Input/output error)|cxil_\w+: write error|OFI [\w ()]+ failed .*(?:PTLTE_NOT_FOUND|Connection timed out|Network is \w+|No data available|No such device|Device or resource busy)|GNI_\w+ .*(?:RC_TRANSACTION_ERROR|SOURCE_SSID)|error polling (?:LP|HP) CQ|unable to reach each other for MPI|MPI (?:TCP )?connection .*(?:failed|closed)|failed to TCP connect|NCCL WARN NET/|\bPMI[2x]?_(?:Init|Allgather|Barrier|KVS_\w+|Fence) (?:failed|returned)'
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
    match: '(?P<message>There are not enough slots available|ORTE (?:was unable to reliably start|has lost communication)|PRTE has lost communication|An ORTE daemon has unexpectedly failed|has detected an attempt to run as root|All nodes which are allocated for this job are already filled|unable to (?:launch|start) (?:hydra_)?\w*proxy|It looks like (?:MPI runtime init|\w+_init) failed for some reason|PMIX ERROR: (?:UNREACHABLE|NO-PERMISSIONS|OUT-OF-RESOURCE)|appears to have been direct launched using|unable to run bstrap_proxy|error setting up the bootstrap proxies|No components were able to be opened in the \w+ framework|A requested component was not found|\b(?:PML|BTL|MTL) \w+ cannot be selected|No available \w+ components were found|\bPMIx?_Init (?:failed|returned)|A request was made to bind|Host key verification failed|launch failed on \S+: |(?:Couldn''t|Failed to) (?:connect to|send RPC|forward RPC)\b.*(?:PALS|palsd|launch)|lost communication with a remote daemon|unable to launch the specified application|\b_pmi_\w+:\s*.*(?:failed|[Tt]imeout).*)'
    outcome: infra
    rank: symptom
    summary: 'MPI could not start its processes: {message}'
    examples:
      - log: "There are not enough slots available in the system to satisfy the 8"
      - log: "[n1:77] PML buoy cannot be selected"
  # A rank that dies makes its peers' transfers fail too.
  - id: mpi.fabric
    match: '(?P<message>%{fabric_fault}|uct_ib_mlx5_completion_with_err)'
    outcome: infra
    rank: symptom
    after: 60
    below: ['(?:tasks? [\d,-]+: |on signal \d+ \()(?P<crashed>%{fault})', '(?P<killed>exited on signal 9|tasks? [\d,-]+: Killed|KILLED BY SIGNAL: 9)\b']
    instead: {crashed: runtime-crash, killed: out-of-memory}
    summary: ['a rank crashed with {crashed}', 'a rank was killed, as when memory runs out: {killed}', 'the interconnect failed: {message}']
    signature: ['{crashed}', '{killed}', interconnect]
    examples:
      - log: "ib_mlx5_log.c:177 Transport retry count exceeded on mlx5_0:1/IB"
      - log: "wire.c:12 UCX  ERROR no usable transports/devices (asked for buoy0)"
      - {log: "ucp_ep_create(proc=5) failed: Endpoint timeout\n*** An error occurred in MPI_Init"}
      - {log: "Transport retry count exceeded on mlx5_0:1/IB\nsrun: error: n2: task 3: Segmentation fault", outcome: runtime-crash}
  - id: mpi.error
    match: '(?:Fatal error in (?P<call>\w*MPI\w+|internal_\w+)):? ?(?P<message>[^,]*)|\*\*\* (?:An error occurred in|The) (?P<call_2>MPI_\w+)|Attempting to use an (?P<call_3>MPI routine) '
    outcome: runtime-crash
    rank: symptom
    after: 40
    also: &fabric '(?P<fabric>%{fabric_fault})'
    below:
      - '\*\*\* (?P<message>MPI_ERR_\w+)'
      - '^\s*(?P<function>\w+)\(\d+\)\.*: OFI'
      - *fabric
      - '(?:tasks? [\d,-]+: |on signal \d+ \()(?P<crashed>%{fault})'
      - '(?P<killed>exited on signal 9) '
    instead: {crashed: runtime-crash, killed: out-of-memory, fabric: infra}
    summary:
      - 'a rank crashed with {crashed}'
      - 'a rank {killed}, as when memory runs out'
      - 'the interconnect failed in {call}: {fabric}'
      - '{call} failed: {message}'
      - '{call} failed'
    signature: ['{call} {message}', '{call}']
    examples:
      - log: "Fatal error in PMPI_Recv: Message truncated, error stack:"
      - {log: "Fatal error in PMPI_Init: Other MPI error\nMPIDI_UCX_init_worker(9): ucx function returned an error", outcome: infra}
      - {log: "Fatal error in PMPI_Wait: Other MPI error\nMPIDI_OFI_poll(10): OFI poll failed (x.c:1:Input/output error - CANCELED)", outcome: infra}
      - log: "Fatal error in PMPI_Wait: Other MPI error\nMPIDI_OFI_poll(10): OFI poll failed (x.c:1:Input/output error - CANCELED)\nsrun: error: n2: task 3: Segmentation fault"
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
    kinds: [build, test]
    passing: true
    after: 40
    covers: [runtime.gnu-signal, mpi.signal]
    below: '%{expected_crash}'
    instead: {expected: pass}
    summary: 'the program crashed with {signal}'
    signature: '{stage}'
    examples:
      - {log: "[n1:412] Signal: Segmentation fault (11)", facts: {signal: SIGSEGV}}
  - id: mpi.rank-died
    match: '(?:exited on|died from|KILLED BY) (?i:signal):? (?P<signal>4|5|6|7|8|11)\b|tasks? [\d,-]+: (?P<signal_2>%{crash_signal})|first noticed rank \d+\) terminated with signal (?P<signal_5>4|6|7|8|11)\b|(?:EXIT STRING:|exit signal) (?P<signal_3>%{crash_signal})|\] Signal: (?P<signal_4>Aborted)|EXIT CODE: (?:13[2-69]|11|6)\b'
    outcome: runtime-crash
    kinds: [build, test]
    passing: true
    rank: symptom
    below: '%{expected_crash}'
    instead: {expected: pass}
    summary: ['the program crashed with {signal}', the program crashed]
    signature: '{stage}'
    examples:
      - {log: "srun: error: n2: tasks 0-3: Bus error (core dumped)", facts: {signal: SIGBUS}}
  - id: mpi.abort
    match: 'MPI_ABORT was invoked|application called MPI_Abort|MPICH (?:ERROR|Notice) \[Rank|Abort\(\d+\) on node|MPI_ABORT causes Open MPI|MPI_ERRORS_ARE_FATAL \(processes|exiting improperly'
    outcome: runtime-crash
    rank: symptom
    above: '(?i)\b(?:error|fatal|abort\w*)\b[\s:!*-]+(?P<reason>[a-z].*\S)'
    below: '%{expected_crash}'
    instead: {expected: pass}
    after: 20
    summary: ['the program called MPI_Abort: {reason}', the program called MPI_Abort]
    signature: '{reason}'
    examples:
      - log: "FATAL: no such mesh\napplication called MPI_Abort(MPI_COMM_WORLD, 1) - process 2"
  - id: mpi.error-stack
    match: '^\s*(?P<function>MPI[DR]\w*|PMPI_\w+)\(\d+\)\.+: ?(?P<message>\S.*)|\b(?P<function_2>_pmi2_\w+) failed'
    outcome: runtime-crash
    rank: last-resort
    also: '(?P<fabric>_pmi2_|OFI .*failed|ucx function returned|[Cc]ommunication error)'
    below: '(?P<fabric>OFI .*failed|ucx function returned|[Cc]ommunication error)'
    instead: {fabric: infra}
    summary: ['MPI failed in {function}: {message}', 'MPI failed in {function}']
    signature: '{function}'
    examples:
      - log: "MPIR_Gather(70)....: Message truncated"

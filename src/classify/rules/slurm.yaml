# Slurm and other batch systems ending a job, or failing to start one.
rules:
  - id: slurm.node-failure
    match: 'DUE TO NODE FAILURE|error: Node failure on|job\.exception type=node-failure|due to node failure|srun: error: Node \S+ (?:not ready|failed)|Received node failed or halted event'
    outcome: infra
    passing: true
    rank: overriding
    summary: a node of the allocation failed
    signature: node failure
    examples:
      - log: "slurmstepd: error: *** JOB 7 ON n3 CANCELLED AT 2026-03-01T02:00:00 DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***"
  - id: slurm.preempted
    match: 'DUE TO (?P<reason>PREEMPTION|JOB REQUEUE)'
    outcome: infra
    passing: true
    after: 120
    covers: &teardown [system.compiler-killed, llvm.crash, runtime.gnu-signal, runtime.intel, mpi.signal]
    summary: Slurm preempted or requeued the job
    signature: preempted
    examples:
      - log: "slurmstepd: error: *** JOB 7 ON n3 CANCELLED AT 2026-03-01T02:00:00 DUE TO PREEMPTION ***"
  # A symptom, because a job that has aborted often hangs until its limit.
  - id: slurm.time-limit
    match: 'DUE TO TIME LIMIT|job killed: walltime|TERM_RUNLIMIT|has exceeded its time limit|Timelimit exceeded|job\.exception type=timeout|PBS: job killed: cput|exceeded hard wallclock time'
    outcome: timeout
    passing: true
    rank: symptom
    after: 120
    also: '(?P<tool>slurmstepd)'
    covers: *teardown
    summary: the job reached its time limit
    signature: '{stage}'
    examples:
      - log: "slurmstepd: error: *** JOB 7 ON n3 CANCELLED AT 2026-03-01T02:00:00 DUE TO TIME LIMIT ***\ng++: fatal error: Killed signal terminated program cc1plus"
  - id: slurm.cancelled
    match: '\*\*\* JOB \d+ (?:ON \S+ )?CANCELLED AT|Job allocation \d+ has been revoked|The runner has received a shutdown signal|lost communication with the server|job\.exception type=cancel|TERM_(?:OWNER|ADMIN|PREEMPT): |Job deleted at request of'
    outcome: infra
    rank: symptom
    after: 120
    covers: *teardown
    summary: the job was cancelled
    signature: cancelled
    examples:
      - log: "slurmstepd: error: *** JOB 7 ON n3 CANCELLED AT 2026-03-01T02:00:00 ***"
  # srun also cancels a step when one of its tasks fails.
  - id: slurm.step-cancelled
    match: '\*\*\* STEP \S+ (?:ON \S+ )?CANCELLED AT|srun: (?:Force Terminated job|forcing job termination)'
    outcome: infra
    rank: last-resort
    before: 30
    unless: 'DUE TO TASK FAILURE'
    above: &task_failed '(?P<veto>Exited with exit code|DUE TO TASK FAILURE)'
    below: *task_failed
    summary: the job step was cancelled
    signature: cancelled
    examples:
      - log: "slurmstepd: error: *** STEP 7.0 ON n3 CANCELLED AT 2026-03-01T02:00:00 ***"
      - log: "srun: error: n3: task 1: Exited with exit code 1\nslurmstepd: error: *** STEP 7.0 ON n3 CANCELLED AT 2026-03-01T02:00:00 ***"
        outcome: unknown
  # Slurm says this of a task that died and of one that exited with an error, so an exit code rules it out.
  - id: slurm.task-failure
    match: 'CANCELLED AT \S+ DUE TO TASK FAILURE'
    outcome: runtime-crash
    rank: last-resort
    kinds: test
    before: 30
    above: &task_exited '(?P<veto>Exited with exit code)'
    below: *task_exited
    summary: a task failed, and Slurm ended the others
    signature: '{stage}'
    examples:
      - log: "error: *** STEP 7.0 ON n3 CANCELLED AT 2026-03-01T02:00:00 DUE TO TASK FAILURE ***"
      - log: "srun: error: n3: task 1: Exited with exit code 1\nerror: *** STEP 7.0 ON n3 CANCELLED AT 2026-03-01T02:00:00 DUE TO TASK FAILURE ***"
        outcome: unknown
  - id: slurm.refused
    match: '(?P<tool>srun|sbatch|salloc): (?:error|fatal): (?P<message>(?:Unable to (?:create (?:job )?step|allocate resources|confirm allocation|contact)|Batch job submission failed|Task launch for|Application launch failed|Job step.s .*|[Ii]nvalid |Slurm job \d+ has expired|Socket timed out|[Tt]ask \d+ launch failed|Only allocated|Job submit/allocate failed|Prolog|[\w ]+ can not be satisfied|QOS|Assoc).*)'
    outcome: infra
    covers: slurm.refused
    summary: '{tool} could not start the job: {message}'
    examples:
      - log: "srun: error: Unable to create step for job 7: Requested node configuration is not available"
  - id: slurm.fault
    match: '(?:srun|slurmstepd\S*): error: (?P<message>.*(?:Socket timed out|Timed out waiting for job step|Communication connection failure|Zero Bytes were transmitted|Error configuring interconnect|switch_g_\w+|Failed to invoke (?:task|spank) plugin|Munge|couldn''t chdir|Could not open stdout|io_init_msg|slurm_script: |Job credential).*)|srun: (?P<message_2>Job \S+ step creation temporarily disabled)|(?:srun|slurmstepd|salloc|sbatch|slurm_load_\w+)\S*:? (?:error|fatal): (?P<message_3>.*(?:container_[gp]_|[Pp]lugin|spank|mpi/pmi|pmixp_|slurm_(?:receive|send|auth|set_addr)|[Uu]nable to |[Ff]ailed to (?:distribute|send|launch|connect|bind)|CPU binding outside|execve\(\)|eio_|step_launch_notify|Security violation|Protocol auth|[Cc]onfiguration|[Aa]ccount|[Pp]artition|policy).*)|(?P<message_4>Expired or invalid job|job\.exception type=(?:exec|alloc)|^\s*qsub: .*(?:rejected|exceeds|violates|Unknown queue|cannot connect).*|apsched: .*)|(?P<message_5>\bNODE_FAIL\b|tasks? [\d,-]+: Launch failed|_exchange_identification: .*|Event Queue overflow detected)'
    outcome: infra
    rank: last-resort
    below: '(?P<veto>Step created for)'
    unless: '(?i)cgroup|unlink|Detected \d'
    summary: 'Slurm failed: {message}'
    examples:
      - log: "srun: error: slurm_receive_msgs: Socket timed out on send/recv operation"

# OLCF Frontier. Set PROJECT to the project's id in lower case. See docs/frontier.md.
workdir: /lustre/orion/$PROJECT/scratch/$USER/floe
pools:
  # First, so that a stage which names no pool never lands on a login node.
  batch:
    cpus: 56                  # of 64; the system keeps the rest
    gpus: 8
    slurm:
      account: $PROJECT
      partition: batch
      time: 2h                # the limit for a one-node job; a stage may take 1h55m
      max_allocations: 8
      max_queued: 4           # only four of a user's jobs are eligible at once
      args: [--qos=normal]
  # Beside the daemon, for stages that need the internet.
  login:
    cpus: 8

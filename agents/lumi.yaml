# LUMI-G. Set PROJECT to the whole account name, which starts with `project_`. Not yet run on LUMI.
workdir: /scratch/$PROJECT/$USER/floe
pools:
  # First, so that a stage which names no pool never lands on a login node.
  batch:
    cpus: 56                  # of 64; the system keeps the rest
    gpus: 8
    slurm:
      account: $PROJECT
      partition: standard-g   # whole nodes, for up to two days
      time: 4h
      max_allocations: 8
      max_queued: 4
      args: [--gpus-per-node=8]
  login:
    cpus: 8

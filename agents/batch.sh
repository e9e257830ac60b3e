#!/bin/sh
# The script of every allocation; its arguments are the agent's command line.
# With `exec`, Slurm's signals reach the agent, and no step holds the CPUs that a job's srun needs.
exec "$@"

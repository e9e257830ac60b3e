//! What an agent learns from the allocation that it runs in, and passes on to its jobs.

use crate::host;
use crate::model::Env;
use std::process::Command;
use std::time::Duration;

/// Whether a variable describes one particular allocation or step.
pub fn is_slurm_variable(name: &str) -> bool {
    ["SLURM_", "SLURMD_", "SRUN_", "PMI_", "PMIX_"].iter().any(|family| name.starts_with(family))
}

pub fn within_allocation(env: &Env) -> bool {
    env.get("SLURM_JOB_ID").is_some()
}

/// The name that `--exclude` knows this node by.
pub fn node_name(env: &Env) -> &str {
    env.get("SLURMD_NODENAME").unwrap_or(host::hostname())
}

/// The time that the allocation has left, if Slurm will say.
pub fn seconds_left(env: &Env) -> Option<f64> {
    let job = env.get("SLURM_JOB_ID")?;
    let asked = || {
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--format=%e", "--jobs", job]).env("SLURM_TIME_FORMAT", "%s");
        host::run(&mut squeue, Duration::from_secs(15)).ok()?.text().parse().ok()
    };
    // Slurm 22.05 does not set the variable.
    let end: f64 = env.get("SLURM_JOB_END_TIME").and_then(|end| end.parse().ok()).or_else(asked)?;
    Some(end - host::now())
}

/// Makes `srun` in a job act as if the job's own CPUs were the allocation.
pub fn shape_steps(env: &mut Env, cpus: u32, shares_the_node: bool) {
    *env = env.only(|name| !["SLURM_NTASKS_PER_NODE", "SLURM_TASKS_PER_NODE", "SLURM_EXPORT_ENV"].contains(&name));
    env.set("SLURM_NTASKS", cpus.to_string());
    env.set("SLURM_NPROCS", cpus.to_string());
    // A step takes the whole node by default, so that another job's would block until it timed out.
    env.set("SLURM_OVERLAP", "1");
    if shares_the_node {
        // Overlapping steps would all be bound to the first cores.
        env.set("SLURM_CPU_BIND", "none");
    }
}

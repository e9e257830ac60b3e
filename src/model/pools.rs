//! Where jobs run: the contents of an agents file.

use super::{Placement, Stage, duration_text, suggestion};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pools {
    /// The agents file; `None` for the default local pool.
    pub file: Option<PathBuf>,
    pub workdir: Option<PathBuf>,
    /// The address to listen on, and to tell agents.
    pub listen: Option<String>,
    /// Seconds of silence after which an agent counts as lost.
    pub lease: f64,
    /// Days for which logs, and the directories of failed cells, are kept.
    pub keep_logs: f64,
    pub keep_workdirs: f64,
    pub pools: Vec<Pool>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Pool {
    pub name: String,
    /// For each agent.
    pub cpus: u32,
    pub gpus: u32,
    pub launch: Launch,
    /// Bash that must succeed on a node before it gets jobs.
    pub health: Option<String>,
    /// Seconds after which an agent with nothing to do exits.
    pub idle: f64,
}

/// How a pool's agents start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Launch {
    /// One, beside the daemon.
    Local,
    /// Only by hand.
    Manual,
    Slurm(SlurmPool),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SlurmPool {
    pub account: Option<String>,
    pub partition: Option<String>,
    /// Seconds, in whole minutes.
    pub time: f64,
    pub max_allocations: usize,
    pub max_queued: usize,
    /// The most seconds between two calls of `squeue`.
    pub poll: f64,
    pub args: Vec<String>,
}

/// What one job of a stage takes, in the pool that it will run in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Demand {
    pub pool: String,
    pub cpus: u32,
    pub gpus: u32,
    pub timeout: f64,
    pub shards: u32,
    pub keep_going: bool,
}

impl Pools {
    pub fn local(cpus: u32) -> Pools {
        let pool = Pool { name: "local".into(), cpus, gpus: 0, launch: Launch::Local, health: None, idle: 60.0 };
        Pools {
            file: None,
            workdir: None,
            listen: None,
            lease: 120.0,
            keep_logs: 90.0,
            keep_workdirs: 14.0,
            pools: vec![pool],
        }
    }

    pub fn get(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    /// The pool that stands for the one in which a stage was first placed. Local pools are all alike.
    pub fn successor(&self, Placement { pool, local }: &Placement) -> Option<&Pool> {
        let alike = self.pools.iter().filter(|other| other.placement().local == *local);
        alike.clone().find(|other| other.name == *pool).or(alike.clone().find(|_| *local))
    }

    /// Places a stage, or says why it could never run.
    pub fn demand(&self, stage: &Stage) -> Result<Demand, String> {
        let name = &stage.name;
        let pool = match &stage.pool {
            None => &self.pools[0],
            Some(wanted) => self.get(wanted).ok_or_else(|| {
                let help = match self.file {
                    Some(_) => suggestion(wanted, self.pools.iter().map(|pool| &*pool.name)),
                    None => "define it in a file for --agents".to_owned(),
                };
                format!("stage `{name}` names the pool `{wanted}`, which does not exist; {help}")
            })?,
        };
        let (cpus, gpus) = (stage.cpus.of(pool.cpus), stage.gpus.of(pool.gpus));
        let least_gpus = stage.gpus.of(pool.gpus.max(1));
        for (what, wanted, present) in [("CPUs", cpus, pool.cpus), ("GPUs", least_gpus, pool.gpus)] {
            if wanted > present {
                return Err(format!(
                    "stage `{name}` can never run: it needs {wanted} {what}, and the pool `{}` has {present}",
                    pool.name
                ));
            }
        }
        let longest = pool.longest_job();
        let timeout = stage.timeout.or(longest).unwrap_or(2.0 * 3600.0);
        if let Some(longest) = longest.filter(|longest| timeout > *longest) {
            let (timeout, longest) = (duration_text(timeout), duration_text(longest));
            return Err(format!(
                "stage `{name}` can never run: its timeout is {timeout}, and an allocation of the pool `{}` has room for {longest}",
                pool.name
            ));
        }
        Ok(Demand { pool: pool.name.clone(), cpus, gpus, timeout, shards: stage.shards, keep_going: stage.keep_going })
    }
}

impl Pool {
    pub fn placement(&self) -> Placement {
        Placement { pool: self.name.clone(), local: self.launch == Launch::Local }
    }

    pub fn slurm(&self) -> Option<&SlurmPool> {
        match &self.launch {
            Launch::Slurm(slurm) => Some(slurm),
            _ => None,
        }
    }

    /// An allocation's time, less a margin for starting the agent and delivering the result.
    fn longest_job(&self) -> Option<f64> {
        self.slurm().map(|slurm| slurm.time - (slurm.time / 2.0).min(300.0))
    }
}

impl Demand {
    /// The part of one of the pool's nodes that a job takes.
    pub fn share(&self, pool: &Pool) -> f64 {
        let part = |wanted: u32, present: u32| f64::from(wanted) / f64::from(present.max(1));
        part(self.cpus, pool.cpus).max(part(self.gpus, pool.gpus))
    }
}

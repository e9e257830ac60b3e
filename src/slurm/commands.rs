//! Submits, lists and cancels allocations. Each is known by its job's name, which floe chooses
//! beforehand: an `sbatch` that times out gives no id, and its job may run all the same.

use crate::host::{self, Finished};
use crate::model::{Env, Sighted, SlurmPool, Submitted};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const SCRIPT: &str = include_str!("../../agents/batch.sh");
const LIMIT: Duration = Duration::from_secs(120);

/// What Slurm says when it could not be asked, or did not answer.
const NO_ANSWER: [&str; 8] = [
    "Socket timed out",
    "Unable to contact slurm controller",
    "Zero Bytes were transmitted",
    "Connection reset",
    "Connection refused",
    "Transport endpoint is not connected",
    "Protocol authentication error",
    "standby mode",
];
/// Refusals that pass once other jobs have left the queue.
const FOR_NOW: [&str; 3] = ["MaxSubmitJob", "temporarily", "GrpSubmitJobs"];
/// Reasons for which a pending job never starts.
const HOPELESS: [&str; 12] = [
    "PartitionTimeLimit",
    "PartitionNodeLimit",
    "PartitionConfig",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "AccountNotAllowed",
    "QOSNotAllowed",
    "DependencyNeverSatisfied",
    "PerJob",
    "QOSMin",
    "launch failed",
];

pub struct Slurm {
    env: Env,
    /// Where allocations print.
    logs: PathBuf,
}

pub struct Request<'a> {
    pub name: &'a str,
    pub pool: &'a SlurmPool,
    pub cpus: u32,
    pub exclude: &'a [String],
    pub command: &'a [OsString],
}

pub struct Listed {
    pub job: String,
    pub name: String,
    pub state: Sighted,
}

impl Slurm {
    pub fn new(env: &Env, logs: &Path) -> Slurm {
        // Variables of an allocation that floe itself runs in would leak into the new one, and
        // those that configure the commands would beat floe's options or filter its listing.
        let is_foreign = |name: &str| {
            super::is_slurm_variable(name)
                || ["SBATCH_", "SQUEUE_", "SCANCEL_"].iter().any(|family| name.starts_with(family))
        };
        Slurm { env: env.only(|name| !is_foreign(name) || name.starts_with("SLURM_CONF")), logs: logs.to_owned() }
    }

    fn run(&self, program: &str, arguments: impl IntoIterator<Item = OsString>) -> std::io::Result<Finished> {
        host::run(Command::new(program).args(arguments).env_clear().envs(self.env.iter()), LIMIT)
    }

    fn must(&self, program: &str, arguments: &[&str]) -> Result<String, String> {
        match self.run(program, arguments.iter().map(Into::into)) {
            Ok(finished) if finished.exit == 0 => Ok(String::from_utf8_lossy(&finished.stdout).into_owned()),
            Ok(finished) => Err(finished.complaint()),
            Err(error) => Err(format!("cannot run {program}: {error}")),
        }
    }

    pub fn version(&self) -> Result<String, String> {
        self.must("sbatch", &["--version"]).map(|said| said.trim().to_owned())
    }

    /// The answer, and Slurm's id for the job if it gave one.
    pub fn submit(&self, request: &Request) -> (Submitted, Option<String>) {
        let Request { name, pool, cpus, exclude, command } = request;
        let script = self.logs.join("batch.sh");
        // Slurm 22.05 fails a job whose output has no directory, and says nothing.
        if let Err(error) = host::write_private(&script, SCRIPT.as_bytes()) {
            return (Submitted::Rejected(format!("{error:#}")), None);
        }
        let own_exclusions = pool.args.iter().filter_map(|argument| argument.strip_prefix("--exclude="));
        let exclude = exclude.iter().map(String::as_str).chain(own_exclusions).collect::<Vec<_>>().join(",");
        let options = [
            ("nodes", Some("1".to_owned())),
            ("ntasks", Some(cpus.to_string())),
            ("export", Some("ALL".to_owned())),
            ("account", pool.account.clone()),
            ("partition", pool.partition.clone()),
        ];
        let fixed = [
            ("job-name", Some((*name).to_owned())),
            ("time", Some((pool.time / 60.0).to_string())),
            ("chdir", Some(self.logs.display().to_string())),
            ("output", Some(format!("{name}.log"))),
            ("exclude", (!exclude.is_empty()).then_some(exclude)),
        ];
        let spelt = |(option, value): (&str, Option<String>)| Some(format!("--{option}={}", value?));
        let arguments =
            options.into_iter().filter_map(spelt).chain(pool.args.clone()).chain(fixed.into_iter().filter_map(spelt));
        let arguments = arguments.chain(["--parsable", "--no-requeue"].map(str::to_owned)).map(OsString::from);
        match self.run("sbatch", arguments.chain([script.into()]).chain(command.to_vec())) {
            Ok(finished) if finished.exit == 0 => {
                let said = String::from_utf8_lossy(&finished.stdout);
                (Submitted::Accepted, said.lines().last().and_then(|line| line.split(';').next()).map(str::to_owned))
            }
            Ok(finished) => (refusal(finished.complaint()), None),
            Err(error) if error.kind() == std::io::ErrorKind::TimedOut => {
                (Submitted::Unsure(format!("sbatch gave {error}")), None)
            }
            Err(error) => (Submitted::Rejected(format!("cannot run sbatch: {error}")), None),
        }
    }

    /// This user's jobs whose names start with a prefix, those that ended lately included.
    pub fn list(&self, prefix: &str) -> Result<Vec<Listed>, String> {
        let user = format!("--user={}", rustix::process::geteuid().as_raw());
        // Not --json: its schema changes between versions, and 22.05 exits 0 when the controller is down.
        let listing = self.must("squeue", &["--noheader", "--all", &user, "--states=all", "--format=%i|%T|%r|%j"])?;
        let listed = listing.lines().filter_map(|line| {
            let [job, state, reason, name] = line.trim().splitn(4, '|').collect::<Vec<_>>().try_into().ok()?;
            name.starts_with(prefix).then(|| Listed {
                job: job.to_owned(),
                name: name.to_owned(),
                state: sighted(state, reason),
            })
        });
        Ok(listed.collect())
    }

    pub fn cancel(&self, name: &str) -> Result<(), String> {
        self.must("scancel", &[&format!("--user={}", rustix::process::geteuid().as_raw()), &format!("--name={name}")])
            .map(drop)
    }

    /// The last thing that an allocation printed.
    pub fn last_words(&self, name: &str) -> Option<String> {
        let text = std::fs::read(self.logs.join(format!("{name}.log"))).ok()?;
        String::from_utf8_lossy(&text)
            .lines()
            .rfind(|line| !line.trim().is_empty())
            .map(|line| line.chars().take(300).collect())
    }
}

fn refusal(said: String) -> Submitted {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    match () {
        () if says(&NO_ANSWER) => Submitted::Unsure(said),
        () if says(&FOR_NOW) => Submitted::Deferred(said),
        () => Submitted::Rejected(said),
    }
}

/// The state is to be trusted, and not the exit code: a job that timed out may show 0:0.
fn sighted(state: &str, reason: &str) -> Sighted {
    match state {
        "PENDING" if HOPELESS.iter().any(|word| reason.contains(word)) => Sighted::Hopeless(reason.to_owned()),
        "PENDING" => Sighted::Pending(reason.to_owned()),
        "CONFIGURING" | "REQUEUED" | "REQUEUE_HOLD" | "RESV_DEL_HOLD" => Sighted::Pending(state.to_owned()),
        "RUNNING" | "SUSPENDED" | "STOPPED" | "RESIZING" | "SIGNALING" => Sighted::Running,
        _ if reason == "None" => Sighted::Ended(state.to_owned()),
        _ => Sighted::Ended(format!("{state} ({reason})")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_final_refusal_is_a_rejection() {
        let failed = |why: &str| refusal(format!("sbatch: error: Batch job submission failed: {why}"));
        assert!(matches!(failed("Socket timed out on send/recv operation"), Submitted::Unsure(_)));
        assert!(matches!(failed("QOSMaxSubmitJobPerUserLimit"), Submitted::Deferred(_)));
        assert!(matches!(failed("Invalid account or account/partition combination specified"), Submitted::Rejected(_)));
    }

    #[test]
    fn a_limit_on_each_job_never_passes_but_one_on_all_jobs_does() {
        assert!(matches!(sighted("PENDING", "QOSMaxWallDurationPerJobLimit"), Sighted::Hopeless(_)));
        assert!(matches!(sighted("PENDING", "QOSMaxJobsPerUserLimit"), Sighted::Pending(_)));
    }
}

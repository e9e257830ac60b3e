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
const NO_ANSWER: &[&str] = &[
    "Socket timed out",
    "Connection timed out",
    "Unable to contact slurm controller",
    "Communication connection failure",
    "Message send failure",
    "Message receive failure",
    "Unexpected missing socket",
    "Zero Bytes were transmitted",
    "Connection reset",
    "Connection refused",
    "Transport endpoint is not connected",
    "Protocol authentication error",
    "standby mode",
];
/// Refusals that pass once other jobs have left the queue, or the controller is less busy.
const FOR_NOW: &[&str] =
    &["MaxSubmitJob", "GrpSubmitJobs", "MaxJobCount", "job queue full", "Rate limit exceeded", "temporarily"];
/// Reasons for which a pending job never starts in its partition.
const HOPELESS: &[&str] = &[
    "PartitionTimeLimit",
    "PartitionNodeLimit",
    "PartitionConfig",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "AccountNotAllowed",
    "QOSNotAllowed",
    // For the last two, `squeue` mostly prints a sentence in place of the code.
    "use this partition",
    "DependencyNeverSatisfied",
    "PerJob",
    "PerNode",
    "MaxMemPerLimit",
    "QOSMin",
    "launch failed",
];
/// The states of a job whose script is over, or is being ended.
const ENDED: &[&str] = &[
    "COMPLETING",
    "STAGE_OUT",
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "NODE_FAIL",
    "PREEMPTED",
    "BOOT_FAIL",
    "DEADLINE",
    "OUT_OF_MEMORY",
    "REVOKED",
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

impl Listed {
    const FORMAT: &str = "--format=%i|%T|%P|%j|%r";

    /// The reason comes last, since it is free text.
    fn parse(line: &str) -> Option<Listed> {
        let [job, state, partitions, name, reason] = line.trim().splitn(5, '|').collect::<Vec<_>>().try_into().ok()?;
        let state = match sighted(state, reason) {
            // The reason is that of whichever partition Slurm tried last, and another may take the job.
            Sighted::Hopeless(reason) if state == "PENDING" && partitions.contains(',') => Sighted::Pending(reason),
            sighted => sighted,
        };
        Some(Listed { job: job.to_owned(), name: name.to_owned(), state })
    }
}

impl Slurm {
    pub fn new(env: &Env, logs: &Path) -> Slurm {
        // Variables of an allocation that floe itself runs in would leak into the new one, and
        // those that configure the commands could make a job an array, or filter floe's listing.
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
        // Of several `--exclude` options only the last counts, so floe's repeats the pool's.
        let exclude = exclude.iter().map(String::as_str).chain(excluded_by(&pool.args)).collect::<Vec<_>>().join(",");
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
        let listing = self.must("squeue", &["--noheader", "--all", &user, "--states=all", Listed::FORMAT])?;
        Ok(listing.lines().filter_map(Listed::parse).filter(|listed| listed.name.starts_with(prefix)).collect())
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

/// The nodes that options of `sbatch` exclude, however that is spelt.
fn excluded_by(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().enumerate().filter_map(|(index, argument)| match argument.as_str() {
        "--exclude" | "-x" => arguments.get(index + 1).map(String::as_str),
        joined => joined.strip_prefix("--exclude=").or(joined.strip_prefix("-x")),
    })
}

fn refusal(said: String) -> Submitted {
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| said.contains(phrase));
    match () {
        () if says(NO_ANSWER) => Submitted::Unsure(said),
        () if says(FOR_NOW) => Submitted::Deferred(said),
        () => Submitted::Rejected(said),
    }
}

/// The state is to be trusted, and not the exit code: a job that timed out may show 0:0.
fn sighted(state: &str, reason: &str) -> Sighted {
    match state {
        "PENDING" if HOPELESS.iter().any(|word| reason.contains(word)) => Sighted::Hopeless(reason.to_owned()),
        "PENDING" => Sighted::Pending(reason.to_owned()),
        "RESV_DEL_HOLD" => Sighted::Hopeless("its reservation was deleted".to_owned()),
        "RUNNING" | "SUSPENDED" | "STOPPED" | "RESIZING" | "SIGNALING" => Sighted::Running,
        // Slurm gains states, and to take a new one for an end would cost a working agent its jobs.
        _ if !ENDED.contains(&state) => Sighted::Pending(state.to_owned()),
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
        assert!(matches!(failed("Unexpected missing socket error"), Submitted::Unsure(_)));
        assert!(matches!(failed("Rate limit exceeded, please retry later"), Submitted::Deferred(_)));
        assert!(matches!(failed("MaxJobCount limit reached"), Submitted::Deferred(_)));
        assert!(matches!(failed("Invalid account or account/partition combination specified"), Submitted::Rejected(_)));
    }

    #[test]
    fn a_limit_on_each_job_never_passes_but_one_on_all_jobs_does() {
        assert!(matches!(sighted("PENDING", "QOSMaxWallDurationPerJobLimit"), Sighted::Hopeless(_)));
        assert!(matches!(sighted("PENDING", "QOSMaxJobsPerUserLimit"), Sighted::Pending(_)));
        assert!(matches!(sighted("PENDING", "AssocMaxGRESPerNode"), Sighted::Hopeless(_)));
        assert!(matches!(sighted("PENDING", "QOSMaxNodePerUserLimit"), Sighted::Pending(_)));
    }

    fn state_in(line: &str) -> Sighted {
        Listed::parse(line).unwrap().state
    }

    #[test]
    fn a_partition_that_is_closed_to_a_job_never_takes_it_but_one_that_is_down_may() {
        let pending = |reason: &str| state_in(&format!("7|PENDING|gpu|floe-1|{reason}"));
        for reason in [
            "Job's account not known, so it can't use this partition (gpu allows other)",
            "Job's QOS not permitted to use this partition (gpu allows long not normal)",
        ] {
            assert_eq!(pending(reason), Sighted::Hopeless(reason.to_owned()));
        }
        let down = "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions";
        assert_eq!(pending(down), Sighted::Pending(down.to_owned()));
    }

    #[test]
    fn one_partition_s_limit_does_not_doom_a_job_that_has_another() {
        assert!(matches!(state_in("7|PENDING|batch|floe-1|PartitionTimeLimit"), Sighted::Hopeless(_)));
        assert!(matches!(state_in("7|PENDING|extended,batch|floe-1|PartitionTimeLimit"), Sighted::Pending(_)));
    }

    #[test]
    fn only_a_state_that_is_known_to_be_final_ends_an_allocation() {
        assert_eq!(sighted("TIMEOUT", "TimeLimit"), Sighted::Ended("TIMEOUT (TimeLimit)".to_owned()));
        for state in ["CONFIGURING", "REQUEUE_FED", "SPECIAL_EXIT", "YET_TO_BE_INVENTED"] {
            assert_eq!(sighted(state, "None"), Sighted::Pending(state.to_owned()));
        }
    }

    #[test]
    fn a_pool_s_own_exclusions_are_found_in_every_spelling() {
        let arguments = ["--exclude=a", "--exclusive", "-x", "b[1-2]", "-xc", "--exclude", "d"].map(str::to_owned);
        assert_eq!(excluded_by(&arguments).collect::<Vec<_>>(), ["a", "b[1-2]", "c", "d"]);
    }
}

//! A project with a real Slurm of its own.

use crate::support::*;
use std::sync::atomic::{AtomicU16, Ordering};

pub struct Cluster(Project);

impl std::ops::Deref for Cluster {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.0
    }
}

impl Cluster {
    /// `pool` and `slurm` are further keys of the pool `batch`.
    pub fn new(mut project: Project, pool: &str, slurm: &str) -> Cluster {
        static NEXT: AtomicU16 = AtomicU16::new(0);
        let is_free = |port: &u16| (*port..port + 5).all(|port| std::net::TcpListener::bind(("0.0.0.0", port)).is_ok());
        let port = std::iter::repeat_with(|| 21_000 + 5 * NEXT.fetch_add(1, Ordering::Relaxed)).find(is_free).unwrap();
        project.set("SLURM_CONF", &project.path("lab/slurm.conf").display().to_string());
        project.set("SLURM_LAB_PORT", &port.to_string());
        project.set("SLURM_LAB_EXTRA", "MessageTimeout=4");
        let cluster = Cluster(project);
        cluster.pools(pool, slurm);
        cluster.shell(&format!(
            "{REPOSITORY}/tests/lab/slurm-lab up $HERE/lab >/dev/null 2>lab.log </dev/null || cat lab.log >&2"
        ));
        cluster
    }

    pub fn pools(&self, pool: &str, slurm: &str) {
        let time = if slurm.contains("time") { "" } else { "time: 30m, " };
        let batch = format!("{{cpus: 4, slurm: {{{time}poll: 2s, {slurm}}}, {pool}}}");
        self.write(
            "a.yaml",
            &format!("listen: 127.0.0.1\nlease: 10s\nworkdir: scratch\npools:\n  batch: {batch}\n  login: {{cpus: 2}}"),
        );
    }

    pub fn run(&self) -> Running {
        self.start("run m.yaml --agents a.yaml --json")
    }

    /// How many jobs Slurm has had.
    pub fn allocations(&self) -> usize {
        self.shell("squeue -h -t all").lines().count()
    }

    #[track_caller]
    pub fn await_quiet(&self) {
        eventually("an empty queue", || self.shell("squeue -h").is_empty().then_some(()));
        self.await_no("987");
        self.await_no("--allocation");
    }

    pub fn controller(&self) -> u64 {
        self.lines("lab/run/slurmctld.pid")[0].parse().unwrap()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self.program(format!("{REPOSITORY}/tests/lab/slurm-lab")).arg("down").arg(self.path("lab")).output();
    }
}

/// Starts a cluster, or leaves the test if Slurm is not installed.
macro_rules! cluster {
    ($project:expr, $pool:expr, $slurm:expr) => {{
        crate::support::needs!("slurmctld", "slurmd", "sbatch", "munged");
        crate::cluster::Cluster::new($project, $pool, $slurm)
    }};
}
pub(crate) use cluster;

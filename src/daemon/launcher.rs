//! Starts and ends agents: beside the daemon, or through Slurm on a thread of its own, in order.

use super::engine::Handle;
use crate::host::{self, StateDir};
use crate::model::{AllocationId, Pools, ProcessId, Sighted, Submitted};
use crate::slurm::{Request, Slurm};
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, mpsc};

type Errand = Box<dyn FnOnce(&Batch) + Send>;

pub struct Launcher {
    batch: Arc<Batch>,
    errands: mpsc::Sender<Errand>,
    /// The last agent that was started for each local pool.
    local: HashMap<String, ProcessId>,
}

struct Batch {
    slurm: Slurm,
    core: Handle,
    pools: Pools,
    state: StateDir,
    /// What the names of this state's allocations start with.
    prefix: String,
    /// Slurm's own ids.
    jobs: Mutex<HashMap<AllocationId, String>>,
}

impl Launcher {
    pub fn start(core: Handle, pools: Pools, state: StateDir, state_id: &str, workdir: &Path) -> Launcher {
        let slurm = Slurm::new(&host::own_env(), &host::agent_logs(workdir));
        let batch =
            Arc::new(Batch { slurm, core, pools, state, prefix: format!("floe-{state_id}-"), jobs: Mutex::default() });
        let (errands, inbox) = mpsc::channel::<Errand>();
        let own = batch.clone();
        std::thread::spawn(move || inbox.into_iter().for_each(|errand| errand(&own)));
        Launcher { batch, errands, local: HashMap::new() }
    }

    fn send(&self, errand: impl FnOnce(&Batch) + Send + 'static) {
        let _ = self.errands.send(Box::new(errand));
    }

    fn is_local(&self, pool: &str) -> bool {
        self.batch.pools.get(pool).is_some_and(|pool| pool.slurm().is_none())
    }

    pub fn job_id(&self, id: AllocationId) -> Option<String> {
        self.batch.jobs.lock().unwrap().get(&id).cloned()
    }

    pub fn allocate(&mut self, id: AllocationId, pool: String, exclude: Vec<String>) {
        if !self.is_local(&pool) {
            return self.send(move |batch| batch.submit(id, &pool, &exclude));
        }
        // A local pool has one agent, even if a failed commit made the scheduler forget the last.
        self.release(id, pool.clone());
        let (core, mut agent) = (self.batch.core.clone(), host::own_program());
        agent.args(self.batch.arguments(id, &pool)).stdin(Stdio::null()).stdout(Stdio::null()).process_group(0);
        match agent.spawn() {
            Err(error) => core.tell(move |core| {
                core.scheduler.submitted(id, Submitted::Rejected(format!("cannot start an agent: {error}")))
            }),
            Ok(mut child) => {
                self.local.extend(host::Process::find(child.id()).map(|process| (pool, process.id())));
                core.tell(move |core| core.scheduler.submitted(id, Submitted::Accepted));
                std::thread::spawn(move || {
                    let how = child
                        .wait()
                        .map_or_else(|error| error.to_string(), |status| format!("its agent exited with {status}"));
                    core.write(move |core| core.allocation_ended(id, &how));
                });
            }
        }
    }

    pub fn release(&mut self, id: AllocationId, pool: String) {
        if !self.is_local(&pool) {
            self.send(move |batch| {
                batch.slurm.cancel(&batch.name(id, &pool)).unwrap_or_else(|said| tracing::warn!("scancel: {said}"))
            });
        } else if let Some(agent) = self.local.remove(&pool).filter(|agent| host::is_alive(agent) == Some(true)) {
            host::signal(agent.pid, rustix::process::Signal::KILL);
        }
    }

    pub fn survey(&self) {
        self.send(Batch::survey);
    }
}

impl Batch {
    fn name(&self, id: AllocationId, pool: &str) -> String {
        format!("{}{pool}-{id}", self.prefix)
    }

    fn arguments(&self, id: AllocationId, pool: &str) -> [OsString; 5] {
        [
            "agent".into(),
            "--state".into(),
            self.state.root().into(),
            format!("--pool={pool}").into(),
            format!("--allocation={id}").into(),
        ]
    }

    fn submit(&self, id: AllocationId, pool: &str, exclude: &[String]) {
        let Some((cpus, settings)) = self.pools.get(pool).and_then(|pool| Some((pool.cpus, pool.slurm()?))) else {
            return;
        };
        let (name, command) =
            (self.name(id, pool), [&[host::own_path().into()][..], &self.arguments(id, pool)].concat());
        let (answer, job) =
            self.slurm.submit(&Request { name: &name, pool: settings, cpus, exclude, command: &command });
        tracing::info!("sbatch {name}: {answer:?} {}", job.as_deref().unwrap_or_default());
        self.jobs.lock().unwrap().extend(job.map(|job| (id, job)));
        self.core.tell(move |core| core.scheduler.submitted(id, answer));
    }

    fn survey(&self) {
        let seen = self.slurm.list(&self.prefix).map(|listed| {
            let mut jobs = self.jobs.lock().unwrap();
            let earlier = std::mem::take(&mut *jobs);
            let each = listed.into_iter().filter_map(|listed| {
                let (pool, id) = listed.name[self.prefix.len()..].rsplit_once('-')?;
                let id = AllocationId(id.parse().ok()?);
                let state = match listed.state {
                    Sighted::Ended(how) => {
                        let said = earlier.contains_key(&id).then(|| self.slurm.last_words(&listed.name)).flatten();
                        Sighted::Ended(said.map_or(how.clone(), |said| format!("{how}: {said}")))
                    }
                    state => {
                        jobs.insert(id, listed.job);
                        state
                    }
                };
                Some((id, pool.to_owned(), state))
            });
            each.collect()
        });
        self.core.write(move |core| {
            core.scheduler.surveyed(seen);
            core.drop_silent_agents()
        });
    }
}

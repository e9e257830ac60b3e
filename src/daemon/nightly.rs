//! Runs the matrices of a directory, each at its `schedule`.

use super::core::Shared;
use super::engine::Handle;
use crate::host::{self, StateDir};
use crate::matrix::Matrix;
use crate::model::{ScheduleStatus, SweepId, SweepState};
use crate::submit;
use anyhow::{Result, bail};
use jiff::Timestamp;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

const LOOK: Duration = Duration::from_secs(1);
/// How long to wait before trying again a sweep that could not start, as when its git host is down.
const RETRY: Duration = Duration::from_secs(600);

pub struct Nightly {
    pub dir: PathBuf,
    pub state: StateDir,
    pub shared: Arc<Shared>,
    pub core: Handle,
}

struct Entry {
    /// What tells that the file has changed.
    stamp: Option<(u64, i64, i64)>,
    status: ScheduleStatus,
    /// When a file that is broken, or a sweep that could not start, is looked at again.
    retry: Option<Instant>,
}

fn stamp(file: &Path) -> Option<(u64, i64, i64)> {
    file.metadata().ok().map(|metadata| (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()))
}

/// Whoever can write a matrix, or replace it, can run commands as the daemon's owner.
fn check_private(file: &Path) -> Result<()> {
    for path in [file.to_owned(), file.canonicalize()?] {
        for (depth, place) in path.ancestors().enumerate() {
            let mode = place.metadata()?.mode();
            // The sticky bit protects what is in a directory, but lets anyone add a matrix to it.
            if mode & 0o002 != 0 && (depth <= 1 || mode & 0o1000 == 0) {
                bail!("anyone may write to {}, so it is not scheduled; run `chmod o-w` on it", place.display());
            }
        }
    }
    Ok(())
}

impl Nightly {
    pub fn run(&self) {
        let mut entries: BTreeMap<PathBuf, Entry> = BTreeMap::new();
        let mut last_names = None;
        loop {
            let is_matrix = |file: &PathBuf| {
                let is_hidden = file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
                file.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
                    && !is_hidden
                    && file.canonicalize().ok() != self.shared.hello.pools.file
            };
            let files: Vec<_> = host::entries(&self.dir).into_iter().filter(is_matrix).collect();
            entries.retain(|file, _| files.contains(file));
            for file in files {
                let is_due = |entry: &Entry| {
                    entry.retry.map_or(entry.status.next.is_some_and(|next| next <= Timestamp::now()), |retry| {
                        retry <= Instant::now()
                    })
                };
                if entries.get(&file).is_none_or(|entry| entry.stamp != stamp(&file) || is_due(entry)) {
                    let entry = self.visit(&file, &entries);
                    entries.insert(file, entry);
                }
            }
            // A directory or a file that cannot be read is a fault, and says nothing of what is wanted.
            let names: Option<Vec<_>> = entries.values().map(|entry| entry.status.matrix.clone()).collect();
            if let Some(names) = names.filter(|names| self.dir.is_dir() && last_names.as_ref() != Some(names)) {
                self.expect_only(names.clone());
                last_names = Some(names);
            }
            *self.shared.schedules.lock().unwrap() = entries.values().map(|entry| entry.status.clone()).collect();
            std::thread::sleep(LOOK);
        }
    }

    /// Whoever removes or renames one of the directory's matrices expects no more sweeps of it.
    fn expect_only(&self, names: Vec<String>) {
        let dir = self.dir.canonicalize().unwrap_or_default();
        let had = self.shared.schedules.lock().unwrap().iter().filter_map(|own| own.matrix.clone()).collect::<Vec<_>>();
        self.core.write(move |core| {
            for name in core.store.matrix_names()?.iter().filter(|name| !names.contains(name)) {
                if had.contains(name) || core.store.file_of(name)?.is_none_or(|file| Path::new(&file).starts_with(&dir))
                {
                    core.store.set_due(name, None, None)?;
                }
            }
            Ok(())
        });
    }

    fn visit(&self, file: &Path, others: &BTreeMap<PathBuf, Entry>) -> Entry {
        let status = ScheduleStatus { file: file.to_owned(), matrix: None, next: None, problem: None };
        let mut entry = Entry { stamp: stamp(file), status, retry: None };
        if let Err(error) = self.serve(file, &mut entry.status, others) {
            let problem = format!("{error:#}");
            if others.get(file).is_none_or(|earlier| earlier.status.problem.as_ref() != Some(&problem)) {
                tracing::error!("{}: {problem}", file.display());
            }
            // What is wrong with a file may be mended outside it, by a `chmod` or a patch that appears.
            let wait = if entry.status.matrix.is_some() { RETRY } else { 5 * LOOK };
            let until_next =
                entry.status.next.and_then(|next| Duration::try_from(next.duration_since(Timestamp::now())).ok());
            (entry.status.problem, entry.retry) =
                (Some(problem), Some(Instant::now() + until_next.map_or(wait, |next| next.min(wait))));
            entry.status.matrix = entry.status.matrix.or_else(|| others.get(file)?.status.matrix.clone());
        }
        entry
    }

    /// Reads a matrix, and starts its sweep if one is due. However many were missed, one is.
    fn serve(&self, file: &Path, status: &mut ScheduleStatus, others: &BTreeMap<PathBuf, Entry>) -> Result<()> {
        check_private(file)?;
        let (env, now) = (host::own_env(), Timestamp::now());
        let matrix: Matrix = submit::open_matrix(file, &env)?;
        submit::demands(&matrix, &self.shared.hello.pools)?;
        let identity = submit::matrix_name(&matrix);
        let name = self.core.read(move |core| core.name_for(&identity)).wait()?;
        let twin = others.iter().find(|(other, entry)| {
            *other != file && entry.status.next.is_some() && entry.status.matrix.as_ref() == Some(&name)
        });
        if let Some((other, _)) = twin.filter(|_| matrix.schedule.is_some()) {
            bail!("{} is scheduled under the name `{name}` too", other.display());
        }
        status.matrix = Some(name.clone());
        let Some(schedule) = &matrix.schedule else {
            return self.core.write(move |core| core.store.set_due(&name, None, None)).wait();
        };
        status.next = schedule.next_after(now);

        let key = name.clone();
        let (fired, last) = self
            .core
            .read(move |core| Ok((core.store.fired(&key)?, core.store.sweep_before(&key, SweepId(u32::MAX), true)?)))
            .wait()?;
        let is_due = fired.and_then(|fired| schedule.next_after(fired)).is_some_and(|due| due <= now);
        let submission = match last.filter(|last| last.state == SweepState::Running) {
            _ if !is_due => None,
            Some(last) => {
                status.problem =
                    Some(format!("the sweep due at {now:.0} was skipped, since sweep {} had not finished", last.id));
                None
            }
            None => Some(
                submit::prepare(&self.state, &matrix, env, &self.shared.hello.pools, submit::Choices::default())?
                    .submission,
            ),
        };
        let (next, skipped, is_served) = (status.next, status.problem.clone(), is_due || fired.is_none());
        // In one transaction, so that a crash neither loses the sweep nor doubles it.
        let stored = self.core.write(move |core| {
            submission.map(|submission| core.submit(submission)).transpose()?;
            match core.store.due(&name)? {
                (due, _) if skipped.is_some() => core.store.set_due(&name, due, skipped.as_deref())?,
                // A sweep that was skipped stays missed until the next one starts.
                (_, Some(_)) if !is_due => {}
                _ => core.store.set_due(&name, next, None)?,
            }
            if is_served { core.store.set_fired(&name, now) } else { Ok(()) }
        });
        stored.wait()
    }
}

//! Removes old logs, work directories and sources. Results are never pruned.

use super::core::Core;
use crate::host;
use crate::model::SweepId;
use crate::protocol::Pruned;
use crate::store::Toolchains;
use anyhow::Result;
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};
use std::collections::{HashMap, HashSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const DAY: f64 = 86_400.0;

fn days_ago(days: f64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_secs_f64(days * DAY)
}

fn is_older(path: &Path, time: Timestamp) -> bool {
    path.symlink_metadata().is_ok_and(|metadata| metadata.mtime() < time.as_second())
}

impl Core {
    /// Once a day, and only in a daemon that has run something: looking at results deletes nothing.
    pub fn prune_when_due(&mut self) -> Result<()> {
        let has_worked = self.shared.hello.standing || !self.resumed.is_empty();
        if has_worked && self.trouble.is_none() && self.next_prune <= Timestamp::now() {
            let last: Option<Timestamp> = self.store.meta("pruned")?;
            if last.is_none_or(|last| last < days_ago(1.0)) {
                self.prune()?;
            }
            self.next_prune = days_ago(-0.1);
        }
        Ok(())
    }

    pub fn prune(&mut self) -> Result<Pruned> {
        let (logs, cutoff) =
            (self.store.prune_logs(days_ago(self.pools().keep_logs))?, days_ago(self.pools().keep_workdirs));
        self.store.set_meta("pruned", &Timestamp::now())?;
        let (spared, mut directories) = (self.directories_of_open_bugs()?, 0);
        for dir in self.workdirs.iter().flat_map(|workdir| host::entries(workdir)) {
            let number = dir.file_name().and_then(|name| name.to_str()?.split_once('-')?.0.parse().ok());
            let sweep = number.map(|number| self.store.sweep(SweepId(number))).transpose()?.flatten();
            if sweep.and_then(|sweep| sweep.ended).is_some_and(|ended| ended < cutoff) {
                for cell in host::entries(&dir).into_iter().filter(|cell| !spared.contains(cell)) {
                    self.janitor.remove(cell);
                    directories += 1;
                }
                self.janitor.remove_if_empty(dir);
            }
        }
        let printed = self.workdirs.iter().flat_map(|workdir| host::entries(&host::agent_logs(workdir)));
        printed
            .filter(|file| is_older(file, cutoff.min(days_ago(3.0))))
            .for_each(|file| _ = std::fs::remove_file(file));

        let mut in_use = HashSet::new();
        for sweep in self.store.sweeps_in_use(cutoff)? {
            in_use.extend(
                self.store
                    .inputs(sweep)?
                    .trees
                    .into_iter()
                    .flat_map(|tree| [tree.id, tree.base])
                    .map(|id| self.state.sources().join(id)),
            );
        }
        // A tree that was touched today may belong to a sweep that is being submitted.
        let unused = host::entries(&self.state.sources())
            .into_iter()
            .filter(|tree| !in_use.contains(tree) && is_older(tree, days_ago(1.0)));
        unused.for_each(|tree| self.janitor.remove(tree));
        Ok(Pruned { logs, directories })
    }

    /// A bug is open while it is some cell's last conclusive result. Each keeps its latest directory.
    fn directories_of_open_bugs(&self) -> Result<HashSet<PathBuf>> {
        let mut latest: HashMap<String, (SweepId, PathBuf)> = HashMap::new();
        let mut toolchains = Toolchains::new();
        let mut failing = Vec::new();
        for matrix in self.store.matrix_names()? {
            let all = self.store.baselines(&matrix, SweepId(u32::MAX))?.into_iter();
            failing.extend(all.filter(|last| last.outcome.is_failure()).map(|last| last.place));
        }
        for (sweep, cells) in failing.into_iter().into_group_map() {
            let inputs = self.store.inputs(sweep)?;
            for cell in cells {
                let result = self.store.cell(sweep, cell, &mut toolchains)?;
                let dir = inputs.cell_dir(cell, result.restart);
                for finding in result.findings() {
                    if latest.get(&finding.signature).is_none_or(|(earlier, _)| *earlier < sweep) && dir.exists() {
                        latest.insert(finding.signature.clone(), (sweep, dir.clone()));
                    }
                }
            }
        }
        Ok(latest.into_values().map(|(_, dir)| dir).collect())
    }
}

//! Removes directories in the background, since a build tree on Lustre takes a while.

use super::core::Shared;
use crate::host;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

pub struct Janitor {
    /// A directory, and whether what is in it goes too.
    chores: mpsc::Sender<(PathBuf, bool)>,
    pending: Arc<AtomicUsize>,
    /// It removes nothing outside these: a copy of a state names the original's directories.
    roots: Vec<PathBuf>,
}

impl Janitor {
    pub fn start(shared: Arc<Shared>, roots: Vec<PathBuf>) -> Janitor {
        let (chores, inbox) = mpsc::channel::<(PathBuf, bool)>();
        let pending = Arc::new(AtomicUsize::new(0));
        let left = pending.clone();
        std::thread::spawn(move || {
            for (dir, whole) in inbox {
                if std::fs::remove_dir(&dir).is_err() && whole {
                    host::remove_tree(&dir);
                }
                if left.fetch_sub(1, Ordering::AcqRel) == 1 {
                    shared.stirred.send_replace(());
                }
            }
        });
        Janitor { chores, pending, roots }
    }

    fn add(&self, dir: PathBuf, whole: bool) {
        if self.roots.iter().any(|root| dir.starts_with(root)) {
            self.pending.fetch_add(1, Ordering::AcqRel);
            let _ = self.chores.send((dir, whole));
        }
    }

    pub fn remove(&self, dir: PathBuf) {
        self.add(dir, true);
    }

    pub fn remove_if_empty(&self, dir: PathBuf) {
        self.add(dir, false);
    }

    pub fn is_idle(&self) -> bool {
        self.pending.load(Ordering::Acquire) == 0
    }
}

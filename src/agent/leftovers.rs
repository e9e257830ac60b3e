//! Clears away what a failed job left, so that running it again is a fair test.
//!
//! A stamp or a half-made object would let a steady failure pass the second time, and be called flaky.

use crate::host;
use crate::source::products;
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The first byte of each entry in a job's list.
const MADE: u8 = b'+';
const REWRITTEN: u8 = b'~';

/// The paths in a directory, relative to it.
pub struct Listing(HashSet<PathBuf>);

/// Visits what is below `root`, and goes into a directory only if `visit` says so.
fn walk(root: &Path, below: &Path, visit: &mut dyn FnMut(&Path) -> bool) {
    for entry in fs::read_dir(root.join(below)).into_iter().flatten().flatten() {
        let path = below.join(entry.file_name());
        if visit(&path) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(root, &path, visit);
        }
    }
}

impl Listing {
    pub fn of(dir: Option<&Path>) -> Listing {
        let mut paths = HashSet::new();
        dir.into_iter().for_each(|dir| walk(dir, Path::new(""), &mut |path| paths.insert(path.to_owned())));
        Listing(paths)
    }
}

/// One job's share of a cell's directory.
pub struct Leftovers<'a> {
    pub dir: &'a Path,
    /// Where the files of the first failed run are kept.
    pub aside: PathBuf,
    pub job: (u32, u32),
}

impl Leftovers<'_> {
    fn list(&self) -> PathBuf {
        self.aside.join(format!(".made-{}-{}", self.job.0, self.job.1))
    }

    /// Notes the new files and the rewritten binaries, for the agent that runs the job again. Any other
    /// file that was edited may be an input, such as a `config.h`, which must stay newer than its objects.
    pub fn note(&self, before: &Listing, started: SystemTime) -> Result<()> {
        let is_fresh = |file: fs::Metadata| file.is_file() && file.modified().is_ok_and(|time| time >= started);
        let is_rewritten = |path: &Path| path.symlink_metadata().is_ok_and(is_fresh) && products::is_binary(path);
        let mut made = Vec::new();
        walk(self.dir, Path::new(""), &mut |path| {
            let is_old = before.0.contains(path);
            if !is_old || is_rewritten(&self.dir.join(path)) {
                made.extend([&[if is_old { REWRITTEN } else { MADE }], path.as_os_str().as_bytes(), b"\0"].concat());
            }
            is_old
        });
        if !made.is_empty() {
            host::private_dir(&self.aside)?;
            fs::write(self.list(), made)?;
        }
        Ok(())
    }

    /// Takes the new files out of the directory, and dates the rewritten ones back. Those of the first run are kept.
    pub fn clear(&self) -> Result<()> {
        let made = match fs::read(self.list()) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
            made => made?,
        };
        for (how, path) in made.split(|byte| *byte == 0).filter_map(<[u8]>::split_first) {
            let path = OsStr::from_bytes(path);
            let (from, to) = (self.dir.join(path), self.aside.join(path));
            // Another shard's list may have had it too.
            let Ok(metadata) = from.symlink_metadata() else { continue };
            if *how == REWRITTEN {
                products::date_back(&from)?;
            } else if to.symlink_metadata().is_err() {
                host::private_dir(to.parent().unwrap_or(&self.aside))?;
                fs::rename(&from, to).with_context(|| format!("cannot move {} aside", from.display()))?;
            } else if metadata.is_dir() {
                host::remove_tree(&from);
            } else {
                fs::remove_file(from)?;
            }
        }
        Ok(fs::remove_file(self.list())?)
    }

    /// Marks the directory of a whole run as one that failed.
    pub fn mark(&self) -> Result<()> {
        Ok(fs::write(self.dir.join(FAILED), "")?)
    }

    /// Makes way for a whole new run. The directory of the first that failed is kept.
    pub fn clear_all(&self) {
        let is_wanted = fs::remove_file(self.dir.join(FAILED)).is_ok() && !self.aside.exists();
        if !(is_wanted && fs::rename(self.dir, &self.aside).is_ok()) {
            host::remove_tree(self.dir);
        }
    }
}

const FAILED: &str = ".floe-failed";

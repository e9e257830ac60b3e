//! A cell's directory: making it, and reading the results that a job wrote there.

use crate::classify::Files;
use crate::{host, source};
use anyhow::{Context, Result, ensure};
use std::collections::HashSet;
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const MAX_FILE: u64 = 256 << 20;

/// Makes the directory for a cell's first stage, whose shards may all try at once.
pub fn create(dir: &Path, tree: Option<&Path>) -> Result<()> {
    match tree {
        None => host::private_dir(dir),
        Some(tree) => {
            host::publish_dir(dir, |draft| source::copy_to(tree, draft)).map(drop).context("cannot copy the source")
        }
    }
}

pub fn find(dir: &Path) -> Result<()> {
    ensure!(dir.is_dir(), "the cell's directory {} is not there; every pool must see `workdir`", dir.display());
    Ok(())
}

pub struct ResultFiles<'a> {
    dir: &'a Path,
    globs: Vec<String>,
    /// What matched before the job, since a result from the source or an earlier stage is not its own.
    stale: HashSet<Stamp>,
}

type Stamp = (PathBuf, i64, i64, u64);

impl<'a> ResultFiles<'a> {
    pub fn before_the_job(dir: &'a Path, globs: Vec<String>) -> ResultFiles<'a> {
        let mut files = ResultFiles { dir, globs, stale: HashSet::new() };
        files.stale = files.matching().collect();
        files
    }

    fn matching(&self) -> impl Iterator<Item = Stamp> {
        let patterns =
            self.globs.iter().map(|glob| Path::new(&glob::Pattern::escape(&self.dir.to_string_lossy())).join(glob));
        let paths = patterns.filter_map(|pattern| glob::glob(&pattern.to_string_lossy()).ok()).flatten().flatten();
        paths.filter_map(|path| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((path, metadata.ctime(), metadata.ctime_nsec(), metadata.len()))
        })
    }
}

impl Files for ResultFiles<'_> {
    fn results(&self) -> Vec<PathBuf> {
        let fresh = self.matching().filter(|stamp| !self.stale.contains(stamp));
        fresh.map(|(path, ..)| path.strip_prefix(self.dir).unwrap_or(&path).to_owned()).collect()
    }

    fn read(&self, path: &Path) -> Option<Vec<u8>> {
        let (path, mut bytes) = (self.dir.join(path), Vec::new());
        path.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE)?;
        std::fs::File::open(path).ok()?.take(MAX_FILE).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

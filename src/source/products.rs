//! The compiled files in a tree. One that `make` finds up to date would give a green cell that never
//! used its compiler.

use crate::host;
use anyhow::Result;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// To make, a time of zero would mean that the file is missing.
fn long_ago() -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1)
}

/// Whether a file is an object, a program, a library or bitcode.
pub fn is_binary(path: &Path) -> bool {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(8).read_to_end(&mut start)).is_ok()
        && [&b"\x7fELF"[..], b"!<arch>", b"BC\xc0\xde"].iter().any(|magic| start.starts_with(magic))
}

/// Makes a file older than any that it was made from.
pub fn date_back(path: &Path) -> io::Result<()> {
    File::open(path)?.set_modified(long_ago())
}

/// Each regular file below a directory, and whether it is dated back.
fn files(dir: &Path) -> Box<dyn Iterator<Item = (PathBuf, bool)>> {
    Box::new(host::entries(dir).into_iter().flat_map(|path| match path.symlink_metadata() {
        Ok(found) if found.is_dir() && !path.ends_with(".git") => files(&path),
        Ok(found) if found.is_file() => Box::new([(path, found.modified().ok() == Some(long_ago()))].into_iter()),
        _ => Box::new(std::iter::empty()),
    }))
}

/// Dates back every binary and Fortran module, and gives their paths in the tree.
pub fn date_all_back(tree: &Path) -> Result<Vec<PathBuf>> {
    let is_module = |path: &Path| path.extension().is_some_and(|extension| extension == "mod" || extension == "smod");
    let compiled = files(tree).map(|(path, _)| path).filter(|path| is_module(path) || is_binary(path));
    let mut dated = Vec::new();
    for path in compiled {
        date_back(&path)?;
        dated.push(path.strip_prefix(tree)?.to_owned());
    }
    Ok(dated)
}

/// A binary that came with the source, and has not been made again.
pub fn an_old_binary(tree: &Path) -> Option<String> {
    let (path, _) = files(tree).find(|(path, is_old)| *is_old && is_binary(path))?;
    Some(path.strip_prefix(tree).ok()?.to_string_lossy().into_owned())
}

pub fn has_new_binary(tree: &Path) -> bool {
    files(tree).any(|(path, is_old)| !is_old && is_binary(&path))
}

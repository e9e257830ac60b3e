//! Copies a directory of source without the builds that were done in it.

use super::products;
use crate::host;
use crate::model::{count, is_source_file};
use anyhow::Result;
use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::{ffi::OsStrExt, fs::PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// Fills `to`, and gives the digest of its contents.
pub fn take(
    from: &Path,
    to: &Path,
    shunned: &[PathBuf],
    ignored: &HashSet<PathBuf>,
    notes: &mut Vec<String>,
) -> Result<String> {
    // These remember the compiler, and the directory, of an earlier build.
    let is_cache = |path: &Path| {
        path.ends_with("CMakeCache.txt") || path.ends_with("CMakeFiles") || path.ends_with("config.cache")
    };
    host::copy_tree(from, to, &|path| {
        !shunned.iter().any(|dir| dir == path) && !ignored.contains(path) && !is_cache(path)
    })?;
    let left_out = ignored.iter().filter(|path| !shunned.iter().any(|dir| dir.starts_with(path)));
    if let Some(example) = left_out.clone().min().and_then(|path| path.strip_prefix(from).ok()) {
        notes.push(format!(
            "the copy of the source leaves out {} that git ignores, such as {}",
            count(left_out.count(), "path"),
            example.display()
        ));
    }
    let mut hasher = blake3::Hasher::new();
    settle(from, to, Path::new(""), &mut hasher)?;
    let compiled = products::date_all_back(to)?;
    if let Some(example) = compiled.first() {
        let files = count(compiled.len(), "compiled file");
        notes.push(format!(
            "the source holds {files}, such as {}, dated back so that make rebuilds them",
            example.display()
        ));
    }
    Ok(hasher.finalize().to_hex()[..12].to_owned())
}

/// Hashes one directory of the copy, dates its sources to the present, and mends its links.
fn settle(original: &Path, root: &Path, below: &Path, hasher: &mut blake3::Hasher) -> Result<()> {
    for path in host::entries(&root.join(below)) {
        let (relative, metadata) = (path.strip_prefix(root)?, path.symlink_metadata()?);
        if relative == Path::new(".git") {
            // Only its commit matters: git rewrites the index even when it just looks.
            hasher.update(&fs::read(path.join("logs/HEAD")).unwrap_or_default());
            continue;
        }
        hasher.update(relative.as_os_str().as_bytes()).update(&[0]);
        if metadata.is_dir() {
            settle(original, root, relative, hasher)?;
        } else if metadata.is_symlink() {
            let target = relink(original, relative).unwrap_or(fs::read_link(&path)?);
            fs::remove_file(&path)?;
            std::os::unix::fs::symlink(&target, &path)?;
            hasher.update(target.as_os_str().as_bytes());
        } else {
            let file = File::open(&path)?;
            if is_source_file(&relative.to_string_lossy()) {
                // Newer than whatever else was made of it, such as a stamp.
                file.set_modified(SystemTime::now())?;
            }
            let executable = u8::from(metadata.permissions().mode() & 0o100 != 0);
            hasher.update(&[executable]).update(&metadata.len().to_le_bytes()).update_reader(file)?;
        }
    }
    Ok(())
}

/// Where a link must point from a copy: into the copy if it led into the source, and else to
/// the same place as before.
fn relink(original: &Path, link: &Path) -> Option<PathBuf> {
    let target = original.join(link).canonicalize().ok()?;
    Some(match target.strip_prefix(original) {
        Ok(inside) => link.ancestors().skip(2).map(|_| Path::new("..")).chain([Path::new("."), inside]).collect(),
        Err(_) => target,
    })
}

//! Files that only their owner may read, and trees of them.

use anyhow::{Context, Result};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

pub fn private_dir(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .with_context(|| format!("cannot create {}", path.display()))
}

/// Durably replaces a 0600 file, so that a reader sees all of the old or all of the new.
pub fn write_private(path: &Path, bytes: &[u8]) -> Result<()> {
    let dir = path.parent().context("a file needs a directory")?;
    private_dir(dir)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(dir)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(dir)?.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Fills a directory under another name, and then gives it its own. Of several callers, even on
/// different hosts, exactly one succeeds and gets `true`. `fill` must leave it non-empty for that.
pub fn publish_dir(path: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<bool> {
    let draft = Draft::in_dir(path.parent().context("a directory needs a parent")?)?;
    fill(draft.path())?;
    draft.publish(path)
}

/// A directory that is removed unless it is published.
pub struct Draft(PathBuf);

impl Draft {
    pub fn in_dir(parent: &Path) -> Result<Draft> {
        let path = parent.join(format!(".draft-{}", super::random_hex(8)));
        private_dir(&path)?;
        Ok(Draft(path))
    }

    pub fn is_one(path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".draft-"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// `false` if there is one by that name already.
    pub fn publish(self, path: &Path) -> Result<bool> {
        match fs::rename(&self.0, path) {
            Ok(()) => Ok(true),
            Err(error) if matches!(error.kind(), io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists) => {
                Ok(false)
            }
            Err(error) => Err(error).with_context(|| format!("cannot create {}", path.display())),
        }
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        remove_tree(&self.0);
    }
}

/// Removes a tree if it can, even one in which a build left read-only directories.
pub fn remove_tree(path: &Path) {
    fn unlock(dir: &Path) {
        let _ = fs::set_permissions(dir, PermissionsExt::from_mode(0o700));
        let entries = fs::read_dir(dir).into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
            .for_each(|entry| unlock(&entry.path()));
    }
    let remove = || {
        fs::remove_dir_all(path)
            .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
    };
    if remove().is_err() {
        unlock(path);
        if let Err(error) = remove() {
            tracing::warn!("cannot remove {}: {error}", path.display());
        }
    }
}

/// The entries of a directory; none if it cannot be read.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Copies what is in `from` and passes `keep` into `to`, with modes, times and symbolic links.
pub fn copy_tree(from: &Path, to: &Path, keep: &dyn Fn(&Path) -> bool) -> Result<()> {
    for entry in fs::read_dir(from).with_context(|| format!("cannot read {}", from.display()))? {
        let entry = entry?;
        let (source, target, kind) = (entry.path(), to.join(entry.file_name()), entry.file_type()?);
        let failed = || format!("cannot copy {}", source.display());
        if !keep(&source) {
            continue;
        }
        if kind.is_dir() {
            fs::create_dir_all(&target).with_context(failed)?;
            copy_tree(&source, &target, keep)?;
        } else if kind.is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(&source)?, &target).with_context(failed)?;
        } else if kind.is_file() {
            copy_file(&source, &target).with_context(failed)?;
        }
    }
    Ok(())
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let (metadata, mut target) = (source.metadata()?, File::create_new(to)?);
    io::copy(&mut source, &mut target)?;
    target.set_permissions(PermissionsExt::from_mode(metadata.permissions().mode() & 0o777 | 0o200))?;
    target.set_modified(metadata.modified()?)
}

/// Whether other hosts may see the path.
pub fn is_on_network(path: &Path) -> bool {
    // NFS, Lustre, GPFS, BeeGFS, Ceph, PanFS, CIFS, SMB2 and AFS.
    const MAGIC: [u32; 9] = [
        0x6969,
        0x0bd0_0bd0,
        0x4750_4653,
        0x1983_0326,
        0x00c3_6400,
        0xaad7_aaea,
        0xff53_4d42,
        0xfe53_4d42,
        0x5346_414f,
    ];
    rustix::fs::statfs(path).is_ok_and(|stats| MAGIC.contains(&(stats.f_type as u32)))
}

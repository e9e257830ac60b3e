//! The directory of a static site, in which only floe's own files are ever replaced or removed.

use crate::host;
use crate::model::refuse;
use anyhow::{Context, Result};
use itertools::Itertools;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// It lists the files that floe wrote.
const MANIFEST: &str = ".floe-site";

pub struct Folder<'a> {
    dir: &'a Path,
    earlier: String,
    written: Mutex<BTreeSet<String>>,
}

impl Folder<'_> {
    pub fn open(dir: &Path) -> Result<Folder<'_>> {
        let (manifest, ends) = (dir.join(MANIFEST), ["html", "css", "js", "atom"]);
        let is_page = |path: &PathBuf| path.extension().is_some_and(|end| ends.iter().any(|own| end == *own));
        if let Some(file) = host::entries(dir).into_iter().find(is_page).filter(|_| !manifest.exists()) {
            let (dir, file) = (dir.display(), file.display());
            refuse!("{dir} holds pages that floe did not write, such as {file}; give a directory of its own");
        }
        let earlier = fs::read_to_string(&manifest).unwrap_or_default();
        // The list is there from the start, so that a run which is cut short leaves a directory that is still floe's.
        if let Err(error) = fs::create_dir_all(dir).and_then(|()| fs::write(manifest, &earlier)) {
            refuse!("cannot write in {}: {error}", dir.display());
        }
        Ok(Folder { dir, earlier, written: Mutex::default() })
    }

    pub fn put(&self, name: impl ToString, bytes: impl AsRef<[u8]>) -> Result<()> {
        let path = self.dir.join(name.to_string());
        self.written.lock().unwrap().insert(name.to_string());
        fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Removes the files of last time that were not written again, and gives the number of pages.
    pub fn close(self) -> Result<usize> {
        let written = self.written.into_inner().unwrap();
        let stale = self.earlier.lines().filter(|name| !written.contains(*name) && !name.contains('/'));
        stale.for_each(|name| _ = fs::remove_file(self.dir.join(name)));
        fs::write(self.dir.join(MANIFEST), written.iter().join("\n"))?;
        Ok(written.iter().filter(|name| name.ends_with(".html")).count())
    }
}

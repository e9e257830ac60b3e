//! Writes new files without harming what is there.

use crate::model::refuse;
use anyhow::{Context, Result};
use std::fs;
use std::io::Write;
use std::path::PathBuf;

pub struct NewFile {
    pub path: PathBuf,
    pub text: String,
    /// Whether several matrices use it, so that an equal copy is no obstacle.
    pub is_shared: bool,
}

/// Writes none of them if one is in the way.
pub fn create(files: &[NewFile], force: bool) -> Result<()> {
    let is_there =
        |file: &NewFile| file.is_shared && fs::read_to_string(&file.path).is_ok_and(|text| text == file.text);
    let files: Vec<_> = files.iter().filter(|file| !is_there(file)).collect();
    if let Some(file) = files.iter().find(|file| !force && file.path.symlink_metadata().is_ok()) {
        refuse!("{} exists; give --force to replace it, or --out to write elsewhere", file.path.display());
    }
    for NewFile { path, text, .. } in files {
        let dir = path.parent().map_or(Ok(()), fs::create_dir_all);
        let open = || fs::File::options().write(true).create(true).truncate(true).create_new(!force).open(path);
        match dir.and_then(|()| open()) {
            Ok(mut file) => {
                file.write_all(text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))?
            }
            Err(error) => refuse!("cannot create {}: {error}", path.display()),
        }
    }
    Ok(())
}

//! The ready matrices and agents files, compiled in so that the binary alone is enough.

use super::files::NewFile;
use crate::model::{refuse, suggestion};
use anyhow::Result;
use std::path::Path;

macro_rules! embed {
    ($dir:literal, $ending:literal: $($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../", $dir, "/", $name, $ending)))),*]
    };
}

type Files = &'static [(&'static str, &'static str)];

const MATRICES: Files =
    embed!("matrices", ".yaml": "demo", "frontier-canary", "frontier-mfc", "gcc-offload", "llvm-amdgpu");
const AGENTS: Files = embed!("agents", ".yaml": "frontier", "lumi");
const PROGRAMS: Files = embed!("matrices/programs", "":
    "dev_axpy.c",
    "dev_div128.c",
    "dev_int128.f90",
    "device_math.f90",
    "ice_array_reduction.c",
    "ice_class_pointer.f90",
    "nan_fastmath.c",
    "nan_reduction.f90",
    "saxpy.c",
    "saxpy.f90",
);

#[derive(Clone, Copy, serde::Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReadyKind {
    Matrix,
    Agents,
}

#[derive(serde::Serialize)]
pub struct Ready {
    pub name: &'static str,
    pub kind: ReadyKind,
    /// The comment that opens the file.
    pub about: &'static str,
    #[serde(skip)]
    text: &'static str,
}

impl Ready {
    pub fn all() -> Vec<Ready> {
        let each = |kind: ReadyKind, files: Files| {
            files.iter().map(move |(name, text)| {
                let about = text.lines().next().and_then(|line| line.strip_prefix("# ")).unwrap_or_default();
                Ready { name, kind, about: about.split(" See docs/").next().unwrap_or(about), text }
            })
        };
        each(ReadyKind::Matrix, MATRICES).chain(each(ReadyKind::Agents, AGENTS)).collect()
    }

    pub fn named(name: &str) -> Result<Ready> {
        match Ready::all().into_iter().find(|ready| ready.name == name) {
            Some(ready) => Ok(ready),
            None => {
                let help = suggestion(name, Ready::all().iter().map(|ready| ready.name));
                refuse!("there is no ready file `{name}`; {help}")
            }
        }
    }

    /// The file itself, and then the programs that it builds, beside it.
    pub fn files(&self, path: &Path) -> Vec<NewFile> {
        let programs = PROGRAMS.iter().filter(|_| self.text.contains("path: programs")).map(|(name, text)| NewFile {
            path: path.with_file_name("programs").join(name),
            text: (*text).to_owned(),
            is_shared: true,
        });
        let own = NewFile { path: path.to_owned(), text: self.text.to_owned(), is_shared: false };
        std::iter::once(own).chain(programs).collect()
    }
}

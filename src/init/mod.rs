//! The files that a new user starts from: a matrix for the project at hand, the ready files, and the manual page.
//!
//! A starter is made in three steps. `project` reads the directory, `on_path` or `in_modules` finds the
//! toolchains for its languages, and `starter` writes them down with the stages that `recipe` gives.

mod family;
mod files;
mod in_modules;
mod language;
mod makefile;
mod manual;
mod on_path;
mod project;
mod ready;
mod recipe;
mod starter;
mod toolchain;

pub use files::{NewFile, create};
pub use manual::manual;
pub use project::System;
pub use ready::{Ready, ReadyKind};
pub use starter::Starter;

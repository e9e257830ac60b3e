//! Plumbing for this machine: private files, processes and child commands. Imports only `model`.

mod command;
mod files;
mod process;
mod state_dir;

pub use command::*;
pub use files::*;
pub use process::*;
pub use state_dir::*;

//! Module commands, and the proof that they gave what was asked.

mod culprit;
mod modules;
mod probes;
mod proof;
mod queries;

pub use modules::{LoadError, ModuleSystem, USUAL_INIT_FILES};
pub use probes::has_probe;
pub use proof::{Prover, Request, changed_modules};
pub use queries::Queries;

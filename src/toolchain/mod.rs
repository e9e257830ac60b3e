//! Module commands, and the proof that they gave what was asked.

mod culprit;
mod modules;
mod probes;
mod proof;
mod queries;
mod upkeep;

pub use modules::{LoadError, ModuleSystem, USUAL_INIT_FILES};
pub use proof::{Prover, Request};
pub use queries::Queries;
pub use upkeep::Proven;

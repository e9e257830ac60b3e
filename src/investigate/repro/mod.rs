//! Writes a bundle that shows a bug without floe.
//!
//! The command's side (`bundle`, `script`, `readme`) submits jobs. Inside those, floe runs again
//! (`errand`, `capture`, `reduce`). The two sides meet in a directory that both can see.

mod bundle;
mod capture;
mod errand;
mod invocation;
mod marks;
mod readme;
mod reduce;
mod script;
mod secrets;
mod trace;

pub use bundle::repro;
pub use errand::{Step, errand};

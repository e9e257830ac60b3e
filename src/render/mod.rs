//! Reports and lists as text for a terminal. Everything reads without colour, in 100 columns.

mod bugs;
mod changes;
mod grid;
mod lists;
mod report;
mod text;

pub use lists::{findings, history, plan, status, sweeps};
pub use report::{Detail, report};
pub use text::{paint, safe};

//! Reports and lists as text for a terminal. Everything reads without colour, in 100 columns.

mod bugs;
mod changes;
mod grid;
mod life;
mod lists;
pub mod markdown;
mod report;
mod text;

pub use life::{bug_list, bug_lives};
pub use lists::{findings, history, plan, status, sweeps};
pub use report::{Detail, report};
pub use text::{paint, safe};

//! One set of documents in every format. Text for a terminal reads without colour, in 100 columns.

mod bugs;
mod changes;
mod feeds;
mod grid;
pub mod html;
mod issue;
mod layout;
mod life;
mod lists;
pub mod markdown;
mod report;
mod tables;
mod text;

pub use feeds::{atom, badge, message, metrics, slack};
pub use issue::markdown;
pub use life::{bug_list, bug_lives};
pub use lists::{findings, history, plan, status, sweeps};
pub use report::{Detail, report};
pub use tables::{csv, junit};
pub use text::{paint, safe};

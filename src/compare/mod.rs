//! Results to a report: changes, known failures, bugs, blame and flakiness. No I/O.

mod blame;
mod bugs;
mod change;
mod conditions;
mod differences;
mod flakiness;
mod known;
mod life;
mod pace;
mod relatives;
#[cfg(test)]
mod tests;
mod works;

pub use bugs::{bugs, is_bug};
pub use change::{Side, cell_report};
pub use flakiness::{Novelty, next_repetition, runs};
pub use known::entry_for;
pub use life::extent;
pub use pace::{HISTORY, is_worth_timing, shifts};
pub use relatives::Relatives;
pub use works::{toolchain_axes, works};

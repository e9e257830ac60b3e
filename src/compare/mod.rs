//! Results to a report: changes, known failures, bugs and their blame. No I/O.

mod blame;
mod bugs;
mod change;
mod differences;
mod known;
mod pace;
mod relatives;
#[cfg(test)]
mod tests;

pub use bugs::bugs;
pub use change::{Side, cell_report};
pub use pace::{HISTORY, is_worth_timing, shifts};
pub use relatives::Relatives;

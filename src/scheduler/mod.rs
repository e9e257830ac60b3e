//! Decides what runs where. A synchronous state machine: events and the time in, effects out.
//!
//! It has no I/O and no clock, so tests drive it in virtual time. After any batch of events, call
//! [`Scheduler::settle`] and carry out the effects. Times are seconds on one steady clock.

mod agents;
mod dispatch;
mod fleet;
mod planning;
mod queue;
#[cfg(test)]
mod simulation;
mod state;
#[cfg(test)]
mod tests;
mod waiting;

pub use agents::Standing;
pub use queue::{Again, CellProgress, Fate, Rests, SweepPlan};
pub use state::{Effect, Scheduler};

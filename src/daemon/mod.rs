//! The owner of a state directory: it carries out the scheduler's effects, serves the API, and
//! keeps the nightly clock.
//!
//! One thread, the `engine`, holds the store and the scheduler as the `core`. Everything else
//! sends it work, and hears back once that work is on disk.

mod agents;
mod api;
mod baselines;
mod bugs;
mod core;
mod engine;
mod history;
mod janitor;
mod launcher;
mod lifecycle;
mod lookup;
mod nightly;
mod overview;
mod patrol;
mod post;
mod progress;
mod prune;
mod reports;
mod reruns;
mod server;
mod sweeps;

pub use api::Admitted;
pub use lifecycle::{Options, await_succession, serve};
pub use server::accept;

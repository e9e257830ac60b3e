//! Pulls jobs from the daemon, runs each under a keeper, and delivers the results.
//!
//! One thread talks to the daemon (`courier`); one for each busy slot runs jobs (`job`); they meet
//! at the `board`.

mod board;
mod courier;
mod health;
mod job;
mod keeper;
mod leftovers;
mod link;
mod lookout;
mod shell;
mod spool;
mod variables;
mod verify;
mod workspace;

pub use courier::{Options, run};
pub use keeper::{KEEPER_NAME, keep};
pub use spool::Spool;

//! What crosses the wire, how the daemon is found, and the client. docs/api.md lists the calls.

mod client;
mod messages;
mod owner;
mod secrets;

pub use client::{CallError, Client};
pub use messages::*;
pub use owner::{Liveness, Owner, Tenure};
pub use secrets::Secrets;

//! The command line: arguments in, a call to the daemon, a renderer out.

mod args;
mod dispatch;
mod doctor;
mod exit;
mod inspect;
mod operate;
mod output;
mod session;
mod setup;
mod sweep;
mod watch;

pub use dispatch::main;

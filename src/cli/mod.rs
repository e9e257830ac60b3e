//! The command line: arguments in, a call to the daemon, a renderer out.

mod args;
mod dispatch;
mod doctor;
#[cfg(test)]
mod example_tests;
mod exit;
mod inspect;
mod investigate;
mod operate;
mod output;
mod publish;
mod setup;
mod sweep;
mod watch;

pub use dispatch::main;

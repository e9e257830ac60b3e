//! floe builds and tests a code across a matrix of compilers, and says what changed and why.
//! docs/architecture.md is the map.

mod agent;
mod classify;
mod cli;
mod compare;
mod daemon;
mod dashboard;
mod host;
mod init;
mod investigate;
mod matrix;
mod model;
mod protocol;
mod render;
mod scheduler;
mod session;
mod slurm;
mod source;
mod store;
mod submit;
#[cfg(test)]
mod testing;
mod toolchain;

fn main() -> std::process::ExitCode {
    if std::env::args_os().next().is_some_and(|name| name == agent::KEEPER_NAME) {
        return u8::from(agent::keep().is_err()).into();
    }
    cli::main()
}

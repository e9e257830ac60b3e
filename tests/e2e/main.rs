//! Tests of the built binary, against real compilers, real module systems and real Slurm.

mod bisect;
mod blame;
mod browser;
mod changes;
mod chromium;
mod cluster;
mod crashes;
mod daemon;
mod dashboard;
mod docs;
mod feeds;
mod flaky;
mod install;
mod notify;
mod ready;
mod reports;
mod repro;
mod results;
mod running;
mod served;
mod slurm;
mod soak;
mod sources;
mod structure;
mod support;
mod toolchain;

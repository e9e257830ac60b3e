//! Tests of the built binary, against real compilers, real module systems and real Slurm.

mod bisect;
mod blame;
mod changes;
mod cluster;
mod crashes;
mod daemon;
mod docs;
mod flaky;
mod install;
mod ready;
mod repro;
mod results;
mod running;
mod slurm;
mod soak;
mod sources;
mod support;
mod toolchain;

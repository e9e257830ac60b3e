//! Tests of the built binary, against real compilers, real module systems and real Slurm.

mod changes;
mod crashes;
mod daemon;
mod docs;
mod install;
mod ready;
mod results;
mod running;
mod slurm;
mod sources;
mod support;
mod toolchain;

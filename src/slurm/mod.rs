//! The only code that knows `sbatch`, `squeue`, `scancel` and Slurm's variables.

mod commands;
mod inside;

pub use commands::{Request, Slurm};
pub use inside::{is_slurm_variable, node_name, seconds_left, shape_steps, within_allocation};

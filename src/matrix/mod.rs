//! The two YAML formats, and the expansion of a matrix into cells.

mod agents_file;
mod expansion;
mod fields;
mod grid;
mod matrix_file;
mod notify;
mod schedule;
mod stages;
#[cfg(test)]
mod tests;
mod variables;
mod yaml;

pub use agents_file::read_agents;
pub use expansion::{Excluded, ModuleQueries, Plan};
pub use matrix_file::Matrix;

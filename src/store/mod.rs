//! SQLite, with compressed logs inside it. The only code that knows SQL.

mod cells;
mod database;
mod history;
mod live;
mod retention;
mod sweeps;

pub use cells::Toolchains;
pub use database::Store;
pub use history::{Located, Reach};

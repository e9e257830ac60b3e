//! SQLite, with compressed logs inside it. The only code that knows SQL.

mod cells;
mod database;
mod events;
mod history;
mod live;
mod retention;
mod sightings;
mod sweeps;

pub use cells::Toolchains;
pub use database::Store;
pub use events::Entry;
pub use history::{Baseline, Located, Reach};
pub use sightings::Sighting;

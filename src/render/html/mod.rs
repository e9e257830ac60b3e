//! The dashboard's pages. maud escapes whatever is put in them, and a content policy backs that up.

mod agents;
mod bug;
mod cell;
mod frame;
mod grid;
mod log;
mod overview;
mod parts;
mod plots;
mod site;
mod sweep;

pub use agents::agents;
pub use bug::{bug, bugs};
pub use cell::cell;
pub use frame::{ASSETS, POLICY, trouble};
pub use log::log;
pub use overview::{matrix, overview, sweeps};
pub use site::{Job, Page, Site, slug};
pub use sweep::sweep;

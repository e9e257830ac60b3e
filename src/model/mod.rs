//! The words that every other module speaks. No I/O, and no imports from the rest of floe.

mod agent;
mod axes;
mod env;
mod finding;
mod ids;
mod module_command;
mod outcome;
mod pools;
mod report;
mod result;
mod rule;
mod selector;
mod spec;
mod status;
mod sweep;
mod text;
mod version;

pub use agent::*;
pub use axes::*;
pub use env::*;
pub use finding::*;
pub use ids::*;
pub use module_command::*;
pub use outcome::*;
pub use pools::*;
pub use report::*;
pub use result::*;
pub use rule::*;
pub use selector::*;
pub use spec::*;
pub use status::*;
pub use sweep::*;
pub use text::*;
pub use version::*;

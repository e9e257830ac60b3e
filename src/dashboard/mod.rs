//! The pages, served on loopback or written as a static site. Either way it is a client of the API that only reads.

mod folder;
mod pages;
mod server;
mod site;

pub use server::serve;
pub use site::{Scope, feed, write_site};

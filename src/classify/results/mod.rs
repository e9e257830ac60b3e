//! Per-test results: a reader for each format, and the verdict on each test.

mod automake;
mod cime;
mod collection;
mod ctest;
mod junit;
mod mfc;
#[cfg(test)]
pub(super) mod tests;
mod weigh;

pub use collection::{Files, RawTests, TestReader, read_files};
pub use weigh::weigh;

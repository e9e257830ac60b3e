//! What the unit tests of several modules share.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same cases every time. `PROPTEST_CASES` asks for more, to fuzz.
pub fn seeded(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(cases);
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

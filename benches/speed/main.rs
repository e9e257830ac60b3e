//! `cargo bench [-- NAME...]`: each hot path beside its limit, in one run. docs/speed.md has the method.

#[path = "../../tests/e2e/chromium.rs"]
#[allow(dead_code)]
mod chromium;
mod classifying;
mod history;
mod jobs;
mod logs;
mod measure;
mod reading;
#[path = "../../tests/e2e/served.rs"]
#[allow(dead_code)]
mod served;
mod sources;
#[path = "../../tests/e2e/support.rs"]
#[allow(dead_code, unused_imports, unused_macros)]
mod support;

use measure::{BESIDE_LIMIT, heading};

/// A name, the programs that it needs, and its code.
type Benchmark = (&'static str, &'static [&'static str], fn());

/// Each table's title, its columns, and what fills it.
const TABLES: [(&str, &str, &[Benchmark]); 6] = [
    (
        "Running jobs",
        BESIDE_LIMIT,
        &[
            ("dispatch", &[], jobs::dispatch),
            ("reframe", &["reframe"], jobs::reframe),
            ("plan", &[], jobs::plan),
            ("slurm", &["slurmctld"], jobs::slurm),
            ("source", &["git"], sources::large_tree),
            ("bisect", &["git"], sources::bisect),
        ],
    ),
    ("Memory and idling", "Work | floe", &[("memory", &[], jobs::memory), ("fleet", &[], jobs::fleet)]),
    ("Classifying", BESIDE_LIMIT, &[("classify", &["rg"], classifying::beside_ripgrep)]),
    ("Reading", reading::COLUMNS, &[("reading", &["chromedriver"], reading::at_three_sizes)]),
    ("A million results", "Work | 1,000,000 results | 10,000 | Ratio", &[("million", &[], reading::million)]),
    ("Blame and long logs", BESIDE_LIMIT, &[("blame", &[], reading::blame), ("log", &[], reading::long_log)]),
];

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    for (title, columns, all) in TABLES {
        let chosen = all.iter().filter(|(name, ..)| wanted.is_empty() || wanted.iter().any(|word| word == name));
        for (place, (name, programs, run)) in chosen.enumerate() {
            if place == 0 {
                heading(title, columns);
            }
            match programs.iter().find(|program| !support::exists(program)) {
                Some(missing) => println!("| {name} | skipped: it needs {missing} |"),
                None => run(),
            }
        }
    }
}

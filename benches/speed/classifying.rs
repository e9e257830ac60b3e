//! The classifier beside ripgrep.

use crate::logs;
use crate::measure::*;
use crate::support::*;

pub fn beside_ripgrep() {
    let project = Project::new();
    project.write("patterns", &logs::PATTERNS.join("\n"));
    let sizes = logs::ALL.map(|(what, log)| (format!("100 MB: {what}"), log, 100_000_000));
    for (what, log, bytes) in sizes.into_iter().chain([("10 kB".to_owned(), logs::ALL[0].1, 10_000)]) {
        project.write("log", &log(bytes));
        let ripgrep = || seconds(project.program("rg").args(["-j1", "--no-unicode", "-c", "-f", "patterns", "log"]));
        compare(&what, || seconds(&mut project.command("classify log")), "`rg`", ripgrep);
    }
}

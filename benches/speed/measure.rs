//! Timing, and the rows that it prints.

use std::process::{Command, Stdio};
use std::time::Instant;

const ROUNDS: usize = 5;
pub const BESIDE_LIMIT: &str = "Work | floe | Beside | Ratio";

pub fn heading(title: &str, columns: &str) {
    println!("\n## {title}\n\n| {columns} |\n|{}", "---|".repeat(columns.split('|').count()));
}

pub fn timed<T>(work: impl FnOnce() -> T) -> f64 {
    let since = Instant::now();
    work();
    since.elapsed().as_secs_f64()
}

pub fn seconds(command: &mut Command) -> f64 {
    timed(|| {
        let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap();
        assert!(status.success(), "{command:?}: {status}");
    })
}

/// Runs `count` things in turns, and gives the median time of each.
pub fn medians(count: usize, rounds: usize, mut time: impl FnMut(usize) -> f64) -> Vec<f64> {
    let mut times = vec![Vec::new(); count];
    (0..rounds).for_each(|_| (0..count).for_each(|which| times[which].push(time(which))));
    times.iter_mut().for_each(|own| own.sort_by(f64::total_cmp));
    times.iter().map(|own| own[rounds / 2]).collect()
}

pub fn text(seconds: f64) -> String {
    match seconds {
        ..0.01 => format!("{:.1} ms", seconds * 1e3),
        ..1.0 => format!("{:.0} ms", seconds * 1e3),
        _ => format!("{seconds:.2} s"),
    }
}

pub fn print_beside(work: &str, limit: &str, times: &[f64]) {
    println!("| {work} | {} | {limit}{} | {:.2} |", text(times[0]), text(times[1]), times[0] / times[1]);
}

pub fn compare(work: &str, mut floe: impl FnMut() -> f64, limit: &str, mut other: impl FnMut() -> f64) {
    let times = medians(2, ROUNDS, |which| if which == 0 { floe() } else { other() });
    print_beside(work, &format!("{limit}: "), &times);
}

/// A matrix whose axes `a0`, `a1`... have these numbers of values.
pub fn grid(sizes: &[usize], stage: &str) -> String {
    let axis = |(index, size): (usize, &usize)| format!("  a{index}: {:?}\n", (0..*size).collect::<Vec<_>>());
    format!("axes:\n{}stages: [{{name: test, {stage}}}]", sizes.iter().enumerate().map(axis).collect::<String>())
}

/// A number from a file of a process.
pub fn field(pid: u64, file: &str, name: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok()).unwrap_or(0.0)
}

pub fn peak_mib(pid: u64) -> f64 {
    field(pid, "status", "VmHWM:") / 1024.0
}

//! What a failing log says that a passing one did not.

use super::captures::{essence, shortened};
use super::lines::clean_lines;
use itertools::Itertools;
use std::collections::HashSet;

const SHOWN: usize = 12;
/// The end of each log is compared, since that is where a failure shows.
const COMPARED: usize = 1 << 20;

/// The last lines of `log` that `good` lacks, once numbers and directories are set aside.
pub fn new_lines(log: &[u8], good: &[u8]) -> Vec<String> {
    let last = |log: &[u8], bytes: usize| clean_lines(&log[log.len().saturating_sub(bytes)..]);
    let familiar: HashSet<String> = last(good, 8 * COMPARED).iter().map(|line| essence(line)).collect();
    let lines = last(log, COMPARED);
    let novel = lines
        .iter()
        .rev()
        .map(|line| (essence(line), line))
        .filter(|(essence, _)| !essence.is_empty() && !familiar.contains(essence));
    let mut shown = novel
        .unique_by(|(essence, _)| essence.clone())
        .take(SHOWN)
        .map(|(_, line)| shortened(line.trim_end(), 300))
        .collect_vec();
    shown.reverse();
    shown
}

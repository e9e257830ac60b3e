//! Weighs a log's findings and the way the job ended.

use super::captures::{essence, shortened, signal_numbered, stem};
use super::scanner::Scan;
use crate::model::{
    Ending, Finding, Outcome, Overrun, Rank, StageKind, base_name, digest, duration_text, is_source_file,
};
use itertools::Itertools;
use regex::Regex;
use std::sync::LazyLock;

/// What the classifier knows of the job that wrote a log.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The stage or test, which tells apart failures that say nothing about themselves.
    pub place: &'a str,
    pub kind: Option<StageKind>,
    pub infra_exit: &'a [i32],
    pub ending: &'a Ending,
}

impl Scan {
    /// Every distinct finding, the first cause first. None means a pass.
    pub fn findings(&self, context: Context) -> Vec<Finding> {
        let Context { place, kind, ending, .. } = context;
        let failed = ending.exit != 0 || ending.timeout.is_some();
        let of_rank = |rank: Rank| {
            let counted =
                self.sightings.iter().filter(move |sighting| sighting.rank == rank && (failed || sighting.passing));
            counted.map(|sighting| {
                let mut finding = sighting.finding.clone();
                if sighting.bare {
                    finding.signature = digest([&finding.signature, place]);
                }
                finding
            })
        };
        let mut findings = Vec::new();
        if ending.timeout.is_none() && context.infra_exit.contains(&ending.exit) {
            let summary = format!("exit status {}, which the stage lists under infra_exit", ending.exit);
            findings.push(self.with_tail(Finding::plain(Outcome::Infra, summary, &[place])));
        }
        findings.extend(of_rank(Rank::Overriding).chain(of_rank(Rank::Cause)));
        if findings.is_empty() {
            // A job that hangs after one of its ranks has died failed for that reason.
            let explains_a_hang =
                |symptom: &Finding| matches!(symptom.outcome, Outcome::RuntimeCrash | Outcome::OutOfMemory);
            findings
                .extend(of_rank(Rank::Symptom).find(|symptom| ending.timeout.is_none() || explains_a_hang(symptom)));
        }
        findings.extend(ending.timeout.as_ref().map(|overrun| self.with_tail(timed_out(overrun, place, kind))));
        if findings.is_empty() && failed {
            let explained =
                by_status(context).map(|finding| self.with_tail(finding)).or_else(|| of_rank(Rank::LastResort).next());
            findings.push(explained.unwrap_or_else(|| self.unknown(context)));
        } else if findings.is_empty() {
            findings.extend(of_rank(Rank::LastResort).next());
        }
        findings.into_iter().unique_by(|finding| finding.signature.clone()).collect()
    }

    fn with_tail(&self, finding: Finding) -> Finding {
        let last = &self.tail[self.tail.len().saturating_sub(5)..];
        Finding { evidence: last.iter().map(|line| shortened(line, 600)).collect(), ..finding }
    }

    /// Unexplained failures are one bug if the same stage ends alike, with the same complaint.
    fn unknown(&self, context: Context) -> Finding {
        static COMPLAINT: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)error|fail|fatal|abort|cannot|unable|invalid").expect("a valid pattern")
        });
        let exit = context.ending.exit;
        let from_the_build_tool =
            |line: &&String| line.contains("***") && line.contains("make") || line.starts_with("ninja: ");
        let own = self.tail.iter().rev().filter(|line| !from_the_build_tool(line));
        let complaint = own.clone().find(|line| COMPLAINT.is_match(line)).or_else(|| own.clone().next());
        let signal = signal_numbered(exit.saturating_sub(128));
        let status = signal.map_or_else(|| format!("exit status {exit}"), |signal| format!("killed by {signal}"));
        let summary = match complaint {
            Some(line) => format!("{status}: {}", shortened(line.trim(), 200)),
            None => format!("{status}, with no readable output"),
        };
        let identity = [context.place, &status, &complaint.map(|line| essence(line)).unwrap_or_default()];
        let mut finding = self.with_tail(Finding::plain(Outcome::Unknown, summary, &identity));
        finding.facts.signal = signal.map(str::to_owned);
        finding
    }
}

fn by_status(Context { place, kind, ending, .. }: Context) -> Option<Finding> {
    let signal = signal_numbered(ending.exit.saturating_sub(128));
    let (outcome, summary) = match (ending.exit, signal) {
        (124, _) => (Outcome::Timeout, "exit status 124, as from `timeout`".to_owned()),
        (_, Some("SIGXCPU")) => (Outcome::Timeout, "its CPU time limit was reached".to_owned()),
        (_, Some("SIGKILL")) => (Outcome::OutOfMemory, "killed by SIGKILL, as when memory runs out".to_owned()),
        (_, Some(signal @ ("SIGTERM" | "SIGHUP" | "SIGINT" | "SIGXFSZ"))) => {
            (Outcome::Infra, format!("ended from outside, by {signal}"))
        }
        // In a build, the status alone does not say which program died.
        (_, Some(signal)) if signal != "SIGPIPE" && matches!(kind, None | Some(StageKind::Test)) => {
            (Outcome::RuntimeCrash, format!("killed by {signal}"))
        }
        _ => return None,
    };
    let outcome = if outcome == Outcome::Timeout && kind == Some(StageKind::Fetch) { Outcome::Infra } else { outcome };
    let mut finding = Finding::plain(outcome, summary, &[place, signal.unwrap_or_default()]);
    finding.facts.signal = signal.map(str::to_owned);
    Some(finding)
}

fn timed_out(overrun: &Overrun, place: &str, kind: Option<StageKind>) -> Finding {
    let is_source = |argument: &&String| !argument.starts_with('-') && is_source_file(argument);
    let busiest = overrun.running.first();
    let tool = busiest.and_then(|command| command.first()).map(|program| base_name(program));
    let file = busiest.and_then(|command| command.iter().skip(1).find(is_source));
    let mut summary = format!("timed out after {}", duration_text(overrun.seconds));
    summary.extend(tool.map(|tool| format!(" in {tool}")));
    summary.extend(file.map(|file| format!(" on {}", base_name(file))));
    // Which of many short commands the limit happened to cut is chance, and so no part of the bug.
    let stuck_on = file.filter(|_| overrun.stuck).map_or("", |file| stem(file));
    let outcome = if kind == Some(StageKind::Fetch) { Outcome::Infra } else { Outcome::Timeout };
    let mut finding = Finding::plain(outcome, summary, &[place, stuck_on]);
    finding.facts.tool = tool.map(str::to_owned);
    finding.facts.file = file.cloned();
    finding
}

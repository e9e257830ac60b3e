//! Runs the examples that rules carry.

use super::{Context, RuleSet, Scanner};
use crate::model::{Ending, Example, Finding, Outcome, Rule};
use std::collections::BTreeMap;

/// The version that examples are taken to have proven, for a rule that `contradicts` one.
const PROVEN: &str = "1.2.3";

pub(super) fn findings(rules: &RuleSet, rule: &Rule, example: &Example, log: &[u8]) -> Vec<Finding> {
    let proven: BTreeMap<_, _> = rule.contradicts.iter().map(|module| (module.clone(), PROVEN.to_owned())).collect();
    let passes = example.outcome.unwrap_or(rule.outcome) == Outcome::Pass;
    let ending = Ending { exit: example.exit.unwrap_or(if passes { 0 } else { 1 }), timeout: None };
    let mut scanner = Scanner::new(rules, example.kind);
    scanner.set_proven(&proven);
    scanner.feed(log);
    scanner.finish().findings(Context { place: "", kind: example.kind, infra_exit: &[], ending: &ending })
}

/// Says how the first example that fails differs from what it states.
pub fn check_examples(rules: &RuleSet, rule: &Rule) -> Result<(), String> {
    for (number, example) in (1..).zip(&rule.examples) {
        let findings = findings(rules, rule, example, example.log.as_bytes());
        let wrong = |what: String| Err(format!("example {number} gives {what}"));
        let (wanted, got) =
            (example.outcome.unwrap_or(rule.outcome), findings.first().map_or(Outcome::Pass, |first| first.outcome));
        let by =
            findings.iter().map(|finding| finding.rule.as_deref().unwrap_or("the exit status")).collect::<Vec<_>>();
        if got != wanted {
            return wrong(format!("{got} {by:?}, not {wanted}"));
        }
        let Some(first) = findings.first() else { continue };
        if example.outcome.is_none() && by[0] != rule.id {
            return wrong(format!("{got} by `{}`, not by this rule", by[0]));
        }
        if findings.len() != example.findings.unwrap_or(1) {
            return wrong(format!("{} findings: {by:?}", findings.len()));
        }
        let facts = serde_json::to_value(&first.facts).expect("facts have text keys");
        for (name, wanted) in &example.facts {
            let got = facts[name].as_str().map_or_else(|| facts[name].to_string(), str::to_owned);
            if got != *wanted {
                return wrong(format!("the {name} `{got}`, not `{wanted}`"));
            }
        }
    }
    Ok(())
}

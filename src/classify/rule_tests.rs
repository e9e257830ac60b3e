//! Holds every built-in rule to its examples, as written and as tools and terminals mangle them.

use super::examples::{check_examples, findings};
use super::ruleset::{BUILT_IN, RuleSet, check_rule};
use crate::model::{Example, Finding, Outcome, Rule};
use itertools::Itertools;
use std::sync::LazyLock;

pub(super) static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::new(&[]));

pub(super) fn examples() -> impl Iterator<Item = (&'static Rule, &'static Example)> + Clone {
    BUILT_IN.rules.iter().flat_map(|rule| rule.examples.iter().map(move |example| (rule, example)))
}

fn first(rule: &Rule, example: &Example, log: &str) -> Option<Finding> {
    findings(&RULES, rule, example, log.as_bytes()).into_iter().next()
}

fn assert_none(problems: impl Iterator<Item = String>) {
    let problems = problems.collect_vec();
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
}

#[test]
fn every_rule_is_valid_and_named_once() {
    let rules = &BUILT_IN.rules;
    assert_none(rules.iter().filter_map(|rule| Some(format!("{}: {}", rule.id, check_rule(rule).err()?))));
    assert_none(rules.iter().map(|rule| rule.id.clone()).duplicates());
    assert_none(
        rules.iter().flat_map(|rule| &rule.covers).filter(|id| rules.iter().all(|rule| rule.id != **id)).cloned(),
    );
    assert_none(rules.iter().filter(|rule| rule.examples.is_empty()).map(|rule| format!("{}: no example", rule.id)));
}

#[test]
fn every_rule_classifies_its_examples() {
    assert_none(
        BUILT_IN.rules.iter().filter_map(|rule| Some(format!("{}: {}", rule.id, check_examples(&RULES, rule).err()?))),
    );
}

#[test]
fn examples_share_a_signature_exactly_when_they_name_one_bug() {
    let named =
        examples().filter_map(|(rule, example)| Some((example.bug.as_ref()?, first(rule, example, &example.log)?)));
    assert_none(named.collect_vec().iter().array_combinations().filter_map(|[(a, first), (b, second)]| {
        let wrong = first.outcome == second.outcome && (a == b) != (first.signature == second.signature);
        wrong.then(|| format!("{a} ({}) and {b} ({})", first.summary, second.summary))
    }));
}

#[test]
fn no_rule_is_triggered_by_an_ordinary_log() {
    let ordinary = "[ 42%] Building Fortran object CMakeFiles/solver.dir/m_error_norms.f90.o
        cd /scratch/build && /opt/cray/pe/craype/2.7.34/bin/ftn -DUSE_MPI -I/opt/rocm-7.2.0/include/hipfort/amdgcn -O3 -hacc -c a.f90
        /usr/bin/clang++ -Werror=return-type -fopenmp --offload-arch=gfx90a -o solver a.o -lmpi
        ftn-6405 ftn: ACCEL S_RHS, File = m_rhs.f90, Line = 12
        A region starting at line 12 and ending at line 52 was placed on the accelerator.
        src/io.c:3:9: warning: unused variable 't' [-Wunused-variable]
        Time step 12 of 4000  Time/step= 1.5E-02"
        .split_whitespace()
        .collect::<String>()
        .replace('\'', "")
        .to_lowercase();
    assert_none(RULES.compiled().matchers.iter().flat_map(|matcher| {
        let common = matcher.literals().unwrap().iter().map(|literal| str::from_utf8(literal).unwrap());
        common
            .filter(|literal| literal.len() < 3 || ordinary.contains(literal))
            .map(|literal| format!("{}: `{literal}`", matcher.rule.id))
    }));
}

fn verdict(finding: Option<Finding>) -> (Outcome, String) {
    finding.map_or((Outcome::Pass, String::new()), |finding| (finding.outcome, finding.signature))
}

#[test]
fn decoration_changes_no_verdict() {
    type Decorate = fn(&str) -> String;
    let decorations: [(&str, Decorate); 4] = [
        ("colour", |line| format!("\x1b[1m{}\x1b[0m\n", line.replace(": ", ":\x1b[0m \x1b[01;31m"))),
        ("timestamps", |line| format!("2026-03-01T02:00:00.1234567Z {line}\n")),
        ("ranks", |line| format!(" 12: {line}\n")),
        ("CRLF", |line| format!("{line}\r\n")),
    ];
    assert_none(examples().cartesian_product(decorations).filter_map(|((rule, example), (name, decorate))| {
        let decorated: String = example.log.lines().map(decorate).collect();
        let same = verdict(first(rule, example, &example.log)) == verdict(first(rule, example, &decorated));
        (!same).then(|| format!("{} with {name}", rule.id))
    }));
}

/// Wraps as Python's Rich does in a panel: between words, and inside only those that fit no line.
fn boxed(line: &str, width: usize) -> String {
    let mut rows: Vec<String> = Vec::new();
    for word in line.replace('\t', "    ").split(' ') {
        match rows.last_mut().filter(|row| row.chars().count() + 1 + word.chars().count() <= width) {
            Some(row) => row.extend([" ", word]),
            None if word.is_empty() => rows.push(String::new()),
            None => rows.extend(word.chars().chunks(width).into_iter().map(String::from_iter)),
        }
    }
    rows.iter().map(|row| format!("│  {row:width$}  │\n")).collect()
}

fn folded(line: &str, width: usize) -> String {
    line.chars().chunks(width).into_iter().map(String::from_iter).join("\n") + "\n"
}

#[test]
fn a_line_that_is_full_by_chance_does_not_change_a_nan_s_signature() {
    let (rule, example) =
        examples().find(|(rule, example)| rule.outcome == Outcome::RuntimeNan && example.outcome.is_none()).unwrap();
    let after = |width: usize| {
        verdict(first(rule, example, &format!("{:.width$}\nenergy = NaN\n", "step done on node alpha ".repeat(9))))
    };
    (60..140).for_each(|width| assert_eq!(after(width), after(10), "{width}"));
}

/// Wrapping loses information, since a line may be full by chance: so this is a rate.
#[test]
fn wrapping_rarely_changes_the_verdict_on_a_compiler_crash() {
    let crashes = examples().filter(|(rule, example)| {
        matches!(example.outcome.unwrap_or(rule.outcome), Outcome::CompileIce | Outcome::DeviceLinkCrash)
    });
    type Wrap = fn(&str, usize) -> String;
    let wraps: [(&str, Wrap, usize); 3] = [("boxed", boxed, 74), ("folded", folded, 80), ("folded", folded, 120)];
    let cases = crashes.cartesian_product(wraps).collect_vec();
    let changed = cases.iter().filter_map(|((rule, example), (name, wrap, width))| {
        let wrapped: String = example.log.lines().map(|line| wrap(line, *width)).collect();
        let same = verdict(first(rule, example, &example.log)) == verdict(first(rule, example, &wrapped));
        (!same).then(|| format!("{} {name} at {width}:\n{wrapped}", rule.id))
    });
    let changed = changed.collect_vec();
    assert!(changed.len() * 25 <= cases.len(), "{} of {}:\n{}", changed.len(), cases.len(), changed.join("\n"));
}

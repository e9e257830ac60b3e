//! The built-in rules together with a user's own.

use super::matcher::Matcher;
use super::trigger::Trigger;
use crate::model::{Rule, digest, digest_of};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

macro_rules! rule_files {
    ($($name:literal),* $(,)?) => { &[$(include_str!(concat!("rules/", $name, ".yaml"))),*] };
}

/// Where several rules match a line, the first wins: so the more specific families come first.
const FILES: &[&str] = rule_files![
    "terms",
    "reloads",
    "drift",
    "system",
    "modules",
    "network",
    "slurm",
    "cce",
    "nvidia",
    "intel",
    "llvm",
    "gcc",
    "linkers",
    "configure",
    "nan",
    "gpu-runtime",
    "mpi",
    "runtime",
    "tests",
    "build-tools",
];

/// The code that applies the rules decides verdicts as much as they do.
const ENGINE: &[&str] = &[
    include_str!("captures.rs"),
    include_str!("lines.rs"),
    include_str!("matcher.rs"),
    include_str!("results/weigh.rs"),
    include_str!("scanner.rs"),
    include_str!("sieve.rs"),
    include_str!("trigger.rs"),
    include_str!("verdict.rs"),
    include_str!("view.rs"),
];

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleFile {
    #[serde(default)]
    pub terms: BTreeMap<String, String>,
    #[serde(default)]
    pub rules: Vec<Rule>,
}

impl RuleFile {
    pub fn read<'a>(texts: impl IntoIterator<Item = &'a str>) -> Result<RuleFile, serde_saphyr::Error> {
        let mut all = RuleFile::default();
        for text in texts {
            let file: RuleFile = serde_saphyr::from_str(text)?;
            all.terms.extend(file.terms);
            all.rules.extend(file.rules);
        }
        Ok(all)
    }
}

pub static BUILT_IN: LazyLock<RuleFile> =
    LazyLock::new(|| RuleFile::read(FILES.iter().copied()).expect("the built-in rules are tested"));

/// Cheap to make: nothing is compiled until there is a log to read.
pub struct RuleSet {
    id: String,
    own: Vec<Rule>,
    compiled: OnceLock<Compiled>,
}

pub(super) struct Compiled {
    pub matchers: Vec<Arc<Matcher>>,
    pub trigger: Trigger,
}

impl RuleSet {
    /// The user's rules, which must have passed [`check_rule`], come first. One that has the id of
    /// a built-in rule replaces it.
    pub fn new(own: &[Rule]) -> RuleSet {
        static BUILT_IN_ID: LazyLock<String> = LazyLock::new(|| digest(FILES.iter().chain(ENGINE)));
        RuleSet { id: digest([&*BUILT_IN_ID, &digest_of(&own)]), own: own.to_vec(), compiled: OnceLock::new() }
    }

    /// Equal for two sets only if they give every log the same verdict.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub(super) fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            // Shared, so that a process prepares each built-in rule once, however many sets it makes.
            static SHARED: LazyLock<Vec<Arc<Matcher>>> = LazyLock::new(|| BUILT_IN.rules.iter().map(matcher).collect());
            let kept = SHARED.iter().filter(|shared| self.own.iter().all(|own| own.id != shared.rule.id));
            let matchers: Vec<_> = self.own.iter().map(matcher).chain(kept.cloned()).collect();
            let literals = matchers.iter().enumerate().flat_map(|(index, matcher)| {
                let own = matcher.literals().expect("rules are checked before use");
                own.iter().map(move |literal| (literal.as_slice(), index))
            });
            Compiled { trigger: Trigger::new(literals), matchers }
        })
    }
}

fn matcher(rule: &Rule) -> Arc<Matcher> {
    Arc::new(Matcher::new(rule.clone(), &BUILT_IN.terms))
}

/// Says what is wrong with a rule's patterns.
pub fn check_rule(rule: &Rule) -> Result<(), String> {
    let matcher = matcher(rule);
    for pattern in matcher.patterns() {
        pattern.compile().map_err(|error| {
            let text = error.to_string();
            let reason = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("`{}` is not a regular expression: {reason}", pattern.source)
        })?;
    }
    let needs_text = || format!("`{}` needs some fixed ASCII text in each of its alternatives", rule.pattern);
    matcher.literals().map(drop).ok_or_else(needs_text)
}

//! Turns what a rule captured into facts, a summary and a signature.

use crate::model::{Facts, base_name};
use regex::Regex;
use std::{collections::BTreeMap, sync::LazyLock};

/// The text of each named group, with the first capture of a name winning.
#[derive(Default)]
pub struct Captures(BTreeMap<String, String>);

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| regex(r"\{([a-z_]+)\}"));

impl Captures {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Groups named `file_2` or `file_3` count as `file`, since a pattern can use a name only once.
    pub fn name_of(group: &str) -> &str {
        group.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('_')
    }

    pub fn offer(&mut self, name: &str, text: &str) {
        if !self.has(name) {
            self.0.insert(name.to_owned(), tidy(name, text.trim()));
        }
    }

    /// The first template whose names were all captured, filled in by `form`.
    fn fill(&self, templates: &[String], form: impl Fn(&str, &str) -> String) -> Option<String> {
        let complete = |template: &&String| PLACEHOLDER.captures_iter(template).all(|name| self.has(&name[1]));
        let value = |name: &regex::Captures| form(&name[1], &self.0[&name[1]]);
        Some(PLACEHOLDER.replace_all(templates.iter().find(complete)?, value).into_owned())
    }

    pub fn prose(&self, templates: &[String]) -> Option<String> {
        self.fill(templates, |name, text| if name == "file" { base_name(text) } else { text }.to_owned())
    }

    pub fn identity(&self, templates: &[String]) -> Option<String> {
        let filled = self.fill(templates, |name, text| match name {
            "file" => stem(text).to_owned(),
            "tool" => text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '-' || c == '.').to_owned(),
            "function" | "symbol" => KERNEL_SUFFIX.replace_all(text, "$name").into_owned(),
            "pass" | "code" | "line" | "test" => text.to_owned(),
            _ => essence(text),
        })?;
        Some(filled.split_whitespace().collect::<String>().to_lowercase())
    }

    pub fn facts(&self) -> Facts {
        let text = |name: &str| self.0.get(name).filter(|text| !text.is_empty()).cloned();
        Facts {
            tool: text("tool"),
            pass: text("pass"),
            function: text("function"),
            file: text("file"),
            line: self.get("line").and_then(|line| line.parse().ok()),
            symbol: text("symbol"),
            signal: text("signal"),
        }
    }
}

fn tidy(name: &str, text: &str) -> String {
    match name {
        "tool" => base_name(text),
        // CCE appends the module and the kernel's line.
        "function" => text.split('$').find(|part| !part.is_empty()).unwrap_or(text),
        "signal" => signal_named(text).unwrap_or(text),
        _ => text,
    }
    .to_owned()
}

/// Build tools add suffixes of their own: `a.F90`, `a.F90-pp.f90` and `a.F90.o` are one file.
pub fn stem(path: &str) -> &str {
    let name = base_name(path);
    name.split('.').next().unwrap_or(name)
}

/// What compilers add to the name of a routine when they outline or clone it.
static KERNEL_SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"^__omp_offloading_[0-9a-f]+_[0-9a-f]+_(?<name>.*)_l[0-9]+.*|\._omp_fn\..*|\.(?:part|isra|constprop|cold|omp_outlined).*|\$ck_L.*|_[0-9]+_gpu.*|__clone_.*",
    )
});

/// A message without what differs between two sightings of one bug: directories, addresses,
/// temporary names, numbers, quotes, spacing and case.
pub fn essence(message: &str) -> String {
    static NOISE: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r#"(?-u:\bcc[A-Za-z0-9]{6}\.|\btmp[.-]?\w{6,10}\b|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|AM|PM)\b)|[A-Za-z0-9_.+~@=-]*/[A-Za-z0-9_.+~@=/-]*/|(?-u:\b)(?:0x[0-9a-fA-F]+|[0-9a-f]{12,}|t[0-9]+)(?-u:\b)|[-+]?(?-u:\b)[0-9]+(?:\.[0-9]+)*(?:[eEdD][-+]?[0-9]+)?|\.cc?(?-u:\b)|[-+]?(?i-u:\bnan\b)|["'`]"#,
        )
    });
    NOISE.replace_all(message, "").split_whitespace().collect::<String>().to_lowercase()
}

const SIGNALS: [(i32, &str, &str); 14] = [
    (1, "SIGHUP", "hangup"),
    (2, "SIGINT", "interrupt"),
    (4, "SIGILL", "illegal instruction"),
    (5, "SIGTRAP", "trace"),
    (6, "SIGABRT", "abort"),
    (7, "SIGBUS", "bus error"),
    (8, "SIGFPE", "floating"),
    (9, "SIGKILL", "killed"),
    (11, "SIGSEGV", "seg"),
    (13, "SIGPIPE", "broken pipe"),
    (15, "SIGTERM", "terminated"),
    (24, "SIGXCPU", "cpu time limit"),
    (25, "SIGXFSZ", "file size limit"),
    (31, "SIGSYS", "bad system call"),
];

pub fn signal_numbered(number: i32) -> Option<&'static str> {
    SIGNALS.iter().find(|(n, ..)| *n == number).map(|(_, name, _)| *name)
}

/// Reads `11`, `SEGV`, `Segmentation fault`, or CCE's octal `013`.
fn signal_named(text: &str) -> Option<&'static str> {
    if let Ok(number) = i32::from_str_radix(text, if text.starts_with('0') { 8 } else { 10 }) {
        return signal_numbered(number);
    }
    let lower = text.to_lowercase();
    let known =
        |(_, name, words): &&(i32, &str, &str)| name[3..].eq_ignore_ascii_case(text) || lower.starts_with(words);
    SIGNALS.iter().find(known).map(|(_, name, _)| *name)
}

/// At most `limit` characters of a line, with the middle left out.
pub fn shortened(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    text.chars().take(limit / 2).chain(['…']).chain(text.chars().skip(length - limit / 2 + 1)).collect()
}

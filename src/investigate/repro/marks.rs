//! Patterns by which `grep` knows a bug, since the bundle's script cannot ask floe.

use crate::model::{Finding, ResultFormat};
use itertools::Itertools;
use regex::{Regex, RegexBuilder};

/// Where a line starts to say what went wrong, the most telling first.
const LEADS: [&str; 8] = [
    "internal compiler error",
    r"LLVM ERROR|Assertion|UNREACHABLE",
    r"undefined (?:hidden )?(?:reference|symbol)|unresolved symbol",
    // What comes before the value's name may be a host's, or a time.
    r"\b[a-z][a-z_ ]*[ =:(]*[-+]?\b(?:nan|inf|infinity)\b",
    r"^.*\b(?:nan|inf|infinity)\b",
    r"\berror\b.*\w",
    r"signal|segmentation|corrupt|abort",
    r"^\s*[^\s#]",
];

fn regex(pattern: &str) -> Option<Regex> {
    RegexBuilder::new(pattern).case_insensitive(true).build().ok()
}

/// An extended regular expression for a message, without what differs from run to run or version to version.
pub fn pattern(message: &str) -> String {
    let message = message.split('…').next().unwrap_or_default().split(", at ").next().unwrap_or_default().trim();
    let pieces = regex(
        r"(\S*/\S*)|(\s+)|([-+]?\b(?:0x[0-9a-f]+|t?\d[\d.]*(?:[ed][-+]?\d+)?)\b)|([-+]?\bnan\b)|([^ -~]|['`\x22])|(.)",
    )
    .expect("a valid pattern");
    let piece = |found: regex::Captures| match found.iter().skip(1).position(|group| group.is_some()) {
        Some(0) => "[^ ]*".to_owned(),
        Some(1) => "[[:space:]]+".to_owned(),
        Some(2) => "[-+.0-9a-fxt]+".to_owned(),
        Some(3) => "[-+]?nan".to_owned(),
        // Quotes follow the locale, and grep may see one as three bytes.
        Some(4) => ".{1,3}".to_owned(),
        _ if r".[\()*+?{|^$".contains(&found[0]) => format!(r"\{}", &found[0]),
        _ => found[0].to_owned(),
    };
    pieces.captures_iter(message).take(160).map(piece).collect()
}

/// All of them must be in an output. Each is in all of `outputs`, which are known to show the bug.
pub fn marks(finding: &Finding, outputs: &[&str]) -> Vec<String> {
    let is_sound = |pattern: &String| {
        !pattern.is_empty()
            && regex(pattern)
                .is_some_and(|own| outputs.iter().all(|output| output.lines().any(|line| own.is_match(line))))
    };
    let lines = finding.evidence.iter().filter(|line| !line.contains("Program arguments:")).collect_vec();
    let leads = LEADS.iter().filter_map(|lead| regex(lead)).collect_vec();
    let messages =
        leads.iter().cartesian_product(lines).filter_map(|(lead, line)| Some(&line[lead.find(line)?.start()..]));
    let facts = finding.facts.pass.iter().chain(&finding.facts.symbol).map(|fact| pattern(fact));
    messages.map(pattern).find(is_sound).into_iter().chain(facts.filter(is_sound)).unique().collect()
}

/// A line on which any of some tests fails. In JUnit, each case must have been put on one line.
pub fn failure_of(tests: &[String], format: ResultFormat) -> String {
    let literal = |text: &str| {
        let escaped = |c: char| match c {
            _ if r".[\()*+?{|^$".contains(c) => format!(r"\{c}"),
            '<' | '>' | '&' | '"' | '\'' if format == ResultFormat::Junit => "[^ ]+".to_owned(),
            _ => c.to_string(),
        };
        text.chars().map(escaped).collect::<String>()
    };
    let any = |names: &mut dyn Iterator<Item = &str>| format!("({})", names.unique().take(200).map(literal).join("|"));
    let whole = any(&mut tests.iter().map(String::as_str));
    match format {
        ResultFormat::Ctest => format!(r"Test +#[0-9]+: {whole} [. ]*[a-z ]*\*\*\*(Failed|Exception|Timeout)"),
        ResultFormat::Mfc => format!("UUID: {whole}"),
        ResultFormat::Cime => format!("^FAIL +{whole} "),
        ResultFormat::Automake => {
            let names = any(&mut tests.iter().map(|name| crate::model::base_name(name)));
            format!(r"^(FAIL|ERROR|XPASS): (.*/)?{names}([. ]|$)")
        }
        ResultFormat::Junit => {
            // floe's name for a test has its class in front, up to one of the dots.
            let ends =
                tests.iter().flat_map(|name| name.match_indices('.').map(|(at, _)| &name[at + 1..]).chain([&**name]));
            format!(r#"^<testcase[^>]* name=["']{}["'].*(<failure|<error|status="fail)"#, any(&mut { ends }))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Outcome;

    #[test]
    fn a_mark_knows_its_bug_in_another_version_and_no_other_bug() {
        for (evidence, again, other) in [
            (
                "a.f90:10:26: internal compiler error: in expand_mult, at expmed.c:3585",
                "b.f90:1:2: internal compiler error: in expand_mult, at expmed.cc:3600",
                "a.f90:10:26: internal compiler error: in fold, at expmed.c:3585",
            ),
            ("[node0451] residual = NaN", "[login7] residual = nan", "[node0451] residual = 1.0"),
            ("step 12: mean =     NaN", "step 7: mean = -nan", "step 12: mean = 1.5"),
            (
                "a.c:3:1: error: ‘x’ undeclared (first use)",
                "a.c:9:1: error: 'x' undeclared (first use)",
                "a.c:3:1: error: 'speed' undeclared (first use)",
            ),
            (
                "LLVM ERROR: Cannot select: t5: f64 = fpow t2, t4",
                "LLVM ERROR: Cannot select: 0x55d0: f64 = fpow t7, t9",
                "LLVM ERROR: Cannot select: t5: f64 = fexp t2",
            ),
        ] {
            let finding =
                Finding { evidence: vec![evidence.into()], ..Finding::plain(Outcome::Unknown, String::new(), &[]) };
            let [mark] = &marks(&finding, &[evidence])[..] else { panic!("not one mark for {evidence}") };
            let found = |text: &str| {
                let script =
                    format!("grep -aEiq -e {} <<<{}", crate::model::shell_word(mark), crate::model::shell_word(text));
                std::process::Command::new("bash").args(["-c", &script]).status().unwrap().success()
            };
            assert!(found(evidence) && found(again) && !found(other), "{mark}");
        }
    }
}

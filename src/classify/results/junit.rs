//! JUnit XML, as CTest, pytest, GoogleTest and pFUnit write it.

use super::collection::{Collection, Status};
use std::path::Path;

pub fn read(text: &str, path: &Path, tests: &mut Collection) {
    // Runners copy a test's control characters into the file, which XML forbids.
    let text =
        text.trim_start_matches('\u{feff}').replace(|c: char| c < ' ' && !c.is_ascii_whitespace() || c == '\x0c', "");
    let document = match roxmltree::Document::parse(&text) {
        Ok(document) => document,
        Err(error) => return tests.complain(format!("{} is not XML: {error}", path.display())),
    };
    // A suite that could not start has an error of its own, in place of its cases.
    let is_broken_suite = |node: &roxmltree::Node| {
        node.has_tag_name("testsuite") && node.children().any(|child| child.has_tag_name("error"))
    };
    for case in document.descendants().filter(|node| node.has_tag_name("testcase") || is_broken_suite(node)) {
        let name = case.attribute("name").unwrap_or_default();
        let name = match case.attribute("classname") {
            Some(class) if !class.is_empty() && class != name => format!("{class}.{name}"),
            _ => name.to_owned(),
        };
        let child = |tags: &[&str]| case.children().find(|child| tags.contains(&child.tag_name().name()));
        let (failure, skipped) = (child(&["failure", "error"]), child(&["skipped"]));
        let reason = failure.or(skipped).and_then(|node| node.attribute("message")).unwrap_or_default();
        let said = |words: &[&str]| words.iter().any(|word| reason.to_lowercase().starts_with(word));
        let status = match (failure, skipped, case.attribute("status")) {
            (Some(_), ..) if said(&["timeout", "timed out"]) => Status::TimedOut,
            (Some(_), ..) if said(&["segfault", "subprocess ", "illegal", "numerical", "bus error"]) => Status::Crashed,
            (Some(_), ..) | (.., Some("fail" | "failed")) => Status::Failed,
            (_, Some(_), _)
                if said(&["unable to find executable", "fixture dependency failed", "required files missing"]) =>
            {
                Status::Unfinished
            }
            (_, Some(_), _) | (.., Some("notrun" | "disabled" | "skipped")) => Status::Skipped,
            _ => Status::Passed,
        };
        let streams = case
            .children()
            .filter(|child| ["system-out", "system-err", "failure", "error"].contains(&child.tag_name().name()));
        let output: Vec<&str> =
            streams.flat_map(|stream| stream.children()).filter_map(|part| part.text()).chain([reason]).collect();
        tests.add_worst(&name, status, reason, output.join("\n").as_bytes());
    }
}

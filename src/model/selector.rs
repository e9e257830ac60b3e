//! Conditions on a cell's axes: `exclude`, `when` and `--only`.

use super::{Axes, Version};
use serde::{Deserialize, Serialize};
use std::cmp::Ordering;

/// Matches a cell when, on every axis it names, one of the choices matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selector(pub Vec<(String, Vec<Choice>)>);

impl Selector {
    pub fn matches(&self, cell: &Axes) -> bool {
        self.0.iter().all(|(axis, choices)| {
            cell.get(axis).is_some_and(|value| choices.iter().any(|choice| choice.matches(value)))
        })
    }
}

/// One value, or a version range such as `>=20, <21.0.2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Choice {
    text: String,
    bounds: Vec<Bound>,
}

#[derive(Clone, Debug, PartialEq)]
struct Bound {
    allowed: &'static [Ordering],
    prefix: String,
    version: Version,
}

const OPERATORS: [(&str, &[Ordering]); 7] = [
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("<=", &[Ordering::Less, Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("==", &[Ordering::Equal]),
    (">", &[Ordering::Greater]),
    ("<", &[Ordering::Less]),
    ("=", &[Ordering::Equal]),
];

impl Bound {
    fn parse(text: &str) -> Option<Bound> {
        let operator = OPERATORS.iter().find_map(|(sign, allowed)| Some((text.strip_prefix(sign)?, *allowed)));
        let (rest, allowed) = operator.unwrap_or((text, &[Ordering::Equal]));
        let (prefix, version) = Version::with_prefix(rest.trim())?;
        let plain = !prefix.contains(['<', '>', '=', ' ']);
        plain.then(|| Bound { allowed, prefix: prefix.to_owned(), version })
    }
}

impl Choice {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_range(&self) -> bool {
        OPERATORS.iter().any(|(sign, _)| self.text.starts_with(sign))
    }

    pub fn matches(&self, value: &str) -> bool {
        if self.text == value || self.bounds.is_empty() {
            return self.text == value;
        }
        Version::with_prefix(value).is_some_and(|(prefix, version)| {
            self.bounds.iter().all(|bound| {
                (bound.prefix.is_empty() || bound.prefix == prefix)
                    && bound.allowed.contains(&version.cmp_to_bound(&bound.version))
            })
        })
    }
}

impl TryFrom<String> for Choice {
    type Error = String;

    fn try_from(text: String) -> Result<Choice, String> {
        let mut choice = Choice { text, bounds: Vec::new() };
        if choice.is_range() {
            let bounds = choice.text.split(',').map(|bound| Bound::parse(bound.trim()));
            choice.bounds = bounds
                .collect::<Option<_>>()
                .ok_or_else(|| format!("`{}` is not a version range such as \">=20, <21.0.2\"", choice.text))?;
        } else {
            choice.bounds.extend(Bound::parse(&choice.text));
        }
        Ok(choice)
    }
}

impl From<Choice> for String {
    fn from(choice: Choice) -> String {
        choice.text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn choices_select_by_numeric_component() {
        for (choice, value, selected) in [
            ("21", "21.0.2", true),
            ("21", "210.0", false),
            ("25.1", "25.10", false),
            (">=20, <21.0.2", "21.0.0", true),
            (">=20, <21.0.2", "21.0.2", false),
            ("<=21", "21.0.2", true),
            (">21", "21.0.2", false),
            ("<7", "6.4.2", true),
            (">=12", "gcc-13", true),
            (">=gcc-12", "clang-19", false),
            (">=21", "default", false),
            ("acc", "acc", true),
            ("-O2", "-O3", false),
        ] {
            let matched = Choice::try_from(choice.to_owned()).unwrap().matches(value);
            assert_eq!(matched, selected, "{choice} on {value}");
        }
    }

    #[test]
    fn a_malformed_range_is_refused() {
        for text in [">=", ">=20 <21", "=>20", ">=20,", "<x"] {
            assert!(Choice::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}

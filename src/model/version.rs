//! Dotted version numbers.

use itertools::Itertools;
use std::cmp::Ordering;

/// Numeric components, compared one by one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(Vec<u64>);

impl Version {
    /// Reads digits and dots, and nothing else.
    pub fn parse(text: &str) -> Option<Version> {
        let component = |part: &str| part.bytes().all(|b| b.is_ascii_digit()).then(|| part.parse().ok())?;
        text.split('.').map(component).collect::<Option<_>>().map(Version)
    }

    /// Splits `gcc-12.2` into `gcc-` and 12.2.
    pub fn with_prefix(text: &str) -> Option<(&str, Version)> {
        let prefix = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        Some((prefix, Version::parse(&text[prefix.len()..])?))
    }

    /// The version that opens a text such as `6.4.2-120`.
    pub fn leading(text: &str) -> Option<Version> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        Version::parse(text[..end].trim_end_matches('.'))
    }

    /// Compares only as many components as `bound` has, so that 21.0.2 equals the bound 21.
    pub fn cmp_to_bound(&self, bound: &Version) -> Ordering {
        let padded = self.0.iter().chain(std::iter::repeat(&0));
        padded.take(bound.0.len()).cmp(&bound.0)
    }

    /// Whether the two are equal on the first `components` that both state.
    pub fn agrees_with(&self, other: &Version, components: usize) -> bool {
        self.0.iter().zip(&other.0).take(components).all(|(a, b)| a == b)
    }
}

/// Whether all the values are versions behind one common prefix. `default` may be among them.
pub fn is_version_axis<'a>(values: impl IntoIterator<Item = &'a str>) -> bool {
    let concrete = values.into_iter().filter(|value| *value != super::DEFAULT);
    matches!(concrete.map(|value| Some(Version::with_prefix(value)?.0)).all_equal_value(), Ok(Some(_)))
}

/// Orders values as versions where they are, and as text otherwise.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    (Version::with_prefix(a), a).cmp(&(Version::with_prefix(b), b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_compare_by_number() {
        assert!(natural_order("25.9", "25.10").is_lt());
        assert!(natural_order("gcc-9", "gcc-12").is_lt());
    }

    #[test]
    fn a_version_axis_has_one_prefix() {
        assert!(is_version_axis(["gcc-11", "gcc-12.2"]));
        assert!(is_version_axis(["19.0.0", "default"]));
        assert!(!is_version_axis(["gcc-11", "clang-19"]));
        assert!(!is_version_axis(["acc", "mp"]));
        assert!(!is_version_axis(["1..2"]));
    }
}

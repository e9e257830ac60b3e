//! A cell's value on each axis.

use indexmap::IndexMap;
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::{fmt, str::FromStr, sync::Arc};

/// The value that stands for whatever the module system picks.
pub const DEFAULT: &str = "default";

/// Names and values in the order of the matrix file. Values are text as typed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, schemars::JsonSchema)]
#[schemars(with = "IndexMap<String, String>")]
pub struct Axes(Vec<(Arc<str>, Arc<str>)>);

impl Axes {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(n, _)| *n == name).map(|(_, value)| value)
    }

    pub fn set(&mut self, name: &str, value: &str) {
        match self.0.iter_mut().find(|(n, _)| &**n == name) {
            Some(pair) => pair.1 = value.into(),
            None => self.0.push((name.into(), value.into())),
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> + Clone {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.iter().map(|(name, _)| name)
    }

    /// All the axes of several parts, in their order.
    pub fn joined<'a>(parts: impl IntoIterator<Item = &'a Axes>) -> Axes {
        Axes(parts.into_iter().flat_map(|part| part.0.iter().cloned()).collect())
    }

    /// What identifies the cell across sweeps, however the file orders its axes.
    pub fn key(&self) -> String {
        let mut key = String::new();
        for (name, value) in self.iter().sorted() {
            key.extend([name, "=", value, "\n"]);
        }
        key
    }

    /// Without some axes.
    pub fn without(&self, names: &[&str]) -> Axes {
        Axes(self.0.iter().filter(|(name, _)| !names.contains(&&**name)).cloned().collect())
    }

    /// Whether every value of `part` is here too.
    pub fn contains(&self, part: &Axes) -> bool {
        part.iter().all(|(name, value)| self.get(name) == Some(value))
    }
}

impl<N: Into<Arc<str>>, V: Into<Arc<str>>> FromIterator<(N, V)> for Axes {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        Axes(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.iter().format_with(",", |(name, value), f| f(&format_args!("{name}={value}")));
        f.pad(&pairs.to_string())
    }
}

/// Reads `axis=value,...`. A comma that no `name=` follows belongs to the value, as in `-Wl,-z`.
impl FromStr for Axes {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut pairs: Vec<(&str, String)> = Vec::new();
        for piece in text.split(',') {
            let pair = piece.split_once('=').filter(|(name, _)| super::is_variable_name(name.trim()));
            match (pair, pairs.last_mut()) {
                (Some((name, value)), _) => pairs.push((name.trim(), value.to_owned())),
                (None, Some((_, value))) => value.extend([",", piece]),
                (None, None) => return Err(format!("expected axis=value, not `{text}`")),
            }
        }
        match pairs.iter().map(|(name, _)| name).duplicates().next() {
            Some(name) => Err(format!("`{text}` gives the axis `{name}` twice")),
            None => Ok(pairs.into_iter().collect()),
        }
    }
}

impl Serialize for Axes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de> Deserialize<'de> for Axes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(IndexMap::<String, String>::deserialize(deserializer)?.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comma_inside_a_value_stays_there() {
        let axes: Axes = "ld=-Wl,-z,now,gpu=acc".parse().unwrap();
        assert_eq!(axes.iter().collect_vec(), [("ld", "-Wl,-z,now"), ("gpu", "acc")]);
    }

    #[test]
    fn the_key_ignores_the_order_of_axes() {
        let key = |text: &str| text.parse::<Axes>().unwrap().key();
        assert_eq!(key("a=1,b=2"), key("b=2,a=1"));
        assert_ne!(key("a=1,b=2"), key("a=2,b=1"));
    }
}

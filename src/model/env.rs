//! Environments, and the expansion of `$name` in text.

use super::Axes;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// Environment variables, which need not be UTF-8. It has no `Debug`, since it holds secrets.
#[derive(Clone, Default, PartialEq)]
pub struct Env(BTreeMap<OsString, OsString>);

impl Env {
    /// Reads the output of `env -0`.
    pub fn from_block(block: &[u8]) -> Env {
        let pairs = block.split(|b| *b == 0).filter_map(|entry| {
            let (name, value) = entry.split_at(entry.iter().position(|b| *b == b'=')?);
            Some((OsStr::from_bytes(name).to_owned(), OsStr::from_bytes(&value[1..]).to_owned()))
        });
        pairs.collect()
    }

    pub fn to_block(&self) -> Vec<u8> {
        self.iter()
            .flat_map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes(), b"\0"])
            .collect::<Vec<_>>()
            .concat()
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(OsStr::new(name))?.to_str()
    }

    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), value.into());
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// The variables whose names pass a test.
    pub fn only(&self, keep: impl Fn(&str) -> bool) -> Env {
        self.0.iter().filter(|(name, _)| keep(&name.to_string_lossy())).map(|(n, v)| (n.clone(), v.clone())).collect()
    }

    pub fn extend(&mut self, other: &Env) {
        self.0.extend(other.0.clone());
    }

    /// Expands names as a cell's axes first, and then as variables.
    pub fn expand(&self, text: &str, cell: &Axes) -> Result<String, String> {
        expand(text, |name| cell.get(name).or_else(|| self.get(name)))
            .map_err(|name| format!("`${name}` is not defined"))
    }
}

impl FromIterator<(OsString, OsString)> for Env {
    fn from_iter<I: IntoIterator<Item = (OsString, OsString)>>(pairs: I) -> Env {
        Env(pairs.into_iter().collect())
    }
}

impl Serialize for Env {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        base64_bytes::serialize(&self.to_block(), serializer)
    }
}

impl<'de> Deserialize<'de> for Env {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Env, D::Error> {
        Ok(Env::from_block(&base64_bytes::deserialize(deserializer)?))
    }
}

/// Bytes in JSON.
pub mod base64_bytes {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

pub fn is_variable_name(name: &str) -> bool {
    !name.is_empty() && !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(is_name_char)
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Replaces `$name` and `${name}`; `$$` is one dollar sign. Fails with the first undefined name.
pub fn expand<'a>(text: &str, mut lookup: impl FnMut(&str) -> Option<&'a str>) -> Result<String, String> {
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        done.push_str(before);
        let (name, after) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or(after)?,
            None => after.split_at(after.find(|c| !is_name_char(c)).unwrap_or(after.len())),
        };
        rest = after;
        if name.is_empty() {
            done.push('$');
            rest = after.strip_prefix('$').unwrap_or(after);
        } else {
            done.push_str(lookup(name).ok_or(name)?);
        }
    }
    Ok(done + rest)
}

/// The names that a text refers to.
pub fn names_in(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    let unclosed = expand(text, |name| {
        names.push(name.to_owned());
        Some("")
    });
    names.extend(unclosed.err());
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_expand_once() {
        let lookup = |name: &str| (name == "cce").then_some("$cce");
        assert_eq!(expand("cce/$cce ${cce}x $$cce 5$", lookup).unwrap(), "cce/$cce $ccex $cce 5$");
        assert_eq!(expand("$cce/$rocm", lookup).unwrap_err(), "rocm");
    }

    #[test]
    fn an_environment_keeps_newlines_and_raw_bytes() {
        let block = b"A=x=\ny\0B=\xff\0";
        let json = serde_json::to_string(&Env::from_block(block)).unwrap();
        assert_eq!(serde_json::from_str::<Env>(&json).unwrap().to_block(), block);
    }
}

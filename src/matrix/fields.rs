//! Reads typed values out of the YAML tree, and says what was expected where one is wrong.

use super::yaml::{Key, Mistake, Node, Value};
use crate::model::{Amount, suggestion};
use std::{ops::RangeInclusive, str::FromStr};

pub type Read<T> = Result<T, Mistake>;

/// A map whose keys are all known.
pub struct Fields<'a> {
    node: &'a Node,
    what: &'a str,
    entries: &'a [(Key, Node)],
}

impl Node {
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        self.place.mistake(message)
    }

    fn unexpected(&self, wanted: &str) -> Mistake {
        let found = match &*self.value {
            Value::Empty => "nothing".to_owned(),
            Value::Text(text) => format!("`{}`", text.lines().next().unwrap_or_default()),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "a map".to_owned(),
        };
        self.mistake(format!("expected {wanted}, found {found}"))
    }

    pub fn is_map(&self) -> bool {
        matches!(*self.value, Value::Map(_))
    }

    pub fn text(&self) -> Read<&str> {
        match &*self.value {
            Value::Text(text) => Ok(text),
            Value::Empty => Err(self.unexpected("a value").help("write \"\" for empty text")),
            _ => Err(self.unexpected("text").help("put it in quotes if it holds `: `, brackets or braces")),
        }
    }

    pub fn string(&self) -> Read<String> {
        self.text().map(str::to_owned)
    }

    /// The items of a list. One value needs no list.
    pub fn items(&self) -> &[Node] {
        match &*self.value {
            Value::Empty => &[],
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> Read<&[(Key, Node)]> {
        match &*self.value {
            Value::Empty => Ok(&[]),
            Value::Map(entries) => Ok(entries),
            _ => Err(self.unexpected("a map of `key: value`")),
        }
    }

    /// Keys that start with `x-` are free, as a place for anchors.
    pub fn fields<'a>(&'a self, what: &'a str, known: &[&str]) -> Read<Fields<'a>> {
        let entries = self.entries()?;
        match entries.iter().find(|(key, _)| !known.contains(&&*key.name) && !key.name.starts_with("x-")) {
            None => Ok(Fields { node: self, what, entries }),
            Some((key, value)) => {
                let cut_at_a_comma = matches!(*value.value, Value::Empty) && !crate::model::is_variable_name(&key.name);
                let help = match cut_at_a_comma {
                    true => "inside { }, a comma ends a value: put the value in quotes".to_owned(),
                    false => suggestion(&key.name, known.iter().copied()),
                };
                Err(key.place.mistake(format!("unknown key `{}` in {what}", key.name.escape_debug())).help(help))
            }
        }
    }

    pub fn number(&self, range: RangeInclusive<u32>) -> Read<u32> {
        let number = self.text().ok().and_then(|text| text.parse().ok()).filter(|number| range.contains(number));
        number.ok_or_else(|| self.unexpected(&format!("a whole number from {} to {}", range.start(), range.end())))
    }

    pub fn amount(&self, least: u32) -> Read<Amount> {
        match self.text() {
            Ok("all") => Ok(Amount::All),
            _ => self.number(least..=1_000_000).map(Amount::Count).map_err(|mistake| mistake.help("or write `all`")),
        }
    }

    pub fn flag(&self) -> Read<bool> {
        match self.text().map(str::to_lowercase).as_deref() {
            Ok("true" | "yes" | "on") => Ok(true),
            Ok("false" | "no" | "off") => Ok(false),
            _ => Err(self.unexpected("true or false")),
        }
    }

    /// In seconds. A bare number is refused: Slurm would read minutes, and most other tools seconds.
    pub fn duration(&self) -> Read<f64> {
        let text = self.text()?;
        let clock = text.split(':').map(|part| part.parse::<u32>().ok().map(f64::from)).collect::<Option<Vec<_>>>();
        let seconds = match clock.as_deref() {
            Some([hours, minutes, seconds]) => Some(hours * 3600.0 + minutes * 60.0 + seconds),
            // `M` would be months.
            _ => humantime::parse_duration(&text.to_lowercase()).ok().map(|duration| duration.as_secs_f64()),
        };
        let sane = seconds.filter(|seconds| *seconds > 0.0 && *seconds < 1e9);
        sane.ok_or_else(|| self.unexpected("a length of time").help("give it a unit, as in 30s, 90m, 1h30m or 2d"))
    }

    /// One of an enum's words.
    pub fn word<T: FromStr + strum::VariantNames>(&self, what: &str) -> Read<T> {
        let text = self.text()?;
        text.parse().map_err(|_| {
            self.mistake(format!("unknown {what} `{text}`")).help(suggestion(text, T::VARIANTS.iter().copied()))
        })
    }
}

impl<'a> Fields<'a> {
    /// A key with no value counts as left out.
    pub fn get(&self, name: &str) -> Option<&'a Node> {
        self.entries
            .iter()
            .find(|(key, node)| key.name == name && !matches!(*node.value, Value::Empty))
            .map(|(_, node)| node)
    }

    pub fn required(&self, name: &str) -> Read<&'a Node> {
        self.get(name).ok_or_else(|| {
            self.node.mistake(format!("{} needs `{name}`", self.what)).help(format!("add `{name}:` and its value"))
        })
    }

    pub fn optional<T>(&self, name: &str, read: impl FnOnce(&'a Node) -> Read<T>) -> Read<Option<T>> {
        self.get(name).map(read).transpose()
    }

    pub fn list<T>(&self, name: &str, read: impl FnMut(&'a Node) -> Read<T>) -> Read<Vec<T>> {
        self.get(name).map_or(&[][..], Node::items).iter().map(read).collect()
    }

    pub fn map(&self, name: &str) -> Read<&'a [(Key, Node)]> {
        self.get(name).map_or(Ok(&[]), Node::entries)
    }
}

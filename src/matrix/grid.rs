//! Reads `axes`, `include`, `exclude` and selectors.

use super::fields::Read;
use super::variables::variable_name;
use super::yaml::{Key, Node, Place};
use crate::model::{Axes, Choice, DEFAULT, Selector, Version, suggestion};
use itertools::Itertools;
use std::collections::HashSet;

const MAX_AXES: usize = 24;
const MAX_VALUE: usize = 1000;

pub(super) struct Grid {
    pub place: Place,
    pub groups: Vec<Group>,
    pub include: Vec<Axes>,
    pub exclude: Vec<Exclusion>,
}

/// One axis, or several that move together.
pub(super) struct Group {
    pub place: Place,
    /// For a group that the module system fills, one row that gives the axis its name.
    pub rows: Vec<Axes>,
    pub available: Option<(String, Option<Choice>)>,
}

pub(super) struct Exclusion {
    pub when: Selector,
    pub reason: String,
}

fn value(node: &Node) -> Read<&str> {
    match node.text()? {
        text if text.len() > MAX_VALUE || text.contains(char::is_control) => {
            Err(node.mistake(format!("an axis value must be one line of at most {MAX_VALUE} characters")))
        }
        text => Ok(text),
    }
}

fn choice(node: &Node) -> Read<Choice> {
    Choice::try_from(node.string()?).map_err(|problem| node.mistake(problem))
}

impl Group {
    fn read(key: &Key, node: &Node) -> Read<Group> {
        let single = |text: &str| Ok(Axes::from_iter([(variable_name(key, "an axis")?, text)]));
        if node.is_map() && node.entries()?.iter().any(|(key, _)| key.name == "available") {
            let fields = node.fields("an axis", &["available", "range"])?;
            let available = Some((fields.required("available")?.string()?, fields.optional("range", choice)?));
            return Ok(Group { place: node.place, rows: vec![single(DEFAULT)?], available });
        }
        let Some(first) = node.items().first() else {
            return Err(key
                .place
                .mistake(format!("the axis `{}` has no values", key.name))
                .help("list at least one, or remove the axis"));
        };
        let row = |item: &Node| {
            if !first.is_map() {
                return single(value(item)?);
            }
            let names =
                first.entries()?.iter().map(|(key, _)| variable_name(key, "an axis")).collect::<Read<Vec<_>>>()?;
            if names.is_empty() {
                return Err(item.mistake("this entry has no axes").help("write it as in `{cpe: 25.03, cce: 19.0.0}`"));
            }
            cell(item, "each entry of axes that move together", &names.iter().map(String::as_str).collect_vec())
        };
        let rows = node.items().iter().map(row).collect::<Read<Vec<_>>>()?;
        let mut seen = HashSet::new();
        match rows.iter().position(|row| !seen.insert(row)) {
            Some(i) => Err(node.items()[i].mistake(format!("`{}` is listed twice", rows[i])).help("remove one")),
            None => Ok(Group { place: key.place, rows, available: None }),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.rows[0].names()
    }
}

fn cell(node: &Node, what: &str, names: &[&str]) -> Read<Axes> {
    let fields = node.fields(what, names)?;
    names.iter().map(|name| Ok((*name, value(fields.required(name)?)?))).collect()
}

impl Exclusion {
    pub fn read(node: &Node, grid: &Grid) -> Read<Exclusion> {
        let (reason, terms): (Vec<_>, Vec<_>) =
            node.entries()?.iter().cloned().partition(|(key, _)| key.name == "reason");
        if terms.is_empty() {
            return Err(node
                .mistake("this would exclude every cell")
                .help("name an axis and a value, as in `{gpu: mp}`"));
        }
        let when = grid.selector(&terms)?;
        let stated = when
            .0
            .iter()
            .map(|(axis, choices)| format!("{axis}: {}", choices.iter().map(Choice::text).join(" or ")))
            .join(", ");
        Ok(Exclusion {
            reason: reason.first().map_or(Ok(format!("excluded by {{{stated}}}")), |(_, node)| node.string())?,
            when,
        })
    }
}

impl Grid {
    pub fn read(node: &Node) -> Read<Grid> {
        let groups = node.entries()?.iter().map(|(key, node)| Group::read(key, node)).collect::<Read<Vec<_>>>()?;
        let mut seen = HashSet::new();
        for (group, name) in groups.iter().flat_map(|group| group.names().map(move |name| (group, name))) {
            if !seen.insert(name) {
                return Err(group.place.mistake(format!("the axis `{name}` is defined twice")).help("keep one"));
            }
        }
        if !(1..=MAX_AXES).contains(&seen.len()) {
            return Err(node
                .mistake(format!("a matrix needs from 1 to {MAX_AXES} axes"))
                .help("write each as in `gpu: [acc, mp]`"));
        }
        Ok(Grid { place: node.place, groups, include: Vec::new(), exclude: Vec::new() })
    }

    pub fn names(&self) -> Vec<&str> {
        self.groups.iter().flat_map(Group::names).collect()
    }

    pub fn whole_cell(&self, node: &Node) -> Read<Axes> {
        cell(node, "an included cell", &self.names())
    }

    fn values<'a>(&'a self, axis: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        self.groups.iter().flat_map(|group| &group.rows).chain(&self.include).filter_map(move |row| row.get(axis))
    }

    /// The selector of an override. One that missed by a typo would let cells pass on the wrong recipe.
    pub fn strict_selector(&self, terms: &[(Key, Node)]) -> Read<Selector> {
        let selector = self.selector(terms)?;
        for ((axis, choices), (_, node)) in selector.0.iter().zip(terms) {
            for (choice, node) in choices.iter().zip(node.items()) {
                // A version that the axis lacks may yet be tried or installed, and any value may be left out for a while.
                let (text, is_met) = (choice.text(), self.values(axis).any(|value| choice.matches(value)));
                let help = suggestion(text, self.values(axis).unique());
                if !is_met
                    && text.len() > 1
                    && Version::with_prefix(text).is_none()
                    && !choice.is_range()
                    && help.starts_with("did")
                {
                    return Err(node.mistake(format!("the axis `{axis}` has no value `{text}`")).help(help));
                }
            }
        }
        Ok(selector)
    }

    pub fn selector(&self, terms: &[(Key, Node)]) -> Read<Selector> {
        let term = |(key, node): &(Key, Node)| {
            let axis = &key.name;
            if !self.names().contains(&&**axis) {
                return Err(key
                    .place
                    .mistake(format!("there is no axis `{axis}`"))
                    .help(suggestion(axis, self.names())));
            }
            if node.items().is_empty() {
                return Err(key
                    .place
                    .mistake(format!("no value is given for `{axis}`"))
                    .help("a range needs quotes, as in \">=21\""));
            }
            Ok((axis.clone(), node.items().iter().map(|item| self.choice(axis, item)).collect::<Read<_>>()?))
        };
        terms.iter().map(term).collect::<Read<_>>().map(Selector)
    }

    fn choice(&self, axis: &str, node: &Node) -> Read<Choice> {
        let (choice, values) = (choice(node)?, self.values(axis));
        let has_versions = values.clone().any(|value| value == DEFAULT || Version::with_prefix(value).is_some());
        if choice.is_range() && !has_versions {
            return Err(node
                .mistake(format!("`{axis}` has no versions for a range to select"))
                .help(suggestion("", values.unique())));
        }
        Ok(choice)
    }
}

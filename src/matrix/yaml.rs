//! YAML as a tree of text that remembers where each piece stood. The only code that knows the parser.
//!
//! It is built from the parser's events, so that no value is ever a number: `25.10` stays `25.10`.

use crate::model::BadInput;
use serde_saphyr::granit_parser::{Event, Marker, Parser, ScalarStyle};
use std::collections::{HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const MAX_BYTES: u64 = 8 << 20;
/// What a file may grow to once its aliases are followed, with each value counted as 16 bytes more.
const MAX_WEIGHT: usize = 32 << 20;
const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    line: usize,
    column: usize,
}

impl From<&Marker> for Place {
    fn from(marker: &Marker) -> Place {
        Place { line: marker.line(), column: marker.col() }
    }
}

#[derive(Debug)]
pub struct Mistake {
    pub place: Place,
    pub message: String,
    pub help: Option<String>,
}

impl Mistake {
    pub fn help(self, help: impl Into<String>) -> Mistake {
        Mistake { help: Some(help.into()), ..self }
    }
}

impl Place {
    pub fn mistake(self, message: impl Into<String>) -> Mistake {
        Mistake { place: self, message: message.into(), help: None }
    }
}

#[derive(Clone)]
pub struct Node {
    pub place: Place,
    pub value: Rc<Value>,
    weight: usize,
}

pub enum Value {
    /// Nothing at all, as after `key:`.
    Empty,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Key, Node)>),
}

#[derive(Clone)]
pub struct Key {
    pub place: Place,
    pub name: String,
}

/// A file's text, for quoting in messages.
pub struct Document {
    pub path: PathBuf,
    text: String,
}

impl Document {
    pub fn open(path: &Path) -> Result<Document, BadInput> {
        let mut text = String::new();
        let read = std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
        match read {
            Ok(length) if length as u64 > MAX_BYTES => {
                Err(BadInput(format!("{} is over the limit of 8 MiB", path.display())))
            }
            Ok(_) => Ok(Document::new(path, &text)),
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
                Err(BadInput(format!("{} is not UTF-8 text; save it again as UTF-8", path.display())))
            }
            Err(error) => Err(BadInput(format!("cannot read {}: {error}", path.display()))),
        }
    }

    pub fn new(path: &Path, text: &str) -> Document {
        Document { path: path.to_owned(), text: text.trim_start_matches('\u{feff}').to_owned() }
    }

    /// Resolves a path that is relative to this file.
    pub fn beside(&self, path: &str) -> PathBuf {
        let file = std::fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        file.parent().unwrap_or(Path::new("")).join(path)
    }

    pub fn read<T>(&self, decode: impl FnOnce(&Node) -> Result<T, Mistake>) -> Result<T, BadInput> {
        self.parse().and_then(|root| decode(&root)).map_err(|mistake| self.explain(mistake))
    }

    pub fn explain(&self, Mistake { place, message, help }: Mistake) -> BadInput {
        let number = place.line.clamp(1, self.text.lines().count().max(1));
        let skipped = place.column.saturating_sub(60);
        let line: String =
            self.text.lines().nth(number - 1).unwrap_or_default().chars().skip(skipped).take(100).collect();
        let (gutter, indent) = (" ".repeat(number.to_string().len()), " ".repeat(place.column - skipped));
        let (path, column, line) = (self.path.display(), place.column + 1, line.replace('\t', " "));
        let help = help.map(|help| format!("\n{gutter} = help: {help}")).unwrap_or_default();
        BadInput(format!(
            "{message}\n{gutter}--> {path}:{number}:{column}\n{number} | {line}\n{gutter} | {indent}^{help}"
        ))
    }

    fn parse(&self) -> Result<Node, Mistake> {
        let mut tree = Tree::default();
        for item in Parser::new_from_str(&self.text) {
            let (event, span) = item.map_err(|error| self.syntax_mistake(error.marker().into(), &error.info()))?;
            tree.take(event, (&span.start).into())?;
        }
        tree.root.ok_or_else(|| Place::default().mistake("the file is empty"))
    }

    fn syntax_mistake(&self, place: Place, problem: &str) -> Mistake {
        let line = self.text.lines().nth(place.line.saturating_sub(1)).unwrap_or_default();
        let help = match line {
            _ if line.trim_start_matches(' ').starts_with('\t') => "indent with spaces, not tabs",
            _ if self.text.contains('\u{a0}') => "the file holds a no-break space; replace it with a plain one",
            _ if self.text.starts_with("```") => "remove the lines of backticks around the YAML",
            _ => "check the indentation, and quote any value that starts with > or *, or holds `: `, a comma or braces",
        };
        place.mistake(format!("not valid YAML: {problem}")).help(help)
    }
}

#[derive(Default)]
struct Tree {
    /// The collections being read: place, anchor and items so far.
    open: Vec<(Place, usize, Vec<Node>)>,
    anchors: HashMap<usize, Node>,
    weight: usize,
    root: Option<Node>,
}

impl Tree {
    fn take(&mut self, event: Event, place: Place) -> Result<(), Mistake> {
        let (anchor, node) = match event {
            Event::Scalar { tag: Some(tag), .. } if !tag.is_yaml_core_schema() => {
                return Err(place.mistake("YAML reads a leading `!` as a tag").help("put the value in quotes"));
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                if value.contains('\0') {
                    return Err(place.mistake("a value cannot hold a NUL character"));
                }
                let empty = matches!(style, ScalarStyle::Plain { .. }) && (value.is_empty() || value == "~");
                let weight = 16 + value.len();
                self.weight += weight;
                (
                    anchor_id,
                    Node {
                        place,
                        weight,
                        value: Rc::new(if empty { Value::Empty } else { Value::Text(value.into_owned()) }),
                    },
                )
            }
            Event::Alias { anchor_id, .. } => {
                let node = self
                    .anchors
                    .get(&anchor_id)
                    .ok_or_else(|| place.mistake("an alias cannot refer to its own parent"))?;
                self.weight += node.weight;
                (0, node.clone())
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push((place, anchor_id, Vec::new()));
                return if self.open.len() > MAX_DEPTH { Err(place.mistake("nested too deeply")) } else { Ok(()) };
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                let (place, anchor, items) = self.open.pop().expect("the parser balances its events");
                let weight = 16 + items.iter().map(|item| item.weight).sum::<usize>();
                let value = if matches!(event, Event::SequenceEnd { .. }) { Value::List(items) } else { map(&items)? };
                (anchor, Node { place, weight, value: Rc::new(value) })
            }
            _ => return Ok(()),
        };
        if self.weight > MAX_WEIGHT {
            return Err(place.mistake("with its aliases followed, the file is over the limit of 32 MiB"));
        }
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        match self.open.last_mut() {
            Some((.., items)) => items.push(node),
            None if matches!(*node.value, Value::Empty) => {}
            None if self.root.is_some() => {
                return Err(node.place.mistake("a second YAML document").help("give each its own file"));
            }
            None => self.root = Some(node),
        }
        Ok(())
    }
}

fn map(items: &[Node]) -> Result<Value, Mistake> {
    let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
    for [key, node] in items.as_chunks().0 {
        let (place, name) = (key.place, key.text()?);
        if let Some(first) = seen.insert(name, place) {
            return Err(place
                .mistake(format!("duplicate key `{name}`"))
                .help(format!("it is on line {} too; keep one", first.line)));
        }
        if name == "<<" {
            for other in node.items() {
                merged.extend_from_slice(other.entries()?);
            }
        } else {
            let place_of_value = if matches!(*node.value, Value::Empty) { place } else { node.place };
            entries.push((Key { place, name: name.to_owned() }, Node { place: place_of_value, ..node.clone() }));
        }
    }
    let mut taken = HashSet::new();
    merged.retain(|(key, _)| !seen.contains_key(&*key.name) && taken.insert(key.name.clone()));
    merged.append(&mut entries);
    Ok(Value::Map(merged))
}

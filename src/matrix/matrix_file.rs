//! Reads a matrix file. docs/matrix.md describes the format.

use super::fields::{Fields, Read};
use super::grid::{Exclusion, Grid, Group};
use super::schedule::Schedule;
use super::stages;
use super::variables::{Scope, variable_name};
use super::yaml::{Document, Key, Node};
use crate::model::{BadInput, Env, Known, Layer, ModuleCommand, Outcome, Recipient, Rule, Selector, Source, Spec};
use std::path::Path;

/// Says what is wrong with a user's log rule.
pub type RuleCheck<'a> = &'a dyn Fn(&Rule) -> Result<(), String>;

pub struct Matrix {
    pub name: String,
    /// Whether the file states its name, or else lends its own.
    pub named: bool,
    pub schedule: Option<Schedule>,
    pub spec: Spec,
    /// It is no part of the spec, which is stored and shown, since a webhook's address is a secret.
    pub notify: Vec<Recipient>,
    pub(super) grid: Grid,
    pub(super) document: Document,
}

const KEYS: [&str; 17] = [
    "name",
    "schedule",
    "timezone",
    "source",
    "axes",
    "exclude",
    "include",
    "modules",
    "setup",
    "env",
    "overrides",
    "verify",
    "stages",
    "known",
    "rules",
    "confirm",
    "notify",
];

impl Matrix {
    pub fn open(path: &Path, env: &Env, check: RuleCheck) -> Result<Matrix, BadInput> {
        Matrix::from_document(Document::open(path)?, env, check)
    }

    pub(super) fn from_document(document: Document, env: &Env, check: RuleCheck) -> Result<Matrix, BadInput> {
        let (name, schedule, spec, notify, grid) = document.read(|root| {
            let top = root.fields("a matrix", &KEYS)?;
            let mut grid = Grid::read(top.required("axes")?)?;
            grid.include = top.list("include", |node| grid.whole_cell(node))?;
            grid.exclude = top.list("exclude", |node| Exclusion::read(node, &grid))?;
            let schedule = top.optional("schedule", |node| Schedule::read(node, top.get("timezone")))?;
            let spec = Reader::new(&document, &grid, &top, env).spec(&top, check)?;
            Ok((
                top.optional("name", matrix_name)?,
                schedule,
                spec,
                top.list("notify", |node| super::notify::recipient(node, env))?,
                grid,
            ))
        })?;
        let stem = document.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Matrix { named: name.is_some(), name: name.unwrap_or(stem), schedule, spec, notify, grid, document })
    }

    pub fn path(&self) -> &Path {
        &self.document.path
    }

    pub fn exclusions(&self) -> Vec<Selector> {
        self.grid.exclude.iter().map(|exclusion| exclusion.when.clone()).collect()
    }

    pub fn axis_names(&self) -> impl Iterator<Item = &str> {
        self.grid.groups.iter().flat_map(Group::names)
    }
}

/// A name for people: one line, and not too long.
pub(super) fn label(node: &Node) -> Read<String> {
    let text = node.text()?;
    if text.trim().is_empty() || text.len() > 100 || text.contains(char::is_control) {
        return Err(node.mistake("a name must be one line of 1 to 100 characters"));
    }
    node.string()
}

fn matrix_name(node: &Node) -> Read<String> {
    match label(node)? {
        name if name.parse::<u32>().is_ok() => {
            Err(node.mistake("commands would take this name for a sweep's number").help("add a letter"))
        }
        name => Ok(name),
    }
}

struct Reader<'a> {
    document: &'a Document,
    grid: &'a Grid,
    scope: Scope<'a>,
    has_source: bool,
    has_history: bool,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Document, grid: &'a Grid, top: &Fields, env: &'a Env) -> Reader<'a> {
        let has_key = |node: &Node, name: &str| {
            node.entries().is_ok_and(|entries| entries.iter().any(|(key, _)| key.name == name))
        };
        let overrides = top.get("overrides").map_or(&[][..], Node::items);
        let has_modules = top.get("modules").is_some() || overrides.iter().any(|node| has_key(node, "modules"));
        let axes = grid.groups.iter().flat_map(Group::names).map(str::to_owned).collect();
        let has_history = top.get("source").is_some_and(|source| has_key(source, "git"));
        Reader {
            document,
            grid,
            scope: Scope { env, axes, own: Vec::new(), has_modules },
            has_source: top.get("source").is_some(),
            has_history,
        }
    }

    fn spec(mut self, top: &Fields, check: RuleCheck) -> Read<Spec> {
        let source = top.optional("source", |node| {
            node.fields("`source`", &["git", "path", "ref", "submodules", "patches", "revert"])
        })?;
        let mut layers = vec![self.layer(top, source.as_ref().unwrap_or(top))?];
        layers.extend(top.list("overrides", |node| {
            let fields = node.fields("an override", &["when", "modules", "setup", "env", "patches", "revert"])?;
            Ok(Layer {
                when: self.grid.strict_selector(fields.required("when")?.entries()?)?,
                ..self.layer(&fields, &fields)?
            })
        })?);
        // A check runs after `setup`, which may define variables as modules do.
        self.scope.has_modules |= layers.iter().any(|layer| layer.setup.is_some());
        Ok(Spec {
            source: source.map(|fields| self.source(&fields)).transpose()?,
            layers,
            verify: top.list("verify", |node| stages::verify(node, &self.scope))?,
            stages: stages::stages(top.required("stages")?, &self.scope)?,
            confirm: top.optional("confirm", |node| node.number(0..=20))?.unwrap_or(1),
            known: top.list("known", |node| self.known(node))?,
            rules: top.optional("rules", |node| stages::rules(node, check))?.unwrap_or_default(),
        })
    }

    /// A path, which may use the environment's variables and `~`, but no axis.
    fn path(&self, node: &Node) -> Read<String> {
        let text = node.text()?;
        let text = text.strip_prefix("~/").map_or(text.to_owned(), |rest| format!("$HOME/{rest}"));
        self.scope
            .env
            .expand(&text, &Default::default())
            .map_err(|problem| node.mistake(problem).help("a path cannot depend on an axis"))
    }

    fn source(&self, fields: &Fields) -> Read<Source> {
        if let Some(path) = fields.get("path") {
            if let Some(other) = ["git", "ref", "submodules"].iter().find_map(|key| fields.get(key)) {
                return Err(other
                    .mistake("a `path` is copied as it stands")
                    .help("for a commit of a local repository, write `git: DIR`"));
            }
            let dir = self.document.beside(&self.path(path)?);
            let missing = || {
                path.mistake(format!("{} is not a directory", dir.display()))
                    .help("a path is relative to the matrix file")
            };
            return dir.canonicalize().ok().filter(|dir| dir.is_dir()).map(Source::Path).ok_or_else(missing);
        }
        let git = fields.required("git").map_err(|mistake| mistake.help("add `git: URL` or `path: DIR`"))?;
        let url = self.path(git)?;
        let local = self.document.beside(&url).canonicalize().ok();
        if let Some(dir) =
            local.as_ref().filter(|dir| dir.is_dir() && !dir.join(".git").exists() && !dir.join("HEAD").exists())
        {
            return Err(git
                .mistake(format!("{} is not a git repository", dir.display()))
                .help("a path is relative to the matrix file"));
        }
        Ok(Source::Git {
            url: local.map_or(url, |local| local.to_string_lossy().into_owned()),
            reference: fields.optional("ref", |node| self.scope.early(node))?.unwrap_or("HEAD".to_owned()),
            submodules: fields.optional("submodules", Node::flag)?.unwrap_or(false),
        })
    }

    /// At the top of a file, the edits to the source stand under `source`.
    fn layer(&mut self, fields: &Fields, edits: &Fields) -> Read<Layer> {
        let module_line = |node: &Node| {
            ModuleCommand::parse(node.text()?).map_err(|problem| node.mistake(problem))?;
            self.scope.early(node)
        };
        let patch = |node: &Node| match self.document.beside(&self.path(node)?) {
            _ if !self.has_source => Err(node.mistake("there is no source to patch").help("add `source`")),
            file if file.is_file() => Ok(file),
            file => Err(node
                .mistake(format!("{} does not exist", file.display()))
                .help("a path is relative to the matrix file")),
        };
        let revert = |node: &Node| match self.has_history {
            true => node.string(),
            false => Err(node.mistake("`revert` needs a source with a history").help("write `source: {git: ...}`")),
        };
        Ok(Layer {
            when: Default::default(),
            modules: fields.list("modules", module_line)?,
            setup: fields.optional("setup", stages::script)?,
            patches: edits.list("patches", patch)?,
            revert: edits.list("revert", revert)?,
            env: fields.map("env")?.iter().map(|(key, node)| self.variable(key, node)).collect::<Read<_>>()?,
        })
    }

    fn variable(&mut self, key: &Key, node: &Node) -> Read<(String, String)> {
        let name = variable_name(key, "a variable")?;
        if self.scope.axes.contains(&name) {
            return Err(key
                .place
                .mistake(format!("`{name}` is an axis, so every job has it already"))
                .help("choose another name"));
        }
        let value = self.scope.late(node)?;
        self.scope.own.push(name.clone());
        Ok((name, value))
    }

    fn known(&self, node: &Node) -> Read<Known> {
        let fields =
            node.fields("a known failure", &["when", "outcome", "signature", "text", "tests", "ticket", "reason"])?;
        let outcome = |node: &Node| match node.word::<Outcome>("outcome")? {
            outcome if outcome.is_failure() => Ok(outcome),
            outcome => Err(node
                .mistake(format!("`{outcome}` is never a known failure"))
                .help("only a conclusive failure can be known")),
        };
        let known = Known {
            when: self.grid.selector(fields.map("when")?)?,
            outcome: fields.optional("outcome", outcome)?,
            signature: fields.optional("signature", Node::string)?,
            text: fields.optional("text", Node::string)?,
            tests: fields.list("tests", Node::string)?,
            ticket: fields.optional("ticket", Node::string)?,
            reason: fields.optional("reason", Node::string)?,
        };
        if (Known { ticket: None, reason: None, ..known.clone() }) == Known::default() {
            return Err(node
                .mistake("this entry would excuse every failure")
                .help("add `when`, `outcome`, `signature`, `text` or `tests`"));
        }
        Ok(known)
    }
}

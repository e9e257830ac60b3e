//! The names of the pages, which are the same when served and when written, and the links between them.

use crate::model::{CellId, CellReport, LogEntry, LogIndex, SweepId, digest};
use itertools::Itertools;
use maud::{Markup, Render, html};
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

/// Whose log it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Job {
    pub sweep: SweepId,
    pub cell: CellId,
    pub run: u32,
    pub stage: u32,
    pub shard: u32,
}

fn numbers(text: &str) -> Option<Vec<u32>> {
    text.split('-').map(|number| number.parse().ok()).collect()
}

impl Job {
    pub fn of(index: &LogIndex, &LogEntry { run, stage, shard, .. }: &LogEntry) -> Job {
        Job { sweep: index.sweep, cell: index.cell, run, stage, shard }
    }

    pub fn file(&self, end: &str) -> String {
        format!("log-{}-{}-{}-{}-{}{end}", self.sweep, self.cell, self.run, self.stage, self.shard)
    }

    pub fn parse(file: &str, end: &str) -> Option<Job> {
        let [sweep, cell, run, stage, shard] = numbers(file.strip_prefix("log-")?.strip_suffix(end)?)?[..] else {
            return None;
        };
        Some(Job { sweep: SweepId(sweep), cell: CellId(cell), run, stage, shard })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Page {
    Overview,
    /// By its [`slug`].
    Matrix(String),
    Sweeps,
    Sweep(SweepId),
    /// The old one, and the new.
    Compare(SweepId, SweepId),
    Cell(SweepId, CellId),
    Log(Job),
    Bugs,
    Bug(String),
    Agents,
}

/// A matrix's name as a part of a file's, which no other matrix shares even where case is ignored.
pub fn slug(matrix: &str) -> String {
    let plain: String =
        matrix.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '-' }).collect();
    if plain == matrix { plain } else { format!("{plain:.40}_{:.6}", digest([matrix])) }
}

impl Page {
    pub fn matrix(name: &str) -> Page {
        Page::Matrix(slug(name))
    }

    pub fn parse(file: &str) -> Option<Page> {
        let name = if file.is_empty() { "index" } else { file.strip_suffix(".html")? };
        let (kind, rest) = name.split_once('-').unwrap_or((name, ""));
        Some(match (kind, numbers(rest).as_deref()) {
            ("index", _) => Page::Overview,
            ("sweeps", _) => Page::Sweeps,
            ("bugs", _) => Page::Bugs,
            ("agents", _) => Page::Agents,
            ("matrix", _) => Page::Matrix(rest.to_owned()),
            ("bug", _) if !rest.is_empty() => Page::Bug(rest.to_owned()),
            ("sweep", Some([id])) => Page::Sweep(SweepId(*id)),
            ("compare", Some([old, new])) => Page::Compare(SweepId(*old), SweepId(*new)),
            ("cell", Some([sweep, cell])) => Page::Cell(SweepId(*sweep), CellId(*cell)),
            _ => Page::Log(Job::parse(file, ".html")?),
        })
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Page::Overview => write!(f, "index.html"),
            Page::Matrix(slug) => write!(f, "matrix-{slug}.html"),
            Page::Sweeps => write!(f, "sweeps.html"),
            Page::Sweep(id) => write!(f, "sweep-{id}.html"),
            Page::Compare(old, new) => write!(f, "compare-{old}-{new}.html"),
            Page::Cell(sweep, cell) => write!(f, "cell-{sweep}-{cell}.html"),
            Page::Log(job) => write!(f, "{}", job.file(".html")),
            Page::Bugs => write!(f, "bugs.html"),
            Page::Bug(signature) => write!(f, "bug-{signature}.html"),
            Page::Agents => write!(f, "agents.html"),
        }
    }
}

/// Where the pages are shown.
pub struct Site {
    /// For pages that are served: what the page asks for again to learn that it is out of date.
    pub(super) stamp: Option<String>,
    /// For a static site: the pages that it has.
    pages: HashSet<Page>,
    with_logs: bool,
    with_env: bool,
}

impl Site {
    pub fn live(stamp: String) -> Site {
        Site { stamp: Some(stamp), pages: HashSet::new(), with_logs: true, with_env: true }
    }

    pub fn fixed(with_logs: bool, with_env: bool) -> Site {
        Site { stamp: None, pages: HashSet::new(), with_logs, with_env }
    }

    pub fn add(&mut self, pages: impl IntoIterator<Item = Page>) {
        self.pages.extend(pages);
    }

    pub fn is_live(&self) -> bool {
        self.stamp.is_some()
    }

    pub fn has(&self, page: &Page) -> bool {
        self.is_live() || self.pages.contains(page)
    }

    pub fn shows_logs(&self) -> bool {
        self.with_logs
    }

    /// Takes out of a cell what is not to be published.
    pub fn censor(&self, cell: &mut CellReport) {
        if !self.with_env {
            cell.env_changes.clear();
            cell.used.iter_mut().filter(|used| !used.env.is_empty()).for_each(|used| Arc::make_mut(used).env.clear());
        }
        if !self.is_live() {
            cell.workdir = None;
        }
    }

    pub(super) fn href(&self, page: Page) -> Option<String> {
        self.has(&page).then(|| page.to_string())
    }

    /// An `a` with no `href` is plain text.
    pub(super) fn link(&self, page: Page, content: impl Render) -> Markup {
        html! { a href=[self.href(page)] { (content) } }
    }
}

/// Values for a script to read from an attribute.
pub(super) fn json<'a>(values: impl IntoIterator<Item = &'a &'a str>) -> String {
    serde_json::Value::from(values.into_iter().copied().collect_vec()).to_string()
}

//! Fixes a sweep's source once: a tree for each distinct ref and set of patches, kept by its digest.

mod git;
pub mod products;
mod snapshot;

use crate::host::{self, Draft, StateDir};
use crate::model::{Env, Source, Tree, TreeKey, digest, refuse};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

pub use git::Commit;

pub struct Fixer<'a> {
    state: &'a StateDir,
    source: &'a Source,
    git: git::Git<'a>,
    /// Directories that a snapshot must not take in, since floe writes there.
    shunned: Vec<PathBuf>,
    /// The digest of the snapshot, once it is taken.
    snapshot: Option<String>,
    /// What the user should know about the copy.
    pub notes: Vec<String>,
}

impl<'a> Fixer<'a> {
    pub fn new(state: &'a StateDir, source: &'a Source, env: &'a Env, workdir: Option<&Path>) -> Fixer<'a> {
        let shunned =
            [Some(state.root()), workdir].into_iter().flatten().filter_map(|dir| dir.canonicalize().ok()).collect();
        Fixer { state, source, git: git::Git::new(env), shunned, snapshot: None, notes: Vec::new() }
    }

    /// `pinned` is an earlier tree's `base`, to be used in place of what the ref or path holds now.
    pub fn tree(&mut self, key: TreeKey, pinned: Option<&str>) -> Result<Tree> {
        let read = |patch: &PathBuf| std::fs::read(patch).with_context(|| format!("cannot read {}", patch.display()));
        let patches = key.patches.iter().map(read).collect::<Result<Vec<_>>>()?;
        let parts = patches.iter().map(Vec::as_slice).chain(key.revert.iter().map(String::as_bytes));
        let edits = if patches.is_empty() && key.revert.is_empty() { String::new() } else { digest(parts) };
        let sources = self.state.sources();
        let apply = |git: &git::Git, dir: &Path| key.patches.iter().try_for_each(|patch| git.apply(dir, patch));
        let (base, id) = match self.source {
            Source::Git { url, submodules, .. } => {
                let mirror = self.state.mirrors().join(digest([url]));
                let commit = self.git.resolve(&mirror, url, pinned.unwrap_or(&key.reference))?;
                let id = digest([&commit, &edits, &submodules.to_string()]);
                build(&sources.join(&id), |dir| {
                    let reverts = key
                        .revert
                        .iter()
                        .map(|name| self.git.resolve(&mirror, url, name))
                        .collect::<Result<Vec<_>>>()?;
                    self.git.check_out(&mirror, url, &commit, &reverts, *submodules, dir)?;
                    apply(&self.git, dir)?;
                    products::date_all_back(dir).map(drop)
                })?;
                (commit, id)
            }
            Source::Path(path) => {
                let base = match pinned.filter(|base| sources.join(base).exists()).or(self.snapshot.as_deref()) {
                    Some(base) => base.to_owned(),
                    None => self.take_snapshot(path)?,
                };
                let id = if edits.is_empty() { base.clone() } else { digest([&base, &edits]) };
                build(&sources.join(&id), |dir| {
                    copy_to(&sources.join(&base), dir)?;
                    apply(&self.git, dir)
                })?;
                (base, id)
            }
        };
        Ok(Tree { old_binary: products::an_old_binary(&sources.join(&id)), key, id, base, edits })
    }

    /// For a git source: [`git::Git::commits`] between two branches, tags or commits.
    pub fn commits(&mut self, old: Option<&str>, new: &str, most: usize) -> Result<Vec<Commit>> {
        let Source::Git { url, .. } = self.source else {
            refuse!("only a `git` source has commits; for a local repository, write `source: {{git: DIR}}`")
        };
        let mirror = self.state.mirrors().join(digest([url]));
        let old = old.map(|old| self.git.resolve(&mirror, url, old)).transpose()?;
        let new = self.git.resolve(&mirror, url, new)?;
        self.git.commits(&mirror, old.as_deref(), &new, most)
    }

    fn take_snapshot(&mut self, path: &Path) -> Result<String> {
        if self.shunned.iter().any(|dir| dir == path) {
            refuse!("the source {} is floe's own state or work directory; keep them apart", path.display());
        }
        let draft = Draft::in_dir(&self.state.sources())?;
        let ignored = self.git.ignored(path);
        let id = snapshot::take(path, draft.path(), &self.shunned, &ignored, &mut self.notes)?;
        draft.publish(&self.state.sources().join(&id))?;
        Ok(self.snapshot.insert(id).clone())
    }
}

/// Makes a tree unless it is there, and marks it as recently used.
fn build(tree: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !tree.exists() {
        host::publish_dir(tree, fill)?;
    }
    Ok(std::fs::File::open(tree)?.set_modified(std::time::SystemTime::now())?)
}

pub fn copy_to(tree: &Path, dir: &Path) -> Result<()> {
    host::copy_tree(tree, dir, &|_| true)
}

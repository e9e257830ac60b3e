//! The only code that runs git.

use crate::host::{self, Finished};
use crate::model::{Env, refuse};
use anyhow::{Context, Result};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(3600);

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub subject: String,
}

pub struct Git<'a> {
    env: &'a Env,
    fetched: bool,
}

impl<'a> Git<'a> {
    pub fn new(env: &'a Env) -> Git<'a> {
        Git { env, fetched: false }
    }

    fn run(&self, dir: &Path, arguments: &[&dyn AsRef<OsStr>]) -> Result<Finished> {
        // Inside a git hook, these would point every command at the user's own repository.
        let env = self.env.only(|name| !["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"].contains(&name));
        let mut git = Command::new("git");
        git.env_clear().envs(env.iter()).env("GIT_TERMINAL_PROMPT", "0").current_dir(dir);
        git.args(["-c", "gc.auto=0", "-c", "maintenance.auto=false"])
            .args(arguments.iter().map(|argument| argument.as_ref()));
        host::run(&mut git, LIMIT).context("cannot run git")
    }

    /// Fails with git's own words, after what was being tried.
    fn must(&self, dir: &Path, trying: &str, arguments: &[&dyn AsRef<OsStr>]) -> Result<()> {
        match self.run(dir, arguments)? {
            Finished { exit: 0, .. } => Ok(()),
            failed => refuse!("cannot {trying}: {}", failed.complaint()),
        }
    }

    /// The commit that a branch, tag or commit's name stands for now.
    pub fn resolve(&mut self, mirror: &Path, url: &str, name: &str) -> Result<String> {
        if name.is_empty() || name.starts_with(['-', '+']) || name.contains(':') {
            refuse!("`{name}` is not a git ref");
        }
        if !mirror.exists() {
            host::publish_dir(mirror, |dir| self.must(dir, "make a mirror", &[&"init", &"-q", &"--bare"]))?;
        }
        // Two sweeps may be submitted at once, and git would fail on the other's locks.
        let lock = std::fs::File::create(mirror.join("floe.lock"))?;
        let _ = lock.lock();
        let find = |git: &Git, name: &str| {
            let found = git.run(mirror, &[&"rev-parse", &"-q", &"--verify", &format!("{name}^{{commit}}")]).ok()?;
            (found.exit == 0).then(|| String::from_utf8_lossy(&found.stdout).trim().to_owned())
        };
        let is_commit = name.len() >= 40 && name.bytes().all(|b| b.is_ascii_hexdigit());
        if let Some(commit) = is_commit.then(|| find(self, name)).flatten() {
            return Ok(commit);
        }
        if !self.fetched {
            let all: [&dyn AsRef<OsStr>; 7] =
                [&"fetch", &"-q", &"--prune", &"--", &url, &"+refs/heads/*:refs/heads/*", &"+refs/tags/*:refs/tags/*"];
            self.must(mirror, "fetch the source", &all)?;
            self.fetched = true;
        }
        let (start, steps) = name.split_at(name.find(['~', '^']).unwrap_or(name.len()));
        if let Some(commit) = (start != "HEAD").then(|| find(self, name)).flatten() {
            return Ok(commit);
        }
        // The remote's HEAD, or a ref outside its branches and tags, such as a pull request's.
        self.must(
            mirror,
            &format!("find `{name}` in the source"),
            &[&"fetch", &"-q", &"--", &url, &format!("+{start}:refs/floe/asked")],
        )?;
        match find(self, &format!("refs/floe/asked{steps}")) {
            Some(commit) => Ok(commit),
            None => refuse!("`{name}` is not a commit of the source"),
        }
    }

    /// The commits that lead from `old`, or from the start, to `new`, with both ends, parents first.
    pub fn commits(&self, mirror: &Path, old: Option<&str>, new: &str, most: usize) -> Result<Vec<Commit>> {
        let list = |limit: usize, range: &str| {
            let arguments: [&dyn AsRef<OsStr>; 6] =
                [&"log", &"--topo-order", &"--format=%H %P%x00%s", &format!("-{limit}"), &range, &"--"];
            let listed = self.run(mirror, &arguments)?;
            anyhow::ensure!(listed.exit == 0, "cannot list the commits: {}", listed.complaint());
            let commit = |line: &str| {
                let (names, subject) = line.split_once('\0')?;
                let mut names = names.split_whitespace().map(str::to_owned);
                Some(Commit { id: names.next()?, parents: names.collect(), subject: subject.to_owned() })
            };
            Ok(String::from_utf8_lossy(&listed.stdout).lines().filter_map(commit).collect::<Vec<_>>())
        };
        let mut commits = list(most + 1, &old.map_or(new.to_owned(), |old| format!("{old}..{new}")))?;
        if let Some(old) = old {
            if self.run(mirror, &[&"merge-base", &"--is-ancestor", &old, &new])?.exit != 0 {
                refuse!("{old:.10} is not an ancestor of {new:.10}");
            }
            commits.extend(list(1, old)?);
        }
        if commits.len() > most {
            refuse!("there are over {most} commits to search; give a nearer one with --good");
        }
        commits.reverse();
        Ok(commits)
    }

    /// Makes `dir` a shallow clone, since builds ask git for their version but not for their history.
    pub fn check_out(
        &self,
        mirror: &Path,
        url: &str,
        commit: &str,
        reverts: &[String],
        submodules: bool,
        dir: &Path,
    ) -> Result<()> {
        let trying = "check out the source";
        self.must(dir, trying, &[&"init", &"-q", &"--template="])?;
        self.must(dir, trying, &[&"remote", &"add", &"--", &"origin", &url])?;
        let any_commit = "--upload-pack=git -c uploadpack.allowAnySHA1InWant=true upload-pack";
        self.must(dir, trying, &[&"fetch", &"-q", &"--depth=1", &any_commit, &mirror, &commit])?;
        self.must(dir, trying, &[&"checkout", &"-q", &"--detach", &commit])?;
        for revert in reverts {
            let trying = format!("revert {revert:.12}");
            self.must(dir, &trying, &[&"fetch", &"-q", &"--depth=2", &any_commit, &mirror, revert])?;
            let is_merge = self.run(dir, &[&"rev-parse", &"-q", &"--verify", &format!("{revert}^2")])?.exit == 0;
            self.must(
                dir,
                &trying,
                &[&"revert", &"--no-commit", if is_merge { &"--mainline=1" } else { &"--no-edit" }, revert],
            )?;
        }
        if submodules {
            // Git allows local submodules only on request; a local source is the user's own.
            let local = if Path::new(url).is_dir() || url.starts_with("file:") { "always" } else { "user" };
            let allow = format!("protocol.file.allow={local}");
            self.must(
                dir,
                "fetch the submodules",
                &[&"-c", &allow, &"submodule", &"-q", &"update", &"--init", &"--recursive"],
            )?;
        }
        Ok(())
    }

    pub fn apply(&self, dir: &Path, patch: &Path) -> Result<()> {
        // Below another repository's root, `git apply` would skip every file and succeed.
        let alone = format!("--git-dir={}", dir.join(".no-repository").display());
        let trying = format!("apply {}", patch.display());
        self.must(dir, &trying, &[&alone, &"apply", &"--ignore-whitespace", &"--whitespace=nowarn", &"--", &patch])
    }

    /// What git ignores below a directory; nothing if it is in no repository, or is ignored whole.
    pub fn ignored(&self, dir: &Path) -> HashSet<PathBuf> {
        let succeeded =
            |arguments: &[&dyn AsRef<OsStr>]| self.run(dir, arguments).ok().filter(|finished| finished.exit == 0);
        let tracked = succeeded(&[&"ls-files", &"-z"]).is_some_and(|listed| !listed.stdout.is_empty());
        let listed = tracked.then(|| {
            succeeded(&[&"ls-files", &"-z", &"--others", &"--ignored", &"--exclude-standard", &"--directory"])
        });
        let paths = listed.flatten().map(|listed| listed.stdout).unwrap_or_default();
        paths.split(|b| *b == 0).filter(|path| !path.is_empty()).map(|path| dir.join(OsStr::from_bytes(path))).collect()
    }
}

//! Puts a project, its toolchains and its stages together as a commented matrix.

use super::family::CCE;
use super::language::Language;
use super::project::{Project, System};
use super::recipe::Recipe;
use super::toolchain::{Found, Settings, Toolchain};
use super::{in_modules, on_path};
use crate::host;
use crate::model::{Env, refuse};
use anyhow::Result;
use itertools::Itertools;
use std::path::{Component, Path, PathBuf};

/// A first sweep may well run on a login node that others share.
const MAX_CPUS: u32 = 4;

#[derive(serde::Serialize)]
pub struct Starter {
    pub build: String,
    pub languages: Vec<Language>,
    pub compilers: Vec<String>,
    pub left_out: Vec<String>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub text: String,
}

impl Starter {
    /// For the project in `dir`, as a file in `home`. Both paths are canonical.
    pub fn new(dir: &Path, home: &Path, wanted: Option<System>, env: &Env, cpus: u32) -> Result<Starter> {
        let Some(project) = Project::in_dir(dir, wanted) else {
            if let Some(system) = wanted {
                refuse!("{} has no file to build it with {system}", dir.display());
            }
            refuse!(
                "{} has no CMakeLists.txt, configure, configure.ac, Makefile or mfc.sh; run `floe init` at the top \
                 of a project, or take a ready matrix from `floe init --list`",
                dir.display()
            );
        };
        let Found { toolchains, left_out } = toolchains(&project.languages, env)?;
        let is_cray = toolchains.iter().all(|toolchain| toolchain.axes.iter().any(|(axis, _)| *axis == CCE.name));
        let recipe = Recipe::of(&project, cpus.min(MAX_CPUS), is_cray);
        let text = [
            heading(dir, home, &project)?,
            compilers(&toolchains, &recipe.env),
            checks(&project.languages),
            format!(
                "# Each cell runs these in order, in its own copy of the source. On Slurm, give each a `timeout`.\nstages:\n{}",
                recipe.stages
            ),
        ];
        let missing = recipe.tools.iter().filter(|tool| host::which(tool, env.get("PATH")).is_none());
        let missing = missing.map(|tool| format!("{tool} is not on PATH; install it, or load it under `modules`"));
        let other =
            project.passed_over.map(|system| format!("it also builds with {system}; for that, give --build {system}"));
        let commits =
            dir.join(".git").exists().then(|| "to bisect commits, change the source's `path` to `git`".to_owned());
        Ok(Starter {
            build: project.build.to_string(),
            languages: project.languages,
            compilers: toolchains.into_iter().map(|toolchain| toolchain.label).collect(),
            left_out,
            notes: missing.chain(recipe.note.clone()).chain(other).chain(commits).collect(),
            text: text.join("\n"),
        })
    }
}

/// Where modules provide compilers, those on `PATH` are only the system's own.
fn toolchains(languages: &[Language], env: &Env) -> Result<Found> {
    let mut found = in_modules::find(languages, env);
    if found.toolchains.is_empty() {
        let Found { toolchains, left_out } = on_path::find(languages, env);
        found.toolchains = toolchains;
        found.left_out.extend(left_out);
    }
    if found.toolchains.is_empty() {
        refuse!(
            "found no compiler for {} on PATH or in modules; install or load one, and try again{}",
            languages.iter().join(" and "),
            found.left_out.iter().map(|reason| format!("\n  {reason}")).join("")
        );
    }
    Ok(found)
}

/// A JSON string is a YAML one, and stays text for every reader.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn heading(dir: &Path, home: &Path, project: &Project) -> Result<String> {
    let shared = dir.components().zip(home.components()).take_while(|(a, b)| a == b).count();
    let up = home.components().skip(shared).map(|_| Component::ParentDir);
    let path: PathBuf = up.chain(dir.components().skip(shared)).collect();
    let path = match path.to_str() {
        Some("") => ".".to_owned(),
        Some(path) if path.starts_with("..") => path.to_owned(),
        // A directory may be called `~`.
        Some(path) => format!("./{path}"),
        None => refuse!("{} is not UTF-8, so a matrix cannot name it; write the file inside it", dir.display()),
    };
    let name = dir.file_name().unwrap_or_default().to_string_lossy().replace(char::is_control, " ");
    let name = name[..name.floor_char_boundary(80)].trim();
    // Commands would take a number for a sweep's.
    let name = if name.is_empty() || name.parse::<u32>().is_ok() { format!("project{name}") } else { name.to_owned() };
    Ok(format!(
        "# Builds this {} project with each compiler. `floe plan` checks the file, and `floe run` runs it.\n\n\
         # The name keys the history of results.\nname: {}\n\n\
         # The directory as it stands, less what git ignores. For a commit: {{git: URL, ref: BRANCH}}.\n\
         source: {{path: {}}}\n",
        project.build,
        quoted(&name),
        quoted(&path.replace('$', "$$")),
    ))
}

fn compilers(toolchains: &[Toolchain], more: &[(String, String)]) -> String {
    const AXES: &str =
        "# There is a cell for each value. Add an axis such as `opt: [O2, O3]`, and scripts get $opt.\naxes:\n";
    const BANNER: &str = "# BANNER is the part of a compiler's --version that proves it to be the cell's.\n";
    let list = |values: &mut dyn Iterator<Item = &String>| values.map(|value| quoted(value)).join(", ");
    let first = &toolchains[0];
    let is_one_family = toolchains.iter().map(|toolchain| toolchain.axes.last().map(|(axis, _)| axis)).all_equal();
    let values = toolchains.iter().map(|toolchain| &toolchain.axes[0].1);
    let (axis, values) = match is_one_family && values.clone().all_unique() {
        true => (first.axes[0].0, values.collect_vec()),
        false => ("compiler", toolchains.iter().map(|toolchain| &toolchain.label).collect()),
    };
    let axes = if first.axes.len() > 1 {
        let pairs = |toolchain: &Toolchain| {
            toolchain.axes.iter().map(|(axis, value)| format!("{axis}: {}", quoted(value))).join(", ")
        };
        format!("  pe:\n{}", toolchains.iter().map(|toolchain| format!("    - {{{}}}\n", pairs(toolchain))).join(""))
    } else {
        format!("  {axis}: [{}]\n", list(&mut values.iter().copied()))
    };
    let state = |settings: &Settings, indent: &str| {
        let own = settings.env.iter().map(|(name, value)| (*name, value));
        let env = own.chain(more.iter().map(|(name, value)| (name.as_str(), value)));
        let env = env.map(|(name, value)| format!("{name}: {}", quoted(value))).join(", ");
        let modules = Some(list(&mut settings.modules.iter())).filter(|list| !list.is_empty());
        let modules = modules.map(|list| format!("{indent}modules: [{list}]\n")).unwrap_or_default();
        format!("{modules}{indent}env: {{{env}}}\n")
    };
    let settings = if axis != "compiler" && toolchains.iter().map(|toolchain| &toolchain.settings).all_equal() {
        state(&first.settings, "")
    } else {
        let entry = |(toolchain, value): (&Toolchain, &String)| {
            format!("  - when: {{{axis}: {}}}\n{}", quoted(value), state(&toolchain.spelt_out(), "    "))
        };
        format!("overrides:\n{}", toolchains.iter().zip(values).map(entry).join(""))
    };
    format!("{AXES}{axes}\n{BANNER}{settings}")
}

fn checks(languages: &[Language]) -> String {
    let check = |language: &Language| format!("  - {{run: ${} --version, contains: $BANNER}}\n", language.variable());
    let known = Language::ALL.map(Language::compilers).join(" ").replace('+', "[+]").replace(' ', "|");
    let function = include_str!("compiler_in.bash").replace("@COMPILERS@", &known);
    format!(
        "# Before each stage. A wrong answer is toolchain-drift.\nverify:\n{}\n\
         setup: |\n{}",
        languages.iter().map(check).join(""),
        function.lines().map(|line| format!("  {line}\n")).join("")
    )
}

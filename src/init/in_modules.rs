//! Finds the compilers that modules provide, and loads each to see that it does.

use super::family::{CCE, FAMILIES, Family};
use super::language::Language;
use super::toolchain::{Found, Settings, Toolchain, is_as_named};
use crate::model::{Axes, DEFAULT, Env, Layer, ModuleCommand, Spec, Version};
use crate::toolchain::{ModuleSystem, Queries};
use itertools::Itertools;

/// A site keeps years of versions, and a first sweep should be short.
const NEWEST: usize = 3;

struct Search<'a> {
    queries: Queries,
    system: ModuleSystem,
    languages: &'a [Language],
    found: Found,
}

pub fn find(languages: &[Language], env: &Env) -> Found {
    if env.get("MODULEPATH").is_none_or(str::is_empty) {
        return Found::default();
    }
    let (queries, system) = (Queries::new(env.clone()), ModuleSystem::new(env.clone()));
    let mut search = Search { queries, system, languages, found: Found::default() };
    search.cray();
    // A Cray's other compilers need a PrgEnv of their own, and libraries to match.
    if search.found.toolchains.is_empty() {
        for family in FAMILIES.iter().filter(|family| family.name != CCE.name) {
            family.modules.iter().for_each(|module| search.plain(family, module, &[]));
        }
    }
    search.found
}

impl Search<'_> {
    /// CCE by Cray PE release where there are releases, since each brings the libraries that suit its CCE.
    fn cray(&mut self) {
        if self.versions("cce").is_empty() {
            return;
        }
        let mut lines = Vec::from_iter(self.versions("PrgEnv-cray").first().map(|_| "PrgEnv-cray".to_owned()));
        let releases = self.versions("cpe");
        if releases.is_empty() {
            return self.plain(&CCE, "cce", &lines);
        }
        lines.extend(["cpe/$cpe".to_owned(), "cce/$cce".to_owned()]);
        let spec = Spec { layers: vec![Layer { modules: lines.clone(), ..Layer::default() }], ..Spec::default() };
        self.take_newest("cpe", releases, |search, cpe| {
            let cell = Axes::from_iter([("cpe", cpe), ("cce", DEFAULT)]);
            let cce = search.queries.default_of(&spec, &cell, "cce").ok_or("it selects no CCE")?;
            search.load(&CCE, format!("cpe/{cpe}"), vec![("cpe", cpe.to_owned()), ("cce", cce)], &lines)
        });
    }

    fn plain(&mut self, family: &Family, module: &str, first: &[String]) {
        let lines = [first, &[format!("{module}/${}", family.name)]].concat();
        self.take_newest(module, self.versions(module), |search, version| {
            search.load(family, format!("{module}/{version}"), vec![(family.name, version.to_owned())], &lines)
        });
    }

    /// The oldest first.
    fn versions(&self, module: &str) -> Vec<String> {
        let is_plain = |version: &String| version.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
        let listed = self.queries.available(&Spec::default(), module).unwrap_or_default();
        let numbered = listed.into_iter().filter(is_plain).filter_map(|text| Some((Version::leading(&text)?, text)));
        numbered.sorted().dedup().map(|(_, text)| text).collect()
    }

    fn take_newest(
        &mut self,
        module: &str,
        mut versions: Vec<String>,
        load: impl Fn(&Self, &str) -> Result<Toolchain, String>,
    ) {
        let mut taken = Vec::new();
        while taken.len() < NEWEST
            && let Some(version) = versions.pop()
        {
            match load(self, &version) {
                Ok(toolchain) => taken.push(toolchain),
                Err(reason) => self.found.left_out.push(format!("{module}/{version}: {reason}")),
            }
        }
        self.found.toolchains.extend(taken.into_iter().rev());
        if !versions.is_empty() {
            self.found.left_out.push(format!("{module} {}: older than the {NEWEST} taken", versions.join(", ")));
        }
    }

    fn load(
        &self,
        family: &Family,
        label: String,
        axes: Vec<(&'static str, String)>,
        lines: &[String],
    ) -> Result<Toolchain, String> {
        let cell: Axes = axes.iter().map(|(axis, value)| (*axis, value.as_str())).collect();
        let command = |line: &String| Ok(ModuleCommand::load(&self.system.base().expand(line, &cell)?));
        let commands = lines.iter().map(command).collect::<Result<Vec<_>, String>>()?;
        let env = self.system.load(&commands).map_err(|_| "it does not load")?;
        let suite = family.suite(self.languages, "", &env)?;
        let named = cell.get(family.name).unwrap_or_default();
        if !is_as_named(named, &suite.version) {
            return Err(format!("with it loaded, {} is version {}", suite.programs[0].1, suite.version));
        }
        Ok(Toolchain { label, settings: Settings::new(family, named, &suite, "", lines.to_vec()), axes })
    }
}

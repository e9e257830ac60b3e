//! Asks the module system what is installed, and what it would pick.

use super::modules::{LoadError, ModuleSystem, loaded_modules, split_module};
use crate::model::{Axes, DEFAULT, Env, ModuleCommand, Spec, Verb, names_in, shell_word};

pub struct Queries(ModuleSystem);

impl Queries {
    pub fn new(env: Env) -> Queries {
        Queries(ModuleSystem::new(env))
    }

    /// What `default` means on one axis of a cell: the version that a bare load gives after the
    /// other modules. Under a `cpe` it is what that selects, so modules that no axis names are left
    /// out if they can be: one of them may be the very one that disturbs its defaults.
    pub fn default_of(&self, spec: &Spec, cell: &Axes, axis: &str) -> Option<String> {
        let expand = |text: &str| self.0.base().expand(text, cell).ok();
        let names_axis = |word: &str| names_in(word).iter().any(|name| name == axis);
        let word = spec
            .module_lines(cell)
            .flat_map(|line| line.split_whitespace())
            .find(|word| names_axis(split_module(word).1))?;
        let module = expand(split_module(word).0)?;
        let is_release = |word: &str| word.starts_with("cpe/");
        let has_release =
            spec.module_lines(cell).filter_map(|line| expand(line)).any(|line| line.split_whitespace().any(is_release));
        [!has_release, true].into_iter().find_map(|keep_all| {
            let mut commands = Vec::new();
            for line in spec.module_lines(cell) {
                let Some(command) = ModuleCommand::parse(line).ok()? else { continue };
                if command.loads().is_empty() {
                    commands.extend(ModuleCommand::parse(&expand(line)?).ok()?);
                }
                for word in command.loads().iter().filter(|word| !names_axis(word)) {
                    let chosen = names_in(word).iter().any(|name| cell.get(name).is_some());
                    let word = expand(word)?;
                    if (keep_all || chosen || is_release(&word) || word.starts_with("PrgEnv"))
                        && !word.ends_with(DEFAULT)
                    {
                        // One at a time: a `cpe` moves the defaults only for the next command.
                        commands.extend(word.split_whitespace().map(ModuleCommand::load));
                    }
                }
            }
            self.0.picked(commands, &module)
        })
    }

    /// The versions of a module that can be loaded once the matrix's `use` lines have run.
    pub fn available(&self, spec: &Spec, module: &str) -> Result<Vec<String>, String> {
        let lines = spec.layers.iter().take(1).flat_map(|layer| &layer.modules);
        let commands =
            lines.filter_map(|line| ModuleCommand::parse(&self.0.base().expand(line, &Axes::default()).ok()?).ok()?);
        let paths: Vec<_> =
            commands.filter(|command| matches!(command.verb, Verb::Use | Verb::Unuse | Verb::Reset)).collect();
        // A stale cache would hide the release that was installed today.
        let listed = self.0.run(&paths, &format!("LMOD_IGNORE_CACHE=1 module -t avail {} || true", shell_word(module)));
        let text = listed
            .map_err(|(LoadError::Refused { output: said, .. } | LoadError::Broken(said))| said.trim().to_owned())?
            .text();
        Ok(versions_in(&text, module))
    }
}

/// Reads a terse listing. An alias, which both systems mark with `(@`, is no version of its own.
fn versions_in(listing: &str, module: &str) -> Vec<String> {
    let names = listing.lines().filter(|line| !line.contains("(@")).filter_map(|line| line.split(['(', ' ']).next());
    let own = names.map(split_module).filter(|(name, version)| *name == module && !version.is_empty());
    own.map(|(_, version)| version.to_owned()).collect()
}

impl ModuleSystem {
    /// The version that loading a bare name gives after some commands.
    pub(super) fn picked(&self, mut commands: Vec<ModuleCommand>, module: &str) -> Option<String> {
        // Environment Modules would keep a version that is loaded already.
        commands.extend([
            ModuleCommand { verb: Verb::Unload, words: vec![module.to_owned()] },
            ModuleCommand::load(module),
        ]);
        let loaded = self.load(&commands).or_else(|_| {
            commands.remove(commands.len() - 2);
            self.load(&commands)
        });
        loaded_modules(&*loaded.ok()?).remove(module).filter(|version| !version.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_is_not_listed_as_a_version() {
        let lmod = "cce/new(@cce/21.0.2)\n/tree:\ncce/\ncce/stable(@cce/18.0.1)\ncce/18.0.1\ncce/21.0.2\ncce-mixed/18";
        let tcl = "/tree:\ncce/18.0.1(default:stable)\ncce/21.0.2 <L>\ncce/new(@)";
        for listing in [lmod, tcl] {
            assert_eq!(versions_in(listing, "cce"), ["18.0.1", "21.0.2"]);
        }
    }
}

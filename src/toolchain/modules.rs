//! Runs `module` commands under Lmod or Environment Modules, each list in a fresh shell.

use crate::host;
use crate::model::{Env, ModuleCommand, shell_word};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(600);

pub const USUAL_INIT_FILES: [&str; 6] = [
    "/opt/cray/pe/lmod/lmod/init/bash",
    "/usr/share/lmod/lmod/init/bash",
    "/usr/local/lmod/lmod/init/bash",
    "/opt/cray/pe/modules/default/init/bash",
    "/usr/share/modules/init/bash",
    "/usr/share/Modules/init/bash",
];

#[derive(Clone, Debug)]
pub enum LoadError {
    /// The module system refused a command.
    Refused { command: String, output: String },
    /// It gave no answer, which says nothing about the modules.
    Broken(String),
}

/// Remembers the answer to each question, and lets only one thread ask it.
pub(super) struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Memo(Mutex::default())
    }
}

impl<K: std::hash::Hash + Eq + Clone, V: Clone> Memo<K, V> {
    /// An answer that fails `lasting` is given to those who wait for it, and then forgotten.
    pub fn get(&self, key: K, lasting: impl Fn(&V) -> bool, work_out: impl FnOnce() -> V) -> V {
        let slot = self.0.lock().unwrap().entry(key.clone()).or_default().clone();
        let answer = slot.get_or_init(work_out).clone();
        if !lasting(&answer) {
            self.0.lock().unwrap().remove(&key);
        }
        answer
    }
}

pub struct ModuleSystem {
    base: Arc<Env>,
    loads: Memo<Vec<ModuleCommand>, Result<Arc<Env>, LoadError>>,
}

impl ModuleSystem {
    pub fn new(base: Env) -> ModuleSystem {
        ModuleSystem { base: Arc::new(base), loads: Memo::default() }
    }

    pub fn base(&self) -> &Env {
        &self.base
    }

    /// The environment after the commands. Each distinct list is run once.
    pub fn load(&self, commands: &[ModuleCommand]) -> Result<Arc<Env>, LoadError> {
        if commands.is_empty() {
            return Ok(self.base.clone());
        }
        self.loads.get(
            commands.to_vec(),
            |loaded| !matches!(loaded, Err(LoadError::Broken(_))),
            || {
                let block = self.run(commands, "exec /usr/bin/env -0 >&3")?.stdout;
                Ok(Arc::new(Env::from_block(&block).only(|name| !["_", "PWD", "OLDPWD", "SHLVL"].contains(&name))))
            },
        )
    }

    /// Which module system there is, if any.
    pub fn version(&self) -> Option<String> {
        let said = self.run(&[], "module --version").ok()?.text();
        said.lines().find(|line| line.contains("Module")).map(|line| line.trim().to_owned())
    }

    /// Runs the commands and then `last`, which finds standard output at descriptor 3.
    pub(super) fn run(&self, commands: &[ModuleCommand], last: &str) -> Result<host::Finished, LoadError> {
        let mut script = format!("exec 3>&1 1>&2\n{}\n", self.init());
        for (index, command) in commands.iter().enumerate() {
            let _ = writeln!(script, "LMOD_TERM_WIDTH=1000 {command} || {{ echo {index} >&3; exit 1; }}");
        }
        let finished = host::run(&mut host::bash(&(script + last), &self.base), LIMIT)
            .map_err(|error| LoadError::Broken(format!("the module commands did not finish: {error}")))?;
        let refused = |command: String| LoadError::Refused {
            command,
            output: String::from_utf8_lossy(&finished.stderr).into_owned(),
        };
        match finished.exit {
            0 => Ok(finished),
            129.. => {
                Err(LoadError::Broken(format!("the module commands were ended by signal {}", finished.exit - 128)))
            }
            _ => {
                let index = String::from_utf8_lossy(&finished.stdout)
                    .lines()
                    .last()
                    .and_then(|index| index.parse::<usize>().ok());
                Err(refused(
                    index.and_then(|index| commands.get(index)).map_or("module".to_owned(), ToString::to_string),
                ))
            }
        }
    }

    /// Bash that defines `module`, unless the environment has brought it along.
    fn init(&self) -> String {
        let from = |name: &str, steps: &str| self.base.get(name).map(|path| Path::new(path).join(steps));
        let beside = |name: &str| {
            self.base.get(name).and_then(|path| Some(Path::new(path).parent()?.with_file_name("init/bash")))
        };
        let tcl = self.base.get("MODULES_CMD").filter(|_| self.base.get("LMOD_CMD").is_none());
        let mut files = [beside("LMOD_CMD"), from("MODULESHOME", "init/bash")]
            .into_iter()
            .flatten()
            .chain(USUAL_INIT_FILES.map(PathBuf::from));
        let define = match (tcl, files.find(|file| file.is_file())) {
            (Some(program), _) => format!("eval \"$({} bash autoinit)\"", shell_word(program)),
            (None, Some(file)) => format!(". {}", shell_word(&file.to_string_lossy())),
            (None, None) => "{ echo 'found neither Lmod nor Environment Modules'; exit 1; }".to_owned(),
        };
        format!("type module >/dev/null 2>&1 || {define}")
    }
}

/// A module's name and version. The version is empty if it has none.
pub(super) fn split_module(full: &str) -> (&str, &str) {
    full.rsplit_once('/').unwrap_or((full, ""))
}

pub(super) fn loaded_names(env: &Env) -> impl Iterator<Item = &str> {
    env.get("LOADEDMODULES").unwrap_or_default().split(':').filter(|full| !full.is_empty())
}

/// The version of each loaded module. Of two versions of one, the later comes first on `PATH`.
pub fn loaded_modules(env: &Env) -> BTreeMap<String, String> {
    loaded_names(env).map(split_module).map(|(name, version)| (name.to_owned(), version.to_owned())).collect()
}

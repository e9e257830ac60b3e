//! Checks, before anything runs, that each `$name` which floe expands will be defined.

use super::fields::Read;
use super::yaml::{Key, Node};
use crate::model::{Env, is_variable_name, names_in, suggestion};

/// The variables that an agent gives each job.
const JOB_VARIABLES: [&str; 8] =
    ["FLOE_CPUS", "FLOE_GPUS", "FLOE_SHARD", "FLOE_SHARDS", "FLOE_SWEEP", "FLOE_STAGE", "FLOE_CELL", "FLOE_WORKDIR"];

/// Bash keeps these to itself, so a value given to one would not reach the job.
const SHELL_VARIABLES: [&str; 12] =
    ["_", "BASH", "BASHOPTS", "EUID", "GROUPS", "IFS", "LINENO", "PPID", "PWD", "RANDOM", "SECONDS", "UID"];

pub struct Scope<'a> {
    pub env: &'a Env,
    /// The axes, and the `env` entries read so far.
    pub axes: Vec<String>,
    pub own: Vec<String>,
    /// Whether modules may define further variables.
    pub has_modules: bool,
}

impl Scope<'_> {
    /// Text that is expanded when the sweep is submitted.
    pub fn early(&self, node: &Node) -> Read<String> {
        self.check(node, |_| false)
    }

    /// Text that is expanded on the node, after the modules. Upper-case names may come from there.
    pub fn late(&self, node: &Node) -> Read<String> {
        self.check(node, |name| {
            let from_the_node = name.starts_with("SLURM_") || self.has_modules && name == name.to_uppercase();
            is_variable_name(name)
                && (JOB_VARIABLES.contains(&name) || self.own.iter().any(|own| own == name) || from_the_node)
        })
    }

    fn check(&self, node: &Node, defined_later: impl Fn(&str) -> bool) -> Read<String> {
        let undefined =
            |name: &String| !self.axes.contains(name) && self.env.get(name).is_none() && !defined_later(name);
        let Some(name) = names_in(node.text()?).into_iter().find(undefined) else { return node.string() };
        let close = suggestion(&name, self.axes.iter().map(String::as_str));
        let help = if close.starts_with("did") {
            close
        } else {
            "set it in your environment, or write $$ for a dollar sign".to_owned()
        };
        Err(node.mistake(format!("`${name}` is not defined")).help(help))
    }
}

/// Checks the name of an axis or of an `env` entry.
pub fn variable_name(key: &Key, what: &str) -> Read<String> {
    let name = &key.name;
    if !is_variable_name(name) {
        let fixed: String = name.trim().chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
        let help =
            if is_variable_name(&fixed) { format!("write `{fixed}`") } else { "start it with a letter".to_owned() };
        return Err(key
            .place
            .mistake(format!("`{}` cannot name {what}, which jobs get as a shell variable", name.escape_debug()))
            .help(help));
    }
    if name.starts_with("FLOE_") || SHELL_VARIABLES.contains(&&**name) {
        return Err(key.place.mistake(format!("`{name}` is reserved")).help("choose another name"));
    }
    Ok(name.clone())
}

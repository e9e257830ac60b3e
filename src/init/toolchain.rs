//! One cell's compilers, as a starter states them.

use super::family::{Family, Suite};
use crate::model::{Version, expand};

#[derive(Default)]
pub struct Found {
    pub toolchains: Vec<Toolchain>,
    /// What was seen and not taken, each with its reason.
    pub left_out: Vec<String>,
}

pub struct Toolchain {
    /// As in `gcc-12` or `cce/21.0.0`.
    pub label: String,
    /// The family's own axis comes last.
    pub axes: Vec<(&'static str, String)>,
    pub settings: Settings,
}

/// These refer to the axes wherever they can, so that the versions of a family have equal settings.
#[derive(Clone, PartialEq)]
pub struct Settings {
    pub modules: Vec<String>,
    pub env: Vec<(&'static str, String)>,
}

impl Settings {
    /// `value` is the cell's on the family's axis, and `suffix` follows each program's name.
    pub fn new(family: &Family, value: &str, suite: &Suite, suffix: &str, modules: Vec<String>) -> Settings {
        let (lead, axis) = (family.lead, family.name);
        let banner = match suite.version.strip_prefix(value) {
            Some("") => format!("{lead}${axis}"),
            // With the dot, 1 is not taken for 12.
            Some(rest) if rest.starts_with('.') => format!("{lead}${axis}."),
            _ => format!("{lead}{}", suite.version),
        };
        let programs = suite.programs.iter().map(|(language, name)| (language.variable(), format!("{name}{suffix}")));
        Settings { modules, env: programs.chain([("BANNER", banner)]).collect() }
    }
}

impl Toolchain {
    /// The settings with its own values in place of the axes.
    pub fn spelt_out(&self) -> Settings {
        let value = |name: &str| self.axes.iter().find(|(axis, _)| *axis == name).map(|(_, value)| value.as_str());
        let spell = |text: &String| expand(text, value).expect("settings name only their own axes");
        Settings {
            modules: self.settings.modules.iter().map(spell).collect(),
            env: self.settings.env.iter().map(|(name, text)| (*name, spell(text))).collect(),
        }
    }
}

/// Whether a compiler's own version is the one in its name, or in its module's.
pub fn is_as_named(named: &str, stated: &str) -> bool {
    Version::leading(named).zip(Version::parse(stated)).is_some_and(|(named, stated)| named.agrees_with(&stated, 3))
}

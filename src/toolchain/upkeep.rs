//! Checks that a stage's own commands have kept the toolchain that was proven before it.

use super::modules::loaded_modules;
use super::probes::probes_of;
use super::proof::{Prover, asks_for, drift};
use crate::model::{Env, Finding, ModuleCommand};
use std::collections::BTreeMap;

/// The modules that were asked for, each with its proven version.
pub struct Proven(BTreeMap<String, String>);

impl Proven {
    pub fn new(commands: &[ModuleCommand], loaded: &BTreeMap<String, String>) -> Proven {
        let is_asked = asks_for(commands);
        Proven(loaded.clone().into_iter().filter(|(module, _)| is_asked(module)).collect())
    }

    /// Only those that give a compiler, its GPU libraries or its target.
    pub fn compilers(&self) -> Option<Proven> {
        let mut own = self.0.clone();
        own.retain(|module, _| probes_of(module, &Env::default()).next().is_some());
        (!own.is_empty()).then_some(Proven(own))
    }

    pub fn changed_modules(&self, later: &Env) -> Option<Finding> {
        let now = loaded_modules(later);
        let asked @ (module, _) = self.0.iter().find(|(module, version)| now.get(*module) != Some(version))?;
        let found = now.get(module).map_or(format!("no {module}"), |version| format!("{module} {version}"));
        Some(changed(asked, &format!("found {found}")))
    }

    /// Only a wrong answer counts: a compiler that was running needs no proof that it exists.
    pub fn changed_tools(&self, prover: &Prover, later: &Env) -> Option<Finding> {
        self.0.iter().find_map(|asked @ (module, version)| {
            probes_of(module, later).find_map(|probe| {
                let answer = probe.answer(&prover.output(probe, later).ok()?)?;
                (!probe.agrees(&answer, version)).then(|| changed(asked, &format!("but `{}` says {answer}", probe.run)))
            })
        })
    }
}

fn changed((module, version): (&String, &String), found: &str) -> Finding {
    let asked = format!("{module} {version}");
    let summary = format!("asked for {}, {found}: the stage's own commands changed it", asked.trim_end());
    let hint = "let `modules` do all the loading; `mfc.sh load`, for one, resets the modules".to_owned();
    Finding { hint: Some(hint), ..drift(summary, &[module, "stage"]) }
}

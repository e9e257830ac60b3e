//! Asks the tools themselves whether they are what their modules claim.

use super::modules::Memo;
use crate::host;
use crate::model::{Env, Version};
use regex::RegexBuilder;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Probe {
    modules: Vec<String>,
    #[serde(default)]
    when: BTreeMap<String, String>,
    pub run: String,
    says: String,
    components: Option<usize>,
    equals: Option<String>,
    #[serde(default)]
    pub optional: bool,
}

static PROBES: LazyLock<Vec<Probe>> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("probes.yaml")).expect("the probes are tested"));

pub fn probes_of<'a>(module: &'a str, env: &'a Env) -> impl Iterator<Item = &'static Probe> + 'a {
    let applies =
        move |probe: &&Probe| probe.when.iter().all(|(name, value)| env.get(name).is_none_or(|set| set == value));
    PROBES.iter().filter(move |probe| probe.modules.iter().any(|name| name == module)).filter(applies)
}

impl Probe {
    pub fn program(&self) -> &str {
        self.run.split(' ').next().unwrap_or_default()
    }

    /// The name under which its answer is stored.
    pub fn label(&self, module: &str) -> String {
        match (self.program(), &self.equals) {
            (program, Some(_)) => format!("{program} target"),
            ("cat", _) => module.to_owned(),
            (program, _) => program.to_owned(),
        }
    }

    pub fn answer(&self, output: &str) -> Option<String> {
        let says = RegexBuilder::new(&self.says).multi_line(true).build().expect("the probes are tested");
        Some(says.captures(output)?[1].to_owned())
    }

    /// A module whose version is no number, such as `rocm/afar`, cannot be contradicted.
    pub fn agrees(&self, answer: &str, version: &str) -> bool {
        match (&self.equals, Version::leading(answer).zip(Version::leading(version))) {
            (Some(wanted), _) => answer.contains(wanted),
            (None, Some((said, claimed))) => said.agrees_with(&claimed, self.components.unwrap_or(usize::MAX)),
            (None, None) => true,
        }
    }
}

/// The output of probes, for each environment that could change it.
#[derive(Default)]
pub struct Answers(Memo<(String, Vec<u8>), Result<String, String>>);

impl Answers {
    pub fn output(&self, probe: &Probe, env: &Env, is_relevant: impl Fn(&str) -> bool) -> Result<String, String> {
        self.0.get((probe.run.clone(), env.only(is_relevant).to_block()), Result::is_ok, || {
            match host::run(&mut host::bash(&probe.run, env), Duration::from_secs(120)) {
                Ok(finished) if finished.exit > 128 => {
                    Err(format!("`{}` was ended by signal {}", probe.run, finished.exit - 128))
                }
                Ok(finished) => Ok(finished.text()),
                Err(error) => Err(format!("`{}` did not finish: {error}", probe.run)),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_s_answer_is_read_and_compared() {
        let cray = "Cray Fortran : Target is x86-64 : x86-trento : none : none\nCray Fortran : Version 21.0.2 (20260101000000_ab)";
        for (module, version, output, agrees) in [
            ("cce", "21.0.2", cray, true),
            ("cce", "21.0.0", cray, false),
            ("cce", "18.0.1", "Cray clang version 18.0.1  (abc)", true),
            ("craype-accel-amd-gfx90a", "", cray, false),
            ("rocm", "6.4.2", "6.4.2-120", true),
            ("rocm", "7.2.0", "6.4.2-120", false),
            ("amd", "6.3.1", "AMD clang version 18.0.0git (https://example.org roc-6.3.1 24491 ab)", true),
            ("gcc", "12", "gcc (Debian 12.2.0-14) 12.2.0", true),
            ("gcc", "13.2.0", "GNU Fortran (SUSE Linux) 7.5.0", false),
            ("gcc-native", "13.2", "GNU Fortran (SUSE Linux) 13.3.0", true),
            ("llvm", "19.1.7", "Debian clang version 16.0.6 (15)", false),
            ("aocc", "4.1.0", "AMD clang version 16.0.3 (CLANG: AOCC_4.1.0-Build#270)", true),
            ("nvhpc", "24.5", "\nnvfortran 24.5-1 64-bit target on x86-64 Linux", true),
            ("pgi", "20.4", "pgfortran 19.10-0 LLVM 64-bit target", false),
            ("cuda", "12.4.1", "Cuda compilation tools, release 12.4, V12.4.131", true),
            ("intel", "2024.2.1", "ifx (IFX) 2024.2.0 20240602", true),
        ] {
            let env = Env::default();
            let verdicts: Vec<bool> = probes_of(module, &env)
                .filter_map(|probe| Some(probe.agrees(&probe.answer(output)?, version)))
                .collect();
            assert_eq!(verdicts, [agrees], "{module}/{version}");
        }
    }
}

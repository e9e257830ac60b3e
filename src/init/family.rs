//! The compiler families that a starter knows, and how each states its version.

use super::language::Language;
use crate::host;
use crate::model::Env;
use regex::Regex;
use std::process::Command;
use std::time::Duration;

/// A compiler may wait on a licence server or a cold file system.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Family {
    /// The name of its axis.
    pub name: &'static str,
    pub modules: &'static [&'static str],
    /// For C, C++ and Fortran, the best name first.
    programs: [&'static [&'static str]; 3],
    /// Matches the answer to `--version`. Its group is the version.
    says: &'static str,
    /// The text before the version, in the answers of all its programs.
    pub lead: &'static str,
}

pub static CCE: Family = Family {
    name: "cce",
    modules: &["cce"],
    programs: [&["cc"], &["CC"], &["ftn"]],
    says: r"Cray (?:Fortran : V|clang v)ersion (\d+(?:\.\d+)+)",
    lead: " ",
};

pub static FAMILIES: [&Family; 7] = [
    &CCE,
    &Family {
        name: "gcc",
        modules: &["gcc", "GCC"],
        programs: [&["gcc"], &["g++"], &["gfortran"]],
        says: r"(?m)^(?:\S*g(?:cc|\+\+)\S*|GNU Fortran) \(.*\) (\d+(?:\.\d+)+)",
        lead: ") ",
    },
    &Family {
        name: "clang",
        modules: &["llvm", "LLVM", "clang", "Clang"],
        programs: [&["clang"], &["clang++"], &["flang", "flang-new"]],
        says: r"(?:clang|flang|flang-new) version (\d+(?:\.\d+)+)",
        lead: " version ",
    },
    &Family {
        name: "rocm",
        modules: &["rocm"],
        programs: [&["amdclang"], &["amdclang++"], &["amdflang"]],
        says: r"roc-(\d+(?:\.\d+)+)",
        lead: "roc-",
    },
    &Family {
        name: "aocc",
        modules: &["aocc"],
        programs: [&["clang"], &["clang++"], &["flang"]],
        says: r"AOCC_(\d+(?:\.\d+)+)",
        lead: "AOCC_",
    },
    &Family {
        name: "nvhpc",
        modules: &["nvhpc", "NVHPC"],
        programs: [&["nvc"], &["nvc++"], &["nvfortran"]],
        says: r"(?m)^nv(?:c|c\+\+|fortran) (\d+\.\d+)",
        lead: " ",
    },
    &Family {
        name: "intel",
        modules: &["intel", "intel-oneapi-compilers", "intel-compilers", "oneapi"],
        programs: [&["icx"], &["icpx"], &["ifx"]],
        // Patch numbers differ between a toolkit and its compilers.
        says: r"(?:C\+\+ Compiler|ifx \(IF\w+\)) (\d+\.\d+)",
        lead: " ",
    },
];

impl Family {
    pub fn programs(&self, language: Language) -> &'static [&'static str] {
        self.programs[language as usize]
    }

    /// The version that a program states, if it is on `PATH` and of this family.
    pub fn version_of(&self, program: &str, env: &Env) -> Option<String> {
        let mut command = Command::new(host::which(program, env.get("PATH"))?);
        let answer = host::run(command.arg("--version").env_clear().envs(env.iter()), PATIENCE).ok()?.text();
        Some(Regex::new(self.says).expect("a valid pattern").captures(&answer)?[1].to_owned())
    }

    /// A program for each language, all of one version, and that version. The error is for the user.
    pub fn suite(&self, languages: &[Language], suffix: &str, env: &Env) -> Result<Suite, String> {
        let mut suite = Suite { programs: Vec::new(), version: String::new() };
        for &language in languages {
            let names = self.programs(language);
            let ask = |name: &&'static str| Some((*name, self.version_of(&format!("{name}{suffix}"), env)?));
            let lack = || format!("it has no {}{suffix} for {language}", names[0]);
            let (name, version) = names.iter().find_map(ask).ok_or_else(lack)?;
            if !suite.programs.is_empty() && version != suite.version {
                return Err(format!("{name}{suffix} is version {version}, and the others {}", suite.version));
            }
            suite.programs.push((language, name));
            suite.version = version;
        }
        Ok(suite)
    }
}

pub struct Suite {
    /// Without their suffix.
    pub programs: Vec<(Language, &'static str)>,
    pub version: String,
}

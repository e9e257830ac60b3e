//! Finds the compilers on `PATH`.

use super::family::{FAMILIES, Family};
use super::language::{Language, split_suffix};
use super::toolchain::{Found, Settings, Toolchain, is_as_named};
use crate::host;
use crate::model::{Env, natural_order};
use itertools::Itertools;
use std::collections::BTreeSet;

pub fn find(languages: &[Language], env: &Env) -> Found {
    let files = std::env::split_paths(env.get("PATH").unwrap_or_default()).flat_map(|dir| host::entries(&dir));
    let names: BTreeSet<String> = files.filter_map(|file| Some(file.file_name()?.to_str()?.to_owned())).collect();
    let mut found = Found::default();
    for family in FAMILIES {
        add_family(family, &names, languages, env, &mut found);
    }
    found
}

fn add_family(family: &Family, names: &BTreeSet<String>, languages: &[Language], env: &Env, found: &mut Found) {
    let is_member = |program: &&String| {
        Language::ALL.iter().any(|language| family.programs(*language).contains(&split_suffix(program).0))
            && family.version_of(program, env).is_some()
    };
    // The bare name comes last, so that `gcc` yields to the `gcc-12` that it stands for.
    let suffixes = names.iter().filter(is_member).map(|program| split_suffix(program).1).unique();
    let mut taken: Vec<(String, String, Settings)> = Vec::new();
    for number in suffixes.sorted_by_key(Option::is_none) {
        let suffix = number.map(|number| format!("-{number}")).unwrap_or_default();
        let suite = family.suite(languages, &suffix, env).and_then(|suite| match number {
            Some(number) if !is_as_named(number, &suite.version) => Err(format!("it is version {}", suite.version)),
            _ => Ok(suite),
        });
        match suite {
            Err(reason) => found.left_out.push(format!("{}{suffix}: {reason}", family.name)),
            // By version and not by file: under ccache, every compiler is a link to one program.
            Ok(suite) if taken.iter().any(|(_, version, _)| *version == suite.version) => {}
            Ok(suite) => {
                let short = number.or(suite.version.split('.').next()).unwrap_or_default();
                let value = if taken.iter().any(|(value, ..)| value == short) { &suite.version } else { short };
                let suffix = if number == Some(value) { format!("-${}", family.name) } else { suffix };
                let settings = Settings::new(family, value, &suite, &suffix, Vec::new());
                taken.push((value.to_owned(), suite.version.clone(), settings));
            }
        }
    }
    taken.sort_by(|a, b| natural_order(&a.0, &b.0));
    found.toolchains.extend(taken.into_iter().map(|(value, _, settings)| Toolchain {
        label: format!("{}-{value}", family.name),
        axes: vec![(family.name, value)],
        settings,
    }));
}

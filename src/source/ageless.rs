//! Finds the products that make would keep whatever their age, since their rules have no prerequisites.

use regex::{Captures, Regex};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Variables may name each other this deep, and swell a list of targets to this size.
const MAX_DEPTH: usize = 4;
const MAX_TARGETS: usize = 4096;

/// Those of some files below `root` that a makefile in their directory, or above it, builds by such a rule.
pub fn among<'a>(root: &Path, files: &'a [PathBuf]) -> Vec<&'a PathBuf> {
    let dirs: HashSet<&Path> = files.iter().flat_map(|file| file.ancestors().skip(1)).collect();
    let mut targets = HashSet::new();
    for (dir, name) in itertools::iproduct!(dirs, ["GNUmakefile", "makefile", "Makefile"]) {
        let Ok(bytes) = std::fs::read(root.join(dir).join(name)) else { continue };
        let own = bare_targets(&String::from_utf8_lossy(&bytes));
        targets.extend(own.iter().map(|target| dir.join(target.trim_start_matches("./"))));
    }
    files.iter().filter(|file| targets.contains(*file)).collect()
}

fn bare_targets(makefile: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?mR)^ *(\w+)[ \t]*[:?]*=[ \t]*([^\r\n#]*)",
            r"(?mR)^([^\s#:=][^\n#:=]*):[ \t]*(?:[|#][^\n;]*)?(;.*|(?:\r?\n\t.*)+)",
            // A recipe may also fetch a vendor's library, or only say where to get it.
            r"(?i:\bmake\b)| -[co]\b",
            r"\$[({](\w+)[)}]",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [assignment, rule, builds, variable] = &*PATTERNS;
    let pair = |found| Captures::extract::<2>(&found).1.into();
    let values: HashMap<&str, &str> = assignment.captures_iter(makefile).map(pair).collect();
    let expand = |text: String, _| {
        let value = |name: &Captures| values.get(&name[1]).map_or("", |value| value.trim_end());
        if text.len() > MAX_TARGETS { text } else { variable.replace_all(&text, value).into_owned() }
    };
    let rules = rule.captures_iter(makefile).map(pair).filter(|(_, recipe)| builds.is_match(recipe));
    let lists: Vec<String> = rules.map(|(targets, _)| (0..MAX_DEPTH).fold(targets.to_owned(), expand)).collect();
    lists.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_bare_if_it_is_built_from_nothing() {
        for (makefile, targets) in [
            ("solver:\n\t$(FC) solver.f90 -o solver", "solver"),
            ("a b: # both\r\n\techo\r\n\tcc -c x.c\r\n", "a b"),
            ("OUT := bin # here\nEXE ?= $(OUT)/solver\n${EXE}: | $(OUT)\n\tcc x.c -o $@", "bin/solver"),
            ("blas/libblas.a: ; $(MAKE) -C blas", "blas/libblas.a"),
            ("solver: solver.c\n\tcc solver.c -o solver", ""),
            ("libvendor.a:\n\t@echo ask the vendor; false", ""),
            ("A = $(A) $(A)\nall:\nB := x:\n\tcc -c x.c", ""),
        ] {
            assert_eq!(bare_targets(makefile).join(" "), targets, "{makefile}");
        }
    }
}

//! Tells compilers and their inputs by name.

use super::base_name;
use regex::Regex;
use std::sync::LazyLock;

pub fn is_compiler(program: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let names = r"cc|CC|c\+\+|ftn|f77|f9[05]|gcc|g\+\+|gfortran|(amd|arm)?(clang(\+\+)?|flang(-new)?)|hip[cf]c|cray(cc|CC|cxx|ftn)|(nv|pg)(cc|c|c\+\+|f90|fortran)|i(cc|cpc|cx|cpx|fort|fx)|mpi(cc|cxx|CC|c\+\+|fort|f77|f90)|xl[cCf]\w*|nagfor|ld\.lld|lld|llc|opt|llvm-link";
        Regex::new(&format!(r"^([\w.]+-)*({names})(-[\d.]+)?$")).expect("a valid pattern")
    });
    NAME.is_match(base_name(program))
}

/// Whether a name is that of a compiler's input.
pub fn is_source_file(name: &str) -> bool {
    let extensions =
        ["f", "f90", "f95", "f03", "f08", "fpp", "ftn", "cuf", "c", "cc", "cpp", "cxx", "cu", "hip", "ll", "bc"];
    name.rsplit_once('.').is_some_and(|(_, own)| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

//! The languages that a starter can give a compiler to, and how to tell them from file and program names.

use itertools::Itertools;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, strum::Display)]
pub enum Language {
    C,
    #[serde(rename = "C++")]
    #[strum(serialize = "C++")]
    Cxx,
    Fortran,
}

impl Language {
    pub const ALL: [Language; 3] = [Language::C, Language::Cxx, Language::Fortran];

    pub fn of_source(file: &Path) -> Option<Language> {
        match file.extension()?.to_str()? {
            "c" => Some(Language::C),
            "C" | "cc" | "cpp" | "cxx" | "c++" => Some(Language::Cxx),
            other => ["f", "for", "f77", "f90", "f95", "f03", "f08", "fpp", "ftn"]
                .contains(&&*other.to_lowercase())
                .then_some(Language::Fortran),
        }
    }

    /// The language of a command such as `/usr/bin/g++-12` or `mpif90`.
    pub fn of_compiler(command: &str) -> Option<Language> {
        let (name, _) = split_suffix(command.rsplit('/').next()?);
        Language::ALL.into_iter().find(|language| language.compilers().split(' ').contains(&name))
    }

    /// Every name that a build may call a compiler by, whether or not a starter would choose it.
    pub fn compilers(self) -> &'static str {
        match self {
            Language::C => "cc gcc clang amdclang craycc nvc pgcc icc icx mpicc",
            Language::Cxx => "c++ CC g++ clang++ amdclang++ crayCC nvc++ pgc++ icpc icpx mpicxx mpic++ mpiCC",
            Language::Fortran => {
                "f77 f95 ftn gfortran flang flang-new amdflang crayftn nvfortran pgf90 ifort ifx mpif77 mpif90 mpifort"
            }
        }
    }

    /// The variable that names its compiler to make, Autoconf, CMake and MPI's wrappers alike.
    pub fn variable(self) -> &'static str {
        match self {
            Language::C => "CC",
            Language::Cxx => "CXX",
            Language::Fortran => "FC",
        }
    }

    pub fn cmake_name(self) -> &'static str {
        match self {
            Language::C => "C",
            Language::Cxx => "CXX",
            Language::Fortran => "Fortran",
        }
    }
}

/// Splits `gcc-12` into `gcc` and `12`.
pub fn split_suffix(program: &str) -> (&str, Option<&str>) {
    let versioned = program.rsplit_once('-').filter(|(_, suffix)| crate::model::Version::parse(suffix).is_some());
    versioned.map_or((program, None), |(name, suffix)| (name, Some(suffix)))
}

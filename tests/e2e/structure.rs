//! The direction of imports, which docs/architecture.md describes.

use crate::support::*;

const BASE: [&str; 3] = ["model", "host", "testing"];
const ROOMS: [&str; 10] =
    ["matrix", "toolchain", "scheduler", "classify", "store", "compare", "render", "protocol", "slurm", "source"];

#[test]
fn a_room_imports_only_the_base_and_nothing_imports_the_command_line() {
    let import = regex::Regex::new(r"crate::(?:(\w+)|\{([^}]*))").unwrap();
    let mut files = 0;
    for file in glob::glob(&format!("{REPOSITORY}/src/*/**/*.rs")).unwrap().map(Result::unwrap) {
        let own = file.strip_prefix(format!("{REPOSITORY}/src")).unwrap().iter().next().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(&file).unwrap();
        let lists = import.captures_iter(&text).map(|found| found.get(1).or(found.get(2)).unwrap().as_str());
        for other in lists.flat_map(|list| list.split(',')).filter_map(|path| path.trim().split("::").next()) {
            let is_allowed = match own {
                _ if other == own || other == "testing" => true,
                "model" => false,
                _ if BASE.contains(&own) || ROOMS.contains(&own) => BASE.contains(&other),
                _ => other != "cli",
            };
            assert!(is_allowed, "{} imports {other}", file.display());
        }
        files += 1;
    }
    assert!(files > 100);
}

//! The manual's examples.

use crate::support::*;

#[test]
fn every_whole_matrix_in_the_docs_is_valid() {
    let project = Project::new();
    project.shell(&format!("cp -r {REPOSITORY}/matrices/programs ."));
    let pages = project.shell(&format!("cat {REPOSITORY}/README.md {REPOSITORY}/docs/*.md"));
    let matrices: Vec<_> = pages
        .split("```yaml\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next())
        .filter(|block| block.starts_with("name:"))
        .collect();
    assert!(!matrices.is_empty());
    for matrix in matrices {
        project.write("m.yaml", matrix);
        project.floe("plan m.yaml").exits(0);
    }
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let headings = page.lines().filter(|line| line.starts_with('#')).map(|line| line.trim_start_matches(['#', ' ']));
    headings
        .map(|text| {
            text.to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
        })
        .collect()
}

#[test]
fn every_link_resolves_and_the_readme_lists_every_page() {
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let code = regex::Regex::new(r"(?s)```.*?```|`[^`]*`").unwrap();
    let read = |path: &std::path::Path| std::fs::read_to_string(path).unwrap();
    let readme = read(format!("{REPOSITORY}/README.md").as_ref());
    let pages = ["*.md", "*/*.md"].map(|pattern| glob::glob(&format!("{REPOSITORY}/{pattern}")).unwrap());
    for page in pages.into_iter().flatten().map(Result::unwrap) {
        let name = page.strip_prefix(REPOSITORY).unwrap().to_str().unwrap();
        assert!(!name.contains('/') || readme.contains(&format!("({name})")), "the README lacks {name}");
        for found in link.captures_iter(&code.replace_all(&read(&page), "")) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_anchor = |anchor: regex::Match| anchors(&read(&target)).iter().any(|own| own == anchor.as_str());
            assert!(target.exists() && found.get(2).is_none_or(has_anchor), "{name}: {}", &found[0]);
        }
    }
}

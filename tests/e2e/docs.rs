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

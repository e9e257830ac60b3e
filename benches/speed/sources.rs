//! Work on source trees.

use crate::measure::*;
use crate::support::*;

const GIT: &str = "git -c user.name=a -c user.email=a@b -c gc.auto=0";

/// Four cells, so five copies: one that is fixed for the sweep, and one for each cell.
pub fn large_tree() {
    let project = Project::new();
    for file in 0..10_000 {
        let line = |n: usize| format!("      u({n:4}) = {:22e} * flux(i, j, {file:5})\n", ((n * file) as f64).sin());
        project.write(&format!("code/{}/m{file}.f90", file % 100), &(0..900).map(line).collect::<String>()[..50_000]);
    }
    project.shell(&format!(
        "git init -q --bare code.git; git='{GIT} --git-dir=code.git --work-tree=code'; $git add -A; $git commit -qm one"
    ));
    let copies = "cp -a code fixed; seq 4 | xargs -P2 -I{} sh -c 'cp -a fixed cell{}; rm -r cell{}'; rm -r fixed";
    let _daemon = project.serve("");
    for (work, source) in [("a directory", "path: code"), ("git", "git: code.git")] {
        project.write("m.yaml", &format!("source: {{{source}}}\n{}", grid(&[4], "run: 'true'")));
        let floe = || {
            let time = seconds(&mut project.command("run m.yaml"));
            eventually("the cells' copies to go", || {
                project.shell("find state/work -name '*.f90' -print -quit || true").is_empty().then_some(())
            });
            time
        };
        let work = format!("4 cells of an unchanged source of 500 MB in 10,000 files, from {work}");
        compare(&work, floe, "five `cp -a`", || timed(|| project.shell(copies)));
    }
}

pub fn bisect() {
    for commits in [100u32, 1000] {
        let most = [1, commits / 3, commits / 2 + 1, commits - 1].map(|first_bad| {
            let stage = format!("run: '[ $(cat n) -lt {first_bad} ] || echo x = NaN'");
            let project = Project::with(&format!("source: {{git: code}}\nconfirm: 0\n{}", grid(&[1], &stage)));
            project.shell(&format!(
                "git init -q code; cd code; for n in $(seq 0 {}); do echo $n > n; git add n; {GIT} commit -qm $n; done",
                commits - 1
            ));
            project.floe("run m.yaml").exits(1);
            let builds = project.json("bisect 1 a0=0 --commits --jobs 1", 0)["builds"].as_u64().unwrap();
            project.await_no("floe");
            builds
        });
        let (most, limit) = (most.iter().max().unwrap(), commits.next_power_of_two().ilog2() + 2);
        let ratio = *most as f64 / f64::from(limit);
        println!(
            "| Bisecting {commits} commits on one slot, at worst of four | {most} builds | ceil(log2 N) + 2: {limit} | {ratio:.2} |"
        );
    }
}

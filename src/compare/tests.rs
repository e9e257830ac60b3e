use super::*;
use crate::model::{Outcome::*, *};
use itertools::Itertools;
use proptest::prelude::*;

fn inputs(stages: &[&str]) -> Inputs {
    let stages = stages.iter().map(|name| Stage { name: (*name).into(), shards: 1, ..Stage::default() }).collect();
    Inputs { spec: Spec { stages, ..Spec::default() }, ..Inputs::default() }
}

/// Each stage's findings, as an outcome and the name of a bug.
fn cell(axes: &str, stages: &[&[(Outcome, &str)]]) -> CellResult {
    let job = |(stage, findings): (u32, &&[(Outcome, &str)])| {
        let findings = findings.iter().map(|(outcome, bug)| Finding::plain(*outcome, (*bug).into(), &[bug])).collect();
        JobResult { stage, verdict: Verdict { findings, ..Verdict::default() }, ..JobResult::default() }
    };
    CellResult {
        axes: axes.parse().unwrap(),
        ended: true,
        jobs: (0..).zip(stages).map(job).collect(),
        ..CellResult::default()
    }
}

fn with_tests(tests: &[(&str, Outcome)]) -> CellResult {
    let failed =
        tests.iter().filter(|(_, outcome)| outcome.is_failure()).map(|(name, outcome)| (*outcome, *name)).collect_vec();
    let mut cell = cell("a=1", &[&failed]);
    let finding = |name: &str, outcome: Outcome| {
        outcome.is_failure().then(|| Box::new(Finding::plain(outcome, name.into(), &[name])))
    };
    cell.jobs[0].verdict.tests = tests
        .iter()
        .map(|(name, outcome)| TestResult { name: (*name).into(), outcome: *outcome, finding: finding(name, *outcome) })
        .collect();
    cell
}

fn side<'a>(inputs: &'a Inputs, cell: &'a CellResult) -> Side<'a> {
    Side { sweep: SweepId(1), inputs, cell }
}

#[test]
fn each_pair_of_results_has_its_change() {
    let both = inputs(&["build", "test"]);
    let (ice, other, nan) = ((CompileIce, "a"), (CompileIce, "b"), (RuntimeNan, "c"));
    let pass: &[&[_]] = &[&[], &[]];
    for (before, now, change, further) in [
        (pass, pass, Change::StillPassing, None),
        (pass, &[&[ice]], Change::Regressed, None),
        (&[&[ice]], pass, Change::Fixed, None),
        (&[&[ice]], &[&[ice]], Change::StillFailing, None),
        (&[&[ice, other]], &[&[other, ice]], Change::StillFailing, None),
        (&[&[ice]], &[&[ice, other]], Change::Changed, Some(false)),
        (&[&[nan], &[]], &[&[nan], &[(Infra, "disk")]], Change::Inconclusive, None),
        (&[&[ice]], &[&[other]], Change::Changed, Some(false)),
        (&[&[ice]], &[&[], &[nan]], Change::Changed, Some(true)),
        (&[&[], &[nan]], &[&[ice]], Change::Changed, Some(false)),
        (&[&[ice], &[]], &[&[ice], &[nan]], Change::Changed, Some(false)),
        (pass, &[&[(Infra, "disk")]], Change::Inconclusive, None),
        (pass, &[&[ice], &[(ToolchainDrift, "cce")]], Change::Inconclusive, None),
    ] {
        let report = cell_report(side(&both, &cell("a=1", now)), Some(side(&both, &cell("a=1", before))));
        assert_eq!((report.change, report.further), (change, further), "{before:?} -> {now:?}");
    }
}

#[test]
fn dropping_a_failing_stage_or_test_fixes_nothing() {
    let (both, one) = (inputs(&["build", "test"]), inputs(&["build"]));
    let report =
        cell_report(side(&one, &cell("a=1", &[&[]])), Some(side(&both, &cell("a=1", &[&[], &[(RuntimeNan, "c")]]))));
    assert_eq!(report.change, Change::Changed);
    assert_eq!(report.notes[1], "recipe edited: stage `test` removed");
    let (before, now) = (with_tests(&[("x", Pass), ("y", RuntimeNan)]), with_tests(&[("x", Pass), ("y", NotRun)]));
    assert_eq!(cell_report(side(&one, &now), Some(side(&one, &before))).change, Change::Changed);
}

#[test]
fn tests_are_compared_one_by_one() {
    let one = inputs(&["test"]);
    let before = with_tests(&[("w", Pass), ("x", Pass), ("y", TestFailure), ("z", Pass)]);
    let tests =
        cell_report(side(&one, &with_tests(&[("w", Pass), ("x", RuntimeNan), ("y", Pass)])), Some(side(&one, &before)))
            .tests
            .unwrap();
    assert_eq!(
        (&tests.regressed[&RuntimeNan][..], &tests.fixed[..], &tests.dropped[..]),
        (&["x".to_owned()][..], &["y".to_owned()][..], &["z".to_owned()][..])
    );
}

#[test]
fn a_cell_is_known_only_when_every_failure_is() {
    let is_known = |entries: &[Known], cell: &CellResult| {
        let mut one = inputs(&["test"]);
        one.spec.known = entries.to_vec();
        cell_report(side(&one, cell), None).known
    };
    let by_text = |text: &str| Known { text: Some(text.into()), ..Known::default() };
    let two_bugs = cell("a=1", &[&[(CompileIce, "first"), (CompileIce, "second")]]);
    assert!(!is_known(&[by_text("first")], &two_bugs));
    assert!(is_known(&[by_text("first"), by_text("second")], &two_bugs));
    assert!(!is_known(&[by_text("disk")], &cell("a=1", &[&[(Infra, "disk")]])));
    let two_tests = with_tests(&[("mpi_a", RuntimeNan), ("mpi_b", RuntimeNan)]);
    let by_tests = |name: &str| Known { tests: vec![name.into()], ..Known::default() };
    assert!(
        !is_known(&[by_tests("mpi_a")], &two_tests)
            && !is_known(&[Known { outcome: Some(RuntimeNan), ..Known::default() }], &two_tests)
    );
    assert!(is_known(&[by_tests("mpi_*")], &two_tests));
}

fn nearest(cell: &str, earlier: &[&str]) -> Option<String> {
    let (cell, earlier): (Axes, Vec<Axes>) =
        (cell.parse().unwrap(), earlier.iter().map(|text| text.parse().unwrap()).collect());
    let candidates = earlier.iter().map(|axes| (SweepId(1), axes)).collect_vec();
    Relatives::new(&candidates, [&cell].into_iter()).nearest(&cell).map(|i| earlier[i].to_string())
}

#[test]
fn the_nearest_relative_is_the_closest_older_version_with_the_same_backend() {
    let earlier = [
        "cce=9,rocm=6,gpu=acc",
        "cce=19,rocm=6,gpu=acc",
        "cce=20,rocm=5,gpu=acc",
        "cce=20,rocm=6,gpu=mp",
        "cce=22,rocm=6,gpu=acc",
    ];
    assert_eq!(nearest("cce=21,rocm=6,gpu=acc", &earlier).unwrap(), "cce=19,rocm=6,gpu=acc");
    assert_eq!(nearest("cce=8,rocm=6,gpu=acc", &earlier).unwrap(), "cce=9,rocm=6,gpu=acc");
    assert_eq!(nearest("cce=21,rocm=6,gpu=none", &earlier), None);
    assert_eq!(nearest("cce=20,rocm=6,gpu=mp,opt=fast", &earlier).unwrap(), "cce=20,rocm=6,gpu=mp");
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn no_relative_differs_on_fewer_axes_than_the_nearest(cells in proptest::collection::hash_set((0..4, 0..4, 0..3, any::<bool>()), 2..30)) {
        let cells = cells.into_iter().sorted().map(|(a, b, c, acc)| format!("a={a},b={b},c={c},gpu={}", if acc { "acc" } else { "mp" })).collect_vec();
        let (cell, earlier) = (&cells[cells.len() / 2], cells.iter().map(String::as_str).filter(|other| *other != cells[cells.len() / 2]).collect_vec());
        let differing = |other: &str| cell.split(',').zip(other.split(',')).filter(|(a, b)| a != b).count();
        let fewest = earlier.iter().filter(|other| other.ends_with("acc") == cell.ends_with("acc")).map(|other| differing(other)).min();
        prop_assert_eq!(nearest(cell, &earlier).map(|found| differing(&found)), fewest);
    }
}

#[test]
fn blame_ignores_cells_that_failed_for_another_reason() {
    let one = inputs(&["build"]);
    let grid = itertools::iproduct!(["19.0.0", "20.0.2", "21.0.0", "21.0.2"], ["acc", "mp"]).zip(0..).map(
        |((cce, gpu), id)| {
            let findings: &[_] = match (cce, gpu) {
                ("21.0.2", "mp") => &[(Infra, "node")],
                _ if cce.starts_with("21") => &[(DeviceLinkCrash, "agpr")],
                ("20.0.2", "acc") => &[(CompileIce, "ice")],
                _ => &[],
            };
            cell_report(
                side(&one, &CellResult { id: CellId(id), ..cell(&format!("cce={cce},gpu={gpu}"), &[findings]) }),
                None,
            )
        },
    );
    let blamed = bugs(SweepId(1), &one, &grid.collect_vec(), true)
        .into_iter()
        .map(|bug| (bug.cells, bug.blame.cause))
        .collect_vec();
    assert_eq!(blamed, [(3, Some("cce >= 21.0.0".into())), (1, Some("cce = 20.0.2 and gpu = acc".into())), (1, None)]);
}

proptest! {
    #![proptest_config(crate::testing::seeded(500))]

    /// Each cell has the bug, is clean, or says nothing.
    #[test]
    fn a_condition_fits_the_evidence_and_no_shorter_one_does(states in proptest::collection::vec(0..3u8, 18), plain in 0..8usize) {
        let cells: Vec<Axes> = itertools::iproduct!(1..=3, 1..=3, ["x", "y"]).map(|(a, b, c)| format!("a={a},b={b},c={c}").parse().unwrap()).collect();
        let space = conditions::Space::new(cells.iter().collect());
        // Some histories are made simple, so that short conditions are met too.
        let is_plain = |cell: usize| (0..3).all(|axis| plain >> axis & 1 == 0 || space.axes[axis].values[1].1[cell]);
        let with = |state: u8| space.set((0..18).filter(|cell| states[*cell] != 2 && state == if plain == 0 { states[*cell] } else { u8::from(!is_plain(*cell)) }));
        let (members, clean) = (with(0), with(1));
        prop_assume!(!members.is_clear() && !clean.is_clear());
        let found = space.explain(&members, &clean);
        prop_assert!(plain == 0 || found.as_ref().is_some_and(|found| found.clauses.len() == 1 && found.clauses[0].len() <= plain.count_ones() as usize));
        if let Some(found) = found {
            let picked = found.clauses.iter().fold(space.set([]), |all, clause| &all | &space.matching(clause));
            prop_assert!(members.is_subset(&picked) && picked.is_disjoint(&clean));
        }
    }
}

#[test]
fn a_stage_is_slower_only_well_outside_its_own_noise() {
    let one = inputs(&["build"]);
    let taking = |seconds: &f64| {
        let mut cell = cell("a=1", &[&[]]);
        cell.jobs[0].usage.wall_seconds = *seconds;
        cell
    };
    for (history, now, is_slower) in [
        (&[60.0, 62.0, 58.0][..], 150.0, true),
        (&[60.0, 62.0, 58.0], 100.0, false),
        (&[60.0, 62.0], 600.0, false),
        (&[0.1, 0.1, 0.1], 1.0, false),
        (&[20.0, 60.0, 110.0, 30.0, 90.0], 150.0, false),
    ] {
        let past = history.iter().map(taking).collect_vec();
        let found = shifts(side(&one, &taking(&now)), &past.iter().map(|cell| side(&one, cell)).collect_vec());
        assert_eq!(!found.is_empty(), is_slower, "{now} after {history:?}");
    }
}

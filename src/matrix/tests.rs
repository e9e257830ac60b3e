use super::yaml::Document;
use super::{Matrix, ModuleQueries, read_agents};
use crate::model::*;
use proptest::prelude::*;
use std::path::Path;

/// A module system in which `cpe/X` selects the CCE `X.1`.
struct Modules;

impl ModuleQueries for Modules {
    fn default_of(&mut self, _: &Spec, cell: &Axes, axis: &str) -> Option<String> {
        (axis == "cce").then(|| format!("{}.1", cell.get("cpe").unwrap()))
    }

    fn available(&mut self, _: &Spec, _: &str) -> Result<Vec<String>, String> {
        Ok(["26.03", "24.11", "25.9", "25.10"].map(str::to_owned).into())
    }
}

const STAGES: &str = "\nstages: [{name: build, run: make}]\n";

fn open(text: &str) -> Result<Matrix, BadInput> {
    Matrix::from_document(Document::new(Path::new("m.yaml"), text), &Env::from_block(b"USER=me"), &|_| Ok(()))
}

fn tried(text: &str, values: &[(&str, &str)]) -> Result<Vec<String>, BadInput> {
    let values: Vec<_> = values.iter().map(|(axis, value)| ((*axis).to_owned(), vec![(*value).to_owned()])).collect();
    Ok(open(&format!("{text}{STAGES}"))?.expand(&values, &mut Modules)?.cells.iter().map(Axes::to_string).collect())
}

fn cells(text: &str) -> Vec<String> {
    tried(text, &[]).unwrap()
}

const CRAY: &str = "
axes:
  pe: [{cpe: 20, cce: 20.0}, {cpe: 21, cce: 21.1}]
  rocm: [6.4, 7.2]
exclude: [{cce: '>=21', rocm: <7}, {cce: <21, rocm: '>=7'}]
include: [{cpe: 21, cce: default, rocm: 7.2}, {cpe: 20, cce: default, rocm: 7.2}]
modules: [cpe/$cpe, cce/$cce]";

#[test]
fn values_stay_text_as_typed() {
    assert_eq!(
        cells("axes: {v: [25.10, 1e3, 0x1F, 010, no, null]}"),
        ["v=25.10", "v=1e3", "v=0x1F", "v=010", "v=no", "v=null"]
    );
    assert_eq!(cells("\u{feff}axes:\r\n  v: 25.10\r"), ["v=25.10"]);
}

#[test]
fn default_is_resolved_and_equal_cells_merge() {
    assert_eq!(cells(CRAY), ["cpe=20,cce=20.0,rocm=6.4", "cpe=21,cce=21.1,rocm=7.2", "cpe=20,cce=20.1,rocm=7.2"]);
}

#[test]
fn a_trial_lets_the_modules_pick_what_moves_with_it_and_then_excludes() {
    assert_eq!(tried(CRAY, &[("cpe", "22")]).unwrap(), ["cpe=22,cce=22.1,rocm=7.2"]);
    let unpicked = tried("axes: {tc: [{cc: gcc, fc: gfortran}]}", &[("cc", "clang")]).unwrap_err();
    assert!(unpicked.0.contains("give fc=VALUE too"), "{unpicked}");
}

#[test]
fn an_available_axis_is_filled_in_version_order() {
    assert_eq!(cells("axes: {cpe: {available: cpe, range: '>=25'}}"), ["cpe=25.9", "cpe=25.10", "cpe=26.03"]);
}

#[test]
fn a_value_can_leave_an_axis_while_selectors_still_name_it() {
    let text = "axes: {gpu: [acc], cce: 19}\nexclude: [{gpu: mp}]\noverrides: [{when: {gpu: mp, cce: 21}}]\nknown: [{when: {gpu: mp}}]";
    assert_eq!(cells(text), ["gpu=acc,cce=19"]);
}

#[test]
fn merge_keys_fill_in_what_is_not_stated() {
    let matrix =
        open("x-all: &all {timeout: 1h, cpus: 2}\naxes: {a: 1}\nstages: [{<<: *all, name: b, run: c, cpus: 4}]")
            .unwrap();
    assert_eq!((matrix.spec.stages[0].timeout, matrix.spec.stages[0].cpus), (Some(3600.0), Amount::Count(4)));
}

#[test]
fn each_mistake_is_shown_in_place_with_a_way_out() {
    let mistakes = [
        "axes: {a: 1}\nexclud: []",
        "axes:\n  a: 1\n  a: 2",
        "axes: {gpu: [acc]}\nexclude:\n  - {gpus: acc}",
        "axes: {gpu: [acc, mp]}\noverrides: [{when: {gpu: omp}}]",
        "axes:\n  gpu: []",
        "axes: {gpu: [acc]}\nexclude: [{gpu: acc}]",
        "axes: {cce: [20]}\nexclude:\n  - cce: >=21",
        "axes: {cce: [20]}\nmodules: [cce/$cec]",
        "axes: {cce: [20]}\nmodules: [rocm -cce]",
        "axes: {pe: [{cpe: 1, cce: 2}, {cpe: 3}]}",
        "axes: {opt-level: [1]}",
        "axes: {a: 1}\nknown: [{outcome: infra}]",
        "axes: {a: 1}\nschedule: nightly",
        "axes:\n\ta: 1",
    ];
    insta::assert_snapshot!(mistakes.map(|text| tried(text, &[]).unwrap_err().0).join("\n\n"));
}

#[test]
fn shards_may_not_share_result_files() {
    for (results, is_sound) in [
        ("{format: junit, files: 'r$FLOE_SHARD/*.xml'}", true),
        ("ctest", true),
        ("{format: junit, files: ['${FLOE_SHARD}.xml', '*.xml']}", false),
        ("{format: junit, files: '$FLOE_SHARDS.xml'}", false),
        ("cime", false),
    ] {
        let matrix = open(&format!("axes: {{a: 1}}\nstages: [{{name: t, run: c, shards: 2, results: {results}}}]"));
        assert_eq!(matrix.is_ok(), is_sound, "{results}");
    }
}

#[test]
fn a_timeout_needs_a_unit() {
    let timeout = |text: &str| {
        open(&format!("axes: {{a: 1}}\nstages: [{{name: b, run: c, timeout: {text}}}]"))
            .map(|matrix| matrix.spec.stages[0].timeout)
    };
    for text in ["90m", "1h30m", "1h 30m", "1.5h", "01:30:00", "90 min", "90M"] {
        assert_eq!(timeout(text).unwrap(), Some(5400.0), "{text}");
    }
    assert!(timeout("90").is_err() && timeout("0s").is_err());
}

#[test]
fn a_huge_matrix_or_an_alias_bomb_is_refused() {
    let axes: String = (0..12).map(|axis| format!("  a{axis}: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]\n")).collect();
    assert!(tried(&format!("axes:\n{axes}"), &[]).unwrap_err().0.contains("over the limit of 200000"));
    let bomb: String =
        (1..30).map(|level| format!("x-{level}: &l{level} [*l{0}, *l{0}, *l{0}, *l{0}]\n", level - 1)).collect();
    assert!(tried(&format!("x-0: &l0 [a]\n{bomb}axes: {{a: 1}}"), &[]).unwrap_err().0.contains("aliases"));
}

#[test]
fn a_schedule_fires_once_a_night_across_both_clock_changes() {
    let fires = |cron: &str, from: &str| {
        let schedule = open(&format!("schedule: {cron}\ntimezone: America/New_York\naxes: {{a: 1}}{STAGES}"))
            .unwrap()
            .schedule
            .unwrap();
        std::iter::successors(from.parse().ok(), |time| schedule.next_after(*time))
            .skip(1)
            .take(3)
            .map(|time| time.to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        fires("30 2 * * *", "2027-03-13T00:00:00Z"),
        ["2027-03-13T07:30:00Z", "2027-03-14T07:00:00Z", "2027-03-15T06:30:00Z"]
    );
    assert_eq!(
        fires("30 1 * * *", "2027-11-06T00:00:00Z"),
        ["2027-11-06T05:30:00Z", "2027-11-07T05:30:00Z", "2027-11-08T06:30:00Z"]
    );
}

#[test]
fn a_stage_that_could_never_run_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "pools: {batch: {cpus: 56, gpus: 8, slurm: {time: 2h, account: $USER, args: [-C nvme]}}}")
        .unwrap();
    let pools = read_agents(file.path(), &Env::from_block(b"USER=me"), 1).unwrap();
    let slurm = pools.pools[0].slurm().unwrap();
    assert_eq!((slurm.account.as_deref(), &slurm.args[..]), (Some("me"), &["-C".to_owned(), "nvme".to_owned()][..]));
    let place = |keys: &str| {
        pools.demand(&open(&format!("axes: {{a: 1}}\nstages: [{{name: b, run: c, {keys}}}]")).unwrap().spec.stages[0])
    };
    assert_eq!(place("cpus: all").map(|demand| (demand.cpus, demand.timeout)), Ok((56, 6900.0)));
    for keys in ["cpus: 57", "gpus: 9", "timeout: 2h", "pool: login"] {
        assert!(place(keys).is_err(), "{keys}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(1000))]

    #[test]
    fn no_edit_of_a_matrix_makes_the_reader_panic(at in 0usize..200, cut in 0usize..12, text in r"[-:{}\[\],&*!|>#'$ \n\ta-c0-9é]{0,6}") {
        let whole = format!("{CRAY}{STAGES}");
        let edited = format!("{}{text}{}", &whole[..at], &whole[at + cut..]);
        if let Err(mistake) = open(&edited).and_then(|matrix| matrix.expand(&[], &mut Modules)) {
            prop_assert!(mistake.0.contains("m.yaml:"), "{mistake}");
        }
    }
}

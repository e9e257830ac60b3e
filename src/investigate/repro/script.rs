//! Writes a bundle's `run.sh`.

use super::capture::version_command;
use super::errand::{Alone, Capture};
use super::marks::{failure_of, marks, pattern};
use super::secrets::Secrets;
use crate::investigate::Case;
use crate::model::*;
use anyhow::Result;
use itertools::Itertools;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// For a stage with no limit of its own.
const LONGEST: f64 = 86_400.0;

pub fn write(path: &Path, text: &str) -> Result<()> {
    std::fs::write(path, text)?;
    Ok(std::fs::set_permissions(path, PermissionsExt::from_mode(0o755))?)
}

fn value(text: &str, cell: &Axes) -> String {
    Some(shell_template(text, cell)).filter(|word| !word.is_empty()).unwrap_or("''".to_owned())
}

fn judge(usual: i32, marks: &[String]) -> String {
    format!("judge \"$status\" {usual}{}", marks.iter().map(|mark| format!(" {}", shell_word(mark))).join(""))
}

/// The variables that steered the cell's compilers, and came from the shell that started the sweep.
fn inherited<'a>(case: &'a Case, cell: &'a CellReport) -> impl Iterator<Item = (&'a String, &'a String)> {
    let is_own = |name: &String| case.inputs.spec.env(&cell.axes).any(|(own, _)| own == name);
    // Modules set such variables too, and set them again when the script loads them.
    let has_modules = case.inputs.spec.module_lines(&cell.axes).next().is_some();
    let is_inherited = move |name: &String| !has_modules || name.ends_with("FLAGS") || name.starts_with("OMP_");
    cell.used.iter().flat_map(|used| &used.env).filter(move |(name, _)| is_inherited(name) && !is_own(name))
}

/// Other variables of the user's that a replay names. Their values may be secrets, so they are left out.
pub fn wanted(case: &Case) -> Vec<String> {
    let (spec, cell) = (&case.inputs.spec, &case.page.cell);
    let (setup, stages) = (spec.setup(&cell.axes), spec.stages.iter().take(case.stage + 1).map(|stage| &*stage.run));
    let texts = stages.chain([&*setup]).chain(spec.env(&cell.axes).map(|(_, text)| &**text)).collect_vec();
    let use_of = regex::Regex::new(r"\$\{?(\w+)").expect("a valid pattern");
    let names = texts.iter().flat_map(|text| use_of.captures_iter(text)).map(|found| found[1].to_owned());
    let is_given = |name: &String| {
        ["PATH", "HOME", "USER", "PWD", "TMPDIR"].contains(&&**name)
            || name.ends_with("_PATH")
            || Secrets::is_name(name)
            || cell.axes.get(name).is_some()
            || spec.env(&cell.axes).any(|(own, _)| own == name)
            || inherited(case, cell).any(|(own, _)| own == name)
    };
    names.unique().filter(|name| case.env.get(name).is_some() && !is_given(name)).collect()
}

/// The lines that give a cell its toolchain, and check it.
fn toolchain(case: &Case, cell: &CellReport, compilers: &[(String, String)]) -> Vec<String> {
    let (spec, axes) = (&case.inputs.spec, &cell.axes);
    let mut lines = axes.iter().map(|(axis, value)| format!("setting {axis} {}", pasteable(value))).collect_vec();
    lines.extend(case.inputs.stack_limit.iter().map(|limit| format!("ulimit -S -s {} 2>/dev/null", pasteable(limit))));
    lines.extend(inherited(case, cell).map(|(name, value)| format!("setting {name} {}", shell_word(value))));
    let commands = spec.module_lines(axes).filter_map(|line| pasteable_module_line(line, axes)).collect_vec();
    lines.extend(commands.iter().map(|command| format!("load {command}")));
    lines.extend((commands.is_empty() && spec.setup(axes).contains("module")).then(|| "load".to_owned()));
    lines.extend(spec.env(axes).map(|(name, text)| match Secrets::is_name(name) {
        true => format!("# {name} is left out, since it may be a secret."),
        false => format!("setting {name} {}", value(text, axes)),
    }));
    lines.push(format!("setup={}", shell_word(&spec.setup(axes))));
    lines.push("[ -z \"$current\" ] || setup=".to_owned());
    let asked = |name: &str| {
        commands.iter().flat_map(|command| command.split(' ')).any(|word| word.split('/').next() == Some(name))
    };
    let loaded =
        cell.used.iter().flat_map(|used| &used.modules).filter(|(name, version)| asked(name) && !version.is_empty());
    let loaded = loaded.map(|(name, version)| pasteable(&format!(":{name}/{version}:"))).join(" ");
    lines.extend((!loaded.is_empty()).then(|| format!("expect 'echo \":$LOADEDMODULES:\"' {loaded}")));
    let known_by = |(program, line): &(String, String)| {
        format!("expect {} {}", shell_word(&version_command(&pasteable(program))), shell_word(line))
    };
    lines.into_iter().chain(compilers.iter().map(known_by)).collect()
}

fn script(lines: Vec<String>) -> String {
    let start =
        include_str!("run.sh.in").replace("@INIT_FILES@", &crate::toolchain::USUAL_INIT_FILES.join(" \\\n        "));
    format!("{start}{}\n", lines.join("\n"))
}

fn empty_directories(root: &Path, below: &Path) -> Vec<String> {
    let entries = crate::host::entries(&root.join(below));
    let inner = entries.iter().filter(|path| path.is_dir()).flat_map(|path| path.strip_prefix(root));
    let own = entries.is_empty().then(|| pasteable(&Path::new(".").join(below).to_string_lossy()));
    inner.flat_map(|dir| empty_directories(root, dir)).chain(own).collect()
}

/// Runs the failing command by itself.
pub fn of_command(case: &Case, capture: &Capture, alone: &Alone, inputs: &Path) -> String {
    let Alone { command, finding, output, reduced_output, exit, seconds, .. } = alone;
    let mut lines = toolchain(case, &case.page.cell, &capture.compilers);
    lines.extend(
        command
            .env
            .iter()
            .filter(|(name, _)| is_variable_name(name))
            .map(|(name, value)| format!("setting {name} {}", shell_word(value))),
    );
    let arguments = command.words[1..].iter().map(|word| pasteable(word)).join(" ");
    let dir = Some(pasteable(&command.dir.to_string_lossy())).filter(|_| command.dir.components().next().is_some());
    let run = format!(
        "cd \"$FLOE_WORKDIR\"{} && \"$COMPILER\" {arguments}",
        dir.map(|dir| format!("/{dir}")).unwrap_or_default()
    );
    let outputs = [output].into_iter().chain(reduced_output).map(String::as_str).collect_vec();
    // git and some archives drop them.
    lines.extend(empty_directories(inputs, Path::new("")).iter().map(|dir| format!("mkdir -p {dir}")));
    lines.extend([
        String::new(),
        format!("setting COMPILER {}", pasteable(&command.words[0])),
        format!("echo \"compiler: $(step 600 {})\"", shell_word(&version_command("\"$COMPILER\""))),
        format!("step {:.0} {} >\"$scratch/log\"", 600.0 + 20.0 * seconds, shell_word(&run)),
        "status=$?".to_owned(),
        judge(*exit, &marks(finding, &outputs)),
    ]);
    script(lines)
}

/// Runs a cell's stages up to the bug's. `log` is what that stage printed in the sweep.
pub fn of_stages(case: &Case, cell: &CellReport, compilers: &[(String, String)], log: &str) -> String {
    let (spec, axes) = (&case.inputs.spec, &cell.axes);
    let mut lines =
        vec![format!("export FLOE_CELL={} FLOE_SWEEP={}", pasteable(&axes.to_string()), case.page.sweep.id)];
    lines.extend(toolchain(case, cell, compilers));
    lines.extend(Some(wanted(case).join(" ")).filter(|names| !names.is_empty()).map(|names| format!("wants {names}")));
    lines.extend(spec.verify.iter().map(|Verify { run, contains }| {
        format!(
            "expect {}{}",
            shell_word(run.trim()),
            contains.iter().map(|text| format!(" {}", value(text, axes))).join("")
        )
    }));
    let failed = &case.page.cell.stages[case.stage];
    for (index, stage) in spec.stages.iter().enumerate().take(case.stage + 1) {
        let amount = |amount: Amount, all: &str| {
            if let Amount::Count(count) = amount { count.to_string() } else { all.to_owned() }
        };
        let has_timed_out = index == case.stage && case.finding.outcome == Outcome::Timeout;
        let limit = stage.timeout.unwrap_or(if has_timed_out { failed.wall_seconds } else { LONGEST });
        lines.extend([
            String::new(),
            format!("export FLOE_STAGE={} FLOE_SHARDS={} FLOE_SHARD", pasteable(&stage.name), stage.shards),
            format!(
                "setting FLOE_CPUS {}; setting FLOE_GPUS {}",
                amount(stage.cpus, "\"$(nproc)\""),
                amount(stage.gpus, "1")
            ),
            "status=0".to_owned(),
            "for FLOE_SHARD in $(seq \"$FLOE_SHARDS\"); do".to_owned(),
            format!("    step {limit:.1} {} || status=$?", shell_word(&format!("set -e -o pipefail; {}", stage.run))),
            "done >\"$scratch/log\"".to_owned(),
        ]);
        if index < case.stage {
            lines.push("cat \"$scratch/log\"; unset FLOE_CPUS FLOE_GPUS".to_owned());
            let why = shell_word(&format!("cannot tell: the stage `{}` failed", stage.name));
            lines.extend((!stage.keep_going).then(|| format!("[ \"$status\" = 0 ] || conclude 2 {why}")));
        }
    }
    lines.extend(verdict(case, axes, log));
    script(lines)
}

/// The lines that judge a replay.
fn verdict(case: &Case, axes: &Axes, log: &str) -> Vec<String> {
    let (finding, results, mut lines) = (&case.finding, &case.inputs.spec.stages[case.stage].results, Vec::new());
    let files = results.iter().flat_map(|results| &results.files).map(|glob| value(glob, axes)).join(" ");
    if let Some(results) = results.as_ref().filter(|_| !files.is_empty()) {
        let by_case = r" | tr '\n' ' ' | sed 's/<testcase/\n&/g'";
        lines.push(format!(
            "shopt -s globstar; for glob in {files}; do (IFS=; cat $glob); done 2>/dev/null{} >>\"$scratch/log\"; echo >>\"$scratch/log\"",
            if results.format == ResultFormat::Junit { by_case } else { "" }
        ));
    }
    let (exit, tests) = (case.page.cell.stages[case.stage].exit.unwrap_or(1), case.tests());
    let own = || marks(finding, &[log][..usize::from(files.is_empty())]);
    let (usual, found) = match (finding.outcome, results.as_ref().filter(|_| !tests.is_empty())) {
        (_, Some(results)) => {
            let said = if finding.rule.is_some() || files.is_empty() && finding.evidence.len() == 1 {
                own()
            } else {
                Vec::new()
            };
            (exit, [vec![failure_of(&tests, results.format)], said].concat())
        }
        _ if finding.rule.is_some() => (exit, own()),
        (Outcome::Timeout, _) => (124, Vec::new()),
        // Its evidence is only the last lines, which a passing run prints too.
        (Outcome::RuntimeCrash | Outcome::OutOfMemory, _) => (exit, Vec::new()),
        _ => {
            let last = finding.evidence.last().filter(|_| files.is_empty());
            lines.extend(last.map(|line| format!("ending={}", shell_word(&pattern(line)))));
            (exit, own())
        }
    };
    if finding.outcome == Outcome::RuntimeNan {
        lines.push(r"suspect='[=:0-9][[:space:]]*[-+]?nan([^[:alnum:]]|$)'".to_owned());
    }
    lines.push(match (usual, &found[..]) {
        (0, []) => "cat \"$scratch/log\"; conclude 2 'cannot tell: nothing in the output marks this bug'".to_owned(),
        _ => judge(usual, &found),
    });
    lines
}

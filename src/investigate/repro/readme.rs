//! A bundle's `README.md`, and what the command says of it.

use super::bundle::{Bundle, CHANCES, Control, Form};
use super::errand::Capture;
use super::reduce::Reduction;
use crate::investigate::{Case, Showing};
use crate::model::{CellReport, Outcome, count, pasteable, pasteable_module_line, some};
use crate::render::markdown::{block, code, table, text};
use itertools::Itertools;
use std::fmt;

const ROWS: usize = 60;

/// The cells that differ from the failing one in their toolchain, and in at most one other axis.
fn versions(case: &Case) -> String {
    let (own, toolchain, signature) = (case.axes(), case.toolchain(), &case.finding.signature);
    let distance = |cell: &&CellReport| {
        cell.axes.without(&toolchain).iter().filter(|(axis, value)| own.get(axis) != Some(value)).count()
    };
    let near = case
        .report
        .cells
        .iter()
        .filter(|cell| distance(cell) <= 1)
        .sorted_by_key(distance)
        .take(ROWS)
        .sorted_by_key(|cell| cell.id);
    let row = |cell: &CellReport| {
        let result = match cell.stages.get(case.stage) {
            _ if cell.id == case.page.cell.id || cell.finding(signature).is_some() => {
                "**fails with this bug**".to_owned()
            }
            _ if cell.outcome == Outcome::Pass => "passes".to_owned(),
            _ if !cell.outcome.is_conclusive() => format!("no result ({})", cell.outcome),
            Some(stage) if stage.outcome == Outcome::Pass => format!("passes this stage; later {}", cell.outcome),
            _ => format!("fails for another reason ({})", cell.outcome),
        };
        cell.axes.iter().map(|(_, value)| text(value)).chain([result]).collect_vec()
    };
    table(own.names().map(text).chain(["Result".to_owned()]).collect(), near.map(row))
}

pub fn readme(case: &Case, capture: &Capture, bundle: &Bundle) -> String {
    let (cell, finding) = (&case.page.cell, &case.finding);
    let mut parts = vec![format!("# {}", text(&finding.summary))];
    let source = cell.used.as_ref().and_then(|used| used.commit.as_ref()).filter(|commit| commit.len() >= 40);
    parts.push(format!(
        "A {} in {}, with {}{}. Its signature is {}.",
        code(&finding.outcome.to_string()),
        text(&case.page.sweep.matrix),
        code(&cell.axes.to_string()),
        source.map(|commit| format!(", at commit {}", code(commit))).unwrap_or_default(),
        code(&finding.signature)
    ));
    parts.extend((!finding.evidence.is_empty()).then(|| block("text", &finding.evidence.join("\n"))));

    parts.extend(["## Reproduce".to_owned(), block("sh", "./run.sh")]);
    let other =
        if bundle.form == Form::Command { "`COMPILER=NAME ./run.sh --current`" } else { "`./run.sh --current`" };
    parts.push(format!(
        "It loads and checks the toolchain, works in a temporary copy of `inputs/`, and exits 0 if the bug shows, 1 if it \
         does not, and 2 if it cannot tell. To try another toolchain, set that up and run {other}."
    ));
    match &capture.alone {
        Some(alone) => {
            let dir = std::path::Path::new("inputs").join(&alone.command.dir);
            let env = alone.command.env.iter().map(|(name, value)| format!("{name}={} ", pasteable(value))).join("");
            parts.push("The command that fails:".to_owned());
            parts
                .push(block("sh", &format!("cd {}\n{env}{}", pasteable(&dir.to_string_lossy()), alone.command.text())));
        }
        None => {
            let stages = case.inputs.spec.stages.iter().take(case.stage + 1).map(|stage| stage.run.trim()).join("\n");
            parts.extend([
                "It runs these commands on the source, which is in `inputs/`. `run.sh` sets their variables."
                    .to_owned(),
                block("sh", &stages),
            ]);
        }
    }
    parts.push(bundle.facts().iter().map(|fact| format!("- {}", text(fact))).join("\n"));

    parts.push("## Toolchain".to_owned());
    let modules =
        case.inputs.spec.module_lines(&cell.axes).filter_map(|line| pasteable_module_line(line, &cell.axes)).join("\n");
    parts.extend((!modules.is_empty()).then(|| block("sh", &modules)));
    let loaded = cell
        .used
        .iter()
        .flat_map(|used| &used.modules)
        .map(|(name, version)| (format!("module {name}"), version.clone()));
    let tools =
        capture.compilers.iter().cloned().chain(loaded).map(|(name, version)| vec![text(&name), text(&version)]);
    parts.push(table(vec!["Tool".into(), "Version".into()], tools));

    parts.extend(["## Versions that fail and pass".to_owned(), versions(case)]);
    let bug = case.report.bugs.iter().find(|bug| bug.signature == finding.signature);
    parts.extend(
        bug.and_then(|bug| bug.blame.cause.as_ref()).map(|cause| format!("The cells that fail: {}.", code(cause))),
    );

    let files = [
        ("inputs/", if bundle.form == Form::Command { "What the command reads" } else { "The source" }),
        ("original/", "The same bundle before it was reduced"),
        ("output.txt", "What the command prints"),
        ("log.txt", "What the failing build or replay printed when this bundle was made"),
    ];
    let present = files.iter().filter(|(name, _)| bundle.files.iter().any(|file| file == name.trim_end_matches('/')));
    parts.extend([
        "## Files".to_owned(),
        table(vec!["File".into(), "Holds".into()], present.map(|(name, what)| vec![code(name), (*what).to_owned()])),
    ]);
    parts.join("\n\n") + "\n"
}

impl Reduction {
    fn facts(&self) -> Vec<String> {
        let shrunk = self.files.iter().map(|own| {
            format!(
                "{} reduced {} from {} to {}.",
                own.reducer,
                own.file.display(),
                own.bytes_before,
                count(own.bytes as usize, "byte")
            )
        });
        let levels = match (&self.avoided_at, &self.levels[..]) {
            (Some(level), _) => format!("The highest optimisation level that avoids it is {level}."),
            (None, []) => "There is no lower optimisation level to try.".to_owned(),
            (None, tried) => format!(
                "No lower optimisation level avoids it ({}).",
                some(tried.iter().map(|(level, _)| level), 4, ", ")
            ),
        };
        shrunk.chain([levels]).chain(self.notes.iter().map(|note| format!("Reduction: {note}."))).collect()
    }
}

impl Bundle {
    /// What floe checked, and what came of it.
    fn facts(&self) -> Vec<String> {
        let check = match self.check {
            Showing::Shows => "It reproduces: floe ran run.sh, and the bug showed.".to_owned(),
            Showing::Absent => "It does not reproduce: floe ran run.sh, and the bug did not show.".to_owned(),
            Showing::Unclear => format!("It is not known to reproduce: floe ran run.sh, which said \"{}\".", self.said),
        };
        let control = match &self.control {
            None => "There is no control: the sweep has no other toolchain that passes.".to_owned(),
            Some(Control { axes, bug, said, .. }) => match bug {
                Showing::Absent => format!("The control, {axes}, does not show it."),
                Showing::Shows => format!("The control, {axes}, shows it too, although that cell passed."),
                Showing::Unclear if self.form == Form::Command && said.contains("in another way") => {
                    format!(
                        "The control, {axes}, passed its own build, but cannot use inputs that another toolchain prepared."
                    )
                }
                Showing::Unclear => format!("The control, {axes}, gave no answer: {said}."),
            },
        };
        let obstacle = self.obstacle.iter().map(|why| format!("The whole cell is replayed, since {why}."));
        let flaky =
            self.flaky.then(|| format!("It is flaky: floe allowed run.sh {CHANCES} tries, so run it several times."));
        let wants = (!self.wants.is_empty())
            .then(|| format!("It was checked with variables that the bundle leaves out: {}.", self.wants.join(", ")));
        let masked = some(self.masked.iter().map(|file| file.display()), 10, ", ");
        let masked = (!masked.is_empty()).then(|| format!("What looked like a secret is overwritten in {masked}."));
        let cautions = flaky.into_iter().chain(wants).chain(masked).chain(obstacle);
        [check, control].into_iter().chain(cautions).chain(self.reduction.iter().flat_map(Reduction::facts)).collect()
    }
}

impl fmt::Display for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} [{}]", self.summary, self.signature)?;
        self.command.iter().try_for_each(|command| writeln!(f, "  $ {command}"))?;
        self.facts().iter().try_for_each(|fact| writeln!(f, "{fact}"))?;
        writeln!(f, "Wrote {}: {}", self.out.display(), self.files.join(", "))
    }
}

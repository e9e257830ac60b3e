//! What a sweep shows of each bug's cause, what it leaves in doubt, and the command that would settle that.

use super::conditions::{Explanation, Space, Term};
use crate::model::{
    Against, Axes, Blame, CellReport, Change, Finding, Inputs, Outcome, Source, SweepId, count, listing, pasteable,
    some,
};
use fixedbitset::FixedBitSet as Cells;
use itertools::Itertools;

/// The cells of a bug for which a twin is looked for.
const PAIRED: usize = 32;

pub struct Blamer<'a> {
    sweep: SweepId,
    inputs: &'a Inputs,
    cells: &'a [CellReport],
    /// The sweep's cells, and after them the relatives that passed on the same source.
    space: Space<'a>,
    /// For each stage, the cells that passed it.
    through: Vec<Cells>,
    conclusive: Cells,
}

/// The cells that have a bug, those that show they do not, and so by omission those that show nothing.
struct Evidence {
    members: Cells,
    clean: Cells,
}

impl<'a> Blamer<'a> {
    pub fn new(sweep: SweepId, inputs: &'a Inputs, cells: &'a [CellReport]) -> Blamer<'a> {
        let relatives = cells.iter().filter(|cell| cell.change == Change::Regressed).filter_map(|cell| {
            let against = cell.against.as_ref().filter(|against| against.commit.is_none() && against.sweep != sweep)?;
            (against.axes != cell.axes && against.axes.names().eq(cell.axes.names())).then_some(&against.axes)
        });
        let mut relatives = relatives.unique().collect_vec();
        if !relatives.is_empty() {
            let own: std::collections::HashSet<_> = cells.iter().map(|cell| &cell.axes).collect();
            relatives.retain(|axes| !own.contains(axes));
        }
        let space = Space::new(cells.iter().map(|cell| &cell.axes).chain(relatives).collect());
        let with = |test: &dyn Fn(&CellReport) -> bool| {
            let own = cells.iter().positions(|cell| cell.outcome.is_conclusive() && test(cell));
            space.set(own.chain(cells.len()..space.cells.len()))
        };
        let passed =
            |stage: usize| with(&|cell| cell.stages.get(stage).is_some_and(|own| own.outcome == Outcome::Pass));
        let (through, conclusive) = ((0..inputs.spec.stages.len()).map(passed).collect(), with(&|_| true));
        Blamer { sweep, inputs, cells, space, through, conclusive }
    }

    /// `members` are positions among the cells.
    pub fn blame(&self, finding: &Finding, members: &[usize]) -> Blame {
        let (evidence, mut blame) = (self.evidence(finding, members), Blame::default());
        let is_flaky = |cell: &&usize| self.cells[**cell].change == Change::Flaky;
        if let Some(flaky) = members.iter().find(is_flaky).filter(|_| self.inputs.repeat.is_none()) {
            blame.doubts.push("it is flaky, so a cell that passed may have it too".to_owned());
            blame.settle = Some(format!("{} --repeat 10", self.trial(&self.cells[*flaky].axes)));
            // Which cells it struck this time is chance.
            if members.iter().all(|cell| is_flaky(&cell)) {
                return blame;
            }
        }
        let explanation = self.space.explain(&evidence.members, &evidence.clean);
        match &explanation {
            Some(explanation) => self.condition(explanation, &evidence, &mut blame),
            None if evidence.clean.is_clear() => {
                blame.no_difference = self.innocent(&[Vec::new()], &[], &evidence.members);
                self.open_cells(&[], &evidence, &mut blame);
            }
            None => blame.doubts.push("no simple condition on the axes picks out its cells".to_owned()),
        }
        let members = members.iter().map(|cell| &self.cells[*cell]).collect_vec();
        if finding.outcome.is_conclusive() {
            self.source(&members, evidence.clean.is_clear(), &mut blame);
            let is_same = |cell: &&CellReport| {
                let is_alike = |old: &Against| old.commit.is_none() && !old.other_toolchain && old.sweep != self.sweep;
                cell.change == Change::Regressed
                    && cell.env_changes.is_empty()
                    && cell.against.as_ref().is_some_and(is_alike)
            };
            if members.iter().all(is_same) {
                blame.doubts.push(
                    "its cells passed before with the same source, recipe and versions, so something else has changed"
                        .to_owned(),
                );
            }
        }
        blame
    }

    /// Only a cell that got through the bug's stage, or through its tests, shows that it is free of it.
    fn evidence(&self, finding: &Finding, members: &[usize]) -> Evidence {
        let (example, signature) = (&self.cells[members[0]], &finding.signature);
        let mut clean = match example.stage_of(signature).and_then(|stage| self.through.get(stage)) {
            Some(through) if finding.outcome.is_conclusive() => through.clone(),
            _ => self.conclusive.clone(),
        };
        let failed = members.iter().flat_map(|cell| &self.cells[*cell].tests).flat_map(|tests| &tests.failed);
        let own = failed.filter(|test| test.shows(signature));
        let names: std::collections::HashSet<&String> = own.map(|test| &test.name).collect();
        if let Some(suite) = example.tests.as_ref().filter(|_| !names.is_empty()) {
            for (index, tests) in self.cells.iter().enumerate().filter_map(|(i, cell)| Some((i, cell.tests.as_ref()?)))
            {
                let mut unpassed = tests.failed.iter().map(|test| &test.name).chain(&tests.not_run);
                let ran_all = tests.passed + tests.failed.len() >= suite.passed + suite.failed.len();
                let passed_them = !unpassed.any(|name| names.contains(name));
                clean.set(index, self.conclusive[index] && passed_them && (ran_all || clean[index]));
            }
        }
        let members = self.space.set(members.iter().copied());
        clean.difference_with(&members);
        Evidence { members, clean }
    }

    /// The axes that have the bug at each value that the condition leaves them, and that were varied on their own.
    fn innocent(&self, clauses: &[Vec<Term>], rivals: &[Vec<Term>], members: &Cells) -> Vec<String> {
        let (space, mut fitting) = (&self.space, self.space.set([]));
        clauses.iter().for_each(|clause| fitting.union_with(&space.matching(clause)));
        let suspects = clauses.iter().chain(rivals).flatten().map(|term| term.axis).unique().collect_vec();
        let peers = |cell: usize| {
            let own = suspects.iter().map(|axis| space.term_of(*axis, &space.set([cell]))).collect_vec();
            &space.matching(&own) & members
        };
        let is_innocent = |axis: &usize| {
            !suspects.contains(axis)
                && space.term_of(*axis, members) == space.term_of(*axis, &fitting)
                && members.ones().take(PAIRED).any(|cell| space.term_of(*axis, &peers(cell)).values.len() > 1)
        };
        (0..space.axes.len()).filter(is_innocent).map(|axis| space.axes[axis].name.to_owned()).collect()
    }

    fn condition(&self, Explanation { clauses, rivals }: &Explanation, evidence: &Evidence, blame: &mut Blame) {
        let space = &self.space;
        let text = |clause: &Vec<Term>| match clauses.len() > 1 && clause.len() > 1 {
            true => format!("({})", space.text(clause)),
            false => space.text(clause),
        };
        blame.cause = Some(clauses.iter().map(text).join(" or "));
        blame.no_difference = self.innocent(clauses, rivals, &evidence.members);
        let [clause] = &clauses[..] else { return };
        if !rivals.is_empty() {
            let all = || rivals.iter().chain([clause]);
            let is_disputed = |axis: &usize| !all().map(|own| own.iter().any(|term| term.axis == *axis)).all_equal();
            let disputed = (0..space.axes.len()).filter(is_disputed).collect_vec();
            blame.confounded = disputed.iter().map(|axis| space.axes[*axis].name.to_owned()).collect();
            let parting = self.parting(clause, &disputed, evidence).map(|cell| self.trial(&cell));
            blame.doubts.push(format!(
                "{} moved together, and cannot be told apart: {} fits as well{}",
                listing(&blame.confounded),
                some(rivals.iter().map(|rival| space.text(rival)), 3, ", or "),
                if parting.is_none() { "; the matrix excludes the cells that would tell" } else { "" }
            ));
            blame.settle = blame.settle.take().or(parting);
        }
        self.open_cells(clause, evidence, blame);
    }

    /// Doubts the unjudged cells that fit a clause, or that miss it by one term on a value which nothing clears.
    fn open_cells(&self, clause: &[Term], evidence: &Evidence, blame: &mut Blame) {
        let space = &self.space;
        let mut open = space.matching(clause);
        for (place, term) in clause.iter().enumerate() {
            let others = space.matching(clause[..place].iter().chain(&clause[place + 1..]));
            let beside = space.axes[term.axis].values.iter().map(|(_, holders)| holders & &others);
            beside.filter(|cells| cells.is_disjoint(&evidence.clean)).for_each(|cells| open.union_with(&cells));
        }
        open.difference_with(&evidence.members);
        let inconclusive = space.set(open.difference(&self.conclusive));
        let kinds =
            [(&inconclusive, "had no conclusive result"), (&(&open & &self.conclusive), "failed for another reason")];
        for (cells, why) in kinds.into_iter().filter(|(cells, _)| !cells.is_clear()) {
            let shared = (0..space.axes.len()).map(|axis| space.term_of(axis, cells));
            let telling = shared.filter(|term| term.values.len() < space.axes[term.axis].values.len()).collect_vec();
            let (number, which) = (count(cells.count_ones(..), "cell"), space.text(&telling));
            let which = if which.is_empty() { which } else { format!(" with {which}") };
            blame.doubts.push(format!("{number}{which} {why}, and may have it too"));
        }
        if blame.settle.is_none() {
            blame.settle = inconclusive.minimum().map(|cell| self.trial(space.cells[cell]));
        }
    }

    /// A cell that the matrix allows and the sweep could not judge, in which the disputed axes part ways.
    fn parting(&self, clause: &[Term], disputed: &[usize], Evidence { members, clean }: &Evidence) -> Option<Axes> {
        let space = &self.space;
        let (own, theirs): (Vec<_>, Vec<_>) =
            disputed.iter().partition(|axis| clause.iter().any(|term| term.axis == **axis));
        let agreed = space.matching(clause.iter().filter(|term| !disputed.contains(&term.axis)));
        let takings = [theirs.clone(), own].into_iter().chain(theirs.iter().map(|axis| vec![*axis])).collect_vec();
        // The nearest pair of a bad and a good cell comes first: the oldest bad, and the newest good.
        let pairs = members
            .ones()
            .take(16)
            .cartesian_product(clean.intersection(&agreed).collect_vec().into_iter().rev().take(64));
        let mixed = |(taken, (bad, good)): (&Vec<usize>, (usize, usize))| {
            let mut cell = space.cells[bad].clone();
            for name in taken.iter().map(|axis| space.axes[*axis].name) {
                cell.set(name, space.cells[good].get(name).unwrap_or_default());
            }
            cell
        };
        let is_judged = |cell: &Axes| members.union(clean).any(|other| space.cells[other] == cell);
        takings
            .iter()
            .cartesian_product(pairs.collect_vec())
            .map(mixed)
            .find(|cell| !self.inputs.excludes(cell) && !is_judged(cell))
    }

    /// If all of a bug's cells broke as the source moved, that is its cause, or a part of it.
    fn source(&self, members: &[&CellReport], is_everywhere: bool, blame: &mut Blame) {
        let moved = |cell: &&'_ CellReport| {
            let against = cell.against.as_ref().filter(|against| cell.is_worse() && against.sweep != self.sweep)?;
            Some((against.commit.clone()?, cell.used.as_ref()?.commit.clone()?, against.other_toolchain))
        };
        let Some(moves) = members.iter().map(moved).collect::<Option<Vec<_>>>() else { return };
        let ((old, new, _), example) = (&moves[0], &members[0].axes);
        let is_git = matches!(self.inputs.spec.source, Some(Source::Git { .. }));
        let step = format!("{}{old:.10} -> {new:.10}", if is_git { "commit " } else { "snapshot " });
        let settle = if moves.iter().all(|(.., other_toolchain)| *other_toolchain) {
            blame.doubts.push(format!("the source ({step}) and the toolchain or recipe changed together"));
            format!("{} --ref {old}", self.trial(example))
        } else {
            match is_everywhere {
                true => blame.cause = Some(format!("source: {step}")),
                false => blame.doubts.push(format!("it came with a change of the source: {step}")),
            }
            format!("floe bisect {} {} --commits", self.sweep, pasteable(&example.to_string()))
        };
        blame.settle = blame.settle.take().or(is_git.then_some(settle));
    }

    fn trial(&self, cell: &Axes) -> String {
        let values = cell.iter().map(|(axis, value)| pasteable(&format!("{axis}={value}")));
        format!("floe try {} {}", pasteable(&self.inputs.file.to_string_lossy()), values.format(" "))
    }
}

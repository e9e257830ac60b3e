//! Decides which jobs of a cell are run again, and what its runs come to.

use super::baselines::{Reader, Stored};
use super::core::{Core, Live};
use crate::compare::{self, Novelty};
use crate::model::*;
use crate::scheduler::Again;
use crate::store::{Located, Toolchains};
use anyhow::Result;

/// A failure that has been flaky is a change once every run has shown it in this many sweeps running.
const STREAK: u32 = 3;

/// A failed cell beside its baseline.
struct Case<'a> {
    reader: Reader<'a>,
    now: Stored,
    before: Option<Stored>,
}

impl Case<'_> {
    fn novelty(&self) -> Novelty<'_> {
        Novelty::of(&self.now.cell, self.before.as_ref().map(|before| &before.cell))
    }

    fn report(&self) -> CellReport {
        compare::cell_report(self.now.side(), self.before.as_ref().map(Stored::side))
    }
}

impl Core {
    fn result(&self, (sweep, cell): Located, fault: Option<Finding>) -> Result<CellResult> {
        Ok(CellResult { ended: true, fault, ..self.store.cell(sweep, cell, &mut Toolchains::new())? })
    }

    fn case(&self, live: &Live, sweep: SweepId, cell: CellResult) -> Result<Case<'_>> {
        let mut reader = Reader::new(&self.store, sweep, &live.inputs);
        let mut now = Stored { sweep, inputs: live.inputs.clone(), cell };
        let before = reader.own_baseline(&live.matrix, &mut now, sweep)?;
        Ok(Case { reader, now, before })
    }

    /// It depends only on what is stored, so a new daemon goes on where the last one stopped.
    pub fn next_rerun(&self, sweep: SweepId, cell: CellId) -> Result<Option<Again>> {
        let Some(live) = self.live.get(&sweep) else { return Ok(None) };
        let result = self.result((sweep, cell), None)?;
        if live.inputs.repeat.is_some() {
            let next = compare::next_repetition(&result, &live.inputs);
            return Ok(next.map(|(run, stage, shard)| Again { run, stage, shard, avoid: Vec::new() }));
        }
        let case = self.case(live, sweep, result)?;
        let report = case.report();
        if !report.is_worse() || report.change == Change::New && report.known {
            return Ok(None);
        }
        let again = |(run, job): (u32, &JobResult)| {
            let spoilt = case.now.cell.reruns.iter().filter(|other| !other.outcome().is_conclusive());
            let node =
                |job: &JobResult| Node { pool: live.demands[job.stage as usize].pool.clone(), name: job.node.clone() };
            Again { run, stage: job.stage, shard: job.shard, avoid: spoilt.chain([job]).map(node).collect() }
        };
        Ok(case.novelty().next_confirmation(live.inputs.spec.confirm).map(again))
    }

    /// Stores the end of a cell: its outcome, whether it is flaky or slower, and the signatures that it showed.
    pub fn conclude(&self, live: &Live, place @ (sweep, _): Located, fault: Option<Finding>) -> Result<Outcome> {
        let mut result = self.result(place, fault)?;
        let outcome = result.outcome(&live.inputs.spec);
        let is_aside = live.inputs.is_errand || live.inputs.probes_other_source();
        if outcome.is_failure() && !is_aside {
            let mut case = self.case(live, sweep, result)?;
            let flaky = self.flakiness(live, &mut case)?;
            let (new, findings) = (case.novelty().signatures(), case.now.cell.findings());
            for (index, Finding { signature, .. }) in findings.iter().enumerate() {
                let is_flaky = flaky.is_some() && (new.is_empty() || new.contains(&&**signature));
                // A trial can show that a failure is flaky, but not that it has stopped being so.
                let says = (is_flaky || !live.trial).then_some(is_flaky);
                self.store.add_sighting(signature, place, says, compare::is_bug(&findings, index))?;
            }
            result = CellResult { flaky, ..case.now.cell };
        }
        let now = compare::Side { sweep, inputs: &live.inputs, cell: &result };
        if compare::is_worth_timing(now) {
            result.slower = Reader::new(&self.store, sweep, &live.inputs).shifts(&live.matrix, now)?;
        }
        self.store.end_cell(sweep, &result, outcome, live.trial).map(|()| outcome)
    }

    fn flakiness(&self, live: &Live, case: &mut Case) -> Result<Option<Flaky>> {
        if case.novelty().runs_disagree() {
            return Ok(Some(Flaky::Seen));
        }
        let new = case.novelty().signatures();
        let mut was_flaky = !new.is_empty() && live.inputs.repeat.is_none();
        for signature in new {
            was_flaky = was_flaky && self.store.was_flaky(signature, &live.matrix, &case.now.cell.axes)?;
        }
        if !was_flaky || !case.report().is_worse() {
            return Ok(None);
        }
        let lately = case.reader.lately(&live.matrix, &case.now, STREAK - 1)?;
        let streak = 1 + lately.iter().filter(|past| past.cell.flaky == Some(Flaky::Remembered)).count() as u32;
        Ok((streak < STREAK).then_some(Flaky::Remembered))
    }
}

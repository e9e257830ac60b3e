//! One sweep's cells, each at its stage, and the jobs that wait.

use crate::model::{CellId, Demand, JobId, Node, SweepId};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

/// All that the scheduler knows of how an attempt ended.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Succeeded,
    Failed,
    /// It failed so that no later stage makes sense, whatever `keep_going` says.
    Fatal,
    /// It has a result, but the node is to blame.
    Spurious(String),
    /// It has no result, and may still be running somewhere.
    Lost(String),
}

pub struct SweepPlan {
    /// One for each stage.
    pub demands: Vec<Demand>,
    /// It runs ahead of the others.
    pub urgent: bool,
    /// The most jobs at once.
    pub cap: Option<u32>,
    pub rests: Rests,
    pub cells: Vec<CellProgress>,
}

/// Which cells, having been through their stages, wait to hear whether a job is to be run again.
#[derive(Clone, Copy, PartialEq)]
pub enum Rests {
    Never,
    AfterFailure,
    Always,
}

/// One job of a cell that is run again. Those of a cell run one at a time, since they share its directory.
#[derive(Clone, Debug, PartialEq)]
pub struct Again {
    pub run: u32,
    pub stage: u32,
    pub shard: u32,
    /// The nodes to keep away from, if there are others.
    pub avoid: Vec<Node>,
}

#[derive(Clone, Default)]
pub struct CellProgress {
    pub ended: bool,
    pub restart: u32,
    pub avoid: Vec<Node>,
    /// The stage, shard and fate of each job that has ended since the cell last started.
    pub done: Vec<(u32, u32, Fate)>,
    /// The seconds that each stage took last time.
    pub expected: Vec<f32>,
}

#[derive(Clone, Default)]
struct Cell {
    ended: bool,
    /// It ends with its present stage.
    halting: bool,
    has_failed: bool,
    /// It has been through its stages, so it has a result whatever happens now.
    is_through: bool,
    restart: u32,
    run: u32,
    stage: u32,
    /// The shards of that stage that have not ended.
    left: u32,
    expected: Box<[f32]>,
}

/// A waiting job. They are ordered by the time that their cell has left to run, longest first.
type Entry = (Reverse<u64>, CellId, u32);

/// The waiting jobs of one stage, which all make the same demand.
pub(super) struct Lane {
    pub demand: Demand,
    waiting: BTreeSet<Entry>,
    /// How long its jobs have taken lately.
    pub pace: Option<f64>,
}

#[derive(PartialEq)]
pub(super) enum Step {
    Going,
    Resting,
    CellEnded,
}

pub(super) struct Queue {
    pub urgent: bool,
    pub cap: Option<u32>,
    rests: Rests,
    /// Whether its jobs may start.
    pub active: bool,
    pub lanes: Vec<Lane>,
    cells: Vec<Cell>,
    /// The nodes on which a cell has been lost.
    pub avoid: HashMap<CellId, Vec<Node>>,
    /// The cells that have not ended, and the attempts that agents hold.
    pub open: usize,
    pub out: u32,
}

impl Lane {
    pub fn len(&self) -> usize {
        self.waiting.len()
    }

    /// Cells and shards, in the order in which they should start.
    pub fn jobs(&self) -> impl Iterator<Item = (CellId, u32)> {
        self.waiting.iter().map(|(_, cell, shard)| (*cell, *shard))
    }
}

impl Queue {
    pub fn new(plan: SweepPlan) -> Queue {
        let SweepPlan { demands, urgent, cap, rests, cells } = plan;
        let lanes = demands.into_iter().map(|demand| Lane { demand, waiting: BTreeSet::new(), pace: None }).collect();
        let mut queue = Queue {
            urgent,
            cap,
            rests,
            active: false,
            lanes,
            cells: Vec::with_capacity(cells.len()),
            avoid: HashMap::new(),
            open: 0,
            out: 0,
        };
        for (id, progress) in (0..).map(CellId).zip(cells) {
            let CellProgress { ended, restart, avoid, done, expected } = progress;
            queue.cells.push(Cell { ended, restart, expected: expected.into(), ..Cell::default() });
            if !ended {
                queue.open += 1;
                queue.avoid.extend((!avoid.is_empty()).then_some((id, avoid)));
                queue.enter(id, 0);
                for (stage, shard, fate) in done {
                    queue.take(id, stage, shard);
                    queue.advance(id, &fate);
                }
            }
        }
        queue
    }

    pub fn cells(&self) -> u32 {
        self.cells.len() as u32
    }

    fn entry(&self, cell: CellId, stage: u32, shard: u32) -> Entry {
        let to_go: f32 = self.cells[cell.0 as usize].expected.iter().skip(stage as usize).sum();
        // To the quarter second, so that noise does not shuffle quick cells.
        (Reverse((to_go * 4.0) as u64), cell, shard)
    }

    fn enter(&mut self, id: CellId, stage: u32) {
        let shards = self.lanes[stage as usize].demand.shards;
        let cell = &mut self.cells[id.0 as usize];
        (cell.stage, cell.left) = (stage, shards);
        (0..shards).for_each(|shard| self.put(id, stage, shard));
    }

    pub fn put(&mut self, cell: CellId, stage: u32, shard: u32) {
        let entry = self.entry(cell, stage, shard);
        self.lanes[stage as usize].waiting.insert(entry);
    }

    pub fn take(&mut self, cell: CellId, stage: u32, shard: u32) {
        let entry = self.entry(cell, stage, shard);
        self.lanes[stage as usize].waiting.remove(&entry);
    }

    pub fn job(&self, sweep: SweepId, cell: CellId, shard: u32) -> JobId {
        let Cell { restart, run, stage, .. } = self.cells[cell.0 as usize];
        JobId { sweep, cell, restart, run, stage, shard }
    }

    fn withdraw(&mut self, cell: CellId) {
        let stage = self.cells[cell.0 as usize].stage;
        (0..self.lanes[stage as usize].demand.shards).for_each(|shard| self.take(cell, stage, shard));
    }

    pub fn finish(&mut self, job: JobId, fate: &Fate, seconds: f64) -> Step {
        let pace = &mut self.lanes[job.stage as usize].pace;
        // Quick to learn that jobs are slow, and slow to believe that they are quick.
        *pace = Some(pace.map_or(seconds, |pace| seconds.max(0.75 * pace + 0.25 * seconds)));
        self.advance(job.cell, fate)
    }

    fn advance(&mut self, id: CellId, fate: &Fate) -> Step {
        let cell = &mut self.cells[id.0 as usize];
        cell.left -= 1;
        cell.has_failed |= *fate == Fate::Failed;
        cell.halting |= match fate {
            Fate::Succeeded => false,
            Fate::Failed => !self.lanes[cell.stage as usize].demand.keep_going,
            Fate::Fatal | Fate::Spurious(_) | Fate::Lost(_) => true,
        };
        let next = cell.stage + 1;
        if cell.left > 0 {
            Step::Going
        } else if cell.is_through || cell.halting || next as usize == self.lanes.len() {
            if self.rests == Rests::Always || self.rests == Rests::AfterFailure && cell.has_failed {
                cell.is_through = true;
                return Step::Resting;
            }
            self.abandon(id);
            Step::CellEnded
        } else {
            self.enter(id, next);
            Step::Going
        }
    }

    /// Starts a cell over, and gives the nodes that it now avoids.
    pub fn restart(&mut self, id: CellId, node: Node) -> Vec<Node> {
        self.withdraw(id);
        let cell = &mut self.cells[id.0 as usize];
        (cell.restart, cell.halting, cell.has_failed) = (cell.restart + 1, false, false);
        self.enter(id, 0);
        let avoid = self.avoid.entry(id).or_default();
        avoid.push(node);
        avoid.clone()
    }

    /// The open cells that have been through their stages.
    pub fn through(&self) -> Vec<CellId> {
        (0..self.cells()).map(CellId).filter(|cell| self.is_through(*cell)).collect()
    }

    pub fn is_through(&self, id: CellId) -> bool {
        let cell = &self.cells[id.0 as usize];
        cell.is_through && !cell.ended
    }

    /// Whether a job belongs to what its cell is doing now.
    pub fn awaits(&self, job: JobId) -> bool {
        let cell = &self.cells[job.cell.0 as usize];
        !cell.ended && cell.left > 0 && (cell.restart, cell.run, cell.stage) == (job.restart, job.run, job.stage)
    }

    pub fn again(&mut self, id: CellId, Again { run, stage, shard, avoid }: Again) {
        let cell = &mut self.cells[id.0 as usize];
        (cell.run, cell.stage, cell.left) = (run, stage, 1);
        self.put(id, stage, shard);
        if !avoid.is_empty() {
            self.avoid.entry(id).or_default().extend(avoid);
        }
    }

    /// Ends a cell, unless it has ended, and gives the number of its last start.
    pub fn abandon(&mut self, id: CellId) -> Option<u32> {
        if std::mem::replace(&mut self.cells[id.0 as usize].ended, true) {
            return None;
        }
        self.withdraw(id);
        self.avoid.remove(&id);
        self.open -= 1;
        Some(self.cells[id.0 as usize].restart)
    }

    /// The nodes of a pool that open cells avoid.
    pub fn avoided(&self, pool: &str) -> impl Iterator<Item = &String> {
        self.avoid.values().flatten().filter(move |node| node.pool == pool).map(|node| &node.name)
    }
}

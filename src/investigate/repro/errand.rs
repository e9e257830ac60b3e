//! What floe does inside a reproducer's jobs, and the files through which it is told and answers.

use super::invocation::Invocation;
use crate::classify::{Context, RuleSet, Scanner};
use crate::model::{Ending, Finding, Rule, Stage};
use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Step {
    Capture,
    Reduce,
    /// A reducer's test of one candidate.
    Test,
}

/// The directory in which the command and its jobs meet.
pub struct Desk(pub PathBuf);

impl Desk {
    pub fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        crate::host::write_private(&self.0.join(name), &serde_json::to_vec(value)?)
    }

    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let path = self.0.join(name);
        Ok(serde_json::from_slice(&std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?)?)
    }

    /// What becomes the user's directory.
    pub fn bundle(&self) -> PathBuf {
        self.0.join("bundle")
    }

    pub fn inputs(&self) -> PathBuf {
        self.bundle().join("inputs")
    }
}

pub const ORDER: &str = "order.json";
pub const CAPTURE: &str = "capture.json";
pub const STAGE_LOG: &str = "stage.log";
pub const REDUCTION: &str = "reduction.json";

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub finding: Finding,
    pub rules: Vec<Rule>,
    pub setup: String,
    /// Up to the one that fails.
    pub stages: Vec<Stage>,
    /// Whether to run that stage, and look for the command that fails.
    pub isolates: bool,
    /// The seconds that a reducer may take.
    pub budget: f64,
    /// A compiler that must still accept a reduced input.
    pub control: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Capture {
    /// Each with the first line of its `--version`.
    pub compilers: Vec<(String, String)>,
    pub alone: Option<Alone>,
    /// Why no command is given alone.
    pub obstacle: Option<String>,
}

/// The failing command, and what it does by itself.
#[derive(Serialize, Deserialize)]
pub struct Alone {
    pub command: Invocation,
    pub finding: Finding,
    pub output: String,
    pub reduced_output: Option<String>,
    /// The inputs in which a secret was overwritten.
    pub masked: Vec<PathBuf>,
    pub exit: i32,
    pub seconds: f64,
}

pub struct Judge<'a> {
    rules: RuleSet,
    stage: &'a Stage,
}

impl<'a> Judge<'a> {
    pub fn new(order: &'a Order) -> Result<Judge<'a>> {
        Ok(Judge { rules: RuleSet::new(&order.rules), stage: order.stages.last().context("an order with no stage")? })
    }

    pub fn findings(&self, output: &[u8], exit: i32) -> Vec<Finding> {
        let (mut scanner, ending) = (Scanner::new(&self.rules, self.stage.kind), Ending { exit, timeout: None });
        scanner.feed(output);
        scanner.finish().findings(Context {
            place: &self.stage.name,
            kind: self.stage.kind,
            infra_exit: &[],
            ending: &ending,
        })
    }
}

/// `false` for a candidate that does not show the bug.
pub fn errand(step: Step, dir: &Path, files: &[PathBuf]) -> Result<bool> {
    let desk = Desk(dir.to_owned());
    let order: Order = desk.read(ORDER)?;
    match (step, files) {
        (Step::Capture, []) => desk.write(CAPTURE, &super::capture::capture(&desk, &order)?).map(|()| true),
        (Step::Reduce, []) => desk.write(REDUCTION, &super::reduce::reduce(&desk, &order)?).map(|()| true),
        (Step::Test, [input, candidate]) => super::reduce::test(&desk, &order, input, candidate),
        _ => anyhow::bail!("the wrong number of files"),
    }
}

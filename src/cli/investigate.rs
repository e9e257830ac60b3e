//! `bisect` and `repro`.

use super::args::{Bisect, Failure, Repro};
use super::exit::Exit;
use super::output::{Output, note};
use super::watch::interruption;
use crate::host::{self, StateDir};
use crate::investigate::{self, Case, Conclusion, Course, Showing};
use crate::render::safe;
use crate::session::Session;
use anyhow::Result;

fn open(state: StateDir, Failure { sweep, cell, signature, agents }: &Failure) -> Result<Case> {
    let pools = agents.as_deref().map(|file| super::sweep::pools(Some(file), &host::own_env(), None)).transpose()?;
    let mut session = Session::new(state, pools);
    let sweep = super::inspect::named(&mut session, sweep)?;
    Case::open(session, (&sweep, cell), signature.as_deref(), interruption()?, note)
}

pub fn bisect(
    state: StateDir,
    Bisect { failure, axis, commits, good, fixed, repeat, jobs }: Bisect,
    out: Output,
) -> Result<Exit> {
    let found = investigate::bisect(&mut open(state, &failure)?, &Course { axis, commits, good, fixed, repeat, jobs })?;
    out.print(&found, || safe(&found.to_string()))?;
    Ok(match found.conclusion {
        Conclusion::Found => Exit::Fine,
        Conclusion::NotInRange => Exit::Failed,
        Conclusion::Ambiguous => Exit::Inconclusive,
    })
}

pub fn repro(state: StateDir, Repro { failure, out: dir, reduce, budget }: Repro, out: Output) -> Result<Exit> {
    let bundle = investigate::repro(&mut open(state, &failure)?, &dir, reduce.then_some(budget))?;
    out.print(&bundle, || safe(&bundle.to_string()))?;
    if let Some(missing) = bundle.reduction.as_ref().and_then(|reduction| reduction.missing.as_ref()) {
        note(&format!("error: {missing}"));
        return Ok(Exit::BadInput);
    }
    Ok(match bundle.check {
        Showing::Shows => Exit::Fine,
        Showing::Absent => Exit::Failed,
        Showing::Unclear => Exit::Inconclusive,
    })
}

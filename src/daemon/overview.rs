//! The change feed, and how each matrix stands.

use super::core::Core;
use crate::model::*;
use crate::protocol::ReportQuery;
use crate::store::Entry;
use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use std::time::{Duration, Instant};

const TREND: u32 = 30;
/// The most partial sweeps to pass on the way to a whole one.
const LOOK_BACK: u32 = 200;
/// Fetching a source takes a while, and only then does a scheduled sweep exist.
const STARTING: SignedDuration = SignedDuration::from_mins(10);
/// Agents wait while digests are made, so a page of the feed ends after this long.
const PAGE_TIME: Duration = Duration::from_secs(1);

impl Core {
    /// A digest is made once, so the feed never changes what it has said.
    fn filled(&self, (cursor, sweep, digest): Entry) -> Result<Event> {
        let which = sweep.to_string();
        let make = || self.report(&which, &ReportQuery::default()).map(|report| Digest::of(&report));
        Ok(Event { cursor, sweep: self.find_sweep(&which)?, digest: digest.map_or_else(make, Ok)? })
    }

    /// `None` for a sweep that is running, or is a step of an investigation.
    pub fn event(&self, sweep: SweepId) -> Result<Option<Event>> {
        self.store.event(sweep)?.map(|entry| self.filled(entry)).transpose()
    }

    /// `cursor` is `None` for the end of the feed.
    pub fn events(&self, cursor: Option<i64>, matrix: Option<&str>, limit: u32) -> Result<Events> {
        let (last, since, mut events) = (self.store.last_cursor()?, Instant::now(), Vec::new());
        let cursor = cursor.unwrap_or(last);
        if !(0..=last).contains(&cursor) {
            refuse!("the feed has no cursor {cursor}; its last is {last}");
        }
        for entry in self.store.events_after(cursor, matrix, limit)? {
            events.push(self.filled(entry)?);
            if since.elapsed() > PAGE_TIME {
                break;
            }
        }
        Ok(Events { cursor: events.last().map_or(cursor, |event| event.cursor), events })
    }

    pub fn last_events(&self, matrix: Option<&str>, limit: u32) -> Result<Vec<Event>> {
        self.sweeps(matrix, 1)?;
        self.store.last_events(matrix, limit)?.into_iter().map(|entry| self.filled(entry)).collect()
    }

    fn latest(&self, matrix: &str) -> Result<Option<Event>> {
        let ended = self.store.trend(matrix, LOOK_BACK)?.into_iter().filter(|sweep| sweep.ended.is_some());
        Standing::decisive(ended.filter_map(|sweep| self.event(sweep.id).transpose()))
    }

    pub fn standing(&self, matrix: &str) -> Result<Standing> {
        let ((due, stated), now) = (self.store.due(matrix)?, Timestamp::now());
        let schedules = self.shared.schedules.lock().unwrap().clone();
        let own = schedules.iter().find(|schedule| schedule.matrix.as_deref() == Some(matrix));
        let missed =
            due.filter(|due| *due < now).and_then(|due| match stated.or(own.and_then(|own| own.problem.clone())) {
                Some(problem) => Some(problem),
                None if !self.shared.hello.standing => Some("`floe serve` is not running".to_owned()),
                None if own.is_none() && self.started.elapsed().as_secs() >= 5 => {
                    Some("`floe serve` has no such matrix to schedule; see `floe status`".to_owned())
                }
                None => (due + STARTING < now && self.started.elapsed().as_secs() >= 600)
                    .then(|| "it is taking very long to start".to_owned()),
            });
        let night = |sweep: Sweep| {
            Ok(Night {
                known: self.store.event(sweep.id)?.and_then(|(.., digest)| digest).map_or(0, |digest| digest.known),
                sweep,
            })
        };
        Ok(Standing {
            matrix: matrix.to_owned(),
            latest: self.latest(matrix)?,
            trend: self.store.trend(matrix, TREND)?.into_iter().map(night).collect::<Result<_>>()?,
            due,
            missed,
        })
    }

    pub fn overview(&self) -> Result<Overview> {
        let mut matrices =
            self.store.matrix_names()?.iter().map(|matrix| self.standing(matrix)).collect::<Result<Vec<_>>>()?;
        matrices.retain(|standing| !standing.trend.is_empty() || standing.due.is_some());
        matrices.sort_by_key(|standing| {
            (
                standing.missed.is_none(),
                standing.latest.as_ref().map_or(Health::Passing, |latest| latest.digest.verdict),
            )
        });
        let mut broken = self.shared.schedules.lock().unwrap().clone();
        broken.retain(|schedule| schedule.next.is_none() && schedule.problem.is_some());
        Ok(Overview { matrices, broken, undelivered: self.undelivered() })
    }
}

//! When a matrix runs by itself.

use super::fields::Read;
use super::yaml::Node;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::{Timestamp, tz::TimeZone};

#[derive(Clone, Debug)]
pub struct Schedule {
    cron: croner::Cron,
    zone: TimeZone,
}

impl Schedule {
    pub(super) fn read(schedule: &Node, timezone: Option<&Node>) -> Read<Schedule> {
        let zone = |node: &Node| {
            let name = node.text()?;
            TimeZone::get(name).map_err(|_| {
                node.mistake(format!("unknown time zone `{name}`")).help("write it as in America/New_York")
            })
        };
        let help = "the five fields are minute, hour, day, month and weekday, as in `0 2 * * *`";
        // As in Vixie cron, `0 2,14 * * *` is at fixed times: never skipped or doubled when clocks change.
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser
            .parse(schedule.text()?)
            .map_err(|error| schedule.mistake(format!("not a cron schedule: {error}")).help(help))?;
        let read = Schedule { cron, zone: timezone.map(zone).transpose()?.unwrap_or_else(TimeZone::system) };
        match read.next_after(Timestamp::UNIX_EPOCH) {
            Some(_) => Ok(read),
            None => Err(schedule.mistake("this schedule never comes round").help(help)),
        }
    }

    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let whole = Timestamp::from_second(time.as_second()).ok()?;
        Some(self.cron.find_next_occurrence(&whole.to_zoned_datetime(self.zone.clone()), false).ok()?.timestamp())
    }
}

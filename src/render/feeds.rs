//! What goes out to other programs: notifications, Atom, badges and metrics.

use super::text::safe;
use crate::model::{Event, Health, News, Outcome, Overview, Standing, Status, SweepState, count};
use itertools::Itertools;
use jiff::Timestamp;
use maud::{PreEscaped, html};

pub const XML: PreEscaped<&str> = PreEscaped("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");

pub fn news_line(news: &News) -> String {
    let place = match (&news.blame, news.cells) {
        (Some(blame), 2..) => format!("{}, {blame}", count(news.cells, "cell")),
        (None, 2..) => format!("{}, such as {}", count(news.cells, "cell"), news.axes),
        _ => news.axes.to_string(),
    };
    let what = match (news.outcome, news.was) {
        (Outcome::Pass, Some(was)) => format!("it was {was}"),
        (outcome, _) => format!("{outcome}: {}", news.summary),
    };
    format!("{}{} in {place}: {what}", news.change, if news.known { ", known," } else { "" })
}

/// A subject line, and a few lines of plain text.
pub fn message(Event { sweep, digest, .. }: &Event) -> (String, String) {
    let state = if sweep.state == SweepState::Finished { String::new() } else { format!(" ({})", sweep.state) };
    let subject = format!("{} sweep {}{state}: {}", sweep.matrix, sweep.id, digest.headline(sweep));
    let lines = digest.news.iter().map(|news| format!("- {}\n", safe(&news_line(news)).replace('\n', " ")));
    (safe(&subject), format!("{}floe show {}\n", lines.collect::<String>(), sweep.id))
}

/// Slack acts on `<!channel>` and `<@name>` even in plain text.
pub fn slack(event: &Event) -> serde_json::Value {
    let (subject, text) = message(event);
    let text = format!("{subject}\n{text}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('@', "@\u{2060}");
    serde_json::json!({"text": text, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false})
}

/// `state` keeps the ids of two state directories apart. `link` gives the page of a sweep, if it has one.
pub fn atom(state: &str, matrix: Option<&str>, events: &[Event], link: impl Fn(&Event) -> Option<String>) -> String {
    let time = |event: Option<&Event>| {
        format!("{:.0}", event.and_then(|event| event.sweep.ended).unwrap_or(Timestamp::UNIX_EPOCH))
    };
    let feed = html! {
        (XML)
        feed xmlns="http://www.w3.org/2005/Atom" {
            id { "urn:floe:" (state) ":" (crate::model::digest(matrix)) }
            title { "floe" @if let Some(matrix) = matrix { ": " (safe(matrix)) } }
            author { name { "floe" } }
            updated { (time(events.first())) }
            @for event in events {
                @let (subject, text) = message(event);
                "\n"
                entry {
                    id { "urn:floe:" (state) ":sweep:" (event.sweep.id) ":" (event.sweep.started.as_second()) }
                    title { (subject) }
                    updated { (time(Some(event))) }
                    category term=(event.digest.verdict) {}
                    @if let Some(page) = link(event) { link href=(page) {} }
                    content type="text" { (text) }
                }
            }
        }
        "\n"
    };
    feed.into_string()
}

pub fn badge(standing: &Standing) -> String {
    let (word, colour) = match standing.latest.as_ref().map(|latest| latest.digest.verdict) {
        _ if standing.missed.is_some() => ("sweep missed".to_owned(), "#b42318"),
        None => ("no sweep yet".to_owned(), "#5b6472"),
        Some(Health::Passing) => ("passing".to_owned(), "#1a7f4b"),
        Some(health @ (Health::Inconclusive | Health::Flaky)) => (health.to_string(), "#946200"),
        Some(health) => (health.to_string().replace('-', " "), "#b42318"),
    };
    let (name, width) = (safe(&standing.matrix), |text: &str| 7 * console::measure_text_width(text) + 12);
    let (left, right) = (width(&name), width(&word));
    let badge = html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(left + right) height="20" role="img" aria-label={ (name) ": " (word) } {
            title { (name) ": " (word) }
            rect width=(left + right) height="20" rx="3" fill=(colour) {}
            path d={ "M3 0H" (left) "V20H3q-3 0-3-3V3q0-3 3-3" } fill="#3d4451" {}
            g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle" {
                text x=(left / 2) y="14" { (name) }
                text x=(left + right / 2) y="14" { (word) }
            }
        }
    };
    badge.into_string()
}

type Sample = (Vec<(&'static str, String)>, f64);

fn gauge(name: &str, help: &str, samples: impl Iterator<Item = Sample>) -> String {
    let label = |(name, value): &(&str, String)| {
        format!("{name}=\"{}\"", safe(value).replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
    };
    let line = |(labels, value): Sample| match &labels[..] {
        [] => format!("floe_{name} {value}\n"),
        labels => format!("floe_{name}{{{}}} {value}\n", labels.iter().map(label).join(",")),
    };
    format!("# HELP floe_{name} {help}\n# TYPE floe_{name} gauge\n{}", samples.map(line).collect::<String>())
}

/// No label holds an axis or a signature, so the number of series stays small.
pub fn metrics(overview: &Overview, status: &Status) -> String {
    use strum::VariantNames;
    let of = |standing: &Standing| vec![("matrix", standing.matrix.clone())];
    let each = |value: fn(&Standing) -> bool| {
        overview.matrices.iter().map(move |standing| (of(standing), f64::from(u8::from(value(standing)))))
    };
    let latest = || overview.matrices.iter().filter_map(|standing| Some((of(standing), standing.latest.as_ref()?)));
    let with = |labels: &[(&'static str, String)], name, value: &str, number: usize| {
        ([labels, &[(name, value.to_owned())]].concat(), number as f64)
    };
    let cells = latest().flat_map(|(labels, Event { sweep, digest, .. })| {
        let counts = [
            ("passed", sweep.counts.passed),
            ("failed", sweep.counts.failed - digest.known.min(sweep.counts.failed)),
            ("known", digest.known),
            ("inconclusive", sweep.counts.inconclusive),
        ];
        counts.map(|(result, cells)| with(&labels, "result", result, cells))
    });
    let changes = latest().flat_map(|(labels, event)| {
        let number = |change: &str| {
            change.parse().ok().and_then(|change| event.digest.changes.get(&change).copied()).unwrap_or(0)
        };
        crate::model::Change::VARIANTS
            .iter()
            .map(|change| with(&labels, "change", change, number(change)))
            .collect_vec()
    });
    let ended = |event: &Event| event.sweep.ended.unwrap_or(event.sweep.started);
    let pools = |number: &dyn Fn(&str) -> usize| {
        status
            .daemon
            .pools
            .pools
            .iter()
            .map(|pool| with(&[], "pool", &pool.name, number(&pool.name)))
            .collect_vec()
            .into_iter()
    };
    let agents = |pool: &str| {
        status.agents.iter().filter(|agent| agent.agent.pool == pool).map(|agent| agent.jobs).collect_vec()
    };
    let alone = |number: usize| [(Vec::new(), number as f64)].into_iter();
    [
        gauge(
            "needs_attention",
            "1 if the latest sweep got worse, was inconclusive, or did not happen.",
            each(Standing::needs_attention),
        ),
        gauge("sweep_missed", "1 if a scheduled sweep did not happen.", each(|standing| standing.missed.is_some())),
        gauge("schedules_broken", "Scheduled files that cannot be read.", alone(overview.broken.len())),
        gauge("cells", "The cells of the latest sweep, by result.", cells),
        gauge("changes", "The cells of the latest sweep, by change.", changes),
        gauge(
            "sweep_end_timestamp_seconds",
            "When the latest sweep ended.",
            latest().map(|(labels, event)| (labels, ended(event).as_second() as f64)),
        ),
        gauge(
            "sweep_duration_seconds",
            "How long it took.",
            latest().map(|(labels, event)| (labels, ended(event).duration_since(event.sweep.started).as_secs_f64())),
        ),
        gauge("sweeps_running", "Sweeps that have not ended.", alone(status.sweeps.len())),
        gauge("agents", "Agents that are connected.", pools(&|pool| agents(pool).len())),
        gauge("jobs_running", "Jobs that agents hold.", pools(&|pool| agents(pool).iter().sum())),
        gauge(
            "allocations",
            "Slurm allocations, pending ones included.",
            pools(&|pool| status.allocations.iter().filter(|own| own.pool == pool).count()),
        ),
        gauge(
            "notifications_undelivered",
            "Sweeps whose notifications are being retried.",
            alone(overview.undelivered.len()),
        ),
    ]
    .concat()
}

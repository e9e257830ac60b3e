//! Commands, routes and pages that read, with `floe serve` running.

use crate::chromium::Browser;
use crate::history::nights;
use crate::logs;
use crate::measure::*;
use crate::served::Dashboard;
use crate::support::*;

pub const COLUMNS: &str = "With 30 nights of | 100 cells | 1,000 | 10,000";

struct Served {
    dashboard: Dashboard,
    _daemon: Running,
    project: Project,
    /// What `NEW`, `OLD` and `BUG` stand for.
    names: [String; 3],
}

impl Served {
    fn of(project: Project) -> Served {
        let (daemon, report) = (project.serve(""), project.json("show", 0));
        let (new, bug) = (report["sweep"].as_u64().unwrap(), report["bugs"][0]["signature"].as_str().unwrap());
        let names = [new.to_string(), (new - 1).to_string(), bug.to_owned()];
        Served { dashboard: Dashboard::of(&project), _daemon: daemon, project, names }
    }

    fn fill(&self, text: &str) -> String {
        ["NEW", "OLD", "BUG"]
            .iter()
            .zip(&self.names)
            .fold(text.to_owned(), |text, (name, value)| text.replace(name, value))
    }

    /// The time of a command, or of a page or route of the dashboard.
    fn time(&self, what: &str) -> f64 {
        let what = self.fill(what);
        match what.strip_prefix("floe ") {
            Some(arguments) => timed(|| assert!(self.project.floe(arguments).exit <= 1, "{what}")),
            None => {
                let request = self.dashboard.request(&what);
                timed(|| request.send().unwrap().error_for_status().unwrap().bytes().unwrap())
            }
        }
    }
}

const EVERYTHING: [&str; 29] = [
    "floe show",
    "floe show --json",
    "floe diff",
    "floe diff OLD NEW",
    "floe diff --across gpu=acc,mp",
    "floe history m",
    "floe history m case=7,cce=21,gpu=mp",
    "floe log NEW case=7,cce=21,gpu=mp",
    "floe bugs",
    "floe sweeps",
    "floe status",
    "floe prune",
    "floe report --format markdown",
    "floe report --format junit",
    "floe report --format csv",
    "floe report --format atom",
    "floe report --format html --out site",
    "index.html",
    "sweep-NEW.html",
    "compare-OLD-NEW.html",
    "cell-NEW-9.html",
    "log-NEW-9-0-0-0.html",
    "bugs.html",
    "bug-BUG.html",
    "matrix-m.html",
    "agents.html",
    "v1/sweeps/NEW",
    "v1/events",
    "metrics",
];

pub fn at_three_sizes() {
    let all = [10, 100, 1000].map(|cases| Served::of(nights(cases, 30)));
    let row = |what: &str, time: &dyn Fn(&Served) -> f64| {
        let times: Vec<_> = medians(all.len(), 3, |which| time(&all[which])).into_iter().map(text).collect();
        println!("| {what} | {} |", times.join(" | "));
    };
    for what in EVERYTHING {
        row(&format!("`{what}`"), &|served| served.time(what));
    }
    let browser = Browser::start(&all[0].project);
    row("`sweep-NEW.html`, drawn by Chromium", &|served @ Served { dashboard, .. }| {
        browser.open("about:blank");
        timed(|| {
            browser.open(&served.fill(&format!("{}sweep-NEW.html?token={}", dashboard.root, dashboard.token)));
            browser.eval("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
        })
    });
}

pub fn million() {
    let both = [4000, 40].map(|count| Served::of(nights(25, count)));
    let all = [
        "index.html",
        "sweep-NEW.html",
        "floe diff",
        "floe history m",
        "cell-NEW-9.html",
        "floe bugs",
        "v1/feed.atom?limit=30",
    ];
    for what in all {
        print_beside(&format!("`{what}`"), "", &medians(2, 15, |which| both[which].time(what)));
    }
}

pub fn blame() {
    let served = Served::of(nights(1000, 3));
    let times = medians(2, 15, |which| served.time(["v1/sweeps/NEW", "v1/sweeps/NEW?blame=false"][which]));
    print_beside("The report of 10,000 cells, with blame", "without: ", &times);
}

pub fn long_log() {
    let both = [100_000_000, 10_000].map(|bytes| {
        let project = Project::with(&format!("confirm: 0\n{}", grid(&[1], "run: 'cat $HERE/log; false'")));
        project.write("log", &logs::ALL[0].1(bytes));
        project.floe("run m.yaml").exits(1);
        Served::of(project)
    });
    let size = both[0].dashboard.get("cell-1-0.html").len() / 1000;
    let work = format!("A cell's page of {size} kB, opened at the error in a log of 100 MB");
    compare(&work, || both[0].time("cell-1-0.html"), "a log of 10 kB", || both[1].time("cell-1-0.html"));
}

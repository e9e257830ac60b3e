//! The pages, in real Chromium.

use crate::chromium::Browser;
use crate::served::*;
use crate::support::*;
use std::collections::BTreeSet;

fn visit(project: &Project) -> (Dashboard, Browser) {
    let (dashboard, browser) = (Dashboard::of(project), Browser::start(project));
    browser.open(dashboard.printed["url"].as_str().unwrap());
    (dashboard, browser)
}

/// Opens one page of each kind that links lead to from the present one, and gives the kinds.
fn tour(browser: &Browser, look: impl Fn(&str)) -> String {
    let (mut waiting, mut kinds) = (vec![browser.eval("new URL('index.html', location).href")], BTreeSet::new());
    while let Some(url) = waiting.pop() {
        let name = url.as_str().unwrap().rsplit('/').next().unwrap();
        if kinds.insert(name.split(['-', '.']).next().unwrap().to_owned()) {
            browser.open(url.as_str().unwrap());
            look(name);
            let links = browser
                .eval("all('a[href$=\".html\"]').map((link) => new URL(link.getAttribute('href'), location).href)");
            waiting.extend(links.as_array().unwrap().iter().rev().cloned());
        }
    }
    browser.assert_no_complaint();
    Vec::from_iter(kinds).join(" ")
}

#[test]
fn the_overview_leads_to_the_line_that_broke() {
    needs!("chromedriver");
    let project = two_nights();
    let (dashboard, browser) = visit(&project);
    assert_eq!(browser.eval("location.href"), dashboard.root, "the token leaves the address");
    assert_eq!(browser.texts("h1"), ["! solver needs attention"]);
    browser.shows("2 cells · cce = 21.0.2");

    browser.click(".lead a");
    assert_eq!(browser.texts("h2"), ["Changes", "Cells", "Bugs", "What works", "Compare"]);
    assert_eq!(browser.texts("#grid a"), ["✓ pass", "✕ tests #2 known", "✓ pass", "✓ pass", "▼ ICE #1", "▼ ICE #1"]);

    browser.click("#grid a[data-c=regressed]");
    assert_eq!(browser.texts(".decisive"), [ice("expand_mult").trim()]);
    let is_in_view = "((line, log) => line.top >= log.top && line.bottom <= log.bottom)\
                      (...['.decisive', '.log'].map((own) => all(own)[0].getBoundingClientRect()))";
    assert_eq!(browser.eval(is_in_view), true);
    browser.shows("FFLAGS -DUNPUBLISHED");
    assert_eq!(browser.texts(".strip a"), ["✓ 1", "✕ 2"]);
    assert_eq!(browser.eval("all('.plots svg').length"), 3, "two stages' times, and a metric");

    browser.click(".bug h3 a");
    browser.shows("cce ✓ 19.0.0 ✓ 20.0.2 ✕ 21.0.2");
    browser.open(&format!("{}cell-2-1.html", dashboard.root));
    browser.shows("1 passed, 1 failed, 0 not run shock_tube");

    browser.open(&format!("{}sweeps.html", dashboard.root));
    browser.click("form button");
    eventually("the comparison", || browser.texts("h1")[0].starts_with("Sweep 2 against sweep 1").then_some(()));
    assert_eq!(browser.eval("location.pathname"), "/compare-1-2.html");
    browser.assert_no_complaint();
}

#[test]
fn a_filter_is_kept_in_the_address() {
    needs!("chromedriver");
    let project = two_nights();
    let (dashboard, browser) = visit(&project);
    browser.open(&format!("{}sweep-2.html", dashboard.root));
    browser.click("[name='axis.gpu'] [value='=mp']");
    assert_eq!(browser.texts("#grid a").len(), 3);
    browser.click("[name=outcome] [value='=not pass']");
    let address = browser.eval("location.href");
    assert_eq!(address, format!("{}sweep-2.html?axis.gpu=mp&outcome=not+pass", dashboard.root));
    browser.open(address.as_str().unwrap());
    assert_eq!(browser.texts("#grid tbody tr"), ["19.0.0 ✕ tests #2 known", "21.0.2 ▼ ICE #1"]);
    browser.shows("2 of 6 cells");
}

#[test]
fn a_running_sweep_updates_in_place_and_a_dead_dashboard_is_noticed() {
    needs!("chromedriver");
    let project =
        Project::with("axes: {a: [1, 2]}\nstages: [{name: s, run: 'until [ -e $HERE/$a ]; do sleep 0.1; done'}]");
    project.floe("run m.yaml --detach --jobs 2").exits(0);
    let (dashboard, browser) = visit(&project);
    browser.open(&format!("{}sweep-1.html", dashboard.root));
    assert_eq!(browser.texts("#grid a"), ["…", "…"]);
    browser.eval("window.isFirstLoad = true");
    for (file, cells) in [("2", ["…", "✓ pass"]), ("1", ["✓ pass", "✓ pass"])] {
        project.write(file, "");
        eventually("the page to follow", || (browser.texts("#grid a") == cells).then_some(()));
    }
    assert_eq!(browser.eval("window.isFirstLoad"), true);
    browser.click(".brand");
    drop(dashboard);
    eventually("the notice", || browser.texts("#offline").pop());
}

#[test]
fn every_page_fits_a_phone_and_follows_the_colour_scheme() {
    needs!("chromedriver");
    let project = two_nights();
    let (_dashboard, browser) = visit(&project);
    let brightness = |property: &str| {
        browser.eval(&format!("+getComputedStyle(document.body).{property}.match(/\\d+/)[0]")).as_u64()
    };
    for (width, scheme) in [(360, "dark"), (1280, "light")] {
        browser.emulate(width, scheme);
        let kinds = tour(&browser, |page| {
            assert_eq!(browser.eval("document.documentElement.scrollWidth <= innerWidth"), true, "{page} at {width}");
            assert_eq!(brightness("color") > brightness("backgroundColor"), scheme == "dark");
            let only_coloured =
                "all('a.good, a.bad, a.unsure, a.known, .pill').filter((own) => !own.textContent.trim()).length";
            assert_eq!(browser.eval(only_coloured), 0, "{page}");
        });
        assert_eq!(kinds, "agents bug bugs cell index log matrix sweep sweeps");
    }
}

#[test]
fn outside_text_stays_text_on_every_page_served_or_written() {
    needs!("chromedriver");
    let project = hostile("");
    project.floe("report --format html --out site").exits(0);
    let (_dashboard, browser) = visit(&project);
    let look = |page: &str| {
        let foreign =
            "document.querySelectorAll('main script, main img:not([src^=badge-]), [onerror], a[href*=\":\"]').length";
        assert_eq!(browser.eval(foreign), 0, "{page}");
        assert_inert(&browser.texts("body").concat());
        if ["index", "sweep-2", "cell-2", "bug", "log-2"].iter().any(|kind| page.starts_with(kind)) {
            browser.shows("<script>alert(2)</script>");
        }
    };
    assert_eq!(tour(&browser, look), "agents bug bugs cell index log matrix sweep sweeps");
    browser.open(&format!("file://{}", project.path("site/index.html").display()));
    assert_eq!(tour(&browser, look), "agents bug bugs cell compare index matrix sweep sweeps");
    browser.open(&format!("file://{}", project.path("site/sweep-2.html").display()));
    browser.click("[name='axis.flag'] [value*=script]");
    assert_eq!(browser.texts("#grid a").len(), 1);
}

#[test]
fn five_thousand_cells_are_all_there_and_can_be_filtered() {
    needs!("chromedriver");
    let values = |count: u32| Vec::from_iter(0..count);
    let project = Project::with(&format!(
        "axes: {{case: {:?}, cce: {:?}, gpu: [acc, mp]}}\nstages: [{{name: s, run: '[ $case.$cce != 7.3 ]'}}]",
        values(100),
        values(25)
    ));
    project.floe("run m.yaml").exits(1);
    let (dashboard, browser) = visit(&project);
    browser.emulate(360, "light");
    browser.open(&format!("{}sweep-1.html", dashboard.root));
    assert_eq!(
        browser.eval("[all('#grid a').length, document.documentElement.scrollWidth <= innerWidth]").to_string(),
        "[5000,true]"
    );
    browser.click("[name=outcome] [value='=not pass']");
    assert_eq!(browser.texts("#grid a"), ["✕", "✕"]);
}

//! What surrounds every page.

use super::parts::time;
use super::site::{Page, Site};
use crate::render::safe;
use maud::{DOCTYPE, Markup, html};

/// Each file's name, media type and text.
pub const ASSETS: [(&str, &str, &str); 3] = [
    ("floe.css", "text/css", include_str!("floe.css")),
    ("floe.js", "text/javascript", include_str!("floe.js")),
    ("floe.svg", "image/svg+xml", include_str!("floe.svg")),
];

pub const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'";

/// How a page that is served keeps up to date.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Refresh {
    Never,
    /// When the stamp changes.
    Changes,
    /// A log grows without anything else changing.
    Always,
}

pub fn frame(site: &Site, title: &str, section: Option<Page>, refresh: Refresh, content: Markup) -> String {
    let tabs = [(Page::Overview, "Overview"), (Page::Sweeps, "Sweeps"), (Page::Bugs, "Bugs"), (Page::Agents, "Agents")];
    let refresh: Option<&str> = (site.is_live() && refresh != Refresh::Never).then(|| refresh.into());
    let feed = if site.is_live() { "v1/feed.atom" } else { "feed.atom" };
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (title) " · floe" }
                link rel="icon" href="floe.svg";
                link rel="stylesheet" href="floe.css";
                link rel="alternate" type="application/atom+xml" href=(feed);
                script defer src="floe.js" {}
            }
            body {
                header.top {
                    a.brand href="index.html" { img src="floe.svg" alt="" width="22" height="22"; "floe" }
                    nav { @for (page, name) in tabs { a href=(page) aria-current=[(section.as_ref() == Some(&page)).then_some("page")] { (name) } } }
                }
                p #offline .notice.bad role="alert" hidden { "The dashboard is not answering, so this page may be out of date." }
                main data-refresh=[refresh] data-stamp=[&site.stamp] { (content) }
                footer {
                    @if site.is_live() { a href="v1/openapi.json" { "API" } } @else { span { "Written " (time(jiff::Timestamp::now())) } }
                    a href=(feed) { "Atom feed" }
                    span { "floe " (env!("CARGO_PKG_VERSION")) }
                }
            }
        }
    };
    // No tag holds a control character, so this reaches exactly the text that came from outside.
    safe(&page.into_string())
}

pub fn trouble(site: &Site, message: &str) -> String {
    frame(site, "Not here", None, Refresh::Never, html! { h1 { "This page cannot be shown" } p { (message) } })
}

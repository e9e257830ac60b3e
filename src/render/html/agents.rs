//! What is running, and where.

use super::frame::{Refresh, frame};
use super::parts::*;
use super::site::{Page, Site};
use crate::model::{Launch, Pool, Status, count};
use itertools::Itertools;
use maud::{Markup, html};

fn pool(status: &Status, pool: &Pool) -> Markup {
    let agents = status.agents.iter().filter(|agent| agent.agent.pool == pool.name).collect_vec();
    let allocations = status.allocations.iter().filter(|allocation| allocation.pool == pool.name).collect_vec();
    html! {
        section.card.scroll {
            h3 { (pool.name) }
            p.muted {
                (count(pool.cpus as usize, "CPU")) @if pool.gpus > 0 { " and " (count(pool.gpus as usize, "GPU")) } " to an agent, "
                @match &pool.launch {
                    Launch::Local => "beside the daemon",
                    Launch::Manual => "started by hand",
                    Launch::Slurm(slurm) => { "in up to " (count(slurm.max_allocations, "Slurm allocation")) }
                }
            }
            @if agents.is_empty() && allocations.is_empty() { p { "It has no agent now." } } @else {
                table.list {
                    thead { tr { th { "Node" } th { "State" } th { "CPUs" } th { "GPUs" } th { "Slurm job" } } }
                    tbody {
                        @for own in &agents {
                            tr {
                                td { (own.agent.node) }
                                td { @if own.jobs > 0 { (pill(("good", "▶"), count(own.jobs, "job"))) } @else { (pill(("plain", "−"), "idle")) } }
                                td { (own.agent.cpus) } td { (own.agent.gpus) }
                                td { (allocations.iter().filter(|other| Some(other.id) == own.agent.allocation).flat_map(|other| &other.job).join("")) }
                            }
                        }
                        @for allocation in allocations.iter().filter(|other| agents.iter().all(|own| own.agent.allocation != Some(other.id))) {
                            tr { td {} td { (pill(WAITING, &allocation.state)) } td {} td {} td { (allocation.job.iter().join("")) } }
                        }
                    }
                }
            }
            @for node in status.set_aside.iter().filter(|node| node.pool == pool.name) {
                p.notice.unsure { b { (node.node) " is set aside." } " " (node.reason) }
            }
        }
    }
}

pub fn agents(site: &Site, status: &Status) -> String {
    let content = html! {
        h1 { "Agents and allocations" }
        @if site.is_live() {
            p.muted {
                @if status.daemon.standing { code { "floe serve" } " is running on " (status.daemon.host) "." }
                @else { "No " code { "floe serve" } " is running, so nothing is scheduled." }
            }
            @if let Some(trouble) = &status.trouble { p.notice.bad role="alert" { (trouble) } }
            @for running in &status.sweeps {
                div.card {
                    p { (site.link(Page::Sweep(running.sweep.id), format!("{} of {}", title(&running.sweep), running.sweep.matrix))) ": " (counts(&running.sweep)) }
                    @for why in &running.waiting { p.muted { "Waiting: " (why) } }
                }
            }
        }
        h2 { "Pools" }
        @for own in &status.daemon.pools.pools { (pool(status, own)) }
        @if site.is_live() && !status.schedules.is_empty() {
            h2 { "Schedules" }
            div.card.scroll {
                table.list {
                    @for schedule in &status.schedules {
                        tr {
                            td { (schedule.matrix.clone().unwrap_or_else(|| schedule.file.display().to_string())) }
                            td { @match schedule.next { Some(next) => { "next " (time(next)) } None => "not scheduled" } }
                            td.wide { @if let Some(problem) = &schedule.problem { pre.evidence { (problem) } } }
                        }
                    }
                }
            }
        }
    };
    frame(site, "Agents", Some(Page::Agents), Refresh::Changes, content)
}

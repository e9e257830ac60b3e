//! `serve`: ownership, access, schedules and housekeeping.

use crate::crashes::GATED;
use crate::support::*;
use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, atomic::AtomicBool, atomic::Ordering};

const TRIVIAL: &str = "axes: {a: 1}\nstages: [{name: s, run: 'true'}]";

#[test]
fn a_second_serve_is_refused_even_while_the_first_is_frozen() {
    let project = Project::with(TRIVIAL);
    project.floe("run m.yaml").exits(0);
    let first = project.serve("");
    project.floe("serve").exits(2).says("already serves");
    signal(first.pid(), "STOP");
    project.floe("serve --take-over").exits(2).says(&format!("(pid {})", first.pid()));
    signal(first.pid(), "CONT");
    assert_eq!(project.json("run m.yaml", 0)["sweep"], 2);
}

/// `floe serve` under another host name.
fn serve_elsewhere(project: &Project, arguments: &str) -> Option<Running> {
    let elsewhere = |command: &str| {
        Running::start(project.program("unshare").args([
            "--uts",
            "sh",
            "-c",
            &format!("hostname login2 && exec {command}"),
        ]))
    };
    have("the right to take another host name", exists("unshare") && elsewhere("true").finish().exit == 0)
        .then(|| project.await_owner(elsewhere(&format!("{FLOE} serve --listen 127.0.0.1 {arguments}"))))
}

#[test]
fn an_agent_follows_the_daemon_to_another_host_and_port() {
    let project = Project::with(GATED);
    project.write("a.yaml", "listen: 127.0.0.1\npools: {byhand: {cpus: 2, manual: true}}");
    let Some(first) = serve_elsewhere(&project, "--agents a.yaml") else { return };
    project.floe("run m.yaml --detach").exits(0);
    project.floe("status").says("start one with `floe agent --pool byhand`");
    let _agent = project.start("agent");
    project.await_lines("starts", 2);
    drop(first);
    project.write("go", "");
    let _second = project.serve("--agents a.yaml");
    assert_eq!(each(&project.json("show --wait", 0), "restarts"), ["0"; 3]);
    assert_eq!(project.lines("starts").len(), 2);
}

/// Passes connections on to an address, and drops them while `cut` is set. Gives its own address.
fn relay(to: String, cut: Arc<AtomicBool>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for (near, far) in listener.incoming().flatten().filter_map(|near| Some((near, TcpStream::connect(&to).ok()?)))
        {
            for (mut from, mut to) in [(near.try_clone().unwrap(), far.try_clone().unwrap()), (far, near)] {
                let (cut, mut chunk) = (cut.clone(), [0; 4096]);
                std::thread::spawn(move || {
                    while let Ok(length @ 1..) = from.read(&mut chunk)
                        && !cut.load(Ordering::Relaxed)
                        && to.write_all(&chunk[..length]).is_ok()
                    {}
                    to.shutdown(Shutdown::Both)
                });
            }
        }
    });
    address
}

#[test]
fn the_cells_of_an_agent_that_is_cut_off_go_to_another_and_its_own_jobs_end() {
    let project = Project::with(GATED);
    project.write("a.yaml", "listen: 127.0.0.1\nlease: 4s\npools: {byhand: {cpus: 2, manual: true}}");
    let (_daemon, cut) = (project.serve("--agents a.yaml"), Arc::new(AtomicBool::new(false)));
    let address = project.status()["url"].as_str().unwrap().trim_start_matches("https://").to_owned();
    let detour = relay(address.clone(), cut.clone());
    project.shell(&format!(
        "mkdir far; cp -r state/secrets state/owner far; sed -i s/{address}/{detour}/g far/owner/*/owner.json"
    ));
    let (_far, run) = (project.start("agent --state far --node far"), project.start("run m.yaml --json"));
    project.await_lines("starts", 2);
    let _near = project.start("agent --node near");
    eventually("both agents", || project.status()["agents"].get(1).map(drop));
    cut.store(true, Ordering::Relaxed);
    project.await_lines("starts", 4);
    cut.store(false, Ordering::Relaxed);
    eventually("the first jobs to end", || (project.processes("sleep\x00987").len() == 2).then_some(()));
    project.write("go", "");
    assert_eq!(each(&run.finish().exits(0).json(), "stages/0/nodes/0"), ["far", "near", "near"]);
    assert_eq!(project.lines("ends").len(), 2);
}

#[test]
fn a_frozen_owner_elsewhere_is_replaced_only_on_request_and_then_steps_down() {
    let project = Project::with(TRIVIAL);
    let Some(first) = serve_elsewhere(&project, "") else { return };
    project.status();
    signal(first.pid(), "STOP");
    project.floe("serve").exits(2).says("login2").says("--take-over");
    // As on Lustre, where a lock may hold on one host only, the new owner gets a file that is not locked.
    project.shell("cd state; for file in floe.db*; do cp $file copy; mv copy $file; done");
    let _second = project.serve("--take-over");
    signal(first.pid(), "CONT");
    first.finish().exits(0).says("taken the state directory over");
    project.floe("run m.yaml").exits(0);
}

#[test]
fn pools_belong_to_the_daemon() {
    let project = Project::with(GATED);
    project.write("a.yaml", "pools: {one: {cpus: 2}}");
    project.write("b.yaml", "pools: {other: {cpus: 1}}");
    let run = project.start("run m.yaml --agents a.yaml");
    project.await_lines("starts", 1);
    project.floe("run m.yaml --agents b.yaml").exits(2).says("a busy daemon");
    project.write("go", "");
    run.finish().exits(0);
    project.floe("run m.yaml --agents b.yaml").exits(0);
}

#[test]
fn a_sweep_never_moves_from_its_pool_to_the_daemon_s_host() {
    let project = Project::with(TRIVIAL);
    project.write("a.yaml", "listen: 127.0.0.1\npools: {gpus: {cpus: 1, manual: true}}");
    project.floe("run m.yaml --agents a.yaml --detach").exits(0);
    project.floe("serve").exits(2).says("is running sweeps with the pool `gpus`");
    signal(project.status()["pid"].as_u64().unwrap(), "KILL");
    let _daemon = project.serve("");
    project.floe("show --wait").exits(3).says("runs in the pool `gpus`, which this daemon lacks");
    project.floe("retry 1").exits(2).says("give --agents the file that has it");
}

#[test]
fn the_api_needs_a_token_and_strangers_cannot_hold_it_shut() {
    needs!("curl");
    let mut project = Project::with("axes: {a: 1}\nstages: [{name: s, run: env}]");
    project.set("https_proxy", "http://127.0.0.1:9");
    let _daemon = project.serve("");
    project.floe("run m.yaml").exits(0);
    let (url, token) =
        (project.status()["url"].as_str().unwrap().to_owned(), project.lines("state/secrets/token").remove(0));
    assert!(url.starts_with("https://127.0.0.1:"));
    let log = project.floe("log 1 a=1").says("https_proxy=").stdout;
    assert!(!log.contains(&token));
    assert_eq!(project.shell("find state -perm /077 \\( -type d -o -path '*/secrets/*' -o -name 'floe.db*' \\)"), "");

    let status = |token: &str, call: &str| {
        project.shell(&format!("curl -s --noproxy '*' --cacert state/secrets/cert.pem -o /dev/null -w '%{{http_code}}' -H \"Authorization: Bearer {token}\" {url}/v1/{call}"))
    };
    let read = "$(cat state/secrets/read-token)";
    assert_eq!([status("", "status"), status("wrong", "sweeps/1"), status(read, "sweeps/1")], ["401", "401", "200"]);
    assert_eq!([status(read, "briefs/1"), status(read, "prune -X POST")], ["403", "403"]);
    assert_eq!(status(&token, "sweeps -d x -H 'Content-Length: 999999999'"), "413");

    let mut strangers: Vec<_> =
        (0..600).map(|_| TcpStream::connect(url.trim_start_matches("https://")).unwrap()).collect();
    project.floe("run m.yaml").exits(0);
    assert_eq!(strangers[0].read(&mut [0]).unwrap_or(0), 0, "the oldest is dropped");
}

#[test]
fn another_user_can_neither_read_the_state_nor_use_the_daemon() {
    let project = Project::with(TRIVIAL);
    let as_nobody = |command: &str| {
        Running::start(project.program("setpriv").args([
            "--reuid=65534",
            "--regid=65534",
            "--clear-groups",
            "sh",
            "-c",
            command,
        ]))
        .finish()
    };
    if !have("the right to act as another user", exists("setpriv") && as_nobody("true").exit == 0) {
        return;
    }
    project.shell(&format!("mkdir -m 755 state; cp {FLOE} floe"));
    let _daemon = project.serve("");
    for command in ["cat state/secrets/token", "ls state/work", "./floe sweeps", "./floe run m.yaml"] {
        assert_ne!(as_nobody(command).exit, 0, "{command}");
    }
    let url = project.status()["url"].as_str().unwrap().to_owned();
    as_nobody(&format!("curl -sk -X POST {url}/v1/prune")).says("a token from the state directory is needed");
}

fn sweeps_of(project: &Project, matrix: &str) -> usize {
    project.json("sweeps", 0).as_array().unwrap().iter().filter(|sweep| sweep["matrix"] == matrix).count()
}

#[test]
fn schedules_follow_their_files_and_never_pile_up() {
    let project = Project::new();
    let every_second = "schedule: '* * * * * *'\n";
    project.write("nightly/slow.yaml", &format!("{every_second}{GATED}"));
    project.write("nightly/broken.yaml", &format!("{every_second}axes: {{a: 1}}\nstagez: []"));
    project.write("nightly/open.yaml", &format!("{every_second}{TRIVIAL}"));
    project.shell("chmod 755 nightly; chmod 666 nightly/open.yaml");
    let _daemon = project.serve("--matrices nightly");
    eventually("a skipped sweep", || project.floe("status").stdout.contains("was skipped").then_some(()));
    project.floe("status").says("did you mean `stages`?").says("anyone may write");
    assert_eq!(["slow", "broken", "open"].map(|matrix| sweeps_of(&project, matrix)), [1, 0, 0]);
    project.write("nightly/broken.yaml", &format!("{every_second}{TRIVIAL}"));
    project.write("go", "");
    eventually("the next sweeps", || {
        (sweeps_of(&project, "slow") > 1 && sweeps_of(&project, "broken") > 0).then_some(())
    });
}

#[test]
fn sweeps_that_were_missed_are_caught_up_once() {
    let project = Project::new();
    let now = jiff::Timestamp::now().as_second();
    let [first, second] = [8, 9].map(|ahead| jiff::Timestamp::from_second(now + ahead).unwrap());
    let schedule = format!(
        "{},{} {},{} * * * *",
        first.strftime("%-S"),
        second.strftime("%-S"),
        first.strftime("%-M"),
        second.strftime("%-M")
    );
    project.write("nightly/m.yaml", &format!("schedule: '{schedule}'\ntimezone: UTC\n{TRIVIAL}"));
    let is_planned = || project.status()["schedules"][0]["next"].as_str().map(drop);
    let daemon = project.serve("--matrices nightly");
    eventually("the schedule", is_planned);
    drop(daemon);
    eventually("both times to pass", || (jiff::Timestamp::now() > second).then_some(()));
    let _daemon = project.serve("--matrices nightly");
    eventually("the schedule", is_planned);
    assert_eq!(sweeps_of(&project, "m"), 1);
}

#[test]
fn pruning_spares_baselines_and_an_open_bug_s_latest_directory() {
    let project = Project::with("axes: {a: 1}\nstages: [{name: s, run: 'echo said; false'}]");
    project.write("a.yaml", "keep_logs: 1ms\nkeep_workdirs: 1ms\npools: {here: {}}");
    let dirs = [(); 4].map(|()| each(&project.json("run m.yaml --agents a.yaml", 1), "workdir").remove(0));
    project.floe("prune").exits(0);
    assert_eq!(
        [1, 2, 3, 4].map(|sweep| project.floe(&format!("log {sweep} a=1")).stdout),
        ["", "", "said\n", "said\n"]
    );
    eventually("the directories to go", || {
        (dirs.clone().map(|dir| std::path::Path::new(&dir).exists()) == [false, false, false, true]).then_some(())
    });
    assert_eq!(each(&project.json("show 1", 0), "outcome"), ["unknown"]);
}

#[test]
fn a_backup_of_a_live_state_opens_and_leaves_the_original_alone() {
    let project = Project::with(GATED);
    let run = project.start("run m.yaml --jobs 2");
    project.await_lines("starts", 2);
    project.floe("backup copy").exits(0);
    let copy = project.json("show --state copy", 0);
    assert_eq!((&copy["state"], &each(&copy, "outcome")[0]), (&"interrupted".into(), &"pass".to_owned()));
    project.write("go", "");
    run.finish().exits(0);
    assert_eq!(project.lines("starts").len(), 2);
}

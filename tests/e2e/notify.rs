//! Notifications, to a server of the test's own and to commands.

use crate::served::*;
use crate::support::*;
use serde_json::Value;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

struct Hook {
    url: String,
    /// What it answers with.
    status: Arc<AtomicU16>,
    calls: mpsc::Receiver<(String, Value, u16)>,
}

impl Hook {
    fn start() -> Hook {
        let (listener, (sender, calls)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
        let (url, status) = (format!("http://{}", listener.local_addr().unwrap()), Arc::new(AtomicU16::new(200)));
        let answer = status.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten().map(BufReader::new) {
                let head: Vec<_> =
                    (&mut stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
                let Ok(body) = serde_json::from_reader((&mut stream).take(length.unwrap_or(0))) else { continue };
                let status = answer.load(Ordering::SeqCst);
                let _ =
                    write!(stream.get_mut(), "HTTP/1.1 {status} So\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
                let _ = sender.send((head[0].clone(), body, status));
            }
        });
        Hook { url, status, calls }
    }

    /// The request line and the body of the next call that got a status.
    fn next(&self, status: u16) -> (String, Value) {
        let mut calls = std::iter::repeat_with(|| self.calls.recv_timeout(Duration::from_secs(150)).unwrap());
        calls.find(|call| call.2 == status).map(|(line, body, _)| (line, body)).unwrap()
    }
}

/// Its one cell runs the file `night`.
fn notifying(recipients: &str) -> Project {
    Project::with(&format!(
        "axes: {{a: 1}}\nnotify: {recipients}\nstages: [{{name: s, infra_exit: 75, run: '. $HERE/night'}}]"
    ))
}

fn night(project: &Project, script: &str) {
    project.write("night", script);
    project.floe("run m.yaml");
}

fn await_delivery(project: &Project) {
    eventually("an empty outbox", || project.shell("ls state/outbox").is_empty().then_some(()));
}

#[test]
fn only_a_change_or_an_inconclusive_sweep_is_told() {
    let hook = Hook::start();
    let project = notifying(&format!("{{webhook: '{}/in'}}", hook.url));
    let (nan, crash) = ("echo x = NaN", "kill -SEGV $$");
    for script in ["true", "true", nan, nan, "exit 75", nan, crash, crash, "true", "true"] {
        night(&project, script);
        await_delivery(&project);
    }
    project.write("night", nan);
    project.floe("try m.yaml a=2").exits(1);
    project.await_no("--on-demand");
    let told: Vec<_> = hook.calls.try_iter().map(|(_, event, _)| event["headline"].clone()).collect();
    assert_eq!(
        told,
        ["m sweep 3: 1 regressed", "m sweep 5: 1 inconclusive", "m sweep 7: 1 changed", "m sweep 9: 1 fixed"]
    );
}

#[test]
fn what_a_retry_finds_is_told() {
    let hook = Hook::start();
    let project = notifying(&format!("{{webhook: '{}'}}", hook.url));
    night(&project, "exit 75");
    project.write("night", "false");
    project.floe("retry 1").exits(1);
    assert_eq!([(); 2].map(|()| hook.next(200).1["verdict"].take()), ["inconclusive", "new-failures"]);
}

#[test]
fn delivery_is_retried_across_a_restart_and_nobody_is_told_twice() {
    let (down, up) = (Hook::start(), Hook::start());
    let mut project = notifying(&format!("[{{webhook: '{}'}}, {{webhook: $HOOK}}]", up.url));
    project.set("HOOK", &format!("{}/T0PSECRET", down.url));
    down.status.store(503, Ordering::SeqCst);
    let daemon = project.serve("");
    night(&project, "false");
    (0..2).for_each(|_| _ = down.next(503));
    let page = Dashboard::of(&project).get("");
    assert!(page.contains("The notification of sweep 1 has not gone out") && page.contains("503"));
    signal(daemon.pid(), "KILL");
    assert!(!format!("{page}{}", daemon.finish().stderr).contains("T0PSECRET"));

    down.status.store(200, Ordering::SeqCst);
    project.env.pop();
    let _daemon = project.serve("");
    let (line, event) = down.next(200);
    assert_eq!((&*line, &event["sweep"]), ("POST /T0PSECRET HTTP/1.1", &1.into()));
    await_delivery(&project);
    assert_eq!((up.calls.try_iter().count(), down.calls.try_iter().count()), (1, 0));
    assert_eq!(project.shell("grep -rl T0PSECRET state || true"), "");
}

#[test]
fn a_webhook_goes_through_the_submitter_s_proxy_unless_it_is_exempt() {
    let (hook, proxy) = (Hook::start(), Hook::start());
    let mut project = notifying(&format!("{{webhook: '{}/in'}}", hook.url));
    let _daemon = project.serve("");
    project.set("http_proxy", &proxy.url);
    night(&project, "false");
    assert_eq!(proxy.next(200).0, format!("POST {}/in HTTP/1.1", hook.url));
    project.set("NO_PROXY", "127.0.0.1");
    night(&project, "true");
    assert_eq!(hook.next(200).1["sweep"], 2);
}

#[test]
fn text_stays_text_in_slack_and_for_a_command() {
    let hook = Hook::start();
    let command = r#"cat > event; echo "$FLOE_VERDICT|$FLOE_SUBJECT|$FLOE_TEXT" > told"#;
    let project = hostile(&format!("notify: [{{webhook: '{}', format: slack}}, {{run: '{command}'}}]", hook.url));
    let message = hook.next(200).1;
    let text = message["text"].as_str().unwrap();
    assert!(text.contains("&lt;!channel&gt;") && !text.contains('<') && !text.contains("@team"), "{text}");
    assert_inert(text);
    await_delivery(&project);
    let told = project.lines("told").join("\n");
    assert!(
        told.starts_with("regressed|hostile sweep 2: 4 regressed (2 known)|- regressed in") && told.contains("@team"),
        "{told}"
    );
    assert_inert(&told);
    assert_eq!(project.lines("event")[0].parse::<Value>().unwrap()["sweep"], 2);
}

//! States that are worth looking at, and a dashboard to look at them through.

use crate::support::*;
use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;

const SOLVER: &str = r#"
name: solver
axes: {cce: [19.0.0, 20.0.2, 21.0.2], gpu: [acc, mp]}
env: {FFLAGS: -DUNPUBLISHED}
stages:
  - name: build
    run: |
      seq -f 'compiling unit %g' 300
      if [[ $cce = 21.* && -e $HERE/broken ]]; then cat $HERE/broken; seq -f 'cleaning up %g' 300; exit 1; fi
  - name: test
    metrics: {grind: {match: 'grind: (\S+)', tolerance: 10%, better: lower}}
    results: {format: junit, files: r.xml}
    run: |
      echo grind: 2.5
      if [ $cce$gpu = 19.0.0mp ]; then failure='<failure message="off by 3"/>'; fi
      echo "<testsuite><testcase name='halo'/><testcase name='shock_tube'>$failure</testcase></testsuite>" > r.xml
known: [{tests: shock_tube, ticket: 'https://tracker.example/41'}]
"#;

/// Two sweeps of six cells. In the second, both cells of CCE 21 regress; one of CCE 19 is a known failure in both.
pub fn two_nights() -> Project {
    let project = Project::with(SOLVER);
    project.floe("run m.yaml").exits(0);
    project.write("broken", &ice("expand_mult"));
    project.floe("run m.yaml").exits(1);
    project
}

/// It holds markup, a script, mentions, a link, a table's bar, a fence and quotes.
pub const HOSTILE: &str = r#"</title></pre>"'><img src=x onerror=alert(1)><script>alert(2)</script> @team <!channel> #12 [a](b) | ``` ]]> &lt;"#;

/// Two sweeps, with [`HOSTILE`] in an axis value, a failure, a test's name and a ticket. `more` is added to the matrix.
pub fn hostile(more: &str) -> Project {
    let quoted = Value::from(HOSTILE);
    let project = Project::with(&format!(
        r#"
name: hostile
axes: {{flag: [{quoted}, '=1+cmd|x', '-O2', '@SUM(A1)']}}
stages:
  - name: test
    results: {{format: junit, files: r.xml}}
    run: |
      test -e $HERE/said || {{ echo '<testsuite><testcase name="t"/></testsuite>' > r.xml; exit; }}
      cat $HERE/said; cp $HERE/r.xml .; exit 1
known:
  - {{when: {{flag: -O2}}, text: script, ticket: 'javascript:alert(3)'}}
  - {{when: {{flag: '@SUM(A1)'}}, text: script, ticket: {}}}
{more}"#,
        Value::from(format!("https://tracker.example/{HOSTILE}"))
    ));
    project.floe("run m.yaml").exits(0);
    let name = HOSTILE.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
    project.write("r.xml", &format!("<testsuite><testcase name=\"{name}\"><failure/></testcase></testsuite>"));
    project.write("said", &format!("a.c:1:2: error: {HOSTILE} \x1b]0;title\x07\x1b[2J\u{9b}2J\u{202e}\x00\n"));
    project.floe("run m.yaml").exits(1);
    project
}

#[track_caller]
pub fn assert_inert(text: &str) {
    let harmful = text.chars().find(|c| c.is_control() && *c != '\n' || *c == '\u{202e}');
    assert_eq!(harmful, None, "in:\n{text}");
}

pub fn client() -> Client {
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    Client::builder().no_proxy().tls_certs_only([]).timeout(std::time::Duration::from_secs(150)).build().unwrap()
}

pub struct Dashboard {
    /// What `floe dashboard --json` printed.
    pub printed: Value,
    pub root: String,
    pub token: String,
    _server: Running,
}

impl Dashboard {
    pub fn of(project: &Project) -> Dashboard {
        project.write("dashboard.json", "");
        let script = format!("exec {FLOE} dashboard --port 0 --json >dashboard.json");
        let server = Running::start(project.program("bash").args(["-c", &script]));
        let printed: Value = eventually("the link", || project.lines("dashboard.json").concat().parse().ok());
        let (root, token) = printed["url"].as_str().unwrap().split_once("?token=").unwrap();
        Dashboard { root: root.to_owned(), token: token.to_owned(), printed, _server: server }
    }

    pub fn request(&self, path: &str) -> RequestBuilder {
        client().get(format!("{}{path}", self.root)).bearer_auth(&self.token)
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> String {
        let answer = self.request(path).send().unwrap();
        let (status, text) = (answer.status(), answer.text().unwrap());
        assert_eq!(status, 200, "{path}: {text}");
        text
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        self.get(path).parse().unwrap()
    }
}

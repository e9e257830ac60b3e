//! Headless Chromium, through WebDriver.

use crate::served::client;
use crate::support::*;
use serde_json::{Value, json};

pub struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    pub fn start(project: &Project) -> Browser {
        let driver =
            Running::start(project.program("bash").args(["-c", "exec chromedriver --port=0 >driver.log 2>&1"]));
        let port: u16 = eventually("chromedriver", || {
            project
                .lines("driver.log")
                .iter()
                .find_map(|line| line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok())
        });
        let flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                     --disable-component-update --disable-sync --disable-dev-shm-usage --no-proxy-server --window-size=1280,900";
        let mut args: Vec<String> = flags.split_whitespace().map(str::to_owned).collect();
        args.push("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1".into());
        args.push(format!("--user-data-dir={}", project.path("profile").display()));
        args.extend(rustix::process::geteuid().is_root().then(|| "--no-sandbox".into()));
        let wanted = json!({
            "goog:chromeOptions": {"args": args},
            "goog:loggingPrefs": {"browser": "WARNING"},
            "unhandledPromptBehavior": "dismiss and notify",
        });
        let mut browser = Browser { session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let made = browser.call("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", made["sessionId"].as_str().unwrap());
        browser
    }

    #[track_caller]
    fn call(&self, path: &str, body: Value) -> Value {
        let answer = client().post(format!("{}{path}", self.session)).json(&body).send().unwrap();
        let (is_fine, mut answer) = (answer.status().is_success(), answer.json::<Value>().unwrap());
        assert!(is_fine, "{path} {body}: {}", answer["value"]["message"]);
        answer["value"].take()
    }

    pub fn open(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    /// The value of an expression, in which `all(selector)` gives the elements that are shown.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        let all =
            "const all = (selector) => [...document.querySelectorAll(selector)].filter((own) => own.checkVisibility())";
        self.call("/execute/sync", json!({"script": format!("{all}; return {expression}"), "args": []}))
    }

    #[track_caller]
    pub fn texts(&self, selector: &str) -> Vec<String> {
        let texts = format!("all({}).map((own) => own.innerText.replace(/\\s+/g, ' ').trim())", json!(selector));
        serde_json::from_value(self.eval(&texts)).unwrap()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        let page = self.texts("body").concat();
        assert!(page.contains(text), "`{text}` is not in: {page}");
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        let found = self.call("/element", json!({"using": "css selector", "value": selector}));
        let id = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.call(&format!("/element/{id}/click"), json!({}));
    }

    /// `scheme` is `light` or `dark`.
    pub fn emulate(&self, width: u32, scheme: &str) {
        let screen = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        for (command, params) in [("setDeviceMetricsOverride", screen), ("setEmulatedMedia", media)] {
            self.call("/goog/cdp/execute", json!({"cmd": format!("Emulation.{command}"), "params": params}));
        }
    }

    /// Script errors, failed loads, and whatever the content security policy stopped.
    #[track_caller]
    pub fn assert_no_complaint(&self) {
        assert_eq!(self.call("/se/log", json!({"type": "browser"})), json!([]));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = client().delete(&self.session).send();
    }
}

//! Headless Chromium, driven through the DevTools protocol over a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Driver, Key, wait_until};

/// Chromium reads commands from descriptor 3 and answers on 4. As root it cannot use its sandbox.
const START: &str = r#"
browser=$(command -v "${CHROMIUM:-chromium}" || command -v chromium-browser || command -v google-chrome) || exit
exec "$browser" --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --no-proxy-server --host-resolver-rules='MAP * ~NOTFOUND' \
    $([ "$(id -u)" = 0 ] && echo --no-sandbox) \
    --user-data-dir="$1" --remote-debugging-pipe about:blank 3<&0 4>&1 </dev/null >/dev/null 2>&1"#;
const MISSING: &str = "Chromium is not on the PATH, or has stopped; run `make browser-test`, or set CHROMIUM";

pub(super) struct Chromium {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    calls: u64,
    _profile: TempDir,
}

impl Chromium {
    pub(super) fn start(downloads: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", START, "sh"]).arg(profile.path()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, answers, session: None, calls: 0, _profile: profile };
        browser.call("Browser.setDownloadBehavior", json!({"behavior": "allow", "downloadPath": downloads}));
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        let mut attached = browser.call("Target.attachToTarget", json!({"targetId": target, "flatten": true}));
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Runtime.enable", "Log.enable"] {
            browser.call(domain, json!({}));
        }
        browser
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut call = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            call["sessionId"] = session.clone();
        }
        write!(self.process.stdin.as_ref().unwrap(), "{call}\0").expect(MISSING);
        loop {
            let mut bytes = Vec::new();
            self.answers.read_until(0, &mut bytes).unwrap();
            let mut answer: Value = serde_json::from_slice(bytes.split_last().expect(MISSING).1).unwrap();
            if answer["id"] == self.calls {
                assert!(answer["error"].is_null(), "{method}: {answer}");
                return answer["result"].take();
            }
            // These also tell of what goes wrong while the page loads, before the test can listen in it.
            assert!(answer["method"] != "Runtime.exceptionThrown" && answer["method"] != "Log.entryAdded", "{answer}");
        }
    }
}

impl Driver for Chromium {
    fn navigate(&mut self, url: &str) {
        self.value("window.isLeft = true");
        self.call("Page.navigate", json!({"url": url}));
        wait_until(|| self.value("!window.isLeft && document.readyState == 'complete'") == true);
    }

    fn value(&mut self, expression: &str) -> Value {
        let mut answer = self.call("Runtime.evaluate", json!({"expression": expression, "returnByValue": true}));
        assert!(answer["exceptionDetails"].is_null(), "{expression}: {answer}");
        answer["result"]["value"].take()
    }

    fn type_text(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text}));
    }

    fn press(&mut self, key: Key) {
        let (code, text) = match key {
            Key::Tab => (9, ""),
            Key::Enter => (13, "\r"),
            Key::ArrowDown => (40, ""),
        };
        for kind in ["keyDown", "keyUp"] {
            let event = json!({"type": kind, "key": format!("{key:?}"), "windowsVirtualKeyCode": code, "text": text});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn resize(&mut self, width: u32) {
        let screen = json!({"width": width, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", screen);
    }
}

impl Drop for Chromium {
    /// Chromium ends when its pipe is closed.
    fn drop(&mut self) {
        drop(self.process.stdin.take());
        _ = self.process.wait();
    }
}

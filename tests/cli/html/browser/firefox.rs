//! Headless Firefox, driven through its Marionette protocol on a port of the loopback interface.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Driver, Key, PATIENCE, wait_until};
use crate::work::write_file;

const START: &str = r#"
browser=$(command -v "${FIREFOX:-firefox-esr}" || command -v firefox) || exit
exec "$browser" --headless --marionette --no-remote --profile "$1" about:blank"#;
const MISSING: &str = "Firefox is not on the PATH, or has stopped; run `make browser-test`, or set FIREFOX";
/// The window must be able to get as narrow as a phone.
const WINDOW_STYLE: &str = ":root { min-width: 0 !important } #navigator-toolbox { display: none !important }";

pub(super) struct Firefox {
    connection: BufReader<TcpStream>,
    calls: u64,
    _process: ProcessGroup,
    _profile: TempDir,
}

/// Ends Firefox and its helper processes, even if the test fails before it is connected.
struct ProcessGroup(Child);

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        _ = kill_process_group(Pid::from_child(&self.0), Signal::KILL);
        _ = self.0.wait();
    }
}

fn preferences(downloads: &Path) -> String {
    let preferences = json!({
        // Firefox then picks a free port, and writes its number into the profile.
        "marionette.port": 0,
        "network.dns.disabled": true,
        "network.trr.mode": 5,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": false,
        "network.connectivity-service.enabled": false,
        "browser.download.folderList": 2,
        "browser.download.dir": downloads,
        "browser.download.alwaysOpenPanel": false,
        "dom.ipc.processPrelaunch.enabled": false,
        "toolkit.legacyUserProfileCustomizations.stylesheets": true,
    });
    preferences.as_object().unwrap().iter().map(|(name, value)| format!("user_pref({name:?}, {value});\n")).collect()
}

impl Firefox {
    pub(super) fn start(downloads: &Path) -> Self {
        let profile = TempDir::new().unwrap();
        write_file(&profile.path().join("user.js"), preferences(downloads));
        write_file(&profile.path().join("chrome/userChrome.css"), WINDOW_STYLE);
        let mut command = Command::new("sh");
        command.args(["-c", START, "sh"]).arg(profile.path()).env("HOME", profile.path()).process_group(0);
        let mut process = ProcessGroup(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        let port = || fs::read_to_string(profile.path().join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        wait_until(|| port().is_some() || process.0.try_wait().unwrap().is_some());
        let connection = TcpStream::connect((Ipv4Addr::LOCALHOST, port().expect(MISSING))).expect(MISSING);
        connection.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut browser =
            Self { connection: BufReader::new(connection), calls: 0, _process: process, _profile: profile };
        assert_eq!(browser.receive()["marionetteProtocol"], 3);
        browser.call("WebDriver:NewSession", json!({}));
        browser
    }

    /// Each message is JSON, after its length and a colon.
    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).expect(MISSING);
        let mut message = vec![0; str::from_utf8(length.split_last().expect(MISSING).1).unwrap().parse().unwrap()];
        self.connection.read_exact(&mut message).expect(MISSING);
        serde_json::from_slice(&message).unwrap()
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        self.calls += 1;
        let call = json!([0, self.calls, command, parameters]).to_string();
        self.connection.get_mut().write_all(format!("{}:{call}", call.len()).as_bytes()).expect(MISSING);
        let [_, _, error, result]: [Value; 4] = serde_json::from_value(self.receive()).unwrap();
        assert!(error.is_null(), "{call}: {error}");
        result
    }
}

impl Driver for Firefox {
    fn navigate(&mut self, url: &str) {
        self.call("WebDriver:Navigate", json!({"url": url}));
    }

    fn value(&mut self, expression: &str) -> Value {
        let script = json!({"script": format!("return {expression}"), "args": []});
        self.call("WebDriver:ExecuteScript", script)["value"].take()
    }

    fn type_text(&mut self, text: &str) {
        let stroke = |key: char| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let strokes: Vec<Value> = text.chars().flat_map(stroke).collect();
        self.call("WebDriver:PerformActions", json!({"actions": [{"type": "key", "id": "keys", "actions": strokes}]}));
    }

    /// WebDriver has a private character for each key that types none.
    fn press(&mut self, key: Key) {
        self.type_text(match key {
            Key::Tab => "\u{E004}",
            Key::Enter => "\u{E006}",
            Key::ArrowDown => "\u{E015}",
        });
    }

    fn resize(&mut self, width: u32) {
        self.call("WebDriver:SetWindowRect", json!({"width": width, "height": 700}));
    }
}

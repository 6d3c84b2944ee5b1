//! A stream takes no CPU while it waits, and no more memory as it goes on. Both are read from the system's counters.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use crate::work::Work;

struct Stream {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Stream {
    fn start(work: &Work, arguments: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xmlgate"));
        command.args(arguments.split(' ')).args(["--stream", "--memory", "16MB"]).current_dir(work.path("."));
        // The C library then overwrites what is freed, so a name that is used too long gives a wrong answer.
        command.env("MALLOC_PERTURB_", "42");
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        Self { answers: BufReader::new(child.stdout.take().unwrap()), child }
    }

    fn ask(&mut self, message: &Value) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
        let mut answer = String::new();
        self.answers.read_line(&mut answer).unwrap();
        serde_json::from_str(&answer).unwrap()
    }

    /// A field of the status of each thread.
    fn status(&self, field: &str) -> Vec<String> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.child.id())).unwrap();
        let statuses = threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("status")).unwrap());
        let value = |status: String| Some(status.lines().find_map(|line| line.strip_prefix(field))?.trim().to_owned());
        statuses.map(|status| value(status).unwrap()).collect()
    }

    /// What `ulimit -d` counts.
    fn kilobytes(&self) -> u64 {
        self.status("VmData:")[0].trim_end_matches(" kB").parse().unwrap()
    }

    fn end(mut self) -> Option<i32> {
        drop(self.child.stdin.take());
        self.child.wait().unwrap().code()
    }
}

fn with_lookup(rows: usize) -> Work {
    let work = Work::new();
    let flow = r#"
sources:
  rows: {}
  units: {file: units.csv, lookup: rows, key: unit}
template: <Item xmlns:g="urn:xmlgate" g:each="$rows">{$units/unit}</Item>
"#;
    let units: String = (0..rows).map(|unit| format!("u{unit},{}\n", "x".repeat(1000))).collect();
    work.write("flow.yaml", flow).write("units.csv", format!("unit,padding\n{units}"));
    work
}

#[test]
fn no_thread_of_an_idle_stream_wakes_even_after_a_spill() {
    let work = with_lookup(10_000);
    let mut stream = Stream::start(&work, "run flow.yaml");
    assert_eq!(stream.ask(&json!({"unit": "u9999"}))["passed"], true);
    assert!(fs::read_to_string(format!("/proc/{}/maps", stream.child.id())).unwrap().contains("(deleted)"));
    // A thread that sleeps now and is not switched out again has not run in between. The first looks may still see the
    // end of the message, but a thread that polls is seen by all.
    let is_still = |_| {
        let switches = || ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"].map(|field| stream.status(field));
        let before = switches();
        sleep(Duration::from_millis(1200));
        stream.status("State:").iter().all(|state| state.starts_with('S')) && switches() == before
    };
    assert!((0..10).any(is_still));
    assert_eq!(stream.end(), Some(0));
}

/// Calls `send` with ever new numbers. Keeping a kilobyte of each message would fail.
fn assert_no_growth(stream: &mut Stream, mut send: impl FnMut(&mut Stream, usize)) {
    (0..400).for_each(|number| send(stream, number));
    let before = stream.kilobytes();
    (400..1400).for_each(|number| send(stream, number));
    let after = stream.kilobytes();
    assert!(after < before + 1000, "it grew from {before} kB to {after} kB");
}

#[test]
fn a_stream_of_documents_with_ever_new_names_does_not_grow() {
    let work = Work::new();
    let xsd = r#"<schema xmlns="http://www.w3.org/2001/XMLSchema"><element name="Doc"/></schema>"#;
    let rules = "rules: [{id: few, context: '*[@n]', field: '@n', range: {max: 5}}, {field: '//@id', unique: true}]";
    work.write("s.xsd", xsd).write("rules.yaml", rules);
    let mut stream = Stream::start(&work, "check --column xml --xsd s.xsd --rules rules.yaml --report report.svrl");
    let padding = "x".repeat(500);
    assert_no_growth(&mut stream, |stream, number| {
        let (name, n) = (format!("p{number}:e{number}{padding}"), if number % 50 == 0 { 9 } else { 1 });
        let xml = format!("<Doc xmlns:p{number}='urn:{number}:{padding}'><{name} id='a' n='{n}'/></Doc>");
        let answer = stream.ask(&json!({"xml": xml}));
        let paths: Vec<_> =
            answer["findings"].as_array().unwrap().iter().map(|finding| finding["path"].clone()).collect();
        assert_eq!(paths, Vec::from_iter((n == 9).then(|| json!(format!("/Doc/{name}/@n")))));
    });
    assert_eq!(stream.end(), Some(1));
    let report = work.read("report.svrl");
    assert!((0..1400).step_by(50).all(|number| report.contains(&format!("urn:{number}:{padding}"))));
}

#[test]
fn a_stream_of_rows_with_ever_new_keys_does_not_grow() {
    let work = with_lookup(3);
    let mut stream = Stream::start(&work, "run flow.yaml");
    assert_no_growth(&mut stream, |stream, number| {
        let answer = stream.ask(&json!({"unit": "u1", format!("k{number}{}", "x".repeat(1000)): number}));
        assert!(answer["valid"][0]["xml"].as_str().unwrap().contains("<Item>u1</Item>"), "{answer}");
    });
    assert_eq!(stream.end(), Some(0));
}

//! Queues as source and as sink. The ignored tests need the broker that `make integration-queue` starts.

mod metadata;
mod no_loss;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::docs;
use crate::html::summary::{opening, topic};
use crate::queue_client::{Got, bytes, drain, put, take_until, value};
use crate::samples::project_copy;
use crate::work::{Work, project};

const URL: &str = "'amqp://gate:${BROKER_PASSWORD}@127.0.0.1:${BROKER_PORT}'";
const TEMPLATE: &str = r#"template: '<Pay xmlns:g="urn:xmlgate" g:each="$rows" id="{id}">{amount}</Pay>'"#;
const DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A flow that starts with `head`, and writes to the queues `NAME-valid` and `NAME-rejects`.
fn flow(name: &str, head: &str) -> Work {
    let work = Work::new();
    work.write("rules.yaml", "rules: [{id: amount, field: ., range: {min: 1}}]").write(
        "flow.yaml",
        format!(
            "{head}\nrules: rules.yaml\nvalid: {{queue: {URL}, address: {name}-valid}}\n\
             rejects: {{queue: {URL}, address: {name}-rejects}}\n"
        ),
    );
    work
}

fn rows_from(name: &str, keys: &str) -> String {
    format!("sources: {{rows: {{queue: {URL}, address: {name}, {keys}}}}}\n{TEMPLATE}\noutput: {{pass-through: id}}")
}

fn shown(messages: &[Got]) -> Vec<String> {
    messages.iter().map(|got| format!("{} {}", got.id, got.body.trim_start_matches(DECLARATION).trim_end())).collect()
}

/// Ends a consumer even if the test fails.
struct Consumer(Child);

impl Consumer {
    fn start(work: &Work) -> Self {
        Self(Self::command(work).spawn().unwrap())
    }

    /// Returns when the consumer says that it waits for room. The rest of what it says follows.
    fn start_until_full(work: &Work) -> (Self, impl Read + use<>) {
        let mut consumer = Self(Self::command(work).stderr(Stdio::piped()).spawn().unwrap());
        let (mut errors, mut line) = (BufReader::new(consumer.0.stderr.take().unwrap()), String::new());
        errors.read_line(&mut line).unwrap();
        assert!(line.starts_with("note: ") && line.ends_with(" is full; waiting for room\n"), "{line}");
        (consumer, errors)
    }

    fn command(work: &Work) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_xmlgate"));
        command.args(["run", "flow.yaml"]).current_dir(work.path("")).stdout(Stdio::null());
        command
    }

    /// Asks it to finish, and gives its exit code.
    fn stop(mut self) -> Option<i32> {
        kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
        self.0.wait().unwrap().code()
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs a broker"]
fn each_row_goes_to_one_queue_and_an_unreadable_one_is_a_reject() {
    let bodies = [
        bytes(r#"{"id": "a", "amount": 5.80}"#),
        value(r#"{"id": "b", "amount": 0}"#),
        bytes("{oops"),
        value(7_i32),
        bytes(r#"[{"id": "e", "amount": 1}, {"id": "f", "amount": 2}]"#),
        bytes(r#"[{"id": "g", "amount": 1}, {"id": "h", "amount": 0}]"#),
        bytes(r#"{"id": "left", "amount": 1}"#),
    ];
    put("rows", (1..).zip(bodies));
    let run = flow("rows", &rows_from("rows", "max-messages: 6")).run("run flow.yaml --format json").exits(1);
    assert_eq!(run.findings(&["line", "rule"]), ["2 amount", "3 source", "4 source", "6 amount"]);

    let (valid, rejects) = (drain("rows-valid"), drain("rows-rejects"));
    assert_eq!(
        shown(&valid),
        [r#"1 <Pay id="a">5.80</Pay>"#, r#"5#1 <Pay id="e">1</Pay>"#, r#"5#2 <Pay id="f">2</Pay>"#]
    );
    assert_eq!(valid[0].properties, BTreeMap::from([("id".to_owned(), "a".to_owned())]));
    let failed_batch = r#"6 [{"id": "g", "amount": 1}, {"id": "h", "amount": 0}]"#;
    assert_eq!(
        shown(&rejects),
        [r#"2 {"id": "b", "amount": 0}"#, "3 {oops", "4 Value(AmqpValue(Int(7)))", failed_batch]
    );
    let reasons: Vec<_> = rejects.iter().map(|got| got.properties["_reasons"].clone()).collect();
    assert_eq!(reasons, run.findings(&["message"]));
    assert_eq!(shown(&drain("rows")), [r#"7 {"id": "left", "amount": 1}"#]);
}

#[test]
#[ignore = "needs a broker"]
fn documents_pass_as_they_came_without_the_rejects_that_are_allowed() {
    let bodies =
        [value("<a> <b>1</b></a>"), bytes("<a><b>1</b><b>0</b></a>"), bytes("<a><b>0</b><b>0</b></a>"), bytes("<a>")];
    put("xml", (1..).zip(bodies));
    let work =
        flow("xml", &format!("input: {{queue: {URL}, address: xml, max-messages: 4}}\nrecord: /a/b\nmax-rejects: 1"));
    assert_eq!(work.run("run flow.yaml --format json").exits(1).counts(), [[6, 2, 4, 0]]);
    assert_eq!(shown(&drain("xml-valid")), ["1 <a> <b>1</b></a>", "2#1 <a><b>1</b></a>"]);
    let rejects = shown(&drain("xml-rejects"));
    assert!(rejects[0].starts_with("2#2 ") && rejects[0].contains("<b>0</b>"), "{rejects:?}");
    assert_eq!(rejects[1..], ["3 <a><b>0</b><b>0</b></a>", "4 <a>"]);
}

#[test]
#[ignore = "needs a broker"]
fn the_flows_of_the_manual_run() {
    put("payments", [(1, bytes(r#"{"id": "P1", "iban": "NL87TEST0000002005", "amount": 5.10}"#))]);
    let work = project_copy();
    put("orders", [(1, bytes(work.read("samples/order-gate/batch.xml")))]);
    for (start, code) in [("sources:", 0), ("input:", 1)] {
        work.write("flow.yaml", docs::block("docs/queues.md", start).replace("\"${MQ_URL}\"", URL));
        work.run("run flow.yaml").exits(code);
    }
    assert_eq!(shown(&drain("payments-xml")), [r#"1 <Payment id="P1" to="NL87TEST0000002005">5.10</Payment>"#]);
    assert_eq!(drain("orders-rejects").len(), 1);
}

#[test]
#[ignore = "needs a broker"]
fn an_idle_queue_ends_the_run_which_fails_unless_that_is_allowed() {
    let work = flow("idle", &rows_from("idle", "idle: 100ms"));
    assert_eq!(work.run("run flow.yaml --format json").exits(1).findings(&["rule", "file"]), ["source idle"]);
    work.run("run flow.yaml --allow-empty").exits(0);
}

#[test]
#[ignore = "needs a broker"]
fn a_failed_file_sends_only_its_rejects_and_a_rerun_the_same_ids() {
    let work = flow("file", &format!("sources: {{rows: rows.csv}}\n{TEMPLATE}"));
    work.write("rows.csv", "id,amount\na,1\nb,0\na,1\n").run("run flow.yaml").exits(1);
    let rejects = drain("file-rejects");
    assert!(rejects[0].body.starts_with(r#"{"id":"b","amount":"0","_line":3,"_reasons":"#), "{rejects:?}");
    assert_eq!((rejects.len(), drain("file-valid")), (1, vec![]));

    work.run("run flow.yaml --max-rejects 1").exits(0);
    let valid = drain("file-valid");
    let id = &valid[0].id;
    assert_eq!(shown(&valid), [format!(r#"{id} <Pay id="a">1</Pay>"#), format!(r#"{id}#2 <Pay id="a">1</Pay>"#)]);
    assert!(rejects[0].body.ends_with(r#"; [no valid rows were written]"}"#), "{rejects:?}");
    let unmarked = shown(&rejects)[0].replace("; [no valid rows were written]", "");
    assert_eq!(shown(&drain("file-rejects")), [unmarked]);
}

#[test]
#[ignore = "needs a broker"]
fn the_report_says_how_many_messages_each_queue_got() {
    let sent = |opening: &[String], name| topic(opening, name).split(" at ").next().unwrap().to_owned();
    let work = flow("told", &format!("sources: {{rows: rows.csv}}\n{TEMPLATE}"));
    let failed = opening(work.write("rows.csv", "id,amount\na,1\nb,0\nc,1\n"), "run flow.yaml", 1);
    assert!(topic(&failed, "Valid output").starts_with("There is nothing to send, since the run failed"));
    assert_eq!(sent(&failed, "Rejects"), "1 message was sent to told-rejects");
    let passed = opening(&work, "run flow.yaml --max-rejects 1", 0);
    assert_eq!(sent(&passed, "Valid output"), "2 messages were sent to told-valid");

    put("told", [(1, bytes(r#"{"id": "d", "amount": 1}"#))]);
    let consumed = opening(&flow("told", &rows_from("told", "max-messages: 1")), "run flow.yaml", 0);
    assert_eq!(consumed[..2], ["[passed] Passed", "The only record was valid."]);
    assert_eq!(sent(&consumed, "Valid output"), "1 message was sent to told-valid");
    assert_eq!([drain("told-valid").len(), drain("told-rejects").len()], [3, 2]);
}

#[test]
#[ignore = "needs a broker"]
fn a_message_stays_on_its_queue_when_its_output_has_nowhere_to_go() {
    put("kept", [(1, bytes(r#"{"id": "a", "amount": 1}"#))]);
    let work = flow("kept", &rows_from("kept", "max-messages: 1"));
    work.write("flow.yaml", work.read("flow.yaml").replace("kept-valid", "/amq/queue/missing"));
    let run = work.run("run flow.yaml").exits(2);
    assert!(run.stderr.starts_with("error: queue /amq/queue/missing at amqp://127.0.0.1:"), "{}", run.stderr);
    assert_eq!(drain("kept").len(), 1);
}

#[test]
#[ignore = "needs a broker"]
fn tls_needs_a_trusted_certificate_and_no_password_is_printed() {
    let work = flow("tls", &format!("sources: {{rows: rows.csv}}\n{TEMPLATE}"));
    let with_tls = work.read("flow.yaml").replace("amqp:", "amqps:").replace("BROKER_PORT", "BROKER_TLS_PORT");
    work.write("flow.yaml", with_tls).write("rows.csv", "id,amount\na,1\n");
    let untrusted = work.run("run flow.yaml").exits(2);
    assert!(untrusted.stderr.contains("invalid peer certificate"), "{}", untrusted.stderr);
    let trusting = "SSL_CERT_FILE=$BROKER_CERTIFICATE xmlgate run flow.yaml --report report.html";
    let refused = work.shell(&format!("BROKER_PASSWORD=hush-wrong {trusting}")).exits(2);
    assert!(refused.stderr.ends_with("the broker refused the user or the password\n"), "{}", refused.stderr);
    let sent = work.shell(trusting).exits(0);
    assert_eq!(drain("tls-valid").len(), 1);
    for text in [untrusted.stderr, refused.stderr, sent.stdout, work.read("report.html")] {
        assert!(!text.contains("hush"), "{text}");
    }
}

#[test]
#[ignore = "needs a broker"]
fn no_message_is_lost_when_a_consumer_is_killed_and_the_broker_restarts() {
    // One in ten is a reject, and one in a hundred no JSON.
    let body = |id: u32| {
        if id.is_multiple_of(100) { format!("{{{id}") } else { format!(r#"{{"id":{id},"amount":{}}}"#, id % 10) }
    };
    let publish = |ids: Range<u32>| put("crash", ids.map(|id| (id, bytes(body(id)))));
    let collect = |address, seen: &mut BTreeSet<u32>, count| {
        take_until(address, |got| {
            seen.insert(got.id.parse().unwrap());
            seen.len() >= count
        });
    };
    let (work, mut valid, mut rejects) =
        (flow("crash", &rows_from("crash", "reconnect: 5m")), BTreeSet::new(), BTreeSet::new());

    // The survivor shows that it is connected before the other starts.
    let survivor = Consumer::start(&work);
    publish(0..10);
    collect("crash-valid", &mut valid, 9);
    let victim = Consumer::start(&work);
    publish(10..5_000);
    collect("crash-valid", &mut valid, 1_000);
    drop(victim);
    publish(5_000..9_000);
    assert!(Command::new(project("scripts/rabbitmq.sh")).arg("restart").status().unwrap().success());
    publish(9_000..10_000);

    collect("crash-valid", &mut valid, 9_000);
    collect("crash-rejects", &mut rejects, 1_000);
    let (expected_rejects, expected_valid) = (0..10_000).partition(|id| id % 10 == 0);
    assert_eq!((valid, rejects), (expected_valid, expected_rejects));
    assert_eq!(survivor.stop(), Some(1));
}

#[test]
fn mistakes_are_found_before_any_connection_and_show_no_password() {
    let source = |keys: &str| format!("sources: {{rows: {{{keys}}}}}\n{TEMPLATE}");
    for (flow, message) in [
        (source("queue: 'amqp://me:1/hush@broker.invalid', address: a"), "in a password, write %2F"),
        (source("queue: 'http://me:hush@broker.invalid', address: a"), "neither amqp:// nor amqps://"),
        (source("queue: 'amqp://me:hush@broker.invalid'"), "name the queue with address"),
        (source("queue: 'amqp://me:${XMLGATE_UNSET}@broker.invalid', address: a"), "XMLGATE_UNSET, which is not set"),
        (source("queue: 'amqp://me:hush@broker.invalid', address: a, idle: soon"), "is no length of time"),
        (source("queue: 'amqp://me:hush@broker.invalid', address: a"), "valid and rejects must both be queues"),
        (source("file: a.csv, idle: 5s"), "go with queue"),
    ] {
        let run = Work::new().write("flow.yaml", flow).run("run flow.yaml").exits(2);
        assert!(run.stderr.contains(message) && !run.stderr.contains("hush"), "{}", run.stderr);
    }
}

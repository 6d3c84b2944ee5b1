//! No message is lost to a queue's delivery limit, a full output, or an output that leads nowhere.

use std::collections::BTreeSet;

use super::{Consumer, TEMPLATE, flow, rows_from};
use crate::queue_client::{bytes, drain, put, setting, take_until, with_pika};
use crate::work::Work;

/// More than the delivery limit of [`declare_input`].
const RUNS: u32 = 5;

/// A quorum queue. RabbitMQ 4 gives it a delivery limit of 20, and a lower one shows the same in fewer runs.
/// RabbitMQ 3 gives it none.
fn declare_input(name: &str) -> String {
    let limit = if setting("BROKER_VERSION") == "3" { "" } else { "'x-delivery-limit': 2" };
    declare(name, &format!("{{'x-queue-type': 'quorum', {limit}}}"))
}

/// Makes a queue, and gives its address.
fn declare(name: &str, arguments: &str) -> String {
    with_pika(&format!("channel.queue_declare('{name}', durable=True, arguments={arguments})"));
    format!("/amq/queue/{name}")
}

fn with_room_for(count: u32) -> String {
    format!("{{'x-max-length': {count}, 'x-overflow': 'reject-publish'}}")
}

fn fill(address: &str, count: u32) {
    put(address, (0..count).map(|id| (id, bytes(format!(r#"{{"id": {id}, "amount": 1}}"#)))));
}

/// Empties a queue. The ids are in the order of the messages.
fn ids_in(name: &str) -> Vec<u32> {
    let ids =
        with_pika(&format!("while (got := channel.basic_get('{name}', auto_ack=True))[0]: print(got[1].message_id)"));
    ids.lines().map(|id| id.parse().unwrap()).collect()
}

fn sorted(mut ids: Vec<u32>) -> Vec<u32> {
    ids.sort_unstable();
    ids
}

/// A flow from `input` to `valid`.
fn between(name: &str, input: &str, keys: &str, valid: &str) -> Work {
    let work = flow(name, &rows_from(input, keys));
    work.write("flow.yaml", work.read("flow.yaml").replace(&format!("{name}-valid"), valid));
    work
}

#[test]
#[ignore = "needs a broker"]
fn short_runs_take_no_more_than_they_handle() {
    let input = declare("short", "{'x-queue-type': 'quorum'}");
    fill(&input, 200);
    let work = flow("short", &rows_from(&input, "max-messages: 5"));
    for _ in 0..22 {
        work.run("run flow.yaml").exits(0);
    }
    assert_eq!(ids_in("short-valid"), Vec::from_iter(0..110));
    assert_eq!(ids_in("short"), Vec::from_iter(110..200));
}

#[test]
#[ignore = "needs a broker"]
fn a_signal_leaves_no_message_unsettled() {
    let input = declare("signal", "{'x-queue-type': 'quorum', 'x-delivery-limit': 0}");
    fill(&input, 3_000);
    let work = flow("signal", &rows_from(&input, "idle: 30s"));
    let (consumer, mut first) = (Consumer::start(&work), Vec::new());
    take_until("signal-valid", |got| {
        first.push(got.id.parse().unwrap());
        true
    });
    assert_eq!(consumer.stop(), Some(0));
    assert_eq!(sorted([first, ids_in("signal-valid"), ids_in("signal")].concat()), Vec::from_iter(0..3_000));
}

#[test]
#[ignore = "needs a broker"]
fn a_full_output_is_waited_for() {
    let (input, valid) = (declare_input("wait"), declare("wait-full", &with_room_for(4)));
    fill(&input, 10);
    let work = between("wait", &input, "max-messages: 10", &valid);
    let (mut consumer, _errors) = Consumer::start_until_full(&work);
    let mut ids = Vec::new();
    while consumer.0.try_wait().unwrap().is_none() {
        ids.extend(ids_in("wait-full"));
    }
    ids.extend(ids_in("wait-full"));
    assert_eq!(consumer.0.wait().unwrap().code(), Some(0));
    if setting("BROKER_VERSION") == "3" {
        // It takes back the confirmations of those that filled the queue, so these come again.
        let mut seen = BTreeSet::new();
        assert!(ids.len() <= 14, "{ids:?}");
        ids.retain(|&id| seen.insert(id));
    }
    assert_eq!(ids, Vec::from_iter(0..10));
}

#[test]
#[ignore = "needs a broker"]
fn runs_that_are_stopped_while_the_output_is_full_lose_nothing() {
    let (input, valid) = (declare_input("stopped"), declare("stopped-full", &with_room_for(0)));
    fill(&input, 50);
    let work = between("stopped", &input, "idle: 30s", &valid);
    // RabbitMQ 3 takes seconds over each refusal, and has no limit to outlast.
    for _ in 0..if setting("BROKER_VERSION") == "3" { 1 } else { RUNS } {
        let (consumer, errors) = Consumer::start_until_full(&work);
        assert_eq!(consumer.stop(), Some(2));
        let error = std::io::read_to_string(errors).unwrap();
        assert!(error.ends_with("the messages in hand were not sent to it\n"), "{error}");
    }
    assert_eq!(sorted(ids_in("stopped")), Vec::from_iter(0..50));
}

#[test]
#[ignore = "needs a broker"]
fn a_bounded_input_that_takes_no_copy_loses_nothing() {
    let input = declare("bounded", "{'x-queue-type': 'quorum', 'x-max-length': 5, 'x-overflow': 'reject-publish'}");
    let work = between("bounded", &input, "idle: 30s", &declare("bounded-full", &with_room_for(0)));
    let refill = |first: u32| -> u32 {
        let publish = "channel.basic_publish('', 'bounded', '{\"id\": 1, \"amount\": 1}', \
                       pika.BasicProperties(message_id=str(id), delivery_mode=2))";
        let script =
            format!("try:\n  for id in range({first}, 999): {publish}\nexcept pika.exceptions.NackError: print(id)");
        with_pika(&script).trim().parse().unwrap()
    };
    let (is_old, mut count, mut errors) = (setting("BROKER_VERSION") == "3", refill(0), String::new());
    for _ in 0..if is_old { 1 } else { 23 } {
        let (consumer, rest) = Consumer::start_until_full(&work);
        count = refill(count);
        assert_eq!(consumer.stop(), Some(2));
        errors += &std::io::read_to_string(rest).unwrap();
    }
    let rejects = drain("bounded-rejects");
    assert_eq!(rejects.len(), usize::from(!is_old), "{errors}");
    assert!(rejects.iter().all(|got| got.properties["_reasons"].contains("about to drop it")));
    for warning in ["of 1 message, which it may drop", "of 1 message, which went to the rejects"] {
        assert_eq!(errors.contains(warning), !is_old, "{errors}");
    }
    let ids = rejects.iter().map(|got| got.id.parse().unwrap()).chain(ids_in("bounded"));
    assert_eq!(sorted(ids.collect()), Vec::from_iter(0..count));
}

#[test]
#[ignore = "needs a broker"]
fn runs_that_cannot_send_copy_one_message_and_leave_the_others_alone() {
    let (input, valid) = (declare_input("nested"), declare("nested-full", &with_room_for(0)));
    with_pika(
        "for id in '012': channel.basic_publish('', 'nested', '{\"id\": 1, \"amount\": 1}', \
         pika.BasicProperties(message_id=id, user_id='gate', headers={'tags': ['a'], 'k': 'v'}))",
    );
    let work = between("nested", &input, "idle: 30s", &valid);
    for _ in 0..2 {
        let (consumer, _errors) = Consumer::start_until_full(&work);
        assert_eq!(consumer.stop(), Some(2));
    }
    let left = with_pika(
        "while (p := channel.basic_get('nested', auto_ack=True)[1]): \
         print(p.message_id, p.user_id, p.headers['k'], p.headers.get('tags'))",
    );
    let first = if setting("BROKER_VERSION") == "3" { "0 gate v ['a']" } else { "0 gate v None" };
    let mut left = Vec::from_iter(left.lines());
    left.sort_unstable();
    assert_eq!(left, [first, "1 gate v ['a']", "2 gate v ['a']"]);
}

#[test]
#[ignore = "needs a broker"]
fn a_refusal_from_an_exchange_is_not_tried_again() {
    let input = declare_input("fan");
    declare("fan-bank", "None");
    declare("fan-audit", &with_room_for(0));
    with_pika(
        "channel.exchange_declare('fan', 'fanout')\nfor queue in ['fan-bank', 'fan-audit']: channel.queue_bind(queue, 'fan')",
    );
    fill(&input, 3);
    let error = between("fan", &input, "idle: 30s", "/exchange/fan/key").run("run flow.yaml").exits(2).stderr;
    let is_old = setting("BROKER_VERSION") == "3";
    assert!(
        error.contains(if is_old { "before 3.12 drops" } else { "each queue of the exchange has room" }),
        "{error}"
    );
    assert_eq!(ids_in("fan-bank"), Vec::from_iter((!is_old).then_some(0)));
    assert_eq!(ids_in("fan"), [0, 1, 2]);
}

#[test]
#[ignore = "needs a broker"]
fn a_file_waits_for_room_only_as_long_as_for_a_connection() {
    let valid = declare("file-full", &with_room_for(0));
    let work = flow("patience", &format!("sources: {{rows: rows.csv}}\n{TEMPLATE}"));
    work.write("flow.yaml", work.read("flow.yaml").replace("patience-valid", &format!("{valid}, reconnect: 1s")));
    let run = work.write("rows.csv", "id,amount\na,1\n").run("run flow.yaml").exits(2);
    assert!(run.stderr.ends_with("the queue took 0 messages, and then stayed full for 1s\n"), "{}", run.stderr);
}

#[test]
#[ignore = "needs a broker"]
fn an_exchange_that_routes_nowhere_gets_no_message_away() {
    let input = declare_input("nowhere");
    fill(&input, 50);
    let work = between("nowhere", &input, "max-messages: 50", "/exchange/amq.direct/bound-later");
    let is_old = setting("BROKER_VERSION") == "3";
    for _ in 0..RUNS {
        let error = work.run("run flow.yaml").exits(2).stderr;
        assert!(error.contains(if is_old { "before 3.12 drops" } else { "has no queue for a message" }), "{error}");
    }
    if is_old {
        return assert_eq!(ids_in("nowhere"), Vec::from_iter(0..50));
    }
    declare("somewhere", "None");
    with_pika("channel.queue_bind('somewhere', 'amq.direct', 'bound-later')");
    work.run("run flow.yaml").exits(0);
    assert_eq!(sorted(ids_in("somewhere")), Vec::from_iter(0..50));
}

#[test]
#[ignore = "needs a broker"]
fn an_output_queue_that_is_deleted_during_the_run_gets_no_message_away() {
    let (input, valid) = (declare_input("deleted"), declare("deleted-out", "None"));
    fill(&input, 1);
    let work = between("deleted", &input, "idle: 30s", &format!("{valid}, reconnect: 1s"));
    let mut consumer = Consumer::start(&work);
    take_until(&valid, |_| true);
    with_pika("channel.queue_delete('deleted-out')");
    put(&input, [(7, bytes(r#"{"id": 7, "amount": 1}"#))]);
    assert_eq!(consumer.0.wait().unwrap().code(), Some(2));
    assert_eq!(ids_in("deleted").last(), Some(&7));
    assert_eq!(drain("deleted-rejects"), []);
}

#[test]
fn the_queue_that_is_read_is_no_output_under_another_address() {
    for address in ["/queues/a%20b", "/amq/queue/a b", "/queue/a b"] {
        let queue = |address| format!("{{queue: 'amqp://broker.invalid', address: '{address}'}}");
        let flow = format!("input: {}\nvalid: {}", queue("a b"), queue(address));
        assert_eq!(
            Work::new().write("flow.yaml", flow).run("run flow.yaml").exits(2).stderr,
            "error: flow.yaml:2: this output is also the queue that is read; send it elsewhere\n"
        );
    }
}

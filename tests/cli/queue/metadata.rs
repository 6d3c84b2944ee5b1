//! What a message carries beside its body goes on with its outputs, and its content type says how to read it.

use std::io::Write;

use fe2o3_amqp::types::messaging::{
    ApplicationProperties, Body, Header, Message, MessageAnnotations, MessageId, Priority, Properties,
};
use fe2o3_amqp::types::primitives::{Binary, Symbol, Timestamp, Uuid, Value};

use super::{URL, flow, rows_from, shown};
use crate::queue_client::{bytes, drain, put_messages, setting, take_messages_until, value, with_pika};

fn documents_from(name: &str, count: usize) -> String {
    format!("input: {{queue: {URL}, address: {name}, max-messages: {count}}}")
}

fn take(address: &str, count: usize) -> Vec<Message<Body<Value>>> {
    let mut messages = Vec::new();
    take_messages_until(address, |message| {
        messages.push(message);
        messages.len() == count
    });
    messages
}

fn typed(id: &str, content_type: &str, body: Body<Value>) -> Message<Body<Value>> {
    let properties = Properties::builder().message_id(id.to_owned()).content_type(Symbol::from(content_type));
    Message::builder().properties(properties.build()).body(body).build()
}

#[test]
#[ignore = "needs a broker"]
fn outputs_keep_the_header_the_annotations_and_the_properties() {
    let properties = |id: MessageId| Properties {
        message_id: Some(id),
        subject: Some("March".to_owned()),
        reply_to: Some("answers".to_owned()),
        correlation_id: Some(MessageId::Binary(Binary::from([0xff, 0]))),
        content_type: Some(Symbol::from("application/xml")),
        absolute_expiry_time: Some(Timestamp::from(9_000_000_000_000)),
        creation_time: Some(Timestamp::from(1_800_000_000_123)),
        group_id: Some("payer-7".to_owned()),
        group_sequence: Some(3),
        reply_to_group_id: Some("payer-8".to_owned()),
        ..Properties::default()
    };
    let ids = [1, 2].map(|byte| MessageId::Uuid(Uuid::from([byte; 16])));
    let message = |id: &MessageId, body| {
        Message::builder()
            .header(Header { durable: true, priority: Priority(7), ttl: Some(600_000), ..Header::default() })
            .message_annotations(MessageAnnotations::builder().insert("x-opt-trace", "t1").build())
            .properties(properties(id.clone()))
            .application_properties(ApplicationProperties::builder().insert("x-tenant", "n").insert("try", 2).build())
            .body(bytes(body))
            .build()
    };
    put_messages("kept-fields", [message(&ids[0], "<a>1</a>"), message(&ids[1], "<a>")]);
    flow("kept-fields", &documents_from("kept-fields", 2)).run("run flow.yaml").exits(1);

    for (address, id) in [("kept-fields-valid", &ids[0]), ("kept-fields-rejects", &ids[1])] {
        let (got, sent) = (take(address, 1).remove(0), message(id, ""));
        let header = got.header.unwrap();
        assert_eq!((header.durable, header.priority, header.ttl), (true, Priority(7), Some(600_000)));
        assert_eq!(got.properties, sent.properties);
        let annotations = got.message_annotations.unwrap().0;
        assert!(sent.message_annotations.unwrap().0.iter().all(|(key, value)| annotations.get(key) == Some(value)));
        let mut own = got.application_properties.unwrap();
        assert_eq!(own.0.shift_remove("_reasons").is_some(), address.ends_with("rejects"));
        assert_eq!(Some(own), sent.application_properties);
    }
}

#[test]
#[ignore = "needs a broker"]
fn ids_and_headers_that_are_not_utf8_go_on_as_they_came() {
    with_pika(
        r#"channel.queue_declare('binary', durable=True)
channel.queue_declare('binary-copy', durable=True)
for body in ['<a>1</a>', '<a>' + 'x' * 300000]:
    channel.basic_publish('', 'binary', body, pika.BasicProperties(
        message_id=b'\xff\x01', correlation_id=b'\xfe\x02', user_id='gate', type='pay', priority=3, expiration='600000',
        timestamp=1800000000, headers={'x-tenant': 'n', 'raw': b'\xfd', 'CC': ['binary-copy']}))"#,
    );
    let run = flow("binary", &documents_from("binary", 2)).run("run flow.yaml --format json").exits(1);
    assert_eq!(run.counts(), [[2, 1, 1, 0]]);
    let got = with_pika(
        "for queue in ['binary-valid', 'binary-rejects']:
    _, p, body = channel.basic_get(queue, auto_ack=True)
    print(len(body), p.message_id, p.correlation_id, p.priority, p.expiration, p.timestamp, '|',
          p.type, p.headers.get('x-tenant'), p.headers.get('raw'))
print(channel.queue_purge('binary-copy').method.message_count)",
    );
    // RabbitMQ 3 shows a client of AMQP 1.0 neither the type nor the headers of a message that came by 0-9-1.
    let rest = if setting("BROKER_VERSION") == "3" { "binary None None" } else { r"pay n b'\xfd'" };
    let fields = format!(r"b'\xff\x01' b'\xfe\x02' 3 600000 1800000000 | {rest}");
    assert_eq!(got, format!("8 {fields}\n300003 {fields}\n2\n"));
}

#[test]
#[ignore = "needs a broker"]
fn messages_without_an_id_get_different_ones_if_they_differ_at_all() {
    let message = |payer: &str| {
        let own = ApplicationProperties::builder().insert("payer", payer).build();
        Message::builder().application_properties(own).body(bytes("<a>1</a>")).build()
    };
    put_messages("no-id", ["a", "b", "a"].map(message));
    flow("no-id", &documents_from("no-id", 3)).run("run flow.yaml").exits(0);
    let ids: Vec<_> = drain("no-id-valid").into_iter().map(|got| got.id).collect();
    assert_eq!((ids[0] == ids[1], ids[0] == ids[2]), (false, true));
}

#[test]
#[ignore = "needs a broker"]
fn rows_are_read_in_the_charset_of_the_content_type() {
    let row = r#"{"id": "Ã¸", "amount": 1}"#;
    let latin1: Vec<u8> = row.chars().map(|character| character as u8).collect();
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(&latin1).unwrap();
    let utf16: Vec<u8> = row.encode_utf16().flat_map(u16::to_be_bytes).collect();
    put_messages(
        "charset-rows",
        [
            typed("1", "application/json; Charset=\"ISO-8859-1\"", bytes(&latin1)),
            typed("2", "application/json;charset=utf-16", bytes(utf16)),
            typed("3", "application/json; charset=latin1", bytes(format!("\u{FEFF}{row}"))),
            typed("4", "application/json; charset=latin1", bytes(packed.finish().unwrap())),
            typed("5", "application/json; charset=us-ascii", bytes(&latin1)),
            typed("6", "application/json; charset=utf-99", bytes(row)),
        ],
    );
    let work = flow("charset-rows", &rows_from("charset-rows", "max-messages: 6"));
    assert_eq!(
        work.run("run flow.yaml --format json").exits(1).findings(&["line", "message"]),
        [
            "5 the message is sent as US-ASCII, but its line 1 is not in that encoding",
            r#"6 the message's content type names an unknown encoding "utf-99"; did you mean "UTF-8"?"#
        ]
    );
    assert_eq!(shown(&drain("charset-rows-valid")), [1, 2, 3, 4].map(|id| format!(r#"{id} <Pay id="Ã¸">1</Pay>"#)));
    assert_eq!(take("charset-rows-rejects", 2)[0].body, bytes(latin1));
}

#[test]
#[ignore = "needs a broker"]
fn a_document_goes_on_in_the_encoding_that_its_output_names() {
    const LATIN1: &str = "text/xml; charset=ISO-8859-1";
    let declared = b"<?xml version='1.0' encoding='ISO-8859-1'?><a n='\xF8'><b>1</b><b>0</b></a>";
    put_messages(
        "charset",
        [
            typed("1", LATIN1, bytes(b"<a n='\xF8'><b>1</b></a>")),
            typed("2", LATIN1, bytes(declared)),
            typed("3", "text/xml", value("<?xml version='1.0' encoding='utf-16'?><a n='ø'><b>1</b></a>")),
        ],
    );
    flow("charset", &format!("{}\nrecord: /a/b\nmax-rejects: 1", documents_from("charset", 3)))
        .run("run flow.yaml")
        .exits(0);
    let sent = |message: Message<Body<Value>>| (message.properties.unwrap().content_type.unwrap().0, message.body);
    assert_eq!(
        take("charset-valid", 3).into_iter().map(sent).collect::<Vec<_>>(),
        [
            (LATIN1.to_owned(), bytes(b"<a n='\xF8'><b>1</b></a>")),
            ("application/xml".into(), bytes("<?xml version='1.0' encoding=\"UTF-8\"     ?><a n='ø'><b>1</b></a>")),
            ("application/xml".into(), bytes("<?xml version='1.0' encoding=\"UTF-8\" ?><a n='ø'><b>1</b></a>")),
        ]
    );
}

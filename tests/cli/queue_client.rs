//! A plain client of the broker that `scripts/rabbitmq.sh` starts, to fill queues and to see what they hold.

use std::collections::BTreeMap;
use std::env;
use std::process::Command;
use std::time::Duration;

use fe2o3_amqp::connection::ConnectionHandle;
use fe2o3_amqp::sasl_profile::SaslProfile;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::types::definitions::SenderSettleMode;
use fe2o3_amqp::types::messaging::{
    AmqpValue, Body, Data, Header, Message, MessageId, Properties, Source, Target, TerminusDurability,
};
use fe2o3_amqp::types::primitives::{Binary, SimpleValue, Value};
use fe2o3_amqp::{Connection, Receiver, Sender, Session};

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);
/// The broker does not always answer the end of a session.
const FAREWELL: Duration = Duration::from_secs(3);
/// Put behind what a queue holds, so that its end is known without waiting.
const END: &str = "end of the queue";

pub fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run `make integration-queue`"))
}

pub fn bytes(body: impl AsRef<[u8]>) -> Body<Value> {
    Body::Data(vec![Data(Binary::from(body.as_ref()))].into())
}

pub fn value(body: impl Into<Value>) -> Body<Value> {
    Body::Value(AmqpValue(body.into()))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Got {
    pub id: String,
    pub body: String,
    pub properties: BTreeMap<String, String>,
}

fn connected<T>(work: impl AsyncFnOnce(&mut SessionHandle<()>) -> T) -> T {
    let all = async {
        let login = SaslProfile::Plain { username: "gate".to_owned(), password: setting("BROKER_PASSWORD") };
        let url = format!("amqp://127.0.0.1:{}", setting("BROKER_PORT"));
        let builder = Connection::builder().container_id("test").sasl_profile(login);
        let mut connection: ConnectionHandle<()> = builder.open(url.as_str()).await.unwrap();
        let mut session = Session::begin(&mut connection).await.unwrap();
        let done = work(&mut session).await;
        // All that a test relies on was confirmed before.
        _ = tokio::time::timeout(FAREWELL, session.end()).await;
        _ = tokio::time::timeout(FAREWELL, connection.close()).await;
        done
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, all).await }).expect("the messages did not come")
}

/// Runs Python statements that have pika's `channel`, for what only AMQP 0-9-1 can do, and gives what they print.
#[track_caller]
pub fn with_pika(statements: &str) -> String {
    let script = format!(
        "import os, pika\n\
         login = pika.PlainCredentials('gate', os.environ['BROKER_PASSWORD'])\n\
         broker = pika.ConnectionParameters('127.0.0.1', int(os.environ['BROKER_PORT']), '/', login)\n\
         connection = pika.BlockingConnection(broker)\n\
         channel = connection.channel()\n\
         channel.confirm_delivery()\n\
         {statements}\n\
         connection.close()"
    );
    let output = Command::new(setting("BROKER_PYTHON")).args(["-c", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Sends bodies with their ids.
pub fn put(address: &str, messages: impl IntoIterator<Item = (impl ToString, Body<Value>)>) {
    let message = |(id, body): (String, _)| {
        let header = Header { durable: true, ..Header::default() };
        Message::builder().header(header).properties(Properties::builder().message_id(id).build()).body(body).build()
    };
    put_messages(address, messages.into_iter().map(|(id, body)| message((id.to_string(), body))));
}

pub fn put_messages(address: &str, messages: impl IntoIterator<Item = Message<Body<Value>>>) {
    connected(async |session| {
        let target = Target::builder().address(address).durable(TerminusDurability::Configuration).build();
        let link = Sender::builder().name("put").target(target).sender_settle_mode(SenderSettleMode::Unsettled);
        let (mut sender, mut pending) = (link.attach(session).await.unwrap(), Vec::new());
        for message in messages {
            pending.push(sender.send_batchable(message).await.unwrap());
        }
        for outcome in pending {
            assert!(outcome.await.unwrap().is_accepted());
        }
    });
}

/// Takes messages until one `is_last`.
pub fn take_until(address: &str, mut is_last: impl FnMut(Got) -> bool) {
    take_messages_until(address, |message| is_last(got(message)));
}

pub fn take_messages_until(address: &str, mut is_last: impl FnMut(Message<Body<Value>>) -> bool) {
    connected(async |session| {
        let source = Source::builder().address(address).durable(TerminusDurability::Configuration).build();
        let link = Receiver::builder().name("take").source(source).sender_settle_mode(SenderSettleMode::Unsettled);
        let mut receiver = link.auto_accept(false).attach(session).await.unwrap();
        loop {
            let (info, message) = receiver.recv::<Body<Value>>().await.unwrap().into_parts();
            receiver.accept(info).await.unwrap();
            if is_last(message) {
                break;
            }
        }
    });
}

/// All that a queue holds, when nothing else writes to it.
pub fn drain(address: &str) -> Vec<Got> {
    static DRAINS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let end = format!("{END} {}", DRAINS.fetch_add(1, std::sync::atomic::Ordering::Relaxed));
    put(address, [(&end, bytes(END))]);
    let mut all = Vec::new();
    take_until(address, |got| {
        let is_last = got.id == end;
        all.extend(Some(got).filter(|got| got.body != END));
        is_last
    });
    all
}

fn got(message: Message<Body<Value>>) -> Got {
    let Some(MessageId::String(id)) = message.properties.unwrap().message_id else { panic!("there is no id") };
    let body = match message.body {
        Body::Data(sections) => sections.iter().map(|section| String::from_utf8_lossy(&section.0)).collect(),
        Body::Value(AmqpValue(Value::String(text))) => text,
        other => format!("{other:?}"),
    };
    let text = |(name, value)| if let SimpleValue::String(text) = value { (name, text) } else { panic!("{value:?}") };
    Got { id, body, properties: message.application_properties.unwrap_or_default().0.into_iter().map(text).collect() }
}

//! Puts durable messages on a queue, and waits until the broker has confirmed each.

use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::types::definitions::SenderSettleMode;
use fe2o3_amqp::types::messaging::{Body, Data, Header, Message, Outcome, Properties, Target, TerminusDurability};
use fe2o3_amqp::types::primitives::{Binary, SimpleValue, Symbol};
use fe2o3_amqp::{Receiver, Sender};

use super::connection::{Line, Link, QUEUE_CAPABILITY, Trouble};
use super::consumer::AnyMessage;
use super::{Content, Letter, Queue};
use crate::error::Error;

/// The most messages that wait for their confirmation, and so the most that a lost connection repeats.
const WINDOW: usize = 200;

/// RabbitMQ 3 confirms a message to such an address, and drops it, when there is no such queue.
const EXISTING_QUEUE: &str = "/amq/queue/";

pub(crate) struct Producer(Line<Sender>);

impl Link for Sender {
    async fn attach(session: &mut SessionHandle<()>, name: String, address: &str) -> Result<Self, Trouble> {
        let target = Target::builder().address(address).durable(TerminusDurability::Configuration);
        let target = target.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Self::builder().name(name).target(target).sender_settle_mode(SenderSettleMode::Unsettled);
        Ok(link.attach(session).await?)
    }
}

/// A reader that asks for no message. Unlike a sender, it is refused if its queue does not exist.
struct Probe;

impl Link for Probe {
    async fn attach(session: &mut SessionHandle<()>, name: String, address: &str) -> Result<Self, Trouble> {
        let link = Receiver::builder().name(name).source(address).credit_mode(CreditMode::Manual);
        link.attach(session).await.map(|_| Self).map_err(|error| {
            Trouble(format!(
                "the queue must exist, and this user must be allowed to read it, which shows that it does ({error})"
            ))
        })
    }
}

impl Producer {
    pub(crate) fn open(queue: &Queue) -> Result<Self, Error> {
        if queue.address.starts_with(EXISTING_QUEUE) {
            Line::<Probe>::open(queue)?;
        }
        Line::open(queue).map(Self)
    }

    /// When it returns without an error, the broker has every letter, some of them perhaps twice.
    pub(crate) fn send(&mut self, letters: &[Letter<'_>]) -> Result<(), Error> {
        for window in letters.chunks(WINDOW) {
            let outcomes = loop {
                if let Some(outcomes) = self.0.attempt(async |sender| transfer(sender, window).await)? {
                    break outcomes;
                }
            };
            if let Some(refusal) = outcomes.iter().find(|outcome| !outcome.is_accepted()) {
                let said = if let Outcome::Rejected(rejected) = refusal { rejected.error.as_ref() } else { None };
                let why = said.map_or("see that the queue exists and has room".to_owned(), ToString::to_string);
                return Err(self.0.queue.error(format!("the broker did not accept a message; {why}")));
            }
        }
        Ok(())
    }
}

async fn transfer(sender: &mut Sender, letters: &[Letter<'_>]) -> Result<Vec<Outcome>, Trouble> {
    let (mut pending, mut outcomes) = (Vec::new(), Vec::new());
    for letter in letters {
        pending.push(sender.send_batchable(message(letter)).await?);
    }
    for outcome in pending {
        outcomes.push(outcome.await?);
    }
    Ok(outcomes)
}

fn message(letter: &Letter<'_>) -> AnyMessage {
    let cause = letter.cause.and_then(|cause| cause.message.as_ref());
    let came = cause.and_then(|cause| cause.properties.clone()).unwrap_or_default();
    let data = |bytes: &[u8]| Body::Data(vec![Data(Binary::from(bytes))].into());
    let (body, content_type, content_encoding) = match (&letter.content, cause) {
        (Some(Content { media_type, bytes }), _) => (data(bytes), Some(Symbol::from(*media_type)), None),
        (None, Some(cause)) if !cause.body.is_empty() => (cause.body.clone(), came.content_type, came.content_encoding),
        (None, _) => (data(&[]), None, None),
    };
    let mut own = cause.and_then(|cause| cause.application_properties.clone()).unwrap_or_default();
    // A reject that is fed back must not carry its old reasons on.
    own.0.shift_remove(crate::source::feedback::ADDED_COLUMNS[1]);
    for (name, value) in &letter.properties {
        own.0.insert(name.clone(), SimpleValue::String(value.clone()));
    }
    Message {
        header: Some(Header { durable: true, ..Header::default() }),
        delivery_annotations: None,
        message_annotations: None,
        properties: Some(Properties {
            message_id: Some(letter.id.clone().into()),
            correlation_id: came.correlation_id,
            reply_to: came.reply_to,
            content_type,
            content_encoding,
            ..Properties::default()
        }),
        application_properties: Some(own).filter(|own| !own.0.is_empty()),
        body,
        footer: None,
    }
}

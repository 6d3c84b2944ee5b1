//! Takes messages from a queue, in lots. Until a lot is settled, the broker gives it out again if this process dies.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use fe2o3_amqp::Receiver;
use fe2o3_amqp::link::RecvError;
use fe2o3_amqp::link::delivery::DeliveryInfo;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::types::definitions::SenderSettleMode;
use fe2o3_amqp::types::messaging::{self, AmqpValue, Message, MessageId, Source, TerminusDurability};
use fe2o3_amqp::types::primitives::{Symbol, Value};
use tokio::time::timeout;

use super::Queue;
use super::connection::{Line, Link, QUEUE_CAPABILITY, Trouble};
use crate::error::Error;
use crate::source::Body;

/// Half of the link's credit, so that the next lot arrives while this one is checked.
const LOT: u64 = 100;
/// How often a consumer that waits looks whether it is to stop.
const POLL: Duration = Duration::from_millis(100);
/// A lot ends when no further message comes in this time.
const GAP: Duration = Duration::from_millis(1);

pub(super) type AnyMessage = Message<messaging::Body<Value>>;

pub(crate) struct Consumer(Line<Receiver>);

pub(crate) struct Delivery {
    info: DeliveryInfo,
    /// None if it breaks the protocol's own encoding.
    pub(super) message: Option<AnyMessage>,
}

impl Link for Receiver {
    async fn attach(session: &mut SessionHandle<()>, name: String, address: &str) -> Result<Self, Trouble> {
        let source = Source::builder().address(address).durable(TerminusDurability::Configuration);
        let source = source.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Self::builder().name(name).source(source).sender_settle_mode(SenderSettleMode::Unsettled);
        Ok(link.auto_accept(false).attach(session).await?)
    }
}

impl Consumer {
    pub(crate) fn open(queue: &Queue) -> Result<Self, Error> {
        Line::open(queue).map(Self)
    }

    /// At most `most` messages. None when the queue has been empty for `idle`, or when it is told to stop.
    pub(crate) fn receive(
        &mut self,
        most: u64,
        idle: Option<Duration>,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Vec<Delivery>, Error> {
        let mut empty_since = Instant::now();
        while most > 0 && !is_stopped() {
            match self.0.attempt(async |receiver| next_lot(receiver, most.min(LOT)).await)? {
                Some(lot) if !lot.is_empty() => return Ok(lot),
                Some(_) if idle.is_some_and(|idle| empty_since.elapsed() >= idle) => break,
                Some(_) => {}
                // A queue that cannot be reached is not known to be empty.
                None => empty_since = Instant::now(),
            }
        }
        Ok(Vec::new())
    }

    /// Tells the broker that the last lot is dealt with. False if the connection is lost, and the lot comes again.
    pub(crate) fn settle(&mut self, lot: &[Delivery]) -> bool {
        let settled = self.0.once(async |receiver| {
            let (readable, broken): (Vec<_>, Vec<_>) = lot.iter().partition(|delivery| delivery.message.is_some());
            // Its bytes are out of reach here; the broker can keep them as a dead letter.
            for delivery in broken {
                receiver.reject(delivery.info.clone(), None).await?;
            }
            Ok(receiver.accept_all(readable.into_iter().map(|delivery| delivery.info.clone())).await?)
        });
        settled.is_ok()
    }
}

async fn next_lot(receiver: &mut Receiver, most: u64) -> Result<Vec<Delivery>, Trouble> {
    let mut lot = Vec::new();
    while (lot.len() as u64) < most {
        let Ok(received) = timeout(if lot.is_empty() { POLL } else { GAP }, receiver.recv()).await else { break };
        lot.push(match received.map(fe2o3_amqp::Delivery::into_parts) {
            Ok((info, message)) => Delivery { info, message: Some(message) },
            Err(RecvError::MessageDecode(error)) => Delivery { info: error.info, message: None },
            Err(error) => return Err(error.into()),
        });
    }
    Ok(lot)
}

impl Delivery {
    /// The id that its sender gave it.
    pub(crate) fn id(&self) -> Option<String> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let id = match self.message.as_ref()?.properties.as_ref()?.message_id.as_ref()? {
            MessageId::String(text) => text.clone(),
            MessageId::Ulong(number) => number.to_string(),
            MessageId::Uuid(uuid) => hex(uuid.as_inner()),
            MessageId::Binary(bytes) => hex(bytes),
        };
        Some(id).filter(|id| !id.is_empty())
    }

    pub(crate) fn body(&self) -> Body<'_> {
        match self.message.as_ref().map(|message| &message.body) {
            Some(messaging::Body::Value(AmqpValue(Value::String(text)))) => Body::Text(text),
            Some(messaging::Body::Value(AmqpValue(Value::Binary(bytes)))) => Body::Bytes(Cow::Borrowed(bytes)),
            Some(messaging::Body::Data(sections)) => {
                Body::Bytes(sections.iter().map(|section| &section.0[..]).collect::<Vec<_>>().concat().into())
            }
            Some(_) | None => Body::Other,
        }
    }
}

//! Takes messages from a queue, in batches. If this process dies, the broker delivers again whatever was not
//! acknowledged.
//!
//! A quorum queue of RabbitMQ 4 drops a message that it has delivered 20 times, whether or not anyone looked at it.
//! So the consumer asks for no more than it will handle, and settles all of them before the link closes.

use std::time::{Duration, Instant};

use fe2o3_amqp::Receiver;
use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::types::definitions::SenderSettleMode;
use fe2o3_amqp::types::messaging::{Body, Source, TerminusDurability};
use fe2o3_amqp::types::primitives::{Symbol, Value};
use tokio::time::timeout;

use super::client::{Client, Connected, Link, LinkError, QUEUE_CAPABILITY};
use super::delivery::AmqpDelivery;
use super::endpoint::Endpoint;
use super::producer::copy_to;
use super::relay::{Relay, Version};
use crate::connect::queue::broker::{Consumer, Delivery, Release};
use crate::error::Error;

/// The most messages that are received and not yet acknowledged.
const MAX_BATCH: u64 = 100;
/// After this many deliveries, a message is not released again. The rest of the 20 are for processes that are killed.
const NEAR_LIMIT: u64 = 15;
/// How often a waiting consumer checks whether it should stop.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// A batch ends when no further message comes in this time.
const BATCH_TIMEOUT: Duration = Duration::from_millis(1);
/// How long the broker has to confirm that it will send nothing more.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(5);

pub(super) struct AmqpConsumer {
    client: Client<Reader>,
    /// Whether the broker has been told to send nothing more.
    has_ended: bool,
    acknowledged: u64,
}

struct Reader {
    receiver: Receiver,
    relay: Relay,
}

impl Link for Reader {
    async fn attach(Connected { session, name, relay, .. }: Connected<'_>, address: &str) -> Result<Self, LinkError> {
        let source = Source::builder().address(address).durable(TerminusDurability::Configuration);
        let source = source.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Receiver::builder().name(name).source(source).sender_settle_mode(SenderSettleMode::Unsettled);
        let receiver = link.credit_mode(CreditMode::Manual).auto_accept(false).attach(session).await?;
        Ok(Self { receiver, relay })
    }
}

impl AmqpConsumer {
    pub(super) fn open(queue: &Endpoint) -> Result<Self, Error> {
        Client::open(queue).map(|client| Self { client, has_ended: false, acknowledged: 0 })
    }

    /// Tells the broker to send nothing more, and returns the messages that were in flight.
    fn end(&mut self) -> Vec<Box<dyn Delivery>> {
        if std::mem::replace(&mut self.has_ended, true) || !self.client.is_connected() {
            return Vec::new();
        }
        // If the connection is lost now, the broker takes them back by itself.
        self.client.try_once(async |reader| reader.drain().await).unwrap_or_default()
    }

    fn accept(&mut self, deliveries: &[&AmqpDelivery]) -> bool {
        let infos = deliveries.iter().map(|delivery| delivery.info.clone());
        self.client.is_connected()
            && self.client.try_once(async |reader| Ok(reader.receiver.accept_all(infos).await?)).is_ok()
    }
}

impl Consumer for AmqpConsumer {
    fn receive(
        &mut self,
        wanted: u64,
        idle: Option<Duration>,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Vec<Box<dyn Delivery>>, Error> {
        // Batches start at one message and grow with each success. A run that cannot send its outputs therefore
        // raises the delivery count of only one message.
        let credit = wanted.min(self.acknowledged.clamp(1, MAX_BATCH)) as u32;
        let mut empty_since = Instant::now();
        while wanted > 0 && !self.has_ended && !is_stopped() {
            match self.client.try_or_pause(async |reader| reader.next_batch(credit).await)? {
                Some(batch) if !batch.is_empty() => return Ok(batch),
                Some(_) if idle.is_some_and(|idle| empty_since.elapsed() >= idle) => break,
                Some(_) => {}
                // A queue that cannot be reached is not known to be empty.
                None => empty_since = Instant::now(),
            }
        }
        Ok(self.end())
    }

    fn acknowledge(&mut self, done: &[&dyn Delivery]) -> bool {
        self.acknowledged += done.len() as u64;
        self.accept(&done.iter().copied().map(as_received).collect::<Vec<_>>())
    }

    /// The broker counts a release as a failed delivery. So a message that has failed before is replaced by a fresh
    /// copy, whose count starts at zero. That cannot be put off, since the broker does not report a limit that a
    /// policy sets. If the copy is refused, the message is released, or rescued if it is near the usual limit.
    fn release(
        mut self: Box<Self>,
        unhandled: &[&dyn Delivery],
        rescue: &mut dyn FnMut(&dyn Delivery) -> bool,
    ) -> Release {
        let in_flight = self.end();
        let mut release = Release::default();
        if !self.client.is_connected() {
            return release;
        }
        // RabbitMQ 3 sets no limit by itself, and a copy would lack the fields that its plugin does not pass on.
        let version = self.client.try_once(async |reader| Ok(reader.relay.incoming().rabbitmq_version));
        let makes_copies = !matches!(version, Ok(Some(Version { major: 3, .. })));
        let all = unhandled.iter().copied().chain(in_flight.iter().map(Box::as_ref)).map(as_received);
        let (redelivered, mut released): (Vec<_>, Vec<_>) =
            all.partition(|delivery| makes_copies && delivery.message().failed_deliveries() > 0);
        let mut replaced = Vec::new();
        for (&delivery, is_copied) in redelivered.iter().zip(copy_to(&self.client.queue, &redelivered)) {
            if is_copied {
                replaced.push(delivery);
            } else if delivery.message().failed_deliveries() >= NEAR_LIMIT && rescue(delivery) {
                release.rescued += 1;
                replaced.push(delivery);
            } else {
                release.at_risk += 1;
                released.push(delivery);
            }
        }
        if self.accept(&replaced) {
            let infos = released.iter().map(|delivery| delivery.info.clone());
            _ = self.client.try_once(async |reader| Ok(reader.receiver.release_all(infos).await?));
        }
        release
    }
}

fn as_received(delivery: &dyn Delivery) -> &AmqpDelivery {
    AmqpDelivery::downcast(delivery).expect("a consumer is only given back the deliveries that it received")
}

impl Reader {
    /// Asks for `credit` messages, unless some that it asked for have yet to come.
    async fn next_batch(&mut self, credit: u32) -> Result<Vec<Box<dyn Delivery>>, LinkError> {
        if self.receiver.credit() == 0 {
            self.receiver.set_credit(credit).await?;
        }
        let mut batch = Vec::new();
        while self.receiver.credit() > 0
            && let Some(delivery) = self.next(if batch.is_empty() { POLL_INTERVAL } else { BATCH_TIMEOUT }).await?
        {
            batch.push(delivery);
        }
        Ok(batch)
    }

    /// Asks the broker to use up the credit that is left, or give it up.
    async fn drain(&mut self) -> Result<Vec<Box<dyn Delivery>>, LinkError> {
        let (mut batch, deadline) = (Vec::new(), Instant::now() + DRAIN_TIMEOUT);
        if self.receiver.credit() > 0 {
            self.relay.incoming().is_drained = false;
            self.receiver.drain().await?;
        }
        while self.receiver.credit() > 0 && !self.is_drained() && Instant::now() < deadline {
            batch.extend(self.next(BATCH_TIMEOUT).await?);
        }
        Ok(batch)
    }

    fn is_drained(&self) -> bool {
        let incoming = self.relay.incoming();
        incoming.is_drained && incoming.messages.is_empty()
    }

    async fn next(&mut self, limit: Duration) -> Result<Option<Box<dyn Delivery>>, LinkError> {
        let Ok(received) = timeout(limit, self.receiver.recv::<Body<Value>>()).await else { return Ok(None) };
        let (info, _empty) = received?.into_parts();
        let encoded =
            self.relay.incoming().messages.pop_front().ok_or("the broker sent a frame that cannot be read")?;
        Ok(Some(Box::new(AmqpDelivery::new(info, encoded))))
    }
}

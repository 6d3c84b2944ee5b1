//! Puts durable messages on a queue, and waits until the broker has confirmed each.

use std::time::{Duration, Instant};

use fe2o3_amqp::Sender;
use fe2o3_amqp::types::definitions::{AmqpError, ErrorCondition, SenderSettleMode};
use fe2o3_amqp::types::messaging::{Data, Outcome, Rejected, Target, TerminusDurability};
use fe2o3_amqp::types::primitives::{Binary, Symbol};

use super::client::{Client, Connected, Link, LinkError, QUEUE_CAPABILITY, RETRY_PAUSE};
use super::delivery::AmqpDelivery;
use super::encoding::Encoded;
use super::endpoint::Endpoint;
use super::message::Property;
use super::probe::{Probe, REPORTS_UNROUTABLE};
use super::relay::Version;
use crate::connect::queue::broker::{Message, Producer};
use crate::error::Error;
use crate::input::table::feedback::ADDED_COLUMNS;

/// The most messages that wait for their confirmation, and so the most that a lost connection repeats.
const WINDOW: usize = 200;
/// The longest pause between two tries at a full queue.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const NO_ROUTE: &str =
    "the broker has no queue for a message to this address; make the queue, or bind one to the exchange";
const REFUSED_BY_EXCHANGE: &str = "the broker did not accept a message; see that each queue of the exchange has room. \
                                   Those that took it will get it again from the next run, with the same id";

pub(super) struct AmqpProducer {
    client: Client<Writer>,
    probe: Option<Client<Probe>>,
    /// How many more messages to send one at a time. If several were in flight, a queue that is nearly full could
    /// refuse one and accept a later one, which would change their order.
    one_by_one: usize,
}

struct Writer {
    sender: Sender,
    rabbitmq_version: Option<Version>,
}

/// How an attempt to send some messages ended.
enum Attempt {
    Taken,
    QueueFull,
    ConnectionLost,
}

impl Link for Writer {
    async fn attach(Connected { session, name, relay, .. }: Connected<'_>, address: &str) -> Result<Self, LinkError> {
        let target = Target::builder().address(address).durable(TerminusDurability::Configuration);
        let target = target.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Sender::builder().name(name).target(target).sender_settle_mode(SenderSettleMode::Unsettled);
        let sender = link.attach(session).await?;
        Ok(Self { sender, rabbitmq_version: relay.incoming().rabbitmq_version })
    }
}

impl AmqpProducer {
    pub(super) fn open(queue: &Endpoint) -> Result<Self, Error> {
        let mut client = Client::<Writer>::open(queue)?;
        let version =
            client.try_once(async |writer| Ok(writer.rabbitmq_version)).map_err(|LinkError(why)| queue.error(why))?;
        let probe =
            if version.is_some_and(|version| version < REPORTS_UNROUTABLE) { Probe::open(queue)? } else { None };
        Ok(Self { client, probe, one_by_one: 0 })
    }

    fn attempt(&mut self, window: Vec<&mut Message<'_>>) -> Result<Attempt, Error> {
        let (messages, mut outcomes) = (window.iter().map(|message| encoded(message)).collect(), Vec::new());
        let (is_new_connection, mut reached) = (!self.client.is_connected(), None);
        let result = self.client.try_once(async |writer| {
            reached = writer.rabbitmq_version;
            writer.transfer(messages, &mut outcomes).await
        });
        // RabbitMQ 3 ends the connection when a queue refuses a message. That loses the confirmations of the other
        // messages under way, which then come twice, so from now on only one is sent at a time.
        let is_refused = result.is_err() && is_new_connection && matches!(reached, Some(Version { major: 3, .. }));
        if is_refused {
            self.one_by_one = usize::MAX;
        }
        let is_lost = self.client.check_retry(if is_refused { Ok(()) } else { result })?.is_none();
        if let Some(probe) = &mut self.probe
            && outcomes.iter().any(Outcome::is_accepted)
            && probe.try_or_pause(async |probe| probe.check().await)?.is_none()
        {
            return Ok(Attempt::ConnectionLost);
        }
        for (message, outcome) in window.into_iter().zip(&outcomes) {
            message.is_sent = outcome.is_accepted();
        }
        if let Some(problem) = outcomes.iter().find_map(lasting_refusal) {
            return Err(self.client.queue.error(problem));
        }
        Ok(if is_lost {
            Attempt::ConnectionLost
        } else if is_refused || !outcomes.iter().all(Outcome::is_accepted) {
            Attempt::QueueFull
        } else {
            Attempt::Taken
        })
    }
}

impl Producer for AmqpProducer {
    fn send(
        &mut self,
        messages: &mut [Message<'_>],
        keep_waiting: &mut dyn FnMut(Duration) -> bool,
    ) -> Result<(), Error> {
        let (mut first, mut full_since) = (0, None);
        while let Some(unsent) = messages[first..].iter().position(|message| !message.is_sent) {
            first += unsent;
            let size = if self.one_by_one > 0 { 1 } else { WINDOW };
            match self.attempt(messages[first..].iter_mut().filter(|message| !message.is_sent).take(size).collect())? {
                Attempt::Taken => (self.one_by_one, full_since) = (self.one_by_one.saturating_sub(1), None),
                Attempt::ConnectionLost => self.one_by_one = self.one_by_one.max(WINDOW),
                // The exchange's other queues have taken the message, and would get it again with each try.
                Attempt::QueueFull if self.client.queue.queue_name().is_none() => {
                    return Err(self.client.queue.error(REFUSED_BY_EXCHANGE.to_owned()));
                }
                Attempt::QueueFull => {
                    let waited = full_since.get_or_insert_with(Instant::now).elapsed();
                    if !keep_waiting(waited) {
                        break;
                    }
                    self.one_by_one = self.one_by_one.max(WINDOW);
                    std::thread::sleep(waited.clamp(RETRY_PAUSE, LONGEST_PAUSE));
                }
            }
        }
        Ok(())
    }
}

/// Tries once to put a copy of each delivery on `queue`, and returns for each whether the broker confirmed it.
pub(super) fn copy_to(queue: &Endpoint, deliveries: &[&AmqpDelivery]) -> Vec<bool> {
    let user = queue.broker.login.as_ref().map(|login| login.user.as_str());
    let copies = deliveries.iter().map(|delivery| delivery.message().copied_by(user).encode()).collect();
    let mut outcomes = Vec::new();
    // Copies to an exchange would reach its other queues as well.
    if !deliveries.is_empty()
        && queue.queue_name().is_some()
        && let Ok(mut client) = Client::<Writer>::open(queue)
    {
        _ = client.try_once(async |writer| writer.transfer(copies, &mut outcomes).await);
    }
    (0..deliveries.len()).map(|at| outcomes.get(at).is_some_and(Outcome::is_accepted)).collect()
}

impl Writer {
    /// After a failure, `outcomes` holds those of the first messages, as far as they came.
    async fn transfer(&mut self, messages: Vec<Vec<u8>>, outcomes: &mut Vec<Outcome>) -> Result<(), LinkError> {
        let mut pending = Vec::new();
        for message in messages {
            // The relay takes this wrapping off.
            pending.push(self.sender.send_batchable(Data(Binary::from(message))).await?);
        }
        for outcome in pending {
            outcomes.push(outcome.await?);
        }
        Ok(())
    }
}

/// Why the broker did not take a message, unless the reason is a lack of room.
fn lasting_refusal(outcome: &Outcome) -> Option<String> {
    let is_full = ErrorCondition::AmqpError(AmqpError::ResourceLimitExceeded);
    match outcome {
        Outcome::Released(_) => Some(NO_ROUTE.to_owned()),
        Outcome::Rejected(Rejected { error: Some(error) }) if error.condition != is_full => {
            Some(format!("the broker did not accept a message; {error}"))
        }
        _ => None,
    }
}

fn encoded(outgoing: &Message<'_>) -> Vec<u8> {
    let original = outgoing.original.and_then(AmqpDelivery::downcast);
    let mut message = original.map(AmqpDelivery::message).unwrap_or_default().forwarded();
    if let Some(id) = &outgoing.id {
        message.set(Property::MessageId, Encoded::string(id));
    }
    if let Some(content) = &outgoing.content
        && !original.is_some_and(|original| original.decodes_to(&content.bytes))
    {
        message.set_content(content.media_type, &content.bytes);
    }
    // A reject that is fed back must not keep its old reasons.
    message.set_application_property(ADDED_COLUMNS[1], None);
    for (name, value) in &outgoing.properties {
        message.set_application_property(name, Some(value));
    }
    message.encode()
}

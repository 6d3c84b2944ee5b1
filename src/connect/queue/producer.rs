//! Puts durable messages on a queue, and waits until the broker has confirmed each.

use std::time::{Duration, Instant};

use fe2o3_amqp::Sender;
use fe2o3_amqp::types::definitions::{AmqpError, ErrorCondition, SenderSettleMode};
use fe2o3_amqp::types::messaging::{Data, Outcome, Rejected, Target, TerminusDurability};
use fe2o3_amqp::types::primitives::{Binary, Symbol};

use super::connection::{Connected, Line, Link, PAUSE, QUEUE_CAPABILITY, Trouble};
use super::delivery::Delivery;
use super::encoding::Encoded;
use super::message::Property;
use super::probe::{Probe, REPORTS_UNROUTABLE};
use super::{Letter, Queue};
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

pub(crate) struct Producer {
    line: Line<Writer>,
    probe: Option<Line<Probe>>,
    /// How many more messages go one by one. A queue that is nearly full could take a later one in place of an earlier.
    one_by_one: usize,
}

struct Writer {
    sender: Sender,
    rabbitmq_version: Option<(u32, u32)>,
}

/// How an attempt to send some messages ended.
enum Attempt {
    Taken,
    QueueFull,
    ConnectionLost,
}

impl Link for Writer {
    async fn attach(Connected { session, name, relay, .. }: Connected<'_>, address: &str) -> Result<Self, Trouble> {
        let target = Target::builder().address(address).durable(TerminusDurability::Configuration);
        let target = target.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Sender::builder().name(name).target(target).sender_settle_mode(SenderSettleMode::Unsettled);
        let sender = link.attach(session).await?;
        Ok(Self { sender, rabbitmq_version: relay.incoming().rabbitmq_version })
    }
}

impl Producer {
    pub(crate) fn open(queue: &Queue) -> Result<Self, Error> {
        let mut line = Line::<Writer>::open(queue)?;
        let version = line.once(async |writer| Ok(writer.rabbitmq_version)).map_err(|Trouble(why)| queue.error(why))?;
        let probe =
            if version.is_some_and(|version| version < REPORTS_UNROUTABLE) { Probe::open(queue)? } else { None };
        Ok(Self { line, probe, one_by_one: 0 })
    }

    /// Marks each letter that the broker confirms; it may have some of them twice. While the queue is full, `waits`
    /// is asked with the time that it has been. If it says no, this returns with letters that are not sent. An
    /// exchange is never waited for.
    pub(crate) fn send(
        &mut self,
        letters: &mut [Letter<'_>],
        waits: &mut dyn FnMut(Duration) -> bool,
    ) -> Result<(), Error> {
        let (mut first, mut full_since) = (0, None);
        while let Some(unsent) = letters[first..].iter().position(|letter| !letter.is_sent) {
            first += unsent;
            let size = if self.one_by_one > 0 { 1 } else { WINDOW };
            match self.attempt(letters[first..].iter_mut().filter(|letter| !letter.is_sent).take(size).collect())? {
                Attempt::Taken => (self.one_by_one, full_since) = (self.one_by_one.saturating_sub(1), None),
                Attempt::ConnectionLost => self.one_by_one = self.one_by_one.max(WINDOW),
                // The exchange's other queues have taken the message, and would get it again with each try.
                Attempt::QueueFull if self.line.queue.queue_name().is_none() => {
                    return Err(self.line.queue.error(REFUSED_BY_EXCHANGE.to_owned()));
                }
                Attempt::QueueFull => {
                    let waited = full_since.get_or_insert_with(Instant::now).elapsed();
                    if !waits(waited) {
                        break;
                    }
                    self.one_by_one = self.one_by_one.max(WINDOW);
                    std::thread::sleep(waited.clamp(PAUSE, LONGEST_PAUSE));
                }
            }
        }
        Ok(())
    }

    fn attempt(&mut self, window: Vec<&mut Letter<'_>>) -> Result<Attempt, Error> {
        let (messages, mut outcomes) = (window.iter().map(|letter| encoded(letter)).collect(), Vec::new());
        let (is_new_connection, mut reached) = (!self.line.is_connected(), None);
        let result = self.line.once(async |writer| {
            reached = writer.rabbitmq_version;
            writer.transfer(messages, &mut outcomes).await
        });
        // RabbitMQ 3 ends the connection when a queue refuses a message. That loses the confirmations of the other
        // messages under way, which then come twice, so from now on there are no others.
        let is_refused = result.is_err() && is_new_connection && matches!(reached, Some((3, _)));
        if is_refused {
            self.one_by_one = usize::MAX;
        }
        let is_lost = self.line.tolerate(if is_refused { Ok(()) } else { result })?.is_none();
        if let Some(probe) = self.probe.as_mut().filter(|_| outcomes.iter().any(Outcome::is_accepted))
            && probe.attempt(async |probe| probe.check().await)?.is_none()
        {
            return Ok(Attempt::ConnectionLost);
        }
        for (letter, outcome) in window.into_iter().zip(&outcomes) {
            letter.is_sent = outcome.is_accepted();
        }
        if let Some(problem) = outcomes.iter().find_map(lasting_refusal) {
            return Err(self.line.queue.error(problem));
        }
        Ok(if is_lost {
            Attempt::ConnectionLost
        } else if is_refused || !outcomes.iter().all(Outcome::is_accepted) {
            Attempt::QueueFull
        } else {
            Attempt::Taken
        })
    }

    /// Tries once to put a copy of each on `queue`, and says of each whether that is confirmed.
    pub(super) fn copy_to(queue: &Queue, deliveries: &[&Delivery]) -> Vec<bool> {
        let user = queue.broker.login.as_ref().map(|login| login.user.as_str());
        let copies = deliveries.iter().map(|delivery| delivery.message().copied_by(user).encode()).collect();
        let mut outcomes = Vec::new();
        // Copies to an exchange would reach its other queues as well.
        if !deliveries.is_empty()
            && queue.queue_name().is_some()
            && let Ok(mut line) = Line::<Writer>::open(queue)
        {
            _ = line.once(async |writer| writer.transfer(copies, &mut outcomes).await);
        }
        (0..deliveries.len()).map(|at| outcomes.get(at).is_some_and(Outcome::is_accepted)).collect()
    }
}

impl Writer {
    /// After a failure, `outcomes` holds those of the first messages, as far as they came.
    async fn transfer(&mut self, messages: Vec<Vec<u8>>, outcomes: &mut Vec<Outcome>) -> Result<(), Trouble> {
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

fn encoded(letter: &Letter<'_>) -> Vec<u8> {
    let mut message = letter.cause.map(Delivery::message).unwrap_or_default().forwarded();
    if let Some(id) = &letter.id {
        message.set(Property::MessageId, Encoded::string(id));
    }
    if let Some(content) = &letter.content
        && !letter.cause.is_some_and(|cause| cause.decodes_to(&content.bytes))
    {
        message.set_content(content.media_type, &content.bytes);
    }
    // A reject that is fed back must not carry its old reasons on.
    message.set_application_property(ADDED_COLUMNS[1], None);
    for (name, value) in &letter.properties {
        message.set_application_property(name, Some(value));
    }
    message.encode()
}

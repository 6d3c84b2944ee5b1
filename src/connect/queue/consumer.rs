//! Takes messages from a queue, in lots. Until a lot is settled, the broker gives it out again if this process dies.
//!
//! A quorum queue of RabbitMQ 4 drops a message that it has given out 20 times, whether or not anyone looked at it.
//! So no more is asked for than will be handled, and all that was asked for is settled before the link closes.

use std::time::{Duration, Instant};

use fe2o3_amqp::Receiver;
use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::types::definitions::SenderSettleMode;
use fe2o3_amqp::types::messaging::{Body, Source, TerminusDurability};
use fe2o3_amqp::types::primitives::{Symbol, Value};
use tokio::time::timeout;

use super::connection::{Connected, Line, Link, QUEUE_CAPABILITY, Trouble};
use super::relay::Relay;
use super::{Delivery, NotRenewed, Producer, Queue};
use crate::error::Error;

/// The most messages that are in hand at once.
const LOT: u64 = 100;
/// After this many deliveries, a message is not released again. The rest of the 20 are for processes that are killed.
const NEAR_LIMIT: u64 = 15;
/// How often a consumer that waits looks whether it is to stop.
const POLL: Duration = Duration::from_millis(100);
/// A lot ends when no further message comes in this time.
const GAP: Duration = Duration::from_millis(1);
/// How long the broker has to confirm that it will send nothing more.
const DRAIN: Duration = Duration::from_secs(5);

pub(crate) struct Consumer {
    line: Line<Reader>,
    /// It has told the broker to send nothing more.
    has_ended: bool,
    settled: u64,
}

struct Reader {
    receiver: Receiver,
    relay: Relay,
}

impl Link for Reader {
    async fn attach(Connected { session, name, relay, .. }: Connected<'_>, address: &str) -> Result<Self, Trouble> {
        let source = Source::builder().address(address).durable(TerminusDurability::Configuration);
        let source = source.capabilities(vec![Symbol::from(QUEUE_CAPABILITY)]).build();
        let link = Receiver::builder().name(name).source(source).sender_settle_mode(SenderSettleMode::Unsettled);
        let receiver = link.credit_mode(CreditMode::Manual).auto_accept(false).attach(session).await?;
        Ok(Self { receiver, relay })
    }
}

impl Consumer {
    pub(crate) fn open(queue: &Queue) -> Result<Self, Error> {
        Line::open(queue).map(|line| Self { line, has_ended: false, settled: 0 })
    }

    /// `wanted` is how many messages the run may still take. None come when the queue has been empty for `idle`, or
    /// when it is told to stop, once those that were on their way have been returned.
    pub(crate) fn receive(
        &mut self,
        wanted: u64,
        idle: Option<Duration>,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Vec<Delivery>, Error> {
        // It asks for no more than the outputs have taken so far, so a run that cannot send wears out one message only.
        let credit = wanted.min(self.settled.clamp(1, LOT)) as u32;
        let mut empty_since = Instant::now();
        while wanted > 0 && !self.has_ended && !is_stopped() {
            match self.line.attempt(async |reader| reader.next_lot(credit).await)? {
                Some(lot) if !lot.is_empty() => return Ok(lot),
                Some(_) if idle.is_some_and(|idle| empty_since.elapsed() >= idle) => break,
                Some(_) => {}
                // A queue that cannot be reached is not known to be empty.
                None => empty_since = Instant::now(),
            }
        }
        Ok(self.end())
    }

    /// Tells the broker to send nothing more, and gives the messages that were on their way.
    fn end(&mut self) -> Vec<Delivery> {
        if std::mem::replace(&mut self.has_ended, true) || !self.line.is_connected() {
            return Vec::new();
        }
        // If the connection is lost now, the broker takes them back by itself.
        self.line.once(async |reader| reader.drain().await).unwrap_or_default()
    }

    /// Tells the broker that these are dealt with. False if the connection is lost, and they come again.
    pub(crate) fn settle(&mut self, done: &[&Delivery]) -> bool {
        self.settled += done.len() as u64;
        let infos = done.iter().map(|delivery| delivery.info.clone());
        self.line.is_connected() && self.line.once(async |reader| Ok(reader.receiver.accept_all(infos).await?)).is_ok()
    }

    /// Leaves these on the queue for a later run, and any that were on their way.
    ///
    /// A release counts as a failed delivery too. So a message that has failed before is put on the queue anew, with
    /// its count at zero. That cannot wait, since the broker does not tell a limit that a policy sets. If the copy is
    /// refused, the message is released; or, near the usual limit, offered to `move_away`, which says if it took it.
    pub(crate) fn give_back(
        mut self,
        unhandled: &[&Delivery],
        move_away: &mut dyn FnMut(&Delivery) -> bool,
    ) -> NotRenewed {
        let (late, mut not_renewed) = (self.end(), NotRenewed::default());
        if !self.line.is_connected() {
            return not_renewed;
        }
        // RabbitMQ 3 sets no limit by itself, and a copy would lack what its plugin does not pass on.
        let version = self.line.once(async |reader| Ok(reader.relay.incoming().rabbitmq_version));
        let renews = !matches!(version, Ok(Some((3, _))));
        let (worn, mut released): (Vec<&Delivery>, Vec<_>) = unhandled
            .iter()
            .copied()
            .chain(&late)
            .partition(|delivery| renews && delivery.message().failed_deliveries() > 0);
        let mut replaced = Vec::new();
        for (&delivery, is_copied) in worn.iter().zip(Producer::copy_to(&self.line.queue, &worn)) {
            if is_copied {
                replaced.push(delivery);
            } else if delivery.message().failed_deliveries() >= NEAR_LIMIT && move_away(delivery) {
                not_renewed.moved += 1;
                replaced.push(delivery);
            } else {
                not_renewed.released += 1;
                released.push(delivery);
            }
        }
        if self.settle(&replaced) {
            let infos = released.iter().map(|delivery| delivery.info.clone());
            _ = self.line.once(async |reader| Ok(reader.receiver.release_all(infos).await?));
        }
        not_renewed
    }
}

impl Reader {
    /// Asks for `credit` messages, unless some that it asked for have yet to come.
    async fn next_lot(&mut self, credit: u32) -> Result<Vec<Delivery>, Trouble> {
        if self.receiver.credit() == 0 {
            self.receiver.set_credit(credit).await?;
        }
        let mut lot = Vec::new();
        while self.receiver.credit() > 0
            && let Some(delivery) = self.next(if lot.is_empty() { POLL } else { GAP }).await?
        {
            lot.push(delivery);
        }
        Ok(lot)
    }

    /// Has the broker use up the credit that is left, or give it up.
    async fn drain(&mut self) -> Result<Vec<Delivery>, Trouble> {
        let (mut lot, deadline) = (Vec::new(), Instant::now() + DRAIN);
        if self.receiver.credit() > 0 {
            self.relay.incoming().is_drained = false;
            self.receiver.drain().await?;
        }
        while self.receiver.credit() > 0 && !self.is_drained() && Instant::now() < deadline {
            lot.extend(self.next(GAP).await?);
        }
        Ok(lot)
    }

    fn is_drained(&self) -> bool {
        let incoming = self.relay.incoming();
        incoming.is_drained && incoming.messages.is_empty()
    }

    async fn next(&mut self, patience: Duration) -> Result<Option<Delivery>, Trouble> {
        let Ok(received) = timeout(patience, self.receiver.recv::<Body<Value>>()).await else { return Ok(None) };
        let (info, _empty) = received?.into_parts();
        let encoded =
            self.relay.incoming().messages.pop_front().ok_or("the broker sent a frame that cannot be read")?;
        Ok(Some(Delivery::new(info, encoded)))
    }
}

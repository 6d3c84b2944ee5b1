//! Sees that a queue exists, for RabbitMQ before 3.12. It confirms a message that has no queue to go to, and drops it.

use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::{Receiver, Session};

use super::Queue;
use super::connection::{Connected, Line, Link, Trouble};
use crate::error::Error;

/// The first version that gives back a message that has no queue.
pub(super) const REPORTS_UNROUTABLE: (u32, u32) = (3, 12);
/// An address that, unlike a plain name, makes no queue.
const EXISTING_QUEUE: &str = "/amq/queue/";

pub(super) struct Probe {
    session: SessionHandle<()>,
    name: String,
    address: String,
}

impl Link for Probe {
    async fn attach(Connected { connection, name, .. }: Connected<'_>, address: &str) -> Result<Self, Trouble> {
        let mut probe = Self { session: Session::begin(connection).await?, name, address: address.to_owned() };
        probe.check().await.map(|()| probe)
    }
}

impl Probe {
    /// None where the sender has just made sure of its queue by a plain name, and may not read it.
    pub(super) fn open(queue: &Queue) -> Result<Option<Line<Self>>, Error> {
        let Some(name) = queue.queue_name() else {
            let message = "RabbitMQ before 3.12 drops a message that an exchange routes nowhere, and confirms it all the \
                           same; name a queue, or send through RabbitMQ 3.12 or later";
            return Err(queue.error(message.to_owned()));
        };
        if queue.address.starts_with(EXISTING_QUEUE) {
            return Line::open(queue).map(Some);
        }
        let address = format!("{EXISTING_QUEUE}{}", name.replace('/', "%2F"));
        Ok(Line::open(&Queue { address, ..queue.clone() }).ok())
    }

    /// Attaches a reader that asks for no message. Unlike a sender, it is refused if its queue does not exist.
    pub(super) async fn check(&mut self) -> Result<(), Trouble> {
        let link = Receiver::builder().name(&self.name).source(&self.address).credit_mode(CreditMode::Manual);
        let reader = link.attach(&mut self.session).await.map_err(|error| {
            format!(
                "the queue must exist, and this user must be allowed to read it, which shows that it does ({error})"
            )
        })?;
        // A reader that stayed could keep the queue's own from becoming its single active consumer.
        reader.detach().await.map(drop).map_err(|(_, error)| error.into())
    }
}

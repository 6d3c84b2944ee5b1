//! Checks that a queue exists. RabbitMQ before 3.12 confirms a message that has no queue to go to, and then drops it.

use fe2o3_amqp::link::receiver::CreditMode;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::{Receiver, Session};

use super::client::{Client, Connected, Link, LinkError};
use super::endpoint::Endpoint;
use super::relay::Version;
use crate::error::Error;

/// The first version that returns a message that has no queue.
pub(super) const REPORTS_UNROUTABLE: Version = Version { major: 3, minor: 12 };
/// The prefix of an address that, unlike a plain name, does not create its queue.
const EXISTING_QUEUE: &str = "/amq/queue/";

pub(super) struct Probe {
    session: SessionHandle<()>,
    name: String,
    address: String,
}

impl Link for Probe {
    async fn attach(Connected { connection, name, .. }: Connected<'_>, address: &str) -> Result<Self, LinkError> {
        let mut probe = Self { session: Session::begin(connection).await?, name, address: address.to_owned() };
        probe.check().await.map(|()| probe)
    }
}

impl Probe {
    /// Returns `None` if the sender has just created its queue by a plain name, and is not allowed to read it.
    pub(super) fn open(queue: &Endpoint) -> Result<Option<Client<Self>>, Error> {
        let Some(name) = queue.queue_name() else {
            let message = "RabbitMQ before 3.12 drops a message that an exchange routes nowhere, and confirms it all the \
                           same; name a queue, or send through RabbitMQ 3.12 or later";
            return Err(queue.error(message.to_owned()));
        };
        if queue.address.starts_with(EXISTING_QUEUE) {
            return Client::open(queue).map(Some);
        }
        let address = format!("{EXISTING_QUEUE}{}", name.replace('/', "%2F"));
        Ok(Client::open(&Endpoint { address, ..queue.clone() }).ok())
    }

    /// Attaches a reader that asks for no message. Unlike a sender, it is refused if its queue does not exist.
    pub(super) async fn check(&mut self) -> Result<(), LinkError> {
        let link = Receiver::builder().name(&self.name).source(&self.address).credit_mode(CreditMode::Manual);
        let reader = link.attach(&mut self.session).await.map_err(|error| {
            format!(
                "the queue must exist, and this user must be allowed to read it, which shows that it does ({error})"
            )
        })?;
        // If this reader stayed, it could keep the real consumer from becoming the queue's single active consumer.
        reader.detach().await.map(drop).map_err(|(_, error)| error.into())
    }
}

//! Takes messages from a queue and puts them on one, over AMQP 1.0.
//!
//! A message that is sent is confirmed by the broker, and one that is taken stays the broker's until it is settled.
//! A lost connection is made again. What the messages hold is not this module's business.

#[cfg(not(feature = "amqp"))]
mod absent;
#[cfg(feature = "amqp")]
mod broker;
#[cfg(feature = "amqp")]
mod connection;
#[cfg(feature = "amqp")]
mod consumer;
#[cfg(feature = "amqp")]
mod delivery;
#[cfg(feature = "amqp")]
mod encoding;
#[cfg(feature = "amqp")]
mod message;
#[cfg(feature = "amqp")]
mod probe;
#[cfg(feature = "amqp")]
mod producer;
#[cfg(feature = "amqp")]
mod relay;

use std::time::Duration;

use percent_encoding::percent_decode_str;

#[cfg(not(feature = "amqp"))]
pub(crate) use absent::{Broker, Consumer, Delivery, Producer};
#[cfg(feature = "amqp")]
pub(crate) use {broker::Broker, consumer::Consumer, delivery::Delivery, producer::Producer};

use crate::error::Error;

#[derive(Clone)]
pub(crate) struct Queue {
    pub broker: Broker,
    pub address: String,
    /// How long a lost connection is tried again.
    pub reconnect: Duration,
}

impl Queue {
    /// For messages: it holds no password.
    pub(crate) fn name(&self) -> String {
        format!("{} at {}", self.address, self.broker)
    }

    /// Whether both name one queue, in whichever form of address.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        let [own, other] = [self, other]
            .map(|queue| (queue.broker.to_string(), queue.queue_name().unwrap_or_else(|| queue.address.clone())));
        own == other
    }

    /// The name of the queue in the address. None for any other of RabbitMQ's addresses, such as an exchange.
    fn queue_name(&self) -> Option<String> {
        let address = self.address.as_str();
        match ["/queues/", "/queue/", "/amq/queue/"].into_iter().find_map(|start| address.strip_prefix(start)) {
            Some(name) => Some(percent_decode_str(name).decode_utf8_lossy().into_owned()),
            None => (!address.starts_with('/')).then(|| address.to_owned()),
        }
    }

    pub(crate) fn error(&self, message: String) -> Error {
        Error::Queue { queue: self.name(), message: self.broker.without_user(message) }
    }
}

/// The messages that were given back, and whose count of deliveries could not be started anew.
#[derive(Default)]
pub(crate) struct NotRenewed {
    /// These are on their queue, one delivery nearer to its limit.
    pub released: usize,
    /// These were near the limit, and are somewhere else now.
    pub moved: usize,
}

/// A message to send.
#[derive(Default)]
pub(crate) struct Letter<'d> {
    /// None keeps the id of `cause`, in whatever type it came.
    pub id: Option<String>,
    /// None sends the body of `cause` as it came.
    pub content: Option<Content>,
    pub properties: Vec<(String, String)>,
    /// The message that it was made from, whose header, annotations and properties it carries on.
    pub cause: Option<&'d Delivery>,
    /// The broker has confirmed it.
    pub is_sent: bool,
}

pub(crate) struct Content {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

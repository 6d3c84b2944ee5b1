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
mod producer;

use std::time::Duration;

#[cfg(not(feature = "amqp"))]
pub(crate) use absent::{Broker, Consumer, Delivery, Producer};
#[cfg(feature = "amqp")]
pub(crate) use {
    broker::Broker,
    consumer::{Consumer, Delivery},
    producer::Producer,
};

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

    fn error(&self, message: String) -> Error {
        Error::Queue { queue: self.name(), message }
    }
}

/// A message to send.
pub(crate) struct Letter<'d> {
    pub id: String,
    /// None sends the body of `cause` as it came.
    pub content: Option<Content>,
    pub properties: Vec<(String, String)>,
    /// The message that it was made from, whose correlation id and properties it carries on.
    pub cause: Option<&'d Delivery>,
}

pub(crate) struct Content {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

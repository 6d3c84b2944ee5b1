//! The address of a queue or an exchange on an AMQP broker.

use std::fmt;
use std::time::Duration;

use percent_encoding::percent_decode_str;

use super::broker::Broker;
use crate::error::Error;

#[derive(Clone)]
pub(in crate::connect::queue) struct Endpoint {
    pub(super) broker: Broker,
    pub(super) address: String,
    /// How long to keep trying after the connection is lost.
    pub(super) reconnect: Duration,
}

impl Endpoint {
    pub(in crate::connect::queue) fn new(url: &str, address: String, reconnect: Duration) -> Result<Self, String> {
        Ok(Self { broker: Broker::parse(url)?, address, reconnect })
    }

    /// The name of the queue in the address, or `None` for any other of RabbitMQ's addresses, such as an exchange.
    pub(super) fn queue_name(&self) -> Option<String> {
        let address = self.address.as_str();
        match ["/queues/", "/queue/", "/amq/queue/"].into_iter().find_map(|start| address.strip_prefix(start)) {
            Some(name) => Some(percent_decode_str(name).decode_utf8_lossy().into_owned()),
            None => (!address.starts_with('/')).then(|| address.to_owned()),
        }
    }

    /// `message` may quote the broker, so the name of the user is masked in it.
    pub(super) fn error(&self, message: String) -> Error {
        Error::Queue { queue: self.to_string(), message: self.broker.without_user(message) }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} at {}", self.address, self.broker)
    }
}

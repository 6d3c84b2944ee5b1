//! Queues over AMQP 1.0, with what RabbitMQ 3 and 4 need beyond the standard.

mod broker;
mod client;
mod consumer;
mod delivery;
mod encoding;
mod endpoint;
mod message;
mod probe;
mod producer;
mod relay;

use std::time::Duration;

use crate::connect::queue::broker::{Consumer, Producer, Queue};
use crate::error::Error;
use consumer::AmqpConsumer;
pub(super) use endpoint::Endpoint;
use producer::AmqpProducer;

impl Queue for Endpoint {
    fn name(&self) -> String {
        self.to_string()
    }

    fn canonical_name(&self) -> String {
        format!("{} at {}", self.queue_name().as_ref().unwrap_or(&self.address), self.broker)
    }

    fn reconnect_timeout(&self) -> Duration {
        self.reconnect
    }

    fn consumer(&self) -> Result<Box<dyn Consumer>, Error> {
        Ok(Box::new(AmqpConsumer::open(self)?))
    }

    fn producer(&self) -> Result<Box<dyn Producer>, Error> {
        Ok(Box::new(AmqpProducer::open(self)?))
    }
}

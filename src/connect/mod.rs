//! Talks to other systems: databases and message brokers.

pub(crate) mod database;
pub(crate) mod environment;
#[cfg_attr(not(feature = "amqp"), expect(dead_code))]
pub(crate) mod queue;

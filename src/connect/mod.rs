//! Talks to other systems: databases and message brokers.

pub(crate) mod database;
pub(crate) mod environment;
#[cfg_attr(not(feature = "amqp"), expect(dead_code))]
#[cfg(feature = "fetch")]
pub(crate) mod http;
pub(crate) mod queue;

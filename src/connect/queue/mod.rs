//! Takes messages from queues and sends messages to them.
//!
//! The rest of the program sees only the traits of `broker.rs`. Each protocol implements them in a folder of its own,
//! and [`from_url`] picks one. Nothing here looks at what a message says.

#[cfg(feature = "amqp")]
mod amqp;
mod broker;

use std::time::Duration;

pub(crate) use broker::{Consumer, Content, Delivery, Message, Producer, Queue, Release};

/// The queue `address` of the broker at `url`. No connection is made yet. An error never repeats the URL, which may
/// hold a password.
#[cfg_attr(not(feature = "amqp"), expect(unused_variables))]
pub(crate) fn from_url(url: &str, address: String, reconnect: Duration) -> Result<Box<dyn Queue>, String> {
    // AMQP takes any URL that no other protocol has claimed, and explains what is wrong with it.
    #[cfg(feature = "amqp")]
    return Ok(Box::new(amqp::Endpoint::new(url, address, reconnect)?));
    #[cfg(not(feature = "amqp"))]
    Err("this xmlgate is built without queues; build it with the feature amqp".to_owned())
}

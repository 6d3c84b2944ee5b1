//! What a message broker must provide, whatever its protocol.
//!
//! Delivery is at least once. A message counts as sent only when the broker has confirmed it, and a message that was
//! received stays on its queue until it is acknowledged. Consumers and producers reconnect by themselves.

use std::any::Any;
use std::time::Duration;

use crate::error::Error;
use crate::input::table::Body;

/// A queue on a broker.
pub(crate) trait Queue {
    /// The name to show to users. It holds no user name and no password.
    fn name(&self) -> String;

    /// A name that is the same for all the ways to address this queue.
    fn canonical_name(&self) -> String;

    /// How long to keep trying after the connection is lost.
    fn reconnect_timeout(&self) -> Duration;

    /// Connects at once, and fails if the broker cannot be reached.
    fn consumer(&self) -> Result<Box<dyn Consumer>, Error>;

    /// Connects at once, and fails if the broker cannot be reached.
    fn producer(&self) -> Result<Box<dyn Producer>, Error>;

    fn error(&self, message: String) -> Error {
        Error::Queue { queue: self.name(), message }
    }
}

pub(crate) trait Consumer {
    /// Waits for the next batch, of at most `wanted` messages.
    ///
    /// An empty batch is the end: no more are wanted, the queue has been empty for `idle`, or `is_stopped` said so.
    /// Messages that were already in flight are returned before that.
    fn receive(
        &mut self,
        wanted: u64,
        idle: Option<Duration>,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<Vec<Box<dyn Delivery>>, Error>;

    /// Lets the broker remove these messages. Returns false if the connection was lost, so that they will come again.
    fn acknowledge(&mut self, done: &[&dyn Delivery]) -> bool;

    /// Closes the consumer, and leaves these messages and any in flight on the queue for a later run.
    ///
    /// A message that the broker is about to drop is offered to `rescue`, which returns whether it stored the message
    /// somewhere else.
    fn release(self: Box<Self>, unhandled: &[&dyn Delivery], rescue: &mut dyn FnMut(&dyn Delivery) -> bool) -> Release;
}

pub(crate) trait Producer {
    /// Sends the messages that are not yet sent, and sets `is_sent` on each that the broker confirms. After a lost
    /// connection, the broker may have some of them twice.
    ///
    /// While the queue is full, `keep_waiting` is called with the time waited so far. If it returns false, this
    /// returns `Ok` and leaves the rest unsent.
    fn send(
        &mut self,
        messages: &mut [Message<'_>],
        keep_waiting: &mut dyn FnMut(Duration) -> bool,
    ) -> Result<(), Error>;
}

/// A message that was received. A protocol can downcast its own deliveries to reach their other fields.
pub(crate) trait Delivery: Any {
    fn body(&self) -> &Body<'_>;

    /// The id that its sender gave it, as text.
    fn id(&self) -> Option<String>;

    /// The bytes to make an id from if it has none. They must be the same each time that the message is delivered.
    fn identifying_parts(&self) -> Vec<Vec<u8>>;
}

/// A message to send.
#[derive(Default)]
pub(crate) struct Message<'d> {
    /// If this is `None`, the message keeps the id of `original`, in whatever type that came.
    pub id: Option<String>,
    /// If this is `None`, the body of `original` is sent as it came.
    pub content: Option<Content>,
    pub properties: Vec<(String, String)>,
    /// The received message that this one was made from. Its headers and properties are forwarded.
    pub original: Option<&'d dyn Delivery>,
    /// Whether the broker has confirmed it.
    pub is_sent: bool,
}

pub(crate) struct Content {
    pub media_type: &'static str,
    pub bytes: Vec<u8>,
}

/// Counts the released messages that users must be warned of, since a queue may limit how often it delivers one.
#[derive(Default)]
pub(crate) struct Release {
    /// These are back on their queue, one delivery nearer to its limit.
    pub at_risk: usize,
    /// These were near the limit, and were stored somewhere else.
    pub rescued: usize,
}

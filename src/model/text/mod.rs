//! The text that users read: typed messages, the phrases that they share, and the masking of data in them.

pub(crate) mod bytes;
pub(crate) mod mask;
pub(crate) mod message;
pub(crate) mod reasons;
pub(crate) mod wording;

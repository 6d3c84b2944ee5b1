//! Runs a flow on a stream of messages, and sends the outputs of any run to queues.
//!
//! Messages come from the lines of standard input (`stdio.rs`) or from a queue (`queue_input.rs`). Each goes through
//! the same pipeline as a file (`processor.rs`), and is added to the totals of the run (`state.rs`). Its outputs are
//! written to standard output, or become messages (`outgoing.rs`) for the output queues (`queue_outputs.rs`).

mod across_rows;
mod outgoing;
mod processor;
mod queue_input;
mod queue_outputs;
mod state;
mod stdio;

pub(crate) use queue_input::{QueueInput, stream_queue};
pub(crate) use queue_outputs::{QueueOutputs, QueueOutputsPlan};
pub(crate) use state::{MessagePlan, StreamPlan};
pub(crate) use stdio::{STDIO_NAME, stream_stdio};

//! Sends the valid output and the rejects of a run to their queues.

use std::io::Write;
use std::time::Duration;

use super::outgoing::Outgoing;
use crate::connect::queue::{Delivery, Message, Producer, Queue};
use crate::error::Error;
use crate::model::outcome::Outcome;
use crate::model::outputs::{Medium, Output, OutputRole, Unit};
use crate::model::wording::counted;
use crate::output::InMemoryOutput;

const STOPPED_WHILE_FULL: &str = "it was full when the run was stopped, so the messages in hand were not sent to it";

/// Decides whether to go on waiting for a queue that has been full for the given time.
type KeepWaiting<'a> = &'a dyn Fn(&dyn Queue, Duration) -> bool;

pub(crate) struct QueueOutputsPlan {
    pub valid: Option<Box<dyn Queue>>,
    pub rejects: Option<Box<dyn Queue>>,
    /// Whether the flow generates XML, in which case each valid row holds a document.
    pub generates: bool,
}

/// The connections to the output queues. A flow may have none.
pub(crate) struct QueueOutputs {
    valid: Option<QueueOutput>,
    rejects: Option<QueueOutput>,
    pub(super) generates: bool,
}

struct QueueOutput {
    queue: Box<dyn Queue>,
    producer: Box<dyn Producer>,
    sent: usize,
    /// Whether the user has been told that the queue is full.
    has_reported_full: bool,
    /// Whether the last send gave up because the queue stayed full.
    is_full: bool,
}

impl QueueOutputs {
    pub(crate) fn connect(plan: QueueOutputsPlan) -> Result<Self, Error> {
        Ok(Self {
            valid: plan.valid.map(QueueOutput::connect).transpose()?,
            rejects: plan.rejects.map(QueueOutput::connect).transpose()?,
            generates: plan.generates,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.valid.is_none() && self.rejects.is_none()
    }

    /// Turns the outputs of a run on files into messages.
    pub(crate) fn prepare(&self, outputs: &[InMemoryOutput], passed: bool) -> Outgoing<'static> {
        Outgoing::of_files(outputs, passed, self.generates)
    }

    /// Says what [`Self::send_all`] will send. The reports are written first, since messages cannot be taken back.
    pub(crate) fn report(&self, outgoing: &Outgoing<'_>, outcome: &mut Outcome) {
        if let Some(valid) = &self.valid {
            valid.report(OutputRole::Valid, outgoing.valid.len(), outcome);
        }
        if let Some(rejects) = &self.rejects {
            rejects.report(OutputRole::Rejects, outgoing.rejects.len(), outcome);
        }
    }

    /// Sends the messages of a run on files. It waits as long for a full queue as for a lost connection.
    pub(crate) fn send_all(&mut self, outgoing: &mut Outgoing<'_>) -> Result<(), Error> {
        self.send(outgoing, &|queue, waited| waited < queue.reconnect_timeout())?;
        let Some(QueueOutput { queue, sent, .. }) = self.full_output() else { return Ok(()) };
        let (sent, waited) = (counted(*sent, "message"), queue.reconnect_timeout());
        Err(queue.error(format!("the queue took {sent}, and then stayed full for {waited:?}")))
    }

    /// The rejects go first, so that the next system has received nothing if they cannot be sent.
    pub(super) fn send(&mut self, outgoing: &mut Outgoing<'_>, keep_waiting: KeepWaiting<'_>) -> Result<(), Error> {
        if let Some(rejects) = &mut self.rejects {
            rejects.send(&mut outgoing.rejects, keep_waiting)?;
            if rejects.is_full {
                return Ok(());
            }
        }
        if let Some(valid) = &mut self.valid {
            valid.send(&mut outgoing.valid, keep_waiting)?;
        }
        Ok(())
    }

    /// Tries once to put a message on the reject queue, and returns whether the broker confirmed it.
    pub(super) fn try_reject(&mut self, delivery: &dyn Delivery, reasons: &str) -> bool {
        let Some(rejects) = &mut self.rejects else { return false };
        let mut outgoing = Outgoing::default();
        outgoing.add_reject(delivery, reasons);
        // The run is ending for another failure, which is the one to report.
        _ = rejects.producer.send(&mut outgoing.rejects, &mut |_| false);
        !outgoing.has_unsent_for(delivery)
    }

    /// The error for a stream that was stopped while it waited for a full queue, if it was.
    pub(super) fn full_queue_error(&self) -> Option<Error> {
        self.full_output().map(|output| output.queue.error(STOPPED_WHILE_FULL.to_owned()))
    }

    /// Says what a stream has sent.
    pub(super) fn report_stream(&self, outcome: &mut Outcome) {
        for (role, output) in [(OutputRole::Valid, &self.valid), (OutputRole::Rejects, &self.rejects)] {
            if let Some(output) = output {
                output.report(role, output.sent, outcome);
            }
        }
        let full = self.full_output();
        outcome.remarks.extend(full.map(|output| format!("{}: {STOPPED_WHILE_FULL}", output.queue.name())));
    }

    fn outputs(&self) -> impl Iterator<Item = &QueueOutput> {
        self.valid.iter().chain(&self.rejects)
    }

    fn full_output(&self) -> Option<&QueueOutput> {
        self.outputs().find(|output| output.is_full)
    }
}

impl QueueOutput {
    fn connect(queue: Box<dyn Queue>) -> Result<Self, Error> {
        Ok(Self { producer: queue.producer()?, queue, sent: 0, has_reported_full: false, is_full: false })
    }

    fn report(&self, role: OutputRole, count: usize, outcome: &mut Outcome) {
        let name = self.queue.name();
        outcome.remarks.push(format!("sent {} to {name}", counted(count, "message")));
        if count > 0 {
            outcome.outputs.push(Output::new(role, name, Medium::Queue, count as u64, Unit::Message));
        }
    }

    fn send(&mut self, messages: &mut [Message<'_>], keep_waiting: KeepWaiting<'_>) -> Result<(), Error> {
        self.producer.send(messages, &mut |waited| {
            // The summary would come too late to explain why the run has stalled.
            if !self.has_reported_full {
                self.has_reported_full = true;
                _ = writeln!(std::io::stderr(), "note: {} is full; waiting for room", self.queue.name());
            }
            keep_waiting(self.queue.as_ref(), waited)
        })?;
        let sent = messages.iter().filter(|message| message.is_sent).count();
        self.sent += sent;
        self.is_full = sent < messages.len();
        Ok(())
    }
}

//! Feeds a stream from a queue.
//!
//! A message is acknowledged only after the broker has confirmed all of its outputs. A crash therefore repeats
//! messages, and never loses one.

use std::io::Write;
use std::time::Duration;

use super::outgoing::Outgoing;
use super::queue_outputs::QueueOutputs;
use super::state::{Stream, StreamPlan};
use crate::connect::queue::{Consumer, Delivery, Queue, Release};
use crate::error::Error;
use crate::model::outcome::Outcome;
use crate::model::wording::counted;
use crate::output::StopRequest;

const NEAR_DELIVERY_LIMIT: &str =
    "its outputs could not be sent, and its queue was about to drop it after too many deliveries; send it again";

/// The queue that a flow reads, and when to stop.
pub(crate) struct QueueInput {
    pub queue: Box<dyn Queue>,
    /// The run ends when the queue has been empty for this long.
    pub idle: Option<Duration>,
    pub max_messages: u64,
    /// Findings and the summary call the input by this name.
    pub address: String,
}

pub(crate) fn stream_queue(
    plan: StreamPlan,
    input: &QueueInput,
    outputs: &mut QueueOutputs,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    Stream::run(plan, outcome, |stream| input.consume(stream, outputs))?;
    outputs.report_stream(outcome);
    Ok(())
}

impl QueueInput {
    fn consume(&self, stream: &mut Stream<'_>, outputs: &mut QueueOutputs) -> Result<(), Error> {
        let stop = StopRequest::listen();
        let mut consumer = self.queue.consumer()?;
        let mut acknowledged = 0;
        loop {
            let batch = consumer.receive(self.max_messages - acknowledged, self.idle, &|| stop.is_made())?;
            if batch.is_empty() {
                return Ok(());
            }
            let batch: Vec<&dyn Delivery> = batch.iter().map(Box::as_ref).collect();

            // If one message stops the run, the outputs of those before it are still sent.
            let (mut outgoing, mut verdicts) = (Outgoing::default(), Vec::new());
            let processing = (acknowledged + 1..).zip(&batch).try_for_each(|(number, &delivery)| {
                let processed = stream.process(number, delivery.body())?;
                outgoing.add(delivery, &processed, outputs.generates);
                verdicts.push(processed.verdict);
                Ok(())
            });
            let result = outputs.send(&mut outgoing, &|_, _| !stop.is_made()).and(processing);

            // A message is done when it is processed and all of its outputs are confirmed, even if others have failed.
            let (processed, unprocessed) = batch.split_at(verdicts.len());
            let (mut done, mut done_verdicts, mut unfinished) = (Vec::new(), Vec::new(), Vec::new());
            for (&delivery, verdict) in processed.iter().zip(verdicts) {
                if outgoing.has_unsent_for(delivery) {
                    unfinished.push(delivery);
                } else {
                    done.push(delivery);
                    done_verdicts.push(verdict);
                }
            }
            unfinished.extend(unprocessed);

            // If the acknowledgement is lost, the messages come again, and are counted then.
            if consumer.acknowledge(&done) {
                acknowledged += done.len() as u64;
                for verdict in done_verdicts {
                    stream.count(verdict);
                }
            }
            if result.is_err() || !unfinished.is_empty() {
                let release = self.release(consumer, &unfinished, outputs);
                return match outputs.full_queue_error() {
                    Some(error) if acknowledged == 0 || release.rescued > 0 => Err(error),
                    _ => result,
                };
            }
        }
    }

    /// Leaves the messages for a later run, and warns of those that are near the queue's delivery limit.
    fn release(
        &self,
        consumer: Box<dyn Consumer>,
        unfinished: &[&dyn Delivery],
        outputs: &mut QueueOutputs,
    ) -> Release {
        let release = consumer.release(unfinished, &mut |delivery| outputs.try_reject(delivery, NEAR_DELIVERY_LIMIT));
        let warn = |count: usize, consequence: &str| {
            if count > 0 {
                let (queue, messages) = (self.queue.name(), counted(count, "message"));
                _ = writeln!(std::io::stderr(), "warning: {queue} took no fresh copy of {messages}, {consequence}");
            }
        };
        warn(
            release.at_risk,
            "which it may drop at its delivery limit; mend the output before the next run, \
             and give this queue a dead-letter exchange",
        );
        warn(
            release.rescued,
            "which went to the rejects so as not to be dropped; mend the output, and send from there again",
        );
        release
    }
}

//! A flow's queues: their keys, the one that it takes messages from, and those that its outputs go to.
//!
//! A message is settled only after the broker has confirmed all of its outputs, so a crash repeats it and loses nothing.

use std::io::Write;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use super::letters::Post;
use super::messages::Stream;
use super::settings::Settings;
use super::spec::{QueueSpec, SourceSpec};
use crate::connect::environment::expanded;
use crate::connect::queue::{Broker, Consumer, Delivery, Letter, NotRenewed, Producer, Queue};
use crate::error::Error;
use crate::model::wording::counted;
use crate::output::{Held, Side, StopRequest};
use crate::yaml::{Located, ShortOr};

const USUAL_RECONNECT: Duration = Duration::from_secs(120);
const STOPPED_WHILE_FULL: &str = "it was full when the run was stopped, so the messages in hand were not sent to it";
const NEAR_DELIVERY_LIMIT: &str =
    "its outputs could not be sent, and its queue was about to drop it after too many deliveries; send it again";

pub(super) fn names_queue(source: &ShortOr<PathBuf, SourceSpec>) -> bool {
    matches!(source, ShortOr::Full(SourceSpec { queue: Some(_), .. }))
}

/// The queue that a flow reads, and when to stop.
pub(super) struct Inlet {
    pub queue: Queue,
    idle: Option<Duration>,
    max_messages: u64,
}

/// The queues that a flow writes to.
pub(super) struct Outlets {
    valid: Option<Outlet>,
    rejects: Option<Outlet>,
    /// The valid rows hold documents.
    generates: bool,
}

struct Outlet {
    queue: Queue,
    producer: Producer,
    sent: usize,
    /// The user has been told that the queue was full.
    was_full: bool,
    /// It was still full when the run ended.
    is_full: bool,
}

impl Settings<'_> {
    fn queue(&self, spec: &QueueSpec) -> Result<Queue, Error> {
        let url = &spec.queue;
        let mistake = |message: String| self.mistake(url.line, message);
        let address = spec.address.clone().filter(|address| !address.is_empty());
        let address =
            address.ok_or_else(|| mistake("queue is the broker's URL; name the queue with address".into()))?;
        let text =
            expanded(url, |name| std::env::var(name).ok()).map_err(|bad| mistake(format!("the queue's {bad}")))?;
        let reconnect = self.duration(spec.reconnect.as_ref())?.unwrap_or(USUAL_RECONNECT);
        Ok(Queue { broker: Broker::parse(&text).map_err(mistake)?, address, reconnect })
    }

    fn duration(&self, text: Option<&Located<String>>) -> Result<Option<Duration>, Error> {
        let Some(text) = text else { return Ok(None) };
        let in_seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = in_seconds.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
        let message = || format!("\"{}\" is no length of time; write it like 500ms, 30s or 5m", text.value);
        duration.map(Some).ok_or_else(|| self.mistake(text.line, message()))
    }

    /// None if the flow names no queue to read, or the options put something else in its place.
    pub(super) fn inlet(&self) -> Result<Option<Inlet>, Error> {
        let (spec, options) = (self.specs[0], self.options);
        let mut specs = Vec::new();
        if let Some(ShortOr::Full(queue)) = spec.input.as_deref() {
            specs.push(queue.clone());
        }
        for (name, source) in &spec.sources.0 {
            let ShortOr::Full(source) = source else { continue };
            let is_replaced = options.sources.iter().any(|(given, _)| *given == name.value);
            specs.extend(
                source.queue_spec().map_err(|problem| self.mistake(name.line, problem))?.filter(|_| !is_replaced),
            );
        }
        match &specs[..] {
            [] => Ok(None),
            [spec] => Ok(Some(Inlet {
                queue: self.queue(spec)?,
                idle: self.duration(spec.idle.as_ref())?,
                max_messages: spec.max_messages.map_or(u64::MAX, NonZeroU64::get),
            })),
            [_, second, ..] => Err(self.mistake(second.queue.line, "a flow reads one queue; run a flow for each")),
        }
    }

    /// The queue of this output, unless the options name another output.
    pub(super) fn output_queue(&self, side: Side) -> Option<QueueSpec> {
        let (spec, options) = (self.specs[self.specs.len() - 1], self.options);
        let (given, saved) = match side {
            Side::Valid => (&options.valid, spec.valid.as_ref().or(spec.output.valid.as_ref())),
            Side::Rejects => (&options.rejects, spec.rejects.as_ref().or(spec.output.rejects.as_ref())),
        };
        match &saved?.value {
            ShortOr::Full(place) if given.is_none() => place.queue_spec(),
            _ => None,
        }
    }

    /// Connects to the output queues, so that a wrong URL shows before any work is done.
    pub(super) fn outlets(&self, inlet: Option<&Inlet>) -> Result<Outlets, Error> {
        let queue = |side| {
            let Some(spec) = self.output_queue(side) else { return Ok(None) };
            let (queue, line) = (self.queue(&spec)?, spec.queue.line);
            if inlet.is_some_and(|inlet| inlet.queue.is_same_as(&queue)) {
                return Err(self.mistake(line, "this output is also the queue that is read; send it elsewhere"));
            }
            Ok(Some(queue))
        };
        let (valid, rejects) = (queue(Side::Valid)?, queue(Side::Rejects)?);
        if inlet.is_some() && (valid.is_none() || rejects.is_none()) {
            let message = "a message that is read leaves its queue, so valid and rejects must both be queues; \
                           write each as {queue: URL, address: NAME}";
            return Err(Error::Usage(message.to_owned()));
        }
        let open = |queue: Queue| {
            Producer::open(&queue).map(|producer| Outlet { queue, producer, sent: 0, was_full: false, is_full: false })
        };
        let generates = self.specs[0].template.is_some();
        Ok(Outlets { valid: valid.map(open).transpose()?, rejects: rejects.map(open).transpose()?, generates })
    }
}

impl Outlets {
    pub(super) fn has_any(&self) -> bool {
        self.valid.is_some() || self.rejects.is_some()
    }

    /// What [`Self::send_batch`] will have sent. The reports are written before, since messages cannot be taken back.
    pub(super) fn batch_remarks(&self, outputs: &[Held], passed: bool) -> Vec<String> {
        let post = Post::of_files(outputs, passed, self.generates);
        let sides = [(&self.valid, post.valid.len()), (&self.rejects, post.rejects.len())];
        sides.into_iter().filter_map(|(outlet, count)| Some(outlet.as_ref()?.remark(count))).collect()
    }

    /// Sends the outputs of a run on files. A full queue is waited for as long as a lost connection is.
    pub(super) fn send_batch(&mut self, outputs: &[Held], passed: bool) -> Result<(), Error> {
        self.send(&mut Post::of_files(outputs, passed, self.generates), &|queue, waited| waited < queue.reconnect)?;
        let Some(Outlet { queue, sent, .. }) = self.full() else { return Ok(()) };
        let (sent, waited) = (counted(*sent, "message"), queue.reconnect);
        Err(queue.error(format!("the queue took {sent}, and then stayed full for {waited:?}")))
    }

    /// The rejects go first: if they cannot be sent, the next system has got nothing yet.
    fn send(&mut self, post: &mut Post<'_>, waits: &dyn Fn(&Queue, Duration) -> bool) -> Result<(), Error> {
        for (outlet, letters) in [(&mut self.rejects, &mut post.rejects), (&mut self.valid, &mut post.valid)] {
            let Some(outlet) = outlet else { continue };
            outlet.send(letters, waits)?;
            if outlet.is_full {
                break;
            }
        }
        Ok(())
    }

    /// Tries once to put a message on the queue of the rejects, and says whether that is confirmed.
    fn reject(&mut self, delivery: &Delivery, reasons: &str) -> bool {
        let Some(outlet) = &mut self.rejects else { return false };
        let mut post = Post::default();
        post.add_reject(delivery, reasons);
        // The run is ending for another failure, which is the one to report.
        _ = outlet.producer.send(&mut post.rejects, &mut |_| false);
        post.unsent_causes().next().is_none()
    }

    fn full(&self) -> Option<&Outlet> {
        self.valid.iter().chain(&self.rejects).find(|outlet| outlet.is_full)
    }

    pub(super) fn remarks(&self) -> impl Iterator<Item = String> {
        let outlets = self.valid.iter().chain(&self.rejects);
        let sent = outlets.map(|outlet| outlet.remark(outlet.sent));
        sent.chain(self.full().map(|outlet| format!("{}: {STOPPED_WHILE_FULL}", outlet.queue.name())))
    }
}

impl Outlet {
    fn remark(&self, count: usize) -> String {
        format!("sent {} to {}", counted(count, "message"), self.queue.name())
    }

    fn send(&mut self, letters: &mut [Letter<'_>], waits: &dyn Fn(&Queue, Duration) -> bool) -> Result<(), Error> {
        self.producer.send(letters, &mut |waited| {
            // The summary comes too late to say why a run stands still.
            if !std::mem::replace(&mut self.was_full, true) {
                _ = writeln!(std::io::stderr(), "note: {} is full; waiting for room", self.queue.name());
            }
            waits(&self.queue, waited)
        })?;
        let sent = letters.iter().filter(|letter| letter.is_sent).count();
        (self.sent, self.is_full) = (self.sent + sent, sent < letters.len());
        Ok(())
    }
}

impl Inlet {
    /// Warns of the messages that their queue may drop. True if some went to the rejects for that reason.
    fn give_back(&self, consumer: Consumer, left: &[&Delivery], outlets: &mut Outlets) -> bool {
        let NotRenewed { released, moved } =
            consumer.give_back(left, &mut |delivery| outlets.reject(delivery, NEAR_DELIVERY_LIMIT));
        let warn = |count: usize, consequence: &str| {
            let (queue, messages) = (self.queue.name(), counted(count, "message"));
            if count > 0 {
                _ = writeln!(std::io::stderr(), "warning: {queue} took no fresh copy of {messages}, {consequence}");
            }
        };
        warn(
            released,
            "which it may drop at its delivery limit; mend the output before the next run, \
             and give this queue a dead-letter exchange",
        );
        warn(moved, "which went to the rejects so as not to be dropped; mend the output, and send from there again");
        moved > 0
    }

    pub(super) fn pump(&self, stream: &mut Stream<'_, '_>, outlets: &mut Outlets) -> Result<(), Error> {
        let stop = StopRequest::listen();
        let (mut consumer, mut settled) = (Consumer::open(&self.queue)?, 0);
        loop {
            let lot = consumer.receive(self.max_messages - settled, self.idle, &|| stop.is_made())?;
            if lot.is_empty() {
                return Ok(());
            }
            let (mut post, mut verdicts) = (Post::default(), Vec::new());
            let judged = (settled + 1..).zip(&lot).try_for_each(|(number, delivery)| {
                let judged = stream.judge(number, delivery.body())?;
                post.add(delivery, &judged, outlets.generates);
                verdicts.push(judged.verdict);
                Ok(())
            });
            let sent = outlets.send(&mut post, &|_, _| !stop.is_made()).and(judged);

            // A message is done when it is judged and all of its outputs are confirmed, even if others have failed.
            let is_done = |delivery: &&Delivery| !post.unsent_causes().any(|cause| std::ptr::eq(cause, *delivery));
            let (judged, unjudged) = lot.split_at(verdicts.len());
            let (done, mut left): (Vec<_>, Vec<_>) = judged.iter().partition(is_done);
            left.extend(unjudged);
            // A lot that comes again is counted then.
            if consumer.settle(&done) {
                settled += done.len() as u64;
                for (_, verdict) in judged.iter().zip(verdicts).filter(|(delivery, _)| is_done(delivery)) {
                    stream.count(verdict);
                }
            }
            if sent.is_err() || !left.is_empty() {
                let has_moved = self.give_back(consumer, &left, outlets);
                return match outlets.full() {
                    Some(Outlet { queue, .. }) if settled == 0 || has_moved => {
                        Err(queue.error(STOPPED_WHILE_FULL.to_owned()))
                    }
                    _ => sent,
                };
            }
        }
    }
}

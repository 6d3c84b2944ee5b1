//! The plans for a flow's queues: the one that it reads, and those that its outputs go to. Nothing here connects.

use std::num::NonZeroU64;
use std::time::Duration;

use super::settings::Settings;
use super::spec::QueueSpec;
use crate::connect::environment::expanded;
use crate::connect::queue::{self, Queue};
use crate::error::Error;
use crate::job::{QueueInput, QueueOutputsPlan};
use crate::output::Side;
use crate::yaml::{Located, ShortOr};

const DEFAULT_RECONNECT: Duration = Duration::from_secs(120);

/// Returns `None` if the flow names no queue to read, or if the options put a file in its place.
pub(super) fn queue_input(settings: &Settings<'_>) -> Result<Option<QueueInput>, Error> {
    let mut specs = Vec::new();
    if let Some(ShortOr::Full(queue)) = settings.spec().input.as_deref() {
        specs.push(queue.clone());
    }
    for (name, source) in &settings.spec().sources.0 {
        let ShortOr::Full(source) = source else { continue };
        let is_replaced = settings.options.sources.iter().any(|(given, _)| *given == name.value);
        if let Some(queue) = source.queue_spec().map_err(|problem| settings.mistake(name.line, problem))?
            && !is_replaced
        {
            specs.push(queue);
        }
    }
    match &specs[..] {
        [] => Ok(None),
        [spec] => Ok(Some(QueueInput {
            queue: resolve(spec, settings)?,
            idle: duration(spec.idle.as_ref(), settings)?,
            max_messages: spec.max_messages.map_or(u64::MAX, NonZeroU64::get),
            address: address(spec, settings)?,
        })),
        [_, second, ..] => Err(settings.mistake(second.queue.line, "a flow reads one queue; run a flow for each")),
    }
}

pub(super) fn queue_outputs(settings: &Settings<'_>, input: Option<&QueueInput>) -> Result<QueueOutputsPlan, Error> {
    let output = |side| {
        let Some(spec) = settings.output_queue(side) else { return Ok(None) };
        if settings.options.limit.is_some() {
            return Ok(None);
        }
        let queue = resolve(&spec, settings)?;
        if input.is_some_and(|input| input.queue.canonical_name() == queue.canonical_name()) {
            let message = "this output is also the queue that is read; send it elsewhere";
            return Err(settings.mistake(spec.queue.line, message));
        }
        Ok(Some(queue))
    };
    let (valid, rejects) = (output(Side::Valid)?, output(Side::Rejects)?);
    if input.is_some() && (valid.is_none() || rejects.is_none()) {
        let message = "a message that is read leaves its queue, so valid and rejects must both be queues; \
                       write each as {queue: URL, address: NAME}";
        return Err(Error::Usage(message.to_owned()));
    }
    Ok(QueueOutputsPlan { valid, rejects, generates: settings.spec().template.is_some() })
}

fn resolve(spec: &QueueSpec, settings: &Settings<'_>) -> Result<Box<dyn Queue>, Error> {
    let mistake = |message: String| settings.mistake(spec.queue.line, message);
    let address = address(spec, settings)?;
    let url =
        expanded(&spec.queue, |name| std::env::var(name).ok()).map_err(|bad| mistake(format!("the queue's {bad}")))?;
    let reconnect = duration(spec.reconnect.as_ref(), settings)?.unwrap_or(DEFAULT_RECONNECT);
    queue::from_url(&url, address, reconnect).map_err(mistake)
}

fn address(spec: &QueueSpec, settings: &Settings<'_>) -> Result<String, Error> {
    match &spec.address {
        Some(address) if !address.is_empty() => Ok(address.clone()),
        _ => Err(settings.mistake(spec.queue.line, "queue is the broker's URL; name the queue with address")),
    }
}

/// Reads a number of seconds, or a duration with its unit.
fn duration(text: Option<&Located<String>>, settings: &Settings<'_>) -> Result<Option<Duration>, Error> {
    let Some(text) = text else { return Ok(None) };
    let in_seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = in_seconds.or_else(|| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    let message = || format!("\"{}\" is no length of time; write it like 500ms, 30s or 5m", text.value);
    duration.map(Some).ok_or_else(|| settings.mistake(text.line, message()))
}

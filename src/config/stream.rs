//! The plan for a flow whose input is a stream of messages: the lines of standard input, or a queue.

use std::path::{Path, PathBuf};

use super::checks::CheckRequest;
use super::redact::redacted;
use super::settings::Settings;
use super::sources::run_plan;
use super::spec::SourceSpec;
use crate::error::Error;
use crate::generate::JoinKind;
use crate::input::xslt::Loader;
use crate::job::{MessagePlan, RunPlan, STDIO_NAME, StreamPlan};
use crate::yaml::ShortOr;

/// Findings show `name` in place of a file name. The files that the plan is made from are added to `read`.
pub(super) fn stream_plan(
    settings: &Settings<'_>,
    request: &CheckRequest,
    name: &str,
    read: &mut Vec<PathBuf>,
) -> Result<StreamPlan, Error> {
    settings.ensure_options_fit_messages()?;
    let spec = settings.spec();
    let refuse = |message: &str| Err(Error::Usage(message.to_owned()));
    let each_message = if let Some(template) = &spec.template {
        let plan = run_plan(settings, template, read)?;
        MessagePlan::Generate { source: streamed_source(&plan, settings)?, plan: plan.into() }
    } else if !spec.checks.is_empty() || !spec.tables.0.is_empty() || request.extracts {
        return refuse("messages get one check; leave out checks and tables");
    } else if spec.when.is_some() || spec.expect.is_some() {
        return refuse("when and expect are for files, not for messages; leave them out");
    } else if request.named.iter().any(|file| file != Path::new(STDIO_NAME)) {
        return refuse("the messages are the input; name no files");
    } else if settings.streams() && settings.column().is_none() {
        return refuse("each line is a JSON row; name the key of its XML with --column");
    } else {
        MessagePlan::Check(request.plan(settings, Vec::new(), true, &mut Loader::default(), read)?.into())
    };
    let has_fixed_time = settings.options.now.is_some() || spec.now.is_some();
    Ok(StreamPlan {
        name: name.into(),
        each_message,
        now: has_fixed_time.then_some(settings.now),
        redact: if settings.redacts() { Some(redacted) } else { None },
        allow_empty: settings.tolerance().allow_empty,
    })
}

/// The index of the source whose rows the messages hold. It is the only source that is not a lookup.
fn streamed_source(plan: &RunPlan, settings: &Settings<'_>) -> Result<usize, Error> {
    let is_lookup = |index: usize| plan.sources[index].join.as_ref().is_some_and(|join| join.kind == JoinKind::Lookup);
    let mut specs = settings.spec().sources.0.iter();
    if let Some(queue) = specs.rposition(|(_, spec)| matches!(spec, ShortOr::Full(SourceSpec { queue: Some(_), .. })))
        && is_lookup(queue)
    {
        return Err(settings.mistake(plan.sources[queue].name.line, "a queue cannot be a lookup"));
    }
    let candidates: Vec<usize> = (0..plan.sources.len()).filter(|&index| !is_lookup(index)).collect();
    if let [only] = candidates[..] {
        return Ok(only);
    }
    let line = candidates.get(1).map_or(1, |&second| plan.sources[second].name.line);
    let message = "messages are the rows of one source, and any other must be a lookup; \
                   join the tables first, and send the rows that belong together as one list";
    Err(settings.mistake(line, message))
}

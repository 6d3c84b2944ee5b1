//! Reads what libxslt prints, which is the only form in which it gives errors and messages.

use std::sync::LazyLock;

use regex::Regex;

use super::{EngineError, one_line};

/// The line that libxslt puts before each error.
static HEADING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:compilation |runtime )?error)(?:: (?:file (\S+)(?: line (\d+))? ?)?(?:element \S+)?)?$").ok()
});

/// These are put around the content of each `xsl:message`, to tell it from errors. XML can hold neither.
pub(super) const MESSAGE_START: &str = "\x02";
pub(super) const MESSAGE_END: &str = "\x03";

pub(super) struct Log {
    /// The first error. Those after it follow from it.
    pub error: Option<EngineError>,
    pub messages: Vec<String>,
}

impl Log {
    pub(super) fn read(mut text: &str) -> Self {
        let mut messages = Vec::new();
        let mut errors = String::new();
        while let Some((before, rest)) = text.split_once(MESSAGE_START) {
            let (message, after) = rest.split_once(MESSAGE_END).unwrap_or((rest, ""));
            errors.push_str(before);
            messages.push(one_line(message));
            text = after;
        }
        errors.push_str(text);
        Self { error: first_error(&errors), messages }
    }
}

fn first_error(errors: &str) -> Option<EngineError> {
    let mut lines = errors.lines().filter(|line| !line.trim().is_empty());
    let first = lines.clone().next()?;
    let mut causes = Vec::new();
    while let Some(line) = lines.next() {
        if let Some(heading) = HEADING.as_ref().and_then(|heading| heading.captures(line)) {
            let place = heading.get(1).zip(heading.get(2).and_then(|line| line.as_str().parse().ok()));
            let message = explained(lines.next().unwrap_or_default(), &causes);
            return Some(EngineError { place: place.map(|(url, line)| (url.as_str().to_owned(), line)), message });
        }
        causes.extend(["XPath error : ", "xmlXPathCompOpEval: "].iter().find_map(|lead| line.strip_prefix(lead)));
    }
    // An error in a test, a pattern or a sort key gets no heading.
    Some(EngineError { place: None, message: one_line(causes.first().unwrap_or(&first)) })
}

/// Rewords an error for the user, and adds the XPath error that was logged before it.
fn explained(error: &str, causes: &[&str]) -> String {
    if error.ends_with("refused") {
        return "a stylesheet cannot write files".to_owned();
    }
    // libxslt often starts with the name of one of its own functions.
    let is_function_name = |name: &str| name.starts_with("xslt") && name.chars().all(char::is_alphanumeric);
    let error = error.split_once(':').filter(|(name, _)| is_function_name(name.trim())).map_or(error, |(_, rest)| rest);
    let error = one_line(error.trim_end_matches('.'));
    causes.first().map_or_else(|| error.clone(), |cause| format!("{error} ({})", one_line(cause)))
}

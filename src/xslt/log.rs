//! Reads what libxslt prints, which is the only form in which it gives errors and messages.

use std::sync::LazyLock;

use regex::Regex;

use super::{Trouble, one_line};

/// The line that libxslt puts before each error.
static HEADING: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:(?:compilation |runtime )?error)(?:: (?:file (\S+)(?: line (\d+))? ?)?(?:element \S+)?)?$").ok()
});

pub(super) struct Log {
    /// The first error. Those after it follow from it.
    pub trouble: Option<Trouble>,
    /// What was printed before it.
    pub messages: Vec<String>,
}

impl Log {
    pub(super) fn read(text: &str) -> Self {
        let (mut messages, mut causes) = (Vec::<String>::new(), Vec::new());
        let mut lines = text.lines().filter(|line| !line.trim().is_empty());
        while let Some(line) = lines.next() {
            if let Some(heading) = HEADING.as_ref().and_then(|heading| heading.captures(line)) {
                let place = heading.get(1).zip(heading.get(2).and_then(|line| line.as_str().parse().ok()));
                let message = explained(lines.next().unwrap_or_default(), &causes);
                let place = place.map(|(url, line)| (url.as_str().to_owned(), line));
                return Self { trouble: Some(Trouble { place, message }), messages };
            }
            if let Some(cause) =
                ["XPath error : ", "xmlXPathCompOpEval: "].iter().find_map(|lead| line.strip_prefix(lead))
            {
                causes.push(cause);
            } else if !causes.is_empty() {
                // The expression again, with a mark under it.
            } else if let Some(last) = messages.last_mut().filter(|_| line.starts_with([' ', '\t'])) {
                last.extend([" ", &one_line(line)]);
            } else {
                messages.push(one_line(line));
            }
        }
        // An error in a test, a pattern or a sort key gets no heading.
        Self { trouble: causes.first().map(|cause| Trouble { place: None, message: one_line(cause) }), messages }
    }
}

/// The error in words for a user, with what XPath said before it.
fn explained(error: &str, causes: &[&str]) -> String {
    if error.ends_with("refused") {
        return "a stylesheet cannot write files".to_owned();
    }
    // libxslt often starts with the name of one of its own functions.
    let is_own = |name: &str| name.starts_with("xslt") && name.chars().all(char::is_alphanumeric);
    let error = error.split_once(':').filter(|(name, _)| is_own(name.trim())).map_or(error, |(_, rest)| rest);
    let error = one_line(error.trim_end_matches('.'));
    causes.first().map_or_else(|| error.clone(), |cause| format!("{error} ({})", one_line(cause)))
}

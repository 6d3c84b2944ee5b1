//! Keeps passwords out of what is printed.

use std::borrow::Cow;

use regex::Regex;

/// Masks passwords, since an error can repeat a URL that was given where a file name was expected.
pub(super) fn hidden(message: &str) -> Cow<'_, str> {
    let password = Regex::new(
        r"(:/+[^\s:/@]*:)\S+(@)|([?&]password=)\S+|((?i);\s*(?:pwd|password)\s*=)(?:\{(?:[^}]|\}\})*\}|[^;\s]+)",
    );
    password.map_or(message.into(), |password| password.replace_all(message, "$1$3$4***$2"))
}

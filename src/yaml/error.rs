//! A problem in a YAML text, before the name of its file is added.

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct YamlError {
    pub line: Option<u64>,
    pub message: String,
    /// Whether the message suggests a known word in place of a mistyped one.
    pub suggests_word: bool,
}

impl YamlError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), suggests_word: false }
    }

    pub(super) fn at(line: u64, message: impl Into<String>) -> Self {
        Self::new(message).or_at(line)
    }

    /// Sets the line unless there is one already, so that the error points at the innermost value.
    pub(super) fn or_at(self, line: u64) -> Self {
        Self { line: self.line.or(Some(line)), ..self }
    }
}

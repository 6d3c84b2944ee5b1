//! Why a run could not be done. Bad data is a [`Finding`](crate::Finding) instead, and the run goes on.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};

use crate::model::message::{Arguments, Message};
use crate::model::outcome::Outcome;
use crate::model::wording::{counted, listed};

/// A reason why a run could not be done. Earlier outputs are untouched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The settings contradict each other or lack something.
    #[error("{0}")]
    Usage(String),
    /// A mistake in a flow file.
    #[error("{0}")]
    Flow(Mistake),
    /// A mistake in a template.
    #[error("{0}")]
    Template(Mistake),
    /// A mistake in a rules file.
    #[error("{0}")]
    Rules(Mistake),
    /// A schema, a catalog or the lock file that cannot be loaded.
    #[error("{0}")]
    Schema(Mistake),
    /// A stylesheet that cannot be loaded or run.
    #[error("{0}")]
    Stylesheet(Mistake),
    /// A table that cannot be read as rows.
    #[error("{0}")]
    Source(Mistake),
    /// An output that must not be written, such as one that is also an input.
    #[error("{0}")]
    Output(Mistake),
    /// A database that cannot be reached, or that refuses a query or a load.
    #[error("{0}")]
    Database(Mistake),
    /// A queue could not be reached, or refused a message.
    #[error("queue {queue}: {message}")]
    Queue {
        /// Its address and its broker, without the password.
        queue: String,
        /// What happened.
        message: String,
    },
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// A file changed while the run read it, so what was checked may not be what it holds.
    #[error("{} changed during the run, so no output is written; run again when it is complete", path.display())]
    Changed {
        /// The file.
        path: PathBuf,
    },
    /// Some of several files could not be read. The others were checked all the same.
    #[error("cannot read {}; the other files were checked, and no output is written", listed(files))]
    Unread {
        /// Their names.
        files: Vec<String>,
        /// What was found, with a finding for each file that could not be read.
        outcome: Box<Outcome>,
    },
    /// Some documents name a schema that cannot be found or compiled. The others were checked all the same.
    #[error("cannot validate {}, and no output is written: {reason}", listed(files))]
    NamedSchema {
        /// Their names.
        files: Vec<String>,
        /// What is wrong for the first of them, and what to do.
        reason: String,
        /// What was found, with a finding for each of these files.
        outcome: Box<Outcome>,
    },
    /// Some schemas could not be downloaded or loaded, each for the reason given.
    #[error("nothing is written, since {} failed: {}", counted(.0.len(), "schema"), .0.join("; and "))]
    Fetch(Vec<String>),
    /// A file could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    /// For `map_err` on a read of `path`.
    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    /// For `map_err` on a write to `path`.
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Self + '_ {
        move |source| Self::Write { path: path.to_owned(), source }
    }
}

/// What is wrong in a file, and where.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mistake {
    /// The file to fix.
    pub file: PathBuf,
    /// The line, counted from 1, unless the whole file is meant.
    pub line: Option<u64>,
    /// What was found and what to do.
    pub message: String,
    /// The typed arguments of the message. They are boxed to keep every `Result` small.
    arguments: Box<Arguments>,
}

impl Mistake {
    pub(crate) fn new(file: &Path, line: Option<u64>, message: impl Into<Message>) -> Self {
        let (message, arguments) = message.into().into_parts();
        Self { file: file.to_owned(), line, message, arguments: Box::new(arguments) }
    }

    pub(crate) fn at(file: &Path, line: u64, message: impl Into<Message>) -> Self {
        Self::new(file, Some(line), message)
    }

    pub(crate) fn in_file(file: &Path, message: impl Into<Message>) -> Self {
        Self::new(file, None, message)
    }

    /// The message with its arguments.
    pub(crate) fn typed_message(&self) -> Message {
        self.arguments.with_text(&self.message)
    }

    pub(crate) fn set_message(&mut self, message: Message) {
        (self.message, *self.arguments) = message.into_parts();
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(out, "{}:{line}: {}", self.file.display(), self.message),
            None => write!(out, "{}: {}", self.file.display(), self.message),
        }
    }
}

/// The message for something that needs a Cargo feature which is off.
#[cfg(not(all(feature = "odbc", feature = "parquet", feature = "postgres", feature = "sqlite")))]
pub(crate) fn lacking(feature: &str) -> String {
    format!("this build of xmlgate lacks the Cargo feature {feature}; install it with --features {feature}")
}

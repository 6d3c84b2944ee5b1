//! The checks of YAML rules. Each file has one check's settings, load-time errors, test and messages.

mod assert;
mod checksum;
mod equals;
mod kind;
mod length;
mod one_of;
mod range;
mod refers_to;
mod regex;
mod required;
mod unique;

pub(crate) use equals::shaped_like;

pub(super) use assert::Assert;
pub(super) use checksum::Checksum;
pub(super) use equals::Equals;
pub(super) use kind::Kind;
pub(super) use length::{Length, LengthBounds, Unit};
pub(super) use one_of::{CodeFile, OneOf};
pub(super) use range::{Range, RangeBounds};
pub(super) use refers_to::RefersTo;
pub(super) use regex::Matches;
pub(super) use required::{Required, StepsOutside};
pub(super) use unique::{Scope, Unique, Uniqueness};

use crate::model::message::Message;
use crate::xpath::Env;

/// A check that needs nothing but a value's text.
#[derive(Clone)]
pub(super) enum ValueCheck {
    Length(Length),
    Regex(Matches),
    OneOf(OneOf),
    Kind(Kind),
    Range(Range),
    Checksum(Checksum),
}

impl ValueCheck {
    /// What is wrong with the value, in words that follow `is "value"`.
    #[inline]
    pub(super) fn problem(&mut self, value: &str, env: &Env<'_>) -> Option<Message> {
        match self {
            Self::Length(length) => length.problem(value),
            Self::Regex(regex) => regex.problem(value),
            Self::OneOf(codes) => codes.problem(value),
            Self::Kind(kind) => kind.problem(value),
            Self::Range(range) => range.problem(value, env),
            Self::Checksum(checksum) => checksum.problem(value),
        }
    }
}

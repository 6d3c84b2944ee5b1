//! The checks, a file for each: its settings, its mistakes, its verdict and its wording.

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
pub(super) use length::{LengthBounds, Unit};
pub(super) use one_of::CodeFile;
pub(super) use range::RangeBounds;
pub(super) use refers_to::RefersTo;
pub(super) use required::{Required, StepsOutside};
pub(super) use unique::{Scope, Unique, Uniqueness};

use super::load::Loader;
use super::settings::RuleSettings;
use crate::error::Error;
use crate::model::message::Message;
use crate::xpath::Env;
use crate::yaml::Located;

/// A check that needs nothing but a value's text.
#[derive(Clone)]
pub(super) enum ValueCheck {
    Length(length::Length),
    Regex(regex::Matches),
    OneOf(one_of::OneOf),
    Kind(kind::Kind),
    Range(range::Range),
    Checksum(Checksum),
}

impl ValueCheck {
    pub(super) fn all_of(rule: &RuleSettings, loader: &mut Loader<'_>) -> Result<Vec<Self>, Error> {
        fn compiled<S, C>(
            settings: &Option<Located<S>>,
            loader: &Loader<'_>,
            compile: impl FnOnce(&S) -> Result<C, String>,
        ) -> Result<Option<C>, Error> {
            let placed =
                |settings: &Located<S>| compile(settings).map_err(|message| loader.mistake(settings.line, message));
            settings.as_ref().map(placed).transpose()
        }
        let (unit, format) = (rule.unit.as_deref().copied(), rule.format.as_deref().cloned());
        let kind = compiled(&rule.kind, loader, |&kind| kind::Kind::compile(kind, format))?;
        let checks = [
            compiled(&rule.length, loader, |length| length::Length::compile(length, unit))?.map(Self::Length),
            compiled(&rule.regex, loader, |regex| regex::Matches::compile(regex))?.map(Self::Regex),
            rule.one_of.as_ref().map(|codes| one_of::OneOf::compile(codes, loader)).transpose()?.map(Self::OneOf),
            kind.clone().map(Self::Kind),
            compiled(&rule.range, loader, |bounds| range::Range::compile(bounds, kind))?.map(Self::Range),
            rule.checksum.map(Self::Checksum),
        ];
        Ok(checks.into_iter().flatten().collect())
    }

    /// What is wrong with the value, in words that follow `is "value"`.
    #[inline]
    pub(super) fn complaint(&mut self, value: &str, env: &Env<'_>) -> Option<Message> {
        match self {
            Self::Length(length) => length.complaint(value),
            Self::Regex(regex) => regex.complaint(value),
            Self::OneOf(codes) => codes.complaint(value),
            Self::Kind(kind) => kind.complaint(value),
            Self::Range(range) => range.complaint(value, env),
            Self::Checksum(checksum) => checksum.complaint(value),
        }
    }
}

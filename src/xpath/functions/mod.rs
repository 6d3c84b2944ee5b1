//! The built-in functions, a file for each family.

mod aggregates;
mod call;
mod code_list;
mod dates;
mod digests;
mod files;
mod format_date;
mod format_number;
pub(super) mod keys;
mod nodes;
mod numbers;
mod regex;
pub(super) mod schema;
mod sequences;
mod strings;
mod transliterate;
mod uris;
pub(super) mod xslt;

pub(super) use call::Call;
pub(super) use code_list::CodeList;
pub(super) use digests::algorithm_named;
pub(super) use files::ONLY_IN_TEMPLATES;
pub(super) use regex::Regex;
pub(super) use strings::upper_case;
pub(super) use transliterate::CharacterSet;

use super::Item;
use super::error::Outcome;
use super::value::Type;
use crate::model::wording::did_you_mean;

const FAMILIES: &[&[Function]] = &[
    aggregates::FUNCTIONS,
    dates::FUNCTIONS,
    digests::FUNCTIONS,
    files::FUNCTIONS,
    format_date::FUNCTIONS,
    format_number::FUNCTIONS,
    nodes::FUNCTIONS,
    numbers::FUNCTIONS,
    regex::FUNCTIONS,
    sequences::FUNCTIONS,
    strings::FUNCTIONS,
    transliterate::FUNCTIONS,
    uris::FUNCTIONS,
];

/// Names from spreadsheets and SQL, and what to write for them.
const FOREIGN_NAMES: [(&str, &str); 16] = [
    ("len", "string-length"),
    ("length", "string-length"),
    ("upper", "upper-case"),
    ("lower", "lower-case"),
    ("trim", "normalize-space"),
    ("substr", "substring"),
    ("left", "substring"),
    ("mid", "substring"),
    ("split", "tokenize"),
    ("join", "string-join"),
    ("today", "current-date"),
    ("now", "current-dateTime"),
    ("average", "avg"),
    ("distinct", "distinct-values"),
    ("year", "year-from-date"),
    ("month", "month-from-date"),
];

#[derive(Debug)]
pub(super) struct Function {
    pub name: &'static str,
    /// The numbers of arguments that it takes.
    pub least: usize,
    pub most: usize,
    pub result_kind: ResultKind,
    pub reads: Reads,
    pub body: Body,
}

type OneBody = for<'a> fn(&Call<'_, 'a>) -> Outcome<Option<Item<'a>>>;
type ManyBody = for<'a> fn(&Call<'_, 'a>, &mut Vec<Item<'a>>) -> Outcome<()>;

#[derive(Debug, Clone, Copy)]
pub(super) enum Body {
    /// Gives one item or none.
    One(OneBody),
    Many(ManyBody),
}

/// What the compiler may assume of a result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ResultKind {
    Atomic,
    /// Atomic values that are not numbers, so as a predicate it picks no position.
    NoNumber,
    /// Some of the items that it is given.
    Items,
    /// Nodes from anywhere.
    Nodes,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    Arguments,
    /// The last argument is `.` when it is left out.
    ContextByDefault,
    /// The position or the size of the focus.
    Position,
    /// The current time, or its time zone.
    Clock,
    /// The second argument is a regular expression, and the last possible one has its flags.
    Regex,
    /// The file that its argument names.
    File,
}

impl Function {
    const fn one(name: &'static str, least: usize, most: usize, result_kind: ResultKind, body: OneBody) -> Self {
        Self { name, least, most, result_kind, reads: Reads::Arguments, body: Body::One(body) }
    }

    const fn many(name: &'static str, least: usize, most: usize, result_kind: ResultKind, body: ManyBody) -> Self {
        Self { name, least, most, result_kind, reads: Reads::Arguments, body: Body::Many(body) }
    }

    const fn reading(self, reads: Reads) -> Self {
        Self { reads, ..self }
    }

    pub(super) fn all() -> impl Iterator<Item = &'static Self> {
        FAMILIES.iter().copied().flatten()
    }

    pub(super) fn named(name: &str) -> Option<&'static Self> {
        Self::all().find(|function| function.name == name)
    }

    /// What `||` calls.
    pub(super) fn concat() -> &'static Self {
        &strings::CONCAT
    }

    /// The end of the message about an unknown function.
    pub(super) fn suggestion(typed: &str) -> String {
        let foreign = FOREIGN_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(typed)).map(|(_, own)| *own);
        match foreign.or_else(|| Type::named(typed).map(Type::name)) {
            Some(name) => format!("; did you mean \"{name}\"?"),
            None => did_you_mean(typed, Self::all().map(|function| function.name)),
        }
    }
}

/// The result of a function that gives one item.
fn single<'a>(item: impl Into<Item<'a>>) -> Outcome<Option<Item<'a>>> {
    Ok(Some(item.into()))
}

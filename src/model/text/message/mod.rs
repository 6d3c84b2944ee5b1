//! A message is a kind with typed arguments, so that nothing has to read its English.
//!
//! Each check builds its message with [`message!`]. A message stores its text, and the range and role of each argument
//! that is more than plain words. That takes one allocation, and packs as compactly as a string. Redaction, causes and
//! fingerprints use those ranges. A message does not implement `Display`, so `format!` cannot lose them by accident.

mod masking;
mod stored;
#[cfg(test)]
mod tests;

use std::fmt::{Display, Write};
use std::ops::{Add, Range};

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::model::wording::{LISTED_CHOICES, SUGGESTION, choices_after, nearest, push_quoted};
pub(crate) use stored::Arguments;

/// Makes a [`Message`] from its kind, which has a `{}` for each argument. An argument is another message, such as
/// [`Message::value`], or anything with `Display` that is no data.
macro_rules! message {
    ($kind:literal $(, $argument:expr)* $(,)?) => {{
        const { $crate::model::message::check_kind($kind, <[&str]>::len(&[$(stringify!($argument)),*])) };
        $crate::model::message::Message::new($kind, &[$(&$argument),*])
    }};
}
pub(crate) use message;

/// Stops the build unless `kind` has a `{}` for each argument, and no other brace.
pub(crate) const fn check_kind(kind: &str, mut arguments: usize) {
    let mut rest = kind.as_bytes();
    while let [first, after @ ..] = rest {
        if *first == b'{' {
            assert!(matches!(after, [b'}', ..]), "a message takes only empty braces");
            arguments -= 1;
        }
        rest = after;
    }
    assert!(arguments == 0, "a message has more arguments than braces");
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Message {
    text: String,
    /// In the order of the text.
    spans: Spans,
}

type Spans = SmallVec<[Span; 2]>;

/// Where an argument lies in the text. The span of a quoted argument excludes the quotes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Span {
    role: Role,
    start: u32,
    end: u32,
}

impl Span {
    fn new(role: Role, range: Range<usize>) -> Self {
        Self { role, start: range.start as u32, end: range.end as u32 }
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// What an argument is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Role {
    /// A data value in our quotes.
    Value,
    /// Data that is masked exactly where it lies, such as a value in an authored message.
    Data,
    /// The choice that a value may be a typing error for. It is masked. It is not part of the kind, since only some
    /// values get a suggestion.
    Suggestion,
    /// Text with quotes that are not ours, such as an expression or a database's error. They may hold data.
    Foreign,
    /// Several values and the words between them, which the first release masked as one. Only fingerprints use it.
    Joined,
    /// The list of a table's columns. In a table that lacks its header, that is a row of data.
    Columns,
    /// The name of a column that was not found.
    UnknownColumn,
    /// A file in which that column was looked for.
    SearchedFile,
}

pub(crate) trait Argument {
    fn add_to(&self, message: &mut Message);
}

impl<T: Display> Argument for T {
    fn add_to(&self, message: &mut Message) {
        let start = message.text.len();
        _ = write!(message.text, "{self}");
        message.mark_foreign_quotes(start);
    }
}

impl Argument for Message {
    fn add_to(&self, message: &mut Message) {
        let offset = message.text.len() as u32;
        message.text.push_str(&self.text);
        let moved = |span: &Span| Span { start: offset + span.start, end: offset + span.end, ..*span };
        message.spans.extend(self.spans.iter().map(moved));
    }
}

impl Argument for &Message {
    fn add_to(&self, message: &mut Message) {
        Message::add_to(self, message);
    }
}

/// Makes a message from a text whose arguments are not known.
impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        let mut message = Self { text: text.into(), spans: Spans::new() };
        message.mark_foreign_quotes(0);
        message
    }
}

impl<T: Argument> Add<T> for Message {
    type Output = Self;

    fn add(mut self, ending: T) -> Self {
        self.push(ending);
        self
    }
}

impl Message {
    /// Use [`message!`], which checks the number of arguments when it is compiled.
    pub(crate) fn new(kind: &'static str, arguments: &[&dyn Argument]) -> Self {
        const USUAL_ARGUMENT_BYTES: usize = 24;
        let text = String::with_capacity(kind.len() + arguments.len() * USUAL_ARGUMENT_BYTES);
        let mut message = Self { text, spans: Spans::new() };
        let mut rest = kind;
        for argument in arguments {
            let (words, after) = rest.split_once('{').expect("the macro has counted the braces");
            message.text.push_str(words);
            argument.add_to(&mut message);
            rest = &after[1..];
        }
        message.text.push_str(rest);
        message
    }

    /// A data value: in double quotes, cut short, with nothing that a terminal would obey.
    pub(crate) fn value(value: &str) -> Self {
        let mut message = Self::default();
        push_quoted(&mut message.text, value);
        message.spans.push(Span::new(Role::Value, 1..message.text.len() - 1));
        message
    }

    /// `"a", "b"`, cut short when the list is long.
    pub(crate) fn values(values: &[&str]) -> Self {
        Self::listed(values.iter().map(|value| Self::value(value)))
    }

    /// `a, b, c`, cut short when the list is long.
    pub(crate) fn listed(mut items: impl Iterator<Item = Self>) -> Self {
        let shown = Self::joined(items.by_ref().take(LISTED_CHOICES), ", ");
        match items.count() {
            0 => shown,
            more => message!("{} and {} more", shown, more),
        }
    }

    pub(crate) fn joined(items: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        items.into_iter().reduce(|joined, item| joined + separator + item).unwrap_or_default()
    }

    /// `; did you mean "x"?`, or nothing when no choice is near.
    pub(crate) fn did_you_mean<'a>(typed: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        nearest(typed, choices).map(Self::suggesting).unwrap_or_default()
    }

    pub(crate) fn suggesting(choice: &str) -> Self {
        let [before, after] = SUGGESTION;
        let mut message = Self::authored(before) + Self::argument(Role::Suggestion, choice);
        message.push_authored(after);
        message
    }

    /// The near miss if there is one, else all the choices after `label`.
    pub(crate) fn suggestion<'a>(typed: &str, label: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        let choices: Vec<&str> = choices.into_iter().collect();
        match Self::did_you_mean(typed, choices.iter().copied()) {
            near if near.is_empty() => choices_after(label, &choices).into(),
            near => near,
        }
    }

    /// What to say after an unknown column: the near miss if there is one, else all the columns.
    pub(crate) fn column_suggestion<'a>(typed: &str, columns: impl IntoIterator<Item = &'a str>) -> Self {
        let columns: Vec<&str> = columns.into_iter().collect();
        match Self::did_you_mean(typed, columns.iter().copied()) {
            near if near.is_empty() => Self::argument(Role::Columns, &choices_after("the columns are", &columns)),
            near => near,
        }
    }

    pub(crate) fn argument(role: Role, text: &str) -> Self {
        let mut message = Self::from(text);
        message.spans.insert(0, Span::new(role, 0..text.len()));
        message
    }

    /// An argument that is shown whole, in quotes, and masked as a value is.
    pub(crate) fn quoted_argument(role: Role, text: &str) -> Self {
        let mut message = message!("\"{}\"", Self::argument(role, text));
        message.spans.push(Span::new(Role::Value, 1..1 + text.len()));
        message
    }

    /// Words that hold no data, whatever quotes they have, such as those of a rule's author.
    pub(crate) fn authored(words: impl Into<String>) -> Self {
        Self { text: words.into(), spans: Spans::new() }
    }

    pub(crate) fn push(&mut self, argument: impl Argument) {
        argument.add_to(self);
    }

    /// Appends words that contain no data. See [`Self::authored`].
    pub(crate) fn push_authored(&mut self, words: &str) {
        self.text.push_str(words);
    }

    /// Appends data without quotes. It must contain nothing unprintable except white space. Outer white space is not
    /// masked.
    pub(crate) fn push_data(&mut self, data: &str) {
        let start = self.text.len() + data.len() - data.trim_start().len();
        let length = data.trim().len();
        self.text.push_str(data);
        if length > 0 {
            self.spans.push(Span::new(Role::Data, start..start + length));
        }
    }

    fn mark_foreign_quotes(&mut self, start: usize) {
        if self.text[start..].contains('"') {
            self.spans.push(Span::new(Role::Foreign, start..self.text.len()));
        }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn into_text(self) -> String {
        self.text
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub(crate) fn arguments(&self, role: Role) -> impl Iterator<Item = &str> {
        self.spans.iter().filter(move |span| span.role == role).map(|span| &self.text[span.range()])
    }

    /// What follows its first argument, if that is this value.
    pub(crate) fn after_value(&self, value: &str) -> Option<Self> {
        let (first, others) = self.spans.split_first()?;
        if first.role != Role::Value
            || self.arguments(Role::Value).next() != Self::value(value).arguments(Role::Value).next()
        {
            return None;
        }
        let offset = first.end + 1;
        let moved = |span: &Span| Span { start: span.start - offset, end: span.end - offset, ..*span };
        Some(Self { text: self.text[offset as usize..].to_owned(), spans: others.iter().map(moved).collect() })
    }

    /// Removes trailing white space. Use it only on an authored message, whose arguments never end in white space.
    pub(crate) fn trim_end(mut self) -> Self {
        self.text.truncate(self.text.trim_end().len());
        self
    }

    /// Collapses each run of white space in an authored message to one space, and trims the ends.
    pub(crate) fn on_one_line(mut self) -> Self {
        let mut line = String::with_capacity(self.text.len());
        let mut bounds = self.spans.iter_mut().flat_map(|span| [&mut span.start, &mut span.end]).peekable();
        let mut start = 0;
        for word in self.text.split(|character: char| character.is_ascii_whitespace()) {
            if !word.is_empty() && !line.is_empty() {
                line.push(' ');
            }
            while let Some(bound) = bounds.next_if(|bound| **bound as usize <= start + word.len()) {
                *bound -= (start - line.len()) as u32;
            }
            line.push_str(word);
            start += word.len() + 1;
        }
        drop(bounds);
        Self { text: line, ..self }
    }
}

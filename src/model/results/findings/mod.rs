//! Stores findings in a packed list, since there can be millions of them.

mod list;

use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::fast::FixedState;

use crate::model::finding::{Assertion, Excerpt, Finding, Lines, Row, Severity};
use crate::model::message::Arguments;
use crate::spill::packed::{Pack, Packed, Packer, Unpacker};
pub use list::FindingList;

/// Findings on one field share a model, since their messages are alike. The number of fields has no limit, so they are
/// hashed to this many models.
const MODELS_PER_RULE: u64 = 256;

pub(crate) type Findings = Packed<Finding>;

/// The fields of a packed finding that can be read without unpacking all of it.
#[derive(Clone, Copy)]
pub(crate) struct Heading<'a> {
    pub severity: Severity,
    pub rule: &'a str,
    pub file: &'a str,
    pub field: Option<&'a str>,
    pub assertion: Option<&'a Assertion>,
    pub line: Option<u64>,
    pub column: Option<u64>,
}

impl<'a> Heading<'a> {
    #[inline]
    fn unpack(model: &'a Finding, from: &mut Unpacker<'a>) -> Self {
        let (line, column, file, field): (_, _, Option<_>, Option<_>) = from.take();
        let file = file.unwrap_or(model.file.as_str());
        let field = field.unwrap_or(model.field.as_deref());
        let assertion = model.assertion.as_deref();
        Self { severity: model.severity, rule: &model.rule, file, field, assertion, line, column }
    }
}

/// What a reject output says of a finding.
pub(crate) struct Reason<'a> {
    pub file: &'a str,
    pub line: Option<u64>,
    pub cell: Option<String>,
    pub message: String,
}

impl Findings {
    pub(crate) fn heading(&self, index: usize) -> Heading<'_> {
        let (model, mut from) = self.open(index);
        Heading::unpack(model, &mut from)
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = Heading<'_>> {
        (0..self.len()).map(|index| self.heading(index))
    }

    /// The indexes of the errors, or of the warnings.
    pub(crate) fn of_severity(&self, severity: Severity) -> impl Iterator<Item = usize> {
        (0..self.len()).filter(move |&index| self.open(index).0.severity == severity)
    }

    pub(crate) fn reason(&self, index: usize) -> Reason<'_> {
        let (model, mut from) = self.open(index);
        let Heading { file, line, .. } = Heading::unpack(model, &mut from);
        Reason { file, line, cell: from.optional(&model.cell), message: from.text(&model.message) }
    }

    /// Sorts by the key that `input` gives for a finding's index, and then by line and column.
    pub(crate) fn sort_by_place<K: Ord>(&mut self, input: impl Fn(usize) -> K) {
        self.sort_by_key(|findings, index| {
            let Heading { line, column, .. } = findings.heading(index);
            // Lines and columns count from 1, so a finding that lacks them sorts first.
            (input(index), (line.unwrap_or(0), column.unwrap_or(0)))
        });
    }
}

impl Pack for Finding {
    fn kind(&self) -> impl Hash + Eq {
        let assertion = self.assertion.as_ref().map(Arc::as_ptr);
        let headers = self.shown_row().map(|row| Arc::as_ptr(&row.headers));
        let field = FixedState::default().hash_one(&self.field) % MODELS_PER_RULE;
        (self.severity, &self.rule, field, self.is_transformed, assertion, headers)
    }

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.put((self.line, self.column, unless_same(&self.file, &model.file), unless_same(&self.field, &model.field)));
        out.optional(&self.cell, &model.cell);
        out.text(&self.message, &model.message);
        self.arguments.pack(&self.message, &model.arguments, &model.message, out);
        for (value, other) in self.other_texts().into_iter().zip(model.other_texts()) {
            out.optional(value, other);
        }
        // A row is mostly its line, so the difference takes one byte.
        out.put(self.row.map(|row| self.line.unwrap_or(0).wrapping_sub(row)));
        out.put(unless_same(self.header.as_deref(), model.header.as_deref()));
        out.put(unless_same(self.namespaces.as_deref(), model.namespaces.as_deref()));
        match self.excerpt.as_deref() {
            Some(Excerpt::Row(Row { skipped, cells, marked, .. })) => out.put((skipped, cells, marked)),
            Some(Excerpt::Lines(lines)) => {
                out.put(Some((lines.first_line, &lines.before, &lines.marked, &lines.after)))
            }
            None => out.put(None::<()>),
        }
    }

    fn unpack<'a>(model: &'a Self, from: &mut Unpacker<'a>) -> Self {
        let Heading { line, column, file, field, .. } = Heading::unpack(model, from);
        let cell = from.optional(&model.cell);
        let message = from.text(&model.message);
        let arguments = Arguments::unpack(&message, &model.arguments, &model.message, from);
        let [record, key, path, value, detail] = model.other_texts().map(|other| from.optional(other));
        let row = from.take::<Option<u64>>().map(|difference| line.unwrap_or(0).wrapping_sub(difference));
        let header = match from.take::<Option<Option<&str>>>() {
            Some(value) => value.map(Into::into),
            None => model.header.clone(),
        };
        let namespaces = match from.take::<Option<Option<&str>>>() {
            Some(value) => value.map(Arc::from),
            None => model.namespaces.clone(),
        };
        let excerpt = match model.shown_row() {
            Some(Row { headers, .. }) => {
                let (skipped, cells, marked) = from.take();
                Some(Excerpt::Row(Row { headers: Arc::clone(headers), skipped, cells, marked }))
            }
            None => (from.take::<Option<_>>())
                .map(|(first_line, before, marked, after)| Excerpt::Lines(Lines { first_line, before, marked, after })),
        };
        Self {
            severity: model.severity,
            rule: model.rule.clone(),
            file: file.to_owned(),
            line,
            row,
            header,
            column,
            cell,
            field: field.map(str::to_owned),
            record,
            key,
            path,
            value,
            message,
            detail,
            is_transformed: model.is_transformed,
            namespaces,
            assertion: model.assertion.clone(),
            arguments,
            excerpt: excerpt.map(Box::new),
        }
    }
}

fn unless_same<T: PartialEq>(value: T, of_model: T) -> Option<T> {
    (value != of_model).then_some(value)
}

impl Finding {
    fn other_texts(&self) -> [&Option<String>; 5] {
        [&self.record, &self.key, &self.path, &self.value, &self.detail]
    }

    fn shown_row(&self) -> Option<&Row> {
        if let Excerpt::Row(row) = self.excerpt.as_deref()? { Some(row) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_finding(random: &mut fastrand::Rng, headers: &Arc<[String]>) -> Finding {
        let mut text = || (0..random.usize(..3)).map(|_| if random.bool() { "a" } else { "é" }).collect::<String>();
        let [rule, file, message, before, marked, after] = std::array::from_fn(|_| text());
        let [cell, header, field, record, key, path, value, detail] =
            std::array::from_fn(|_| Some(text()).filter(|text| text != "a"));
        let [line, row, column] = std::array::from_fn(|_| Some(random.u64(..4) << 33).filter(|&number| number > 0));
        let excerpt = match random.u8(..3) {
            0 => None,
            1 => Some(Excerpt::Lines(Lines { first_line: random.u64(..), before, marked, after })),
            _ => {
                let (headers, marked) = (Arc::clone(headers), random.bool().then_some(1));
                Some(Excerpt::Row(Row { headers, skipped: random.usize(..), cells: vec![before, after], marked }))
            }
        };
        Finding {
            severity: if random.bool() { Severity::Error } else { Severity::Warning },
            rule,
            file,
            line,
            row,
            header: header.map(Into::into),
            column,
            cell,
            field,
            record,
            key,
            path,
            value,
            message,
            detail,
            is_transformed: random.bool(),
            namespaces: random.bool().then(|| "urn:a".repeat(random.usize(..3)).into()),
            assertion: None,
            arguments: Arguments::default(),
            excerpt: excerpt.map(Box::new),
        }
    }

    #[test]
    fn findings_come_back_whole_sorted_by_input_and_place_and_else_in_their_order() {
        let (mut random, headers) = (fastrand::Rng::with_seed(2), ["id".to_owned()].into());
        let mut plain: Vec<Finding> = (0..10_000).map(|_| any_finding(&mut random, &headers)).collect();
        let mut findings: Findings = plain.iter().cloned().collect();
        findings.sort_by_place(|index| &plain[index].file);
        plain.sort_by_key(|finding| (finding.file.clone(), finding.line, finding.column));
        assert_eq!(findings.iter().collect::<Vec<_>>(), plain);
        for (index, finding) in plain.into_iter().enumerate() {
            let Reason { line, cell, message, .. } = findings.reason(index);
            assert_eq!((line, cell, message), (finding.line, finding.cell, finding.message));
        }
    }
}

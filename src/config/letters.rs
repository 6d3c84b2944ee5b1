//! Turns the outputs of a batch into messages. The same batch always gives the same ids.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::messages::Judged;
use crate::connect::queue::{Content, Delivery, Letter};
use crate::input::table::NOTHING_WRITTEN;
use crate::input::table::feedback::ADDED_COLUMNS;
use crate::model::causes::short_digest;
use crate::output::{Held, Side};

const REASONS: &str = ADDED_COLUMNS[1];
/// Brokers limit the size of a message's properties.
const MOST_REASON_BYTES: usize = 8_000;
/// Leaves room for a number within the 255 bytes that AMQP 0-9-1 allows an id.
const MOST_ID_BYTES: usize = 245;

#[derive(Default)]
pub(super) struct Post<'d> {
    pub valid: Vec<Letter<'d>>,
    pub rejects: Vec<Letter<'d>>,
}

impl<'d> Post<'d> {
    /// The outputs of a run on files. `generates` says that its valid rows hold documents.
    pub(super) fn of_files(outputs: &[Held], passed: bool, generates: bool) -> Self {
        let valid = if passed { letters(outputs, Side::Valid, generates) } else { Vec::new() };
        let mut post = Self { valid, rejects: letters(outputs, Side::Rejects, generates) };
        let mut seen: HashMap<String, u64> = HashMap::new();
        for letter in post.valid.iter_mut().chain(&mut post.rejects) {
            let properties = letter.properties.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
            let parts = letter.content.iter().map(|content| &content.bytes[..]).chain(properties);
            let parts: Vec<_> = parts.map(|part| if passed { part.into() } else { without_mark(part) }).collect();
            let id = digest(parts.iter().map(|part| &**part));
            // Two equal rows are two rows, and a receiver must not take the second for a repeat.
            letter.id = Some(match seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => id,
                count => format!("{id}#{count}"),
            });
        }
        post
    }

    /// Adds the outputs of one message. If none of it goes on, it is a reject as it came, so that no part is lost.
    pub(super) fn add(&mut self, delivery: &'d Delivery, Judged { verdict, reasons }: &Judged, generates: bool) {
        let (input, outputs) = (&verdict.input, &verdict.outputs);
        let valid = letters(outputs, Side::Valid, generates);
        let rejects = letters(outputs, Side::Rejects, generates);
        if !input.passed || input.rejected > 0 && valid.is_empty() {
            return self.add_reject(delivery, reasons);
        }
        self.add_letters(delivery, valid, rejects);
    }

    /// Adds a message as it came to the rejects.
    pub(super) fn add_reject(&mut self, delivery: &'d Delivery, reasons: &str) {
        let properties = vec![reasons_property(reasons)];
        self.add_letters(delivery, Vec::new(), vec![Letter { properties, ..Letter::default() }]);
    }

    fn add_letters(&mut self, delivery: &'d Delivery, mut valid: Vec<Letter<'d>>, mut rejects: Vec<Letter<'d>>) {
        let (own_id, is_alone) = (delivery.id(), valid.len() + rejects.len() == 1);
        let id = match &own_id {
            Some(id) if id.len() > MOST_ID_BYTES => digest([id.as_bytes()]),
            Some(id) => id.clone(),
            None => digest(delivery.identifying_parts().iter().map(Vec::as_slice)),
        };
        for (letter, number) in valid.iter_mut().chain(&mut rejects).zip(1..) {
            letter.cause = Some(delivery);
            letter.id = match (is_alone, &own_id) {
                (true, Some(_)) => None,
                (true, None) => Some(id.clone()),
                (false, _) => Some(format!("{id}#{number}")),
            };
        }
        self.valid.append(&mut valid);
        self.rejects.append(&mut rejects);
    }

    /// The message that each letter was made from which the broker has not confirmed.
    pub(super) fn unsent_causes(&self) -> impl Iterator<Item = &'d Delivery> {
        self.valid.iter().chain(&self.rejects).filter(|letter| !letter.is_sent).filter_map(|letter| letter.cause)
    }
}

/// A reject of a failed run says that nothing valid went out. It must keep its id when the run is repeated and passes.
fn without_mark(part: &[u8]) -> Cow<'_, [u8]> {
    let mark = format!("; {NOTHING_WRITTEN}");
    match memchr::memmem::rfind(part, mark.as_bytes()) {
        Some(start) => [&part[..start], &part[start + mark.len()..]].concat().into(),
        None => part.into(),
    }
}

/// A letter for each row and each document, as yet without its id.
fn letters<'d>(outputs: &[Held], side: Side, generates: bool) -> Vec<Letter<'d>> {
    let letter = |media_type, bytes: &[u8], properties| Letter {
        content: Some(Content { media_type, bytes: bytes.to_vec() }),
        properties,
        ..Letter::default()
    };
    let mut letters = Vec::new();
    for held in outputs.iter().filter(|held| held.is_on(side)) {
        let Some(rows) = held.rows() else {
            letters.push(letter("application/xml", &held.bytes, Vec::new()));
            continue;
        };
        letters.extend(rows.map(|row| match side {
            Side::Valid if generates => {
                let mut cells = text_cells(row);
                let document = cells.remove("xml").unwrap_or_default();
                letter("application/xml", document.as_bytes(), cells.into_iter().collect())
            }
            Side::Valid => letter("application/json", row, Vec::new()),
            Side::Rejects => {
                let reasons = reasons_property(&text_cells(row).remove(REASONS).unwrap_or_default());
                letter("application/json", row, vec![reasons, ("_source".to_owned(), held.stem())])
            }
        }));
    }
    letters
}

/// The members of a row that are text.
fn text_cells(row: &[u8]) -> BTreeMap<String, String> {
    let cells: BTreeMap<String, &serde_json::value::RawValue> = serde_json::from_slice(row).unwrap_or_default();
    let text = |(name, cell): (String, &serde_json::value::RawValue)| match serde_json::from_str(cell.get()) {
        Ok(Value::String(text)) => Some((name, text)),
        _ => None,
    };
    cells.into_iter().filter_map(text).collect()
}

fn reasons_property(reasons: &str) -> (String, String) {
    (REASONS.to_owned(), reasons[..reasons.floor_char_boundary(MOST_REASON_BYTES)].to_owned())
}

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    short_digest(hash)
}

//! Turns outputs into messages. The same input always gives the same ids, so that a receiver can drop repeats.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::state::Processed;
use crate::connect::queue::{Content, Delivery, Message};
use crate::input::table::NOTHING_WRITTEN;
use crate::input::table::feedback::ADDED_COLUMNS;
use crate::model::causes::short_digest;
use crate::output::{InMemoryOutput, Side};

const REASONS: &str = ADDED_COLUMNS[1];
/// Brokers limit the size of a message's properties.
const MAX_REASON_BYTES: usize = 8_000;
/// Leaves room for a number within the 255 bytes that AMQP 0-9-1 allows an id.
const MAX_ID_BYTES: usize = 245;

#[derive(Default)]
pub(crate) struct Outgoing<'d> {
    pub(super) valid: Vec<Message<'d>>,
    pub(super) rejects: Vec<Message<'d>>,
}

impl<'d> Outgoing<'d> {
    /// The outputs of a run on files. `generates` says that its valid rows hold documents.
    pub(super) fn of_files(outputs: &[InMemoryOutput], passed: bool, generates: bool) -> Self {
        let valid = if passed { messages(outputs, Side::Valid, generates) } else { Vec::new() };
        let mut outgoing = Self { valid, rejects: messages(outputs, Side::Rejects, generates) };
        let mut seen: HashMap<String, u64> = HashMap::new();
        for message in outgoing.valid.iter_mut().chain(&mut outgoing.rejects) {
            let id = content_id(message, passed);
            // Equal rows are still separate rows, so a receiver must not take the second for a redelivery.
            message.id = Some(match seen.entry(id.clone()).and_modify(|count| *count += 1).or_insert(1) {
                1 => id,
                count => format!("{id}#{count}"),
            });
        }
        outgoing
    }

    /// Adds the outputs of one message. If no part of it is valid, the original is rejected whole, so that nothing is
    /// lost.
    pub(super) fn add(
        &mut self,
        delivery: &'d dyn Delivery,
        Processed { verdict, reasons }: &Processed,
        generates: bool,
    ) {
        let (input, outputs) = (&verdict.input, &verdict.outputs);
        let valid = messages(outputs, Side::Valid, generates);
        let rejects = messages(outputs, Side::Rejects, generates);
        if !input.passed || input.rejected > 0 && valid.is_empty() {
            return self.add_reject(delivery, reasons);
        }
        self.add_with_ids(delivery, valid, rejects);
    }

    /// Adds the original message, unchanged, to the rejects.
    pub(super) fn add_reject(&mut self, delivery: &'d dyn Delivery, reasons: &str) {
        let properties = vec![reasons_property(reasons)];
        self.add_with_ids(delivery, Vec::new(), vec![Message { properties, ..Message::default() }]);
    }

    /// A single output keeps the id of its original. Several outputs get that id and a number.
    fn add_with_ids(&mut self, delivery: &'d dyn Delivery, mut valid: Vec<Message<'d>>, mut rejects: Vec<Message<'d>>) {
        let (own_id, is_alone) = (delivery.id(), valid.len() + rejects.len() == 1);
        let id = match &own_id {
            Some(id) if id.len() > MAX_ID_BYTES => digest([id.as_bytes()]),
            Some(id) => id.clone(),
            None => digest(delivery.identifying_parts()),
        };
        for (message, number) in valid.iter_mut().chain(&mut rejects).zip(1..) {
            message.original = Some(delivery);
            message.id = match (is_alone, &own_id) {
                (true, Some(_)) => None,
                (true, None) => Some(id.clone()),
                (false, _) => Some(format!("{id}#{number}")),
            };
        }
        self.valid.append(&mut valid);
        self.rejects.append(&mut rejects);
    }

    /// Whether the broker has yet to confirm any of the messages that were made from `delivery`.
    pub(super) fn has_unsent_for(&self, delivery: &dyn Delivery) -> bool {
        let unsent = self.valid.iter().chain(&self.rejects).filter(|message| !message.is_sent);
        unsent.filter_map(|message| message.original).any(|original| std::ptr::addr_eq(original, delivery))
    }
}

/// A digest of the body and the properties.
///
/// The rejects of a failed run are marked with [`NOTHING_WRITTEN`]. The id leaves that mark out, so that a reject
/// keeps its id when the run is repeated and passes.
fn content_id(message: &Message<'_>, passed: bool) -> String {
    let body = message.content.as_ref().map(|content| content.bytes.as_slice());
    let properties = message.properties.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
    let parts = body.into_iter().chain(properties);
    digest(parts.map(|part| if passed { part.into() } else { without_mark(part) }))
}

fn without_mark(part: &[u8]) -> Cow<'_, [u8]> {
    let mark = format!("; {NOTHING_WRITTEN}");
    match memchr::memmem::rfind(part, mark.as_bytes()) {
        Some(start) => [&part[..start], &part[start + mark.len()..]].concat().into(),
        None => part.into(),
    }
}

/// Makes a message of each row and each document. The caller adds the ids.
fn messages<'d>(outputs: &[InMemoryOutput], side: Side, generates: bool) -> Vec<Message<'d>> {
    let message = |media_type, bytes: &[u8], properties| Message {
        content: Some(Content { media_type, bytes: bytes.to_vec() }),
        properties,
        ..Message::default()
    };
    let mut messages = Vec::new();
    for held in outputs.iter().filter(|held| held.is_on(side)) {
        let Some(rows) = held.rows() else {
            messages.push(message("application/xml", &held.bytes, Vec::new()));
            continue;
        };
        messages.extend(rows.map(|row| match side {
            Side::Valid if generates => {
                let mut cells = text_cells(row);
                let document = cells.remove("xml").unwrap_or_default();
                message("application/xml", document.as_bytes(), cells.into_iter().collect())
            }
            Side::Valid => message("application/json", row, Vec::new()),
            Side::Rejects => {
                let reasons = reasons_property(&text_cells(row).remove(REASONS).unwrap_or_default());
                message("application/json", row, vec![reasons, ("_source".to_owned(), held.stem())])
            }
        }));
    }
    messages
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
    (REASONS.to_owned(), reasons[..reasons.floor_char_boundary(MAX_REASON_BYTES)].to_owned())
}

fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        let part = part.as_ref();
        hash.update((part.len() as u64).to_be_bytes());
        hash.update(part);
    }
    short_digest(hash)
}

//! The forms in which a message is kept: beside a public text, in a packed list, and as one string.

use std::fmt::Write;
use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use smallvec::SmallVec;

use super::{Message, Role, Span, Spans};
use crate::spill::packed::{Pack, Packer, Unpacker};

/// The arguments of a message whose text is a public field, which the library's users may change.
#[derive(Debug, Clone, Default)]
pub(crate) struct Arguments {
    spans: Spans,
    /// The hash of the text that the spans belong to, which shows whether a user has changed it.
    hash: u64,
}

/// Arguments only describe a text, so they must not affect the equality of the finding or error that holds them.
impl PartialEq for Arguments {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Arguments {}

fn hash_of(text: &str) -> u64 {
    FixedState::default().hash_one(text)
}

impl Arguments {
    /// Rebuilds the message. If the text has been changed, its arguments are no longer known.
    pub(crate) fn with_text(&self, text: &str) -> Message {
        if self.hash == hash_of(text) {
            Message { text: text.to_owned(), spans: self.spans.clone() }
        } else {
            text.into()
        }
    }

    /// Packs all but the text.
    pub(crate) fn pack(&self, text: &str, model: &Self, model_text: &str, out: &mut Packer<'_>) {
        let model = (&model.spans, model_text.len());
        if self.hash == hash_of(text) {
            pack_spans((&self.spans, text.len()), model, out);
        } else {
            pack_spans((&Message::from(text).spans, text.len()), model, out);
        }
    }

    pub(crate) fn unpack(text: &str, model: &Self, model_text: &str, from: &mut Unpacker<'_>) -> Self {
        Self { spans: unpack_spans(text.len(), (&model.spans, model_text.len()), from), hash: hash_of(text) }
    }
}

/// A span whose end counts back from the end of the text, so that it is the same for a value of any length.
type Relative = (Role, u32, u32);

fn relative((spans, length): (&Spans, usize)) -> impl Iterator<Item = Relative> {
    spans.iter().map(move |span| (span.role, span.start, (length as u32).wrapping_sub(span.end)))
}

fn pack_spans(spans: (&Spans, usize), model: (&Spans, usize), out: &mut Packer<'_>) {
    let differing: Option<SmallVec<[Relative; 4]>> =
        relative(spans).ne(relative(model)).then(|| relative(spans).collect());
    out.put(differing.as_deref());
}

fn unpack_spans(length: usize, model: (&Spans, usize), from: &mut Unpacker<'_>) -> Spans {
    let span = |(role, start, after): Relative| Span { role, start, end: (length as u32).wrapping_sub(after) };
    match from.take::<Option<Vec<Relative>>>() {
        Some(spans) => spans.into_iter().map(span).collect(),
        None => relative(model).map(span).collect(),
    }
}

impl Pack for Message {
    fn kind(&self) -> impl Hash + Eq {}

    fn pack(&self, model: &Self, out: &mut Packer<'_>) {
        out.text(&self.text, &model.text);
        pack_spans((&self.spans, self.text.len()), (&model.spans, model.text.len()), out);
    }

    fn unpack(model: &Self, from: &mut Unpacker<'_>) -> Self {
        let text = from.text(&model.text);
        Self { spans: unpack_spans(text.len(), (&model.spans, model.text.len()), from), text }
    }
}

impl Message {
    pub(crate) fn into_parts(self) -> (String, Arguments) {
        let hash = hash_of(&self.text);
        (self.text, Arguments { spans: self.spans, hash })
    }

    /// Encodes an authored message as one string for the key tables: the offsets of its data, a `;`, and its text.
    pub(crate) fn encode(&self) -> Box<str> {
        let mut encoded = String::new();
        for Span { start, end, .. } in &self.spans {
            _ = write!(encoded, "{start},{end},");
        }
        [&encoded, ";", &self.text].concat().into()
    }

    pub(crate) fn decode(encoded: &str) -> Self {
        let (bounds, text) = encoded.split_once(';').expect("it was made by encode");
        let mut bounds = bounds.split(',').map_while(|bound| bound.parse().ok());
        let spans = std::iter::from_fn(|| Some(Span { role: Role::Data, start: bounds.next()?, end: bounds.next()? }));
        Self { text: text.to_owned(), spans: spans.collect() }
    }
}

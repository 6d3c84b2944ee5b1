//! Removes the data from a message. `redact` masks it, and causes and fingerprints use only the kind of the message.

use std::ops::Range;

use super::{Message, Role, Span, Spans};
use crate::model::mask::{BEFORE_A_VALUE, MASK, quoted_ranges};
use crate::model::wording::SUGGESTION;

impl Message {
    /// The message with a mask in place of each data value.
    pub(crate) fn masked(&self) -> Self {
        let masks = self.masks();
        let mut masked = self.masked_at(&masks);
        // A position moves with each mask that lies before it.
        let moved = |position: u32, is_before: &dyn Fn(&Span) -> bool| {
            let before = masks.iter().filter(|mask| is_before(mask));
            before.fold(position, |position, mask| position + MASK.len() as u32 - (mask.end - mask.start))
        };
        masked.spans.extend(self.joined_masks(&masks).map(|Span { role, start, end }| Span {
            role,
            start: moved(start, &|mask| mask.start < start),
            end: moved(end, &|mask| mask.end <= end),
        }));
        masked
    }

    /// The text that it shares with the same message about other data. Values are masked, and any suggestion is
    /// removed.
    pub(crate) fn kind(&self) -> String {
        self.masked_at(&self.masks()).without_suggestions()
    }

    /// The kind as the first release had it. CI systems store fingerprints, so what they are made from cannot change.
    pub(crate) fn fingerprint_kind(&self) -> String {
        self.masked_at(&self.fingerprint_masks()).without_suggestions()
    }

    /// Decides now what will be masked, so that quoting this message in another does not change what is masked there.
    pub(crate) fn with_fixed_masks(self) -> Self {
        let masks = self.masks();
        Self { spans: masks.iter().copied().chain(self.joined_masks(&masks)).collect(), ..self }
    }

    /// Cuts the message off where it starts to list a table's columns.
    pub(crate) fn without_columns(mut self) -> Self {
        let listed = self.spans.iter().find(|span| span.role == Role::Columns).map(|span| span.start as usize);
        if let Some(end) = listed {
            self.text.truncate(end);
            self.spans.retain(|span| (span.start as usize) < end);
            for span in &mut self.spans {
                span.end = span.end.min(end as u32);
            }
        }
        self
    }

    fn masked_at(&self, masks: &[Span]) -> Self {
        let mut masked = Self::authored(String::with_capacity(self.text.len()));
        let mut done = 0;
        for span in masks {
            masked.text.push_str(&self.text[done..span.start as usize]);
            masked.spans.push(Span::new(span.role, masked.text.len()..masked.text.len() + MASK.len()));
            masked.text.push_str(MASK);
            done = span.end as usize;
        }
        masked.text.push_str(&self.text[done..]);
        masked
    }

    fn without_suggestions(self) -> String {
        let Self { mut text, spans } = self;
        let [before, after] = SUGGESTION.map(str::len);
        for span in spans.iter().rev().filter(|span| span.role == Role::Suggestion) {
            text.replace_range(span.start as usize - before..span.end as usize + after, "");
        }
        text
    }

    /// What to mask, in order and with no overlap. Each is [`Role::Data`] or [`Role::Suggestion`].
    fn masks(&self) -> Spans {
        if !self.has_foreign_quotes() {
            return self.merged_with_data(self.own_quotes());
        }
        // We know where our own values end, so a space at the end of one must not make its quote look like a stray one.
        let mut text = self.text.clone();
        for value in self.with_roles(&[Role::Value]).filter(|&value| self.ends_as_if_before_a_value(value)) {
            text.replace_range(value.end as usize - 1..value.end as usize, "x");
        }
        self.merged_with_data(self.all_quotes(&text))
    }

    /// The masks of the first release. There, if any value but the last ends in a character that can precede a value,
    /// one mask covers all the values of the message.
    fn fingerprint_masks(&self) -> Spans {
        let quoted: Spans = self.with_roles(&[Role::Value, Role::Suggestion]).collect();
        let mut masks = self.merged_with_data(match &quoted[..] {
            _ if self.has_foreign_quotes() => self.all_quotes(&self.text),
            [earlier @ .., last]
                if earlier.iter().any(|&span| span.role == Role::Value && self.ends_as_if_before_a_value(span)) =>
            {
                Spans::from_slice(&[Span { role: Role::Data, end: last.end, ..earlier[0] }])
            }
            _ => self.own_quotes(),
        });
        for joined in self.with_roles(&[Role::Joined]) {
            masks.retain(|mask| mask.start < joined.start || joined.end < mask.end);
            masks.push(Span { role: Role::Data, ..joined });
            masks = merged(masks);
        }
        masks
    }

    /// Where fingerprints have one mask for several of `masks`.
    fn joined_masks(&self, masks: &[Span]) -> impl Iterator<Item = Span> {
        let others = self.fingerprint_masks().into_iter().filter(|mask| !masks.contains(mask));
        others.map(|mask| Span { role: Role::Joined, ..mask })
    }

    fn with_roles(&self, roles: &'static [Role]) -> impl Iterator<Item = Span> {
        self.spans.iter().copied().filter(|span| roles.contains(&span.role))
    }

    fn has_foreign_quotes(&self) -> bool {
        self.with_roles(&[Role::Foreign]).next().is_some()
    }

    fn ends_as_if_before_a_value(&self, value: Span) -> bool {
        self.text[value.range()].ends_with(BEFORE_A_VALUE)
    }

    /// A mask for each value and each suggestion.
    fn own_quotes(&self) -> Spans {
        let mask = |span: Span| if span.role == Role::Value { Span { role: Role::Data, ..span } } else { span };
        self.with_roles(&[Role::Value, Role::Suggestion]).map(mask).collect()
    }

    /// A mask for all that `text` has in quotes, since a foreign quote may pair with one of ours. Quotes in our own
    /// fixed words, as in the advice `decimal: ","`, hold no data.
    fn all_quotes(&self, text: &str) -> Spans {
        let has_argument = |range: &Range<usize>| {
            self.spans.iter().any(|span| span.start as usize <= range.end && range.start <= span.end as usize)
        };
        let mask = |range: Range<usize>| {
            let is_suggestion = self.spans.contains(&Span::new(Role::Suggestion, range.clone()));
            Span::new(if is_suggestion { Role::Suggestion } else { Role::Data }, range)
        };
        quoted_ranges(text).into_iter().filter(has_argument).map(mask).collect()
    }

    fn merged_with_data(&self, mut masks: Spans) -> Spans {
        masks.extend(self.with_roles(&[Role::Data]));
        merged(masks)
    }
}

/// Sorts the masks, and makes one of those that overlap.
fn merged(mut masks: Spans) -> Spans {
    masks.sort_by_key(|span| span.start);
    masks.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            *earlier = Span { role: Role::Data, end: earlier.end.max(later.end), ..*earlier };
        }
        overlaps
    });
    masks
}

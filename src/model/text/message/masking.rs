//! Removes the data from a message. `redact` masks it, and causes and fingerprints use only the kind of the message.

use std::ops::Range;

use super::{Message, Role, Span, Spans};
use crate::model::mask::{BEFORE_A_VALUE, MASK, quoted_ranges};
use crate::model::wording::SUGGESTION;

impl Message {
    /// The message with a mask in place of each data value.
    pub(crate) fn masked(&self) -> Self {
        let mut masked = Self::authored(String::with_capacity(self.text.len()));
        let mut done = 0;
        for span in self.data() {
            masked.text.push_str(&self.text[done..span.start as usize]);
            masked.spans.push(Span::new(span.role, masked.text.len()..masked.text.len() + MASK.len()));
            masked.text.push_str(MASK);
            done = span.end as usize;
        }
        masked.text.push_str(&self.text[done..]);
        masked
    }

    /// The text that it shares with the same message about other data. Values are masked, and any suggestion is
    /// removed.
    pub(crate) fn kind(&self) -> String {
        let Self { mut text, spans } = self.masked();
        let [before, after] = SUGGESTION.map(str::len);
        for span in spans.iter().rev().filter(|span| span.role == Role::Suggestion) {
            text.replace_range(span.start as usize - before..span.end as usize + after, "");
        }
        text
    }

    /// Decides now what will be masked, so that quoting this message in another does not change what is masked there.
    pub(crate) fn with_fixed_masks(self) -> Self {
        Self { spans: self.data(), ..self }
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

    /// What to mask, in order and with no overlap. Each is [`Role::Data`] or [`Role::Suggestion`].
    fn data(&self) -> Spans {
        let with_roles = |roles: &[Role]| -> Spans {
            self.spans.iter().copied().filter(|span| roles.contains(&span.role)).collect()
        };
        let quoted = with_roles(&[Role::Value, Role::Suggestion]);
        let mut data = if self.spans.iter().any(|span| span.role == Role::Foreign) {
            // A foreign quote may pair with one of ours, so the whole text is searched.
            // Quotes in our own fixed words, as in the advice `decimal: ","`, hold no data.
            let has_argument = |range: &Range<usize>| {
                self.spans.iter().any(|span| span.start as usize <= range.end && range.start <= span.end as usize)
            };
            let found = quoted_ranges(&self.text).into_iter().filter(has_argument).map(|range| {
                let is_suggestion = quoted.contains(&Span::new(Role::Suggestion, range.clone()));
                Span::new(if is_suggestion { Role::Suggestion } else { Role::Data }, range)
            });
            found.collect()
        } else {
            self.masks_of(quoted)
        };
        data.extend(with_roles(&[Role::Data]));
        data.sort_by_key(|span| span.start);
        data.dedup_by(|later, earlier| {
            let overlaps = later.start < earlier.end;
            if overlaps {
                *earlier = Span { role: Role::Data, end: earlier.end.max(later.end), ..*earlier };
            }
            overlaps
        });
        data
    }

    fn masks_of(&self, mut quoted: Spans) -> Spans {
        // Fingerprints must match those of the released version. There, if any value but the last ends in a character
        // that can precede a value, one mask covers all the values of the message.
        if let [earlier @ .., last] = &quoted[..]
            && earlier.iter().any(|span| span.role == Role::Value && self.text[span.range()].ends_with(BEFORE_A_VALUE))
        {
            return Spans::from_slice(&[Span { role: Role::Data, end: last.end, ..earlier[0] }]);
        }
        for span in quoted.iter_mut().filter(|span| span.role == Role::Value) {
            span.role = Role::Data;
        }
        quoted
    }
}

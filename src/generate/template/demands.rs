//! Tells the columns what the template asks of them, once the XSD has said what each place wants.

mod places;

use self::places::{Place, Places};
use super::{Content, ElementId, Piece, Template, Text};
use crate::generate::rows::{Asked, expression_of};
use crate::xpath::{Demand, Expression, Form, TextPart};

pub(in crate::generate) fn note_demands(template: &mut Template<'_>, asked: &mut Asked) {
    // The values under a computed `xsi:type` get copies of its expressions, which must read the columns as it does.
    for attribute in template.elements.iter_mut().flat_map(|element| &mut element.attributes) {
        if places::is_xsi_type(attribute.name) {
            attribute.value.note_demands(asked);
        }
    }
    let places = Places::of(template);
    // By element: what is asked of `.` in it. Inner elements come first, since a loop gives its `.` to them.
    let mut dots = vec![Demand::default(); template.elements.len()];
    for id in (0..template.elements.len() as ElementId).rev() {
        let mut dot = std::mem::take(&mut dots[id as usize]);
        for index in 0..template[id].attributes.len() {
            let place = places.of_attribute(template, id, template[id].attributes[index].name);
            dot.merge(&template.elements[id as usize].attributes[index].value.note_demands_at(place, asked));
        }
        let mut place = places.of_content(template, id);
        let element = &mut template.elements[id as usize];
        for content in &mut element.content {
            if let Content::Text(text) = content {
                dot.merge(&text.note_demands_at(place.take(), asked));
            }
        }
        if let Some(condition) = &mut element.condition {
            dot.merge(&condition.demand(&Demand::truth(), asked));
        }
        if let Some(repeat) = &mut element.repeat {
            for key in &mut repeat.group_by {
                dot.merge(&key.demand(&Demand::of(Form::Written), asked));
                key.make_group_key();
            }
            for (key, _) in &mut repeat.sort_by {
                dot.merge(&key.demand(&Demand::by_value(), asked));
                key.make_sort_key();
            }
            dot = repeat.each.demand(&dot, asked);
        }
        if let Some(parent) = element.parent {
            dots[parent as usize].merge(&dot);
        }
    }
}

impl Text {
    /// Returns what is asked of `.`.
    pub(in crate::generate) fn note_demands(&mut self, asked: &mut Asked) -> Demand {
        let mut dot = Demand::default();
        for index in 0..self.pieces.len() {
            let of_part = (self.pieces.len() > 1).then(|| self.place.of_part(self.is_spaced(index))).flatten();
            let demand = of_part.as_ref().unwrap_or(&self.place);
            match &mut self.pieces[index] {
                Piece::Literal(_) => {}
                Piece::Column(slot) => *slot = asked.ask(*slot, demand),
                Piece::Value(value) => dot.merge(&value.demand(demand, asked)),
            }
        }
        dot
    }

    /// As [`Self::note_demands`], for a place of which the XSD may tell.
    fn note_demands_at(&mut self, place: Option<Place>, asked: &mut Asked) -> Demand {
        let Some(Place { demand, only_in }) = place else { return self.note_demands(asked) };
        let Some(cases) = only_in else {
            *self.place = demand;
            return self.note_demands(asked);
        };
        *self.place = Demand::default();
        let mut dot = self.note_demands(asked);
        let as_text: Vec<_> = self.pieces.iter().map(expression).collect();
        *self.place = demand;
        dot.merge(&self.note_demands(asked));
        for (piece, as_text) in self.pieces.iter_mut().zip(as_text) {
            if let Some((as_value, as_text)) = expression(piece).zip(as_text) {
                *piece = Piece::Value(as_value.only_where(cases.clone(), as_text));
            }
        }
        dot
    }

    /// Whether white space or nothing stands on both sides of a piece.
    fn is_spaced(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| &self.pieces[before]);
        before.is_none_or(|piece| matches!(piece, Piece::Literal(text) if text.ends_with(char::is_whitespace)))
            && (self.pieces.get(index + 1))
                .is_none_or(|piece| matches!(piece, Piece::Literal(text) if text.starts_with(char::is_whitespace)))
    }
}

/// What a placeholder gives.
fn expression(piece: &Piece) -> Option<Expression> {
    match part(piece) {
        TextPart::Value(value) => Some(value),
        TextPart::Literal(_) => None,
    }
}

fn part(piece: &Piece) -> TextPart {
    match piece {
        Piece::Literal(text) => TextPart::Literal(text.clone()),
        Piece::Column(slot) => TextPart::Value(expression_of(*slot)),
        Piece::Value(value) => TextPart::Value(value.clone()),
    }
}

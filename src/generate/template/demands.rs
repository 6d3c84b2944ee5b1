//! Tells the columns what the template asks of them, once the XSD has said what each place wants.

use super::{Content, ElementId, Piece, Template, Text};
use crate::generate::rows::Asked;
use crate::xpath::{Demand, Form};

pub(in crate::generate) fn note_demands(template: &mut Template<'_>, asked: &mut Asked) {
    // By element: what is asked of `.` in it. Inner elements come first, since a loop gives its `.` to them.
    let mut dots = vec![Demand::default(); template.elements.len()];
    for id in (0..template.elements.len() as ElementId).rev() {
        let (element, mut dot) = (&mut template.elements[id as usize], std::mem::take(&mut dots[id as usize]));
        let content = element.content.iter_mut().filter_map(|content| match content {
            Content::Text(text) => Some(text),
            Content::Element(_) => None,
        });
        for text in element.attributes.iter_mut().map(|attribute| &mut attribute.value).chain(content) {
            dot.merge(&text.note_demands(asked));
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
        let is_part_of_value = self.pieces.len() > 1 && self.place.kind.is_some();
        let demand = if is_part_of_value { Demand::of(Form::Written) } else { self.place.clone() };
        let mut dot = Demand::default();
        for piece in &mut self.pieces {
            match piece {
                Piece::Literal(_) => {}
                Piece::Column(slot) => *slot = asked.ask(*slot, &demand),
                Piece::Value(value) => dot.merge(&value.demand(&demand, asked)),
            }
        }
        dot
    }
}

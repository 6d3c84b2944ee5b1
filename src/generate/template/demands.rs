//! Tells the columns what the template asks of them, once the XSD has said what each place wants.

mod places;

use self::places::{Place, Places};
use super::{Content, ElementId, Segment, Template, Text};
use crate::generate::rows::{ColumnDemands, expression_of};
use crate::xpath::{Demand, Expression, Form, TextPart};

pub(in crate::generate) fn add_demands(template: &mut Template<'_>, demands: &mut ColumnDemands) {
    // The values under a computed `xsi:type` get copies of its expressions, which must read the columns as it does.
    for attribute in template.elements.iter_mut().flat_map(|element| &mut element.attributes) {
        if places::is_xsi_type(attribute.name) {
            attribute.value.add_demands(demands);
        }
    }
    let places = Places::of(template);
    // By element: what is asked of `.` in it. Inner elements come first, since a loop gives its `.` to them.
    let mut dots = vec![Demand::default(); template.elements.len()];
    for id in (0..template.elements.len() as ElementId).rev() {
        let mut dot = std::mem::take(&mut dots[id as usize]);
        for index in 0..template[id].attributes.len() {
            let place = places.of_attribute(template, id, template[id].attributes[index].name);
            dot.merge(&template.elements[id as usize].attributes[index].value.add_demands_at(place, demands));
        }
        let mut place = places.of_content(template, id);
        let element = &mut template.elements[id as usize];
        for content in &mut element.content {
            if let Content::Text(text) = content {
                dot.merge(&text.add_demands_at(place.take(), demands));
            }
        }
        if let Some(condition) = &mut element.condition {
            dot.merge(&condition.demand(&Demand::truth(), demands));
        }
        if let Some(repeat) = &mut element.repeat {
            for key in &mut repeat.group_by {
                dot.merge(&key.demand(&Demand::of(Form::Written), demands));
                key.make_group_key();
            }
            for (key, _) in &mut repeat.sort_by {
                dot.merge(&key.demand(&Demand::by_value(), demands));
                key.make_sort_key();
            }
            dot = repeat.each.demand(&dot, demands);
        }
        if let Some(parent) = element.parent {
            dots[parent as usize].merge(&dot);
        }
    }
}

impl Text {
    /// Returns what is asked of `.`.
    pub(in crate::generate) fn add_demands(&mut self, demands: &mut ColumnDemands) -> Demand {
        let mut dot = Demand::default();
        for index in 0..self.segments.len() {
            let of_part = (self.segments.len() > 1).then(|| self.place.of_part(self.is_spaced(index))).flatten();
            let demand = of_part.as_ref().unwrap_or(&self.place);
            match &mut self.segments[index] {
                Segment::Literal(_) => {}
                Segment::Column(slot) => *slot = demands.ask(*slot, demand),
                Segment::Value(value) => dot.merge(&value.demand(demand, demands)),
            }
        }
        dot
    }

    /// As [`Self::add_demands`], for a place of which the XSD may tell.
    fn add_demands_at(&mut self, place: Option<Place>, demands: &mut ColumnDemands) -> Demand {
        let Some(Place { demand, only_in }) = place else { return self.add_demands(demands) };
        let Some(cases) = only_in else {
            *self.place = demand;
            return self.add_demands(demands);
        };
        *self.place = Demand::default();
        let mut dot = self.add_demands(demands);
        let as_text: Vec<_> = self.segments.iter().map(expression).collect();
        *self.place = demand;
        dot.merge(&self.add_demands(demands));
        for (segment, as_text) in self.segments.iter_mut().zip(as_text) {
            if let Some((as_value, as_text)) = expression(segment).zip(as_text) {
                *segment = Segment::Value(as_value.only_where(cases.clone(), as_text));
            }
        }
        dot
    }

    /// Whether white space or nothing stands on both sides of a segment.
    fn is_spaced(&self, index: usize) -> bool {
        let before = index.checked_sub(1).map(|before| &self.segments[before]);
        before.is_none_or(|segment| matches!(segment, Segment::Literal(text) if text.ends_with(char::is_whitespace)))
            && (self.segments.get(index + 1)).is_none_or(
                |segment| matches!(segment, Segment::Literal(text) if text.starts_with(char::is_whitespace)),
            )
    }
}

/// The expression of a segment, unless it is literal text.
fn expression(segment: &Segment) -> Option<Expression> {
    match part(segment) {
        TextPart::Value(value) => Some(value),
        TextPart::Literal(_) => None,
    }
}

fn part(segment: &Segment) -> TextPart {
    match segment {
        Segment::Literal(text) => TextPart::Literal(text.clone()),
        Segment::Column(slot) => TextPart::Value(expression_of(*slot)),
        Segment::Value(value) => TextPart::Value(value.clone()),
    }
}

//! Evaluates the expressions in text and attributes.

use super::{BuildError, BuildErrorKind, Builder, Detail, Omission, Produced, described};
use crate::generate::rows::cell_origin;
use crate::generate::template::{Element, Segment, Text};
use crate::input::xml::MOST_TREE_BYTES;
use crate::model::message::{Message, message};
use crate::model::{Marks, NodeId, NodeKind, Origin, Tree, Wording, first_forbidden, is_forbidden};
use crate::xpath::{EvalError, Form};

/// A text with its expressions evaluated.
struct Filled<'g> {
    /// A cell that is the whole text; else the text is in the builder's buffer.
    cell: Option<&'g str>,
    origin: Origin,
    result: Produced,
}

impl<'g> Builder<'g> {
    pub(super) fn start_tag(&mut self, tree: &mut Tree, element: &Element<'_>) -> (NodeId, Produced) {
        let node = tree.open(element.name, self.origin_of(element));
        if element.keeps_text {
            tree.keep_text(node);
        }
        if element.has_cdata {
            tree.add_marks(node, Marks::CDATA);
        }
        for &declaration in &element.declarations {
            tree.declare(declaration);
        }
        let mut result = Produced::Fixed;
        let is_outline = self.envelope.detail == Detail::Outline;
        for attribute in &element.attributes {
            if is_outline && attribute.value.depends_on_others && !attribute.guides_xsd() {
                continue;
            }
            let filled = self.fill(&attribute.value, tree, node);
            result = result.max(filled.result);
            if filled.result == Produced::Nothing && !attribute.is_required {
                self.omissions.push(Omission { parent: node, name: attribute.name, origin: filled.origin });
                continue;
            }
            let text = filled.cell.unwrap_or(&self.text);
            let added = tree.add_value(NodeKind::Attribute, attribute.name, text, filled.origin);
            if filled.result == Produced::Nothing {
                self.build_errors.push(BuildError {
                    node: added,
                    origin: filled.origin,
                    kind: BuildErrorKind::Required,
                });
            }
            self.attach_text_errors(added);
        }
        (node, result)
    }

    #[inline]
    pub(super) fn content_text(&mut self, tree: &mut Tree, element: &Element<'_>, text: &Text) -> Produced {
        let node = tree.current();
        let filled = self.fill(text, tree, node);
        let is_whole_content = element.content.len() == 1;
        if is_whole_content {
            tree.set_origin(node, filled.origin);
        }
        if filled.result != Produced::Nothing || !is_whole_content {
            tree.add_text(filled.cell.unwrap_or(&self.text), filled.origin);
        }
        self.attach_text_errors(node);
        filled.result
    }

    #[inline]
    fn attach_text_errors(&mut self, node: NodeId) {
        if !self.text_errors.is_empty() {
            self.build_errors.extend(self.text_errors.drain(..).map(|(origin, kind)| BuildError {
                node,
                origin,
                kind,
            }));
        }
    }

    #[inline(always)]
    fn fill(&mut self, text: &Text, tree: &Tree, element: NodeId) -> Filled<'g> {
        if let [Segment::Column(slot)] = text.segments[..]
            && let Ok((cell, origin)) = self.scope.column(slot)
            && first_forbidden(cell).is_none()
            && !(cell.is_empty() && text.keeps_white_space)
        {
            let result = if cell.is_empty() { Produced::Nothing } else { Produced::Something };
            return Filled { cell: Some(cell), origin, result };
        }
        let filled = self.fill_segments(text, tree.origin(element));
        if text.usage.files && tree.bytes() + self.text.len() > MOST_TREE_BYTES {
            self.refuse_text(filled.origin);
        }
        filled
    }

    #[cold]
    fn refuse_text(&mut self, origin: Origin) {
        self.text.clear();
        let problem =
            "with this file, the part of the document that must be held in memory is past the limit of 3.5 GB";
        let wording = Wording::whole(problem.to_owned());
        self.text_errors.push((origin, BuildErrorKind::Unbuilt { rule: "source", wording, value: None }));
    }

    fn fill_segments(&mut self, text: &Text, fallback: Origin) -> Filled<'g> {
        self.text.clear();
        let mut filled = Filled { cell: None, origin: Origin::UNKNOWN, result: Produced::Fixed };
        for segment in &text.segments {
            let start = self.text.len();
            let written = segment.write(&self.scope, &mut self.text);
            // White space is no number or date, whatever `xml:space` says.
            if text.keeps_white_space
                && self.text.len() == start
                && text.place.form <= Form::Written
                && let Ok(origin) = written
            {
                segment.write_white_space(&self.scope, origin, &mut self.text);
            }
            let origin = match written {
                Ok(_) if matches!(segment, Segment::Literal(_)) => continue,
                Ok(Origin::UNKNOWN) => self.only_cell_read(text).unwrap_or(fallback),
                Ok(origin) => origin,
                Err(error) => {
                    let build_errors = self.errors_of_failure(segment, error.at(fallback));
                    let origin = build_errors.first().map_or(fallback, |&(origin, _)| origin);
                    self.text_errors.extend(build_errors);
                    origin
                }
            };
            if let Some((character, position)) = first_forbidden(&self.text[start..]) {
                let value = self.text.split_off(start);
                let problem = message!(
                    "is {}, with U+{} at character {}, which XML cannot hold",
                    Message::value(&value),
                    format!("{:04X}", u32::from(character)),
                    position
                );
                self.text.push_str(&value.replace(is_forbidden, "\u{FFFD}"));
                self.text_errors.push((
                    origin,
                    BuildErrorKind::Unbuilt { rule: "xml", wording: Wording::about_value(problem), value: Some(value) },
                ));
            }
            let result = if self.text.len() > start || !self.text_errors.is_empty() {
                Produced::Something
            } else {
                Produced::Nothing
            };
            if result > filled.result {
                (filled.result, filled.origin) = (result, origin);
            }
        }
        if filled.origin == Origin::UNKNOWN {
            filled.origin = fallback;
        }
        filled
    }

    /// The only cell that a value is computed from, if there is one. A finding points there, since that is the cell to
    /// fix.
    fn only_cell_read(&self, text: &Text) -> Option<Origin> {
        let slot = text.only_column?;
        match self.scope.rows(slot.source)[..] {
            [row] => Some(cell_origin(slot.source, row, slot.column)),
            _ => None,
        }
    }

    /// When a total in the envelope fails, only the records on whose rows it fails get an error.
    #[cold]
    fn errors_of_failure(&mut self, segment: &Segment, error: EvalError) -> Vec<(Origin, BuildErrorKind)> {
        let mut build_errors = Vec::new();
        let may_be_total = self.scope.written.is_some() && matches!(segment, Segment::Value(_));
        let records = if may_be_total { self.scope.records() } else { None };
        for position in records.unwrap_or(0..0) {
            self.scope.surround(position..position + 1);
            let tried = segment.write(&self.scope, &mut String::new());
            self.scope.leave();
            let record = self.envelope.records[position];
            if let Err((origin, wording, value)) = tried.map_err(described)
                && self.generator.owns_cell(record, origin)
            {
                build_errors.push((origin, BuildErrorKind::InRecord { record, wording, value }));
            }
        }
        if build_errors.is_empty() {
            let (origin, wording, value) = described(error);
            build_errors.push((origin, BuildErrorKind::Unbuilt { rule: "source", wording, value }));
        }
        build_errors
    }
}

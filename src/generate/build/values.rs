//! Fills in the placeholders of text and attributes.

use super::{Builder, Detail, Flaw, FlawKind, Omission, Yield, described};
use crate::generate::rows::cell_origin;
use crate::generate::template::{Element, Piece, Text};
use crate::model::message::{Message, message};
use crate::model::{NodeId, NodeKind, Origin, Tree, Wording, first_forbidden, is_forbidden};
use crate::xpath::{EvalError, Form};

/// A text with its placeholders filled in.
struct Filled<'g> {
    /// A cell that is the whole text; else the text is in the builder's buffer.
    cell: Option<&'g str>,
    origin: Origin,
    result: Yield,
}

impl<'g> Builder<'g> {
    pub(super) fn start_tag(&mut self, tree: &mut Tree, element: &Element<'_>) -> (NodeId, Yield) {
        let node = tree.open(element.name, self.origin_of(element));
        if element.keeps_text {
            tree.keep_text(node);
        }
        element.declarations.iter().for_each(|&declaration| tree.declare(declaration));
        let mut result = Yield::Fixed;
        let is_bare = self.envelope.detail == Detail::Outline;
        for attribute in &element.attributes {
            if is_bare && attribute.value.depends_on_others && !attribute.guides_xsd() {
                continue;
            }
            let filled = self.fill(&attribute.value, tree.origin(node));
            result = result.max(filled.result);
            if filled.result == Yield::Nothing && !attribute.is_required {
                self.omissions.push(Omission { parent: node, name: attribute.name, origin: filled.origin });
                continue;
            }
            let text = filled.cell.unwrap_or(&self.text);
            let added = tree.add_value(NodeKind::Attribute, attribute.name, text, filled.origin);
            if filled.result == Yield::Nothing {
                self.flaws.push(Flaw { node: added, origin: filled.origin, kind: FlawKind::Required });
            }
            self.keep_flaws(added);
        }
        (node, result)
    }

    #[inline]
    pub(super) fn content_text(&mut self, tree: &mut Tree, element: &Element<'_>, text: &Text) -> Yield {
        let node = tree.current();
        let filled = self.fill(text, tree.origin(node));
        let is_whole_content = element.content.len() == 1;
        if is_whole_content {
            tree.set_origin(node, filled.origin);
        }
        if filled.result != Yield::Nothing || !is_whole_content {
            tree.add_text(filled.cell.unwrap_or(&self.text), filled.origin);
        }
        self.keep_flaws(node);
        filled.result
    }

    #[inline]
    fn keep_flaws(&mut self, node: NodeId) {
        if !self.flaws_of_text.is_empty() {
            self.flaws.extend(self.flaws_of_text.drain(..).map(|(origin, kind)| Flaw { node, origin, kind }));
        }
    }

    #[inline(always)]
    fn fill(&mut self, text: &Text, fallback: Origin) -> Filled<'g> {
        if let [Piece::Column(slot)] = text.pieces[..]
            && let Ok((cell, origin)) = self.scope.column(slot)
            && first_forbidden(cell).is_none()
            && !(cell.is_empty() && text.keeps_white_space)
        {
            let result = if cell.is_empty() { Yield::Nothing } else { Yield::Something };
            return Filled { cell: Some(cell), origin, result };
        }
        self.fill_pieces(text, fallback)
    }

    fn fill_pieces(&mut self, text: &Text, fallback: Origin) -> Filled<'g> {
        self.text.clear();
        let mut filled = Filled { cell: None, origin: Origin::UNKNOWN, result: Yield::Fixed };
        for piece in &text.pieces {
            let start = self.text.len();
            let written = piece.write(&self.scope, &mut self.text);
            // White space is no number or date, whatever `xml:space` says.
            if text.keeps_white_space
                && self.text.len() == start
                && text.place.form <= Form::Written
                && let Ok(origin) = written
            {
                piece.write_white_space(&self.scope, origin, &mut self.text);
            }
            let origin = match written {
                Ok(_) if matches!(piece, Piece::Literal(_)) => continue,
                Ok(Origin::UNKNOWN) => self.only_cell_read(text).unwrap_or(fallback),
                Ok(origin) => origin,
                Err(error) => {
                    let flaws = self.flaws_of_failure(piece, error.at(fallback));
                    let origin = flaws.first().map_or(fallback, |&(origin, _)| origin);
                    self.flaws_of_text.extend(flaws);
                    origin
                }
            };
            if let Some((character, position)) = first_forbidden(&self.text[start..]) {
                let value = self.text.split_off(start);
                let complaint = message!(
                    "is {}, with U+{} at character {}, which XML cannot hold",
                    Message::value(&value),
                    format!("{:04X}", u32::from(character)),
                    position
                );
                self.text.push_str(&value.replace(is_forbidden, "\u{FFFD}"));
                self.flaws_of_text.push((
                    origin,
                    FlawKind::Unbuilt { rule: "xml", wording: Wording::about_value(complaint), value: Some(value) },
                ));
            }
            let result = if self.text.len() > start || !self.flaws_of_text.is_empty() {
                Yield::Something
            } else {
                Yield::Nothing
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

    /// A value that is worked out from a single cell is fixed in that cell.
    fn only_cell_read(&self, text: &Text) -> Option<Origin> {
        let slot = text.only_column?;
        match self.scope.rows(slot.source)[..] {
            [row] => Some(cell_origin(slot.source, row, slot.column)),
            _ => None,
        }
    }

    /// When a total in the envelope fails, the records on whose rows it fails are at fault, and not all of them.
    #[cold]
    fn flaws_of_failure(&mut self, piece: &Piece, error: EvalError) -> Vec<(Origin, FlawKind)> {
        let mut flaws = Vec::new();
        for position in self
            .scope
            .records()
            .filter(|_| self.scope.written.is_some() && matches!(piece, Piece::Value(_)))
            .unwrap_or(0..0)
        {
            self.scope.surround(position..position + 1);
            let tried = piece.write(&self.scope, &mut String::new());
            self.scope.leave();
            let record = self.envelope.records[position];
            if let Err((origin, wording, value)) = tried.map_err(described)
                && self.generator.owns_cell(record, origin)
            {
                flaws.push((origin, FlawKind::InRecord { record, wording, value }));
            }
        }
        if flaws.is_empty() {
            let (origin, wording, value) = described(error);
            flaws.push((origin, FlawKind::Unbuilt { rule: "source", wording, value }));
        }
        flaws
    }
}

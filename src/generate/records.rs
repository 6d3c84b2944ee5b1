//! Answers the pipeline's questions about the records and their documents.

use std::ops::Range;
use std::path::Path;

use super::template::{Attribute, ElementId, Role, Template};
use super::ties::{Extent, Tie};
use super::{Builder, Generator, Part, RecordPosition};
use crate::model::{Layout as Indent, Name, Origin, Place, RowId, SourceId};
use crate::validate::xsd::Declaration;
use crate::xpath::EvalError;

impl<'x> Generator<'x> {
    pub(crate) fn all_records(&self) -> Range<u32> {
        0..self.layout.records.len() as u32
    }

    /// Whether it is written as an element. The others stand for rows of the envelope that have no records.
    #[inline]
    pub(crate) fn has_element(&self, record: u32) -> bool {
        self.template[self.layout.records[record as usize].element].role == Role::Record
    }

    /// The first row of a record, for findings that have no better place.
    pub(crate) fn first_row(&self, record: u32) -> Option<RowId> {
        let mut first = None;
        self.visit_tied(record, &[Tie::Own], Extent::All, |row| first = first.or(Some(row)));
        first
    }

    /// Its own rows, their children, and the rows around it.
    pub(crate) fn rows_of(&self, record: u32) -> Vec<RowId> {
        let mut rows = Vec::new();
        self.visit_tied(record, &[Tie::Own, Tie::Above, Tie::Below], Extent::All, |row| rows.push(row));
        rows
    }

    /// The records of each element that is accepted or rejected as one, though it is no loop.
    pub(crate) fn wholes(&self) -> Vec<Vec<u32>> {
        let mut wholes = Vec::new();
        for &whole in &self.template.wholes {
            let element_of = |record: &u32| self.layout.records[*record as usize].element;
            let inside: Vec<u32> =
                self.all_records().filter(|record| self.template[whole].span.contains(&element_of(record))).collect();
            let frame_around = |record| {
                self.layout.frames_of(record).find(|&frame| self.layout.frames[frame as usize].element < whole)
            };
            let instances = inside.chunk_by(|&one, &next| frame_around(one) == frame_around(next));
            wholes.extend(instances.map(<[u32]>::to_vec));
        }
        wholes
    }

    pub(super) fn owns_cell(&self, record: u32, origin: Origin) -> bool {
        let mut owns = false;
        if let Place::Cell(cell) = origin.place() {
            let lineage = self.lineage();
            self.visit_rows(record, cell.row.source, Extent::Written(&lineage), &mut |row| owns |= row == cell.row.row);
        }
        owns
    }

    /// The source of the first record loop, or else the first source.
    pub(crate) fn record_source(&self) -> Option<SourceId> {
        let looped = self
            .template
            .records()
            .flat_map(|record| self.template.lineage(record))
            .find_map(|id| self.template[id].source());
        looped.or(self.sources.iter().next().map(|(id, _)| id))
    }

    /// Each record is a whole document.
    pub(crate) fn root_is_record(&self) -> bool {
        self.template[Template::ROOT].role == Role::Record
    }

    /// How many turns the loops around the records take.
    pub(crate) fn groups(&self) -> usize {
        self.layout.frames.len()
    }

    pub(crate) fn template_file(&self) -> &Path {
        &self.template.file
    }

    pub(crate) fn root(&self) -> (Option<Declaration<'x>>, &[Name]) {
        let root = &self.template[Template::ROOT];
        (root.declaration, &root.declarations)
    }

    /// The names from the root down to each record loop.
    pub(crate) fn record_paths(&self) -> Vec<Vec<Name>> {
        self.template
            .records()
            .map(|record| self.template.path_to(record).map(|id| self.template[id].name).collect())
            .collect()
    }

    /// The namespace declarations of a record's ancestors, innermost first.
    pub(crate) fn declarations_around(&self, record: u32) -> Vec<Name> {
        let ancestors = self.template.lineage(self.layout.records[record as usize].element).skip(1);
        ancestors.flat_map(|id| self.template[id].declarations.iter().copied()).collect()
    }

    /// How a record is laid out when the document is indented.
    pub(crate) fn indent_of(&self, record: u32) -> Indent {
        let mut ancestors = self.template.lineage(self.layout.records[record as usize].element).skip(1);
        let deeper = |depth, id: ElementId| (!self.template[id].keeps_text).then_some(depth + 1);
        ancestors.try_fold(0, deeper).map_or(Indent::Flat, Indent::Indented)
    }

    /// Whether a record's content depends on which others are accepted.
    pub(crate) fn records_need_positions(&self) -> bool {
        self.template.records().any(|record| {
            self.template[record].repeat.as_ref().is_some_and(|repeat| repeat.uses_position)
                || self.template.subtree(record).iter().any(|element| element.usage.part)
        })
    }

    /// Whether an attribute of a record's ancestor, which the rules or the XSD may read, depends on which records are
    /// accepted.
    pub(crate) fn ancestors_need_positions(&self, has_rules: bool) -> bool {
        let holders = self.template.elements.iter().filter(|element| matches!(element.role, Role::Holder(_)));
        let is_read = |attribute: &&Attribute| has_rules || (self.schema.is_some() && attribute.guides_xsd());
        holders.flat_map(|holder| &holder.attributes).filter(is_read).any(|attribute| attribute.value.depends_on_others)
    }

    /// Records of one loop under one parent have the same answer; `position()` counts among them.
    pub(crate) fn siblings_key(&self, record: u32) -> impl Eq + use<> {
        let turn = &self.layout.records[record as usize];
        (turn.element, turn.frame)
    }

    /// What `position()` and `last()` give in each of the records of one file.
    pub(crate) fn positions(&self, records: &mut dyn Iterator<Item = u32>) -> impl Iterator<Item = (u32, u32)> + use<> {
        let (mut sizes, mut latest) = (Vec::new(), None);
        for key in records.map(|record| Some(self.siblings_key(record))) {
            match sizes.last_mut() {
                Some(size) if key == latest => *size += 1,
                _ => sizes.push(1),
            }
            latest = key;
        }
        sizes.into_iter().flat_map(|size| (1..=size).map(move |position| (position, size)))
    }

    /// Where each record of a file stands. A record that is a whole document counts among the documents.
    pub(crate) fn record_positions(&self, part: &Part) -> impl Iterator<Item = RecordPosition> {
        let records = part.records.iter().copied().filter(|&record| self.has_element(record));
        self.positions(&mut records.clone()).zip(records).map(|(among_siblings, record)| {
            let (position, size) =
                if self.root_is_record() { (part.document + 1, self.documents.len() as u32) } else { among_siblings };
            RecordPosition { record, position, size, part: part.number }
        })
    }

    /// A document with all its records, as one file.
    pub(crate) fn whole(&self, document: u32) -> Part {
        Part { document, number: 1, records: self.documents[document as usize].clone().collect() }
    }

    /// The name of a part's file. `sample` is any record of its document.
    pub(crate) fn file_name(
        &self,
        builder: &mut Builder<'_>,
        part: &Part,
        sample: Option<u32>,
        clean: fn(&str) -> String,
    ) -> Option<Result<String, EvalError>> {
        self.file_name.as_ref().map(|name| builder.file_name(name, part, sample, clean))
    }

    pub(crate) fn file_name_is_fixed(&self) -> bool {
        self.file_name.as_ref().is_some_and(|name| !name.has_expressions())
    }

    /// Whether the name of the valid output stands for a document's own rows, as `out/{id}.xml` does.
    pub(crate) fn name_has_data(&self) -> bool {
        self.file_name
            .as_ref()
            .is_some_and(|name| !name.usage.loop_columns.is_empty() || !name.usage.other_columns.is_empty())
    }

    pub(crate) fn repeats_root(&self) -> bool {
        self.template[Template::ROOT].repeat.is_some()
    }
}

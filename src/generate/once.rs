//! Holds each record against the journal of `once`, before any is built.
//!
//! Two records are the same if the cells that the flow reads from their rows are. Their XML would not do, since it may
//! hold a position, the time or the number of the run.

use std::collections::BTreeSet;
use std::path::Path;

use hashbrown::HashMap;

use super::Generator;
use super::rows::{Asked, ColumnSlot, Enclosing, Member, Names, Scope, Source, no_tree, wording_of};
use super::shape::written_at;
use super::template::{ElementId, Piece, Template, Text};
use super::ties::{Extent, Tie};
use crate::error::{Error, Mistake};
use crate::record::{Origin, Place, RowId, SourceId, Wording};
use crate::source::name_of_header;
use crate::source::sent::{Entry, Fingerprint, RecordKey};
use crate::xpath::EvalError;
use crate::yaml::Located;

/// For each record loop, the parts of its key.
#[derive(Default)]
pub(super) struct Keys(Vec<(ElementId, Vec<Text>)>);

/// A record as the journal knows it.
pub(crate) struct Keyed {
    /// The position of its loop among those that are records. One row may give a record in each.
    pub of_loop: usize,
    pub entry: Entry,
    /// The first cell of the key.
    pub origin: Origin,
}

/// Why a record may not go out.
pub(crate) struct Refusal {
    pub origin: Origin,
    pub wording: Wording,
}

impl Keys {
    /// A part is an expression on the record's row, or the path of a value that the record writes, as in `g:key`.
    pub(super) fn compile(
        parts: &[Located<String>],
        flow: &Path,
        template: &mut Template<'_>,
        names: &mut Names<'_>,
    ) -> Result<Self, Error> {
        let mut keys = Vec::new();
        for record in template.records().filter(|_| !parts.is_empty()).collect::<Vec<_>>() {
            let around: Vec<ElementId> = template.path_to(record).filter(|&id| template[id].repeat.is_some()).collect();
            let loops: Vec<_> = around.iter().map(|&id| template[id].source()).collect();
            let mut texts = Vec::new();
            for part in parts {
                let mistake = |problem: &str| {
                    Error::Flow(Mistake::at(flow, part.line, format!("in the key of once, {}: {problem}", part.value)))
                };
                let mut compile = |text: &str| Text::compile(text, names, Enclosing { loops: &loops, computing: None });
                let compiled = compile(&format!("{{{}}}", part.value))
                    .or_else(|error| {
                        written_at(template, record, part).map_or(Err(error), |text| compile(&text.written))
                    })
                    .map_err(|error| mistake(&error.message))?;
                let varies = |piece: &Piece| match piece {
                    Piece::Value(value) => {
                        value.uses_position() || value.reads_clock() || value.text().contains("$run")
                    }
                    Piece::Literal(_) | Piece::Column(_) => false,
                };
                if compiled.usage.part || compiled.value.pieces.iter().any(varies) {
                    return Err(mistake(
                        "a record must have the same key in every run, so it cannot come from a position, the time, \
                         $run or $part; name a column",
                    ));
                }
                for &slot in &compiled.usage.loop_columns {
                    let own_loop = around.iter().rfind(|&&id| template[id].source() == Some(slot.source));
                    if let Some(repeat) = own_loop.and_then(|&id| template.elements[id as usize].repeat.as_mut()) {
                        repeat.note_read(slot);
                    }
                }
                texts.push(compiled.value);
            }
            keys.push((record, texts));
        }
        Ok(Self(keys))
    }

    pub(super) fn note_demands(&mut self, asked: &mut Asked) {
        for text in self.0.iter_mut().flat_map(|(_, texts)| texts) {
            text.note_demands(asked);
        }
    }
}

impl Generator<'_> {
    /// The names of the record loops, in the order that [`Keyed::of_loop`] counts.
    pub(crate) fn record_names(&self) -> Vec<&str> {
        self.template.records().map(|record| self.template[record].name.local().as_str()).collect()
    }

    /// By record. None for one that a row fault rejects anyway; an error for one that has no key.
    pub(crate) fn keyed_records(&self) -> Vec<Option<Result<Keyed, Refusal>>> {
        let (columns, mut scope) = (self.columns_read(), Scope::new(&self.sources, self.now));
        let mut keyless: HashMap<Fingerprint, usize> = HashMap::new();
        let keyed = |record: u32| {
            if !self.faults_of_record(record).is_empty() {
                return None;
            }
            let (turn, fingerprint) = (&self.layout.records[record as usize], self.fingerprint(record, &columns));
            let row = self.first_row(record).map_or(Place::Unknown, Place::Row).into();
            let Some(of_loop) = self.keys.0.iter().position(|&(element, _)| element == turn.element) else {
                let nth = keyless.entry(fingerprint).and_modify(|count| *count += 1).or_insert(1);
                let entry = Entry { key: RecordKey::of_values(fingerprint, *nth), fingerprint };
                return Some(Ok(Keyed { of_loop: 0, entry, origin: row }));
            };
            scope.leave_all();
            self.layout.enter_frames(record, &mut scope);
            scope.enter(turn.member.clone(), 1, 1);
            let key = key_in(&scope, &self.keys.0[of_loop].1, row);
            Some(key.map(|(key, origin)| Keyed { of_loop, entry: Entry { key, fingerprint }, origin }))
        };
        self.all_records().map(keyed).collect()
    }

    /// By source, the columns of its file that the flow reads, each with the name that a fingerprint has for it.
    fn columns_read(&self) -> Vec<Vec<(u16, String)>> {
        let of_template = self.template.elements.iter().map(|element| &element.usage);
        let usages = of_template.chain(self.computed.iter().map(|column| &column.usage));
        let slots = usages.flat_map(|usage| usage.loop_columns.iter().chain(&usage.other_columns)).chain(&self.passed);
        let read: BTreeSet<_> = slots.map(|&ColumnSlot { source, column, .. }| (source.index(), column)).collect();
        let of_source = |(id, source): (SourceId, &Source)| {
            let headers = (0..).zip(source.table.headers()).filter(|&(column, _)| read.contains(&(id.index(), column)));
            let name = |header: &str| format!("{}/{}", source.name, name_of_header(header.trim()).to_lowercase());
            headers.map(|(column, header)| (column, name(header))).collect()
        };
        self.sources.iter().map(of_source).collect()
    }

    fn fingerprint(&self, record: u32, columns: &[Vec<(u16, String)>]) -> Fingerprint {
        let mut rows = Vec::new();
        self.visit_tied(record, &[Tie::Own, Tie::Above, Tie::Below, Tie::LookedUp], Extent::All, |row: RowId| {
            let (source, columns) = (&self.sources[row.source], &columns[row.source.index()]);
            let cells = columns.iter().map(|(column, name)| (&**name, source.comparable(row.row, *column)));
            rows.push(Fingerprint::of_row(cells));
        });
        let frames = self.layout.frames_of(record).map(|frame| &self.layout.frames[frame as usize]);
        for turn in frames.chain([&self.layout.records[record as usize]]) {
            if let Member::Value(item) = &turn.member {
                rows.push(Fingerprint::of_row([(".", &*item.text(no_tree()).unwrap_or_default())].into_iter()));
            }
        }
        Fingerprint::of_rows(&mut rows)
    }
}

/// The key with its first cell. `row` is where the record starts.
fn key_in(scope: &Scope<'_>, parts: &[Text], row: Origin) -> Result<(RecordKey, Origin), Refusal> {
    let (mut values, mut origins) = (Vec::new(), Vec::new());
    for part in parts {
        let (mut value, mut origin) = (String::new(), row);
        for piece in &part.pieces {
            let found = piece.write(scope, &mut value).map_err(|error| match error.at(row) {
                EvalError::Failure(failure) => Refusal { origin: failure.origin, wording: wording_of(&failure) },
                other => Refusal { origin: row, wording: Wording::Whole(other.to_string()) },
            })?;
            if origin == row && matches!(found.place(), Place::Cell(_)) {
                origin = found;
            }
        }
        if RecordKey::new([&value]).is_none() {
            return Err(Refusal { origin, wording: Wording::Whole(RecordKey::BLANK.to_owned()) });
        }
        values.push(value);
        origins.push(origin);
    }
    Ok((RecordKey::new(values).expect("no part is blank"), origins[0]))
}

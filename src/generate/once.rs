//! The key of each record for the journal of `once`, worked out before any record is built.

use std::path::Path;

use hashbrown::HashMap;

use super::fingerprint::Fingerprints;
use super::rows::{
    Asked, ColumnSlot, ComputedColumn, Enclosing, Harm, JoinKind, Member, Names, Scope, Usage, wording_of,
};
use super::shape::written_at;
use super::template::{ElementId, Piece, Role, Template, Text};
use super::{Generator, GeneratorSettings};
use crate::error::{Error, Mistake};
use crate::input::table::sent::{Entry, Fingerprint, RecordKey, varies_by_run};
use crate::model::message::message;
use crate::model::{Origin, Place, RowId, SourceId, Wording};
use crate::xpath::EvalError;

#[derive(Default)]
pub(super) struct Keys {
    /// For each record loop, the parts of its key.
    of_loops: Vec<(ElementId, Vec<Text>)>,
    /// By source, the columns by which its children name one of its rows.
    of_parents: Vec<Vec<u16>>,
    /// Where the flow has the key.
    line: u64,
}

/// A record as the journal knows it.
pub(crate) struct Keyed {
    /// The position of its loop among those that are records. None for a parent that has no records.
    pub of_loop: Option<usize>,
    pub entry: Entry,
    /// The first cell of the key.
    pub origin: Origin,
    /// A row fault rejects it, whatever the journal says.
    pub is_faulty: bool,
}

/// Why a record may not go out.
pub(crate) struct Refusal {
    pub origin: Origin,
    pub wording: Wording,
}

impl Keys {
    /// A part is an expression on the record's row, or the path of a value that the record writes, as in `g:key`.
    pub(super) fn compile(
        recipe: &GeneratorSettings<'_>,
        template: &mut Template<'_>,
        names: &mut Names<'_>,
    ) -> Result<Self, Error> {
        let Some(first) = recipe.once.first() else { return Ok(Self::default()) };
        let mut keys = Self { line: first.line, of_parents: vec![Vec::new(); recipe.sources.len()], ..Self::default() };
        for join in recipe.sources.iter().filter_map(|source| source.join.as_ref()) {
            if join.kind == JoinKind::Parent && keys.of_parents[join.owner.index()].is_empty() {
                let find = |name: &String| names.sources.find_column(join.owner, name, None).ok().flatten();
                keys.of_parents[join.owner.index()] = join.owner_columns.iter().filter_map(find).collect();
            }
        }
        for record in template.records().collect::<Vec<_>>() {
            let around: Vec<ElementId> = template.path_to(record).filter(|&id| template[id].repeat.is_some()).collect();
            let loops: Vec<_> = around.iter().map(|&id| template[id].source()).collect();
            let mut texts = Vec::new();
            for part in recipe.once {
                let mut compile = |text: &str| Text::compile(text, names, Enclosing { loops: &loops, computing: None });
                let compiled = compile(&format!("{{{}}}", part.value))
                    .or_else(|error| {
                        written_at(template, record, part).map_or(Err(error), |text| compile(&text.written))
                    })
                    .map_err(|error| {
                        let message = message!("in the key of once, {}: {}", part.value, error.message);
                        Error::Flow(Mistake::at(recipe.flow, part.line, message))
                    })?;
                for &slot in &compiled.usage.loop_columns {
                    let own_loop = around.iter().rfind(|&&id| template[id].source() == Some(slot.source));
                    if let Some(repeat) = own_loop.and_then(|&id| template.elements[id as usize].repeat.as_mut()) {
                        repeat.note_read(slot);
                    }
                }
                texts.push(compiled.value);
            }
            keys.of_loops.push((record, texts));
        }
        Ok(keys)
    }

    pub(super) fn note_demands(&mut self, asked: &mut Asked) {
        for text in self.of_loops.iter_mut().flat_map(|(_, texts)| texts) {
            text.note_demands(asked);
        }
    }
}

impl Generator<'_> {
    /// Refuses a flow whose records the journal could not follow from one run to the next.
    pub(super) fn ensure_fit_for_once(&self, flow: &Path) -> Result<(), Error> {
        if let Some(part) = self.keys.of_loops.iter().flat_map(|(_, parts)| parts).find(|part| self.varies(part)) {
            let message = format!(
                "in the key of once, {}: a record must have the same key in every run, so it cannot come from a \
                 position, the time, $run or $part; name a column",
                spelled(part)
            );
            return Err(Error::Flow(Mistake::at(flow, self.keys.line, message)));
        }
        let is_beside_records = |&(id, source): &(ElementId, SourceId)| {
            let mut around = self.template.lineage(id).skip(1).filter_map(|above| self.template[above].source());
            self.template[id].role == Role::Plain
                && !self.template.is_in_record(id)
                && !self.ties.is_tied(source)
                && around.any(|outer| self.sources.ancestry(source).any(|parent| parent == outer))
        };
        let mut loops = self.template.iter().filter_map(|(id, element)| Some((id, element.source()?)));
        match loops.find(is_beside_records).filter(|_| !self.keys.of_loops.is_empty()) {
            Some((id, source)) => {
                let message = format!(
                    "the rows of ${} are in no record, so once cannot keep them from going out twice; give this loop \
                     g:record=\"true\", or make the element around it the record",
                    self.sources[source].name
                );
                Err(self.template.mistake(id, message))
            }
            None => Ok(()),
        }
    }

    /// Whether it can give another value in the next run, from the same rows.
    pub(super) fn varies(&self, text: &Text) -> bool {
        let varies = |piece: &Piece| matches!(piece, Piece::Value(value) if varies_by_run(value));
        let is_computed_anew = |column: &&ComputedColumn| varies_by_run(&column.expression);
        text.usage.part || text.pieces.iter().any(varies) || self.computed_for(&text.usage).iter().any(is_computed_anew)
    }

    /// The computed columns that an expression reads, directly or through others.
    pub(super) fn computed_for(&self, usage: &Usage) -> Vec<&ComputedColumn> {
        let (mut found, mut waiting) = (Vec::<&ComputedColumn>::new(), vec![usage]);
        while let Some(usage) = waiting.pop() {
            for slot in usage.loop_columns.iter().chain(&usage.other_columns) {
                let is_read = |own: &&ComputedColumn| (own.source, own.column) == (slot.source, slot.column);
                if let Some(column) = self.computed.iter().find(is_read).filter(|_| !found.iter().any(is_read)) {
                    found.push(column);
                    waiting.push(&column.usage);
                }
            }
        }
        found
    }

    /// All that decides the keys, in words, so that the journal can tell when that changes.
    pub(crate) fn key_definition(&self) -> String {
        let of_loop = |(record, parts): &(ElementId, Vec<Text>)| {
            let computed = parts.iter().flat_map(|part| self.computed_for(&part.usage));
            let computed = computed.map(|column| {
                format!("{} = {}", self.sources[column.source].column_name(column.column), column.expression.text())
            });
            let key = parts.iter().map(spelled).map(str::to_owned).chain(computed).collect::<Vec<_>>().join(", ");
            if self.keys.of_loops.len() > 1 { format!("{key} of {}", self.template[*record].name.local()) } else { key }
        };
        self.keys.of_loops.iter().map(of_loop).collect::<Vec<_>>().join("; ")
    }

    /// The source of each record loop, in the order that [`Keyed::of_loop`] counts.
    pub(crate) fn keyed_loops(&self) -> Vec<Option<SourceId>> {
        let source_of = |record| self.template.lineage(record).find_map(|id| self.template[id].source());
        self.keys.of_loops.iter().map(|&(record, _)| source_of(record)).collect()
    }

    /// By record. None for one that a row fault rejects and leaves without a key.
    pub(crate) fn keyed_records(&self) -> Vec<Option<Result<Keyed, Refusal>>> {
        let (fingerprints, mut scope) = (Fingerprints::new(self), Scope::new(&self.sources, self.now));
        let mut keyless: HashMap<Fingerprint, usize> = HashMap::new();
        let keyed = |record: u32| {
            let (turn, first_row) = (&self.layout.records[record as usize], self.first_row(record));
            if first_row.is_some_and(|row| self.sources.harm(row) > Some(Harm::BadCell)) {
                return None;
            }
            let (row, is_faulty) =
                (first_row.map_or(Place::Unknown, Place::Row).into(), !self.violations_of_record(record).is_empty());
            let Some(of_loop) = self.keys.of_loops.iter().position(|&(element, _)| element == turn.element) else {
                let mut entry = self.parent_entry(turn.member.first_row()?, &fingerprints);
                // Equal rows that nothing names are several all the same.
                if entry.key == RecordKey::of_values(entry.fingerprint, 1) {
                    let nth = keyless.entry(entry.fingerprint).and_modify(|count| *count += 1).or_insert(1);
                    entry.key = RecordKey::of_values(entry.fingerprint, *nth);
                }
                return Some(Ok(Keyed { of_loop: None, entry, origin: row, is_faulty }));
            };
            scope.leave_all();
            self.layout.enter_frames(record, &mut scope);
            scope.enter(turn.member.clone(), 1, 1);
            match key_in(&scope, &self.keys.of_loops[of_loop].1, row) {
                Ok((key, origin)) => {
                    let entry = Entry { key, fingerprint: fingerprints.of_record(record, &mut scope) };
                    Some(Ok(Keyed { of_loop: Some(of_loop), entry, origin, is_faulty }))
                }
                Err(refusal) => (!is_faulty).then_some(Err(refusal)),
            }
        };
        self.all_records().map(keyed).collect()
    }

    /// The entries of the parents around these records, so that none goes out again when it comes without records.
    pub(crate) fn parent_entries(&self, records: &[u32]) -> Vec<Entry> {
        let mut frames: Vec<u32> = records.iter().flat_map(|&record| self.layout.frames_of(record)).collect();
        frames.sort_unstable();
        frames.dedup();
        let rows = frames.into_iter().filter_map(|frame| match self.layout.frames[frame as usize].member {
            Member::Row(row) => Some(row),
            Member::Group(..) | Member::Value(_) => None,
        });
        let mut fingerprints = None;
        rows.map(|row| self.parent_entry(row, fingerprints.get_or_insert_with(|| Fingerprints::new(self)))).collect()
    }

    /// A parent goes by the key of its join, or without one by its values.
    fn parent_entry(&self, row: RowId, fingerprints: &Fingerprints<'_>) -> Entry {
        let (source, columns) = (&self.sources[row.source], &self.keys.of_parents[row.source.index()]);
        let cells = columns.iter().map(|&column| source.as_it_came(row.row, column));
        let key = RecordKey::new([&*source.name].into_iter().chain(cells)).filter(|_| !columns.is_empty());
        let fingerprint = fingerprints.of_row(row);
        Entry { key: key.unwrap_or_else(|| RecordKey::of_values(fingerprint, 1)), fingerprint }
    }
}

/// A part of the key as an expression, if it is one placeholder.
fn spelled(part: &Text) -> &str {
    let inner = part.written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    inner.filter(|_| part.pieces.len() == 1).unwrap_or(&part.written)
}

/// The key with its first cell. `row` is where the record starts.
fn key_in(scope: &Scope<'_>, parts: &[Text], row: Origin) -> Result<(RecordKey, Origin), Refusal> {
    let (mut values, mut origins) = (Vec::new(), Vec::new());
    for part in parts {
        let (mut value, mut origin) = (String::new(), row);
        for piece in &part.pieces {
            let start = value.len();
            let found = piece.write(scope, &mut value).map_err(|error| match error.at(row) {
                EvalError::Failure(failure) => Refusal { origin: failure.origin, wording: wording_of(&failure) },
                other => Refusal { origin: row, wording: Wording::whole(other.into_message()) },
            })?;
            if let (Piece::Column(ColumnSlot { source, column, .. }), Place::Cell(cell)) = (piece, found.place()) {
                value.replace_range(start.., scope.sources[*source].comparable(cell.row.row, *column));
            }
            if origin == row && matches!(found.place(), Place::Cell(_)) {
                origin = found;
            }
        }
        if RecordKey::new([&value]).is_none() {
            return Err(Refusal { origin, wording: Wording::whole(RecordKey::BLANK.to_owned()) });
        }
        values.push(value);
        origins.push(origin);
    }
    Ok((RecordKey::new(values).expect("no part is blank"), origins[0]))
}

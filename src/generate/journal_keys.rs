//! Works out the key of each record for the journal of `once`, before any record is built.

use std::path::Path;

use hashbrown::HashMap;

use super::fingerprint::Fingerprints;
use super::rows::{ColumnDemands, ColumnSlot, Enclosing, Impact, JoinKind, Member, Names, Scope, wording_of};
use super::shape::written_at;
use super::template::{ElementId, Role, Segment, Template, Text};
use super::{Generator, GeneratorSettings, fingerprint, statuses};
use crate::error::{Error, Mistake};
use crate::input::table::sent::{Entry, Fingerprint, RecordKey};
use crate::model::message::message;
use crate::model::{Origin, Place, RowId, SourceId, Wording};
use crate::xpath::EvalError;

#[derive(Default)]
pub(super) struct Keys {
    /// For each record loop, the parts of its key.
    of_loops: Vec<(ElementId, Vec<Text>)>,
    /// For each source, the columns by which its children refer to one of its rows.
    of_parents: Vec<Vec<u16>>,
    /// The line of the key in the flow.
    line: u64,
}

/// A record as the journal knows it.
pub(crate) struct Keyed {
    /// The position of its loop among those that are records. None for a parent that has no records.
    pub of_loop: Option<usize>,
    pub entry: Entry,
    /// The first cell of the key.
    pub origin: Origin,
    /// A row violation rejects it, whatever the journal says.
    pub has_row_violation: bool,
}

/// Makes keys for rows that have none. Equal rows are numbered, so that each of them goes out once.
#[derive(Default)]
pub(crate) struct KeylessRows {
    counts: HashMap<Fingerprint, usize>,
}

impl KeylessRows {
    pub(crate) fn next_key(&mut self, fingerprint: Fingerprint) -> RecordKey {
        let count = self.counts.entry(fingerprint).or_default();
        *count += 1;
        RecordKey::of_values(fingerprint, *count)
    }
}

/// Why a record may not go out.
pub(crate) struct Refusal {
    pub origin: Origin,
    pub wording: Wording,
}

impl Keys {
    /// A part is an expression on the record's row, or the path of a value that the record writes, as in `g:key`.
    pub(super) fn compile(
        config: &GeneratorSettings<'_>,
        template: &mut Template<'_>,
        names: &mut Names<'_>,
    ) -> Result<Self, Error> {
        let Some(first) = config.once.first() else { return Ok(Self::default()) };
        let mut keys = Self { line: first.line, of_parents: vec![Vec::new(); config.sources.len()], ..Self::default() };
        for join in config.sources.iter().filter_map(|source| source.join.as_ref()) {
            if join.kind == JoinKind::Parent && keys.of_parents[join.owner.index()].is_empty() {
                let find = |name: &String| names.sources.find_column(join.owner, name, None).ok().flatten();
                keys.of_parents[join.owner.index()] = join.owner_columns.iter().filter_map(find).collect();
            }
        }
        for record in template.records().collect::<Vec<_>>() {
            let around: Vec<ElementId> = template.path_to(record).filter(|&id| template[id].repeat.is_some()).collect();
            let loops: Vec<_> = around.iter().map(|&id| template[id].source()).collect();
            let mut texts = Vec::new();
            for part in config.once {
                let mut compile = |text: &str| Text::compile(text, names, Enclosing { loops: &loops, computing: None });
                let compiled = compile(&format!("{{{}}}", part.value))
                    .or_else(|error| {
                        written_at(template, record, part).map_or(Err(error), |text| compile(&text.written))
                    })
                    .map_err(|error| {
                        let message = message!("in the key of once, {}: {}", part.value, error.message);
                        Error::Flow(Mistake::at(config.flow, part.line, message))
                    })?;
                for &slot in &compiled.usage.loop_columns {
                    let own_loop = around.iter().rfind(|&&id| template[id].source() == Some(slot.source));
                    if let Some(repeat) = own_loop.and_then(|&id| template.elements[id as usize].repeat.as_mut()) {
                        repeat.add_read_column(slot);
                    }
                }
                texts.push(compiled.value);
            }
            keys.of_loops.push((record, texts));
        }
        Ok(keys)
    }

    pub(super) fn add_demands(&mut self, demands: &mut ColumnDemands) {
        for text in self.of_loops.iter_mut().flat_map(|(_, texts)| texts) {
            text.add_demands(demands);
        }
    }
}

/// Refuses a flow whose records the journal could not follow from one run to the next.
pub(super) fn ensure_fit_for_once(generator: &Generator<'_>, flow: &Path) -> Result<(), Error> {
    if let Some(part) =
        generator.keys.of_loops.iter().flat_map(|(_, parts)| parts).find(|part| fingerprint::varies(generator, part))
    {
        let message = format!(
            "in the key of once, {}: a record must have the same key in every run, so it cannot come from a \
             position, the time, $run or $part; name a column",
            spelled(part)
        );
        return Err(Error::Flow(Mistake::at(flow, generator.keys.line, message)));
    }
    let is_beside_records = |&(id, source): &(ElementId, SourceId)| {
        let mut around =
            generator.template.ancestors_or_self(id).skip(1).filter_map(|above| generator.template[above].source());
        generator.template[id].role == Role::Plain
            && !generator.template.is_in_record(id)
            && !generator.relations.is_related(source)
            && around.any(|outer| generator.sources.parent_chain(source).any(|parent| parent == outer))
    };
    let mut loops = generator.template.iter().filter_map(|(id, element)| Some((id, element.source()?)));
    match loops.find(is_beside_records) {
        Some((id, source)) if !generator.keys.of_loops.is_empty() => {
            let message = format!(
                "the rows of ${} are in no record, so once cannot keep them from going out twice; give this loop \
                 g:record=\"true\", or make the element around it the record",
                generator.sources[source].name
            );
            Err(generator.template.mistake(id, message))
        }
        _ => Ok(()),
    }
}

/// Describes all that decides the keys, so that the journal can tell when that changes.
pub(crate) fn key_definition(generator: &Generator<'_>) -> String {
    let of_loop = |(record, parts): &(ElementId, Vec<Text>)| {
        let computed = parts.iter().flat_map(|part| fingerprint::computed_for(generator, &part.usage));
        let computed = computed.map(|column| {
            format!("{} = {}", generator.sources[column.source].column_name(column.column), column.expression.text())
        });
        let key = parts.iter().map(spelled).map(str::to_owned).chain(computed).collect::<Vec<_>>().join(", ");
        if generator.keys.of_loops.len() > 1 {
            format!("{key} of {}", generator.template[*record].name.local())
        } else {
            key
        }
    };
    generator.keys.of_loops.iter().map(of_loop).collect::<Vec<_>>().join("; ")
}

/// The source of each record loop, in the order that [`Keyed::of_loop`] counts.
pub(crate) fn keyed_loops(generator: &Generator<'_>) -> Vec<Option<SourceId>> {
    let source_of =
        |record| generator.template.ancestors_or_self(record).find_map(|id| generator.template[id].source());
    generator.keys.of_loops.iter().map(|&(record, _)| source_of(record)).collect()
}

/// The entry of each record. It is None for a record that a row violation rejects and leaves without a key.
pub(crate) fn keyed_records(generator: &Generator<'_>) -> Vec<Option<Result<Keyed, Refusal>>> {
    let fingerprints = Fingerprints::new(generator);
    let mut scope = Scope::new(&generator.sources, generator.now);
    let mut keyless = KeylessRows::default();
    let keyed = |record: u32| {
        let iteration = &generator.layout.records[record as usize];
        let first_row = generator.first_row(record);
        if first_row.is_some_and(|row| generator.sources.impact(row) > Some(Impact::BadCell)) {
            return None;
        }
        let row = first_row.map_or(Place::Unknown, Place::Row).into();
        let has_row_violation = !statuses::violations_of_record(generator, record).is_empty();
        let Some(of_loop) = generator.keys.of_loops.iter().position(|&(element, _)| element == iteration.element)
        else {
            let mut entry = parent_entry(generator, iteration.member.first_row()?, &fingerprints);
            // Equal rows without a key are still separate rows, so they are numbered.
            if entry.key == RecordKey::of_values(entry.fingerprint, 1) {
                entry.key = keyless.next_key(entry.fingerprint);
            }
            return Some(Ok(Keyed { of_loop: None, entry, origin: row, has_row_violation }));
        };
        scope.leave_all();
        generator.layout.enter_frames(record, &mut scope);
        scope.enter(iteration.member.clone(), 1, 1);
        match key_in(&scope, &generator.keys.of_loops[of_loop].1, row) {
            Ok((key, origin)) => {
                let entry = Entry { key, fingerprint: fingerprints.of_record(record, &mut scope) };
                Some(Ok(Keyed { of_loop: Some(of_loop), entry, origin, has_row_violation }))
            }
            Err(refusal) => (!has_row_violation).then_some(Err(refusal)),
        }
    };
    generator.all_records().map(keyed).collect()
}

/// The entries of the parents around these records, so that none goes out again when it comes without records.
pub(crate) fn parent_entries(generator: &Generator<'_>, records: &[u32]) -> Vec<Entry> {
    let mut frames: Vec<u32> = records.iter().flat_map(|&record| generator.layout.frames_of(record)).collect();
    frames.sort_unstable();
    frames.dedup();
    let rows = frames.into_iter().filter_map(|frame| match generator.layout.frames[frame as usize].member {
        Member::Row(row) => Some(row),
        Member::Group(..) | Member::Value(_) => None,
    });
    let mut fingerprints = None;
    rows.map(|row| parent_entry(generator, row, fingerprints.get_or_insert_with(|| Fingerprints::new(generator))))
        .collect()
}

/// A parent is identified by the key of its join, or without one by its values.
fn parent_entry(generator: &Generator<'_>, row: RowId, fingerprints: &Fingerprints<'_>) -> Entry {
    let source = &generator.sources[row.source];
    let columns = &generator.keys.of_parents[row.source.index()];
    let cells = columns.iter().map(|&column| source.original_cell(row.row, column));
    let key = if columns.is_empty() { None } else { RecordKey::new([&*source.name].into_iter().chain(cells)) };
    let fingerprint = fingerprints.of_row(row);
    Entry { key: key.unwrap_or_else(|| RecordKey::of_values(fingerprint, 1)), fingerprint }
}

/// A part of the key without its braces, if it is a single expression.
fn spelled(part: &Text) -> &str {
    let inner = part.written.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    match inner {
        Some(inner) if part.segments.len() == 1 => inner,
        _ => &part.written,
    }
}

/// Returns the key and its first cell. `row` is where the record starts.
fn key_in(scope: &Scope<'_>, parts: &[Text], row: Origin) -> Result<(RecordKey, Origin), Refusal> {
    let mut values = Vec::new();
    let mut origins = Vec::new();
    for part in parts {
        let mut value = String::new();
        let mut origin = row;
        for segment in &part.segments {
            let start = value.len();
            let found = segment.write(scope, &mut value).map_err(|error| match error.at(row) {
                EvalError::Failure(failure) => Refusal { origin: failure.origin, wording: wording_of(&failure) },
                other => Refusal { origin: row, wording: Wording::whole(other.into_message()) },
            })?;
            if let (Segment::Column(ColumnSlot { source, column, .. }), Place::Cell(cell)) = (segment, found.place()) {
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

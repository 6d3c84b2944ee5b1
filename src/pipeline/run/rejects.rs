//! Writes the rejected rows of a run, as they came or as the records that they would have been.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::{Run, Settled};
use crate::error::Error;
use crate::findings::{Findings, Reason};
use crate::generate::{Builder, ByRow, Fate, JoinKind, RowFates, Seat, Why, row_of};
use crate::grouped::Grouped;
use crate::libxml::Heap;
use crate::pipeline::note::NoteId;
use crate::pipeline::outputs::RejectFormat;
use crate::record::{Layout, Name, NodeKind, Origin, Place, RowId, SourceId, Tree, is_forbidden};
use crate::sink::{RejectRow, RejectTable, RejectsXml, TableFormat, standalone, write_reject_tables};
use crate::source::CellKind;
use crate::source::feedback::squared;
use crate::workers;

/// A row names all its own faults, and this many from the other rows of its record.
const MOST_OTHER_REASONS: usize = 3;

pub(super) struct RejectPaths {
    format: RejectFormat,
    sources: BTreeMap<PathBuf, Vec<SourceId>>,
}

struct Reasons<'a> {
    run: Run<'a>,
    settled: &'a Settled,
    fates: &'a [RowFates],
    findings: &'a Findings,
    of_record: Grouped<NoteId>,
    in_row: ByRow<NoteId>,
}

impl Run<'_> {
    pub(super) fn reject_paths(self) -> Result<Option<RejectPaths>, Error> {
        let Some(name) = &self.plan.outputs.rejects else { return Ok(None) };
        let (format, checks) = (name.reject_format(RejectFormat::Table(TableFormat::Csv))?, &self.plan.checks);
        let mut sources: BTreeMap<PathBuf, Vec<SourceId>> = BTreeMap::new();
        for (id, source) in self.generator.sources.iter() {
            sources.entry(name.fill(&checks.params, Some(("source", &source.name)), checks.now)?).or_default().push(id);
        }
        // Tables have different columns, so each gets its own file: `rejects.csv` becomes `rejects.orders.csv`.
        let holds_several =
            name.database.is_some() || matches!(format, RejectFormat::Xml | RejectFormat::Table(TableFormat::Xlsx));
        if let Some((shared, ids)) = sources
            .first_key_value()
            .filter(|(path, ids)| !holds_several && ids.len() > 1 && path.extension().is_some())
        {
            let extension = shared.extension().unwrap_or_default().to_string_lossy();
            let own_path = |&id: &SourceId| {
                (shared.with_extension(format!("{}.{extension}", self.generator.sources[id].name)), vec![id])
            };
            sources = ids.iter().map(own_path).collect();
        }
        sources.keys().try_for_each(|path| self.session.staging.ensure_no_input(path))?;
        Ok(Some(RejectPaths { format, sources }))
    }

    pub(super) fn write_rejects(
        self,
        paths: &Option<RejectPaths>,
        settled: &Settled,
        fates: &[RowFates],
        findings: &Findings,
    ) -> Result<(), Error> {
        let Some(RejectPaths { format, sources }) = paths else { return Ok(()) };
        let reasons = Reasons::new(self, settled, fates, findings);
        let write = |(path, sources): (&PathBuf, &Vec<SourceId>)| self.write_one(path, *format, sources, &reasons);
        workers::map(workers::jobs_for(findings.len(), self.writing_jobs()), sources, write).into_iter().collect()
    }

    fn write_one(
        self,
        path: &Path,
        format: RejectFormat,
        sources: &[SourceId],
        reasons: &Reasons<'_>,
    ) -> Result<(), Error> {
        if let Some(database) = self.plan.outputs.rejects.as_ref().and_then(|name| name.database.as_ref()) {
            let tables = sources.iter().map(|&source| reasons.table(source));
            return self.session.staging.loads.rejects(database, path, tables.collect());
        }
        let has_rows = |&source: &SourceId| reasons.rejected(source).next().is_some();
        if !sources.iter().any(has_rows) {
            self.session.staging.remove(path);
            return Ok(());
        }
        let mut file = self.session.staging.create(path)?;
        match format {
            RejectFormat::Xml => self.write_records(sources, reasons, &mut file),
            RejectFormat::Table(format) => {
                // An empty sheet lets all the sources of a record be fed back from the one workbook.
                let is_part_of_records = |source: &SourceId| {
                    self.plan.sources[source.index()].join.as_ref().is_none_or(|join| join.kind == JoinKind::Parent)
                };
                let is_wanted = |id: &&SourceId| has_rows(id) || format == TableFormat::Xlsx && is_part_of_records(id);
                let tables = sources.iter().filter(is_wanted).map(|&source| reasons.table(source));
                write_reject_tables(format, tables.collect(), reasons.findings.iter(), &mut file)
            }
        }
        .map_err(Error::writing(path))?;
        file.finish()
    }

    /// Each record of their rejected rows, then the rows that are in none.
    fn write_records(self, sources: &[SourceId], reasons: &Reasons<'_>, out: &mut impl Write) -> io::Result<()> {
        let (generator, rows) = (self.generator, || sources.iter().flat_map(|&source| reasons.rejected(source)));
        let record_of = |why| {
            if let Why::Record(record) = why {
                Some(record).filter(|&record| generator.has_element(record))
            } else {
                None
            }
        };
        let records: std::collections::BTreeSet<u32> = rows().filter_map(|(_, why)| record_of(why)).collect();
        let (mut writer, mut builder, mut tree) = (RejectsXml::start(out)?, Builder::new(generator), Tree::default());
        for record in records {
            Heap::pace();
            tree.clear();
            builder.forget();
            let node = builder.record(&mut tree, Seat::alone(record));
            let xml = standalone(&tree, node, generator.declarations_around(record), Layout::Indented(1));
            writer.add(reasons.notes(Why::Record(record)).map(|note| reasons.located(note)), &xml)?;
        }
        for (row, why) in rows().filter(|&(_, why)| record_of(why).is_none()) {
            writer.add(reasons.notes(why).map(|note| reasons.located(note)), &self.row_as_xml(row))?;
        }
        writer.end()
    }

    fn row_as_xml(self, row: RowId) -> String {
        let source = &self.generator.sources[row.source];
        let held = |text: &str| text.replace(is_forbidden, "\u{FFFD}");
        let mut tree = Tree::default();
        let top = tree.open(Name::new("", "", "row"), Origin::UNKNOWN);
        tree.add_value(NodeKind::Attribute, Name::new("", "", "source"), &source.name, Origin::UNKNOWN);
        for (position, cell) in source.table.cells_as_they_came(row.row).enumerate() {
            tree.open(Name::new("", "", "cell"), Origin::UNKNOWN);
            if let Some(header) = source.table.headers().get(position) {
                tree.add_value(NodeKind::Attribute, Name::new("", "", "column"), &held(header), Origin::UNKNOWN);
            }
            tree.add_text(&held(cell), Origin::UNKNOWN);
            tree.close();
        }
        tree.close();
        standalone(&tree, top, [], Layout::Indented(1))
    }
}

impl<'a> Reasons<'a> {
    fn new(run: Run<'a>, settled: &'a Settled, fates: &'a [RowFates], findings: &'a Findings) -> Self {
        let errors = settled.ledger.stubs().filter(|(_, note)| note.is_error());
        let in_row = errors.filter_map(|(id, note)| Some((row_of(note.origin)?, id))).collect();
        let with_row_faults = |(record, notes): (u32, &[NoteId])| {
            let mut notes = SmallVec::<[NoteId; 4]>::from_slice(notes);
            notes.extend(run.generator.faults_of_record(record).into_iter().map(|fault| settled.row_notes[fault]));
            notes.sort_unstable();
            notes.dedup();
            std::iter::repeat(record).zip(notes)
        };
        let of_record = settled.ledger.reasons().groups().flat_map(with_row_faults).collect();
        Self { run, settled, fates, findings, of_record, in_row }
    }

    fn rejected(&self, source: SourceId) -> impl Iterator<Item = (RowId, Why)> {
        self.fates[source.index()].unskipped().filter_map(move |(row, fate)| match fate {
            Fate::Rejected(why) => Some((RowId { source, row }, why)),
            _ => None,
        })
    }

    /// It is asked for each row of a record, so it must not take the time to go through them.
    fn notes(&self, why: Why) -> impl Iterator<Item = NoteId> {
        let (notes, faults): (&[_], &[_]) = match why {
            Why::Record(record) => (self.of_record.of(record), &[]),
            Why::Faults(row) => (&[], self.run.generator.faults_of_row(row)),
        };
        notes.iter().copied().chain(faults.iter().map(|&fault| self.settled.row_notes[fault]))
    }

    fn located(&self, note: NoteId) -> String {
        let Reason { file, line, cell, message } = self.findings.reason(note.index());
        if let Some(cell) = cell {
            return format!("{cell}: {message}");
        }
        let file = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
        line.map_or_else(|| format!("{file}: {message}"), |line| format!("{file}:{line}: {message}"))
    }

    fn table(&'a self, id: SourceId) -> RejectTable<'a> {
        let source = &self.run.generator.sources[id];
        let rows = self.rejected(id).map(|(row, why)| self.rejected_row(row, why));
        let header = source.table.headers().iter().map(String::as_str).collect();
        RejectTable {
            name: &source.name,
            header,
            dialect: source.table.dialect(),
            feeds_back: true,
            rows: Box::new(rows),
        }
    }

    fn rejected_row(&self, id: RowId, why: Why) -> RejectRow<'a> {
        Heap::pace();
        let (source, row) = (&self.run.generator.sources[id.source], id.row);
        let (table, own_notes) = (&source.table, self.in_row.of(id));
        let mut rejected = RejectRow {
            cells: squared(table, row),
            line: table.line(row),
            reasons: self.of_row(own_notes, why),
            ..RejectRow::default()
        };
        let bad_numbers = own_notes.iter().filter_map(|&note| match self.settled.ledger.stub(note).origin.place() {
            Place::Cell(cell) => self.run.generator.sources.describe(cell).1,
            _ => None,
        });
        rejected.bad_cells = bad_numbers.map(|number| table.position_of(number)).collect();
        for (column, position) in (0..).zip(0..rejected.cells.len()) {
            if table.kind(row, column) != CellKind::Text || source.has_decimals(row, column) {
                match source.respelled(row, column) {
                    Some(text) => rejected.cells[position] = text.into(),
                    None => rejected.typed_cells.push(position),
                }
            }
        }
        rejected
    }

    fn of_row(&self, own: &[NoteId], why: Why) -> Vec<String> {
        let mut others = self.notes(why).filter(|note| !own.contains(note));
        let mut reasons: Vec<String> = own.iter().map(|note| self.findings.reason(note.index()).message).collect();
        // A row that is in several records has the same fault in each.
        if reasons.len() > 1 {
            let mut seen = HashSet::new();
            reasons.retain(|reason| seen.insert(reason.clone()));
        }
        reasons.extend(others.by_ref().take(MOST_OTHER_REASONS).map(|note| self.located(note)));
        reasons.extend(others.next().map(|_| "and more in the report".to_owned()));
        reasons
    }
}

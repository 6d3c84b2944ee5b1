//! Adds the record's key to the findings that no validator made: those about joins and broken rows.

use hashbrown::HashMap;

use super::{Run, RunDecision};
use crate::engine::pending::{FindingId, clipped};
use crate::generate::{Builder, row_of, statuses};
use crate::model::{NodeId, Place, RowId, Tree};
use crate::spill::grouped::Grouped;
use crate::validate::rules::Runner;

/// A broken row is in two groups: one of its own, and the one that it belongs to. With more, its record is not known.
const MOST_CANDIDATES: usize = 2;
const MOST_KNOWN: usize = 10_000;

struct Namer<'p> {
    run: Run<'p>,
    builder: Builder<'p>,
    runner: Runner<'p>,
    tree: Tree,
    known: HashMap<u32, Option<String>>,
}

pub(super) fn name_records(run: Run<'_>, RunDecision { ledger, row_findings, .. }: &mut RunDecision) {
    let unnamed = ledger.headers().filter(|&(id, finding)| {
        (matches!(finding.rule(), "source" | "join" | "once") || matches!(finding.origin.place(), Place::Row(_)))
            && ledger.finding(id).key.is_none()
    });
    let unnamed: Vec<FindingId> = unnamed.map(|(id, _)| id).collect();
    if unnamed.is_empty() {
        return;
    }
    let generator = run.generator;
    let checks = &run.plan.checks;
    let rejects = generator.all_records().filter(|&record| !ledger.accepts(record) && generator.has_element(record));
    let causes = |record| {
        let mut violations = statuses::violations_of_record(generator, record);
        violations.sort_unstable();
        violations.dedup();
        let finding_of = |violation: usize| row_findings[violation].index() as u32;
        violations.into_iter().map(finding_of).zip(std::iter::repeat(record))
    };
    let rejected_by: Grouped<u32> = rejects.flat_map(causes).collect();
    let builder = Builder::new(generator);
    let runner = Runner::new(&checks.rules, checks.now);
    let mut namer = Namer { run, builder, runner, tree: Tree::default(), known: HashMap::new() };
    for id in unnamed {
        let finding = ledger.header_of(id);
        let key = match (finding.record, rejected_by.of(id.index() as u32)) {
            (Some(record), _) => namer.of_record(record),
            (None, []) if row_findings.binary_search(&id).is_ok() => {
                row_of(finding.origin).and_then(|row| namer.of_row(row))
            }
            (None, records) => namer.of_only(records),
        };
        if key.is_some() {
            ledger.edit(id, |finding| finding.key = key);
        }
    }
}

impl Namer<'_> {
    fn of_only(&mut self, records: &[u32]) -> Option<String> {
        if records.len() > MOST_CANDIDATES {
            return None;
        }
        let mut keys = records.iter().filter_map(|&record| self.of_record(record));
        keys.next().filter(|first| keys.all(|other| other == *first))
    }

    fn of_record(&mut self, record: u32) -> Option<String> {
        if !self.known.contains_key(&record) && self.run.generator.has_element(record) {
            let node = self.builder.record_alone(&mut self.tree, record);
            let key = self.key(node, self.run.generator.first_row(record));
            if self.known.len() >= MOST_KNOWN {
                self.known.clear();
            }
            self.known.insert(record, key);
        }
        self.known.get(&record)?.clone()
    }

    fn of_row(&mut self, row: RowId) -> Option<String> {
        let node = self.builder.row_alone(&mut self.tree, row)?;
        self.key(node, Some(row))
    }

    fn key(&mut self, node: NodeId, row: Option<RowId>) -> Option<String> {
        let key = self.runner.on(&self.tree).key(node)?;
        let is_sure = row.is_none_or(|RowId { source, row }| {
            let table = &self.run.generator.sources[source].table;
            table.row_errors_of(row).is_empty() || table.leading_cell(row).is_some_and(|cell| cell.trim() == key)
        });
        is_sure.then(|| clipped(&key))
    }
}

//! Builds, judges and prints the records of a run on all workers. What is printed waits in a spool for its envelope.

use std::sync::Arc;

use super::spool::{Printed, RecordSpool};
use super::{Run, Worker, notes};
use crate::engine::evidence::Evidence;
use crate::engine::judge::{Case, Interruption, Reach, Verdicts, records_in, records_under};
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::note::NoteId;
use crate::error::Error;
use crate::generate::{Detail, Lineage, Part, Seat, WrittenRow};
use crate::model::{Context, Layout, NodeId, Numbering, OutOfReach, Surroundings, Tree, write_node};
use crate::output::Spool;
use crate::validate::rules::Shares;
use crate::workers::with_queue;

const BATCH_RECORDS: usize = 256;
/// With fewer, the spool is copied.
const RECORDS_PER_GROUP: usize = 50;
/// A tree is judged at about this size, while it is still in the core's cache.
const TREE_BYTES: usize = 128 << 10;

enum Task {
    /// Records, each with its document and its gap in the envelope.
    Batch {
        envelope: Arc<Tree>,
        seats: Vec<(Seat, u32, NodeId)>,
    },
    Whole(Part),
    /// Finds where the spool should leave room for the envelope of this file.
    Forecast(Part),
}

#[derive(Default)]
struct Batch {
    verdicts: Verdicts,
    printed: Printed,
    written: Vec<WrittenRow>,
    /// For [`Task::Forecast`].
    forecast: Option<Vec<(u32, Vec<u8>)>>,
}

impl<'p> Run<'p> {
    pub(super) fn judge_records(
        self,
        worker: &mut Worker<'p>,
        reach: Reach,
        parts: Vec<Part>,
        ledger: &mut Ledger,
        lineage: &mut Lineage,
    ) -> Result<(Evidence<'p>, Option<RecordSpool>), Interruption> {
        let mut evidence = Evidence::new(self.plan.checks.constraints(self.generator.schema));
        // Where the records stay in their document's tree, they are printed with it.
        let mut spool = self.spool().map_err(Interruption::Error)?.filter(|_| !reach.holds_records());
        self.session.expect(parts.iter().map(|part| part.records.len() as u64).sum());
        self.in_batches(worker, (reach, spool.is_some()), parts, |mut batch| {
            if let Some((forecast, spool)) = batch.forecast.zip(spool.as_mut()) {
                spool.leave_room(forecast);
                return Ok(());
            }
            self.session.advance(u64::from(batch.verdicts.next_record - batch.verdicts.first_record));
            lineage.add_records(&mut batch.written);
            evidence.add(batch.verdicts, ledger);
            spool.as_mut().map_or(Ok(()), |spool| spool.add(batch.printed, |record| ledger.accepts(record)))
        })?;
        Ok((evidence, spool))
    }

    /// Judges records that are rejected already: for their keys, so that a reference to one can name the cause, and
    /// with `report` for their other faults. Gives what they add to totals.
    pub(super) fn judge_outcasts(
        self,
        worker: &mut Worker<'p>,
        reach: Reach,
        parts: Vec<Part>,
        (keys, lineage): (&mut Keys<'p>, &mut Lineage),
        mut report: Option<(&mut Ledger, &[NoteId])>,
    ) -> Result<Shares, Interruption> {
        let (faults, mut shares) = (self.generator.sources.faults().by_origin(), Shares::default());
        self.in_batches(worker, (reach, false), parts, |mut batch| {
            keys.declare(batch.verdicts.uses);
            lineage.add_records(&mut batch.written);
            shares.append_at(batch.verdicts.first_record, &batch.verdicts.shares);
            let Some((ledger, row_notes)) = &mut report else { return Ok(()) };
            for note in batch.verdicts.notes.iter() {
                if let Some(fault) = faults.at(note.origin) {
                    ledger.edit(row_notes[fault], |known| (known.path, known.key) = (note.path, note.key));
                } else if !note.record.is_some_and(|record| self.generator.is_beyond_checking(record)) {
                    ledger.add(note);
                }
            }
            Ok(())
        })?;
        Ok(shares)
    }

    fn spool(self) -> Result<Option<RecordSpool>, Error> {
        let Some(valid) = &self.plan.outputs.valid else { return Ok(None) };
        let path = valid.path(&valid.text.value);
        let file = self.session.staging.scratch(&path)?;
        Ok(Some(RecordSpool::new(Spool::new(file, path), self.generator.all_records().len())))
    }

    fn in_batches(
        self,
        worker: &mut Worker<'p>,
        (reach, prints): (Reach, bool),
        parts: Vec<Part>,
        mut collect: impl FnMut(Batch) -> Result<(), Error>,
    ) -> Result<(), Interruption> {
        let work = |worker: &mut Worker<'p>, task| self.work(worker, task, reach, prints);
        with_queue(self.session.jobs, worker, &|| self.worker(), &work, |queue| {
            let mut collect = |batch: Result<Batch, OutOfReach>| collect(batch?).map_err(Interruption::Error);
            if prints
                && let [only] = &parts[..]
                && self.may_adopt_spool(only)
            {
                queue.give(Task::Forecast(only.clone()));
            }
            for parts in self.chunks(&parts) {
                for task in self.tasks(queue.own, reach, parts) {
                    queue.give(task);
                    // While one thread is busy with the forecast, the others need enough to do.
                    if queue.has_filled() {
                        std::iter::from_fn(|| queue.ready()).try_for_each(&mut collect)?;
                    }
                }
            }
            std::iter::from_fn(|| queue.wait()).try_for_each(collect)
        })
    }

    fn may_adopt_spool(self, part: &Part) -> bool {
        let is_plain = self.plan.outputs.valid.as_ref().is_some_and(|valid| valid.extension() == "xml");
        // The envelope is then built twice, which must cost less than a copy of the records.
        let is_worth_it = part.records.len() > BATCH_RECORDS.max(self.generator.groups() * RECORDS_PER_GROUP);
        self.plan.split.is_none() && is_plain && is_worth_it
    }

    /// Documents that are one record each have no envelope, so that many can share a task.
    fn chunks(self, parts: &[Part]) -> std::slice::Chunks<'_, Part> {
        parts.chunks(if self.generator.root_is_record() { BATCH_RECORDS } else { 1 })
    }

    fn tasks(self, worker: &mut Worker<'p>, reach: Reach, parts: &[Part]) -> Box<dyn Iterator<Item = Task> + 'p> {
        let generator = self.generator;
        if reach.holds_records() {
            return Box::new(Vec::from(parts).into_iter().map(Task::Whole));
        }
        let mut envelope = Tree::default();
        if generator.root_is_record() {
            let of_part =
                |part: &Part| generator.seats(part).next().map(|seat| (seat, part.document, NodeId::DOCUMENT));
            let seats = parts.iter().filter_map(of_part).collect();
            return Box::new(std::iter::once(Task::Batch { envelope: Arc::new(envelope), seats }));
        }
        let (&Part { document, number, .. }, is_bare) = (&parts[0], reach == Reach::Ancestors);
        let ancestors = if self.plan.checks.rules.is_empty() { Detail::Outline } else { Detail::Ancestors };
        worker.builder.document(&mut envelope, &parts[0], if is_bare { ancestors } else { Detail::Envelope });
        let placed: Vec<(NodeId, u32)> = records_under(&envelope, NodeId::DOCUMENT).collect();
        let positions = generator.positions(&mut placed.iter().map(|&(_, record)| record));
        let mut seats = placed.into_iter().zip(positions).map(move |((gap, record), (position, size))| {
            (Seat { record, position, size, part: number }, document, gap)
        });
        // Each task copies the envelope around its records, which must not cost more than they do.
        let records = if is_bare { BATCH_RECORDS } else { BATCH_RECORDS.max(envelope.len() / 16) };
        let envelope = Arc::new(envelope);
        Box::new(std::iter::from_fn(move || {
            let seats: Vec<_> = seats.by_ref().take(records).collect();
            (!seats.is_empty()).then(|| Task::Batch { envelope: Arc::clone(&envelope), seats })
        }))
    }

    fn work(self, worker: &mut Worker<'p>, task: Task, reach: Reach, prints: bool) -> Result<Batch, OutOfReach> {
        let mut batch = Batch::default();
        let mut xml = String::new();
        match task {
            Task::Forecast(part) => {
                let mut envelope = Tree::default();
                worker.builder.document(&mut envelope, &part, Detail::Forecast);
                batch.forecast = Some(self.frame(&envelope).forecast());
            }
            Task::Whole(part) => {
                batch.verdicts = Verdicts::from(part.records[0]);
                worker.builder.document(&mut worker.tree, &part, Detail::Everything);
                self.judge_tree(worker, reach, part.document, &mut batch.verdicts)?;
                batch.written.append(&mut worker.builder.written);
            }
            Task::Batch { envelope, seats } => {
                batch.verdicts = Verdicts::from(seats[0].0.record);
                let mut context = Context::new(if reach == Reach::Ancestors {
                    Surroundings::Ancestors
                } else {
                    Surroundings::Envelope
                });
                let mut waiting = seats.iter().peekable();
                while let Some(&&(_, document, gap)) = waiting.peek() {
                    context.restart(&mut worker.tree);
                    worker.builder.forget();
                    context.enter(&mut worker.tree, &envelope, gap);
                    let full = TREE_BYTES + 4 * context.bytes();
                    while let Some(&(seat, _, gap)) =
                        waiting.next_if(|&&(_, next, _)| next == document && worker.tree.bytes() < full)
                    {
                        context.enter(&mut worker.tree, &envelope, gap);
                        worker.builder.record(&mut worker.tree, seat);
                    }
                    context.finish(&mut worker.tree, &envelope);
                    self.judge_tree(worker, reach, document, &mut batch.verdicts)?;
                    batch.written.append(&mut worker.builder.written);
                    if prints {
                        self.print(&worker.tree, &mut xml, &mut batch.printed, seats.len());
                    }
                }
            }
        }
        if self.plan.encoding.is_utf8() {
            batch.printed.xml = xml.into_bytes();
        }
        Ok(batch)
    }

    pub(super) fn judge_tree(
        self,
        worker: &mut Worker<'p>,
        reach: Reach,
        document: u32,
        verdicts: &mut Verdicts,
    ) -> Result<(), OutOfReach> {
        let Worker { judge, builder, tree } = worker;
        builder.flaws.sort_by_key(|flaw| flaw.node);
        let case = Case { tree, schema: self.generator.schema, reach, numbering: Numbering::None, document };
        let mut is_sorted = false;
        judge.records(case, verdicts, &mut |record, found, paths| {
            let flaws = within(tree, record, &builder.flaws, |flaw| flaw.node);
            if !found.is_empty() || !flaws.is_empty() {
                if !std::mem::replace(&mut is_sorted, true) {
                    builder.omissions.sort_by_key(|omission| omission.parent);
                }
                notes::amend(found, flaws, within(tree, record, &builder.omissions, |omission| omission.parent), paths);
            }
        })
    }

    /// Adds to `xml`, or for another encoding than UTF-8 to the batch's own bytes.
    fn print(self, tree: &Tree, xml: &mut String, batch: &mut Printed, records: usize) {
        for (node, record) in records_in(tree, NodeId::DOCUMENT) {
            write_node(tree, node, if self.plan.indent { self.generator.indent_of(record) } else { Layout::Flat }, xml);
            if batch.ends.is_empty() {
                xml.reserve((xml.len() * records * 5 / 4).min(4 << 20));
            }
            if !self.plan.encoding.is_utf8() {
                self.plan.encoding.encode(xml, &mut batch.xml);
                xml.clear();
            }
            batch.ends.push((record, batch.xml.len() + xml.len()));
        }
    }
}

/// Those of a list in document order that lie in `record`.
pub(super) fn within<'a, T>(tree: &Tree, record: NodeId, sorted: &'a [T], node_of: impl Fn(&T) -> NodeId) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| node_of(item) < record)..];
    &rest[..rest.partition_point(|item| tree.contains(record, node_of(item)))]
}

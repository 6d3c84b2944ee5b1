//! Builds, validates and prints the records of a run on all workers. The printed records wait in a spool for their
//! envelope.

use std::sync::Arc;

use super::consequences::Consequences;
use super::envelope_bytes::{EnvelopeBytes, KeptEnvelope};
use super::spool::{Printed, RecordSpool};
use super::{Run, Worker, row_violations};
use crate::engine::keys::Keys;
use crate::engine::ledger::Ledger;
use crate::engine::pending::FindingId;
use crate::engine::summary::RecordSummary;
use crate::engine::validation::{ContextLevel, Interruption, Target, Verdicts, records_in, records_under};
use crate::error::Error;
use crate::generate::retry::is_looked_up;
use crate::generate::{Detail, Lineage, Part, RecordPosition, WrittenRow, positions, row_of, statuses};
use crate::model::{Context, Layout, NodeId, Numbering, OutOfReach, Place, Surroundings, Tree, write_node};
use crate::validate::rules::PartialAggregates;
use crate::workers::with_queue;

const BATCH_RECORDS: usize = 256;
/// With fewer records in each group, copying the spool is cheaper than predicting the envelope.
const RECORDS_PER_GROUP: usize = 50;
/// A tree is validated at about this size, while it is still in the core's cache.
const TREE_BYTES: usize = 128 << 10;

enum Task {
    /// Records, each with its document and its placeholder in the envelope.
    Batch {
        envelope: Arc<Tree>,
        record_positions: Vec<(RecordPosition, u32, NodeId)>,
    },
    Whole(Part),
    /// Finds where the spool should leave room for the envelope of this file.
    Predict(Part),
}

#[derive(Default)]
struct Batch {
    verdicts: Verdicts,
    printed: Printed,
    written: Vec<WrittenRow>,
    /// For [`Task::Predict`].
    prediction: Option<Vec<(u32, Vec<u8>)>>,
}

pub(super) fn validate_records<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    context_level: ContextLevel,
    parts: Vec<Part>,
    ledger: &mut Ledger,
    lineage: &mut Lineage,
) -> Result<(RecordSummary<'p>, Option<RecordSpool>), Interruption> {
    let mut summary = RecordSummary::new(run.plan.checks.constraints(run.generator.schema));
    // Where the records stay in their document's tree, they are printed with it.
    let spool = spool(run).map_err(Interruption::Error)?;
    let mut spool = if context_level.holds_records() { None } else { spool };
    run.session.expect(parts.iter().map(|part| part.records.len() as u64).sum());
    in_batches(run, worker, context_level, spool.is_some(), parts, |mut batch| {
        if let Some((prediction, spool)) = batch.prediction.zip(spool.as_mut()) {
            spool.reserve(prediction);
            return Ok(());
        }
        run.session.advance(u64::from(batch.verdicts.next_record - batch.verdicts.first_record));
        lineage.add_records(&mut batch.written);
        summary.add(batch.verdicts, ledger);
        spool.as_mut().map_or(Ok(()), |spool| spool.add(batch.printed, |record| ledger.accepts(record)))
    })?;
    Ok((summary, spool))
}

/// Validates records that are already rejected. Their keys are kept, so that a reference to one can name the cause.
/// With `report`, their other errors are added to the ledger. Returns their partial aggregates.
pub(super) fn validate_rejected<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    context_level: ContextLevel,
    parts: Vec<Part>,
    keys: &mut Keys<'p>,
    lineage: &mut Lineage,
    mut report: Option<(&mut Ledger, &[FindingId])>,
) -> Result<PartialAggregates, Interruption> {
    let violations = run.generator.sources.violations().by_origin();
    let mut consequences = Consequences::new(run);
    let mut partials = PartialAggregates::default();
    in_batches(run, worker, context_level, false, parts, |mut batch| {
        let declared = keys.declare(batch.verdicts.uses);
        lineage.add_records(&mut batch.written);
        partials.append_at(batch.verdicts.first_record, &batch.verdicts.partials);
        let Some((ledger, row_findings)) = &mut report else { return Ok(()) };
        for finding in batch.verdicts.findings.iter() {
            if let Some(violation) = violations.at(finding.origin) {
                // A violation of a whole row belongs to no one node.
                let path = if matches!(finding.origin.place(), Place::Cell(_)) { finding.path } else { String::new() };
                // A rule can look into other records, and a row of a lookup belongs to none.
                let is_own = |record| statuses::violations_of_record(run.generator, record).contains(&violation);
                let is_looked_up = row_of(finding.origin).is_some_and(|row| is_looked_up(run.generator, row.source));
                if finding.record.is_none_or(is_own) {
                    let key = finding.key.filter(|_| !is_looked_up);
                    ledger.edit(row_findings[violation], |known| (known.path, known.key) = (path, key));
                }
            } else if !consequences.include(&finding) {
                ledger.add(finding);
            }
        }
        for finding in keys.repeats_among(declared, ledger) {
            let has_row_violation = |record| !statuses::violations_of_record(run.generator, record).is_empty();
            if finding.record.is_some_and(has_row_violation) && !consequences.include(&finding) {
                ledger.add(finding);
            }
        }
        Ok(())
    })?;
    Ok(partials)
}

fn spool(run: Run<'_>) -> Result<Option<RecordSpool>, Error> {
    Ok(run.new_spool()?.map(|spool| RecordSpool::new(spool, run.generator.all_records().len())))
}

fn in_batches<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    context_level: ContextLevel,
    prints: bool,
    parts: Vec<Part>,
    mut collect: impl FnMut(Batch) -> Result<(), Error>,
) -> Result<(), Interruption> {
    let work = |worker: &mut Worker<'p>, task| work(run, worker, task, context_level, prints);
    with_queue(run.session.jobs, worker, &|| run.worker(), &work, |queue| {
        let mut collect = |batch: Result<Batch, OutOfReach>| collect(batch?).map_err(Interruption::Error);
        if prints
            && let [only] = &parts[..]
            && may_adopt_spool(run, only)
        {
            queue.give(Task::Predict(only.clone()));
        }
        let attaches_files = run.generator.attaches_files();
        let mut given = 0;
        for parts in chunks(run, &parts) {
            for task in tasks(run, queue.own, context_level, parts) {
                queue.give(task);
                given += 1;
                // A batch with an attachment can be huge, so each thread has only one under way.
                if attaches_files && given >= run.session.jobs {
                    queue.wait().map_or(Ok(()), &mut collect)?;
                }
                // While one thread predicts the envelope, the others need enough to do.
                if queue.has_filled() {
                    std::iter::from_fn(|| queue.ready()).try_for_each(&mut collect)?;
                }
            }
        }
        std::iter::from_fn(|| queue.wait()).try_for_each(collect)
    })
}

fn may_adopt_spool(run: Run<'_>, part: &Part) -> bool {
    let is_plain = run.plan.outputs.valid.as_ref().is_some_and(|valid| valid.extension() == "xml");
    // The envelope is then built twice, which must cost less than a copy of the records.
    let is_worth_it = part.records.len() > BATCH_RECORDS.max(run.generator.groups() * RECORDS_PER_GROUP);
    run.plan.split.is_none() && run.plan.limit.is_none() && is_plain && is_worth_it
}

/// Documents that are one record each have no envelope, so that many can share a task.
fn chunks<'a>(run: Run<'_>, parts: &'a [Part]) -> std::slice::Chunks<'a, Part> {
    parts.chunks(if run.generator.root_is_record() { batch_records(run, 0) } else { 1 })
}

/// How many records a task has. Each task copies so many nodes of the envelope around its records, which must not cost
/// more than they do. A record that attaches a file costs as much as a whole batch of others.
fn batch_records(run: Run<'_>, copied_nodes: usize) -> usize {
    let records = BATCH_RECORDS.max(copied_nodes / 16);
    if run.generator.attaches_files() { records / BATCH_RECORDS } else { records }
}

fn tasks<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    context_level: ContextLevel,
    parts: &[Part],
) -> Box<dyn Iterator<Item = Task> + 'p> {
    let generator = run.generator;
    if context_level.holds_records() {
        return Box::new(Vec::from(parts).into_iter().map(Task::Whole));
    }
    let mut envelope = Tree::default();
    if generator.root_is_record() {
        let of_part = |part: &Part| {
            positions::record_positions(generator, part)
                .next()
                .map(|record_position| (record_position, part.document, NodeId::DOCUMENT))
        };
        let record_positions = parts.iter().filter_map(of_part).collect();
        return Box::new(std::iter::once(Task::Batch { envelope: Arc::new(envelope), record_positions }));
    }
    let &Part { document, number, .. } = &parts[0];
    let has_only_ancestors = context_level == ContextLevel::Ancestors;
    let ancestors = if run.plan.checks.rules.is_empty() { Detail::Outline } else { Detail::Ancestors };
    worker.builder.document(&mut envelope, &parts[0], if has_only_ancestors { ancestors } else { Detail::Envelope });
    let placed: Vec<(NodeId, u32)> = records_under(&envelope, NodeId::DOCUMENT).collect();
    let positions = positions::among_siblings(generator, &mut placed.iter().map(|&(_, record)| record));
    let mut record_positions =
        placed.into_iter().zip(positions).map(move |((placeholder, record), (position, size))| {
            (RecordPosition { record, position, size, part: number }, document, placeholder)
        });
    let records = batch_records(run, if has_only_ancestors { 0 } else { envelope.len() });
    let envelope = Arc::new(envelope);
    Box::new(std::iter::from_fn(move || {
        let record_positions: Vec<_> = record_positions.by_ref().take(records).collect();
        (!record_positions.is_empty()).then(|| Task::Batch { envelope: Arc::clone(&envelope), record_positions })
    }))
}

fn work<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    task: Task,
    context_level: ContextLevel,
    prints: bool,
) -> Result<Batch, OutOfReach> {
    let mut batch = Batch::default();
    let mut xml = String::new();
    match task {
        Task::Predict(part) => {
            let mut envelope = Tree::default();
            worker.builder.document(&mut envelope, &part, Detail::Predicted);
            batch.prediction = Some(EnvelopeBytes::new(&KeptEnvelope::Tree(envelope), run).prediction());
        }
        Task::Whole(part) => {
            batch.verdicts = Verdicts::from(part.records[0]);
            worker.builder.document(&mut worker.tree, &part, Detail::Everything);
            validate_tree(run, worker, context_level, part.document, &mut batch.verdicts)?;
            batch.written.append(&mut worker.builder.written);
        }
        Task::Batch { envelope, record_positions } => {
            batch.verdicts = Verdicts::from(record_positions[0].0.record);
            let mut context = Context::new(if context_level == ContextLevel::Ancestors {
                Surroundings::Ancestors
            } else {
                Surroundings::Envelope
            });
            let mut waiting = record_positions.iter().peekable();
            while let Some(&&(_, document, placeholder)) = waiting.peek() {
                context.restart(&mut worker.tree);
                worker.builder.reset();
                context.enter(&mut worker.tree, &envelope, placeholder);
                let full = TREE_BYTES + 4 * context.bytes();
                while let Some(&(record_position, _, placeholder)) =
                    waiting.next_if(|&&(_, next, _)| next == document && worker.tree.bytes() < full)
                {
                    context.enter(&mut worker.tree, &envelope, placeholder);
                    worker.builder.record(&mut worker.tree, record_position);
                }
                context.finish(&mut worker.tree, &envelope);
                validate_tree(run, worker, context_level, document, &mut batch.verdicts)?;
                batch.written.append(&mut worker.builder.written);
                if prints {
                    print(run, &worker.tree, &mut xml, &mut batch.printed, record_positions.len());
                }
            }
        }
    }
    if run.plan.encoding.is_utf8() {
        batch.printed.xml = xml.into_bytes();
    }
    Ok(batch)
}

pub(super) fn validate_tree<'p>(
    run: Run<'p>,
    worker: &mut Worker<'p>,
    context_level: ContextLevel,
    document: u32,
    verdicts: &mut Verdicts,
) -> Result<(), OutOfReach> {
    let Worker { validator, builder, tree } = worker;
    builder.build_errors.sort_by_key(|build_error| build_error.node);
    let target = Target { tree, schema: run.generator.schema, context_level, numbering: Numbering::None, document };
    let mut is_sorted = false;
    validator.records(target, verdicts, &mut |record, found, paths| {
        let build_errors = within(tree, record, &builder.build_errors, |build_error| build_error.node);
        if !found.is_empty() || !build_errors.is_empty() {
            if !std::mem::replace(&mut is_sorted, true) {
                builder.omissions.sort_by_key(|omission| omission.parent);
            }
            row_violations::amend(
                found,
                build_errors,
                within(tree, record, &builder.omissions, |omission| omission.parent),
                paths,
            );
        }
    })
}

/// Prints the records into `xml`. If the encoding is not UTF-8, they are then moved into the batch's bytes.
fn print(run: Run<'_>, tree: &Tree, xml: &mut String, batch: &mut Printed, records: usize) {
    for (node, record) in records_in(tree, NodeId::DOCUMENT) {
        write_node(tree, node, if run.plan.indent { run.generator.indent_of(record) } else { Layout::Flat }, xml);
        if batch.ends.is_empty() {
            xml.reserve((xml.len() * records * 5 / 4).min(4 << 20));
        }
        if !run.plan.encoding.is_utf8() {
            run.plan.encoding.encode(xml, &mut batch.xml);
            xml.clear();
        }
        batch.ends.push((record, batch.xml.len() + xml.len()));
    }
}

/// The items that lie in `record`, of a list in document order.
pub(super) fn within<'a, T>(tree: &Tree, record: NodeId, sorted: &'a [T], node_of: impl Fn(&T) -> NodeId) -> &'a [T] {
    let rest = &sorted[sorted.partition_point(|item| node_of(item) < record)..];
    &rest[..rest.partition_point(|item| tree.contains(record, node_of(item)))]
}

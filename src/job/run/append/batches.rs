//! Validates the records for which a merged document has placeholders. The existing ones are read again, and the new
//! ones are built again. Each batch is put under the ancestors that its records have in the merged document.

use std::ops::Range;

use super::Appender;
use super::merged::Merged;
use crate::engine::validation::{ContextLevel, Interruption, Verdicts, records_in};
use crate::generate::RecordPosition;
use crate::input::xml::{Chunk, Nodes, Workers};
use crate::job::run::{Run, Worker, records};
use crate::libxml::Stop;
use crate::model::{Context, NodeId, OutOfReach, Surroundings, Tree};
use crate::workers::with_queue;

const BATCH_RECORDS: u32 = 128;
/// Each batch has a copy of the envelope around it. Past this size, one tree for all costs less.
const MOST_CONTEXT_BYTES: usize = 1 << 20;

/// A worker, and where in the merged document its batch is.
struct BatchWorker<'a, 'p> {
    run: Run<'p>,
    context_level: ContextLevel,
    merged: &'a Merged,
    worker: Worker<'p>,
    context: Context,
}

fn batch_workers<'p, 'a>(
    appender: &Appender<'_, 'p>,
    merged: &'a Merged,
) -> impl Fn() -> BatchWorker<'a, 'p> + use<'a, 'p> {
    let run = appender.run;
    let context_level = appender.context_level;
    let surroundings =
        if context_level == ContextLevel::Ancestors { Surroundings::Ancestors } else { Surroundings::Envelope };
    move || BatchWorker { run, context_level, merged, worker: run.worker(), context: Context::new(surroundings) }
}

pub(super) fn validate_existing<'p>(appender: &Appender<'_, 'p>, merged: &Merged) -> Result<Verdicts, Interruption> {
    let new_worker = batch_workers(appender, merged);
    let mut all = Verdicts::default();
    let work = |batch_worker: &mut BatchWorker<'_, 'p>, chunk: &Chunk| batch_worker.existing(&chunk.tree);
    let workers = Workers { jobs: appender.run.session.jobs, own: &mut new_worker(), new: &new_worker, work: &work };
    let nodes = Nodes::for_expressions(appender.run.plan.checks.rules.sees_text_nodes());
    appender.existing.read_again(nodes, workers, |_, _, verdicts| {
        verdicts.map(|verdicts| all.extend(&verdicts)).map_err(|OutOfReach| Stop::Halted)
    })?;
    Ok(all)
}

/// Adds to `all`, which has the verdicts on the existing records.
pub(super) fn validate_added<'p>(
    appender: &Appender<'_, 'p>,
    merged: &Merged,
    record_positions: &[RecordPosition],
    all: &mut Verdicts,
) -> Result<(), OutOfReach> {
    let new_worker = batch_workers(appender, merged);
    let end = merged.owners.len() as u32;
    let work = |batch_worker: &mut BatchWorker<'_, 'p>, records| batch_worker.added(records, record_positions);
    let records = if appender.run.generator.attaches_files() { 1 } else { BATCH_RECORDS };
    with_queue(appender.run.session.jobs, &mut new_worker(), &new_worker, &work, |queue| {
        for first in (appender.existing.envelope.records()..end).step_by(records as usize) {
            queue.give(first..end.min(first + records));
        }
        std::iter::from_fn(|| queue.wait()).try_for_each(|verdicts| verdicts.map(|verdicts| all.extend(&verdicts)))
    })
}

impl BatchWorker<'_, '_> {
    fn existing(&mut self, batch: &Tree) -> Result<Verdicts, OutOfReach> {
        self.validate(records_in(batch, NodeId::DOCUMENT), |worker, node| worker.tree.copy_subtree(batch, node))
    }

    fn added(&mut self, records: Range<u32>, record_positions: &[RecordPosition]) -> Result<Verdicts, OutOfReach> {
        let owners = &self.merged.owners;
        let positioned =
            records.filter_map(|record| Some((RecordPosition::of(owners[record as usize]?, record_positions), record)));
        self.validate(positioned, |worker, record_position| {
            _ = worker.builder.record(&mut worker.tree, record_position)
        })
    }

    /// Each record comes with its number in the merged document, and `add` puts it into the worker's tree.
    fn validate<R>(
        &mut self,
        records: impl Iterator<Item = (R, u32)>,
        add: impl Fn(&mut Worker<'_>, R),
    ) -> Result<Verdicts, OutOfReach> {
        let Self { run, context_level, merged, worker, context } = self;
        let mut records = records.peekable();
        let mut verdicts = Verdicts::from(records.peek().map_or(0, |&(_, number)| number));
        context.restart(&mut worker.tree);
        worker.builder.reset();
        for (record, number) in records {
            context.enter(&mut worker.tree, &merged.tree, *merged.placeholders.get(number as usize).ok_or(OutOfReach)?);
            if context.bytes() > MOST_CONTEXT_BYTES {
                return Err(OutOfReach);
            }
            let node = worker.tree.next_id();
            add(worker, record);
            worker.tree.mark_record(node, number);
        }
        context.finish(&mut worker.tree, &merged.tree);
        records::validate_tree(*run, worker, *context_level, 0, &mut verdicts).map(|()| verdicts)
    }
}

//! Judges the records that a merged document has placeholders for: the existing ones as they are read again, and the new ones
//! as they are built again. Each batch stands under the ancestors that its records have in the merged document.

use std::ops::Range;

use super::Appender;
use super::merged::Merged;
use crate::engine::validation::{ContextLevel, Interruption, Verdicts, records_in};
use crate::generate::RecordPosition;
use crate::input::xml::{Chunk, Nodes, Workers};
use crate::job::run::{Run, Worker};
use crate::libxml::Stop;
use crate::model::{Context, NodeId, OutOfReach, Surroundings, Tree};
use crate::workers::with_queue;

const BATCH_RECORDS: u32 = 128;
/// Each batch has a copy of the envelope around it. Past this size, one tree for all costs less.
const MOST_CONTEXT_BYTES: usize = 1 << 20;

/// A worker, and where in the merged document its batch is.
struct Stage<'a, 'p> {
    run: Run<'p>,
    context_level: ContextLevel,
    merged: &'a Merged,
    worker: Worker<'p>,
    context: Context,
}

impl<'p> Appender<'_, 'p> {
    fn stages<'a>(&self, merged: &'a Merged) -> impl Fn() -> Stage<'a, 'p> + use<'a, 'p> {
        let (run, context_level) = (self.run, self.context_level);
        let surroundings =
            if context_level == ContextLevel::Ancestors { Surroundings::Ancestors } else { Surroundings::Envelope };
        move || Stage { run, context_level, merged, worker: run.worker(), context: Context::new(surroundings) }
    }

    pub(super) fn validate_existing(&self, merged: &Merged) -> Result<Verdicts, Interruption> {
        let (new_stage, mut all) = (self.stages(merged), Verdicts::default());
        let work = |stage: &mut Stage<'_, 'p>, chunk: &Chunk| stage.existing(&chunk.tree);
        let workers = Workers { jobs: self.run.session.jobs, own: &mut new_stage(), new: &new_stage, work: &work };
        let nodes = Nodes::for_expressions(self.run.plan.checks.rules.sees_text_nodes());
        self.existing.read_again(nodes, workers, |_, _, verdicts| {
            verdicts.map(|verdicts| all.extend(&verdicts)).map_err(|OutOfReach| Stop::Halted)
        })?;
        Ok(all)
    }

    /// Adds to `all`, which has the verdicts on the existing records.
    pub(super) fn validate_added(
        &self,
        merged: &Merged,
        record_positions: &[RecordPosition],
        all: &mut Verdicts,
    ) -> Result<(), OutOfReach> {
        let (new_stage, end) = (self.stages(merged), merged.owners.len() as u32);
        let work = |stage: &mut Stage<'_, 'p>, records| stage.added(records, record_positions);
        with_queue(self.run.session.jobs, &mut new_stage(), &new_stage, &work, |queue| {
            for first in (self.existing.envelope.records()..end).step_by(BATCH_RECORDS as usize) {
                queue.give(first..end.min(first + BATCH_RECORDS));
            }
            std::iter::from_fn(|| queue.wait()).try_for_each(|verdicts| verdicts.map(|verdicts| all.extend(&verdicts)))
        })
    }
}

impl Stage<'_, '_> {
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
        worker.builder.forget();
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
        run.validate_tree(worker, *context_level, 0, &mut verdicts).map(|()| verdicts)
    }
}

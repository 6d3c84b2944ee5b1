//! Reads a file's records in batches, has the workers judge them, and takes the verdicts in the order of the file.

use super::attempt::Attempt;
use crate::engine::judge::{Case, Judge, Reach};
use crate::input::xml::{self, Delivery, Envelope, Indentation, RecordTest, XmlFile};
use crate::libxml::Stop;
use crate::model::{Numbering, OutOfReach, Tree};
use crate::workers::with_queue;

/// For a reading that only looks for the envelope.
pub(super) fn read_envelope(file: &XmlFile, is_record: RecordTest<'_>) -> (Envelope, Result<(), Stop>) {
    xml::read_records(file, is_record, Delivery::Batches(Indentation::ValuesOnly, &mut |batch, _| Ok(batch)))
}

impl<'p> Attempt<'_, 'p> {
    pub(super) fn judge_batches<V: Send>(
        &mut self,
        reach: Reach,
        is_record: RecordTest<'_>,
        judge_batch: impl Fn(&mut Judge<'p>, Case<'_, 'p>) -> Result<V, OutOfReach> + Sync,
        mut take: impl FnMut(V),
    ) -> (Envelope, Result<(), Stop>) {
        let (file, checks, session) = (self.file, &self.check.plan.checks, self.check.session);
        let Ok(schema) = self.schema else { return read_envelope(file, is_record) };
        let complete = match (reach == Reach::Envelope).then(|| read_envelope(file, is_record)) {
            Some(stopped @ (_, Err(_))) => return stopped,
            read => read.map(|(envelope, _)| envelope.tree),
        };
        let work = |judge: &mut Judge<'p>, tree: Tree| {
            let case = Case { tree: &tree, schema, reach, numbering: Numbering::InsideRecords, document: 0 };
            let verdicts = judge_batch(judge, case);
            (tree, verdicts)
        };
        with_queue(self.check.jobs, self.judge, &|| Judge::new(checks), &work, |queue| {
            let mut collect = |(tree, verdicts): (Tree, Result<V, OutOfReach>)| {
                verdicts.map(&mut take).map(|()| tree).map_err(|OutOfReach| Stop::Halted)
            };
            let (mut spare, mut passed) = (Vec::new(), 0);
            let mut sink = |batch, offset: u64| {
                session.advance(offset.saturating_sub(std::mem::replace(&mut passed, offset)));
                queue.give(batch);
                while let Some(done) = queue.ready() {
                    spare.push(collect(done)?);
                }
                Ok(spare.pop().map(Tree::cleared).unwrap_or_default())
            };
            let indentation = Indentation::for_reader(checks.rules.sees_text_nodes());
            let delivery = match &complete {
                Some(envelope) => Delivery::BatchesWith(envelope, indentation, &mut sink),
                None => Delivery::Batches(indentation, &mut sink),
            };
            let (envelope, read) = xml::read_records(file, is_record, delivery);
            let mut rest = std::iter::from_fn(|| queue.wait());
            (envelope, read.and_then(|()| rest.try_for_each(|done| collect(done).map(drop))))
        })
    }
}

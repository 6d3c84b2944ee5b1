//! Checks a file as records and their envelope.

use super::file::{FileCheck, Reading, wrong_root};
use super::settle::Settler;
use crate::libxml::Stop;
use crate::pipeline::checks::Checks;
use crate::pipeline::evidence::Evidence;
use crate::pipeline::judge::{Case, Interruption, Judge, Reach, Verdicts, records_in};
use crate::pipeline::ledger::{Ledger, Note};
use crate::pipeline::rivals::Rivalry;
use crate::pipeline::session::Session;
use crate::read::{self, Delivery, Envelope, Indentation, RecordSink, XmlFile};
use crate::record::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree, Wording};
use crate::wording::did_you_mean;
use crate::workers::{Queue, with_queue};
use crate::xpath::Env;
use crate::xsd::Schema;

type Done = (Tree, Result<Verdicts, OutOfReach>);

/// With no record path, the root element is the one record.
pub(super) fn record_test(checks: &Checks) -> impl Fn(&Tree, NodeId) -> bool {
    |tree, node| checks.record().is_none_or(|record| record.matches(&Env::new(tree, checks.now), node) == Ok(true))
}

/// For a reading that only looks for the envelope.
pub(super) struct Discard;

impl RecordSink for Discard {
    fn indentation(&self) -> Indentation {
        Indentation::ValuesOnly
    }

    fn take(&mut self, batch: Tree, _: u64) -> Result<Tree, Stop> {
        Ok(batch)
    }
}

impl<'p> FileCheck<'_, 'p> {
    pub(super) fn read_records(
        &self,
        judge: &mut Judge<'p>,
        file: &XmlFile,
        reach: Reach,
        faults: &[Note],
        rivalry: Rivalry,
    ) -> Result<Reading, Interruption> {
        let checks = &self.plan.checks;
        let (is_record, start) = (record_test(checks), read::read_root(file));
        let chosen = checks.schema_of(&start);
        let schema = chosen.clone().unwrap_or_default();
        let (mut ledger, mut evidence) = (Ledger::new(rivalry), Evidence::new(checks.constraints(schema)));
        for fault in faults.iter().cloned() {
            _ = if fault.record.is_some() { ledger.add(fault) } else { ledger.add_outside(fault) };
        }
        let (envelope, ended) = match reach {
            _ if chosen.is_err() => read::read_records(file, &is_record, Delivery::Batches(&mut Discard)),
            Reach::Ancestors | Reach::Envelope => {
                self.judge_batches(judge, file, (schema, reach), &mut ledger, &mut evidence)
            }
            Reach::Document | Reach::Undivided => read::read_records(file, &is_record, Delivery::Inline),
        };
        let records = envelope.records();
        if let Err(stop) = ended {
            return Reading::stopped(stop, file, records);
        }
        let mut reading = Reading { ledger, envelope, records, ..Reading::default() };
        if let Err(message) = chosen {
            reading.reject_all(wrong_root(&start, message));
            return Ok(reading);
        }
        let Reading { ledger, envelope, settlement, .. } = &mut reading;
        if records == 0 && !self.plan.tolerance.allow_empty {
            ledger.add_outside(no_records(checks, &envelope.tree));
        }
        let wants_valid = self.plan.outputs.valid.is_some() || self.plan.has_valid_table();
        Settler { checks, judge, schema, reach, envelope, ledger, settlement, wants_valid }.settle(evidence)?;
        if reach.holds_records() {
            self.session.advance(file.len());
        }
        Ok(reading)
    }

    fn judge_batches(
        &self,
        judge: &mut Judge<'p>,
        file: &XmlFile,
        (schema, reach): (Option<&'p Schema>, Reach),
        ledger: &mut Ledger,
        evidence: &mut Evidence<'p>,
    ) -> (Envelope, Result<(), Stop>) {
        let checks = &self.plan.checks;
        let is_record = record_test(checks);
        let complete = match (reach == Reach::Envelope)
            .then(|| read::read_records(file, &is_record, Delivery::Batches(&mut Discard)))
        {
            Some(stopped @ (_, Err(_))) => return stopped,
            read => read.map(|(envelope, _)| envelope.tree),
        };
        let work = |judge: &mut Judge<'p>, tree: Tree| {
            tree.fetch();
            let mut verdicts =
                Verdicts::from(records_in(&tree, NodeId::DOCUMENT).next().map_or(0, |(_, record)| record));
            let case = Case { tree: &tree, schema, reach, numbering: Numbering::InsideRecords, document: 0 };
            let judged = judge.records(case, &mut verdicts, &mut |_, _, _| {});
            (tree, judged.map(|()| verdicts))
        };
        with_queue(self.jobs, judge, &|| Judge::new(checks), &work, |queue| {
            let mut collector = Collector {
                indentation: Indentation::for_reader(checks.rules.sees_text_nodes()),
                session: self.session,
                queue,
                ledger,
                evidence,
                spare: Vec::new(),
                offset: 0,
            };
            let delivery = match &complete {
                Some(envelope) => Delivery::BatchesWith(envelope, &mut collector),
                None => Delivery::Batches(&mut collector),
            };
            let (envelope, mut ended) = read::read_records(file, &is_record, delivery);
            while let (Ok(()), Some(done)) = (&ended, collector.queue.wait()) {
                ended = collector.collect(done);
            }
            (envelope, ended)
        })
    }
}

struct Collector<'a, 'q, 'p> {
    indentation: Indentation,
    session: &'a Session,
    queue: &'a mut Queue<'q, Judge<'p>, Tree, Done>,
    ledger: &'a mut Ledger,
    evidence: &'a mut Evidence<'p>,
    spare: Vec<Tree>,
    offset: u64,
}

impl Collector<'_, '_, '_> {
    fn collect(&mut self, (tree, verdicts): Done) -> Result<(), Stop> {
        self.evidence.add(verdicts.map_err(|OutOfReach| Stop::Halted)?, self.ledger);
        self.spare.push(tree);
        Ok(())
    }
}

impl RecordSink for Collector<'_, '_, '_> {
    fn indentation(&self) -> Indentation {
        self.indentation
    }

    fn take(&mut self, batch: Tree, offset: u64) -> Result<Tree, Stop> {
        self.session.advance(offset.saturating_sub(std::mem::replace(&mut self.offset, offset)));
        self.queue.give(batch);
        while let Some(done) = self.queue.ready() {
            self.collect(done)?;
        }
        Ok(self.spare.pop().map(Tree::reclaimed).unwrap_or_default())
    }
}

fn no_records(checks: &Checks, tree: &Tree) -> Note {
    const MOST_CANDIDATES: usize = 2000;
    let wanted = checks.record().map_or("", |record| record.text());
    let paths = Paths::new(tree, Numbering::None);
    let elements = tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element);
    let present: Vec<String> = elements.take(MOST_CANDIDATES).map(|node| paths.of(node)).collect();
    let advice = match did_you_mean(
        wanted,
        present.iter().map(String::as_str).filter(|path| path.matches('/').count() >= wanted.matches('/').count()),
    ) {
        none if none.is_empty() => "; if the file may be empty, say so with allow-empty".to_owned(),
        near => near,
    };
    Note {
        rule: "source".into(),
        wording: Wording::Whole(format!("no element matches the record path {wanted}{advice}")),
        ..wrong_root(tree, String::new())
    }
}

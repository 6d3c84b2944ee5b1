//! Checks a file that has neither records nor rules, piece by piece, whatever its shape.

use hashbrown::HashMap;

use super::file::{FileCheck, Reading, wrong_root};
use super::positions::{FirstSiblings, complete_notes, other_notes};
use crate::engine::checks::Checks;
use crate::engine::judge::{Case, Interruption, Judge, Reach, Verdicts};
use crate::engine::keys::Keys;
use crate::input::xml::{self, Piece, PieceSink, XmlFile};
use crate::job::session::Session;
use crate::libxml::Stop;
use crate::model::{NodeId, Numbering, OutOfReach, Tree};
use crate::validate::xsd::{Schema, Shell};
use crate::workers::{Queue, with_queue};

type Task<'p> = (Piece, &'p Schema);
type Done = (Tree, Result<Verdicts, OutOfReach>);

impl<'p> FileCheck<'_, 'p> {
    pub(super) fn read_pieces(&self, judge: &mut Judge<'p>, file: &XmlFile) -> Result<Reading, Interruption> {
        let checks = &self.plan.checks;
        let work = |judge: &mut Judge<'p>, (piece, schema): Task<'p>| {
            let case = Case {
                tree: &piece.tree,
                schema: Some(schema),
                reach: Reach::Ancestors,
                numbering: Numbering::All,
                document: 0,
            };
            let verdicts = judge.piece(case, piece.first_new_shell);
            (piece.tree, verdicts)
        };
        with_queue(self.jobs, judge, &|| Judge::new(checks), &work, |queue| {
            let reading = Reading { records: 1, ..Reading::default() };
            let mut collector = Collector {
                checks,
                session: self.session,
                queue,
                reading,
                checking: None,
                is_chosen: false,
                spare: Vec::new(),
                offset: 0,
            };
            if let Err(stop) = xml::read_pieces(file, &mut collector) {
                return Reading::stopped(stop, file, 1);
            }
            while let Some(done) = collector.queue.wait() {
                collector.collect(done)?;
            }
            let Collector { mut reading, checking, .. } = collector;
            if let Some(Checking { keys, firsts, .. }) = checking {
                let key_notes = keys.finish_document(&mut reading.ledger);
                if let Err(stop) = complete_notes(file, &key_notes, &[], &mut reading.ledger) {
                    return Reading::stopped(stop, file, 1);
                }
                firsts.number(other_notes(reading.ledger.len(), &key_notes), &mut reading.ledger);
            }
            Ok(reading)
        })
    }
}

struct Collector<'a, 'q, 'p> {
    checks: &'p Checks,
    session: &'a Session,
    queue: &'a mut Queue<'q, Judge<'p>, Task<'p>, Done>,
    reading: Reading,
    checking: Option<Checking<'p>>,
    is_chosen: bool,
    spare: Vec<Tree>,
    offset: u64,
}

struct Checking<'p> {
    schema: &'p Schema,
    keys: Keys<'p>,
    open: HashMap<u32, Shell<'p>>,
    firsts: FirstSiblings,
}

impl<'p> Collector<'_, '_, 'p> {
    fn schema(&mut self, tree: &Tree) -> Option<&'p Schema> {
        if !std::mem::replace(&mut self.is_chosen, true) {
            match self.checks.schema_of(tree) {
                Ok(schema) => {
                    self.checking = schema.map(|schema| Checking {
                        schema,
                        keys: Keys::new(self.checks.constraints(Some(schema))),
                        open: HashMap::new(),
                        firsts: FirstSiblings::default(),
                    })
                }
                Err(message) => self.reading.reject_all(wrong_root(tree, message)),
            }
        }
        self.checking.as_ref().map(|checking| checking.schema)
    }

    fn collect(&mut self, (tree, verdicts): Done) -> Result<(), OutOfReach> {
        let (verdicts, ledger) = (verdicts?, &mut self.reading.ledger);
        if let Some(Checking { schema, keys, open, firsts }) = &mut self.checking {
            firsts.observe(&tree);
            let misplaced = self.queue.own.piece_order(&tree, schema, open);
            ledger.add_all(verdicts.notes);
            misplaced.into_iter().for_each(|note| _ = ledger.add(note));
            keys.claim(verdicts.uses, ledger);
        }
        self.spare.push(tree);
        Ok(())
    }
}

impl PieceSink for Collector<'_, '_, '_> {
    fn may_cut(&mut self, tree: &Tree, element: NodeId) -> bool {
        self.schema(tree).is_none_or(|schema| !schema.must_stay_whole(tree, element))
    }

    fn take(&mut self, piece: Piece, offset: u64) -> Result<Tree, Stop> {
        self.session.advance(offset.saturating_sub(std::mem::replace(&mut self.offset, offset)));
        let Some(schema) = self.schema(&piece.tree) else { return Ok(piece.tree) };
        self.queue.give((piece, schema));
        while let Some(done) = self.queue.ready() {
            self.collect(done).map_err(|OutOfReach| Stop::Halted)?;
        }
        Ok(self.spare.pop().map(Tree::cleared).unwrap_or_default())
    }
}

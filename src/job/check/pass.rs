//! Holds what every pass over one XML file needs, however it divides the file.

use std::sync::OnceLock;

use super::decision::at_root;
use super::plan::CheckPlan;
use crate::engine::checks::Checks;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::{ContextLevel, Target, ValidationWorker};
use crate::input::xml::{self, AtRecords, Chunk, ElementTest, Envelope, Nodes, Records, Workers, XmlFile};
use crate::job::session::Session;
use crate::libxml::Stop;
use crate::model::{NodeId, Numbering, OutOfReach, Tree};
use crate::validate::rules::DocumentFacts;
use crate::validate::xsd::Schema;
use crate::xpath::Env;

pub(super) struct Pass<'a, 'p> {
    pub plan: &'p CheckPlan,
    pub session: &'a Session,
    pub validator: &'a mut ValidationWorker<'p>,
    pub file: &'a XmlFile,
    pub facts: &'a DocumentFacts,
    pub schema: &'a ChosenSchema<'p>,
    /// A rule of the envelope has looked into a record, so only the whole document will do.
    pub needs_records: bool,
}

/// The XSD that the root element selects. It is chosen when the first tree with that element arrives.
#[derive(Default)]
pub(super) struct ChosenSchema<'p>(OnceLock<Result<Option<&'p Schema>, Box<PendingFinding>>>);

impl<'p> ChosenSchema<'p> {
    /// None if the checks have no XSD, or the root element is the wrong one.
    pub(super) fn choose(&self, checks: &'p Checks, tree: &Tree) -> Option<&'p Schema> {
        self.0.get_or_init(|| checks.schema_of(tree).map_err(|why| Box::new(at_root(tree, "xsd", why))));
        self.get()
    }

    pub(super) fn get(&self) -> Option<&'p Schema> {
        *self.0.get()?.as_ref().ok()?
    }

    pub(super) fn wrong_root(&self) -> Option<PendingFinding> {
        self.0.get()?.as_ref().err().map(|finding| PendingFinding::clone(finding))
    }
}

/// With no record path, the root element is the one record.
pub(super) fn record_test(checks: &Checks) -> impl Fn(&Tree, NodeId) -> bool {
    |tree, node| checks.record().is_none_or(|record| record.matches(&Env::new(tree, checks.now), node) == Ok(true))
}

impl<'p> Pass<'_, 'p> {
    /// Has the workers `validate` each chunk of records, and gives their results to `take` in the order of the file.
    pub(super) fn validate_records<V: Send>(
        &mut self,
        context_level: ContextLevel,
        is_record: ElementTest<'_>,
        validate: impl Fn(&mut ValidationWorker<'p>, Target<'_, 'p>) -> Result<V, OutOfReach> + Sync,
        mut take: impl FnMut(V),
    ) -> (Envelope, Result<(), Stop>) {
        let file = self.file;
        let facts = self.facts;
        let checks = self.validator.checks;
        let schema = self.schema.get();
        if self.schema.wrong_root().is_some() {
            return xml::read_envelope(file, is_record, Records::UNUSED);
        }
        let earlier = match (context_level == ContextLevel::Envelope)
            .then(|| xml::read_envelope(file, is_record, Records::UNUSED))
        {
            Some(stopped @ (_, Err(_))) => return stopped,
            read => read.map(|(envelope, _)| envelope.tree),
        };
        let nodes = Nodes::for_expressions(checks.rules.sees_text_nodes());
        let records = earlier.as_ref().map_or(Records::InChunks(nodes), |tree| Records::InChunksWith(tree, nodes));
        let work = |validator: &mut ValidationWorker<'p>, chunk: &Chunk| {
            validate(
                validator,
                Target { tree: &chunk.tree, schema, context_level, numbering: Numbering::InsideRecords, document: 0 },
            )
        };
        let workers = Workers {
            jobs: self.validator.jobs,
            own: self.validator,
            new: &|| ValidationWorker::for_document(checks, facts),
            work: &work,
        };
        let mut cuts = AtRecords::new(is_record, records);
        let read = xml::read_chunks(file, &mut cuts, workers, |_, chunk, verdicts| {
            self.session.advance(chunk.bytes_read);
            verdicts.map(&mut take).map_err(|OutOfReach| Stop::Halted)
        });
        (cuts.into_envelope(), read)
    }
}

//! Tells the findings that only follow from a row violation from those that are true beside it.

use std::ops::Range;

use hashbrown::HashMap;

use super::Run;
use crate::engine::pending::PendingFinding;
use crate::generate::{AffectedNodes, Generator, Unknown, statuses};
use crate::model::Place;
use crate::validate::rules::{BUILT_IN_IDS, Dependence, UnaffectedRules};

pub(super) struct Consequences<'p> {
    run: Run<'p>,
    /// Most rejects of a run have the same few causes, so each is worked out once.
    known: HashMap<Vec<Unknown>, Affected<'p>>,
}

struct Affected<'p> {
    nodes: AffectedNodes,
    rules: UnaffectedRules<'p>,
}

impl<'p> Consequences<'p> {
    pub(super) fn new(run: Run<'p>) -> Self {
        Self { run, known: HashMap::new() }
    }

    /// Whether the finding may be gone once the row violations of its record are fixed.
    pub(super) fn include(&mut self, finding: &PendingFinding) -> bool {
        finding.record.is_some_and(|record| self.include_in_group(finding, record..record + 1))
    }

    /// The same for a finding on the group of these records.
    pub(super) fn include_in_group(&mut self, finding: &PendingFinding, mut records: Range<u32>) -> bool {
        let Run { generator, plan, .. } = self.run;
        records.any(|record| {
            let unknown = statuses::unknown_in(generator, record);
            if unknown.is_empty() {
                return false;
            }
            let affected = self.known.entry(unknown).or_insert_with_key(|unknown| {
                let nodes = AffectedNodes::new(generator, unknown);
                Affected { rules: UnaffectedRules::new(&plan.checks.rules, &nodes.names), nodes }
            });
            affected.may_cause(generator, finding)
        })
    }
}

impl Affected<'_> {
    fn may_cause(&self, generator: &Generator<'_>, finding: &PendingFinding) -> bool {
        let Self { nodes, rules } = self;
        let is_built_in = finding.assertion.is_none() && BUILT_IN_IDS.contains(&&*finding.rule);
        let dependence = (!is_built_in).then(|| rules.dependence(&finding.rule, finding.assertion.as_deref()));
        let cell = if let Place::Cell(cell) = finding.origin.place() { Some(cell) } else { None };
        let is_at_known_cell = cell.is_some_and(|cell| !nodes.is_unknown(cell));
        let is_about_value = finding.wording.follows_name;
        let is_value_unknown =
            || nodes.contains(&finding.path) && !cell.is_some_and(|cell| nodes.spare(generator, cell));
        let holds_unknown = || nodes.reach_into(&finding.path) && !nodes.contains(&finding.path);
        match (dependence, &finding.missing) {
            (Some(Dependence::Possible), _) => true,
            (_, Some(missing)) => {
                nodes.reach_into(&format!("{}/{missing}", finding.path))
                    || (is_built_in && !is_at_known_cell && nodes.reach_into(&finding.path))
            }
            (Some(Dependence::None), None) => is_value_unknown(),
            (Some(Dependence::ByField), None) => is_value_unknown() || holds_unknown(),
            // A cell that an expression cannot read is wrong, whatever else that expression reads.
            (None, None) if &*finding.rule == "source" && is_about_value && is_at_known_cell => false,
            (None, None) if is_about_value => is_value_unknown(),
            // A schema may refuse an element because of its siblings or its attributes.
            (None, None) => nodes.have_any_below(finding.path.rsplit_once('/').map_or("", |(parent, _)| parent)),
        }
    }
}

//! Tells the findings that only follow from a row violation from those that are true beside it.

use hashbrown::{HashMap, HashSet};

use super::Run;
use crate::engine::pending::PendingFinding;
use crate::generate::{AffectedNodes, Unknown, statuses};
use crate::model::Place;
use crate::validate::rules::BUILT_IN_IDS;

pub(super) struct Consequences<'p> {
    run: Run<'p>,
    /// Most rejects of a run have the same few causes, so each is worked out once.
    known: HashMap<Vec<Unknown>, Affected<'p>>,
}

struct Affected<'p> {
    nodes: AffectedNodes,
    /// The ids of the rules that read none of those nodes.
    unaffected_rules: HashSet<&'p str>,
}

impl<'p> Consequences<'p> {
    pub(super) fn new(run: Run<'p>) -> Self {
        Self { run, known: HashMap::new() }
    }

    /// Whether the finding may be gone once the row violations of its record are fixed.
    pub(super) fn include(&mut self, finding: &PendingFinding) -> bool {
        let Run { generator, plan, .. } = self.run;
        let unknown = finding.record.map(|record| statuses::unknown_in(generator, record)).unwrap_or_default();
        if unknown.is_empty() {
            return false;
        }
        let affected = self.known.entry(unknown).or_insert_with_key(|unknown| {
            let nodes = AffectedNodes::new(generator, unknown);
            Affected { unaffected_rules: plan.checks.rules.ids_not_reading(&nodes.names), nodes }
        });
        affected.may_cause(finding)
    }
}

impl Affected<'_> {
    fn may_cause(&self, finding: &PendingFinding) -> bool {
        let Self { nodes, unaffected_rules } = self;
        let is_unaffected_rule = unaffected_rules.contains(&*finding.rule);
        let is_at_known_cell = matches!(finding.origin.place(), Place::Cell(cell) if !nodes.is_unknown(cell));
        let is_about_value = finding.wording.follows_name;
        match &finding.missing {
            _ if !is_unaffected_rule && !BUILT_IN_IDS.contains(&&*finding.rule) => true,
            Some(missing) => {
                nodes.reach_into(&format!("{}/{missing}", finding.path))
                    || (!is_unaffected_rule && !is_at_known_cell && nodes.reach_into(&finding.path))
            }
            // A cell that an expression cannot read is wrong, whatever else that expression reads.
            None if &*finding.rule == "source" && is_about_value && is_at_known_cell => false,
            None if is_unaffected_rule || is_about_value => nodes.contains(&finding.path),
            // A schema may refuse an element because of its siblings.
            None => nodes.reach_into(finding.path.rsplit_once('/').map_or("", |(parent, _)| parent)),
        }
    }
}

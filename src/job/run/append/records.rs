//! Validates the records of the merged document, and the existing document as it came.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::merged::{Merged, Source};
use super::pairing::Pairing;
use super::{Appender, Draft};
use crate::engine::NodeFindings;
use crate::engine::validation::{ContextLevel, Interruption, Target, ValidationWorker, Verdicts, records_in};
use crate::engine::view::record_of;
use crate::generate::{Flaw, FlawKind, Omission};
use crate::job::run::records::within;
use crate::job::run::row_violations;
use crate::model::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree};
use crate::validate::rules::PartialAggregates;
use crate::workers;

/// The existing document with placeholders for its records, and the verdicts on them while nothing is added.
pub(super) struct AsItCame {
    merged: Merged,
    verdicts: Verdicts,
}

impl<'p> Appender<'_, 'p> {
    pub(super) fn validate_records(&mut self, draft: &Draft<'_>, merged: &Merged) -> Result<Verdicts, Interruption> {
        if self.context_level.holds_records() {
            return Ok(self.validate_stretches(&merged.tree)?);
        }
        // A rule around the records that needs them says so now, before they are all judged in vain.
        self.worker.validator.rule_violations(&merged.tree, &PartialAggregates::default())?;
        let is_attribute = |&node: &NodeId| draft.tree.kind(node) == NodeKind::Attribute;
        let keeps_start_tags = draft.pairing.attributes.is_empty() && !draft.totals.texts.keys().any(is_attribute);
        let mut all = Verdicts::default();
        if keeps_start_tags && self.context_level == ContextLevel::Ancestors {
            all.extend(&self.as_it_came()?.verdicts);
        } else {
            all = self.validate_existing(merged)?;
        }
        self.validate_added(merged, &draft.record_positions, &mut all)?;
        Ok(all)
    }

    fn as_it_came(&mut self) -> Result<Rc<AsItCame>, Interruption> {
        if let Some(known) = &self.as_it_came {
            return Ok(Rc::clone(known));
        }
        let merged = Merged::new(self.existing, &Tree::default(), &Pairing::default(), &HashMap::new())?;
        let verdicts = self.validate_existing(&merged)?;
        Ok(Rc::clone(self.as_it_came.insert(Rc::new(AsItCame { merged, verdicts }))))
    }

    /// Each worker takes one stretch of the records that the tree holds.
    fn validate_stretches(&mut self, tree: &Tree) -> Result<Verdicts, OutOfReach> {
        let (run, target, builder) = (self.run, self.target(tree), &mut self.worker.builder);
        builder.flaws.sort_by_key(|flaw| flaw.node);
        builder.omissions.sort_by_key(|omission| omission.parent);
        let (flaws, omissions) = (&builder.flaws, &builder.omissions);
        let records: Vec<_> = records_in(tree, NodeId::DOCUMENT).collect();
        let validator = |stretch: &[(NodeId, u32)]| {
            let mut verdicts = Verdicts::from(stretch[0].1);
            let mut amend = |record, found: &mut NodeFindings, paths: &Paths<'_>| {
                let omissions = within(tree, record, omissions, |omission| omission.parent);
                row_violations::amend(found, within(tree, record, flaws, |flaw| flaw.node), omissions, paths);
            };
            let validated = ValidationWorker::new(&run.plan.checks).some_records(
                target,
                stretch.iter().copied(),
                &mut verdicts,
                &mut amend,
            );
            validated.map(|()| verdicts)
        };
        let jobs = workers::jobs_for(records.len(), run.session.jobs);
        let mut stretches =
            workers::map(jobs, records.chunks(records.len().div_ceil(jobs).max(1)), validator).into_iter();
        let first = stretches.next().unwrap_or_else(|| Ok(Verdicts::default()))?;
        stretches.try_fold(first, |mut all, verdicts| {
            all.extend(&verdicts?);
            Ok(all)
        })
    }

    /// Gives the builder's flaws and omissions their nodes in the merged document. Returns those of the envelope.
    pub(super) fn move_flaws(&mut self, draft: &Draft<'_>, merged: &Merged) -> (Vec<Flaw>, Vec<Omission>) {
        let (builder, new) = (&mut self.worker.builder, draft.tree);
        // A value that the existing document has is not needed again.
        builder
            .flaws
            .retain(|flaw| !(matches!(flaw.kind, FlawKind::Required) && draft.pairing.twins.contains_key(&flaw.node)));
        builder.flaws.retain_mut(|flaw| {
            let copy = merged.of_new(flaw.node).or_else(|| merged.of_new(new.parent(flaw.node)?));
            copy.map(|copy| flaw.node = copy).is_some()
        });
        builder
            .omissions
            .retain_mut(|omission| merged.of_new(omission.parent).map(|copy| omission.parent = copy).is_some());
        let is_outside = |node| record_of(&merged.tree, node).is_none();
        (
            builder.flaws.iter().filter(|flaw| is_outside(flaw.node)).cloned().collect(),
            builder.omissions.iter().filter(|omission| is_outside(omission.parent)).copied().collect(),
        )
    }

    pub(super) fn target<'t>(&self, tree: &'t Tree) -> Target<'t, 'p> {
        Target {
            tree,
            schema: self.run.generator.schema,
            context_level: self.context_level,
            numbering: Numbering::None,
            document: 0,
        }
    }

    /// By rule and context, what the existing document broke as it came.
    pub(super) fn broken_before(&mut self) -> Result<&HashSet<(usize, Source)>, Interruption> {
        if self.broken_before.is_none() {
            let with_placeholders = (!self.context_level.holds_records()).then(|| self.as_it_came()).transpose()?;
            let broken = match with_placeholders.as_deref() {
                Some(AsItCame { merged, verdicts }) => {
                    self.worker.validator.rule_violations(&merged.tree, &verdicts.partials)?
                }
                None => self.worker.validator.rule_violations(self.existing.tree(), &PartialAggregates::default())?,
            };
            let source = |node| with_placeholders.as_ref().map_or(Source::Old(node), |known| known.merged.source(node));
            self.broken_before = Some(broken.into_iter().map(|broken| (broken.rule, source(broken.context))).collect());
        }
        Ok(self.broken_before.get_or_insert_default())
    }
}

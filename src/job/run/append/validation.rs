//! Validates the records of the merged document, and those of the unchanged existing document.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};

use super::merged::{Merged, Source};
use super::pairing::Pairing;
use super::{Appender, Draft, batches};
use crate::engine::NodeFindings;
use crate::engine::validation::{ContextLevel, Interruption, Target, ValidationWorker, Verdicts, records_in};
use crate::engine::view::record_of;
use crate::generate::{BuildError, BuildErrorKind, Omission};
use crate::job::run::records::within;
use crate::job::run::row_violations;
use crate::model::{NodeId, NodeKind, Numbering, OutOfReach, Paths, Tree};
use crate::validate::rules::PartialAggregates;
use crate::workers;

/// The existing document with placeholders for its records, and the verdicts on them while nothing is added.
pub(super) struct ExistingResults {
    merged: Merged,
    verdicts: Verdicts,
}

pub(super) fn validate_records(
    appender: &mut Appender<'_, '_>,
    draft: &Draft<'_>,
    merged: &Merged,
) -> Result<Verdicts, Interruption> {
    if appender.context_level.holds_records() {
        return Ok(validate_inline_records(appender, &merged.tree)?);
    }
    // If a rule of the envelope needs the records, this fails now, before they are all validated in vain.
    appender.worker.validator.rule_violations(&merged.tree, &PartialAggregates::default())?;
    let is_attribute = |&node: &NodeId| draft.tree.kind(node) == NodeKind::Attribute;
    let keeps_start_tags = draft.pairing.attributes.is_empty() && !draft.totals.texts.keys().any(is_attribute);
    let mut all = Verdicts::default();
    if keeps_start_tags && appender.context_level == ContextLevel::Ancestors {
        all.extend(&of_existing(appender)?.verdicts);
    } else {
        all = batches::validate_existing(appender, merged)?;
    }
    batches::validate_added(appender, merged, &draft.record_positions, &mut all)?;
    Ok(all)
}

fn of_existing(appender: &mut Appender<'_, '_>) -> Result<Rc<ExistingResults>, Interruption> {
    if let Some(known) = &appender.of_existing {
        return Ok(Rc::clone(known));
    }
    let merged = Merged::new(appender.existing, &Tree::default(), &Pairing::default(), &HashMap::new())?;
    let verdicts = batches::validate_existing(appender, &merged)?;
    Ok(Rc::clone(appender.of_existing.insert(Rc::new(ExistingResults { merged, verdicts }))))
}

/// Validates the records that the tree holds, in one batch for each worker.
fn validate_inline_records(appender: &mut Appender<'_, '_>, tree: &Tree) -> Result<Verdicts, OutOfReach> {
    let run = appender.run;
    let target = target(appender, tree);
    let builder = &mut appender.worker.builder;
    builder.build_errors.sort_by_key(|build_error| build_error.node);
    builder.omissions.sort_by_key(|omission| omission.parent);
    let build_errors = &builder.build_errors;
    let omissions = &builder.omissions;
    let records: Vec<_> = records_in(tree, NodeId::DOCUMENT).collect();
    let validate = |batch: &[(NodeId, u32)]| {
        let mut verdicts = Verdicts::from(batch[0].1);
        let mut amend = |record, found: &mut NodeFindings, paths: &Paths<'_>| {
            let omissions = within(tree, record, omissions, |omission| omission.parent);
            row_violations::amend(
                found,
                within(tree, record, build_errors, |build_error| build_error.node),
                omissions,
                paths,
            );
        };
        let validated = ValidationWorker::for_document(&run.plan.checks, run.facts).some_records(
            target,
            batch.iter().copied(),
            &mut verdicts,
            &mut amend,
        );
        validated.map(|()| verdicts)
    };
    let jobs = workers::jobs_for(records.len(), run.session.jobs);
    let mut batches = workers::map(jobs, records.chunks(records.len().div_ceil(jobs).max(1)), validate).into_iter();
    let first = batches.next().unwrap_or_else(|| Ok(Verdicts::default()))?;
    batches.try_fold(first, |mut all, verdicts| {
        all.extend(&verdicts?);
        Ok(all)
    })
}

/// Gives the builder's build errors and omissions their nodes in the merged document. Returns those of the envelope.
pub(super) fn move_build_errors(
    appender: &mut Appender<'_, '_>,
    draft: &Draft<'_>,
    merged: &Merged,
) -> (Vec<BuildError>, Vec<Omission>) {
    let builder = &mut appender.worker.builder;
    let new = draft.tree;
    // A value that the existing document has is not needed again.
    builder.build_errors.retain(|build_error| {
        !(matches!(build_error.kind, BuildErrorKind::Required) && draft.pairing.matched.contains_key(&build_error.node))
    });
    builder.build_errors.retain_mut(|build_error| {
        let copy = merged.of_new(build_error.node).or_else(|| merged.of_new(new.parent(build_error.node)?));
        copy.map(|copy| build_error.node = copy).is_some()
    });
    builder
        .omissions
        .retain_mut(|omission| merged.of_new(omission.parent).map(|copy| omission.parent = copy).is_some());
    let is_outside = |node| record_of(&merged.tree, node).is_none();
    (
        builder.build_errors.iter().filter(|build_error| is_outside(build_error.node)).cloned().collect(),
        builder.omissions.iter().filter(|omission| is_outside(omission.parent)).copied().collect(),
    )
}

pub(super) fn target<'p, 't>(appender: &Appender<'_, 'p>, tree: &'t Tree) -> Target<'t, 'p> {
    Target {
        tree,
        schema: appender.run.generator.schema,
        context_level: appender.context_level,
        numbering: Numbering::None,
        document: 0,
    }
}

/// The rules that the existing document already violated, each with its context node.
pub(super) fn violations_before<'a>(
    appender: &'a mut Appender<'_, '_>,
) -> Result<&'a HashSet<(usize, Source)>, Interruption> {
    if appender.violations_before.is_none() {
        let with_placeholders = (!appender.context_level.holds_records()).then(|| of_existing(appender)).transpose()?;
        let rule_violations = match with_placeholders.as_deref() {
            Some(ExistingResults { merged, verdicts }) => {
                appender.worker.validator.rule_violations(&merged.tree, &verdicts.partials)?
            }
            None => {
                appender.worker.validator.rule_violations(appender.existing.tree(), &PartialAggregates::default())?
            }
        };
        let source = |node| with_placeholders.as_ref().map_or(Source::Old(node), |known| known.merged.source(node));
        appender.violations_before = Some(
            rule_violations
                .into_iter()
                .map(|rule_violation| (rule_violation.rule, source(rule_violation.context)))
                .collect(),
        );
    }
    Ok(appender.violations_before.get_or_insert_default())
}

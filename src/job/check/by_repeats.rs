//! A pass over a large file that has rules and no records. Its repeating elements are read in batches, as records are.
//!
//! The document stays one record, so nothing is taken out and the envelope is validated once.

use std::cell::RefCell;

use hashbrown::HashMap;

use super::decision::Decision;
use super::findings::offset;
use super::numbering::RecordPaths;
use super::pass::Pass;
use super::positions::{complete_findings, other_findings};
use crate::engine::checks::Checks;
use crate::engine::keys::{KeyFinding, Keys, Uses};
use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, See};
use crate::engine::validation::{
    ContextLevel, EnvelopeResults, Interruption, RepeatVerdicts, Target, ValidationWorker, finding_on_document,
};
use crate::error::Error;
use crate::input::xml::{self, ElementTest, Envelope, Records, Repeats, XmlFile};
use crate::model::{NodeId, Numbering, OutOfReach, Paths, Place, Tree};
use crate::validate::Unexpected;
use crate::validate::rules::{Division, DocumentFacts, PartialAggregates, RuleViolation};

/// The rules are tried on this many bytes at the start of a file.
const SAMPLE_BYTES: u64 = 256 << 10;

fn repeat_test() -> impl Fn(&Tree, NodeId) -> bool {
    let repeats = RefCell::new(Repeats::default());
    move |tree, element| repeats.borrow_mut().is_repeat(tree, element)
}

/// What is kept of the repeating elements once their trees are dropped.
struct Gathered<'p> {
    ledger: Ledger,
    keys: Keys<'p>,
    partials: PartialAggregates,
    failed_partials: Vec<PendingFinding>,
}

/// The findings on the whole document, and which of them still need a position from another reading of the file.
struct Finished {
    ledger: Ledger,
    key_findings: Vec<KeyFinding>,
    /// The findings on repeating elements that the XSD does not allow where they stand.
    unexpected: Vec<FindingId>,
}

pub(super) fn rules_allow_streaming(checks: &Checks, facts: &DocumentFacts, file: &XmlFile) -> Result<bool, Error> {
    Ok(checks.rules.may_stream() && rules_allow_placeholders(checks, facts, file, Division::Repeats, &repeat_test())?)
}

/// Tries the rules on the envelope of the first bytes. If a rule needs the content of a placeholder, it is better to
/// learn that now than after the whole file has been read.
pub(super) fn rules_allow_placeholders(
    checks: &Checks,
    facts: &DocumentFacts,
    file: &XmlFile,
    division: Division,
    is_placeholder: ElementTest<'_>,
) -> Result<bool, Error> {
    let head = file.only(std::iter::once(0..SAMPLE_BYTES)).map_err(Error::reading(&file.path))?;
    let (envelope, _) = xml::read_envelope(&head, is_placeholder, Records::UNUSED);
    Ok(ValidationWorker::can_run_rules(checks, facts, &envelope.tree, division))
}

pub(super) fn pass(pass: &mut Pass<'_, '_>, context_level: ContextLevel) -> Result<Decision, Interruption> {
    let schema = pass.schema.get();

    let keys = Keys::new(pass.validator.checks.constraints(schema));
    let mut gathered = Gathered {
        ledger: Ledger::default(),
        keys,
        partials: PartialAggregates::default(),
        failed_partials: Vec::new(),
    };
    let (envelope, ended) =
        pass.validate_records(context_level, &repeat_test(), ValidationWorker::parts, |batch| gathered.add(batch));
    if let Err(stop) = ended {
        return Decision::stopped(stop, pass.file, 1);
    }
    if let Some(finding) = pass.schema.wrong_root() {
        return Ok(Decision::default().rejecting_all(finding));
    }
    let target = Target { tree: &envelope.tree, schema, context_level, numbering: Numbering::All, document: 0 };
    let around = pass.validator.around_repeats(target, &gathered.partials);
    let finished = around.and_then(|(envelope_results, uses)| gathered.finish(&envelope, envelope_results, uses));
    let Finished { mut ledger, key_findings, unexpected } =
        finished.inspect_err(|OutOfReach| pass.needs_records = true)?;
    if let Err(stop) = complete_findings(pass.file, pass.validator.jobs, &key_findings, &unexpected, &mut ledger) {
        return Decision::stopped(stop, pass.file, 1);
    }
    if let Some(key) = pass.validator.key_of_document(&envelope.tree) {
        ledger.edit_all(|finding| finding.key = Some(key.clone()));
    }
    Ok(Decision::of_whole_file(ledger))
}

impl Gathered<'_> {
    fn add(&mut self, batch: RepeatVerdicts) {
        self.ledger.add_all(batch.findings);
        self.keys.claim(batch.uses, &mut self.ledger);
        self.partials.append(&batch.partials);
        self.failed_partials.extend(batch.failed_partials);
    }

    fn finish(
        mut self,
        envelope: &Envelope,
        envelope_results: EnvelopeResults,
        uses: Uses,
    ) -> Result<Finished, OutOfReach> {
        let paths = Paths::new(&envelope.tree, Numbering::All);
        for violation in envelope_results.order_violations.violations {
            self.ledger.add(finding_on_document(violation, &paths));
        }
        let mut unexpected = Vec::new();
        for Unexpected { violation, record: repeat } in envelope_results.order_violations.unexpected {
            let (placeholder, mut finding) = (violation.node, finding_on_document(violation, &paths));
            if let Some((repeat, extent)) = repeat.and_then(|repeat| Some((repeat, envelope.record_extent(repeat)?))) {
                (finding.origin, finding.path, finding.value) =
                    (Place::Byte(extent.start).into(), paths.of_record(placeholder, repeat), None);
                finding.namespaces = paths.namespaces_of_record(placeholder);
                unexpected.extend(self.ledger.add(finding));
            } else {
                self.ledger.add(finding);
            }
        }
        for failed in envelope_results.rule_violations {
            if failed.is_undecided {
                let finding = self.first_failed_partial(envelope, &failed).ok_or(OutOfReach)?;
                self.ledger.add(finding);
            } else {
                self.ledger.add(finding_on_document(failed.violation, &paths));
            }
        }
        let Self { mut ledger, mut keys, .. } = self;
        let of_repeats = ledger.len();
        keys.claim(uses, &mut ledger);
        point_at_first_uses(&mut ledger, of_repeats);
        let key_findings = keys.finish_document(&mut ledger);
        let mut paths = RecordPaths::new(&envelope.tree);
        let mut others = other_findings(ledger.len(), &key_findings).peekable();
        let mut ids = (0..).map(FindingId::new);
        ledger.edit_all(|finding| {
            if ids.next().is_some_and(|id| others.next_if_eq(&id).is_some())
                && let Place::Byte(offset) = finding.origin.place()
                && let Some(repeat) = envelope.record_at(offset)
            {
                paths.number(repeat, &mut finding.path);
            }
        });
        drop(others);
        Ok(Finished { ledger, key_findings, unexpected })
    }

    /// Why a total could not be worked out.
    fn first_failed_partial(&self, envelope: &Envelope, failed: &RuleViolation) -> Option<PendingFinding> {
        let context = envelope.extent(failed.context).unwrap_or(0..u64::MAX);
        let later = &self.failed_partials
            [self.failed_partials.partition_point(|finding| offset(finding.origin) < context.start)..];
        let mut inside = later.iter().take_while(|finding| offset(finding.origin) < context.end);
        inside.find(|finding| finding.rule == failed.violation.rule).cloned()
    }
}

/// A finding on a duplicate key points at the first use among the repeating elements. If that use itself repeats one in
/// the envelope, this points the finding at the envelope's.
fn point_at_first_uses(ledger: &mut Ledger, of_repeats: usize) {
    let of_envelope = (of_repeats..ledger.len()).map(|index| ledger.finding(FindingId::new(index)));
    let earlier: HashMap<_, _> =
        of_envelope.map(|finding| ((finding.rule, finding.value, finding.origin), finding.see)).collect();
    if earlier.is_empty() {
        return;
    }
    for id in (0..of_repeats).map(FindingId::new) {
        if let PendingFinding { see: Some(See::Place(first)), rule, value, .. } = ledger.finding(id)
            && let Some(&see) = earlier.get(&(rule, value, first))
        {
            ledger.edit(id, |finding| finding.see = see);
        }
    }
}

//! One XML file as a document for the engine. It chooses how each pass divides the file.

use std::path::Path;

use super::decision::{Decision, at_root};
use super::pass::{ChosenSchema, Pass, record_test};
use super::plan::CheckPlan;
use super::{by_records, by_repeats, in_chunks, own_dtd};
use crate::engine::checks::Checks;
use crate::engine::key_retries::DuplicateKeys;
use crate::engine::pending::PendingFinding;
use crate::engine::validation::{ContextLevel, Interruption, ValidationWorker};
use crate::engine::{self, Document};
use crate::error::Error;
use crate::input::xml::{self, Records, XmlFile};
use crate::job::session::Session;
use crate::model::message::message;
use crate::model::{Name, Place, Wording};
use crate::validate::rules::Division;

/// A smaller file is cheap to hold whole, and not worth several threads.
pub(super) const LARGE_BYTES: u64 = 2 << 20;

/// How a file is read while the engine does not ask for all of it at once.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Streaming {
    ByRecords,
    /// The file is one record, and its rules allow that its repeating elements are read in batches.
    ByRepeats,
    /// The file is one record and has no rules, so it can be cut anywhere.
    InChunks,
}

struct XmlDocument<'a, 'p> {
    pass: Pass<'a, 'p>,
    streaming: Streaming,
    known: &'a [PendingFinding],
}

impl Document for XmlDocument<'_, '_> {
    type Decided = Decision;

    fn pass(&mut self, context: ContextLevel, duplicates: DuplicateKeys) -> Result<Decision, Interruption> {
        match self.streaming {
            _ if context.holds_records() => by_records::pass(&mut self.pass, context, duplicates, self.known),
            _ if self.pass.needs_records => Err(Interruption::OutOfReach),
            Streaming::ByRecords => by_records::pass(&mut self.pass, context, duplicates, self.known),
            Streaming::ByRepeats => by_repeats::pass(&mut self.pass, context),
            Streaming::InChunks => in_chunks::pass(&mut self.pass).inspect_err(|_| self.pass.needs_records = true),
        }
    }
}

/// The `known` errors reject their records before any other record is validated against them.
pub(super) fn decide<'p>(
    plan: &'p CheckPlan,
    session: &Session,
    validator: &mut ValidationWorker<'p>,
    file: &XmlFile,
    known: &[PendingFinding],
) -> Result<Decision, Error> {
    let checks = validator.checks;
    // Values of the type `xs:ENTITY` depend on the document, which then needs validators of its own.
    if checks.entities.is_empty()
        && checks.schemas().is_some_and(|schemas| schemas.have_entities())
        && let Some(own) = file.dtd().map_err(Error::reading(&file.path))?
        && let Some(own) = checks.with_entities_of(&own.dtd)
    {
        let mut own_validator = ValidationWorker::new(&own);
        own_validator.jobs = validator.jobs;
        return decide(plan, session, &mut own_validator, file, known);
    }
    let schema = ChosenSchema::default();
    let streaming = match checks.record() {
        Some(_) => Streaming::ByRecords,
        None if checks.rules.is_empty() && known.is_empty() => Streaming::InChunks,
        None => Streaming::ByRepeats,
    };
    // With no paths to verify, the root element need not be read beforehand. That saves time on small files.
    if streaming != Streaming::InChunks
        && checks.depend_on_root()
        && let Some(finding) = verify_paths(plan, checks, &schema, file)?
    {
        return Ok(Decision::default().rejecting_all(finding));
    }
    let mut names = checks.rules.name_search();
    names.read(file);
    let facts = &names.finish(file.base());
    // A root element that the XSD refuses is the plainer reason.
    if checks.rules.are_all_foreign(facts) && schema.wrong_root().is_none() {
        return Ok(without_rules(checks, file));
    }
    validator.begin_document(facts);
    let is_large = file.len() >= LARGE_BYTES;
    let needs_records = match streaming {
        _ if checks.rules.need_whole(facts) => true,
        Streaming::ByRecords if is_large && checks.rules.has_schematron() => {
            !by_repeats::rules_allow_placeholders(checks, facts, file, Division::Records, &record_test(checks))?
        }
        Streaming::ByRepeats => {
            !(is_large && known.is_empty() && by_repeats::rules_allow_streaming(checks, facts, file)?)
        }
        Streaming::ByRecords | Streaming::InChunks => false,
    };
    let pass = Pass { plan, session, validator, file, facts, schema: &schema, needs_records };
    let decision = engine::decide(&mut XmlDocument { pass, streaming, known })?.unwrap_or_else(|| {
        let message = Wording::whole(message!("the file could not be checked"));
        Decision::default().rejecting_all(PendingFinding::error("xml", Place::Byte(0).into(), message))
    });
    checks.rules.ensure_running()?;
    let decision = own_dtd::add_findings(checks, file, decision).map_err(Error::reading(&file.path))?;
    Ok(Decision { foreign_rules: checks.rules.not_for(facts).map(Path::to_owned).collect(), ..decision })
}

/// Rejects a well-formed file that none of the rules is for, with all its records.
fn without_rules(checks: &Checks, file: &XmlFile) -> Decision {
    // With no record path the root element is the record, and reading it would hold the whole file.
    let read = |_| xml::read_envelope(file, &record_test(checks), Records::UNUSED).0;
    let envelope = checks.record().map(read).unwrap_or_default();
    let start = xml::read_root(file);
    let root = start.root_element().map_or(Name::NONE, |root| start.name(root));
    let finding = at_root(&start, "rules", checks.rules.why_foreign(root));
    Decision { records: envelope.records(), envelope, ..Decision::default() }.rejecting_all(finding)
}

/// Verifies the paths of the rules against the root element and its XSD, because a path that cannot match would let
/// everything pass. A prefix that only this file lacks is an error in the file.
fn verify_paths<'p>(
    plan: &CheckPlan,
    checks: &'p Checks,
    schema: &ChosenSchema<'p>,
    file: &XmlFile,
) -> Result<Option<PendingFinding>, Error> {
    let start = xml::read_root(file);
    let chosen = schema.choose(checks, &start);
    let Some(root) = start.root_element().filter(|_| schema.wrong_root().is_none()) else { return Ok(None) };
    let declarations: Vec<Name> = start.declarations(root).collect();
    if let Some(chosen) = chosen {
        checks.verify_for_root(chosen, start.name(root), &declarations)?;
    }
    match checks.rules.verify_prefixes(&declarations) {
        Err(error) if !plan.is_only_file || plan.column.is_some() => {
            Ok(Some(at_root(&start, "xml", message!("{}", error))))
        }
        verified => verified.map(|()| None),
    }
}

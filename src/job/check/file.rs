//! Checks one XML file, holding no more of it than its checks need, and writes its valid output.

use std::path::{Path, PathBuf};

use super::checked::{Checked, skipped_records};
use super::decision::Decision;
use super::extraction::Extraction;
use super::findings::findings;
use super::own_dtd::{self, OwnDtd};
use super::plan::CheckPlan;
use super::rejected_records::{Reject, RejectedRecords};
use super::tables::Tables;
use super::unchecked::Cause;
use super::{cuts, document, rejects};
use crate::charset::CharsetError;
use crate::engine::checks::Checks;
use crate::engine::named::{UnusableSchema, WAY_AROUND};
use crate::engine::validation::ValidationWorker;
use crate::error::Error;
use crate::input::xml::{self, Edit, NamedSchemas, Spot, XmlFile};
use crate::input::zip::Problem;
use crate::job::archive_names;
use crate::job::session::Session;
use crate::job::transform::{Output, Transformed, transform};
use crate::model::NodeKind;
use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::message::{Message, message};
use crate::model::outcome::{Input, OutputRemark};
use crate::model::outputs::OutputRole;
use crate::output::{Role, XmlOutput};

pub(super) struct FileCheck<'a, 'p> {
    pub plan: &'p CheckPlan,
    pub session: &'a Session,
    pub jobs: usize,
    pub tables: Option<&'a Tables<'a>>,
    /// The folder that holds all files of the plan, if the valid output is an archive.
    pub shared_folder: Option<&'a Path>,
}

impl<'p> FileCheck<'_, 'p> {
    /// A file that cannot be read stops no other.
    pub(super) fn check(&self, validator: &mut ValidationWorker<'p>, path: &Path) -> Result<Checked, Error> {
        let mut checked = self.check_if_readable(validator, path)?;
        if let Some(expectation) = &self.plan.expectation
            && checked.unchecked.is_none()
            && !self.plan.refusals.contains_key(path)
        {
            expectation.apply(&mut checked);
        }
        Ok(checked)
    }

    fn check_if_readable(&self, validator: &mut ValidationWorker<'p>, path: &Path) -> Result<Checked, Error> {
        match self.try_check(validator, path) {
            Err(Error::Read { source, .. }) if Problem::is_within(&source) => {
                Ok(self.refused(path, None, message!("{}", source)))
            }
            // An error without an OS error number comes from the decompressor.
            Err(Error::Read { source, .. }) if source.raw_os_error().is_none() => {
                Ok(self.refused(path, None, message!("the file is damaged or cut short: {}", source)))
            }
            Err(Error::Read { source, .. }) if !self.plan.is_only_file => Ok(Checked {
                unchecked: Some(Cause::Unread),
                ..self.refused(path, None, message!("cannot read the file: {}", source))
            }),
            checked => checked,
        }
    }

    /// Rejects a file that never reached the parser.
    fn refused(&self, path: &Path, line: Option<u64>, message: Message) -> Checked {
        let file = path.display().to_string();
        self.rejected_by(Finding { file, line, ..Finding::new("xml", message) })
    }

    fn rejected_by(&self, finding: Finding) -> Checked {
        let file = finding.file.clone();
        let findings = Findings::from_iter([finding]);
        Checked {
            input: Input { file, rejected: 1, ..Input::default() },
            rejects: Reject::unread(&findings),
            tables: self.tables.map(|tables| tables.unread(&findings)).unwrap_or_default(),
            findings,
            ..Checked::default()
        }
    }

    fn try_check(&self, validator: &mut ValidationWorker<'p>, path: &Path) -> Result<Checked, Error> {
        let valid = self.plan.outputs.valid.as_ref().map(|valid| self.plan.path_for(valid, path)).transpose()?;
        if let Some((name, valid)) = self.plan.outputs.valid.as_ref().zip(valid.as_deref())
            && self.shared_folder.is_none()
        {
            self.plan.declare(self.session, name, valid, Role::Valid, [path])?;
        }
        let file = match self.plan.opened.open(path, &self.plan.checks.entity_files)? {
            Ok(file) => file,
            Err(error @ CharsetError::BadByte { .. }) => {
                let advice = "name the real encoding in the XML declaration, or save the file as UTF-8";
                return Ok(self.refused(path, Some(error.line()), message!("{}; {}", error, advice)));
            }
            Err(error) => return Ok(self.refused(path, Some(error.line()), message!("{}", error))),
        };
        if file.json.is_some() && self.plan.needs_xml_text() {
            return Err(Error::Usage(format!(
                "{} is JSON, which gives rows but no XML; name tables as the outputs and no stylesheet, or make it a \
                 source of a flow",
                path.display()
            )));
        }
        if let Some(reason) = self.plan.refusals.get(path) {
            return self.refuse_for_condition(validator, file, reason);
        }
        let Some(sheet) = &self.plan.stylesheet else { return self.check_open(validator, file, valid) };
        let Transformed { output, messages } = transform(sheet, &file)?;
        let mut checked = match output {
            Output::Made(transformed) => self.check_open(validator, *transformed, valid)?,
            Output::Malformed => self.route(validator, file, None)?,
            Output::Failed(finding) => self.rejected_by(*finding),
        };
        let mut findings = Findings::from_iter(messages);
        findings.append(checked.findings);
        checked.findings = findings;
        Ok(checked)
    }

    /// A file that is not well-formed is reported as such, since that may be why no `when` took it.
    fn refuse_for_condition(
        &self,
        validator: &mut ValidationWorker<'p>,
        file: XmlFile,
        reason: &Message,
    ) -> Result<Checked, Error> {
        let start = xml::read_root(&file);
        let Some(root) = start.root_element().filter(|_| file.parse(&mut ()).is_ok()) else {
            return self.route(validator, file, None);
        };
        let spot = Spot { offset: xml::start_of(&start, root), attribute: None };
        let position = xml::locate(&file, [spot]).map_err(Error::reading(&file.path))?[0];
        Ok(self.rejected_by(Finding {
            file: file.path.display().to_string(),
            line: Some(position.line),
            column: Some(position.column),
            path: Some(format!("/{}", start.name(root))),
            ..Finding::new("when", reason.clone())
        }))
    }

    /// Chooses between the checks of the plan and those that the file names.
    fn check_open(
        &self,
        validator: &mut ValidationWorker<'p>,
        mut file: XmlFile,
        valid: Option<PathBuf>,
    ) -> Result<Checked, Error> {
        let shared = &self.plan.checks;
        let follows_document = self.plan.follows_documents() && !file.is_message;
        if !follows_document && !shared.demands_dtd {
            if shared.ask_nothing() && !shared.follow_documents() && self.tables.is_none() {
                file.skip_undeclared_entities();
            }
            return self.route(validator, file, valid);
        }
        let named = if follows_document { xml::named_schemas(&file) } else { Ok(NamedSchemas::default()) };
        let names = named.map_err(Error::reading(&file.path))?;
        let named = match shared.for_document(file.base(), &names) {
            Ok(checks) => checks,
            Err(UnusableSchema { position, reason }) => {
                return self.unchecked(&file, names.offsets[position.unwrap_or(0)], reason);
            }
        };
        let checks = match own_dtd::of(&file, shared, named.as_ref().unwrap_or(shared)) {
            Ok(OwnDtd::Checks(checks)) => Some(*checks),
            // A message is refused for it, since one message must not end a stream.
            Ok(OwnDtd::Unread { offset, reason }) if !file.is_message => {
                let way_around = if shared.demands_dtd { String::new() } else { format!("; {WAY_AROUND}") };
                return self.unchecked(&file, offset, reason.into_text() + &way_around);
            }
            Ok(_) => named,
            Err(error) => return Err(Error::reading(&file.path)(error)),
        };
        match checks {
            None => self.route(validator, file, valid),
            Some(_) if self.plan.only_extracts() => Err(Error::Usage(format!(
                "{} names a schema, and to validate against it the record path may test attributes only; test the rest with when, or add --well-formed",
                file.path.display()
            ))),
            Some(checks) => {
                let checked = self.route(&mut ValidationWorker::new(&checks), file, valid)?;
                Ok(Checked { has_own_schemas: shared.is_well_formed_only(), ..checked })
            }
        }
    }

    /// For a file that names a schema at `offset` which cannot be used.
    fn unchecked(&self, file: &XmlFile, offset: u64, reason: String) -> Result<Checked, Error> {
        let line = xml::locate(file, [Spot { offset, attribute: None }]).map_err(Error::reading(&file.path))?[0].line;
        let finding = Finding::new("schema", message!("{}", reason));
        let checked = self.rejected_by(Finding { file: file.path.display().to_string(), line: Some(line), ..finding });
        Ok(Checked { unchecked: Some(Cause::Schema(reason)), ..checked })
    }

    fn route(
        &self,
        validator: &mut ValidationWorker<'p>,
        file: XmlFile,
        valid: Option<PathBuf>,
    ) -> Result<Checked, Error> {
        let name = file.path.display().to_string();
        let &Self { plan, session, jobs, tables, .. } = self;
        let extraction = tables.map(|tables| Extraction { plan, session, tables, file: &file, jobs });
        if let Some(schemas) = tables.and_then(|tables| tables.schemas.as_ref()) {
            schemas.add(validator.checks, &file);
        }
        validator.jobs = jobs;
        let mut decide = |known: &[_]| document::decide(plan, session, validator, &file, known);
        let (mut decision, extracted_tables) = match &extraction {
            Some(extraction) if plan.only_extracts() => return extraction.alone(),
            Some(extraction) => extraction.before(decide)?,
            None => (decide(&[])?, None),
        };
        let rejected = decision.ledger.rejected() as u64;
        let valid_records = u64::from(decision.records) - rejected;
        let mut remarks = Vec::new();
        if let Some(path) = valid
            && valid_records > 0
            && !decision.repairs.is_blocked
        {
            self.write_valid(validator.checks, &file, &mut decision, &path, &mut remarks)?;
        }
        let rejected = rejected + decision.repairs.unexpected.len() as u64;
        let mut input = Input { file: name, valid: valid_records, rejected, ..Input::default() };
        let mut findings = findings(session, jobs, &file, &decision, &input.file)?;
        let rejects = match self.plan.outputs.rejects {
            Some(_) if rejected > 0 => rejects::gather(self.plan, self.jobs, &file, &decision, &findings)?,
            _ => RejectedRecords::default(),
        };
        let tables =
            extraction.map(|extraction| extraction.route(extracted_tables, &decision, &findings)).transpose()?;
        let tables = tables.unwrap_or_default();
        let skipped_once = skipped_records(&tables, plan.checks.record().is_some());
        input.skipped = (skipped_once.sent + skipped_once.repeated) as u64;
        input.valid -= input.skipped;
        input.passed = decision.ledger.fatal().is_empty() && self.plan.tolerance.allows(&input);
        findings.sort_by_place(|_| ());
        let is_validated = decision.records > 0 && !decision.is_refused;
        let foreign_rules = decision.foreign_rules;
        Ok(Checked {
            input,
            findings,
            remarks,
            rejects,
            tables,
            skipped_once,
            is_validated,
            lacks_entity: decision.is_malformed && file.unread_entity().is_some(),
            foreign_rules,
            ..Checked::default()
        })
    }

    fn write_valid(
        &self,
        checks: &Checks,
        file: &XmlFile,
        decision: &mut Decision,
        path: &Path,
        remarks: &mut Vec<OutputRemark>,
    ) -> Result<(), Error> {
        let Decision { ledger, envelope, repairs, records, .. } = decision;
        let tree = &envelope.tree;
        let schema = tree.root_element().and_then(|root| {
            let declarations: Vec<_> = tree.declarations(root).collect();
            checks.schema_for(tree.name(root), &declarations).ok()?
        });
        let removed = repairs.changes.removed.iter().copied();
        let mut edits = cuts::removals(envelope, schema, |record| ledger.accepts(record), removed);
        for (&node, text) in &repairs.changes.restated {
            let name = tree.name(node);
            let text = text.clone();
            let is_attribute = tree.kind(node) == NodeKind::Attribute;
            let owner = if is_attribute { tree.parent(node).unwrap_or(node) } else { node };
            edits.extend(envelope.extent(owner).map(|element| {
                if is_attribute { Edit::Attribute { element, name, text } } else { Edit::Text { element, name, text } }
            }));
        }
        if envelope.has_entity_markup && !edits.is_empty() {
            decision.block_for_entities();
            return Ok(());
        }
        remarks.extend(repairs.changes.remark_on(tree, path));
        let staging = &self.session.staging;
        let mut output = match self.shared_folder.map(|folder| (archive_names::split(path), folder)) {
            Some(((_, Some(entry)), _)) => XmlOutput::in_archive(staging, entry),
            Some(((archive, None), folder)) => {
                XmlOutput::in_archive(staging, archive_names::of_checked(archive, &file.path, folder))
            }
            None => XmlOutput::create(staging, path),
        }?;
        xml::copy_edited(file, &edits, &mut output).map_err(Error::writing(path))?;
        if let Some(name) = &self.plan.outputs.valid {
            let file = if self.shared_folder.is_some() { archive_names::split(path).0 } else { path };
            let valid = u64::from(*records) - ledger.rejected() as u64;
            self.session.count_output(OutputRole::Valid, name, file, valid, self.plan.unit());
        }
        output.finish()
    }
}

//! Decides which files get which checks, and makes the plans for them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashSet;

use super::inputs::{InputFilter, Inputs, absolute};
use super::passed_over;
use super::routing::{self, Assignment};
use super::settings::Settings;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::input::xslt::Loader;
use crate::job::Uncovered;
use crate::job::{CheckPlan, Outputs, STDIO_NAME};
use crate::model::outcome::Outcome;
use crate::model::wording::listed;

/// What the caller asks of a check, beyond the flow file and the options.
#[derive(Debug, Default)]
pub(super) struct CheckRequest {
    /// The files, folders and globs that the caller named.
    pub named: Vec<PathBuf>,
    /// Whether this is an extraction: the files give one table, with a row for each record.
    pub extracts: bool,
}

/// The checks with the files that their `input` matches.
#[derive(Default)]
struct Chosen<'a> {
    checks: Vec<Assignment<'a>>,
    /// The files in folders that are no input.
    passed_over: Vec<PathBuf>,
}

impl CheckRequest {
    /// Makes a plan for each check that has files. Adds a remark to `outcome` for files that are checked less than
    /// the user might expect.
    pub(super) fn plans(
        &self,
        settings: &Settings<'_>,
        read: &mut Vec<PathBuf>,
        outcome: &mut Outcome,
    ) -> Result<Vec<CheckPlan>, Error> {
        if let Some((name, _)) = settings.options.sources.first() {
            return Err(Error::Usage(format!("--source names \"{name}\", but a check has no sources")));
        }
        let Chosen { mut checks, passed_over } = self.files_by_check(settings, &mut outcome.remarks)?;
        // Where files are named, as by a commit hook, it is usual that a `when` takes none of them.
        let remarks = if self.named.is_empty() { Some(&mut outcome.remarks) } else { None };
        let copies = routing::apply_conditions(&mut checks, settings.jobs(), remarks)?;
        let (busy, idle): (Vec<_>, Vec<_>) = checks.into_iter().partition(|check| !check.files.is_empty());
        let is_only_file = busy.iter().map(|check| check.files.len()).sum::<usize>() == 1;
        let (mut plans, mut loader) = (Vec::new(), Loader::default());
        for Assignment { settings, files, refusals } in busy {
            let plan = self.plan(&settings, files, is_only_file, &mut loader, read)?;
            copies.give_to(plans.push_mut(CheckPlan { refusals, ..plan }));
        }
        ensure_severities_name_rules(settings, &plans, &idle)?;
        let reports = settings.reports()?;
        let used = read.iter().chain(reports.iter().map(|(path, _)| path));
        outcome.remarks.extend(passed_over::remarks(&passed_over, used));
        // Nobody expects an extraction to validate, so it needs no remark.
        let is_check = |plan: &&CheckPlan| plan.tables.iter().all(|table| table.mapping.is_of_check());
        let (lax, strict): (Vec<_>, Vec<_>) =
            plans.iter().filter(is_check).partition(|plan| plan.checks.is_well_formed_only());
        outcome.well_formed_only = !lax.is_empty() && lax.len() == plans.len();
        outcome.remarks.extend(self.remark_on_xsd_as_input(settings, &lax));
        if !settings.spec().checks.is_empty() && !lax.is_empty() && !settings.options.well_formed {
            let mut seen: HashSet<_> = strict.iter().flat_map(|plan| &plan.files).map(|file| absolute(file)).collect();
            for plan in plans.iter_mut().filter(|plan| is_check(&&**plan) && plan.checks.is_well_formed_only()) {
                let files = plan.files.iter().filter(|file| seen.insert(absolute(file))).cloned().collect();
                plan.uncovered = Some(Uncovered { flow: settings.flow.to_owned(), files });
            }
        }
        Ok(plans)
    }

    /// A `lax` check has no schema and no rules. This names an XSD that was probably given to it as an input by mistake.
    fn remark_on_xsd_as_input(&self, settings: &Settings<'_>, lax: &[&CheckPlan]) -> Option<String> {
        let is_xsd = |file: &&PathBuf| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xsd"));
        if !settings.spec().checks.is_empty() || lax.iter().flat_map(|plan| &plan.files).all(|file| is_xsd(&file)) {
            return None;
        }
        let xsd = self.named.iter().find(is_xsd)?.display();
        Some(format!("{xsd} is checked as a document; to check the others against it, write --xsd {xsd}"))
    }

    pub(super) fn plan(
        &self,
        settings: &Settings<'_>,
        files: Vec<PathBuf>,
        is_only_file: bool,
        loader: &mut Loader,
        read: &mut Vec<PathBuf>,
    ) -> Result<CheckPlan, Error> {
        read.extend(files.iter().cloned());
        let (checks, outputs, tolerance) = (settings.checks(read)?, settings.outputs()?, settings.tolerance());
        let stylesheet = settings.xslt().map(|path| loader.load(&path, &settings.params, settings.now)).transpose()?;
        read.extend(stylesheet.iter().flat_map(|sheet| sheet.files()).cloned());
        let (column, row_format) = (settings.column(), settings.options.row_format.unwrap_or_default());
        let stylesheet = stylesheet.map(Arc::new);
        let mut plan = CheckPlan {
            files,
            is_only_file,
            stylesheet,
            outputs,
            row_format,
            column,
            ..CheckPlan::new(checks, tolerance)
        };
        if let Some(expectation) = settings.expectation()? {
            // What must be refused is test data, so the outputs at the top of the flow are not for it.
            return Ok(CheckPlan { expectation: Some(expectation), outputs: Outputs::default(), ..plan });
        }
        if self.extracts { settings.add_extraction(&mut plan) } else { settings.add_tables(&mut plan) }?;
        settings.add_once(&mut plan)?;
        if let Some(name) = &plan.outputs.skipped {
            let message = "a check skips rows only on their way into a table, by when or once; leave out skipped, or \
                           name it beside the table's valid output";
            return Err(name.mistake(message.to_owned()));
        }
        Ok(plan)
    }

    fn files_by_check<'a>(&self, settings: &Settings<'a>, remarks: &mut Vec<String>) -> Result<Chosen<'a>, Error> {
        let mut saved: Vec<Settings<'_>> =
            settings.spec().checks.iter().map(|check| settings.within(check)).collect::<Result<_, _>>()?;
        if settings.spec().input.is_some() {
            saved.push(settings.clone());
        }
        let filters: Vec<InputFilter> = saved.iter().map(Settings::input_filter).collect::<Result<_, _>>()?;
        // The JUnit report of the last run may lie among the files.
        let reports: Vec<PathBuf> = settings.reports()?.iter().map(|(path, _)| absolute(path)).collect();
        if self.named.is_empty() && saved.is_empty() {
            return Err(Error::Usage("name the files to check, or - for standard input".to_owned()));
        }
        let is_excluded = |file: &Path| filters.iter().any(|filter| filter.excludes(file));
        let mut chosen = Chosen::default();
        if self.named.is_empty() {
            for (check, filter) in saved.into_iter().zip(&filters) {
                let found = filter.find(&reports, check.tolerance().allow_empty);
                let Inputs { files, passed_over } = found.map_err(|problem| check.mistake(filter.line, problem))?;
                chosen.passed_over.extend(passed_over.into_iter().filter(|file| !filter.excludes(file)));
                chosen.checks.push(Assignment::new(check, files));
            }
            return Ok(chosen);
        }

        let named = Inputs::named(&self.named, &filters, &reports, settings.tolerance().allow_empty)?;
        // Standard input has no name for an `input` to match, so it is offered to the checks that pick by content.
        let takes = |check: &Settings<'_>, filter: &InputFilter, file: &Path| {
            let is_stdin = || file == Path::new(STDIO_NAME) && !filters.iter().any(|filter| filter.takes(file));
            filter.takes(file) || (is_stdin() && check.when().is_some() && !check.expects_failure())
        };
        let saved = || saved.iter().zip(&filters);
        for (check, filter) in saved() {
            chosen.checks.push(Assignment::new(check.clone(), named.filtered(|file| takes(check, filter, file))));
        }
        let untaken = named.filtered(|file| !saved().any(|(check, filter)| takes(check, filter, file)));
        let (excluded, untaken): (Vec<_>, Vec<_>) = untaken.into_iter().partition(|file| is_excluded(file));
        if !excluded.is_empty() {
            let files = listed(excluded.iter().map(|file| file.to_string_lossy()));
            remarks.push(format!("not checked: {} excludes {files}", settings.flow.display()));
        }
        // A named file that no saved check covers still gets what the flow and the options ask of all.
        chosen.checks.push(Assignment::new(settings.clone(), untaken));
        chosen.passed_over.extend(named.passed_over.into_iter().filter(|file| !is_excluded(file)));
        Ok(chosen)
    }
}

/// An id at the top of a list of checks needs a rule in only one of them. That may be one which has no file in this
/// run, so those are loaded if the others lack the id.
fn ensure_severities_name_rules(
    settings: &Settings<'_>,
    plans: &[CheckPlan],
    idle: &[Assignment<'_>],
) -> Result<(), Error> {
    let severities = settings.severities()?;
    let is_known = |id| plans.iter().any(|plan| plan.checks.rules.severities().is_known(id));
    if settings.spec().checks.is_empty() || severities.ids().all(is_known) {
        return Ok(());
    }
    let listed = idle.iter().filter(|check| check.settings.spec().checks.is_empty());
    let others: Vec<Checks> = listed.map(|check| check.settings.checks(&mut Vec::new())).collect::<Result<_, _>>()?;
    for id in others.iter().flat_map(|checks| checks.rules.ids()) {
        for plan in plans {
            plan.checks.rules.severities().declare(id);
        }
    }
    settings.ensure_severities_name_rules(&plans.iter().map(|plan| &plan.checks).chain(&others).collect::<Vec<_>>())
}

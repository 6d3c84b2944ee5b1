//! Decides which files get which checks, and makes the plans for them.

use std::path::PathBuf;
use std::sync::Arc;

use hashbrown::HashSet;

use super::inputs::{InputFilter, Inputs, absolute};
use super::settings::Settings;
use crate::error::Error;
use crate::input::xslt::Loader;
use crate::job::CheckPlan;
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
        let mut chosen = self.files_by_check(settings, &mut outcome.remarks)?;
        chosen.retain(|(_, files)| !files.0.is_empty());
        let is_only_file = chosen.iter().map(|(_, files)| files.0.len()).sum::<usize>() == 1;
        let (mut plans, mut loader) = (Vec::new(), Loader::default());
        for (settings, Inputs(files)) in chosen {
            plans.push(self.plan(&settings, files, is_only_file, &mut loader, read)?);
        }
        // Nobody expects an extraction to validate, so it needs no remark.
        let is_check = |plan: &&CheckPlan| plan.tables.iter().all(|table| table.mapping.is_of_check());
        let (lax, strict): (Vec<_>, Vec<_>) =
            plans.iter().filter(is_check).partition(|plan| plan.checks.is_well_formed_only());
        outcome.well_formed_only = !lax.is_empty() && lax.len() == plans.len();
        outcome.remarks.extend(self.remark_on(settings, &lax, &strict));
        Ok(plans)
    }

    /// A `lax` check has no XSD and no rules. This names the files that only such checks take, or an XSD that was
    /// probably named as an input by mistake.
    fn remark_on(&self, settings: &Settings<'_>, lax: &[&CheckPlan], strict: &[&CheckPlan]) -> Option<String> {
        let mut files: Vec<&PathBuf> = lax.iter().flat_map(|plan| &plan.files).collect();
        if settings.spec().checks.is_empty() {
            let is_xsd = |file: &&PathBuf| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xsd"));
            if files.iter().all(is_xsd) {
                return None;
            }
            let xsd = self.named.iter().find(is_xsd)?.display();
            return Some(format!("{xsd} is checked as a document; to check the others against it, write --xsd {xsd}"));
        }
        if files.is_empty() {
            return None;
        }
        let mut seen: HashSet<_> = strict.iter().flat_map(|plan| &plan.files).map(|file| absolute(file)).collect();
        files.retain(|file| seen.insert(absolute(file)));
        let names = listed(files.iter().map(|file| file.to_string_lossy()));
        let why = format!("no check of {} has an XSD or rules for", settings.flow.display());
        (!files.is_empty()).then(|| format!("well-formed only: {why} {names}"))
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
        if self.extracts { settings.add_extraction(&mut plan) } else { settings.add_tables(&mut plan) }?;
        settings.add_once(&mut plan)?;
        if let Some(name) = &plan.outputs.skipped {
            let message = "a check skips rows only on their way into a table, by when or once; leave out skipped, or \
                           name it beside the table's valid output";
            return Err(name.mistake(message.to_owned()));
        }
        Ok(plan)
    }

    fn files_by_check<'a>(
        &self,
        settings: &Settings<'a>,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<(Settings<'a>, Inputs)>, Error> {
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
        if self.named.is_empty() {
            let with_files = |(check, filter): (Settings<'a>, InputFilter)| {
                let found = filter.find(&reports, check.tolerance().allow_empty);
                found.map_err(|problem| check.mistake(filter.line, problem)).map(|files| (check, files))
            };
            return saved.into_iter().zip(filters).map(with_files).collect();
        }

        let named = Inputs::named(&self.named, &filters, &reports, settings.tolerance().allow_empty)?;
        let files = filters.iter().map(|filter| named.filtered(|file| filter.takes(file)));
        let mut chosen: Vec<_> = saved.into_iter().zip(files).collect();
        let untaken = named.filtered(|file| !filters.iter().any(|filter| filter.takes(file)));
        let is_excluded = |file: &_| filters.iter().any(|filter| filter.excludes(file));
        if let excluded @ [_, ..] = &untaken.filtered(is_excluded).0[..] {
            let files = listed(excluded.iter().map(|file| file.to_string_lossy()));
            remarks.push(format!("not checked: {} excludes {files}", settings.flow.display()));
        }
        // A named file that no saved check covers still gets what the flow and the options ask of all.
        chosen.push((settings.clone(), untaken.filtered(|file| !is_excluded(file))));
        Ok(chosen)
    }
}

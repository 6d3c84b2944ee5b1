//! Which files get which checks.

use std::path::PathBuf;

use hashbrown::HashSet;

use super::Flow;
use super::inputs::{Inputs, Wanted, absolute};
use super::settings::Settings;
use crate::error::Error;
use crate::input::xslt::Loader;
use crate::job::CheckPlan;
use crate::model::outcome::Outcome;
use crate::model::wording::listed;

impl Flow {
    /// Tells `outcome` of the files that get less than a reader would think.
    pub(super) fn check_plans(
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
            plans.push(self.check_plan(&settings, files, is_only_file, &mut loader, read)?);
        }
        // An extraction never claimed to check.
        let is_check = |plan: &&CheckPlan| plan.tables.iter().all(|table| table.mapping.is_of_check());
        let (lax, strict): (Vec<_>, Vec<_>) =
            plans.iter().filter(is_check).partition(|plan| plan.checks.is_well_formed_only());
        outcome.well_formed_only = !lax.is_empty() && lax.len() == plans.len();
        outcome.remarks.extend(self.remark_on(&lax, &strict));
        Ok(plans)
    }

    /// Names the files that only `lax` checks take, or a schema that was given as if it were one of them.
    fn remark_on(&self, lax: &[&CheckPlan], strict: &[&CheckPlan]) -> Option<String> {
        let mut files: Vec<&PathBuf> = lax.iter().flat_map(|plan| &plan.files).map(|(file, _)| file).collect();
        if self.spec.checks.is_empty() {
            let is_xsd = |file: &&PathBuf| file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("xsd"));
            let xsd = self.named.iter().find(is_xsd).filter(|_| !files.iter().all(is_xsd))?.display();
            return Some(format!("{xsd} is checked as a document; to check the others against it, write --xsd {xsd}"));
        }
        if files.is_empty() {
            return None;
        }
        let mut seen: HashSet<_> = strict.iter().flat_map(|plan| &plan.files).map(|(file, _)| absolute(file)).collect();
        files.retain(|file| seen.insert(absolute(file)));
        let names = listed(files.iter().map(|file| file.to_string_lossy()));
        let why = format!("no check of {} has an XSD or rules for", self.file.display());
        (!files.is_empty()).then(|| format!("well-formed only: {why} {names}"))
    }

    pub(super) fn check_plan(
        &self,
        settings: &Settings<'_>,
        files: Vec<(PathBuf, Option<u64>)>,
        is_only_file: bool,
        loader: &mut Loader,
        read: &mut Vec<PathBuf>,
    ) -> Result<CheckPlan, Error> {
        read.extend(files.iter().map(|(file, _)| file.clone()));
        let (checks, outputs, tolerance) = (settings.checks(read)?, settings.outputs()?, settings.tolerance());
        let stylesheet = settings.xslt().map(|path| loader.load(&path, &settings.params, settings.now)).transpose()?;
        read.extend(stylesheet.iter().flat_map(|sheet| sheet.files()).cloned());
        let (column, row_format) = (settings.column(), settings.options.row_format.unwrap_or_default());
        let (tables, opened, remarks) = Default::default();
        let mut plan = CheckPlan {
            files,
            is_only_file,
            stylesheet,
            checks,
            outputs,
            tables,
            row_format,
            column,
            opened,
            remarks,
            tolerance,
            once: None,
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
        &'a self,
        settings: &Settings<'a>,
        remarks: &mut Vec<String>,
    ) -> Result<Vec<(Settings<'a>, Inputs)>, Error> {
        let mut saved: Vec<Settings<'_>> =
            self.spec.checks.iter().map(|check| settings.within(check)).collect::<Result<_, _>>()?;
        saved.extend(self.spec.input.is_some().then(|| settings.clone()));
        let wanted: Vec<Wanted> = saved.iter().map(Settings::wanted).collect::<Result<_, _>>()?;
        // The JUnit report of the last run may lie among the files.
        let reports: Vec<PathBuf> = settings.reports()?.iter().map(|(path, _)| absolute(path)).collect();
        if self.named.is_empty() && saved.is_empty() {
            return Err(Error::Usage("name the files to check, or - for standard input".to_owned()));
        }
        if self.named.is_empty() {
            let with_files = |(check, wanted): (Settings<'a>, Wanted)| {
                let found = wanted.find(&reports, check.tolerance().allow_empty);
                found.map_err(|problem| check.mistake(wanted.line, problem)).map(|files| (check, files))
            };
            return saved.into_iter().zip(wanted).map(with_files).collect();
        }

        let named = Inputs::named(&self.named, &wanted, &reports, settings.tolerance().allow_empty)?;
        let files = wanted.iter().map(|wanted| named.filtered(|file| wanted.takes(file)));
        let mut chosen: Vec<_> = saved.into_iter().zip(files).collect();
        let untaken = named.filtered(|file| !wanted.iter().any(|wanted| wanted.takes(file)));
        let is_excluded = |file: &_| wanted.iter().any(|wanted| wanted.excludes(file));
        if let excluded @ [_, ..] = &untaken.filtered(is_excluded).0[..] {
            let files = listed(excluded.iter().map(|(file, _)| file.to_string_lossy()));
            remarks.push(format!("not checked: {} excludes {files}", self.file.display()));
        }
        // A named file that no saved check covers still gets what the flow and the options ask of all.
        chosen.push((settings.clone(), untaken.filtered(|file| !is_excluded(file))));
        Ok(chosen)
    }
}

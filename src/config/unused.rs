//! Finds the settings that cannot take effect.
//!
//! Such an option is refused, since it was typed for this run. Such a key gets a note, since the flow may need it when
//! options name other files.

use std::path::{Path, PathBuf};

use hashbrown::HashSet;

use super::settings::Settings;
use super::spec::SourceSpec;
use crate::error::Error;
use crate::input::table::{is_delimited, is_workbook};
use crate::job::{CheckPlan, OutputName, RunPlan};
use crate::yaml::{Located, ShortOr};

fn refuse(option: &str, why: &str) -> Result<(), Error> {
    Err(Error::Usage(format!("{option} cannot take effect, since {why}; leave it out")))
}

impl Settings<'_> {
    /// A trial needs rows that it can read without taking them from anyone.
    pub(super) fn ensure_limit_fits(&self) -> Result<(), Error> {
        let reads_queue = |(name, source): &(Located<String>, ShortOr<_, SourceSpec>)| {
            matches!(source, ShortOr::Full(SourceSpec { queue: Some(_), .. }))
                && !self.options.sources.iter().any(|(given, _)| *given == name.value)
        };
        if self.options.limit.is_none() {
            Ok(())
        } else if self.spec().template.is_none() {
            refuse("--limit", "this flow checks XML and generates none")
        } else if self.streams() {
            refuse("--limit", "a stream answers every line")
        } else if self.spec().sources.0.iter().any(reads_queue) {
            let message =
                "--limit takes no message from a queue; save some rows in a file, and name it with --source NAME=FILE";
            Err(Error::Usage(message.to_owned()))
        } else {
            Ok(())
        }
    }

    /// For a flow whose outputs are the lines of standard output.
    pub(super) fn ensure_options_fit_stream(&self) -> Result<(), Error> {
        let options = self.options;
        let named = [
            ("--valid", options.valid.is_some()),
            ("--rejects", options.rejects.is_some()),
            ("--out-dir", options.out_dir.is_some() && self.reports()?.is_empty()),
        ];
        if let Some((option, _)) = named.into_iter().find(|&(_, is_given)| is_given) {
            return refuse(option, "a stream answers on standard output");
        }
        let is_lookup = |name: &String| {
            let mut sources = self.spec().sources.0.iter();
            sources
                .any(|(own, spec)| own.value == *name && matches!(spec, ShortOr::Full(spec) if spec.lookup.is_some()))
        };
        match options.sources.iter().find(|(name, file)| !is_lookup(name) && file != Path::new("-")) {
            Some((name, _)) => refuse(&format!("--source {name}"), "a stream reads its rows from standard input"),
            None => Ok(()),
        }
    }

    /// For a flow that answers each message by itself.
    pub(super) fn ensure_options_fit_messages(&self) -> Result<(), Error> {
        match self.outputs()?.skipped {
            Some(name) => Err(name.mistake("skipped is for runs on files and tables, not on messages".to_owned())),
            None => Ok(()),
        }
    }

    /// `read` has the files that the plans are made from.
    pub(super) fn ensure_options_used(
        &self,
        run: Option<&RunPlan>,
        checks: &[CheckPlan],
        read: &[PathBuf],
    ) -> Result<(), Error> {
        let options = self.options;
        if run.is_none() && checks.is_empty() {
            return Ok(());
        }
        let all_checks = || run.iter().map(|plan| &plan.checks).chain(checks.iter().map(|plan| &plan.checks));
        let has_paths = all_checks().any(|checks| checks.record_text().is_some())
            || checks.iter().any(|plan| !plan.tables.is_empty())
            || self.when().is_some()
            || self.spec().checks.iter().any(|check| check.when.is_some());
        if !options.namespaces.is_empty() && !has_paths {
            return refuse("--namespace", "it binds prefixes for a record and fields, and there are none");
        }
        if options.pick_run.is_some() && run.is_none() {
            return refuse("--pick-run", "a check has no sources");
        }
        let names = output_names(run, checks);
        // A trial takes the command line of the real run.
        if let (Some(folder), None) = (&options.out_dir, options.limit) {
            let is_inside = |name: &&OutputName| match &name.database {
                Some(database) => database.file().is_some_and(|file| file.starts_with(folder)),
                None => name.path(&name.text.value).starts_with(folder),
            };
            if !names.iter().any(is_inside) && !self.reports()?.iter().any(|(path, _)| path.starts_with(folder)) {
                return refuse("--out-dir", "no output has a relative name");
            }
        }
        // A flow file declares its parameters. Without one, nothing else would reveal a mistyped name.
        if self.flow.as_os_str().is_empty() && !options.params.is_empty() {
            self.ensure_params_read(&names, checks, read)?;
        }
        Ok(())
    }

    /// Searches for `$name` as text, since a stylesheet is compiled by another program, and the compiler of
    /// expressions replaces a parameter by its value. A mention in a comment therefore counts as a use.
    fn ensure_params_read(&self, outputs: &[&OutputName], checks: &[CheckPlan], read: &[PathBuf]) -> Result<(), Error> {
        let options = self.options;
        let mut texts: Vec<String> = outputs.iter().map(|name| name.text.value.clone()).collect();
        texts.extend(options.fields.iter().map(|(_, text)| text.clone()));
        texts.extend(options.when.iter().chain(&options.record).chain(&options.reports).cloned());
        let inputs: HashSet<&PathBuf> = checks.iter().flat_map(|plan| &plan.files).collect();
        let files = read.iter().filter(|file| !inputs.contains(file)).filter_map(|file| std::fs::read(file).ok());
        // Without its zero bytes, the ASCII in a UTF-16 file can be searched too.
        texts.extend(files.map(|bytes| String::from_utf8_lossy(&bytes).replace('\0', "")));
        for (name, _) in &options.params {
            let variable = format!("${name}");
            if !texts.iter().any(|text| text.contains(&variable)) {
                let why = format!("no rule, stylesheet, field or output name reads {variable}");
                return refuse(&format!("--set {name}"), &why);
            }
        }
        Ok(())
    }

    /// A note for each key of a flow that generates XML, if the flow as it is written has no use for it.
    pub(super) fn unused_keys(&self, plan: &RunPlan) -> Vec<String> {
        let (spec, valid) = (self.spec(), plan.outputs.valid.as_ref());
        let is_xml = valid.is_some_and(|valid| !valid.names_table() && !valid.is_stream());
        let mut unused = vec![
            ("catalog", !spec.catalog.0.is_empty() && plan.checks.is_well_formed_only(), "there is no schema"),
            ("pass-through", !plan.pass_through.is_empty() && is_xml, "the valid output is no table"),
            ("once", plan.once.is_some() && valid.is_none(), "there is no valid output, so the journal is only read"),
        ];
        for ((_, spec), source) in spec.sources.0.iter().zip(&plan.sources).filter(|(_, source)| !source.is_given) {
            let ShortOr::Full(spec) = spec else { continue };
            let is_xml = plan.mappings.iter().any(|(name, _)| *name == source.name.value);
            let is_text = source.selection.is_none() && !is_xml && source.files().any(is_delimited);
            unused.extend([
                ("sheet", spec.sheet.is_some() && !source.files().any(is_workbook), "its source is no workbook"),
                ("delimiter", spec.delimiter.is_some() && !is_text, "its source is no delimited text"),
                (
                    "header",
                    spec.header.is_some() && !is_text && !source.files().any(is_workbook),
                    "its source names its own columns",
                ),
                ("widths", spec.widths.is_some() && !is_text, "its source is no plain text"),
                ("record", spec.record.is_some() && !is_xml, "its source is no XML or JSON"),
                ("fields", !spec.fields.0.is_empty() && !is_xml, "its source is no XML or JSON"),
            ]);
        }
        let unused = unused.into_iter().filter(|&(_, is_unused, _)| is_unused);
        unused.map(|(key, _, why)| format!("{}: {key} has no effect, since {why}", self.flow.display())).collect()
    }
}

fn output_names<'p>(run: Option<&'p RunPlan>, checks: &'p [CheckPlan]) -> Vec<&'p OutputName> {
    let outputs = run.into_iter().map(|plan| &plan.outputs).chain(checks.iter().map(|plan| &plan.outputs));
    let own = outputs.flat_map(|outputs| [&outputs.valid, &outputs.rejects, &outputs.skipped]);
    let tables = checks.iter().flat_map(|plan| &plan.tables);
    own.chain(tables.flat_map(|table| [&table.valid, &table.rejects, &table.skipped])).flatten().collect()
}

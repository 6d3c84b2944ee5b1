//! What a flow's template brings to its plan: the files that it is read from, its DTD, and what it may attach.

use std::path::PathBuf;

use super::inputs::inside;
use super::settings::Settings;
use super::source_files::OutputNames;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::generate::{SourceSettings, TemplateDoctype, TemplateSource};
use crate::input::xml::SchemaKind;
use crate::job::{AttachmentSettings, Attachments, add_own_dtd};
use crate::libxml::dtd::{Location, Unread};
use crate::model::message::Message;
use crate::yaml::Located;

impl Settings<'_> {
    /// `template` is a file's name, or the XML itself.
    pub(super) fn read_template(&self, template: &Located<String>) -> Result<TemplateSource, Error> {
        if template.trim_start().starts_with('<') {
            TemplateSource::new(template, self.flow, template.line, &self.resolver()?)
        } else {
            TemplateSource::read(&inside(self.folder(), &template.value), &self.resolver()?)
        }
    }

    /// The checks of the flow, with the DTD of the template's DOCTYPE among them. Their files are added to `read`.
    pub(super) fn checks_for(&self, template: &TemplateSource, read: &mut Vec<PathBuf>) -> Result<Checks, Error> {
        let mut checks = self.checks(read)?;
        let Some(doctype @ TemplateDoctype { dtd, .. }) = &template.doctype else {
            let lack =
                "dtd demands a DOCTYPE, which the template lacks; add one, or give the DTD as the schema instead";
            return if checks.demands_dtd { Err(Error::Usage(lack.to_owned())) } else { Ok(checks) };
        };
        let mistake =
            |at: &Location, message: Message| template.files.mistake(doctype.line_at(at.offset), at.describe(message));
        if let Some(unread) = &dtd.unread {
            return if checks.demands_dtd {
                Err(mistake(&unread.location, cannot_read(unread).into()))
            } else {
                Ok(checks)
            };
        }
        add_own_dtd(&mut checks, &doctype.text, dtd).map_err(|fault| mistake(&fault.location, fault.message))?;
        Ok(checks)
    }

    /// The note on a DOCTYPE whose DTD cannot be read, unless the flow gives a DTD in its place.
    pub(super) fn remark_on_unread_dtd(
        &self,
        template: &TemplateSource,
        checks: &Checks,
    ) -> Result<Option<String>, Error> {
        let Some(doctype) = &template.doctype else { return Ok(None) };
        let has_dtd = checks.grammars.files().any(|file| SchemaKind::by_ending(file) == Some(SchemaKind::Dtd));
        Ok(match &doctype.dtd.unread {
            Some(unread) if !has_dtd && !self.is_well_formed_only()? => {
                let message = format!("the output is not validated against its DOCTYPE: {}", cannot_read(unread));
                Some(template.files.mistake(doctype.line_at(unread.location.offset), message).to_string())
            }
            _ => None,
        })
    }

    /// `read` has the files that the plan is made from.
    pub(super) fn attachments(&self, sources: &[SourceSettings], read: &[PathBuf]) -> Result<Attachments, Error> {
        let mut own_files = read.to_vec();
        let outputs = self.output_databases()?;
        let databases = sources.iter().filter_map(|source| Some(&source.selection.as_ref()?.database)).chain(&outputs);
        for file in databases.filter_map(|database| database.file()) {
            // SQLite keeps the latest rows in a log beside the file.
            own_files.extend(["", "-wal", "-journal"].map(|end| PathBuf::from(format!("{}{end}", file.display()))));
        }
        own_files.extend(self.reports()?.into_iter().map(|(report, _)| report).chain(self.journal_file()));
        Ok(Attachments::new(AttachmentSettings {
            flow_folder: self.folder().to_owned(),
            trusted: self.trusted(),
            own_files,
            outputs: OutputNames::of(self)?.0,
        }))
    }
}

pub(super) fn cannot_read(Unread { name, why, .. }: &Unread) -> String {
    format!("cannot read the DTD {name}: {why}")
}

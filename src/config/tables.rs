//! The tables that XML gives, as outputs and as sources, from the flow's keys and the options.

use std::path::Path;

use super::settings::Settings;
use super::spec::{Fields, SourceSpec, Sources, TableSpec};
use crate::error::Error;
use crate::generate::{JoinKind, SourceSettings};
use crate::input::json::Json;
use crate::input::table::is_table;
use crate::job::{CheckPlan, DocumentColumn, DocumentSource, Mapping, MappingSpec, RowFormat, TablePlan, pick_record};
use crate::yaml::{Located, ShortOr};

fn given(text: &str) -> Located<String> {
    Located { value: text.to_owned(), line: 0 }
}

/// Whether a file of a source is read as a tree. If a table is given in place of one, such as its reject file, it is
/// read as a table.
fn is_document(file: &Path, spec: &SourceSpec) -> bool {
    let is_xml = |file: &Path| file.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".xml");
    let has_paths = spec.record.is_some() || !spec.fields.0.is_empty();
    match Json::of(file) {
        Some(Json::Document) => true,
        Some(Json::Lines) => has_paths && !spec.file.iter().flat_map(|files| &files.0).any(|file| is_xml(file)),
        None => {
            let is_text = file.to_string_lossy().to_lowercase().trim_end_matches(".gz").ends_with(".txt");
            is_xml(file) || has_paths && (is_text || !is_table(file))
        }
    }
}

impl Settings<'_> {
    pub(super) fn namespaces(&self) -> Vec<(String, String)> {
        let saved = self.specs.iter().rev().flat_map(|spec| &spec.namespaces.0);
        saved
            .map(|(prefix, uri)| (prefix.value.clone(), uri.clone()))
            .chain(self.options.namespaces.iter().cloned())
            .collect()
    }

    pub(super) fn column(&self) -> Option<DocumentColumn> {
        let name = self.options.column.clone().or(self.lookup(|spec| spec.column.clone()))?;
        Some(DocumentColumn { name, hidden: self.options.hidden.or(self.lookup(|spec| spec.hidden)) })
    }

    /// Whether the records of a check are asked for as rows.
    pub(super) fn wants_rows(&self) -> bool {
        self.column().is_some() || !self.own_mapping_spec().fields.is_empty()
    }

    fn mapping_spec(
        &self,
        record: Option<&Located<String>>,
        when: Option<&Located<String>>,
        fields: &Fields,
    ) -> MappingSpec {
        MappingSpec {
            flow: self.flow.to_owned(),
            record: record.cloned(),
            when: when.cloned(),
            fields: fields.0.iter().map(|(name, text)| (name.value.clone(), text.clone())).collect(),
            namespaces: self.namespaces(),
            params: self.params.clone(),
            now: self.now,
            ..MappingSpec::default()
        }
    }

    /// The mappings of the sources that have XML or JSON files.
    pub(super) fn source_mappings(&self, specs: &Sources, sources: &[SourceSettings]) -> Vec<(String, DocumentSource)> {
        let short = SourceSpec::default();
        let spec_at = |position: usize| if let ShortOr::Full(spec) = &specs.0[position].1 { spec } else { &short };
        let mapping = |(position, source): (usize, &SourceSettings)| {
            let own = spec_at(position);
            let files: Vec<_> = source.files().filter(|file| is_document(file, own)).map(Path::to_owned).collect();
            let parent = source.join.as_ref().filter(|join| join.kind == JoinKind::Parent);
            let parent_record = parent.map(|join| spec_at(join.owner.index()).record.clone());
            let mut spec = self.mapping_spec(own.record.as_ref(), None, &own.fields);
            let has_picked_parent = parent_record == Some(None) && spec.has_parent_field();
            spec.parents.extend(parent_record.flatten());
            (!files.is_empty() && source.selection.is_none()).then(|| {
                (
                    source.name.value.clone(),
                    DocumentSource { files, spec, has_picked_parent, has_parent: parent.is_some() },
                )
            })
        };
        sources.iter().enumerate().filter_map(mapping).collect()
    }

    /// The fields of the valid output and the rejects.
    fn own_mapping_spec(&self) -> MappingSpec {
        let none = Fields::default();
        let saved = self.lookup(|spec| Some(&spec.fields).filter(|fields| !fields.0.is_empty())).unwrap_or(&none);
        let mut spec = self.mapping_spec(None, self.options.when.as_deref().map(given).as_ref(), saved);
        if !self.options.fields.is_empty() {
            spec.fields = self.options.fields.iter().map(|(name, text)| (name.clone(), given(text))).collect();
        }
        spec
    }

    /// Turns the plan's outputs into those of one table, whose rows are the elements that repeat.
    pub(super) fn add_extraction(&self, plan: &mut CheckPlan) -> Result<(), Error> {
        let record = match &self.options.record {
            Some(record) => record.clone(),
            None => {
                let picked =
                    pick_record(&plan.files, plan.stylesheet.as_deref(), &plan.checks.entity_files, &mut plan.opened)?;
                plan.remarks.extend(picked.remark);
                picked.record
            }
        };
        let (record, parents) = (Some(given(&record)), vec![given(&record)]);
        let mapping = Mapping::new(MappingSpec { record, parents, ..self.own_mapping_spec() })?;
        if plan.outputs.valid.is_none() && self.options.row_format.is_none() {
            plan.row_format = RowFormat::Terminal;
        }
        let valid = plan.outputs.valid.take().unwrap_or_else(|| self.given_name("-"));
        let (rejects, skipped) = (plan.outputs.rejects.take(), plan.outputs.skipped.take());
        plan.tables.push(TablePlan { name: String::new(), mapping, valid: Some(valid), rejects, skipped });
        Ok(())
    }

    /// Call this after the tables are added to the plan. Each part of the key is an expression on the record, or the
    /// name of a field.
    pub(super) fn add_once(&self, plan: &mut CheckPlan) -> Result<(), Error> {
        let Some(key) = self.once_key() else { return Ok(()) };
        if plan.outputs.valid.is_some() || plan.tables.iter().all(|table| table.valid.is_none()) {
            let message = "in a check, once keeps records from being loaded twice, so each valid output must be a \
                           table of their fields, such as {db: URL, table: NAME}";
            return Err(self.mistake(key.0[0].line, message));
        }
        let of_tables = || plan.tables.iter().map(|table| table.mapping.record_text()).collect::<Vec<_>>().join(" | ");
        let record = plan.checks.record_text().map_or_else(of_tables, str::to_owned);
        let own = plan
            .tables
            .iter()
            .find(|table| plan.checks.record_text().is_none_or(|own| own == table.mapping.record_text()));
        let field = |part: &Located<String>| {
            let text = own.and_then(|table| table.mapping.field(part)).unwrap_or(part);
            (part.value.clone(), text.clone())
        };
        let record = Located { value: record, line: key.0[0].line };
        let spec = self.mapping_spec(Some(&record), None, &Fields::default());
        let spec = MappingSpec { fields: key.0.iter().map(field).collect(), ..spec };
        let mapping = match plan.checks.record_text() {
            Some(_) => Mapping::of_check(MappingSpec { record: None, ..spec }, &plan.checks)?,
            None => Mapping::of_outermost(spec)?,
        };
        if let Some(part) = mapping.varying_field() {
            let message = format!(
                "in the key of once, {part}: a record must have the same key in every run, so it cannot come from a \
                 position, an _id, the time or $run"
            );
            return Err(self.mistake(key.0[0].line, message));
        }
        plan.once = Some(mapping);
        Ok(())
    }

    /// Adds the flow's `tables`, and one of the check's records if an output of the plan is a table.
    pub(super) fn add_tables(&self, plan: &mut CheckPlan) -> Result<(), Error> {
        let (spec, tables) =
            (self.own_mapping_spec(), self.lookup(|spec| Some(&spec.tables.0).filter(|tables| !tables.is_empty())));
        let has_fields = !spec.fields.is_empty() || spec.when.is_some();
        if plan.column.is_some() {
            let message = "with column, each row keeps its own columns; leave out fields and tables";
            return if has_fields || tables.is_some() { Err(Error::Usage(message.to_owned())) } else { Ok(()) };
        }
        if self.specs.first().is_some_and(|spec| spec.hidden.is_some()) {
            return Err(Error::Usage("hidden is for the rows of a workbook, and so goes with column".to_owned()));
        }
        let valid = plan.outputs.valid.take_if(|name| name.names_table() || has_fields && name.is_stream());
        let rejects = plan.outputs.rejects.take_if(|name| name.names_reject_table() || has_fields && name.is_stream());
        let own_record = valid.as_ref().map(|_| given(plan.checks.record_text().unwrap_or("/*")));
        let records = tables.into_iter().flatten().map(|(_, table)| table.record.clone());
        let (parents, adds_links): (Vec<_>, _) =
            (records.chain(own_record).collect(), self.lookup(|spec| spec.links) == Some(true));
        let linked = |spec| MappingSpec { parents: parents.clone(), adds_links, ..spec };
        if valid.is_some() || rejects.is_some() {
            let (mapping, skipped) =
                (Mapping::of_check(linked(spec), &plan.checks)?, plan.outputs.skipped.take_if(|_| valid.is_some()));
            plan.tables.push(TablePlan { name: String::new(), mapping, valid, rejects, skipped });
        } else if has_fields {
            return Err(Error::Usage(
                "fields are the columns of a table, but no output is one; name one, as in --valid rows.csv".to_owned(),
            ));
        }
        for (name, TableSpec { record, when, fields, valid, rejects, skipped }) in tables.into_iter().flatten() {
            let own_name = Located { value: format!("{}.csv", name.value), line: name.line };
            plan.tables.push(TablePlan {
                name: name.value.clone(),
                skipped: skipped.as_ref().map(|place| self.saved_output(place)).transpose()?,
                mapping: Mapping::new(linked(self.mapping_spec(Some(record), when.as_ref(), fields)))?,
                valid: Some(
                    valid.as_ref().map_or_else(|| Ok(self.saved_name(&own_name)), |place| self.saved_output(place))?,
                ),
                rejects: rejects.as_ref().map(|place| self.saved_output(place)).transpose()?,
            });
        }
        Ok(())
    }
}

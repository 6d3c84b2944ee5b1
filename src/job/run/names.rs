//! Tells the staging which valid names a run owns and for what, so that it can deal with the files of earlier runs.

use std::path::{Path, PathBuf};

use super::{Run, Settled};
use crate::connect::database::Rows;
use crate::error::Error;
use crate::generate::{Builder, Part};
use crate::job::outputs::one_segment;
use crate::output::{Owner, PartNames, Purpose, Role};

/// The name of a document.
struct Named {
    first_part: PathBuf,
    owner: Owner,
    /// None if the name does not change with the part.
    parts: Option<PartNames>,
}

impl Run<'_> {
    /// For an output whose name says nothing about the rows in it.
    pub(super) fn owner(self) -> Owner {
        let files = self.plan.sources.iter().flat_map(|source| source.files());
        // A query gives other rows for other parameters, under the same name.
        let selections = self.plan.sources.iter().filter_map(|source| source.selection.as_ref());
        let queries = selections.filter_map(|selection| match &selection.rows {
            Rows::Query { sql, .. } => Some(sql),
            Rows::Table(_) => None,
        });
        let params = &self.plan.checks.params;
        let bound = queries.flat_map(|sql| params.iter().filter(move |(name, _)| sql.contains(&format!(":{name}"))));
        Owner::new("").made_from(files).with_params(bound.map(|(_, value)| value.as_str()))
    }

    /// Before the file of `part` is created at `path`. `of_run` is what [`Self::owner`] gives.
    pub(super) fn declare_valid(
        self,
        builder: &mut Builder<'_>,
        (part, path): (&Part, &Path),
        of_run: Owner,
    ) -> Result<(), Error> {
        let Some(Named { owner, parts, .. }) = self.name_of(builder, part, of_run) else { return Ok(()) };
        if let Some(parts) = parts.filter(|_| part.number == 1) {
            self.session.staging.declare_parts(parts, Purpose { role: Role::LaterPart, owner });
        }
        self.session.staging.declare(path, Purpose { role: Role::Valid, owner })
    }

    /// An earlier run may have written a document that is now rejected.
    pub(super) fn declare_unwritten(self, settled: &Settled) {
        let mut is_written = vec![false; self.generator.documents.len().max(1)];
        settled.files.iter().for_each(|file| is_written[file.part.document as usize] = true);
        let (mut builder, of_run) = (Builder::new(self.generator), self.owner());
        for (document, _) in (0..).zip(is_written).filter(|&(_, is_written)| !is_written) {
            let records = self.generator.documents.get(document as usize).cloned().unwrap_or_default();
            let part = Part { document, number: 1, records: records.take(1).collect() };
            let Some(Named { first_part, owner, parts }) = self.name_of(&mut builder, &part, of_run) else { continue };
            let purpose = Purpose { role: Role::Valid, owner };
            match parts {
                Some(parts) => self.session.staging.declare_parts(parts, purpose),
                None => self.session.staging.declare_unwritten(&first_part, purpose),
            }
        }
    }

    /// None if the valid output is no file, or the data gives no name.
    fn name_of(self, builder: &mut Builder<'_>, part: &Part, of_run: Owner) -> Option<Named> {
        let valid = self.plan.outputs.valid.as_ref().filter(|valid| valid.database.is_none() && !valid.is_held())?;
        let sample = self.generator.documents.get(part.document as usize).map(|records| records.start);
        let mut part = part.clone();
        let mut name = |number, clean| {
            part.number = number;
            self.generator.file_name(builder, &part, sample, clean)?.ok()
        };
        let (first, as_data_has_it) = (name(1, one_segment)?, name(1, str::to_owned)?);
        let first_part = valid.path(&first);
        let parts = name(2, one_segment).and_then(|second| PartNames::new(&first_part, &valid.path(&second)));
        // Two records get one name only if a character of one had to be changed.
        let subject = match &parts {
            _ if as_data_has_it != first => as_data_has_it.as_bytes(),
            Some(parts) => parts.first().as_os_str().as_encoded_bytes(),
            None => b"",
        };
        let owner = match self.generator.name_has_data() {
            true => Owner::new(subject),
            false => Owner::new(subject).with_inputs_of(of_run),
        };
        Some(Named { first_part, owner, parts })
    }
}

//! Works out the names of the valid output and declares them to the staging, which then deals with the files of earlier
//! runs.

use std::path::{Path, PathBuf};

use super::{Run, RunDecision};
use crate::connect::database::Rows;
use crate::error::Error;
use crate::generate::{Builder, Part, file_name};
use crate::job::archive_names;
use crate::job::outputs::{OutputName, one_segment};
use crate::output::{Owner, PartNames, Purpose, Role};
use crate::xpath::EvalError;

/// The name of a document.
struct Named {
    first_part: PathBuf,
    owner: Owner,
    /// None if the name does not change with the part.
    parts: Option<PartNames>,
}

/// The owner of an output whose name says nothing about the rows in it.
pub(super) fn owner(run: Run<'_>) -> Owner {
    // A stream runs this for each message, and writes no file that could bear the mark.
    let outputs = &run.plan.outputs;
    if [&outputs.valid, &outputs.rejects, &outputs.skipped].into_iter().flatten().all(OutputName::is_in_memory) {
        return Owner::default();
    }
    let files = run.plan.sources.iter().flat_map(|source| source.files());
    // A query gives other rows for other parameters, under the same name.
    let selections = run.plan.sources.iter().filter_map(|source| source.selection.as_ref());
    let queries = selections.filter_map(|selection| match &selection.rows {
        Rows::Query { sql, .. } => Some(sql),
        Rows::Table(_) => None,
    });
    let params = &run.plan.checks.params;
    let bound = queries.flat_map(|sql| params.iter().filter(move |(name, _)| sql.contains(&format!(":{name}"))));
    Owner::new("").made_from(files).with_params(bound.map(|(_, value)| value.as_str()))
}

/// Call this before the file of `part` is created at `path`. `of_run` is the result of [`owner`].
pub(super) fn declare_valid(
    run: Run<'_>,
    builder: &mut Builder<'_>,
    part: &Part,
    path: &Path,
    of_run: Owner,
) -> Result<(), Error> {
    let Some(Named { owner, parts, .. }) = name_of(run, builder, part, of_run) else { return Ok(()) };
    if let Some(parts) = parts
        && part.number == 1
    {
        run.session.staging.declare_parts(parts, Purpose { role: Role::LaterPart, owner });
    }
    run.session.staging.declare(path, Purpose { role: Role::Valid, owner })
}

/// Declares the documents that get no file, since an earlier run may have written one that is now rejected.
pub(super) fn declare_unwritten(run: Run<'_>, decision: &RunDecision) {
    let mut is_written = vec![false; run.generator.documents.len().max(1)];
    for file in &decision.files {
        is_written[file.part.document as usize] = true;
    }
    let mut builder = Builder::new(run.generator);
    let of_run = owner(run);
    for (document, _) in (0..).zip(is_written).filter(|&(_, is_written)| !is_written) {
        let records = run.generator.documents.get(document as usize).cloned().unwrap_or_default();
        let part = Part { document, number: 1, records: records.take(1).collect() };
        let Some(Named { first_part, owner, parts }) = name_of(run, &mut builder, &part, of_run) else { continue };
        let purpose = Purpose { role: Role::Valid, owner };
        match parts {
            Some(parts) => run.session.staging.declare_parts(parts, purpose),
            None => run.session.staging.declare_unwritten(&first_part, purpose),
        }
    }
}

/// None if the valid output is no file, or the data gives no name.
fn name_of(run: Run<'_>, builder: &mut Builder<'_>, part: &Part, of_run: Owner) -> Option<Named> {
    let valid = run.plan.outputs.valid.as_ref().filter(|valid| valid.database.is_none() && !valid.is_in_memory())?;
    let sample = run.generator.documents.get(part.document as usize).and_then(|records| records.clone().next());
    let mut part = part.clone();
    let mut name = |number, clean| {
        part.number = number;
        let name = file_name::fill(run.generator, builder, &part, sample, clean)?.ok()?;
        // The file is the archive, whatever its entries are named.
        Some(if valid.names_archive() { archive_names::split(name.as_ref()).0.display().to_string() } else { name })
    };
    let first = name(1, one_segment)?;
    let unescaped = name(1, str::to_owned)?;
    let first_part = valid.path(&first);
    let parts = name(2, one_segment).and_then(|second| PartNames::new(&first_part, &valid.path(&second)));
    // Two documents can get the same name only if a character in one of them had to be replaced.
    let subject = match &parts {
        _ if unescaped != first => unescaped.as_bytes(),
        Some(parts) => parts.first().as_os_str().as_encoded_bytes(),
        None => b"",
    };
    let owner = if file_name::has_data(run.generator) && valid.archive_text().is_none_or(|text| text.contains('{')) {
        Owner::new(subject)
    } else {
        Owner::new(subject).with_inputs_of(of_run)
    };
    Some(Named { first_part, owner, parts })
}

/// None when no valid output is wanted.
pub(super) fn valid_path(run: Run<'_>, builder: &mut Builder<'_>, part: &Part) -> Option<Result<PathBuf, EvalError>> {
    let sample = run.generator.documents.get(part.document as usize).and_then(|records| records.clone().next());
    let name = file_name::fill(run.generator, builder, part, sample, one_segment)?;
    run.plan.outputs.valid.as_ref().map(|valid| name.map(|name| valid.path(&name)))
}

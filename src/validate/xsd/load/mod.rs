//! From XSD files to compiled schemas. Only local files are read, and libxml2 itself reads none.

mod assembly;
mod conditions;
mod counts;
mod extent;
mod rewrite;
mod syntax;
mod version;

use std::path::PathBuf;

use typed_arena::Arena;

pub(super) use assembly::Assembly;
use assembly::Gatherer;
pub(super) use extent::{MAX_DEPTH, too_deep};
pub(super) use rewrite::{OWN_NAMESPACE, wrapper_name};
pub(crate) use syntax::XSD_NAMESPACE;
pub(super) use syntax::{Kind, Site, UNBOUNDED};

use crate::error::Error;
use crate::input::xml::{Files, Resolver};
use crate::libxml::CompiledSchema;

/// Makes as few schemas as the files allow: all that define nothing differently become one, so that each can supply
/// what another's wildcards and imports ask for. `finish` gets each schema that libxml2 accepts.
pub(super) fn load<T>(
    paths: &[PathBuf],
    resolver: &Resolver,
    finish: impl Fn(&Assembly<'_>, CompiledSchema) -> Result<T, Error>,
) -> Result<Vec<T>, Error> {
    let (texts, parsed) = (Arena::new(), Arena::new());
    let mut files = Files::new(&texts, &parsed);
    let given = paths.iter().map(|path| files.read(path)).collect::<Result<Vec<_>, _>>()?;
    let mut gatherer = Gatherer { files: &mut files, resolver };
    let alone = given.iter().map(|&file| gatherer.gather(&[file])).collect::<Result<Vec<_>, _>>()?;
    let mut schemas = Vec::new();
    for group in groups(&alone) {
        let mut assembly = gatherer.gather(&group.iter().map(|&member| given[member]).collect::<Vec<_>>())?;
        gatherer.settle_imports(&mut assembly, &given)?;
        extent::ensure_bounded(&assembly)?;
        let schema = rewrite::compile(&assembly).and_then(|compiled| finish(&assembly, compiled));
        schemas.push(schema.map_err(|error| version::newer_feature(&assembly).unwrap_or(error))?);
    }
    Ok(schemas)
}

/// Which of the given files go together. One file may be in several groups, as an extension of two versions is.
fn groups(alone: &[Assembly<'_>]) -> Vec<Vec<usize>> {
    let holds = |outer: usize, inner: usize| alone[outer].holds(alone[inner].parts[0].file);
    let is_part =
        |file: usize| (0..alone.len()).any(|other| holds(other, file) && (other < file || !holds(file, other)));
    let independent: Vec<usize> = (0..alone.len()).filter(|&file| !is_part(file)).collect();
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for &first in &independent {
        if groups.iter().any(|group| group.contains(&first)) {
            continue;
        }
        let mut group = vec![first];
        for &other in independent.iter().filter(|&&other| other != first) {
            if group.iter().all(|&member| alone[member].agrees_with(&alone[other])) {
                group.push(other);
            }
        }
        groups.push(group);
    }
    groups
}

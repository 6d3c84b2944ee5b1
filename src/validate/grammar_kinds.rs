//! Names the loader of each kind of grammar.

use std::path::Path;
use std::sync::Arc;

use super::grammar::Grammar;
use crate::error::{Error, Mistake};
use crate::input::xml::{Resolver, SchemaKind};

type Load = fn(&Path, &Resolver) -> Result<Arc<dyn Grammar>, Error>;

/// What loads each kind.
const KINDS: &[(SchemaKind, Load)] = &[
    (SchemaKind::Dtd, super::dtd::load),
    (SchemaKind::RelaxNg, |path, resolver| super::relaxng::load(path, SchemaKind::RelaxNg, resolver)),
    (SchemaKind::RelaxNgCompact, |path, resolver| super::relaxng::load(path, SchemaKind::RelaxNgCompact, resolver)),
];

pub(crate) fn load(kind: SchemaKind, path: &Path, resolver: &Resolver) -> Result<Arc<dyn Grammar>, Error> {
    let unknown = || Error::Schema(Mistake::in_file(path, "this kind of schema is not supported"));
    let (_, load) = KINDS.iter().find(|&&(known, _)| known == kind).ok_or_else(unknown)?;
    load(path, resolver)
}

//! Loads a schema: reads its files, simplifies it, and checks the restrictions on it.

mod compact;
mod datatypes;
mod element;
mod files;
mod name_classes;
mod read;
mod restrictions;
mod simplify;
mod syntax;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use typed_arena::Arena;

use super::model::Model;
use crate::error::Error;
use crate::input::xml::{Resolver, SchemaKind};
use crate::validate::schematron::EmbeddedRules;
use files::SchemaFiles;
use read::Reader;
use syntax::{Form, RELAX_NG_NAMESPACE};

pub(super) struct Loaded {
    pub model: Model,
    pub rules: Option<EmbeddedRules>,
    pub files: Vec<PathBuf>,
}

pub(super) fn load(path: &Path, kind: SchemaKind, resolver: &Resolver) -> Result<Loaded, Error> {
    let (texts, parsed) = (Arena::new(), Arena::new());
    let mut files = SchemaFiles::new(&texts, &parsed, resolver);
    let root = files.start(path, kind)?;
    let mut reader = Reader::new(&mut files);
    let top = reader.pattern(root)?;
    let Reader { syntax, datatypes, .. } = reader;
    let start = match syntax.forms[top.0] {
        (Form::Reference { definition }, _) => syntax.definitions[definition].site,
        (_, site) => site,
    };
    let (model, sites) = simplify::simplify(&syntax, top, datatypes)?;
    restrictions::check(&model, &sites, start)?;
    let rules = EmbeddedRules::find(&files.all, RELAX_NG_NAMESPACE);
    Ok(Loaded { model, rules, files: files.all.iter().map(|file| file.path.clone()).collect() })
}

//! `file-base64`, the one function that reads a file. The host decides which files may be read.

use std::sync::Arc;

use super::ResultKind::NoNumber;
use super::{Call, Function, Reads, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::Type;
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] =
    &[Function::one("file-base64", 1, 1, NoNumber, file_base64).reading(Reads::File)];

/// Why an expression that is in no template may not call it.
pub(in crate::xpath) const ONLY_IN_TEMPLATES: &str = "file-base64() reads a file, which only a template may do";

fn file_base64<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let text = call.text(0)?;
    let path = text.trim();
    if path.is_empty() {
        return Ok(None);
    }
    let reader =
        call.host.and_then(|host| host.files()).ok_or_else(|| EvalError::new("FOUT1170", ONLY_IN_TEMPLATES))?;
    let bytes = reader.read(path).map_err(|what| EvalError::value_is("FOUT1170", &text, what).at(text.origin))?;
    single(Item::Binary(Arc::new(bytes), Type::Base64Binary))
}

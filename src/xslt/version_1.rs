//! XSLT 1.0: what libxslt may read, and what its answers mean.

use std::path::Path;

use super::log::Log;
use super::modules::not_local;
use super::{Failure, Reply, Trouble};
use crate::charset::Charset;
use crate::libxml::{self, Attempt, CompiledSheet, Stop};
use crate::xsd::local_path;

/// libxml2 counts the bytes of a document in memory with 31 bits.
const MOST_BYTES: usize = i32::MAX as usize;

pub(super) fn compile(url: &str) -> Result<CompiledSheet, Trouble> {
    let Attempt { result, log, refusal } = CompiledSheet::compile(url, fetch);
    match (result, refusal) {
        (Some(sheet), None) => Ok(sheet),
        (_, Some(message)) => Err(Trouble { place: None, message }),
        (None, None) => {
            let Log { trouble, messages } = Log::read(&log);
            let mut trouble = trouble.unwrap_or_else(|| Trouble { place: None, message: messages.join("; ") });
            trouble.message.push_str("; if this is XSLT 2.0 or 3.0, say so with version");
            Err(trouble)
        }
    }
}

pub(super) fn apply(sheet: &CompiledSheet, xml: &str, url: &str, params: &[(String, String)]) -> Reply {
    if xml.len() > MOST_BYTES {
        let trouble = Trouble { place: None, message: "it is past the limit of 2 GB for XSLT 1.0".to_owned() };
        return Reply { output: Err(Failure::Trouble(trouble)), messages: Vec::new() };
    }
    let Attempt { result, log, refusal } = sheet.apply(xml, url, params, fetch);
    let Log { trouble, messages } = Log::read(&log);
    let output = match (result, refusal) {
        (Some(bytes), None) => Ok(bytes),
        (_, Some(message)) => Err(Failure::Trouble(Trouble { place: None, message })),
        (None, None) => Err(trouble.map_or(Failure::Terminated, Failure::Trouble)),
    };
    Reply { output, messages }
}

/// A module, or what `document()` names. It is held to the same limits as an input.
fn fetch(url: &str) -> Result<String, String> {
    let path = local_path(Path::new(""), url).ok_or_else(|| not_local(url))?;
    let name = path.display();
    if !path.is_file() {
        return Err(format!("there is no file {name}"));
    }
    let bytes = std::fs::read(&path).map_err(|error| format!("cannot read {name}: {error}"))?;
    let text = Charset::decode_xml(&bytes).map_err(|error| format!("{name}:{}: {error}", error.line()))?;
    if let Err(Stop::Malformed(malformed)) = libxml::parse(&mut text.as_bytes(), &mut ()) {
        let (line, message) = malformed.in_text(&text);
        return Err(format!("{name}:{line}: {message}"));
    }
    Ok(text.into_owned())
}

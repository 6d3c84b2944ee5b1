//! XSLT 1.0: what libxslt may read, and what its answers mean.

use std::path::Path;

use super::log::Log;
use super::modules::not_local;
use super::{Failure, Reply, Trouble, numbers, rewrite};
use crate::charset::Charset;
use crate::input::xml::local_path;
use crate::libxml::{self, Attempt, CompiledSheet, Helpers, Host, Stop};

/// libxml2 counts the bytes of a document in memory with 31 bits.
const MOST_BYTES: usize = i32::MAX as usize;

const HOST: Host = Host {
    fetch,
    prepare: rewrite::element,
    helpers: Helpers {
        text: numbers::text,
        check: numbers::check,
        sum: numbers::exact_sum,
        add: numbers::exact_addition,
        expression: rewrite::dynamic_expression,
    },
};

pub(super) fn compile(url: &str) -> Result<CompiledSheet, Trouble> {
    // An error should quote an expression as the user wrote it, so the sheet as it was written is asked first.
    compile_with(url, HOST)
        .map_err(|trouble| compile_with(url, Host { prepare: |_| {}, ..HOST }).err().unwrap_or(trouble))
}

/// What libxslt calls a warning is an error in XSLT 1.0 too, after which it would guess what was meant.
fn compile_with(url: &str, host: Host) -> Result<CompiledSheet, Trouble> {
    let Attempt { result, log, refusal, .. } = CompiledSheet::compile(url, host);
    if let Some(message) = refusal {
        return Err(Trouble { place: None, message });
    }
    match (result, Log::read(&log).trouble) {
        (Some(sheet), None) => Ok(sheet),
        (_, trouble) => {
            let mut trouble = trouble.unwrap_or(Trouble { place: None, message: "it does not compile".to_owned() });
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
    let Attempt { result, log, refusal, .. } = sheet.apply(xml, url, params, HOST);
    let Log { trouble, messages } = Log::read(&log);
    let unplaced = |message| Trouble { place: None, message };
    // After some errors libxslt goes on with an empty value, so a result alone proves nothing.
    let output = match refusal.map(unplaced).or(trouble) {
        Some(trouble) => Err(Failure::Trouble(trouble)),
        None => result.ok_or(Failure::Terminated),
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

//! Runs XSLT 1.0 with libxslt. It limits what a stylesheet may read, and interprets the result.

use std::path::Path;

use super::log::Log;
use super::modules::not_local;
use super::{EngineError, Failure, Reply, numbers, rewrite};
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

pub(super) fn compile(url: &str) -> Result<CompiledSheet, EngineError> {
    // An error should quote an expression as the user wrote it, so after a failure we compile again without rewriting.
    compile_with(url, HOST).map_err(|error| compile_with(url, Host { prepare: |_| {}, ..HOST }).err().unwrap_or(error))
}

/// What libxslt calls a warning is an error in XSLT 1.0 too, after which it would guess what was meant.
fn compile_with(url: &str, host: Host) -> Result<CompiledSheet, EngineError> {
    let Attempt { result, log, refusal, .. } = CompiledSheet::compile(url, host);
    if let Some(message) = refusal {
        return Err(EngineError { place: None, message });
    }
    match (result, Log::read(&log).error) {
        (Some(sheet), None) => Ok(sheet),
        (_, error) => {
            let mut error = error.unwrap_or(EngineError { place: None, message: "it does not compile".to_owned() });
            error.message.push_str("; if this is XSLT 2.0 or 3.0, say so with version");
            Err(error)
        }
    }
}

pub(super) fn apply(sheet: &CompiledSheet, xml: &str, url: &str, params: &[(String, String)]) -> Reply {
    if xml.len() > MOST_BYTES {
        let error = EngineError { place: None, message: "it is past the limit of 2 GB for XSLT 1.0".to_owned() };
        return Reply { output: Err(Failure::EngineError(error)), messages: Vec::new() };
    }
    let Attempt { result, log, refusal, .. } = sheet.apply(xml, url, params, HOST);
    let Log { error, messages } = Log::read(&log);
    let unplaced = |message| EngineError { place: None, message };
    // After some errors libxslt goes on with an empty value, so a result alone proves nothing.
    let output = match refusal.map(unplaced).or(error) {
        Some(error) => Err(Failure::EngineError(error)),
        None => result.ok_or(Failure::Terminated),
    };
    Reply { output, messages }
}

/// Reads a module, or a file that `document()` names. It has the same limits as an input.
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

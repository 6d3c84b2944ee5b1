//! One page that needs no network: the verdict, a chart, the causes, and a table of every finding.
//!
//! All but the table is plain HTML. The table is drawn a page at a time from JSON, so a large report opens at once.
//! The content security policy admits the page's own style and script, and nothing else.

mod data;
mod overview;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::text::printable;
use crate::model::causes;
use crate::model::escape_attribute;
use crate::model::outcome::Outcome;

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
const TABLE: &str = include_str!("table.html");

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let [style_hash, script_hash] = [STYLE, SCRIPT].map(|text| STANDARD.encode(Sha256::digest(text)));
    let verdict = if outcome.passed() { "passed" } else { "failed" };
    write!(
        out,
        r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>xmlgate report: {verdict}</title>
<style>{STYLE}</style>
</head>
<body>
<main>
"#
    )?;
    let causes = causes::of(outcome.findings.packed());
    overview::write(outcome, &causes, out)?;
    if !outcome.findings.is_empty() {
        out.write_all(TABLE.as_bytes())?;
        data::write(outcome.findings.packed(), &causes, out)?;
        writeln!(out, "<script>{SCRIPT}</script>")?;
    }
    writeln!(out, "</main>\n</body>\n</html>")
}

/// For an element's text or a quoted attribute.
fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    escape_attribute(&printable(text), &mut escaped);
    escaped
}

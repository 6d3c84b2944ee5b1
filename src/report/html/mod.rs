//! One page that needs no network: a summary in words, a chart, the causes, and a table of every finding.
//!
//! All but the table is plain HTML. The table is drawn a page at a time from JSON, so a large report opens at once.
//! The content security policy admits the page's own style and script, and nothing else.

mod data;
mod earlier_page;
mod overview;

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use sha2::{Digest, Sha256};

use super::summary::Summary;
use super::text::printable;
use crate::model::causes;
use crate::model::escape_attribute;
use crate::model::outcome::Outcome;
pub(crate) use earlier_page::EarlierPage;
use earlier_page::{MAIN, START, TITLE};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
const TABLE: &str = include_str!("table.html");
const TIME_FORMAT: &str = "%Y-%m-%d %H:%M UTC";

pub(super) fn write(outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let [style_hash, script_hash] = [STYLE, SCRIPT].map(|text| STANDARD.encode(Sha256::digest(text)));
    let summary = Summary::new(outcome, &str::to_owned);
    let title = summary.verdict().title().to_lowercase();
    let redacted = if outcome.is_redacted { " (redacted)" } else { "" };
    write!(
        out,
        r#"{START}{style_hash}'; script-src 'sha256-{script_hash}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">{TITLE}{title}{redacted}</title>
<style>{STYLE}{MAIN}"#
    )?;
    let causes = causes::of(outcome.findings.packed());
    overview::write(outcome, &summary, &causes, out)?;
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

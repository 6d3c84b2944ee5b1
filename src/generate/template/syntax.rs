//! Parses the XML of a template, and words what keeps it from being well-formed.

use roxmltree::{Document, ParsingOptions, TextPos};

use super::lines::{SplicedXml, TemplateFiles};
use crate::error::Error;
use crate::libxml::{self, Handler, StartTag, Stop};

pub(super) const NAMESPACE: &str = "urn:xmlgate";
const MOST_DEPTH: usize = 100;

pub(super) fn parse_xml<'t>(xml: &'t SplicedXml, files: &TemplateFiles) -> Result<Document<'t>, Error> {
    if let Some(offset) = too_deep_at(&xml.text) {
        let message = format!("elements are nested deeper than a template's limit of {MOST_DEPTH}");
        return Err(files.mistake(xml.line(offset), message));
    }
    // The only DOCTYPE that comes this far is the one that stands for the template's, and has just its entities.
    Document::parse_with_options(&xml.text, ParsingOptions { allow_dtd: true, ..ParsingOptions::default() })
        .map_err(|error| files.mistake(xml.line(offset_of(error.pos(), &xml.text)), not_well_formed(&error)))
}

fn offset_of(TextPos { row, col }: TextPos, text: &str) -> usize {
    let line_start: usize = text.split_inclusive('\n').take(row as usize - 1).map(str::len).sum();
    line_start + text[line_start..].chars().take(col as usize - 1).map(char::len_utf8).sum::<usize>()
}

fn not_well_formed(error: &roxmltree::Error) -> String {
    use roxmltree::Error::{InvalidChar, InvalidName, MalformedEntityReference, UnknownNamespace};
    let text = error.to_string();
    let problem = text.rsplit_once(" at ").map_or(&*text, |(problem, _)| problem);
    let advice = match error {
        UnknownNamespace(prefix, _) if prefix == "g" => format!("; add xmlns:g=\"{NAMESPACE}\" to the root element"),
        InvalidChar(b'"' | b'\'', b'<', _) | InvalidName(_) => "; in an expression, write < as &lt;".to_owned(),
        MalformedEntityReference(_) => "; write & as &amp;".to_owned(),
        _ => String::new(),
    };
    format!("the template is not well-formed XML: {problem}{advice}")
}

/// roxmltree recurses, and so does everything that walks a template, so its depth is measured first.
fn too_deep_at(xml: &str) -> Option<usize> {
    #[derive(Default)]
    struct Depth {
        current: usize,
        too_deep_at: Option<usize>,
    }
    impl Handler for Depth {
        fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
            self.current += 1;
            if self.current > MOST_DEPTH {
                self.too_deep_at = Some(tag.offset as usize);
                return Err(Stop::Halted);
            }
            Ok(())
        }

        fn end(&mut self, _: u64) -> Result<(), Stop> {
            self.current -= 1;
            Ok(())
        }
    }
    let mut depth = Depth::default();
    let _ = libxml::parse(&mut xml.as_bytes(), &mut depth);
    depth.too_deep_at
}

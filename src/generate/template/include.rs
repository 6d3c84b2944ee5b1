//! Puts the content of a file in the place of each `g:include`.
//!
//! An included file is read as if it were written at that place: it has the namespaces and the entities that hold there,
//! and may have several elements. It must be well-formed by itself, so that a mistake is reported in the file that has it.

use std::ops::Range;
use std::path::{Path, PathBuf};

use roxmltree::Node;

use super::lines::{SplicedXml, TemplateFiles, TemplateLine};
use super::syntax::{NAMESPACE, parse_xml};
use crate::charset::Charset;
use crate::error::{Error, Mistake};
use crate::libxml::dtd::Prolog;
use crate::model::{Name, declaration_as_attribute};

const MOST_DEPTH: usize = 32;
/// Files that each include the next one twice would otherwise fill the memory.
const MOST_INCLUDES: usize = 1000;
/// An included file is parsed inside this element. Its name shows in the message about a tag that is left open.
const WRAPPER: &str = "end-of-file";

pub(super) struct Includer<'a> {
    files: &'a mut TemplateFiles,
    /// A DOCTYPE that declares the template's entities, or nothing.
    entities: &'a str,
    /// The files that are being read, outermost first, each with its real path.
    open: Vec<(PathBuf, PathBuf)>,
    count: usize,
}

impl<'a> Includer<'a> {
    pub(super) fn expand(
        xml: SplicedXml,
        files: &'a mut TemplateFiles,
        entities: &'a str,
    ) -> Result<SplicedXml, Error> {
        if !xml.text.contains("include") {
            return Ok(xml);
        }
        let document = parse_xml(&xml, files)?;
        let main = files.main().to_owned();
        let real = main.canonicalize().unwrap_or_else(|_| main.clone());
        let mut includer = Self { files, entities, open: vec![(main, real)], count: 0 };
        let mut out = SplicedXml::default();
        includer.copy(&xml, document.root(), 0..xml.text.len(), &mut out)?;
        Ok(out)
    }

    /// Copies a range of `xml` that holds the content of `top`.
    fn copy(
        &mut self,
        xml: &SplicedXml,
        top: Node<'_, '_>,
        range: Range<usize>,
        out: &mut SplicedXml,
    ) -> Result<(), Error> {
        let mut copied = range.start;
        for include in top.descendants().filter(|node| node.has_tag_name((NAMESPACE, "include"))) {
            if xml.is_written(include.range().start) {
                out.push_from(xml, copied..include.range().start);
                self.include(xml, include, out)?;
                copied = include.range().end;
            }
        }
        out.push_from(xml, copied..range.end);
        Ok(())
    }

    fn include(&mut self, xml: &SplicedXml, include: Node<'_, '_>, out: &mut SplicedXml) -> Result<(), Error> {
        let line = xml.line(include.range().start);
        let href = href_of(include).map_err(|problem| self.files.mistake(line, problem))?;
        let text = self.open_file(href, line)?;
        let (wrapped, body) = self.wrap(&text, include)?;
        let document = parse_xml(&wrapped, self.files)?;
        let mut content = SplicedXml::default();
        self.copy(&wrapped, document.root_element(), body.clone(), &mut content)?;
        self.open.pop();

        // The directives of the include go to the included element, right after its name.
        let mut directives = include.attributes().filter(|attribute| attribute.name() != "href").peekable();
        let mut copied = 0;
        if directives.peek().is_some() {
            let start =
                only_element(document.root_element()).filter(|&start| wrapped.is_written(start)).ok_or_else(|| {
                    let problem =
                        format!("{href} must hold just one element to take the g: attributes of this g:include");
                    self.files.mistake(line, problem)
                })?;
            let tag = &content.text[start - body.start..];
            copied = start - body.start
                + tag.find(|end: char| end.is_ascii_whitespace() || "/>".contains(end)).expect("a tag ends");
            out.push_from(&content, 0..copied);
            for directive in directives {
                out.push_generated(" ", line);
                out.push_from(xml, directive.range());
            }
        }
        out.push_from(&content, copied..content.text.len());
        Ok(())
    }

    /// Returns the text of the file, which is then the innermost open one.
    fn open_file(&mut self, href: &str, line: TemplateLine) -> Result<String, Error> {
        let (including, _) = self.open.last().expect("the template itself stays open");
        let path = including.parent().unwrap_or(Path::new("")).join(href);
        let refuse = |problem: String| self.files.mistake(line, problem);
        let unreadable = |error| refuse(format!("cannot include {}: {error}", path.display()));
        let real = path.canonicalize().map_err(unreadable)?;
        if let Some(first) = self.open.iter().position(|(_, open)| *open == real) {
            let circle: Vec<_> = self.open[first..].iter().map(|(file, _)| file.to_string_lossy()).collect();
            return Err(refuse(format!(
                "the includes go round in a circle: {} includes {}",
                circle.join(" includes "),
                circle[0]
            )));
        }
        if self.open.len() > MOST_DEPTH || self.count == MOST_INCLUDES {
            return Err(refuse(format!(
                "a template has at most {MOST_INCLUDES} includes, and {MOST_DEPTH} within each other"
            )));
        }
        let text = decode(&std::fs::read(&real).map_err(unreadable)?, &path)?;
        self.count += 1;
        self.open.push((path, real));
        Ok(text)
    }

    /// Makes the innermost open file a document. Also returns where its content lies in that.
    fn wrap(&mut self, text: &str, include: Node<'_, '_>) -> Result<(SplicedXml, Range<usize>), Error> {
        let (path, _) = self.open.last().expect("the file was opened");
        let first_line = self.files.add(path, 1, text);
        let trimmed = text.trim_ascii_start();
        let declaration = trimmed.strip_prefix("<?xml").filter(|rest| rest.starts_with(char::is_whitespace));
        let rest = declaration.and_then(|rest| rest.split_once("?>")).map_or(text, |(_, rest)| rest);
        // Spaces around included text count, but the lines around it do not.
        let rest = if rest.trim_start_matches([' ', '\t']).starts_with(['\r', '\n', '<']) {
            rest.trim_ascii_start()
        } else {
            rest
        };
        let line = first_line.after(&text[..text.len() - rest.len()]);
        if let Ok(Prolog { doctype: Some((_, range)), .. }) = Prolog::read(&mut rest.as_bytes()) {
            let problem = "an included file has no DOCTYPE; move it to the template";
            return Err(self.files.mistake(line.after(&rest[..range.start]), problem));
        }
        let mut start_tag = format!("{}<{WRAPPER}", self.entities);
        for namespace in include.parent().iter().flat_map(Node::namespaces) {
            declaration_as_attribute(
                Name::new(namespace.uri(), namespace.name().unwrap_or_default(), ""),
                &mut start_tag,
            );
        }
        start_tag.push('>');
        let end = rest.trim_ascii_end().len();
        let spaces = rest[end..].find(['\r', '\n']).unwrap_or(rest.len() - end);
        let body = if rest[..end].ends_with('>') { &rest[..end] } else { &rest[..end + spaces] };
        let mut wrapped = SplicedXml::default();
        wrapped.push_generated(&start_tag, line);
        wrapped.push(body, line);
        wrapped.push_generated(&format!("</{WRAPPER}>"), line.after(body));
        Ok((wrapped, start_tag.len()..start_tag.len() + body.len()))
    }
}

/// The text of a template, or of a file that it includes.
pub(super) fn decode(bytes: &[u8], file: &Path) -> Result<String, Error> {
    let text = Charset::decode_xml(bytes);
    text.map(String::from).map_err(|error| Error::Template(Mistake::at(file, error.line(), error.to_string())))
}

fn href_of<'a>(include: Node<'a, '_>) -> Result<&'a str, String> {
    let href = include.attribute("href").map(str::trim).filter(|href| !href.is_empty());
    let href = href.ok_or("g:include needs a file; write <g:include href=\"party.xml\"/>")?;
    if let Some(other) =
        include.attributes().find(|other| other.namespace() != Some(NAMESPACE) && other.name() != "href")
    {
        return Err(format!("g:include takes href and g: attributes, but not {}", other.name()));
    }
    if include.parent().is_some_and(|parent| parent.default_namespace() != include.default_namespace()) {
        return Err(
            "the xmlns of a g:include does not reach its file; move it there, or to an element around it".to_owned()
        );
    }
    if include.children().any(holds_something) {
        return Err("g:include must be empty, since the file takes its place".to_owned());
    }
    Ok(href)
}

fn holds_something(node: Node<'_, '_>) -> bool {
    node.is_element() || node.is_text() && node.text().is_some_and(|text| !text.trim_ascii().is_empty())
}

/// Where the element starts that is all the content of `wrapper`, unless that is an include itself.
fn only_element(wrapper: Node<'_, '_>) -> Option<usize> {
    let mut content = wrapper.children().filter(|&node| holds_something(node));
    let first = content.next().filter(|first| first.is_element() && first.tag_name().namespace() != Some(NAMESPACE))?;
    content.next().is_none().then(|| first.range().start)
}

//! Reads a template's XML and compiles its expressions against the sources.

use roxmltree::{Node, PI};

use super::syntax::{NAMESPACE, parse_xml};
use super::{Attribute, Blank, Content, Element, ElementId, Loop, Role, Template, TemplateSource, Text};
use crate::error::Error;
use crate::generate::rows::{Compiled, Enclosing, Names, Usage};
use crate::model::message::Message;
use crate::model::wording::{did_you_mean, suggestion};
use crate::model::{Name, SourceId, XML_NAMESPACE, XSI_NAMESPACE};
use crate::xpath::{Direction, Expression, StaticContext, SyntaxError, column_names};

const DIRECTIVES: [&str; 8] = ["each", "group-by", "sort-by", "if", "empty", "key", "record", "cdata"];
const TRUTH: [(&str, bool); 2] = [("true", true), ("false", false)];

/// The names in a template's expressions, among which are the columns that it needs. [`parse`] reports its mistakes.
pub(in crate::generate) fn column_hints(source: &TemplateSource) -> Vec<String> {
    let Ok(document) = parse_xml(&source.xml, &source.files) else { return Vec::new() };
    let in_expressions = |text: &str| {
        let text = text.replace("{{", "");
        text.split('{').skip(1).filter_map(|rest| rest.split('}').next()).flat_map(column_names).collect()
    };
    let mut names = Vec::new();
    for node in document.descendants() {
        if node.is_text() {
            names.extend(node.text().map_or_else(Vec::new, in_expressions));
        }
        names.extend(node.attributes().flat_map(|attribute| match (attribute.namespace(), attribute.name()) {
            (Some(NAMESPACE), "empty" | "record" | "cdata") => Vec::new(),
            (Some(NAMESPACE), _) => column_names(attribute.value()),
            _ => in_expressions(attribute.value()),
        }));
    }
    names
}

pub(in crate::generate) fn parse<'x>(source: &TemplateSource, names: &mut Names<'_>) -> Result<Template<'x>, Error> {
    let document = parse_xml(&source.xml, &source.files)?;
    let mut parser = Parser { source, names, elements: Vec::new(), loops: Vec::new(), loop_sources: Vec::new() };
    parser.element(document.root_element(), None)?;
    let mut prolog = Vec::new();
    let mut markup = Vec::from_iter(source.doctype.iter().map(|doctype| (doctype.offset, doctype.text.clone())));
    for node in document.root().children().take_while(|node| !node.is_element()) {
        let Some(PI { target, value }) = node.pi() else { continue };
        let text = value.unwrap_or_default();
        prolog.push((Name::new("", "", target), text.to_owned()));
        markup.push((node.range().start, format!("<?{target} {text}?>")));
    }
    markup.sort();
    Ok(Template {
        atomic_groups: Vec::new(),
        files: source.files.clone(),
        attaches_files: parser.elements.iter().any(|element| element.usage.files),
        elements: parser.elements,
        prolog,
        prolog_markup: markup.into_iter().map(|(_, text)| text).collect(),
        nil: Name::new(XSI_NAMESPACE, "xsi", "nil"),
    })
}

fn has_words(element: Node<'_, '_>) -> bool {
    element.children().filter(Node::is_text).any(|text| !text.text().unwrap_or_default().trim_ascii().is_empty())
}

struct Parser<'p, 'n, 'x> {
    source: &'p TemplateSource,
    names: &'p mut Names<'n>,
    elements: Vec<Element<'x>>,
    /// The loops around the element being read, and what each repeats over.
    loops: Vec<ElementId>,
    loop_sources: Vec<Option<SourceId>>,
}

impl Parser<'_, '_, '_> {
    fn mistake(&self, offset: usize, message: impl Into<Message>) -> Error {
        self.source.files.mistake(self.source.xml.line(offset), message)
    }

    /// The name that is written at `offset`, with its prefix.
    fn name(&self, namespace: Option<&str>, local: &str, offset: usize) -> Name {
        let written =
            self.source.xml.text[offset..].split(|end: char| end.is_ascii_whitespace() || "=/>".contains(end)).next();
        let prefix = written.and_then(|written| written.split_once(':')).map_or("", |(prefix, _)| prefix);
        Name::new(namespace.unwrap_or_default(), prefix, local)
    }

    fn element(&mut self, node: Node<'_, '_>, parent: Option<ElementId>) -> Result<ElementId, Error> {
        let id = self.elements.len() as ElementId;
        let start = node.range().start;
        let name = self.name(node.tag_name().namespace(), node.tag_name().name(), start + 1);
        if name.namespace().as_str() == NAMESPACE {
            let advice = match name.local().as_str() {
                "include" => "cannot stand in an entity".to_owned(),
                local => match did_you_mean(local, ["include"]) {
                    near if near.is_empty() => "is no element: put g:each or g:if on the element to write".to_owned(),
                    near => format!("is no element{near}"),
                },
            };
            return Err(self.mistake(start, format!("<{name}> {advice}")));
        }
        if let Some(wrong) =
            node.lookup_namespace_uri(Some("g")).filter(|&uri| uri != NAMESPACE && node.has_attribute((uri, "each")))
        {
            return Err(
                self.mistake(start, format!("the prefix g stands for \"{wrong}\"; write xmlns:g=\"{NAMESPACE}\""))
            );
        }
        let is_own = |own: &&roxmltree::Namespace<'_>| {
            own.uri() != NAMESPACE
                && !node.parent().is_some_and(|parent| parent.namespaces().any(|outer| outer == *own))
        };
        let space = node.ancestors().find_map(|outer| outer.attribute((XML_NAMESPACE, "space")));
        self.elements.push(Element {
            name,
            line: self.source.xml.line(start),
            parent,
            span: id..id,
            declarations: node
                .namespaces()
                .filter(is_own)
                .map(|own| Name::new(own.uri(), own.name().unwrap_or_default(), ""))
                .collect(),
            attributes: Vec::new(),
            content: Vec::new(),
            preserves_space: space.is_some_and(|space| space.trim() != "default"),
            keeps_text: false,
            has_cdata: false,
            repeat: None,
            condition: None,
            key: node.attribute((NAMESPACE, "key")).map(str::to_owned),
            usage: Usage::default(),
            blank: None,
            declaration: None,
            role: Role::Plain,
        });
        self.directives(node, id)?;
        for attribute in node.attributes().filter(|attribute| attribute.namespace() != Some(NAMESPACE)) {
            let offset = attribute.range().start;
            let name = self.name(attribute.namespace(), attribute.name(), offset);
            let value = self.text(id, attribute.value(), offset)?;
            self.elements[id as usize].attributes.push(Attribute { name, value, is_required: false });
        }
        self.content(node, id)?;

        let span = id..self.elements.len() as ElementId;
        let source = self.elements[id as usize].source();
        let is_picked_from =
            source.is_some() && self.elements[id as usize + 1..].iter().any(|inner| inner.source() == source);
        let element = &mut self.elements[id as usize];
        element.span = span;
        if let Some(repeat) = &mut element.repeat {
            repeat.writes_rows = repeat.group_by.is_empty() || !is_picked_from;
            self.loops.pop();
            self.loop_sources.pop();
        }
        Ok(id)
    }

    /// Comments are dropped, and so are the line breaks around a value. Only the XSD can tell whether white space
    /// beside child elements is text, so that stays for now.
    fn content(&mut self, node: Node<'_, '_>, id: ElementId) -> Result<(), Error> {
        let is_exact = self.elements[id as usize].preserves_space
            || node.children().any(|child| child.is_element())
            || node.parent().is_some_and(has_words);
        let mut text = String::new();
        let mut offset = node.range().start;
        for child in node.children().map(Some).chain([None]) {
            if let Some(segment) = child.filter(Node::is_text) {
                offset = if text.is_empty() { segment.range().start } else { offset };
                text.push_str(segment.text().unwrap_or_default());
            }
            if child.is_some_and(|child| !child.is_element()) {
                continue;
            }
            let lead = text.len() - text.trim_ascii_start().len();
            let is_laid_out = text[..lead].contains('\n') || text[text.trim_ascii_end().len()..].contains('\n');
            let (kept, skipped) = if is_laid_out && !is_exact { (text.trim_ascii(), lead) } else { (&*text, 0) };
            if !kept.is_empty() {
                let compiled = self.text(id, kept, offset + skipped)?;
                self.elements[id as usize].content.push(Content::Text(compiled));
            }
            text.clear();
            if let Some(child) = child {
                let child = self.element(child, Some(id))?;
                self.elements[id as usize].content.push(Content::Element(child));
            }
        }
        Ok(())
    }

    fn directives(&mut self, node: Node<'_, '_>, id: ElementId) -> Result<(), Error> {
        let own = || node.attributes().filter(|attribute| attribute.namespace() == Some(NAMESPACE));
        let get =
            |name| own().find(|attribute| attribute.name() == name).map(|found| (found.value(), found.range().start));
        for (name, offset) in own().map(|attribute| (attribute.name(), attribute.range().start)) {
            let problem = match name {
                _ if !DIRECTIVES.contains(&name) => {
                    format!("there is no g:{name}{}", suggestion(name, "there are", DIRECTIVES))
                }
                "group-by" | "sort-by" | "record" if get("each").is_none() => {
                    format!("g:{name} needs g:each on the same element")
                }
                _ => continue,
            };
            return Err(self.mistake(offset, problem));
        }
        if let Some(text) = get("empty") {
            let choices = [("omit", Blank::Omit), ("keep", Blank::Keep), ("nil", Blank::Nil)];
            self.elements[id as usize].blank = Some(self.choice("empty", text, choices)?);
        }
        if let Some(text @ (_, offset)) = get("cdata")
            && self.choice("cdata", text, TRUTH)?
        {
            if node.first_element_child().is_some() && !has_words(node) {
                let problem = "g:cdata is for an element's own text, and this one holds only elements; put it on those";
                return Err(self.mistake(offset, problem));
            }
            self.elements[id as usize].has_cdata = true;
        }
        if let Some((text, offset)) = get("each") {
            let each = self.expression(id, text, offset, Expression::compile)?;
            if each.uses_position() {
                self.mark_uses_position();
            }
            let source = each.rows();
            let is_whole_source =
                source.is_some_and(|source| text.trim().strip_prefix('$') == Some(&self.names.sources[source].name));
            let says_record = get("record").map(|text| self.choice("record", text, TRUTH)).transpose()?;
            self.loops.push(id);
            self.loop_sources.push(source);
            // The loop is not in place yet, so the keys do not count as read once.
            let group_by = self.keys(id, get("group-by"))?.into_iter().map(|(key, _)| key).collect();
            let sort_by = Vec::new();
            let read_once = Vec::new();
            self.elements[id as usize].repeat = Some(Loop {
                each,
                source,
                is_whole_source,
                group_by,
                sort_by,
                says_record,
                read_once,
                uses_position: false,
                writes_rows: true,
                fewest: 1,
            });
            let sort_by = self.keys(id, get("sort-by"))?;
            if let Some(repeat) = &mut self.elements[id as usize].repeat {
                repeat.sort_by = sort_by;
            }
        }
        if let Some((text, offset)) = get("if") {
            let condition = self.expression(id, text, offset, Expression::compile)?;
            if condition.uses_position() && get("each").is_none() {
                self.mark_uses_position();
            }
            self.elements[id as usize].condition = Some(condition);
        }
        Ok(())
    }

    fn choice<T, const N: usize>(
        &self,
        directive: &str,
        (text, offset): (&str, usize),
        choices: [(&'static str, T); N],
    ) -> Result<T, Error> {
        let advice = suggestion(text, "it may be", choices.iter().map(|&(word, _)| word));
        let chosen = choices.into_iter().find(|(word, _)| word.eq_ignore_ascii_case(text.trim()));
        chosen
            .map(|(_, value)| value)
            .ok_or_else(|| self.mistake(offset, format!("g:{directive} is \"{text}\"{advice}")))
    }

    fn keys(&mut self, id: ElementId, text: Option<(&str, usize)>) -> Result<Vec<(Expression, Direction)>, Error> {
        let Some((text, offset)) = text else { return Ok(Vec::new()) };
        let keys = self.expression(id, text, offset, Expression::compile_list)?;
        Ok(keys.into_iter().map(|(key, direction)| (key, direction.unwrap_or(Direction::Ascending))).collect())
    }

    fn expression<T>(
        &mut self,
        id: ElementId,
        text: &str,
        offset: usize,
        compile: fn(&str, &mut StaticContext<'_>) -> Result<T, SyntaxError>,
    ) -> Result<T, Error> {
        if text.trim_start().starts_with('{') {
            return Err(self.mistake(offset, "a g: attribute is an expression already; leave out the braces"));
        }
        let enclosing = Enclosing { loops: &self.loop_sources, computing: None };
        let compiled = self.names.compile(enclosing, |context| compile(text, context));
        self.keep(id, compiled, offset)
    }

    fn text(&mut self, id: ElementId, text: &str, offset: usize) -> Result<Text, Error> {
        let compiled = Text::compile(text, self.names, Enclosing { loops: &self.loop_sources, computing: None });
        let text = self.keep(id, compiled, offset)?;
        if text.uses_position() {
            self.mark_uses_position();
        }
        Ok(text)
    }

    fn mark_uses_position(&mut self) {
        if let Some(repeat) = self.loops.last().and_then(|&id| self.elements[id as usize].repeat.as_mut()) {
            repeat.uses_position = true;
        }
    }

    fn keep<T>(
        &mut self,
        id: ElementId,
        compiled: Result<Compiled<T>, SyntaxError>,
        offset: usize,
    ) -> Result<T, Error> {
        let Compiled { value, usage } = compiled.map_err(|error| self.mistake(offset + error.offset, error.message))?;
        for &slot in &usage.loop_columns {
            let owner =
                self.loop_sources.iter().rposition(|&source| source == Some(slot.source)).map(|at| self.loops[at]);
            if let Some(repeat) = owner.and_then(|owner| self.elements[owner as usize].repeat.as_mut()) {
                repeat.add_read_column(slot);
            }
        }
        self.elements[id as usize].usage.merge(usage);
        Ok(value)
    }
}

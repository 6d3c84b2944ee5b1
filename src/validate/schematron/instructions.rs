//! The XSLT that a schema may hold: functions, and the instructions that give a function or a variable its value.
//!
//! They become one expression. No node is ever built: what would be a text node is untyped text.

use super::element::{Element, Kind};
use super::reach::Declaration;
use super::scope::Scope;
use crate::error::Error;
use crate::model::Name;
use crate::xpath::{Builder, Code, Expression};

/// Each variable holds the rest of its sequence, and so costs stack.
const MOST_VARIABLES: usize = 200;

impl<'a> Scope<'_, 'a> {
    /// Gives an `xsl:function` its number, so that any expression can call it. Returns whether it got one. A function
    /// whose name has no declared prefix gets none, since nothing can call it.
    pub(super) fn declare_function(&mut self, function: &Element<'a, '_>) -> bool {
        let (written, prefixes) = (function.word("name").unwrap_or_default(), self.prefixes(function));
        let name = written.split_once(':').and_then(|(prefix, local)| {
            prefixes.iter().rfind(|(bound, _)| bound == prefix).map(|(_, uri)| Name::new(uri, prefix, local))
        });
        let Some(name) = name else { return false };
        let parameters = parameters(function).count();
        if let Some(first) = self.functions.iter().position(|&(known, count)| known.is(name) && count == parameters) {
            let mistake = function.mistake(format!("the function {name} is declared twice"));
            self.references.hold(Declaration::Function(first), mistake);
            return false;
        }
        self.functions.push((name, parameters));
        true
    }

    pub(super) fn function(&mut self, function: &Element<'a, '_>) -> Result<Expression, Error> {
        let name = function.required_word("name")?;
        let mut body = Body { scope: self, builder: Builder::default(), variables: 0, has_current: false };
        for parameter in parameters(function) {
            body.builder.begin_variable(&parameter.required_word("name")?);
        }
        // A parameter with a type is hidden by a variable that holds its converted value.
        let mut converted = Vec::new();
        for parameter in parameters(function).filter(|parameter| parameter.has("as")) {
            let variable = parameter.required_word("name")?;
            let given = body
                .scope
                .compile(&parameter, "name", |_, names| body.builder.select(&format!("${variable}"), names))?;
            converted.push(body.converted(&parameter, given, &format!("${variable} of {name}()"))?);
            body.begin_variable(&parameter)?;
        }
        let result = body.sequence(function.nodes().filter(|node| node.kind() != Kind::Xsl("param")))?;
        let result = body.converted(function, result, &format!("the result of {name}()"))?;
        let code = converted.into_iter().rev().fold(result, |inner, value| body.builder.end_variable(value, inner));
        Ok(body.builder.finish(code))
    }

    /// The value of a `let` or an `xsl:variable`, or the text of a `value-of` in a message.
    pub(super) fn value(&mut self, element: &Element<'a, '_>) -> Result<Expression, Error> {
        let mut body = Body { scope: self, builder: Builder::default(), variables: 0, has_current: true };
        let code = match element.kind() {
            Kind::Sch("value-of") | Kind::Xsl("value-of") => body.value_of(element)?,
            _ => body.variable(element)?,
        };
        Ok(body.builder.finish(code))
    }
}

fn parameters<'a, 'p>(function: &Element<'a, 'p>) -> impl Iterator<Item = Element<'a, 'p>> {
    function.nodes().filter(|node| node.kind() == Kind::Xsl("param"))
}

/// The state for compiling the body of one function or variable.
struct Body<'s, 'r, 'a> {
    scope: &'s mut Scope<'r, 'a>,
    builder: Builder,
    variables: usize,
    /// Whether `current()` is the node that the rule is running on.
    has_current: bool,
}

impl<'a> Body<'_, '_, 'a> {
    fn select(&mut self, element: &Element<'a, '_>, attribute: &str) -> Result<Code, Error> {
        let code = self.scope.compile(element, attribute, |text, names| self.builder.select(text, names))?;
        if code.calls_current() && !self.has_current {
            return Err(element.mistake_in(attribute, "current() is not supported here; keep the item in a variable"));
        }
        Ok(code)
    }

    /// `value` as the element's `as` asks for it.
    fn converted(&mut self, element: &Element<'a, '_>, value: Code, what: &str) -> Result<Code, Error> {
        if !element.has("as") {
            return Ok(value);
        }
        self.scope.compile(element, "as", |wanted, names| self.builder.converted(value, what, wanted, names))
    }

    fn begin_variable(&mut self, variable: &Element<'a, '_>) -> Result<(), Error> {
        self.variables += 1;
        if self.variables > MOST_VARIABLES {
            return Err(variable.mistake(format!("a function can have {MOST_VARIABLES} variables at most")));
        }
        self.builder.begin_variable(&variable.required_word("name")?);
        Ok(())
    }

    fn variable(&mut self, variable: &Element<'a, '_>) -> Result<Code, Error> {
        let is_let = matches!(variable.kind(), Kind::Sch(_));
        let attribute = if is_let { "value" } else { "select" };
        let is_xslt = |node: roxmltree::Node<'a, 'a>| matches!(variable.at(node).kind(), Kind::Xsl(_));
        if let Some(link) = variable.node.descendants().find(|&node| variable.at(node).kind() == Kind::XInclude) {
            return Err(variable.at(link).unsupported("a variable; read the file with document()"));
        }
        let is_literal_xml =
            variable.node.first_element_child().is_some() && !variable.node.descendants().skip(1).any(is_xslt);
        let value = match variable.has("as") {
            _ if variable.has(attribute) || (is_let && !variable.node.has_children()) => {
                self.select(variable, attribute)?
            }
            false if is_literal_xml => Code::document(self.scope.document_of(variable.file, variable.node)),
            false => self.content(variable)?.joined(""),
            true => self.content(variable)?,
        };
        self.converted(variable, value, &format!("${}", variable.required_word("name")?))
    }

    fn value_of(&mut self, element: &Element<'a, '_>) -> Result<Code, Error> {
        let separator = element.attribute("separator");
        if separator.as_ref().is_some_and(|separator| separator.contains(['{', '}'])) {
            return Err(element.mistake_in("separator", "only a plain text is supported; use string-join()"));
        }
        Ok(if element.has("select") || !element.node.has_children() {
            let value = self.select(element, "select")?;
            if self.scope.is_version_1 { value.first_text() } else { value }.joined(separator.as_deref().unwrap_or(" "))
        } else {
            self.content(element)?.joined(separator.as_deref().unwrap_or(""))
        })
    }

    fn content(&mut self, parent: &Element<'a, '_>) -> Result<Code, Error> {
        self.sequence(parent.deeper(*parent)?.nodes())
    }

    fn sequence<'p>(&mut self, nodes: impl Iterator<Item = Element<'a, 'p>>) -> Result<Code, Error> {
        let (mut members, mut outer) = (Vec::new(), Vec::new());
        for node in nodes {
            match (node.text(), node.kind()) {
                (Some(text), _) => {
                    if !text.trim_ascii().is_empty() {
                        members.push(Code::text(&text));
                    }
                }
                (_, Kind::Xsl("variable") | Kind::Sch("let")) => {
                    outer.push((std::mem::take(&mut members), self.variable(&node)?));
                    self.begin_variable(&node)?;
                }
                // It prints a remark, and gives nothing.
                (_, Kind::Xsl("message")) if matches!(node.word("terminate").as_deref(), None | Some("no")) => {}
                _ => members.push(self.instruction(&node)?),
            }
        }
        for (before, value) in outer.into_iter().rev() {
            let rest = Code::sequence(std::mem::replace(&mut members, before));
            members.push(self.builder.end_variable(value, rest));
        }
        Ok(Code::sequence(members))
    }

    fn instruction(&mut self, element: &Element<'a, '_>) -> Result<Code, Error> {
        match element.kind() {
            Kind::Xsl("sequence") if !element.has("select") => self.content(element),
            Kind::Xsl("sequence" | "copy-of") => self.select(element, "select"),
            Kind::Xsl("value-of") | Kind::Sch("value-of") => self.value_of(element),
            Kind::Xsl("text") => Ok(Code::text(&element.nodes().filter_map(|node| node.text()).collect::<String>())),
            Kind::Xsl("if") => Ok(Code::choose(vec![self.branch(element)?], Code::sequence(Vec::new()))),
            Kind::Xsl("choose") => self.choose(element),
            Kind::Xsl("for-each") => {
                let (items, had_current) = (self.select(element, "select")?, std::mem::take(&mut self.has_current));
                let each = self.content(element)?;
                self.has_current = had_current;
                Ok(items.for_each(each))
            }
            _ => Err(element.unsupported(
                "a function or a variable; use xsl:variable, sequence, value-of, text, if, choose and for-each",
            )),
        }
    }

    fn branch(&mut self, element: &Element<'a, '_>) -> Result<[Code; 2], Error> {
        Ok([self.select(element, "test")?, self.content(element)?])
    }

    fn choose(&mut self, choose: &Element<'a, '_>) -> Result<Code, Error> {
        let (mut branches, mut otherwise) = (Vec::new(), None);
        for child in choose.nodes().filter(|child| child.node.is_element()) {
            match (child.kind(), &otherwise) {
                (Kind::Xsl("when"), None) => branches.push(self.branch(&child)?),
                (Kind::Xsl("otherwise"), None) => otherwise = Some(self.content(&child)?),
                _ => return Err(child.unsupported("this place of <xsl:choose>")),
            }
        }
        Ok(Code::choose(branches, otherwise.unwrap_or_else(|| Code::sequence(Vec::new()))))
    }
}

//! Parses the patterns, name classes and grammars of the compact syntax.
//!
//! Each comes out as a list of XML elements: itself, with the elements of its annotations before and after it.

use super::annotations::Annotations;
use super::declarations::Declarations;
use super::lexer::{SyntaxError, Token};
use super::tokens::Tokens;
use super::xml::{Content, Xml};
use crate::validate::relaxng::load::syntax::RELAX_NG_NAMESPACE;
use crate::validate::relaxng::patterns::deeper;

const OPERATORS: [(&str, &str); 3] = [("|", "choice"), (",", "group"), ("&", "interleave")];
const REPEATS: [(&str, &str); 3] = [("?", "optional"), ("*", "zeroOrMore"), ("+", "oneOrMore")];
const ASSIGNMENTS: [(&str, Option<&str>); 3] = [("=", None), ("|=", Some("choice")), ("&=", Some("interleave"))];
const NEEDS_PARENTHESES: &str = "a pattern or a name class with \"-\" needs parentheses here";

type Parsed = Result<Vec<Xml>, SyntaxError>;

struct Parser {
    tokens: Tokens,
    declarations: Declarations,
}

/// An operand. One that ends in `- exception` can be joined with nothing.
struct Operand {
    elements: Vec<Xml>,
    has_except: bool,
}

pub(super) fn parse(mut tokens: Tokens) -> Result<Xml, SyntaxError> {
    let mut parser = Parser { declarations: Declarations::read(&mut tokens)?, tokens };
    let leading = parser.annotations().leading()?;
    let mut root = if *parser.tokens.peek() == Token::End || parser.is_at_component() {
        Xml::around("grammar", parser.components(leading)?)
    } else {
        let mut elements = parser.pattern_after(leading)?;
        let mut root = elements.pop().expect("a pattern has an element");
        // The root of an XML document has no siblings, and a value has no children.
        if root.is_annotation || (root.tag == "value" && !elements.is_empty()) {
            return Err(parser.tokens.error("the outermost pattern cannot have this annotation"));
        }
        root.line = elements.first().map_or(root.line, |first| first.line);
        root.content.splice(..0, elements.into_iter().map(Content::Element));
        root
    };
    if *parser.tokens.peek() != Token::End {
        return Err(parser.tokens.expected("an operator such as \",\" or \"|\", or the end of the file"));
    }
    root.attributes.extend(parser.declarations.as_attributes());
    Ok(root.with("xmlns", RELAX_NG_NAMESPACE))
}

impl Parser {
    fn annotations(&mut self) -> Annotations<'_> {
        Annotations { tokens: &mut self.tokens, declarations: &self.declarations }
    }

    /// What the table has for the next token, which is then taken.
    fn take_from<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(sign, _)| self.tokens.take(sign)).map(|&(_, meaning)| meaning)
    }

    fn is_at_component(&self) -> bool {
        ["start", "div", "include"].iter().any(|word| self.tokens.is_ahead(0, word))
            || ["=", "|=", "&=", "["].iter().any(|sign| self.tokens.is_ahead(1, sign))
    }

    /// The content of a grammar. The annotations of its first component may have been read.
    fn components(&mut self, mut elements: Vec<Xml>) -> Parsed {
        while *self.tokens.peek() != Token::End && !self.tokens.is_ahead(0, "}") {
            elements.extend(self.annotations().leading()?);
            elements.push(deeper(|| self.component())?);
        }
        Ok(elements)
    }

    fn components_in_braces(&mut self) -> Parsed {
        self.tokens.open("{")?;
        let components = self.components(Vec::new())?;
        self.tokens.close("}").map(|()| components)
    }

    fn component(&mut self) -> Result<Xml, SyntaxError> {
        let line = self.tokens.line();
        if !self.is_at_component() {
            return Err(self.tokens.expected("an operator such as \",\" or \"|\", or a definition"));
        }
        if self.tokens.is_ahead(1, "[") && !matches!(self.tokens.peek(), Token::Keyword(_)) {
            return self.annotations().foreign_element();
        }
        if self.tokens.take("div") {
            return Ok(Xml::new("div", line).with_children(self.components_in_braces()?));
        }
        if self.tokens.take("include") {
            let include = self.link(Xml::new("include", line))?;
            let overrides = if self.tokens.is_ahead(0, "{") { self.components_in_braces()? } else { Vec::new() };
            return Ok(include.with_children(overrides));
        }
        let definition = if self.tokens.take("start") {
            Xml::new("start", line)
        } else {
            Xml::new("define", line).with("name", &self.tokens.identifier()?)
        };
        let combine = self.take_from(&ASSIGNMENTS).ok_or_else(|| self.tokens.expected("\"=\""))?;
        Ok(definition.with_optional("combine", combine).with_children(self.pattern()?))
    }

    /// Adds the file and the namespace of an `include` or an `external`.
    fn link(&mut self, element: Xml) -> Result<Xml, SyntaxError> {
        let href = self.tokens.literal()?;
        let mut namespace = self.declarations.default_namespace();
        if self.tokens.take("inherit") {
            self.tokens.expect("=")?;
            let prefix = self.tokens.identifier_or_keyword()?;
            namespace = self.declarations.namespace(&prefix, &self.tokens)?;
        }
        Ok(element.with("href", &href).with_optional("ns", namespace))
    }

    fn pattern(&mut self) -> Parsed {
        let leading = self.annotations().leading()?;
        deeper(|| self.pattern_after(leading))
    }

    fn pattern_in_braces(&mut self) -> Parsed {
        self.tokens.open("{")?;
        let pattern = self.pattern()?;
        if !self.tokens.is_ahead(0, "}") {
            return Err(self.tokens.expected("an operator such as \",\" or \"|\", or \"}\""));
        }
        self.tokens.close("}").map(|()| pattern)
    }

    fn pattern_after(&mut self, leading: Vec<Xml>) -> Parsed {
        let first = self.particle(leading)?;
        self.joined(first, &OPERATORS, Self::particle)
    }

    /// `first`, and the operands that one of the operators joins with it.
    fn joined(
        &mut self,
        first: Operand,
        operators: &[(&str, &'static str)],
        operand: impl Fn(&mut Self, Vec<Xml>) -> Result<Operand, SyntaxError>,
    ) -> Parsed {
        let Operand { mut elements, has_except } = first;
        let mut joined_by = None;
        while let Some(tag) = self.take_from(operators) {
            if *joined_by.get_or_insert(tag) != tag {
                return Err(self
                    .tokens
                    .error("\",\", \"|\" and \"&\" cannot be mixed; say what comes first with parentheses"));
            }
            let line = self.tokens.line();
            let leading = self.annotations().leading()?;
            let next = operand(self, leading)?;
            if has_except || next.has_except {
                return Err(SyntaxError { line, message: NEEDS_PARENTHESES.to_owned() });
            }
            elements.extend(next.elements);
        }
        Ok(match joined_by {
            Some(tag) => vec![Xml::around(tag, elements)],
            None => elements,
        })
    }

    fn particle(&mut self, mut elements: Vec<Xml>) -> Result<Operand, SyntaxError> {
        let is_in_parentheses = self.tokens.is_ahead(0, "(");
        elements.extend(self.primary()?);
        let data = elements.last_mut().filter(|last| last.tag == "data");
        let has_except = !is_in_parentheses && data.is_some() && self.tokens.take("-");
        if let (Some(data), true) = (data, has_except) {
            let mut except = self.annotations().leading()?;
            except.extend(self.primary()?);
            data.content.push(Content::Element(Xml::around("except", except)));
        }
        elements = self.annotations().following(elements)?;
        if let Some(tag) = self.take_from(&REPEATS) {
            if has_except {
                return Err(self.tokens.error(NEEDS_PARENTHESES));
            }
            elements = self.annotations().following(vec![Xml::around(tag, elements)])?;
        }
        Ok(Operand { elements, has_except })
    }

    fn primary(&mut self) -> Parsed {
        let line = self.tokens.line();
        let pattern = match self.tokens.peek().clone() {
            Token::Sign("(") => {
                self.tokens.open("(")?;
                let pattern = self.pattern()?;
                return self.tokens.close(")").map(|()| pattern);
            }
            Token::Identifier(_) => Xml::new("ref", line).with("name", &self.tokens.identifier()?),
            Token::Literal(_) => Xml::new("value", line).with_text(self.tokens.literal()?),
            Token::Prefixed { prefix, local } => {
                let library = self.declarations.library(&prefix, &self.tokens)?.to_owned();
                self.typed(&library, &local)?
            }
            Token::Keyword(name @ ("string" | "token")) => self.typed("", name)?,
            Token::Keyword(word) => {
                let unknown = self.tokens.error(format!("{word} is a keyword; as a name, write it \\{word}"));
                self.tokens.advance();
                let element = Xml::new(word, line);
                match word {
                    "element" | "attribute" => element
                        .with_children(self.name_class(word == "attribute")?)
                        .with_children(self.pattern_in_braces()?),
                    "list" | "mixed" => element.with_children(self.pattern_in_braces()?),
                    "empty" | "text" | "notAllowed" => element,
                    "grammar" => element.with_children(self.components_in_braces()?),
                    "parent" => Xml::new("parentRef", line).with("name", &self.tokens.identifier()?),
                    "external" => self.link(Xml::new("externalRef", line))?,
                    _ => return Err(unknown),
                }
            }
            _ => return Err(self.tokens.expected("a pattern")),
        };
        Ok(vec![pattern])
    }

    /// The value or the data pattern that starts with the next token, which names this datatype.
    fn typed(&mut self, library: &str, name: &str) -> Result<Xml, SyntaxError> {
        let line = self.tokens.line();
        let of_type = |tag| Xml::new(tag, line).with("type", name).with("datatypeLibrary", library);
        self.tokens.advance();
        if let Token::Literal(_) = self.tokens.peek() {
            let value = of_type("value").with_optional("ns", self.declarations.default_namespace());
            return Ok(value.with_text(self.tokens.literal()?));
        }
        let mut params = Vec::new();
        if self.tokens.take("{") {
            while !self.tokens.take("}") {
                params.extend(self.annotations().leading()?);
                let param = Xml::new("param", self.tokens.line()).with("name", &self.tokens.identifier_or_keyword()?);
                self.tokens.expect("=")?;
                params.push(param.with_text(self.tokens.literal()?));
            }
        }
        Ok(of_type("data").with_children(params))
    }

    fn name_class(&mut self, is_attribute: bool) -> Parsed {
        let operand = |parser: &mut Self, mut elements: Vec<Xml>| {
            let is_wildcard = matches!(parser.tokens.peek(), Token::Sign("*") | Token::AnyIn { .. });
            elements.extend(deeper(|| parser.simple_name_class(is_attribute))?);
            let has_except = is_wildcard && parser.tokens.take("-");
            if let (Some(wildcard), true) = (elements.last_mut(), has_except) {
                let mut except = parser.annotations().leading()?;
                except.extend(parser.simple_name_class(is_attribute)?);
                wildcard.content.push(Content::Element(Xml::around("except", except)));
            }
            Ok(Operand { elements: parser.annotations().following(elements)?, has_except })
        };
        let leading = self.annotations().leading()?;
        let first = operand(self, leading)?;
        self.joined(first, &OPERATORS[..1], operand)
    }

    fn simple_name_class(&mut self, is_attribute: bool) -> Parsed {
        let line = self.tokens.line();
        let name = |namespace, text| Xml::new("name", line).with_optional("ns", namespace).with_text(text);
        let class = match self.tokens.peek() {
            Token::Sign("(") => {
                self.tokens.open("(")?;
                let class = self.name_class(is_attribute)?;
                return self.tokens.close(")").map(|()| class);
            }
            Token::Sign("*") => Xml::new("anyName", line),
            Token::AnyIn { prefix } => {
                Xml::new("nsName", line).with_optional("ns", self.declarations.namespace(prefix, &self.tokens)?)
            }
            // The prefix is kept for messages, if XML can declare it.
            Token::Prefixed { prefix, local } => match self.declarations.namespace(prefix, &self.tokens)? {
                namespace @ (None | Some("")) => name(namespace, local.clone()),
                Some(_) => name(None, format!("{prefix}:{local}")),
            },
            _ => {
                let namespace = if is_attribute { Some("") } else { self.declarations.default_namespace() };
                return Ok(vec![name(namespace, self.tokens.identifier_or_keyword()?)]);
            }
        };
        self.tokens.advance();
        Ok(vec![class])
    }
}

//! Reads the annotations of the compact syntax. Their elements are kept, since they may be Schematron.

use hashbrown::HashSet;

use super::declarations::Declarations;
use super::lexer::{SyntaxError, Token};
use super::tokens::Tokens;
use super::xml::{Content, Xml};
use crate::validate::relaxng::load::syntax::{RELAX_NG_NAMESPACE, XMLNS_NAMESPACE};

pub(super) struct Annotations<'p> {
    pub tokens: &'p mut Tokens,
    pub declarations: &'p Declarations,
}

struct AnnotationName<'p> {
    namespace: &'p str,
    local: String,
    /// As the XML has it.
    qualified: String,
}

impl<'p> Annotations<'p> {
    /// The comments and the brackets before a pattern, a name class, a parameter or a definition.
    pub(super) fn leading(&mut self) -> Result<Vec<Xml>, SyntaxError> {
        while *self.tokens.peek() == Token::Documentation {
            self.tokens.advance();
        }
        let mut elements = Vec::new();
        if self.tokens.is_ahead(0, "[") {
            self.tokens.open("[")?;
            self.attributes(&["", RELAX_NG_NAMESPACE])?;
            while !self.tokens.is_ahead(0, "]") {
                elements.push(self.foreign_element()?);
            }
            self.tokens.close("]")?;
        }
        Ok(elements)
    }

    /// Adds the elements that follow `>>`.
    pub(super) fn following(&mut self, mut annotated: Vec<Xml>) -> Result<Vec<Xml>, SyntaxError> {
        while self.tokens.take(">>") {
            annotated.push(self.foreign_element()?);
        }
        Ok(annotated)
    }

    pub(super) fn foreign_element(&mut self) -> Result<Xml, SyntaxError> {
        Ok(Xml { is_annotation: true, ..self.element(&[RELAX_NG_NAMESPACE])? })
    }

    fn element(&mut self, refused: &[&str]) -> Result<Xml, SyntaxError> {
        let line = self.tokens.line();
        let name = self.name(refused)?;
        let mut element =
            Xml::new(&name.qualified, line).with_optional("xmlns", name.namespace.is_empty().then_some(""));
        self.tokens.open("[")?;
        element.attributes.extend(self.attributes(&[])?);
        while !self.tokens.is_ahead(0, "]") {
            element.content.push(match self.tokens.peek() {
                Token::Literal(_) => Content::Text(self.tokens.literal()?),
                _ => Content::Element(self.element(&[])?),
            });
        }
        self.tokens.close("]")?;
        Ok(element)
    }

    fn attributes(&mut self, refused: &[&str]) -> Result<Vec<(String, String)>, SyntaxError> {
        let mut attributes = Vec::new();
        let mut seen = HashSet::new();
        while !self.tokens.is_ahead(0, "]") && self.tokens.is_ahead(1, "=") {
            let AnnotationName { namespace, local, qualified } = self.name(refused)?;
            if qualified == "xmlns" || namespace == XMLNS_NAMESPACE {
                return Err(self.tokens.error("an annotation cannot declare a namespace"));
            }
            if !seen.insert((namespace, local)) {
                return Err(self.tokens.error(format!("the annotation has the attribute {qualified} twice")));
            }
            self.tokens.advance();
            attributes.push((qualified, self.tokens.literal()?));
        }
        Ok(attributes)
    }

    /// A name in none of the `refused` namespaces.
    fn name(&mut self, refused: &[&str]) -> Result<AnnotationName<'p>, SyntaxError> {
        let name = if let Token::Prefixed { prefix, local } = self.tokens.peek().clone() {
            let namespace = self.declarations.namespace(&prefix, self.tokens)?;
            let namespace = namespace.ok_or_else(|| self.tokens.error("an annotation cannot inherit its namespace"))?;
            self.tokens.advance();
            let qualified = if namespace.is_empty() { local.clone() } else { format!("{prefix}:{local}") };
            AnnotationName { namespace, local, qualified }
        } else {
            let local = self.tokens.identifier_or_keyword()?;
            AnnotationName { namespace: "", qualified: local.clone(), local }
        };
        if refused.contains(&name.namespace) {
            return Err(self.tokens.error(format!("the annotation {} needs a namespace of its own", name.qualified)));
        }
        Ok(name)
    }
}

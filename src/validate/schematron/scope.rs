//! The names that a schema's expressions can use, and the compiling of expressions against them.

use roxmltree::NodeId;

use super::element::{Element, Kind, Reader, content_as_tree};
use super::reach::{Declaration, References};
use crate::error::Error;
use crate::input::xml::File;
use crate::input::xml::Unresolved;
use crate::model::Name;
use crate::model::wording::{counted, did_you_mean, suggestion};
use crate::xpath::{Declarations, Declared, Dialect, Expression, Library, Pattern, StaticContext, SyntaxError};

/// The usual XSLT translation of Schematron declares this prefix, and published rules rely on it.
const IMPLIED_PREFIX: (&str, &str) = ("xsd", "http://www.w3.org/2001/XMLSchema");

pub(super) struct Scope<'r, 'a> {
    pub reader: &'r Reader<'a>,
    pub library: Library,
    /// The query binding is XSLT 1.0.
    pub is_version_1: bool,
    /// Set when an expression of the schema depends on how text is split into text nodes.
    pub sees_text_nodes: bool,
    /// From `<ns>`.
    pub namespaces: Vec<(String, String)>,
    /// Of two with one name the later holds.
    pub variables: Vec<(String, Declared)>,
    /// The name and the number of parameters of each function of the library.
    pub functions: Vec<(Name, usize)>,
    /// The name of each key of the library.
    pub keys: Vec<String>,
    pub references: References,
    /// The node whose content each document of the library is.
    documents: Vec<(&'a File<'a>, NodeId)>,
}

impl<'r, 'a> Scope<'r, 'a> {
    pub(super) fn new(reader: &'r Reader<'a>, is_version_1: bool) -> Self {
        Self {
            reader,
            library: Library::default(),
            is_version_1,
            sees_text_nodes: false,
            namespaces: Vec::new(),
            variables: Vec::new(),
            functions: Vec::new(),
            keys: Vec::new(),
            references: References::default(),
            documents: Vec::new(),
        }
    }

    /// Makes `$name` known, with the value that a rule gives it. A variable of the whole document is defined later.
    pub(super) fn declare(&mut self, name: String, value: Option<Expression>) -> Declared {
        let variable = Declared {
            number: self.library.variables.len(),
            of_current: value.as_ref().is_some_and(|value| !value.is_absolute()),
            is_sideways_path: value.as_ref().is_some_and(Expression::is_sideways_path),
        };
        self.library.variables.push(value);
        self.variables.push((name, variable));
        variable
    }

    /// Compiles a declaration. A mistake in it is held back, and counts only if an active rule reaches it.
    pub(super) fn defined<T>(
        &mut self,
        element: &Element<'a, '_>,
        declaration: Declaration,
        compile: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Option<T> {
        let begin = self.references.begin();
        let compiled = element.ensure_supported_throughout().and_then(|()| compile(self));
        self.references.end(declaration, begin, compiled)
    }

    /// The number of the library's document that holds what `parent`, a node of `file`, holds.
    pub(super) fn document_of(&mut self, file: &'a File<'a>, parent: roxmltree::Node<'_, '_>) -> usize {
        let known = self.documents.iter().position(|&(other, node)| std::ptr::eq(other, file) && node == parent.id());
        known.unwrap_or_else(|| {
            self.documents.push((file, parent.id()));
            self.library.documents.push(content_as_tree(parent));
            self.documents.len() - 1
        })
    }

    /// The prefixes that hold in `element`. Its own declarations come first in XSLT, and last in Schematron.
    pub(super) fn prefixes(&self, element: &Element<'a, '_>) -> Vec<(String, String)> {
        let own = || element.node.namespaces().filter_map(|declared| Some((declared.name()?, declared.uri())));
        let of_schema = self.namespaces.iter().map(|(prefix, uri)| (prefix.as_str(), uri.as_str()));
        let is_xslt = matches!(element.kind(), Kind::Xsl(_));
        let all = [IMPLIED_PREFIX].into_iter().chain(own().filter(|_| !is_xslt)).chain(of_schema);
        all.chain(own().filter(|_| is_xslt)).map(|(prefix, uri)| (prefix.to_owned(), uri.to_owned())).collect()
    }

    /// Compiles the text of an attribute that must be there.
    pub(super) fn compile<T>(
        &mut self,
        element: &Element<'a, '_>,
        attribute: &str,
        compile: impl FnOnce(&str, &mut StaticContext<'_>) -> Result<T, SyntaxError>,
    ) -> Result<T, Error> {
        self.compile_text(element, attribute, &element.required(attribute)?, compile)
    }

    /// Compiles a text that stands for an attribute of `element`.
    pub(super) fn compile_text<T>(
        &mut self,
        element: &Element<'a, '_>,
        attribute: &str,
        text: &str,
        compile: impl FnOnce(&str, &mut StaticContext<'_>) -> Result<T, SyntaxError>,
    ) -> Result<T, Error> {
        if text.contains("format-number") {
            self.references.add(Declaration::DecimalFormat);
        }
        let context = StaticContext::new(Dialect::Standard).with_namespaces(&self.prefixes(element));
        let context = context.with_version_1(self.is_version_1);
        let mut names = Names { scope: self, element: element.with_params(&[]) };
        let mut context = context.with_declarations(&mut names);
        let (compiled, sees_text_nodes) = (compile(text, &mut context), context.sees_text_nodes);
        self.sees_text_nodes |= sees_text_nodes;
        compiled.map_err(|error| element.mistake_in(attribute, error))
    }

    pub(super) fn expression(&mut self, element: &Element<'a, '_>, attribute: &str) -> Result<Expression, Error> {
        self.compile(element, attribute, Expression::compile)
    }

    pub(super) fn pattern(&mut self, element: &Element<'a, '_>, attribute: &str) -> Result<Pattern, Error> {
        self.compile(element, attribute, Pattern::compile)
    }
}

/// The scope as an expression in one element sees it.
struct Names<'s, 'r, 'a> {
    scope: &'s mut Scope<'r, 'a>,
    element: Element<'a, 'static>,
}

impl Declarations for Names<'_, '_, '_> {
    fn library(&self) -> &Library {
        &self.scope.library
    }

    fn variable(&self, name: &str) -> Result<Declared, String> {
        let mut variables = self.scope.variables.iter();
        let known = variables.clone().map(|(known, _)| known.as_str());
        let found = variables.rfind(|(known, _)| known == name).map(|&(_, variable)| variable);
        let found = found.inspect(|variable| self.scope.references.add(Declaration::Variable(variable.number)));
        found.ok_or_else(|| format!("unknown variable ${name}{}", did_you_mean(name, known)))
    }

    fn function(&self, name: Name, arguments: usize) -> Result<usize, String> {
        let functions = &self.scope.functions;
        let fitting = functions.iter().position(|&(known, parameters)| known.is(name) && parameters == arguments);
        let fitting = fitting.inspect(|&number| self.scope.references.add(Declaration::Function(number)));
        fitting.ok_or_else(|| match functions.iter().find(|(known, _)| known.is(name)) {
            Some(&(_, parameters)) => format!("{name}() takes {}, not {arguments}", counted(parameters, "argument")),
            None => {
                let near = did_you_mean(name.qualified(), functions.iter().map(|(known, _)| known.qualified()));
                format!("unknown function \"{name}\"{near}")
            }
        })
    }

    fn key(&self, name: &str) -> Result<usize, String> {
        let keys = || self.scope.keys.iter().map(String::as_str);
        keys()
            .position(|known| known == name)
            .inspect(|&number| self.scope.references.add(Declaration::Key(number)))
            .ok_or_else(|| format!("no <xsl:key> has the name \"{name}\"{}", suggestion(name, "the keys are", keys())))
    }

    fn document(&mut self, reference: &str) -> Result<usize, String> {
        let root = self.scope.reader.referred(&self.element, reference)?;
        Ok(self.scope.document_of(root.file, root.file.xml.root()))
    }

    fn has_document(&mut self, reference: &str) -> Result<bool, String> {
        match self.scope.reader.locate(&self.element, reference) {
            // The file may well be there, and a rule that depends on it must not be left out.
            Err(why @ (Unresolved::Refused { .. } | Unresolved::Changed { .. })) => {
                Err(format!("cannot read {reference}: {why}"))
            }
            _ => Ok(self.document(reference).is_ok()),
        }
    }
}

//! The namespaces and datatype libraries that a file in the compact syntax declares.

use std::collections::BTreeMap;

use super::lexer::{SyntaxError, Token};
use super::tokens::Tokens;
use crate::model::XML_NAMESPACE;
use crate::validate::relaxng::load::element::is_library_uri;
use crate::validate::relaxng::load::syntax::XSD_DATATYPES;

/// A namespace of None is inherited from the file that refers to this one.
#[derive(Default)]
pub(super) struct Declarations {
    /// The default namespace has the empty prefix.
    namespaces: BTreeMap<String, Option<String>>,
    libraries: BTreeMap<String, String>,
}

impl Declarations {
    pub(super) fn read(tokens: &mut Tokens) -> Result<Self, SyntaxError> {
        let mut declarations = Self::default();
        loop {
            if tokens.take("datatypes") {
                declarations.read_library(tokens)?;
            } else if tokens.take("default") {
                tokens.expect("namespace")?;
                let mut prefixes = vec![String::new()];
                if matches!(tokens.peek(), Token::Identifier(_) | Token::Keyword(_)) {
                    prefixes.push(tokens.identifier_or_keyword()?);
                }
                declarations.read_namespace(prefixes, tokens)?;
            } else if tokens.take("namespace") {
                declarations.read_namespace(vec![tokens.identifier_or_keyword()?], tokens)?;
            } else {
                return Ok(declarations);
            }
        }
    }

    fn read_library(&mut self, tokens: &mut Tokens) -> Result<(), SyntaxError> {
        let line = tokens.line();
        let prefix = tokens.identifier_or_keyword()?;
        tokens.expect("=")?;
        let library = tokens.literal()?;
        let problem = if !is_library_uri(&library) {
            "must be an absolute URI without a fragment"
        } else if prefix == "xsd" && library != XSD_DATATYPES {
            "can only be that of XML Schema"
        } else if self.libraries.insert(prefix.clone(), library).is_some() {
            "is declared twice"
        } else {
            return Ok(());
        };
        Err(SyntaxError { line, message: format!("the datatype library {prefix} {problem}") })
    }

    fn read_namespace(&mut self, prefixes: Vec<String>, tokens: &mut Tokens) -> Result<(), SyntaxError> {
        let line = tokens.line();
        tokens.expect("=")?;
        let namespace = if tokens.take("inherit") { None } else { Some(tokens.literal()?) };
        for prefix in prefixes {
            let message = if prefix == "xmlns" {
                "xmlns cannot be a prefix".to_owned()
            } else if !prefix.is_empty() && (prefix == "xml") != (namespace.as_deref() == Some(XML_NAMESPACE)) {
                format!("the prefix xml and the namespace {XML_NAMESPACE} belong only to each other")
            } else if self.namespaces.insert(prefix.clone(), namespace.clone()).is_none() {
                continue;
            } else if prefix.is_empty() {
                "the default namespace is declared twice".to_owned()
            } else {
                format!("the prefix {prefix} is declared twice")
            };
            return Err(SyntaxError { line, message });
        }
        Ok(())
    }

    pub(super) fn default_namespace(&self) -> Option<&str> {
        self.namespaces.get("")?.as_deref()
    }

    pub(super) fn namespace(&self, prefix: &str, tokens: &Tokens) -> Result<Option<&str>, SyntaxError> {
        match self.namespaces.get(prefix) {
            Some(namespace) => Ok(namespace.as_deref()),
            None if prefix == "xml" => Ok(Some(XML_NAMESPACE)),
            None => Err(tokens.error(format!("the prefix {prefix} is not declared; add namespace {prefix} = \"...\""))),
        }
    }

    pub(super) fn library(&self, prefix: &str, tokens: &Tokens) -> Result<&str, SyntaxError> {
        match self.libraries.get(prefix) {
            Some(library) => Ok(library),
            None if prefix == "xsd" => Ok(XSD_DATATYPES),
            None => {
                Err(tokens.error(format!("the datatype prefix {prefix} is not declared; that of XML Schema is xsd")))
            }
        }
    }

    /// The attributes that declare the same prefixes in XML, as far as XML can.
    pub(super) fn as_attributes(&self) -> impl Iterator<Item = (String, String)> {
        self.namespaces.iter().filter_map(|(prefix, namespace)| {
            let namespace = namespace.as_ref().filter(|namespace| !namespace.is_empty())?;
            (!["", "xml"].contains(&prefix.as_str())).then(|| (format!("xmlns:{prefix}"), namespace.clone()))
        })
    }
}

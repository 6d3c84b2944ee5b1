//! A root element that may hold anything, for a document whose XSDs describe only parts of it.

use super::syntax::XSD_NAMESPACE;
use crate::model::{Name, escape_attribute};

/// It owns its name, since a compiled schema can outlive the names of a document.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct OpenRoot {
    namespace: String,
    local: String,
}

impl OpenRoot {
    pub(crate) fn of(name: Name) -> Self {
        Self { namespace: name.namespace().as_str().to_owned(), local: name.local().as_str().to_owned() }
    }

    /// An XSD that declares it with no type. Each element and attribute in it that another XSD declares is then validated.
    pub(super) fn xsd(&self) -> String {
        let mut text = format!("<schema xmlns=\"{XSD_NAMESPACE}\"");
        if !self.namespace.is_empty() {
            text += " targetNamespace=\"";
            escape_attribute(&self.namespace, &mut text);
            text += "\"";
        }
        text + &format!("><element name=\"{}\"/></schema>", self.local)
    }
}

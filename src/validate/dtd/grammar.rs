//! A DTD, compiled once and shared by all workers.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hashbrown::HashMap;

use super::declarations;
use super::validator::DtdValidator;
use crate::error::Error;
use crate::input::xml::{Resolver, read_dtd_file};
use crate::libxml::dtd::{AttributeList, Dtd, DtdViolation, ElementDeclaration};
use crate::model::finding::Severity;
use crate::model::{Constraint, Name, NodeId, Tree};
use crate::validate::Validator;
use crate::validate::grammar::Grammar;
use crate::validate::xsd::{ContentModelId, ContentModels};
use crate::xpath::Now;

pub(crate) const RULE: &str = "dtd";

pub(crate) struct DtdGrammar {
    pub dtd: Arc<Dtd>,
    /// What is wrong with the declarations themselves.
    pub violations: Vec<DtdViolation>,
    /// It is the document's own DOCTYPE, which names the root element and may be called standalone.
    pub(super) is_own: bool,
    pub(super) rule: Arc<str>,
    pub(super) models: ContentModels,
    elements: HashMap<&'static str, Element>,
    ids: [Constraint; 1],
}

/// A declared element.
pub(super) struct Element {
    /// A DTD compares names as they are written, so this has the prefix in its local part, and no namespace.
    pub name: Name,
    /// None if its children may come in any order.
    pub model: Option<ContentModelId>,
    declaration: usize,
    attribute_list: Option<usize>,
}

/// Loads a DTD that is given as a schema. One with invalid declarations is refused, as a wrong XSD is.
pub(crate) fn load(path: &Path, resolver: &Resolver) -> Result<Arc<dyn Grammar>, Error> {
    let grammar = DtdGrammar::new(Arc::new(read_dtd_file(path, resolver)?), false);
    match grammar.violations.first() {
        Some(DtdViolation { location, message }) => Err(location.error_in(path, message.clone())),
        None => Ok(Arc::new(grammar)),
    }
}

/// The name by which a content model knows a child, which need not be declared.
pub(super) fn as_written(name: &str) -> Name {
    Name::of_data("", "", name)
}

impl DtdGrammar {
    /// For the DTD of a document. Its names are data, so it must not outlive the run or the message.
    pub(crate) fn of_document(dtd: Arc<Dtd>) -> Self {
        Self::new(dtd, true)
    }

    fn new(dtd: Arc<Dtd>, is_own: bool) -> Self {
        let name_of = if is_own { as_written } else { |name: &str| Name::new("", "", name) };
        let (mut models, mut elements) = (ContentModels::default(), HashMap::new());
        for (position, declared) in dtd.elements.iter().enumerate() {
            let name = name_of(&declared.name);
            elements.entry(name.qualified()).or_insert_with(|| Element {
                name,
                model: if declarations::is_too_large(declared) { None } else { models.add(&declared.content, name_of) },
                declaration: position,
                attribute_list: dtd.list_position(&declared.name),
            });
        }
        let rule = Arc::<str>::from(RULE);
        let ids =
            Constraint { rule: rule.clone(), severity: Severity::Error, target: "ID".into(), fields: String::new() };
        Self { violations: declarations::violations(&dtd), dtd, is_own, rule, models, elements, ids: [ids] }
    }

    #[inline]
    pub(super) fn element(&self, name: Name) -> Option<&Element> {
        self.elements.get(name.qualified())
    }

    #[inline]
    pub(super) fn declaration(&self, element: &Element) -> &ElementDeclaration {
        &self.dtd.elements[element.declaration]
    }

    #[inline]
    pub(super) fn attributes(&self, element: &Element) -> Option<&AttributeList> {
        element.attribute_list.map(|position| &self.dtd.attribute_lists[position])
    }
}

impl Grammar for DtdGrammar {
    fn validator(&self, first_constraint: u32, _: Now) -> Box<dyn Validator<'_> + '_> {
        Box::new(DtdValidator::new(self, first_constraint))
    }

    fn constraints(&self) -> &[Constraint] {
        &self.ids
    }

    fn may_follow(&self, tree: &Tree, parent: NodeId, earlier: Name, later: Name) -> Option<bool> {
        let model = self.element(tree.name(parent))?.model?;
        Some(self.models.start(model).may_follow(self.element(earlier)?.name, self.element(later)?.name))
    }

    fn files(&self) -> &[PathBuf] {
        &self.dtd.files
    }
}

//! One compiled schema with its model, and the declaration that it gives each element of a tree.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::content::{Automaton, Matched};
use super::load::Assembly;
use super::model::{Category, Model, Process, TypeId, Typed};
use super::structures::SpareStructures;
use crate::error::Error;
use crate::libxml::CompiledSchema;
use crate::model::finding::Severity;
use crate::model::{Constraint, Name, NodeId, OutOfReach, Symbol, Tree, XML_NAMESPACE, XSI_NAMESPACE};

/// An XSD with all that it includes and imports. Workers share it.
pub(crate) struct Schema {
    pub(super) compiled: CompiledSchema,
    pub(super) model: Model,
    pub(super) rule: Arc<str>,
    pub(super) xsi_type: Name,
    pub(super) xsi_nil: Name,
    pub(super) spare_structures: SpareStructures,
    automata: Vec<OnceLock<Automaton>>,
    constraints: Vec<Constraint>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Assignment {
    Typed(Typed),
    /// It needs a declaration and has none.
    Undeclared,
    /// A wildcard skips it, or it lies in or is an element that is at fault for being there at all.
    Skipped,
}

impl Assignment {
    pub(super) fn typed(self) -> Option<Typed> {
        match self {
            Self::Typed(typed) => Some(typed),
            _ => None,
        }
    }
}

/// An element and its ancestors, from the root down.
pub(super) type Ancestry = SmallVec<[(NodeId, Typed); 8]>;

/// The namespace that a prefix has in a value on `node`. That of the empty prefix may be empty.
pub(super) fn namespace_at(tree: &Tree, node: NodeId, prefix: &str) -> Option<Symbol> {
    tree.namespace_of(node, prefix).or_else(|| match prefix {
        "" => Some(Symbol::EMPTY),
        "xml" => Some(Symbol::new(XML_NAMESPACE)),
        _ => None,
    })
}

impl Schema {
    pub(super) fn new(assembly: &Assembly<'_>, compiled: CompiledSchema) -> Result<Self, Error> {
        let (model, rule) = (Model::build(assembly)?, Arc::<str>::from("xsd"));
        let constraint =
            |target, fields| Constraint { rule: Arc::clone(&rule), severity: Severity::Error, target, fields };
        let of_identities = model.identities.iter().map(|identity| {
            let declaring = match identity.category {
                Category::Reference(key) => &model.identities[key as usize],
                _ => identity,
            };
            constraint(declaring.target(), identity.shown_fields())
        });
        let constraints = of_identities.chain([constraint("ID".to_owned(), String::new())]).collect();
        let automata = model.type_ids().map(|_| OnceLock::new()).collect();
        let [xsi_type, xsi_nil] = ["type", "nil"].map(|local| Name::new(XSI_NAMESPACE, "xsi", local));
        Ok(Self {
            compiled,
            model,
            rule,
            xsi_type,
            xsi_nil,
            spare_structures: SpareStructures::default(),
            automata,
            constraints,
        })
    }

    /// The identity constraints, and last the one for ID and IDREF.
    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    #[inline]
    pub(super) fn automaton(&self, type_id: TypeId) -> &Automaton {
        self.automata[type_id.index()].get_or_init(|| Automaton::new(&self.model, type_id))
    }

    /// What an element would be validated by if it had no `xsi:type`.
    pub(super) fn as_declared(&self, typed: Typed) -> Typed {
        Typed { type_id: typed.element.map_or(TypeId::ANY, |id| self.model[id].type_id), ..typed }
    }

    /// The global declaration in place of a wildcard that looks for one.
    #[inline]
    pub(super) fn looked_up(&self, matched: Matched, name: Name) -> Matched {
        match matched {
            Matched::Wildcard(Process::Lax | Process::Strict) => {
                self.model.global_element(name).map_or(matched, Matched::Element)
            }
            _ => matched,
        }
    }

    /// How an element is validated, given what took it in its parent. Whether its `xsi:type` may stand in for the
    /// declared type is for libxml2 to say.
    #[inline]
    pub(super) fn assignment(&self, tree: &Tree, node: NodeId, matched: Matched) -> Assignment {
        let written = tree.attributes(node).find(|&attribute| tree.name(attribute).is(self.xsi_type));
        let (element, declared) = match self.looked_up(matched, tree.name(node)) {
            Matched::Element(id) => (Some(id), self.model[id].type_id),
            Matched::Wildcard(Process::Skip) => return Assignment::Skipped,
            Matched::Wildcard(Process::Strict) if written.is_none() => return Assignment::Undeclared,
            Matched::Wildcard(_) => (None, TypeId::ANY),
        };
        let instance_type = written.and_then(|attribute| self.instance_type(tree, attribute));
        Assignment::Typed(Typed { element, type_id: instance_type.unwrap_or(declared) })
    }

    /// The type that an `xsi:type` attribute names.
    pub(super) fn instance_type(&self, tree: &Tree, attribute: NodeId) -> Option<TypeId> {
        let written = tree.text(attribute).trim_ascii();
        let (prefix, local) = written.split_once(':').unwrap_or(("", written));
        self.model.named_type(namespace_at(tree, attribute, prefix)?, local)
    }

    /// What takes a child of this name, wherever it stands among its siblings; out of reach if that depends on them.
    #[inline]
    pub(super) fn match_by_name(&self, parent: TypeId, name: Name) -> Result<Option<Matched>, OutOfReach> {
        let mut matches = self.automaton(parent).matches(name).map(|matched| self.looked_up(matched, name));
        let Some(first) = matches.next() else { return Ok(None) };
        let is_alike = |other| match (first, other) {
            (Matched::Element(first), Matched::Element(other)) => self.model.are_alike(first, other),
            _ => first == other,
        };
        if matches.all(is_alike) { Ok(Some(first)) } else { Err(OutOfReach) }
    }

    /// How an element is validated, going by the names of its ancestors. The ancestry is whole if the element is typed.
    pub(super) fn locate(&self, tree: &Tree, node: NodeId) -> Result<(Assignment, Ancestry), OutOfReach> {
        let mut path: SmallVec<[NodeId; 8]> = std::iter::once(node).chain(tree.ancestors(node)).collect();
        path.pop();
        let (mut assignment, mut ancestry) = (Assignment::Skipped, Ancestry::new());
        for step in path.into_iter().rev() {
            let matched = match ancestry.last() {
                Some((_, parent)) => self.match_by_name(parent.type_id, tree.name(step))?,
                None => Some(Matched::Wildcard(Process::Strict)),
            };
            assignment = matched.map_or(Assignment::Skipped, |matched| self.assignment(tree, step, matched));
            let Assignment::Typed(typed) = assignment else {
                return Ok((if step == node { assignment } else { Assignment::Skipped }, ancestry));
            };
            ancestry.push((step, typed));
        }
        Ok((assignment, ancestry))
    }

    /// Whether the parent of this element may have several of its name.
    pub(crate) fn may_repeat(&self, tree: &Tree, node: NodeId) -> bool {
        match self.locate(tree, node) {
            Ok((Assignment::Typed(_), ancestry)) if let [.., (_, parent), _] = ancestry[..] => {
                self.automaton(parent.type_id).may_repeat(tree.name(node))
            }
            _ => false,
        }
    }

    /// Whether `xsi:nil` says that the element has no value.
    pub(super) fn is_nil(&self, tree: &Tree, node: NodeId) -> bool {
        let says_so = |attribute| matches!(tree.text(attribute).trim_ascii(), "true" | "1");
        tree.attributes(node).any(|attribute| tree.name(attribute).is(self.xsi_nil) && says_so(attribute))
    }

    /// Whether an identity constraint selects this element and has a field among its children.
    pub(crate) fn must_stay_whole(&self, tree: &Tree, node: NodeId) -> bool {
        if self.model.identities.is_empty() {
            return false;
        }
        let Ok((Assignment::Typed(_), ancestry)) = self.locate(tree, node) else { return false };
        ancestry.iter().any(|&(scope, typed)| {
            let mut identities = self.model.identities_of(typed.element).map(|at| &self.model.identities[at as usize]);
            identities.any(|identity| identity.reads_content() && identity.selector.selects(tree, scope, node))
        })
    }
}

//! One compiled schema with its model, and the declaration that it gives each element of a tree.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::alternatives::{self, Ancestors};
use super::content::{Automaton, Matched};
use super::load::{Assembly, Loaded, left_out};
use super::model::{Category, ElementId, Model, Particle, Process, TypeId, Typed};
use super::structures::SpareStructures;
use super::{consistency, idle_keys};
use crate::error::Error;
use crate::libxml::CompiledSchema;
use crate::model::finding::{Finding, Severity};
use crate::model::{Constraint, Name, NodeId, OutOfReach, Symbol, Tree, XML_NAMESPACE, XSI_NAMESPACE};

/// An XSD with all that it includes and imports. Workers share it.
pub(crate) struct Schema {
    /// None in XSD 1.1.
    pub(super) compiled: Option<CompiledSchema>,
    /// What the user should know about the way in which it was read.
    pub(super) remarks: Vec<String>,
    /// The warning about identity constraints that check nothing.
    pub(super) idle_keys: Option<Finding>,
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

impl Loaded for Schema {
    fn new(assembly: &Assembly<'_>, compiled: Option<CompiledSchema>) -> Result<Self, Error> {
        let (model, sites) = Model::build(assembly)?;
        let rule = Arc::<str>::from("xsd");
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
        let schema = Self {
            compiled,
            remarks: left_out(assembly),
            idle_keys: idle_keys::warning(assembly, &sites, &model),
            model,
            rule,
            xsi_type,
            xsi_nil,
            spare_structures: SpareStructures::default(),
            automata,
            constraints,
        };
        if assembly.version.is_1_1() {
            consistency::check(assembly, &sites, &schema.model, |id| schema.automaton(id))?;
        }
        Ok(schema)
    }

    fn has_competing_wildcard(&self) -> bool {
        let has_wildcard = |&id: &TypeId| self.model[id].particle.as_ref().is_some_and(Particle::has_wildcard);
        self.model.type_ids().filter(has_wildcard).any(|id| self.automaton(id).has_competing_wildcard())
    }
}

impl Schema {
    /// The identity constraints, and last the one for ID and IDREF.
    pub(crate) fn constraints(&self) -> &[Constraint] {
        &self.constraints
    }

    #[inline]
    pub(super) fn automaton(&self, type_id: TypeId) -> &Automaton {
        self.automata[type_id.index()].get_or_init(|| Automaton::new(&self.model, type_id))
    }

    /// What an element would be validated by if it had no `xsi:type` and no type alternatives.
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
    /// declared type is checked later.
    #[inline]
    pub(super) fn assignment(
        &self,
        tree: &Tree,
        node: NodeId,
        matched: Matched,
        ancestors: Ancestors<'_>,
    ) -> Assignment {
        let written = tree.attributes(node).find(|&attribute| tree.name(attribute).is(self.xsi_type));
        let (element, declared) = match self.looked_up(matched, tree.name(node)) {
            Matched::Element(id) => (Some(id), self.selected_type(tree, node, id, ancestors)),
            Matched::Wildcard(Process::Skip) => return Assignment::Skipped,
            Matched::Wildcard(Process::Strict) if written.is_none() => return Assignment::Undeclared,
            Matched::Wildcard(_) => (None, TypeId::ANY),
        };
        let instance_type = written.and_then(|attribute| self.instance_type(tree, attribute));
        Assignment::Typed(Typed { element, type_id: instance_type.unwrap_or(declared) })
    }

    /// The type that an element has by its declaration, and by the alternatives of that.
    #[inline]
    pub(super) fn selected_type(&self, tree: &Tree, node: NodeId, id: ElementId, ancestors: Ancestors<'_>) -> TypeId {
        let declared = &self.model[id];
        if declared.alternatives.is_empty() {
            return declared.type_id;
        }
        alternatives::choose(&self.model, tree, node, id, ancestors).map_or(declared.type_id, |chosen| chosen.type_id)
    }

    /// The type with which `parent`, or a base of it, declares a child of this name. In XSD 1.1, that binds a child
    /// which a wildcard takes.
    pub(super) fn sibling_type(&self, parent: TypeId, name: Name) -> Option<TypeId> {
        if !self.model.version.is_1_1() {
            return None;
        }
        self.model.lineage(parent).find_map(|owner| match self.automaton(owner).matches(name).next()? {
            Matched::Element(id) => Some(self.model[id].type_id),
            Matched::Wildcard(_) => None,
        })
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
        let mut matches = self.automaton(parent).matches(name);
        let Some(first) = matches.next() else { return Ok(None) };
        // The child must then be compared with a declaration in a base type, which is done only within the parent.
        if matches!(first, Matched::Wildcard(Process::Lax | Process::Strict))
            && self.sibling_type(parent, name).is_some()
        {
            return Err(OutOfReach);
        }
        let first = self.looked_up(first, name);
        let is_alike = |other| match (first, other) {
            (Matched::Element(first), Matched::Element(other)) => self.model.are_alike(first, other),
            _ => first == other,
        };
        if matches.map(|other| self.looked_up(other, name)).all(is_alike) { Ok(Some(first)) } else { Err(OutOfReach) }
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
            let ancestors = |above| ancestry.iter().find(|&&(node, _)| node == above).map(|&(_, typed)| typed);
            assignment =
                matched.map_or(Assignment::Skipped, |matched| self.assignment(tree, step, matched, &ancestors));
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

    /// Whether an element of this type can only be validated together with all its children: it has an assertion, or
    /// children that give it IDs.
    pub(super) fn needs_children(&self, type_id: TypeId) -> bool {
        !self.model[type_id].assertions.is_empty()
            || (self.model.has_id_elements
                && self.automaton(type_id).elements().any(|(_, id)| self.model.may_be_id(id)))
    }

    /// Whether the element [needs its children](Self::needs_children), or an identity constraint selects it and has a
    /// field among them.
    pub(crate) fn must_stay_whole(&self, tree: &Tree, node: NodeId) -> bool {
        if !self.model.needs_types() {
            return false;
        }
        let Ok((Assignment::Typed(typed), ancestry)) = self.locate(tree, node) else { return false };
        self.needs_children(typed.type_id)
            || ancestry.iter().any(|&(scope, typed)| {
                let mut identities =
                    self.model.identities_of(typed.element).map(|at| &self.model.identities[at as usize]);
                identities.any(|identity| identity.reads_content() && identity.selector.selects(tree, scope, node))
            })
    }
}

//! Follows location paths over an [`Outline`], and says which step leads nowhere.
//!
//! When in doubt it assumes that a node is reachable, so a path is refused only if it certainly cannot match.

use super::outline::{DOCUMENT, Outline};
use crate::model::wording::{listed, suggestion};
use crate::model::{Name, NodeKind, Symbol, XSI_NAMESPACE};
use crate::validate::xsd::Child;
use crate::xpath::{Axis, LocationPath, NodeTest, PathStart, PathStep, Space};

/// The nodes that a path can have led to.
#[derive(Debug, Clone, Default)]
pub(super) struct Places {
    pub elements: Vec<usize>,
    /// The elements whose attributes or text it can have led to.
    pub leaves_of: Vec<usize>,
    /// It can also have led where the XSD says nothing.
    pub is_open: bool,
}

impl Places {
    pub(super) const UNKNOWN: Self = Self { elements: Vec::new(), leaves_of: Vec::new(), is_open: true };

    pub(super) fn of(elements: Vec<usize>) -> Self {
        Self { elements, ..Self::default() }
    }

    /// Whether the XSD declares one of them.
    pub(super) fn are_declared(&self) -> bool {
        !self.elements.is_empty() || !self.leaves_of.is_empty()
    }

    pub(super) fn add(&mut self, other: Self) {
        self.is_open |= other.is_open;
        for (own, more) in [(&mut self.elements, other.elements), (&mut self.leaves_of, other.leaves_of)] {
            own.extend(more);
            own.sort_unstable();
            own.dedup();
        }
    }
}

impl Outline<'_> {
    /// Where the path leads from `context`, or why it or a path nested in it leads nowhere.
    pub(super) fn follow(&self, path: &LocationPath, context: &Places) -> Result<Places, String> {
        let mut places = match path.start {
            PathStart::Context => context.clone(),
            PathStart::Root => Places::of(vec![DOCUMENT]),
            PathStart::Unknown => Places::UNKNOWN,
        };
        for step in &path.steps {
            places = self.take(step, &places)?;
        }
        Ok(places)
    }

    pub(super) fn take(&self, step: &PathStep, from: &Places) -> Result<Places, String> {
        let test = self.resolved(step.test)?;
        let mut reached = Places { is_open: from.is_open, ..Places::default() };
        reached.add(self.along(step.axis, test, from));
        if !reached.is_open && !reached.are_declared() {
            match test.local {
                Some(local) => return Err(self.refusal(step.axis, local, from)),
                None => reached.is_open = true,
            }
        }
        step.nested.iter().try_for_each(|nested| self.follow(nested, &reached).map(drop))?;
        Ok(reached)
    }

    pub(super) fn resolved(&self, test: NodeTest) -> Result<NodeTest, String> {
        let Space::OfRootPrefix(prefix) = test.space else { return Ok(test) };
        let space = match self.prefixes.iter().find(|declared| declared.prefix() == prefix) {
            Some(declared) => Space::Exactly(declared.namespace()),
            None if self.prefixes.is_empty() => Space::Any,
            None => return Err(super::prefixes::problem(prefix)),
        };
        Ok(NodeTest { space, ..test })
    }

    fn along(&self, axis: Axis, test: NodeTest, from: &Places) -> Places {
        let parents = || {
            let of_elements = from.elements.iter().flat_map(|&element| &self.elements[element].parents);
            of_elements.chain(&from.leaves_of).copied().collect::<Vec<_>>()
        };
        let below = |tops: &[usize]| self.children(&self.closure(tops, |element| &element.children), test);
        let above = || self.named(self.closure(&parents(), |element| &element.parents), test);
        let mut places = match axis {
            _ if test.kind == Some(NodeKind::Document) => return Places::UNKNOWN,
            Axis::Attribute => self.attributes(&from.elements, test),
            Axis::Child => self.children(&from.elements, test),
            Axis::Descendant | Axis::DescendantOrSelf => below(&from.elements),
            Axis::Parent => self.named(parents(), test),
            Axis::Ancestor | Axis::AncestorOrSelf => above(),
            Axis::FollowingSibling | Axis::PrecedingSibling => self.children(&parents(), test),
            Axis::Following | Axis::Preceding => below(&[DOCUMENT]),
            Axis::Itself => Places::default(),
        };
        if matches!(axis, Axis::Itself | Axis::DescendantOrSelf | Axis::AncestorOrSelf) {
            let leaves_of = if test.kind == Some(NodeKind::Element) { Vec::new() } else { from.leaves_of.clone() };
            places.add(Places { leaves_of, ..self.named(from.elements.clone(), test) });
        }
        places
    }

    /// Whether `child` passes the test as a child of `parent`.
    pub(super) fn passes(&self, child: usize, parent: usize, test: NodeTest) -> bool {
        let name = self.elements[child].name;
        let inherits =
            parent == DOCUMENT || [Symbol::EMPTY, self.elements[parent].name.namespace()].contains(&name.namespace());
        matches!(test.kind, None | Some(NodeKind::Element))
            && has_name(name, test)
            && (inherits || test.space != Space::Inherited)
    }

    fn named(&self, mut elements: Vec<usize>, test: NodeTest) -> Places {
        elements.retain(|&element| has_name(self.elements[element].name, test));
        Places::of(elements)
    }

    fn children(&self, parents: &[usize], test: NodeTest) -> Places {
        let passing = |&parent: &usize| {
            self.elements[parent].children.iter().copied().filter(move |&child| self.passes(child, parent, test))
        };
        Places {
            elements: parents.iter().flat_map(passing).collect(),
            leaves_of: if test.kind == Some(NodeKind::Element) { Vec::new() } else { parents.to_vec() },
            is_open: parents.iter().any(|&parent| self.wildcard_takes(parent, test)),
        }
    }

    fn wildcard_takes(&self, parent: usize, test: NodeTest) -> bool {
        let element = &self.elements[parent];
        let (local, namespaces) = match (test.local, test.space) {
            _ if !element.has_wildcard() => return false,
            (Some(local), Space::Exactly(namespace)) => (local, [namespace; 2]),
            (Some(local), Space::Inherited) => (local, [element.name.namespace(), Symbol::EMPTY]),
            _ => return true,
        };
        namespaces.into_iter().map(|namespace| Name::of_data(namespace.as_str(), "", local.as_str())).any(|name| {
            let is_declared = element.children.iter().any(|&child| self.elements[child].name.is(name));
            !is_declared && element.variants.iter().any(|variant| !matches!(variant.child(name), Child::Forbidden))
        })
    }

    fn attributes(&self, owners: &[usize], test: NodeTest) -> Places {
        // Any element can have `xsi:type` and its like.
        let may_be_xsi = test.space == Space::Exactly(Symbol::new(XSI_NAMESPACE))
            || (test.space == Space::Any && test.local.is_none_or(|local| XSI_ATTRIBUTES.contains(&local.as_str())));
        let declares =
            |&owner: &usize| may_be_xsi || self.elements[owner].attributes().any(|name| has_name(name, test));
        let leaves_of: Vec<usize> = owners.iter().copied().filter(declares).collect();
        let mut variants = owners.iter().flat_map(|&owner| &self.elements[owner].variants);
        let is_open = variants.any(|variant| match (test.local, test.space) {
            (Some(local), Space::Exactly(namespace)) => {
                variant.attribute_wildcard_takes(Name::of_data(namespace.as_str(), "", local.as_str()))
            }
            _ => variant.has_attribute_wildcard(),
        });
        Places { elements: Vec::new(), leaves_of, is_open }
    }

    #[cold]
    fn refusal(&self, axis: Axis, local: Symbol, from: &Places) -> String {
        let wanted = if axis == Axis::Attribute { format!("@{local}") } else { local.to_string() };
        let any_element = NodeTest { kind: Some(NodeKind::Element), ..NodeTest::ANY };
        let near_axis = if axis == Axis::Attribute { Axis::Child } else { axis };
        let mut near: Vec<(String, Name)> = Vec::new();
        let elements = self
            .along(near_axis, any_element, from)
            .elements
            .into_iter()
            .map(|element| ("", self.elements[element].name));
        let owners = from.elements.iter().filter(|_| near_axis == Axis::Child);
        for (mark, name) in
            owners.flat_map(|&owner| self.elements[owner].attributes()).map(|name| ("@", name)).chain(elements)
        {
            let spelled = format!("{mark}{}", name.local());
            if !near.iter().any(|(known, _)| *known == spelled) {
                near.push((spelled, name));
            }
        }
        if let Some((_, name)) = near.iter().find(|(spelled, _)| *spelled == wanted) {
            return match name.namespace().as_str() {
                "" => format!("the XSD has {wanted} in no namespace; write it without a prefix"),
                namespace => format!(
                    "the XSD has {wanted} in the namespace {namespace}; give that a prefix under namespaces: and use it"
                ),
            };
        }
        let mut owners: Vec<&str> =
            from.elements.iter().map(|&owner| self.elements[owner].name.local().as_str()).collect();
        owners.dedup();
        let place = match (near_axis, owners.as_slice()) {
            (_, []) => "in an attribute or in text".to_owned(),
            (Axis::Child, [""]) => "as its root".to_owned(),
            (_, ["", ..]) => "anywhere".to_owned(),
            (Axis::Child | Axis::Descendant | Axis::DescendantOrSelf, _) => format!("in {}", listed(owners)),
            _ => format!("on that axis from {}", listed(owners)),
        };
        let same_local = near.iter().find(|(_, name)| name.local() == local).map(|(spelled, _)| spelled.clone());
        let elsewhere = same_local.or_else(|| self.deeper(local, from).filter(|_| axis == Axis::Child));
        let hint = match elsewhere {
            Some(path) => format!("; did you mean \"{path}\"?"),
            None => suggestion(&wanted, "it has", near.iter().map(|(spelled, _)| spelled.as_str())),
        };
        format!("the XSD has no {wanted} {place}{hint}")
    }

    /// The shortest path down to an element of this name.
    fn deeper(&self, local: Symbol, from: &Places) -> Option<String> {
        let reached = self.closure(&from.elements, |element| &element.children);
        let mut at =
            *reached.iter().skip(from.elements.len()).find(|&&element| self.elements[element].name.local() == local)?;
        let mut names = Vec::new();
        while !from.elements.contains(&at) {
            names.insert(0, self.elements[at].name.local().as_str());
            at = *reached.iter().find(|parent| self.elements[at].parents.contains(parent))?;
        }
        Some(names.join("/"))
    }
}

const XSI_ATTRIBUTES: [&str; 4] = ["type", "nil", "schemaLocation", "noNamespaceSchemaLocation"];

pub(super) fn has_name(name: Name, test: NodeTest) -> bool {
    test.local.is_none_or(|local| local == name.local())
        && !matches!(test.space, Space::Exactly(wanted) if wanted != name.namespace())
}

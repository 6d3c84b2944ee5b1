//! The elements that an XSD allows under one root, as a graph of which can hold which.

use hashbrown::HashMap;

use crate::model::Name;
use crate::validate::xsd::Declaration;

/// The position of the document node. That of the root element is next.
pub(super) const DOCUMENT: usize = 0;
pub(super) const ROOT: usize = 1;

pub(super) struct Outline<'s> {
    pub elements: Vec<Element<'s>>,
    /// The namespace declarations on the root element; none if they are not known.
    pub prefixes: &'s [Name],
}

pub(super) struct Element<'s> {
    pub name: Name,
    /// With each type that `xsi:type` could give it.
    pub variants: Vec<Declaration<'s>>,
    pub children: Vec<usize>,
    pub parents: Vec<usize>,
}

impl<'s> Element<'s> {
    fn new(declaration: Declaration<'s>, parent: usize) -> Self {
        Self {
            name: declaration.name(),
            variants: declaration.variants().collect(),
            children: Vec::new(),
            parents: vec![parent],
        }
    }

    pub(super) fn has_wildcard(&self) -> bool {
        self.variants.iter().any(|variant| variant.has_wildcard())
    }

    pub(super) fn attributes(&self) -> impl Iterator<Item = Name> {
        self.variants.iter().flat_map(|variant| variant.attributes()).map(|attribute| attribute.name)
    }
}

impl<'s> Outline<'s> {
    pub(super) fn new(root: Declaration<'s>, prefixes: &'s [Name]) -> Self {
        let document = Element { name: Name::NONE, variants: Vec::new(), children: vec![ROOT], parents: Vec::new() };
        let mut elements = vec![document, Element::new(root, DOCUMENT)];
        let mut positions: HashMap<_, _> = HashMap::from([(root.identity(), ROOT)]);
        let mut parent = ROOT;
        while parent < elements.len() {
            let declared: Vec<_> = elements[parent].variants.iter().flat_map(|variant| variant.children()).collect();
            for declaration in declared {
                let child = *positions.entry(declaration.identity()).or_insert(elements.len());
                match elements.get_mut(child) {
                    Some(known) if known.parents.last() == Some(&parent) => continue,
                    Some(known) => known.parents.push(parent),
                    None => elements.push(Element::new(declaration, parent)),
                }
                elements[parent].children.push(child);
            }
            parent += 1;
        }
        Self { elements, prefixes }
    }

    /// Those of `from` and all that `next` leads to from them, nearest first.
    pub(super) fn closure(&self, from: &[usize], next: impl for<'e> Fn(&'e Element<'s>) -> &'e [usize]) -> Vec<usize> {
        let mut is_seen = vec![false; self.elements.len()];
        let mut is_new = |&element: &usize| !std::mem::replace(&mut is_seen[element], true);
        let (mut reached, mut done): (Vec<usize>, _) = (from.iter().copied().filter(&mut is_new).collect(), 0);
        while let Some(&element) = reached.get(done) {
            reached.extend(next(&self.elements[element]).iter().copied().filter(&mut is_new));
            done += 1;
        }
        reached
    }
}

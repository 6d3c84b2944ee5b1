//! What is known of the elements in the inputs. Each shape becomes a type of the XSD.

use hashbrown::HashMap;

use super::values::ValueType;
use crate::model::{Name, Symbol};
use crate::scaffold::order::Successions;

pub(super) type ShapeId = usize;

/// The namespaces that the XSD describes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Coverage {
    RootNamespace,
    AllNamespaces,
}

#[derive(Default)]
pub(super) struct Shapes {
    /// The first shape is that of the first root element.
    pub list: Vec<Shape>,
    /// The attributes that appear on elements of another namespace.
    pub global_attributes: Vec<(Name, ValueType)>,
    /// The first prefix that the inputs have for each namespace.
    pub prefixes: HashMap<Symbol, Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// A root, or an element inside one of another namespace.
    Global,
    /// An element, wherever its parent has this local name.
    Local { parent: Symbol },
    /// A type that `xsi:type` names.
    Type,
}

pub(super) struct Shape {
    pub name: Name,
    pub role: Role,
    /// The namespace of the XSD that defines it.
    pub target_namespace: Symbol,
    pub count: u64,
    /// How many of the counted elements are nil.
    pub nil_count: u64,
    pub is_nillable: bool,
    pub attributes: Vec<Attribute>,
    /// The namespaces of attributes that pass unchecked.
    pub foreign_attributes: Vec<Symbol>,
    pub members: Vec<Member>,
    pub successions: Successions,
    /// The type of the text, in the elements that have no children.
    pub value: ValueType,
    /// Whether any text is more than white space.
    pub has_words: bool,
    /// Whether there is any text at all.
    pub has_text: bool,
    /// Some of the elements name their type with `xsi:type`, and are not counted here.
    pub has_xsi_type: bool,
    /// No declaration would let all of the elements pass.
    pub is_undeclarable: bool,
}

pub(super) struct Attribute {
    pub name: Name,
    pub count: u64,
    pub value: ValueType,
}

/// The children of one name.
pub(super) struct Member {
    pub kind: MemberKind,
    /// How many of the parents have one.
    pub parents: u64,
    pub repeats: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum MemberKind {
    Element(ShapeId),
    /// All the children in a namespace that the XSD does not describe.
    Foreign(Symbol),
}

impl Shapes {
    pub(super) fn add(&mut self, name: Name, role: Role, target_namespace: Symbol) -> ShapeId {
        self.list.push(Shape {
            name,
            role,
            target_namespace,
            count: 0,
            nil_count: 0,
            is_nillable: false,
            attributes: Vec::new(),
            foreign_attributes: Vec::new(),
            members: Vec::new(),
            successions: Successions::default(),
            value: ValueType::Unseen,
            has_words: false,
            has_text: false,
            has_xsi_type: false,
            is_undeclarable: false,
        });
        self.list.len() - 1
    }

    /// An element that picks its type is declared with anyType, under which whatever has a global declaration is held
    /// to it. Marks the elements for which that could refuse an input.
    pub(super) fn mark_unsafe_any_types(&mut self) {
        let expanded = |shape: &Shape| (shape.name.namespace(), shape.name.local());
        let globals = self.list.iter().filter(|shape| shape.role == Role::Global);
        let globals: hashbrown::HashSet<_> = globals.map(expanded).collect();
        let mut parents = vec![Vec::new(); self.list.len()];
        let mut at_risk = Vec::new();
        for (id, shape) in self.list.iter().enumerate() {
            for member in &shape.members {
                match member.kind {
                    MemberKind::Element(child) if self.list[child].role == Role::Global => {}
                    MemberKind::Element(child)
                        if !globals.contains(&expanded(&self.list[child])) && !self.list[child].is_undeclarable =>
                    {
                        parents[child].push(id);
                    }
                    _ => at_risk.push(id),
                }
            }
        }
        while let Some(id) = at_risk.pop() {
            let shape = &mut self.list[id];
            shape.is_undeclarable |= shape.has_xsi_type;
            at_risk.append(&mut parents[id]);
        }
    }
}

impl Shape {
    pub(super) fn always_has(&self, member: &Member) -> bool {
        member.parents > 0 && member.parents >= self.count - self.nil_count
    }
}

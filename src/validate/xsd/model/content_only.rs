//! Builds a model that has content models and nothing else, for a DTD.

use super::{Element, ElementId, Model, Particle, Type, TypeId};
use crate::model::Name;

impl Model {
    /// The element of this name, which is added when it is first asked for.
    pub(in crate::validate::xsd) fn element_named(&mut self, name: Name) -> ElementId {
        *self.global_elements.entry(super::expanded(name)).or_insert_with(|| {
            self.elements.push(Element {
                name,
                type_id: TypeId::ANY,
                global_in: None,
                is_nillable: false,
                is_abstract: false,
                preset: None,
                may_be_selected: false,
                identities: 0..0,
                substitutes: Vec::new(),
                heads: Vec::new(),
                alternatives: Vec::new(),
                blocked: Default::default(),
            });
            ElementId(self.elements.len() as u32 - 1)
        })
    }

    pub(in crate::validate::xsd) fn add_content(&mut self, particle: Option<Particle>, is_mixed: bool) -> TypeId {
        self.types.push(Type { particle, is_mixed, ..Type::default() });
        TypeId(self.types.len() as u32 - 1)
    }
}

//! Tells the expressions of YAML rules which nodes the XSD makes numbers, dates or booleans.

use std::sync::Arc;

use crate::input::table::ColumnType;
use crate::model::ValueKind;
use crate::model::{NodeId, Tree};
use crate::validate::xsd::Schemas;
use crate::xpath::{Type, ValueTypes};

#[derive(Default)]
pub(super) struct XsdTypes(pub Option<Arc<Schemas>>);

impl ValueTypes for XsdTypes {
    fn of_node(&self, tree: &Tree, node: NodeId) -> Option<Type> {
        let schemas = self.0.as_ref()?;
        let schema = schemas.for_root(tree.name(tree.root_element()?), &[], None).ok();
        let kind = schema.or_else(|| schemas.for_typed_root(tree, None))?.kind_of_value(tree, node);
        (kind != ValueKind::Text).then(|| ColumnType::from(kind).atomic_type())
    }
}

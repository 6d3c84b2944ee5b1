//! What a schema says about the kind of a value.

/// The kinds of value whose spelling in a table can differ from that in XML.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ValueKind {
    /// Text, lists, unions, and every type that is not listed here.
    Text,
    Integer,
    Decimal,
    Float,
    Boolean,
    Date,
    DateTime,
    Time,
}

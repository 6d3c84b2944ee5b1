//! The type that a schema gives the values of a column.

use crate::model::ValueKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct DeclaredType {
    pub kind: ValueKind,
    /// The most digits before the point, if the schema says. For integers it is set only if 64 bits are too few.
    pub whole_digits: Option<u32>,
    /// The most digits after the point, if the schema says.
    pub places: Option<u32>,
}

impl DeclaredType {
    pub(crate) const TEXT: Self = Self::of(ValueKind::Text);

    pub(crate) const fn of(kind: ValueKind) -> Self {
        Self { kind, whole_digits: None, places: if matches!(kind, ValueKind::Integer) { Some(0) } else { None } }
    }

    /// The type that has the values of both.
    pub(crate) fn or(self, other: Self) -> Self {
        let most = |one: Option<u32>, other: Option<u32>| Some(one?.max(other?));
        let places = most(self.places, other.places);
        match (self.kind, other.kind) {
            (ValueKind::Integer, ValueKind::Integer) => {
                Self { whole_digits: self.whole_digits.max(other.whole_digits), ..self }
            }
            (ValueKind::Integer | ValueKind::Decimal, ValueKind::Integer | ValueKind::Decimal) => {
                Self { kind: ValueKind::Decimal, whole_digits: most(self.whole_digits, other.whole_digits), places }
            }
            (one, other) if one == other => self,
            _ if self.is_number() && other.is_number() => Self::of(ValueKind::Float),
            _ => Self::TEXT,
        }
    }

    pub(crate) fn is_number(self) -> bool {
        matches!(self.kind, ValueKind::Integer | ValueKind::Decimal | ValueKind::Float)
    }
}

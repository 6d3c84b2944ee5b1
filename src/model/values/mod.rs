//! Finds the type of column that holds some values unchanged, for outputs whose columns have types.

mod decimal;
mod declared;
mod moment;
mod profile;

pub(crate) use decimal::Decimal;
pub(crate) use declared::DeclaredType;
pub(crate) use moment::IsoMoment;
pub(crate) use profile::{Capacity, ColumnProfile, StoredType, truth_of};

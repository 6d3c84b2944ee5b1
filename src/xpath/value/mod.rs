//! The values of expressions, and the conversions between them. Nothing here knows the syntax.

mod binary;
pub(crate) mod calendar;
mod cast;
mod compare;
pub(super) mod decimal;
mod duration;
mod equality;
mod item;
mod moment;
mod near_value;
mod number;
mod order;
mod quantity;
mod reading;
mod rounding;
mod search_key;
mod semantics;
mod sort;
mod text;
mod types;

pub(super) use compare::{Comparison, Relation};
pub(super) use duration::Duration;
pub(super) use equality::ValueKey;
pub(crate) use item::Item;
pub(super) use moment::Civil;
pub(crate) use moment::Moment;
pub(crate) use number::{Number, Operator};
pub(super) use reading::Reading;
pub(crate) use reading::{is_near_value, may_be_value};
pub(super) use rounding::Rounding;
pub(super) use search_key::{Class, Key, Scale};
pub(super) use semantics::Semantics;
pub(super) use text::{Text, collapse, is_space, split_qname, trim};
pub(crate) use text::{is_name_char, is_name_start, is_ncname};
pub(crate) use types::Type;

//! XPath 2.0, with a little of 3.0, compiled against the record tree or against the columns of rows.
//!
//! Every name is resolved when an expression is compiled, so an unknown one never reaches the data. An answer is
//! never made up from part of a document: what would look into a placeholder gives [`EvalError::OutOfReach`].
//! `docs/expressions.md` describes the language and how [`Dialect::Gate`] differs from the standard.

mod analysis;
mod builder;
mod choice;
mod column_names;
mod compile;
mod context;
mod demand;
mod downward_path;
mod error;
mod eval;
mod expression;
mod functions;
mod index;
mod library;
mod limits;
mod outline;
mod partial;
mod pattern;
mod provenance;

mod session;
mod syntax;
#[cfg(test)]
mod tests;
mod text_template;
mod total;

mod value;
mod values;

pub(crate) use builder::{Builder, Code};
pub(crate) use choice::TextIn;
pub(crate) use column_names::column_names;
pub(crate) use context::{
    Annotations, Column, ColumnUse, Dialect, Env, FileReader, Focus, Host, InSchema, Now, RowsVersion, Scope,
    StaticContext, ValueTypes, Variable,
};
pub(crate) use demand::{
    Alternatives, Demand, Demands, EarlierText, Form, InNumber, ListUse, Order, TextCheck, TextTest,
};
pub(crate) use downward_path::{DeadEnd, DownwardPath, Portion};
pub(crate) use error::{EvalError, Failure, SyntaxError, unless_failed};
pub(crate) use eval::{RowCache, Subject};
pub(crate) use expression::{Direction, Expression, are_equal, cast, misordered, order, sort, typed_atom};
pub(crate) use library::{Declarations, Declared, Key, Library};
pub(crate) use outline::{LocationPath, PathStart, PathStep};
pub(crate) use partial::PartialAggregate;
pub(crate) use pattern::Pattern;
pub(crate) use provenance::Provenance;
pub(crate) use session::Session;
pub(crate) use syntax::{Axis, NodeTest, Space};
pub(crate) use text_template::{TextPart, TextTemplate};
pub(crate) use total::Total;
pub(crate) use value::{
    Item, Moment, Number, Operator, Type, calendar, is_name_char, is_name_start, is_ncname, is_near_value, may_be_value,
};

//! The types that a value may have when the XSD allows more than one.

use std::fmt::Debug;
use std::sync::Arc;

use crate::xpath::value::Type;

/// The types that a value can have where no single type is required: in a union or a list, or under an `xsi:type` that
/// the data picks. They do not give its column a type, since some of the cells may rightly be words.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Alternatives {
    /// [`Type::String`] is among them if the items of a list can be words.
    pub kinds: Vec<Type>,
    pub list: ListUse,
    pub earlier_texts: Vec<EarlierText>,
}

/// Tests whether a type accepts a text. It keeps its compiled patterns between calls.
pub(crate) type TextTest = Box<dyn FnMut(&str) -> bool>;

/// A type of the schema whose values have only one spelling.
pub(crate) trait TextCheck: Debug + Send + Sync {
    fn test(&self) -> TextTest;
}

/// A type of text that a union tries before one of its other types.
#[derive(Debug, Clone)]
pub(crate) struct EarlierText {
    pub before: Type,
    pub check: Arc<dyn TextCheck>,
}

impl PartialEq for EarlierText {
    fn eq(&self, other: &Self) -> bool {
        self.before == other.before && Arc::ptr_eq(&self.check, &other.check)
    }
}

impl Eq for EarlierText {}

/// How a value is used in an XSD list.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum ListUse {
    #[default]
    None,
    /// The value is a whole list.
    Whole,
    /// It is joined with other values to make one.
    Part,
}

impl Alternatives {
    pub(crate) fn merge(&mut self, other: &Self) {
        for &kind in &other.kinds {
            if !self.kinds.contains(&kind) {
                self.kinds.push(kind);
            }
        }
        for text in &other.earlier_texts {
            if !self.earlier_texts.contains(text) {
                self.earlier_texts.push(text.clone());
            }
        }
        self.list = self.list.max(other.list);
    }
}

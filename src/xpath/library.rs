//! What a set of rules declares for its expressions: variables, functions, keys and further documents.
//!
//! Each is known by its number, so they can refer to one another in any order. A [`Session`](super::Session) holds
//! their values for one document.

use super::syntax::Op;
use super::{Expression, Pattern};
use crate::model::{Name, Symbol, Tree};

#[derive(Debug, Default)]
pub(crate) struct Library {
    /// An entry is `None` between the declaration of the variable and the compilation of its value.
    pub variables: Vec<Option<Expression>>,
    /// Their arguments are their outermost local variables.
    pub functions: Vec<Expression>,
    /// A key may have several definitions.
    pub keys: Vec<Vec<Key>>,
    pub documents: Vec<Tree>,
}

/// A reference to a variable of the library.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Declared {
    pub number: usize,
    /// It is worked out on the node that the rule is running on, and not once on the document.
    pub of_current: bool,
    /// Its value is an [`Expression::is_sideways_path`], which a search follows without evaluating the variable.
    pub is_sideways_path: bool,
}

/// An index of nodes by value.
#[derive(Debug)]
pub(crate) struct Key {
    pub nodes: Pattern,
    pub values: Expression,
    /// As in XSLT 1.0, values of any type are looked up by their text.
    pub is_textual: bool,
}

/// Resolves names to their numbers in a library at compile time. An `Err` is the whole message.
pub(crate) trait Declarations {
    fn library(&self) -> &Library;

    fn variable(&self, name: &str) -> Result<Declared, String>;

    fn function(&self, name: Name, arguments: usize) -> Result<usize, String>;

    fn key(&self, name: &str) -> Result<usize, String>;

    /// Reads the document into the library, unless it is there.
    fn document(&mut self, reference: &str) -> Result<usize, String>;

    /// For `doc-available()`. It fails where the answer would be a guess.
    fn has_document(&mut self, reference: &str) -> Result<bool, String> {
        Ok(self.document(reference).is_ok())
    }
}

impl Library {
    /// Whether any of its definitions may read the value of a node that has one of these local names.
    pub(crate) fn may_read(&self, names: &[Symbol]) -> bool {
        !self.keys.is_empty() || self.variables.iter().flatten().chain(&self.functions).any(|own| own.may_read(names))
    }

    /// The value of a variable that needs no data.
    pub(super) fn constant(&self, variable: Declared) -> Option<Op> {
        let op = &self.variables[variable.number].as_ref()?.root.op;
        matches!(op, Op::Literal(_) | Op::Constant(_) | Op::Document(_)).then(|| op.clone())
    }
}

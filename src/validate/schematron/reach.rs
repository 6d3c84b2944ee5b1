//! Holds back the mistakes in variables, functions and keys until it is known that an active rule reaches them.
//!
//! Publishers share one library among several schemas and phases, so much of it is never called.

use std::cell::RefCell;

use hashbrown::HashMap;

use crate::error::Error;

/// Something that an expression can refer to, by its number in the library.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Declaration {
    Variable(usize),
    Function(usize),
    Key(usize),
    /// The one without a name, which `format-number()` would use.
    DecimalFormat,
}

#[derive(Default)]
pub(super) struct References {
    /// What the declaration that is being compiled refers to, or else what the rules do.
    current: RefCell<Vec<Declaration>>,
    definitions: HashMap<Declaration, Definition>,
}

#[derive(Default)]
struct Definition {
    references: Vec<Declaration>,
    mistake: Option<Error>,
}

impl References {
    pub(super) fn add(&self, declaration: Declaration) {
        self.current.borrow_mut().push(declaration);
    }

    /// Starts on a declaration. The result is for [`Self::end`].
    pub(super) fn begin(&self) -> usize {
        self.current.borrow().len()
    }

    /// Gives the declaration all references since `begin`, and keeps its mistake if it has one.
    pub(super) fn end<T>(&mut self, declaration: Declaration, begin: usize, compiled: Result<T, Error>) -> Option<T> {
        self.definitions.entry(declaration).or_default().references.extend(self.current.get_mut().drain(begin..));
        compiled.map_err(|mistake| self.hold(declaration, mistake)).ok()
    }

    pub(super) fn hold(&mut self, declaration: Declaration, mistake: Error) {
        self.definitions.entry(declaration).or_default().mistake.get_or_insert(mistake);
    }

    /// Fails with the mistake of a declaration that the rules reach, directly or through others.
    pub(super) fn ensure_reached_are_sound(mut self) -> Result<(), Error> {
        let mut pending = self.current.into_inner();
        pending.reverse();
        while let Some(declaration) = pending.pop() {
            let Some(Definition { references, mistake }) = self.definitions.remove(&declaration) else { continue };
            if let Some(mistake) = mistake {
                return Err(mistake);
            }
            pending.extend(references.into_iter().rev());
        }
        Ok(())
    }
}

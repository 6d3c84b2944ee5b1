//! Frees the names that the parser and expressions have made from data, once their run or their message is over.

use crate::model::{NameScope, Released};

/// Calls `work`, and then frees the names from data that only it has asked for on this thread.
///
/// Neither its result nor anything that it changes may keep such a name, or a text borrowed from one. The compiler
/// cannot check that, so call it only around a whole run or a whole message, whose results own their text.
pub(crate) fn with_name_scope<T>(work: impl FnOnce() -> T) -> T {
    let scope = NameScope::open();
    let result = work();
    let Released { symbols, names } = scope.close();
    // SAFETY: each pointer is that of a leaked box, which the table gives out once and has forgotten. No other scope
    // has asked for it. The trees, notes and workers of `work` are gone, and what outlives it keeps only permanent
    // names, as `model::name` demands.
    unsafe {
        for name in names {
            drop(Box::from_raw(name));
        }
        for symbol in symbols {
            drop(Box::from_raw(symbol));
        }
    }
    result
}

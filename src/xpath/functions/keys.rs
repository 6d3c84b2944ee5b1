//! The functions that normalize the sort keys and group keys of a template's loops. Expressions cannot call them by
//! name.

use super::Function;
use super::ResultKind::Atomic;
use crate::xpath::Item;
use crate::xpath::value::Text;

/// Each item as the value that it is sorted by.
pub(in crate::xpath) const SORT_KEY: Function = Function::many("sort-key", 1, 1, Atomic, |call, out| {
    call.items.iter().try_for_each(|item| call.semantics.sort_key(item).map(|key| out.push(key)))
});

/// Each item as a text that is the same for items that `=` finds equal.
pub(in crate::xpath) const GROUP_KEY: Function = Function::many("group-key", 1, 1, Atomic, |call, out| {
    out.extend(call.items.iter().map(|item| match call.semantics.value_key(item) {
        Some(key) => {
            let mut text = String::new();
            key.write(&mut text);
            Item::Untyped(Text::copied(&text, item.origin(call.semantics.tree)))
        }
        None => item.clone(),
    }));
    Ok(())
});

//! Empty vectors that each thread keeps, so that an evaluation need not allocate one.

use std::cell::Cell;

use crate::xpath::Item;

/// A larger vector is freed.
const KEPT_ITEMS: usize = 4096;

thread_local! {
    /// One for the stack, and one for a function's result or a total.
    static SPARE: [Cell<Vec<Item<'static>>>; 2] = const { [Cell::new(Vec::new()), Cell::new(Vec::new())] };
    static LENT: Cell<usize> = const { Cell::new(0) };
}

pub(in crate::xpath) struct Buffer;

impl Buffer {
    #[inline]
    pub(in crate::xpath) fn lend<'a, T>(borrower: impl FnOnce(&mut Vec<Item<'a>>) -> T) -> T {
        let lent = LENT.replace(LENT.get() + 1);
        let mut items: Vec<Item<'a>> = SPARE.with(|spare| spare[lent % 2].take());
        let result = borrower(&mut items);
        LENT.set(lent);
        if items.capacity() <= KEPT_ITEMS {
            items.clear();
            // Collecting an empty vector in place keeps its memory and gives its items another lifetime.
            let emptied = items.into_iter().map(|_| Item::Boolean(false)).collect();
            SPARE.with(|spare| spare[lent % 2].set(emptied));
        }
        result
    }
}

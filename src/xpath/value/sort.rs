//! Sorts many items by [`Semantics::sort_order`]. A short sort prefix is computed once for each item and stored beside
//! its position, so that most comparisons need not read the items.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::decimal::{self, NotDecimal};
use super::{Item, Semantics};

const PREFIX_BYTES: usize = 18;

/// The start of an item's sort key. If two prefixes differ, they are in the order of their items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Prefix {
    Blank,
    Number(Decimal),
    /// The first bytes, and the length as far as one more than those.
    Text([u8; PREFIX_BYTES], u8),
    /// An instant, or a number in the smallest unit that any has. It is in two halves, which pack closer.
    Whole(i64, u64),
    Unknown,
}

impl Prefix {
    fn whole(number: i128) -> Self {
        Self::Whole((number >> 64) as i64, number as u64)
    }

    fn of_text(text: &str) -> Self {
        let (mut first, length) = ([0; PREFIX_BYTES], text.len().min(PREFIX_BYTES));
        first[..length].copy_from_slice(&text.as_bytes()[..length]);
        Self::Text(first, text.len().min(PREFIX_BYTES + 1) as u8)
    }

    fn is_whole_key(self) -> bool {
        match self {
            Self::Text(_, length) => usize::from(length) <= PREFIX_BYTES,
            Self::Unknown => false,
            _ => true,
        }
    }
}

impl<'a> Semantics<'a> {
    /// Puts `positions` in the order of their `items`: blanks first, unless it `descends`. Equal ones keep their order.
    pub(crate) fn sort(self, positions: &mut [u32], items: &[Option<Item<'a>>], descends: bool) {
        let item = |position: u32| items[position as usize].as_ref();
        let mut entries: Vec<(Prefix, u32)> = positions.iter().map(|&at| (self.prefix(item(at)), at)).collect();
        let has = |kind: fn(&Prefix) -> bool| entries.iter().any(|(prefix, _)| kind(prefix));
        // The prefixes of instants order them only among instants of the same kind.
        let mut kinds = items.iter().flatten().map(Item::atomic_type);
        let is_mixed = has(|prefix| matches!(prefix, Prefix::Whole(..)))
            && kinds.next().is_some_and(|first| kinds.any(|kind| kind != first));
        if is_mixed || has(|prefix| *prefix == Prefix::Unknown) {
            entries
                .iter_mut()
                .filter(|(prefix, _)| *prefix != Prefix::Blank)
                .for_each(|(prefix, _)| *prefix = Prefix::Unknown);
        }
        make_numbers_whole(&mut entries);
        entries.sort_by(|&(left, a), &(right, b)| {
            let in_full = || self.sort_order(item(a)?, item(b)?).ok();
            let order = left
                .cmp(&right)
                .then_with(|| if left.is_whole_key() { Ordering::Equal } else { in_full().unwrap_or(Ordering::Equal) });
            if descends { order.reverse() } else { order }
        });
        positions.iter_mut().zip(entries).for_each(|(position, (_, sorted))| *position = sorted);
    }

    fn prefix(self, item: Option<&Item<'a>>) -> Prefix {
        match item {
            None => Prefix::Blank,
            Some(Item::Number(number)) => number.comparable_decimal().map_or(Prefix::Unknown, Prefix::Number),
            Some(Item::Moment(moment)) => Prefix::whole(moment.instant(self.zone)),
            Some(Item::String(text, _)) => Prefix::of_text(text),
            Some(Item::Untyped(text)) => match decimal::parse(text) {
                Ok(number) => Prefix::Number(number),
                Err(NotDecimal::Spelling) => Prefix::of_text(text),
                Err(_) => Prefix::Unknown,
            },
            Some(_) => Prefix::Unknown,
        }
    }
}

/// Whole numbers compare several times faster. All stay as they are unless all can be made so.
fn make_numbers_whole(entries: &mut [(Prefix, u32)]) {
    let scale_of = |&(prefix, _): &(Prefix, u32)| match prefix {
        Prefix::Blank => Some(0),
        // With nine more digits, any mantissa still fits.
        Prefix::Number(number) => Some(number.scale()).filter(|&scale| scale <= 9),
        _ => None,
    };
    let Some(scale) = entries.iter().try_fold(0, |most, entry| Some(scale_of(entry)?.max(most))) else { return };
    for (prefix, _) in entries {
        if let Prefix::Number(number) = *prefix {
            *prefix = Prefix::whole(number.mantissa() * 10_i128.pow(scale - number.scale()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Origin, Tree};
    use crate::xpath::value::Type;
    use crate::xpath::{Dialect, Env, Now};

    #[test]
    fn heads_give_the_order_of_their_items() {
        let tree = Tree::default();
        let semantics = Semantics::new(&Env::new(&tree, Now::default()), Dialect::Gate);
        let cells = |texts: &'static str| texts.split('|').map(|text| Item::cell(text, Origin::UNKNOWN));
        let typed = |texts, kind| cells(texts).map(move |cell| semantics.cast(&cell, kind).unwrap());
        let long =
            "the same 18 bytes.b|the same 18 bytes.a|the same 18 bytes.|the same 18 bytes|a\0|a|É|1.10|1.1|-3|10|9";
        let days = "2026-03-01|1969-12-31|2026-03-01+14:00|-0001-01-01";
        let pools: [Vec<Item<'_>>; 7] = [
            cells("7|-0.5|-0|0.0|7.000|1.000000001|-79228162514264337593543950335|79228162514264337593543950335")
                .collect(),
            cells("7|0.0000000001|79228162514264337593543950335").collect(),
            cells(long).chain(typed("10|9|a", Type::String)).collect(),
            cells("7|-1234567890123456789012345678901234567890|x|0.5").collect(),
            typed(days, Type::Date).collect(),
            typed("2026-03-01|1969-12-31", Type::Date)
                .chain(typed("10:00:00", Type::Time))
                .chain(cells("n/a|7"))
                .collect(),
            typed("1e3|NaN|-0.5", Type::Double).chain([Item::integer(12)]).collect(),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for (pool, descends) in pools.iter().flat_map(|pool| [(pool, false), (pool, true)]) {
            let items: Vec<_> = (0..200).map(|_| pool.get(random.usize(..=pool.len())).cloned()).collect();
            let (mut found, mut expected): (Vec<u32>, Vec<u32>) = ((0..200).collect(), (0..200).collect());
            semantics.sort(&mut found, &items, descends);
            expected.sort_by(|&a, &b| {
                let order = match (&items[a as usize], &items[b as usize]) {
                    (Some(a), Some(b)) => semantics.sort_order(a, b).unwrap(),
                    (a, b) => a.is_some().cmp(&b.is_some()),
                };
                if descends { order.reverse() } else { order }
            });
            assert_eq!(found, expected);
        }
    }
}

//! Sorts many items by [`Semantics::sort_order`]. The head of each is worked out once and moves with it, so that a
//! comparison seldom has to fetch the items and read them again.

use std::cmp::Ordering;

use rust_decimal::Decimal;

use super::decimal::{self, NotDecimal};
use super::{Item, Semantics};

const HEAD_BYTES: usize = 18;

/// Heads that differ are in the order of their items.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Head {
    Blank,
    Number(Decimal),
    /// The first bytes, and the length as far as one more than those.
    Text([u8; HEAD_BYTES], u8),
    /// An instant, or a number in the smallest unit that any has. It is in two halves, which pack closer.
    Whole(i64, u64),
    Unknown,
}

impl Head {
    fn whole(number: i128) -> Self {
        Self::Whole((number >> 64) as i64, number as u64)
    }

    fn of_text(text: &str) -> Self {
        let (mut first, length) = ([0; HEAD_BYTES], text.len().min(HEAD_BYTES));
        first[..length].copy_from_slice(&text.as_bytes()[..length]);
        Self::Text(first, text.len().min(HEAD_BYTES + 1) as u8)
    }

    fn is_all_of_it(self) -> bool {
        match self {
            Self::Text(_, length) => usize::from(length) <= HEAD_BYTES,
            Self::Unknown => false,
            _ => true,
        }
    }
}

impl<'a> Semantics<'a> {
    /// Puts `positions` in the order of their `items`: blanks first, unless it `descends`. Equal ones keep their order.
    pub(crate) fn sort(self, positions: &mut [u32], items: &[Option<Item<'a>>], descends: bool) {
        let item = |position: u32| items[position as usize].as_ref();
        let mut headed: Vec<(Head, u32)> = positions.iter().map(|&at| (self.head(item(at)), at)).collect();
        let has = |kind: fn(&Head) -> bool| headed.iter().any(|(head, _)| kind(head));
        // Instants have heads that order them only among their own kind.
        let mut kinds = items.iter().flatten().map(Item::atomic_type);
        let is_mixed = has(|head| matches!(head, Head::Whole(..)))
            && kinds.next().is_some_and(|first| kinds.any(|kind| kind != first));
        if is_mixed || has(|head| *head == Head::Unknown) {
            headed.iter_mut().filter(|(head, _)| *head != Head::Blank).for_each(|(head, _)| *head = Head::Unknown);
        }
        make_numbers_whole(&mut headed);
        headed.sort_by(|&(left, a), &(right, b)| {
            let in_full = || self.sort_order(item(a)?, item(b)?).ok();
            let order = left
                .cmp(&right)
                .then_with(|| if left.is_all_of_it() { Ordering::Equal } else { in_full().unwrap_or(Ordering::Equal) });
            if descends { order.reverse() } else { order }
        });
        positions.iter_mut().zip(headed).for_each(|(position, (_, sorted))| *position = sorted);
    }

    fn head(self, item: Option<&Item<'a>>) -> Head {
        match item {
            None => Head::Blank,
            Some(Item::Number(number)) => number.settled().map_or(Head::Unknown, Head::Number),
            Some(Item::Moment(moment)) => Head::whole(moment.instant(self.zone)),
            Some(Item::String(text, _)) => Head::of_text(text),
            Some(Item::Untyped(text)) => match decimal::parse(text) {
                Ok(number) => Head::Number(number),
                Err(NotDecimal::Spelling) => Head::of_text(text),
                Err(_) => Head::Unknown,
            },
            Some(_) => Head::Unknown,
        }
    }
}

/// Whole numbers compare several times faster. All stay as they are unless all can be made so.
fn make_numbers_whole(headed: &mut [(Head, u32)]) {
    let scale_of = |&(head, _): &(Head, u32)| match head {
        Head::Blank => Some(0),
        // With nine more digits, any mantissa still fits.
        Head::Number(number) => Some(number.scale()).filter(|&scale| scale <= 9),
        _ => None,
    };
    let Some(scale) = headed.iter().try_fold(0, |most, entry| Some(scale_of(entry)?.max(most))) else { return };
    for (head, _) in headed {
        if let Head::Number(number) = *head {
            *head = Head::whole(number.mantissa() * 10_i128.pow(scale - number.scale()));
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

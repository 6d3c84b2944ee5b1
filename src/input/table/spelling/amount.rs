//! Takes off what accountants write around a number: a currency sign, brackets, or a minus at the end.

use crate::input::table::first_run::FirstRun;

/// A sign stands before those that it ends with. `¢` is missing, since it changes the value.
const CURRENCY_SIGNS: [&str; 32] = [
    "€", "£", "US$", "AU$", "CA$", "NZ$", "HK$", "MX$", "NT$", "A$", "C$", "R$", "S$", "$", "¥", "￥", "₹", "₽", "₩",
    "₪", "₺", "₴", "₫", "₦", "₱", "฿", "zł", "Kč", "kr.", "kr", "Ft", "CHF",
];
const MINUS_SIGNS: [char; 2] = ['-', '−'];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Minus {
    Leading,
    Trailing,
    Brackets,
}

/// A number that has a currency sign, or a minus that XML does not know.
#[derive(Debug, Clone, Copy)]
pub(super) struct Amount<'a> {
    /// What is left, which need not be a sound number.
    pub unsigned: &'a str,
    pub currency: Option<&'static str>,
    pub minus: Option<Minus>,
}

impl<'a> Amount<'a> {
    /// The marks may nest in any order, as in `-€5`, `€-5`, `(5 €)` and `$(5)`.
    pub(super) fn split(value: &'a str) -> Option<Self> {
        let mut amount = Self { unsigned: value, currency: None, minus: None };
        loop {
            if let Some((minus, rest)) = without_minus(amount.unsigned).filter(|_| amount.minus.is_none()) {
                amount = Self { unsigned: rest.trim(), minus: Some(minus), ..amount };
            } else if let Some((sign, rest)) = without_currency(amount.unsigned).filter(|_| amount.currency.is_none()) {
                amount = Self { unsigned: rest.trim(), currency: Some(sign), ..amount };
            } else {
                break;
            }
        }
        // `5.-` is five whole units, and not a negative number.
        let is_bare = amount.unsigned.starts_with(|first: char| first.is_ascii_digit() || ".,".contains(first))
            && amount.unsigned.ends_with(|last: char| last.is_ascii_digit());
        (is_bare && (amount.currency.is_some() || amount.unusual_minus().is_some())).then_some(amount)
    }

    pub(super) fn unusual_minus(self) -> Option<Minus> {
        self.minus.filter(|&minus| minus != Minus::Leading)
    }
}

fn without_minus(text: &str) -> Option<(Minus, &str)> {
    let in_brackets = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    (in_brackets.map(|rest| (Minus::Brackets, rest)))
        .or_else(|| Some((Minus::Leading, text.strip_prefix(MINUS_SIGNS)?)))
        .or_else(|| Some((Minus::Trailing, text.strip_suffix(MINUS_SIGNS)?)))
}

fn without_currency(text: &str) -> Option<(&'static str, &str)> {
    if let [b'0'..=b'9', .., b'0'..=b'9'] = text.as_bytes() {
        return None;
    }
    // The point of `kr.` is no decimal mark, and the sign is the same without it.
    let without = |sign: &'static str| {
        Some((sign.trim_end_matches('.'), text.strip_prefix(sign).or_else(|| text.strip_suffix(sign))?))
    };
    CURRENCY_SIGNS.into_iter().find_map(without)
}

/// The currency sign that a column has throughout: more than half of its values have it.
///
/// A reject file has just the cells that did not fit, so there its reasons tell which signs the column had.
pub(super) fn currency_of<'a>(
    values: impl Iterator<Item = &'a str>,
    first_run: Option<&FirstRun>,
) -> Option<&'static str> {
    let mut counts: Vec<(&'static str, u64)> = Vec::new();
    let mut numbers = 0;
    for value in values.filter(|value| value.contains(|digit: char| digit.is_ascii_digit())) {
        numbers += 1;
        let Some(sign) = Amount::split(value).and_then(|amount| amount.currency) else { continue };
        match counts.iter_mut().find(|(other, _)| *other == sign) {
            Some((_, count)) => *count += 1,
            None => counts.push((sign, 1)),
        }
    }
    let Some(first_run) = first_run else {
        return counts.into_iter().find(|&(_, count)| count * 2 > numbers).map(|(sign, _)| sign);
    };
    let has_asked = CURRENCY_SIGNS.iter().any(|sign| first_run.asked_for_sign(sign));
    counts.retain(|&(sign, _)| if has_asked { first_run.asked_for_sign(sign) } else { !first_run.refused_sign(sign) });
    if let [(only, _)] = counts[..] { Some(only) } else { None }
}

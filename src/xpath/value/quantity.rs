//! Finds texts that have the same words around a number, and whose order as text is not that of their numbers.
//!
//! `R5000.00` and `20000 Stück` cannot be told from a code or a postcode one at a time. Beside others of their shape
//! they need not be: where both orders agree, it does not matter what they are.

use hashbrown::HashMap;
use rust_decimal::Decimal;

use super::near_value::is_currency;

/// What stands before and after the number.
type Shape<'t> = (&'t str, &'t str);

/// A text with one number in it.
#[derive(Clone, Copy)]
struct Quantity<'t> {
    shape: Shape<'t>,
    is_negative: bool,
    /// With any decimal and thousands marks.
    digits: &'t str,
}

impl<'t> Quantity<'t> {
    fn of(text: &'t str) -> Option<Self> {
        let unsigned = text.trim().trim_start_matches(['-', '−', '(']);
        let (before, rest) = unsigned.split_at(unsigned.bytes().position(|byte| byte.is_ascii_digit())?);
        let (digits, after) = rest.split_at(rest.bytes().rposition(|byte| byte.is_ascii_digit())? + 1);
        let is_part = |character: char| character.is_ascii_digit() || ".,'’ \u{A0}\u{202F}".contains(character);
        let shape = (before, after.trim_end_matches([')', 's']));
        // A hyphen makes a code, as in `B-10`.
        (!before.ends_with('-') && digits.chars().all(is_part)).then(|| Self {
            shape,
            is_negative: unsigned.len() < text.trim().len(),
            digits,
        })
    }

    /// Codes, house numbers and numbered names, such as `S10`, `10a` and `Room 12`, are no amounts.
    fn is_like_amount(self) -> bool {
        let (before, after) = self.shape;
        let letters = |text: &str| text.chars().filter(|character| character.is_alphabetic()).count();
        if self.digits.contains(['.', ',', '\'', '’']) {
            before.split_whitespace().count() + after.split_whitespace().count() <= 2
        } else if before.is_empty() {
            let mut words = after.split_whitespace();
            let (unit, is_alone) = (words.next().unwrap_or_default(), words.next().is_none());
            let is_apart = after.starts_with(char::is_whitespace);
            if is_alone { is_apart || letters(unit) > 1 } else { is_apart && letters(unit) <= 2 }
        } else if before.ends_with(char::is_whitespace) {
            letters(before) <= 2
        } else {
            // Short names of currencies also start postcodes, as in `RM10`.
            (letters(before) >= 3 || self.digits.len() >= 3) && is_currency(before)
        }
    }

    /// Its value if `mark` is the decimal one.
    fn value(self, mark: char) -> Option<Decimal> {
        let (whole, fraction) = self.digits.split_once(mark).unwrap_or((self.digits, "0"));
        let groups = || whole.split(|character: char| !character.is_ascii_digit());
        if groups().skip(1).last().is_some_and(|group| group.len() != 3) {
            return None;
        }
        let value = Decimal::from_str_exact(&format!("{}.{fraction}", String::from_iter(groups()))).ok()?;
        Some(if self.is_negative { -value } else { value })
    }
}

/// Whether, under one of the decimal marks, the values do not rise with their texts.
fn disagree(group: &mut [(&str, Quantity<'_>)]) -> bool {
    group.sort_unstable_by_key(|&(text, _)| text);
    ['.', ','].into_iter().any(|mark| !group.iter().filter_map(|(_, quantity)| quantity.value(mark)).is_sorted())
}

/// Whether the text is like an amount, so that ordering it beside another may be refused.
pub(super) fn is_like_amount(text: &str) -> bool {
    Quantity::of(text).is_some_and(Quantity::is_like_amount)
}

/// Whether two texts are like amounts in one unit, and ordering them as text could give a wrong answer.
pub(super) fn is_misordered(a: &str, b: &str) -> bool {
    let Some((x, y)) = Quantity::of(a).zip(Quantity::of(b)) else { return false };
    x.shape == y.shape && (x.is_like_amount() || y.is_like_amount()) && disagree(&mut [(a, x), (b, y)])
}

/// The positions of all the texts of each shape that sorting as text could put in a wrong order.
pub(super) fn misordered<'t>(texts: impl Iterator<Item = (usize, &'t str)> + Clone) -> Vec<usize> {
    let quantities = || texts.clone().filter_map(|(position, text)| Some((position, text, Quantity::of(text)?)));
    let amounts = quantities().filter(|(.., quantity)| quantity.is_like_amount());
    let mut groups: HashMap<Shape<'t>, Vec<_>> = amounts.map(|(.., quantity)| (quantity.shape, Vec::new())).collect();
    if groups.is_empty() {
        return Vec::new();
    }
    for (_, text, quantity) in quantities() {
        if let Some(group) = groups.get_mut(&quantity.shape) {
            group.push((text, quantity));
        }
    }
    groups.retain(|_, group| disagree(group));
    quantities().filter(|(.., quantity)| groups.contains_key(&quantity.shape)).map(|(position, ..)| position).collect()
}

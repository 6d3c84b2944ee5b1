//! Reads a number of any length, to tell whether a column would round it.

use std::borrow::Cow;
use std::fmt::{self, LowerExp};
use std::str::FromStr;

/// A number in decimal notation. Two that have the same value are equal.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Decimal<'a> {
    is_negative: bool,
    /// The digits without leading and trailing zeros. It is empty for the number zero.
    digits: Cow<'a, str>,
    /// The power of ten that the last digit counts.
    exponent: i64,
}

impl<'a> Decimal<'a> {
    /// Reads forms such as `-1.50`, `.5` and `+2E10`, with any spaces around them.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let text = text.trim_matches(is_space);
        let (mantissa, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        let size = power.strip_prefix(['+', '-']).unwrap_or(power);
        if whole.len() + fraction.len() == 0 || size.is_empty() || ![whole, fraction, size].into_iter().all(is_digits) {
            return None;
        }
        // An exponent that overflows an `i32` is too large for any column.
        let power = i64::from(power.parse::<i32>().unwrap_or(i32::MIN));
        let whole = whole.trim_start_matches('0');
        let fraction = fraction.trim_end_matches('0');
        let (digits, exponent): (Cow<'_, str>, _) = match (whole, fraction) {
            ("", "") => return Some(Self { is_negative: false, digits: "".into(), exponent: 0 }),
            (_, "") => (whole.trim_end_matches('0').into(), (whole.len() - whole.trim_end_matches('0').len()) as i64),
            ("", _) => (fraction.trim_start_matches('0').into(), -(fraction.len() as i64)),
            _ => ([whole, fraction].concat().into(), -(fraction.len() as i64)),
        };
        Some(Self { is_negative: text.starts_with('-'), digits, exponent: exponent + power })
    }

    /// Whether it needs no more than this many places. A negative number of places means tens, hundreds and so on.
    #[cfg(any(feature = "odbc", feature = "postgres"))]
    pub(crate) fn fits_places(&self, places: i32) -> bool {
        self.digits.is_empty() || self.exponent >= -i64::from(places)
    }

    #[cfg(feature = "odbc")]
    pub(crate) fn significant_digits(&self) -> usize {
        self.digits.len()
    }

    /// The number of digits that it needs before the point.
    pub(crate) fn whole_digits(&self) -> u32 {
        (self.digits.len() as i64 + self.exponent).clamp(0, u32::MAX.into()) as u32
    }

    /// The number of digits that it needs after the point.
    pub(crate) fn places(&self) -> u32 {
        (-self.exponent).clamp(0, u32::MAX.into()) as u32
    }

    /// The number times ten to the power of `places`, if that is an integer of 128 bits.
    pub(crate) fn unscaled(&self, places: u32) -> Option<i128> {
        let digits: i128 = if self.digits.is_empty() { 0 } else { self.digits.parse().ok()? };
        let size = digits.checked_mul(10i128.checked_pow((self.exponent + i64::from(places)).try_into().ok()?)?)?;
        Some(if self.is_negative { -size } else { size })
    }

    pub(crate) fn as_integer(&self) -> Option<i64> {
        self.unscaled(0)?.try_into().ok()
    }

    /// Whether a double is read back as this number. `text` is what the number was parsed from.
    pub(crate) fn fits_double(&self, text: &str) -> bool {
        let is_surely_kept = self.digits.len() <= f64::DIGITS as usize && self.exponent.abs() < 200;
        is_surely_kept || self.as_float::<f64>(text).is_some()
    }

    /// The float that is read back as this number, if there is one. `text` is what the number was parsed from.
    pub(crate) fn as_float<F: FromStr + LowerExp>(&self, text: &str) -> Option<F> {
        let float: F = text.trim_matches(is_space).parse().ok()?;
        let is_same = Decimal::parse(&format!("{float:e}")).is_some_and(|shortest| shortest == *self);
        is_same.then_some(float)
    }
}

/// Writes it out in full, with no exponent.
impl fmt::Display for Decimal<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.is_negative { "-" } else { "" };
        let places = self.places() as usize;
        let (whole, fraction) = self.digits.split_at(self.digits.len().saturating_sub(places));
        write!(out, "{sign}{whole:0<width$}", width = self.whole_digits().max(1) as usize)?;
        if places > 0 { write!(out, ".{fraction:0>places$}") } else { Ok(()) }
    }
}

/// The white space that databases ignore around a number.
fn is_space(character: char) -> bool {
    matches!(character, ' ' | '\t'..='\r')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_one_value_are_equal() {
        let groups = [&["0", "-0.00", ".0e5"][..], &["1200", "+1.2E3", " 01200.0\n"], &["-0.012", "-.0120", "-12e-3"]];
        for (group, other) in groups.iter().flat_map(|group| groups.iter().map(move |other| (group, other))) {
            for text in *group {
                assert_eq!(
                    Decimal::parse(text).unwrap() == Decimal::parse(other[0]).unwrap(),
                    group == other,
                    "{text}"
                );
            }
        }
        for text in ["", ".", "1e", "e1", "1,5", "--1", "0x10", "1 2", "NaN"] {
            assert_eq!(Decimal::parse(text), None, "{text}");
        }
    }
}

//! How numbers and base64 are spelled. libxml2 lets some wrong spellings pass.

use std::cmp::Ordering;

use super::Primitive;

/// libxml2 2.9 refuses a decimal with more digits.
pub(super) const LIBXML_DIGITS: usize = 24;

/// A decimal of any length, without the zeros that say nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Decimal<'a> {
    pub is_negative: bool,
    pub whole: &'a str,
    pub fraction: &'a str,
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// The digits before and after the point.
#[inline]
fn decimal_digits(text: &str) -> Option<(&str, &str)> {
    let text = unsigned(text);
    let (whole, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let fraction = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
    (is_digits(fraction) && whole.len() + fraction.len() > 0).then_some((whole, fraction))
}

fn is_integer(text: &str) -> bool {
    !unsigned(text).is_empty() && is_digits(unsigned(text))
}

impl<'a> Decimal<'a> {
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let (whole, fraction) = decimal_digits(text)?;
        let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
        Some(Self { is_negative: text.starts_with('-') && whole.len() + fraction.len() > 0, whole, fraction })
    }

    pub(super) fn compare(self, other: Self) -> Ordering {
        let size = |number: Self| (number.whole.len(), number.whole, number.fraction);
        let by_size = if self.is_negative { size(other).cmp(&size(self)) } else { size(self).cmp(&size(other)) };
        other.is_negative.cmp(&self.is_negative).then(by_size)
    }
}

pub(in crate::validate::xsd) fn is_long_number(text: &str) -> bool {
    decimal_digits(text).is_some_and(|(whole, fraction)| whole.len() + fraction.len() > LIBXML_DIGITS)
}

/// The value of a float or a double.
pub(super) fn floating(primitive: Primitive, text: &str) -> Option<f64> {
    if primitive == Primitive::Float { text.parse::<f32>().ok().map(f64::from) } else { text.parse().ok() }
}

/// False only for a number or a base64 text that is spelled wrongly.
#[inline]
pub(super) fn is_well_spelled(primitive: Primitive, text: &str) -> bool {
    match primitive {
        Primitive::Decimal => decimal_digits(text).is_some(),
        Primitive::Integer => is_integer(text),
        Primitive::Float | Primitive::Double => match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => decimal_digits(mantissa).is_some() && is_integer(exponent),
            None => decimal_digits(text).is_some() || matches!(text, "INF" | "-INF" | "NaN"),
        },
        Primitive::Base64 => text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/= \t\r\n".contains(&byte)),
        _ => true,
    }
}

//! How numbers, dates and base64 are spelled. libxml2 lets some wrong spellings pass.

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
    if let [b'+' | b'-', ..] = text.as_bytes() { &text[1..] } else { text }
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
    #[inline]
    pub(super) fn parse(text: &'a str) -> Option<Self> {
        let (whole, fraction) = decimal_digits(text)?;
        let is_zero = |&byte: &u8| byte == b'0';
        let whole = &whole[whole.bytes().take_while(is_zero).count()..];
        let fraction = &fraction[..fraction.len() - fraction.bytes().rev().take_while(is_zero).count()];
        Some(Self { is_negative: text.starts_with('-') && whole.len() + fraction.len() > 0, whole, fraction })
    }

    #[inline]
    pub(super) fn compare(self, other: Self) -> Ordering {
        let (one, another) = if self.is_negative { (other, self) } else { (self, other) };
        let digits = |number: Self| number.whole.bytes().chain(number.fraction.bytes());
        let by_size = one.whole.len().cmp(&another.whole.len()).then_with(|| digits(one).cmp(digits(another)));
        other.is_negative.cmp(&self.is_negative).then(by_size)
    }
}

pub(in crate::validate) fn is_long_number(text: &str) -> bool {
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

pub(super) fn is_ascii_name(text: &str) -> bool {
    text.as_bytes().first().is_some_and(|&first| first.is_ascii_alphabetic() || first == b'_')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.'))
}

/// A date with a year of four digits, and perhaps a time zone. Other valid dates give false.
#[inline]
pub(super) fn is_usual_date(text: &str) -> bool {
    after_date(text.as_bytes()).is_some_and(is_usual_zone)
}

/// As [`is_usual_date`]. The hour 24 gives false.
pub(super) fn is_usual_time(text: &str) -> bool {
    after_time(text.as_bytes()).is_some_and(is_usual_zone)
}

pub(super) fn is_usual_date_time(text: &str) -> bool {
    after_date(text.as_bytes()).and_then(|rest| after_time(rest.strip_prefix(b"T")?)).is_some_and(is_usual_zone)
}

#[inline]
fn two_digits(tens: u8, ones: u8) -> Option<u8> {
    (tens.is_ascii_digit() && ones.is_ascii_digit()).then(|| (tens - b'0') * 10 + (ones - b'0'))
}

#[inline]
fn after_date(bytes: &[u8]) -> Option<&[u8]> {
    let (&[c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2], rest) = bytes.split_first_chunk()? else { return None };
    let year = i16::from(two_digits(c1, c2)?) * 100 + i16::from(two_digits(y1, y2)?);
    let date = jiff::civil::Date::new(year, two_digits(m1, m2)? as i8, two_digits(d1, d2)? as i8);
    (year > 0 && date.is_ok()).then_some(rest)
}

fn after_time(bytes: &[u8]) -> Option<&[u8]> {
    /// libxml2 adds up the digits as a float, where more nines than this would make a sixtieth second.
    const MOST_FRACTION_DIGITS: usize = 9;
    let (&[h1, h2, b':', m1, m2, b':', s1, s2], rest) = bytes.split_first_chunk()? else { return None };
    if two_digits(h1, h2)? > 23 || two_digits(m1, m2)? > 59 || two_digits(s1, s2)? > 59 {
        return None;
    }
    let Some(fraction) = rest.strip_prefix(b".") else { return Some(rest) };
    let digits = fraction.iter().take_while(|byte| byte.is_ascii_digit()).count();
    (1..=MOST_FRACTION_DIGITS).contains(&digits).then(|| &fraction[digits..])
}

#[inline]
fn is_usual_zone(bytes: &[u8]) -> bool {
    match *bytes {
        [] | [b'Z'] => true,
        [b'+' | b'-', h1, h2, b':', m1, m2] => {
            matches!((two_digits(h1, h2), two_digits(m1, m2)), (Some(..=13), Some(..=59)))
        }
        _ => false,
    }
}

//! Decimal arithmetic that is exact or gives nothing.
//!
//! The checked operations of `rust_decimal` round when digits run out, so these work on the mantissas.

use rust_decimal::Decimal;

use super::{Rounding, trim};

/// So many digits always fit a `u64`.
const SHORT_DIGITS: usize = 19;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NotDecimal {
    Spelling,
    TooManyDigits,
}

/// Reads an `xs:decimal`, keeping its places.
#[inline(always)]
pub(crate) fn parse(text: &str) -> Result<Decimal, NotDecimal> {
    match parse_short(text.as_bytes()) {
        Some(value) => Ok(value),
        None => parse_any(trim(text)),
    }
}

/// The usual spelling: a few digits and perhaps a point.
#[inline(always)]
fn parse_short(bytes: &[u8]) -> Option<Decimal> {
    if bytes.len() > SHORT_DIGITS || matches!(bytes, [] | [b'.']) {
        return None;
    }
    let (mut mantissa, mut places) = (0u64, None);
    for (index, &byte) in bytes.iter().enumerate() {
        match byte {
            b'0'..=b'9' => mantissa = mantissa * 10 + u64::from(byte - b'0'),
            b'.' if places.is_none() => places = Some((bytes.len() - index - 1) as u32),
            _ => return None,
        }
    }
    Some(Decimal::from_parts(mantissa as u32, (mantissa >> 32) as u32, 0, false, places.unwrap_or(0)))
}

fn parse_any(text: &str) -> Result<Decimal, NotDecimal> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.len() + fraction.len() == 0 || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return Err(NotDecimal::Spelling);
    }
    let read = |fraction: &str| {
        let mut digits = whole.bytes().chain(fraction.bytes());
        let mantissa = digits.try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))?;
        fit(if text.starts_with('-') { -mantissa } else { mantissa }, u32::try_from(fraction.len()).ok()?)
    };
    read(fraction).or_else(|| read(fraction.trim_end_matches('0'))).ok_or(NotDecimal::TooManyDigits)
}

/// The decimal of this value, with fewer trailing zeros if it must.
#[inline]
fn fit(mut mantissa: i128, mut places: u32) -> Option<Decimal> {
    loop {
        match Decimal::try_from_i128_with_scale(mantissa, places) {
            Ok(value) => return Some(value),
            Err(_) if places > 0 && mantissa % 10 == 0 => (mantissa, places) = (mantissa / 10, places - 1),
            Err(_) => return None,
        }
    }
}

#[inline]
fn mantissa_at(value: Decimal, places: u32) -> Option<i128> {
    match places - value.scale() {
        0 => Some(value.mantissa()),
        more => value.mantissa().checked_mul(10i128.checked_pow(more)?),
    }
}

/// Applies `operation` to the mantissas at the same number of places.
#[inline]
fn aligned(a: Decimal, b: Decimal, operation: impl Fn(i128, i128) -> Option<i128>) -> Option<(i128, u32)> {
    let attempt = |a: Decimal, b: Decimal| {
        let places = a.scale().max(b.scale());
        Some((operation(mantissa_at(a, places)?, mantissa_at(b, places)?)?, places))
    };
    attempt(a, b).or_else(|| attempt(a.normalize(), b.normalize()))
}

#[inline]
pub(crate) fn add(a: Decimal, b: Decimal) -> Option<Decimal> {
    if a.scale() == b.scale() {
        return fit(a.mantissa() + b.mantissa(), a.scale());
    }
    aligned(a, b, i128::checked_add).and_then(|(sum, places)| fit(sum, places))
}

pub(crate) fn remainder(a: Decimal, b: Decimal) -> Option<Decimal> {
    aligned(a, b, i128::checked_rem).and_then(|(rest, places)| fit(rest, places))
}

pub(crate) fn whole_quotient(a: Decimal, b: Decimal) -> Option<Decimal> {
    aligned(a, b, i128::checked_div).and_then(|(quotient, _)| fit(quotient, 0))
}

#[inline]
pub(crate) fn multiply(a: Decimal, b: Decimal) -> Option<Decimal> {
    if let (Ok(x), Ok(y)) = (i64::try_from(a.mantissa()), i64::try_from(b.mantissa())) {
        return fit(i128::from(x) * i128::from(y), a.scale() + b.scale());
    }
    let attempt = |a: Decimal, b: Decimal| fit(a.mantissa().checked_mul(b.mantissa())?, a.scale() + b.scale());
    attempt(a, b).or_else(|| attempt(a.normalize(), b.normalize()))
}

/// `5.80 / 2` is `2.90`. Nothing when the quotient does not end.
pub(crate) fn divide(a: Decimal, b: Decimal) -> Option<Decimal> {
    let quotient = a.checked_div(b)?.normalize();
    let places = a.scale().saturating_sub(b.scale());
    (multiply(quotient, b)? == a).then(|| pad(quotient, places).unwrap_or(quotient))
}

/// With at least this many places.
pub(crate) fn pad(value: Decimal, places: u32) -> Option<Decimal> {
    let places = places.max(value.scale());
    Decimal::try_from_i128_with_scale(mantissa_at(value, places)?, places).ok()
}

/// With at most this many places; a negative number rounds to tens, hundreds and so on.
pub(crate) fn round(value: Decimal, places: i32, rounding: Rounding) -> Option<Decimal> {
    let Ok(dropped @ 1..) = u32::try_from(i64::from(value.scale()) - i64::from(places)) else { return Some(value) };
    let unit = 10i128.pow(dropped.min(36));
    let (below, rest) = (value.mantissa().div_euclid(unit), value.mantissa().rem_euclid(unit));
    let up = rest > 0 && rounding.goes_up((rest * 2).cmp(&unit), value.is_sign_negative(), below % 2 != 0);
    match (below + i128::from(up), u32::try_from(places)) {
        (kept, Ok(places)) => fit(kept, places),
        (0, Err(_)) => Some(Decimal::ZERO),
        (kept, Err(_)) => fit(kept.checked_mul(10i128.checked_pow(places.unsigned_abs())?)?, 0),
    }
}

/// An inexact value without its last digits, which hold the error of each step: `1 / 3 * 3` is 1 again.
/// The result still has well over `places` places.
pub(crate) fn drop_error_digits(value: Decimal, places: i32) -> Decimal {
    const TRUSTED_DIGITS: i32 = 20;
    const GUARD_PLACES: i32 = 6;
    let whole_digits = value.trunc().mantissa().unsigned_abs().checked_ilog10().map_or(0, |log| log as i32 + 1);
    let kept = (TRUSTED_DIGITS - whole_digits).max(places.saturating_add(GUARD_PLACES));
    round(value, kept, Rounding::HalfToEven).unwrap_or(value)
}

/// The nearest double.
pub(crate) fn to_double(value: Decimal) -> f64 {
    // Both operands are exact doubles here, so the division rounds once.
    if value.mantissa().unsigned_abs() < 1 << 53 && value.scale() <= 18 {
        return value.mantissa() as f64 / 10u64.pow(value.scale()) as f64;
    }
    value.to_string().parse().unwrap_or(f64::NAN)
}

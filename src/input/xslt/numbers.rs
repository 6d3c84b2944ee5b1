//! The numbers of XSLT 1.0, which are binary floats: how they are added up and written.
//!
//! libxml2 would write those from a billion up with an exponent, which XPath forbids and `xs:decimal` does not take.

use rust_decimal::Decimal;

/// A float gives back any decimal number of this many digits.
const DIGITS: usize = f64::DIGITS as usize;
/// From here up, rounding to those digits would change cents or whole numbers.
const LARGE: f64 = 1e13;
/// From here up, not every whole number is a float.
const INEXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// Writes a number as text. Rounding hides the error of binary arithmetic, so that `0.1 + 0.2` gives `0.3`.
pub(super) fn text(number: f64) -> Result<String, String> {
    let rounded: f64 = format!("{number:.*e}", DIGITS - 1).parse().unwrap_or(number);
    if number == 0.0 {
        Ok("0".to_owned())
    } else if number.abs() < LARGE || rounded == number {
        Ok(rounded.to_string())
    } else if number.fract() == 0.0 && number.abs() < INEXACT {
        Ok(number.to_string())
    } else {
        Err(too_long(number))
    }
}

/// Refuses a number for which `format-number()` would invent digits that the float lacks.
pub(super) fn check(number: f64) -> Result<(), String> {
    match number {
        _ if !number.is_finite() => Ok(()),
        _ if number.abs() >= INEXACT => Err(too_long(number)),
        _ => text(number).map(drop),
    }
}

fn too_long(number: f64) -> String {
    format!(
        "a number of about {number:.3e} needs more than the {DIGITS} digits that XSLT 1.0 keeps; \
         copy it as text, or use xs:decimal in XSLT 2.0"
    )
}

/// Sums decimals exactly, where floats would add an error for each value. It is `None` unless all are plain decimal
/// numbers.
pub(super) fn exact_sum(values: &mut dyn Iterator<Item = String>) -> Option<String> {
    let mut sum = Decimal::ZERO;
    for value in values {
        let value = value.trim_ascii();
        if !value.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'-')) {
            return None;
        }
        sum = sum.checked_add(Decimal::from_str_exact(value).ok()?)?;
    }
    Some(sum.to_string())
}

/// Adds two numbers as decimals. As floats, `100.10 - 100` would be `0.0999999999999943`, an error that rounding to 15
/// digits does not hide. It is `None` unless both stand for decimal numbers and one has a fraction.
pub(super) fn exact_addition(a: f64, b: f64) -> Option<String> {
    if a.fract() == 0.0 && b.fract() == 0.0 {
        return None;
    }
    Some(as_decimal(a)?.checked_add(as_decimal(b)?)?.normalize().to_string())
}

/// The short decimal number that differs from the float only in its last bits. It tries 14 digits, since with 15 even
/// `1 div 3` would match.
fn as_decimal(number: f64) -> Option<Decimal> {
    let short: f64 = format!("{number:.*e}", DIGITS - 2).parse().ok()?;
    let is_close = (short - number).abs() <= 2.0 * f64::EPSILON * number.abs();
    is_close.then(|| Decimal::from_str_exact(&short.to_string()).ok())?
}

//! Spells values so that the spellings are equal exactly when the values are, as keys and enumerations need.
//!
//! Text stays as it is. Any other value ends in a mark of its type, made of control characters that XML cannot hold.

use std::fmt::Write;

use super::spelling::{Decimal, floating};
use super::temporal::{Duration, Instant};
use super::{Builtin, Prefixes, Primitive};

/// Adds the spelling of a normalised value. One that is not of its type is spelled as it came.
pub(super) fn push_canonical(builtin: Builtin, value: &str, prefixes: Prefixes<'_>, out: &mut String) {
    if push_value(builtin, value, prefixes, out).is_none() {
        out.push_str(value);
    }
    let primitive = if builtin.primitive == Primitive::Integer { Primitive::Decimal } else { builtin.primitive };
    if primitive != Primitive::Text {
        out.extend(['\x01', char::from(b'@' + primitive as u8)]);
    }
}

fn push_value(builtin: Builtin, value: &str, prefixes: Prefixes<'_>, out: &mut String) -> Option<()> {
    let primitive = builtin.primitive;
    match primitive {
        Primitive::Text | Primitive::Uri => out.push_str(value),
        Primitive::Boolean => out.push_str(if value == "1" {
            "true"
        } else if value == "0" {
            "false"
        } else {
            value
        }),
        Primitive::Decimal | Primitive::Integer => {
            let Decimal { is_negative, whole, fraction } = Decimal::parse(value)?;
            out.extend([if is_negative { "-" } else { "" }, whole, ".", fraction]);
        }
        // Adding zero turns -0 into 0.
        Primitive::Float | Primitive::Double => _ = write!(out, "{:e}", floating(primitive, value)? + 0.0),
        Primitive::Hex => out.extend(value.chars().map(|digit| digit.to_ascii_uppercase())),
        Primitive::Base64 => out.extend(value.split_ascii_whitespace()),
        Primitive::QName | Primitive::Notation => {
            let (prefix, local) = value.split_once(':').unwrap_or(("", value));
            _ = write!(out, "{{{}}}{local}", prefixes(prefix)?);
        }
        Primitive::Duration => {
            let Duration { is_negative, months, seconds, fraction } = Duration::read(value)?;
            _ = write!(out, "{}{months}M{seconds}.{fraction}", if is_negative { "-" } else { "" });
        }
        _ => {
            let Instant { seconds, fraction, has_zone } = Instant::read(builtin, value)?;
            let seconds = if primitive == Primitive::Time && !builtin.version.is_1_1() {
                seconds.rem_euclid(86400)
            } else {
                seconds
            };
            _ = write!(out, "{seconds}.{fraction}{}", if has_zone { "Z" } else { "" });
        }
    }
    Some(())
}

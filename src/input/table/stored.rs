//! Writes the values of a database or a Parquet file in XML's spelling.

use std::fmt::{Display, LowerExp, Write};

use base64::Engine;
use jiff::civil::DateTime;

use super::CellKind;

/// Why a value has no spelling in XML, in words that follow "which".
pub(crate) type Unusable = &'static str;

#[inline]
pub(crate) fn integer(value: impl itoa::Integer, out: &mut String) -> CellKind {
    out.push_str(itoa::Buffer::new().format(value));
    CellKind::Number
}

/// The fewest digits that read back as the same float.
pub(crate) fn float(value: impl Into<f64> + Display + LowerExp + Copy, out: &mut String) -> CellKind {
    _ = match value.into() {
        f64::INFINITY => write!(out, "INF"),
        f64::NEG_INFINITY => write!(out, "-INF"),
        wide if wide == 0.0 || (1e-20..1e21).contains(&wide.abs()) => write!(out, "{value}"),
        _ => write!(out, "{value:e}"),
    };
    CellKind::Number
}

pub(crate) fn boolean(value: bool, out: &mut String) -> CellKind {
    out.push_str(if value { "true" } else { "false" });
    CellKind::Boolean
}

pub(crate) fn binary(bytes: &[u8], out: &mut String) -> CellKind {
    base64::engine::general_purpose::STANDARD.encode_string(bytes, out);
    CellKind::Text
}

/// The moment, if there is one and XML can hold its year. If not, this writes a description to `out` and fails.
pub(crate) fn within_years(moment: Option<DateTime>, is_early: bool, out: &mut String) -> Result<DateTime, Unusable> {
    moment.filter(|moment| moment.year() > 0).ok_or_else(|| {
        out.push_str(if is_early { "before 0001" } else { "after 9999" });
        "is no date that XML can hold"
    })
}

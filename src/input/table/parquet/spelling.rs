//! What the type of a Parquet column says about its values, and how XML spells them.

use std::fmt::Write;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time};
use parquet::basic::{ConvertedType, LogicalType, Repetition, TimeUnit, TimestampType, Type as Physical};
use parquet::schema::types::Type;

use crate::input::table::CellKind;
use crate::input::table::stored::{self, Unusable};

pub(super) const NANOSECONDS_IN_DAY: i128 = 86_400 * NANOSECONDS_IN_SECOND;
const NANOSECONDS_IN_SECOND: i128 = 1_000_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The scale of a decimal of 256 bits, which is the widest that any writer has.
const MOST_PLACES: u8 = 76;

/// A value as it is stored.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Boolean(bool),
    Integer(i128),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Spelling {
    /// The value is what it is stored as.
    Plain,
    Unsigned,
    Text,
    Uuid,
    Decimal {
        places: u8,
    },
    Date,
    Time(Clock),
    Timestamp(Clock),
    Interval,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Clock {
    /// The nanoseconds that one unit of a value stands for.
    unit: i128,
    is_utc: bool,
}

impl Clock {
    fn of(declared: &TimestampType) -> Self {
        let unit = match declared.unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        Self { unit, is_utc: declared.is_adjusted_to_u_t_c }
    }

    fn zone(self) -> &'static str {
        if self.is_utc { "Z" } else { "" }
    }
}

impl Spelling {
    /// The error says what the field is, if it has no spelling.
    pub(super) fn of(field: &Type) -> Result<Self, &'static str> {
        use ConvertedType as Old;
        let info = field.get_basic_info();
        let (logical, converted) = (info.logical_type_ref(), info.converted_type());
        let is_repeated = info.has_repetition() && info.repetition() == Repetition::REPEATED;
        // The older annotations of times all stand for UTC.
        let utc = |unit| Clock { unit, is_utc: true };
        Ok(match (logical, converted) {
            (Some(LogicalType::Map), _) | (_, Old::MAP | Old::MAP_KEY_VALUE) => return Err("a map"),
            (Some(LogicalType::List), _) | (_, Old::LIST) => return Err("a list"),
            _ if is_repeated => return Err("a list"),
            _ if field.is_group() => return Err("a struct"),
            (Some(LogicalType::String | LogicalType::Enum | LogicalType::Json), _)
            | (None, Old::UTF8 | Old::ENUM | Old::JSON) => Self::Text,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Decimal(_)), _) | (None, Old::DECIMAL) => {
                let places = u8::try_from(field.get_scale()).ok().filter(|&places| places <= MOST_PLACES);
                Self::Decimal { places: places.ok_or("a decimal with over 76 places")? }
            }
            (Some(LogicalType::Date), _) | (None, Old::DATE) => Self::Date,
            (Some(LogicalType::Time(declared)), _) => Self::Time(Clock::of(declared)),
            (Some(LogicalType::Timestamp(declared)), _) => Self::Timestamp(Clock::of(declared)),
            (None, Old::TIME_MILLIS) => Self::Time(utc(1_000_000)),
            (None, Old::TIME_MICROS) => Self::Time(utc(1_000)),
            (None, Old::TIMESTAMP_MILLIS) => Self::Timestamp(utc(1_000_000)),
            (None, Old::TIMESTAMP_MICROS) => Self::Timestamp(utc(1_000)),
            (Some(LogicalType::Integer(declared)), _) if !declared.is_signed => Self::Unsigned,
            (None, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            (None, Old::INTERVAL) => Self::Interval,
            (None, Old::NONE) if field.get_physical_type() == Physical::INT96 => {
                Self::Timestamp(Clock { unit: 1, is_utc: false })
            }
            // `Unknown` is the type of a column that is always null.
            (Some(LogicalType::Integer(_) | LogicalType::Unknown), _)
            | (None, Old::NONE | Old::INT_8 | Old::INT_16 | Old::INT_32 | Old::INT_64) => Self::Plain,
            _ => return Err("of a type such as a geometry, BSON or a float of 16 bits"),
        })
    }

    /// If XML cannot hold the value, this writes a description to `out` and fails.
    #[inline]
    pub(super) fn write(self, value: Value<'_>, out: &mut String) -> Result<CellKind, Unusable> {
        Ok(match (self, value) {
            (Self::Decimal { places }, Value::Integer(unscaled)) => decimal(unscaled, places, out),
            (Self::Decimal { places }, Value::Bytes(bytes)) => {
                let unscaled = from_twos_complement(bytes).ok_or("is more than can be read");
                decimal(unscaled.inspect_err(|_| out.push_str("a number of over 38 digits"))?, places, out)
            }
            (Self::Date, Value::Integer(days)) => {
                let date = since_epoch(days * NANOSECONDS_IN_DAY, out)?.date();
                _ = write!(out, "{date}");
                CellKind::Moment
            }
            (Self::Timestamp(clock), Value::Integer(count)) => {
                let moment = since_epoch(count * clock.unit, out)?;
                _ = write!(out, "{moment}{}", clock.zone());
                CellKind::Moment
            }
            (Self::Time(clock), Value::Integer(count)) => time(count * clock.unit, clock, out)?,
            (Self::Uuid, Value::Bytes(bytes)) => uuid(bytes, out),
            (Self::Interval, Value::Bytes(bytes)) if let (&[months, days, milliseconds], []) = bytes.as_chunks() => {
                interval([months, days, milliseconds].map(u32::from_le_bytes), out)
            }
            (_, Value::Boolean(truth)) => stored::boolean(truth, out),
            (_, Value::Integer(number)) => stored::integer(number, out),
            (_, Value::Float(number)) => stored::float(number, out),
            (_, Value::Double(number)) => stored::float(number, out),
            (_, Value::Bytes(bytes)) => stored::binary(bytes, out),
        })
    }
}

/// Reads a signed integer with its highest byte first.
fn from_twos_complement(bytes: &[u8]) -> Option<i128> {
    let sign = bytes.first().map_or(0, |&first| i128::from(first.cast_signed() >> 7));
    bytes.iter().try_fold(sign, |number, &byte| number.checked_mul(256)?.checked_add(byte.into()))
}

fn decimal(unscaled: i128, places: u8, out: &mut String) -> CellKind {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(unscaled.unsigned_abs());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places.into()));
    out.push_str(if unscaled < 0 { "-" } else { "" });
    out.push_str(if whole.is_empty() { "0" } else { whole });
    if places > 0 {
        out.push('.');
        out.extend(std::iter::repeat_n('0', usize::from(places) - fraction.len()));
        out.push_str(fraction);
    }
    CellKind::Number
}

fn since_epoch(nanoseconds: i128, out: &mut String) -> Result<DateTime, Unusable> {
    // DuckDB writes infinity as the largest count, which in nanoseconds would pass for a day of 2262.
    let is_infinite = nanoseconds.abs() == i128::from(i64::MAX);
    let seconds = i64::try_from(nanoseconds / NANOSECONDS_IN_SECOND).ok().filter(|_| !is_infinite);
    let elapsed = seconds.map(|seconds| SignedDuration::new(seconds, (nanoseconds % NANOSECONDS_IN_SECOND) as i32));
    stored::within_years(elapsed.and_then(|elapsed| EPOCH.checked_add(elapsed).ok()), nanoseconds < 0, out)
}

fn time(nanoseconds: i128, clock: Clock, out: &mut String) -> Result<CellKind, Unusable> {
    _ = match nanoseconds {
        0..NANOSECONDS_IN_DAY => {
            let time = Time::midnight().wrapping_add(SignedDuration::from_nanos(nanoseconds as i64));
            write!(out, "{time}{}", clock.zone())
        }
        NANOSECONDS_IN_DAY => write!(out, "24:00:00{}", clock.zone()),
        _ => {
            _ = write!(out, "{nanoseconds} nanoseconds");
            return Err("is no time of day");
        }
    };
    Ok(CellKind::Moment)
}

fn uuid(bytes: &[u8], out: &mut String) -> CellKind {
    for (position, byte) in bytes.iter().enumerate() {
        _ = write!(out, "{}{byte:02x}", if matches!(position, 4 | 6 | 8 | 10) { "-" } else { "" });
    }
    CellKind::Text
}

fn interval([months, days, milliseconds]: [u32; 3], out: &mut String) -> CellKind {
    out.push('P');
    for (count, unit) in [(months / 12, 'Y'), (months % 12, 'M'), (days, 'D')] {
        if count > 0 {
            _ = write!(out, "{count}{unit}");
        }
    }
    if milliseconds > 0 || out.ends_with('P') {
        out.push_str(SignedDuration::from_millis(milliseconds.into()).to_string().trim_start_matches('P'));
    }
    CellKind::Moment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decimal_of_any_width_keeps_its_sign() {
        let mut wide = [0xFF; 32];
        wide[31] = 0xFB;
        assert_eq!(from_twos_complement(&wide), Some(-5));
        assert_eq!(from_twos_complement(&[0, 0x80]), Some(128));
        assert_eq!(from_twos_complement(&i128::MIN.to_be_bytes()), Some(i128::MIN));
        assert_eq!(from_twos_complement(&[1; 17]), None);
    }
}

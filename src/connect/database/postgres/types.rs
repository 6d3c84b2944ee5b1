//! Converts PostgreSQL's values to XML's spelling. It reads their binary form, which no server setting affects.

use std::error::Error;
use std::fmt::Write;

use jiff::civil::{DateTime, Time, datetime};
use jiff::{SignedDuration, Span};
use tokio_postgres::Column;
use tokio_postgres::types::{FromSql, Kind, Type};

use crate::connect::database::Failure;
use crate::connect::database::values::{self, Results, Unusable};
use crate::input::table::CellKind;

const EPOCH: DateTime = datetime(2000, 1, 1, 0, 0, 0, 0);
const MICROSECONDS_IN_DAY: i64 = 86_400_000_000;
const MALFORMED: Unusable = "the server did not send as its type requires";

/// A value as it was sent. None is NULL.
pub(super) struct Raw<'a>(Option<&'a [u8]>);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(_: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(Some(bytes)))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(None))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

type Spell = fn(&[u8], &mut String) -> Result<CellKind, Unusable>;

/// How to decode the values of a column.
#[derive(Clone, Copy, Default)]
pub(super) enum Decoder {
    #[default]
    Text,
    /// `char(n)`, whose spaces at the end are no part of the value.
    Padded,
    Typed(Spell),
}

/// The query with a cast on each column whose binary form is not known here, if there is one.
pub(super) fn with_casts(query: &str, columns: &[Column]) -> Option<String> {
    let cast = |column: &Column| match column.type_() {
        &Type::MONEY => "::numeric",
        other if Decoder::of(other).is_none() => "::text",
        _ => "",
    };
    let names: Vec<String> = (0..columns.len()).map(|position| format!("c{position}")).collect();
    let values: Vec<String> = names.iter().zip(columns).map(|(name, column)| name.clone() + cast(column)).collect();
    (values != names).then(|| format!("select {} from ({query}) as q({})", values.join(", "), names.join(", ")))
}

impl Decoder {
    pub(super) fn of(kind: &Type) -> Option<Self> {
        Some(Self::Typed(match *kind {
            Type::TEXT | Type::VARCHAR | Type::NAME | Type::JSON => return Some(Self::Text),
            Type::BPCHAR => return Some(Self::Padded),
            Type::BOOL => |bytes, out| Ok(values::boolean(bytes != [0], out)),
            Type::BYTEA => |bytes, out| Ok(values::binary(bytes, out)),
            Type::INT2 => |mut bytes, out| Ok(values::integer(i16::from_be_bytes(take(&mut bytes)?), out)),
            Type::INT4 => |mut bytes, out| Ok(values::integer(i32::from_be_bytes(take(&mut bytes)?), out)),
            Type::INT8 => |mut bytes, out| Ok(values::integer(i64::from_be_bytes(take(&mut bytes)?), out)),
            Type::FLOAT4 => |mut bytes, out| Ok(values::float(f32::from_be_bytes(take(&mut bytes)?), out)),
            Type::FLOAT8 => |mut bytes, out| Ok(values::float(f64::from_be_bytes(take(&mut bytes)?), out)),
            Type::NUMERIC => numeric,
            Type::DATE => date,
            Type::TIME | Type::TIMETZ => time,
            Type::TIMESTAMP => timestamp,
            Type::TIMESTAMPTZ => |bytes, out| timestamp(bytes, out).inspect(|_| out.push('Z')),
            Type::INTERVAL => interval,
            _ => return matches!(kind.kind(), Kind::Enum(_)).then_some(Self::Text),
        }))
    }

    #[inline]
    pub(super) fn push(self, Raw(value): Raw<'_>, results: &mut Results) -> Result<(), Failure> {
        match (self, value) {
            (_, None) => results.text(b""),
            (Self::Text, Some(text)) => results.text(text),
            (Self::Padded, Some(text)) => {
                results.text(&text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)])
            }
            (Self::Typed(spell), Some(bytes)) => results.typed(|out| spell(bytes, out)),
        }
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], Unusable> {
    let (first, rest) = bytes.split_first_chunk().ok_or(MALFORMED)?;
    *bytes = rest;
    Ok(*first)
}

/// Decodes a `numeric`. It is sent as groups of four digits, and the first is multiplied by 10,000 to the power of
/// `weight`.
fn numeric(mut bytes: &[u8], out: &mut String) -> Result<CellKind, Unusable> {
    let mut field = || take(&mut bytes).map(u16::from_be_bytes);
    let _count = field()?;
    let weight = i32::from(field()?.cast_signed());
    let sign = field()?;
    let places = field()?;
    match sign {
        0 => {}
        0x4000 => out.push('-'),
        0xD000 => return Ok(values::float(f64::INFINITY, out)),
        0xF000 => return Ok(values::float(f64::NEG_INFINITY, out)),
        _ => return Ok(values::float(f64::NAN, out)),
    }
    let groups = bytes.as_chunks().0;
    let group = |power: i32| {
        let position = usize::try_from(weight - power).ok();
        position.and_then(|position| groups.get(position)).map_or(0, |&group| u16::from_be_bytes(group))
    };
    let digits = |power| [1000, 100, 10, 1].map(|unit| char::from(b'0' + (group(power) / unit % 10) as u8));
    values::integer(group(weight.max(0)), out);
    for power in (0..weight).rev() {
        out.extend(digits(power));
    }
    if places > 0 {
        out.push('.');
        out.extend((1..).flat_map(|place| digits(-place)).take(usize::from(places)));
    }
    Ok(CellKind::Number)
}

/// The date and time at an offset from the epoch. If XML cannot hold it, this writes a description to `out` and fails.
fn since_epoch(microseconds: i64, out: &mut String) -> Result<DateTime, Unusable> {
    let moment = EPOCH.checked_add(SignedDuration::from_micros(microseconds)).ok();
    values::within_years(moment, microseconds < 0, out)
}

fn date(mut bytes: &[u8], out: &mut String) -> Result<CellKind, Unusable> {
    let days = i64::from(i32::from_be_bytes(take(&mut bytes)?));
    let date = since_epoch(days.saturating_mul(MICROSECONDS_IN_DAY), out)?.date();
    _ = write!(out, "{date}");
    Ok(CellKind::Moment)
}

fn timestamp(mut bytes: &[u8], out: &mut String) -> Result<CellKind, Unusable> {
    let moment = since_epoch(i64::from_be_bytes(take(&mut bytes)?), out)?;
    _ = write!(out, "{moment}");
    Ok(CellKind::Moment)
}

fn time(mut bytes: &[u8], out: &mut String) -> Result<CellKind, Unusable> {
    _ = match i64::from_be_bytes(take(&mut bytes)?) {
        MICROSECONDS_IN_DAY => write!(out, "24:00:00"),
        microseconds => write!(out, "{}", Time::midnight().wrapping_add(SignedDuration::from_micros(microseconds))),
    };
    let Ok(seconds_west) = take(&mut bytes).map(i32::from_be_bytes) else { return Ok(CellKind::Moment) };
    let sign = if seconds_west > 0 { '-' } else { '+' };
    let minutes = seconds_west.unsigned_abs() / 60;
    _ = write!(out, "{sign}{:02}:{:02}", minutes / 60, minutes % 60);
    if seconds_west % 60 == 0 { Ok(CellKind::Moment) } else { Err("has seconds in its zone, as XML cannot") }
}

fn interval(mut bytes: &[u8], out: &mut String) -> Result<CellKind, Unusable> {
    let microseconds = i64::from_be_bytes(take(&mut bytes)?);
    let [days, months] = [take(&mut bytes)?, take(&mut bytes)?].map(|field| i64::from(i32::from_be_bytes(field)));
    let parts = [months, days, microseconds];
    let has_one_sign = parts.iter().all(|&part| part >= 0) || parts.iter().all(|&part| part <= 0);
    let span = || -> Result<Span, jiff::Error> {
        let minutes = microseconds / 60_000_000;
        let rest = microseconds % 60_000_000;
        let calendar = Span::new().try_years(months / 12)?.try_months(months % 12)?.try_days(days)?;
        calendar.try_hours(minutes / 60)?.try_minutes(minutes % 60)?.try_microseconds(rest)
    };
    let span = if has_one_sign { span().ok() } else { None };
    let Some(span) = span else {
        _ = write!(out, "{months} months {days} days {microseconds} microseconds");
        return Err("is no duration that XML can hold");
    };
    _ = write!(out, "{span}");
    Ok(CellKind::Moment)
}

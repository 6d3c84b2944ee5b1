//! Checks that a column of MySQL, SQL Server or Oracle stores a value unchanged, and spells the value for it.
//!
//! Even in its strictest mode, each of them rounds numbers and times without a word. A column of a type that is not
//! known here takes no value.

use std::borrow::Cow;

use jiff::civil::Time;

use crate::connect::database::Dialect;
use crate::connect::database::exact::{self, Change, ROUNDS};
use crate::model::{Decimal, IsoMoment, truth_of};

const NO_ROOM: Change = "has no room for";
const NO_NUMBER: Change = "takes only as a plain number";
/// No column of these databases has more digits on either side of the point.
const MOST_DIGITS: u32 = 130;
const ORACLE_DIGITS: usize = 38;

/// A column as the catalog describes it.
#[derive(Clone, Copy, Default)]
pub(super) struct Declaration<'a> {
    /// Such as `varchar`, in lower case.
    pub kind: &'a str,
    /// With all that follows the name, in MySQL. Elsewhere it is the same as `kind`.
    pub whole: &'a str,
    /// The most characters or bytes, or the precision of a number.
    pub size: Option<usize>,
    /// Those of a number, or of the seconds.
    pub places: Option<i32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Check {
    /// With the most characters. The servers cut off spaces beyond that.
    Text(Option<usize>),
    /// An exact number. Without places, it is one of Oracle's, which keep this many digits.
    Number {
        places: Option<i32>,
        digits: usize,
    },
    Boolean,
    Float {
        is_double: bool,
        places: Option<i32>,
    },
    Moment(Moment),
    /// With its length, if shorter values are filled up with zeros.
    Binary(Option<usize>),
    /// MySQL's `enum`, which would also take a position, and ignore case.
    Listed(Vec<String>),
    /// MySQL's `year`, which would guess the century of two digits.
    Year,
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Moment {
    has_date: bool,
    has_zone: bool,
    /// None for a date alone.
    resolution: Option<Resolution>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Resolution {
    Places(u32),
    Minutes,
    /// SQL Server's `datetime` counts 300 parts of a second.
    Thirds,
}

/// What is bound for a cell that is not empty.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Bound<'a> {
    Text(Cow<'a, str>),
    Binary(Vec<u8>),
}

impl Check {
    pub(super) fn of(column: Declaration<'_>, dialect: Dialect) -> Self {
        use Dialect::{MySql, Oracle, SqlServer};
        let Declaration { kind, whole, size, places } = column;
        let seconds = Some(Resolution::Places(places.unwrap_or(0).unsigned_abs()));
        let moment = |has_date, has_zone, resolution| Self::Moment(Moment { has_date, has_zone, resolution });
        match (kind, dialect) {
            ("char" | "nchar" | "varchar" | "nvarchar" | "varchar2" | "nvarchar2", _) => Self::Text(size),
            ("tinytext" | "text" | "mediumtext" | "longtext" | "ntext" | "clob" | "nclob" | "long", _) => {
                Self::Text(None)
            }
            ("uuid" | "uniqueidentifier", _) => Self::Text(Some(36)),
            ("bit", SqlServer) | ("boolean", _) => Self::Boolean,
            ("bit", MySql) if size == Some(1) => Self::Boolean,
            ("tinyint" | "smallint" | "mediumint" | "int" | "bigint", _) => Self::Number { places: Some(0), digits: 0 },
            ("decimal" | "numeric" | "money" | "smallmoney" | "number", _) => {
                Self::Number { places, digits: ORACLE_DIGITS }
            }
            // Its precision counts bits, though it stores decimal digits.
            ("float", Oracle) => Self::Number { places: None, digits: (size.unwrap_or(0) * 30_103).div_ceil(100_000) },
            ("float" | "double", MySql) => Self::Float { is_double: kind == "double", places },
            ("real" | "binary_float", _) => Self::Float { is_double: false, places: None },
            ("float" | "binary_double", _) => Self::Float { is_double: true, places: None },
            ("date", Oracle) => moment(true, false, Some(Resolution::Places(0))),
            ("date", _) => moment(true, false, None),
            ("time", _) => moment(false, false, seconds),
            ("datetime", SqlServer) => moment(true, false, Some(Resolution::Thirds)),
            ("smalldatetime", _) => moment(true, false, Some(Resolution::Minutes)),
            ("datetime" | "timestamp", MySql) | ("datetime2", _) => moment(true, false, seconds),
            ("datetimeoffset", _) => moment(true, true, seconds),
            (_, Oracle) if kind.starts_with("timestamp") && !kind.contains("local") => {
                moment(true, kind.ends_with("time zone"), seconds)
            }
            ("binary", _) => Self::Binary(size),
            ("varbinary" | "tinyblob" | "blob" | "mediumblob" | "longblob" | "image" | "raw", _) => Self::Binary(None),
            ("enum", _) => {
                let listed = whole.trim_start_matches("enum('").strip_suffix("')").unwrap_or_default();
                Self::Listed(listed.split("','").map(|value| value.replace("''", "'")).collect())
            }
            ("year", _) => Self::Year,
            _ => Self::Unknown,
        }
    }

    pub(super) fn value_for<'a>(&self, cell: &'a str, dialect: Dialect) -> Result<Bound<'a>, Change> {
        let ensure = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
        let text: Cow<'_, str> = match *self {
            Self::Text(most) => {
                ensure(!cell.contains('\0'), "might cut off at its NUL character")?;
                let length =
                    || if dialect == Dialect::SqlServer { cell.encode_utf16().count() } else { cell.chars().count() };
                ensure(most.is_none_or(|most| cell.len() <= most || length() <= most), NO_ROOM)?;
                cell.into()
            }
            // A boolean is a small integer in MySQL and Oracle.
            Self::Number { places: Some(0), .. } | Self::Boolean if let Some(truth) = truth_of(cell.trim_ascii()) => {
                // MySQL's `bit` would store the code of the character 1.
                if *self == Self::Boolean && dialect == Dialect::MySql {
                    return Ok(Bound::Binary(vec![truth.into()]));
                }
                if truth { "1" } else { "0" }.into()
            }
            Self::Boolean => return Err("takes only as true, false, 1 or 0"),
            Self::Number { places, digits } => {
                let number = Decimal::parse(cell).ok_or(NO_NUMBER)?;
                ensure(number.whole_digits() <= MOST_DIGITS, NO_ROOM)?;
                let fits = places.map_or(number.significant_digits() <= digits, |places| number.fits_places(places));
                ensure(fits && number.places() <= MOST_DIGITS, ROUNDS)?;
                number.to_string().into()
            }
            Self::Float { is_double, places } => {
                let number = Decimal::parse(cell).ok_or(NO_NUMBER)?;
                let fits = if is_double { number.fits_double(cell) } else { number.as_float::<f32>(cell).is_some() };
                // A column such as `float(12,2)` shows the binary value to that many places.
                let is_shown_alike = |places: i32| {
                    let shown =
                        number.as_float::<f32>(cell).map(|float| format!("{float:.0$}", places.max(0) as usize));
                    is_double || shown.as_deref().and_then(Decimal::parse).is_some_and(|own| own == number)
                };
                ensure(
                    fits && places.is_none_or(|places| number.fits_places(places) && is_shown_alike(places)),
                    ROUNDS,
                )?;
                cell.trim_ascii().into()
            }
            Self::Moment(moment) => moment.value_for(cell.trim_ascii())?.into(),
            Self::Binary(length) => {
                let bytes = exact::from_base64(cell).ok_or("takes only as Base64")?;
                ensure(length.is_none_or(|length| bytes.len() >= length), "would fill up with zeros")?;
                return Ok(Bound::Binary(bytes));
            }
            Self::Listed(ref listed) => {
                ensure(listed.iter().any(|value| value == cell), "does not list").map(|()| cell)?.into()
            }
            Self::Year => {
                let is_year = cell.parse().is_ok_and(|year: u16| year > 1900);
                ensure(is_year, "takes only as a year from 1901 on").map(|()| cell)?.into()
            }
            Self::Unknown => return Err("might change in a way that is not checked"),
        };
        Ok(Bound::Text(text))
    }

    /// Whether its values are bound as bytes, which a NULL must be too.
    pub(super) fn is_binary(&self) -> bool {
        matches!(self, Self::Binary(_))
    }
}

impl Moment {
    /// Spells a value as all three databases read it, once the session is set up.
    fn value_for(self, cell: &str) -> Result<String, Change> {
        const NOT_ISO: Change = "takes only in a form such as 2027-01-31T12:00:00";
        let moment = IsoMoment::parse(cell).filter(|moment| moment.date.is_some() || !self.has_date).ok_or(NOT_ISO)?;
        let time = moment.time.unwrap_or_default();
        let is_kept = match self.resolution {
            None if time != Time::midnight() => return Err("would store without its time"),
            None => true,
            Some(Resolution::Places(places)) => moment.places() <= places,
            Some(Resolution::Minutes) => moment.places() == 0 && time.second() == 0,
            Some(Resolution::Thirds) => moment.places() <= 3 && matches!(time.millisecond() % 10, 0 | 3 | 7),
        };
        match (moment.date, moment.offset) {
            (_, Some(_)) if !self.has_zone => Err("would store without its time zone"),
            (_, None) if self.has_zone => Err("would store with a time zone that it does not have"),
            (Some(_), _) if !self.has_date => Err("would store without its date"),
            _ if !is_kept => Err(ROUNDS),
            (None, _) => Ok(time.to_string()),
            (Some(date), _) if self.resolution.is_none() => Ok(date.to_string()),
            (Some(date), None) => Ok(format!("{date} {time}")),
            (Some(date), Some(minutes)) => {
                // Oracle's format has a fraction before the zone.
                let fraction = if moment.places() == 0 { ".0" } else { "" };
                Ok(format!("{date} {time}{fraction} {}", IsoMoment::zone(minutes)))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Oracle, SqlServer};
    use super::*;

    #[test]
    fn a_value_is_spelled_for_sql_server_and_oracle_or_refused() {
        let digits_39 = "1".repeat(39);
        let cases = [
            (SqlServer, "money", Some(4), "+1.5E2", Ok("150")),
            (SqlServer, "money", Some(4), "0.00005", Err(ROUNDS)),
            (SqlServer, "bit", None, "true", Ok("1")),
            (SqlServer, "bit", None, "2", Err("takes only as true, false, 1 or 0")),
            (SqlServer, "real", Some(0), "16777217", Err(ROUNDS)),
            (SqlServer, "float", Some(0), "0.1", Ok("0.1")),
            (SqlServer, "nvarchar", None, "😀😀 ", Err(NO_ROOM)),
            (SqlServer, "datetime", Some(3), "2027-01-31T12:00:00.003", Ok("2027-01-31 12:00:00.003")),
            (SqlServer, "datetime", Some(3), "2027-01-31T23:59:59.999", Err(ROUNDS)),
            (SqlServer, "smalldatetime", Some(0), "2027-01-31T12:00:30", Err(ROUNDS)),
            (SqlServer, "datetime2", Some(7), "2027-01-31T12:00:00Z", Err("would store without its time zone")),
            (SqlServer, "datetimeoffset", Some(7), "2027-01-31T12:00:00.5-00:30", Ok("2027-01-31 12:00:00.5 -00:30")),
            (SqlServer, "timestamp", None, "1", Err("might change in a way that is not checked")),
            (Oracle, "number", None, "-1e-40", Ok("-0.0000000000000000000000000000000000000001")),
            (Oracle, "number", None, &digits_39, Err(ROUNDS)),
            (Oracle, "number", Some(-2), "150", Err(ROUNDS)),
            (Oracle, "float", None, "123", Err(ROUNDS)),
            (Oracle, "date", None, "2027-01-31", Ok("2027-01-31 00:00:00")),
            (Oracle, "date", None, "2027-01-31T12:00:00.5", Err(ROUNDS)),
            (
                Oracle,
                "timestamp(6) with time zone",
                Some(6),
                "2027-01-31T12:00:00Z",
                Ok("2027-01-31 12:00:00.0 +00:00"),
            ),
        ];
        for (dialect, kind, places, value, expected) in cases {
            let check = Check::of(Declaration { kind, whole: kind, size: Some(4), places }, dialect);
            assert_eq!(
                check.value_for(value, dialect),
                expected.map(|text| Bound::Text(text.into())),
                "{value} as {kind}"
            );
        }
    }
}

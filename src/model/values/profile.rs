//! Notes what the values of a column need, and picks the type that stores all of them unchanged.
//!
//! The schema decides the type, so that it also fits the values of later runs. The values only fill in what the schema
//! leaves open, and make the column text if the type would change one of them.

use super::{Decimal, DeclaredType, IsoMoment};
use crate::model::ValueKind;

/// The places of the seconds in a column, unless a value needs more.
const USUAL_SECOND_PLACES: u32 = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StoredType {
    /// With the length of the longest value, in bytes.
    Text {
        longest: usize,
    },
    Boolean,
    /// Of 64 bits.
    Integer,
    /// `digits` includes the `places`.
    Decimal {
        digits: u32,
        places: u32,
    },
    Double,
    Date,
    Time {
        places: u32,
    },
    /// A date and time without a zone.
    Timestamp {
        places: u32,
    },
    /// A date and time with a zone.
    Instant {
        places: u32,
    },
}

/// What the types of a database or a file format can hold.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Capacity {
    pub name: &'static str,
    /// The most digits of a decimal. None if a decimal is stored as a double.
    pub digits: Option<u32>,
    pub most_places: u32,
    /// The least places that a decimal gets if the schema does not limit them, as room for later runs.
    pub spare_places: u32,
    /// The most places of the seconds. None if dates and times are stored as text, whatever the column's type.
    pub second_places: Option<u32>,
    pub has_time: bool,
    pub has_instant: bool,
    /// Whether a double can be infinite or NaN.
    pub has_infinity: bool,
    /// Whether a timestamp is a count of 64 bits, which with nine places spans only the years 1678 to 2261.
    pub counts_in_64_bits: bool,
    /// Whether later runs add to the table.
    pub is_added_to: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct ColumnProfile {
    declared: DeclaredType,
    seen: Seen,
}

/// The most that any value needs.
#[derive(Debug, Clone, Copy, Default)]
struct Seen {
    bytes: usize,
    whole_digits: u32,
    places: u32,
    /// The places with their trailing zeros.
    written_places: u32,
    /// A value is not of the declared type, or outside the range that any column has.
    is_unusual: bool,
    exceeds_64_bits: bool,
    exceeds_double: bool,
    has_infinity: bool,
    has_zone: bool,
    lacks_zone: bool,
}

/// The value of an `xs:boolean`.
pub(crate) fn truth_of(text: &str) -> Option<bool> {
    match text {
        "true" | "1" => Some(true),
        "false" | "0" => Some(false),
        _ => None,
    }
}

impl ColumnProfile {
    /// A profile for each of `count` columns. Those that `types` has no entry for are text.
    pub(crate) fn of_columns(count: usize, types: &[DeclaredType]) -> Vec<Self> {
        let declared = types.iter().copied().chain(std::iter::repeat(DeclaredType::TEXT));
        declared.take(count).map(|declared| Self { declared, seen: Seen::default() }).collect()
    }

    /// Notes a value. Returns it without the white space that its type ignores.
    #[inline]
    pub(crate) fn add<'a>(&mut self, cell: &'a str) -> &'a str {
        let kind = self.declared.kind;
        let value = if kind == ValueKind::Text { cell } else { cell.trim_ascii() };
        self.seen.bytes = self.seen.bytes.max(value.len());
        if kind != ValueKind::Text && !value.is_empty() && self.seen.add(kind, value).is_none() {
            self.seen.is_unusual = true;
        }
        value
    }

    /// Adds the values of another load of the same column.
    pub(crate) fn merge(&mut self, other: &Self) {
        let (own, more) = (self.seen, other.seen);
        self.declared = self.declared.or(other.declared);
        self.seen = Seen {
            bytes: own.bytes.max(more.bytes),
            whole_digits: own.whole_digits.max(more.whole_digits),
            places: own.places.max(more.places),
            written_places: own.written_places.max(more.written_places),
            is_unusual: own.is_unusual | more.is_unusual,
            exceeds_64_bits: own.exceeds_64_bits | more.exceeds_64_bits,
            exceeds_double: own.exceeds_double | more.exceeds_double,
            has_infinity: own.has_infinity | more.has_infinity,
            has_zone: own.has_zone | more.has_zone,
            lacks_zone: own.lacks_zone | more.lacks_zone,
        };
    }

    /// The type of the column. If that is text against its schema, there is a remark, which follows the column's name.
    pub(crate) fn stored_or_text(&self, capacity: &Capacity) -> (StoredType, Option<String>) {
        match self.stored(capacity) {
            Ok(stored) => (stored, None),
            Err(what) => {
                let remark = format!("is text, since {} has no type for {what}", capacity.name);
                (StoredType::Text { longest: self.seen.bytes }, Some(remark))
            }
        }
    }

    /// The error says what no type can hold.
    fn stored(&self, capacity: &Capacity) -> Result<StoredType, &'static str> {
        let Self { declared, seen } = self;
        let is_moment = matches!(declared.kind, ValueKind::Date | ValueKind::Time | ValueKind::DateTime);
        let Some(second_places) = capacity.second_places.or(if is_moment { None } else { Some(0) }) else {
            return Ok(match declared.kind {
                ValueKind::Date => StoredType::Date,
                ValueKind::Time => StoredType::Time { places: seen.places },
                _ => StoredType::Timestamp { places: seen.places },
            });
        };
        let is_small = !seen.exceeds_64_bits && (declared.whole_digits.is_none() || capacity.digits.is_none());
        match declared.kind {
            ValueKind::Text => Ok(StoredType::Text { longest: seen.bytes }),
            _ if seen.is_unusual => Err("some of its values"),
            ValueKind::Boolean => Ok(StoredType::Boolean),
            ValueKind::Integer if is_small => Ok(StoredType::Integer),
            ValueKind::Integer | ValueKind::Decimal => self.decimal(capacity).ok_or("so many digits"),
            ValueKind::Float if seen.exceeds_double => Err("so many digits"),
            ValueKind::Float if seen.has_infinity && !capacity.has_infinity => Err("INF or NaN"),
            ValueKind::Float => Ok(StoredType::Double),
            ValueKind::Date if seen.has_zone => Err("a date with a time zone"),
            ValueKind::Date => Ok(StoredType::Date),
            ValueKind::Time | ValueKind::DateTime => self.clock(capacity, second_places),
        }
    }

    fn decimal(&self, capacity: &Capacity) -> Option<StoredType> {
        let Self { declared, seen } = self;
        let Some(most_digits) = capacity.digits else {
            // The places only tell a reader how many zeros to fill in.
            let places = seen.written_places.min(capacity.most_places);
            let digits = f64::DIGITS.max(seen.whole_digits.saturating_add(places));
            return (!seen.exceeds_double).then_some(StoredType::Decimal { digits, places });
        };
        let room = most_digits.checked_sub(seen.whole_digits)?.min(capacity.most_places);
        let wanted = declared.places.unwrap_or(seen.written_places.max(capacity.spare_places));
        let places = wanted.min(room).max(seen.places);
        let whole_digits = declared.whole_digits.unwrap_or(most_digits).max(seen.whole_digits);
        let digits = whole_digits.saturating_add(places).clamp(1, most_digits);
        (places <= room).then_some(StoredType::Decimal { digits, places })
    }

    fn clock(&self, capacity: &Capacity, most_places: u32) -> Result<StoredType, &'static str> {
        let seen = &self.seen;
        let places = if seen.places > USUAL_SECOND_PLACES { most_places } else { USUAL_SECOND_PLACES };
        let is_out_of_range = capacity.counts_in_64_bits && places > USUAL_SECOND_PLACES && seen.exceeds_64_bits;
        let is_time = self.declared.kind == ValueKind::Time;
        match (seen.has_zone, seen.lacks_zone) {
            _ if seen.places > most_places || is_out_of_range => Err("so small a fraction of a second"),
            _ if is_time && !capacity.has_time => Err("a time without a date"),
            (true, _) if is_time || !capacity.has_instant => Err("a time with a time zone"),
            _ if is_time => Ok(StoredType::Time { places }),
            (true, true) => Err("times both with and without a time zone"),
            (true, false) => Ok(StoredType::Instant { places }),
            (false, false) if capacity.is_added_to => Err("times that may or may not have a time zone"),
            (false, _) => Ok(StoredType::Timestamp { places }),
        }
    }
}

impl Seen {
    /// None if the value is not of this kind.
    fn add(&mut self, kind: ValueKind, value: &str) -> Option<()> {
        match kind {
            ValueKind::Text => {}
            ValueKind::Boolean => _ = truth_of(value)?,
            ValueKind::Float if matches!(value, "INF" | "+INF" | "-INF" | "NaN") => self.has_infinity = true,
            ValueKind::Integer | ValueKind::Decimal | ValueKind::Float => {
                let number = Decimal::parse(value)?;
                let fraction = value.split_once('.').map_or("", |(_, fraction)| fraction);
                if kind == ValueKind::Integer {
                    value.bytes().all(|byte| !matches!(byte, b'.' | b'e' | b'E')).then_some(())?;
                    self.exceeds_64_bits |= number.as_integer().is_none();
                }
                self.whole_digits = self.whole_digits.max(number.whole_digits());
                self.places = self.places.max(number.places());
                self.written_places = self.written_places.max(fraction.len().try_into().ok()?);
                self.exceeds_double |= !number.fits_double(value);
            }
            ValueKind::Date | ValueKind::Time | ValueKind::DateTime => {
                let moment = IsoMoment::parse(value)?;
                let parts = (moment.date.is_some(), moment.time.is_some());
                (parts == (kind != ValueKind::Time, kind != ValueKind::Date)).then_some(())?;
                self.places = self.places.max(moment.places());
                self.exceeds_64_bits |= i64::try_from(moment.nanoseconds()).is_err();
                self.has_zone |= moment.offset.is_some();
                self.lacks_zone |= moment.offset.is_none();
            }
        }
        Some(())
    }
}

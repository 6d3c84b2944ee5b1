//! Checks that a PostgreSQL column stores a value unchanged. The server refuses many values by itself, so this covers
//! only those that it would accept and silently change.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Write;

use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::local_times::{LocalTime, LocalTimes};
use super::times::{self, Interval, Moment};
use crate::connect::database::Failure;
use crate::connect::database::dialect::INSTANTS_ONLY;
use crate::connect::database::exact::{self, Change, Decimal, ROUNDS};

/// For each column of a table: its declared type, and the base types that it is made of, found through domains, arrays,
/// ranges and composite types. Multiranges are looked up by name, since servers before version 14 lack that column.
const BASE_TYPES: &str = "
    with recursive parts(name, declared, type, modifier, depth, is_field) as (
        select attname, format_type(atttypid, atttypmod), atttypid, atttypmod, 0, false
        from pg_attribute where attrelid = $1::text::regclass and attnum > 0 and not attisdropped
      union
        select name, declared, part.type, part.modifier, depth + part.is_item::int, is_field or part.is_member
        from parts join pg_type t on t.oid = parts.type cross join lateral (
            select typbasetype, typtypmod, false, false where typtype = 'd'
            union all select typelem, modifier, true, false where typtype = 'b' and typcategory = 'A'
            union all select rngsubtype, -1, true, false from pg_range r
                      where typtype in ('r', 'm') and t.oid in (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
            union all select atttypid, atttypmod, false, true from pg_attribute
                      where attrelid = typrelid and attnum > 0 and not attisdropped
        ) part(type, modifier, is_item, is_member))
    select name::text, declared, type, modifier, depth, is_field from parts";

/// The columns of a table that have a given comment.
const COMMENTED: &str = "
    select attname::text from pg_attribute where attrelid = $1::text::regclass and col_description(attrelid, attnum) = $2";

/// How many places `money` has under the session's `lc_monetary`, and whether a point comes before them.
const MONEY_FORMAT: &str = "select scale(0::money::numeric), 0.5::money::text not like '%,5%'";

const UNCLEAR_NUMBER: Change = "might read as another number";
/// PostgreSQL adds the four bytes of a value's length header to a type modifier.
const MODIFIER_OFFSET: i32 = 4;

pub(super) struct Column {
    name: String,
    declared: String,
    check: Check,
    /// How many arrays and ranges lie around the items that the check is for.
    depth: i32,
    local_times: LocalTimes,
}

#[derive(Clone, Copy)]
enum Check {
    None,
    Places(i32),
    Money {
        places: i32,
        has_point: bool,
    },
    Real,
    Double,
    /// A geometric type, which holds floats.
    Coordinates,
    /// `oid` and similar types wrap a number that is negative or above this maximum, and may read `010` as octal.
    Unsigned(u64),
    /// `varchar(n)` drops the spaces beyond its length.
    Characters(usize),
    /// `name` and `"char"` drop the bytes beyond their length.
    Bytes(usize),
    Binary,
    Jsonb,
    Moment(Moment),
    Interval(Interval),
    /// A composite type with a field that needs one of the other checks.
    Composite,
}

/// A column for each of `names`. One that the table lacks is left for the server to refuse.
pub(super) async fn of(client: &Client, table: &str, names: &[String]) -> Result<Vec<Column>, Failure> {
    let money = client.query_one(MONEY_FORMAT, &[]).await?;
    let money = Check::Money { places: money.try_get(0)?, has_point: money.try_get(1)? };
    let plain = |name: &String| Column {
        name: name.clone(),
        declared: String::new(),
        check: Check::None,
        depth: 0,
        local_times: LocalTimes::default(),
    };
    let mut columns: Vec<Column> = names.iter().map(plain).collect();
    for row in client.query(BASE_TYPES, &[&table]).await? {
        let (name, kind): (String, _) = (row.try_get(0)?, Type::from_oid(row.try_get(2)?));
        let (Some(column), Some(kind)) = (columns.iter_mut().find(|column| column.name == name), kind) else {
            continue;
        };
        let check = if kind == Type::MONEY { money } else { Check::of(&kind, row.try_get(3)?) };
        if !matches!(check, Check::None) {
            column.check = if row.try_get(5)? { Check::Composite } else { check };
            column.declared = row.try_get(1)?;
            column.depth = row.try_get(4)?;
        }
    }
    for row in client.query(COMMENTED, &[&table, &INSTANTS_ONLY]).await? {
        let name: String = row.try_get(0)?;
        let column = columns.iter_mut().find(|column| column.name == name);
        if let Some(Column { check: Check::Moment(moment), .. }) = column {
            moment.needs_zone = true;
        }
    }
    Ok(columns)
}

impl Column {
    /// Checks a cell and returns it in the spelling that the server needs. `row` is used in the error message.
    #[inline]
    pub(super) fn value_for<'a>(&mut self, cell: &'a str, row: u64) -> Result<Cow<'a, str>, Failure> {
        if matches!(self.check, Check::None) || cell.is_empty() {
            return Ok(cell.into());
        }
        let value = self.check.value_at(self.depth, cell, &mut |time| self.local_times.add(time, row));
        value.map_err(|change| exact::changed(row, &self.name, cell, &self.declared, change))
    }

    /// Fails if a local time does not exist in its zone. This needs a query, so it runs after all rows are sent.
    pub(super) async fn ensure_times_exist(&self, client: &Client) -> Result<(), Failure> {
        let Some(cell) = self.local_times.find_skipped(client).await? else { return Ok(()) };
        let change = "would move, since the clocks of its time zone skip that time";
        Err(exact::changed(cell.row, &self.name, &cell.text, &self.declared, change))
    }
}

/// The values in the literal of an array or a range, at any depth.
fn items(literal: &str) -> Vec<String> {
    // An array may start with its bounds, as in `[0:1]={5,6}`.
    let literal = match literal.split_once("]=") {
        Some((_, rest)) if literal.starts_with('[') => rest,
        _ => literal,
    };
    let mut items = Vec::new();
    let mut item = String::new();
    let mut in_quotes = false;
    let mut characters = literal.chars();
    // The length of `item` without the unquoted spaces at its end.
    let mut length = 0;
    while let Some(character) = characters.next() {
        match character {
            '"' => in_quotes = !in_quotes,
            '{' | '}' | '[' | ']' | '(' | ')' | ',' if !in_quotes => {
                item.truncate(std::mem::take(&mut length));
                items.push(std::mem::take(&mut item));
            }
            _ if character.is_whitespace() && !in_quotes => {
                if length > 0 {
                    item.push(character);
                }
            }
            _ => {
                item.extend(if character == '\\' { characters.next() } else { Some(character) });
                length = item.len();
            }
        }
    }
    items.retain(|item| !item.is_empty() && !item.eq_ignore_ascii_case("null"));
    items
}

impl Check {
    fn of(kind: &Type, modifier: i32) -> Self {
        let size = (modifier >= MODIFIER_OFFSET).then(|| modifier - MODIFIER_OFFSET);
        match (kind, size) {
            // The scale is in the lowest eleven bits, with its sign.
            (&Type::NUMERIC, Some(size)) => Self::Places(size << 21 >> 21),
            (&Type::VARCHAR, Some(size)) => Self::Characters(size.unsigned_abs() as usize),
            (&Type::FLOAT4, _) => Self::Real,
            (&Type::FLOAT8, _) => Self::Double,
            (
                &Type::POINT | &Type::LINE | &Type::LSEG | &Type::BOX | &Type::PATH | &Type::POLYGON | &Type::CIRCLE,
                _,
            ) => Self::Coordinates,
            (&Type::OID | &Type::XID | &Type::CID, _) => Self::Unsigned(u32::MAX.into()),
            (&Type::XID8, _) => Self::Unsigned(u64::MAX),
            (&Type::NAME, _) => Self::Bytes(63),
            (&Type::CHAR, _) => Self::Bytes(1),
            (&Type::BYTEA, _) => Self::Binary,
            (&Type::JSONB, _) => Self::Jsonb,
            (&Type::INTERVAL, _) => Self::Interval(Interval::of(modifier)),
            _ => Moment::of(kind, modifier).map_or(Self::None, Self::Moment),
        }
    }

    /// As [`Self::value_for`], for the items inside `depth` arrays and ranges.
    fn value_at<'a>(
        self,
        depth: i32,
        cell: &'a str,
        on_local_time: &mut dyn FnMut(&LocalTime<'_>),
    ) -> Result<Cow<'a, str>, Change> {
        if depth == 0 {
            return self.value_for(cell, on_local_time);
        }
        for item in items(cell) {
            if self.value_at(depth - 1, &item, on_local_time)? != item {
                return Err("takes only in PostgreSQL's own spelling");
            }
        }
        Ok(cell.into())
    }

    fn value_for<'a>(
        self,
        cell: &'a str,
        on_local_time: &mut dyn FnMut(&LocalTime<'_>),
    ) -> Result<Cow<'a, str>, Change> {
        let ensure = |holds: bool, change| if holds { Ok(()) } else { Err(change) };
        let number = |fits: &dyn Fn(Decimal<'_>) -> bool| match Decimal::parse(cell) {
            Some(number) => ensure(fits(number), ROUNDS),
            // The server knows `NaN` and `INF`, and refuses other words.
            None => ensure(!cell.contains(|character: char| character.is_ascii_digit()), UNCLEAR_NUMBER),
        };
        match self {
            Self::None => {}
            Self::Places(places) => number(&|number| number.fits_places(places))?,
            Self::Money { places, has_point } => {
                let number = Decimal::parse(cell).ok_or(UNCLEAR_NUMBER)?;
                ensure(has_point && places > 0 || !cell.contains('.'), UNCLEAR_NUMBER)?;
                ensure(number.fits_places(places), ROUNDS)?;
            }
            Self::Real => number(&|number| number.as_float::<f32>(cell).is_some())?,
            Self::Double => number(&|number| number.as_float::<f64>(cell).is_some())?,
            Self::Coordinates => {
                for coordinate in cell.split(|character| "()[]{}<>,;".contains(character)) {
                    Self::Double.value_for(coordinate, on_local_time)?;
                }
            }
            Self::Unsigned(most) => {
                let is_plain = |number: u64| number <= most && number.to_string() == cell.trim();
                ensure(cell.trim().parse().is_ok_and(is_plain), UNCLEAR_NUMBER)?;
            }
            Self::Characters(most) => ensure(cell.len() <= most || cell.chars().count() <= most, "has no room for")?,
            Self::Bytes(most) => ensure(cell.len() <= most, "has no room for")?,
            Self::Binary if cell.starts_with("\\x") => {}
            Self::Binary => {
                return exact::from_base64(cell).map(|bytes| hex(&bytes).into()).ok_or("takes only as Base64");
            }
            Self::Jsonb => ensure(!repeats_key(cell), "would store without the earlier of two equal keys")?,
            Self::Moment(moment) => {
                if let Some(time) = moment.check(cell)? {
                    on_local_time(&time);
                }
            }
            Self::Interval(interval) => return interval.check(cell).map(|()| times::with_signed_parts(cell)),
            Self::Composite => return Err("might change in one of its fields"),
        }
        Ok(cell.into())
    }
}

fn hex(bytes: &[u8]) -> String {
    let mut text = String::from("\\x");
    for byte in bytes {
        _ = write!(text, "{byte:02x}");
    }
    text
}

/// Whether an object has the same key twice. It scans only strings and braces, since the server accepts numbers and
/// nesting depths that `serde_json` would refuse.
fn repeats_key(json: &str) -> bool {
    let mut objects = Vec::new();
    let mut string = "";
    let mut bytes = json.bytes().enumerate();
    while let Some((start, byte)) = bytes.next() {
        match byte {
            b'{' => objects.push(HashSet::new()),
            b'}' => _ = objects.pop(),
            b'"' => {
                let mut is_escaped = false;
                let end = bytes.find(|&(_, byte)| {
                    let is_end = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    is_end
                });
                string = end.map_or("", |(end, _)| &json[start..=end]);
            }
            b':' => {
                if let (Some(keys), Ok(key)) = (objects.last_mut(), serde_json::from_str::<String>(string))
                    && !keys.insert(key)
                {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

//! Sees that a PostgreSQL column keeps a value. The server refuses much by itself; this is about what it takes and
//! changes without a word.

use std::borrow::Cow;
use std::fmt::Write;

use tokio_postgres::Client;
use tokio_postgres::types::Type;

use super::times::{self, Interval, Moment};
use crate::database::exact::{self, Change, Decimal, ROUNDS};
use crate::database::{Failure, unquoted};

/// For each column of a table: its declared type, and the base types that it is made of, found through domains, arrays,
/// ranges and composite types. Multiranges are looked up by name, since servers before version 14 lack that column.
const BASE_TYPES: &str = "
    with recursive parts(name, declared, type, modifier, is_listed, is_field) as (
        select attname, format_type(atttypid, atttypmod), atttypid, atttypmod, false, false
        from pg_attribute where attrelid = $1::text::regclass and attnum > 0 and not attisdropped
      union
        select name, declared, part.type, part.modifier, is_listed or part.is_item, is_field or part.is_member
        from parts join pg_type t on t.oid = parts.type cross join lateral (
            select typbasetype, typtypmod, false, false where typtype = 'd'
            union all select typelem, modifier, true, false where typtype = 'b' and typcategory = 'A'
            union all select rngsubtype, -1, true, false from pg_range r
                      where typtype in ('r', 'm') and t.oid in (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid)
            union all select atttypid, atttypmod, false, true from pg_attribute
                      where attrelid = typrelid and attnum > 0 and not attisdropped
        ) part(type, modifier, is_item, is_member))
    select name::text, declared, type, modifier, is_listed, is_field from parts";

/// How many places `money` has under the session's `lc_monetary`, and whether a point comes before them.
const MONEY_FORMAT: &str = "select scale(0::money::numeric), 0.5::money::text not like '%,5%'";

const UNCLEAR_NUMBER: Change = "might read as another number";
/// A modifier counts the four bytes of a value's length too.
const MODIFIER_OFFSET: i32 = 4;

pub(super) struct Column {
    /// As it stands in SQL.
    name: String,
    declared: String,
    check: Check,
    /// An array or a range, whose items the check is for.
    is_list: bool,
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
    /// `varchar(n)` drops the spaces beyond its length.
    Characters(usize),
    /// `name` and `"char"` drop the bytes beyond theirs.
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
    let plain =
        |name: &String| Column { name: name.clone(), declared: String::new(), check: Check::None, is_list: false };
    let mut columns: Vec<Column> = names.iter().map(plain).collect();
    for row in client.query(BASE_TYPES, &[&table]).await? {
        let (name, kind): (String, _) = (row.try_get(0)?, Type::from_oid(row.try_get(2)?));
        let (Some(column), Some(kind)) = (columns.iter_mut().find(|column| unquoted(&column.name) == name), kind)
        else {
            continue;
        };
        let check = if kind == Type::MONEY { money } else { Check::of(&kind, row.try_get(3)?) };
        if !matches!(check, Check::None) {
            column.check = if row.try_get(5)? { Check::Composite } else { check };
            (column.declared, column.is_list) = (row.try_get(1)?, row.try_get(4)?);
        }
    }
    Ok(columns)
}

impl Column {
    /// The value as the server needs it spelled. `row` is for the message.
    #[inline]
    pub(super) fn value_for<'a>(&self, cell: &'a str, row: u64) -> Result<Cow<'a, str>, Failure> {
        if matches!(self.check, Check::None) || cell.is_empty() {
            return Ok(cell.into());
        }
        let value =
            if self.is_list { self.check_items(cell).map(|()| cell.into()) } else { self.check.value_for(cell) };
        value.map_err(|change| exact::changed(row, &self.name, cell, &self.declared, change))
    }

    fn check_items(&self, literal: &str) -> Result<(), Change> {
        for item in items(literal) {
            if self.check.value_for(&item)? != item {
                return Err("takes only in PostgreSQL's own spelling");
            }
        }
        Ok(())
    }
}

/// The values in the literal of an array or a range, at any depth.
fn items(literal: &str) -> Vec<String> {
    // An array may start with its bounds, as in `[0:1]={5,6}`.
    let literal = literal.split_once("]=").filter(|_| literal.starts_with('[')).map_or(literal, |(_, rest)| rest);
    let (mut items, mut item, mut in_quotes, mut characters) = (Vec::new(), String::new(), false, literal.chars());
    // The length of `item` without the unquoted spaces at its end.
    let mut length = 0;
    while let Some(character) = characters.next() {
        match character {
            '"' => in_quotes = !in_quotes,
            '{' | '}' | '[' | ']' | '(' | ')' | ',' if !in_quotes => {
                item.truncate(std::mem::take(&mut length));
                items.push(std::mem::take(&mut item));
            }
            _ if character.is_whitespace() && !in_quotes => item.extend((length > 0).then_some(character)),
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
            (&Type::NAME, _) => Self::Bytes(63),
            (&Type::CHAR, _) => Self::Bytes(1),
            (&Type::BYTEA, _) => Self::Binary,
            (&Type::JSONB, _) => Self::Jsonb,
            (&Type::INTERVAL, _) => Self::Interval(Interval::of(modifier)),
            _ => Moment::of(kind, modifier).map_or(Self::None, Self::Moment),
        }
    }

    fn value_for(self, cell: &str) -> Result<Cow<'_, str>, Change> {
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
            Self::Characters(most) => ensure(cell.len() <= most || cell.chars().count() <= most, "has no room for")?,
            Self::Bytes(most) => ensure(cell.len() <= most, "has no room for")?,
            Self::Binary if cell.starts_with("\\x") => {}
            Self::Binary => {
                return exact::from_base64(cell).map(|bytes| hex(&bytes).into()).ok_or("takes only as Base64");
            }
            Self::Jsonb => ensure(!repeats_key(cell), "would store without the earlier of two equal keys")?,
            Self::Moment(moment) => moment.check(cell)?,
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

/// A colon outside the strings follows each key that is written, and parsing keeps one of each.
fn repeats_key(json: &str) -> bool {
    fn keys(value: &serde_json::Value) -> usize {
        match value {
            serde_json::Value::Object(members) => members.len() + members.values().map(keys).sum::<usize>(),
            serde_json::Value::Array(items) => items.iter().map(keys).sum(),
            _ => 0,
        }
    }
    let unescaped = json.replace("\\\\", "").replace("\\\"", "");
    let written: usize = unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count()).sum();
    serde_json::from_str(json).is_ok_and(|value| keys(&value) < written)
}

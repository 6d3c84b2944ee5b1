//! `range`: the value is a number, a date or a time between two bounds, both of which are allowed.

use std::cmp::Ordering;

use serde::Deserialize;

use super::kind::Kind;
use crate::input::table::ColumnType;
use crate::model::Tree;
use crate::model::message::{Message, message};
use crate::model::wording::quoted;
use crate::xpath::{self, Dialect, Env, Item, Moment, Now, Number, Type};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::validate::rules) struct RangeBounds {
    min: Option<String>,
    max: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scale {
    Number,
    Date,
    DateTime,
    Time,
}

impl Scale {
    fn noun(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::Date => "a date",
            Self::DateTime => "a date and time",
            Self::Time => "a time",
        }
    }

    /// On the scale of dates a value counts by the day that it names, whatever its time and zone.
    fn read(self, text: &str) -> Option<Item<'static>> {
        let moment = |kind| Moment::parse(text.trim_ascii(), kind);
        let day_or_instant = || moment(Type::Date).or_else(|| moment(Type::DateTime));
        Some(match self {
            Self::Number => {
                let number =
                    Number::parse_decimal(text, Dialect::Gate).or_else(|_| Number::parse_floating(text, Type::Double));
                Item::Number(number.ok().filter(|number| !number.is_nan())?)
            }
            Self::Date => Item::Moment(Moment { zone: None, ..day_or_instant()?.cast(Type::Date) }),
            Self::DateTime => Item::Moment(day_or_instant()?.cast(Type::DateTime)),
            Self::Time => Item::Moment(moment(Type::Time)?),
        })
    }

    fn of_bound(text: &str) -> Option<Self> {
        let has_time = text.contains('T');
        [Self::Number, if has_time { Self::DateTime } else { Self::Date }, Self::Time]
            .into_iter()
            .find(|scale| scale.read(text).is_some())
    }

    fn suits(self, kind: ColumnType) -> bool {
        match self {
            Self::Number => matches!(kind, ColumnType::Integer | ColumnType::Decimal),
            Self::Date | Self::DateTime => matches!(kind, ColumnType::Date | ColumnType::DateTime),
            Self::Time => kind == ColumnType::Time,
        }
    }
}

#[derive(Clone)]
struct Bound {
    value: Item<'static>,
    written: String,
    /// How a value that is out of range compares with it.
    beyond: Ordering,
}

#[derive(Clone)]
pub(in crate::validate::rules) struct Range {
    scale: Scale,
    bounds: Vec<Bound>,
    /// The rule's `type`, which says how values are spelled.
    kind: Option<Kind>,
}

impl Range {
    pub(in crate::validate::rules) fn compile(written: &RangeBounds, kind: Option<Kind>) -> Result<Self, String> {
        let (mut bounds, mut scales) = (Vec::new(), Vec::new());
        for (text, beyond) in [(&written.min, Ordering::Less), (&written.max, Ordering::Greater)] {
            let Some(text) = text else { continue };
            let Some((scale, value)) = Scale::of_bound(text).and_then(|scale| Some((scale, scale.read(text)?))) else {
                return Err(format!(
                    "range has the bound {}; expected a number such as 0.5, or a date such as 2026-12-31",
                    quoted(text)
                ));
            };
            bounds.push(Bound { value, written: text.clone(), beyond });
            scales.push(scale);
        }
        let tree = Tree::default();
        let is_above = |a: &Bound, b: &Bound| {
            xpath::order(&a.value, &b.value, &Env::new(&tree, Now::default())) == Ok(Ordering::Greater)
        };
        match (scales.as_slice(), bounds.as_slice()) {
            ([], _) => Err("range needs min or max".into()),
            ([min, max], _) if min != max => Err(format!("range has {} as min, but {} as max", min.noun(), max.noun())),
            (_, [min, max]) if is_above(min, max) => {
                Err(format!("range has min {} above max {}, so no value could pass", min.written, max.written))
            }
            ([scale, ..], _) if kind.as_ref().is_some_and(|kind| !scale.suits(kind.name)) => {
                Err(format!("range has {} as its bound, which does not fit the rule's type", scale.noun()))
            }
            (&[scale, ..], _) => Ok(Self { scale, bounds, kind }),
        }
    }

    pub(super) fn problem(&mut self, value: &str, env: &Env<'_>) -> Option<Message> {
        // `type` reports a value that is not of it.
        let value = self.kind.as_mut().map_or(Some(value), |kind| kind.read(value).ok())?;
        let Some(value) = self.scale.read(value) else { return Some(message!("; expected {}", self.scale.noun())) };
        let is_broken =
            |bound: &&Bound| xpath::order(&value, &bound.value, env).ok().is_none_or(|order| order == bound.beyond);
        let Bound { written, beyond, .. } = self.bounds.iter().find(is_broken)?;
        Some(match (self.scale, beyond) {
            (Scale::Number, Ordering::Less) => message!("; expected at least {}", written),
            (Scale::Number, _) => message!("; expected at most {}", written),
            (_, Ordering::Less) => message!("; expected {} or later", written),
            _ => message!("; expected {} or earlier", written),
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::{mistake, on_values};

    #[test]
    fn numbers_are_compared_exactly() {
        assert_eq!(
            on_values(
                "range: {min: 0.10, max: 999}",
                &["0.1", " 999.00 ", "5E2", "1200", "0.0999999999999999999", "n/a", "NaN"]
            ),
            [
                r#"v is "1200"; expected at most 999"#,
                r#"v is "0.0999999999999999999"; expected at least 0.10"#,
                r#"v is "n/a"; expected a number"#,
                r#"v is "NaN"; expected a number"#
            ]
        );
    }

    #[test]
    fn dates_count_by_their_day_and_times_by_their_instant() {
        assert_eq!(
            on_values(
                "range: {min: 2026-01-01, max: 2026-12-31}",
                &["2026-01-01+14:00", "2026-12-31T23:59:59", "2025-12-31", "2026-02-30"]
            ),
            [r#"v is "2025-12-31"; expected 2026-01-01 or later"#, r#"v is "2026-02-30"; expected a date"#]
        );
        assert_eq!(
            on_values(
                "range: {max: '2026-01-01T12:00:00Z'}",
                &["2026-01-01T13:00:00+01:00", "2026-01-01T12:00:00-01:00"]
            ),
            [r#"v is "2026-01-01T12:00:00-01:00"; expected 2026-01-01T12:00:00Z or earlier"#]
        );
        assert_eq!(
            on_values("type: date, format: '%d.%m.%Y', range: {max: 2026-06-30}", &["31.01.2026", "01.07.2026"]),
            [r#"v is "01.07.2026"; expected 2026-06-30 or earlier"#]
        );
    }

    #[test]
    fn bounds_must_be_of_one_kind_and_in_order() {
        assert_eq!(
            mistake("field: v, range: {min: 10, max: 9}"),
            "range has min 10 above max 9, so no value could pass"
        );
        assert_eq!(
            mistake("field: v, range: {min: 1, max: 2026-01-01}"),
            "range has a number as min, but a date as max"
        );
        assert_eq!(mistake("field: v, range: {}"), "range needs min or max");
        assert_eq!(
            mistake("field: v, range: {max: '1,5'}"),
            r#"range has the bound "1,5"; expected a number such as 0.5, or a date such as 2026-12-31"#
        );
    }
}

//! Casts between atomic types.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Duration, Item, Moment, Number, Semantics, Text, Type, binary};
use super::{collapse, decimal, is_name_char, is_name_start, is_ncname, is_space, trim};
use crate::model::Name;
use crate::model::message::message;
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

impl<'a> Semantics<'a> {
    pub(crate) fn cast(self, item: &Item<'a>, target: Type) -> Outcome<Item<'a>> {
        let cast = match (item, self.textual(item)?) {
            _ if target == Type::Untyped => self.string(item).map(Item::Untyped),
            _ if target == Type::String && self.is_gate() => self.explicit_string(item),
            _ if target.is_a(Type::String) => restrict(&self.string(item)?, target),
            (Item::String(_, Type::AnyUri), _) if target != Type::AnyUri => Err(self.cannot_cast(item, target)),
            (_, Some(_)) if target == Type::AnyUri => Ok(Item::String(self.string(item)?.edited(collapse), target)),
            (_, Some(text)) => self.parse(text, target),
            (_, None) => self.convert(item, target),
        };
        cast.map_err(|error| error.about(item, self.tree))
    }

    fn parse(self, text: &str, target: Type) -> Outcome<Item<'a>> {
        let spelled = trim(text);
        let parsed = match target.primitive() {
            Type::Float | Type::Double => return Number::parse_floating(text, target).map(Item::Number),
            Type::Decimal if target == Type::Decimal => {
                return Number::parse_decimal(text, self.dialect).map(Item::Number);
            }
            Type::Decimal if spelled.contains('.') || decimal::parse(text) == Err(decimal::NotDecimal::Spelling) => {
                None
            }
            Type::Decimal => return self.convert_number(Number::parse_decimal(text, self.dialect)?, target),
            Type::Boolean => match spelled {
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            Type::Duration => Duration::parse(spelled, target).map(Item::Duration),
            Type::HexBinary | Type::Base64Binary => {
                binary::decode(spelled, target).map(|bytes| Item::Binary(Arc::new(bytes), target))
            }
            // A literal with a prefix is resolved when it is compiled.
            Type::QName => is_ncname(spelled).then(|| Item::QName(Name::of_data("", "", spelled))),
            _ => Moment::parse(spelled, target).map(Item::Moment),
        };
        parsed.ok_or_else(|| not_a(text, target))
    }

    fn convert(self, item: &Item<'a>, target: Type) -> Outcome<Item<'a>> {
        use Type::{Date, DateTime, GDay, GMonth, GMonthDay, GYear, GYearMonth, Time};
        Ok(match (item, target.primitive()) {
            _ if item.atomic_type() == target => item.clone(),
            (Item::Number(number), Type::Boolean) => number.is_true().into(),
            (Item::Number(number), Type::Decimal | Type::Float | Type::Double) => {
                self.convert_number(*number, target)?
            }
            (Item::Boolean(value), Type::Decimal | Type::Float | Type::Double) => {
                self.convert_number(Number::integer((*value).into()), target)?
            }
            (Item::Duration(duration), Type::Duration) => Item::Duration(duration.cast(target)),
            (Item::Moment(moment @ Moment { kind: DateTime, .. }), Time)
            | (
                Item::Moment(moment @ Moment { kind: DateTime | Date, .. }),
                DateTime | Date | GYearMonth | GYear | GMonthDay | GMonth | GDay,
            ) => Item::Moment(moment.cast(target)),
            (Item::Binary(bytes, _), Type::HexBinary | Type::Base64Binary) => Item::Binary(bytes.clone(), target),
            _ => return Err(self.cannot_cast(item, target)),
        })
    }

    fn convert_number(self, number: Number, target: Type) -> Outcome<Item<'a>> {
        Ok(Item::Number(match target {
            Type::Float => Number::Float(number.to_float()),
            Type::Double => Number::Double(number.to_double()),
            Type::Decimal if self.is_gate() => Number::Decimal(number.to_decimal()?),
            Type::Decimal => Number::decimal(number.to_nearest_decimal()?, self.dialect),
            _ => match number.truncated()? {
                whole if target.range().contains(&whole.mantissa()) => Number::Integer(whole, target),
                whole => return Err(not_a(&whole.to_string(), target)),
            },
        }))
    }

    fn cannot_cast(self, item: &Item<'_>, target: Type) -> EvalError {
        EvalError::wrong_type(message!("{} cannot be turned into {}", item.described(self.tree), target.described()))
    }
}

/// Casts to `xs:string` or a type derived from it.
fn restrict<'a>(text: &Text<'a>, target: Type) -> Outcome<Item<'a>> {
    let text = match target {
        Type::String => text.clone(),
        Type::NormalizedString => text.edited(|text| Cow::Owned(text.replace(is_space, " "))),
        _ => text.edited(collapse),
    };
    let is_token = || !text.is_empty() && text.chars().all(|character| character == ':' || is_name_char(character));
    let is_subtag = |(index, subtag): (usize, &str)| {
        let fits = |byte: u8| byte.is_ascii_alphabetic() || (index > 0 && byte.is_ascii_digit());
        (1..=8).contains(&subtag.len()) && subtag.bytes().all(fits)
    };
    let valid = match target {
        Type::Language => text.split('-').enumerate().all(is_subtag),
        Type::NmToken => is_token(),
        Type::Name => is_token() && text.starts_with(|first| first == ':' || is_name_start(first)),
        _ => !target.is_a(Type::NcName) || is_ncname(&text),
    };
    if valid { Ok(Item::String(text, target)) } else { Err(not_a(&text, target)) }
}

fn not_a(text: &str, target: Type) -> EvalError {
    EvalError::value_is("FORG0001", text, format!("not {}{}", target.described(), target.example()))
}

//! Numbers and their arithmetic, in both dialects.
//!
//! A decimal is written with the places that it has, so the standard dialect drops trailing zeros as it makes one.

use std::cmp::Ordering;
use std::fmt::{Display, LowerExp};

use rust_decimal::Decimal;

use super::decimal::{self, NotDecimal};
use super::{Rounding, Type, trim};
use crate::xpath::error::Outcome;
use crate::xpath::{Dialect, EvalError};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    /// Has no places.
    Integer(Decimal, Type),
    Decimal(Decimal),
    /// A quotient that does not end, or what was made of one. Only [`Dialect::Gate`] has these.
    Inexact(Decimal),
    Float(f32),
    Double(f64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    WholeDivide,
    Modulo,
}

impl Operator {
    pub(crate) fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "div",
            Self::WholeDivide => "idiv",
            Self::Modulo => "mod",
        }
    }
}

impl Number {
    #[inline]
    pub(crate) fn integer(value: i64) -> Self {
        Self::Integer(value.into(), Type::Integer)
    }

    #[inline]
    pub(crate) fn decimal(value: Decimal, dialect: Dialect) -> Self {
        Self::Decimal(if dialect == Dialect::Standard { value.normalize() } else { value })
    }

    /// Reads an `xs:decimal`. Only the standard dialect rounds away places that do not fit.
    #[inline(always)]
    pub(crate) fn parse_decimal(text: &str, dialect: Dialect) -> Outcome<Self> {
        match decimal::parse(text) {
            Ok(value) => Ok(Self::decimal(value, dialect)),
            Err(why) => Self::parse_unfit(text, why, dialect),
        }
    }

    #[cold]
    fn parse_unfit(text: &str, why: NotDecimal, dialect: Dialect) -> Outcome<Self> {
        match why {
            NotDecimal::Spelling => Err(not_a_number(text)),
            NotDecimal::TooManyDigits => match trim(text).parse() {
                Ok(rounded) if dialect == Dialect::Standard => Ok(Self::decimal(rounded, dialect)),
                _ => Err(EvalError::bad_value("FOCA0006", text, "has more digits than the 28 that a number can hold")),
            },
        }
    }

    /// Reads an `xs:float` or an `xs:double`.
    pub(crate) fn parse_floating(text: &str, kind: Type) -> Outcome<Self> {
        let spelled = trim(text);
        let plain = spelled.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-'));
        let number = match kind {
            _ if !plain && !matches!(spelled, "INF" | "+INF" | "-INF" | "NaN") => None,
            Type::Float => spelled.parse().ok().map(Self::Float),
            _ => spelled.parse().ok().map(Self::Double),
        };
        number.ok_or_else(|| not_a_number(text))
    }

    pub(crate) fn atomic_type(self) -> Type {
        match self {
            Self::Integer(_, kind) => kind,
            Self::Decimal(_) | Self::Inexact(_) => Type::Decimal,
            Self::Float(_) => Type::Float,
            Self::Double(_) => Type::Double,
        }
    }

    #[inline]
    pub(crate) fn exact(self) -> Option<Decimal> {
        if let Self::Integer(value, _) | Self::Decimal(value) = self { Some(value) } else { None }
    }

    /// The value of any kind of decimal, fit for comparing.
    #[inline]
    pub(crate) fn comparable_decimal(self) -> Option<Decimal> {
        if let Self::Inexact(value) = self { Some(decimal::drop_error_digits(value, 0)) } else { self.exact() }
    }

    pub(crate) fn to_double(self) -> f64 {
        match self {
            Self::Integer(value, _) | Self::Decimal(value) | Self::Inexact(value) => decimal::to_double(value),
            Self::Float(value) => value.into(),
            Self::Double(value) => value,
        }
    }

    pub(crate) fn to_float(self) -> f32 {
        self.exact().and_then(|value| value.to_string().parse().ok()).unwrap_or_else(|| self.to_double() as f32)
    }

    /// A float or a double becomes the shortest decimal that reads back as it.
    pub(crate) fn to_decimal(self) -> Outcome<Decimal> {
        let spelled = match self {
            Self::Integer(value, _) | Self::Decimal(value) | Self::Inexact(value) => return Ok(value),
            _ if !self.to_double().is_finite() => {
                return Err(EvalError::value_is("FOCA0002", &self.text()?, "not a finite number"));
            }
            Self::Float(value) => value.to_string(),
            Self::Double(value) => value.to_string(),
        };
        spelled.parse().map(|value: Decimal| value.normalize()).map_err(|_| overflow())
    }

    /// A float or a double keeps as many of its digits as fit, as the standard asks: `99.1e0` is just under 99.1.
    pub(crate) fn to_nearest_decimal(self) -> Outcome<Decimal> {
        self.exact().or_else(|| Decimal::from_f64_retain(self.to_double())).map_or_else(|| self.to_decimal(), Ok)
    }

    /// Without its fraction.
    pub(crate) fn truncated(self) -> Outcome<Decimal> {
        let value = self.comparable_decimal().or_else(|| Decimal::from_f64_retain(self.to_double().trunc()));
        Ok(value.map_or_else(|| self.to_decimal(), Ok)?.trunc().normalize())
    }

    pub(crate) fn is_nan(self) -> bool {
        matches!(self, Self::Float(_) | Self::Double(_)) && self.to_double().is_nan()
    }

    /// Neither zero nor NaN.
    pub(crate) fn is_true(self) -> bool {
        self.compare(Self::integer(0)).is_some_and(Ordering::is_ne)
    }

    pub(crate) fn text(self) -> Outcome<String> {
        match self {
            Self::Integer(value, _) | Self::Decimal(value) => Ok(value.to_string()),
            Self::Inexact(value) => Err(EvalError::value_is(
                "FOAR0002",
                &value.to_string(),
                "not exact, as it comes from a division that does not end; use round(…, 2) or format-number()",
            )),
            Self::Float(value) => Ok(floating_text(value, (1e-6..1e6).contains(&value.abs()))),
            Self::Double(value) => Ok(floating_text(value, (1e-6..1e6).contains(&value.abs()))),
        }
    }

    /// `None` when one is NaN.
    #[inline]
    pub(crate) fn compare(self, other: Self) -> Option<Ordering> {
        match (self.comparable_decimal(), other.comparable_decimal(), self, other) {
            (Some(a), Some(b), ..) => Some(a.cmp(&b)),
            (.., Self::Double(_), _) | (.., Self::Double(_)) => self.to_double().partial_cmp(&other.to_double()),
            _ => self.to_float().partial_cmp(&other.to_float()),
        }
    }

    /// Changes the sign, or keeps it, and loses a derived type. A decimal zero has no sign.
    pub(crate) fn signed(self, negate: bool) -> Self {
        let signed = |value: Decimal| if negate && !value.is_zero() { -value } else { value };
        match self {
            Self::Integer(value, _) => Self::Integer(signed(value), Type::Integer),
            Self::Decimal(value) => Self::Decimal(signed(value)),
            Self::Inexact(value) => Self::Inexact(signed(value)),
            Self::Float(value) => Self::Float(if negate { -value } else { value }),
            Self::Double(value) => Self::Double(if negate { -value } else { value }),
        }
    }

    pub(crate) fn is_sign_negative(self) -> bool {
        self.exact().map_or_else(|| self.to_double().is_sign_negative(), |value| value < Decimal::ZERO)
    }

    #[inline(always)]
    pub(crate) fn apply(self, operator: Operator, other: Self, dialect: Dialect) -> Outcome<Self> {
        use Number::{Decimal, Double, Inexact, Integer};
        let (Integer(a, _) | Decimal(a) | Inexact(a), Integer(b, _) | Decimal(b) | Inexact(b)) = (self, other) else {
            let single = !matches!((self, other), (Double(_), _) | (_, Double(_)));
            return self.apply_floating(operator, other, single);
        };
        let exact = match operator {
            Operator::Add => decimal::add(a, b),
            Operator::Subtract => decimal::add(a, -b),
            Operator::Multiply => decimal::multiply(a, b),
            _ if b.is_zero() => return Err(division_by_zero()),
            Operator::Divide => decimal::divide(a, b),
            Operator::WholeDivide => decimal::whole_quotient(a, b),
            Operator::Modulo => decimal::remainder(a, b),
        };
        match (exact, self, other) {
            (None, ..) | (_, Inexact(_), _) | (_, _, Inexact(_)) => self.apply_inexact(operator, other, dialect),
            (Some(value), ..) if operator == Operator::WholeDivide => Ok(Integer(value, Type::Integer)),
            (Some(value), Integer(..), Integer(..)) if operator != Operator::Divide => {
                Ok(Integer(value, Type::Integer))
            }
            (Some(value), ..) => Ok(Self::decimal(value, dialect)),
        }
    }

    /// For decimals whose result cannot be exact.
    fn apply_inexact(self, operator: Operator, other: Self, dialect: Dialect) -> Outcome<Self> {
        let both_exact = self.exact().is_some() && other.exact().is_some();
        if dialect == Dialect::Gate && both_exact && operator != Operator::Divide {
            return Err(overflow());
        }
        let (a, b) = (self.to_decimal()?, other.to_decimal()?);
        let whole_quotient = || a.checked_div(b).map(|quotient| decimal::drop_error_digits(quotient, 0).trunc());
        let value = match operator {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            Operator::Multiply => a.checked_mul(b),
            Operator::Divide => a.checked_div(b),
            Operator::WholeDivide => whole_quotient(),
            Operator::Modulo => whole_quotient().and_then(|times| a.checked_sub(times.checked_mul(b)?)),
        };
        let value = value.ok_or_else(overflow)?.normalize();
        Ok(match dialect {
            _ if operator == Operator::WholeDivide => Self::Integer(value, Type::Integer),
            Dialect::Gate => Self::Inexact(value),
            Dialect::Standard => Self::Decimal(value),
        })
    }

    fn apply_floating(self, operator: Operator, other: Self, single: bool) -> Outcome<Self> {
        let widened = |number: Self| if single { number.to_float().into() } else { number.to_double() };
        let narrowed = |value: f64| if single { Self::Float(value as f32) } else { Self::Double(value) };
        let (a, b): (f64, f64) = (widened(self), widened(other));
        Ok(narrowed(match operator {
            Operator::Add => a + b,
            Operator::Subtract => a - b,
            Operator::Multiply => a * b,
            Operator::Divide => a / b,
            Operator::Modulo => a % b,
            Operator::WholeDivide if b == 0.0 => return Err(division_by_zero()),
            Operator::WholeDivide => return Ok(Self::Integer(narrowed(a / b).truncated()?, Type::Integer)),
        }))
    }

    /// In [`Dialect::Gate`] a decimal or an integer comes out with exactly `places` places.
    pub(crate) fn round(self, places: i32, rounding: Rounding, dialect: Dialect) -> Outcome<Self> {
        let value = match self {
            Self::Float(value) => return Ok(Self::Float(round_floating(value.into(), places, rounding) as f32)),
            Self::Double(value) => return Ok(Self::Double(round_floating(value, places, rounding))),
            Self::Integer(value, _) | Self::Decimal(value) => value,
            Self::Inexact(value) => decimal::drop_error_digits(value, places),
        };
        let rounded = decimal::round(value, places, rounding).ok_or_else(overflow)?;
        Ok(match (self, dialect, u32::try_from(places)) {
            (_, Dialect::Gate, Ok(places @ 1..)) => Self::Decimal(decimal::pad(rounded, places).ok_or_else(overflow)?),
            (Self::Integer(..), ..) => Self::Integer(rounded, Type::Integer),
            _ => Self::decimal(rounded, dialect),
        })
    }
}

fn round_floating(value: f64, places: i32, rounding: Rounding) -> f64 {
    let whole = |value: f64| {
        let lower = value.floor();
        let to_midpoint = value.total_cmp(&(lower + 0.5));
        lower + f64::from(value > lower && rounding.goes_up(to_midpoint, value < 0.0, lower % 2.0 != 0.0))
    };
    // A value that is too small for a decimal still lies on one side of zero.
    let visible = if value != 0.0 && value.abs() < 2e-28 { 2e-28_f64.copysign(value) } else { value };
    let in_decimal = || decimal::round(Decimal::from_f64_retain(visible)?, places, rounding).map(decimal::to_double);
    let scaled = || {
        let unit = 10f64.powi(-places.max(-308));
        Some(whole(value / unit) * unit).filter(|rounded| rounded.is_finite())
    };
    let rounded = match places {
        _ if !value.is_finite() => value,
        0 => whole(value),
        ..0 => in_decimal().or_else(scaled).unwrap_or(value),
        1..=27 => in_decimal().unwrap_or(value),
        _ => format!("{value:.*}", places.min(400) as usize).parse().unwrap_or(value),
    };
    rounded.copysign(value)
}

fn floating_text<F: Display + LowerExp>(value: F, plain: bool) -> String {
    if plain {
        return value.to_string();
    }
    let scientific = format!("{value:e}");
    match scientific.split_once('e') {
        Some((zero @ ("0" | "-0"), _)) => zero.to_owned(),
        Some((digits, exponent)) => format!("{digits}{}E{exponent}", if digits.contains('.') { "" } else { ".0" }),
        None => scientific.replace("inf", "INF"),
    }
}

#[cold]
fn not_a_number(text: &str) -> EvalError {
    EvalError::value_is("FORG0001", text, "not a number")
}

#[cold]
pub(super) fn division_by_zero() -> EvalError {
    EvalError::new("FOAR0001", "division by zero")
}

#[cold]
fn overflow() -> EvalError {
    EvalError::new("FOAR0002", "the result has more digits than the 28 that a number can hold")
}

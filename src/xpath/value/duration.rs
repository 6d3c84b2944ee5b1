//! Durations: months and seconds, with one sign.

use std::fmt;

use rust_decimal::Decimal;

use super::number::division_by_zero;
use super::{Number, Operator, Rounding, Type, decimal};
use crate::xpath::EvalError;
use crate::xpath::error::Outcome;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Duration {
    pub kind: Type,
    pub months: i32,
    /// To the nanosecond; the whole seconds fit an `i64`.
    pub seconds: Decimal,
}

impl Duration {
    pub(crate) fn of_months(months: Decimal) -> Outcome<Self> {
        let whole =
            decimal::round(months, 0, Rounding::HalfToCeiling).and_then(|whole| whole.mantissa().try_into().ok());
        Ok(Self { kind: Type::YearMonthDuration, months: whole.ok_or_else(too_long)?, seconds: Decimal::ZERO })
    }

    pub(crate) fn of_seconds(seconds: Decimal) -> Outcome<Self> {
        let seconds = decimal::round(seconds, 9, Rounding::HalfToEven).filter(|kept| kept.abs() <= i64::MAX.into());
        Ok(Self { kind: Type::DayTimeDuration, months: 0, seconds: seconds.ok_or_else(too_long)?.normalize() })
    }

    pub(crate) fn parse(text: &str, kind: Type) -> Option<Self> {
        let body = text.strip_prefix('-').unwrap_or(text).strip_prefix('P')?;
        let (date, time) = body.split_once('T').unwrap_or((body, ""));
        let (years_and_months, days) = date.split_at(date.rfind(['Y', 'M']).map_or(0, |last| last + 1));
        let allowed = match kind {
            Type::YearMonthDuration => days.is_empty() && time.is_empty(),
            Type::DayTimeDuration => years_and_months.is_empty(),
            _ => true,
        };
        if !allowed || body.is_empty() || body.ends_with('T') {
            return None;
        }
        let sign = if text.starts_with('-') { Decimal::NEGATIVE_ONE } else { Decimal::ONE };
        let months = add_up(years_and_months, &[('Y', 12), ('M', 1)])?;
        let clock = add_up(time, &[('H', 3600), ('M', 60), ('S', 1)])?;
        let seconds = add_up(days, &[('D', 86_400)])?.checked_add(clock)?;
        let (months, seconds) = (Self::of_months(months * sign).ok()?, Self::of_seconds(seconds * sign).ok()?);
        Some(Self { kind, months: months.months, seconds: seconds.seconds })
    }

    /// Without the part that `kind` lacks.
    pub(crate) fn cast(self, kind: Type) -> Self {
        let months = if kind == Type::DayTimeDuration { 0 } else { self.months };
        Self { kind, months, seconds: if kind == Type::YearMonthDuration { Decimal::ZERO } else { self.seconds } }
    }

    /// The months or the seconds, of one of the two kinds that have an order.
    pub(crate) fn amount(self) -> Decimal {
        if self.kind == Type::YearMonthDuration { self.months.into() } else { self.seconds }
    }

    /// One of the same kind.
    pub(crate) fn with_amount(self, amount: Option<Decimal>) -> Outcome<Self> {
        let amount = amount.ok_or_else(too_long)?;
        if self.kind == Type::YearMonthDuration { Self::of_months(amount) } else { Self::of_seconds(amount) }
    }

    /// Multiplies or divides.
    pub(crate) fn scaled(self, operator: Operator, factor: Number) -> Outcome<Self> {
        self.with_amount(match operator {
            Operator::Multiply if self.amount().is_zero() && factor.to_double().is_finite() => Some(Decimal::ZERO),
            Operator::Multiply => self.amount().checked_mul(factor.to_decimal()?),
            _ if factor.to_double().abs() > 1e28 => Some(Decimal::ZERO),
            _ if factor.to_double() == 0.0 => return Err(division_by_zero()),
            _ => self.amount().checked_div(factor.to_decimal()?),
        })
    }

    /// Days, hours and minutes, then the seconds; each has the duration's sign.
    pub(crate) fn clock(self) -> ([i64; 3], Decimal) {
        let whole = self.seconds.trunc().mantissa() as i64;
        let seconds = self.seconds - Decimal::from(whole - whole % 60);
        ([whole / 86_400, whole / 3600 % 24, whole / 60 % 60], seconds.normalize())
    }
}

/// Reads numbers, each followed by its unit, in the order of `units`.
fn add_up(mut text: &str, units: &[(char, u32)]) -> Option<Decimal> {
    let mut sum = Decimal::ZERO;
    for &(unit, size) in units {
        let Some((number, rest)) = text.split_once(unit) else { continue };
        let (whole, fraction) = number.split_once('.').filter(|_| unit == 'S').unwrap_or((number, "0"));
        if ![whole, fraction].iter().all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())) {
            return None;
        }
        sum = sum.checked_add(number.parse::<Decimal>().ok()?.checked_mul(size.into())?)?;
        text = rest;
    }
    text.is_empty().then_some(sum)
}

fn too_long() -> EvalError {
    EvalError::new("FODT0002", "the duration is too long")
}

impl fmt::Display for Duration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.months == 0 && self.seconds.is_zero() {
            return out.write_str(if self.kind == Type::YearMonthDuration { "P0M" } else { "PT0S" });
        }
        let part = |amount: Decimal, unit: char| {
            if amount.is_zero() { String::new() } else { format!("{}{unit}", amount.abs()) }
        };
        let ([days, hours, minutes], seconds) = self.clock();
        let sign = if self.months < 0 || self.seconds < Decimal::ZERO { "-" } else { "" };
        let date = [part((self.months / 12).into(), 'Y'), part((self.months % 12).into(), 'M'), part(days.into(), 'D')];
        let time = [part(hours.into(), 'H'), part(minutes.into(), 'M'), part(seconds, 'S')].concat();
        write!(out, "{sign}P{}{}{time}", date.concat(), if time.is_empty() { "" } else { "T" })
    }
}

//! The clock, and the parts of dates, times and durations.

use rust_decimal::Decimal;

use super::Reads::Clock;
use super::ResultKind::{Atomic, NoNumber};
use super::{Call, Function, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::Type::{Date, DateTime, Time};
use crate::xpath::value::{Duration, Moment, Number, Type};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("current-dateTime", 0, 0, NoNumber, |call| single(Item::Moment(call.now.0))).reading(Clock),
    Function::one("current-date", 0, 0, NoNumber, |call| single(Item::Moment(call.now.0.cast(Date)))).reading(Clock),
    Function::one("current-time", 0, 0, NoNumber, |call| single(Item::Moment(call.now.0.cast(Time)))).reading(Clock),
    Function::one("implicit-timezone", 0, 0, NoNumber, |call| Ok(zone(call.now.0))).reading(Clock),
    Function::one("dateTime", 2, 2, NoNumber, date_time),
    Function::one("adjust-dateTime-to-timezone", 1, 2, NoNumber, |call| adjust(call, DateTime)).reading(Clock),
    Function::one("adjust-date-to-timezone", 1, 2, NoNumber, |call| adjust(call, Date)).reading(Clock),
    Function::one("adjust-time-to-timezone", 1, 2, NoNumber, |call| adjust(call, Time)).reading(Clock),
    Function::one("year-from-dateTime", 1, 1, Atomic, |call| part(call, DateTime, |at| at.civil().year)),
    Function::one("month-from-dateTime", 1, 1, Atomic, |call| part(call, DateTime, |at| at.civil().month)),
    Function::one("day-from-dateTime", 1, 1, Atomic, |call| part(call, DateTime, |at| at.civil().day)),
    Function::one("hours-from-dateTime", 1, 1, Atomic, |call| part(call, DateTime, |at| at.clock()[0])),
    Function::one("minutes-from-dateTime", 1, 1, Atomic, |call| part(call, DateTime, |at| at.clock()[1])),
    Function::one("seconds-from-dateTime", 1, 1, Atomic, |call| Ok(call.moment(0, DateTime)?.map(seconds))),
    Function::one("timezone-from-dateTime", 1, 1, NoNumber, |call| Ok(call.moment(0, DateTime)?.and_then(zone))),
    Function::one("year-from-date", 1, 1, Atomic, |call| part(call, Date, |at| at.civil().year)),
    Function::one("month-from-date", 1, 1, Atomic, |call| part(call, Date, |at| at.civil().month)),
    Function::one("day-from-date", 1, 1, Atomic, |call| part(call, Date, |at| at.civil().day)),
    Function::one("timezone-from-date", 1, 1, NoNumber, |call| Ok(call.moment(0, Date)?.and_then(zone))),
    Function::one("hours-from-time", 1, 1, Atomic, |call| part(call, Time, |at| at.clock()[0])),
    Function::one("minutes-from-time", 1, 1, Atomic, |call| part(call, Time, |at| at.clock()[1])),
    Function::one("seconds-from-time", 1, 1, Atomic, |call| Ok(call.moment(0, Time)?.map(seconds))),
    Function::one("timezone-from-time", 1, 1, NoNumber, |call| Ok(call.moment(0, Time)?.and_then(zone))),
    Function::one("years-from-duration", 1, 1, Atomic, |call| length(call, |span| (span.months / 12).into())),
    Function::one("months-from-duration", 1, 1, Atomic, |call| length(call, |span| (span.months % 12).into())),
    Function::one("days-from-duration", 1, 1, Atomic, |call| length(call, |span| span.clock().0[0])),
    Function::one("hours-from-duration", 1, 1, Atomic, |call| length(call, |span| span.clock().0[1])),
    Function::one("minutes-from-duration", 1, 1, Atomic, |call| length(call, |span| span.clock().0[2])),
    Function::one("seconds-from-duration", 1, 1, Atomic, |call| {
        Ok(call.duration(0, Type::Duration)?.map(|span| Item::Number(Number::Decimal(span.clock().1))))
    }),
];

fn part<'a>(call: &Call<'_, 'a>, kind: Type, pick: fn(Moment) -> i64) -> Outcome<Option<Item<'a>>> {
    Ok(call.moment(0, kind)?.map(pick).map(Item::integer))
}

fn length<'a>(call: &Call<'_, 'a>, pick: fn(Duration) -> i64) -> Outcome<Option<Item<'a>>> {
    Ok(call.duration(0, Type::Duration)?.map(pick).map(Item::integer))
}

fn seconds<'a>(moment: Moment) -> Item<'a> {
    let nanos = moment.clock()[2] * 1_000_000_000 + i64::from(moment.nanos);
    Item::Number(Number::Decimal(Decimal::new(nanos, 9).normalize()))
}

fn zone<'a>(moment: Moment) -> Option<Item<'a>> {
    let seconds = Decimal::from(i64::from(moment.zone?) * 60);
    Some(Item::Duration(Duration { kind: Type::DayTimeDuration, months: 0, seconds }))
}

fn date_time<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let (Some(date), Some(time)) = (call.moment(0, Date)?, call.moment(1, Time)?) else { return Ok(None) };
    if date.zone.zip(time.zone).is_some_and(|(a, b)| a != b) {
        return Err(EvalError::new("FORG0008", "the date and the time have different time zones"));
    }
    let (seconds, zone) = (date.seconds + time.seconds, date.zone.or(time.zone));
    single(Item::Moment(Moment { kind: DateTime, seconds, nanos: time.nanos, zone }))
}

fn adjust<'a>(call: &Call<'_, 'a>, kind: Type) -> Outcome<Option<Item<'a>>> {
    let minutes = |offset: Duration| {
        let minutes = (offset.seconds / Decimal::from(60)).normalize();
        let whole =
            i16::try_from(minutes.mantissa()).ok().filter(|whole| minutes.scale() == 0 && (-840..=840).contains(whole));
        whole.ok_or_else(|| EvalError::value_is("FODT0003", &offset.to_string(), "not a time zone"))
    };
    let zone =
        if call.has(1) { call.duration(1, Type::DayTimeDuration)?.map(minutes).transpose()? } else { call.now.0.zone };
    Ok(call.moment(0, kind)?.map(|moment| Item::Moment(moment.in_zone(zone))))
}

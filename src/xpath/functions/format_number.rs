//! `format-number`, with the default decimal format.

use rust_decimal::Decimal;

use super::ResultKind::NoNumber;
use super::{Call, Function, single};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Number, Operator, Rounding};
use crate::xpath::{Dialect, EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[Function::one("format-number", 2, 3, NoNumber, format_number)];

/// One of the two halves of a picture.
struct Picture<'p> {
    prefix: &'p str,
    suffix: &'p str,
    least_whole: usize,
    least_places: usize,
    most_places: usize,
    /// The numbers of digits between the point and each separator, from the point outwards.
    whole_groups: Vec<usize>,
    fraction_groups: Vec<usize>,
    /// The size of all groups before the point, if they repeat.
    regular_group: Option<usize>,
    factor: i64,
}

fn format_number<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    if let Some(name) = call.optional_text(2)? {
        return Err(EvalError::value_is(
            "FODF1280",
            &name,
            "not a known decimal format; use translate() on the result",
        ));
    }
    let written = call.required_text(1)?;
    let invalid = || EvalError::value_is("FODF1310", &written, "not a number picture (such as #,##0.00)");
    let (positive, negative) = written.split_once(';').map_or((&*written, None), |(one, other)| (one, Some(other)));
    let positive = Picture::parse(positive).ok_or_else(invalid)?;
    let negative = negative.map(|half| Picture::parse(half).ok_or_else(invalid)).transpose()?;
    let number = match call.number(0)? {
        None if call.semantics.is_gate() => return Ok(None),
        Some(number) if !number.is_nan() => number,
        _ => return single("NaN"),
    };
    let picture = match &negative {
        Some(negative) if number.is_sign_negative() => negative,
        _ => &positive,
    };
    let digits = picture.digits(number.signed(number.is_sign_negative()), call.semantics.dialect)?;
    // An amount that rounds to zero has no sign, as with round().
    let is_unsigned_zero = call.semantics.is_gate() && digits.chars().all(|digit| "0.,".contains(digit));
    let sign = if number.is_sign_negative() && negative.is_none() && !is_unsigned_zero { "-" } else { "" };
    single([sign, picture.prefix, &digits, picture.suffix].concat())
}

impl<'p> Picture<'p> {
    fn parse(text: &'p str) -> Option<Self> {
        let is_digit = |sign: char| sign == '#' || sign.is_ascii_digit();
        let is_active = |sign: char| is_digit(sign) || sign == '.' || sign == ',';
        let (first, last) = (text.find(is_active)?, text.rfind(is_active)?);
        let body = &text[first..=last];
        let (whole, fraction) = body.split_once('.').unwrap_or((body, ""));
        let is_valid = body.chars().all(is_active)
            && body.contains(is_digit)
            && !(text.contains(';') || body.contains(",,") || fraction.contains('.'))
            && !(whole.ends_with(',') || fraction.starts_with(','))
            && !whole.trim_start_matches(['#', ',']).contains('#')
            && !fraction.trim_end_matches(['#', ',']).contains('#')
            && text.matches(['%', '‰']).count() <= 1;
        let mandatory = |part: &str| part.bytes().filter(u8::is_ascii_digit).count();
        let (most_places, whole_groups) = (fraction.matches(is_digit).count(), groups(whole.rsplit(',')));
        let is_regular = |&size: &usize| {
            whole_groups.iter().zip(1..).all(|(&position, nth)| position == size * nth)
                && whole.matches(is_digit).count() <= size * (whole_groups.len() + 1)
        };
        is_valid.then(|| Self {
            prefix: &text[..first],
            suffix: &text[last + 1..],
            least_whole: mandatory(whole).max((most_places == 0).into()),
            least_places: mandatory(fraction).max((mandatory(whole) == 0 && most_places > 0).into()),
            most_places,
            regular_group: whole_groups.first().copied().filter(is_regular),
            whole_groups: whole_groups.clone(),
            fraction_groups: groups(fraction.split(',')),
            factor: [('%', 100), ('‰', 1000)].iter().find(|(sign, _)| text.contains(*sign)).map_or(1, |sign| sign.1),
        })
    }

    /// A number that is not negative, without prefix and suffix.
    fn digits(&self, number: Number, dialect: Dialect) -> Outcome<String> {
        let number = number.apply(Operator::Multiply, Number::integer(self.factor), dialect)?;
        let decimal = match number {
            _ if number.to_double().is_infinite() => return Ok("Infinity".to_owned()),
            Number::Float(_) | Number::Double(_) => number.to_decimal().ok().map(Number::Decimal),
            decimal => Some(decimal),
        };
        let places = self.most_places.min(Decimal::MAX_SCALE as usize) as i32;
        let plain = match decimal {
            Some(decimal) => decimal.round(places, Rounding::HalfToEven, Dialect::Standard)?.text()?,
            None => number.to_double().to_string(),
        };
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        let whole = whole.trim_start_matches('0');
        let whole = "0".repeat(self.least_whole.saturating_sub(whole.len())) + whole;
        let fraction = fraction.to_owned() + &"0".repeat(self.least_places.saturating_sub(fraction.len()));

        let mut text = String::new();
        for (index, digit) in whole.char_indices() {
            let position = whole.len() - index;
            let starts_group =
                self.regular_group.map_or(self.whole_groups.contains(&position), |size| position % size == 0);
            if index > 0 && starts_group {
                text.push(',');
            }
            text.push(digit);
        }
        for (index, digit) in fraction.char_indices() {
            let separator = if index == 0 { Some('.') } else { self.fraction_groups.contains(&index).then_some(',') };
            text.extend(separator.into_iter().chain([digit]));
        }
        Ok(text)
    }
}

/// Where the separators between these runs of digits stand.
fn groups<'p>(runs: impl Iterator<Item = &'p str>) -> Vec<usize> {
    let mut ends: Vec<usize> =
        runs.scan(0, |digits, run| Some(*digits + run.len()).inspect(|&end| *digits = end)).collect();
    ends.pop();
    ends
}

//! Recognizes text that is nearly a number, such as `€5`, `12 kg` and `1.234,50`, and tells it from codes and names.
//!
//! No value is ever taken from such text. It is recognized so that ordering it as text can be refused.

use std::sync::LazyLock;

use regex::Regex;

/// Codes and short names of currencies, in lower case. Codes that are also common words, such as `ALL` and `TOP`, are
/// left out.
const CURRENCIES: &str = "aed afn ang aoa ars aud awg azn bbd bdt bgn bhd bif bmd bnd brl bsd btn bwp byn bzd cad \
    cdf chf clp cny cop crc cve czk djf dkk dop dzd egp ern etb eur fjd gbp ghs gmd gnf gtq gyd hkd hnl htg huf idr \
    ils inr iqd irr isk jmd jod jpy kes kgs khr kmf krw kwd kyd kzt lak lbp lkr lrd lsl lyd mdl mga mkd mmk mnt mru \
    mur mvr mwk mxn myr mzn nad ngn nio nok npr nzd omr pab pgk php pkr pln pyg qar rmb ron rsd rub rwf sar sbd scr \
    sdg sek sgd srd syp szl thb tjs tmt tnd try ttd twd tzs uah ugx usd uyu uzs ves vnd vuv wst xaf xcd xof xpf yer \
    zar zmw fr sfr kr rs rp rm zł kč ft r s/ bs tl lei euro euros";

/// In lower case. Those of one letter count only after a space, since `12g` is also a house number.
const UNITS: &str = "mg g kg t lb lbs oz mm cm dm m km in ft yd mi m2 m3 ml cl dl l hl gal ms s sec min h hr hrs \
    kb mb gb tb kib mib gib w kw mw wh kwh mwh v hz khz mhz ghz bar psi px pc pcs stk k mio bn";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likelihood {
    /// It is more likely a code, though its letters name a currency: `FT27001`, `RM1`.
    Unlikely,
    /// It could as well be a name or a code: `7 Up`, `3M`, `10.11.12`.
    Possible,
    Certain,
}

/// Digits with any decimal and thousands marks, and what stands around them.
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^
        [-+−(~≈<>≤≥\s]*
        (?: (?<before> \p{L}{0,3} \p{Sc} | \p{L}{1,4} \.? ) (?<gap> \s* ) [-−(]? )?
        (?<digits> (?: [0-9]{1,3} (?: [.,'’\s] [0-9]{2,3} )* [.,'’\s] [0-9]{3} | [0-9]+ ) (?: [.,] [0-9]+ )?
                 | [.,] [0-9]+ )
        (?: [.,] [-–]+ )? \)?
        (?: (?<space> \s* ) (?<after> [\p{L}\p{Sc}%‰°] [\p{L}\p{Sc}%°²³/.]* [23]? ) (?: \s [\p{Ll}/.]+ )? )?
        [-−+)]? $";
    Regex::new(pattern).expect("the pattern is a constant that the tests compile")
});

/// Dates in digits that lack the century or the day, and more hours or minutes than a clock has.
static NEAR_MOMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x)^ (?:
          (?: [0-9]{1,2} / [0-9]{1,2} / | [0-3]?[0-9] \. [01]?[0-9] \. | [0-3]?[0-9] - [0-3]?[0-9] - ) [0-9]{2}
              (?: \s .* : .* )?
        | (?: (?: 0?[1-9] | 1[0-2] ) [-/.] | (?: Q[1-4] | (?: K?W | CW ) \s? [0-9]{1,2} ) [-/\s] ) (?: 19 | 20 ) [0-9]{2}
        | [0-9]+ (?: : [0-5][0-9] ){1,2} ) $";
    Regex::new(pattern).expect("the pattern is a constant that the tests compile")
});

/// Dates with the name of a month that cannot be read, and times in a zone that has only a name.
static NEAR_DATE: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(?: Jan | Feb | Mar | Apr | May | Jun | Jul | Aug | Sep | Oct | Nov | Dec )";
    let pattern = format!(
        r"(?x)^ (?:
          (?: [0-3]?[0-9] [-/\ ]? (?i-u: {month} ) [a-z]* [-/\ ]? | {month} [a-z]* \ [0-3]?[0-9] ,?\  ) [0-9]{{2}}
              (?: [\ :] [0-9] .* )?
        | {month} - [0-9]{{2}}
        | (?: {month} [a-z]* \.? [-\ ] | [0-3]?[0-9] (?: \. | st | nd | rd | th )? \ [^\ 0-9]{{3,10}} \  ) (?: 19 | 20 ) [0-9]{{2}}
        | (?: [0-9] | {month} | [A-Z][a-z]{{2}} ,?\  ) .* [0-9] [\ T] [0-9]{{1,2}} : [0-9:.]+ (?: \ [AP]M )?
              (?: \ [A-Z]{{1,3}}T | [\ \[] [A-Za-z]+ / [A-Za-z_/]+ \]? | (?: \ [A-Z]{{3,4}} )? \ [0-9]{{4}} ) ) $"
    );
    Regex::new(&pattern).expect("the pattern is a constant that the tests compile")
});

/// How surely a text that is no number or date stands for one. `None` for all other text.
pub(super) fn likelihood(text: &str) -> Option<Likelihood> {
    // Most codes are letters and then digits, as in `A17` and `USD-17`, and need no closer look.
    let (letters, rest) = text.split_at(text.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_month = || letters.len() == 3 && rest.len() == 3 && rest.starts_with('-') && NEAR_DATE.is_match(text);
    if !letters.is_empty() && !is_month() && rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
        let is_amount = !rest.starts_with('0') && !rest.contains('-') && is_listed(CURRENCIES, letters);
        return is_amount.then_some(Likelihood::Unlikely);
    }
    // An amount may have a remark after it, as in `10 kg (gross)`.
    let starts_with_amount = || {
        let mut starts = text.match_indices(' ').take(2).map(|(end, _)| &text[..end]);
        starts.any(|start| {
            start.contains(|character: char| character.is_alphabetic() || is_symbol(character))
                && likelihood_of_amount(start) == Some(Likelihood::Certain)
        })
    };
    if NEAR_DATE.is_match(text) {
        return Some(Likelihood::Certain);
    }
    likelihood_of_amount(text)
        .or_else(|| (NEAR_MOMENT.is_match(text) || starts_with_amount()).then_some(Likelihood::Possible))
}

fn likelihood_of_amount(text: &str) -> Option<Likelihood> {
    let parts = AMOUNT.captures(text)?;
    let part = |name| parts.name(name).map_or("", |found| found.as_str());
    let (before, digits, after) = (part("before"), part("digits"), part("after"));
    let has_marks = digits.contains(['.', ',']);
    if text.contains(is_symbol) {
        return Some(Likelihood::Certain);
    }
    // Codes and telephone numbers have leading zeros, and amounts do not.
    if digits.len() > 1 && digits.starts_with('0') && !has_marks && !is_listed(UNITS, after) {
        return None;
    }
    match (before, after) {
        ("", "") => Some(Likelihood::Certain),
        ("", _) => likelihood_of_unit(digits, after, !part("space").is_empty()),
        _ if is_listed(CURRENCIES, before) => {
            // A single letter starts many codes, such as the diagnosis `R10.13`.
            let is_like_code = before.len() == 1 || (part("gap").is_empty() && !has_marks);
            Some(if is_like_code { Likelihood::Unlikely } else { Likelihood::Certain })
        }
        (_, "") if has_marks && !part("gap").is_empty() && before.len() <= 3 => Some(Likelihood::Possible),
        _ => None,
    }
}

fn likelihood_of_unit(digits: &str, unit: &str, is_spaced: bool) -> Option<Likelihood> {
    let base = unit.split(['/', '²', '³']).next().unwrap_or(unit);
    let is_known = is_listed(UNITS, base) || is_listed(CURRENCIES, base);
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit());
    let is_lower = base.chars().all(char::is_lowercase);
    let is_letter = base.chars().count() == 1;
    // `1234 AB` and `10115 Berlin` are postcodes, and `1234 KG` may be one.
    let may_be_postcode = is_plain && digits.len() >= 4 && !is_lower && (!is_known || base.len() == 2);
    let is_hexadecimal = base.bytes().all(|byte| byte.is_ascii_hexdigit());
    if may_be_postcode {
        is_known.then_some(Likelihood::Possible)
    } else if is_known && (!is_letter || !is_plain || (is_spaced && is_lower)) {
        Some(Likelihood::Certain)
    } else {
        let is_word = is_lower && !is_letter && !is_hexadecimal;
        (is_known || is_spaced || !is_plain || is_word).then_some(Likelihood::Possible)
    }
}

/// A currency sign, or a sign for a partial aggregate or for degrees.
fn is_symbol(character: char) -> bool {
    matches!(character, '$' | '%' | '°' | '‰' | '¢'..='¥' | '֏' | '؋' | '৳' | '฿' | '៛' | '\u{20A0}'..='\u{20CF}' | '﷼')
        || matches!(character, '円' | '元' | '＄' | '￠' | '￡' | '￥' | '￦')
}

pub(super) fn is_currency(word: &str) -> bool {
    is_listed(CURRENCIES, word)
}

fn is_listed(list: &str, word: &str) -> bool {
    let word = word.trim_end_matches('.');
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::Likelihood::{Certain, Possible};
    use crate::xpath::value::Reading;

    #[track_caller]
    fn all_read_as(expected: Reading, texts: &str) {
        let others: Vec<&str> = texts.split('|').filter(|text| Reading::of(text) != expected).collect();
        assert_eq!(others, [""; 0]);
    }

    #[test]
    fn amounts_with_a_sign_a_currency_or_a_unit_are_nearly_numbers() {
        all_read_as(
            Reading::NearValue(Certain),
            "€5|€ 9,50|9,50\u{A0}€|$1,200.50|-$5|$-5|($5.00)|US$ 5|R$5|£.50|¥1000|₹1,23,456|5%|12.5 %|-3°C|500円|\
             KES 900|1000 XOF|010 kg|\
             EUR 5|EUR5.50|EUR -5|5 EUR|5EUR|1200 EUR|CHF 1'234.50|Fr. 5.-|kr 99|12 zł|5 kg|5kg|1500 kg|5 KG|0.5l|700 g|\
             10 m²|90 km/h|5 €/h|500MB|12,50|1,234.50|1 234|(5)|5-|−5|<5|03/04/2026|12/31/2026 10:00|\
             01-MAR-27|Mar-27|March 2027|1. März 2027|Mon Mar 1 09:30:00 2027|2027-03-01 09:30 CET",
        );
    }

    #[test]
    fn a_number_beside_an_unknown_word_may_be_one() {
        all_read_as(
            Reading::NearValue(Possible),
            "7 Up|3M|500g|1234 KG|5 boxes|12 Stück|8 fl oz|1st|TOP 12.50|$1.2M USD|10 kg (gross)|3/4/26|37:30|1.3.27|03/2027|Q1 2027",
        );
    }

    #[test]
    fn codes_and_addresses_are_words() {
        all_read_as(
            Reading::Words,
            "S1|B-202|INV-0001|CAD001|USD-17|Room 12|10a|12B|1234 AB|10115 Berlin|12 Main Street|SW1A 1AA|v1.10|\
             1.2.3|10.0.0.1|030 123 456|+49 30 1234567|2026-0101|2026-02-30|2026-01|DE89370400440532013000|123abc|n/a",
        );
    }
}

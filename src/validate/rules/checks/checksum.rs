//! `checksum`: the value's check digits agree with the rest of it.

use serde::Deserialize;

use crate::model::message::{Message, message};
use crate::model::wording::counted;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(in crate::validate::rules) enum Checksum {
    Iban,
    Luhn,
    Gtin,
}

/// The countries of the ISO 13616 registry, by the length of their IBANs.
const IBAN_COUNTRIES: &[(usize, &str)] = &[
    (15, "NO"),
    (16, "BE"),
    (18, "DK FI FK FO GL NL SD"),
    (19, "MK SI"),
    (20, "AT BA EE KZ LT LU MN XK"),
    (21, "CH HR LI LV"),
    (22, "BG BH CR DE GB GE IE ME RS VA"),
    (23, "AE GI IL IQ OM SO TL"),
    (24, "AD CZ ES MD PK RO SA SE SK TN VG"),
    (25, "LY PT ST"),
    (26, "IS TR"),
    (27, "BI DJ FR GR IT MC MR SM"),
    (28, "AL AZ BY CY DO GT HN HU LB NI PL SV"),
    (29, "BR EG PS QA UA"),
    (30, "JO KW MU YE"),
    (31, "MT SC"),
    (32, "LC"),
    (33, "RU"),
];

impl Checksum {
    pub(super) fn problem(self, value: &str) -> Option<Message> {
        let value = value.trim_ascii().as_bytes();
        let (kind, problem) = match self {
            Self::Iban => ("IBAN", iban_problem(value)?),
            Self::Luhn => ("Luhn number", luhn_problem(value)?),
            Self::Gtin => ("GTIN", gtin_problem(value)?),
        };
        Some(message!(", which is not a valid {}: {}", kind, problem))
    }
}

fn iban_problem(iban: &[u8]) -> Option<String> {
    let well_spelled = iban.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let (true, [b'A'..=b'Z', b'A'..=b'Z', b'0'..=b'9', b'0'..=b'9', account @ ..]) = (well_spelled, iban) else {
        return Some("expected a country code, two check digits and the account, in capitals with no spaces".into());
    };
    let (country, check_digits) = (&iban[..2], &iban[2..4]);
    let has_country = |countries: &str| countries.as_bytes().chunks(3).any(|code| code.starts_with(country));
    let Some(&(length, _)) = IBAN_COUNTRIES.iter().find(|(_, countries)| has_country(countries)) else {
        return Some("its country is not in the IBAN registry".into());
    };
    if iban.len() != length {
        return Some(format!("it has {}, and those of its country have {length}", counted(iban.len(), "character")));
    }
    let remainder = account.iter().chain(&iban[..4]).fold(0, |remainder, &byte| match byte {
        b'0'..=b'9' => (remainder * 10 + u32::from(byte - b'0')) % 97,
        _ => (remainder * 100 + u32::from(byte - b'A') + 10) % 97,
    });
    // 00, 01 and 99 leave the same remainder as 97, 98 and 02, but are never issued.
    (remainder != 1 || matches!(check_digits, b"00" | b"01" | b"99")).then(|| "the check digits do not match".into())
}

fn luhn_problem(number: &[u8]) -> Option<String> {
    if number.len() < 2 || !number.iter().all(u8::is_ascii_digit) {
        return Some("expected two or more digits and nothing else".into());
    }
    check_digit_problem(number, |digit| digit * 2 % 10 + digit / 5)
}

fn gtin_problem(number: &[u8]) -> Option<String> {
    if !matches!(number.len(), 8 | 12 | 13 | 14) || !number.iter().all(u8::is_ascii_digit) {
        return Some("expected 8, 12, 13 or 14 digits".into());
    }
    check_digit_problem(number, |digit| digit * 3)
}

/// With every second digit from the right weighted, the digits must add up to a multiple of ten.
fn check_digit_problem(number: &[u8], weighted: impl Fn(u64) -> u64) -> Option<String> {
    let digits = number.iter().rev().map(|byte| u64::from(byte - b'0'));
    let sum: u64 = digits.enumerate().map(|(place, digit)| if place % 2 == 1 { weighted(digit) } else { digit }).sum();
    (!sum.is_multiple_of(10)).then(|| "the check digit does not match".into())
}

#[cfg(test)]
mod tests {
    use crate::validate::rules::testing::on_values;

    #[test]
    fn an_iban_needs_its_countrys_length_and_the_right_check_digits() {
        let good =
            ["DE89370400440532013000", "GB29NWBK60161331926819", "NO9386011117947", "FR1420041010050500013M02606"];
        assert_eq!(on_values("checksum: iban", &good), [""; 0]);
        let flaws = [
            ("DE89370400440532013001", "the check digits do not match"),
            ("DE5137040044053201300", "it has 21 characters, and those of its country have 22"),
            ("US89370400440532013000", "its country is not in the IBAN registry"),
            ("DE89 3704", "expected a country code, two check digits and the account, in capitals with no spaces"),
        ];
        for (iban, problem) in flaws {
            assert_eq!(
                on_values("checksum: iban", &[iban]),
                [format!("v is \"{iban}\", which is not a valid IBAN: {problem}")]
            );
        }
    }

    #[test]
    fn luhn_and_gtin_weigh_their_digits_from_the_right() {
        assert_eq!(
            on_values("checksum: luhn", &["79927398713", "4111111111111111", "79927398710", "4111-1111"]),
            [
                r#"v is "79927398710", which is not a valid Luhn number: the check digit does not match"#,
                r#"v is "4111-1111", which is not a valid Luhn number: expected two or more digits and nothing else"#
            ]
        );
        assert_eq!(
            on_values("checksum: gtin", &["4006381333931", "96385074", "036000291452", "4006381333932", "0"]),
            [
                r#"v is "4006381333932", which is not a valid GTIN: the check digit does not match"#,
                r#"v is "0", which is not a valid GTIN: expected 8, 12, 13 or 14 digits"#
            ]
        );
    }
}

//! What the cells of a column look like. That tells whether a column `customer` is a `CustomerID` or a `CustomerName`.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{Word, is_identifier};
use crate::input::table::is_blank;

/// This many filled cells are looked at, and most of them must agree.
const SAMPLE: usize = 100;

/// The kind of value that a word such as `amount` stands for at the end of a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Code,
    Date,
    Flag,
    Number,
    Words,
}

static IBAN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i-u)^[A-Z]{2}\d\d( ?[A-Z\d]){11,30}$").expect("the pattern is valid"));
static BIC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^[A-Z]{6}[A-Z\d]{2}([A-Z\d]{3})?$").expect("the pattern is valid"));

/// What a header such as "debtor account" or "debtor bank" leaves out, if most of its cells show it.
pub(super) fn implied_word(header: &[Word], sample: &[&str]) -> Option<Word> {
    let (word, form) = match header {
        [.., "account"] | [.., "account", "number"] => ("iban", &IBAN),
        [.., "bank"] => ("bic", &BIC),
        _ => return None,
    };
    (2 * sample.iter().filter(|cell| form.is_match(cell)).count() > sample.len()).then_some(word)
}

pub(super) fn sample<'a>(cells: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    cells.filter(|cell| !is_blank(cell)).take(SAMPLE).map(str::trim).collect()
}

impl Kind {
    const ALL: [Self; 5] = [Self::Code, Self::Date, Self::Flag, Self::Number, Self::Words];

    pub(super) fn of(word: Word) -> Option<Self> {
        match word {
            _ if is_identifier(word) => Some(Self::Code),
            "date" | "time" => Some(Self::Date),
            "indicator" => Some(Self::Flag),
            "amount" | "percent" | "quantity" | "total" | "value" => Some(Self::Number),
            "name" | "text" | "unstructured" => Some(Self::Words),
            _ => None,
        }
    }

    /// The kinds that most of the cells could be. A blank column has none.
    pub(super) fn of_cells(sample: &[&str]) -> Vec<Self> {
        let is_common = |kind: &Self| 2 * sample.iter().filter(|cell| kind.suits(cell)).count() > sample.len();
        Self::ALL.into_iter().filter(is_common).collect()
    }

    fn suits(self, cell: &str) -> bool {
        let digits = cell.chars().filter(char::is_ascii_digit).count();
        let letters = cell.chars().filter(|letter| letter.is_alphabetic()).count();
        let is_made_of = |others: &str| cell.chars().all(|letter| letter.is_ascii_digit() || others.contains(letter));
        match self {
            Self::Date => {
                let day = cell.split(['T', ' ']).next().unwrap_or(cell);
                let parts: Vec<&str> = day.split(['-', '.', '/']).collect();
                matches!(parts[..], [_, month, _] if month.len() <= 2)
                    && parts.iter().all(|part| part.parse::<u16>().is_ok())
            }
            Self::Number => digits > 0 && is_made_of("+-.,' %€$£") && !Self::Date.suits(cell),
            Self::Code if letters == 0 => digits > 0 && is_made_of("-/") && !Self::Date.suits(cell),
            Self::Code if digits == 0 => letters <= 4 && cell.chars().all(char::is_uppercase),
            Self::Code => !cell.contains(' ') && !Self::Date.suits(cell),
            Self::Flag => ["true", "false", "yes", "no", "0", "1"].iter().any(|word| cell.eq_ignore_ascii_case(word)),
            Self::Words => letters > 3 * digits || letters > digits && cell.contains(' '),
        }
    }
}

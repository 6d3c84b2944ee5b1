//! Numbers: which mark is the decimal one, and which groups thousands.
//!
//! Only a cell like `1.234` can be misread, and by a factor of a thousand, so such cells need the column's evidence.

use std::ops::Range;

use super::amount::{Amount, Minus};
use super::{Ambiguity, BadSpelling, ColumnType, SpellingSettings, is_conclusive, trimmed};
use crate::input::table::Table;
use crate::input::table::data::FileFormat;
use crate::input::table::first_run::FirstRun;
use crate::model::message::message;
use crate::model::reasons::misspelled;

/// So many rows are searched for a decimal comma where the delimiter gives no hint.
const SAMPLE_ROWS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Mark {
    Point,
    Comma,
    Space,
    Apostrophe,
}

impl Mark {
    const ALL: [Self; 4] = [Self::Point, Self::Comma, Self::Space, Self::Apostrophe];

    #[inline]
    fn of(character: char) -> Option<Self> {
        match character {
            '.' => Some(Self::Point),
            ',' => Some(Self::Comma),
            '\'' | '’' => Some(Self::Apostrophe),
            ' ' | '\u{A0}' | '\u{2007}'..='\u{200A}' | '\u{202F}' => Some(Self::Space),
            _ => None,
        }
    }

    fn text(self) -> &'static str {
        [".", ",", " ", "'"][self as usize]
    }

    /// Of point and comma, the other one.
    fn opposite(self) -> Option<Self> {
        match self {
            Self::Point => Some(Self::Comma),
            Self::Comma => Some(Self::Point),
            Self::Space | Self::Apostrophe => None,
        }
    }
}

/// What the file as a whole suggests about its decimal mark.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum FileConvention {
    Point,
    MaybeComma,
    /// A reject file has many wrong spellings, and lacks the cells that showed how its source meant `1.234`.
    /// `had_points` is true if nothing suggests that the source used decimal commas.
    FedBack {
        had_points: bool,
    },
}

impl FileConvention {
    /// Spreadsheets delimit with semicolons where the comma is the decimal mark, and with tabs anywhere.
    pub(super) fn of(table: &Table, files: &[Range<u32>], format: FileFormat, first_run: Option<&FirstRun>) -> Self {
        let has_decimal_comma = |cell| {
            let value = trimmed(cell);
            Number::scan(Amount::split(value).map_or(value, |amount| amount.unsigned))
                .is_some_and(|number| number.decimal == Some(Mark::Comma) && !number.is_ambiguous())
        };
        let mut cells = files.iter().cloned().flatten().take(SAMPLE_ROWS).flat_map(|row| table.original_cells(row));
        if let Some(first_run) = first_run {
            let had_commas = ["234,", "1.234"].into_iter().any(|part| first_run.asked_for(part));
            return Self::FedBack { had_points: format == FileFormat::Delimited(b',') && !had_commas };
        }
        match format {
            FileFormat::Other | FileFormat::Delimited(b',') => Self::Point,
            FileFormat::Delimited(b';') => Self::MaybeComma,
            _ if cells.any(has_decimal_comma) => Self::MaybeComma,
            _ => Self::Point,
        }
    }
}

/// A number in any spelling. A lone point or comma is taken for the decimal mark.
#[derive(Debug, Clone, Copy)]
struct Number<'a> {
    sign: &'a str,
    /// With its thousands marks.
    whole: &'a str,
    thousands: Option<Mark>,
    decimal: Option<Mark>,
    fraction: &'a str,
}

#[inline]
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

fn can_lead_groups(digits: &str) -> bool {
    (1..=3).contains(&digits.len()) && !digits.starts_with('0')
}

impl<'a> Number<'a> {
    #[inline]
    fn scan(value: &'a str) -> Option<Self> {
        let unsigned = value.strip_prefix(['-', '+', '−']).unwrap_or(value);
        let sign = &value[..value.len() - unsigned.len()];
        let (lead, mut rest) = split_digits(unsigned);
        let mut number = Self { sign, whole: lead, thousands: None, decimal: None, fraction: "" };
        while let Some(character) = rest.chars().next() {
            let mark = Mark::of(character)?;
            let (digits, after) = split_digits(&rest[character.len_utf8()..]);
            if after.is_empty() && mark.opposite().is_some() && number.thousands != Some(mark) {
                // XML allows `5.`, but nobody writes `5,` for a number.
                if digits.is_empty() && (mark == Mark::Comma || number.thousands.is_some()) {
                    return None;
                }
                number.decimal = Some(mark);
                number.fraction = digits;
            } else if digits.len() == 3 && can_lead_groups(lead) && *number.thousands.get_or_insert(mark) == mark {
                number.whole = &unsigned[..unsigned.len() - after.len()];
            } else {
                return None;
            }
            rest = after;
        }
        (!lead.is_empty() || !number.fraction.is_empty()).then_some(number)
    }

    /// Whether its decimal mark could as well group thousands.
    #[inline]
    fn is_ambiguous(&self) -> bool {
        self.fraction.len() == 3 && self.thousands.is_none() && can_lead_groups(self.whole)
    }

    fn has_zero_fraction(&self) -> bool {
        self.decimal.is_some() && !self.whole.is_empty() && self.fraction.bytes().all(|digit| digit == b'0')
    }
}

/// Whether a number is like `1.234`, whose point could group thousands.
pub(crate) fn looks_grouped(value: &str) -> bool {
    Number::scan(value).is_some_and(|number| number.decimal == Some(Mark::Point) && number.is_ambiguous())
}

/// Whether a value is a number in any spelling.
pub(super) fn is_number(value: &str) -> bool {
    Number::scan(value).is_some()
}

/// A number with an exponent, written out. `None` if that takes zeros which may stand for lost digits: `1.23E+11`.
fn written_out(value: &str) -> Option<String> {
    let (mantissa, power) = value.split_once(['E', 'e'])?;
    let number = Number::scan(mantissa).filter(|number| number.whole.len() == 1 && number.sign.len() <= 1)?;
    let places = usize::try_from(number.fraction.len() as i64 - i64::from(power.parse::<i8>().ok()?)).ok()?;
    let digits = [number.whole, number.fraction].concat();
    let digits = digits.trim_start_matches('0');
    let digits = "0".repeat((places + 1).saturating_sub(digits.len())) + digits;
    let (whole, fraction) = digits.split_at(digits.len() - places);
    Some([number.sign, whole, if places == 0 { "" } else { "." }, fraction].concat())
}

/// The cells of some kind in a column.
#[derive(Debug, Clone, Copy, Default)]
struct Seen {
    count: u64,
    first_row: Option<u32>,
}

impl Seen {
    #[inline]
    fn add(&mut self, row: u32) {
        self.count += 1;
        self.first_row.get_or_insert(row);
    }
}

/// What the cells of a column show. Each array has an entry for each [`Mark`].
#[derive(Debug, Default)]
struct Counts {
    /// Cells that fit only if this is the decimal mark.
    decimal: [u64; 4],
    /// The subset of those cells that shows how an ambiguous cell is meant, such as `0.125` or `1,234.5`.
    decisive: [u64; 4],
    /// Cells that surely group with this mark.
    grouped: [u64; 4],
    ambiguous: [Seen; 4],
    /// Cells of a thousand or more with no thousands mark.
    ungrouped: u64,
    without_fraction: u64,
    with_zero_fraction: u64,
    has_minus_sign: bool,
}

impl Counts {
    #[inline]
    fn add(&mut self, row: u32, number: Number) {
        self.has_minus_sign |= number.sign.len() > 1;
        match number.decimal {
            Some(mark) if number.is_ambiguous() => return self.ambiguous[mark as usize].add(row),
            Some(_) => self.with_zero_fraction += u64::from(number.has_zero_fraction()),
            None => self.without_fraction += 1,
        }
        if let Some(mark) = number.decimal.or(number.thousands.and_then(Mark::opposite)) {
            self.decimal[mark as usize] += 1;
            let groups_with_other = number.thousands.is_some() && number.thousands == mark.opposite();
            self.decisive[mark as usize] += u64::from(groups_with_other || number.fraction.len() == 3);
        }
        match number.thousands {
            Some(mark) => self.grouped[mark as usize] += 1,
            None => self.ungrouped += u64::from(number.whole.len() > 3),
        }
    }

    fn decimal_mark(&self, convention: FileConvention, is_integer: bool, may_group: bool) -> Result<Mark, Ambiguity> {
        let [ambiguous_points, ambiguous_commas, ..] = self.ambiguous;
        let [mut points, mut commas, ..] = self.decimal;
        if convention == FileConvention::Point || !may_group {
            points += ambiguous_points.count;
        }
        if !may_group {
            commas += ambiguous_commas.count;
        }
        let usual = if convention == FileConvention::Point { Mark::Point } else { Mark::Comma };
        let (mark, in_favour, mut against) = match points.cmp(&commas) {
            std::cmp::Ordering::Greater => (Mark::Point, points, commas),
            std::cmp::Ordering::Less => (Mark::Comma, commas, points),
            std::cmp::Ordering::Equal if points == 0 => (Mark::Point, 0, 0),
            std::cmp::Ordering::Equal => (usual, points, commas),
        };
        let first = [Mark::Point, Mark::Comma]
            .into_iter()
            .filter_map(|mark| Some((self.ambiguous[mark as usize].first_row?, mark)))
            .min_by_key(|&(row, _)| row);
        let Some((row, seen)) = first else { return Ok(mark) };
        if !may_group {
            return Ok(mark);
        }

        // One stray `12.5` must not override the file's convention for a whole column of values like `1,234`.
        let mut is_enough = true;
        if mark != usual && self.decisive[mark as usize] == 0 {
            is_enough = in_favour * 10 >= ambiguous_points.count + ambiguous_commas.count;
            against += if mark == Mark::Point { ambiguous_commas.count } else { 0 };
        }
        let can_only_group = is_integer && convention == FileConvention::Point && in_favour == 0;
        let may_decide = match convention {
            FileConvention::FedBack { had_points } => had_points && commas + ambiguous_commas.count == 0,
            FileConvention::Point | FileConvention::MaybeComma => true,
        };
        if can_only_group || may_decide && is_enough && is_conclusive(in_favour, against) {
            return Ok(mark);
        }
        let mark = seen.text();
        let question = message!(
            "a number with decimals or one with thousands; set `decimal: \"{}\"` or `thousands: \"{}\"` for the column",
            mark,
            mark
        );
        Err(Ambiguity { row, question })
    }

    /// How the other cells decided the ambiguous ones. It is `None` if the file's convention alone decided them.
    fn vote(&self, convention: FileConvention) -> Option<Vote> {
        let [points, commas, ..] = self.decimal;
        match convention {
            _ if self.ambiguous.iter().all(|seen| seen.count == 0) => None,
            _ if points > 0 && commas > 0 => Some(Vote::Split),
            FileConvention::Point if commas == 0 => None,
            _ => Some(Vote::Undisputed),
        }
    }

    /// The mark that the column's large numbers group with, unless those that do are exceptions.
    fn thousands_mark(&self, decimal: Mark) -> Option<Mark> {
        let uses = |mark: Mark| self.grouped[mark as usize] + self.ambiguous[mark as usize].count;
        let mark = Mark::ALL.into_iter().filter(|&mark| mark != decimal).max_by_key(|&mark| uses(mark))?;
        let is_usual = if self.grouped[mark as usize] > 0 {
            uses(mark) * 10 >= self.ungrouped
        } else {
            // Where all other cells have decimals, a lone `1,234` is more likely a typing error for `1.234`.
            let stands_out = self.without_fraction == 0 && uses(mark) * 10 < self.decimal[decimal as usize];
            uses(mark) > self.ungrouped && !stands_out
        };
        is_usual.then_some(mark)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Vote {
    Undisputed,
    Split,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct NumberSpelling {
    kind: ColumnType,
    decimal: Mark,
    thousands: Option<Mark>,
    is_decimal_given: bool,
    is_thousands_given: bool,
    /// Whole numbers are written like `12.0`.
    has_zero_fractions: bool,
    has_exponents: bool,
    has_minus_sign: bool,
    currency: Option<&'static str>,
    /// How the first negative number is written that has no minus before it. Both ways are read then.
    minus: Option<Minus>,
    vote: Option<Vote>,
}

impl NumberSpelling {
    pub(super) fn declared(kind: ColumnType, settings: &SpellingSettings) -> Result<Self, BadSpelling> {
        let mark = |text: &str| text.parse().ok().and_then(Mark::of);
        let decimal = settings.decimal.as_deref().map(|text| {
            let point_or_comma = mark(text).filter(|mark| mark.opposite().is_some());
            point_or_comma.ok_or_else(|| BadSpelling(format!("`decimal` is {text:?}; expected \".\" or \",\"")))
        });
        let thousands = settings.thousands.as_deref().filter(|text| !text.is_empty()).map(|text| {
            let expected = r#"".", ",", "'", " " or "" for none"#;
            mark(text).ok_or_else(|| BadSpelling(format!("`thousands` is {text:?}; expected {expected}")))
        });
        let thousands = thousands.transpose()?;
        let decimal = decimal.transpose()?.or(thousands.and_then(Mark::opposite));
        if decimal.is_some() && decimal == thousands {
            return Err(BadSpelling("`decimal` and `thousands` must differ".into()));
        }
        Ok(Self {
            kind,
            decimal: decimal.unwrap_or(Mark::Point),
            thousands,
            is_decimal_given: decimal.is_some(),
            is_thousands_given: settings.thousands.is_some(),
            has_zero_fractions: false,
            has_exponents: false,
            has_minus_sign: false,
            currency: None,
            minus: None,
            vote: None,
        })
    }

    /// Fills in what the settings left open. `currency` gives the sign of the whole column, and is called only if a
    /// cell has one.
    pub(super) fn infer<'a>(
        mut self,
        cells: impl Iterator<Item = (u32, &'a str)>,
        convention: FileConvention,
        currency: impl Fn() -> Option<&'static str>,
    ) -> Result<Self, Ambiguity> {
        let mut counts = Counts::default();
        let mut in_full = 0_u64;
        let mut with_exponent = 0;
        for (row, value) in cells {
            if let Some(number) = Number::scan(value) {
                counts.add(row, number);
                in_full += 1;
            } else if written_out(value).is_some() {
                with_exponent += 1;
            } else if let Some(amount) = Amount::split(value)
                && let Some(number) = Number::scan(amount.unsigned)
                && (amount.currency.is_none() || amount.currency == currency())
            {
                self.currency = self.currency.or(amount.currency);
                self.minus = self.minus.or(amount.unusual_minus());
                counts.add(row, number);
                in_full += 1;
            }
        }
        self.has_exponents = with_exponent > in_full;
        let is_integer = self.kind == ColumnType::Integer;
        // Money seldom has three decimals, so the delimiter alone does not decide `€1.250`.
        let is_money_in_doubt = self.currency.is_some() && counts.ambiguous[Mark::Point as usize].count > 0;
        let convention = if is_money_in_doubt && convention == FileConvention::Point {
            FileConvention::MaybeComma
        } else {
            convention
        };
        if !self.is_decimal_given {
            self.decimal = counts.decimal_mark(convention, is_integer, !self.is_thousands_given)?;
            self.vote = if self.is_thousands_given { None } else { counts.vote(convention) };
        }
        if !self.is_thousands_given {
            self.thousands = counts.thousands_mark(self.decimal);
        }
        self.has_zero_fractions = is_integer && counts.with_zero_fraction > counts.without_fraction;
        self.has_minus_sign = counts.has_minus_sign;
        Ok(self)
    }

    fn is_plain(self) -> bool {
        let shows_no_comma = self.decimal == Mark::Point || self.kind == ColumnType::Integer;
        let is_bare = self.currency.is_none() && self.minus.is_none();
        shows_no_comma && is_bare && self.thousands.is_none() && !self.has_zero_fractions && !self.has_minus_sign
    }

    fn example(self) -> String {
        let sign = if self.has_minus_sign { "−" } else { "" };
        let whole = format!("{}{sign}1{}234", self.currency.unwrap_or_default(), self.thousands.map_or("", Mark::text));
        match self.kind {
            ColumnType::Integer if !self.has_zero_fractions => whole,
            ColumnType::Integer => format!("{whole}{}0", self.decimal.text()),
            _ => format!("{whole}{}50", self.decimal.text()),
        }
    }

    pub(super) fn describe(self) -> Option<String> {
        if self.has_exponents {
            return Some("numbers written like 1.23450E+03".to_owned());
        }
        (!self.is_plain()).then(|| self.named())
    }

    fn named(self) -> String {
        let negative = match self.minus {
            Some(Minus::Trailing) => ", and negative ones like 5-",
            Some(Minus::Brackets) => ", and negative ones like (5)",
            Some(Minus::Leading) | None => "",
        };
        format!("{}s written like {}{negative}", self.kind.noun(), self.example())
    }

    /// Describes the spelling if ambiguous cells were decided by other cells, even when it is XML's own.
    pub(super) fn describe_vote(self) -> Option<String> {
        let named = self.describe().unwrap_or_else(|| self.named());
        Some(match self.vote? {
            Vote::Undisputed => named,
            Vote::Split => format!(
                "{named}, but its cells disagree: check those like 1.234 or 1,234, which read two ways, and set `decimal`"
            ),
        })
    }

    pub(super) fn convert(self, value: &str, out: &mut String) -> Result<(), String> {
        if self.has_exponents
            && let Some(full) = written_out(value)
        {
            let with_point = Self { decimal: Mark::Point, thousands: None, has_zero_fractions: true, ..self };
            return with_point.convert(&full, out).map_err(|_| "is not a whole number".to_owned());
        }
        let number = Number::scan(value).filter(|number| number.sign.len() <= 1 || self.has_minus_sign);
        let Some(number) = number else { return self.convert_amount(value, out) };
        let is_grouped = number.is_ambiguous() && number.decimal == self.thousands;
        let is_integer = self.kind == ColumnType::Integer;
        let fraction_fits = number.decimal == Some(self.decimal)
            && (!is_integer || self.has_zero_fractions && number.has_zero_fraction());
        let groups_fit = number.thousands.is_none() || number.thousands == self.thousands;
        if !(is_grouped || groups_fit && (number.decimal.is_none() || fraction_fits)) {
            return Err(self.reason(value));
        }
        out.push_str(if number.sign.len() > 1 { "-" } else { number.sign });
        match number.thousands {
            Some(_) => out.extend(number.whole.chars().filter(char::is_ascii_digit)),
            None => out.push_str(number.whole),
        }
        if is_grouped {
            out.push_str(number.fraction);
        } else if number.decimal.is_some() && !is_integer {
            out.extend([".", number.fraction]);
        }
        Ok(())
    }

    fn convert_amount(self, value: &str, out: &mut String) -> Result<(), String> {
        let fits = |amount: &Amount| {
            (amount.currency.is_none() || amount.currency == self.currency)
                && (amount.unusual_minus().is_none() || self.minus.is_some())
        };
        let amount = Amount::split(value).filter(fits).ok_or_else(|| self.reason(value))?;
        if amount.minus.is_some() && amount.unsigned.contains(|digit| matches!(digit, '1'..='9')) {
            out.push('-');
        }
        Self { minus: None, has_exponents: false, ..self }.convert(amount.unsigned, out)
    }

    #[cold]
    fn reason(self, value: &str) -> String {
        let parts = value.split_once(['E', 'e']);
        if parts.is_some_and(|(digits, power)| Number::scan(digits).is_some() && power.parse::<i32>().is_ok()) {
            return "has an exponent and may have lost digits in a spreadsheet; write the number in full".to_owned();
        }
        if let Some(Amount { currency: Some(sign), unsigned, .. }) = Amount::split(value)
            && self.currency.is_none()
            && is_number(unsigned)
        {
            return format!("is not a {}, since its column does not have the sign {sign} throughout", self.kind.noun());
        }
        let has_other_marks = Number::scan(value)
            .is_some_and(|number| number.thousands.is_some() || number.decimal != Some(self.decimal));
        if self.is_plain() && !has_other_marks {
            return format!("is not a {}", self.kind.noun());
        }
        misspelled(self.kind.noun(), &self.example())
    }
}

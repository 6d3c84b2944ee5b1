//! Splits the code of a number format into its sections, and writes a number as one of them pads it.

use std::cmp::Ordering;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Literal(char),
    /// `0`, `#` or `?`.
    Digit(char),
    /// `General`, which stands for the whole number.
    General,
    /// `@`.
    Text,
    /// A letter that may stand for a part of a date or a time, as it is written.
    Letter(char),
    /// `.`, `,`, `%` or `/`.
    Mark(char),
    /// `E+` or `E-`.
    Exponent,
    /// `[h]`, `[mm]` or `[ss]`.
    Elapsed,
    /// `AM/PM` or `A/P`.
    HalfDay,
    /// `*0`, which repeats a zero until the column is full.
    ZeroFill,
}

/// Such as `[<=99999]`.
#[derive(Debug, Clone)]
pub(super) struct Condition {
    orderings: Vec<Ordering>,
    limit: f64,
}

impl Condition {
    fn parse(text: &str) -> Option<Self> {
        let limit = text.trim_start_matches(['<', '=', '>']);
        let operator = &text[..text.len() - limit.len()];
        let signs = [('<', Ordering::Less), ('=', Ordering::Equal), ('>', Ordering::Greater)];
        let orderings = signs.into_iter().filter(|&(sign, _)| operator.contains(sign)).map(|(_, order)| order);
        let limit = limit.trim().parse().ok()?;
        (!operator.is_empty()).then(|| Self { orderings: orderings.collect(), limit })
    }

    pub(super) fn holds(&self, value: f64) -> bool {
        value.partial_cmp(&self.limit).is_some_and(|order| self.orderings.contains(&order))
    }
}

/// What a section makes of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(in crate::input::table::workbook) enum Meaning {
    /// The number is read as it is stored.
    #[default]
    Number,
    /// The number has leading zeros, and is read as it is displayed.
    Padded,
    /// The number has as many leading zeros as its column has room for.
    ZeroFilled,
    Date,
    Time,
    DateTime,
    /// A date in some East Asian locales, and a time in others.
    DateOrTime,
    Duration,
}

/// One of the parts of a format that semicolons divide.
#[derive(Debug, Clone, Default)]
pub(in crate::input::table::workbook) struct Section {
    tokens: Vec<Token>,
    pub(super) condition: Option<Condition>,
    pub meaning: Meaning,
    /// How many places it shows, if that is fixed.
    pub places: Option<usize>,
}

impl Section {
    pub(super) fn meaning(meaning: Meaning) -> Self {
        Self { meaning, ..Self::default() }
    }

    /// Splits a format code into its sections. There is always at least one.
    pub(super) fn all_of(code: &str) -> Vec<Self> {
        let mut sections = Vec::new();
        let mut section = Self::default();
        let mut rest = code.chars();
        let words = [("general", Token::General), ("am/pm", Token::HalfDay), ("a/p", Token::HalfDay)];
        let words = words.into_iter().chain([("e+", Token::Exponent), ("e-", Token::Exponent)]);
        loop {
            let text = rest.as_str();
            let starts_with = |word: &str| text.get(..word.len()).is_some_and(|head| head.eq_ignore_ascii_case(word));
            if let Some((word, token)) = words.clone().find(|(word, _)| starts_with(word)) {
                section.tokens.push(token);
                rest = text[word.len()..].chars();
                continue;
            }
            match rest.next() {
                None => break,
                Some(';') => sections.push(std::mem::take(&mut section)),
                Some('"') => section.tokens.extend(rest.by_ref().take_while(|&next| next != '"').map(Token::Literal)),
                Some('\\') => section.tokens.extend(rest.next().map(Token::Literal)),
                // It leaves room as wide as the next character.
                Some('_') => section.tokens.extend(rest.next().map(|_| Token::Literal(' '))),
                Some('*') => {
                    if rest.next() == Some('0') {
                        section.tokens.push(Token::ZeroFill);
                    }
                }
                Some('[') => section.add_brackets(&rest.by_ref().take_while(|&next| next != ']').collect::<String>()),
                Some('@') => section.tokens.push(Token::Text),
                Some(digit @ ('0' | '#' | '?')) => section.tokens.push(Token::Digit(digit)),
                Some(mark @ ('.' | ',' | '%' | '/')) => section.tokens.push(Token::Mark(mark)),
                Some(letter) if letter.is_ascii_alphabetic() => section.tokens.push(Token::Letter(letter)),
                Some(other) => section.tokens.push(Token::Literal(other)),
            }
        }
        sections.push(section);
        for section in &mut sections {
            section.meaning = section.moment().unwrap_or_else(|| section.padding());
            let is_fixed = section.has(Token::Digit('0')) && !section.has(Token::Exponent) && !section.is_fraction();
            section.places = is_fixed.then(|| section.decimals().count() + 2 * section.count(Token::Mark('%')));
        }
        sections
    }

    /// Colours, currencies and locales say nothing about the value.
    fn add_brackets(&mut self, inside: &str) {
        if !inside.is_empty() && inside.chars().all(|letter| "hmsHMS".contains(letter)) {
            self.tokens.push(Token::Elapsed);
        } else if let Some(condition) = Condition::parse(inside) {
            self.condition = Some(condition);
        }
    }

    fn count(&self, token: Token) -> usize {
        self.tokens.iter().filter(|&&other| other == token).count()
    }

    fn has(&self, token: Token) -> bool {
        self.tokens.contains(&token)
    }

    pub(super) fn is_for_text(&self) -> bool {
        self.has(Token::Text)
    }

    /// Whether it shows the same whatever the number is, as `"-"` and an empty section do.
    pub(super) fn is_constant(&self) -> bool {
        self.meaning == Meaning::Number && !self.tokens.iter().any(is_placeholder)
    }

    fn is_fraction(&self) -> bool {
        self.count(Token::Mark('/')) == 1
    }

    /// The tokens before the decimal point.
    fn whole(&self) -> &[Token] {
        let first_digit = self.tokens.iter().position(is_placeholder).unwrap_or(self.tokens.len());
        let is_point = |&at: &usize| self.tokens[at] == Token::Mark('.');
        &self.tokens[..(first_digit.saturating_sub(1)..self.tokens.len()).find(is_point).unwrap_or(self.tokens.len())]
    }

    fn decimals(&self) -> impl Iterator<Item = char> {
        digits(&self.tokens[self.whole().len()..])
    }

    /// The kind of date or time that it shows, or `None` if it shows a number.
    fn moment(&self) -> Option<Meaning> {
        let letter = |token: &Token| if let Token::Letter(letter) = token { letter.to_ascii_lowercase() } else { ' ' };
        let letters: String = self.tokens.iter().map(letter).collect();
        // Libraries write units such as `USD` without quotes, so beside digits it takes a doubled letter to be a date.
        let is_date_code = ["yy", "dd", "hh", "ss"].iter().any(|code| letters.contains(code))
            || self.has(Token::Literal(':')) && letters.contains(['h', 'm', 's']);
        if self.has(Token::Elapsed) {
            return Some(Meaning::Duration);
        } else if self.tokens.iter().any(is_placeholder) && !is_date_code {
            return None;
        }
        let shows_time = letters.contains(['h', 's']) || self.has(Token::HalfDay);
        // `b`, `e` and `g` are the years and eras of other calendars, and `aaa` is a weekday.
        let shows_date = letters.contains(['y', 'd', 'b', 'e', 'g']) || letters.contains("aaa");
        match (shows_date, shows_time) {
            (true, true) => Some(Meaning::DateTime),
            (false, true) => Some(Meaning::Time),
            (_, false) => (shows_date || letters.contains('m')).then_some(Meaning::Date),
        }
    }

    fn padding(&self) -> Meaning {
        let whole = self.whole();
        let Some(first) = whole.iter().position(is_placeholder) else { return Meaning::Number };
        let last = self.tokens.iter().rposition(is_placeholder).unwrap_or(first);
        let ends_in_comma = |tokens: &[Token]| tokens.last() == Some(&Token::Mark(','));
        // These show another number than the stored one. A comma after the digits divides by a thousand.
        let is_rescaled = self.has(Token::Mark('%'))
            || self.has(Token::Exponent)
            || self.is_fraction()
            || ends_in_comma(whole)
            || self.tokens.get(last + 1) == Some(&Token::Mark(','))
            || self.tokens[whole.len()..last.max(whole.len())].iter().skip(1).any(|&token| token == Token::Mark('.'));
        let has_zero_place = digits(whole).rev().skip(1).any(|digit| digit == '0');
        let prefix: String = whole[..first].iter().filter_map(literal).collect();
        let starts_number = |(at, _): (usize, &str)| !prefix[..at].ends_with(|before: char| before.is_ascii_digit());
        // With thousands marks and a unit it shows an amount, which must stay a number.
        let is_amount = whole.contains(&Token::Mark(',')) && self.words().next().is_some();
        if is_rescaled || is_amount {
            Meaning::Number
        } else if whole[..first].contains(&Token::ZeroFill) {
            Meaning::ZeroFilled
        } else if has_zero_place || prefix.match_indices('0').any(starts_number) {
            Meaning::Padded
        } else {
            Meaning::Number
        }
    }

    /// Its literal text, without spaces and the marks of a sign.
    pub(super) fn words(&self) -> impl Iterator<Item = char> {
        let is_word = |character: &char| !character.is_whitespace() && !"+-−()".contains(*character);
        self.tokens.iter().filter_map(literal).filter(is_word)
    }

    pub(super) fn without_literals(&self) -> Self {
        let tokens = self.tokens.iter().copied().filter(|token| literal(token).is_none()).collect();
        Self { tokens, ..self.clone() }
    }

    /// `unsigned` as the section shows it, but not rounded and with no marks between the thousands.
    pub(super) fn display(&self, unsigned: &str) -> String {
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let mut places_left = digits(self.whole()).count();
        let mut rest = whole.trim_start_matches('0');
        let mut shown = String::new();
        for token in &self.tokens {
            match *token {
                Token::Digit(place) if places_left > 0 => {
                    places_left -= 1;
                    let here;
                    (here, rest) = rest.split_at(rest.len().saturating_sub(places_left));
                    shown.push_str(if here.is_empty() && place == '0' { "0" } else { here });
                    let width = self.decimals().filter(|&place| place == '0').count();
                    if places_left == 0 && (!fraction.is_empty() || width > 0) {
                        shown.push_str(&format!(".{fraction:0<width$}"));
                    }
                }
                Token::General | Token::Text => shown.push_str(unsigned),
                _ => shown.extend(literal(token)),
            }
        }
        shown.trim().to_owned()
    }
}

fn is_placeholder(token: &Token) -> bool {
    matches!(token, Token::Digit(_) | Token::General | Token::Text)
}

fn digits(tokens: &[Token]) -> impl DoubleEndedIterator<Item = char> {
    tokens.iter().filter_map(|token| if let Token::Digit(digit) = token { Some(*digit) } else { None })
}

/// What a token shows in a section for numbers, if that is always the same.
fn literal(token: &Token) -> Option<char> {
    match *token {
        Token::Literal(character) | Token::Letter(character) | Token::Mark(character @ '/') => Some(character),
        _ => None,
    }
}

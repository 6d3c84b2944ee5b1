//! The little that a cell's number format says about its value: leading zeros, places, and date or time.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Token {
    Literal(char),
    Code(char),
}

/// One of the parts of a format that semicolons divide.
#[derive(Debug, Clone, Default)]
struct Section {
    tokens: Vec<Token>,
    /// Such as `<=99999`, split after its operator.
    condition: Option<(String, f64)>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct NumberFormat {
    /// Empty unless one of them pads with zeros.
    padding: Vec<Section>,
    /// How many places it shows, if that is fixed.
    pub places: Option<usize>,
    pub shows_date: bool,
    pub shows_time: bool,
}

impl NumberFormat {
    pub(super) fn parse(code: &str) -> Self {
        let mut sections = sections(code);
        let first = &sections[0];
        let shows_time = first.has("hs");
        let shows_date = first.has("yd") || first.has("m") && !shows_time;
        let places = (first.has("0") && !first.has("e/")).then(|| first.places() + 2 * usize::from(first.has("%")));
        if !sections.iter().any(Section::pads) {
            sections.clear();
        }
        Self { padding: sections, places, shows_date, shows_time }
    }

    /// `number`, which is `value` in plain digits, as a format like `00000` or `000-00-0000` shows it, but not rounded.
    pub(super) fn padded(&self, value: f64, number: &str) -> Option<String> {
        let section = self.padding.iter().find(|section| section.takes(value)).filter(|section| section.pads())?;
        let unsigned = number.trim_start_matches('-');
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let (mut places_left, mut digits) = (section.whole_digits().count(), whole.trim_start_matches('0'));
        let mut shown = number[..number.len() - unsigned.len()].to_owned();
        for &token in &section.tokens {
            match token {
                Token::Code(place @ ('0' | '#')) if places_left > 0 => {
                    places_left -= 1;
                    let (here, rest) = digits.split_at(digits.len().saturating_sub(places_left));
                    shown.push_str(if here.is_empty() && place == '0' { "0" } else { here });
                    digits = rest;
                    if places_left == 0 && (!fraction.is_empty() || section.places() > 0) {
                        shown.push_str(&format!(".{fraction:0<width$}", width = section.places()));
                    }
                }
                Token::Code(_) => {}
                Token::Literal(character) => shown.push(character),
            }
        }
        Some(shown.trim().to_owned())
    }
}

impl Section {
    fn codes(&self) -> impl Iterator<Item = char> {
        self.tokens.iter().filter_map(|token| if let Token::Code(code) = token { Some(*code) } else { None })
    }

    fn has(&self, codes: &str) -> bool {
        self.codes().any(|code| codes.contains(code))
    }

    fn whole_digits(&self) -> impl Iterator<Item = char> {
        self.codes().take_while(|&code| code != '.')
    }

    fn places(&self) -> usize {
        self.codes().skip_while(|&code| code != '.').filter(|code| matches!(code, '0' | '#' | '?')).count()
    }

    fn pads(&self) -> bool {
        self.codes().all(|code| matches!(code, '0' | '#' | '.'))
            && self.codes().filter(|&code| code == '.').count() <= 1
            && self.whole_digits().filter(|&code| code == '0').count() > 1
    }

    fn takes(&self, value: f64) -> bool {
        self.condition.as_ref().is_none_or(|(operator, limit)| {
            operator.contains(if value < *limit {
                '<'
            } else if value > *limit {
                '>'
            } else {
                '='
            })
        })
    }
}

/// Never empty.
fn sections(code: &str) -> Vec<Section> {
    let (mut sections, mut section, mut rest) = (Vec::new(), Section::default(), code.chars());
    while let Some(character) = rest.next() {
        match character {
            ';' => sections.push(std::mem::take(&mut section)),
            '"' => section.tokens.extend(rest.by_ref().take_while(|&next| next != '"').map(Token::Literal)),
            '\\' => section.tokens.extend(rest.next().map(Token::Literal)),
            // Room as wide as the next character, or a cell's width of it.
            '_' | '*' => _ = rest.next(),
            '[' => {
                let inside: String = rest.by_ref().take_while(|&next| next != ']').collect();
                let limit = inside.trim_start_matches(['<', '=', '>']);
                if let (operator @ 1.., Ok(limit)) = (inside.len() - limit.len(), limit.parse()) {
                    section.condition = Some((inside[..operator].to_owned(), limit));
                }
            }
            _ if character.is_ascii_alphabetic() || "0#?.,%@/".contains(character) => {
                section.tokens.push(Token::Code(character.to_ascii_lowercase()));
            }
            _ => section.tokens.push(Token::Literal(character)),
        }
    }
    sections.push(section);
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_format_with_leading_zeros_changes_how_a_number_is_written() {
        for (code, number, shown) in [
            ("00000", "42", Some("00042")),
            ("00000", "0", Some("00000")),
            ("00000", "1234567", Some("1234567")),
            ("00000", "-42.5", Some("-00042.5")),
            ("00.00", "5.5", Some("05.50")),
            ("00.00", "5.555", Some("05.555")),
            (r"000\-00\-0000", "1234567", Some("001-23-4567")),
            (r#"[Red]"INV-"0000_)"#, "7", Some("INV-0007")),
            (r"[<=99999]00000;00000\-0000", "731", Some("00731")),
            (r"[<=99999]00000;00000\-0000", "7311234", Some("00731-1234")),
            ("General", "42", None),
            ("0.00", "42", None),
            ("#,##0.00 \"€\"", "1234.5", None),
            ("00%", "0.05", None),
            ("00.0E+00", "5", None),
        ] {
            assert_eq!(NumberFormat::parse(code).padded(number.parse().unwrap(), number).as_deref(), shown, "{code}");
        }
    }
}

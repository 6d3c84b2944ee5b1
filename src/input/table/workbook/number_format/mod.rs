//! Reads what a cell's number format says about its value: leading zeros, decimal places, and whether it is a date or a
//! time.

mod section;

pub(super) use self::section::{Meaning, Section};

#[derive(Debug, Clone)]
pub(super) struct NumberFormat {
    /// The sections for numbers. There is at least one.
    sections: Vec<Section>,
    /// The section for text, if it puts zeros before it.
    text: Option<Section>,
}

impl Default for NumberFormat {
    fn default() -> Self {
        Self::meaning(Meaning::Number)
    }
}

impl NumberFormat {
    /// A workbook has no code for the built-in formats of East Asian and Thai locales (ECMA-376, part 1, 18.8.30).
    pub(super) fn of(code: &str, id: Option<u32>) -> Self {
        if code != "General" {
            return Self::parse(code);
        }
        match id {
            Some(27..=31 | 36 | 50 | 51 | 54 | 57 | 58 | 71..=74 | 81) => Self::meaning(Meaning::Date),
            Some(32 | 33 | 75 | 76 | 78 | 80) => Self::meaning(Meaning::Time),
            Some(34 | 35 | 52 | 53 | 55 | 56) => Self::meaning(Meaning::DateOrTime),
            Some(77) => Self::meaning(Meaning::DateTime),
            Some(79) => Self::meaning(Meaning::Duration),
            _ => Self::parse(code),
        }
    }

    /// A built-in format, which an `.xls` workbook names only by its number. Those that are left out show a number
    /// without leading zeros and without a fixed count of places.
    pub(super) fn built_in(id: u16) -> Self {
        match id {
            1 | 3 | 5 | 6 | 37 | 38 | 41 | 42 => Self::parse("0"),
            2 | 4 | 7 | 8 | 39 | 40 | 43 | 44 => Self::parse("0.00"),
            9 => Self::parse("0%"),
            10 => Self::parse("0.00%"),
            14..=17 => Self::meaning(Meaning::Date),
            18..=21 | 45 | 47 => Self::meaning(Meaning::Time),
            22 => Self::meaning(Meaning::DateTime),
            46 => Self::meaning(Meaning::Duration),
            _ => Self::of("General", Some(id.into())),
        }
    }

    pub(super) fn meaning(meaning: Meaning) -> Self {
        Self { sections: vec![Section::meaning(meaning)], text: None }
    }

    pub(super) fn parse(code: &str) -> Self {
        let mut sections = Section::all_of(code);
        let text = sections.last().filter(|last| last.is_for_text()).cloned();
        // A section for text that stands alone shows numbers too.
        if text.is_some() && sections.len() > 1 {
            sections.pop();
        }
        sections.truncate(3);
        Self { sections, text: text.filter(|text| text.meaning == Meaning::Padded) }
    }

    /// The section that says what `value` is. One that only hides a date or a time does not make it a number.
    #[inline]
    pub(super) fn section(&self, value: f64) -> &Section {
        let first = &self.sections[0];
        if self.sections.len() == 1 {
            return first;
        }
        let shown = &self.sections[self.position(value)];
        let is_moment = !matches!(first.meaning, Meaning::Number | Meaning::Padded | Meaning::ZeroFilled);
        if is_moment && shown.is_constant() { first } else { shown }
    }

    /// Without conditions, the sections are for positive numbers, negative ones and zero. The last takes what is left.
    fn position(&self, value: f64) -> usize {
        let last = self.sections.len() - 1;
        let takes = |&at: &usize| match (&self.sections[at].condition, at) {
            (Some(condition), _) => condition.holds(value),
            (None, 0) => value > 0.0 || value == 0.0 && last == 1,
            (None, _) => value < 0.0,
        };
        (0..last).find(takes).unwrap_or(last)
    }

    /// `number`, which is `value` in plain digits, as its section shows it. A negative number never loses its sign.
    pub(super) fn padded(&self, value: f64, number: &str) -> String {
        let section = self.section(value);
        let first = &self.sections[0];
        let Some(unsigned) = number.strip_prefix('-') else { return section.display(number) };
        let shown = section.display(unsigned);
        let is_for_negatives = self.position(value) != self.position(-value);
        if !is_for_negatives {
            return format!("-{shown}");
        }
        // Brackets or a minus at the end become the minus that XML has.
        let in_brackets = shown.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let is_minus = |mark: char| matches!(mark, '-' | '−');
        match in_brackets.or(shown.strip_prefix(is_minus)).or(shown.strip_suffix(is_minus)) {
            Some(stripped) => format!("-{}", stripped.trim_matches(is_minus).trim()),
            // Words that only negative numbers have, such as `CR` or `▲`, stand for the minus.
            None if first.words().next().is_none() && section.words().next().is_some() => {
                format!("-{}", section.without_literals().display(unsigned))
            }
            None if !section.words().eq(first.words()) => format!("-{shown}"),
            // The section has its own place for the minus.
            None if shown.matches(is_minus).count() > first.display(unsigned).matches(is_minus).count() => shown,
            None => format!("-{shown}"),
        }
    }

    /// A text as it is displayed, if the format puts zeros before it.
    #[inline]
    pub(super) fn padded_text(&self, text: &str) -> Option<String> {
        let section = self.text.as_ref()?;
        (!text.trim().is_empty()).then(|| section.display(text))
    }
}

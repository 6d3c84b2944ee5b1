//! Booleans: `TRUE`, `yes`, and the words that spreadsheets write in other languages.

/// The words for true and for false. XML's own come first.
const WORDS: [[&str; 2]; 13] = [
    ["true", "false"],
    ["yes", "no"],
    ["y", "n"],
    ["t", "f"],
    ["on", "off"],
    ["ja", "nein"],
    ["j", "n"],
    ["oui", "non"],
    ["wahr", "falsch"],
    ["vrai", "faux"],
    ["waar", "onwaar"],
    ["vero", "falso"],
    ["verdadero", "falso"],
];

/// The words that a column uses, in any case, beside XML's own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct BooleanSpelling(Option<[&'static str; 2]>);

fn is_plain(value: &str) -> bool {
    matches!(value, "true" | "false" | "1" | "0")
}

fn meaning(words: [&str; 2], value: &str) -> Option<&'static str> {
    words.iter().position(|word| word.eq_ignore_ascii_case(value)).map(|index| WORDS[0][index])
}

/// What a word for true or false means, in any of the spellings. Digits are no words.
pub(crate) fn truth_of_word(value: &str) -> Option<bool> {
    WORDS.iter().find_map(|&words| meaning(words, value)).map(|meant| meant == "true")
}

impl BooleanSpelling {
    pub(super) const PLAIN: Self = Self(None);

    pub(super) fn infer<'a>(cells: impl Iterator<Item = (u32, &'a str)>) -> Self {
        let (mut plain, mut counts) = (0, [0_u64; WORDS.len()]);
        for (_, value) in cells {
            if is_plain(value) {
                plain += 1;
            } else {
                for (count, words) in counts.iter_mut().zip(WORDS) {
                    *count += u64::from(meaning(words, value).is_some());
                }
            }
        }
        // `TRUE` is the same word as `true`, so even one is accepted. Other words must be at least as common as XML's
        // own.
        let is_used = |&(index, count): &(usize, u64)| count > 0 && (index == 0 || count >= plain);
        let best = counts.into_iter().enumerate().filter(is_used).rev().max_by_key(|&(_, count)| count);
        Self(best.map(|(index, _)| WORDS[index]))
    }

    pub(super) fn describe(self) -> Option<String> {
        self.0.map(|[yes, no]| format!("booleans written as {yes} or {no}, in any case"))
    }

    pub(super) fn convert(self, value: &str, out: &mut String) -> Result<(), String> {
        let spelled = || self.0.and_then(|words| meaning(words, value).or_else(|| meaning(WORDS[0], value)));
        let [yes, no] = self.0.unwrap_or(WORDS[0]);
        out.push_str(if is_plain(value) { value } else { spelled().ok_or_else(|| format!("is not {yes} or {no}"))? });
        Ok(())
    }
}

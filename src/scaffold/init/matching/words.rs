//! Splits a name into words, each in one usual spelling: `DbtrNm` and `payer names` both give `debtor`, `name`.

use std::sync::LazyLock;

use hashbrown::HashMap;

use crate::model::Symbol;
use crate::scaffold::names::singular;

/// A word in lower case and in the singular.
pub(in crate::scaffold::init) type Word = &'static str;

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::parse(include_str!("vocabulary.txt")));

/// Words that may stand for each other, though an element with the very word is the better fit.
const NEAR_SYNONYMS: [&[Word]; 3] = [&IDENTIFIERS, &["amount", "total", "sum", "value"], &["percent", "rate"]];
const IDENTIFIERS: [Word; 4] = ["id", "number", "code", "reference"];

#[derive(Default)]
struct Vocabulary {
    /// Other spellings of one word.
    spellings: HashMap<Word, Word>,
    /// Phrases and what they become, the longest first.
    phrases: Vec<(Vec<Word>, Vec<Word>)>,
    implied: HashMap<Word, Vec<Word>>,
}

impl Vocabulary {
    fn parse(text: &'static str) -> Self {
        let (mut vocabulary, mut phrases) = (Self::default(), Vec::new());
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            if let Some((word, implied)) = line.split_once(" + ") {
                vocabulary.implied.insert(word, implied.split(", ").collect());
            } else if let Some((usual, others)) = line.split_once(" = ") {
                for other in others.split(", ").chain([usual]) {
                    if other.contains(' ') || usual.contains(' ') {
                        phrases.push((other, usual));
                    } else {
                        vocabulary.spellings.insert(other, usual);
                    }
                }
            }
        }
        let spelled = |phrase| vocabulary.spelled(&tokens(phrase));
        vocabulary.phrases = phrases.into_iter().map(|(other, usual)| (spelled(other), spelled(usual))).collect();
        vocabulary.phrases.sort_by_key(|(phrase, _)| std::cmp::Reverse(phrase.len()));
        vocabulary
    }

    fn spelled(&self, tokens: &[String]) -> Vec<Word> {
        let usual = |token: &String| {
            let one = singular(token);
            let known = self.spellings.get(token.as_str()).or_else(|| self.spellings.get(one.as_str()));
            known.copied().unwrap_or_else(|| Symbol::new(&one).as_str())
        };
        tokens.iter().map(usual).collect()
    }
}

/// The parts of a name in lower case, cut at punctuation, at digits, and where the case changes. `%` is a word too.
pub(super) fn tokens(name: &str) -> Vec<String> {
    let letters: Vec<char> = name.replace('%', " percent ").chars().collect();
    let mut tokens: Vec<String> = Vec::new();
    for (at, &letter) in letters.iter().enumerate().filter(|(_, letter)| letter.is_alphanumeric()) {
        let before = at.checked_sub(1).map_or(' ', |before| letters[before]);
        // `IBANCode` has a cut before its `C`, but `IDs` has none.
        let starts_word = match letters[at + 1..] {
            ['s'] => false,
            ['s', next, ..] => next.is_lowercase(),
            [next, ..] => next.is_lowercase(),
            [] => false,
        };
        let is_cut = !before.is_alphanumeric()
            || before.is_numeric() != letter.is_numeric()
            || letter.is_uppercase() && (before.is_lowercase() || starts_word);
        match tokens.last_mut() {
            Some(token) if !is_cut => token.extend(letter.to_lowercase()),
            _ => tokens.push(letter.to_lowercase().collect()),
        }
    }
    tokens
}

pub(in crate::scaffold::init) fn words(name: &str) -> Vec<Word> {
    words_of_tokens(&tokens(name))
}

pub(super) fn words_of_tokens(tokens: &[String]) -> Vec<Word> {
    let spelled = VOCABULARY.spelled(tokens);
    let (mut rest, mut words) = (&spelled[..], Vec::new());
    while let Some(&first) = rest.first() {
        let phrase = VOCABULARY.phrases.iter().find(|(phrase, _)| phrase[0] == first && rest.starts_with(phrase));
        words.extend(phrase.map_or(&rest[..1], |(_, usual)| usual));
        rest = &rest[phrase.map_or(1, |(phrase, _)| phrase.len())..];
    }
    if words.len() > 1 {
        words.retain(|word| !matches!(*word, "of" | "the"));
    }
    words
}

pub(super) fn is_in_vocabulary(token: &str) -> bool {
    VOCABULARY.spellings.contains_key(token) || VOCABULARY.implied.contains_key(token)
}

/// The words that go without saying beside `word`.
pub(super) fn implied_by(word: Word) -> &'static [Word] {
    VOCABULARY.implied.get(word).map_or(&[], Vec::as_slice)
}

pub(super) fn are_near_synonyms(one: Word, other: Word) -> bool {
    NEAR_SYNONYMS.iter().any(|group| group.contains(&one) && group.contains(&other))
}

pub(super) fn is_identifier(word: Word) -> bool {
    IDENTIFIERS.contains(&word)
}

/// Whether a word in the name of a group only wraps what is inside, as `Inf` in `RmtInf` does.
pub(super) fn is_filler(word: Word) -> bool {
    matches!(word, "information" | "detail" | "data" | "related" | "party" | "id")
}

/// Whether a header of this word alone could be about anything.
pub(super) fn is_generic(word: Word) -> bool {
    is_identifier(word)
        || matches!(word, "name" | "date" | "time" | "type" | "status" | "description" | "note" | "text" | "value")
}

/// Whether `short` is `long` with its vowels and a few consonants dropped, as ISO 20022 shortens its words.
pub(super) fn abbreviates(short: &str, long: &str) -> bool {
    let is_vowel = |letter: &u8| b"aeiou".contains(letter);
    let (short, long) = (short.as_bytes(), long.as_bytes());
    if short.len() < 3 || short.len() >= long.len() || short[0] != long[0] || !short[0].is_ascii_alphabetic() {
        return false;
    }
    // A short form that keeps a vowel, such as `Taxbl`, ends as no English word does.
    let has_odd_ending = matches!(short, [_, _, _, .., before, b'n' | b'g' | b'l' | b'r' | b'd']
        if b"bcdkpt".contains(before));
    let is_short_form = has_odd_ending || !short[1..].iter().any(is_vowel) && (short.len() > 3 || !is_vowel(&short[0]));
    let consonants = |word: &[u8]| {
        let mut letters: Vec<u8> = word.to_vec();
        letters.dedup();
        letters.retain(|letter| !is_vowel(letter) && *letter != b'y');
        letters
    };
    let (kept, all) = (consonants(short), consonants(long));
    let mut rest = long.iter();
    is_short_form
        && short.iter().all(|letter| rest.any(|own| own == letter))
        && kept.last() == all.last()
        && all.len().saturating_sub(kept.len()) <= (short.len() - 3).min(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_name_give_the_same_words() {
        for (one, other) in [
            ("DbtrNm", "payer names"),
            ("NbOfTxs", "No. of transactions"),
            ("PstCd", "ZIP"),
            ("EndToEndId", "E2E-ID"),
            ("IBANCode", "iban_cd"),
            ("VAT %", "TaxPercentage"),
        ] {
            assert_eq!(words(one), words(other));
        }
        assert_eq!(words("AccountingCustomerParty"), ["customer", "party"]);
        assert_eq!(words("Größe 2"), ["größe", "2"]);
    }

    #[test]
    fn a_word_without_its_vowels_is_an_abbreviation_and_another_word_is_not() {
        for (short, long) in [("mndt", "mandate"), ("exctn", "execution"), ("taxbl", "taxable"), ("frst", "first")] {
            assert!(abbreviates(short, long), "{short}");
        }
        for (short, long) in [("end", "earned"), ("plant", "planet"), ("prt", "product"), ("mndt", "mandatory")] {
            assert!(!abbreviates(short, long), "{short}");
        }
    }
}

//! The ways to read the header of a column, or the name of a table, in the words of one schema.

use super::cells::{Kind, implied_word, sample};
use super::labels::Labels;
use super::words::{
    Word, abbreviates, implied_by, is_generic, is_identifier, is_in_vocabulary, tokens, words, words_of_tokens,
};
use crate::model::wording::nearest;
use crate::scaffold::names::folded;

/// A header of more words or letters than these is a sentence, and fits nothing but an element of just that name.
const MAX_TERMS: usize = 16;
const MAX_LETTERS: usize = 80;

/// Words of a header that a name in the schema need not have: "amount in EUR", "signed on".
const ASIDES: [Word; 8] = ["in", "on", "at", "for", "eur", "usd", "gbp", "chf"];
/// Words that say nothing about the rows in the name of a table.
const FILE_WORDS: [Word; 7] = ["all", "data", "export", "file", "list", "sheet", "table"];

#[derive(Clone)]
pub(super) struct Term {
    pub word: Word,
    /// The word, and those of the schema that abbreviate it or that it abbreviates.
    pub forms: Vec<Word>,
    /// Whether the other words of the header say it too, as `IBAN` does in "account IBAN".
    pub is_redundant: bool,
}

pub(super) type Reading = Vec<Term>;

#[derive(Clone)]
pub(in crate::scaffold::init) struct Header {
    pub(super) readings: Vec<Reading>,
    pub(super) kinds: Vec<Kind>,
}

impl Term {
    pub(super) fn is_among(&self, words: &[Word]) -> bool {
        self.forms.iter().any(|form| words.contains(form))
    }
}

impl Header {
    pub(super) fn of_column<'a>(header: &str, cells: impl Iterator<Item = &'a str>, labels: &Labels) -> Self {
        let (mut words, sample) = (words(header), sample(cells));
        let implied = implied_word(&words, &sample).filter(|word| !words.contains(word) && labels.words.contains(word));
        words.extend(implied);
        Self::new(header, words, Kind::of_cells(&sample), labels)
    }

    pub(super) fn of_table(name: &str, labels: &Labels) -> Self {
        let mut words = words(name);
        words.retain(|word| !FILE_WORDS.contains(word) && !word.starts_with(char::is_numeric));
        Self::new(name, words, Vec::new(), labels)
    }

    fn new(text: &str, plain: Vec<Word>, kinds: Vec<Kind>, labels: &Labels) -> Self {
        let key = folded(text);
        let mut readings = vec![plain];
        // `lastmod` and `Last Mod` are cut into different words, and are the same name.
        readings.extend(labels.all.iter().filter(|label| label.key == key).map(|label| label.own_name().to_vec()));
        let is_known = |token: &str| labels.tokens.contains(token) || is_in_vocabulary(token);
        if reading(&readings[0], labels).iter().any(|term| !term.forms.iter().any(|form| labels.words.contains(form)))
            && !tokens(text).iter().all(|token| is_known(token))
        {
            readings.extend(cut_anew(&key, is_known).map(|tokens| words_of_tokens(&tokens)));
        }
        let mut distinct: Vec<Vec<Word>> = Vec::new();
        for words in readings {
            if (1..=MAX_TERMS).contains(&words.len()) && !distinct.contains(&words) {
                distinct.push(words);
            }
        }
        Self { readings: distinct.iter().map(|words| reading(words, labels)).collect(), kinds }
    }

    /// The header with a typing error mended, or with one of its words left out. This is good only for suggestions.
    pub(super) fn approximate(&self, labels: &Labels) -> Self {
        let plain = self.words();
        let mut known: Vec<Word> = labels.all.iter().flat_map(|label| label.own_name()).copied().collect();
        known.sort_unstable();
        known.dedup();
        let mended: Vec<Word> = plain.iter().map(|word| nearest(word, known.iter().copied()).unwrap_or(word)).collect();
        let shorter = (0..plain.len()).map(|at| [&plain[..at], &plain[at + 1..]].concat());
        let readings = [mended].into_iter().chain(shorter.filter(|words| !words.iter().all(|word| is_generic(word))));
        let readings = readings.filter(|words| !words.is_empty()).map(|words| reading(&words, labels));
        Self { readings: readings.collect(), kinds: self.kinds.clone() }
    }

    /// The words as they were typed.
    pub(in crate::scaffold::init) fn words(&self) -> Vec<Word> {
        self.readings.first().into_iter().flatten().map(|term| term.word).collect()
    }

    /// Every word of the schema that it may mean.
    pub(super) fn forms(&self) -> impl Iterator<Item = Word> {
        self.readings.iter().flatten().flat_map(|term| &term.forms).copied()
    }

    pub(in crate::scaffold::init) fn is_identifier(&self) -> bool {
        self.words().last().is_some_and(|word| is_identifier(word))
    }

    /// Whether it is only a word such as "name" or "date", which says nothing about whose.
    pub(in crate::scaffold::init) fn is_generic(&self) -> bool {
        self.words().into_iter().all(is_generic)
    }
}

fn reading(words: &[Word], labels: &Labels) -> Reading {
    let term = |&word: &Word| {
        let related = labels.words.iter().filter(|other| abbreviates(other, word) || abbreviates(word, other));
        let is_implied = words.iter().any(|other| implied_by(other).contains(&word));
        Term {
            word,
            forms: [word].into_iter().chain(related.copied()).collect(),
            is_redundant: words.len() > 1 && ASIDES.contains(&word) || is_implied && word != "company",
        }
    };
    words.iter().map(term).collect()
}

/// Cuts letters that run together, as in `DEBTORNAME`, into the fewest known words.
fn cut_anew(letters: &str, is_known: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    if letters.len() > MAX_LETTERS {
        return None;
    }
    let mut best: Vec<Option<Vec<String>>> = vec![None; letters.len() + 1];
    best[0] = Some(Vec::new());
    for end in 2..=letters.len() {
        let ending_at = |start: usize| {
            let last = letters.get(start..end).filter(|last| is_known(last))?;
            Some([best[start].as_deref()?, &[last.to_owned()]].concat())
        };
        best[end] = (0..end - 1).filter_map(ending_at).min_by_key(Vec::len);
    }
    best.pop().flatten()
}

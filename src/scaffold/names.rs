//! Compares the names of columns, tables and elements, and makes up new ones.

use hashbrown::HashSet;

use crate::model::Symbol;
use crate::xpath::is_ncname;

/// A name without its case, spaces and punctuation.
pub(super) fn folded(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The English singular, or else the name as it is.
pub(super) fn singular(name: &str) -> String {
    let lower = name.to_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| lower.ends_with(ending));
    if name.len() < 4 || !ends(&["s"]) || ends(&["ss", "us", "is", "series", "news"]) {
        name.to_owned()
    } else if ends(&["ies"]) && !ends(&["movies", "cookies"]) {
        format!("{}{}", &name[..name.len() - 3], if name.ends_with('S') { 'Y' } else { 'y' })
    } else if ends(&["sses", "xes", "ches", "shes", "statuses"]) {
        name[..name.len() - 2].to_owned()
    } else {
        name[..name.len() - 1].to_owned()
    }
}

/// Whether a name says that its column tells rows apart.
pub(super) fn looks_like_key(name: &str) -> bool {
    let name = folded(name);
    ["id", "key", "no", "nr", "num", "number", "code", "ref", "sku"].iter().any(|ending| name.ends_with(ending))
}

/// The words of `text` joined by `_`, which can name an element, a column, a source, a parameter and a file.
pub(super) fn identifier(text: &str) -> Option<String> {
    let is_letter = |letter: char| letter.is_alphanumeric() && is_ncname(&format!("_{letter}"));
    let words: Vec<&str> = text.split(|letter| !is_letter(letter)).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    let starts_well = name.chars().next()?.is_alphabetic() && is_ncname(&name);
    Some(if starts_well { name } else { format!("_{name}") })
}

/// Hands out names that differ in more than their case.
#[derive(Default)]
pub(super) struct Namer(HashSet<String>);

impl Namer {
    /// For the sources and parameters of a flow, some of whose names mean something already.
    pub(super) fn of_variables() -> Self {
        Self::without(["part", "source", "file"])
    }

    pub(super) fn without<'a>(taken: impl IntoIterator<Item = &'a str>) -> Self {
        Self(taken.into_iter().map(str::to_lowercase).collect())
    }

    /// Returns `preferred`, with a number after it if it is taken.
    pub(super) fn name(&mut self, preferred: &str) -> String {
        let (mut name, mut number) = (preferred.to_owned(), 1);
        while !self.0.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{preferred}{number}");
        }
        name
    }

    /// Like [`Self::name`], for a name that may not be an identifier.
    pub(super) fn identifier(&mut self, preferred: &str) -> String {
        self.name(&identifier(preferred).unwrap_or_else(|| "value".to_owned()))
    }
}

/// A prefix for a namespace that came with none: the initial of its last word.
pub(super) fn initial(namespace: Symbol) -> String {
    let mut words = namespace.as_str().rsplit(|letter: char| !letter.is_ascii_alphabetic());
    words.find(|word| word.len() > 1).map_or("n", |word| &word[..1]).to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_become_singular_and_other_words_stay() {
        let names = ["orders", "Entries", "addresses", "batches", "address", "status", "staff", "gas", "größes"];
        let expected = ["order", "Entry", "address", "batch", "address", "status", "staff", "gas", "größe"];
        assert_eq!(names.map(singular), expected);
    }

    #[test]
    fn an_identifier_is_a_name_in_xml_and_in_expressions() {
        assert_eq!(identifier(" Unit-Price (EUR)").as_deref(), Some("Unit_Price_EUR"));
        assert_eq!(identifier("2026 m²").as_deref(), Some("_2026_m"));
        assert_eq!(identifier("%"), None);
    }
}

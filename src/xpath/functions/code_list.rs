//! A list of codes that is written as one text with spaces.

use hashbrown::HashSet;

use crate::model::Symbol;

#[derive(Debug)]
pub(in crate::xpath) struct CodeList {
    text: &'static str,
    /// The codes that have a space on each side.
    codes: HashSet<&'static str>,
}

impl CodeList {
    pub(in crate::xpath) fn new(text: &str) -> Self {
        let text = Symbol::new(text).as_str();
        let mut pieces = text.split(' ');
        pieces.next();
        pieces.next_back();
        Self { text, codes: pieces.collect() }
    }

    /// Whether the text holds `code` with a space on each side.
    pub(in crate::xpath) fn contains(&self, code: &str) -> bool {
        self.codes.contains(code) || (code.contains(' ') && self.text.contains(&format!(" {code} ")))
    }
}

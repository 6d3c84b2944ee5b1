//! Reads the tokens of an expression. What a word means depends on where it stands, so the parser asks for each.

use crate::xpath::SyntaxError;
use crate::xpath::value::{is_name_char, is_name_start, is_space};

/// Always rests at the start of a token, past white space and comments.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'t> {
    text: &'t str,
    pub offset: usize,
    /// Where the last token ended.
    pub end: usize,
}

/// A name as written. The prefix is empty when there is none; in a name test either part may be `*`.
#[derive(Clone, Copy)]
pub(super) struct Written<'t> {
    pub prefix: &'t str,
    pub local: &'t str,
    pub whole: &'t str,
    pub offset: usize,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(text: &'t str, offset: usize) -> Self {
        let mut cursor = Self { text, offset, end: offset };
        cursor.advance(0);
        cursor
    }

    pub(super) fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    pub(super) fn advance(&mut self, bytes: usize) {
        self.offset += bytes;
        self.end = self.offset;
        loop {
            self.offset = self.text.len() - self.rest().trim_start_matches(is_space).len();
            match comment_length(self.rest()) {
                Some(length) => self.offset += length,
                None => return,
            }
        }
    }

    /// Whether a symbol or a whole word comes next.
    #[inline]
    pub(super) fn at(&self, token: &str) -> bool {
        // The parser tries many tokens at each place, and nearly all differ in their first byte.
        let may_start = token.bytes().next().is_none_or(|first| self.text.as_bytes().get(self.offset) == Some(&first));
        let is_whole = |after: &str| !token.starts_with(is_name_start) || !after.starts_with(is_name_char);
        may_start && self.rest().strip_prefix(token).is_some_and(is_whole)
    }

    /// Takes these tokens if all of them come next.
    pub(super) fn eat_all(&mut self, tokens: &[&str]) -> bool {
        let mut ahead = *self;
        let found = tokens.iter().all(|token| ahead.eat(token));
        if found {
            *self = ahead;
        }
        found
    }

    pub(super) fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    pub(super) fn expect(&mut self, token: &str) -> Result<(), SyntaxError> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("\"{token}\""))) }
    }

    pub(super) fn expected(&self, wanted: &str) -> SyntaxError {
        let rest = self.rest();
        let token = &rest[..ncname_length(rest).max(rest.chars().next().map_or(0, char::len_utf8))];
        let hint = match token {
            "=" if self.text[..self.end].ends_with('=') => "; write = to compare",
            "&" => "; write \"and\" for both, or || to join text",
            "!" => "; write not(…)",
            "%" => "; write mod",
            "AND" | "OR" | "DIV" | "MOD" | "THEN" | "ELSE" => "; operators are written in lower case",
            "“" | "”" | "‘" | "’" => "; text goes in straight quotes",
            _ => "",
        };
        let found = match token {
            "" => "the end of the expression".to_owned(),
            _ if rest.starts_with("(:") => "a comment that is never closed".to_owned(),
            _ => format!("\"{}\"", token.escape_debug()),
        };
        SyntaxError::new(self.offset, format!("expected {wanted}, found {found}{hint}"))
    }

    pub(super) fn name(&mut self) -> Option<Written<'t>> {
        self.name_with(ncname_length)
    }

    pub(super) fn name_or_wildcard(&mut self) -> Option<Written<'t>> {
        self.name_with(|text| if text.starts_with('*') { 1 } else { ncname_length(text) })
    }

    fn name_with(&mut self, part_length: fn(&str) -> usize) -> Option<Written<'t>> {
        let (rest, offset) = (self.rest(), self.offset);
        let (first, after) = rest.split_at(Some(part_length(rest)).filter(|&length| length > 0)?);
        let second = after.strip_prefix(':').map_or("", |after| &after[..part_length(after)]);
        let written = match (first, second) {
            (_, "") | ("*", "*") => Written { prefix: "", local: first, whole: first, offset },
            _ => Written { prefix: first, local: second, whole: &rest[..first.len() + 1 + second.len()], offset },
        };
        self.advance(written.whole.len());
        Some(written)
    }

    /// A string literal, in which a doubled quote stands for one.
    pub(super) fn string(&mut self) -> Result<Option<String>, SyntaxError> {
        let Some(quote) = self.rest().chars().next().filter(|first| matches!(first, '"' | '\'')) else {
            return Ok(None);
        };
        let (mut value, mut rest) = (String::new(), &self.rest()[1..]);
        loop {
            let unclosed = || SyntaxError::new(self.offset, format!("this text has no closing {quote}"));
            let (part, after) = rest.split_once(quote).ok_or_else(unclosed)?;
            value.push_str(part);
            let Some(after) = after.strip_prefix(quote) else {
                self.advance(self.rest().len() - after.len());
                return Ok(Some(value));
            };
            value.push(quote);
            rest = after;
        }
    }

    /// A numeric literal, as written.
    pub(super) fn number(&mut self) -> Result<Option<&'t str>, SyntaxError> {
        let is_digit = |character: char| character.is_ascii_digit();
        let rest = self.rest();
        if !rest.strip_prefix('.').unwrap_or(rest).starts_with(is_digit) {
            return Ok(None);
        }
        let mut after = rest.trim_start_matches(is_digit);
        after = after.strip_prefix('.').map_or(after, |fraction| fraction.trim_start_matches(is_digit));
        let exponent = after.strip_prefix(['e', 'E']).map(|signed| signed.strip_prefix(['+', '-']).unwrap_or(signed));
        if let Some(exponent) = exponent.filter(|digits| digits.starts_with(is_digit)) {
            after = exponent.trim_start_matches(is_digit);
        }
        let length = rest.len() - after.len();
        if after.starts_with(is_name_start) {
            return Err(SyntaxError::new(self.offset + length, "expected a space or an operator after the number"));
        }
        self.advance(length);
        Ok(Some(&rest[..length]))
    }
}

fn ncname_length(text: &str) -> usize {
    if text.starts_with(is_name_start) { text.len() - text.trim_start_matches(is_name_char).len() } else { 0 }
}

/// The length of the comment that starts the text, with those nested in it.
fn comment_length(text: &str) -> Option<usize> {
    let (mut depth, mut length) = (text.starts_with("(:").then_some(1)?, 2);
    while depth > 0 {
        (depth, length) = match text.as_bytes().get(length..length + 2)? {
            b"(:" => (depth + 1, length + 2),
            b":)" => (depth - 1, length + 2),
            _ => (depth, length + 1),
        };
    }
    Some(length)
}

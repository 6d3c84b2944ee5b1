//! A position in the tokens of the compact syntax.

use super::lexer::{SyntaxError, Token};

/// Brackets within one another. Each becomes a few levels of XML, whose limit is 1000.
const MOST_DEPTH: usize = 200;

pub(super) struct Tokens {
    all: Vec<(Token, u64)>,
    next: usize,
    depth: usize,
}

impl Tokens {
    pub(super) fn new(all: Vec<(Token, u64)>) -> Self {
        Self { all, next: 0, depth: 0 }
    }

    fn at(&self, ahead: usize) -> &(Token, u64) {
        &self.all[(self.next + ahead).min(self.all.len() - 1)]
    }

    pub(super) fn peek(&self) -> &Token {
        &self.at(0).0
    }

    pub(super) fn line(&self) -> u64 {
        self.at(0).1
    }

    pub(super) fn advance(&mut self) {
        self.next += 1;
    }

    /// Whether the token so far ahead is this sign or keyword.
    pub(super) fn is_ahead(&self, ahead: usize, word: &str) -> bool {
        matches!(self.at(ahead).0, Token::Sign(found) | Token::Keyword(found) if found == word)
    }

    /// Takes the next token if it is this sign or keyword.
    pub(super) fn take(&mut self, word: &str) -> bool {
        let is_next = self.is_ahead(0, word);
        self.next += usize::from(is_next);
        is_next
    }

    pub(super) fn expect(&mut self, sign: &str) -> Result<(), SyntaxError> {
        if self.take(sign) { Ok(()) } else { Err(self.expected(&format!("\"{sign}\""))) }
    }

    pub(super) fn open(&mut self, bracket: &str) -> Result<(), SyntaxError> {
        if self.depth == MOST_DEPTH {
            return Err(self.error(format!("brackets are nested deeper than the limit of {MOST_DEPTH}")));
        }
        self.depth += 1;
        self.expect(bracket)
    }

    pub(super) fn close(&mut self, bracket: &str) -> Result<(), SyntaxError> {
        self.depth -= 1;
        self.expect(bracket)
    }

    pub(super) fn identifier(&mut self) -> Result<String, SyntaxError> {
        match self.peek() {
            Token::Keyword(word) => Err(self.error(format!("{word} is a keyword; as a name, write it \\{word}"))),
            _ => self.identifier_or_keyword(),
        }
    }

    pub(super) fn identifier_or_keyword(&mut self) -> Result<String, SyntaxError> {
        let name = match self.peek() {
            Token::Identifier(name) => name.clone(),
            Token::Keyword(word) => (*word).to_owned(),
            _ => return Err(self.expected("a name")),
        };
        self.advance();
        Ok(name)
    }

    /// One literal, or several that `~` joins.
    pub(super) fn literal(&mut self) -> Result<String, SyntaxError> {
        let mut text = String::new();
        loop {
            let Token::Literal(segment) = self.peek() else { return Err(self.expected("a text in quotes")) };
            text.push_str(segment);
            self.advance();
            if !self.take("~") {
                return Ok(text);
            }
        }
    }

    pub(super) fn error(&self, message: impl Into<String>) -> SyntaxError {
        SyntaxError { line: self.line(), message: message.into() }
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        self.error(format!("expected {what}, but found {}", self.peek()))
    }
}

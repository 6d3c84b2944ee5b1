//! Splits JSON into its tokens as it streams by, and knows the offset of each.

use std::borrow::Cow;
use std::io::BufRead;

use crate::charset::Signature;
use crate::libxml::{MOST_VALUE_BYTES, Malformed, Stop};
use crate::model::message::{Message, message};

const READ_BYTES: usize = 64 << 10;

pub(super) struct Lexer<'a> {
    input: &'a mut dyn BufRead,
    buffer: Vec<u8>,
    position: usize,
    /// How many bytes came before the buffer.
    passed: u64,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(input: &'a mut dyn BufRead) -> Self {
        Self { input, buffer: Vec::new(), position: 0, passed: 0 }
    }

    #[inline]
    pub(super) fn offset(&self) -> u64 {
        self.passed + self.position as u64
    }

    /// Moves to the next token, and returns its first byte.
    #[inline]
    pub(super) fn peek(&mut self) -> Result<Option<u8>, Stop> {
        loop {
            match self.buffer.get(self.position).copied() {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.position += 1,
                Some(byte) => return Ok(Some(byte)),
                None if self.refill()? => {}
                None => return Ok(None),
            }
        }
    }

    /// Takes the next token if it is this punctuation.
    #[inline]
    pub(super) fn eat(&mut self, punctuation: u8) -> Result<bool, Stop> {
        let is_next = self.peek()? == Some(punctuation);
        self.position += usize::from(is_next);
        Ok(is_next)
    }

    /// Takes the string that [`Self::peek`] has found, if it is written just so. It may miss one at the end of the buffer.
    #[inline]
    pub(super) fn eat_string(&mut self, text: &str) -> bool {
        let rest = self.buffer[self.position + 1..].strip_prefix(text.as_bytes());
        let is_next = rest.is_some_and(|rest| rest.first() == Some(&b'"'));
        self.position += if is_next { text.len() + 2 } else { 0 };
        is_next
    }

    /// Takes the string that [`Self::peek`] has found.
    #[inline]
    pub(super) fn string(&mut self) -> Result<Cow<'_, str>, Stop> {
        let (offset, mut length, mut has_escapes) = (self.offset(), 1, false);
        loop {
            length = self.find(length, |byte| matches!(byte, b'"' | b'\\' | ..b' '))?;
            match self.buffer.get(self.position + length) {
                Some(b'"') => break,
                Some(b'\\') => (length, has_escapes) = (length + 2, true),
                None | Some(b'\n' | b'\r') => {
                    return Err(malformed(offset, "this string has no closing quote on its line"));
                }
                Some(_) => {
                    let problem =
                        "a string holds a tab or another control character; write it as an escape, such as \\t";
                    return Err(malformed(offset + length as u64, problem));
                }
            }
        }
        let quoted = self.take(length + 1)?;
        if !has_escapes {
            return Ok(Cow::Borrowed(&quoted[1..length]));
        }
        let problem = "this string has a \\ that starts no escape, or a \\u that is half of a character; write a backslash as \\\\";
        serde_json::from_str(quoted).map(Cow::Owned).map_err(|_| malformed(offset, problem))
    }

    /// Takes a number, `true`, `false` or `null`.
    #[inline]
    pub(super) fn literal(&mut self) -> Result<&str, Stop> {
        let length = self.word_length()?;
        match &self.buffer[self.position..][..length] {
            word if matches!(word, b"true" | b"false" | b"null") || is_number(word) => self.take(length),
            _ => {
                Err(self
                    .unexpected("a value: a string in double quotes, a number, true, false, null, an object or a list"))
            }
        }
    }

    /// The error for the next token, in whose place the `expected` one should stand.
    #[cold]
    pub(super) fn unexpected(&mut self, expected: &'static str) -> Stop {
        if self.offset() == 0
            && let Some(signature) = Signature::of(&self.buffer).filter(|&signature| signature != Signature::Json)
        {
            return malformed(
                0,
                message!("the file is {}, not JSON; {}", signature.to_string(), signature.advice_for_source()),
            );
        }
        let length = match self.peek().and_then(|_| self.word_length()) {
            Ok(length) => length.max(1),
            Err(stop) => return stop,
        };
        let found = match self.buffer[self.position..].get(..length) {
            None => message!("the file ends"),
            Some([b'"']) => message!("a string starts"),
            Some(token) => message!("there is {}", Message::value(&String::from_utf8_lossy(token))),
        };
        malformed(
            self.offset(),
            message!("this is not JSON: {} here; expected {}", found, Message::authored(expected.to_owned())),
        )
    }

    #[inline]
    fn word_length(&mut self) -> Result<usize, Stop> {
        self.find(0, |byte| matches!(byte, b',' | b':' | b'"' | b'{' | b'}' | b'[' | b']' | ..=b' '))
    }

    /// The distance from the token's start to the first byte, `from` or more bytes on, that ends it. If there is none,
    /// the distance reaches the end of the file.
    #[inline]
    fn find(&mut self, mut from: usize, ends: impl Fn(u8) -> bool) -> Result<usize, Stop> {
        loop {
            let rest = self.buffer.get(self.position + from..).unwrap_or_default();
            if let Some(distance) = rest.iter().position(|&byte| ends(byte)) {
                return Ok(from + distance);
            }
            from += rest.len();
            if !self.refill()? {
                return Ok(from);
            }
        }
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&str, Stop> {
        let offset = self.offset();
        self.position += length;
        str::from_utf8(&self.buffer[self.position - length..self.position]).map_err(|error| {
            malformed(offset + error.valid_up_to() as u64, "the bytes here are not UTF-8; save the file as UTF-8")
        })
    }

    /// Drops what lies before the token, and reads on. Returns false at the end of the file.
    #[cold]
    fn refill(&mut self) -> Result<bool, Stop> {
        self.buffer.drain(..self.position);
        self.passed += std::mem::take(&mut self.position) as u64;
        if self.buffer.len() > MOST_VALUE_BYTES {
            let most = MOST_VALUE_BYTES / 1_000_000;
            return Err(malformed(self.passed, message!("this value is longer than the limit of {} MB", most)));
        }
        let more = self.input.fill_buf().map_err(Stop::Io)?;
        let count = more.len().min(READ_BYTES);
        self.buffer.extend_from_slice(&more[..count]);
        self.input.consume(count);
        Ok(count > 0)
    }
}

#[cold]
pub(super) fn malformed(offset: u64, message: impl Into<Message>) -> Stop {
    Stop::Malformed(Malformed::at(offset, message))
}

/// Whether it is a number by the grammar of RFC 8259, however many digits it has.
fn is_number(word: &[u8]) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let after_integer = match word.strip_prefix(b"-").unwrap_or(word) {
        [b'0', rest @ ..] => Some(rest),
        digits => after_digits(digits),
    };
    let after_fraction = after_integer.and_then(|rest| rest.strip_prefix(b".").map_or(Some(rest), after_digits));
    match after_fraction {
        Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) => after_digits(exponent),
        rest => rest,
    }
    .is_some_and(<[u8]>::is_empty)
}

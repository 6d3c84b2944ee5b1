//! Splits the compact syntax into tokens, after replacing its escapes.

use std::fmt;

use crate::model::is_forbidden;
use crate::model::wording::quoted;
use crate::validate::relaxng::load::element::is_ncname;

/// Stands for the end of a line, which an escaped line feed is not. A schema cannot hold this character.
const LINE_END: char = '\0';
/// The longer ones come first.
const SIGNS: [&str; 18] = ["|=", "&=", ">>", "=", "{", "}", "(", ")", "[", "]", ",", "&", "|", "?", "*", "+", "-", "~"];
const KEYWORDS: [&str; 19] = [
    "attribute",
    "default",
    "datatypes",
    "div",
    "element",
    "empty",
    "external",
    "grammar",
    "include",
    "inherit",
    "list",
    "mixed",
    "namespace",
    "notAllowed",
    "parent",
    "start",
    "string",
    "text",
    "token",
];

#[derive(Debug)]
pub(in crate::validate::relaxng) struct SyntaxError {
    pub line: u64,
    pub message: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Token {
    Keyword(&'static str),
    Sign(&'static str),
    Identifier(String),
    Prefixed {
        prefix: String,
        local: String,
    },
    /// `prefix:*`
    AnyIn {
        prefix: String,
    },
    Literal(String),
    /// A line that starts with `##`.
    Documentation,
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Keyword(word) => write!(out, "the keyword {word}"),
            Self::Sign(sign) => write!(out, "\"{sign}\""),
            Self::Identifier(name) => write!(out, "the name {name}"),
            Self::Prefixed { prefix, local } => write!(out, "the name {prefix}:{local}"),
            Self::AnyIn { prefix } => write!(out, "{prefix}:*"),
            Self::Literal(text) => write!(out, "the text {}", quoted(text)),
            Self::Documentation => write!(out, "a ## comment"),
            Self::End => write!(out, "the end of the file"),
        }
    }
}

/// The tokens with their lines. The last is [`Token::End`].
pub(super) fn split(text: &str) -> Result<Vec<(Token, u64)>, SyntaxError> {
    let text = unescaped(text)?;
    let mut rest = text.as_str();
    let mut line = 1;
    let mut tokens = Vec::new();
    while !rest.is_empty() {
        let (token, after) = next_token(rest).map_err(|message| SyntaxError { line, message })?;
        if let Some(token) = token {
            tokens.push((token, line));
        }
        line += rest[..rest.len() - after.len()].matches(LINE_END).count() as u64;
        rest = after;
    }
    let last_line = tokens.last().map_or(1, |&(_, line)| line);
    tokens.push((Token::End, last_line));
    Ok(tokens)
}

fn unescaped(text: &str) -> Result<String, SyntaxError> {
    let mut out = String::with_capacity(text.len());
    for (mut rest, line) in text.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        let error = |message: &str| SyntaxError { line, message: message.to_owned() };
        while let Some(mut character) = rest.chars().next() {
            rest = &rest[character.len_utf8()..];
            if character == '\\'
                && let Some(escape) =
                    rest.strip_prefix('x').and_then(|rest| rest.trim_start_matches('x').strip_prefix('{'))
            {
                let closed = escape.split_once('}').filter(|(digits, _)| !digits.starts_with('+'));
                let decoded = closed
                    .and_then(|(digits, after)| Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, after)));
                (character, rest) =
                    decoded.ok_or_else(|| error("an escape needs the code of a character, as in \\x{E9}"))?;
            }
            if is_forbidden(character) {
                return Err(error(&format!("XML does not allow the character U+{:04X}", u32::from(character))));
            }
            out.push(character);
        }
        out.push(LINE_END);
    }
    Ok(out)
}

/// The token at the start of a text, unless that is white space or a comment, and what follows it.
fn next_token(text: &str) -> Result<(Option<Token>, &str), String> {
    if let Some(rest) = text.strip_prefix([' ', '\t', '\n', LINE_END]) {
        return Ok((None, rest));
    }
    if text.starts_with('#') {
        let rest = text.split_once(LINE_END).map_or("", |(_, rest)| rest);
        return Ok((text.starts_with("##").then_some(Token::Documentation), rest));
    }
    if let Some(sign) = SIGNS.into_iter().find(|sign| text.starts_with(sign)) {
        return Ok((Some(Token::Sign(sign)), &text[sign.len()..]));
    }
    if let Some(quote) = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote)) {
        return match text[quote.len()..].split_once(quote) {
            Some((literal, rest)) if quote.len() > 1 || !literal.contains(LINE_END) => {
                Ok((Some(Token::Literal(literal.replace(LINE_END, "\n"))), rest))
            }
            _ => Err(format!("the text that starts with {quote} is not closed")),
        };
    }
    if let Some(escaped) = text.strip_prefix('\\') {
        return name(escaped).map(|(name, rest)| (Some(Token::Identifier(name)), rest));
    }
    let (first, rest) = name(text)?;
    if let Some(rest) = rest.strip_prefix(":*") {
        return Ok((Some(Token::AnyIn { prefix: first }), rest));
    }
    if let Some(rest) = rest.strip_prefix(':') {
        return name(rest).map(|(local, rest)| (Some(Token::Prefixed { prefix: first, local }), rest));
    }
    let keyword = KEYWORDS.into_iter().find(|&keyword| keyword == first);
    Ok((Some(keyword.map_or(Token::Identifier(first), Token::Keyword)), rest))
}

fn name(text: &str) -> Result<(String, &str), String> {
    let ends_name =
        |character: char| character.is_ascii() && !character.is_alphanumeric() && !"._-".contains(character);
    let (name, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
    match rest.chars().next() {
        _ if is_ncname(name) => Ok((name.to_owned(), rest)),
        Some(LINE_END) if name.is_empty() => Err("expected a name at the end of the line".to_owned()),
        Some('<') if name.is_empty() => Err("unexpected \"<\"; a schema in XML syntax must end in .rng".to_owned()),
        Some(other) if name.is_empty() => Err(format!("unexpected {}", quoted(&other.to_string()))),
        _ => Err(format!("{} is not a name", quoted(name))),
    }
}

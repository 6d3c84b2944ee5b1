//! Says in plain words why a text is not YAML, and names the typing mistake that most likely caused it.

use std::fmt::Display;
use std::sync::LazyLock;

use libyaml_safer::{Error, ErrorKind, Mark};
use regex::Regex;

use super::error::YamlError;

pub(super) const TOO_LARGE: &str = "the file holds too much once its aliases are expanded; keep long lists in a table";
pub(super) const TOO_DEEP: &str = "lists and maps are nested too deeply";
pub(super) const KEY_IS_NOT_TEXT: &str = "a key must be text; a value that starts with \"{\" or \"[\" needs quotes";
pub(super) const TAGGED: &str = "a value that starts with \"!\" needs quotes";
const UNCLOSED_BRACKET: &str =
    "a \"{\" or \"[\" here does not close as expected; inside one, a value with any of , { } [ ] needs quotes";
const UNEXPECTED_COLON: &str =
    "unexpected \":\"; a value that holds \": \" needs quotes, and the keys of one map need the same indentation";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Problem {
    UnclosedQuote,
    BadEscape,
    UnclosedBracket,
    KeyWithoutColon,
    UnexpectedColon,
    Other,
}

impl Problem {
    /// libyaml has no error codes. It identifies an error by two string constants, which the tests pin.
    fn of(error: &Error) -> Self {
        match (error.context(), error.problem()) {
            (Some("while scanning a quoted scalar"), _) => Self::UnclosedQuote,
            (Some("while parsing a quoted scalar"), _) | (_, "did not find URI escaped octet") => Self::BadEscape,
            (
                Some("while parsing a flow sequence" | "while parsing a flow mapping" | "while parsing a flow node"),
                _,
            ) => Self::UnclosedBracket,
            (Some("while scanning a simple key"), _) => Self::KeyWithoutColon,
            (_, "mapping values are not allowed in this context") => Self::UnexpectedColon,
            _ => Self::Other,
        }
    }
}

pub(super) fn line_of(mark: Mark) -> u64 {
    mark.line + 1
}

pub(super) fn explain(error: &Error, text: &str) -> YamlError {
    if error.kind() == ErrorKind::Reader {
        let has_control =
            |written: &str| written.contains(|character: char| character.is_control() && character != '\t');
        let line = text.lines().position(has_control).map(|index| index as u64 + 1);
        return YamlError { line, ..YamlError::new("the line holds a control character; remove it") };
    }
    let problem = Problem::of(error);
    let line = error.problem_mark().map_or(1, line_of);
    // The context is the construct that could not be finished. If it opens the file, as the brace of a JSON file does,
    // its line would say nothing.
    let start_line = error.context_mark().filter(|mark| mark.index > 0).map_or(line, line_of);
    let written = text.lines().nth(line as usize - 1).unwrap_or("");
    let indentation = &written[..written.len() - written.trim_start().len()];
    match problem {
        Problem::UnclosedQuote => YamlError::at(start_line, "a quote opens here and never closes"),
        Problem::BadEscape => {
            YamlError::at(line, "a backslash in double quotes starts an escape; put the value in single quotes")
        }
        _ if indentation.contains('\t') => YamlError::at(line, "the line is indented with a tab; YAML needs spaces"),
        Problem::UnclosedBracket => YamlError::at(start_line, UNCLOSED_BRACKET),
        _ if let Some(advice) = quoting_advice(written) => YamlError::at(line, advice),
        Problem::UnexpectedColon => YamlError::at(line, UNEXPECTED_COLON),
        Problem::KeyWithoutColon => YamlError::at(start_line, "expected \"key: value\", with a space after the colon"),
        Problem::Other => match (error.problem_mark(), error.context()) {
            (Some(Mark { index: 0, .. }), Some(context)) => not_yaml(line, format!("{}, {context}", error.problem())),
            _ => not_yaml(line, error.problem()),
        },
    }
}

/// The message for a problem that has no plainer explanation.
pub(super) fn not_yaml(line: u64, problem: impl Display) -> YamlError {
    YamlError::at(line, format!("this is not valid YAML ({problem}); check the indentation and the quotes"))
}

/// Looks for a value that starts with a reserved character, or whose brackets or quotes close before it ends.
fn quoting_advice(written: &str) -> Option<String> {
    static NEEDS_QUOTES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?:: +|^ *- +|[\[,] *)([@%`*&])|^[ -]*[\w-]+: +(?:([{\[]).*[}\]] *[^\s#,}\]]|(["'])[^"']*["'] *[^\s#,}\]])"#,
        )
        .expect("the pattern is a constant")
    });
    let first = NEEDS_QUOTES.captures(written)?.iter().skip(1).flatten().next()?;
    Some(match first.as_str() {
        "\"" | "'" => "the value goes on after its closing quote; put all of it in the other kind of quotes".to_owned(),
        first => format!("a value that starts with \"{first}\" needs quotes"),
    })
}

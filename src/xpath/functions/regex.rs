//! `matches`, `replace` and `tokenize`.

use std::cell::RefCell;
use std::rc::Rc;

use super::ResultKind::NoNumber;
use super::{Call, Function, Reads, single};
use crate::model::xsd_regex::{Flavour, translate};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Text, collapse};
use crate::xpath::{EvalError, Item, limits};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("matches", 2, 3, NoNumber, |call| {
        let text = call.text(0)?;
        with_regex(call, 2, |regex| single(regex.compiled.is_match(&*text).map_err(|_| gave_up(&text))?))
    })
    .reading(Reads::Regex),
    Function::one("replace", 3, 4, NoNumber, |call| with_regex(call, 3, |regex| replace(call, regex)))
        .reading(Reads::Regex),
    Function::many("tokenize", 1, 3, NoNumber, tokenize).reading(Reads::Regex),
];

/// Each thread caches this many regular expressions that were computed at run time.
const KEPT_REGEXES: usize = 16;

#[derive(Debug)]
pub(in crate::xpath) struct Regex {
    pattern: String,
    flags: String,
    /// Backtracks, within a limit, only if the pattern has a back-reference.
    compiled: fancy_regex::Regex,
    matches_empty: bool,
}

impl Regex {
    pub(in crate::xpath) fn new(pattern: &str, flags: &str) -> Outcome<Self> {
        let invalid = |why: String| EvalError::value_is("FORX0002", pattern, format!("no regular expression: {why}"));
        let translated = translate(pattern, Flavour::XPath { flags }).map_err(invalid)?;
        let compiled = fancy_regex::Regex::new(&translated).map_err(|error| invalid(error.to_string()))?;
        let matches_empty = compiled.is_match("").unwrap_or(false);
        Ok(Self { pattern: pattern.to_owned(), flags: flags.to_owned(), compiled, matches_empty })
    }

    fn check_consumes(&self) -> Outcome<()> {
        if self.matches_empty {
            Err(EvalError::bad_value("FORX0003", &self.pattern, "also matches no text at all; escape | * ? with \\"))
        } else {
            Ok(())
        }
    }
}

fn with_regex<T>(call: &Call<'_, '_>, flags_index: usize, run: impl FnOnce(&Regex) -> Outcome<T>) -> Outcome<T> {
    thread_local!(static RECENT: RefCell<Vec<Rc<Regex>>> = const { RefCell::new(Vec::new()) });
    if let Some(regex) = call.regex {
        return run(regex);
    }
    let pattern = call.required_text(1)?;
    let flags = if call.has(flags_index) { call.required_text(flags_index)? } else { call.text(flags_index)? };
    let regex = RECENT.with_borrow_mut(|recent| {
        if let Some(known) = recent.iter().find(|known| known.pattern == *pattern && known.flags == *flags) {
            return Ok(known.clone());
        }
        recent.truncate(KEPT_REGEXES - 1);
        recent.insert(0, Rc::new(Regex::new(&pattern, &flags).map_err(|error| error.at(pattern.origin))?));
        Ok::<_, EvalError>(recent[0].clone())
    })?;
    run(&regex)
}

fn gave_up(text: &Text<'_>) -> EvalError {
    EvalError::bad_value("XPDY0130", text, "takes too long to match against a back-reference").at(text.origin)
}

fn tokenize<'a>(call: &Call<'_, 'a>, out: &mut Vec<Item<'a>>) -> Outcome<()> {
    let text = if call.has(1) { call.text(0)? } else { call.text(0)?.edited(collapse) };
    let mut start = 0;
    let mut cut = |separator: std::ops::Range<usize>| {
        out.push(text.slice(start..separator.start).into());
        start = separator.end;
        limits::check_items(out.len())
    };
    if call.has(1) {
        with_regex(call, 2, |regex| {
            regex.check_consumes()?;
            regex.compiled.find_iter(&*text).try_for_each(|found| cut(found.map_err(|_| gave_up(&text))?.range()))
        })?;
    } else {
        text.match_indices(' ').try_for_each(|(space, _)| cut(space..space + 1))?;
    }
    if text.is_empty() { Ok(()) } else { cut(text.len()..text.len()) }
}

enum Segment<'r> {
    Literal(&'r str),
    Group(usize),
}

fn replace<'a>(call: &Call<'_, 'a>, regex: &Regex) -> Outcome<Option<Item<'a>>> {
    regex.check_consumes()?;
    let (text, replacement) = (call.text(0)?, call.required_text(2)?);
    let segments = if regex.flags.contains('q') {
        vec![Segment::Literal(&replacement)]
    } else {
        segments(&replacement, regex.compiled.captures_len() - 1).ok_or_else(|| {
            EvalError::value_is("FORX0004", &replacement, "no replacement; write \\$ for $ and \\\\ for \\")
        })?
    };
    let (mut replaced, mut copied) = (String::new(), 0);
    for groups in regex.compiled.captures_iter(&*text) {
        let groups = groups.map_err(|_| gave_up(&text))?;
        let whole = groups.get(0).map_or(copied..copied, |whole| whole.range());
        replaced.push_str(&text[copied..whole.start]);
        copied = whole.end;
        for segment in &segments {
            replaced.push_str(match *segment {
                Segment::Literal(literal) => literal,
                Segment::Group(number) => groups.get(number).map_or("", |group| group.as_str()),
            });
            limits::check_text(replaced.len())?;
        }
    }
    single(if copied == 0 { text } else { Text::copied(&(replaced + &text[copied..]), text.origin) })
}

/// `$12` is group 12 if there is one, else group 1 and a `2`.
fn segments(mut replacement: &str, groups: usize) -> Option<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    while let Some(special) = replacement.find(['$', '\\']) {
        segments.push(Segment::Literal(&replacement[..special]));
        let after = &replacement[special + 1..];
        let (segment, length) = if replacement[special..].starts_with('\\') {
            (Segment::Literal(after.get(..1).filter(|escaped| matches!(*escaped, "$" | "\\"))?), 1)
        } else {
            let digits = after.bytes().take_while(u8::is_ascii_digit).count();
            let group = |length: usize| Some((after[..length].parse().ok().filter(|&n| n <= groups.max(9))?, length));
            (1..=digits).map_while(group).last().map(|(number, length)| (Segment::Group(number), length))?
        };
        segments.push(segment);
        replacement = &after[length..];
    }
    segments.push(Segment::Literal(replacement));
    Some(segments)
}

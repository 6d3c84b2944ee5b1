//! Rewrites the regular expressions of XML Schema and XPath in the syntax of the `regex` crate.
//!
//! The two look alike and differ in meaning (`\w`, `\s`, `.`, `^`, `&&`), so nothing is copied through unread.

mod classes;

use std::fmt::Write;

use classes::Edition;

/// Where a pattern was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour<'a> {
    /// An `xs:pattern`: it matches whole values, and `^` and `$` are ordinary characters.
    Schema,
    /// The same in a schema that is written in XML 1.1, whose names may have more letters.
    SchemaInXml11,
    /// An argument of `matches`, `replace` or `tokenize`, with any of the flags `s`, `m`, `i`, `x` and `q`.
    /// A back-reference comes out as `(?:\N)`, which `regex` itself refuses.
    XPath { flags: &'a str },
}

const MAX_NESTING: usize = 100;

/// The pattern in the syntax of `regex`, with the same groups, or what is wrong with it.
pub(crate) fn translate(pattern: &str, flavour: Flavour<'_>) -> Result<String, String> {
    let (is_xpath, flags) = match flavour {
        Flavour::Schema | Flavour::SchemaInXml11 => (false, ""),
        Flavour::XPath { flags } => (true, flags),
    };
    if let Some(unknown) = flags.chars().find(|&flag| !"smixq".contains(flag)) {
        return Err(format!("{unknown:?} is not a flag; the flags are s, m, i, x and q"));
    }
    let mut out = String::from(if flags.contains('i') { "(?i)" } else { "" });
    if flags.contains('q') {
        return Ok(out + &regex_syntax::escape(pattern));
    }
    let pattern = if flags.contains('x') { without_spaces(pattern) } else { pattern.to_owned() };
    out.push_str(if is_xpath { "" } else { r"\A(?:" });
    let edition = if flavour == Flavour::Schema { Edition::Schema } else { Edition::Current };
    let mut translator = Translator { rest: &pattern, out, is_xpath, edition, flags, groups: 0, open: Vec::new() };
    translator.expression()?;
    Ok(translator.out + if is_xpath { "" } else { r")\z" })
}

/// The `x` flag drops white space, except in a character class.
fn without_spaces(pattern: &str) -> String {
    let mut depth = 0_usize;
    let mut escaped = false;
    let kept = |&character: &char| {
        if depth == 0 && matches!(character, ' ' | '\t' | '\n' | '\r') {
            return false;
        }
        match character {
            '[' if !escaped => depth += 1,
            ']' if !escaped => depth = depth.saturating_sub(1),
            _ => {}
        }
        escaped = !escaped && character == '\\';
        true
    };
    pattern.chars().filter(kept).collect()
}

/// What follows a backslash.
enum Escape {
    Character(char),
    Class(String),
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    is_xpath: bool,
    edition: Edition,
    flags: &'a str,
    /// The capturing groups begun so far.
    groups: usize,
    /// The groups not yet closed, each with its number if it captures.
    open: Vec<Option<usize>>,
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        let next = characters.next();
        self.rest = characters.as_str();
        next
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn expression(&mut self) -> Result<(), String> {
        let mut repeatable = false;
        while let Some(character) = self.next() {
            match character {
                '?' | '*' | '+' | '{' if !repeatable => return Err(format!("{character} has nothing to repeat")),
                '?' | '*' | '+' | '{' => self.quantifier(character)?,
                '(' => self.open_group()?,
                ')' if self.open.pop().is_some() => self.out.push(')'),
                ')' | ']' | '}' => return Err(format!("{character} closes nothing; write \\{character} to match it")),
                '|' => self.out.push('|'),
                '[' => self.class(0)?,
                '.' => self.out.push_str(if self.flags.contains('s') { "(?s:.)" } else { r"[^\n\r]" }),
                '^' | '$' if self.is_xpath => {
                    _ = write!(self.out, "(?{}:{character})", if self.flags.contains('m') { "m" } else { "" });
                }
                '\\' if self.is_xpath && self.rest.starts_with(|next| matches!(next, '1'..='9')) => {
                    self.back_reference()?;
                }
                '\\' => match self.escape()? {
                    Escape::Character(character) => self.literal(character),
                    Escape::Class(class) if self.flags.contains('i') => _ = write!(self.out, "(?-i:{class})"),
                    Escape::Class(class) => self.out.push_str(&class),
                },
                _ => self.literal(character),
            }
            repeatable = !matches!(character, '?' | '*' | '+' | '{' | '(' | '|');
        }
        if self.open.is_empty() { Ok(()) } else { Err("a ( is never closed".to_owned()) }
    }

    fn literal(&mut self, character: char) {
        regex_syntax::escape_into(character.encode_utf8(&mut [0; 4]), &mut self.out);
    }

    fn open_group(&mut self) -> Result<(), String> {
        if self.open.len() == MAX_NESTING {
            return Err(format!("groups nest more than {MAX_NESTING} deep"));
        }
        let captures = self.is_xpath && !self.eat("?:");
        self.groups += usize::from(captures);
        self.open.push(captures.then_some(self.groups));
        self.out.push_str(if captures { "(" } else { "(?:" });
        Ok(())
    }

    fn quantifier(&mut self, first: char) -> Result<(), String> {
        self.out.push(first);
        if first == '{' {
            let wrong = || "a count is written {n}, {n,} or {n,m}, with n at most m".to_owned();
            let number = |digits: &str| {
                if digits.starts_with('+') { Err(wrong()) } else { digits.parse::<u32>().map_err(|_| wrong()) }
            };
            let (count, rest) = self.rest.split_once('}').ok_or_else(wrong)?;
            let (least, most) = count.split_once(',').unwrap_or((count, ""));
            if number(least)? > if most.is_empty() { u32::MAX } else { number(most)? } {
                return Err(wrong());
            }
            _ = write!(self.out, "{count}}}");
            self.rest = rest;
        }
        if self.is_xpath && self.eat("?") {
            self.out.push('?');
        }
        Ok(())
    }

    /// Digits belong to the number for as long as such a group has begun.
    fn back_reference(&mut self) -> Result<(), String> {
        let mut group = 0;
        while let Some(digit) = self.rest.chars().next().and_then(|next| next.to_digit(10)) {
            let longer = group * 10 + digit as usize;
            if group > 0 && longer > self.groups {
                break;
            }
            group = longer;
            self.next();
        }
        if group > self.groups || self.open.contains(&Some(group)) {
            return Err(format!("\\{group} refers to no group that is closed before it"));
        }
        _ = write!(self.out, "(?:\\{group})");
        Ok(())
    }

    fn escape(&mut self) -> Result<Escape, String> {
        let letter = self.next().ok_or("the pattern ends in a backslash")?;
        let edition = self.edition;
        let members = match letter {
            'n' => return Ok(Escape::Character('\n')),
            'r' => return Ok(Escape::Character('\r')),
            't' => return Ok(Escape::Character('\t')),
            '$' if self.is_xpath => return Ok(Escape::Character('$')),
            _ if r"\|.?*+(){}-[]^".contains(letter) => return Ok(Escape::Character(letter)),
            's' | 'S' => r" \t\n\r".to_owned(),
            'd' | 'D' => edition.digits(),
            'w' | 'W' => ["L", "M", "N", "S"].map(|name| edition.category(name)).concat(),
            'i' | 'I' => edition.name_starts(),
            'c' | 'C' => edition.name_characters(),
            'p' | 'P' => {
                let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
                let (name, rest) = braced.ok_or("\\p needs a name in braces, as in \\p{L}")?;
                self.rest = rest;
                edition.property(name).ok_or_else(|| format!("{name} is no Unicode category or block"))?
            }
            _ => return Err(format!("\\{letter} is no escape in XML's regular expressions")),
        };
        Ok(Escape::Class(format!("[{}{members}]", if letter.is_ascii_uppercase() { "^" } else { "" })))
    }

    /// Reads on from a `[`. A `^` negates before a subtraction applies, so each side has brackets of its own.
    fn class(&mut self, depth: usize) -> Result<(), String> {
        if depth == MAX_NESTING {
            return Err(format!("classes nest more than {MAX_NESTING} deep"));
        }
        let opening = if self.eat("^") { "[[^" } else { "[[" };
        self.out.push_str(opening);
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.out.push_str("]]");
                return Ok(());
            }
            if self.eat("-[") {
                self.out.push_str("]--");
                self.class(depth + 1)?;
                self.out.push(']');
                return if self.eat("]") { Ok(()) } else { Err("a subtraction must end its class".to_owned()) };
            }
        }
    }

    fn class_member(&mut self) -> Result<(), String> {
        let starts_with_hyphen = self.rest.starts_with('-');
        let first = match self.class_character()? {
            Escape::Character(first) => first,
            Escape::Class(class) => {
                self.out.push_str(&class);
                return Ok(());
            }
        };
        let is_range = !["-]", "-[", "--["].iter().any(|ending| self.rest.starts_with(ending)) && self.eat("-");
        let last = if !is_range {
            first
        } else if starts_with_hyphen || self.rest.starts_with('-') {
            return Err("a hyphen at either end of a range is written \\-".to_owned());
        } else {
            match self.class_character()? {
                Escape::Character(last) if first <= last => last,
                _ => return Err(format!("the range from {first:?} does not end in a later character")),
            }
        };
        _ = write!(self.out, r"\x{{{:X}}}-\x{{{:X}}}", u32::from(first), u32::from(last));
        Ok(())
    }

    fn class_character(&mut self) -> Result<Escape, String> {
        match self.next().ok_or("a [ is never closed")? {
            '\\' => self.escape(),
            bracket @ ('[' | ']') => Err(format!("in a class, {bracket} is written \\{bracket}")),
            character => Ok(Escape::Character(character)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, flavour: Flavour<'_>, text: &str) -> bool {
        regex::Regex::new(&translate(pattern, flavour).unwrap()).unwrap().is_match(text)
    }

    #[test]
    fn schema_patterns_mean_what_the_standard_says() {
        for (pattern, good, bad) in [
            ("a|b", "b", "ab"),
            ("^a$", "^a$", "a"),
            (r"\p{L}+", "山田", "山1"),
            (r"[\P{L}]", "1", "a"),
            ("[a-z-[b-y-[m]]]", "m", "c"),
            ("[^a-c-[x]]", "d", "x"),
            (r"\w", "+", "_"),
            (r"\s", "\t", "\u{A0}"),
            (".", "é", "\r"),
            (r"\i\c*", "a-1", "1a"),
            (r"\c", "é", "⁰"),
            (r"\d", "\u{1369}", "\u{BE6}"),
            (r"\w", "§", "!"),
            (r"\p{IsGreek}\P{IsBasicLatin}", "αé", "αe"),
            ("[a&&b~-]{2,}", "&-", "&"),
            (r"a\p{IsLowSurrogates}?", "a", "ab"),
        ] {
            assert!(matches(pattern, Flavour::Schema, good), "{pattern} on {good}");
            assert!(!matches(pattern, Flavour::Schema, bad), "{pattern} on {bad}");
        }
    }

    #[test]
    fn xpath_patterns_obey_their_flags() {
        for (pattern, flags, good, bad) in [
            ("^b+?$", "m", "a\nb", "ab"),
            ("a.b", "s", "a\nb", "ab"),
            (r"a\p{Lu}", "i", "AB", "Ab"),
            ("a b[ ]", "x", "ab ", "a b "),
            ("a.", "q", "a.", "ab"),
        ] {
            assert!(matches(pattern, Flavour::XPath { flags }, good), "{pattern} on {good}");
            assert!(!matches(pattern, Flavour::XPath { flags }, bad), "{pattern} on {bad}");
        }
        assert_eq!(translate(r"(a)\11", Flavour::XPath { flags: "" }).unwrap(), r"(a)(?:\1)1");
    }

    #[test]
    fn what_the_grammar_forbids_is_refused() {
        for pattern in ["(", ")", "[]", "[a", "a**", "a+?", "a{2,1}", "a{,1}", r"\b", r"\p{Xx}", "[b-a]", "(?i)a", "\\"]
        {
            assert!(translate(pattern, Flavour::Schema).is_err(), "{pattern}");
        }
        assert!(translate(r"(a\1)", Flavour::XPath { flags: "" }).is_err());
        assert!(translate("a", Flavour::XPath { flags: "g" }).is_err());
    }
}

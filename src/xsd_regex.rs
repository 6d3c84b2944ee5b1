//! Rewrites the regular expressions of XML Schema and XPath in the syntax of the `regex` crate.
//!
//! The two look alike and differ in meaning (`\w`, `\s`, `.`, `^`, `&&`), so nothing is copied through unread.

use std::fmt::Write;

/// Where a pattern was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flavour<'a> {
    /// An `xs:pattern`: it matches whole values, and `^` and `$` are ordinary characters.
    Schema,
    /// An argument of `matches`, `replace` or `tokenize`, with any of the flags `s`, `m`, `i`, `x` and `q`.
    /// A back-reference comes out as `(?:\N)`, which `regex` itself refuses.
    XPath { flags: &'a str },
}

const MAX_NESTING: usize = 100;
const NAME_START: &str = r":A-Z_a-z\xC0-\xD6\xD8-\xF6\xF8-\x{2FF}\x{370}-\x{37D}\x{37F}-\x{1FFF}\x{200C}\x{200D}\x{2070}-\x{218F}\x{2C00}-\x{2FEF}\x{3001}-\x{D7FF}\x{F900}-\x{FDCF}\x{FDF0}-\x{FFFD}\x{10000}-\x{EFFFF}";
const NAME_REST: &str = r"\-.0-9\xB7\x{300}-\x{36F}\x{203F}\x{2040}";
const CATEGORIES: &str =
    "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po Z Zs Zl Zp S Sm Sc Sk So C Cc Cf Co Cn";

/// The pattern in the syntax of `regex`, with the same groups, or what is wrong with it.
pub(crate) fn translate(pattern: &str, flavour: Flavour<'_>) -> Result<String, String> {
    let (is_xpath, flags) = match flavour {
        Flavour::Schema => (false, ""),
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
    let mut translator = Translator { rest: &pattern, out, is_xpath, flags, groups: 0, open: Vec::new() };
    translator.expression()?;
    Ok(translator.out + if is_xpath { "" } else { r")\z" })
}

/// The `x` flag drops white space, except in a character class.
fn without_spaces(pattern: &str) -> String {
    let (mut depth, mut escaped) = (0_usize, false);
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
            let number =
                |digits: &str| digits.parse::<u32>().ok().filter(|_| !digits.starts_with('+')).ok_or_else(wrong);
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
        let members = match letter {
            'n' => return Ok(Escape::Character('\n')),
            'r' => return Ok(Escape::Character('\r')),
            't' => return Ok(Escape::Character('\t')),
            '$' if self.is_xpath => return Ok(Escape::Character('$')),
            _ if r"\|.?*+(){}-[]^".contains(letter) => return Ok(Escape::Character(letter)),
            's' | 'S' => r" \t\n\r".to_owned(),
            'd' | 'D' => r"\p{Nd}".to_owned(),
            'w' | 'W' => r"\p{L}\p{M}\p{N}\p{S}".to_owned(),
            'i' | 'I' => NAME_START.to_owned(),
            'c' | 'C' => format!("{NAME_START}{NAME_REST}"),
            'p' | 'P' => {
                let braced = self.rest.strip_prefix('{').and_then(|rest| rest.split_once('}'));
                let (name, rest) = braced.ok_or("\\p needs a name in braces, as in \\p{L}")?;
                self.rest = rest;
                property(name).ok_or_else(|| format!("{name} is no Unicode category or block"))?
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
        let last = match is_range {
            false => first,
            true if starts_with_hyphen || self.rest.starts_with('-') => {
                return Err("a hyphen at either end of a range is written \\-".to_owned());
            }
            true => match self.class_character()? {
                Escape::Character(last) if first <= last => last,
                _ => return Err(format!("the range from {first:?} does not end in a later character")),
            },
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

/// The members of a category or a block, as they stand between brackets.
fn property(name: &str) -> Option<String> {
    let Some(block) = name.strip_prefix("Is") else {
        return CATEGORIES.split(' ').any(|category| category == name).then(|| format!(r"\p{{{name}}}"));
    };
    if matches!(block, "HighSurrogates" | "HighPrivateUseSurrogates" | "LowSurrogates") {
        return Some("[a&&b]".to_owned());
    }
    let ranges = BLOCKS.split_whitespace().filter_map(|entry| entry.strip_prefix(block)?.strip_prefix('='));
    let ranges = ranges.filter_map(|range| range.split_once('-'));
    let members: String = ranges.map(|(first, last)| format!(r"\x{{{first}}}-\x{{{last}}}")).collect();
    (!members.is_empty()).then_some(members)
}

/// The blocks of Unicode 4, and the older names that XML Schema 1.0 uses.
const BLOCKS: &str = "
    BasicLatin=0-7F Latin-1Supplement=80-FF LatinExtended-A=100-17F LatinExtended-B=180-24F IPAExtensions=250-2AF
    SpacingModifierLetters=2B0-2FF CombiningDiacriticalMarks=300-36F GreekandCoptic=370-3FF Cyrillic=400-4FF
    CyrillicSupplement=500-52F Armenian=530-58F Hebrew=590-5FF Arabic=600-6FF Syriac=700-74F Thaana=780-7BF
    Devanagari=900-97F Bengali=980-9FF Gurmukhi=A00-A7F Gujarati=A80-AFF Oriya=B00-B7F Tamil=B80-BFF Telugu=C00-C7F
    Kannada=C80-CFF Malayalam=D00-D7F Sinhala=D80-DFF Thai=E00-E7F Lao=E80-EFF Tibetan=F00-FFF Myanmar=1000-109F
    Georgian=10A0-10FF HangulJamo=1100-11FF Ethiopic=1200-137F Cherokee=13A0-13FF
    UnifiedCanadianAboriginalSyllabics=1400-167F Ogham=1680-169F Runic=16A0-16FF Tagalog=1700-171F Hanunoo=1720-173F
    Buhid=1740-175F Tagbanwa=1760-177F Khmer=1780-17FF Mongolian=1800-18AF Limbu=1900-194F TaiLe=1950-197F
    KhmerSymbols=19E0-19FF PhoneticExtensions=1D00-1D7F LatinExtendedAdditional=1E00-1EFF GreekExtended=1F00-1FFF
    GeneralPunctuation=2000-206F SuperscriptsandSubscripts=2070-209F CurrencySymbols=20A0-20CF
    CombiningDiacriticalMarksforSymbols=20D0-20FF LetterlikeSymbols=2100-214F NumberForms=2150-218F Arrows=2190-21FF
    MathematicalOperators=2200-22FF MiscellaneousTechnical=2300-23FF ControlPictures=2400-243F
    OpticalCharacterRecognition=2440-245F EnclosedAlphanumerics=2460-24FF BoxDrawing=2500-257F
    BlockElements=2580-259F GeometricShapes=25A0-25FF MiscellaneousSymbols=2600-26FF Dingbats=2700-27BF
    MiscellaneousMathematicalSymbols-A=27C0-27EF SupplementalArrows-A=27F0-27FF BraillePatterns=2800-28FF
    SupplementalArrows-B=2900-297F MiscellaneousMathematicalSymbols-B=2980-29FF
    SupplementalMathematicalOperators=2A00-2AFF MiscellaneousSymbolsandArrows=2B00-2BFF
    CJKRadicalsSupplement=2E80-2EFF KangxiRadicals=2F00-2FDF IdeographicDescriptionCharacters=2FF0-2FFF
    CJKSymbolsandPunctuation=3000-303F Hiragana=3040-309F Katakana=30A0-30FF Bopomofo=3100-312F
    HangulCompatibilityJamo=3130-318F Kanbun=3190-319F BopomofoExtended=31A0-31BF
    KatakanaPhoneticExtensions=31F0-31FF EnclosedCJKLettersandMonths=3200-32FF CJKCompatibility=3300-33FF
    CJKUnifiedIdeographsExtensionA=3400-4DBF YijingHexagramSymbols=4DC0-4DFF CJKUnifiedIdeographs=4E00-9FFF
    YiSyllables=A000-A48F YiRadicals=A490-A4CF HangulSyllables=AC00-D7AF PrivateUseArea=E000-F8FF
    CJKCompatibilityIdeographs=F900-FAFF AlphabeticPresentationForms=FB00-FB4F ArabicPresentationForms-A=FB50-FDFF
    VariationSelectors=FE00-FE0F CombiningHalfMarks=FE20-FE2F CJKCompatibilityForms=FE30-FE4F
    SmallFormVariants=FE50-FE6F ArabicPresentationForms-B=FE70-FEFF HalfwidthandFullwidthForms=FF00-FFEF
    Specials=FFF0-FFFF LinearBSyllabary=10000-1007F LinearBIdeograms=10080-100FF AegeanNumbers=10100-1013F
    OldItalic=10300-1032F Gothic=10330-1034F Ugaritic=10380-1039F Deseret=10400-1044F Shavian=10450-1047F
    Osmanya=10480-104AF CypriotSyllabary=10800-1083F ByzantineMusicalSymbols=1D000-1D0FF MusicalSymbols=1D100-1D1FF
    TaiXuanJingSymbols=1D300-1D35F MathematicalAlphanumericSymbols=1D400-1D7FF
    CJKUnifiedIdeographsExtensionB=20000-2A6DF CJKCompatibilityIdeographsSupplement=2F800-2FA1F Tags=E0000-E007F
    VariationSelectorsSupplement=E0100-E01EF SupplementaryPrivateUseArea-A=F0000-FFFFF
    SupplementaryPrivateUseArea-B=100000-10FFFF Greek=370-3FF CombiningMarksforSymbols=20D0-20FF
    PrivateUse=E000-F8FF PrivateUse=F0000-10FFFF";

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

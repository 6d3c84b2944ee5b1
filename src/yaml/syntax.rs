//! Says in plain words why a text is not YAML, and names the slip that most likely caused it.

use std::sync::LazyLock;

use regex::Regex;

use super::Slip;

pub(super) const TOO_LARGE: &str = "the file holds too much once its aliases are expanded; keep long lists in a table";
pub(super) const KEY_IS_NOT_TEXT: &str = "a key must be text; a value that starts with \"{\" or \"[\" needs quotes";
pub(super) const TAGGED: &str = "a value that starts with \"!\" needs quotes";
const TOO_DEEP: &str = "lists and maps are nested too deeply";
/// Far above the depth that serde_yaml allows, so that brackets in quoted text do not reach it.
const MAX_OPEN_BRACKETS: usize = 2_000;

/// serde_yaml refuses deep nesting only after a scan whose time grows with the square of the depth.
pub(super) fn refuse_deep_brackets(text: &str) -> Result<(), Slip> {
    let mut open = 0_usize;
    for (line, written) in (1..).zip(text.lines()) {
        for byte in written.bytes() {
            match byte {
                b'[' | b'{' if open == MAX_OPEN_BRACKETS => return Err(Slip::at(line, TOO_DEEP)),
                b'[' | b'{' => open += 1,
                b']' | b'}' => open = open.saturating_sub(1),
                _ => {}
            }
        }
    }
    Ok(())
}

/// Each line and column that one of serde_yaml's messages names.
pub(super) fn places(message: &str) -> impl Iterator<Item = (u64, usize)> {
    message.split(" at line ").skip(1).filter_map(|place| {
        let (line, rest) = place.split_once(" column ")?;
        Some((line.parse().ok()?, rest.split(',').next()?.parse().ok()?))
    })
}

pub(super) fn explain(error: &serde_yaml::Error, text: &str) -> Slip {
    let said = error.to_string();
    let line = error.location().map(|place| place.line() as u64);
    let known = [
        (TOO_LARGE, TOO_LARGE),
        (KEY_IS_NOT_TEXT, KEY_IS_NOT_TEXT),
        (TAGGED, TAGGED),
        ("repetition limit", TOO_LARGE),
        ("recursion limit", TOO_DEEP),
        ("more than one document", "the file holds more than one YAML document; remove the \"---\" between them"),
        ("unknown anchor", "a value that starts with \"*\" needs quotes, unless it names an anchor set earlier"),
    ];
    if let Some((_, message)) = known.iter().find(|(sign, _)| said.contains(sign)) {
        return Slip { line, message: (*message).to_owned() };
    }
    if said.starts_with("control characters") {
        let holds_one = |written: &str| written.contains(|character: char| character.is_control() && character != '\t');
        let line = text.lines().position(holds_one).map(|index| index as u64 + 1);
        return Slip { line, message: "the line holds a control character; remove it".to_owned() };
    }
    let line = line.unwrap_or(1);
    // The second place, if there is one, is where the thing that could not be finished began.
    let began = places(&said).last().map_or(line, |(began, _)| began);
    if said.contains("quoted scalar") && !said.contains("escape") && !said.contains("hexadecimal") {
        return Slip::at(began, "a quote opens here and never closes");
    }
    let written = |line: u64| text.lines().nth(line.saturating_sub(1) as usize).unwrap_or("");
    if let Some(hint) = hint(&said, written(line)) {
        return Slip::at(line, hint);
    }
    if said.contains("while parsing a flow") {
        let message =
            "a \"{\" or \"[\" here does not close as expected; inside one, a value with any of , { } [ ] needs quotes";
        return Slip::at(began, message);
    }
    if said.contains("simple key") {
        return Slip::at(began, "expected \"key: value\", with a space after the colon");
    }
    let problem = said.split(" at line ").next().unwrap_or(&said);
    Slip::at(line, format!("this is not valid YAML ({problem}); check the indentation and the quotes"))
}

/// A value that starts with a character which YAML keeps for itself, or with brackets or quotes that end before it does.
static NEEDS_QUOTES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(
        r#"(?:: +|^ *- +|[\[,] *)([@%`*&])|^[ -]*[\w-]+: +(?:([{\[]).*[}\]] *[^\s#,}\]]|(["'])[^"']*["'] *[^\s#,}\]])"#,
    )
    .ok()
});

fn hint(said: &str, written: &str) -> Option<String> {
    if said.contains("escape") || said.contains("hexadecimal") {
        return Some("a backslash in double quotes starts an escape; put the value in single quotes".to_owned());
    }
    if written[..written.len() - written.trim_start().len()].contains('\t') {
        return Some("the line is indented with a tab; YAML needs spaces".to_owned());
    }
    let found = NEEDS_QUOTES.as_ref()?.captures(written).filter(|_| !said.contains("while parsing a flow"));
    if let Some(first) = found.and_then(|found| found.iter().skip(1).flatten().next()) {
        return Some(match first.as_str() {
            "\"" | "'" => {
                "the value goes on after its closing quote; put all of it in the other kind of quotes".to_owned()
            }
            first => format!("a value that starts with \"{first}\" needs quotes"),
        });
    }
    said.starts_with("mapping values are not allowed").then(|| {
        "unexpected \":\"; a value that holds \": \" needs quotes, and the keys of one map need the same indentation".to_owned()
    })
}

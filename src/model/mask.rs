//! Tells the data in a message from its words, so that findings can be grouped by cause and logs kept free of data.
//!
//! Our own messages put each value in quotes ([`quoted`](crate::model::wording::quoted)). In a message that the author of a
//! rule wrote, values stand bare, so they travel between two noncharacters until the message becomes a finding.

/// What stands in for a value.
pub(crate) const MASK: &str = "***";
const MASKED_QUOTE: &str = "\"***\"";
const BEFORE_A_VALUE: [char; 3] = [' ', '(', '='];
const VALUE_START: char = '\u{FFFE}';
const VALUE_END: char = '\u{FFFF}';

/// Adds a value, which holds nothing unprintable but white space, to an authored message.
pub(crate) fn push_value(message: &mut String, value: &str) {
    let (start, core) = (value.len() - value.trim_start().len(), value.trim());
    message.push_str(&value[..start]);
    if !core.is_empty() {
        message.push(VALUE_START);
        message.push_str(core);
        message.push(VALUE_END);
    }
    message.push_str(&value[start + core.len()..]);
}

/// An authored message as people read it.
pub(crate) fn with_values(authored: &str) -> String {
    authored.replace([VALUE_START, VALUE_END], "")
}

/// An authored message with a mask for each value.
pub(crate) fn without_values(authored: &str) -> String {
    let mut parts = authored.split(VALUE_START);
    let words = parts.next().unwrap_or_default().to_owned();
    parts.fold(words, |words, part| words + MASK + part.split_once(VALUE_END).map_or("", |(_, rest)| rest))
}

/// One of our own messages with a mask for each quoted value.
pub(crate) fn without_quoted(message: &str) -> String {
    pair_by_pair(message).unwrap_or_else(|| match (message.find('"'), message.rfind('"')) {
        // A pattern or an expression has brought a quote of its own, so any text between quotes may be a value.
        (Some(first), Some(last)) if first < last => [&message[..first], MASKED_QUOTE, &message[last + 1..]].concat(),
        _ => message.to_owned(),
    })
}

/// Nothing, unless every quote opens or closes as those around a value do.
fn pair_by_pair(mut rest: &str) -> Option<String> {
    let mut masked = String::with_capacity(rest.len());
    while let Some((words, quoted)) = rest.split_once('"') {
        let mut is_escaped = false;
        let end = quoted.find(|character| {
            let closes = character == '"' && !is_escaped;
            is_escaped = character == '\\' && !is_escaped;
            closes
        })?;
        rest = &quoted[end + 1..];
        let opens = words.ends_with(BEFORE_A_VALUE) || (words.is_empty() && masked.is_empty());
        // After a stray quote, the one that seems to close would be the one that opens a value.
        let may_open = quoted[..end].ends_with(BEFORE_A_VALUE) && rest.contains('"');
        if !opens || may_open || !(rest.is_empty() || rest.starts_with([' ', ',', ';', ':', ')', '?', '`'])) {
            return None;
        }
        masked.push_str(words);
        match ends_with_setting(words) && rest.starts_with('`') {
            true => masked.extend(["\"", &quoted[..end], "\""]),
            false => masked.push_str(MASKED_QUOTE),
        }
    }
    Some(masked + rest)
}

/// Advice spells out a setting in backticks, as in `decimal: ","`.
fn ends_with_setting(words: &str) -> bool {
    let key = words.strip_suffix(": ").and_then(|words| words.rsplit_once('`'));
    key.is_some_and(|(_, key)| key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::wording::quoted;

    #[test]
    fn a_quoted_value_is_masked_whatever_it_holds_and_whatever_stands_around_it() {
        let values =
            ["SECRET", "a\" SECRET \"b", "SECRET\\", "\\\", SECRET", " SECRET ", "`k: \"SECRET\"`", ", SECRET ("];
        let surroundings = ["", "matches [^\"]+ ", "translate(., '\"', '') ", "x = \"a\" ", "\"\\\" ", "` ", "a \" "];
        for value in values.map(quoted) {
            for (before, after) in surroundings.iter().flat_map(|before| surroundings.map(|after| (before, after))) {
                let masked = without_quoted(&format!("{before}v is {value}, not {value}; {after}"));
                assert!(!masked.contains("SECRET"), "{masked}");
            }
        }
    }

    #[test]
    fn the_words_between_values_and_a_setting_in_advice_stay() {
        let message = r#"v is "1.234"; expected "a\"b", or set `decimal: "."`"#;
        assert_eq!(without_quoted(message), r#"v is "***"; expected "***", or set `decimal: "."`"#);
    }

    #[test]
    fn an_authored_message_keeps_its_own_quotes() {
        let mut message = "the code".to_owned();
        [" X 1 ", ""].iter().for_each(|value| push_value(&mut message, value));
        message += "is not \"EUR\"";
        assert_eq!(with_values(&message), "the code X 1 is not \"EUR\"");
        assert_eq!(without_values(&message), "the code *** is not \"EUR\"");
    }
}

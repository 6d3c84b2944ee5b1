use serde::Deserialize;

use super::*;
use crate::model::finding::Severity;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    text: Option<Located<String>>,
    names: OneOrMany<Located<String>>,
    key: Option<ShortOr<OneOrMany<String>, OrderedMap<String>>>,
    ranges: OrderedMap<ShortOr<u32, Bounds>>,
    severity: Severity,
    flag: bool,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Bounds {
    min: String,
    max: Option<String>,
}

fn read(text: &str) -> Settings {
    parse(text, Path::new("f.yaml")).unwrap()
}

fn refusal(text: &str) -> String {
    parse::<Settings>(text, Path::new("f.yaml")).unwrap_err().to_string()
}

#[test]
fn scalars_keep_their_spelling_and_their_line() {
    let names =
        read("\u{FEFF}names:\r\n  - 1.10\r\n  - 007\r\n  - no\r\n  - \"é\\n\"\r\n  - null\r\n  - 1e3\r\n").names.0;
    let found: Vec<_> = names.iter().map(|name| (name.as_str(), name.line)).collect();
    assert_eq!(found, [("1.10", 2), ("007", 3), ("no", 4), ("é\n", 5), ("null", 6), ("1e3", 7)]);
    assert_eq!(read("names: 0x10").names.0, [Located { value: "0x10".to_owned(), line: 1 }]);
    assert!(read("# nothing\n").text.is_none());
}

#[test]
fn a_block_scalar_is_placed_where_its_text_starts() {
    assert_eq!(read("flag: true\ntext: |\n  <a/>\n").text, Some(Located { value: "<a/>\n".to_owned(), line: 3 }));
    assert_eq!(read("text: &t >-\n  a\n").text.unwrap().line, 2);
    assert_eq!(read("text:\n  '| a'\n").text.unwrap().line, 2);
}

#[test]
fn short_and_full_forms_are_told_apart_and_maps_keep_their_order() {
    let ranges = read("ranges:\n  z: 5\n  a: &a {min: 1.10, max: 2}\n  m: {<<: *a, max: 3}").ranges.0;
    let bounds = |max: &str| ShortOr::Full(Bounds { min: "1.10".to_owned(), max: Some(max.to_owned()) });
    let found: Vec<_> = ranges.iter().map(|(key, range)| (key.as_str(), key.line, range)).collect();
    assert_eq!(found, [("z", 2, &ShortOr::Short(5)), ("a", 3, &bounds("2")), ("m", 4, &bounds("3"))]);
    assert_eq!(read("key: [a, 01]").key, Some(ShortOr::Short(OneOrMany(vec!["a".to_owned(), "01".to_owned()]))));
    assert!(matches!(read("key: {a: b}").key, Some(ShortOr::Full(_))));
}

#[test]
fn mistakes_are_told_plainly_with_their_line() {
    let cases = [
        (
            "rnages: {}",
            r#"2: unknown key "rnages"; did you mean "ranges"? (known keys: text, names, key, ranges, severity, flag)"#,
        ),
        ("severity: warnin", r#"2: unknown value "warnin"; did you mean "warning"?"#),
        ("severity: fatal", r#"2: unknown value "fatal"; allowed: error, warning"#),
        ("text: a\nflag: true", r#"3: key "flag" is given twice (first on line 1); keep one"#),
        ("ranges:\n  a: -1", r#"3: "a" is "-1"; expected a whole number, 0 or more"#),
        ("ranges:\n  a: {max: 1}", r#"3: the key "min" is missing"#),
        ("ranges: [a]", r#"2: "ranges" is a list; expected a map of "key: value" entries"#),
        (
            "text:\nnames: a",
            r##"2: "text" has no value; expected text (a value that is empty or starts with "#" needs quotes)"##,
        ),
        ("text: {.}", r#"2: "text" is a map; expected text (a value that starts with "{" needs quotes)"#),
        ("text: @id", r#"2: a value that starts with "@" needs quotes"#),
        ("ranges: {a: {min: %d}}", r#"2: a value that starts with "%" needs quotes"#),
        ("text: {$file}.xml", r#"2: a value that starts with "{" needs quotes"#),
        ("text: [A-Z]+", r#"2: a value that starts with "[" needs quotes"#),
        ("text: !a", r#"2: a value that starts with "!" needs quotes"#),
        ("text: *.xml", r#"2: a value that starts with "*" needs quotes"#),
        ("text: 'a' = b", "2: the value goes on after its closing quote; put all of it in the other kind of quotes"),
        ("names:\n\t- a", "3: the line is indented with a tab; YAML needs spaces"),
        (r#"text: "\d+""#, "2: a backslash in double quotes starts an escape; put the value in single quotes"),
        (r#"text: "C:\Users""#, "2: a backslash in double quotes starts an escape; put the value in single quotes"),
        ("text: 'a\nnames: b\n", "2: a quote opens here and never closes"),
        ("text:a\nnames: b\n", r#"2: expected "key: value", with a space after the colon"#),
        (
            "text: a: b",
            r#"2: unexpected ":"; a value that holds ": " needs quotes, and the keys of one map need the same indentation"#,
        ),
        ("text: a\u{1}", "2: the line holds a control character; remove it"),
        (
            "ranges: {a: {min: f(1, 2)}}",
            r#"2: unknown key "2)" with no value; a colon needs a space after it, and inside { } a value with a comma needs quotes"#,
        ),
        (
            "ranges: {a: {min: x{5}}}",
            r#"2: a "{" or "[" here does not close as expected; inside one, a value with any of , { } [ ] needs quotes"#,
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(refusal(&format!("flag: true\n{text}")), format!("f.yaml:{expected}"));
    }
}

#[test]
fn alias_bombs_and_deep_nesting_are_refused() {
    let mut bomb = "a0: &a0 [x, x]\n".to_owned();
    for level in 1..40 {
        bomb += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    assert!(refusal(&bomb).ends_with(syntax::TOO_LARGE));
    let wide = format!("text: &a {}\nnames: [{}]", "x".repeat(1 << 20), "*a,".repeat(100));
    assert!(refusal(&wide).ends_with(syntax::TOO_LARGE));
    for deep in ["[".repeat(500), "[".repeat(1_000_000), "- ".repeat(10_000), "&a [*a]".to_owned()] {
        assert_eq!(refusal(&deep), "f.yaml:1: lists and maps are nested too deeply");
    }
}

#[test]
fn a_file_may_end_without_a_line_end() {
    for (block, value) in [("|\n  a", "a"), (">\n  a\n  b", "a b"), ("|\n  a\n  ", "a\n"), ("|+\n  a\n\n ", "a\n\n")] {
        assert_eq!(read(&format!("text: {block}")).text.unwrap().value, value, "{block:?}");
    }
    assert_eq!(refusal("text: \"a\\"), "f.yaml:1: a quote opens here and never closes");
}

#[test]
fn a_tag_is_told_from_text_that_looks_like_one() {
    assert_eq!(refusal("flag: true\nnames: [!a, b]"), r#"f.yaml:2: a value that starts with "!" needs quotes"#);
    let names = read("names: [a!b, '!c,', !!str null, !!int 7] # !d,").names.0;
    assert_eq!(names.iter().map(|name| name.as_str()).collect::<Vec<_>>(), ["a!b", "!c,", "null", "7"]);
}

#[test]
fn an_alias_names_the_latest_value_with_its_anchor() {
    let names = read("names: [&a 1, &a 2, &b 3, *a]").names.0;
    assert_eq!(names[3].value, "2");
}

#[test]
fn no_text_causes_a_panic() {
    const TOKENS: [&str; 28] = [
        "a", ": ", "\n", " ", "- ", "[", "]", "{", "}", ",", "!", "!!", "<", ">", "|", "+", "\"", "'", "\\", "&a",
        "*a", "#", "%", "? ", "---", "\t", "\r", "é",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..20_000 {
        let text: String = (0..random.usize(1..12)).map(|_| TOKENS[random.usize(..TOKENS.len())]).collect();
        accepted += usize::from(node::read(&text).is_ok());
    }
    assert!((1_000..19_000).contains(&accepted), "{accepted}");
}

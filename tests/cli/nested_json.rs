//! Nested JSON as a source and in `extract`. The usual paths are among the cases; these are the edges.

use crate::work::Work;

#[test]
fn json_that_is_broken_is_refused_at_its_line_and_column() {
    let deep = "[".repeat(1001);
    for (json, expected) in [
        (&b""[..], "1 1 this is not JSON: the file ends here; expected an object or a list"),
        (b"5", "1 1 this is not JSON: there is \"5\" here; expected an object or a list"),
        (b"{\"a\": 1,}", "1 9 this is not JSON: there is \"}\" here; expected a key in double quotes"),
        (b"[1,\r\n 2 3]", "2 4 this is not JSON: there is \"3\" here; expected a comma or ]"),
        (b"[1,]", "1 4 this is not JSON: there is \"]\" here; expected a value"),
        (b"{\"a\": [1}", "1 9 this is not JSON: there is \"}\" here; expected a comma or ]"),
        (b"{\"a\" 1}", "1 6 this is not JSON: there is \"1\" here; expected a colon"),
        (b"{\"a\": {\"b\": 1}", "1 15 this is not JSON: the file ends here; expected a comma or }"),
        ("[\"é\", 007]".as_bytes(), "1 7 this is not JSON: there is \"007\" here; expected a value"),
        (b"[1.]", "1 2 this is not JSON: there is \"1.\" here"),
        (b"[1e+]", "1 2 this is not JSON: there is \"1e+\" here"),
        (b"[NaN]", "1 2 this is not JSON: there is \"NaN\" here"),
        (b"[\"a\n\"]", "1 2 this string has no closing quote on its line"),
        (b"[\"a\\", "1 2 this string has no closing quote on its line"),
        (b"[\"a\tb\"]", "1 4 a string holds a tab"),
        (b"[\"\\ud83d\"]", "1 2 this string has a \\ that starts no escape"),
        (b"[\"a\xE9\"]", "1 4 the bytes here are not UTF-8"),
        (
            b"{\"a\":1}\n{\"a\":2}",
            "2 1 this is not JSON: there is \"{\" here; expected the end of the file; if each line",
        ),
        (b"{\"a\": {\"a\": 1}, \"\\u0061\": null}", "1 17 this object has the key \"a\" twice"),
        (deep.as_bytes(), "1 1001 objects and lists are nested deeper than the limit of 1000"),
    ] {
        let work = Work::new();
        let findings = work
            .write("a.json", json)
            .run("check a.json --format json")
            .exits(1)
            .findings(&["line", "column", "message"]);
        assert!(findings.len() == 1 && findings[0].starts_with(expected), "{expected}: {findings:?}");
    }
}

#[test]
fn every_value_of_a_long_file_is_what_another_parser_reads() {
    let mut random = fastrand::Rng::with_seed(1);
    let letters = ['a', 'z', ' ', '"', '\\', '\n', '\u{1}', 'ß', '語', '😀', '<', '/'];
    let mut text = || String::from_iter((0..random.usize(..300)).map(|_| *random.choice(&letters).unwrap()));
    let rows: Vec<serde_json::Value> =
        (0..2500).map(|number| serde_json::json!({"n": number, "in": {"text": text()}})).collect();
    let work = Work::new();
    work.write("a.json", serde_json::to_string_pretty(&serde_json::json!({"data": rows, "page": 7})).unwrap());
    let utf16 = "\u{FEFF}"
        .encode_utf16()
        .chain(work.read("a.json").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    work.write("b.json", utf16)
        .write("c.jsonl", serde_json::json!({"data": rows, "page": 7}).to_string() + "\n{\"page\": 8}\n");
    let row = |row: &serde_json::Value| serde_json::json!({"n": row["n"].to_string(), "text": row["in"]["text"], "page": "7"});
    for file in ["a.json", "b.json", "c.jsonl"] {
        let run = work.run(&format!(
            "extract {file} --record data --field n --field text=in/text --field page=../page --format jsonl"
        ));
        let found: Vec<serde_json::Value> =
            run.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        assert!(found == Vec::from_iter(rows.iter().map(row)), "{file}");
    }
}

#[test]
fn init_starts_a_flow_from_nested_json() {
    let work = Work::new();
    work.write("api.json", r#"{"data": [{"id": "A", "sum": {"net": 1.50}}]}"#).run("init new --from api.json").exits(0);
    let xml = work.run("run new/flow.yaml --valid - --quiet").exits(0).stdout;
    assert!(xml.contains(">1.50<"), "{xml}");
}

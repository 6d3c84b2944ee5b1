//! XML outputs in every encoding, read back by other parsers.

use encoding_rs::{BIG5, EUC_JP, Encoding, ISO_2022_JP, SHIFT_JIS};

use crate::work::Work;

const LABELS: &str = "UTF-8 UTF-16 UTF-16BE US-ASCII ISO-8859-1 ISO-8859-2 ISO-8859-3 ISO-8859-4 ISO-8859-5 ISO-8859-6 \
                      ISO-8859-7 ISO-8859-8 ISO-8859-8-I ISO-8859-9 ISO-8859-11 ISO-8859-13 ISO-8859-15 ISO-8859-16 \
                      IBM866 KOI8-R KOI8-U TIS-620 windows-874 windows-1250 windows-1251 windows-1252 windows-1253 \
                      windows-1254 windows-1255 windows-1256 windows-1257 windows-1258 GB2312 GBK gb18030 Big5 EUC-JP \
                      ISO-2022-JP Shift_JIS EUC-KR";

fn flow(output: &str) -> String {
    let template = "<B xmlns:g='urn:xmlgate' n='{count($t)}'><R g:each='$t'>{v}</R></B>";
    format!("sources: {{t: t.jsonl}}\ntemplate: \"{template}\"\noutput: {output}\n")
}

fn row(text: &str) -> String {
    serde_json::json!({ "v": text }).to_string()
}

/// Every character that the encoding may have a code for, and then each combining mark after a letter that takes it.
fn repertoire(label: &str) -> String {
    let encoding = Encoding::for_label(label.as_bytes()).unwrap();
    let last = if encoding.is_single_byte() { '\u{2FFF}' } else { '\u{2FFFF}' };
    let all = (' '..=last).filter(|character| !matches!(character, '\u{FFFE}' | '\u{FFFF}'));
    let marks = ('\u{300}'..='\u{323}').map(|mark| ['a', mark]).chain(('\u{5B0}'..='\u{5C2}').map(|mark| ['ש', mark]));
    all.chain(marks.flatten()).chain("\t\n\r\u{F8FF}\u{FB01}\u{10FFFD}".chars()).collect()
}

/// `read` gives the text of the first `R` in a file.
fn every_character_reads_back(read: impl Fn(&Work) -> String) {
    let work = Work::new();
    for label in LABELS.split_whitespace() {
        let text = repertoire(label);
        work.write("t.jsonl", row(&text)).write("f.yaml", flow(&format!("{{valid: v.xml, encoding: {label}}}")));
        work.run("run f.yaml").exits(0);
        let back = read(&work);
        let difference = text.chars().zip(back.chars()).find(|(written, read)| written != read);
        assert!(back.starts_with(&text), "{label}: {difference:?}");
    }
}

#[test]
fn xmllint_reads_every_character_back() {
    every_character_reads_back(|work| work.shell("xmllint --xpath 'string(//R)' v.xml").exits(0).stdout);
}

#[test]
fn we_read_every_character_back() {
    every_character_reads_back(|work| {
        let row = work.run("extract v.xml --record R --field v=. --format jsonl -q").exits(0);
        row.json()["v"].as_str().unwrap().to_owned()
    });
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_reads_every_character_back() {
    // Debian's Saxon brings Apache Xerces, which knows fewer names of encodings than Java's own parser does.
    let query = r#"java -Djavax.xml.parsers.SAXParserFactory=com.sun.org.apache.xerces.internal.jaxp.SAXParserFactoryImpl \
                   -cp "${XMLGATE_SAXON:-/usr/share/java/Saxon-HE.jar}" net.sf.saxon.Query -s:v.xml \
                   '-qs:string(//R)' '!method=text' '!encoding=UTF-8'"#;
    every_character_reads_back(|work| work.shell(query).exits(0).stdout);
}

#[test]
fn only_what_other_parsers_would_misread_becomes_a_reference() {
    let work = Work::new();
    for (label, text, written) in [
        ("Shift_JIS", "髙橋①~", "&#39641;橋&#9312;&#126;"),
        ("EUC-JP", "髙橋①~", "&#39641;橋&#9312;~"),
        ("ISO-2022-JP", "髙橋山①", "&#39641;橋山&#9312;"),
        ("EUC-KR", "똠방각하", "&#46624;방각하"),
        ("Big5", "第①", "第&#9312;"),
        ("GB2312", "中國", "中&#22283;"),
        ("GBK", "中國€", "中國&#8364;"),
        ("windows-1252", "A\u{81}€", "A&#129;€"),
    ] {
        work.write("t.jsonl", row(text)).write("f.yaml", flow(&format!("{{encoding: {label}, indent: false}}")));
        work.run("run f.yaml --valid v.xml").exits(0);
        let xml = format!("<?xml version=\"1.0\" encoding=\"{label}\"?>\n<B n=\"1\"><R>{written}</R></B>\n");
        assert_eq!(work.files()["v.xml"], *Encoding::for_label(label.as_bytes()).unwrap().encode(&xml).0, "{label}");
    }
}

#[test]
fn what_no_reference_can_stand_for_is_refused() {
    let work = Work::new();
    let refusal =
        |flow: String| work.write("t.jsonl", row("a")).write("f.yaml", flow).run("run f.yaml").exits(2).stderr;
    assert_eq!(
        refusal(flow("{valid: v.xml, encoding: macintosh}")),
        "error: f.yaml: Java's XML parser cannot read a file in macintosh; choose another encoding, such as UTF-8\n"
    );
    assert_eq!(
        refusal(flow("{valid: v.xml, encoding: Shift_JIS}").replace('R', "髙")),
        "error: f.yaml:2: \"髙\" cannot be written in Shift_JIS; choose another encoding\n"
    );
    let existing = "<?xml version='1.0' encoding='ISO-8859-1'?><B n='0'/>";
    work.write("v.xml", existing);
    for (old, new) in [("R", "Ř"), ("g:each", "Ř='1' g:each"), (" n=", " Ř='1' n=")] {
        let stderr = refusal(flow("{valid: v.xml, append: true}").replace(old, new));
        assert_eq!(stderr, "error: f.yaml:2: \"Ř\" cannot be written in ISO-8859-1; choose another encoding\n");
        assert_eq!(work.read("v.xml"), existing);
    }
    let checked = "<?xml version='1.0' encoding='Shift_JIS'?><r><髙>2</髙><x>1</x><x>-1</x></r>";
    let rules = "record: /r/x\nrules:\n- {field: '.', range: {min: 0}}\n\
                 - {context: /r, field: 髙, equals: count(x), restate: true}\n";
    work.write("i.xml", SHIFT_JIS.encode(checked).0).write("r.yaml", rules);
    let stderr = work.run("check i.xml --rules r.yaml --valid ok.xml --max-rejects 1").exits(2).stderr;
    assert!(stderr.ends_with("\"髙\" cannot be written in Shift_JIS; convert the file to UTF-8\n"), "{stderr}");
    assert!(!work.path("ok.xml").exists());
}

#[test]
fn append_keeps_the_existing_bytes_and_adds_what_others_read_back() {
    let work = Work::new();
    // Each comment holds a character that has two codes, or one that can only be decoded.
    let cases: [(&str, &Encoding, &[u8], &str, &str); 7] = [
        ("Shift_JIS", SHIFT_JIS, b"\x87\x90\\", "髙橋\\", "&#39641;橋&#92;"),
        ("EUC-JP", EUC_JP, b"\x8F\xB0\xA1", "髙橋", "&#39641;橋"),
        ("ISO-2022-JP", ISO_2022_JP, b"\x1B(I1\x1B(B", "髙橋山", "&#39641;橋山"),
        ("Big5-HKSCS", BIG5, b"\x88\x62", "第①", "第&#9312;"),
        ("GB2312", encoding_rs::GBK, b"\xD6\xD0", "中國", "中&#22283;"),
        ("TIS-620", encoding_rs::WINDOWS_874, b"\xA1", "ก€", "ก&#8364;"),
        ("ISO-8859-9", encoding_rs::WINDOWS_1254, b"\x80", "ş€", "ş&#8364;"),
    ];
    work.write("f.yaml", flow("{valid: v.xml, append: true}"));
    for (label, encoding, comment, text, written) in cases {
        let file = |count: u32, added: &str| {
            let head = format!("<?xml version='1.0' encoding='{label}'?><!--");
            [head.as_bytes(), comment, &encoding.encode(&format!("--><B n='{count}'><R>a</R>{added}</B>")).0].concat()
        };
        work.write("v.xml", file(1, "")).write("t.jsonl", row(text)).run("run f.yaml").exits(0);
        assert_eq!(work.files()["v.xml"], file(2, &format!("<R>{written}</R>")), "{label}");
    }
    work.write("v.xml", "<?xml version='1.1'?><B n='1'><R>a</R></B>").write("t.jsonl", row("a\u{85}\u{2028}b"));
    work.run("run f.yaml").exits(0);
    assert_eq!(work.read("v.xml"), "<?xml version='1.1'?><B n='2'><R>a</R><R>a&#133;&#8232;b</R></B>");
}

#[test]
fn cuts_and_restated_values_keep_the_shifts_of_iso_2022_jp() {
    let rules = "record: /r/x\nrules:\n- {field: '.', range: {min: 0}}\n\
                 - {context: /r, field: '@n', equals: \"concat('①', count(x), '件')\", restate: true}\n";
    let file =
        |body: &str| ISO_2022_JP.encode(&format!("<?xml version='1.0' encoding='ISO-2022-JP'?>{body}")).0.to_vec();
    let work = Work::new();
    work.write("r.yaml", rules).write("i.xml", file("<r n='&#9312;3件'>山<x>-1</x>田<x>-1</x>a<x>1</x></r>"));
    work.run("check i.xml --rules r.yaml --valid v.xml --max-rejects 2").exits(0);
    for reader in
        ["xmllint --xpath 'concat(/r/@n, /r)' v.xml", "xmlgate extract v.xml --field 'v=concat(@n, .)' -o - -q"]
    {
        assert_eq!(work.shell(reader).exits(0).stdout.lines().last(), Some("①1件山田a1"));
    }
}

#[test]
fn a_reject_file_reads_back_also_where_its_encoding_cannot_be_written() {
    let work = Work::new();
    for (label, cell, text) in [("EUC-JP", &b"\x8F\xB0\xA1"[..], "丂"), ("ISO-2022-JP", b"\x1B$B;3ED\x1B(B", "山田")]
    {
        let source = format!("{{file: t.csv, encoding: {label}, columns: {{n: integer}}}}");
        work.write("f.yaml", crate::excel::flow(&source, "{v}")).write("t.csv", [b"n,v\nx,", cell, b"\n"].concat());
        work.run("run f.yaml --rejects r.csv").exits(1);
        work.shell(
            "LC_ALL=C sed 's/^x,/1,/' r.csv > fixed.csv && rm -f out.xml && xmlgate run f.yaml --source t=fixed.csv",
        )
        .exits(0);
        assert_eq!(crate::excel::records(&work), [text]);
    }
}

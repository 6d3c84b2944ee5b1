//! XML as people save it: in any encoding, with any line ends, gzipped or piped, and at times not well-formed.

mod outputs;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

use crate::work::Work;

const RULES: &str = "record: /list/item\nrules:\n- {field: '@code', type: integer}\n- {field: n, type: integer}\n\
                     - {context: /list, field: '@count', equals: count(item), restate: true}\n";

/// An encoding's label, a word with letters of its own, and the way to its bytes.
type Encoding = (&'static str, &'static str, fn(&str) -> Vec<u8>);

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

const ENCODINGS: [Encoding; 10] = [
    ("UTF-8", "é山😀", |text| text.into()),
    ("utf-8", "é山😀", |text| format!("\u{FEFF}{text}").into()),
    ("UTF-16", "é山😀", |text| utf16(&format!("\u{FEFF}{text}"), u16::to_le_bytes)),
    ("UTF-16", "é山😀", |text| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes)),
    ("UTF-16LE", "é山😀", |text| utf16(text, u16::to_le_bytes)),
    ("US-ASCII", "abc", |text| text.into()),
    ("ISO-8859-1", "é\u{85}ß", |text| text.chars().map(|letter| letter as u8).collect()),
    ("windows-1252", "é€ß", |text| encoding_rs::WINDOWS_1252.encode(text).0.into()),
    ("ISO-8859-2", "Łóż", |text| encoding_rs::ISO_8859_2.encode(text).0.into()),
    ("Shift_JIS", "山田表", |text| encoding_rs::SHIFT_JIS.encode(text).0.into()),
];

/// The document as it comes, and as it is without its two rejects. They lie beyond the first buffer.
fn documents(label: &str, word: &str, line_end: &str) -> [String; 2] {
    let good = format!("  <item name='{word}' code = \"1\"><n>1</n><!-- {word} --><![CDATA[<{word}>]]>&#233;</item>\n");
    let bad = format!("  <item name='{word}' code='{word}'/>\n  <item>\n{word}\t<n\n>{word}</n></item>\n");
    let document = |count, rejects: &str| {
        let start = format!("<?xml version='1.0' encoding='{label}'?>\n<list count='{count}'>\n");
        format!("{start}{}{rejects}{good}</list>\n", good.repeat(1000)).replace('\n', line_end)
    };
    [document(1003, &bad), document(1001, "")]
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn places_are_right_and_the_valid_output_keeps_its_bytes() {
    let work = Work::new();
    work.write("rules.yaml", RULES);
    let ways = [
        "xmlgate check in.xml",
        "xmlgate check in.xml.gz",
        "cat in.xml | xmlgate check -",
        "xmlgate check - < in.xml.gz",
    ];
    let mut ways = ways.iter().cycle();
    for (label, word, encode) in ENCODINGS {
        for (line_end, way) in ["\n", "\r\n", "\r"].into_iter().zip(&mut ways) {
            let [dirty, clean] = documents(label, word, line_end).map(|text| encode(&text));
            work.write("in.xml", &dirty).write("in.xml.gz", gzipped(&dirty));
            let run = work.shell(&format!("{way} --rules rules.yaml --valid ok.xml --format json")).exits(1);
            let case = format!("{label}, {line_end:?}, {way}");
            let expected = [format!("1003 20 {word}"), format!("1005 5 {word}")];
            assert_eq!(run.findings(&["line", "column", "value"]), expected, "{case}");
            assert!(work.files()["ok.xml"] == clean, "{case}");
        }
    }
}

#[test]
fn a_file_that_is_not_well_formed_gets_one_plain_finding() {
    let not_utf8 = "the bytes here do not match the declared encoding, UTF-8; save the file as UTF-8, or name its real \
                    encoding in the XML declaration";
    let declaration =
        "the XML declaration must be the very first thing in a file, in lower case; remove what is before it";
    let cases: [(&[u8], &str, &str); 30] = [
        (b"", "1 1", "the file is empty"),
        (b" \n", "2 1", "the file ends before it has a whole root element"),
        (b"id,name\n1,a\n", "1 1", "the file starts with \"id,name\", but XML starts with <"),
        (b"PK\x03\x04", "1 1", "the file is a ZIP archive, not XML; give it as a file whose name ends in .zip"),
        (b"\xEF\xBB\xBF\xEF\xBB\xBF<a/>", "1 1", "the file starts with two byte order marks; remove one"),
        (
            b"<\0a\0/\0>\0",
            "1 1",
            "the file is binary, or in UTF-32, or in UTF-16 with no byte order mark; save it as UTF-8",
        ),
        (b"<a>\r<b>1", "2 5", "the file is cut short: it ends with no \"</b>\" for the element that starts on line 2"),
        (b"<a>\r<b>\r</a>", "3 1", "found \"</a>\"; expected \"</b>\" for the element that starts on line 2"),
        (
            b"<a/>\n<a/>",
            "2 1",
            "the root element has ended, and only comments may follow; a file holds one root element",
        ),
        (b"<a/>\0<b>", "1 5", "the character U+0000 is not allowed in XML; remove it"),
        (b"<a>x\x0By</a>", "1 5", "the character U+000B is not allowed in XML; remove it"),
        (b"<a>&#1;</a>", "1 4", "this is the number of a character that XML 1.0 does not allow; remove it"),
        (b"<a>AT&T</a>", "1 6", "this & starts no entity; write it as &amp;"),
        (b"<a b='x & y'/>", "1 9", "this & starts no entity; write it as &amp;"),
        (b"<a>1 < 2</a>", "1 6", "no name follows this <; in text, write it as &lt;"),
        (
            b"<a>&nbsp;</a>",
            "1 4",
            "the entity \"&nbsp;\" is not defined; write the character itself or its number, and & as &amp;",
        ),
        (b"<a b=1/>", "1 6", "an attribute's value needs straight quotes around it, as in name='value'"),
        (b"<a b/>", "1 5", "an attribute needs a value, as in name='value'; an element's name may hold no space"),
        (b"<a b='1' b='2'/>", "1 1", "this tag has the attribute \"b\" twice"),
        (
            b"<a b='1/>\n<c/>",
            "2 1",
            "an attribute's value may not hold <; write it as &lt;, or close the quotes before it",
        ),
        (b"<a b=\"5\"x\"/>", "1 9", "expected a space or the end of the tag; inside a value, write a quote as &quot;"),
        (
            b"<a><p:b/></a>",
            "1 4",
            "the prefix \"p\" is not declared; add an xmlns attribute for it to this element or to the root",
        ),
        (b"\n<?xml version='1.0'?><a/>", "2 1", declaration),
        (b"<a>Andr\xE9 Roy</a>", "1 8", not_utf8),
        (b"<a b='Andr\xE9 Roy'/>", "1 11", not_utf8),
        (b"<a><!-- a -- b --></a>", "1 11", "a comment may not hold --"),
        (b"<a><!-- a</a>", "1 14", "the file ends in a comment that lacks its -->"),
        (b"<a>]]></a>", "1 4", "text may not hold ]]>; write it as ]]&gt;"),
        (
            b"<?xml version='1.0' encoding='US-ASCII'?>\n<a>\xE9</a>",
            "2 -",
            "byte 0xE9 does not fit the file's encoding, US-ASCII; name the real encoding in the XML declaration, or \
             save the file as UTF-8",
        ),
        (
            b"<?xml version='1.0' encoding='UTF-16'?><a/>",
            "1 -",
            "the file declares UTF-16 but is not saved in it; correct the declaration or save the file as UTF-16",
        ),
    ];
    let work = Work::new();
    let (mut found, mut expected) = (Vec::new(), Vec::new());
    for (content, place, message) in cases {
        let run = work.write("in.xml", content).run("check in.xml --valid ok.xml --max-rejects 100% --format json");
        found.extend(run.exits(1).findings(&["rule", "line", "column", "message"]));
        expected.push(format!("xml {place} {message}"));
    }
    let differing: Vec<_> = found.iter().zip(&expected).filter(|(found, expected)| found != expected).collect();
    assert!(differing.is_empty() && found.len() == expected.len(), "{differing:#?}");
    assert!(!work.path("ok.xml").exists());
}

#[test]
fn a_gzip_file_that_is_cut_short_fails() {
    let whole = gzipped(b"<a/>");
    Work::new().write("in.xml.gz", &whole[..whole.len() - 4]).run("check in.xml.gz").exits(1);
}

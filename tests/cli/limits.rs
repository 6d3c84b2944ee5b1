//! The limits of docs/limits.md: what is within them passes, and what is past them is refused, in 1 GB of memory.
//!
//! The sizes in the tests of cascades would outlast the runner's patience if the work were quadratic.

use std::fmt::Write;

use xmlgate::{Flow, Options};

use crate::traps::{KEYS, list_of, schema, with_references};
use crate::work::{Run, Work};

fn capped(work: &Work, arguments: &str) -> Run {
    work.shell(&format!("ulimit -v 1000000; xmlgate {arguments} --format json --jobs 2"))
}

/// The messages about a document.
fn messages(xml: String) -> Vec<String> {
    capped(Work::new().write("in.xml", xml), "check in.xml").findings(&["message"])
}

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

fn nested(tag: &str, depth: usize) -> String {
    format!("<{tag}>").repeat(depth) + &format!("</{}>", tag.split(' ').next().unwrap()).repeat(depth)
}

#[test]
fn the_deepest_document_passes_every_stage_on_a_small_stack() {
    let work = Work::new();
    let content =
        "<xs:sequence><xs:element ref='a' minOccurs='0'/></xs:sequence><xs:attribute name='n' type='xs:int'/>";
    work.write(
        "s.xsd",
        schema(&format!("<xs:element name='a'><xs:complexType>{content}</xs:complexType></xs:element>")),
    );
    work.write("rules.yaml", "rules:\n- {assert: 'deep-equal(., .) and count(.//a) = 0'}")
        .write("in.xml", nested("a n='1'", 1000));
    capped(&work, "check in.xml --xsd s.xsd").exits(0);
    for (record, rejects) in [("/a", "no.xml"), ("/a/a", "no.csv"), ("//a[@n = 1]", "no.xml")] {
        let mut options = Options::default();
        (options.xsd, options.rules) = (vec![work.path("s.xsd")], vec![work.path("rules.yaml")]);
        (options.record, options.rejects) = (Some(record.to_owned()), Some(work.path(rejects).display().to_string()));
        let flow = Flow::check([work.path("in.xml")]);
        let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(move || flow.run(&options).unwrap());
        assert_eq!(thread.unwrap().join().unwrap().inputs[0].rejected, 1);
    }
    assert_eq!(messages(nested("a", 1001)), ["elements are nested deeper than the limit of 1000"]);
}

#[test]
fn an_attachment_of_100_megabytes_passes_and_one_of_over_200_is_refused() {
    let work = Work::new();
    work.write("s.xsd", list_of("type='xs:base64Binary'>", ""));
    let write = |start: &str, megabytes: usize, end: &str| {
        work.write("in.xml", ["<r>\n<e>", start, &"QUJD".repeat(megabytes * 250_000), end, "</e></r>"].concat())
    };
    capped(write("", 100, ""), "check in.xml --xsd s.xsd").exits(0);
    capped(write("<![CDATA[", 100, "]]>"), "check in.xml").exits(0);
    for (start, end) in [("", ""), ("<!--", "-->")] {
        let found = capped(write(start, 201, end), "check in.xml").exits(1).findings(&["line", "message"]);
        assert_eq!(found, ["2 a single value in this element is longer than the limit of 200 MB"]);
    }
}

#[test]
fn a_dtd_cannot_multiply_a_file() {
    let laughs = numbered(12, |level| format!("<!ENTITY a{} '{}'>", level + 1, format!("&a{level};").repeat(10)));
    let long = "x".repeat(100_000);
    for (dtd, content) in [
        (format!("<!ENTITY a0 'ha'>{laughs}"), "&a12;".to_owned()),
        (format!("<!ENTITY a0 ''>{laughs}"), "<e a='&a12;'/>".to_owned()),
        (format!("<!ENTITY a '{long}'>"), "&a;".repeat(100_000)),
        (format!("<!ATTLIST e a CDATA '{long}'>"), "<e/>".repeat(100_000)),
    ] {
        // Newer versions of libxml2 have a limit of their own, which may come first.
        let found = messages(format!("<!DOCTYPE r [{dtd}]><r>{content}</r>"));
        assert!(
            matches!(&found[..], [message] if message.starts_with("entities ") && message.contains(" expand ")),
            "{found:?}"
        );
    }
    let ordinary = "<e>M&uuml;ller, Hauptstra&szlig;e 1</e>".repeat(50_000);
    assert_eq!(
        messages(format!("<!DOCTYPE r [<!ENTITY uuml '&#252;'><!ENTITY szlig '&#223;'>]><r>{ordinary}</r>")),
        [""; 0]
    );
}

#[test]
fn names_attributes_and_declarations_are_counted() {
    let tag = |count, name: &str| format!("<r{}/>", numbered(count, |number| format!(" {name}{number}='urn:a'")));
    let names = |count| format!("<r>{}</r>", numbered(count, |number| format!("<a{number}/>")));
    for within in [tag(10_000, "a"), tag(10_000, "xmlns:a"), names(99_999)] {
        assert_eq!(messages(within), [""; 0]);
    }
    for count in [10_001, 1_000_000] {
        assert_eq!(messages(tag(count, "a")), ["this tag has more attributes than the limit of 10000"]);
        assert_eq!(messages(tag(count, "xmlns:a")), ["more namespaces are declared here than the limit of 10000"]);
    }
    assert_eq!(messages(names(100_000)), ["the file has more different names than the limit of 100000"]);
}

#[test]
fn schemas_catalogs_rules_and_templates_that_are_too_deep_or_too_large_are_refused() {
    let chain = numbered(5000, |at| {
        format!("<xs:simpleType name='t{at}'><xs:restriction base='t{}'/></xs:simpleType>", at + 1)
    });
    let doubling = numbered(40, |at| {
        let next = format!("<xs:group ref='g{}'/>", at + 1);
        format!("<xs:group name='g{at}'><xs:sequence>{next}{next}</xs:sequence></xs:group>")
    });
    let entity = format!("<!DOCTYPE r [<!ENTITY a '{}'>]>", "x".repeat(100_000));
    let aliases = numbered(60, |at| format!("a{}: &a{0} [*a{at}, *a{at}]\n", at + 1));
    let parentheses = format!("rules:\n- assert: {}1{}", "(".repeat(50_000), ")".repeat(50_000));
    let (xsd, rules) = ("check in.xml --xsd big", "check in.xml --rules big");
    let work = Work::new();
    work.write("in.xml", "<r/>").write("s.xsd", schema("<xs:element name='r'/>")).write("rows.csv", "a\n1\n");
    work.write("flow.yaml", "sources: {rows: rows.csv}\ntemplate: big");
    for (arguments, content, reason) in [
        (xsd, schema(&nested("xs:sequence", 300)), "nests more than 250 elements deep"),
        (xsd, schema(&nested("xs:sequence", 50_000)), "nested deeper than the limit of 1000"),
        (xsd, schema(&chain), "build on each other more than 400 deep"),
        (xsd, schema(&doubling), "more parts than the limit of 200000"),
        (xsd, entity + &schema(&"&a;".repeat(100_000)), " expand "),
        ("check in.xml --xsd s.xsd --catalog big", nested("group", 50_000), "nested deeper than the limit of 1000"),
        (rules, "[".repeat(100_000), "nested too deeply"),
        (rules, format!("a0: &a0 [x]\n{aliases}"), "once its aliases are expanded"),
        (rules, parentheses, "nested more than 100 levels deep"),
        ("run flow.yaml", nested("a", 50_000), "deeper than a template's limit of 100"),
    ] {
        let refusal = capped(work.write("big", content), arguments).exits(2).stderr;
        assert!(refusal.starts_with("error: big") && refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_chain_of_references_and_a_run_of_strays_take_linear_time() {
    let work = Work::new();
    work.write("s.xsd", with_references(["int", "int"], KEYS));
    let mut xml = format!("<r>{}", "<stray/>".repeat(20_000));
    (0..20_000).for_each(|id| _ = write!(xml, "<e id='{id}' ref='{}'/>", id + 1));
    work.write("in.xml", xml + "<e id='-1'/></r>");
    let run = capped(&work, "check in.xml --xsd s.xsd --record /r/e --valid ok.xml").exits(1);
    assert_eq!(run.counts(), [[40_001, 1, 40_000, 0]]);
    assert_eq!(work.read("ok.xml"), "<r><e id='-1'/></r>");
}

#[test]
fn the_rows_of_one_large_rejected_record_get_their_reasons_in_linear_time() {
    let (work, rows) = (Work::new(), 150_000);
    work.write("t.csv", format!("id,v\na,x\n{}b,2\n", "a,1\n".repeat(rows)));
    work.write("t.xml", "<r xmlns:g='urn:xmlgate'><g g:each='$t' g:group-by='id'>{count($t)}</g></r>");
    work.write("f.yaml", "sources: {t: {file: t.csv, columns: {v: {type: integer}}}}\ntemplate: t.xml");
    capped(&work, "run f.yaml --rejects bad.csv").exits(1);
    let reason = r#","t.csv:2: v is ""x"", which is not a whole number""#;
    assert_eq!(work.read("bad.csv").lines().filter(|row| row.ends_with(reason)).count(), rows);
}

#[test]
fn rejects_that_keep_causing_rejects_end_in_one_finding() {
    let work = Work::new();
    work.write("rules.yaml", "record: /r/e\nrules:\n- {assert: '@n = 0 or preceding-sibling::e[1]/@n = @n - 1'}");
    let with_a_hole =
        |padding| numbered(100, |at| format!("<e n='{}'/>", at + usize::from(at > 4))) + &"<p/>".repeat(padding);
    let check = |padding| {
        work.write("in.xml", format!("<r>{}</r>", with_a_hole(padding)));
        capped(&work, "check in.xml --rules rules.yaml --valid ok.xml").exits(1)
    };
    assert_eq!(check(0).counts(), [[100, 5, 95, 0]]);
    let large = check(160_000);
    assert_eq!(large.counts(), [[100, 0, 100, 0]]);
    assert_eq!(
        large.findings(&["message"])[0],
        "taking rejects out has caused further rejects 32 times over, so all other records are rejected too; fix the first fault"
    );
    assert!(!work.path("ok.xml").exists());
}

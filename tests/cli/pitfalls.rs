//! Faults that users of other XML tools have reported, each with its files in `tests/pitfalls`.
//!
//! The expected files there are model-labelled, and are compared without their indentation.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use crate::work::{Run, Work, project, unindented};

const PLACE: &[&str] = &["file", "line", "field"];
const WORDING: &[&str] = &["line", "message"];

fn case(name: &str) -> Work {
    Work::copy_of(&project("tests/pitfalls").join(name))
}

/// Runs a flow that writes `valid.xml`. The template's root element gets the `g` prefix.
fn generate(work: &Work, keys: &str, template: &str) -> Run {
    let valid = if keys.contains("split") { "valid-{$part}.xml" } else { "valid.xml" };
    work.write("flow.yaml", format!("{keys}\ntemplate: template.xml\nxsd: schema.xsd\nvalid: {valid}\n"));
    work.write("template.xml", template.replacen('>', r#" xmlns:g="urn:xmlgate">"#, 1));
    work.run("run flow.yaml --format json")
}

fn check(work: &Work, arguments: &str) -> Run {
    work.run(&format!("check {arguments} --format json"))
}

#[track_caller]
fn assert_written(work: &Work, written: &str, expected: &str) {
    assert_eq!(unindented(&work.read(written)), unindented(&work.read(expected)));
    work.shell(&format!("xmllint --noout --schema schema.xsd {written}")).exits(0);
    check(work, &format!("{written} --xsd schema.xsd")).exits(0);
}

#[track_caller]
fn assert_invalid(work: &Work, files: &[&str]) {
    for file in files {
        check(work, &format!("{file} --xsd schema.xsd")).exits(1);
    }
}

#[test]
fn the_xsd_decides_between_nil_and_leaving_out() {
    let work = case("01-empty-nil-omit");
    let template = r#"<members><member g:each="$members" id="{id}">
        <name>{name}</name><leftOn>{left_on}</leftOn>
        <address><street>{street}</street><city>{city}</city></address><note>{note}</note>
    </member></members>"#;
    let run = generate(&work, "sources: {members: members.csv}", template).exits(1);
    assert_written(&work, "valid.xml", "expected.xml");
    assert_eq!(
        run.findings(&["line", "field", "message"]),
        ["4 name name is blank, but the XSD requires name", "5 city city is blank, but the XSD requires city"]
    );
    assert_eq!(run.counts(), [[4, 2, 2, 0]]);
    assert_invalid(&work, &["wrong-nil-everywhere.xml", "wrong-empty-tags.xml"]);
}

#[test]
fn namespaces_and_order_come_out_as_the_xsd_wants() {
    let (work, sources) = (case("02-namespaces-and-order"), "sources: {parcels: parcels.csv}");
    let prefixed = |content: &str| {
        format!(
            r#"<s:shipment xmlns:s="urn:example:ship" xmlns:c="urn:example:common">
            <s:parcel g:each="$parcels" c:sealed="{{sealed}}">{content}</s:parcel></s:shipment>"#
        )
    };
    let in_column_order = prefixed("<weight>{weight}</weight>\n<c:city>{city}</c:city>\n<s:ref>{ref}</s:ref>");
    assert_eq!(
        generate(&work, sources, &in_column_order).exits(2).stderr,
        "error: template.xml:3: the XSD wants c:city before weight in s:parcel; move it above line 2\n"
    );
    generate(&work, sources, &prefixed("<s:ref>{ref}</s:ref><c:city>{city}</c:city><weight>{weight}</weight>"))
        .exits(0);
    assert_written(&work, "valid.xml", "expected.xml");

    let by_default = r#"<shipment xmlns="urn:example:ship" xmlns:c="urn:example:common">
        <parcel g:each="$parcels" c:sealed="{sealed}"><ref>{ref}</ref><c:city>{city}</c:city><weight>{weight}</weight>
        </parcel></shipment>"#;
    assert!(generate(&work, sources, by_default).exits(2).stderr.contains(r#"add xmlns="" to it"#));
    generate(&work, sources, &by_default.replace("<weight>", r#"<weight xmlns="">"#)).exits(0);
    work.shell("xmllint --noout --schema schema.xsd valid.xml").exits(0);
    assert_invalid(&work, &["wrong-column-order.xml", "wrong-default-namespace.xml"]);
}

#[test]
fn characters_that_xml_forbids_reject_their_row() {
    let (work, sources) = (case("03-control-characters"), "sources: {notes: notes.csv}");
    let template = r#"<notes><note g:each="$notes" id="{id}" label="{label}"><text>{text}</text></note></notes>"#;
    let run = generate(&work, sources, template).exits(1);
    assert_written(&work, "valid.xml", "expected.xml");
    assert_eq!(run.findings(&["line", "field", "record"]), ["3 text 2", "8 text 5"]);
    let messages = run.findings(&["message"]);
    assert!(messages[0].contains("U+000B at character 5") && messages[1].contains("U+FFFE at character 4"));

    generate(&work, sources, &template.replace("{text}", r"{replace(text, '[\p{Cc}\p{Cn}]', '')}")).exits(0);
    assert!(work.read("valid.xml").contains("<text>leftright</text>"));
    for file in ["wrong-raw.xml", "wrong-charref.xml"] {
        assert_eq!(check(&work, file).exits(1).findings(&["rule", "line"]), ["xml 2"]);
    }
}

#[test]
fn codes_stay_text_and_decimal_commas_are_exact() {
    let work = case("04-leading-zeros-decimal-comma");
    let sources = r#"sources:
  prices: {file: prices.csv, delimiter: ";", columns: {price: {type: decimal, decimal: ",", thousands: "."}}}"#;
    let template = r#"<items><item g:each="$prices">
        <code>{code}</code><postcode>{postcode}</postcode><price>{price}</price>
    </item></items>"#;
    let run = generate(&work, sources, template).exits(1);
    assert_written(&work, "valid.xml", "expected.xml");
    assert_eq!(run.findings(&["line", "field", "value"]), ["5 price 12.40", "6 price 3,456"]);
    work.shell("LC_ALL=de_DE.UTF-8 xmlgate run flow.yaml --valid german.xml").exits(1);
    assert_written(&work, "german.xml", "expected.xml");
    assert_invalid(&work, &["wrong-comma.xml"]);
}

#[test]
fn control_sums_describe_each_file() {
    let (work, sources) = (case("06-control-sums-and-split"), "sources: {payments: payments.csv}");
    let template = r#"<payments><count>{count($payments)}</count><sum>{sum($payments/amount)}</sum>
        <batch g:each="$payments" g:group-by="batch" id="{batch}">
            <count>{count($payments)}</count><sum>{sum($payments/amount)}</sum>
            <tx g:each="$payments" g:record="true" id="{id}"><amount>{amount}</amount></tx>
        </batch></payments>"#;
    assert_eq!(generate(&work, sources, template).exits(1).findings(PLACE), ["payments.csv 4 amount"]);
    assert_written(&work, "valid.xml", "expected.xml");

    generate(&work, &format!("{sources}\noutput: {{split: 2}}"), template).exits(1);
    assert_written(&work, "valid-1.xml", "expected-split-1.xml");
    assert_written(&work, "valid-2.xml", "expected-split-2.xml");
    assert!(!work.path("valid-3.xml").exists());

    let rules = "rules:
  - {id: count, context: /payments, field: count, equals: count(batch/tx)}
  - {id: sum, context: /payments, field: sum, equals: sum(batch/tx/amount)}";
    check(&work, "valid-but-wrong.xml --xsd schema.xsd").exits(0);
    let run = check(work.write("rules.yaml", rules), "valid-but-wrong.xml --xsd schema.xsd --rules rules.yaml");
    assert_eq!(
        run.exits(1).findings(&["message"]),
        [
            r#"count is "5"; expected "4", the value of count(batch/tx)"#,
            r#"sum is "5.79"; expected "5.80", the value of sum(batch/tx/amount)"#
        ]
    );
    assert_invalid(&work, &["wrong-float.xml"]);
}

#[test]
fn loops_side_by_side_make_no_pairs_and_lose_no_orphan() {
    let work = case("07-multi-loop-orphans");
    let sources = "sources:
  depots: depots.csv
  drivers: {file: drivers.csv, parent: depots, key: depot}
  vans: {file: vans.csv, parent: depots, key: depot}";
    let template = r#"<fleet><depot g:each="$depots" id="{depot}"><name>{name}</name>
        <drivers><driver g:each="$drivers">{driver}</driver></drivers><vans><van g:each="$vans">{van}</van></vans>
    </depot></fleet>"#;
    let run = generate(&work, sources, template).exits(1);
    assert_written(&work, "valid.xml", "expected.xml");
    assert_eq!(
        run.findings(&["file", "line", "message"]),
        [
            r#"depots.csv 2 depot is "D1", which is also the key of another row, on line 5; give each its own"#,
            r#"depots.csv 5 depot is "D1", which is also the key of another row, on line 2; give each its own"#,
            r#"drivers.csv 4 depot is "D9", which matches no row of depots.csv"#
        ]
    );
    assert_eq!(run.counts(), [[4, 2, 2, 0], [4, 1, 3, 0], [4, 1, 3, 0]]);
    assert_invalid(&work, &["wrong-empty-wrapper.xml", "wrong-unsorted-groups.xml"]);
}

#[test]
fn no_encoding_loses_a_character() {
    let work = case("08-encodings");
    let template = r#"<shops><shop g:each="$shops" id="{id}"><name>{name}</name></shop></shops>"#;
    for source in ["{file: cp1252.csv, encoding: windows-1252}", "utf16.csv", "utf8-bom.csv"] {
        generate(&work, &format!("sources: {{shops: {source}}}"), template).exits(0);
        assert_written(&work, "valid.xml", "expected.xml");
    }
    let refusal = generate(&work, "sources: {shops: cp1252.csv}", template).exits(2).stderr;
    assert!(refusal.contains("cp1252.csv:2") && refusal.contains("0xF8"), "{refusal}");

    for (encoding, expected) in [("ISO-8859-1", "expected-latin1.xml"), ("UTF-16", "expected-utf16.xml")] {
        generate(&work, &format!("sources: {{shops: utf16.csv}}\noutput: {{encoding: {encoding}}}"), template).exits(0);
        let text = |name: &str| unindented(&encoding_rs::WINDOWS_1252.decode(&fs::read(work.path(name)).unwrap()).0);
        assert_eq!(text("valid.xml"), text(expected));
        check(&work, &format!("valid.xml {expected} --xsd schema.xsd")).exits(0);
    }
    let findings = check(&work, "wrong-declaration.xml").exits(1).findings(WORDING);
    assert!(findings.len() == 1 && findings[0].starts_with("3 ") && findings[0].contains("encoding"), "{findings:?}");
}

#[test]
fn one_run_reports_every_fault_and_routes_every_record() {
    let work = case("09-all-errors-and-routing");
    let run = check(&work, "input.xml --xsd schema.xsd --record /orders/order --valid valid.xml --rejects rejects.xml");
    let run = run.exits(1);
    assert_eq!(
        run.findings(&["line", "record", "field"]),
        ["4 B colour", "4 B day", "4 B qty", "5 - memo", "6 C unit"]
    );
    assert!(run.findings(&["message"])[4].contains("KG, BOX"));
    assert_written(&work, "valid.xml", "expected.xml");
    let (input, rejects) = (work.read("input.xml"), work.read("rejects.xml"));
    for line in input.lines().skip(3).take(3) {
        assert!(rejects.contains(line), "{line} is not in {rejects}");
    }
    assert!(run.findings(&["message"]).iter().all(|message| rejects.contains(message)), "{rejects}");
}

#[test]
fn findings_have_their_own_line_and_column() {
    let work = case("10-line-numbers");
    let sales = r#"<sale id="S1"><buyer>C7</buyer><qty>1</qty></sale>
<sale id="S2"><buyer>C1</buyer><qty>many</qty></sale>
<sale id="S3"><qty>1</qty></sale>"#;
    work.write("far.xml", format!("<ledger><customer>C1</customer>{}{sales}\n</ledger>", "\n".repeat(70_000)));
    let by_record = check(&work, "far.xml --xsd schema.xsd --record /ledger/sale").exits(1);
    assert_eq!(by_record.findings(&["line", "record"]), ["70001 S1", "70002 S2", "70003 S3"]);
    assert_eq!(check(&work, "far.xml --xsd schema.xsd").exits(1).findings(&["line"]), ["70001", "70002", "70003"]);

    let column = work.read("one-line.xml").find("<qty>two").unwrap() + 1;
    for record in ["--record /ledger/sale", ""] {
        let run = check(&work, &format!("one-line.xml --xsd schema.xsd {record}")).exits(1);
        let found = run.findings(&["line", "column", "path", "record", "value"]);
        assert_eq!(found, [format!("1 {column} /ledger/sale[2]/qty S2 two")]);
    }
}

#[test]
fn an_import_by_url_needs_a_catalog_and_is_never_fetched() {
    let (work, mock) = (case("11-import-by-url"), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = mock.local_addr().unwrap().port().to_string();
    for name in ["schema.xsd", "catalog.xml"] {
        work.write(name, work.read(&format!("{name}.in")).replace("@PORT@", &port));
    }
    let run = check(&work, "good.xml --xsd schema.xsd").exits(2);
    for part in [&format!("http://127.0.0.1:{port}/codes.xsd"), "schema.xsd:3", "catalog"] {
        assert!(run.stderr.contains(part), "{}", run.stderr);
    }
    assert_eq!((run.stderr.matches("error").count(), &*run.stdout), (1, ""));

    check(&work, "good.xml --xsd schema.xsd --catalog catalog.xml").exits(0);
    let run = check(&work, "bad.xml --xsd schema.xsd --catalog catalog.xml").exits(1);
    assert_eq!(run.findings(&["field", "value"]), ["grade Z"]);

    // A connection would still be waiting to be accepted.
    mock.set_nonblocking(true).unwrap();
    assert_eq!(mock.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_root_in_the_wrong_namespace_fails_with_both_namespaces() {
    let work = case("12-wrong-root-namespace");
    check(&work, "current.xml --xsd v2.xsd").exits(0);
    for (file, found) in [("old.xml", "urn:example:return:1"), ("prefix-unused.xml", "prefix")] {
        let messages = check(&work, &format!("{file} --xsd v2.xsd")).exits(1).findings(&["message"]);
        let [message] = &messages[..] else { panic!("{messages:?}") };
        assert!(message.contains(found) && message.contains("urn:example:return:2"), "{message}");
    }
    let run = check(&work, "current.xml old.xml prefix-unused.xml --xsd v1.xsd --xsd v2.xsd").exits(1);
    assert_eq!(run.counts(), [[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0]]);
}

#[test]
fn two_imports_of_one_namespace_both_load() {
    let work = case("13-two-imports-one-namespace");
    check(&work, "good.xml --xsd schema.xsd").exits(0);
    assert_eq!(check(&work, "bad.xml --xsd schema.xsd").exits(1).findings(PLACE), ["bad.xml 2 code"]);
}

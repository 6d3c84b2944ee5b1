//! The promises of `run` on seeded data that is large enough to be shared among threads: each row has one fate, each
//! file passes its own rules, and the number of threads changes nothing.

use std::collections::BTreeSet;
use std::fmt::Write;

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use regex::Regex;

use crate::work::{Files, Work};

const ORDERS: u32 = 1500;

const FLOW: &str = r#"
sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id}
template: |
  <Batch xmlns:g="urn:xmlgate" lines="{count($lines)}" sum="{sum($lines/n)}">
    <Shop g:each="$orders[status != 'VOID']" g:group-by="shop" name="{shop}" sum="{sum($lines/n)}">
      <Order g:each="$orders" g:record="true" g:sort-by="code" id="{id}" no="{position()}" code="{code}">
        <Line g:each="$lines" id="{line}">{n}</Line>
      </Order>
    </Shop>
  </Batch>
rules: rules.yaml
output: {valid: "out/part-{$part}.xml", rejects: "out/{$source}.csv", report: out/report.json, split: 250}
"#;

const RULES: &str = r#"
record: /Batch/Shop/Order
rules:
  - {field: Line, required: true, range: {max: 97}}
  - {field: "@code", unique: true}
  - {context: /Batch, field: "@lines", equals: count(Shop/Order/Line)}
  - {context: /Batch, field: "@sum", equals: sum(Shop/Order/Line)}
  - {context: Shop, field: "@sum", equals: sum(Order/Line)}
"#;

/// Only `check` gets this rule, which needs a whole file.
const NUMBERING: &str = r#"rules: [{field: "@no", equals: count(preceding-sibling::Order) + 1}]"#;

#[test]
fn rows_are_accounted_for_and_files_are_valid_with_any_number_of_threads() {
    let (one, skipped) = outputs(1);
    assert!(one == outputs(4).0, "the outputs depend on --jobs");

    let text = |name: &str| String::from_utf8(one[name].clone()).unwrap();
    let ids = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|found| found[1].to_owned()).collect()
    };
    let parts: String = one.keys().filter(|name| name.starts_with("out/part-")).map(|name| text(name)).collect();
    for (source, element) in [("orders", "O"), ("lines", "L")] {
        let first_cell = format!(r"(?m)^({element}\d+),");
        let mut fates = ids(&format!(r#"id="({element}\d+)""#), &parts);
        let rejected = ids(&first_cell, &text(&format!("out/{source}.csv")));
        assert!(fates.len() > 1000 && rejected.len() > 100);
        fates.extend(rejected);
        fates.extend(skipped.iter().filter(|id| id.starts_with(element)).cloned());
        let mut read = ids(&first_cell, &text(&format!("{source}.csv")));
        read.sort();
        fates.sort();
        assert_eq!(fates, read);
    }
}

/// The files after a run, and the ids of the rows that the template leaves out.
fn outputs(jobs: u32) -> (Files, BTreeSet<String>) {
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
    let mut below = |limit: u32| random.next_u32() % limit;
    let (mut orders, mut lines) = ("id,status,shop,code\n".to_owned(), "line,id,n\n".to_owned());
    let mut skipped = BTreeSet::new();
    for order in 0..ORDERS {
        let status = if below(20) == 0 { "VOID" } else { "NEW" };
        skipped.extend((status == "VOID").then(|| format!("O{order}")));
        writeln!(orders, "O{order},{status},S{},{}", below(7), below(ORDERS * 20)).unwrap();
    }
    for line in 0..ORDERS * 3 {
        // A few have no order.
        let order = format!("O{}", below(ORDERS + 10));
        let n = if below(200) == 0 { "n/a".to_owned() } else { format!("{}.{:02}", below(99), below(100)) };
        skipped.extend(skipped.contains(&order).then(|| format!("L{line}")));
        writeln!(lines, "L{line},{order},{n}").unwrap();
    }

    let work = Work::new();
    work.write("orders.csv", orders).write("lines.csv", lines).write("flow.yaml", FLOW).write("rules.yaml", RULES);
    let counts = work.run(&format!("run flow.yaml --jobs {jobs} --format json")).exits(1).counts();
    assert_eq!(counts[0][3] + counts[1][3], skipped.len() as u64);

    work.write("numbering.yaml", format!("record: /Batch/Shop/Order\n{NUMBERING}"));
    let mut parts = work.run("check out --rules rules.yaml --rules numbering.yaml --format json").exits(0).counts();
    assert_eq!(parts.iter().map(|part| part[1]).sum::<u64>(), counts[0][1]);
    parts.pop();
    assert!(parts.iter().all(|part| part[1] == 250), "{parts:?}");
    (work.files(), skipped)
}

/// A large file's records are written before its head is known, behind room for the head that all rows would give.
#[test]
fn the_head_of_a_large_file_is_right_whether_or_not_rejects_shorten_it() {
    let work = Work::new();
    let template = r#"<R xmlns:g="urn:xmlgate" n="{count($rows)}"><T g:each="$rows" id="{id}"/><End/></R>"#;
    work.write(
        "flow.yaml",
        format!("sources: {{rows: rows.csv}}\ntemplate: '{template}'\nrules: rules.yaml\nvalid: v.xml"),
    );
    work.write("rules.yaml", "rules: [{field: '@id', range: {min: 0}}, {field: '@id', unique: true}]");
    work.shell("touch v.xml; chmod 640 v.xml").exits(0);
    for sound in [900, 999, 1500] {
        let ids = (0..sound).flat_map(|id| [Some(id), (id % 100 == 0).then_some(-1), (id % 256 == 0).then_some(id)]);
        work.write("rows.csv", ids.flatten().fold("id\n-1\n".to_owned(), |rows, id| format!("{rows}{id}\n")));
        work.run("run flow.yaml").exits(1);
        let records: String = (0..sound).map(|id| format!("  <T id=\"{id}\"/>\n")).collect();
        let expected =
            format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<R n=\"{sound}\">\n{records}  <End/>\n</R>\n");
        assert_eq!(work.read("v.xml"), expected);
        assert_eq!(
            work.shell("ls -A; find v.xml -perm 640 -links 1").stdout,
            "flow.yaml\nrows.csv\nrules.yaml\nv.xml\nv.xml\n"
        );
    }
}

#[test]
fn records_are_judged_by_the_type_that_another_source_gives_their_parent() {
    let of = |kind: &str| {
        format!(r#"<xs:sequence><xs:element name="T" type="{kind}" maxOccurs="unbounded"/></xs:sequence>"#)
    };
    let (any, short) = (of("xs:string"), of("Code"));
    let xsd = format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R" type="Any"/>
        <xs:complexType name="Any">{any}</xs:complexType>
        <xs:complexType name="Short"><xs:complexContent><xs:restriction base="Any">{short}</xs:restriction>
        </xs:complexContent></xs:complexType>
        <xs:simpleType name="Code"><xs:restriction base="xs:string"><xs:maxLength value="2"/></xs:restriction>
        </xs:simpleType></xs:schema>"#
    );
    let xsi = r#"xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;
    let template = format!(r#"<R xmlns:g="urn:xmlgate" {xsi} xsi:type="{{$h/kind}}"><T g:each="$t">{{v}}</T></R>"#);
    let work = Work::new();
    work.write("s.xsd", xsd).write("t.csv", "v\nab\nlong\n").write("h.csv", "kind\nShort\n");
    work.write("f.yaml", format!("sources: {{t: t.csv, h: h.csv}}\ntemplate: '{template}'\nxsd: s.xsd"));
    assert_eq!(
        work.run("run f.yaml --valid - --quiet").exits(1).stdout,
        format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<R {xsi} xsi:type=\"Short\">\n  <T>ab</T>\n</R>\n")
    );
}

#[test]
fn records_are_judged_under_the_attributes_that_their_parent_has_in_the_output() {
    let of = |kind: &str| format!(r#"<xs:sequence><xs:element name="V" type="{kind}" maxOccurs="9"/></xs:sequence>"#);
    let (any, small) = (of("xs:integer"), of("xs:byte"));
    let xsd = format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R"><xs:complexType><xs:sequence>
        <xs:element name="G" type="Any"/></xs:sequence></xs:complexType></xs:element>
        <xs:complexType name="Any">{any}<xs:attribute name="n"/></xs:complexType>
        <xs:complexType name="Small"><xs:complexContent><xs:restriction base="Any">{small}</xs:restriction>
        </xs:complexContent></xs:complexType></xs:schema>"#
    );
    let work = Work::new();
    work.write("s.xsd", xsd).write("r.yaml", "record: V\nrules: [{assert: '../@n > 2 or . < 100'}]");
    // With fewer than three in its group, 1000 is too much.
    for (attribute, checks) in [
        ("xsi:type=\"{if (count($t) > 2) then 'Any' else 'Small'}\"", "--xsd s.xsd"),
        ("xsi:type=\"{if (count(v) > 2) then 'Any' else 'Small'}\"", "--xsd s.xsd"),
        ("n='{count(v)}'", "--xsd s.xsd --rules r.yaml"),
    ] {
        let template = format!(
            "<R xmlns:g='urn:xmlgate' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'>\
             <G g:each='$t' g:group-by='k' {attribute}><V g:each='$t' g:record='true'>{{v}}</V></G></R>"
        );
        for (last, split, counts) in [("x", 9, [3, 1, 2, 0]), ("2", 2, [3, 2, 1, 0])] {
            work.write("t.csv", format!("k,v\nA,1\nA,1000\nA,{last}\n")).write("t.xml", &template);
            work.write("f.yaml", format!("sources: {{t: t.csv}}\ntemplate: t.xml\noutput: {{split: {split}}}"));
            let run = work.run(&format!("run f.yaml {checks} --valid 'out/{{$part}}.xml' --format json"));
            assert_eq!(run.exits(1).counts(), [counts], "{attribute}");
            work.run(&format!("check out {checks}")).exits(0);
        }
    }
}

#[test]
fn records_are_judged_by_the_totals_that_are_restated_around_them() {
    let work = Work::new();
    work.write("t.csv", "v\n1\n1000\nx\n").write("more.csv", "v\n2000\n3\n");
    let flow = |start: &str, append: bool| {
        let template = format!("{}<a g:each='$t'>{{v}}</a></r>", start.replace("<r", "<r xmlns:g='urn:xmlgate'"));
        work.write("f.yaml", format!("sources: {{t: t.csv}}\ntemplate: \"{template}\"\noutput: {{append: {append}}}"));
    };
    // Three digits or more are for a file of exactly three records.
    for (start, field, rule) in [
        ("<r n='3'>", "@n", "assert: '../@n = 3 or string-length(.) < 3'"),
        ("<r n='3'>", "@n", "context: 'r[@n != 3]/a', field: ., length: {max: 2}"),
        ("<r><h><n>3</n></h>", "h/n", "field: ., length: {max: 2}, when: /r/h/n != 3"),
        ("<r><h><n>3</n></h>", "h/n", "field: ., length: {max: 2}, when: normalize-space(../h) != '3'"),
        ("<r><h><n>3</n></h>", "h/n", "field: ., length: {max: 2}, when: root()/r/h/n != 3"),
        ("<r><n xml:id='total'>3</n>", "n", "field: ., length: {max: 2}, when: id('total') != 3"),
    ] {
        let total = format!("context: /r, field: '{field}', equals: count(a), restate: true");
        work.write("r.yaml", format!("record: a\nrules: [{{field: ., type: integer}}, {{{rule}}}, {{{total}}}]"));
        work.write("d.xml", format!("{start}<a>1</a><a>1000</a><a>x</a></r>"));
        let counts = |command: &str| {
            let counts = work.run(&format!("{command} --rules r.yaml --valid v.xml --format json")).exits(1).counts();
            work.run("check v.xml --rules r.yaml").exits(0);
            counts
        };
        flow(start, false);
        assert_eq!([counts("check d.xml"), counts("run f.yaml")], [[[3, 1, 2, 0]]; 2], "{rule}");
        flow(start, true);
        work.write("v.xml", format!("{start}<a>1</a><a>2</a><a>3</a></r>"));
        assert_eq!(counts("run f.yaml --source t=more.csv"), [[2, 1, 1, 0]], "{rule}");
        work.write("v.xml", format!("{start}<a>1</a><a>2</a><a>3000</a></r>"));
        assert_eq!(counts("run f.yaml --source t=more.csv"), [[2, 0, 2, 0]], "{rule}");
    }
}

#[test]
fn documents_without_records_each_get_a_file_of_their_own() {
    let work = Work::new();
    work.write("t.csv", "id\na\nb\n").write("u.csv", "id,v\n");
    work.write("t.xml", "<r xmlns:g='urn:xmlgate' g:each='$t' id='{id}'><v g:each='$u' g:record='true'>{v}</v></r>");
    work.write("f.yaml", "sources: {t: t.csv, u: {file: u.csv, parent: t, key: id}}\ntemplate: t.xml");
    work.run("run f.yaml --allow-empty --valid '{id}.xml'").exits(0);
    for id in ["a", "b"] {
        let expected = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<r id=\"{id}\"/>\n");
        assert_eq!(work.read(&format!("{id}.xml")), expected);
    }
}

#[test]
fn keys_that_are_made_of_a_restated_total_are_decided_again() {
    let work = Work::new();
    let total = "{context: g, field: '@n', equals: count(a), restate: true}";
    let flow = |append: bool| {
        let group = "<g g:each='$t' g:group-by='g' g:key='g' id='{g}' n='2'><a g:each='$t' g:record='true'>{v}</a></g>";
        let group = if append { group.to_owned() } else { group.replace(" g:key='g'", "") };
        let template = format!("<r xmlns:g='urn:xmlgate'><k>2</k>{group}</r>");
        work.write("f.yaml", format!("sources: {{t: t.csv}}\ntemplate: \"{template}\"\noutput: {{append: {append}}}"));
    };
    let counts = || {
        let counts = work.run("run f.yaml --rules r.yaml --valid v.xml --format json").exits(1).counts();
        work.run("check v.xml --rules r.yaml").exits(0);
        counts
    };
    // Both rules hold for as long as each `n` stays as it came.
    for (rule, valid, existing) in [
        ("field: ../@n * ., unique: true", 3, "<g id='A' n='1'><a>1</a></g><g id='B' n='1'><a>4</a></g>"),
        ("field: ../@n + 0, refers-to: /r/k", 2, "<g id='A' n='2'><a>1</a><a>3</a></g>"),
    ] {
        work.write("r.yaml", format!("record: a\nrules: [{{field: ., type: integer}}, {{{rule}}}, {total}]"));
        flow(false);
        work.write("t.csv", "g,v\nA,1\nA,3\nB,2\nB,x\nC,5\nC,x\n");
        assert_eq!(counts(), [[6, valid, 6 - valid, 0]], "{rule}");
        flow(true);
        work.write("t.csv", "g,v\nA,2\n").write("v.xml", format!("<r><k>2</k>{existing}</r>"));
        assert_eq!(counts(), [[1, 0, 1, 0]], "{rule}");
    }
}

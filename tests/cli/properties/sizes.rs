//! A file gets the same findings, word for word, when it is padded past every size at which it is read another way.

use std::fmt::Write;

use fastrand::Rng;

use super::{for_each_seed, one_in, pick};
use crate::work::Work;

/// More than the size from which a file with rules and no records streams.
const PADDED_BYTES: usize = 2_400_000;

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="B"><xs:complexType><xs:sequence>
  <xs:element name="G" maxOccurs="unbounded"><xs:complexType><xs:sequence>
    <xs:element name="H"/>
    <xs:element name="R" maxOccurs="unbounded"><xs:complexType>
      <xs:sequence><xs:element name="v" type="xs:integer" maxOccurs="2"/></xs:sequence>
      <xs:attribute name="id"/><xs:attribute name="to"/><xs:attribute name="kind" default="plain"/>
      <xs:attribute name="xid" type="xs:ID"/><xs:attribute name="pad"/>
    </xs:complexType></xs:element>
  </xs:sequence><xs:attribute name="n" type="xs:integer"/></xs:complexType>
  <xs:key name="id"><xs:selector xpath="R"/><xs:field xpath="@id"/></xs:key>
  <xs:unique name="kind"><xs:selector xpath="R"/><xs:field xpath="@kind"/></xs:unique>
  </xs:element>
</xs:sequence></xs:complexType>
<xs:unique name="v"><xs:selector xpath="G/R/v"/><xs:field xpath="."/></xs:unique>
<xs:unique name="pair"><xs:selector xpath="G/R"/><xs:field xpath="@id"/><xs:field xpath="@to"/></xs:unique>
<xs:keyref name="to" refer="id"><xs:selector xpath="G/R"/><xs:field xpath="@to"/></xs:keyref>
</xs:element></xs:schema>"#;

const RULES: &str = "rules:
- {id: count, context: G, field: '@n', equals: count(R)}
- {id: small, context: R, field: v, range: {max: 30}}
- {id: unique, context: R, field: '@id', unique: true}
";

/// Each `R` ends its start tag with `PAD`, so that padding moves no line and no column.
fn document(random: &mut Rng) -> String {
    let (mut xml, mut number) = ("<B>".to_owned(), 0);
    for _ in 0..random.usize(1..=3) {
        let records = random.usize(1..=5);
        let count = if one_in(random, 8) { "many".to_owned() } else { (records + random.usize(..5) / 4).to_string() };
        _ = write!(xml, "\n<G n='{count}'>{}", if one_in(random, 8) { "" } else { "\n<H/>" });
        for _ in 0..records {
            number += 1;
            let [id, xid] = [(); 2].map(|()| if one_in(random, 6) { 1 } else { number });
            _ = write!(xml, "\n<R id='r{id}' xid='x{xid}'");
            if one_in(random, 3) {
                _ = write!(xml, " to='r{}'", pick(random, &[1, 1, 2, 99]));
            }
            if !one_in(random, 4) {
                _ = write!(xml, " kind='k{number}'");
            }
            xml += " pad='PAD'>";
            for index in 0..pick(random, &[1, 1, 1, 2, 2, 0]) {
                let own = (3 * number + index).to_string();
                _ = write!(xml, "\n<v>{}</v>", pick(random, &[&*own, &own, &own, &own, &own, "3", "x"]));
            }
            xml += "\n</R>";
            if one_in(random, 12) {
                xml += pick(random, &["\n<Z/>", "\n<H/>"]);
            }
        }
        xml += "\n</G>";
    }
    xml + "\n</B>"
}

#[test]
fn findings_are_the_same_at_any_size() {
    let case = |random: &mut Rng, work: &Work| {
        let xml = document(random);
        let (kind, flags) = pick(
            random,
            &[("in chunks", ""), ("with rules", "--rules rules.yaml"), ("in records", "--rules rules.yaml --record R")],
        );
        work.write("schema.xsd", XSD).write("rules.yaml", RULES);
        let [small, large] = [1, PADDED_BYTES / xml.matches("PAD").count()].map(|bytes| {
            work.write("in.xml", xml.replace("PAD", &"x".repeat(bytes)));
            let run = work.run(&format!("check in.xml --xsd schema.xsd {flags} --format json"));
            assert!(run.code < 2, "{}", run.stderr);
            let mut findings = run.findings(&["line", "column", "rule", "record", "path", "value", "message"]);
            // Two findings on one node may come in either order.
            findings.sort();
            (run.code, run.counts(), findings)
        });
        let only_in = |one: &[String], other: &[String]| -> Vec<String> {
            one.iter().filter(|finding| !other.contains(finding)).cloned().collect()
        };
        assert!(small == large, "small: {:#?}\nlarge: {:#?}", only_in(&small.2, &large.2), only_in(&large.2, &small.2));
        kind
    };
    for_each_seed(0..24, case, &["in chunks", "with rules", "in records"]);
}

#[test]
fn a_duplicate_key_has_its_position_and_its_words_in_a_large_file() {
    let work = Work::new();
    work.write("schema.xsd", XSD);
    for pad in ["x".to_owned(), "x".repeat(1_000_000)] {
        let record = |(number, id)| format!("\n<R id='{id}' kind='{number}' pad='{pad}'><v>{number}</v></R>");
        let records: String = ["a", "b", "a"].into_iter().enumerate().map(record).collect();
        let run = work.write("d.xml", format!("<B><G><H/>{records}</G></B>")).run("check d.xml --xsd schema.xsd -q");
        assert_eq!(
            run.exits(1).stdout,
            "d.xml:4:4: error[xsd]: @id is \"a\", which matches an earlier R/@id in G; each must be different \
             (a, /B/G/R[3]/@id)\n"
        );
    }
}

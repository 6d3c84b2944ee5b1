//! XSD 1.1 in large files, in documents that name their schema, and through the library.

use xmlgate::{Checker, Options, XsdVersion};

use crate::work::Work;

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="file"><xs:complexType>
    <xs:openContent><xs:any namespace="urn:extra" processContents="skip"/></xs:openContent>
    <xs:sequence><xs:element name="batch" maxOccurs="unbounded"><xs:complexType>
      <xs:sequence><xs:element name="pay" type="Pay" maxOccurs="unbounded">
        <xs:alternative test="@unit = 'piece'" type="Pieces"/>
      </xs:element></xs:sequence>
      <xs:attribute name="sum" type="xs:decimal"/>
      <xs:assert test="@sum eq sum(pay)"/>
    </xs:complexType></xs:element></xs:sequence>
    <xs:attribute name="unit" inheritable="true"/>
  </xs:complexType></xs:element>
  <xs:complexType name="Pay"><xs:simpleContent><xs:extension base="xs:decimal">
    <xs:attribute name="unit"/><xs:attribute name="note"/>
  </xs:extension></xs:simpleContent></xs:complexType>
  <xs:complexType name="Pieces"><xs:simpleContent><xs:restriction base="Pay">
    <xs:assertion test="$value eq floor($value)"/>
  </xs:restriction></xs:simpleContent></xs:complexType>
</xs:schema>"#;

#[test]
fn a_large_file_gets_the_same_findings_however_it_is_divided() {
    let (mut xml, mut expected) = (vec!["<file unit='piece'>".to_owned()], Vec::new());
    let note = "words ".repeat(40);
    // Some batches are larger than a chunk, and every third has a wrong sum.
    for (number, size) in [3, 3000, 5, 2500, 1, 4000, 2].into_iter().enumerate() {
        let is_wrong = number % 3 == 1;
        xml.push(format!("<batch sum='{}'>", size + usize::from(!is_wrong)));
        if is_wrong {
            expected.push(format!("{} batch fails the assertion @sum eq sum(pay)", xml.len()));
        }
        xml.extend((0..size).map(|_| format!("<pay note='{note}'>1</pay>")));
        xml.extend(["<pay unit='kg'>0.5</pay>", "<pay>0.5</pay>"].map(str::to_owned));
        expected.push(format!("{} pay is \"0.5\", which fails the assertion $value eq floor($value)", xml.len()));
        xml.push("</batch><x xmlns='urn:extra'/>".to_owned());
    }
    let work = Work::new();
    work.write("s.xsd", XSD).write("in.xml", xml.join("\n") + "</file>");
    work.write("r.yaml", "rules: [{context: /file/batch/pay, assert: '. > 0'}]");
    for how in ["--jobs 1", "--jobs 4", "--record batch --jobs 4", "--rules r.yaml --jobs 4"] {
        let run = work.run(&format!("check in.xml --xsd s.xsd --format json {how}")).exits(1);
        assert_eq!(run.findings(&["line", "message"]), expected, "{how}");
    }
}

#[test]
fn the_version_holds_for_a_schema_that_a_document_names() {
    let work = Work::new();
    let hint = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:noNamespaceSchemaLocation='s.xsd'";
    work.write("s.xsd", XSD).write("in.xml", format!("<file {hint}><batch sum='2'><pay>1</pay></batch></file>"));
    let findings = work.run("check in.xml --format json").exits(1).findings(&["message"]);
    assert_eq!(findings, ["batch fails the assertion @sum eq sum(pay)"]);
    let run = work.run("check in.xml --xsd-version 1.0").exits(2);
    assert!((run.stdout + &run.stderr).contains("s.xsd:3: xs:openContent is XSD 1.1"));
}

#[test]
fn a_checker_takes_the_version_from_its_options() {
    let work = Work::new();
    work.write("s.xsd", "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='r' type='gYear'/></schema>");
    let verdicts = [None, Some(XsdVersion::V1_1)].map(|version| {
        let mut options = Options::default();
        (options.xsd, options.xsd_version) = (vec![work.path("s.xsd")], version);
        Checker::new(&options).unwrap().check_bytes("year.xml", b"<r>0000</r>").unwrap().passed()
    });
    assert_eq!(verdicts, [false, true]);
}

#[test]
fn an_assertion_sees_the_time_of_the_run() {
    let work = Work::new();
    let restriction = "<restriction base='date'><assertion test='$value le current-date()'/></restriction>";
    let root = format!("<element name='r'><simpleType>{restriction}</simpleType></element>");
    work.write("s.xsd", format!("<schema xmlns='http://www.w3.org/2001/XMLSchema'>{root}</schema>"));
    work.write("in.xml", "<r>2001-01-02</r>");
    work.run("check in.xml --xsd s.xsd --now 2001-01-02").exits(0);
    work.run("check in.xml --xsd s.xsd --now 2001-01-01").exits(1);
}

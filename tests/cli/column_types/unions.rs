//! Spellings are settled under unions, lists and a computed `xsi:type`, as under a plain type.

use super::fails;
use crate::work::{Run, Work};

const TYPES: &str = r#"
<xs:simpleType name="Blank"><xs:restriction base="xs:string"><xs:length value="0"/></xs:restriction></xs:simpleType>
<xs:simpleType name="Word"><xs:restriction base="xs:string">
  <xs:enumeration value="N/A"/><xs:enumeration value="0000-00-00"/></xs:restriction></xs:simpleType>
<xs:simpleType name="Code"><xs:restriction base="xs:string"><xs:pattern value="[0-9]{8}"/></xs:restriction></xs:simpleType>
<xs:simpleType name="NumberOrWord"><xs:union memberTypes="xs:decimal Word"/></xs:simpleType>
<xs:complexType name="Party" abstract="true"/>
<xs:complexType name="Firm"><xs:complexContent><xs:extension base="Party"><xs:sequence>
  <xs:element name="A" type="xs:decimal"/></xs:sequence><xs:attribute name="on" type="xs:date"/>
</xs:extension></xs:complexContent></xs:complexType>
<xs:complexType name="Person"><xs:complexContent><xs:extension base="Party"><xs:sequence>
  <xs:element name="A" type="xs:string"/></xs:sequence></xs:extension></xs:complexContent></xs:complexType>"#;

fn union(members: &str) -> String {
    format!("><xs:simpleType><xs:union memberTypes='{members}'/></xs:simpleType>")
}

fn list(item: &str) -> String {
    format!("><xs:simpleType><xs:list itemType='{item}'/></xs:simpleType>")
}

/// Writes a `V` for each row. `declared` is the rest of its declaration, and `element` the rest of its template.
fn run(declared: &str, rows: &str, columns: &str, element: &str) -> (Run, Work) {
    let work = Work::new();
    let xsd = format!(
        "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{TYPES}<xs:element name='R'><xs:complexType><xs:sequence>\
         <xs:element name='V' maxOccurs='unbounded' {declared}</xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"
    );
    let flow = format!(
        "sources: {{p: {{file: p.csv, columns: {{{columns}}}}}}}\nxsd: s.xsd\noutput: {{valid: out.xml}}\ntemplate: |\n  \
         <R xmlns:g='urn:xmlgate' xmlns:xs='http://www.w3.org/2001/XMLSchema' \
         xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'><V g:each='$p' {element}</V></R>\n"
    );
    work.write("s.xsd", xsd).write("p.csv", rows).write("flow.yaml", flow);
    (work.run("run flow.yaml"), work)
}

/// The texts that are written, with `|` between them.
fn written((run, work): (Run, Work)) -> String {
    run.exits(0);
    let xml = work.read("out.xml");
    let texts = xml.split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim())).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("|")
}

/// A semicolon file whose column `a` has these cells.
fn cells(cells: &str) -> String {
    cells.split('|').fold("id;a\n".to_owned(), |rows, cell| format!("{rows}1;{cell}\n"))
}

#[test]
fn a_union_has_a_spelling_for_each_type_and_leaves_words_alone() {
    let cases = [
        ("xs:decimal Blank", "1.500|2.750,50", "1500|2750.50"),
        ("xs:integer xs:double", "1.500|2.750,50", "1500|2750.50"),
        ("NumberOrWord Blank", "1.500|N/A|2.750,50", "1500|N/A|2750.50"),
        ("xs:string xs:date", "20270301|REF-1", "20270301|REF-1"),
        ("xs:string xs:integer", "100 200|REF-1", "100 200|REF-1"),
        ("xs:token xs:decimal", "1.500|12,5", "1.500|12,5"),
        ("xs:date xs:string xs:decimal", "31.12.2026|1.500", "2026-12-31|1.500"),
        ("Code xs:date", "20270301|31.12.2026", "20270301|2026-12-31"),
        ("Code xs:date", "20270301|20270302", "20270301|20270302"),
        ("xs:decimal xs:string", "1.500|ask, 1,5 each|2.750,50", "1500|ask, 1,5 each|2750.50"),
        ("xs:integer xs:string", "12|v 1|1.5", "12|v 1|1.5"),
        ("xs:date Word", "31.12.2026|0000-00-00|N/A", "2026-12-31|0000-00-00|N/A"),
        ("xs:date xs:gYear xs:gYearMonth", "31.12.2026|2026|2026-12", "2026-12-31|2026|2026-12"),
        ("xs:date xs:dateTime", "31.12.2026|31.12.2026 10:00", "2026-12-31|2026-12-31T10:00:00"),
        (
            "xs:date xs:dateTime",
            "2026-12-31|2026-12-31T00:00:00|2026-12-30",
            "2026-12-31|2026-12-31T00:00:00|2026-12-30",
        ),
        ("xs:decimal xs:date xs:time", "12,5|31.12.2026|9:30", "12.5|2026-12-31|09:30:00"),
        ("xs:boolean Word", "yes|N/A|no", "true|N/A|false"),
        ("xs:boolean xs:string", "yes|no", "yes|no"),
    ];
    for (members, given, expected) in cases {
        for value in ["a", "copy", "(a, 'N/A')[1]", "normalize-space(a)"] {
            let outcome = run(&union(members), &cells(given), "copy: {value: a}", &format!(">{{{value}}}"));
            assert_eq!(written(outcome), expected, "{value} as {members}");
        }
    }
}

#[test]
fn a_cell_that_reads_two_ways_or_is_spelled_unlike_its_column_does_not_pass() {
    let declared = union("xs:decimal xs:date Word");
    fails(2, run(&declared, &cells("1.500|N/A"), "", ">{a}"), "a is \"1.500\", which could be");
    fails(2, run(&declared, &cells("03/04/2026|N/A"), "", ">{a}"), "day first or month first");
    let stray = cells("1,5|2,5|3,5|1200,5|1300,5|1.500");
    fails(1, run(&declared, &stray, "", ">{a}"), "a is \"1.500\", which is not a number written like 1234,50");
}

#[test]
fn the_items_of_a_list_are_settled_one_by_one() {
    let numbers = list("xs:decimal");
    assert_eq!(written(run(&numbers, &cells("1.500 2.750,50|12,5"), "", ">{a}")), "1500 2750.50|12.5");
    assert_eq!(written(run(&numbers, &cells("100 200"), "", ">{a}")), "100 200");
    fails(2, run(&numbers, &cells("1.500 2.750"), "", ">{a}"), "which could be");
    for joined in [">{a} {b}", ">{string-join((a, b), ' ')}", ">{concat(a, ' ', b)}"] {
        assert_eq!(written(run(&numbers, "a;b\n1.500;2,5\n1.200,5;3\n", "", joined)), "1500 2.5|1200.5 3");
        fails(2, run(&numbers, "a;b\n1 500;2\n", "", joined), "one number or a list of several");
        assert_eq!(written(run(&numbers, "a;b\n1 500;2\n", "a: {thousands: ' '}", joined)), "1500 2");
    }
    assert_eq!(written(run(&list("NumberOrWord"), &cells("1,5 N/A 2,5"), "", ">{a}")), "1.5 N/A 2.5");
    assert_eq!(written(run(&list("xs:date"), &cells("31.12.2026 01.02.2027"), "", ">{a}")), "2026-12-31 2027-02-01");
    assert_eq!(written(run(&list("xs:date"), &cells("31 Dec 2026"), "", ">{a}")), "2026-12-31");
}

#[test]
fn commas_in_a_list_are_not_taken_for_thousands_marks_unasked() {
    for (item, cell) in [("xs:integer", "100,200,300"), ("xs:integer", "101,202"), ("xs:decimal", "100,200,300")] {
        let rows = format!("id,a\n1,\"{cell}\"\n");
        fails(2, run(&list(item), &rows, "", ">{a}"), "one number or a list of several");
        assert_eq!(written(run(&list(item), &rows, "a: {thousands: ','}", ">{a}")), cell.replace(',', ""));
    }
}

#[test]
fn a_computed_type_picks_whether_a_cell_is_a_value_or_text() {
    let rows = "kind;a;on\nFirm;1.500;31.12.2026\nPerson;1.500;\nFirm;2.750,50;\n";
    for kind in ["{kind}", "{if (kind = 'Firm') then 'Firm' else 'Person'}"] {
        let outcome = run("type='Party'>", rows, "", &format!("xsi:type=\"{kind}\" on='{{on}}'><A>{{a}}</A>"));
        assert!(outcome.1.read("out.xml").contains("on=\"2026-12-31\""));
        assert_eq!(written(outcome), "1500|1.500|2750.50");
    }
    let rows = "kind;a\ndecimal;12,5\nstring;12,5\ndate;31.12.2026\nstring;31.12.2026\nboolean;yes\ngYear;2026\n";
    for declared in [">", "type='xs:anySimpleType'>"] {
        let outcome = run(declared, rows, "", "xsi:type='xs:{kind}'>{a}");
        assert_eq!(written(outcome), "12.5|12,5|2026-12-31|31.12.2026|true|2026");
        fails(2, run(declared, "kind;a\ndecimal;1.500\n", "", "xsi:type='xs:{kind}'>{a}"), "which could be");
    }
}

#[test]
fn a_setting_decides_the_spelling_and_only_a_type_forbids_words() {
    let (declared, rows) = (union("xs:decimal xs:date Word"), cells("1.500|N/A"));
    assert_eq!(written(run(&declared, &rows, "a: {thousands: '.'}", ">{a}")), "1500|N/A");
    fails(1, run(&declared, &rows, "a: {type: decimal, thousands: '.'}", ">{a}"), "a is \"N/A\"");
    let rows = cells("03/04/2026|N/A");
    assert_eq!(written(run(&declared, &rows, "a: {format: '%m/%d/%Y'}", ">{a}")), "2026-03-04|N/A");
    for (settings, cell, expected) in
        [("thousands: '.'", "1.500 2.750", "1500 2750"), ("decimal: ',', thousands: ''", "1 234,5", "1 234.5")]
    {
        assert_eq!(written(run(&list("xs:decimal"), &cells(cell), &format!("a: {{{settings}}}"), ">{a}")), expected);
    }
    let (rows, element) = ("kind;a\nFirm;1.500\nPerson;1.500\n", "xsi:type='{kind}'><A>{a}</A>");
    assert_eq!(written(run("type='Party'>", rows, "a: {thousands: '.'}", element)), "1500|1.500");
}

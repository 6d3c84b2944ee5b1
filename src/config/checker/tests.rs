//! The shortcuts change no finding: neither the memory of structures, nor the parsing of a file in segments.

use fastrand::Rng;

use super::{Checker, Options};
use crate::model::finding::Finding;

const SCHEMA: &str = r###"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns="urn:t" targetNamespace="urn:t" elementFormDefault="qualified">
<xs:element name="Batch"><xs:complexType><xs:sequence><xs:element name="Group" maxOccurs="unbounded"><xs:complexType><xs:sequence>
  <xs:element name="Title" type="xs:token"/><xs:element ref="Item" minOccurs="0" maxOccurs="unbounded"/>
</xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType>KEY</xs:element>
<xs:element name="Item"><xs:complexType><xs:sequence>
  <xs:element name="Day" type="xs:date" nillable="true"/>
  <xs:element name="Kind" type="Kind" default="A" minOccurs="0"/>
  <xs:element name="Party" type="Party"/>
  <xs:choice minOccurs="0" maxOccurs="3"><xs:element name="Sum" type="Amount"/><xs:element name="Flag"><xs:complexType/></xs:element></xs:choice>
  <xs:element name="Tag" type="xs:NMTOKEN" minOccurs="2" maxOccurs="unbounded"/>
  <xs:element name="Note" minOccurs="0"><xs:complexType mixed="true"><xs:sequence><xs:any namespace="##other" processContents="lax" minOccurs="0"/></xs:sequence></xs:complexType></xs:element>
  <xs:element ref="Item" minOccurs="0"/>
</xs:sequence><xs:attribute name="id" type="xs:ID" use="required"/><xs:attribute name="to" type="xs:IDREF"/><xs:attribute name="v" type="xs:int" fixed="1"/><xs:attribute name="say"/></xs:complexType></xs:element>
<xs:complexType name="Party"><xs:sequence><xs:element name="Name" type="Kind"/></xs:sequence></xs:complexType>
<xs:complexType name="Firm"><xs:complexContent><xs:extension base="Party"><xs:sequence><xs:element name="Vat" type="xs:short"/></xs:sequence></xs:extension></xs:complexContent></xs:complexType>
<xs:simpleType name="Kind"><xs:restriction base="xs:string"><xs:enumeration value="A"/><xs:enumeration value="B"/></xs:restriction></xs:simpleType>
<xs:simpleType name="Amount"><xs:restriction base="xs:decimal"><xs:minExclusive value="0"/><xs:fractionDigits value="2"/></xs:restriction></xs:simpleType>
</xs:schema>"###;
const KEY: &str =
    r#"<xs:unique name="u" xmlns:t="urn:t"><xs:selector xpath="t:Group/t:Item"/><xs:field xpath="@id"/></xs:unique>"#;

fn checker(schema: &str, record: Option<&str>, jobs: usize, has_memory: bool) -> Checker {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, schema).unwrap();
    let (xsd, record) = (vec![file.path().to_owned()], record.map(str::to_owned));
    let checker = Checker::new(&Options { xsd, record, jobs: jobs.try_into().ok(), ..Options::default() }).unwrap();
    if !has_memory {
        checker.checks.schemas().unwrap().learn_no_structures();
    }
    checker
}

fn findings(checker: &Checker, xml: &str) -> Vec<Finding> {
    checker.check_bytes("in.xml", xml.as_bytes()).unwrap().findings.into()
}

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// A valid item. Its comments, CDATA and attributes look like the places where a file is cut.
fn item(random: &mut Rng, id: &str, decoys: u32) -> String {
    let decoy = |random: &mut Rng, text| if random.u32(..100) < decoys { text } else { "" };
    let say = decoy(random, r#" say="/> &lt;Item a='>'""#);
    let parts = [
        pick(random, &["<Day>2028-02-29</Day>", "<Day> 2027-01-31Z </Day>", r#"<Day xsi:nil="true"/>"#]),
        pick(random, &["", "<Kind>B</Kind>", "<Kind/>"]),
        decoy(random, "<!-- </Item>\n<Item id='c'><Day/></Item> <Item> -->"),
        pick(
            random,
            &["<Party><Name>A</Name></Party>", r#"<Party xsi:type="Firm"><Name>B</Name><Vat>7</Vat></Party>"#],
        ),
        pick(random, &["", "<Sum>1.50</Sum>", "<Flag/><Sum>2</Sum><Sum>0.01</Sum>"]),
        pick(random, &["<Tag>a</Tag><Tag>b</Tag>", "<Tag>a</Tag><Tag>b</Tag><Tag>c</Tag><Tag>d</Tag>"]),
        pick(
            random,
            &["", "<Note>é <x:b xmlns:x='urn:x'>y</x:b></Note>", "<Note><![CDATA[</Item> <Item id='d'>]]></Note>"],
        ),
        decoy(random, "<?note </Item><Item ?>"),
    ];
    let inner = if random.u32(..100) < decoys { item(random, &format!("{id}n"), 0) } else { String::new() };
    format!(
        "<Item id=\"{id}\"{}{say}>{}{inner}</Item>\n",
        pick(random, &["", " v=\"1\"", " to=\"i0\""]),
        parts.join("\n  ")
    )
}

fn mutated(random: &mut Rng, item: &str) -> String {
    const CHANGES: [(&str, &str); 20] = [
        ("2028-02-29", "2027-02-29"),
        ("nil=\"true\"/>", "nil=\"true\">2027-01-01</Day>"),
        ("nil=\"true\"", "nil=\"false\""),
        ("nil=\"true\"", "nil=\"yes\""),
        ("<Kind/>", "<Kind> </Kind>"),
        (" xsi:type=\"Firm\"", ""),
        ("\"Firm\"", "\"Party\""),
        ("\"Firm\"", "\"Kind\""),
        ("<Vat>7", "<Vat>70000"),
        ("<Flag/>", "<Flag> </Flag>"),
        ("<Flag/>", "<Flag/><Flag/>"),
        ("1.50", "1.505"),
        ("<Tag>a</Tag>", ""),
        ("<Tag>b", "text<Tag>b"),
        ("<Name>A", "<Name><Name/>A"),
        ("v=\"1\"", "v=\"2\""),
        ("to=\"i0\"", "to=\"none\""),
        ("<Item id=", "<Item key="),
        ("<Item id=\"", "<Item id=\"i0\" say=\""),
        ("<Party>", "<Party xmlns=\"urn:other\">"),
    ];
    let (old, new) = CHANGES[random.usize(..CHANGES.len())];
    if new.contains("say") && item.contains("say") { item.to_owned() } else { item.replacen(old, new, 1) }
}

fn document(random: &mut Rng, group_size: u32, decoys: u32) -> String {
    let mut xml = String::from(
        "<Batch xmlns=\"urn:t\" xmlns:xsi=\"http://www.w3.org/2001/XMLSchema-instance\">\n<Group><Title/>",
    );
    for number in 0.. {
        if xml.len() > 1_150_000 {
            break;
        }
        if random.u32(..group_size) == 0 {
            xml += pick(random, &["</Group>\n<Group><Title>t</Title>", "</Group><Group xmlns:u='urn:&amp;'><Title/>"]);
        }
        let item = item(random, &format!("i{number}"), decoys);
        xml += &if random.u32(..20) == 0 { mutated(random, &item) } else { item };
    }
    xml + "</Group></Batch>\n<!-- end -->\n"
}

#[test]
fn a_large_file_has_the_same_findings_with_any_shortcuts() {
    let shapes = [
        (100_000, 0, None, ""),
        (900, 60, None, KEY),
        (8, 20, Some("Group/Item"), ""),
        (2000, 90, Some("Group/Item"), KEY),
    ];
    for (seed, (group_size, decoys, record, key)) in (1..).zip(shapes) {
        let (mut random, schema) = (Rng::with_seed(seed), SCHEMA.replace("KEY", key));
        let whole = document(&mut random, group_size, decoys);
        let late = whole.floor_char_boundary(random.usize(800_000..whole.len() - 1000));
        let malformed = format!("{}{}", &whole[..late], whole[late..].replacen("</Tag>", "</Tog>", 1));
        let plain = checker(&schema, record, 1, false);
        let expected = [&whole, &malformed].map(|xml| findings(&plain, xml));
        assert!(expected[0].len() > 50 && expected[1].len() == 1, "{seed}: {:?}", expected[1].first());
        for (jobs, has_memory) in [(1, true), (2, true), (7, true), (2, false)] {
            let quick = checker(&schema, record, jobs, has_memory);
            assert!(findings(&quick, &whole) == expected[0], "seed {seed}, {jobs} jobs, memory: {has_memory}");
        }
        assert_eq!(findings(&checker(&schema, record, 7, true), &malformed), expected[1]);
    }
}

#[test]
fn the_end_of_a_cdata_section_is_refused_in_text_wherever_a_read_ends() {
    let checker = Checker::new(&Options::default()).unwrap();
    for length in (3980..4010).chain(7980..8010) {
        let around = |text: &str| format!("<r>{}{text}{}</r>", "x".repeat(length), "y".repeat(500));
        let counts = ["]]>", "]]]]>", "]]]] >", "<![CDATA[]]]]>"].map(|text| findings(&checker, &around(text)).len());
        assert_eq!(counts, [1, 1, 0, 0], "after {length} bytes");
    }
}

#[test]
fn a_value_that_is_longer_than_a_guessed_segment_is_read_whole() {
    let schema = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType><xs:sequence>
        <xs:element name="v" type="xs:hexBinary" maxOccurs="unbounded"/></xs:sequence></xs:complexType></xs:element></xs:schema>"#;
    let short = "<v>00</v><!-- <v/><v><?open -->\n".repeat(30_000);
    let xml = format!("<r>{short}<v>{}x</v>{short}<v>y</v></r>", "00".repeat(400_000));
    let expected = findings(&checker(schema, None, 1, true), &xml);
    assert_eq!(Vec::from_iter(expected.iter().map(|finding| finding.line)), [Some(30_001), Some(60_001)]);
    assert!(findings(&checker(schema, None, 3, true), &xml) == expected);
}

#[test]
fn the_end_of_a_day_has_one_verdict_whatever_came_before_it() {
    let schema = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="t"><xs:simpleType>
        <xs:restriction base="xs:dateTime"><xs:enumeration value="2020-02-29T00:00:00"/>
        <xs:minInclusive value="2020-01-01T00:00:00"/></xs:restriction></xs:simpleType></xs:element></xs:schema>"#;
    let checker = checker(schema, None, 1, true);
    let at_first = findings(&checker, "<t>2020-02-28T24:00:00</t>");
    assert_eq!(findings(&checker, "<t>2020-02-29T00:00:00</t>"), []);
    assert_eq!(findings(&checker, "<t>2020-02-28T24:00:00</t>"), at_first);
}

#[test]
fn a_value_has_the_same_verdict_with_and_without_libxml2() {
    let types = [
        ("decimal", r#"<xs:totalDigits value="4"/><xs:fractionDigits value="2"/>"#, "-10.50"),
        ("decimal", r#"<xs:minExclusive value="-1.5"/><xs:maxInclusive value="10.01"/>"#, "0.01"),
        ("decimal", r#"<xs:enumeration value="1.0"/><xs:enumeration value="10"/>"#, "10"),
        ("decimal", r#"<xs:minInclusive value="0"/><xs:totalDigits value="2"/>"#, "-0.0"),
        ("decimal", r#"<xs:maxExclusive value="0.1"/><xs:fractionDigits value="2"/>"#, "+.01"),
        ("unsignedByte", "", "250"),
        ("negativeInteger", "", "-10"),
        ("long", "", "9223372036854775800"),
        ("double", r#"<xs:maxExclusive value="1e2"/>"#, "1.5E1"),
        ("float", "", "-INF"),
        ("boolean", "", "1"),
        ("date", "", "2000-02-29+13:59"),
        ("date", r#"<xs:minInclusive value="2000-01-01"/>"#, "2000-01-01Z"),
        ("dateTime", "", "0001-12-31T23:59:59.999-01:00"),
        ("time", "", "20:00:00.5Z"),
        ("duration", "", "P1Y2MT1.5S"),
        ("gYearMonth", "", "2000-10"),
        ("string", r#"<xs:minLength value="2"/><xs:maxLength value="3"/>"#, "é€"),
        ("token", r#"<xs:length value="3"/><xs:pattern value="[a-zé] [0-9]"/>"#, "a 1"),
        ("normalizedString", r#"<xs:enumeration value="a b"/><xs:enumeration value=" a"/>"#, "a b"),
        ("NCName", r#"<xs:maxLength value="4"/>"#, "a-1"),
        ("language", "", "en-GB"),
        ("anyURI", "", "a:b/%20"),
        ("hexBinary", r#"<xs:maxLength value="2"/>"#, "0a1E"),
        ("base64Binary", r#"<xs:minLength value="2"/>"#, "aEE= "),
        ("NMTOKENS", r#"<xs:maxLength value="2"/>"#, "a 1"),
    ];
    let restricted = |(base, facets, _): &(&str, &str, &str)| {
        format!(r#"<xs:simpleType><xs:restriction base="xs:{base}">{facets}</xs:restriction></xs:simpleType>"#)
    };
    let union = format!(
        "<xs:simpleType><xs:union>{}{}</xs:union></xs:simpleType>",
        restricted(&types[5]),
        restricted(&types[11])
    );
    let list = format!("<xs:simpleType><xs:list>{}</xs:list></xs:simpleType>", restricted(&types[5]));
    let all = types.iter().map(|each| (restricted(each), each.2)).chain([(union, "250"), (list, "1 250")]);
    let (mut random, alphabet) = (Rng::with_seed(1), Vec::from_iter("00112349+-.: \tTZEaé=%".chars()));
    for (simple, example) in all {
        let schema = format!(
            r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType><xs:sequence>
            <xs:element name="v" maxOccurs="unbounded">{simple}</xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"#
        );
        let mut xml = format!("<r><v>{example}</v>");
        for _ in 0..400 {
            let mut value: Vec<char> = example.chars().collect();
            for _ in 0..random.u8(1..=3) {
                let start = random.usize(..=value.len());
                let inserted = random.bool().then(|| alphabet[random.usize(..alphabet.len())]);
                value.splice(start..value.len().min(start + random.usize(..=1)), inserted);
            }
            xml += &format!("<v>{}</v>\n", String::from_iter(value));
        }
        xml += "</r>";
        let [without, with] =
            [false, true].map(|has_memory| findings(&checker(&schema, Some("v"), 1, has_memory), &xml));
        assert!((10..400).contains(&without.len()), "{simple}: {}", without.len());
        assert_eq!(without.iter().find(|finding| !with.contains(finding)), None, "{simple}");
        assert_eq!(with.len(), without.len());
    }
}

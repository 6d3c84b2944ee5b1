//! A file that streams gets the findings that it would get if it were held whole.

mod searches;

use crate::work::Work;

/// Holds of any document, and takes all of it to see.
const NEEDS_EVERYTHING: &str = "- {id: whole, context: /*, assert: 'exists(descendant::*[last()])'}\n";

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="file"><xs:complexType><xs:sequence>
    <xs:element name="count"/>
    <xs:element name="batch" maxOccurs="unbounded"><xs:complexType><xs:sequence>
      <xs:element name="kind"/><xs:element name="sum"/>
      <xs:element name="pay" maxOccurs="unbounded"><xs:complexType>
        <xs:sequence>
          <xs:element name="amount" type="xs:decimal"/><xs:element name="after"/>
          <xs:element name="to"><xs:complexType><xs:sequence>
            <xs:element name="name" minOccurs="0"/><xs:element name="note"/>
          </xs:sequence></xs:complexType></xs:element>
        </xs:sequence>
        <xs:attribute name="no"/>
      </xs:complexType></xs:element>
    </xs:sequence></xs:complexType></xs:element>
  </xs:sequence></xs:complexType></xs:element>
</xs:schema>"#;

fn schematron(rules: &str) -> String {
    format!(
        r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern>{rules}</pattern></schema>"#
    )
}

/// Over 2 MB in batches of these sizes, in which about one payment in 500 has a fault of each kind.
fn payments(sizes: &[usize]) -> String {
    let (mut random, mut number) = (fastrand::Rng::with_seed(1), 0);
    let mut xml = format!("<file>\n <count>{}</count>\n", sizes.iter().sum::<usize>() + 1);
    let note = "words ".repeat(60);
    for (batch, &size) in sizes.iter().enumerate() {
        xml += &format!(" <batch>\n  <kind>{}</kind>\n  <sum>{}</sum>\n", batch % 2, 5 * size);
        for _ in 0..size {
            let mut is_faulty = || random.u32(..500) == 0;
            number += 1;
            let (no, after) = (if is_faulty() { 2 } else { number }, if is_faulty() { 0 } else { 1 });
            let amount = if is_faulty() { "-1" } else { if batch == 1 && is_faulty() { "five" } else { "5" } };
            let name = if is_faulty() { "" } else { if is_faulty() { "<name> </name>" } else { "<name>Ann</name>" } };
            xml += &format!(
                "  <pay no='{no}'>\n   <amount>{amount}</amount><after>{after}</after>\n   <to>{name}\n<note>{note}</note></to>\n  </pay>\n"
            );
        }
        xml += " </batch>\n";
    }
    xml + "</file>\n"
}

#[test]
fn rules_without_a_record_find_the_same_in_parts() {
    let rules = "rules:
- {id: count, field: count, equals: count(batch/pay)}
- {id: sum, context: batch, field: sum, equals: sum(pay/amount)}
- {id: own, context: pay, assert: amount != '-1', severity: warning}
- {id: absolute, field: /file/batch/pay/amount, range: {min: 0}}
- {id: anywhere, field: //to/name, required: true}
- {id: steps, context: batch, field: pay/to/name, required: true}
- {id: repeated, field: batch/pay/@no, unique: true}
- {id: after, field: //after, refers-to: pay/@no}
- {id: each, field: batch/pay/after, assert: . > 0}
";
    let with_headers =
        format!("{rules}- {{id: kind, context: batch, when: kind = 1, field: pay/after, one-of: ['1']}}\n");
    let work = Work::new();
    work.write("pay.xsd", XSD);
    for (sizes, rules, xsd) in [
        (vec![5000], rules, "--xsd pay.xsd"),
        (vec![1500, 2000, 3, 1500], &with_headers, "--xsd pay.xsd"),
        (vec![10; 500], &with_headers, ""),
    ] {
        work.write("pay.xml", payments(&sizes)).write("parts.yaml", rules);
        work.write("whole.yaml", format!("{rules}{NEEDS_EVERYTHING}"));
        let [parts, whole] = ["parts", "whole"].map(|name| {
            let mut outcome =
                work.run(&format!("check pay.xml {xsd} --rules {name}.yaml --format json")).exits(1).json();
            let findings = outcome["findings"].as_array_mut().unwrap();
            // Two findings on one node may come in either order.
            findings.sort_by_key(|finding| (finding["line"].as_u64(), finding.to_string()));
            outcome
        });
        let findings = parts["findings"].as_array().unwrap();
        findings.iter().zip(whole["findings"].as_array().unwrap()).for_each(|(one, other)| assert_eq!(one, other));
        assert_eq!(parts, whole);
        for rule in ["count", "sum", "own", "absolute", "anywhere", "steps", "repeated", "after", "each"] {
            assert!(findings.iter().any(|finding| finding["rule"] == rule), "{rule} found nothing");
        }
    }
}

#[test]
fn indentation_is_in_string_values_and_has_nodes_for_whatever_asks() {
    let work = Work::new();
    work.write("a.xml", "<r><o> <a>1</a>\n<b> </b> </o></r>");
    for claim in
        ["string-length(.) = 5", "count(text()) = 3", "count(node()) = 5", "count(.//following-sibling::a) = 1"]
    {
        work.write("rules.yaml", format!("record: o\nrules: [{{assert: '{claim}'}}]"));
        work.run("check a.xml --rules rules.yaml").exits(0);
        let extracted = work.run(&format!("extract a.xml --record o --field 'holds=({claim})' -o a.csv")).exits(0);
        assert_eq!(work.read("a.csv").lines().collect::<Vec<_>>(), ["holds", "true"], "{claim}: {}", extracted.stderr);
    }
}

#[test]
fn a_few_rejects_are_parsed_again_without_the_other_records() {
    let work = Work::new();
    let group = |bad: usize| {
        let records =
            (0..20).map(|n| format!("<o n='{n}'>\n <p:v>{}</p:v></o><!--{n}-->", if n == bad { "&lt;" } else { "1" }));
        format!("<g xmlns:p='urn:{bad}'>{}<o n='20'/><o n='21'/></g>", records.collect::<String>())
    };
    let body = format!("<r>{}{}{}</r>", group(0), group(99), group(19));
    work.write("rules.yaml", "record: o\nrules: [{field: '*', type: integer}]");
    // With a DTD, all of the file is parsed again.
    let [cut, whole] = ["", "<!DOCTYPE r>"].map(|start| {
        work.write("a.xml", format!("{start}{body}"))
            .run("check a.xml --rules rules.yaml --rejects rejects.xml")
            .exits(1);
        work.read("rejects.xml")
    });
    assert_eq!(cut, whole);
    for (bad, count) in [(0, 1), (19, 1), (99, 0)] {
        assert_eq!(
            cut.matches(&format!("<o xmlns:p=\"urn:{bad}\" n=\"{bad}\">\n <p:v>&lt;</p:v></o>")).count(),
            count,
            "{cut}"
        );
    }
}

#[test]
fn a_reference_to_a_key_of_two_groups_fails_however_the_file_is_read() {
    let xsd = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R"><xs:complexType><xs:sequence>
      <xs:element name="G" maxOccurs="unbounded"><xs:complexType><xs:sequence><xs:element name="I" maxOccurs="unbounded">
        <xs:complexType><xs:attribute name="id"/><xs:attribute name="ref"/><xs:attribute name="pad"/></xs:complexType>
      </xs:element></xs:sequence></xs:complexType>
      <xs:key name="k"><xs:selector xpath="I"/><xs:field xpath="@id"/></xs:key></xs:element></xs:sequence></xs:complexType>
      <xs:keyref name="r" refer="k"><xs:selector xpath="G/I"/><xs:field xpath="@ref"/></xs:keyref></xs:element></xs:schema>"#;
    let (work, pad) = (Work::new(), "x".repeat(1000));
    let many: String = (0..2200).map(|id| format!("<I id='k{id}' pad='{pad}'/>\n")).collect();
    work.write("s.xsd", xsd).write("r.yaml", "rules: [{field: G/I/@id, required: true}]");
    work.write("d.xml", format!("<R><G>{many}<I id='z' ref='k1'/></G><G><I id='k1'/><I id='y' ref='k2'/></G></R>"));
    for flags in ["", "--rules r.yaml", "--record /R/G/I"] {
        let run = work.run(&format!("check d.xml --xsd s.xsd --format json {flags}")).exits(1);
        let [found] = &run.findings(&["line", "message"])[..] else { panic!("{flags}: {}", run.stdout) };
        assert!(found.starts_with("2201 @ref is \"k1\", which matches more than one I/@id"), "{flags}: {found}");
        assert_eq!(run.findings(&["path"]), ["/R/G[1]/I[2201]/@ref"], "{flags}");
    }

    work.write("r.yaml", "rules: [{assert: 'count(G/text()) = 2200'}]");
    work.run("check d.xml --rules r.yaml").exits(0);
}

#[test]
fn a_key_of_two_fields_is_shown_whole_across_records() {
    let xsd = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R"><xs:complexType><xs:sequence>
      <xs:element name="I" maxOccurs="unbounded"><xs:complexType><xs:attribute name="at"/>
        <xs:attribute name="no" type="xs:integer"/><xs:attribute name="to" type="xs:integer"/></xs:complexType>
      </xs:element></xs:sequence></xs:complexType>
      <xs:key name="k"><xs:selector xpath="I"/><xs:field xpath="@at"/><xs:field xpath="@no"/></xs:key>
      <xs:keyref name="r" refer="k"><xs:selector xpath="I"/><xs:field xpath="@at"/><xs:field xpath="@to"/></xs:keyref>
      </xs:element></xs:schema>"#;
    let work = Work::new();
    work.write("s.xsd", xsd)
        .write("d.xml", "<R>\n<I at='N' no='1'/>\n<I at='N' no='01'/>\n<I at='' no='2' to='3'/></R>");
    assert_eq!(
        work.run("check d.xml --xsd s.xsd --record I --format json").exits(1).findings(&["value", "message"]),
        [
            r#"N the key of @at and @no is "N", "01", which must be unique and is already used on line 2"#,
            r#" the key of @at and @to is "", "3", which matches no I/@at and @no"#
        ]
    );
}

#[test]
fn a_total_that_cannot_be_worked_out_fails_once_and_only_where_its_rule_applies() {
    let work = Work::new();
    for pad in [0, 1000] {
        let many = format!("<a n='1'>{}</a>", "x".repeat(pad)).repeat(2200);
        work.write("d.xml", format!("<r><h><v>1</v></h>{many}<a n='x'/></r>"));
        for (when, code, values) in [("v = 2", 0, &[][..]), ("v = 1", 1, &["x"])] {
            work.write("r.yaml", format!("rules: [{{context: h, when: {when}, assert: v = sum(/r/a/@n)}}]"));
            assert_eq!(work.run("check d.xml --rules r.yaml --format json").exits(code).findings(&["value"]), values);
        }
    }
}

#[test]
fn schematron_finds_the_same_in_batches() {
    let schema = |more: &str| {
        format!(
            r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern>
              <rule context="amount"><assert id="amount" test="xs:decimal(.) > 0">Of <value-of select="../@no"/>.</assert></rule>
              <rule context="pay"><assert id="kind" test="after = 1 or ../kind = 1" subject="after"/></rule>
              <rule context="count"><assert id="count" test=". &lt; 9" role="warning"/></rule>
              {more}</pattern></schema>"#
        )
    };
    let work = Work::new();
    work.write("pay.xml", payments(&[1500, 2000, 3, 1500])).write("batches.sch", schema(""));
    work.write("whole.sch", schema(r#"<rule context="file"><assert test=".//pay"/></rule>"#));
    let [batches, whole] = ["batches", "whole"].map(|name| {
        let run = work.run(&format!("check pay.xml --record pay --rules {name}.sch --valid valid.xml --format json"));
        (run.exits(1).json(), work.shell("cat valid.xml && rm valid.xml").exits(0).stdout)
    });
    assert!(batches == whole);
    for rule in ["amount", "kind", "count"] {
        assert!(whole.0["findings"].as_array().unwrap().iter().any(|finding| finding["rule"] == rule), "{rule}");
    }
}

#[test]
fn schematron_without_a_record_finds_the_same_in_batches() {
    let local = r#"<rule context="amount"><assert id="amount" test="xs:decimal(.) > 0">Of <value-of select="../@no"/>.</assert></rule>
        <rule context="pay"><assert id="after" test="after = 1" subject="after"/><assert id="none" test="not(fee)"/></rule>
        <rule context="to"><assert id="name" test="normalize-space(name/text())">No <name path="*[1]"/>.</assert></rule>
        <rule context="count"><assert id="count" test=". &lt; 9" role="warning" subject=".."/></rule>"#;
    let with_header = r#"<rule context="after"><assert id="kind" test=". = 1 or ../../kind = 1"/></rule>"#;
    let points_outside = r#"<rule context="after"><assert id="kind" test=". = 1" subject="../../kind"/></rule>"#;
    let sees_indentation =
        r#"<rule context="batch"><report id="kind" test="true()"><value-of select="count(text())"/></report></rule>"#;
    let work = Work::new();
    work.write("pay.xsd", XSD);
    for (sizes, more, xsd) in [
        (vec![1500, 2000, 3, 1500], with_header, "--xsd pay.xsd"),
        (vec![10; 500], with_header, ""),
        (vec![2500, 2500], points_outside, ""),
        (vec![2500, 2500], sees_indentation, ""),
    ] {
        work.write("pay.xml", payments(&sizes));
        let [batches, whole] = ["", r#"<rule context="file"><assert test=".//pay"/></rule>"#].map(|last| {
            work.write("r.sch", schematron(&format!("{local}{more}{last}")));
            work.run(&format!("check pay.xml {xsd} --rules r.sch --format json")).exits(1).json()
        });
        let findings = whole["findings"].as_array().unwrap();
        for (one, other) in batches["findings"].as_array().unwrap().iter().zip(findings) {
            assert_eq!(one, other);
        }
        assert!(batches == whole);
        for rule in ["amount", "after", "name", "count", "kind"] {
            assert!(findings.iter().any(|finding| finding["rule"] == rule), "{rule} found nothing");
        }
    }
}

/// Linux counts all ordinary memory against `ulimit -d`. The tree of this file takes over 80 MB.
#[test]
#[cfg(target_os = "linux")]
fn schematron_without_a_record_does_not_hold_the_document() {
    let work = Work::new();
    let record = |amount| format!("<o><v>{amount}</v>{}</o>\n", "<p/>".repeat(100));
    work.write("d.xml", format!("<r>\n{}{}</r>", record("1").repeat(20_000), record("x")));
    work.write(
        "r.sch",
        schematron(r#"<rule context="o"><assert test="not(fee)"/><assert test="xs:decimal(v/text()) > 0"/></rule>"#),
    );
    let run =
        work.shell("ulimit -d 60000; xmlgate check d.xml --rules r.sch --jobs 1 --format json || exit $?").exits(1);
    assert_eq!(run.findings(&["line", "value"]), ["20002 x"]);
}

#[test]
fn a_record_sees_what_stands_beside_the_root_element() {
    let work = Work::new();
    work.write("a.xml", "<?mark a?><r><o/></r><!--end-->");
    work.write("rules.yaml", "record: o\nrules: [{assert: '/processing-instruction() and /comment()'}]");
    assert_eq!(work.run("check a.xml --rules rules.yaml --format json").exits(0).counts(), [[1, 1, 0, 0]]);
}

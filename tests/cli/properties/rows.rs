//! `run` on rows with slips, through templates and schemas of random shape.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use roxmltree::Document;

use super::{assert_valid, for_each_seed, one_in, pick, values, with_any_jobs};
use crate::work::Work;

/// A part of a template, and the particle of the schema that is meant for it.
struct Shape {
    template: String,
    xsd: String,
}

fn occurs(random: &mut Rng) -> &'static str {
    let limits = ["maxOccurs='unbounded'", "minOccurs='2' maxOccurs='unbounded'", "maxOccurs='4'", "maxOccurs='40'"];
    limits[random.usize(0..8).saturating_sub(4)]
}

/// A record: one row, its lines, and one of two values.
fn record(name: &str, rows: &str) -> String {
    format!(
        "<{name} g:each=\"{rows}\" g:record='true' no='{{no}}' id='{{id}}' ref='{{ref}}' xid='{{xid}}' xref='{{xref}}' \
         pad='{{pad}}'><v>{{v}}</v><w>{{w}}</w><l g:each='$lines' line='{{line}}'>{{n}}</l></{name}>"
    )
}

fn records(random: &mut Rng) -> Shape {
    let declared = |name: &str, occurs: &str| format!("<xs:element name='{name}' type='record' {occurs}/>");
    let two_kinds = record("e", "$rows[kind = 'a']") + &record("f", "$rows[kind = 'b']");
    let (first, second) = (declared("e", occurs(random)), declared("f", occurs(random)));
    let (template, xsd) = match random.u32(0..7) {
        0 => (two_kinds, first + &second),
        1 => (two_kinds, format!("<xs:choice>{first}{second}</xs:choice>")),
        2 => {
            let pair = declared("e", "") + &declared("f", "minOccurs='0'");
            (two_kinds, format!("<xs:sequence maxOccurs='unbounded'>{pair}</xs:sequence>"))
        }
        3 => (record("e", "$rows[kind != 'c']"), first),
        _ => (record("e", "$rows"), first),
    };
    Shape { template, xsd }
}

/// An element around `inner` that counts its records and lines.
fn holder(name: &str, (attributes, occurs): (&str, &str), inner: &Shape, keys: &str) -> Shape {
    let template = format!(
        "<{name} {attributes} rows='{{count($rows)}}' lines='{{count($lines)}}' stated='{{count($rows)}}'>{}</{name}>",
        inner.template
    );
    let xsd = format!(
        "<xs:element name='{name}' {occurs}><xs:complexType><xs:sequence>{}</xs:sequence>\
         <xs:attribute name='rows'/><xs:attribute name='lines'/><xs:attribute name='stated'/>\
         <xs:attribute name='key' type='xs:int'/></xs:complexType>{keys}</xs:element>",
        inner.xsd
    );
    Shape { template, xsd }
}

const RECORD_TYPE: &str = "<xs:complexType name='record'><xs:sequence>
  <xs:choice><xs:element name='v' type='xs:int'/><xs:element name='w' type='xs:date'/></xs:choice>
  <xs:element name='l' minOccurs='0' maxOccurs='2'><xs:complexType><xs:simpleContent>
    <xs:extension base='xs:int'><xs:attribute name='line'/></xs:extension>
  </xs:simpleContent></xs:complexType></xs:element></xs:sequence>
  <xs:attribute name='no'/><xs:attribute name='pad'/>
  <xs:attribute name='id' type='xs:int'/><xs:attribute name='ref' type='xs:int'/>
  <xs:attribute name='xid' type='xs:ID'/><xs:attribute name='xref' type='xs:IDREF'/>
</xs:complexType>";

const KEYS: &str = "<xs:key name='ids'><xs:selector xpath='.//e|.//f'/><xs:field xpath='@id'/></xs:key>
<xs:keyref name='refs' refer='ids'><xs:selector xpath='.//e|.//f'/><xs:field xpath='@ref'/></xs:keyref>";

fn write_shapes(random: &mut Rng, work: &Work) {
    let (mut shape, depth) = (records(random), pick(random, &[0, 0, 1, 1, 2]));
    let key_level = random.usize(0..depth + 2);
    let keys = |level| if level == key_level { KEYS } else { "" };
    for (level, column) in ["inner", "outer"].into_iter().enumerate().take(depth) {
        let attributes = format!("g:each='$rows' g:group-by='{column}' key='{{{column}}}'");
        shape = holder(column, (&attributes, occurs(random)), &shape, keys(level));
    }
    let root = holder("r", ("xmlns:g='urn:xmlgate'", ""), &shape, keys(depth));
    work.write("template.xml", root.template);
    let namespace = "http://www.w3.org/2001/XMLSchema";
    work.write("schema.xsd", format!("<xs:schema xmlns:xs='{namespace}'>{RECORD_TYPE}{}</xs:schema>", root.xsd));
}

/// Gives the numbers of rows and of lines.
fn write_rows(random: &mut Rng, work: &Work) -> [usize; 2] {
    let (count, rarity) = (pick(random, &[3, 12, 12, 30, 30, 700]), pick(random, &[15, 60, 400]));
    let (mut rows, mut lines) = ("no,kind,outer,inner,id,ref,xid,xref,v,w,pad\n".to_owned(), Vec::new());
    let pad = "p".repeat(if count > 100 { 800 } else { 0 });
    for no in 0..count {
        let or_slip = |random: &mut Rng, good: String, bad: String| if one_in(random, rarity) { bad } else { good };
        let (kind, [other, target]) =
            (pick(random, &["a", "a", "a", "b", "c"]), [(); 2].map(|()| random.usize(0..=count)));
        let [outer, inner] = [2, 3].map(|groups| {
            let group = random.u32(0..groups).to_string();
            or_slip(random, group, "bad".to_owned())
        });
        let id = or_slip(random, no.to_string(), other.to_string());
        let xid = or_slip(random, format!("x{no}"), format!("x{other}"));
        let reference = if one_in(random, 8) { target.to_string() } else { String::new() };
        let xref = if one_in(random, 12) { format!("x{target}") } else { String::new() };
        let (good, bad) = (pick(random, &["7,", ",2027-01-31"]), pick(random, &[",", "7,2027-01-31", "bad,", "7,,"]));
        let value = or_slip(random, good.to_owned(), bad.to_owned());
        _ = writeln!(rows, "{no},{kind},{outer},{inner},{id},{reference},{xid},{xref},{value},{pad}");
        for _ in 0..random.usize(0..3) {
            let bad = pick(random, &[(no, "bad"), (other, "1")]);
            lines.push(or_slip(random, format!("{no},1"), format!("{},{}", bad.0, bad.1)));
        }
    }
    random.shuffle(&mut lines);
    let numbered: String = lines.iter().enumerate().map(|(line, rest)| format!("{line},{rest}\n")).collect();
    work.write("rows.csv", rows).write("lines.csv", format!("line,no,n\n{numbered}"));
    [count, lines.len()]
}

fn assert_right_totals(xml: &str) {
    let document = Document::parse(xml).unwrap();
    for holder in document.descendants().filter(|node| node.has_attribute("rows")) {
        let count = |attribute| holder.descendants().filter(|node| node.has_attribute(attribute)).count().to_string();
        assert_eq!(
            [holder.attribute("rows").unwrap(), holder.attribute("lines").unwrap()],
            [count("no"), count("line")]
        );
    }
}

#[test]
fn what_is_generated_is_valid_and_no_row_is_lost() {
    let case = |random: &mut Rng, work: &Work| {
        write_shapes(random, work);
        let read = write_rows(random, work);
        let split = pick(random, &[None, None, Some(read[0] / 3), Some(read[0] / 2 + 1)]);
        let rules = pick(
            random,
            &["", "", "- {field: '@xid', unique: true}", "- {assert: 'count(preceding-sibling::*) < 200'}"],
        );
        work.write(
            "rules.yaml",
            format!("rules:\n- {{context: /r, field: '@stated', equals: 'count(.//*[@no])', restate: true}}\n{rules}"),
        );
        let flow = "sources:\n  rows: rows.csv\n  lines: {file: lines.csv, parent: rows, key: no}\n\
                    template: template.xml\nxsd: schema.xsd\nrules: rules.yaml\n\
                    output:\n  valid: out/{$part}.xml\n  rejects: out/{$source}.csv\n";
        work.write("flow.yaml", flow.to_owned() + &split.map(|most| format!("  split: {most}\n")).unwrap_or_default());
        let (run, files) = with_any_jobs(work, "run flow.yaml");

        let mut written = [Vec::new(), Vec::new()];
        for name in files.keys().filter(|name| name.ends_with(".xml")) {
            let (file, xml) = (format!("out/{name}"), str::from_utf8(&files[name]).unwrap());
            assert_valid(work, &file, "--xsd schema.xsd");
            assert_right_totals(xml);
            assert!(values(xml, "no").len() <= split.unwrap_or(usize::MAX));
            written
                .iter_mut()
                .zip(["no", "line"])
                .for_each(|(written, attribute)| written.extend(values(xml, attribute)));
        }
        for (source, name) in ["rows.csv", "lines.csv"].into_iter().enumerate() {
            let rejects = files.get(name).map_or("", |bytes| str::from_utf8(bytes).unwrap());
            let rejected: Vec<&str> = rejects.lines().skip(1).map(|row| row.split(',').next().unwrap()).collect();
            let [total, valid, rejects, skipped] = run.counts()[source].map(|count| count as usize);
            assert_eq!([total, valid, rejects], [read[source], written[source].len(), rejected.len()], "{name}");
            assert_eq!(total, valid + rejects + skipped);
            let distinct: BTreeSet<&str> = written[source].iter().map(String::as_str).chain(rejected).collect();
            assert_eq!(distinct.len(), valid + rejects, "{name} has a row in two places");
            if source == 0 {
                let rows = work.read(name);
                let left_out = rows.lines().skip(1).filter(|row| !distinct.contains(row.split(',').next().unwrap()));
                left_out.for_each(|row| assert_eq!(row.split(',').nth(1), Some("c"), "no filter drops {row}"));
            }
        }
        if written[0].is_empty() { "none written" } else { "written" }
    };
    for_each_seed(0..20, case, &["written"]);
}

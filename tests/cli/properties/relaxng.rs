//! Under RELAX NG, a file gets the same findings whole and in chunks, with any number of jobs, and the same verdict in
//! records.

use std::fmt::Write;

use fastrand::Rng;

use super::{for_each_seed, one_in, pick};
use crate::work::Work;

/// More than the sizes from which a file is parsed by several workers, and streams in spite of rules.
const PADDED_BYTES: usize = 2_400_000;

/// What a group may hold. In the last two, a child's pattern depends on its siblings.
const CONTENTS: [&str; 8] = [
    "head, item+, foot",
    "head?, (item | other)*, note?, foot",
    "head & item* & note? & foot",
    "head, (item, note?)+, text, foot?",
    "(attribute kind { 'a' }, head, item+, foot) | (attribute kind { 'b' }, note?, item*)",
    "mixed { head, (item | group)*, foot }",
    "head, item, other*, foot",
    "head, ((item+, note) | (other+, foot))",
];

const DEFINITIONS: &str = "
start = element batch { group+ }
pad = attribute pad { text }
head = element head { pad }
foot = element foot { pad }
note = element note { pad, text }
item = element item { pad, attribute id { xsd:ID }, attribute to { xsd:IDREF }?, element v { xsd:integer } }
other = element item { pad, attribute id { xsd:ID }, element w { 'yes' | 'no' } }
";

const RULES: &str = "rules: [{id: small, context: item, field: v, range: {max: 30}}]";

/// Each child of a group ends its start tag with `PAD`, so that padding moves no line and no column.
fn document(random: &mut Rng, has_kind: bool) -> String {
    let mut xml = "<batch>".to_owned();
    let mut number = 0;
    for _ in 0..random.usize(1..=2) {
        let mut children = vec!["\n<head pad='PAD'\n/>".to_owned()];
        for _ in 0..random.usize(1..=5) {
            number += 1;
            let id = if one_in(random, 8) { 1 } else { number };
            let to = if one_in(random, 5) { pick(random, &[" to='i1'", " to='i99'", " too='i1'"]) } else { "" };
            let value = if one_in(random, 3) { pick(random, &["<w>yes</w>", "<v>x</v>", ""]) } else { "<v>1</v>" };
            children.push(format!("\n<item id='i{id}'{to} pad='PAD'>\n{value}</item>"));
        }
        children.push("\n<foot pad='PAD'\n/>".to_owned());
        for _ in 0..random.usize(..3) {
            let child = match random.usize(..3) {
                0 => children.remove(random.usize(..children.len())),
                _ => {
                    pick(random, &["\n<note pad='PAD'\n/>", "\n<fot pad='PAD'\n/>", "\n<head pad='PAD'\n/>", "\nwords"])
                        .to_owned()
                }
            };
            if !one_in(random, 4) {
                children.insert(random.usize(..=children.len()), child);
            }
        }
        let kind = if has_kind { pick(random, &[" kind='a'", " kind='a'", " kind='b'", " kind='c'"]) } else { "" };
        _ = write!(xml, "\n<group{kind}>{}\n</group>", children.concat());
    }
    xml + "\n</batch>"
}

#[test]
fn findings_are_the_same_whole_and_in_chunks() {
    let case = |random: &mut Rng, work: &Work| {
        let content = pick(random, &CONTENTS);
        let xml = document(random, content.contains("kind"));
        let (kind, flags) = pick(random, &[("in chunks", ""), ("in chunks", ""), ("with rules", "--rules rules.yaml")]);
        work.write("schema.rnc", format!("{DEFINITIONS}group = element group {{ {content} }}"))
            .write("rules.yaml", RULES);
        let check = |bytes: usize, more: &str| {
            work.write("in.xml", xml.replace("PAD", &"x".repeat(bytes)));
            let run = work.run(&format!("check in.xml --schema schema.rnc {flags} {more} --format json"));
            assert!(run.code < 2, "{}", run.stderr);
            let mut findings = run.findings(&["line", "column", "rule", "path", "value", "message"]);
            // Two findings on one node may come in either order.
            findings.sort();
            (run.code, findings)
        };
        let whole = check(1, "");
        assert_eq!(whole.0, check(1, "--record item --allow-empty").0);
        for jobs in ["--jobs 1", "--jobs 3"] {
            assert_eq!(whole, check(PADDED_BYTES / xml.matches("PAD").count().max(1), jobs));
        }
        kind
    };
    for_each_seed(0..24, case, &["in chunks", "with rules"]);
}

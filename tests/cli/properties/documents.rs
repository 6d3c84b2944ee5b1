//! `check` on documents that follow a random schema, but for a few slips.

use std::fmt::Write;

use fastrand::Rng;
use roxmltree::Document;

use super::schema::{Particle, Schema, Term};
use super::{assert_valid, complaint, for_each_seed, one_in, pick, values, with_any_jobs};
use crate::work::Work;

/// A few of these fill a batch.
const PAD_BYTES: usize = 90_000;
const MOST_ELEMENTS: usize = 40;

#[derive(Clone, Default)]
struct Element {
    name: String,
    attributes: Vec<(&'static str, String)>,
    text: String,
    children: Vec<Element>,
}

impl Element {
    fn leaf(name: &str, text: impl ToString) -> Self {
        Self { name: name.to_owned(), text: text.to_string(), ..Self::default() }
    }

    fn records(&self) -> usize {
        usize::from(self.name.starts_with('e')) + self.children.iter().map(Self::records).sum::<usize>()
    }

    fn set(&mut self, attribute: &'static str, value: impl ToString) {
        self.attributes.retain(|&(name, _)| name != attribute);
        self.attributes.push((attribute, value.to_string()));
    }

    /// Writes it with a number on each record, and a right count on each group.
    fn write(&self, number: &mut usize, out: &mut String) {
        _ = write!(out, "\n<{}", self.name);
        match self.name.as_bytes()[0] {
            b'e' => _ = write!(out, " no='{}'", std::mem::replace(number, *number + 1)),
            b'g' | b'r' => _ = write!(out, " count='{}'", self.records()),
            _ => {}
        }
        self.attributes.iter().for_each(|(name, value)| _ = write!(out, " {name}='{value}'"));
        _ = write!(out, ">{}", self.text);
        self.children.iter().for_each(|child| child.write(number, out));
        _ = write!(out, "</{}>", self.name);
    }
}

struct Author<'a> {
    random: &'a mut Rng,
    is_padded: bool,
    ids: usize,
    /// The ids of the records so far.
    targets: Vec<usize>,
}

impl Author<'_> {
    fn follow(&mut self, particle: &Particle, out: &mut Vec<Element>) {
        let most = if self.ids > MOST_ELEMENTS { particle.min } else { particle.max.min(particle.min + 3) };
        for _ in 0..self.random.usize(particle.min..=most).max(self.random.usize(particle.min..=most)) {
            match &particle.term {
                Term::Header(name) => out.push(Element::leaf(name, 1)),
                Term::Record(name) => {
                    let mut record = self.keyed(name);
                    self.targets.push(self.ids);
                    record.children.push(Element::leaf("v", self.random.u32(0..100)));
                    out.push(record);
                }
                Term::Group(name, content) => {
                    let mut group = self.keyed(name);
                    self.follow(content, &mut group.children);
                    out.push(group);
                }
                Term::Sequence(members) => members.iter().for_each(|member| self.follow(member, out)),
                Term::Choice(members) => {
                    let chosen = self.random.usize(0..members.len());
                    self.follow(&members[chosen], out);
                }
            }
        }
    }

    fn keyed(&mut self, name: &str) -> Element {
        self.ids += 1;
        let mut element = Element::leaf(name, "");
        element.set("id", self.ids);
        element.set("local", self.ids);
        element.set("xid", format!("x{}", self.ids));
        if !self.targets.is_empty() && one_in(self.random, 4) {
            element.set("ref", format!("0{}", pick(self.random, &self.targets)));
        }
        if self.ids > 1 && one_in(self.random, 6) {
            element.set("xref", format!("x{}", self.random.usize(1..self.ids)));
        }
        if self.is_padded && one_in(self.random, 2) {
            element.set("pad", "p".repeat(PAD_BYTES));
        }
        element
    }

    /// Changes something in `parent` or below it. It may stay valid.
    fn slip(&mut self, parent: &mut Element) {
        let (count, id) = (parent.children.len(), self.random.usize(1..self.ids + 3));
        if count == 0 {
            return parent.children.push(Element::leaf("stray", ""));
        }
        let (at, other) = (self.random.usize(0..count), self.random.usize(0..count));
        let child = &mut parent.children[at];
        if child.name.starts_with('g') && !one_in(self.random, 4) {
            return self.slip(child);
        }
        match self.random.u32(0..14) {
            0 => _ = parent.children.remove(at),
            1 => parent.children.swap(at, other),
            2 => parent.children.insert(at, Element::leaf("stray", "")),
            3 => parent.children.insert(other, parent.children[at].clone()),
            4 => child.set("id", id),
            5 => child.set("ref", id),
            6 => child.set("xid", format!("x{id}")),
            7 => child.set("xref", format!("x{id}")),
            8 => child.set("local", id),
            9 => child.attributes.retain(|&(name, _)| name != "id"),
            _ if child.name.starts_with('e') => child.children = vec![Element::leaf("v", "bad")],
            _ => child.text = "bad".to_owned(),
        }
    }
}

/// Writes `schema.xsd` and `in.xml`, and gives the number of records.
fn write_case(random: &mut Rng, work: &Work) -> (Schema, usize) {
    // libxml2 takes a few models of nested repeats for ambiguous.
    let compiles = |schema: &Schema| {
        work.write("schema.xsd", &schema.xsd).shell("echo '<r/>' | xmllint --noout --schema schema.xsd -").code != 5
    };
    let schema = std::iter::repeat_with(|| Schema::new(random)).find(compiles).unwrap();
    let is_padded = one_in(random, 2);
    let (mut author, mut root) = (Author { random, is_padded, ids: 0, targets: Vec::new() }, Element::leaf("r", ""));
    author.follow(&schema.content, &mut root.children);
    (0..pick(author.random, &[0, 1, 1, 1, 2, 3])).for_each(|_| author.slip(&mut root));
    let (mut records, mut xml) = (0, String::new());
    root.write(&mut records, &mut xml);
    work.write("in.xml", xml);
    (schema, records)
}

fn anywhere(names: &[String]) -> String {
    names.iter().map(|name| format!("//{name}")).collect::<Vec<_>>().join(" | ")
}

#[test]
fn a_verdict_is_that_of_xmllint_however_the_file_is_cut() {
    let case = |random: &mut Rng, work: &Work| {
        let (schema, _) = write_case(random, work);
        let complaint = complaint(work, "in.xml");
        let mut cuts = vec![String::new(), "--record /r".to_owned(), "--record '/r/*'".to_owned()];
        cuts.push(format!("--record '{}'", anywhere(&schema.records)));
        cuts.push(format!("--record '{}'", anywhere(&schema.records[..1])));
        for cut in cuts {
            let run = work.run(&format!("check in.xml --xsd schema.xsd --allow-empty {cut}"));
            assert_eq!(run.code, i32::from(complaint.is_some()), "{cut}: {complaint:?}\n{}{}", run.stdout, run.stderr);
        }
        if complaint.is_some() { "invalid" } else { "valid" }
    };
    for_each_seed(0..25, case, &["invalid", "valid"]);
}

/// Totals on the root and on each group, and at times a rule that needs more than its own record.
fn rules(random: &mut Rng, schema: &Schema) -> String {
    let mut rules = format!("record: '{}'\nrules:\n", anywhere(&schema.records));
    for context in schema.groups.iter().map(|group| format!("//{group}")).chain(["/r".to_owned()]) {
        _ = writeln!(rules, "- {{context: '{context}', field: '@count', equals: 'count(.//*[@no])', restate: true}}");
    }
    rules
        + pick(
            random,
            &[
                "",
                "- {field: v, range: {max: 90}}",
                "- {field: v, unique: true}",
                "- {assert: 'not(../@local = @local)'}",
                "- {assert: 'count(preceding-sibling::*[@no]) < 6'}",
            ],
        )
}

#[test]
fn what_passes_the_gate_is_valid_and_no_record_is_lost() {
    let case = |random: &mut Rng, work: &Work| {
        let (schema, records) = write_case(random, work);
        let checks = if one_in(random, 2) {
            work.write("rules.yaml", rules(random, &schema));
            "--xsd schema.xsd --rules rules.yaml".to_owned()
        } else {
            format!("--xsd schema.xsd --record '{}'", anywhere(&schema.records))
        };
        let (run, files) =
            with_any_jobs(work, &format!("check in.xml {checks} --valid out/ok.xml --rejects out/no.xml"));
        let numbers = |name: &str| match files.contains_key(name) {
            true => values(&work.read(&format!("out/{name}")), "no"),
            false => Vec::new(),
        };
        let (accepted, rejected) = (numbers("ok.xml"), numbers("no.xml"));
        let [read, valid, rejects, skipped] = run.counts()[0];
        assert_eq!((read, skipped), (valid + rejects, 0));
        assert_eq!(valid, accepted.len() as u64);
        let mut all: Vec<usize> = accepted.iter().chain(&rejected).map(|number| number.parse().unwrap()).collect();
        all.sort_unstable();
        assert_eq!(all, (0..records).collect::<Vec<_>>(), "each record is in one output");
        if rejects > 0 {
            let text = work.read("out/no.xml");
            let written =
                Document::parse(&text).unwrap().root_element().children().filter(|node| node.is_element()).count();
            assert_eq!(written as u64, rejects);
        }
        if accepted.is_empty() {
            assert_eq!(run.code, 1);
            return "all rejected";
        }
        assert_valid(work, "out/ok.xml", &checks);
        assert_eq!(run.code == 0, work.read("out/ok.xml") == work.read("in.xml"));
        if rejects > 0 { "partly rejected" } else { "whole" }
    };
    for_each_seed(0..25, case, &["partly rejected", "all rejected", "whole"]);
}

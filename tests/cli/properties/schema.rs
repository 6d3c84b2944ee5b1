//! Random schemas: headers, records and groups of them, in sequences and choices, with limits and keys.
//!
//! Each name is used once, so no content model is ambiguous. Counts do not nest, since xmllint misjudges that.

use fastrand::Rng;

use super::{one_in, pick};

pub const UNBOUNDED: usize = usize::MAX;

pub struct Particle {
    pub min: usize,
    pub max: usize,
    pub term: Term,
}

pub enum Term {
    /// An integer outside the records.
    Header(String),
    Record(String),
    Group(String, Box<Particle>),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

pub struct Schema {
    pub content: Particle,
    pub records: Vec<String>,
    /// Those that can hold records.
    pub groups: Vec<String>,
    pub xsd: String,
}

impl Schema {
    pub fn new(random: &mut Rng) -> Self {
        loop {
            let mut maker = Maker { random, names: 0, records: Vec::new(), groups: Vec::new() };
            let content = maker.compositor(0, false);
            let Maker { records, groups, .. } = maker;
            if records.is_empty() {
                continue;
            }
            let all = |names: &[String]| names.iter().map(|name| format!(".//{name}")).collect::<Vec<_>>().join("|");
            let mut keys = String::new();
            if !one_in(random, 4) {
                let holders = if groups.is_empty() || one_in(random, 2) {
                    records.clone()
                } else {
                    [&records[..], &groups].concat()
                };
                keys += &constraint(pick(random, &["key", "unique"]), "name='ids'", &all(&holders), "@id");
                keys += &constraint("keyref", "name='refs' refer='ids'", &all(&holders), "@ref");
            }
            let xsd = format!(
                "<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{TYPES}\n{}</xs:schema>",
                holder("r", "", &content.xsd(&records), &keys)
            );
            return Self { content, records, groups, xsd };
        }
    }
}

const TYPES: &str = "
<xs:attributeGroup name='common'>
  <xs:attribute name='no'/><xs:attribute name='pad'/>
  <xs:attribute name='id' type='xs:int'/><xs:attribute name='ref' type='xs:int'/>
  <xs:attribute name='xid' type='xs:ID'/><xs:attribute name='xref' type='xs:IDREF'/>
  <xs:attribute name='local' type='xs:int'/><xs:attribute name='count' type='xs:int'/>
</xs:attributeGroup>
<xs:complexType name='record'>
  <xs:sequence><xs:element name='v' type='xs:int'/></xs:sequence><xs:attributeGroup ref='common'/>
</xs:complexType>";

fn holder(name: &str, occurs: &str, content: &str, keys: &str) -> String {
    format!(
        "<xs:element name='{name}'{occurs}><xs:complexType>\n{content}<xs:attributeGroup ref='common'/></xs:complexType>{keys}</xs:element>\n"
    )
}

fn constraint(kind: &str, names: &str, selector: &str, field: &str) -> String {
    format!("<xs:{kind} {names}><xs:selector xpath='{selector}'/><xs:field xpath='{field}'/></xs:{kind}>\n")
}

struct Maker<'a> {
    random: &'a mut Rng,
    names: usize,
    records: Vec<String>,
    groups: Vec<String>,
}

impl Maker<'_> {
    fn compositor(&mut self, depth: usize, is_repeated: bool) -> Particle {
        let (min, max) = pick(self.random, &[(1, 1), (1, 1), (0, 1), (1, UNBOUNDED), (0, UNBOUNDED)]);
        let members = (0..self.random.usize(1..4)).map(|_| self.particle(depth + 1, is_repeated || max > 1)).collect();
        Particle {
            min,
            max,
            term: if one_in(self.random, 3) { Term::Choice(members) } else { Term::Sequence(members) },
        }
    }

    fn particle(&mut self, depth: usize, is_repeated: bool) -> Particle {
        let occurrences = [(1, 1), (0, 1), (1, UNBOUNDED), (0, UNBOUNDED), (1, 3), (2, UNBOUNDED), (2, 5)];
        let (min, max) = pick(self.random, &occurrences[..if is_repeated { 4 } else { 7 }]);
        self.names += 1;
        let number = self.names;
        let term = match self.random.u32(0..if depth < 4 { 10 } else { 6 }) {
            0..2 => Term::Header(format!("h{number}")),
            2..6 => {
                self.records.push(format!("e{number}"));
                Term::Record(format!("e{number}"))
            }
            6..9 => {
                let (records_before, content) = (self.records.len(), self.compositor(depth, false));
                self.groups.extend((self.records.len() > records_before).then(|| format!("g{number}")));
                Term::Group(format!("g{number}"), Box::new(content))
            }
            _ => return self.compositor(depth, is_repeated),
        };
        Particle { min, max, term }
    }
}

impl Particle {
    fn xsd(&self, records: &[String]) -> String {
        let max = if self.max == UNBOUNDED { "unbounded".to_owned() } else { self.max.to_string() };
        let occurs = format!(" minOccurs='{}' maxOccurs='{max}'", self.min);
        let all = |members: &[Self]| members.iter().map(|member| member.xsd(records)).collect::<String>();
        match &self.term {
            Term::Header(name) => format!("<xs:element name='{name}' type='xs:int'{occurs}/>\n"),
            Term::Record(name) => format!("<xs:element name='{name}' type='record'{occurs}/>\n"),
            Term::Group(name, content) => {
                let local = constraint("unique", &format!("name='{name}'"), &records.join("|"), "@local");
                holder(name, &occurs, &content.xsd(records), &local)
            }
            Term::Sequence(members) => format!("<xs:sequence{occurs}>\n{}</xs:sequence>\n", all(members)),
            Term::Choice(members) => format!("<xs:choice{occurs}>\n{}</xs:choice>\n", all(members)),
        }
    }
}

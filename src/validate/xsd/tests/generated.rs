//! Generated schemas and documents, validated by us, whole and in pieces, and by libxml2 alone.

use std::collections::BTreeSet;

use ::libxml::parser::Parser;
use ::libxml::schemas::{SchemaParserContext, SchemaValidationContext};
use proptest::prelude::Rng as _;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{check_in_pieces, check_whole, load_files, load_files_as, schema_text};
use crate::model::{Tree, XsdVersion};

const UNBOUNDED: usize = 99;
/// One content in this many gets a mistake.
const CARE: usize = 4;

struct Particle {
    min: usize,
    max: usize,
    term: Term,
}

enum Term {
    /// Without content it holds a number.
    Element(char, Option<Box<Particle>>),
    Sequence(Vec<Particle>),
    Choice(Vec<Particle>),
}

#[derive(Clone)]
struct Child {
    name: char,
    xml: String,
    is_valid: bool,
}

struct Generator {
    random: TestRng,
    names: std::ops::RangeFrom<char>,
}

impl Generator {
    fn below(&mut self, end: usize) -> usize {
        self.random.next_u32() as usize % end
    }

    fn particle(&mut self, depth: usize, is_group: bool) -> Particle {
        let (min, max) =
            [(1, 1), (1, 1), (1, 1), (0, 1), (0, UNBOUNDED), (1, UNBOUNDED), (0, 2), (1, 3), (2, 2), (2, UNBOUNDED)]
                [self.below(10)];
        let term = if is_group || (depth > 0 && self.below(2) == 0) {
            let members = (0..=self.below(3)).map(|_| self.particle(depth.saturating_sub(1), false)).collect();
            if self.below(2) == 0 { Term::Sequence(members) } else { Term::Choice(members) }
        } else {
            let content = (depth > 0 && self.below(2) == 0).then(|| Box::new(self.particle(depth - 1, true)));
            Term::Element(self.names.next().unwrap(), content)
        };
        Particle { min, max, term }
    }

    fn children(&mut self, particle: &Particle, children: &mut Vec<Child>) {
        for _ in 0..(particle.min + self.below(3)).min(particle.max) {
            match &particle.term {
                Term::Element(name, content) => children.push(self.element(*name, content.as_deref())),
                Term::Sequence(members) => members.iter().for_each(|member| self.children(member, children)),
                Term::Choice(members) => {
                    let chosen = self.below(members.len());
                    self.children(&members[chosen], children);
                }
            }
        }
    }

    fn element(&mut self, name: char, content: Option<&Particle>) -> Child {
        let Some(content) = content else {
            let is_valid = self.below(20 * CARE) > 0;
            let value =
                if is_valid { format!("{}{}", "0".repeat(self.below(2)), self.below(6)) } else { "x".to_owned() };
            return Child { name, xml: format!("<{name}>{value}</{name}>"), is_valid };
        };
        let mut children = Vec::new();
        self.children(content, &mut children);
        while !children.is_empty() && self.below(CARE) == 0 {
            let (one, other) = (self.below(children.len()), self.below(children.len()));
            match self.below(3) {
                0 => _ = children.remove(one),
                1 => children.insert(one, children[other].clone()),
                _ => children.swap(one, other),
            }
        }
        let fits = content.ends(&children, BTreeSet::from([0])).contains(&children.len());
        let xml = format!("<{name}>{}</{name}>", children.iter().map(|child| &*child.xml).collect::<String>());
        Child { name, xml, is_valid: fits && children.iter().all(|child| child.is_valid) }
    }

    /// A unique and a keyref over two of the elements that hold numbers, in every other schema.
    fn constraints(&mut self, content: &Particle) -> String {
        let numbers = content.numbers();
        let [key, reference] = [(); 2].map(|()| numbers[self.below(numbers.len())]);
        let selecting = |name| format!("<xs:selector xpath='.//{name}'/><xs:field xpath='.'/>");
        let (key, reference) = (selecting(key), selecting(reference));
        format!("<xs:unique name='K'>{key}</xs:unique><xs:keyref name='F' refer='K'>{reference}</xs:keyref>")
            .repeat(self.below(2))
    }
}

impl Particle {
    fn xsd(&self) -> String {
        let max = if self.max == UNBOUNDED { "unbounded".to_owned() } else { self.max.to_string() };
        let occurs = format!("minOccurs='{}' maxOccurs='{max}'", self.min);
        let group = |tag, members: &[Self]| {
            format!("<xs:{tag} {occurs}>{}</xs:{tag}>", members.iter().map(Self::xsd).collect::<String>())
        };
        match &self.term {
            Term::Element(name, None) => format!("<xs:element name='{name}' type='xs:int' {occurs}/>"),
            Term::Element(name, Some(content)) => {
                format!(
                    "<xs:element name='{name}' {occurs}><xs:complexType>{}</xs:complexType></xs:element>",
                    content.xsd()
                )
            }
            Term::Sequence(members) => group("sequence", members),
            Term::Choice(members) => group("choice", members),
        }
    }

    fn has_nested_counts(&self, is_repeated: bool) -> bool {
        let is_counted = self.min > 1 || (2..UNBOUNDED).contains(&self.max);
        match &self.term {
            Term::Element(_, content) => {
                (is_counted && is_repeated) || content.as_ref().is_some_and(|content| content.has_nested_counts(false))
            }
            Term::Sequence(members) | Term::Choice(members) => {
                is_counted || members.iter().any(|member| member.has_nested_counts(is_repeated || self.max > 1))
            }
        }
    }

    fn numbers(&self) -> Vec<char> {
        match &self.term {
            Term::Element(name, content) => content.as_ref().map_or(vec![*name], |content| content.numbers()),
            Term::Sequence(members) | Term::Choice(members) => members.iter().flat_map(Self::numbers).collect(),
        }
    }

    /// The standard's own definition: every place where a match can end that starts at one of `places`.
    fn ends(&self, children: &[Child], mut places: BTreeSet<usize>) -> BTreeSet<usize> {
        let mut ends = BTreeSet::new();
        for repeats in 0.. {
            if repeats >= self.min {
                places.retain(|&place| ends.insert(place));
            }
            if places.is_empty() || (repeats == self.max && self.max != UNBOUNDED) {
                break;
            }
            places = match &self.term {
                Term::Element(name, _) => places
                    .iter()
                    .filter(|&&at| children.get(at).is_some_and(|child| child.name == *name))
                    .map(|at| at + 1)
                    .collect(),
                Term::Sequence(members) => members.iter().fold(places, |places, member| member.ends(children, places)),
                Term::Choice(members) => {
                    members.iter().flat_map(|member| member.ends(children, places.clone())).collect()
                }
            };
        }
        ends
    }
}

/// libxml2 alone is not asked about nested counts: on some it never ends. There the standard's definition decides.
/// Read as XSD 1.1, where libxml2 has no part, a schema must give the same findings.
#[test]
fn verdicts_equal_those_of_libxml2_and_of_the_standard() {
    let mut generator = Generator { random: TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]), names: '一'.. };
    let mut verdicts = [0, 0];
    for round in 0..300 {
        let content = generator.particle(1 + round % 3, true);
        let is_tame = !content.has_nested_counts(false);
        let constraints = if is_tame { generator.constraints(&content) } else { String::new() };
        let root = format!(
            "<xs:element name='r'><xs:complexType>{}</xs:complexType>{constraints}</xs:element>",
            content.xsd()
        );
        let xsd = schema_text("", &root);
        let schemas = load_files(&[("a.xsd", xsd.clone())], 1).unwrap();
        let as_1_1 = load_files_as(Some(XsdVersion::V1_1), &[("a.xsd", xsd.clone())], 1).unwrap();
        let compile = || SchemaValidationContext::from_parser(&mut SchemaParserContext::try_from_buffer(&xsd).unwrap());
        let mut plain = is_tame.then(|| compile().unwrap());
        for _ in 0..10 {
            let Child { xml, is_valid, .. } = generator.element('r', Some(&content));
            let (tree, parsed) = (Tree::parse(&xml), Parser::default().parse_string(&xml).unwrap());
            let expected = plain.as_mut().map_or(is_valid, |plain| plain.validate_document(&parsed).is_ok());
            let whole = check_whole(&schemas, &tree);
            let in_pieces = check_in_pieces(&schemas, &tree, 1 + generator.below(2), 1 + generator.below(5)).unwrap();
            assert_eq!(
                [whole.is_empty(), in_pieces.is_empty()],
                [expected; 2],
                "{root}\n{xml}\n{whole:?}\n{in_pieces:?}"
            );
            assert_eq!(check_whole(&as_1_1, &tree), whole, "{root}\n{xml}");
            assert_eq!(check_in_pieces(&as_1_1, &tree, 2, 3).unwrap().is_empty(), expected, "{root}\n{xml}");
            assert!(expected == is_valid || (is_valid && !constraints.is_empty()), "{root}\n{xml}");
            verdicts[usize::from(expected)] += 1;
        }
    }
    assert!(verdicts.iter().all(|&count| count > 500), "{verdicts:?}");
}

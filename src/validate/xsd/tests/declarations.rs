//! What templates and rule paths ask of the model.

use super::{content, element, load, name};
use crate::model::ValueKind;
use crate::validate::xsd::{Child, Declaration, Schemas, Slot};

fn root(schemas: &Schemas) -> Declaration<'_> {
    schemas.for_root(name("r"), &[], None).unwrap().root(name("r")).unwrap()
}

#[test]
fn order_and_need_are_read_off_the_content_model() {
    let schemas = load(&element("r", &content("(a,(b,c)?,(d|e)?,(f,g?)+)")));
    let letters = |holds: &dyn Fn(char) -> bool| "abcdefg".chars().filter(|&letter| holds(letter)).collect::<String>();
    assert_eq!(letters(&|letter| root(&schemas).always_needs(name(letter))), "af");
    assert_eq!(letters(&|letter| root(&schemas).never_needs(name(letter))), "deg");
    assert_eq!(letters(&|letter| root(&schemas).may_follow(name('d'), name(letter))), "fg");
    assert_eq!(letters(&|letter| root(&schemas).may_follow(name('g'), name(letter))), "fg");
}

/// A capital is a child with a value. A small letter is blank, and costs the digit after it, if there is one.
#[test]
fn the_cheapest_blanks_that_make_the_content_valid_are_kept() {
    for (model, made, written) in [
        ("(a,b?,c)", "a b C", "a C"),
        ("(a,b)?", "A b", "A b"),
        ("(a,b)?", "a b", ""),
        ("(a|b|c)", "a2 b1 c1", "b1"),
        ("(a|b)", "a B", "B"),
        ("(a{2,3})", "a A a a", "a A"),
        ("(a,b,c?)", "b c", "b"),
        ("((a|b),c,d?)", "A B c d", "A B c"),
        ("(a&b&c?)", "c b A", "b A"),
        ("(a&b)?", "a b", ""),
    ] {
        let slot = |slot: &str| Slot {
            name: name(slot[..1].to_lowercase()),
            blank: slot.starts_with(char::is_lowercase),
            cost: slot[1..].parse().unwrap_or(0),
        };
        let slots: Vec<Slot> = made.split(' ').map(slot).collect();
        let kept = root(&load(&element("r", &content(model)))).blanks_to_keep(&slots);
        let kept: Vec<&str> = made.split(' ').zip(kept).filter_map(|(slot, is_kept)| is_kept.then_some(slot)).collect();
        assert_eq!(kept.join(" "), written, "{model} on {made}");
    }
}

#[test]
fn children_and_attributes_come_through_inheritance_and_substitution() {
    let schemas = load(
        "<xs:element name='head' type='xs:decimal' abstract='true'/>
         <xs:element name='member' substitutionGroup='head' nillable='true'/>
         <xs:complexType name='Base'><xs:sequence><xs:element ref='head'/></xs:sequence>
           <xs:attribute name='on' type='xs:date' use='required'/></xs:complexType>
         <xs:complexType name='More'><xs:complexContent><xs:extension base='Base'><xs:sequence>
           <xs:element name='extra'/><xs:any processContents='lax'/></xs:sequence><xs:anyAttribute/>
         </xs:extension></xs:complexContent></xs:complexType>
         <xs:element name='r' type='Base'/>",
    );
    let names = |parent: Declaration<'_>| parent.children().map(|child| child.name().to_string()).collect::<Vec<_>>();
    let (base, more) = (root(&schemas), root(&schemas).with_type(name("More")).unwrap());
    assert_eq!(base.variants().map(names).collect::<Vec<_>>(), [vec!["member"], vec!["member", "extra"]]);
    let Child::Declared(member) = base.child(name("member")) else { panic!("member is a substitute") };
    assert!(member.is_nillable() && member.has_simple_content());
    assert!(matches!([base, more].map(|parent| parent.child(name("other"))), [Child::Forbidden, Child::Wildcard]));
    let on = more.attribute(name("on")).unwrap();
    assert_eq!((on.required, on.kind, more.attributes().count()), (true, ValueKind::Date, 1));
    assert_eq!(
        [base, more].map(|parent| parent.has_wildcard() && parent.attribute_wildcard_takes(name("x"))),
        [false, true]
    );
}

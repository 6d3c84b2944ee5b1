//! The order of children that come in slices.

use super::{XSI, check_in_pieces, content, element, load, name};
use crate::model::{Name, Origin, OutOfReach, Tree, ValidationResults};
use crate::validate::xsd::{ChildSequence, Run, Validator};

/// Slices are parted by `/`, and a run is a letter with a count. All but `h` and `t` are records.
fn misplaced(model: &str, children: &str) -> Vec<String> {
    let (schemas, tree) = (load(&element("r", &content(model))), Tree::parse("<r/>"));
    let schema = schemas.for_root(name("r"), &[], None).unwrap();
    let (mut stub, mut validator) =
        (ChildSequence::open(schema, &tree, tree.root_element().unwrap()), Validator::new(schema));
    let mut found = Vec::new();
    for (at, slice) in children.split('/').enumerate() {
        let run = |run: &str| Run {
            name: name(&run[..1]),
            count: run[1..].parse().unwrap_or(1),
            droppable: !run.starts_with(['h', 't']),
        };
        let runs: Vec<Run> = slice.split_whitespace().map(run).collect();
        let violations = stub.feed(&mut validator, &runs, at == children.matches('/').count());
        found.extend(
            violations
                .iter()
                .map(|violation| format!("{:?} {} {:?}", violation.kind, violation.run, violation.index_in_run)),
        );
    }
    found
}

#[test]
fn the_repair_takes_the_fewest_edits_and_drops_later_records() {
    for (model, children, expected) in [
        ("(h,o+)", "h o4000000000 / o7", &[][..]),
        ("(h,o{1,999999})", "h o999998 / o", &[]),
        ("(h,o{1,999999})", "h o999998 / o3", &["Unexpected 0 1..3"]),
        ("(h,o+)", "h o2 m o", &["Unexpected 2 0..1"]),
        ("(h,o+)", "o150000 / o", &["MissingBefore 0 0..1"]),
        ("(h,o+)", "o / o", &["MissingBefore 0 0..1"]),
        ("(h,o+,t)", "h o9", &["MissingAtEnd 2 0..0"]),
        ("(h,o+,t?)", "h o t o500", &["Unexpected 2 0..1"]),
        ("(o{1,5})", "o6", &["Unexpected 0 5..6"]),
        ("(d,c)+", "d / c d / c", &[]),
        ("(d,c)+", "d c2 d c", &["Unexpected 1 1..2"]),
        ("(d,c)+", "d c d", &["Unexpected 2 0..1"]),
        ("(d,c)+", "d2 / c", &["Unexpected 0 1..2"]),
        ("(d+|c+)", "d c500 d", &["Unexpected 1 0..500"]),
        ("(d+|c+)", "c / d2", &["Unexpected 0 0..2"]),
        ("(o{5000,6000})", "o4000 / o1000", &[]),
        ("(o{5000,6000})", "o4999", &["MissingAtEnd 1 0..0"]),
    ] {
        assert_eq!(misplaced(model, children), expected, "{model} on {children}");
    }
}

#[test]
fn a_stub_with_a_value_or_with_nil_is_out_of_reach() {
    let schemas = load("<xs:element name='v' type='xs:string'/><xs:element name='n' nillable='true'/>");
    for xml in ["<v><a/></v>".to_owned(), format!("<n {XSI} xsi:nil='true'><a/></n>")] {
        assert_eq!(check_in_pieces(&schemas, &Tree::parse(&xml), 1, 1), Err(OutOfReach));
    }
}

#[test]
fn a_key_in_the_content_of_a_stub_needs_that_content() {
    let group = element(
        "g",
        "<xs:sequence><xs:element name='id' type='xs:int'/><xs:element name='o' maxOccurs='9'/></xs:sequence>",
    );
    let schemas = load(&format!(
        "<xs:element name='r'><xs:complexType><xs:sequence>{group}</xs:sequence></xs:complexType>
           <xs:key name='K'><xs:selector xpath='g'/><xs:field xpath='id'/></xs:key></xs:element>"
    ));
    let schema = schemas.for_root(name("r"), &[], None).unwrap();
    for (placeholder, expected) in [(name("o"), Ok(1)), (Name::NONE, Err(OutOfReach))] {
        let (mut tree, mut results) = (Tree::default(), ValidationResults::default());
        let [root, group, _] = ["r", "g", "id"].map(|local| tree.open(name(local), Origin::UNKNOWN));
        tree.add_text("7", Origin::UNKNOWN);
        tree.close();
        tree.add_placeholder(placeholder, 0..5);
        tree.mark_stub(root, 1);
        tree.mark_stub(group, 2);
        assert_eq!([root, group].map(|node| schema.must_stay_whole(&tree, node)), [false, true]);
        let checked = Validator::new(schema).check_stub(&tree, group, &mut results);
        assert_eq!(checked.map(|()| results.keys.len()), expected);
    }
}

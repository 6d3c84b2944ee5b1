//! Trees with placeholders, and the totals that are added up across them.

use super::*;
use crate::model::{Name, NodeId, NodeKind, Origin};

/// Amount and date of each record, by group.
const GROUPS: [&[(&str, &str)]; 2] =
    [&[("1.50", "2026-03-01"), ("2.25", "2026-01-15")], &[("10", "2026-02-01"), ("", "")]];

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Whole,
    Envelope,
    /// The stubs of this group, and its record of this index.
    Batch(usize, usize),
}

/// `<B><N>4</N><G c="0"><Tx><Amt/><On/></Tx>…</G>…</B>`, and the last record that it holds.
fn tree(part: Part) -> (Tree, NodeId) {
    let (mut tree, mut record, name) = (Tree::default(), NodeId::DOCUMENT, |local| Name::new("", "", local));
    let leaf = |tree: &mut Tree, local, text| {
        tree.open(name(local), Origin::UNKNOWN);
        tree.add_text(text, Origin::UNKNOWN);
        tree.close();
    };
    tree.open(name("B"), Origin::UNKNOWN);
    if let Part::Batch(..) = part {
        tree.add_placeholder(Name::NONE, 0..0)
    } else {
        leaf(&mut tree, "N", "4")
    }
    for (group, records) in GROUPS.iter().enumerate().filter(|(own, _)| !matches!(part, Part::Batch(g, _) if g != *own))
    {
        tree.open(name("G"), Origin::UNKNOWN);
        tree.add_value(NodeKind::Attribute, name("c"), &group.to_string(), Origin::UNKNOWN);
        match part {
            Part::Whole => {}
            Part::Envelope => tree.add_placeholder(name("Tx"), 0..2),
            Part::Batch(..) => tree.add_placeholder(Name::NONE, 0..0),
        }
        for (_, (amount, date)) in
            records.iter().enumerate().filter(|(i, _)| [Part::Whole, Part::Batch(group, *i)].contains(&part))
        {
            record = tree.open(name("Tx"), Origin::UNKNOWN);
            leaf(&mut tree, "Amt", amount);
            leaf(&mut tree, "On", date);
            tree.close();
        }
        tree.close();
    }
    tree.close();
    (tree, record)
}

const OUT_OF_REACH: &str = "error: not loaded";

#[test]
fn a_record_reaches_itself_and_the_attributes_above_it() {
    let (tree, record) = tree(Part::Batch(0, 1));
    check(
        |text| run(text, Dialect::Gate, &Env::new(&tree, now()), &Focus::node(record)),
        &[
            ("Amt, ../@c, name(../..), count(.//*), Amt/following-sibling::*", "2.25 0 B 2 2026-01-15"),
            ("count(../Tx)", OUT_OF_REACH),
            ("../Tx[1]", OUT_OF_REACH),
            ("following-sibling::Tx", OUT_OF_REACH),
            ("not(preceding-sibling::*)", OUT_OF_REACH),
            ("Amt/following::*", OUT_OF_REACH),
            ("string(..)", OUT_OF_REACH),
            ("/B/N", OUT_OF_REACH),
            ("//Amt", OUT_OF_REACH),
            (".. castable as xs:decimal", OUT_OF_REACH),
            ("number(..)", OUT_OF_REACH),
            ("deep-equal(.., ..)", OUT_OF_REACH),
            (".. = 'x'", OUT_OF_REACH),
        ],
    );
}

#[test]
fn a_named_placeholder_hides_only_elements_of_its_name() {
    let (tree, _) = tree(Part::Envelope);
    check(
        |text| run(text, Dialect::Gate, &Env::new(&tree, now()), &Focus::node(tree.root_element().unwrap())),
        &[("N, count(G), count(G/Other)", "4 2 0"), ("count(G/Tx)", OUT_OF_REACH), ("G/*", OUT_OF_REACH)],
    );
}

/// The value on the envelope's root, with a partial aggregate from each record's batch.
fn streamed(text: &str) -> Result<String, String> {
    let expression = compiled(text);
    let hook = |index: usize, _| {
        [(0, 0), (0, 1), (1, 0), (1, 1)].into_iter().try_fold(PartialAggregate::default(), |sum, (group, nth)| {
            let (batch, record) = tree(Part::Batch(group, nth));
            Ok(sum.merge(expression.totals()[index].partial(
                &Env::new(&batch, now()),
                batch.root_element().unwrap(),
                record,
            )?))
        })
    };
    let (envelope, _) = tree(Part::Envelope);
    let env = Env::new(&envelope, now()).with_totals(&hook);
    shown(&expression, &env, &Focus::node(envelope.root_element().unwrap())).map_err(|error| error.to_string())
}

#[test]
fn a_streamed_total_is_that_of_the_whole_document() {
    let (whole, _) = tree(Part::Whole);
    let on_whole =
        |text| run(text, Dialect::Gate, &Env::new(&whole, now()), &Focus::node(whole.root_element().unwrap()));
    for (text, expected) in [
        ("N = count(G/Tx)", "true"),
        ("sum(G/Tx/Amt)", "13.75"),
        ("sum(/B/G[@c = 0]/Tx/Amt)", "3.75"),
        ("count(.//*)", "15"),
        ("sum(//Tx[Amt > 2]/(Amt * 2))", "24.50"),
        ("round(avg(//Amt), 2)", "4.58"),
        ("min(//Amt), max(//Amt)", "1.50 10"),
        ("min(G/Tx/On), max(G/Tx/On)", "2026-01-15 2026-03-01"),
        ("exists(//Tx[Amt = 10]), empty(G/Tx/No)", "true true"),
        ("count(G), count(//G//Amt), sum(G/@c)", "2 4 1"),
        ("count(G/Tx/*[1])", "4"),
        ("max(//No), sum(//No)", "0"),
        ("round(sum(//Amt[. > 0]/(. div 3)), 3)", "4.583"),
        ("count(G[not(Other)])", "2"),
    ] {
        assert_eq!((streamed(text).as_deref(), on_whole(text).as_deref()), (Ok(expected), Ok(expected)), "{text}");
    }
}

#[test]
fn what_records_cannot_add_up_is_out_of_reach() {
    check(
        streamed,
        &[
            ("count(G/Tx[1])", OUT_OF_REACH),
            ("count(G/Tx/..)", OUT_OF_REACH),
            ("sum(G/Tx/position())", OUT_OF_REACH),
            ("sum(G/count(Tx))", OUT_OF_REACH),
            ("let $n := 2 return count(G/Tx[Amt > $n])", OUT_OF_REACH),
            ("count(G[Tx]/Tx)", OUT_OF_REACH),
            ("max(G/Tx/*)", OUT_OF_REACH),
            ("count(G/Tx/root())", OUT_OF_REACH),
            ("sum(G/Tx/On)", "error: \"2026-03-01\" is not a number"),
        ],
    );
}

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::model::{Context, NodeId, OutOfReach, Surroundings, Tree, ValidationResults};
use crate::validate::rules::testing::{load, with_records, words};
use crate::validate::rules::{PartialAggregates, RuleViolation, Rules, Runner};
use crate::xpath::Now;

const PAYMENTS: &str = "
record: p
rules:
  - {context: /r, field: h/n, equals: count(g/p), restate: true}
  - {context: h, field: s, equals: sum(/r/g/p/a), restate: true}
  - {context: g, field: '@s', equals: sum(p/a), restate: true}
  - {context: g, assert: 'not(max(p/a) > 90) and count(p) * 2 <= count(//p)', severity: warning}
";

/// The violations of the records' partial aggregates, and the partial aggregates, from batches of two records.
fn stream(
    runner: &mut Runner<'_>,
    whole: &Tree,
    records: &[NodeId],
) -> Result<(Vec<String>, PartialAggregates), OutOfReach> {
    let (mut violations, mut partials) = (Vec::new(), PartialAggregates::default());
    for records in records.chunks(2) {
        let (mut batch, mut context) = (Tree::default(), Context::new(Surroundings::Ancestors));
        for &record in records {
            context.enter(&mut batch, whole, record);
            batch.copy_subtree(whole, record);
        }
        let (mut results, mut more, mut on_batch) =
            (ValidationResults::default(), PartialAggregates::default(), runner.on(&batch));
        for record in batch.subtree(NodeId::DOCUMENT).filter(|&node| batch.record(node).is_some()) {
            on_batch.add_partials(record, &mut more, &mut results)?;
        }
        violations.extend(results.violations.iter().map(|violation| words(&batch, violation)));
        partials.append(&more);
    }
    Ok((violations, partials))
}

/// The document without the records that are not `kept`, and with the others as placeholders or inline.
fn copied(whole: &Tree, kept: &dyn Fn(u32) -> bool, as_placeholders: bool) -> Tree {
    fn copy(to: &mut Tree, whole: &Tree, parent: NodeId, kept: &dyn Fn(u32) -> bool, as_placeholders: bool) {
        for child in whole.children(parent) {
            match whole.record(child) {
                Some(record) if !kept(record) => {}
                Some(record) if as_placeholders => to.add_placeholder(whole.name(child), record..record + 1),
                None if whole.stub(child).is_some() => {
                    to.copy_start_tag(whole, child);
                    copy(to, whole, child, kept, as_placeholders);
                    to.close();
                }
                _ => to.copy_subtree(whole, child),
            }
        }
    }
    let mut tree = Tree::default();
    copy(&mut tree, whole, NodeId::DOCUMENT, kept, as_placeholders);
    tree
}

fn verdicts(runner: &mut Runner<'_>, tree: &Tree, partials: &PartialAggregates) -> Result<Vec<String>, OutOfReach> {
    let told = |RuleViolation { violation, is_undecided, restated, .. }| {
        let restated = restated.map(|text| format!(" => {text}")).unwrap_or_default();
        format!("{}{}{restated}", if is_undecided { "unjudged: " } else { "" }, words(tree, &violation))
    };
    Ok(runner
        .check_envelope(crate::validate::rules::Division::Records, tree, partials, &mut ValidationResults::default())?
        .into_iter()
        .map(told)
        .collect())
}

/// The violations of the partial aggregates, then the verdicts on the envelope with the records that are `kept`.
fn streamed(rules: &Rules, xml: &str, kept: &dyn Fn(u32) -> bool) -> Result<Vec<String>, OutOfReach> {
    let ((whole, records), mut runner) = (with_records(rules, xml), Runner::new(rules, Now::default()));
    let (violations, partials) = stream(&mut runner, &whole, &records)?;
    Ok([violations, verdicts(&mut runner, &copied(&whole, kept, true), &partials)?].concat())
}

#[test]
fn totals_hold_on_the_input_and_are_restated_for_the_survivors() {
    let xml = "<r><h><n>4</n><s>5.80</s></h><g s='0.30'><p><a>0.1</a></p><p><a>0.2</a></p></g>\
               <g s='5.5'><p><a>2.5</a></p><p><a>3</a></p></g></r>";
    let rules = load(PAYMENTS).unwrap();
    assert_eq!(streamed(&rules, xml, &|_| true).unwrap(), [""; 0]);
    assert_eq!(
        streamed(&rules, xml, &|record| record % 3 != 0).unwrap(),
        [
            r#"n is "4"; expected "2", the value of count(g/p) => 2"#,
            r#"s is "5.80"; expected "2.7", the value of sum(/r/g/p/a) => 2.70"#,
            r#"s is "0.30"; expected "0.2", the value of sum(p/a) => 0.20"#,
            r#"s is "5.5"; expected "2.5", the value of sum(p/a) => 2.5"#
        ]
    );
}

#[test]
fn a_share_that_fails_is_a_violation_of_its_record_and_leaves_the_total_unjudged() {
    let rules = load("record: p\nrules: [{context: r, field: '@s', equals: sum(p), when: not(@draft)}]").unwrap();
    let (xml, violation) =
        ("<r s='1'><p>n/a</p><p>1</p></r>", r#"p is "n/a", which is not a number; it is needed for sum(p)"#);
    let is_undecided = "unjudged: cannot work out sum(p): what one of the records adds to it is not known";
    assert_eq!(streamed(&rules, xml, &|_| true).unwrap(), [violation, is_undecided]);
    assert_eq!(streamed(&rules, xml, &|record| record == 1).unwrap(), [violation]);
    assert_eq!(streamed(&rules, "<r s='1' draft=''><p>n/a</p></r>", &|_| true).unwrap(), [""; 0]);
    let inline =
        verdicts(&mut Runner::new(&rules, Now::default()), &with_records(&rules, xml).0, &PartialAggregates::default());
    assert_eq!(inline.unwrap(), [is_undecided]);
}

#[test]
fn a_record_without_a_tree_has_an_unknown_share() {
    let rules = load("record: p\nrules: [{context: r, assert: count(p) = 1}]").unwrap();
    let ((whole, records), mut runner) =
        (with_records(&rules, "<r><p/><p/><p/></r>"), Runner::new(&rules, Now::default()));
    let mut partials = PartialAggregates::default();
    partials.push_none();
    partials.append(&stream(&mut runner, &whole, &records[1..2]).unwrap().1);
    partials.push_none();
    let mut is_validated = |only: u32| {
        verdicts(&mut runner, &copied(&whole, &|record| record == only, true), &partials).unwrap().is_empty()
    };
    assert_eq!([is_validated(0), is_validated(1), is_validated(2)], [false, true, false]);
}

#[test]
fn what_shares_cannot_tell_is_out_of_reach() {
    let xml = "<g><g><p>1</p></g><p>2</p></g>";
    for rule in [
        "context: g, assert: sum(.//p) > 0",
        "context: /g, assert: 'p[1] = 2'",
        "context: /g, field: g, assert: sum(p) = 1",
    ] {
        let rules = load(&format!("record: p\nrules: [{{{rule}}}]")).unwrap();
        assert_eq!(streamed(&rules, xml, &|_| true), Err(OutOfReach), "{rule}");
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::with_cases(100) })]

    #[test]
    fn shares_give_the_verdicts_of_the_whole_document(
        groups in prop::collection::vec(prop::collection::vec(prop::collection::vec("-?[0-9]{1,2}(\\.[05]{1,3})?|5|[0-9]{18}|", 0..3), 1..5), 1..4),
        survivors: u16,
    ) {
        let payment = |amounts: &Vec<String>| format!("<p>{}</p>", amounts.iter().map(|a| format!("<a>{a}</a>")).collect::<String>());
        let groups: String = groups.iter().map(|group| format!("<g s='0.1'>{}</g>", group.iter().map(payment).collect::<String>())).collect();
        let xml = format!("<r><h><n>03</n><s>1.23</s></h>{groups}</r>");
        let (rules, kept) = (load(PAYMENTS).unwrap(), |record: u32| survivors >> record & 1 == 1);
        let inline = copied(&with_records(&rules, &xml).0, &kept, false);
        let expected = verdicts(&mut Runner::new(&rules, Now::default()), &inline, &PartialAggregates::default());
        prop_assert_eq!(streamed(&rules, &xml, &kept), expected);
    }
}

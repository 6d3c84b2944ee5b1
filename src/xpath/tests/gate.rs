//! Where the dialect of templates and rules differs from the standard.

use super::*;
use crate::model::{Origin, Place};

const ORDER: &str = "<o><p>0.10</p><q>5.70</q><code>7E10</code><id>00731</id><no>n/a</no><blank> </blank>\
    <n>9</n><n>10</n><n/><d>2026-02-01</d><d>2025-12-31</d><long>0.12345678901234567890123456789</long>\
    <big>79228162514264337593543950335</big></o>";

fn gate(text: &str) -> Result<String, String> {
    on_root(ORDER, text, Dialect::Gate)
}

#[test]
fn only_what_a_path_ends_at_outside_its_context_is_read_there() {
    let names = ["Header", "Count"].map(crate::model::Symbol::new);
    let reads =
        |text| Expression::compile(text, &mut StaticContext::new(Dialect::Gate)).unwrap().may_read_outside(&names);
    assert!(
        ["../Header/Count > 1", "string(/r/Header)", "../*", "../Header[. = 1]/Id", "string(/)"].into_iter().all(reads)
    );
    assert!(!["Count", "count(*)", "Id = ../Header/Id", "count(//Order)", "/r/Header/@id"].into_iter().any(reads));
}

#[test]
fn arithmetic_is_exact_and_keeps_its_places() {
    check(
        gate,
        &[
            ("p + q", "5.80"),
            ("0.1 + 0.2 = 0.3", "true"),
            ("p * q", "0.5700"),
            ("5.80 div 2", "2.90"),
            ("1 div 8", "0.125"),
            ("p - 0.1", "0.00"),
            ("-(p - p)", "0.00"),
            ("q mod 2", "1.70"),
            ("q idiv p", "57"),
            ("sum((p, q))", "5.80"),
            ("avg((p, q))", "2.90"),
            ("abs(p - q)", "5.60"),
            ("number(p) + number('0.2')", "0.30"),
            ("id", "00731"),
            ("id + 0", "731"),
            ("round(5, 2)", "5.00"),
            ("round(q, 3)", "5.700"),
            ("round(q)", "6"),
            ("round(2.345, 2)", "2.35"),
            ("round(-0.001, 2)", "0.00"),
            ("round(1250, -2)", "1300"),
            ("floor(-p)", "-1"),
        ],
    );
}

#[test]
fn text_is_ordered_by_its_value_unless_string_asks_for_text() {
    check(
        gate,
        &[
            ("normalize-space(n[1]) < n[2]", "true"),
            ("n[2] > '9'", "true"),
            ("normalize-space(n[1]) < normalize-space(n[2])", "true"),
            ("max(tokenize('9 10'))", "10"),
            ("string(n[1]) < n[2]", "false"),
            ("xs:string(n[1]) < '10'", "false"),
            ("string(p) instance of xs:string", "true"),
            ("string(n[1]) lt string(n[2])", "false"),
            ("string(id) = '731'", "false"),
            ("max((string(n[1]), string(n[2])))", "9"),
            ("big > '9'", "true"),
            ("long < '0.2' and long > '-0'", "true"),
        ],
    );
}

/// Runs an expression on the elements `a` and `b`.
fn on_pair(text: &str) -> Result<String, String> {
    let [a, expression, b] = text.split(" | ").collect::<Vec<_>>()[..] else { panic!("{text} has no three parts") };
    on_root(&format!("<o><a>{a}</a><b>{b}</b></o>"), expression, Dialect::Gate)
}

#[test]
fn times_are_compared_as_instants() {
    check(
        on_pair,
        &[
            ("2027-03-01T23:30:00-05:00 | a > b | 2027-03-02T01:00:00Z", "true"),
            ("2027-03-02T01:00:00Z | a lt b | 2027-03-02T01:00:00.5Z", "true"),
            ("2027-03-02T01:00:00.50Z | a = b, a != b, a eq b | 2027-03-02T02:00:00.5+01:00", "true false true"),
            ("2027-03-02T01:00:00Z | string(a) = b, string(a) > b | 2027-03-02T01:00:00.0Z", "false true"),
            ("2027-03-01 23:30-05 | a > b | 2027-03-02 01:00:00+0000", "true"),
            ("10:00:00+02:00 | a < b, a = '08:00:00Z' | 09:00:00Z", "true true"),
            ("9:30 | a < b | 10:00", "true"),
            ("11:00 PM | a < b | 24:00", "true"),
            // The clock of the tests is an hour ahead of UTC.
            ("2027-03-02T01:30:00 | a < b | 2027-03-02T01:00:00Z", "true"),
            ("2027-03-01T00:30:00+09:00 | a >= b, a >= '2027-03', a < '2028' | 2027-03-01", "true true true"),
            ("31.12.2026 | a < b | 01.01.2027", "true"),
            ("PT9M | a < b | PT1H", "true"),
            ("1.5E3 | a > b, max((a, b)) | 200", "true 1.5E3"),
            ("10:00:00.50-05:00 | max((a, b)), min((a, b)) | 14:00:00Z", "10:00:00.50-05:00 14:00:00Z"),
            ("10:00:00Z | count(distinct-values((a, b))), index-of((a, b), b) | 11:00:00+01:00", "1 1 2"),
            ("10:00:00Z | a = ('1', '2', '3', '4', '5', '6', '7', '11:00:00+01:00') | x", "true"),
        ],
    );
}

#[test]
fn text_that_has_no_order_is_refused_and_words_are_not() {
    check(
        on_pair,
        &[
            ("€9 | a < b | €10", "error: \"€9\" is not written like 1234.5"),
            ("9 | a < b | 10 kg", "error: \"10 kg\" is not written like 1234.5"),
            ("9 boxes | max((a, b)) | 10 boxes", "error: has no order"),
            ("9,50 | upper-case(a) < upper-case(b) | 10,50", "error: has no order"),
            ("€9 | a < b | n/a", "error: has no order"),
            ("03/04/2026 | a < b | 04/03/2026", "error: has no order"),
            ("P1M | a < b | P30D", "error: have no order"),
            ("10:00:00 | a < b | 2027-03-01", "error: have no order"),
            ("n/a | a > b | 5", "error: \"n/a\" is not a number"),
            ("2027-02-30 | a > b | 2027-02-01", "error: \"2027-02-30\" is not a date"),
            ("€9 | string(a) < string(b), max((string(a), string(b))) | €10", "false €9"),
            ("€9 | translate(a, '€', '') < translate(b, '€', '') | €10", "true"),
            ("3M | a < b, a < 'M', min((a, b)) | Acme", "true true 3M"),
            ("B-10 | a < b | B-9", "true"),
        ],
    );
}

#[test]
fn the_standard_compares_untyped_text_by_code_point() {
    let xml = "<o><a>10:00:00+02:00</a><b>08:00:00Z</b><c>€9</c><d>€10</d></o>";
    check(
        |text| on_root(xml, text, Dialect::Standard),
        &[
            ("a > b, a = b, count(distinct-values((a, b)))", "true false 2"),
            ("c > d", "true"),
            ("max((a, b))", "error: not a number"),
        ],
    );
}

#[test]
fn round_has_the_modes_of_xpath_4() {
    let modes = [
        ("floor", "-1.8 -1.3 -1.3 1.2 1.2 1.7 2.0"),
        ("ceiling", "-1.7 -1.2 -1.2 1.3 1.3 1.8 2.0"),
        ("toward-zero", "-1.7 -1.2 -1.2 1.2 1.2 1.7 2.0"),
        ("away-from-zero", "-1.8 -1.3 -1.3 1.3 1.3 1.8 2.0"),
        ("half-to-floor", "-1.8 -1.3 -1.2 1.2 1.3 1.7 2.0"),
        ("half-to-ceiling", "-1.7 -1.2 -1.2 1.3 1.3 1.8 2.0"),
        ("half-toward-zero", "-1.7 -1.2 -1.2 1.2 1.3 1.7 2.0"),
        ("half-away-from-zero", "-1.8 -1.3 -1.2 1.3 1.3 1.8 2.0"),
        ("half-to-even", "-1.8 -1.2 -1.2 1.2 1.3 1.8 2.0"),
    ];
    let ways = [
        "round(., 1, MODE)",
        "round(xs:double(.), 1, MODE)",
        "round(xs:double(. * 10), 0, MODE) div 10",
        "round(. * 1000, -2, MODE) div 1000",
    ];
    for ((mode, expected), way) in modes.into_iter().flat_map(|mode| ways.map(|way| (mode, way))) {
        let rounded = way.replace("MODE", &format!("'{mode}'"));
        let text = format!("(-1.75, -1.25, -1.21, 1.25, 1.26, 1.75, 2) ! format-number({rounded}, '0.0')");
        assert_eq!(gate(&text).as_deref(), Ok(expected), "{text}");
    }
    check(
        gate,
        &[
            ("round(-2.5), round(-2.5, (), 'floor'), round(-2.5, 0, ())", "-2 -3 -2"),
            ("round(-0.004, 2, 'half-away-from-zero'), round(5, 2, 'ceiling')", "0.00 5.00"),
            ("round(1 div 3 * 3, 2, 'toward-zero')", "1.00"),
            ("round(blank, 2, 'floor')", ""),
            ("if (true()) then 1 else round(p, 2, 'half-away-from-0')", "error: did you mean \"half-away-from-zero\"?"),
            ("round(p, 2, no)", "error: \"n/a\" is no rounding mode"),
            ("round(p, absent, 'floor')", "error: expects one value as argument 2"),
        ],
    );
}

#[test]
fn no_digit_is_lost_silently() {
    let too_long = "error: more digits than the 28";
    check(
        gate,
        &[
            ("long + 0", too_long),
            ("big + 1", too_long),
            ("big + 0.1", too_long),
            ("big - 0.4", too_long),
            ("1.00000000000000000001 * 1.00000000000000000001", too_long),
            ("sum((big, p))", too_long),
            ("round(big, 2)", too_long),
            ("big - 1.000", "79228162514264337593543950334"),
            ("code + 1", "error: \"7E10\" is not a number"),
            ("code > 1", "error: is not a number"),
            ("xs:untypedAtomic('1_000') * 1", "error: is not a number"),
            ("sum((p, no))", "error: \"n/a\" is not a number"),
            ("1 div 0", "error: division by zero"),
        ],
    );
}

#[test]
fn an_inexact_result_must_be_rounded_before_it_is_written() {
    check(
        gate,
        &[
            ("1 div 3", "error: use round("),
            ("1 div 3 * 3 + 1", "error: use round("),
            ("'x' || 1 div 3", "error: use round("),
            ("avg((1, 1, 2))", "error: use round("),
            ("xs:decimal(1 div 3)", "error: use round("),
            ("max((1 div 3, 0))", "error: use round("),
            ("round(1 div 3, 2)", "0.33"),
            ("floor(1 div 3 * 3)", "1"),
            ("ceiling(2 div 3 * 3)", "2"),
            ("round(0.01 div 3 * 1.5, 2)", "0.01"),
            ("1 div 3 * 3 = 1", "true"),
            ("format-number(2 div 3, '0.00')", "0.67"),
            ("1 div 3 < 0.34", "true"),
        ],
    );
}

#[test]
fn untyped_numbers_are_ordered_as_numbers_and_other_text_as_text() {
    check(
        gate,
        &[
            ("n[1] < n[2]", "true"),
            ("n[1] lt n[2]", "true"),
            ("n[1] lt 10", "true"),
            ("id = 731", "true"),
            ("id = xs:untypedAtomic('731')", "false"),
            ("d[2] < d[1]", "true"),
            ("max(n)", "10"),
            ("min(d)", "2025-12-31"),
            ("max((n, no))", "error: is not a number"),
            ("d[1] < current-date()", "true"),
            ("no < current-date()", "error: \"n/a\" is not a date"),
            ("d[1] + xs:dayTimeDuration('P30D')", "2026-03-03"),
        ],
    );
}

#[test]
fn a_blank_is_skipped_by_aggregates_and_refused_by_arithmetic() {
    check(
        gate,
        &[
            ("sum(n)", "19"),
            ("avg(n)", "9.5"),
            ("sum(absent)", "0"),
            ("blank + 1", "error: blank is blank"),
            ("p * absent", "error: absent is missing"),
            ("-absent", "error: absent is missing"),
            ("(absent, 0)[1] + p", "0.10"),
            ("blank > 0", "false"),
            ("round(blank, 2)", ""),
            ("format-number(absent, '0')", ""),
            ("xs:date(blank)", ""),
            ("n + 1", "error: n gives 3 values where one is expected"),
        ],
    );
}

#[test]
fn a_failure_points_at_the_value() {
    let tree = Tree::parse("<o><a>1</a><b>x-1</b></o>");
    let (env, root) = (Env::new(&tree, now()), tree.root_element().unwrap());
    let failure = |text| match shown(&compiled(text), &env, &Focus::node(root)) {
        Err(EvalError::Failure(failure)) => (failure.node, failure.origin, failure.value),
        other => panic!("{other:?}"),
    };
    let (b, at_b) = (tree.child_elements(root).nth(1), Origin::from(Place::Byte(11)));
    assert_eq!(failure("a + b"), (b, at_b, Some("x-1".into())));
    assert_eq!(failure("sum(*)"), (b, at_b, Some("x-1".into())));
    assert_eq!(failure("xs:integer(upper-case(tokenize(b, '-')[1]))"), (None, at_b, Some("X".into())));
}

#[test]
fn a_name_without_a_prefix_follows_its_parent() {
    let xml = "<a xmlns='urn:a' xmlns:x='urn:x'><b>1</b><x:b>2<x:c>3</x:c></x:b><b xmlns=''>4</b></a>";
    check(
        |text| on_root(xml, text, Dialect::Gate),
        &[
            ("/a/b", "1 4"),
            ("x:b/c", "3"),
            ("count(//b)", "2"),
            ("y:b", "error: prefix \"y\" is not declared on the root"),
        ],
    );
    check(|text| on_root(xml, text, Dialect::Standard), &[("/a", ""), ("b", "4"), ("x:b", "error: is not declared")]);
}

#[test]
fn sorting_has_a_total_order() {
    let tree = Tree::default();
    let env = Env::new(&tree, now());
    let mut cells = ["9a", "10", "b", "9", "-1.5"].map(|text| Item::cell(text, Origin::UNKNOWN));
    cells.sort_by(|a, b| order(a, b, &env).unwrap());
    assert_eq!(cells.map(|cell| cell.text(&tree).unwrap().into_owned()), ["-1.5", "9", "10", "9a", "b"]);
}

#[test]
fn a_mistake_is_found_at_compile_time_with_a_suggestion() {
    check(
        gate,
        &[
            ("strng-length(p)", "error: did you mean \"string-length\"?"),
            ("upper(p)", "error: did you mean \"upper-case\"?"),
            ("p cast as xs:decmal", "error: did you mean \"xs:decimal\"?"),
            ("round()", "error: takes 1 to 3 arguments, not 0"),
            ("p == 1", "error: write = to compare"),
            ("if (p) then 1", "error: else ()"),
            ("1 < 2 < 3", "error: chained"),
            ("matches(p, '(')", "error: is no regular expression"),
            ("let $rate := 1 return $rat", "error: $rat"),
        ],
    );
    let mut context = StaticContext::new(Dialect::Gate).with_params([("batch", "B1")]);
    let mistake = Expression::compile("1 + $bach", &mut context).unwrap_err();
    assert_eq!((mistake.offset, mistake.message.text()), (4, "unknown variable $bach; did you mean \"batch\"?"));
}

#[test]
fn a_text_template_has_literals_and_values() {
    let parts = |text: &str| {
        let template = TextTemplate::compile(text, &mut StaticContext::new(Dialect::Gate))
            .map_err(|error| error.message.into_text())?;
        let show = |part: &TextPart| match part {
            TextPart::Literal(text) => format!("[{text}]"),
            TextPart::Value(value) => format!("<{}>", value.text()),
        };
        Ok(template.parts().iter().map(show).collect())
    };
    check(
        parts,
        &[
            ("Total { a } of {{x}}", "[Total ]<a>[ of {x}]"),
            ("{concat('}', a)}{b}", "<concat('}', a)><b>"),
            ("", ""),
            ("{{\"a\": {a}}", "[{\"a\": ]<a>[}]"),
            ("{{{a}}}", "[{]<a>[}]"),
            ("a}", "error: write }}"),
            ("{a", "error: \"}\""),
            ("{}", "error: expected a value"),
        ],
    );
}

#[test]
fn a_list_has_a_direction_for_each_key() {
    let keys = Expression::compile_list("concat(a, b) descending, c", &mut StaticContext::new(Dialect::Gate)).unwrap();
    let keys: Vec<_> = keys.iter().map(|(key, direction)| (key.text(), *direction)).collect();
    assert_eq!(keys, [("concat(a, b)", Some(Direction::Descending)), ("c", None)]);
}

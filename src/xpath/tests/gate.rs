//! Where the dialect of templates and rules differs from the standard.

use super::*;
use crate::record::{Origin, Place};

const ORDER: &str = "<o><p>0.10</p><q>5.70</q><code>7E10</code><id>00731</id><no>n/a</no><blank> </blank>\
    <n>9</n><n>10</n><n/><d>2026-02-01</d><d>2025-12-31</d><long>0.12345678901234567890123456789</long>\
    <big>79228162514264337593543950335</big></o>";

fn gate(text: &str) -> Result<String, String> {
    on_root(ORDER, text, Dialect::Gate)
}

#[test]
fn only_what_a_path_ends_at_outside_its_context_is_read_there() {
    let names = ["Header", "Count"].map(crate::record::Symbol::new);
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
fn a_number_in_untyped_text_is_ordered_as_one_and_two_strings_as_text() {
    check(
        gate,
        &[
            ("normalize-space(n[1]) < n[2]", "true"),
            ("n[2] > '9'", "true"),
            ("'9' < '10'", "false"),
            ("string(n[1]) lt string(n[2])", "false"),
            ("string(id) = '731'", "false"),
            ("max((string(n[1]), string(n[2])))", "9"),
            ("big > '9'", "true"),
            ("long < '0.2' and long > '-0'", "true"),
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
            ("round()", "error: takes 1 to 2 arguments, not 0"),
            ("p == 1", "error: write = to compare"),
            ("if (p) then 1", "error: else ()"),
            ("1 < 2 < 3", "error: chained"),
            ("matches(p, '(')", "error: is no regular expression"),
            ("let $rate := 1 return $rat", "error: $rat"),
        ],
    );
    let mut context = StaticContext::new(Dialect::Gate).with_params([("batch", "B1")]);
    let mistake = Expression::compile("1 + $bach", &mut context).unwrap_err();
    assert_eq!((mistake.offset, mistake.message.as_str()), (4, "unknown variable $bach; did you mean \"batch\"?"));
}

#[test]
fn a_text_template_has_literals_and_values() {
    let parts = |text: &str| {
        let template =
            TextTemplate::compile(text, &mut StaticContext::new(Dialect::Gate)).map_err(|error| error.message)?;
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

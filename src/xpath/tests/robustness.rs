//! No expression panics or overflows the stack.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

const XML: &str = "<a xmlns:p='urn:p' n='2'><a>1.5</a><b/>é<!--c--><p:b>2026-01-31</p:b></a>";
const OPERANDS: &[&str] = &[
    "()",
    "0",
    "-1",
    "2",
    "0.5",
    "(1 div 3)",
    "1e308",
    "(0e0 div 0)",
    "(-1 div 0e0)",
    "xs:float(0.1)",
    "''",
    "'é(a'",
    "'$1'",
    "79228162514264337593543950335",
    "-79228162514264337593543950335",
    "0.0000000000000000000000000001",
    "'#,##0.0%'",
    "'[Y,9-9][MNn,*-3][f,255][Z0é]'",
    "'[é]'",
    ".",
    "a",
    "b",
    "p:b",
    "@n",
    "..",
    "//node()",
    "(1, 'a')",
    "true()",
    "current-dateTime()",
    "xs:date('-999999999-01-01')",
    "xs:time('24:00:00-14:00')",
    "xs:gDay('---31')",
    "xs:QName('xs:a')",
    "xs:dayTimeDuration('-PT9223372036854775807S')",
    "xs:yearMonthDuration('-P2147483648M')",
    "xs:dayTimeDuration('PT0.1S')",
    "xs:hexBinary('0A')",
    "preceding::node()",
    "preceding-sibling::*[1]",
    "ancestor-or-self::node()",
];
const OPERATORS: &[&str] =
    &["+", "-", "*", "div", "idiv", "mod", "=", "<", "ge", "is", "||", "|", "except", "to", "/", "//", ",", "and"];
const TOKENS: &[&str] = &[
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    "/",
    "::",
    ":",
    "$",
    "@",
    "*",
    "'",
    "\"",
    "(:",
    ":)",
    ".",
    "1",
    "e",
    "é",
    "-",
    " ",
    ",",
    "a",
    "for ",
    " in ",
    " return ",
    "if",
    " then ",
    " else ",
    " cast as ",
    " instance of ",
    "xs:",
    "element",
    "child",
    ":=",
    "?",
];

fn expressions() -> impl Strategy<Value = String> {
    select(OPERANDS).prop_map(str::to_owned).prop_recursive(2, 8, 3, |inner| {
        let functions: Vec<_> = functions::Function::all().collect();
        let call = (select(functions), prop::collection::vec(inner.clone(), 4), 0..2usize).prop_map(
            |(function, all, more)| {
                format!("{}({})", function.name, all[..function.most.min(function.least + more)].join(", "))
            },
        );
        prop_oneof![
            4 => call,
            3 => (inner.clone(), select(OPERATORS), inner.clone()).prop_map(|(a, op, b)| format!("({a}) {op} ({b})")),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("for $x in {a} return ({b})[$x]")),
            1 => (inner, select(value::Type::ALL)).prop_map(|(a, target)| format!("({a}) cast as {}", target.name())),
        ]
    })
}

/// Compiles the text in every way, and runs what compiles.
fn exercise(text: &str) {
    let tree = Tree::parse(XML);
    let (env, root) = (Env::new(&tree, now()), tree.root_element().unwrap());
    for dialect in [Dialect::Standard, Dialect::Gate] {
        let mut context = StaticContext::new(dialect).with_namespaces(&[("p", "urn:p")]);
        match Expression::compile(text, &mut context) {
            Ok(expression) => {
                _ = (shown(&expression, &env, &Focus::node(root)), expression.paths(), expression.plain_steps())
            }
            Err(mistake) => assert!(text.is_char_boundary(mistake.offset), "{text}"),
        }
        _ = Pattern::compile(text, &mut context).map(|pattern| (pattern.matches(&env, root), pattern.paths()));
        _ = TextTemplate::compile(text, &mut context);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_operation_panics_on_extreme_values(text in expressions()) {
        exercise(&text);
    }

    #[test]
    fn no_run_of_tokens_panics(tokens in prop::collection::vec(select(TOKENS), 0..9)) {
        exercise(&tokens.concat());
    }
}

fn on_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_is_refused_before_the_stack_runs_out() {
    on_small_stack(|| {
        for (open, close) in [
            ("(", ")"),
            ("string(", ")"),
            ("self::*[", "]"),
            ("./(", ")"),
            ("-(", ")"),
            ("(", " * 1 + 1 = 1 or a)"),
            ("for $x in . return ", ""),
            ("some $x in . satisfies ", ""),
            ("if (a) then ", " else 1"),
            ("(.)[", "]"),
            ("count(/a[", "])"),
            ("(a | ", ")"),
            ("(/a, ", ")"),
            ("/a[", " = ../a]"),
        ] {
            let nested = |depth: usize| format!("{}@n{}", open.repeat(depth), close.repeat(depth));
            (1..=limits::NESTING).for_each(|depth| exercise(&nested(depth)));
            assert!(standard(&nested(100_000)).unwrap_err().contains("nested more than 100 levels"), "{open}");
        }
    });
}

#[test]
fn a_chain_may_have_any_length() {
    on_small_stack(|| {
        let chain = |link: &str, last: &str| on_root(XML, &(link.repeat(10_000) + last), Dialect::Gate).unwrap();
        assert_eq!(chain("@n + ", "0"), "20000");
        assert_eq!(chain("c or ", "a"), "true");
        assert_eq!(chain("a/../", "@n"), "2");
        assert_eq!(chain("a/", "a"), "");
        assert_eq!(chain("a | ", "a"), "1.5");
        assert_eq!(chain("b || ", "a"), "1.5");
        assert_eq!(chain("-", "a"), "1.5");
        assert_eq!(chain("if (c) then 0 else ", "a"), "1.5");
    });
}

#[test]
fn a_huge_range_is_an_error() {
    check(
        standard,
        &[("1 to 1000000000000000000", "error: more than 5000000 numbers"), ("1 to 1e18", "error: whole number")],
    );
}

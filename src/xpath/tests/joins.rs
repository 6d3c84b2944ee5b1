//! A join gives what a search item by item would.

use super::*;

/// Forty of each: `<x n="7" a="3"><k>3</k><k>7</k></x>`, and `<y b="7"/>`.
fn on_both_sides(text: &str) -> Result<String, String> {
    let members = (0..40).map(|n| format!("<x n='{n}' a='{0}'><k>{0}</k><k>{n}</k></x><y b='{n}'/>", n % 4));
    let xml = format!("<r>{}</r>", members.collect::<String>());
    let [gate, standard] = [Dialect::Gate, Dialect::Standard].map(|dialect| on_root(&xml, text, dialect));
    assert_eq!(gate.as_ref().ok(), standard.as_ref().ok(), "{text}");
    standard
}

#[test]
fn equal_texts_are_found_in_document_order() {
    check(
        on_both_sides,
        &[
            ("for $y in y[@b < 6] return count(//x[@a = $y/@b])", "10 10 10 10 0 0"),
            ("for $y in y[@b < 6] return count(x[$y/@b = k])", "10 10 10 10 1 1"),
            ("for $y in y[@b < 4] return x[@n > 9][@a eq $y/@b][2]/@n", "16 17 14 15"),
            ("for $y in y[@b < 4] return (//x)[@n > 35 and @a = ($y/@b, '0', '0')]/@n", "36 36 37 36 38 36 39"),
            ("for $y in y[@b < 4] return (//x)[2][@a = $y/@b]/@n", "1"),
            ("let $all := //x return for $b in ('5', '6', '07', '8') return $all[@n = $b]/@a", "1 2 0"),
            ("count(y[some $x in //x satisfies $x/@a = @b])", "4"),
            ("count(y[some $x in //x satisfies $x/@a = $x/@n and @b = $x/k])", "4"),
            ("count(y[every $x in //x satisfies $x/@a = @b])", "0"),
        ],
    );
}

#[test]
fn equal_numbers_are_found_whatever_their_type() {
    check(
        on_both_sides,
        &[
            ("for $b in (1, 2, 7.00, 8e0, -0e0, 0.5, xs:float(9)) return //x[@n = $b]/@n", "1 2 7 8 0 9"),
            ("for $y in y[@b < 4] return //x[xs:integer(@n) eq $y/@b * 1.0 + 30]/@n", "30 31 32 33"),
            ("for $b in (1, 2, 3) return //x[xs:float(@n div 10) = $b div 10]/@n", "1 2 3"),
            ("for $b in (1, 2, 3) return count(//x[number(concat(@n, 'x')) = number(concat($b, 'x'))])", "0 0 0"),
            (
                "for $b in (1, 2, 3) return //x[xs:integer(@n) + 10000000000000000000 = $b + 10000000000000000000]/@n",
                "1 2 3",
            ),
            ("count(y[some $x in //x satisfies $x/@a = @b - 38])", "2"),
            ("for $b in (1, 2, '3') return //x[xs:integer(@n) = $b]", "error: cannot compare"),
        ],
    );
}

#[test]
fn a_variable_may_hold_the_siblings() {
    check(
        on_both_sides,
        &[
            ("x[@n < 6]/(let $all := preceding-sibling::x, $a := @a return count($all[@a = $a]))", "0 0 0 0 1 1"),
            (
                "x[@n = 5]/(let $all := preceding-sibling::x return (string($all[1]/@n), ../y[@b = $all/@n]/string(@b)))",
                "0 0 1 2 3 4",
            ),
        ],
    );
}

#[test]
fn a_long_chain_of_conditions_takes_little_stack() {
    let chain = "@n != $b + 100 and ".repeat(2000);
    assert_eq!(on_both_sides(&format!("for $b in (1, 2, 3) return //x[@n = $b and {chain}@a]/@n")).unwrap(), "1 2 3");
}

/// Without an index, this takes 400 million comparisons.
#[test]
fn a_join_of_many_numbers_ends() {
    let xml = format!("<r>{}<x n=''/></r>", (0..20_000).map(|n| format!("<x n='{n}.0'/>")).collect::<String>());
    assert_eq!(on_root(&xml, "sum(for $n in 1 to 20000 return count(//x[@n = $n]))", Dialect::Gate).unwrap(), "19999");
}

#[test]
fn numbers_and_errors_are_left_to_the_comparison() {
    check(
        on_both_sides,
        &[
            ("for $b in (5, 6, 7.0, 8) return //x[@n = $b]/@a", "1 2 3 0"),
            ("for $b in ('5', '6', '07') return //x[number(@n) = xs:untypedAtomic($b)]/@a", "1 2 3"),
            ("for $b in (1 to 3) return //x[@n eq ('none', 'other')[$b = 3]]", "error: gives 2 values"),
        ],
    );
}

//! The standard dialect, on values alone.

use super::*;

#[test]
fn numbers_follow_the_standard() {
    check(
        standard,
        &[
            ("0.10 + 5.70", "5.8"),
            ("xs:untypedAtomic('0.1') + 0.2", "0.30000000000000004"),
            ("() + 1", ""),
            ("1e6", "1.0E6"),
            ("-0e0", "-0"),
            ("round(-2.5)", "-2"),
            ("round(2.675e0, 2)", "2.67"),
            ("ceiling(-0.5e0)", "-0"),
            ("floor(-1.5)", "-2"),
            ("round-half-to-even(2.5)", "2"),
            ("-7 mod 2", "-1"),
            ("xs:byte(128)", "error: xs:byte"),
            ("xs:integer(xs:float('12345678848'))", "12345678848"),
            ("max((3, 2.5e0)) instance of xs:double", "true"),
        ],
    );
}

#[test]
fn dates_and_durations() {
    check(
        standard,
        &[
            ("xs:date('2024-01-31') + xs:yearMonthDuration('P1M')", "2024-02-29"),
            ("xs:date('2026-03-01') - xs:date('2024-02-28')", "P732D"),
            ("xs:date('2026-02-29')", "error: is not a date"),
            ("xs:dateTime('1999-12-31T24:00:00')", "2000-01-01T00:00:00"),
            ("xs:time('23:00:00') + xs:dayTimeDuration('PT2H')", "01:00:00"),
            ("current-date()", "2026-03-04+01:00"),
            ("xs:date('2026-03-04') = current-date()", "true"),
            ("adjust-dateTime-to-timezone(xs:dateTime('2002-03-07T23:30:00Z'))", "2002-03-08T00:30:00+01:00"),
            ("adjust-date-to-timezone(xs:date('2002-03-07-07:00'), xs:dayTimeDuration('-PT10H'))", "2002-03-06-10:00"),
            ("adjust-time-to-timezone(xs:time('10:00:00-07:00'), ())", "10:00:00"),
            ("xs:gMonthDay(xs:date('2024-02-29Z'))", "--02-29Z"),
            ("xs:gYear('2026') eq xs:gYear('2026+01:00')", "true"),
            ("xs:gDay('---31') lt xs:gDay('---31')", "error: cannot compare"),
            ("xs:duration('-P14MT90.50S')", "-P1Y2MT1M30.5S"),
        ],
    );
}

#[test]
fn the_calendar_agrees_with_jiff() {
    let epoch = jiff::civil::date(1970, 1, 1);
    for days in (-719_162..2_900_000).step_by(997).chain(10_900..11_400) {
        let date = epoch.checked_add(jiff::Span::new().days(days)).unwrap();
        let civil = value::Civil { year: date.year().into(), month: date.month().into(), day: date.day().into() };
        assert_eq!((value::Civil::of_days(days), civil.days()), (civil, days));
    }
}

#[test]
fn text_names_and_bytes() {
    check(
        standard,
        &[
            ("replace('abab', '(a)(b)', '$2$1\\$')", "ba$ba$"),
            ("matches('abab', '^(ab)\\1$')", "true"),
            ("tokenize(',a,,b', ',')", " a  b"),
            ("tokenize(' a  b ')", "a b"),
            ("string-join((1, 2))", "12"),
            ("for $p in ('a', 'b') return matches('A', $p, 'i')", "true false"),
            ("substring('añb', 2, 1)", "ñ"),
            ("xs:base64Binary(xs:hexBinary('4d616e'))", "TWFu"),
            ("xs:hexBinary('4')", "error: xs:hexBinary"),
            ("xs:QName('xs:a') eq QName('http://www.w3.org/2001/XMLSchema', 'p:a')", "true"),
            ("prefix-from-QName(QName('urn:a', 'p:a'))", "p"),
            ("xs:NCName('a:b')", "error: xs:NCName"),
            ("resolve-uri('../c?d', 'http://example.org/a/b/')", "http://example.org/a/c?d"),
            ("let $a := (1, 2, 3), $b := tail($a) return (head($a) || '!', $b)", "1! 2 3"),
            ("distinct-values((1, 1.0, 1e0, '1', 0e0 div 0, 0e0 div 0))", "1 1 NaN"),
        ],
    );
}

#[test]
fn the_manual_lists_every_function_and_shows_true_pictures() {
    let manual = include_str!("../../../docs/expressions.md");
    let unlisted = functions::Function::all().find(|function| !manual.contains(&format!("`{}`", function.name)));
    assert_eq!(unlisted.map(|function| function.name), None);
    let table = manual.lines().skip_while(|line| !line.starts_with("| Picture")).skip(2);
    let pictures: Vec<_> =
        table.map_while(|row| row.strip_prefix("| `")?.strip_suffix("` |")?.split_once("` | `")).collect();
    assert!(!pictures.is_empty());
    check(standard, &pictures);
}

//! How cells and nodes are ordered and compared: times as instants, and amounts with a sign or a unit not at all.

use super::{fails, run, values};
use crate::work::Work;

const EVENTS: &str =
    "id,at\nlast,2027-03-01T23:30:00-05:00\nsecond,2027-03-02T01:00:00.50Z\nfirst,2027-03-02T01:00:00Z\n";

fn sorted(rows: &str, columns: &str, key: &str) -> String {
    values(rows, columns, &format!("g:sort-by=\"{key}\""), "<X>{id}</X>")
}

#[test]
fn times_are_instants_whatever_says_that_they_are_times() {
    let spaced = EVENTS.replace('T', " ");
    let clocks = "id,at\nlast,09:30:00-05:00\nsecond,11:00:00.5+01:00\nfirst,10:00:00Z\n";
    let dotted = "id,at\nlast,01.03.2027 23:30 -0500\nsecond,02.03.2027 01:00:00.5Z\nfirst,02.03.2027 01:00Z\n";
    for (rows, kind) in [(EVENTS, "datetime"), (&spaced, "datetime"), (dotted, "datetime"), (clocks, "time")] {
        for declared in [String::new(), format!(", at: {kind}")] {
            let columns = format!("copy: {{value: at}}{declared}");
            for key in ["at", "copy", "normalize-space(at)", "concat(at, '')"] {
                assert_eq!(sorted(rows, &columns, key), "first|second|last", "{key} of {rows}");
            }
        }
    }
    assert_eq!(sorted(EVENTS, "", "at descending"), "last|second|first");
    assert_eq!(sorted(EVENTS, "at: text", "at"), "last|second|first");
    let tests = "<X>{late} {at = '2027-03-02T02:00:00.5+01:00'}</X>";
    assert_eq!(
        values(EVENTS, "late: {value: \"at > '2027-03-02T03:00:00Z'\"}", "", tests),
        "true false|false true|false false"
    );
}

#[test]
fn a_time_without_a_zone_is_sorted_in_that_of_the_run() {
    let (_, work) =
        run("id,at\nutc,2027-03-02T01:00:00Z\nlocal,2027-03-02T02:00:00\n", "", "g:sort-by=\"at\"", "<X>{id}</X>");
    for (now, first) in [("2027-01-01T00:00:00Z", "utc"), ("2027-01-01T00:00:00+02:00", "local")] {
        let xml = work.run(&format!("run flow.yaml --valid - --quiet --now {now}")).exits(0).stdout;
        assert_eq!(xml.split(['<', '>']).find(|text| ["utc", "local"].contains(text)), Some(first));
    }
}

#[test]
fn a_column_of_amounts_with_one_currency_sign_is_ordered_by_value() {
    for [small, large] in [["€9", "€10"], ["9,50 €", "10,50 €"]] {
        assert_eq!(sorted(&format!("id;a\nlarge;{large}\nsmall;{small}\n"), "", "a"), "small|large");
    }
}

#[test]
fn a_column_of_amounts_with_a_unit_has_no_order() {
    let uses = [("g:sort-by=\"a\"", "{id}"), ("", "{a > b}"), ("", "{max((a, b))}"), ("g:sort-by=\"copy\"", "{id}")];
    for [small, large] in [["9,50 EUR", "10,50 EUR"], ["9 kg", "10 kg"], ["9%", "10%"], ["9 boxes", "10 boxes"]] {
        let rows = format!("id;a;b\nsmall;{small};{large}\nlarge;{large};{small}\n");
        for (directives, value) in uses {
            let words = format!("p.csv:2: a is \"{small}\", which is not written like 1234.5");
            fails(2, run(&rows, "copy: {value: a}", directives, &format!("<X>{value}</X>")), &words);
        }
        let asks_for_text =
            [("", "string(a)"), ("a: text", "a"), ("c: {value: string(a)}", "c"), ("a: text, c: {value: a}", "c")];
        for (columns, key) in asks_for_text {
            assert_eq!(sorted(&rows, columns, key), "large|small", "{columns} {key}");
        }
        assert_eq!(
            values(&rows, "a: text, b: text", "", &format!("<X>{{a > b}} {{max((a, b)) = '{small}'}}</X>")),
            "true true|false true"
        );
        assert_eq!(sorted(&rows, "", "replace(a, ',50|[^0-9]', '')"), "small|large");
    }
}

#[test]
fn one_amount_with_a_unit_among_numbers_is_a_reject() {
    for odd in ["€20", "20 boxes"] {
        let rows = format!("id,a\nx,100\ny,{odd}\nz,3\n");
        fails(
            1,
            run(&rows, "", "g:sort-by=\"a\"", "<X>{id}</X>"),
            &format!("p.csv:3:2: error[source]: a is \"{odd}\""),
        );
    }
}

#[test]
fn names_and_codes_are_ordered_as_text_and_a_declared_text_always_is() {
    assert_eq!(sorted("id\nZeta\n7 Up\nAcme\n3M\nBeta\n", "", "id"), "3M|7 Up|Acme|Beta|Zeta");
    assert_eq!(sorted("id\nB-9\nB-10\n9a\n10b\n", "", "id"), "10b|9a|B-10|B-9");
    assert_eq!(sorted("id\n10\nn/a\n9\n", "", "id"), "9|10|n/a");
    assert_eq!(sorted("id\n9\n10\n", "id: text", "id"), "10|9");
}

#[test]
fn a_stand_in_that_fills_most_of_a_column_does_not_hide_its_type() {
    let rows = format!("id;a\n{}jan;15.01.2027\ndec;31.12.2026\n", "x;open\n".repeat(150));
    assert_eq!(values(&rows, "", "g:if=\"a != 'open'\"", "<X>{a > '2027-01-01'}</X>"), "true|false");
}

#[test]
fn a_typed_column_is_equal_and_grouped_by_value() {
    let rows = "id;rate;other\na;7;7,00\nb;7,0;7\nc;19;7\n";
    assert_eq!(
        values(rows, "rate: decimal", "", "<X>{rate = other} {rate = '7.00'}</X>"),
        "true true|true true|false false"
    );
    assert_eq!(values("a,b\n007,7\n", "", "g:sort-by=\"a\"", "<X>{a = b} {a = '7'}</X>"), "false false");
    for columns in ["rate: decimal", ""] {
        assert_eq!(values(rows, columns, "g:group-by=\"rate\"", "<A>{rate}</A><X>{count($p)}</X>"), "7|2|19|1");
    }
    let counts = "<X>{string-join(for $r in distinct-values($p/rate) return count($p[rate = $r]), ' ')}</X>";
    assert_eq!(values(rows, "rate: decimal", "g:group-by=\"1\"", counts), "2 1");
}

const TYPED: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R"><xs:complexType>
<xs:sequence><xs:element name="T" maxOccurs="unbounded"><xs:complexType><xs:sequence>
<xs:element name="Net" type="xs:decimal"/><xs:element name="Code" type="xs:string"/><xs:element name="At" type="xs:dateTime"/>
</xs:sequence><xs:attribute name="paid" type="xs:decimal"/><xs:attribute name="open" type="xs:boolean"/>
</xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"#;

#[test]
fn rules_compare_by_the_types_of_the_xsd() {
    let work = Work::new();
    let xml = r#"<R><T paid="5.00" open="1"><Net>5.0</Net><Code>007</Code><At>2027-03-02T02:00:00+01:00</At></T></R>"#;
    let rules = r#"record: /R/T
rules:
  - {id: numbers, assert: "Net = @paid"}
  - {id: booleans, assert: "@open = 'true'"}
  - {id: equals, field: Net, equals: "@paid"}
  - {id: typed-equals, field: Net, type: decimal, equals: "@paid"}
  - {id: instant, field: At, equals: "'2027-03-02T01:00:00Z'"}
  - {id: code, assert: "Code = '7'"}
  - {id: places, assert: "Net = format-number(Net, '0.00')"}
"#;
    work.write("s.xsd", TYPED).write("a.xml", xml).write("rules.yaml", rules);
    let failed = |xsd: &str| {
        let mut rules =
            work.run(&format!("check a.xml --rules rules.yaml --format json {xsd}")).exits(1).findings(&["rule"]);
        rules.sort();
        rules
    };
    assert_eq!(failed("--xsd s.xsd"), ["code", "places"]);
    assert_eq!(failed(""), ["booleans", "code", "equals", "numbers", "places"]);
}

#[test]
fn totals_and_searches_over_many_records_go_by_instants() {
    let times = (0..60).map(|minute| {
        format!("<T><At>2027-03-02T01:{minute:02}:00Z</At><Ref>2027-03-02T02:{minute:02}:00+01:00</Ref></T>")
    });
    let [first, last] = ["2027-03-02T08:59:59.250+08:00", "2027-03-01T23:30:00-05:00"];
    let ends = [last, first].map(|at| format!("<T><At>{at}</At><Ref>{at}</Ref></T>"));
    let work = Work::new();
    work.write("a.xml", format!("<R from='{first}' to='{last}'>{}</R>", times.chain(ends).collect::<String>()));
    let rules = [
        r#"{context: /R, assert: "string(min(T/At)) = @from and string(max(T/At)) = @to"}"#,
        r#"{assert: "Ref = /R/T/At"}"#,
        r#"{assert: "let $ref := Ref return count(/R/T[At = $ref]) = 1"}"#,
    ];
    for rule in rules {
        work.write("rules.yaml", format!("record: /R/T\nrules: [{rule}]"));
        assert_eq!(
            work.run("check a.xml --rules rules.yaml --format json").exits(0).counts(),
            [[62, 62, 0, 0]],
            "{rule}"
        );
    }
}

#[test]
fn a_number_that_is_made_from_text_must_not_read_two_ways() {
    let (euros, plain) = ("id;a\n1;€1.500\n2;€900\n", "id;a\n1;1.500\n2;900\n");
    for (rows, body) in [
        (euros, "<X>{max((translate(a, '€', ''), '1'))}</X>"),
        (euros, "<X>{xs:decimal(substring(copy, 2)) * 2}</X>"),
        (euros, "<A>{replace(a, '[^0-9.]', '')}</A>"),
        (plain, "<A>-{a}</A>"),
        (plain, "<A>{concat('-', a)}</A>"),
    ] {
        fails(2, run(rows, "copy: {value: a}", "", body), "1.500 could have decimals or thousands");
    }
    assert_eq!(values(euros, "", "", "<A>{translate(a, '€.', '')}</A><X>{substring(a, 2)}</X>"), "1500|1.500|900|900");
    assert_eq!(sorted(euros, "n: {value: \"translate(a, '€', '')\", thousands: '.'}", "n"), "2|1");
    assert_eq!(values(plain, "a: {thousands: '.'}", "", "<A>-{a}</A>"), "-1500|-900");
    assert_eq!(values(&euros.replace(';', ","), "", "", "<A>{translate(a, '€', '')}</A>"), "1.500|900");
}

#[test]
fn amounts_and_dates_that_would_be_in_a_wrong_order_as_text_are_refused() {
    for [small, large] in [
        ["R5000.00", "R20000.00"],
        ["R5000", "R20000"],
        ["EUR5", "EUR10"],
        ["S/ 5000", "S/ 20000"],
        ["5000 Dollar", "20000 Dollar"],
        ["5000 Stück", "20000 Stück"],
        ["15-FEB-27", "01-MAR-27"],
        ["15.2.27", "1.3.27"],
        ["12/2026", "03/2027"],
    ] {
        let rows = format!("id;a;b\nsmall;{small};{large}\nlarge;{large};{small}\n");
        for (directives, value) in [("g:sort-by=\"a\"", "{id}"), ("", "{a > b}"), ("", "{max((a, b))}")] {
            let (run, work) = run(&rows, "", directives, &format!("<X>{value}</X>"));
            assert!(run.code > 0 && (run.stdout + &run.stderr).contains("has no order"), "{small} {value}");
            assert!(!work.path("out.xml").exists() || !work.read("out.xml").contains("<X>"), "{small} {value}");
        }
        assert_eq!(sorted(&rows, "", "string(a)"), "large|small");
    }
}

#[test]
fn the_time_stamps_of_other_standards_are_instants() {
    for [first, last] in [
        ["20270301T100000+0100", "20270301T093000Z"],
        ["Sun, 28 Feb 2027 09:30:00 GMT", "Mon, 01 Mar 2027 09:30:00 +0100"],
        ["2027-03-01T10:00+01:00[Europe/Paris]", "2027-03-01T09:30:00Z[UTC]"],
    ] {
        let rows = format!("id;a;b\nlast;{last};{first}\nfirst;{first};{last}\n");
        assert_eq!(values(&rows, "", "g:sort-by=\"a\"", "<X>{id} {a > b}</X>"), "first false|last true");
    }
}

#[test]
fn codes_that_start_like_a_currency_are_sorted_as_text() {
    for codes in [
        "FT27001|FT27002",
        "RP1001|RP1002",
        "SAR100|SAR101",
        "E14|N1|RM1|RM10|RM2|SW1",
        "RM1 1AA|RM10 7AB|RM2 5XY",
        "DE11|FR12|IT13",
        "10115 Berlin|10117 Berlin|80331 München",
        "12 Main Street|9 Main Street",
        "E11.65|R10.13|R10.9",
    ] {
        let rows = codes.rsplit('|').fold("id;n\n".to_owned(), |rows, code| format!("{rows}{code};1\n"));
        assert_eq!(sorted(&rows, "", "id"), codes);
    }
}

#[test]
fn hours_and_minutes_alone_are_equal_by_value_only_in_a_column_of_times() {
    let counts = |columns| values("id,a\n1,1:10\n2,01:10\n", columns, "g:group-by=\"a\"", "<X>{count($p)}</X>");
    assert_eq!([counts(""), counts("a: time")], ["1|1", "2"]);
}

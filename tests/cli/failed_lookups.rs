//! A row with a failed lookup gets the findings that it would get if the lookup had its row, and no others.

use crate::work::Work;

const COUNTRY: &str = "<Country>{$countries/name}</Country>";
const ADDRESS: &str = "<Addr><Town>{a}</Town><Ctry>{$countries/name}</Ctry></Addr>";

fn schematron(rules: &str) -> String {
    format!(
        r#"<schema xmlns="http://purl.oclc.org/dsdl/schematron" queryBinding="xslt2"><pattern>{rules}</pattern></schema>"#
    )
}

/// The second order has the country XX. `orders` is the content of the root, and `rules` is YAML or Schematron.
/// Returns the rule of each finding beside the failed lookup.
#[track_caller]
fn other_findings(orders: &str, columns: &str, rules: &str, second_a: &str) -> String {
    let (work, rules_file) = (Work::new(), if rules.starts_with('<') { "r.sch" } else { "r.yaml" });
    work.write("orders.csv", format!("id,country,a\nG,DE,4\nA,XX,{second_a}\n")).write(rules_file, rules);
    work.write("lines.csv", "id,n\nG,4\nA,1\nA,3\n").write("countries.csv", "code,name\nDE,Germany\n");
    work.write("complete.csv", "code,name\nDE,Germany\nXX,Germany\n");
    work.write("t.xml", format!(r#"<Orders xmlns:g="urn:xmlgate">{orders}</Orders>"#));
    let lines = if columns.contains("$lines") { "  lines: {file: lines.csv, parent: orders, key: id}\n" } else { "" };
    work.write(
        "f.yaml",
        format!(
            "sources:\n  orders: {{file: orders.csv, columns: {{{columns}}}}}\n  \
             countries: {{file: countries.csv, lookup: orders, key: {{code: country}}}}\n{lines}template: t.xml\nrules: {rules_file}\n"
        ),
    );
    let keys = ["rule", "line", "column", "message"];
    let mut found = work.run("run f.yaml --format json").exits(1).findings(&keys);
    assert!(found.remove(0).starts_with("join 3 2 "), "{found:?}");
    assert_eq!(found, work.run("run f.yaml --source countries=complete.csv --format json").findings(&keys));
    found.iter().map(|finding| finding.split(' ').next().unwrap()).collect::<Vec<_>>().join(" ")
}

fn order(content: &str) -> String {
    format!(r#"<Order g:each="$orders" id="{{id}}">{content}</Order>"#)
}

#[test]
fn nothing_is_reported_that_follows_from_the_missing_row() {
    let with_a = order(&format!("{COUNTRY}<A>{{a}}</A>"));
    let grouped = format!(
        r#"<G g:each="$orders" g:group-by="country">{COUNTRY}<Order g:each="$orders" g:record="true"><A>{{a}}</A></Order></G>"#
    );
    let by_first_rule = r#"<rule context="Order[Country = 'Germany']"><assert test="A">A</assert></rule>
                           <rule context="Order"><assert test="Bic">a foreign order needs a BIC</assert></rule>"#;
    for (orders, rules) in [
        (order(ADDRESS), "rules: [{field: Addr, length: {min: 3}}]".to_owned()),
        (order(ADDRESS), "rules: [{assert: \"contains(., 'Germany')\"}]".to_owned()),
        (
            order(ADDRESS),
            schematron(r#"<rule context="Addr"><assert test="string-length() > 3">short</assert></rule>"#),
        ),
        (with_a.clone(), "rules: [{field: '*[1]', one-of: [Germany]}, {assert: 'count(*) = 2'}]".to_owned()),
        (with_a, schematron(by_first_rule)),
        (grouped, "rules: [{context: G, field: Country, required: true}]".to_owned()),
    ] {
        assert_eq!(other_findings(&orders, "", &rules, "1"), "", "{rules}");
    }
}

#[test]
fn the_faults_that_do_not_follow_from_it_are_reported() {
    let with_a = order(&format!("{COUNTRY}<A>{{a}}</A>"));
    let without_ids =
        r#"<rule context="Order"><assert test="A > 0">A</assert><assert test="Country">C</assert></rule>"#;
    let of_own_value = r#"<rule context="A"><assert id="own" test=". > 0">A</assert></rule>"#;
    let with_sum = order(&format!("{COUNTRY}<A>{{a}}</A><Sum>{{sum}}</Sum>"));
    let references = order("<Ref>{$countries/name}</Ref><Ref>{a}</Ref>");
    for (orders, columns, rules, a, expected) in [
        (&with_a, "", "rules: [{id: u, field: A, unique: true}]".to_owned(), "4", "u"),
        (&with_a, "", schematron(without_ids), "0", "schematron"),
        (&with_a, "", schematron(of_own_value), "0", "own"),
        (&with_sum, "sum: {value: sum($lines/n)}", "rules: [{id: t, assert: A = Sum}]".to_owned(), "9", "t"),
        (&with_sum, "sum: {value: sum($lines/n) * a}", "rules: [{field: A, required: true}]".to_owned(), "x", "source"),
        (&order(r#"<A in="{$countries/name}">{a}</A>"#), "", "rules: [{id: p, assert: A > 0}]".to_owned(), "0", "p"),
        (&references, "", "rules: [{id: r, field: Ref, regex: '[^0]+'}]".to_owned(), "0", "r"),
    ] {
        assert_eq!(other_findings(orders, columns, &rules, a), expected, "{rules}");
    }
}

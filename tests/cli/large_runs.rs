//! Jobs with enough rows for what only large ones do: an output that is written in place, totals that are added up in
//! lots, and envelopes and findings that are shared among workers.

use std::fmt::Write;

use crate::work::{Work, unindented};

const GROUPS: &str = r#"
sources: {t: t.csv}
template: |
  <r xmlns:g="urn:xmlgate" n="{count($t)}">
    <g g:each="$t" g:group-by="group" name="{group}">
      <sum>{sum($t/v)}</sum>
      <v g:each="$t" g:record="true">{v}</v>
      <n>{count($t)}</n>
    </g>
  </r>
rules: rules.yaml
max-rejects: 100%
"#;
const DECLARATION: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;

/// Its rows have `group` and `v`, and a negative `v` is rejected.
fn job(rows: &[(usize, i32)]) -> Work {
    let (work, mut table) = (Work::new(), "group,v\n".to_owned());
    rows.iter().for_each(|(group, value)| writeln!(table, "{group},{value}").unwrap());
    work.write("t.csv", table).write("rules.yaml", "rules:\n- {field: ., range: {min: 0}}");
    work
}

#[test]
fn groups_get_their_own_totals_whether_or_not_rejects_change_their_length() {
    let is_rejected: [fn(usize) -> bool; 5] =
        [|_| false, |row| row % 97 == 5, |row| row < 3, |row| row % 3 == 1, |row| row >= 2997];
    // A few rejects make the totals of three groups shorter, and leave those of nine as long as they were.
    for (is_rejected, groups) in is_rejected.into_iter().flat_map(|test| [(test, 3), (test, 9)]) {
        let rows: Vec<_> = (0..3000).map(|row| (row % groups, if is_rejected(row) { -1 } else { 2 })).collect();
        let mut expected = format!(r#"{DECLARATION}<r n="{}">"#, rows.iter().filter(|row| row.1 > 0).count());
        for group in 0..groups {
            let count = rows.iter().filter(|&&row| row == (group, 2)).count();
            if count > 0 {
                let (sum, values) = (2 * count, "<v>2</v>".repeat(count));
                write!(expected, r#"<g name="{group}"><sum>{sum}</sum>{values}<n>{count}</n></g>"#).unwrap();
            }
        }
        let work = job(&rows);
        work.write("flow.yaml", GROUPS).run("run flow.yaml --valid 'v-{$part}.xml'").exits(0);
        assert_eq!(unindented(&work.read("v-1.xml")), expected + "</r>");
        assert_eq!(work.run("run flow.yaml --valid -").exits(0).stdout, work.read("v-1.xml"));
    }
}

#[test]
fn an_element_between_records_that_goes_with_the_rejects_leaves_nothing_behind() {
    let template = r#"<r xmlns:g="urn:xmlgate">
        <v g:each="$t[group = 0]" g:record="true">{v}</v>
        <all g:if="count($t) = 600"/>
        <v g:each="$t[group = 1]" g:record="true">{v}</v></r>"#;
    for last in [1, -1] {
        let work = job(&(0..600).map(|row| (row / 300, if row == 599 { last } else { 1 })).collect::<Vec<_>>());
        work.write("t.xml", template).write("flow.yaml", "sources: {t: t.csv}\ntemplate: t.xml\nrules: rules.yaml");
        work.run("run flow.yaml --valid v.xml --max-rejects 1").exits(0);
        let (first, between) = ("<v>1</v>".repeat(300), if last > 0 { "<all/><v>1</v>" } else { "" });
        assert_eq!(unindented(&work.read("v.xml")), format!("{DECLARATION}<r>{first}{between}{}</r>", &first[8..]));
    }
}

#[test]
fn a_long_sum_keeps_its_type_and_its_places_across_blanks() {
    let work = Work::new();
    let rows = (0..3000).map(|row| if row < 1200 { "x,,\n" } else { "x,0.10,PT1M\n" });
    work.write("t.csv", format!("id,v,time\n{}", rows.collect::<String>()));
    let totals = ["$t/v", "$t/((v, 0)[1] * 2)", "$t/position()", "$t/last()", "$t/xs:dayTimeDuration(time)"];
    let totals = totals.map(|terms| format!("{{sum({terms})}} ")).concat();
    let template = format!("<r xmlns:g='urn:xmlgate'><t>{totals}{{count($t)}}</t><v g:each='$t' g:record='true'/></r>");
    work.write("t.xml", template).write("flow.yaml", "sources: {t: t.csv}\ntemplate: t.xml");
    let xml = work.run("run flow.yaml --valid -").exits(0).stdout;
    assert_eq!(xml.lines().nth(2), Some("  <t>180.00 360.00 4501500 9000000 P1DT6H 3000</t>"));
}

#[test]
fn each_of_many_findings_keeps_its_own_place_value_and_reason() {
    let rows: Vec<_> = (0..5000).map(|row| (row % 7, if row % 50 == 0 { 0 } else { -(row as i32) })).collect();
    let rejected = || rows.iter().zip(2..).filter(|((_, value), _)| *value < 0);
    let reason = |value| format!(r#"v is "{value}"; expected at least 0"#);
    let findings = rejected().map(|((_, value), line)| format!("{line} 2 {value} {}", reason(value)));
    let rejects = rejected()
        .map(|((group, value), line)| format!("{group},{value},{line},\"{}\"\n", reason(value).replace('"', "\"\"")));
    let (findings, rejects) = (findings.collect::<Vec<_>>(), rejects.collect::<String>());
    let work = job(&rows);
    work.write("flow.yaml", GROUPS);
    for flags in ["--jobs 1", "--jobs 3 --memory 16MB"] {
        let run = work.run(&format!("run flow.yaml --rejects r.csv --format json {flags}")).exits(0);
        assert_eq!(run.findings(&["line", "column", "value", "message"]), findings);
        assert_eq!(work.read("r.csv"), format!("group,v,_line,_reasons\n{rejects}"));
    }
}

#[test]
fn workers_that_read_one_file_for_their_excerpts_each_get_their_own_lines() {
    let (work, values) = (Work::new(), (1..=9000).map(|value| format!("<v>-{value}</v>\n")).collect::<String>());
    work.write("in.xml", format!("<r>\n{values}</r>")).write("rules.yaml", "rules:\n- {field: ., range: {min: 0}}");
    work.run("check in.xml --record v --rules rules.yaml --report r.html --jobs 4").exits(1);
    let excerpt = regex::Regex::new(r#"\\n","\\u003cv>-(\d+)"#).unwrap();
    let page = work.read("r.html");
    assert!(excerpt.captures_iter(&page).map(|marked| marked[1].parse::<u32>().unwrap()).eq(1..=9000));
}

#[test]
fn thousands_of_small_groups_are_judged_as_a_few_are() {
    let xsd = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType><xs:sequence>
        <xs:element name="g" maxOccurs="unbounded"><xs:complexType><xs:sequence>
          <xs:element name="id" type="xs:int"/><xs:element name="name"/><xs:element name="v" maxOccurs="9"/>
        </xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType>
        <xs:unique name="once"><xs:selector xpath="g"/><xs:field xpath="id"/></xs:unique></xs:element></xs:schema>"#;
    let group = |line: u32| match line {
        2000 => "<g><id>x</id><name>2000</name><v/></g>\n".to_owned(),
        4000 => "<g><id>4000</id><v/></g>\n".to_owned(),
        5000 => "<g><id>0003000</id><name>5000</name><v/></g>\n".to_owned(),
        6000 => "<g><id>6000</id><name>7</name><v/></g>\n".to_owned(),
        _ => format!("<g><id>{line}</id><name>{line}</name><v/></g>\n"),
    };
    let (work, groups) = (Work::new(), (2..=6001).map(group).collect::<String>());
    work.write("in.xml", format!("<r>\n{groups}</r>")).write("s.xsd", xsd);
    work.write("rules.yaml", "record: v\nrules:\n- {id: named, context: g, field: name, unique: true}");
    let sound: String = (2..=6001).filter(|line| ![2000, 4000, 5000, 6000].contains(line)).map(group).collect();
    for jobs in [1, 3] {
        let flags = format!("--xsd s.xsd --rules rules.yaml --valid v.xml --format json --jobs {jobs}");
        let expected = [
            r#"2000 id is "x"; expected an integer"#,
            "4000 g needs name before v",
            r#"5000 id is "0003000", which must be unique and is already used on line 3000"#,
            r#"6000 name is "7", which must be unique and is already used on line 7"#,
        ];
        assert_eq!(work.run(&format!("check in.xml {flags}")).exits(1).findings(&["line", "message"]), expected);
        assert_eq!(work.read("v.xml"), format!("<r>\n{sound}</r>"));
    }
}

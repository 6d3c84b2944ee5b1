//! No record is rejected, and no total is thrown off, by a record that is rejected itself.

use crate::traps::schema;
use crate::work::{Run, Work, unindented};

const UNIQUE_AND_REFERS: &str =
    "record: /R/T\nrules: [{field: '@ref', refers-to: /R/T/@id}, {field: '@id', unique: true}]";

/// The content of the root `R` of a file.
fn content(work: &Work, file: &str) -> String {
    let xml = unindented(&work.read(file)).replace('"', "'");
    xml.split_once("<R>").unwrap().1.trim_end_matches("</R>").to_owned()
}

fn check(records: &str, rules: &str) -> (String, Vec<String>) {
    let work = Work::new();
    work.write("in.xml", format!("<R>{records}</R>")).write("r.yaml", rules);
    let run = work.run("check in.xml --rules r.yaml --valid v.xml --format json").exits(1);
    (content(&work, "v.xml"), run.findings(&["rule"]))
}

fn run(work: &Work, rows: &str, keys: &str, records: &str) -> Run {
    work.write("p.csv", rows).write("t.xml", format!(r#"<R xmlns:g="urn:xmlgate">{records}</R>"#));
    let part = if keys.contains("split") { "{$part}" } else { "1" };
    work.write("f.yaml", format!("sources: {{p: p.csv}}\ntemplate: t.xml\nvalid: 'v{part}.xml'\n{keys}"));
    work.run("run f.yaml --format json")
}

#[test]
fn a_duplicate_stays_when_the_first_record_goes_with_its_group() {
    let rules = "record: T\nrules: [{context: G, field: '@k', required: true}, {field: '@id', unique: true}]";
    let sound = "<G k='b'><T id='1'/><T id='2'/></G>";
    assert_eq!(check(&format!("<G><T id='1'/></G>{sound}"), rules), (sound.to_owned(), vec!["k-required".to_owned()]));

    let (work, groups) = (Work::new(), r#"<G g:each="$p" g:group-by="k" k="{k}"><T g:each="$p" id="{id}"/></G>"#);
    work.write("r.yaml", rules);
    assert_eq!(run(&work, "k,id\n,1\nb,1\nb,2\n", "rules: r.yaml", groups).counts(), [[3, 2, 1, 0]]);
    assert_eq!(content(&work, "v1.xml"), sound);
}

#[test]
fn a_duplicate_stays_when_those_before_it_refer_to_nothing() {
    let (dangling, sound) = ("<T id='1' ref='9'/>", "<T id='1'/><T id='2' ref='1'/>");
    assert_eq!(check(&format!("{dangling}{sound}"), UNIQUE_AND_REFERS).1, ["ref-refers-to"]);
    let (valid, rules) = check(&format!("{}{sound}<T id='1' late='x'/>", dangling.repeat(20)), UNIQUE_AND_REFERS);
    assert_eq!((&*valid, rules.last().map(String::as_str)), (sound, Some("id-unique")));
}

#[test]
fn a_record_that_is_rejected_only_through_its_duplicate_lets_no_key_in_twice() {
    let rules = "record: T\nrules: [{field: '@ref', refers-to: T/@name}, {field: '@id', unique: true}]";
    assert_eq!(check("<T id='1' ref='b'/><T id='1' name='b'/><T id='2'/>", rules).0, "<T id='2'/>");
}

#[test]
fn an_appended_duplicate_stays_when_the_first_refers_to_nothing() {
    let (work, records) = (Work::new(), r#"<T g:each="$p" id="{id}" ref="{ref}"/>"#);
    work.write("r.yaml", UNIQUE_AND_REFERS).write("v1.xml", "<R><T id='0'/></R>");
    run(&work, "id,ref\n1,9\n1,0\n", "rules: r.yaml\nmax-rejects: 1\noutput: {append: true}", records).exits(0);
    assert_eq!(content(&work, "v1.xml"), "<T id='0'/><T id='1' ref='0'/>");
}

#[test]
fn a_split_ends_a_file_early_rather_than_leave_a_group_too_small() {
    for (fewest_groups, fewest_rows, split, keys, expected) in [
        (1, 2, 3, "aabbb", "aa | bbb"),
        (1, 2, 3, "aaaa", "aa | aa"),
        (1, 3, 4, "aaaaaaaaa", "aaa | aaa | aaa"),
        (1, 2, 4, "aabbbb", "aa bb | bb"),
        (2, 1, 3, "abcd", "a b | c d"),
        (1, 2, 2, "aaa", "aa"),
    ] {
        let list = |name: &str, fewest: u32, content: &str| {
            format!(
                "<xs:complexType><xs:sequence><xs:element name='{name}' minOccurs='{fewest}' maxOccurs='unbounded'>\
                 {content}</xs:element></xs:sequence></xs:complexType>"
            )
        };
        let content_of_root = list("G", fewest_groups, &list("T", fewest_rows, ""));
        // With `$part` in it, a record is built for its file.
        for text in ["{k}", "{k}{substring('', $part)}"] {
            let work = Work::new();
            work.write("s.xsd", schema(&format!("<xs:element name='R'>{content_of_root}</xs:element>")));
            let rows: String = keys.chars().flat_map(|key| [key, '\n']).collect();
            let groups = format!(r#"<G g:each="$p" g:group-by="k"><T g:each="$p" g:record="true">{text}</T></G>"#);
            let ran = run(&work, &format!("k\n{rows}"), &format!("xsd: s.xsd\noutput: {{split: {split}}}"), &groups);
            let files = work.files().into_keys().filter(|name| name.starts_with('v'));
            let letters =
                |name: String| content(&work, &name).replace("</G><G>", " ").replace(['<', '>', '/', 'G', 'T'], "");
            assert_eq!(files.map(letters).collect::<Vec<_>>().join(" | "), expected);
            assert!(ran.findings(&["message"]).iter().all(|message| message.ends_with("choose another split")));
        }
    }
}

const AMOUNTS: &str = "id,k,amt\n1,a,10\n2,b,9\n4,b,100\n5,c,2.50\n6,c,20\n";
const ROWS: &str = r#"<T g:each="$p" g:record="true" n="{position()}">{amt}</T>"#;

/// Rejects amounts above 50.
fn run_capped(work: &Work, rows: &str, group: &str, records: &str) -> Run {
    work.write("r.yaml", "rules: [{field: ., range: {max: 50}}]");
    run(work, rows, "rules: r.yaml", &format!(r#"<G g:each="$p" g:group-by="k" {group}>{records}</G>"#))
}

#[test]
fn groups_are_sorted_by_the_totals_that_they_hold() {
    let sums = |work: &Work| {
        content(work, "v1.xml")
            .split("s='")
            .skip(1)
            .map(|rest| rest[..rest.find('\'').unwrap()].to_owned())
            .collect::<Vec<_>>()
            .join(" ")
    };
    let work = Work::new();
    for key in ["sum($p/amt)", "sum(amt)", "xs:decimal(sum(amt))"] {
        let ran = run_capped(&work, AMOUNTS, &format!(r#"g:sort-by="{key}" s="{{sum($p/amt)}}""#), ROWS);
        assert_eq!((ran.counts(), ran.findings(&["line"])), (vec![[5, 4, 1, 0]], vec!["4".to_owned()]));
        assert_eq!(sums(&work), "9 10 22.50");
    }
    let group = r#"g:sort-by="sum($p/amt) descending" s="{k}""#;
    run_capped(&work, &AMOUNTS.replace("2,b,9", "2,b,10"), group, ROWS).exits(1);
    assert_eq!(sums(&work), "c a b");
    let ran = run_capped(&work, &format!("{AMOUNTS}7,c,n/a\n8,c,?\n9,a,1,1\n"), group, ROWS);
    assert_eq!((ran.counts(), sums(&work)), (vec![[8, 4, 4, 0]], "c a b".to_owned()));
    run_capped(&work, AMOUNTS, group, &ROWS.replace("$p", "$p[15 > amt]")).exits(0);
    assert_eq!(sums(&work), "a b c");
}

#[test]
fn a_group_whose_condition_needs_a_rejected_row_is_rejected_with_it() {
    let work = Work::new();
    let ran = run_capped(&work, &format!("{AMOUNTS}7,d,1\n"), r#"g:if="sum($p/amt) > 9""#, ROWS);
    assert_eq!(ran.counts(), [[6, 3, 2, 1]]);
    assert_eq!(
        ran.findings(&["line", "message"])[0],
        "3 the G that this row goes into is written only if sum($p/amt) > 9, which does not hold, now that rejects are taken out"
    );
    assert_eq!(content(&work, "v1.xml"), "<G><T n='1'>10</T></G><G><T n='1'>2.50</T><T n='2'>20</T></G>");
    for (fewest, valid) in [(4, 4), (5, 0)] {
        let wrapped = format!(r#"<W g:if="count($p) >= {fewest}">{ROWS}</W>"#);
        assert_eq!(run(&work, AMOUNTS, "rules: r.yaml", &wrapped).counts(), [[5, valid, 5 - valid, 0]]);
    }
}

#[test]
fn a_total_that_means_other_rows_in_a_record_than_outside_is_pointed_out() {
    let work = Work::new();
    let notes = || {
        let printed = work.run("run f.yaml").exits(0).stdout;
        printed.lines().filter(|line| line.starts_with("note")).collect::<String>()
    };
    let groups = |inner: &str, least: u32| {
        let records = format!(r#"<G g:each="$p" g:group-by="k" s="{{{inner}}}"><T g:each="$p[amt > {least}]"/></G>"#);
        run(&work, AMOUNTS, "", &format!("<S>{{sum($p/amt)}}</S>\n{records}")).exits(0);
        notes()
    };
    assert_eq!(
        groups("round(sum( $p/amt ), 2)", 9),
        "note: t.xml:2: sum( $p/amt ) takes in rows that no loop writes, such as line 3 of p.csv, while the same total on \
         line 1 has only the rows that are written, so the two disagree; give this one the loop's filter, or write \
         $p[true()] in it if it is meant to have them all"
    );
    assert!(content(&work, "v1.xml").contains("<G s='109"));
    for (inner, least, of_b) in
        [("sum($p[amt > 9]/amt)", 9, "100"), ("sum($p[true()]/amt)", 9, "109"), ("sum($p/amt)", 0, "109")]
    {
        assert_eq!(groups(inner, least), "");
        assert!(content(&work, "v1.xml").contains(&format!("<G s='{of_b}'>")), "{inner}");
    }

    work.write("o.csv", "k\na\nb\nc\n").write(
        "t.xml",
        r#"<R xmlns:g="urn:xmlgate" s="{sum($p/amt)}">
        <O g:each="$o" s="{total}"><T g:each="$p" g:if="amt > 9"/></O></R>"#,
    );
    let sources = "{o: {file: o.csv, columns: {total: {value: sum($p/amt)}}}, p: {file: p.csv, parent: o, key: k}}";
    work.write("f.yaml", format!("sources: {sources}\ntemplate: t.xml"));
    assert!(notes().contains("so the two disagree"));
}

//! Checks whose outputs are tables, XML in a column, and XML as a source.

use crate::work::Work;

const RULES: &str = "\
record: /r/g/p
rules:
  - {id: once, field: '@id', unique: true}
  - {id: known, field: '@after', refers-to: /r/g/p/@id}
  - {id: small, field: n, range: {max: 9}}
  - {id: named, context: /r/g, field: name, required: true}
";

fn checked(xml: &str) -> Work {
    let work = Work::new();
    work.write("in.xml", xml).write("rules.yaml", RULES);
    work
}

#[test]
fn a_valid_table_holds_only_what_is_left_when_all_is_settled() {
    let work = checked(
        "<r><g><p id='a' after='c'/><p id='b'/><p id='b'/><name>x</name></g>\n\
         <g><p id='c'><n>10</n></p><p id='d'/><name>y</name></g>\n<g><p id='e'/></g></r>",
    );
    let arguments =
        "--rules rules.yaml --field @id --field group=../name --valid ok.csv --rejects bad.csv --format json";
    assert_eq!(work.run(&format!("check in.xml {arguments}")).exits(1).counts(), [[6, 2, 4, 0]]);
    assert_eq!(work.read("ok.csv"), "id,group\nb,x\nd,y\n");
    let starts: Vec<String> = work.read("bad.csv").lines().map(|line| line.split(',').take(3).collect()).collect();
    assert_eq!(starts, ["idgroup_line", "ax1", "bx1", "cy2", "e3"]);
}

#[test]
fn a_record_whose_field_fails_takes_no_key_from_a_sound_one() {
    let work = checked("<r><g><name>x</name><p id='a'><n>1</n><n>2</n></p><p id='a'><n>3</n></p></g></r>");
    let run = work.run("check in.xml --rules rules.yaml --field n --valid ok.jsonl --format json").exits(1);
    assert_eq!(run.counts(), [[2, 1, 1, 0]]);
    assert_eq!(work.read("ok.jsonl"), "{\"n\":\"3\"}\n");
}

#[test]
fn the_rows_of_other_tables_go_where_their_record_or_group_goes() {
    let work = checked(
        "<r><g><name>x</name><p id='a'><n>1</n></p><p id='b'><n>2</n><n>20</n></p><tag>kept</tag></g>\
         <g><p id='c'><n>3</n></p><tag>dropped</tag></g></r>",
    );
    let tables = "tables:\n  numbers: {record: n, rejects: bad.csv}\n  tags: {record: tag}";
    work.write("flow.yaml", format!("input: in.xml\nrules: rules.yaml\n{tables}")).run("run flow.yaml").exits(1);
    assert_eq!((work.read("numbers.csv"), work.read("tags.csv")), ("n\n1\n".into(), "tag\nkept\n".into()));
    let bad = work.read("bad.csv");
    assert_eq!(bad.lines().filter_map(|line| line.split(',').next()).collect::<Vec<_>>(), ["n", "2", "20", "3"]);
}

#[test]
fn without_a_record_each_file_is_a_row() {
    let work = Work::new();
    work.write("rules.yaml", "rules: [{field: n, range: {max: 9}}]");
    work.write("a.xml", "<d><n>1</n></d>").write("b.xml", "<d><n>10</n></d>").write("c.xml", "<d><n>2</d>");
    work.run("check a.xml b.xml c.xml --rules rules.yaml --valid ok.csv --rejects bad.csv").exits(1);
    assert_eq!(work.read("ok.csv"), "n\n1\n");
    let starts: Vec<String> = work.read("bad.csv").lines().map(|line| line.split(',').take(2).collect()).collect();
    assert_eq!(starts, ["n_file", "10b.xml", "c.xml"]);
}

#[test]
fn a_total_that_removal_breaks_keeps_the_table_back() {
    let work = Work::new();
    let rules =
        "record: /r/p\nrules:\n  - {field: ., range: {max: 9}}\n  - {context: /r, field: '@n', equals: count(p)";
    work.write("in.xml", "<r n='2'><p>1</p><p>10</p></r>").write("rules.yaml", format!("{rules}}}"));
    work.run("check in.xml --rules rules.yaml --valid ok.csv --max-rejects 1").exits(1);
    assert!(!work.path("ok.csv").exists());
    work.write("rules.yaml", format!("{rules}, restate: true}}"));
    work.run("check in.xml --rules rules.yaml --valid ok.csv --max-rejects 1").exits(0);
    assert_eq!(work.read("ok.csv"), "p\n1\n");
}

#[test]
fn documents_in_a_column_are_routed_the_same_by_any_number_of_workers() {
    let work = Work::new();
    let row = |number: u32| format!("{number},<d><n>{}</n></d>\n", number % 11);
    work.write("in.csv", format!("id,doc\n{}", (0..3000).map(row).collect::<String>()));
    work.write("rules.yaml", "rules: [{field: n, range: {max: 9}}]");
    let valid: String = (0..3000).filter(|number| number % 11 != 10).map(row).collect();
    for jobs in [1, 4] {
        let arguments = format!("--column doc --rules rules.yaml --valid ok.csv --jobs {jobs} --format json");
        assert_eq!(work.run(&format!("check in.csv {arguments}")).exits(1).counts(), [[3000, 2728, 272, 0]]);
        assert_eq!(work.read("ok.csv"), format!("id,doc\n{valid}"));
    }
}

#[test]
fn a_pass_through_column_has_one_value_in_a_document() {
    let work = Work::new();
    work.write("in.csv", "shop,till,sale\nA,01,1\nA,02,2\nB,03,3\n");
    let flow = |root: &str| {
        let template = format!("<d xmlns:g='urn:xmlgate' {root}><s g:each='$sales'>{{sale}}</s></d>");
        format!(
            "sources: {{sales: in.csv}}\ntemplate: \"{template}\"\noutput: {{valid: out.csv, pass-through: till, indent: false}}"
        )
    };
    let run = work.write("flow.yaml", flow("")).run("run flow.yaml").exits(2);
    assert!(run.stderr.starts_with("error: in.csv:3: the pass-through column till is \"02\" here"), "{}", run.stderr);
    work.write("flow.yaml", flow("g:each='$sales' g:group-by='shop'")).run("run flow.yaml").exits(1);
    assert_eq!(
        work.read("out.csv"),
        "till,xml\n03,\"<?xml version=\"\"1.0\"\" encoding=\"\"UTF-8\"\"?>\n<d><s>3</s></d>\"\n"
    );
}

#[test]
fn an_xml_source_needs_no_settings_and_its_rejects_feed_back() {
    let work = Work::new();
    work.write("old.xml", "<r>\n<p no='1'><at><town>Ayr</town></at></p>\n<p no='x'/>\n<p/></r>");
    let template = "<all xmlns:g='urn:xmlgate'><q g:each='$old' next='{no + 1}'>{at_town}</q></all>";
    work.write(
        "flow.yaml",
        format!("sources: {{old: old.xml}}\ntemplate: \"{template}\"\nvalid: new.xml\nrejects: bad.csv"),
    );
    assert_eq!(work.run("run flow.yaml --format json").exits(1).counts(), [[3, 1, 2, 0]]);
    assert!(work.read("new.xml").contains("<q next=\"2\">Ayr</q>"));
    work.write("fixed.csv", work.read("bad.csv").replace("\nx,", "\n5,").replace("\n,", "\n6,"));
    assert_eq!(
        work.run("run flow.yaml --source old=fixed.csv --out-dir retry --format json").exits(0).counts(),
        [[2, 2, 0, 0]]
    );

    let run = work.write("old.xml", "<r>\n<p no='1'/>\n<p></r>").run("run flow.yaml").exits(2);
    assert!(run.stderr.starts_with("error: old.xml:3: found \"</r>\"; expected \"</p>\""), "{}", run.stderr);
}

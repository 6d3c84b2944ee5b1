//! `xmlgate extract`, and flows that write several tables.

mod mixed_content;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::work::Work;

fn with(name: &str, xml: &str) -> Work {
    let work = Work::new();
    work.write(name, xml);
    work
}

fn csv_of(xml: &str, arguments: &str) -> String {
    with("in.xml", xml).run(&format!("extract in.xml -o - {arguments}")).exits(0).stdout
}

#[test]
fn codes_and_amounts_stay_as_they_are_written() {
    let xml =
        "<parts><part><no>00412</no><cost>1200.50</cost></part><part><no>3E12</no><cost>0.10</cost></part></parts>";
    assert_eq!(csv_of(xml, ""), "no,cost\n00412,1200.50\n3E12,0.10\n");
}

#[test]
fn every_encoding_gives_the_same_rows() {
    let xml = |label: &str, euro: &str| {
        format!(
            "<?xml version='1.0' encoding='{label}'?><inns><inn no='1'>Bjørn</inn><inn no='2'>Thé {euro}3</inn></inns>"
        )
    };
    let latin: Vec<u8> = xml("ISO-8859-1", "&#8364;").chars().map(|letter| letter as u8).collect();
    let wide: Vec<u8> = format!("\u{FEFF}{}", xml("UTF-16", "€")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [xml("UTF-8", "€").into_bytes(), latin, wide] {
        let work = Work::new();
        work.write("in.xml", bytes);
        assert_eq!(work.run("extract - -o - < in.xml").exits(0).stdout, "inn,no\nBjørn,1\nThé €3,2\n");
    }
}

#[test]
fn default_columns_are_those_of_all_rows_and_files_in_their_order() {
    let work = with("a.xml", "<r><p><a>1</a><c u='kg'>3</c></p><p id='x'><a>4</a><id>y</id></p></r>");
    work.write("b.xml", "<r><p><a>5</a><b><d>6</d><d>7</d></b><c>8</c></p></r>");
    work.run("extract a.xml b.xml -o '{$file}.csv'").exits(0);
    let header = "@id,a,b/d[1],b/d[2],id,c,c/@u\n";
    assert_eq!(work.read("a.csv"), format!("{header},1,,,,3,kg\nx,4,,,y,,\n"));
    assert_eq!(work.read("b.csv"), format!("{header},5,6,7,,8,\n"));
}

#[test]
fn values_that_repeat_too_often_for_columns_share_a_cell() {
    let numbers: Vec<String> = (0..1200).map(|number| number.to_string()).collect();
    let xml = format!("<r><p><n>{}</n></p><p><n>one</n></p></r>", numbers.join("</n><n>"));
    let run = with("in.xml", &xml).run("extract in.xml --format jsonl").exits(0);
    assert_eq!(run.stdout, format!("{}\n{}\n", json!({"n": numbers.join("\n")}), json!({"n": "one"})));
    assert!(run.stderr.contains("share a cell"), "{}", run.stderr);
}

#[test]
fn a_loop_may_test_content_and_lie_in_itself() {
    let xml = "<r><part no='1'><kind>kit</kind><part no='2'><kind>bolt</kind></part></part><part no='3'><kind>bolt</kind></part></r>";
    assert_eq!(csv_of(xml, "--record part --field @no --field in=../@no"), "no,in\n1,\n2,1\n3,\n");
    assert_eq!(csv_of(xml, "--record \"part[kind = 'bolt']\" --field @no --field 'n=position()'"), "no,n\n2,1\n3,2\n");
    assert_eq!(csv_of(xml, "--record part --field @no --when 'part' --field 'f=$file'"), "no,f\n1,in\n");
}

#[test]
fn a_prefix_comes_from_the_root_or_from_the_command_line() {
    let xml = "<r xmlns:a='urn:a'><a:p><q xmlns='urn:b'>1</q></a:p><a:p><q>2</q></a:p></r>";
    assert_eq!(csv_of(xml, "--record /r/a:p --field b=b:q --field q --namespace b=urn:b"), "b,q\n1,\n,2\n");
    assert_eq!(csv_of(xml, "--field 'q=*:q'"), "q\n1\n2\n");
    let run = with("in.xml", xml).run("extract in.xml --field b:q").exits(1);
    assert!(run.stderr.contains("the prefix \"b\" is not declared") && run.stdout.is_empty(), "{}", run.stderr);
}

#[test]
fn a_file_that_breaks_off_late_puts_no_row_anywhere() {
    let rows = "<p><a>lost</a><only>here</only></p>\n".repeat(70_000);
    let work = with("cut.xml", &format!("<r>{rows}<p>"));
    work.write("good.xml", "<r><p><a>kept</a></p></r>");
    for fields in ["", "--field a"] {
        work.run(&format!("extract cut.xml good.xml --record /r/p {fields} -o out.csv")).exits(1);
        assert_eq!(work.read("out.csv"), "a\nkept\n");
    }
    work.run("extract cut.xml --record /r/p --field a -o none.csv").exits(1);
    assert!(!work.path("none.csv").exists());
}

#[test]
fn no_rows_pass_only_when_that_is_allowed() {
    let work = with("in.xml", "<r/>");
    assert_eq!(work.run("extract in.xml --record /r/p --field a -o -").exits(1).stdout, "");
    assert_eq!(work.run("extract in.xml --record /r/p --field a -o - --allow-empty").exits(0).stdout, "a\n");
}

#[test]
fn a_table_that_matches_nothing_in_any_file_fails_the_flow() {
    let work = with("a.xml", "<r><p>1</p></r>");
    work.write("b.xml", "<r><p>2</p><note>n</note></r>");
    let flow = |record| format!("input: [a.xml, b.xml]\ntables:\n  p: {{record: /r/p}}\n  notes: {{record: {record}}}");
    work.write("flow.yaml", flow("/r/note")).run("run flow.yaml").exits(0);
    assert_eq!((work.read("p.csv"), work.read("notes.csv")), ("p\n1\n2\n".into(), "note\nn\n".into()));
    let run = work.write("flow.yaml", flow("/r/remark")).run("run flow.yaml --format json").exits(1);
    assert!(run.findings(&["message"])[0].starts_with("no element matches the record path /r/remark"));
}

#[test]
fn mistakes_are_refused_before_any_row() {
    let work = with("in.xml", "<r><p a='1'/><p a='2'/></r>");
    for (arguments, words) in [
        ("extract in.xml -o out.xml", "names no format for a table"),
        ("extract in.xml --field 'a=sum('", "in the field a"),
        ("extract in.xml --field a=@a --field a=.", "two fields are named"),
        ("extract in.xml --record /r/p/@a", "must lead to elements"),
        ("extract in.xml --rejects bad.xml", "this output holds rows"),
        ("check in.xml --field @a --valid ok.xml", "no output is one"),
        ("check in.xml --valid ok.json", "names no format for a table"),
    ] {
        let run = work.run(arguments).exits(2);
        assert!(run.stderr.contains(words), "{arguments}: {}", run.stderr);
    }
    assert_eq!(work.files().len(), 1);
}

const ROUND_TRIP: &str = "\
sources:
  boxes: boxes.csv
  items: {file: items.csv, parent: boxes, key: box}
template: |
  <all xmlns='urn:example:boxes' xmlns:g='urn:xmlgate'>
    <box g:each='$boxes' id='{box}'>
      <item g:each='$items' mark='{mark}'><no>{no}</no><text>{text}</text></item>
      <label>{label}</label>
    </box>
  </all>
valid: all.xml
";

fn csv(rows: impl IntoIterator<Item = Vec<String>>) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).unwrap());
    writer.into_inner().unwrap()
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn extract_gives_back_the_rows_that_generated_the_xml(
        boxes in prop::collection::vec((cell(), prop::collection::vec((cell(), cell()), 1..5)), 1..12),
        encoding in prop::sample::select(&["UTF-8", "UTF-16", "ISO-8859-1"][..]),
        indent: bool,
    ) {
        let names = |names: &[&str]| vec![names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>()];
        let (mut box_rows, mut item_rows) = (names(&["box", "label"]), names(&["box", "no", "mark", "text"]));
        let mut expected = Vec::new();
        for (id, (label, items)) in boxes.iter().enumerate() {
            let id = format!("{id:03}");
            box_rows.push(vec![id.clone(), label.clone()]);
            for (no, (mark, text)) in items.iter().enumerate() {
                item_rows.push(vec![id.clone(), no.to_string(), mark.clone(), text.clone()]);
                let or_null = |cell: &String| if cell.is_empty() { Value::Null } else { json!(cell) };
                expected.push(json!({"box": id, "label": or_null(label), "mark": or_null(mark), "text": or_null(text)}));
            }
        }
        let work = with("flow.yaml", &format!("{ROUND_TRIP}output: {{encoding: {encoding}, indent: {indent}}}"));
        work.write("boxes.csv", csv(box_rows)).write("items.csv", csv(item_rows)).run("run flow.yaml").exits(0);
        let fields = "--field box=../@id --field label=../label --field @mark --field text";
        let run = work.run(&format!("extract all.xml --record /all/box/item {fields} --format jsonl")).exits(0);
        let rows: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        prop_assert_eq!(rows, expected);
    }
}

/// Empty, or with something in it that is no white space.
fn cell() -> impl Strategy<Value = String> {
    "([ \t\r\n<>&\"',;={}\\]0é€山😀]{0,4}[0-9a<&\"€][ \t\r\n<>&\"',;={}\\]0é€山😀]{0,4})?"
}

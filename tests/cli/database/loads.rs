//! Loading tables, on either kind of database.

use super::Site;

const FLOW: &str = r#"
sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id, columns: {n: integer}}
template: <o xmlns:g="urn:xmlgate" g:each="$orders">{sum($lines/n)}</o>
max-rejects: 1
output:
  valid: {db: "${DB}", table: docs}
  rejects: {db: "${DB}", table: bad}
  report: report.json
  pass-through: [id, note]
  indent: false
"#;

/// Of three orders, the second is rejected.
fn with_orders(site: &Site) -> &Site {
    site.work.write("f.yaml", FLOW).write("orders.csv", "id,note\nA,first\nB,\nC,\n");
    site.work.write("lines.csv", "id,n\nA,1\nA,2\nB,x\nC,4\n");
    site
}

pub fn documents_and_rejects_go_to_tables_that_are_made(site: &Site) {
    let summary = with_orders(site).run("run f.yaml").exits(0).stdout;
    assert!(
        summary.contains("note: DB#bad: loaded 2 rows\nnote: DB#docs: loaded 2 rows\nwrote report.json\n"),
        "{summary}"
    );
    let declaration = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";
    assert_eq!(
        site.rows("select * from docs"),
        format!("A|first|{declaration}<o>3</o>\nC|NULL|{declaration}<o>4</o>\n")
    );
    let reason = "n is \"x\", which is not a whole number";
    assert_eq!(
        site.rows("select * from bad").replace(&format!("|{}", site.rows("select distinct _run from bad")), "\n"),
        format!("B|NULL|NULL|orders|3|lines.csv:4: {reason}\nB|NULL|x|lines|4|{reason}\n")
    );
    site.run("run f.yaml --rejects \"$DB#{\\$source}_bad\"").exits(0);
    assert_eq!(site.rows("select id from docs"), "A\nC\nA\nC\n");
    assert_eq!(site.rows("select id, n, _line, _reasons from lines_bad"), format!("B|x|4|{reason}\n"));
}

pub fn a_failed_batch_loads_only_its_rejects(site: &Site) {
    site.sql("create table docs (id text, note text, xml text)");
    let summary = with_orders(site).run("run f.yaml --max-rejects 0").exits(1).stdout;
    assert!(summary.contains("note: DB#docs: not loaded, since the run failed\n"), "{summary}");
    assert_eq!(site.rows("select (select count(*) from docs), count(*) from bad"), "0|2\n");
}

pub fn a_failed_load_leaves_tables_and_files_as_they_were(site: &Site) {
    site.sql("create table docs (ID text unique, note text, xml text); insert into docs values ('C', 'old', null)");
    with_orders(site).work.write("report.json", "earlier");
    let run = site.run("run f.yaml").exits(2);
    assert!(
        run.stderr.starts_with("error: DB#docs: ")
            && ["unique", "duplicate"].iter().any(|word| run.stderr.to_lowercase().contains(word)),
        "{}",
        run.stderr
    );
    assert_eq!(site.rows("select * from docs"), "C|old|NULL\n");
    assert_eq!(site.work.read("report.json"), "earlier");
    site.sql("create table bad (was_not_made text)");
}

pub fn extracted_rows_keep_their_values_under_any_name(site: &Site) {
    site.work.write("in.xml", "<a><r><v>007</v></r><r><v>\\N\\.\t'\"&#13;\nü</v></r><r/></a>");
    site.run("extract in.xml --record /a/r --field 'Select \"it\"=v' -o \"$DB\"'#my \"t\"; --'").exits(0);
    assert_eq!(site.rows(r#"select "Select ""it""" from "my ""t""; --""#), "007\n\\N\\.\t'\"\r\nü\nNULL\n");

    site.work.write("rules.yaml", "record: /a/r\nrules: [{field: v, length: 3}]");
    site.run("check in.xml --rules rules.yaml --max-rejects 1 --valid \"$DB#good\" --rejects \"$DB#bad\"").exits(0);
    assert_eq!(site.rows("select * from good"), "007\nNULL\n");
    assert_eq!(site.rows("select _line from bad"), "1\n");

    site.work.write("docs.csv", "id,ID,,xml\n1,a,b,<a/>\n2,a,b,<a>\n");
    site.run("check docs.csv --column xml --max-rejects 1 --valid \"$DB#whole\" --rejects \"$DB#broken\"").exits(0);
    assert_eq!(site.rows("select id, \"ID_2\", column_3, xml from whole"), "1|a|b|<a/>\n");
    assert_eq!(site.rows("select id, _line from broken"), "2|3\n");
}

pub fn a_reject_table_feeds_back(site: &Site) {
    site.flow("table: bad, columns: {n: integer}", "{n}{text}").work.write("t.csv", "n,text\n1,a\nx,b\n3,c\0\n");
    site.run("run f.yaml --source t=t.csv --rejects \"$DB#bad\"").exits(1);
    site.sql("update bad set n = '2' where n = 'x'").work.shell("mv out.xml sent.xml");
    assert_eq!(site.records("--max-rejects 1"), ["2b"]);
}

pub fn one_table_takes_one_role(site: &Site) {
    site.sql("create table t (id text); insert into t values ('1')").flow("table: t", "{id}");
    let error = |options: &str| site.run(&format!("run f.yaml {options}")).exits(2).stderr;
    assert_eq!(error("--valid \"$DB#t\""), "error: DB#t: this table is also an input; load another\n");
    assert_eq!(
        error("--valid \"$DB#u\" --rejects \"$DB#{'u'}\""),
        "error: DB#u: valid rows and rejects would share this table; give each its own\n"
    );
    // A run that fails loads no valid rows, but its rejects must not land in their table.
    site.work.write("broken.csv", "id,n\n1,2\n3,4\n5,6,7\n");
    site.run("run f.yaml --source t=broken.csv --valid \"$DB#u\" --rejects \"$DB#w\"").exits(1);
    assert_eq!(
        error("--source t=broken.csv --valid \"$DB#u\" --rejects \"$DB#{'u'}\""),
        "error: DB#u: valid rows and rejects would share this table; give each its own\n"
    );
    site.run("run f.yaml --valid \"$DB#u\" --rejects \"$DB#v\"").exits(0);
    assert_eq!(site.rows("select (select count(*) from u), count(*) from v"), "1|0\n");
}

//! `_id` and `_parent` over several loads into the same tables.

use crate::work::Work;

const FLOW: &str = "input: in
links: true
tables:
  statements: {record: Statement, fields: {name: '@name'}, valid: {db: 'sqlite:bank.db', table: statements}}
  entries: {record: Entry, fields: {ref: '@ref'}, valid: {db: 'sqlite:bank.db', table: entries}}
";

fn statement(name: &str, references: &[&str]) -> String {
    let entries = String::from_iter(references.iter().map(|reference| format!("<Entry ref='{reference}'/>")));
    format!("<File><Statement name='{name}'>{entries}</Statement></File>")
}

/// Each entry with the name of each statement that it links to.
fn joined(work: &Work) -> Vec<String> {
    let query = "select ref || ' ' || coalesce(name, 'none') from entries \
                 left join statements on entries._parent = statements._id order by 1";
    let database = rusqlite::Connection::open(work.path("bank.db")).unwrap();
    database.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn a_later_file_of_the_same_name_and_shape_links_only_to_its_own_rows() {
    let work = Work::new();
    work.write("flow.yaml", FLOW).write("in/s.xml", statement("jan", &["1", "2"])).run("run flow.yaml").exits(0);
    work.write("in/s.xml", statement("feb", &["3", "4"]));
    work.write("in/copy/s.xml", statement("feb", &["3", "4"])).run("run flow.yaml").exits(0);
    assert_eq!(joined(&work), ["1 jan", "2 jan", "3 feb", "3 feb", "4 feb", "4 feb"]);
}

#[test]
fn with_once_a_corrected_row_links_to_the_parent_that_was_loaded_before() {
    let work = Work::new();
    let checked = "record: Entry\nrules: rules.yaml\nmax-rejects: 1\noutput: {once: {key: '@ref', journal: loaded.db}}";
    work.write("flow.yaml", format!("{FLOW}{checked}"))
        .write("rules.yaml", "rules: [{field: '@ref', regex: '[0-9]+'}]");
    work.write("in/s.xml", statement("jan", &["1", "2x"])).run("run flow.yaml").exits(0);
    assert_eq!(joined(&work), ["1 jan"]);
    work.write("in/s.xml", format!("<!-- corrected -->{}", statement("jan", &["1", "2"])));
    work.write("in/t.xml", statement("feb", &["3"])).run("run flow.yaml").exits(0);
    assert_eq!(joined(&work), ["1 jan", "2 jan", "3 feb"]);
}

#[test]
fn rows_that_share_the_place_of_an_entity_get_no_id() {
    let work = Work::new();
    let xml = "<!DOCTYPE File [<!ENTITY s '<Statement/><Statement><Entry/></Statement>'>]><File>&s;</File>";
    let run = work.write("flow.yaml", FLOW).write("in/s.xml", xml).run("run flow.yaml --format json").exits(1);
    assert_eq!(
        run.findings(&["message"]),
        ["entities hold elements here, so rows cannot get an _id; expand the entities"]
    );
}

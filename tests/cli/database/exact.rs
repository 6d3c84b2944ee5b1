//! A load stores every row and every value as it is, or nothing, on either kind of database.

use super::Site;
use crate::work::Run;

#[derive(Clone, Copy)]
pub enum Stored {
    /// As a source reads it back.
    As(&'static str),
    /// With these words.
    Refused(&'static str),
}

pub fn load(site: &Site, table: &str, values: &[&str], options: &str) -> Run {
    load_into(site, &format!("$DB#{table}"), values, options)
}

/// Loads these values into the column `v`.
pub fn load_into(site: &Site, output: &str, values: &[&str], options: &str) -> Run {
    let rows: String = values.iter().map(|value| format!("<r><v><![CDATA[{value}]]></v></r>")).collect();
    site.work.write("in.xml", format!("<a>{rows}</a>"));
    site.run(&format!("extract in.xml --record /a/r --field v=v -o \"{output}\" {options}"))
}

/// Each case is a column's type, a value, and what becomes of it.
pub fn assert_loads(site: &Site, cases: &[(&str, &str, Stored)]) {
    site.sql(
        &cases.iter().zip(0..).map(|((kind, ..), at)| format!("create table t{at} (v {kind});")).collect::<String>(),
    );
    for ((kind, value, stored), at) in cases.iter().zip(0..) {
        let run = load(site, &format!("t{at}"), &[value], "");
        match stored {
            Stored::As(expected) => {
                assert_eq!(run.code, 0, "{value} as {kind}: {}", run.stderr);
                assert_eq!(site.flow(&format!("table: t{at}"), "{v}").records(""), [*expected], "{value} as {kind}");
            }
            Stored::Refused(words) => {
                assert!(run.code == 2 && run.stderr.contains(words), "{value} as {kind}: {}", run.stderr);
            }
        }
    }
}

/// A trigger before each insert into `t`, which does one thing on each kind of database if `v` starts with `x`.
fn with_trigger(site: &Site, sqlite: &str, postgres: &str) {
    site.sql("create table t (v text)").sql(&match site.postgres {
        None => format!("create trigger a before insert on t when new.v like 'x%' begin select {sqlite}; end"),
        Some(_) => format!(
            "create function f() returns trigger language plpgsql
                 as $$ begin if new.v like 'x%' then {postgres}; end if; return new; end $$;
             create trigger a before insert on t for each row execute function f()"
        ),
    });
}

pub fn a_table_that_drops_rows_is_not_loaded(site: &Site) {
    with_trigger(site, "raise(ignore)", "return null");
    assert_eq!(
        load(site, "t", &["a", "x", "b"], "").exits(2).stderr,
        "error: DB#t: the table would keep 2 of 3 rows, since a trigger or a rule passes over the others; \
         load another table, and move the rows on from there\n"
    );
    assert_eq!(site.rows("select * from t"), "");
}

pub fn a_view_is_loaded(site: &Site) {
    site.sql("create table t (w text, n integer default 7); create view shown as select w as v from t");
    if site.postgres.is_none() {
        site.sql("create trigger a instead of insert on shown begin insert into t (w) values (new.v); end");
    }
    let values: Vec<String> =
        (0..4_500).map(|number| if number == 1 { String::new() } else { format!("\\{number}") }).collect();
    let summary = load(site, "shown", &values.iter().map(String::as_str).collect::<Vec<_>>(), "").exits(0).stdout;
    assert!(summary.contains("note: DB#shown: loaded 4500 rows\n"), "{summary}");
    assert_eq!(site.rows("select * from t"), (values.join("|7\n") + "|7\n").replace("\n|7", "\nNULL|7"));
}

pub fn binary_values_come_back_as_they_were(site: &Site) {
    if site.postgres.is_none() {
        let texts = ["AP8Q", "John Doe1", "NO93 8601 1117 947X", "test", "1234", "hello"];
        load(site.sql("create table t (v blob)"), "t", &texts, "").exits(0);
        assert_eq!(site.rows("select v from t where typeof(v) = 'text'"), texts.join("\n") + "\n");
        return assert_eq!(site.flow("table: t", "{v}").records(""), texts);
    }
    load(site.sql("create table t (v bytea)"), "t", &["AP8Q", "AP8Q\n  XA=="], "").exits(0);
    assert_eq!(site.rows("select encode(v, 'hex') from t"), "00ff10\n00ff105c\n");
    assert_eq!(site.flow("table: t", "{v}").records(""), ["AP8Q", "AP8QXA=="]);
}

pub fn redact_holds_for_the_words_of_the_database(site: &Site) {
    with_trigger(site, "raise(abort, 'no ' || new.v)", "raise 'no %', new.v using hint = new.v, column = new.v");
    let value = "x\" PRIVATE \"y";
    assert!(load(site, "t", &[value], "").exits(2).stderr.contains(value));
    let (refusal, query) = match site.postgres {
        None => ("SQLite refused with code 1811, in words that may hold data (row 1)", "json_extract('{}', v)"),
        Some(_) => ("a function raised an error (SQLSTATE P0001)", "v::int"),
    };
    assert_eq!(load(site, "t", &[value], "--redact").exits(2).stderr, format!("error: DB#t: {refusal}\n"));

    load(site, "u", &[value], "").exits(0);
    site.flow(&format!("query: \"select {query} as v from u\""), "{v}");
    assert!(site.run("run f.yaml").exits(2).stderr.contains("PRIVATE"));
    assert!(!site.run("run f.yaml --redact").exits(2).stderr.contains("PRIVATE"));

    let error = load(site.sql("create table n (v real)"), "n", &["1.00000000000000000731"], "--redact").exits(2).stderr;
    assert!(
        error.starts_with("error: DB#n: in row 1, v is \"***\", which a column of type real would round"),
        "{error}"
    );
}

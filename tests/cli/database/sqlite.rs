//! SQLite, and the mistakes that are found before any database is reached.

use super::exact::{Stored, assert_loads, load};
use super::{Site, on_each_site};

on_each_site!(Site::sqlite());

#[test]
fn values_are_spelled_as_their_columns_are_declared() {
    let site = Site::sqlite();
    site.sql(
        "create table t (a real, b decimal(9,2), c boolean, d datetime, e blob, f);
         insert into t values (0.1, 5.8, 1, '2027-01-31 12:00:00.5', x'00ff10', 9223372036854775807),
                              (1e300, 1.239, 2, '31.01.2027', null, '2027-01-31 12:00:00')",
    );
    assert_eq!(
        site.flow("table: t", "{a}|{b}|{c}|{d}|{e}|{f}").records(""),
        [
            "0.1|5.80|true|2027-01-31T12:00:00.5|AP8Q|9223372036854775807",
            "1e300|1.239|2|31.01.2027||2027-01-31 12:00:00"
        ]
    );
    let run = site.flow("query: \"select cast(x'ff' as text) as a\"", "{a}").run("run f.yaml --format json").exits(1);
    assert_eq!(run.findings(&["message"]), ["a is \"\u{FFFD}\", which is not UTF-8"]);
}

#[test]
fn a_missing_file_is_made_only_by_a_load_that_commits() {
    let site = Site::sqlite();
    let run = site.flow("table: t", "{id}").run("run f.yaml").exits(2);
    assert_eq!(run.stderr, "error: DB: cannot open the database: No such file or directory (os error 2)\n");
    site.work.write("t.csv", "id\n1\n");
    site.run("run f.yaml --source t=t.csv --valid sqlite:new/d.db#sqlite_reserved").exits(2);
    assert!(!site.work.path("d.db").exists() && !site.work.path("new").exists());
    site.run("run f.yaml --source t=t.csv --valid sqlite:new/d.db#t").exits(0);
    assert!(site.work.path("new/d.db").is_file());
}

#[test]
fn the_file_of_a_source_is_never_overwritten() {
    let site = Site::sqlite();
    site.sql("create table t (id); insert into t values (1)").flow("table: t", "{id}");
    assert_eq!(
        site.work
            .shell("ln d.db d.xml; DB=sqlite:d.db xmlgate run f.yaml --valid d.xml")
            .exits(2)
            .stderr
            .replace("d.db", "DB"),
        "error: d.xml: this output is also the input DB; write it elsewhere\n"
    );
}

#[test]
fn a_mistake_names_its_line_and_no_password() {
    let site = Site::sqlite();
    for (source, problem) in [
        ("{db: 'mysql://me:s3cret@h/d', table: t}", "the database's URL must be sqlite:FILE, postgres://"),
        ("{db: 'host=h password=s3cret', table: t}", "the database's URL must be sqlite:FILE, postgres://"),
        ("{db: 'postgres://me:s3cret/d', table: t}", "the database's URL must be postgres://"),
        ("{db: '${NOT_SET}', table: t}", "the database's URL reads the environment variable NOT_SET, which is not set"),
        ("postgres://me:s3cret@h/d", "name the table after the database's URL"),
        ("{db: 'sqlite:file:d', table: t}", "the database's URL must be sqlite:FILE, with the name of a file alone"),
        ("{db: 'sqlite:d'}", "say what to read, with table or query"),
        ("{db: 'sqlite:d', table: t, query: q}", "table and query both say what to read; keep one"),
        ("{db: 'sqlite:d', file: t.csv}", "file and db both say where to read; keep one"),
        ("{file: t.csv, table: t}", "table and query go with db"),
    ] {
        site.work.write("f.yaml", crate::excel::flow(source, ""));
        let error = site.run("run f.yaml").exits(2).stderr;
        assert!(error.starts_with(&format!("error: f.yaml:2: in the source t: {problem}")), "{error}");
    }
    site.work.write("in.xml", "<a/>").write("f.yaml", "sources: postgres://me:s3cret@h/d");
    for arguments in
        ["run f.yaml", "run URL", "check URL", "check in.xml --valid URL", "check in.xml --report URL", "run a URL"]
    {
        for url in ["postgres://me:s3cret@h/d", "postgres://h/d?password=s3cret"] {
            site.run(&arguments.replace("URL", &format!("'{url}'"))).exits(2);
        }
    }
}

#[test]
fn a_value_is_stored_as_it_is_or_refused() {
    use Stored::*;
    let (rounds, number) = (Refused("would round"), Refused("would turn into a number"));
    assert_loads(
        &Site::sqlite(),
        &[
            ("text", "00731", As("00731")),
            ("", "1.10", As("1.10")),
            ("integer", "00731", As("731")),
            ("integer", "9223372036854775807", As("9223372036854775807")),
            ("integer", "9223372036854775809", rounds),
            ("numeric", "1234567890123456789.0", As("1234567890123456789")),
            ("decimal(20,0)", "12345678901234567890", rounds),
            ("decimal(20,2)", "123456789012345678.91", rounds),
            ("decimal(9,2)", "5.80", As("5.80")),
            ("decimal(9,2)", "1.239", As("1.239")),
            ("real", "0.30000000000000004", As("0.30000000000000004")),
            ("real", "9007199254740993", rounds),
            ("double", "1e400", rounds),
            ("double", "1e-400", rounds),
            ("string", "00731", number),
            ("string", "731", As("731")),
            ("uuid", "7E10", number),
            ("json", "1.10", number),
            ("date", "2027-01-31", As("2027-01-31")),
            ("datetime", "2027-01-31T12:00:00.1234567+01:00", As("2027-01-31T12:00:00.1234567+01:00")),
            ("boolean", "true", As("true")),
            ("blob", "no Base64!", As("no Base64!")),
        ],
    );
}

#[test]
fn no_row_is_dropped_no_digit_lost_and_no_source_loaded() {
    let site = Site::sqlite();
    site.work.write("a.xml", r#"<r><x id="1" v="00731"/><x id="1" v="12345678901234567890"/></r>"#);
    site.sql(
        "create table ignores (id text unique on conflict ignore, v text);
         create table replaces (id text unique on conflict replace, v text);
         create table narrow (id text, v decimal(20,0));
         create table any_value (id any, v any) strict;
         create table orders (id, v, xml); insert into orders values (1, 2, null)",
    );
    let extract = |output| site.run(&format!("extract a.xml --record /r/x --field id=@id --field v=@v -o '{output}'"));
    for table in ["ignores", "replaces"] {
        let error = extract(format!("sqlite:d.db#{table}")).exits(2).stderr;
        assert_eq!(error, format!("error: DB#{table}: UNIQUE constraint failed: {table}.id (row 2)\n"));
    }
    assert_eq!(
        extract("sqlite:d.db#narrow".into()).exits(2).stderr,
        "error: DB#narrow: in row 2, v is \"12345678901234567890\", which a column of type decimal(20,0) would round; \
         change the value or the column's type\n"
    );
    assert_eq!(site.rows("select * from ignores union all select * from replaces union all select * from narrow"), "");
    extract("sqlite:d.db#any_value".into()).exits(0);
    assert_eq!(site.rows("select v from any_value"), "00731\n12345678901234567890\n");

    assert!(extract("sqlite:d.db?mode=rw#t".into()).exits(2).stderr.contains("no options after ?"));
    assert_eq!(site.work.files().into_keys().collect::<Vec<_>>(), ["a.xml", "d.db"]);

    site.flow("table: orders", "{id}").work.shell("ln -s d.db soft.db && ln d.db hard.db").exits(0);
    for output in ["d.db#Orders", "./d.db#orders", "d.db#\"ORDERS\"", "soft.db#orders", "hard.db#orders"] {
        let error = site.run(&format!("run f.yaml --valid 'sqlite:{output}'")).exits(2).stderr;
        assert!(error.ends_with(": this table is also an input; load another\n"), "{error}");
    }
    assert_eq!(
        site.run("run f.yaml --valid sqlite:new.db#out --rejects sqlite:./new.db#OUT").exits(2).stderr,
        "error: new.db#out: valid rows and rejects would share this table; give each its own\n"
    );
    assert_eq!(site.rows("select count(*) from orders"), "1\n");
}

#[test]
fn a_trigger_keeps_its_own_conflict_clause() {
    let site = Site::sqlite();
    site.sql(
        "create table t (v text, conflict_flag text default 'on conflict replace' /* on conflict ignore */);
         create table seen (v text primary key);
         create trigger a after insert on t begin insert or ignore into seen values (new.v); end",
    );
    load(&site, "t", &["a", "a"], "").exits(0);
    assert_eq!(site.rows("select (select count(*) from t), count(*) from seen"), "2|1\n");
}

#[test]
fn a_param_is_compared_as_what_the_other_side_is() {
    let site = Site::sqlite();
    site.sql(
        "create table t (id, price real, day text, code text, loose);
         insert into t values (1, 2.5, '2027-03-04', '2.50', '007'), (2, 1.25, '2026-03-04', '2.5', '7')",
    );
    for (condition, value) in [
        ("price * 1 >= :p", "2.50"),
        (":p < price * 2", "2.50"),
        ("price >= :p", "2.50"),
        ("code = :p", "2.50"),
        ("loose = :p", "007"),
        ("strftime('%Y', day) = :p", "2027"),
        (":p <= substr(day, 1, 4)", "2027"),
        ("day || '' > :p", "2027"),
        ("length(trim(code)) = :p", "4"),
    ] {
        site.flow(&format!("query: \"select id from t where {condition}\""), "{id}");
        assert_eq!(site.records(&format!("--set p={value}")), ["1"], "{condition}");
    }
}

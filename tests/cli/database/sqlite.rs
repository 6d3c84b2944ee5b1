//! SQLite, and the mistakes that are found before any database is reached.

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
        ("{db: 'mysql://me:s3cret@h/d', table: t}", "the database's URL must be sqlite:FILE or postgres://"),
        ("{db: 'host=h password=s3cret', table: t}", "the database's URL must be sqlite:FILE or postgres://"),
        ("{db: 'postgres://me:s3cret/d', table: t}", "the database's URL must be postgres://"),
        ("{db: '${NOT_SET}', table: t}", "the database's URL reads the environment variable NOT_SET, which is not set"),
        ("postgres://me:s3cret@h/d", "name the table after the database's URL"),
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

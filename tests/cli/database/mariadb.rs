//! ODBC, on the server of `scripts/with-mariadb.sh`. That has no strict mode, and its defaults are Latin-1 and MyISAM.

use super::exact::Stored::{As, Refused};
use super::exact::{assert_loads, load, load_into};
use super::{Site, mariadb_server, on_each_site, types};

on_each_site!(@each Site::mariadb(), [#[ignore = "needs MariaDB"]],
    sources::params_are_bound_and_never_spliced,
    sources::stored_values_are_not_guessed_at,
    sources::findings_name_the_row_and_its_key,
    init::foreign_keys_become_joins,
    loads::documents_and_rejects_go_to_tables_that_are_made,
    loads::a_failed_batch_loads_only_its_rejects,
    loads::a_failed_load_leaves_tables_and_files_as_they_were,
    loads::a_reject_table_feeds_back,
    loads::one_table_takes_one_role,
    retries::a_reject_table_of_several_runs_needs_one_picked,
    retries::the_rejects_of_a_load_that_failed_do_not_feed_back_alone
);

#[test]
fn the_program_needs_no_driver_manager_until_a_flow_does() {
    let site = Site::sqlite();
    #[cfg(target_os = "linux")]
    assert!(!site.work.shell("ldd \"$(command -v xmlgate)\"").exits(0).stdout.contains("odbc"));
    site.flow("table: t", "{v}");
    assert_eq!(
        site.work.shell("DB='odbc:DSN=erp;PWD=s3cret' XMLGATE_ODBC=./absent.so xmlgate run f.yaml").exits(2).stderr,
        "error: odbc:erp: cannot load the ODBC driver manager ./absent.so; install unixODBC and your database's driver, \
         or name the library in XMLGATE_ODBC\n"
    );
    for url in
        ["odbc:DSN=erp;PWD=a;s3cret", "odbc:DSN=erp;PWD={s3cret", "odbc;DSN=erp;PWD=s3cret", "odbc:me/s3cret@erp"]
    {
        site.run(&format!("run f.yaml --source 't={url}'")).exits(2);
    }
}

#[test]
#[ignore = "needs MariaDB"]
fn every_type_comes_in_the_spelling_of_xml() {
    let long = "é😀x".repeat(5000);
    let long_literal = format!("'{long}'");
    let wide = "-12345678901234567890123456789012345.123456789012345678901234567890";
    let cases = [
        ("bigint unsigned", "18446744073709551615", "18446744073709551615"),
        ("decimal(65,30)", wide, wide),
        ("decimal(9,2)", ".5", "0.50"),
        ("float", "16777216", "16777216"),
        ("float", "0.1", "0.1"),
        ("double", "0.30000000000000004", "0.30000000000000004"),
        ("double", "1e300", "1e300"),
        ("bit(1)", "1", "true"),
        ("bit(1)", "0", "false"),
        ("boolean", "true", "1"),
        ("date", "'0001-01-01'", "0001-01-01"),
        ("time(6)", "'12:00:00.05'", "12:00:00.05"),
        ("datetime(6)", "'2027-01-31 12:00:00.000001'", "2027-01-31T12:00:00.000001"),
        ("datetime", "'2027-01-31 00:00:00'", "2027-01-31T00:00:00"),
        ("timestamp(3) null", "'2027-01-31 12:00:00.5'", "2027-01-31T12:00:00.5"),
        ("year", "2027", "2027"),
        ("char(5)", "'Zoë'", "Zoë"),
        ("varchar(5)", "' a '", " a "),
        ("enum('a', 'b')", "'b'", "b"),
        ("longtext character set utf8mb4", &long_literal, &long),
        ("varchar(9) collate utf8mb4_bin", "'bin'", "bin"),
        ("varbinary(9)", "x'00ff10'", "AP8Q"),
        ("longblob", "repeat(x'00ff10', 2000)", &"AP8Q".repeat(2000)),
    ];
    let site = Site::mariadb();
    let list = |part: &dyn Fn(usize) -> String, between| (0..cases.len()).map(part).collect::<Vec<_>>().join(between);
    site.sql(&format!(
        "create table t ({}); insert into t values ({}); insert into t values ()",
        list(&|at| format!("c{at} {}", cases[at].0), ", "),
        list(&|at| cases[at].1.to_owned(), ", "),
    ));
    let records = site.flow("table: t", &list(&|at| format!("{{c{at}}}"), "|")).records("");
    for (read, (kind, _, expected)) in records[0].split('|').zip(cases) {
        assert!(read == expected, "{kind} gave {read}");
    }
    assert_eq!(records[1..], [""]);
}

#[test]
#[ignore = "needs MariaDB"]
fn a_value_that_xml_cannot_hold_rejects_its_row() {
    let site = Site::mariadb();
    site.sql("create table t (id int primary key, d date, m datetime, c time)").sql(
        "insert into t values (1, '0000-00-00', null, null), (2, '2027-00-00', null, null),
             (3, null, '0000-00-00 00:00:00', null), (4, null, null, '100:00:00'), (5, null, null, '-01:00:00'),
             (6, '2027-01-31', null, '00:00:00')",
    );
    let run = site.flow("table: t", "{d}{m}{c}").run("run f.yaml --format json").exits(1);
    assert_eq!(run.findings(&["line", "column"]), ["1 2", "2 2", "3 3", "4 4", "5 4"]);
    assert_eq!(run.counts(), [[6, 1, 5, 0]]);

    site.flow("query: \"select concat('a', char(0 using utf8mb4), 'b') as v\"", "{v}");
    assert_eq!(site.run("run f.yaml --format json").exits(1).findings(&["value"]), ["a\0b"]);
}

#[test]
#[ignore = "needs MariaDB"]
fn a_value_is_stored_as_it_is_or_refused() {
    let long = "é😀x".repeat(100_000);
    let long: &'static str = long.leak();
    assert_loads(
        &Site::mariadb(),
        &[
            ("int", "007", As("7")),
            ("int", "1.5", Refused("would round")),
            ("int", "12abc", Refused("takes only as a plain number")),
            ("tinyint", "128", Refused("Out of range")),
            ("bigint", "9007199254740993", As("9007199254740993")),
            ("boolean", "true", As("1")),
            ("bit(1)", "false", As("false")),
            ("bit(1)", "1", As("true")),
            ("decimal(30,2)", "-1234567890123456789012345678.9", As("-1234567890123456789012345678.90")),
            ("decimal(5,2)", "5e-2", As("0.05")),
            ("decimal(5,2)", "1.005", Refused("would round")),
            ("float", "16777217", Refused("would round")),
            ("double(5,2)", "1.005", Refused("would round")),
            ("double", "0.30000000000000004", As("0.30000000000000004")),
            ("double", "INF", Refused("takes only as a plain number")),
            ("date", "2027-01-31T12:00:00", Refused("would store without its time")),
            ("date", "01/02/03", Refused("takes only in a form such as")),
            ("datetime", "2027-01-31T12:00:00.5", Refused("would round")),
            ("datetime(1)", "2027-01-31T12:00:00.50", As("2027-01-31T12:00:00.5")),
            ("timestamp null", "2027-01-31T12:00:00+01:00", Refused("would store without its time zone")),
            ("time", "2027-01-31T12:00:00", Refused("would store without its date")),
            ("year", "27", Refused("takes only as a year")),
            ("varchar(3)", "abcd", Refused("has no room for")),
            ("varchar(3)", "abc ", Refused("has no room for")),
            ("tinytext", format!("{:256}", "a").leak(), Refused("the server changed a value")),
            ("varchar(9)", "Łódź", Refused("Incorrect string value")),
            ("longtext character set utf8mb4", long, As(long)),
            ("enum('2', 'b')", "1", Refused("does not list")),
            ("enum('it''s', 'b')", "it's", As("it's")),
            ("set('a', 'b')", "b,a", Refused("might change in a way that is not checked")),
            ("blob", "AP8Q\n  XA==", As("AP8QXA==")),
            ("binary(4)", "AP8Q", Refused("would fill up with zeros")),
            ("int not null", "", Refused("cannot be null")),
            ("timestamp not null", "", Refused("would replace with the time of the load")),
            ("int auto_increment primary key", "0", As("0")),
        ],
    );
}

#[test]
#[ignore = "needs MariaDB"]
fn columns_get_the_types_of_the_xsd() {
    let site = Site::mariadb();
    let row = "text=Łódź😀,whole=-9223372036854775808,money=9999999999999999.99,rate=0.125,ratio=1E-3,paid=true,\
               day=2027-02-28,clock=12:00:00.5,local=2027-03-28T02:30:00,zoned=2027-01-01T00:30:00+01:00";
    let run = types::load(&site, "text;whole;large;money;rate;ratio;paid;day;clock;local;zoned", &[row]).exits(0);
    assert_eq!(
        types::notes(run),
        ["zoned is text, since MySQL has no type for a time with a time zone", "loaded 1 row"]
    );
    assert_eq!(
        site.rows(
            "select group_concat(column_type order by ordinal_position separator '; ') from information_schema.columns
             where table_schema = database(); select * from t"
        ),
        "longtext; bigint(20); decimal(20,0); decimal(20,2); decimal(65,10); double; tinyint(1); date; time(6); \
         datetime(6); longtext\n\
         Łódź😀|-9223372036854775808|NULL|9999999999999999.99|0.1250000000|0.001|1|2027-02-28|12:00:00.500000|\
         2027-03-28 02:30:00.000000|2027-01-01T00:30:00+01:00\n"
    );
}

#[test]
#[ignore = "needs MariaDB"]
fn any_name_is_quoted_and_many_rows_keep_their_order() {
    let site = Site::mariadb();
    let rows: String = (0..2500).map(|number| format!("<r><v>\\{number}'\"?{{d 1}}</v></r>")).collect();
    site.work.write("in.xml", format!("<a>{rows}</a>"));
    site.run("extract in.xml --record /a/r --field 'Select `it`? :x=v' -o \"$DB\"'#my `t`?; -- é'").exits(0);
    let expected: String = (0..2500).map(|number| format!("\\{number}'\"?{{d 1}}\n")).collect();
    assert!(site.rows(r#"select "Select `it`? :x" from "my `t`?; -- é""#) == expected);

    // On Linux, the case of its name tells one table from another.
    site.sql("create table t (v int); create table T (w int)");
    load(&site, "t", &["1"], "").exits(0);
    assert_eq!(load(&site, "T", &["1"], "").exits(2).stderr, "error: DB#T: the table has no column v; add it\n");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_table_without_transactions_is_refused() {
    let site = Site::mariadb();
    site.sql("create table t (v text) engine = MyISAM; create view shown as select v from t");
    assert_eq!(
        load(&site, "t", &["a"], "").exits(2).stderr,
        "error: DB#t: the table's engine is MyISAM, which has no transactions, so a failed run would leave its rows there; \
         change the engine to InnoDB\n"
    );
    assert!(load(&site, "shown", &["a"], "").exits(2).stderr.contains("the table behind a view"));
    assert_eq!(site.rows("select * from t"), "");
}

#[test]
#[ignore = "needs MariaDB"]
fn making_a_table_commits_no_row_of_an_earlier_one() {
    let site = Site::mariadb();
    site.sql("create table a (v text); create table c (v int)");
    let table = |name| format!("{name}: {{record: r, fields: {{v: .}}, valid: {{db: '${{DB}}', table: {name}}}}}");
    let tables = ["a", "b", "c"].map(table).join(", ");
    site.work.write("in.xml", "<a><r>x</r></a>").write("f.yaml", format!("input: in.xml\ntables: {{{tables}}}"));
    assert!(site.run("run f.yaml").exits(2).stderr.starts_with("error: DB#c: in row 1, v is \"x\""));
    assert_eq!(site.rows("select count(*) from a; show tables"), "0\na\nc\n");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_dropped_connection_changes_nothing() {
    let site = Site::mariadb();
    site.sql(
        "create table t (v int);
         delimiter //
         create trigger late before insert on t for each row if new.v = 1500 then kill connection_id(); end if //",
    );
    site.work.write("report.json", "earlier");
    let values: Vec<String> = (0..2000).map(|number| number.to_string()).collect();
    let run = load(&site, "t", &values.iter().map(String::as_str).collect::<Vec<_>>(), "--report report.json").exits(2);
    assert!(run.stderr.ends_with("(among rows 1001 to 2000)\n"), "{}", run.stderr);
    assert_eq!([site.rows("select count(*) from t"), site.work.read("report.json")], ["0\n", "earlier"]);
}

#[test]
#[ignore = "needs MariaDB"]
fn sources_share_one_snapshot_and_only_read() {
    let site = Site::mariadb();
    let source =
        "{db: '${DB}', query: 'select connection_id() as id, @@tx_isolation as level, @@in_transaction as open'}";
    let record = |name| format!("<r g:each=\"${name}\">{{level}} {{open}} {{id}}</r>");
    let template = format!("<a xmlns:g=\"urn:xmlgate\">{}{}</a>", record("t"), record("u"));
    site.work.write("f.yaml", format!("sources: {{t: {source}, u: {source}}}\ntemplate: {template}\nvalid: out.xml"));
    let records = site.records("");
    assert!(records[0].starts_with("REPEATABLE-READ 1 ") && records[0] == records[1], "{records:?}");

    site.sql(
        "create table t (id int); insert into t values (1);
         delimiter //
         create function wipe() returns int begin delete from t; return 1; end //",
    );
    for (query, words) in [
        ("drop table t", "does not start with SELECT"),
        ("select 1; delete from t", "several statements"),
        ("select wipe()", "READ ONLY"),
        ("select ?", "as :name"),
        ("select di from t", "Unknown column"),
        ("select id from t where id > :p", "the server changed a value, and warns: Truncated incorrect"),
    ] {
        let error = site.flow(&format!("query: '{query}'"), "x").run("run f.yaml").exits(2).stderr;
        assert!(error.starts_with("error: DB#t: ") && error.contains(words), "{error}");
    }
    assert_eq!(site.rows("select * from t"), "1\n");
}

#[test]
#[ignore = "needs MariaDB"]
fn a_source_table_is_known_under_any_spelling() {
    let site = Site::mariadb();
    site.sql("create table t (id int); insert into t values (1)").flow("table: t", "{id}");
    let (name, port) = (site.mariadb.as_ref().unwrap(), mariadb_server("PORT"));
    site.work.write("odbc.ini", format!("[shop]\nDriver = MariaDB\nServer = 127.0.0.1\nPort = {port}\n"));
    let output = format!("odbc:DSN=shop;UID=tester;PWD=${{TEST_MARIADB_PASSWORD}}#{name}.t");
    let run =
        site.work.shell(&format!("ODBCINI=$PWD/odbc.ini DB='{}' xmlgate run f.yaml --valid '{output}'", site.url()));
    assert_eq!(run.exits(2).stderr, format!("error: odbc:shop#{name}.t: this table is also an input; load another\n"));
}

#[test]
#[ignore = "needs MariaDB"]
fn no_message_has_the_user_the_password_or_redacted_data() {
    let site = Site::mariadb();
    let name = site.mariadb.as_ref().unwrap();
    assert_eq!(
        load_into(&site, "${DB}-wrong#t", &["a"], "").exits(2).stderr,
        "error: DB: cannot connect: Access denied for this user (using password: YES)\n"
    );
    let missing = load_into(&site, "odbc:Driver=absent;PWD=s3cret#t", &["a"], "").exits(2).stderr;
    assert!(missing.ends_with("; odbcinst.ini must name the driver, or odbc.ini the data source\n"), "{missing}");

    site.sql(&format!(
        "create user {name}@'127.0.0.1' identified by 's3cret;}}#='; grant all on {name}.* to {name}@'127.0.0.1'"
    ));
    let url = site.url().split("UID=").next().unwrap().to_owned() + &format!("UID={name};PWD=${{P}}#t");
    site.work.shell(&format!("P='s3cret;}}#=' xmlgate extract in.xml --record /a/r -o '{url}'")).exits(0);
    assert_eq!(site.rows("select * from t"), "a\n");

    site.sql("create table u (v varchar(30) unique)");
    let values = ["x' PRIVATE 'y"; 2];
    assert!(load(&site, "u", &values, "").exits(2).stderr.contains("PRIVATE"));
    assert_eq!(
        load(&site, "u", &values, "--redact").exits(2).stderr,
        "error: DB#u: the database refused with SQLSTATE 23000 and code 1062, in words that may hold data \
         (among rows 1 to 2)\n"
    );
    load(&site, "u", &values[..1], "").exits(0);
    site.flow("query: 'select v + 0 as v from u'", "{v}");
    assert!(site.run("run f.yaml").exits(2).stderr.contains("PRIVATE"));
    assert_eq!(
        site.run("run f.yaml --redact").exits(2).stderr,
        "error: DB#t: the server changed a value, with warning 1292\n"
    );
}

#[test]
#[ignore = "needs MariaDB"]
fn a_connection_that_loses_characters_is_refused() {
    let site = Site::mariadb();
    let error = load_into(&site, "$DB;CHARSET=latin1#t", &["a"], "").exits(2).stderr;
    assert_eq!(error, "error: DB: this connection loses characters; add CHARSET=utf8mb4 to it\n");
}

#[test]
#[ignore = "needs MariaDB"]
#[cfg(target_os = "linux")]
fn with_once_a_kill_at_any_step_loads_each_record_once() {
    super::retries::survives_every_kill(&Site::mariadb());
}

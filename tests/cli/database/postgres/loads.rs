//! What only PostgreSQL's types, schemas and policies can do to a load.

use crate::database::exact::{Stored, assert_loads, load, load_into};
use crate::database::{Site, server};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_value_is_stored_as_it_is_or_refused() {
    use Stored::*;
    let site = Site::postgres();
    site.sql(
        "create domain price as numeric(6, 2); create domain net as price;
         create type names as (a text, b int); create type item as (a text, b price)",
    );
    let (rounds, zone) = (Refused("would round"), Refused("would store without its time zone"));
    let (not_iso, no_room) = (Refused("takes only in a form such as"), Refused("has no room for"));
    assert_loads(
        &site,
        &[
            ("numeric(6, 2)", "1.230", As("1.23")),
            ("numeric(6, 2)", "1.235", rounds),
            ("numeric(6, 2)", "1235e-3", rounds),
            ("numeric(6, 2)", "NaN", As("NaN")),
            ("numeric(6)", "0.5", rounds),
            ("numeric", "0.12345678901234567890123", As("0.12345678901234567890123")),
            ("net", "1.235", rounds),
            ("integer", "1.5", Refused("invalid input syntax")),
            ("real", "0.1", As("0.1")),
            ("real", "16777217", rounds),
            ("real", "-INF", As("-INF")),
            ("float8", "12345678901234567890", rounds),
            ("money", "1234.5", As("1234.50")),
            ("money", "1.005", rounds),
            ("money", "1,5", Refused("might read as another number")),
            ("timestamp", "2027-01-31 12:00", As("2027-01-31T12:00:00")),
            ("timestamp", "2027-01-31T12:00:00+01:00", zone),
            ("timestamp", "2027-01-31T12:00:00Z", zone),
            ("timestamp", "2027-01-31T12:00:00.1234560", As("2027-01-31T12:00:00.123456")),
            ("timestamp", "2027-01-31T12:00:00.1234567", rounds),
            ("timestamp", "2016-12-31T23:59:60", rounds),
            ("timestamp(0)", "2027-01-31T12:00:00.5", rounds),
            ("timestamp", "now", not_iso),
            ("timestamptz", "2027-01-31T12:00:00+01:00", As("2027-01-31T11:00:00Z")),
            ("date", "2027-01-31T00:00:00", As("2027-01-31")),
            ("date", "20270131", As("2027-01-31")),
            ("date", "2027-01-31T12:00:00", Refused("would store without its time;")),
            ("date", "2027-01-31-05:00", zone),
            ("date", "03/04/2027", not_iso),
            ("time", "12:00:00Z", zone),
            ("time", "2027-01-31 12:00:00", Refused("would store without its date")),
            ("timetz", "08:05:00.25-03:30", As("08:05:00.25-03:30")),
            ("interval", "-P1DT1H30M0.5S", As("-P1DT1H30M0.5S")),
            ("interval", "3 days", As("P3D")),
            ("interval", "1.01 years", not_iso),
            ("interval(0)", "PT1.5S", rounds),
            ("interval day", "P1DT2H", rounds),
            ("interval year to month", "P1Y2M", As("P1Y2M")),
            ("bytea", "\\x00ff10", As("AP8Q")),
            ("bytea", "a\\101", Refused("takes only as Base64")),
            ("varchar(3)", "øøø", As("øøø")),
            ("varchar(3)", "abcd", no_room),
            ("\"char\"", "ab", no_room),
            ("name", &"n".repeat(64), no_room),
            ("jsonb", r#"{"a": "\":", "b": {"a": 1.10}}"#, As(r#"{"a": "\":", "b": {"a": 1.10}}"#)),
            ("jsonb", r#"[{"a": 1, "a": 2}]"#, Refused("two equal keys")),
            ("price[]", "{{1.5, NULL}, {\"2\", 3}}", As("{{1.50,NULL},{2.00,3.00}}")),
            ("price[]", "{1.5, 1.555}", rounds),
            ("numeric(6, 2)[]", "[0:0]={1.555}", rounds),
            ("tsrange", "[\"2027-01-31 12:00+01\",)", zone),
            ("daterange", "empty", As("empty")),
            ("daterange[]", r#"{"[2027-01-01,2027-02-01)",empty}"#, As(r#"{"[2027-01-01,2027-02-01)",empty}"#)),
            ("daterange[]", r#"{"[2027-01-01T12:00,2027-02-01)"}"#, Refused("would store without its time;")),
            ("timestamptz", "20270131T120000Z", As("2027-01-31T12:00:00Z")),
            ("timestamptz", "20270131T1200+0100", As("2027-01-31T11:00:00Z")),
            ("timestamptz", "2027-01-31Z", As("2027-01-31T00:00:00Z")),
            ("timestamptz", "2027-01-31 12:00:00 Europe/Oslo", As("2027-01-31T11:00:00Z")),
            ("timestamptz", "2027-03-28 02:30:00 Europe/Oslo", Refused("skip that time")),
            ("timestamp", "20270131T120000.5", As("2027-01-31T12:00:00.5")),
            ("timestamp", "20270131T120000Z", zone),
            ("timestamp", "121212", not_iso),
            ("time", "120000", As("12:00:00")),
            ("interval", "1 day 02:00:00.5", As("P1DT2H0.5S")),
            ("interval", "1.5 hours", As("PT1H30M")),
            ("interval", "02:00:00.1234567", not_iso),
            ("interval(3)", "2 days 1.125 seconds", As("P2DT1.125S")),
            ("interval(0)", "5ms", not_iso),
            ("bytea", "John Doe1", Refused("takes only as Base64")),
            ("jsonb", r#"{"a": 1e400, "\u0061": 2}"#, Refused("two equal keys")),
            ("jsonb", r#"{"a": {"b\\": 1}, "b\\": 2}"#, As(r#"{"a": {"b\\": 1}, "b\\": 2}"#)),
            ("point", "(0.1, -2)", As("(0.1,-2)")),
            ("point", "(0.12345678901234567890,1)", rounds),
            ("polygon[]", r#"{"((0,0),(1,0.12345678901234567890))"}"#, rounds),
            ("oid", "4294967295", As("4294967295")),
            ("oid", "-1", Refused("might read as another number")),
            ("names", "(a,1)", As("(a,1)")),
            ("item", "(a,1.555)", Refused("might change in one of its fields")),
        ],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_source_table_is_known_under_any_spelling() {
    let site = Site::postgres();
    site.sql("create table t (id text, xml text); insert into t values ('1'); create schema other")
        .flow("table: t", "{id}");
    let by_socket = format!("$DB?host={}", server("CERTIFICATES"));
    for output in ["$DB#public.t", "$DB#\\\"t\\\"", &format!("{by_socket}#t")] {
        let error = site.run(&format!("run f.yaml --valid \"{output}\"")).exits(2).stderr;
        assert!(error.ends_with(": this table is also an input; load another\n"), "{error}");
    }
    let error =
        site.run(&format!("run f.yaml --valid \"$DB#new\" --rejects \"{by_socket}#public.new\"")).exits(2).stderr;
    assert_eq!(error, "error: DB#new: valid rows and rejects would share this table; give each its own\n");
    site.run("run f.yaml --valid \"$DB#other.t\" --rejects \"$DB#T\"").exits(0);
    assert_eq!(site.rows("select (select count(*) from t), count(*) from other.t"), "1|1\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_table_with_row_level_security_is_loaded_as_its_policy_allows() {
    let site = Site::postgres();
    site.sql(
        "create role clerk; create table t (v numeric(4, 1)); grant insert on t to clerk;
         alter table t enable row level security; create policy small on t for insert with check (v < 10)",
    );
    let as_clerk = |values: &[&str]| load_into(&site, "$DB?options=-c%20role%3Dclerk#t", values, "");
    assert!(as_clerk(&["1", "10"]).exits(2).stderr.ends_with("policy for table \"t\" (among rows 1 to 2)\n"));
    assert!(as_clerk(&["1.25"]).exits(2).stderr.contains("would round"));
    assert!(as_clerk(&["1", "2.5"]).exits(0).stdout.contains("note: DB#t: loaded 2 rows\n"));
    assert_eq!(site.rows("select * from t"), "1.0\n2.5\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_redacted_refusal_keeps_its_place_and_its_kind() {
    let site = Site::postgres();
    site.sql("create table t (v int unique)");
    let error = |values: &[&str]| load(&site, "t", values, "--redact").exits(2).stderr;
    assert_eq!(
        error(&["1", "a\" b"]),
        "error: DB#t: a value does not fit its type (SQLSTATE 22P02, line 2, column v)\n"
    );
    assert_eq!(error(&["7", "7"]), "error: DB#t: a key is a duplicate (SQLSTATE 23505, line 2, constraint t_v_key)\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_time_that_the_clocks_skip_is_refused() {
    let site = Site::postgres();
    site.sql("create table t (v timestamptz)");
    let in_oslo = |values: &[&str]| load_into(&site, "$DB?options=-c%20timezone%3DEurope/Oslo#t", values, "");
    assert_eq!(
        in_oslo(&["2027-03-28T01:59:59", "2027-03-28T02:30:00", "2027-03-28T03:00:00"]).exits(2).stderr,
        "error: DB#t: in row 2, v is \"2027-03-28T02:30:00\", which a column of type timestamp with time zone would \
         move, since the clocks of its time zone skip that time; change the value or the column's type\n"
    );
    in_oslo(&["2027-03-28T01:59:59", "2027-03-28T03:00:00", "2027-03-28T02:30:00Z"]).exits(0);
    assert_eq!(site.rows("select (v at time zone 'UTC')::time from t"), "00:59:59\n01:00:00\n02:30:00\n");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn rows_that_a_trigger_moves_to_child_tables_count_as_stored() {
    let site = Site::postgres();
    site.sql(
        "create table t (v text); create table child () inherits (t); create table grandchild () inherits (child);
         create function f() returns trigger language plpgsql as $$ begin
             if new.v = 'here' then return new; end if;
             if new.v <> 'nowhere' then insert into grandchild values (new.*); end if;
             return null;
         end $$;
         create trigger a before insert on t for each row execute function f()",
    );
    load(&site, "t", &["here", "a", "b"], "").exits(0);
    assert!(load(&site, "t", &["here", "c", "nowhere"], "").exits(2).stderr.contains("would keep 2 of 3 rows"));
    assert_eq!(site.rows("select v from t order by v"), "a\nb\nhere\n");
}

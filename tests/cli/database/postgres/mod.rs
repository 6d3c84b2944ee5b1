//! PostgreSQL, on the server that `scripts/with-postgres.sh` starts.

mod loads;
mod settings;

use super::{Site, on_each_site, server};

on_each_site!(Site::postgres(), #[ignore = "needs PostgreSQL"]);

fn with_query<'a>(site: &'a Site, query: &str, text: &str) -> &'a Site {
    site.flow(&format!("query: {}", serde_json::Value::from(query)), text)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_type_comes_in_the_spelling_of_xml() {
    let site = Site::postgres();
    let settings = ["datestyle = 'German'", "timezone = 'Asia/Tokyo'", "extra_float_digits = -5"];
    let name = site.postgres.as_ref().unwrap();
    site.sql(&settings.map(|setting| format!("alter database {name} set {setting};")).concat());
    site.sql("create type mood as enum ('glad'); create domain price as numeric(6, 2)");
    let cases = [
        ("12345678901234567890123456789012345.000000000100", "12345678901234567890123456789012345.000000000100"),
        ("'NaN'::numeric", "NaN"),
        ("5.8::price", "5.80"),
        ("1234.5::money", "1234.50"),
        ("(-32768)::int2", "-32768"),
        ("9223372036854775807", "9223372036854775807"),
        ("0.1::float4", "0.1"),
        ("0.1::float8 + 0.2::float8", "0.30000000000000004"),
        ("'-infinity'::float8", "-INF"),
        ("false", "false"),
        ("'\\x00ff10'::bytea", "AP8Q"),
        ("date '0987-03-04'", "0987-03-04"),
        ("time '24:00'", "24:00:00"),
        ("timetz '08:05:00.25-03:30'", "08:05:00.25-03:30"),
        ("timestamp '1999-12-31 23:59:59.999999'", "1999-12-31T23:59:59.999999"),
        ("timestamptz '2027-01-31 12:00+01'", "2027-01-31T11:00:00Z"),
        ("interval '14 months 3 days 26 hours 61.5 seconds'", "P1Y2M3DT26H1M1.5S"),
        ("interval '-90 minutes'", "-PT1H30M"),
        ("'ab'::char(5)", "ab"),
        ("'glad'::mood", "glad"),
        ("'00000000-0000-0000-0000-00000000000a'::uuid", "00000000-0000-0000-0000-00000000000a"),
        ("'[1.10]'::jsonb", "[1.10]"),
        ("array[1, :n::int]", "{1,2}"),
        ("null::date", ""),
    ];
    let columns: Vec<String> = cases.iter().zip(0..).map(|((sql, _), at)| format!("{sql} as c{at}")).collect();
    let text: Vec<String> = (0..cases.len()).map(|at| format!("{{c{at}}}")).collect();
    let records = with_query(&site, &format!("select {}; -- end", columns.join(", ")), &text.join("|")).records("");
    assert_eq!(records[0].split('|').collect::<Vec<_>>(), cases.map(|(_, spelled)| spelled));

    for value in ["date 'infinity'", "timestamptz '0044-03-15 BC'", "interval '1 month -1 day'"] {
        let run = with_query(&site, &format!("select {value} as v"), "{v}").run("run f.yaml --format json").exits(1);
        assert!(run.findings(&["message"])[0].ends_with("that XML can hold"), "{}", run.stdout);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn numerics_have_the_digits_that_the_server_prints() {
    let query = "select n, n::text as t from (select round(digits * ('1e' || power)::numeric, places) as n
                 from unnest(array[0, 1, -7, 10001, 123456789]) digits, generate_series(-14, 14) power,
                      generate_series(0, 13) places) numbers";
    let records = with_query(&Site::postgres(), query, "{n} {t}").records("");
    assert_eq!(records.len(), 5 * 29 * 14);
    records.iter().filter_map(|record| record.split_once(' ')).for_each(|(own, printed)| assert_eq!(own, printed));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn sources_share_one_snapshot() {
    let site = Site::postgres();
    let query = "select pg_backend_pid() || ' ' || now() as began, current_setting('transaction_isolation') as level";
    let source = format!("{{db: \"${{DB}}\", query: \"{query}\"}}");
    let template =
        "<a xmlns:g=\"urn:xmlgate\"><r g:each=\"$t\">{level} {began}</r><r g:each=\"$u\">{level} {began}</r></a>";
    site.work.write("f.yaml", format!("sources: {{t: {source}, u: {source}}}\ntemplate: {template}\nvalid: out.xml"));
    let records = site.records("");
    assert!(records[0].starts_with("repeatable read ") && records[0] == records[1], "{records:?}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_dropped_connection_changes_nothing() {
    let site = Site::postgres();
    site.sql(
        "create function hang_up() returns int language sql as 'select pg_terminate_backend(pg_backend_pid()); select 1 from pg_sleep(5)';
         create function hang_up_late() returns trigger language plpgsql
             as 'begin if new.n = ''4000'' then perform hang_up(); end if; return new; end';
         create table docs (n text); insert into docs values ('old');
         create trigger late before insert on docs for each row execute function hang_up_late()",
    );
    site.work.write("out.xml", "earlier").write("report.json", "earlier");
    with_query(
        &site,
        "select case when n < 4000 then n else hang_up() end as n from generate_series(1, 5000) n",
        "{n}",
    );
    assert!(site.run("run f.yaml").exits(2).stderr.starts_with("error: DB#t: "));

    site.work
        .write("in.xml", format!("<a>{}</a>", (1..5000).map(|n| format!("<r><n>{n}</n></r>")).collect::<String>()));
    let run = site.run("extract in.xml --record /a/r -o \"$DB#docs\" --report report.json").exits(2);
    assert!(run.stderr.starts_with("error: DB#docs: "), "{}", run.stderr);
    assert_eq!(site.rows("select * from docs"), "old\n");
    assert_eq!([site.work.read("out.xml"), site.work.read("report.json")], ["earlier"; 2]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_commit_that_fails_puts_the_files_back() {
    let site = Site::postgres();
    site.sql(
        "create schema \"Out\"; create table \"Out\".docs (n int unique deferrable);
         create function defer() returns trigger language plpgsql as 'begin set constraints all deferred; return new; end';
         create trigger defer before insert on \"Out\".docs for each row execute function defer()",
    );
    site.work.write("in.xml", "<a><r><n>1</n></r><r><n>1</n></r></a>").write("report.json", "earlier");
    let run = site.run("extract in.xml --record /a/r -o \"$DB#Out.docs\" --report report.json").exits(2);
    assert!(run.stderr.starts_with("error: DB: duplicate key"), "{}", run.stderr);
    assert_eq!([site.rows("select * from \"Out\".docs"), site.work.read("report.json")], ["", "earlier"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_is_as_sslmode_says() {
    let site = Site::postgres();
    with_query(&site, "select ssl from pg_stat_ssl where pid = pg_backend_pid()", "{ssl}");
    let [authority, stranger] =
        ["authority", "stranger"].map(|name| format!("sslrootcert={}/{name}.crt", server("CERTIFICATES")));
    let source =
        |host: &str, options: &str| format!("--source 't={}?{options}'", site.url().replace("127.0.0.1", host));
    for (host, options, is_encrypted) in [
        ("127.0.0.1", "sslmode=disable", "false"),
        ("127.0.0.1", "application_name=x", "true"),
        ("127.0.0.1", "sslmode=require", "true"),
        ("127.0.0.1", &format!("sslmode=verify-ca&{authority}"), "true"),
        ("localhost", &format!("hostaddr=127.0.0.1&sslmode=verify-full&{authority}"), "true"),
    ] {
        assert_eq!(site.records(&source(host, options)), [is_encrypted], "{options}");
    }
    for (options, problem) in [
        (&*format!("sslmode=verify-full&{authority}"), "not valid for name"),
        (&format!("sslmode=verify-ca&{stranger}"), "UnknownIssuer"),
        (&format!("sslmode=require&{stranger}"), "UnknownIssuer"),
        ("sslmode=verify-full", "UnknownIssuer"),
        ("sslmode=verify-ca", "name yours with sslrootcert"),
        ("sslmode=verify", "sslmode must be"),
    ] {
        let error = site.run(&format!("run f.yaml {}", source("127.0.0.1", options))).exits(2).stderr;
        assert!(error.contains(problem), "{options}: {error}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_password_works_in_each_place_and_is_shown_in_none() {
    let (site, password) = (Site::postgres(), server("PASSWORD"));
    with_query(&site, "select 'x' as n", "{n * 2}");
    let with_account = |account: &str| site.name().replace("//", &format!("//{account}@"));
    let in_options = format!("{}?user=tester&password={password}", site.name());
    for url in [site.url(), with_account("tester:s3cret%40w%2Frd"), with_account("tester:${SECRET}"), in_options] {
        let outputs = "--report r.json --report r.html --report r.sarif --rejects r.csv";
        let run =
            site.work.shell(&format!("SECRET='{password}' xmlgate run f.yaml --source 't={url}' {outputs}")).exits(1);
        let written = ["r.json", "r.html", "r.sarif", "r.csv"].map(|file| site.work.read(file)).concat();
        assert!(![written, run.stdout, run.stderr].concat().contains("s3cret"), "{url}");
    }
    site.work
        .shell(&format!("PGPASSWORD='{password}' xmlgate run f.yaml --source t={}", with_account("tester")))
        .exits(1);
    let wrong = site.run(&format!("run f.yaml --source t={}", with_account("tester:s3cret"))).exits(2);
    assert_eq!(wrong.stderr, "error: DB: the server refused the user or the password\n");
    site.run(&format!("run f.yaml --source 't={}?password=a&s3cret=b'", site.name())).exits(2);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a server"]
fn with_once_a_kill_at_any_step_loads_each_record_once() {
    super::retries::survives_every_kill(&Site::postgres());
}

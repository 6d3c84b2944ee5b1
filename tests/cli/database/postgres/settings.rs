//! Settings of the connection, held against what psql makes of the same ones.

use std::os::unix::fs::PermissionsExt;

use crate::database::{Site, server};
use crate::work::Run;

/// All that the settings can decide about a session.
const SESSION: &str = "select concat_ws(' ', current_user, current_database(), current_schema(), \
    coalesce(host(inet_server_addr()), 'socket'), case when ssl then 'tls' else 'plain' end, \
    case when pg_is_in_recovery() then 'standby' else 'primary' end, current_setting('timezone')) as s \
    from pg_stat_ssl where pid = pg_backend_pid()";

/// A database with the schema `other`, and a home folder that has no settings.
fn site() -> Site {
    let site = Site::postgres();
    let name = site.postgres.as_ref().unwrap();
    super::with_query(&site, SESSION, "{s}")
        .sql(&format!("create schema other; alter database {name} set timezone = 'UTC'"));
    site
}

/// Runs a command with `$URL`, after `variables` have been exported. Both may read the shell variables set here.
fn with_settings(site: &Site, variables: &str, url: &str, command: &str) -> Run {
    let [port, folder, standby, password] = ["PORT", "CERTIFICATES", "STANDBY", "PASSWORD"].map(server);
    let name = site.postgres.as_ref().unwrap();
    site.work.shell(&format!(
        "PORT={port} FOLDER={folder} STANDBY={standby} NAME={name} AT=127.0.0.1:{port}
         export HOME=$PWD PGUSER=tester PGPASSWORD='{password}' {variables}; export DB=\"{url}\"; {command}"
    ))
}

/// What xmlgate's session is like, or else its error.
fn own_session(site: &Site, variables: &str, url: &str) -> Result<String, String> {
    let run = with_settings(site, variables, url, "xmlgate run f.yaml");
    if run.code == 0 { Ok(crate::excel::records(&site.work).concat()) } else { Err(run.exits(2).stderr) }
}

/// `expected` is a part of the session that both get, or `!` and a part of our error if both fail.
#[track_caller]
fn assert_as_psql(site: &Site, cases: &[(&str, &str, &str)]) {
    for (variables, url, expected) in cases {
        let psql = with_settings(site, variables, url, &format!("psql -XAtw \"$DB\" -c \"{SESSION}\""));
        let case = format!("{variables} {url}: psql says {}{}", psql.stdout, psql.stderr);
        let expected = expected.replace("NAME", site.postgres.as_ref().unwrap());
        match (own_session(site, variables, url), expected.strip_prefix('!')) {
            (Ok(own), None) => assert!(own == psql.stdout.trim_end() && own.contains(&expected), "{own} for {case}"),
            (Err(own), Some(words)) => assert!(psql.code != 0 && own.contains(words), "{own} for {case}"),
            (own, _) => panic!("{own:?} for {case}"),
        }
    }
}

fn write_private(site: &Site, name: &str, content: impl AsRef<[u8]>) {
    std::fs::set_permissions(site.work.write(name, content).path(name), PermissionsExt::from_mode(0o600)).unwrap();
}

fn certificate(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{name}", server("CERTIFICATES"))).unwrap()
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_url_and_the_environment_choose_the_same_session() {
    assert_as_psql(
        &site(),
        &[
            ("PGDATABASE=$NAME", "postgres://$AT", " NAME "),
            ("PGDATABASE=postgres", "postgres://$AT/$NAME", " NAME "),
            ("", "postgres://$AT/postgres?dbname=$NAME", " NAME "),
            ("", "postgres://$AT", "!no such database"),
            ("PGOPTIONS='-c search_path=other'", "postgres://$AT/$NAME", " other "),
            ("PGOPTIONS='-c search_path=other'", "postgres://$AT/$NAME?options=-cgeqo%3Doff", " public "),
            ("PGTZ=Asia/Tokyo", "postgres://$AT/$NAME?options=-ctimezone%3DUTC", "Asia/Tokyo"),
            ("PGHOST=127.0.0.1 PGPORT=$PORT", "postgres:///$NAME", "127.0.0.1"),
            ("PGPORT=$PORT", "postgres://127.0.0.1/$NAME", "127.0.0.1"),
            ("PGHOST=$FOLDER PGSSLMODE=require", "postgres://:$PORT/$NAME", "socket plain"),
            ("PGHOST=$FOLDER", "postgres://$AT/$NAME", "127.0.0.1"),
            ("", "postgres://$AT/$NAME?host=$FOLDER", "socket"),
            ("", "postgres://$(echo $FOLDER | sed s,/,%2F,g):$PORT/$NAME", "socket"),
            ("", "postgres://$(echo $FOLDER | sed s,/,%2F,g):1/$NAME?port=$PORT", "socket"),
            ("", "postgres:///$NAME?hostaddr=127.0.0.1&port=$PORT", "127.0.0.1 tls"),
            ("PGHOSTADDR=127.0.0.1", "postgres://elsewhere.invalid:$PORT/$NAME", "127.0.0.1 tls"),
            ("", "postgres:///$NAME?host=$PWD/none,127.0.0.1&port=$PORT", "127.0.0.1"),
            ("", "postgres:///$NAME?host=$FOLDER&port=$PORT,$PORT", "!as many values"),
            ("PGCHANNELBINDING=require", "postgres://$AT/$NAME", "tls"),
            ("PGCHANNELBINDING=require", "postgres://$AT/$NAME?sslmode=disable", "!channel binding"),
            ("PGSSLMAXPROTOCOLVERSION=TLSv1.2", "postgres://$AT/$NAME?sslmode=require", "tls"),
            ("PGGSSENCMODE=require", "postgres://$AT/$NAME", "!gssencmode, in the URL or in PGGSSENCMODE, must be"),
            ("PGSERVICE=sales", "postgres://$AT/$NAME", "!PGSERVICE, is not supported"),
            ("PGSSLMODE=require", "postgres://$AT/$NAME?sslmode=", "!sslmode in the URL is empty"),
        ],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn target_session_attrs_picks_among_the_hosts() {
    let url = |hosts: &str, wanted: &str| {
        format!("postgres:///postgres?host={hosts}&port=$PORT&target_session_attrs={wanted}")
    };
    assert_as_psql(
        &site(),
        &[
            ("", &url("$STANDBY,$FOLDER", "any"), "standby"),
            ("", &url("$STANDBY,$FOLDER", "primary"), "primary"),
            ("", &url("$STANDBY,$FOLDER", "read-write"), "primary"),
            ("", &url("$FOLDER,$STANDBY", "read-only"), "standby"),
            ("", &url("$FOLDER,$STANDBY", "prefer-standby"), "standby"),
            ("", &url("$FOLDER", "prefer-standby"), "primary"),
            ("", &url("$STANDBY", "primary"), "!the server is a standby"),
            ("PGTARGETSESSIONATTRS=standby", "postgres://$AT/$NAME", "!the server is a primary"),
        ],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn tls_follows_pg_hba_and_the_files_of_the_home_folder() {
    let (site, password) = (site(), server("PASSWORD"));
    site.sql(
        &["without_tls", "with_tls", "by_certificate"]
            .map(|role| format!("create user {role} password '{password}';"))
            .concat(),
    );
    let by_name = "postgres://localhost:$PORT/$NAME?hostaddr=127.0.0.1&sslmode=verify-full";
    assert_as_psql(
        &site,
        &[
            ("", "postgres://without_tls@$AT/$NAME", "plain"),
            ("", "postgres://without_tls@$AT/$NAME?sslmode=require", "!does not let this user in"),
            ("", "postgres://with_tls@$AT/$NAME?sslmode=allow", "tls"),
            ("", "postgres://$AT/$NAME?sslmode=allow", "plain"),
            ("", "postgres://by_certificate@$AT/$NAME", "!does not let this user in"),
        ],
    );
    site.work.write(".postgresql/root.crt", certificate("stranger.crt"));
    assert_as_psql(
        &site,
        &[("", "postgres://$AT/$NAME?sslmode=require", "!UnknownIssuer"), ("", "postgres://$AT/$NAME", "plain")],
    );
    site.work.write(".postgresql/root.crt", certificate("authority.crt"));
    site.work.write(".postgresql/postgresql.crt", certificate("by_certificate.crt"));
    write_private(&site, ".postgresql/postgresql.key", certificate("by_certificate.key"));
    assert_as_psql(
        &site,
        &[
            ("", "postgres://$AT/$NAME?sslmode=verify-ca", "tls"),
            ("", by_name, "tls"),
            ("", "postgres:///$NAME?hostaddr=127.0.0.1&port=$PORT&sslmode=verify-full", "!needs the name in host"),
            ("", "postgres://by_certificate@$AT/$NAME", "by_certificate"),
        ],
    );
    site.work.write(".postgresql/root.crl", "");
    assert!(own_session(&site, "", by_name).unwrap_err().contains("cannot check revocation lists"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_password_file_is_read() {
    let site = site();
    site.sql(r"create user filed password 'a:b\c'");
    let (port, name) = (server("PORT"), site.postgres.as_ref().unwrap());
    let lines =
        format!("#*:*:*:*:no\n*:1:*:*:no\n*:*:*:tester:no\n127.0.0.1:{port}:{name}:filed:a\\:b\\\\c\r\n*:*:*:*:no\n");
    write_private(&site, ".pgpass", &lines);
    write_private(&site, "elsewhere", "*:*:*:filed:a\\:b\\\\c");
    site.work.write("open", lines).shell("chmod 644 open").exits(0);
    assert_as_psql(
        &site,
        &[
            ("PGPASSWORD=", "postgres://filed@$AT/$NAME", "filed"),
            ("PGPASSWORD=", "postgres://filed@$AT/postgres", "!refused the user or the password"),
            ("PGPASSWORD=no", "postgres://filed@$AT/$NAME", "!refused the user or the password"),
            ("PGPASSWORD= PGPASSFILE=elsewhere", "postgres://filed@$AT/postgres", "filed"),
            ("PGPASSWORD=", "postgres://filed@$AT/$NAME?passfile=open", "!that only its owner has rights to"),
        ],
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_failed_login_does_not_name_the_user() {
    let (site, password) = (site(), server("PASSWORD"));
    site.sql(&format!(
        "create role private_a password '{password}'; create user private_b password '{password}' connection limit 0;
         create user private_c password '{password}'"
    ));
    for url in ["private_a@$AT/$NAME", "private_b@$AT/$NAME", "private_c@$AT", "private_d@$AT/$NAME"] {
        let error = own_session(&site, "", &format!("postgres://{url}")).unwrap_err();
        assert!(!error.contains("private"), "{error}");
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_load_goes_where_the_environment_says_and_names_that_place() {
    let site = site();
    site.work.write("in.xml", "<a><r><v>1</v></r></a>");
    let variables = "PGHOST=127.0.0.1 PGPORT=$PORT PGDATABASE=$NAME PGOPTIONS=-csearch_path=other";
    let run =
        with_settings(&site, variables, "postgres://", "xmlgate extract in.xml --record /a/r -o \"$DB#t\"").exits(0);
    assert!(run.stdout.contains(&format!("note: {}#t: loaded 1 row\n", site.name())), "{}", run.stdout);
    assert_eq!(site.rows("select * from other.t"), "1\n");
    let error = own_session(&site, "", "postgres:///$NAME").unwrap_err();
    assert!(error.ends_with("name the host or its socket's folder, in the URL or in PGHOST\n"), "{error}");
}

//! `init` from a database of either kind.

use super::Site;
use crate::work::unindented;

pub fn foreign_keys_become_joins(site: &Site) {
    site.sql(
        r#"create table lands (code char(2) primary key, name text);
         create table orders (year integer, no integer, goes_to char(2) references lands (code), primary key (year, no));
         create table "lines" (b integer not null, a integer not null, sku text, foreign key (a, b) references orders (year, no));
         insert into lands values ('DK', 'Denmark');
         insert into orders values (2027, 2, 'DK'), (2027, 1, 'DK');
         insert into "lines" values (1, 2027, 'tea'), (2, 2027, 'cup'), (1, 2027, 'pot')"#,
    );
    site.run("init --from \"$DB\" --table orders --table lines --table lands all").exits(0);
    let flow = site.work.read("all/flow.yaml");
    assert!(flow.contains("    table: lines\n    parent: orders\n    key: {a: year, b: no}\n"), "{flow}");
    assert!(
        flow.contains("    table: lands\n    lookup: orders\n    key: {code: goes_to}\n    optional: true\n"),
        "{flow}"
    );
    assert!(!flow.contains("s3cret"), "{flow}");

    let password = match (&site.postgres, &site.mariadb) {
        (Some(_), _) => format!("PGPASSWORD='{}'", super::server("PASSWORD")),
        (_, Some(_)) => format!("ODBC_PASSWORD='{}'", super::mariadb_server("PASSWORD")),
        _ => String::new(),
    };
    let run = site.work.shell(&format!("{password} xmlgate run all/flow.yaml --valid - --quiet")).exits(0);
    let order = |no: u8, skus: &[&str]| {
        let lines: String = skus.iter().map(|sku| format!("<line><sku>{sku}</sku></line>")).collect();
        format!(
            "<order><year>2027</year><no>{no}</no><goes_to>DK</goes_to><land_name>Denmark</land_name>{lines}</order>"
        )
    };
    let expected = format!("<orders>{}{}</orders>", order(1, &["tea", "pot"]), order(2, &["cup"]));
    assert!(unindented(&run.stdout).trim_end().ends_with(&expected), "{}", run.stdout);

    site.run("init --from '${DB}' --table lines --table orders two").exits(0);
    assert!(site.work.read("two/flow.yaml").contains("    table: lines\n    parent: orders\n"));
    site.run("run two/flow.yaml").exits(0);
    site.run("init --from \"$DB\" --table absent none").exits(2);
    assert_eq!(
        site.run("init --from \"$DB\" none").exits(2).stderr,
        "error: name the tables to read, each with --table\n"
    );
}

//! Reading, on either kind of database.

use super::Site;
use crate::excel::{Cell, sheet, workbook};

pub fn every_kind_of_source_gives_the_same_bytes(site: &Site) {
    use Cell::*;
    site.sql(
        "create table t (id integer primary key, code text, price numeric(9, 2), day date, paid boolean, note text);
         insert into t values (2, '7E10', 0.25, '2027-03-04', false, null), (1, '00731', 1234.55, '2027-02-01', true, 'Zoë <&>')",
    );
    let csv = "id,code,price,day,paid,note\n1,00731,1234.55,2027-02-01,true,Zoë <&>\n2,7E10,0.25,2027-03-04,false,\n";
    let json = r#"{"id": 1, "code": "00731", "price": 1234.55, "day": "2027-02-01", "paid": true, "note": "Zoë <&>"}
{"id": 2, "code": "7E10", "price": 0.25, "day": "2027-03-04", "paid": false, "note": null}"#;
    let rows: [&[Cell]; 3] = [
        &["id", "code", "price", "day", "paid", "note"].map(Text),
        &[Number(1.0), Text("00731"), Number(1234.55), Shown(46419.0, "d/m/yy"), Bool(true), Text("Zoë <&>")],
        &[Number(2.0), Text("7E10"), Number(0.25), Shown(46450.0, "d/m/yy"), Bool(false)],
    ];
    site.work.write("t.csv", csv).write("t.jsonl", json).write("t.xlsx", workbook([sheet("t", &rows)]));
    site.flow("table: t", "{id} {code} {price * 2} {day} {paid} {note}");
    assert_eq!(site.records(""), ["1 00731 2469.10 2027-02-01 true Zoë <&>", "2 7E10 0.50 2027-03-04 false "]);
    let expected = site.work.read("out.xml");
    for source in ["t.csv", "t.jsonl", "t.xlsx", "\"$DB#t\"", "\"$DB\""] {
        assert_eq!(
            site.run(&format!("run f.yaml -q --valid - --source t={source}")).exits(0).stdout,
            expected,
            "{source}"
        );
    }
}

pub fn params_are_bound_and_never_spliced(site: &Site) {
    site.sql("create table t (id integer, name text); insert into t values (1, 'x'), (2, 'x'), (3, ''' or ''''=''')");
    site.flow("query: \"select id, ':p' as p /* :no */ from t where name = :p and id * 1 >= :n; -- :no\"", "{id}{p}");
    assert_eq!(site.records(""), ["2:p"]);
    assert_eq!(site.records("--set n=1"), ["1:p", "2:p"]);
    assert_eq!(site.records("--set \"p=' or ''='\""), ["3:p"]);
    assert_eq!(
        site.flow("query: \"select :other\"", "").run("run f.yaml").exits(2).stderr,
        "error: DB#t: the query reads :other, which is not among the params of the flow; it has: p, n\n"
    );
}

pub fn stored_values_are_not_guessed_at(site: &Site) {
    site.sql(
        "create table t (n numeric(9, 3), d date); insert into t values (1.230, '2027-03-04'), (null, null), (5, null)",
    );
    let columns = "columns: {n: {type: decimal, decimal: ',', thousands: '.'}, d: {type: date, format: '%Y-%d-%m'}}";
    site.flow(&format!("table: t, {columns}"), "[{n} {d}]");
    assert_eq!(site.records(""), ["[1.230 2027-03-04]", "", "[5.000 ]"]);
}

pub fn findings_name_the_row_and_its_key(site: &Site) {
    site.sql("create table t (n text, b varchar(9), a integer, primary key (a, b)); insert into t values ('many', 'y', 7), ('1', 'x', 7)");
    site.flow("table: t, columns: {n: integer}", "{n}");
    let run = site.run("run f.yaml --format json --rejects r.csv").exits(1);
    assert_eq!(run.findings(&["file", "line", "column", "key", "value"]), ["DB#t 2 1 a=7 b=y many"]);
    assert_eq!(run.counts(), [[2, 1, 1, 0]]);
    let reason = "n is \"many\", which is not a whole number";
    assert_eq!(site.run("run f.yaml -q").stdout, format!("DB#t:2:1: error[source]: {reason} (a=7 b=y, /all/r)\n"));
    assert!(site.work.read("r.csv").starts_with("n,b,a,_line,_reasons\nmany,y,7,2,"));
    assert_eq!(site.run("run f.yaml --format json --redact").findings(&["line", "key"]), ["2 -"]);
}

pub fn a_query_that_is_wrong_or_writes_is_refused(site: &Site) {
    site.sql("create table t (id integer); insert into t values (1)").work.write("out.xml", "earlier");
    for query in ["delete from t returning id", "delete from t", "select 1; delete from t", "select \"di\" from t", ""]
    {
        let run = site.flow(&format!("query: '{query}'"), "x").run("run f.yaml").exits(2);
        assert!(run.stderr.starts_with("error: DB#t: "), "{}", run.stderr);
    }
    assert!(site.flow("table: absent", "x").run("run f.yaml").exits(2).stderr.starts_with("error: DB#absent: "));
    assert_eq!((&*site.rows("select * from t"), &*site.work.read("out.xml")), ("1\n", "earlier"));
}

//! Reject tables that are fed back, and loads that happen once.

use super::Site;

fn payments(site: &Site, output: &str) {
    let template = r#"<Ps xmlns:g="urn:xmlgate"><P g:each="$p" id="{id}">{amount}</P></Ps>"#;
    let source = "{file: p.csv, columns: {amount: integer}}";
    site.work.write("f.yaml", format!("sources: {{p: {source}}}\ntemplate: '{template}'\noutput: {{{output}}}\n"));
}

pub fn a_reject_table_of_several_runs_needs_one_picked(site: &Site) {
    payments(site, "valid: pay.xml, rejects: {db: '${DB}', table: rej}");
    // As version 0.1.0 made it, with no column for the run.
    site.sql("create table rej (id text, amount text, _line bigint, _reasons text)");
    site.sql("insert into rej values ('P0', '5', 2, 'fixed')");
    let retry = |options: &str| {
        site.run(&format!("run f.yaml --source \"p=$DB#rej\" --rejects /dev/null --valid - -q {options}"))
    };
    assert!(retry("").exits(0).stdout.contains("P0"));
    for id in ["P1", "P2"] {
        site.work.write("p.csv", format!("id,amount\n{id},x\n"));
        site.run("run f.yaml --now 2027-03-01T09:30:00Z").exits(1);
    }
    site.sql("update rej set amount = '7'");
    let runs = site.rows("select _run from rej where _run is not null order by id");
    let [first, second] = runs.lines().collect::<Vec<_>>()[..] else { panic!("{runs}") };
    assert_eq!(
        retry("").exits(2).stderr,
        format!(
            "error: DB#rej: these are the rejects of 3 runs, and some may have gone out since; name one _run, or its \
             start, with --pick-run: none (1 row), {second} (1 row), {first} (1 row)\n"
        )
    );
    for (run, id) in [("none", "P0"), (first, "P1"), (second, "P2")] {
        let xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<Ps>\n  <P id=\"{id}\">7</P>\n</Ps>\n");
        assert_eq!(retry(&format!("--pick-run {run}")).exits(0).stdout, xml);
    }
}

pub fn the_rejects_of_a_load_that_failed_do_not_feed_back_alone(site: &Site) {
    payments(site, "valid: {db: '${DB}', table: docs}, rejects: rej.csv");
    site.work.write("p.csv", "id,amount\nP1,1\nP2,x\n");
    site.run("run f.yaml").exits(1);
    site.work.write("fixed.csv", site.work.read("rej.csv").replace("P2,x", "P2,2"));
    assert_eq!(
        site.run("run f.yaml --source p=fixed.csv").exits(2).stderr,
        "error: fixed.csv:2: the run that rejected these rows wrote none of its sound rows either, and feeding back only \
         these would leave those behind; fix the source itself and run it again, or if they have gone out since, \
         remove [no valid rows were written] from _reasons\n"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn with_once_a_kill_at_any_step_loads_each_record_into_sqlite_once() {
    survives_every_kill(&Site::sqlite());
}

/// Each kill is of a run that has one more record to load.
#[cfg(target_os = "linux")]
pub fn survives_every_kill(site: &Site) {
    use crate::routine::{KILLED, killed_at};

    let table = "{db: '${DB}', table: orders}";
    let flow = format!(
        "{{input: a.xml, record: /r/o, fields: {{id: '@id'}}, output: {{valid: {table}, once: {{key: id, journal: j.db}}}}}}"
    );
    site.work.write("f.yaml", flow);
    let (mut orders, mut kills) = (0, 0);
    for call in ["fsync", "unlink", "sendto"] {
        for nth in 1.. {
            orders += 1;
            site.work
                .write("a.xml", (1..=orders).fold("<r>".to_owned(), |xml, id| format!("{xml}<o id='{id}'/>")) + "</r>");
            let killed =
                site.work.shell(&format!("export DB='{}'; {}", site.url(), killed_at(call, nth, "run f.yaml")));
            site.run("run f.yaml").exits(0);
            let counts = site.rows("select count(*), count(distinct id) from orders");
            assert_eq!(counts, format!("{orders}|{orders}\n"), "killed at {call} number {nth}");
            if killed.code != KILLED {
                killed.exits(0);
                break;
            }
            kills += 1;
        }
    }
    assert!(kills > 10, "only {kills} kills");
}

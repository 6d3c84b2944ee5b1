//! `once` and retries with templates of other shapes.

use crate::work::{Run, Work, unindented};

/// `body` stands in a root `r`. Each file is written with ` / ` between its lines.
fn job(sources: &str, body: &str, more: &str, files: &[(&str, &str)]) -> Work {
    let work = Work::new();
    work.write(
        "f.yaml",
        format!("sources: {{{sources}}}\ntemplate: |\n  <r xmlns:g='urn:xmlgate'>{body}</r>\n{more}\n"),
    );
    save(&work, files);
    work
}

fn once(key: &str) -> String {
    format!("output: {{valid: '{{$run}}.xml', once: {{key: {key}, journal: sent.db}}}}")
}

fn save(work: &Work, files: &[(&str, &str)]) {
    files.iter().for_each(|(name, lines)| _ = work.write(name, lines.replace(" / ", "\n") + "\n"));
}

fn run(work: &Work, options: &str) -> Run {
    work.run(&format!("run f.yaml --format json {options}"))
}

/// What the root of a file holds; empty if there is no such file.
fn body(work: &Work, name: &str) -> String {
    let xml = if work.path(name).exists() { unindented(&work.read(name)) } else { String::new() };
    xml.split_once("<r>").map_or("", |(_, rest)| rest.trim_end_matches("</r>")).replace('"', "'")
}

#[test]
fn a_number_in_the_key_is_the_same_when_a_spreadsheet_drops_its_zeros() {
    for (columns, exit) in [("{amount: decimal}", 0), ("{}", 1)] {
        let source = format!("p: {{file: p.csv, columns: {columns}}}");
        let work = job(
            &source,
            "<P g:each='$p' to='{to}'>{amount}</P>",
            &once("[to, amount]"),
            &[("p.csv", "to,amount / A,19.90 / B,5.00")],
        );
        run(&work, "").exits(0);
        save(&work, &[("p.csv", "to,amount / A,19.9 / B,5")]);
        run(&work, "").exits(exit);
        assert_eq!(body(&work, "2.xml"), "");
    }
}

#[test]
fn a_duplicate_of_a_record_that_went_out_stays_rejected() {
    let rules = "rules: [{id: ref, field: '@ref', unique: true}, {field: '@no', unique: true}]";
    let files = [("p.csv", "id,ref / P1,a / P2,a"), ("r.yaml", rules)];
    let work =
        job("p: p.csv", "<P g:each='$p' no='{position()}' ref='{ref}'/>", &(once("id") + "\nrules: r.yaml"), &files);
    run(&work, "").exits(1);
    save(&work, &[("p.csv", "id,ref / P2,a / P1,a / P3,b")]);
    assert_eq!(
        run(&work, "").exits(1).findings(&["line", "column", "message"]),
        ["2 2 \"a\" must be unique by the rule ref, and is already used on line 3, whose record went out before"]
    );
    assert_eq!(body(&work, "2.xml"), "<P no='1' ref='b'/>");
}

#[test]
fn a_row_goes_out_once_when_it_moves_between_loops_and_once_for_each_loop_that_always_has_it() {
    let moving =
        "<Due g:each='$p[due &lt;= current-date()]' id='{id}'/><Later g:each='$p[due > current-date()]' id='{id}'/>";
    let work = job("p: p.csv", moving, &once("id"), &[("p.csv", "id,due / P1,2027-03-03")]);
    run(&work, "--now 2027-03-01T00:00:00Z").exits(0);
    assert_eq!(run(&work, "--now 2027-03-06T00:00:00Z").exits(0).counts(), [[1, 0, 0, 1]]);

    let work =
        job("p: p.csv", "<D g:each='$p' id='{id}'/><C g:each='$p' id='{id}'/>", &once("id"), &[("p.csv", "id / P1")]);
    run(&work, "").exits(0);
    assert_eq!(body(&work, "1.xml"), "<D id='P1'/><C id='P1'/>");
}

#[test]
fn keys_that_could_change_are_refused() {
    let computed = "p: {file: p.csv, columns: {ref: {value: 'concat(id, day)'}, day: {value: current-date()}}}";
    let work = job(computed, "<P g:each='$p' id='{ref}'/>", &once("ref"), &[("p.csv", "id / P1")]);
    assert!(run(&work, "").exits(2).stderr.contains("must have the same key in every run"));

    let work = job("p: p.csv", "<P g:each='$p' ref='A-{id}'/>", &once("'@ref'"), &[("p.csv", "id / P1")]);
    run(&work, "").exits(0);
    work.write("f.yaml", work.read("f.yaml").replace("A-", "B-"));
    assert!(run(&work, "").exits(2).stderr.contains("the journal has the keys that A-{id} gave, so with B-{id} every"));
}

#[test]
fn a_parent_goes_out_once_whether_it_comes_with_records_or_without() {
    let sources = "i: i.csv, l: {file: l.csv, parent: i, key: no}";
    let template = "<I g:each='$i' no='{no}' to='{to}'><L g:each='$l' g:record='true' id='{id}'/></I>";
    let work = job(sources, template, &once("id"), &[("i.csv", "no,to / 1,Anna / 2,Olaf"), ("l.csv", "no,id / 1,a")]);
    run(&work, "").exits(0);
    save(&work, &[("i.csv", "no,to / 1,Anna / 2,Ole / 3,Ines"), ("l.csv", "no,id / 3,b")]);
    assert_eq!(run(&work, "").exits(1).findings(&["rule", "line"]), ["once 3"]);
    assert_eq!(body(&work, "2.xml"), "<I no='3' to='Ines'><L id='b'/></I>");

    let with_fees = template.replace("</I>", "<F g:each='$e'>{fee}</F></I>");
    let files = [("i.csv", "no,to / 1,Anna"), ("l.csv", "no,id / 1,a"), ("e.csv", "no,fee / 1,50")];
    let work = job(&format!("{sources}, e: {{file: e.csv, parent: i, key: no}}"), &with_fees, &once("id"), &files);
    assert!(run(&work, "").exits(2).stderr.contains("the rows of $e are in no record"));
}

#[test]
fn a_record_differs_when_what_it_takes_from_another_table_does() {
    let template = "<I g:each='$i' no='{no}'><T>{sum($l[inv = $i/no]/amount)}</T></I>";
    let work = job(
        "i: i.csv, l: l.csv",
        template,
        &once("no"),
        &[("i.csv", "no / 1 / 2"), ("l.csv", "inv,amount / 1,10 / 2,20")],
    );
    run(&work, "").exits(0);
    save(&work, &[("l.csv", "inv,amount / 1,10 / 2,20 / 2,5")]);
    assert_eq!(run(&work, "").exits(1).findings(&["rule", "line"]), ["once 3"]);
}

#[test]
fn a_list_of_a_lookup_is_whole_in_every_file() {
    let sources = "p: {file: p.csv, columns: {n: integer}}, k: {file: k.csv, lookup: p, key: account}";
    let template = "<K g:each='$k'>{account}</K><D g:each='$p' id='{id}'>{n}</D>";
    let files = [("p.csv", "id,account,n / P1,a,1 / P2,b,x"), ("k.csv", "account / a / b")];
    let second = "<K>a</K><K>b</K><D id='P2'>2</D>";

    let work = job(sources, template, &once("id"), &files);
    run(&work, "").exits(1);
    run(work.write("p.csv", work.read("p.csv").replace(",x", ",2")), "").exits(0);
    assert_eq!(body(&work, "2.xml"), second);

    let work = job(sources, template, "output: {valid: v.xml, rejects: '{$source}.rej.csv'}", &files);
    run(&work, "").exits(1);
    run(work.write("fixed.csv", work.read("p.rej.csv").replace(",x", ",2")), "--source p=fixed.csv --out-dir retry")
        .exits(0);
    assert_eq!(body(&work, "retry/v.xml"), second);
}

#[test]
fn a_faulty_row_still_puts_its_key_in_doubt() {
    let source = "p: {file: p.csv, columns: {n: integer}}";
    let work = job(source, "<P g:each='$p'>{n}</P>", &once("id"), &[("p.csv", "id,n / P1,1 / P1,2O")]);
    assert_eq!(run(&work, "").exits(1).counts(), [[2, 0, 2, 0]]);
}

#[test]
fn a_file_that_is_taken_back_goes_out_again_under_a_new_number() {
    let work = job("p: p.csv", "<P g:each='$p' id='{id}'/>", &once("id"), &[("p.csv", "id / P1")]);
    run(&work, "").exits(0);
    rusqlite::Connection::open(work.path("sent.db"))
        .unwrap()
        .execute("update outputs set state = 'unsent'", [])
        .unwrap();
    run(&work, "").exits(0);
    assert_eq!(body(&work, "2.xml"), "<P id='P1'/>");
}

#[test]
fn a_dry_run_of_a_flow_that_appends_changes_nothing() {
    let output = "output: {valid: all.xml, append: true, once: {key: id, journal: sent.db}}";
    let work = job("p: p.csv", "<P g:each='$p' id='{id}'/>", output, &[("p.csv", "id / P1")]);
    run(&work, "").exits(0);
    save(&work, &[("p.csv", "id / P1 / P2")]);
    let before = work.files();
    assert_eq!(run(&work, "--valid /dev/null").exits(0).counts(), [[2, 1, 0, 1]]);
    assert_eq!(work.files(), before);
}

#[test]
fn a_load_compares_no_field_that_changes_by_itself_and_refuses_a_renamed_table() {
    let fields = "{id: '@id', at: current-dateTime(), run: $run, no: position(), file: $file}";
    let flow =
        format!("input: '*.xml'\ntables: {{orders: {{record: o, fields: {fields}, valid: 'sqlite:s.db#orders'}}}}");
    let work = Work::new();
    work.write("f.yaml", flow + "\noutput: {once: {key: id, journal: j.db}}").write("a.xml", "<r><o id='1'/></r>");
    run(&work, "--now 2027-03-01T00:00:00Z").exits(0);
    work.write("b.xml", "<r><o id='2'/><o id='1'/></r>");
    assert_eq!(run(&work, "").exits(0).counts(), [[1, 0, 0, 1], [2, 1, 0, 1]]);
    work.write("f.yaml", work.read("f.yaml").replace("{orders:", "{sales:"));
    assert!(
        run(&work, "").exits(2).stderr.contains("update records set for_table = 'sales' where for_table = 'orders'")
    );
}

#[test]
fn a_parent_that_only_repeats_another_does_not_come_back_as_an_empty_record() {
    let sources = "i: i.csv, l: {file: l.csv, parent: i, key: no, columns: {n: integer}}";
    let files = [("i.csv", "no,to / 1,Anna / 1,Anna / 2,Olaf"), ("l.csv", "no,n / 1,10 / 2,2O")];
    let output = "output: {valid: v.xml, rejects: '{$source}.rej.csv'}";
    let work = job(sources, "<I g:each='$i' no='{no}' total='{sum($l/n)}'/>", output, &files);
    run(&work, "").exits(1);
    work.write("fixed.csv", work.read("l.rej.csv").replace("2,2O", "2,20"));
    run(&work, "--source i=i.rej.csv --source l=fixed.csv --out-dir retry").exits(1);
    assert_eq!(body(&work, "retry/v.xml"), "<I no='2' total='20'/>");
    run(&work, "--source i=retry/i.rej.csv --source l=retry/l.rej.csv --out-dir again").exits(1);
    assert_eq!(body(&work, "again/v.xml"), "");
}

#[test]
fn the_output_of_other_parameters_or_another_pipe_is_not_removed() {
    let source = "p: {db: 'sqlite:d.db', query: 'select 1 as id where :month = 3'}";
    let work = job(source, "<P g:each='$p' id='{id}'/>", "params: {month: 3}\noutput: {valid: v.xml}", &[("d.db", "")]);
    work.write("d.db", "");
    run(&work, "").exits(0);
    assert_eq!(run(&work, "--set month=4").exits(1).json()["earlier_files"][0]["action"], "left");
    work.shell("printf 'id\\n1\\n' | xmlgate run f.yaml --source p=-").exits(0);
    work.shell("echo id | xmlgate run f.yaml --source p=-").exits(1);
    assert_eq!(body(&work, "v.xml"), "<P id='1'/>");
}

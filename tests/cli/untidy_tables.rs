//! Tables whose rows, headers or spellings are untidy: none may lose a row or change a value in silence.

mod headers;

use crate::work::{Run, Work, unindented};

const ORDERS: &str = r#"<O g:each="$o" id="{oid}"><L g:each="$l">{amt}</L></O>"#;
const EACH_AMOUNT: &str = r#"<T g:each="$p">{amt}</T>"#;

fn run(work: &Work, sources: &str, records: &str) -> Run {
    work.write("t.xml", format!(r#"<R xmlns:g="urn:xmlgate">{records}</R>"#));
    let output = r#"output: {valid: v.xml, rejects: "{$source}.rej.csv"}"#;
    work.write("f.yaml", format!("sources: {{{sources}}}\ntemplate: t.xml\n{output}\n"));
    work.run("run f.yaml --format json")
}

fn written(work: &Work) -> String {
    let xml = unindented(&work.read("v.xml"));
    xml.split_once("<R>").unwrap().1.trim_end_matches("</R>").to_owned()
}

fn notes(run: &Run) -> Vec<String> {
    let remarks = run.json()["remarks"].as_array().cloned().unwrap_or_default();
    remarks.iter().map(|remark| remark.as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_broken_child_row_rejects_every_parent_whose_key_it_could_hold() {
    for (broken, kept) in [
        ("bolts, large,A,5", "B C"),
        ("A,5", "B C"),
        ("bolts,A", "B C"),
        ("bolts,B,A,5", "C"),
        ("bolts,A,5,B,", "C"),
        ("\"bolts,A,5\npins,A,7\nnuts 2\",B,6", "C"),
    ] {
        let work = Work::new();
        work.write("o.csv", "oid\nA\nB\nC\n")
            .write("l.csv", format!("desc,oid,amt\nok,A,1\n{broken}\nok,B,1\nok,C,1\n"));
        run(&work, "o: o.csv, l: {file: l.csv, parent: o, key: oid}", ORDERS).exits(1);
        let kept: String = kept.split(' ').map(|id| format!(r#"<O id="{id}"><L>1</L></O>"#)).collect();
        assert_eq!(written(&work), kept, "{broken}");
        assert!(work.read("o.rej.csv").lines().skip(1).all(|row| row.contains("l.csv:3: ")), "{broken}");
    }
}

#[test]
fn a_child_row_that_has_lost_its_key_rejects_every_parent_that_may_lack_it() {
    let groups = r#"<O g:each="$l" g:group-by="oid" id="{oid}"><L g:each="$l">{amt}</L></O>"#;
    let ids = regex::Regex::new(r#"id="(\d)""#).unwrap();
    for (broken, last, of_parents, of_groups) in [
        ("bolts,77", 4, "1 4", "1 4"),
        ("bolts", 4, "1 4", "1 4"),
        ("bolts,1", 4, "4", "4"),
        ("bolts,2", 4, "1 3 4 5", "1 3 4"),
        ("bolts,77", 1, "", ""),
        ("long\nbolts,2,7", 1, "", ""),
        ("bolts,2,7,x", 1, "1 3 4 5", "1 3"),
    ] {
        for (sources, template, expected) in
            [("o: o.csv, l: {file: l.csv, parent: o, key: oid}", ORDERS, of_parents), ("l: l.csv", groups, of_groups)]
        {
            let work = Work::new();
            work.write("o.csv", "oid\n1\n2\n3\n4\n5\n");
            work.write("l.csv", format!("desc,oid,amt\nok,1,1\nok,1,1\nok,2,1\n{broken}\nok,3,1\nok,{last},1\n"));
            run(&work, sources, template).exits(1);
            let xml = if work.path("v.xml").exists() { written(&work) } else { String::new() };
            let kept: Vec<_> = ids.captures_iter(&xml).map(|id| id[1].to_owned()).collect();
            assert_eq!(kept.join(" "), expected, "{broken} {sources}");
        }
    }
}

#[test]
fn a_row_that_a_line_break_cuts_in_two_rejects_only_its_parent() {
    let work = Work::new();
    work.write("o.csv", "oid\nA\nB\n").write("l.csv", "oid,desc,amt\nA,ok,1\nB,ok,2\nA,long\nbolts,5\n");
    run(&work, "o: o.csv, l: {file: l.csv, parent: o, key: oid}", ORDERS).exits(1);
    assert_eq!(written(&work), r#"<O id="B"><L>2</L></O>"#);

    work.write("l.csv", "oid,desc,amt\nA,ok,1\nB,ok,2\nbolts,5\n");
    let findings = run(&work, "o: o.csv, l: {file: l.csv, parent: o, key: oid}", ORDERS).findings(&["message"]);
    let lost = "its key may be lost, so each row of o.csv that it could belong to is rejected with it";
    assert_eq!(findings, [format!("the row has 2 cells, but the header has 3; {lost}")]);
}

#[test]
fn findings_about_joins_and_broken_rows_name_their_record_where_it_is_known() {
    let work = Work::new();
    work.write("o.csv", "oid,land\nA,x\nB,y\nC,x\nC,x\nD,x,more\nE,x\n").write("c.csv", "land\nx\n");
    work.write("l.csv", "desc,oid,amt\nbolts, large,A,5\nok,Z,1\nbolts,C,E,1\n");
    let sources = "o: o.csv, l: {file: l.csv, parent: o, key: oid}, c: {file: c.csv, lookup: o, key: land}";
    assert_eq!(
        run(&work, sources, ORDERS).exits(1).findings(&["file", "line", "rule", "record"]),
        [
            "o.csv 3 join B",
            "o.csv 5 join C",
            "o.csv 6 source D",
            "l.csv 2 source A",
            "l.csv 3 join -",
            "l.csv 4 source -"
        ]
    );
}

#[test]
fn a_key_of_several_columns_or_with_a_delimiter_is_found_in_a_broken_row() {
    let work = Work::new();
    work.write("o.csv", "oid,year\n\"A,1\",26\n\"A,1\",27\n").write("l.csv", "oid,year,amt\nA,1,26,5\n\"A,1\",27,6\n");
    run(&work, "o: o.csv, l: {file: l.csv, parent: o, key: [oid, year]}", ORDERS).exits(1);
    assert_eq!(written(&work), r#"<O id="A,1"><L>6</L></O>"#);
}

#[test]
fn a_json_line_that_is_cut_off_rejects_the_parent_that_it_names() {
    let work = Work::new();
    work.write("o.csv", "oid\n1\n2\nC\n")
        .write("l.jsonl", "{\"oid\":1,\"amt\":\n{\"oid\":2,\"amt\":2}\n{\"OID\": \"C\" \"amt\":3}\n");
    run(&work, "o: o.csv, l: {file: l.jsonl, parent: o, key: oid}", ORDERS).exits(1);
    assert_eq!(written(&work), r#"<O id="2"><L>2</L></O>"#);
}

#[test]
fn a_broken_row_rejects_every_group_that_is_a_record_and_whose_key_it_could_hold() {
    let work = Work::new();
    work.write("p.csv", "desc,oid,amt\nok,A,1\nbolts, large,A,5\nok,B,2\n");
    let groups = r#"<O g:each="$p" g:group-by="oid" id="{oid}"><L g:each="$p">{amt}</L></O>"#;
    assert_eq!(run(&work, "p: p.csv", groups).exits(1).counts(), [[3, 1, 2, 0]]);
    assert_eq!(written(&work), r#"<O id="B"><L>2</L></O>"#);
    assert!(work.read("p.rej.csv").contains("ok,A,1,2,\"p.csv:3: the row has 4 cells, but the header has 3\""));

    let rows = r#"<O g:each="$p" g:group-by="oid"><L g:each="$p" g:record="true">{amt}</L></O>"#;
    assert_eq!(run(&work, "p: p.csv", rows).exits(1).counts(), [[3, 2, 1, 0]]);
}

#[test]
fn a_literal_in_an_expression_does_not_pick_the_header() {
    let work = Work::new();
    work.write("p.csv", "a,b\n1,2\nx,div\n5,6\n");
    let run = run(&work, "p: p.csv", r#"<T g:each="$p">{position() * 2 div 1}{'x'}</T>"#).exits(0);
    assert_eq!((run.counts(), notes(&run)), (vec![[3, 3, 0, 0]], vec![]));
}

#[test]
fn a_full_row_above_the_header_stops_the_run() {
    for (table, text) in [
        ("1,a\n2,b\nid,name\n3,c\n", "{id}{name}"),
        ("Zoe,5.00\nAl,9.00\nname,amount\nBo,1.00\nZed,7.00\nCy,2.00\n", "{name}{amount}"),
        ("nme,b\nx,y\nname,z\nw,v\n", "{name}"),
        ("Al,x,y\nBo,x,y\nname,a,b\nZed,x,y\n", "{name}{a}{b}"),
    ] {
        let work = Work::new();
        work.write("p.csv", table);
        let run = run(&work, "p: p.csv", &format!(r#"<T g:each="$p">{text}</T>"#)).exits(2);
        assert!(run.stderr.contains("p.csv:3: line 3 looks like the header, but line 1 above it"), "{}", run.stderr);
    }
}

#[test]
fn a_table_of_words_that_was_sorted_with_its_header_stops_the_run() {
    let both = "{name}{city}";
    for (table, text, line) in [
        ("Al\nBo\nname\nZed\n", "{name}", 3),
        ("Zed\nname\nBo\nAl\n", "{name}", 2),
        ("Al\nZed\nname\n", "{name}", 3),
        ("Zed\nAl\nCy\nBo\nname\nEd\n", "{name}", 5),
        ("Al,Rome\nname,city\nZed,Oslo\n", both, 2),
        ("Zed,Bern\nname,city\nAl,Oslo\nBo,Rome\n", both, 2),
        ("Al,\nname,city\nPat,\nZed,Oslo\n", both, 2),
        ("Al,Rome\n\nname,city\n\nZed,Oslo\n", both, 3),
    ] {
        let work = Work::new();
        work.write("p.csv", table);
        let run = run(&work, "p: p.csv", &format!(r#"<T g:each="$p">{text}</T>"#)).exits(2);
        assert!(run.stderr.contains(&format!("line {line} looks like the header, but line 1 above")), "{table}");
    }
    for (table, text) in [
        ("All staff\nname\nAl\nZed\n", "{name}"),
        ("All staff\n\nname\nPat\nZed\n", "{name}"),
        ("All staff\nname\nP1\nP2\n", "{name}"),
        ("All staff,\nname,city\nPat,Rome\nZed,Oslo\n", both),
        ("Made on,2026-01-31\nname,city\nPat,Rome\nZed,Oslo\n", both),
    ] {
        let work = Work::new();
        work.write("p.csv", table);
        let run = run(&work, "p: p.csv", &format!(r#"<T g:each="$p">{text}</T>"#)).exits(0);
        assert_eq!(run.counts(), [[2, 2, 0, 0]], "{table}");
    }
}

#[test]
fn title_rows_are_named_in_the_summary() {
    let work = Work::new();
    work.write("p.csv", "Report,Staff\nScope,all\n\nkind,amt\na,1\n");
    let run = run(&work, "p: p.csv", r#"<T g:each="$p" g:if="kind = 'a'">{amt}</T>"#).exits(0);
    assert_eq!(notes(&run), ["p.csv: the header is on line 4; passed over 2 rows above it, from line 1 on"]);
}

#[test]
fn the_wrong_spellings_in_a_reject_file_do_not_decide_a_cell_that_reads_two_ways() {
    let many = |row: &str| row.repeat(30);
    for (kind, lines, question) in [
        ("decimal", format!("oid;amt\n1;1.234\n1;2.5\n{}", many("2;2,50\n")), "decimals or one with thousands"),
        ("decimal", format!("oid;amt\n1;1.234\n1;2,5\n{}", many("2;2.50\n")), "decimals or one with thousands"),
        ("decimal", format!("oid,amt\n1,1.234\n1,2.5\n{}", many("2,\"2,50\"\n")), "decimals or one with thousands"),
        (
            "date",
            format!("oid,amt\n1,03/04/2026\n1,12/31/2026\n{}", many("2,31/12/2026\n")),
            "day first or month first",
        ),
    ] {
        let work = Work::new();
        work.write("o.csv", "oid\n1\n2\n").write("l.csv", &lines);
        let sources = format!("o: o.csv, l: {{file: l.csv, parent: o, key: oid, columns: {{amt: {kind}}}}}");
        run(&work, &sources, ORDERS).exits(1);
        work.write("o.csv", work.read("o.rej.csv")).write("l.csv", work.read("l.rej.csv"));
        assert!(run(&work, &sources, ORDERS).exits(2).stderr.contains(question), "{lines}");
    }
}

#[test]
fn a_spelling_that_decided_a_cell_is_named_even_if_it_is_xmls_own() {
    let named = "p.csv: amt is read as numbers written like 1234.50";
    let split = ", but its cells disagree: check those like 1.234 or 1,234, which read two ways, and set `decimal`";
    for (table, expected) in [
        ("id;amt\n1;1.234\n2;2.5\n", vec![named.to_owned()]),
        ("id;amt\n1;1.234\n2;2.5\n3;2.5\n4;2.5\n5;2,5\n", vec![format!("{named}{split}")]),
        ("id;amt\n1;1.23\n2;2.5\n", vec![]),
        ("id,amt\n1,1.234\n2,2.5\n", vec![]),
    ] {
        let work = Work::new();
        work.write("p.csv", table);
        assert_eq!(notes(&run(&work, "p: {file: p.csv, columns: {amt: decimal}}", EACH_AMOUNT)), expected, "{table}");
    }
}

#[test]
fn a_json_key_that_first_comes_late_in_the_file_is_a_column() {
    let work = Work::new();
    work.write("p.jsonl", "{\"amt\":5}\n".repeat(1500) + "{\"Amt\":7,\"late\":\"x\"}\n");
    let template = r#"<T g:each="$p[late]" late="{late}">{amt}</T>"#;
    assert_eq!(run(&work, "p: p.jsonl", template).exits(0).counts(), [[1501, 1, 0, 1500]]);
    assert_eq!(written(&work), r#"<T late="x">7</T>"#);
}

#[test]
fn json_keys_that_differ_in_case_or_outer_spaces_are_one_column() {
    let work = Work::new();
    work.write("p.jsonl", "{\"amt\":5}\n{\"Amt\":7}\n{\" amt \":8}\n{\"amt\":1,\"AMT\":2}\n");
    let findings = run(&work, "p: p.jsonl", EACH_AMOUNT).exits(1).findings(&["line", "message"]);
    assert_eq!(findings, [r#"4 amt is "2", which is one of two values for this key; keep one"#]);
    assert_eq!(written(&work), "<T>5</T><T>7</T><T>8</T>");
}

#[test]
fn a_footer_or_a_short_orphan_rejects_no_parent_but_a_row_cut_within_its_key_does() {
    let work = Work::new();
    let template = r#"<R xmlns:g="urn:xmlgate"><O g:each="$o"><L g:each="$l">{amt}</L></O></R>"#;
    work.write(
        "f.yaml",
        format!("sources: {{o: o.csv, l: {{file: l.csv, parent: o, key: id}}}}\ntemplate: '{template}'"),
    );
    work.write("o.csv", "id\nA-1\nA-2\nA-3\n");
    for (last, rejected) in [("4 rows", 0), ("A-9,bolt", 0), ("A-", 1), ("bolt,5", 1)] {
        work.write("l.csv", format!("id,item,amt\nA-1,nut,1\nA-1,nut,2\nA-2,nut,3\nA-3,nut,4\n{last}\n"));
        assert_eq!(work.run("run f.yaml --format json").exits(1).counts()[0], [3, 3 - rejected, rejected, 0], "{last}");
    }
}

#[test]
fn a_number_is_the_key_of_a_short_row_only_where_the_key_belongs() {
    let work = Work::new();
    work.write("o.csv", "oid\n1\n2\n3\n");
    for (lines, kept) in [
        ("sku,amt,oid\nA,5,1\nB,1,2\nC,3\nD,2,3\nE,1,3\n", r#"<O id="1"><L>5</L></O>"#),
        ("oid,no,amt\n2,1,4\n1,1,5\n3,1,1\n1,2,6\n2,2\n", r#"<O id="1"><L>5</L><L>6</L></O><O id="3"><L>1</L></O>"#),
    ] {
        run(work.write("l.csv", lines), "o: o.csv, l: {file: l.csv, parent: o, key: oid}", ORDERS).exits(1);
        assert_eq!(written(&work), kept);
    }
}

#[test]
fn a_title_with_a_year_is_no_row_of_a_table_that_is_sorted_newest_first() {
    let work = Work::new();
    work.write("t.csv", "Payments March 2026,\ndate,note\n2026-03-31,\n2026-03-25,late\n2026-03-01,\n");
    let counts = run(&work, "t: t.csv", r#"<D g:each="$t" on="{date}" n="{note}"/>"#).exits(0).counts();
    assert_eq!(counts, [[3, 3, 0, 0]]);
}

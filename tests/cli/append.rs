//! `append: true`. The three flows that build one company are the example of `docs/append.md`.

use crate::work::{Run, Work};

const G: &str = r#"xmlns:g="urn:xmlgate""#;
const STAFF: &str =
    r#"<dept g:each="$t" g:group-by="dept" g:key="dept" no="{dept}"><emp g:each="$t" id="{id}"/></dept>"#;

/// A flow that appends `t.csv` to `out.xml`. `body` is the content of the root element `r`.
fn flow(body: &str, more: &str) -> String {
    let output = "output: {valid: out.xml, rejects: bad.csv, append: true}";
    format!("sources: {{t: t.csv}}\ntemplate: |\n  <r {G}>{body}</r>\n{output}\n{more}")
}

fn work(existing: impl AsRef<[u8]>, rows: &str, body: &str, more: &str) -> Work {
    let work = Work::new();
    work.write("out.xml", existing).write("t.csv", rows).write("flow.yaml", flow(body, more));
    work
}

fn append(work: &Work) -> Run {
    work.run("run flow.yaml --format json")
}

/// A run that fails appends nothing, so this one allows any rejects.
fn append_with_rejects(work: &Work) -> Run {
    work.run("run flow.yaml --format json --max-rejects 100%").exits(0)
}

fn xsd(root: &str, constraints: &str) -> String {
    format!(
        r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="r"><xs:complexType>{root}</xs:complexType>{constraints}</xs:element></xs:schema>"#
    )
}

fn staff_xsd(most: &str) -> String {
    let dept = format!(
        r#"<xs:sequence><xs:element name="dept" maxOccurs="unbounded"><xs:complexType><xs:sequence>
        <xs:element name="head" minOccurs="0"/>
        <xs:element name="emp" minOccurs="0" maxOccurs="{most}"><xs:complexType>
          <xs:attribute name="id" type="xs:int"/><xs:attribute name="boss" type="xs:int"/></xs:complexType></xs:element>
        <xs:element name="printer" minOccurs="0"/></xs:sequence>
        <xs:attribute name="no"/><xs:attribute name="name" use="required"/></xs:complexType></xs:element></xs:sequence>"#
    );
    let keys = r#"<xs:key name="id"><xs:selector xpath="dept/emp"/><xs:field xpath="@id"/></xs:key>
        <xs:keyref name="boss" refer="id"><xs:selector xpath="dept/emp"/><xs:field xpath="@boss"/></xs:keyref>"#;
    xsd(&dept, keys)
}

#[test]
fn the_xsd_gives_the_place_and_the_old_key_stays() {
    let old = r#"<r><dept no="1" name="a"><head/><printer/></dept><dept no="2" name="b"><emp id="7"/></dept></r>"#;
    let rows = "dept,id,boss\n2,8,7\n1,07,\n1,9,8\n1,x,\n3,10,\n2,11,99";
    let work = work(old, rows, &STAFF.replace("/>", r#" boss="{boss}"/>"#), "xsd: s.xsd");
    let run = append_with_rejects(work.write("s.xsd", staff_xsd("unbounded")));
    assert_eq!(run.counts(), [[6, 2, 4, 0]]);
    assert_eq!(run.findings(&["file", "line", "column"]), ["t.csv 3 2", "t.csv 5 2", "t.csv 6 -", "t.csv 7 3"]);
    assert_eq!(
        run.findings(&["message"])[0],
        r#"id is "07", which must be unique and is already used on line 1 of out.xml"#
    );
    assert_eq!(
        work.read("out.xml"),
        r#"<r><dept no="1" name="a"><head/><emp id="9" boss="8"/><printer/></dept><dept no="2" name="b"><emp id="7"/><emp id="8" boss="7"/></dept></r>"#
    );
    assert_eq!(work.read("bad.csv").lines().count(), 5);
}

#[test]
fn a_unique_rule_and_a_limit_reject_only_new_rows() {
    let old = r#"<r><dept no="1" name="a"><emp id="1"/></dept><dept no="2" name="b"><emp id="2"/></dept></r>"#;
    let work = work(old, "dept,id\n1,2\n1,3\n1,4", STAFF, "rules: rules.yaml");
    work.write("rules.yaml", "rules: [{id: once, field: '@id', unique: true}]");
    assert_eq!(append(&work).exits(1).findings(&["rule", "line", "column"]), ["once 2 2"]);

    work.write("out.xml", old).write("t.csv", "dept,id\n1,3\n1,4").write("flow.yaml", flow(STAFF, "xsd: s.xsd"));
    assert_eq!(append_with_rejects(work.write("s.xsd", staff_xsd("2"))).findings(&["file", "line"]), ["t.csv 3"]);
    assert_eq!(work.read("out.xml"), old.replace(r#"<emp id="1"/>"#, r#"<emp id="1"/><emp id="3"/>"#));
}

#[test]
fn bytes_encoding_layout_and_prefixes_are_those_of_the_existing_file() {
    let old = "<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<!-- \u{E9} -->\r\n<p:r xmlns:p='urn:a' xmlns='urn:b'>\r\n\t<p:dept  no = '1' />\r\n\t<x>&#65;<![CDATA[<]]></x>\r\n</p:r>";
    let latin_1 = |text: &str| text.chars().map(|character| character as u8).collect::<Vec<_>>();
    let body =
        r#"<dept g:each="$t" g:group-by="dept" g:key="@no" no="{dept}"><emp g:each="$t"><id>{id}</id></emp></dept>"#;
    let work = work(latin_1(old), "dept,id\n1,é€&", body, "");
    work.write("flow.yaml", flow(body, "").replace("<r ", r#"<r xmlns="urn:a" "#));
    append(&work).exits(0);
    let added = " >\r\n\t\t<emp xmlns=\"urn:a\">\r\n\t\t\t<id>\u{E9}&#8364;&amp;</id>\r\n\t\t</emp>\r\n\t</p:dept>";
    assert_eq!(work.files()["out.xml"], latin_1(&old.replace(" />", added)));
}

const TOTALS: &str = r#"<n>{count($t)}</n><g g:each="$t" g:group-by="k" g:key="k" k="{k}" no="{position()}" sum="{format-number(sum($t/v), '0.00')}"><i g:each="$t" at="{position()}">{v}</i></g><end big="{count($t[v > 5])}"/>"#;

#[test]
fn totals_and_positions_are_those_of_one_run_over_all_rows() {
    let (first, second) = ("a,1.50\nb,7\n", "c,2\nb,0.25\nb,x\nb,9\n");
    let work = Work::new();
    work.write("flow.yaml", flow(TOTALS, "max-rejects: 1").replace("t.csv", "{file: t.csv, columns: {v: decimal}}"));
    let after = |rows: &str| {
        append(work.write("t.csv", format!("k,v\n{rows}"))).exits(0);
        work.read("out.xml")
    };
    after(first);
    let in_two = after(second);
    assert!(
        in_two.contains("<n>5</n>") && in_two.contains(r#"sum="16.25""#) && in_two.contains(r#"<end big="2"/>"#),
        "{in_two}"
    );
    std::fs::remove_file(work.path("out.xml")).unwrap();
    assert_eq!(in_two, after(&[first, second].concat()));
}

#[test]
fn a_total_that_was_wrong_is_not_added_to() {
    let old = "<r>\n<n>4</n><i>1</i></r>";
    let work = work(old, "v\n2", r#"<n>{count($t)}</n><i g:each="$t">{v}</i>"#, "max-rejects: 100%");
    let run = append(&work).exits(1);
    assert_eq!(
        run.findings(&["file", "line", "message"]),
        [r#"out.xml 2 n is "4", but what the document holds comes to "1""#]
    );
    assert_eq!((run.counts(), work.read("out.xml")), (vec![[1, 0, 1, 0]], old.to_owned()));
}

#[test]
fn a_wrong_total_of_one_group_stops_the_others_too() {
    let old = r#"<r><dept no="1" n="3"><emp/></dept><dept no="2" n="0"/></r>"#;
    let work = work(old, "dept,id\n1,5\n2,6", &STAFF.replace(" no=", r#" n="{count($t)}" no="#), "max-rejects: 100%");
    assert_eq!((append(&work).exits(1).counts(), work.read("out.xml")), (vec![[2, 0, 2, 0]], old.to_owned()));
}

#[test]
fn the_document_may_be_a_source_of_the_run_that_adds_to_it() {
    let work = work("<r><i>1</i></r>", "", r#"<i g:each="$t">{v + 1}</i>"#, "");
    let flow = work.read("flow.yaml").replace("t.csv", "{file: out.xml, record: /r/i, fields: {v: .}}");
    append(work.write("flow.yaml", flow)).exits(0);
    assert_eq!(work.read("out.xml"), "<r><i>1</i><i>2</i></r>");
}

#[test]
fn a_total_that_does_not_add_up_needs_a_rule() {
    let old = "<r><kinds>1</kinds><i>a</i></r>";
    let body = r#"<kinds>{count(distinct-values($t/v))}</kinds><i g:each="$t">{v}</i>"#;
    let work = work(old, "v\na", body, "");
    assert!(append(&work).exits(2).stderr.contains("kinds is worked out from this run's rows"));
    assert_eq!(work.read("out.xml"), old);

    let rule = "rules: [{context: /r, field: kinds, equals: count(distinct-values(i)), restate: true}]";
    append(work.write("flow.yaml", flow(body, "rules: rules.yaml")).write("rules.yaml", rule)).exits(0);
    append(work.write("t.csv", "v\nb")).exits(0);
    assert_eq!(work.read("out.xml"), "<r><kinds>2</kinds><i>a</i><i>a</i><i>b</i></r>");
}

#[test]
fn a_total_that_the_template_lacks_is_restated_by_its_rule_or_blocks() {
    let old = r#"<r><dept no="1" n="0"/><dept no="2" n="0"/></r>"#;
    let work = work(old, "dept,id\n2,5", STAFF, "rules: rules.yaml");
    let rule = "rules: [{id: n, context: dept, field: '@n', equals: count(emp), restate: false}]";
    let run = append(work.write("rules.yaml", rule)).exits(1);
    assert!(run.findings(&["message"])[0].ends_with("give the rule restate: true to write it anew"));
    assert_eq!(work.read("out.xml"), old);
    append(work.write("rules.yaml", rule.replace("false", "true"))).exits(0);
    assert_eq!(work.read("out.xml"), r#"<r><dept no="1" n="0"/><dept no="2" n="1"><emp id="5"/></dept></r>"#);
}

#[test]
fn a_record_with_a_key_completes_its_element_and_changes_no_value() {
    let old = r#"<r><p><name>a</name><age>3</age><cities><c>x</c></cities></p><p><name>b</name><age>4</age></p></r>"#;
    let body = r#"<p g:each="$t" g:key="name" tag="{tag}"><name>{name}</name><age>{age}</age><colours><c g:each="tokenize(colours, ' ')">{.}</c></colours></p>"#;
    let work = work(old, "name,age,tag,colours\na,,t,red blue\nb,5,,red\nc,6,,\na,3,,green", body, "");
    let run = append_with_rejects(&work);
    assert_eq!(run.findings(&["rule", "line", "field"]), ["append 3 age", "append 5 name"]);
    assert_eq!(
        work.read("out.xml"),
        r#"<r><p tag="t"><name>a</name><age>3</age><cities><c>x</c></cities><colours><c>red</c><c>blue</c></colours></p><p><name>b</name><age>4</age></p><p><name>c</name><age>6</age></p></r>"#
    );
}

#[test]
fn a_blank_or_ambiguous_key_rejects_its_rows() {
    let work = work(r#"<r><dept no="1"/><dept no="1"/><dept/></r>"#, "dept,id\n1,1\n,2\n2,3", STAFF, "");
    let run = append_with_rejects(&work);
    assert_eq!((run.counts(), run.findings(&["line"])), (vec![[3, 1, 2, 0]], vec!["2".to_owned(), "3".to_owned()]));
    assert_eq!(run.json()["remarks"][0], "out.xml: added 1 dept element with a key that it did not have");
}

#[test]
fn an_unfit_document_is_never_touched() {
    let good = r#"<r><dept no="1" name="a"/><dept no="2" name="b"><emp id="1"/></dept></r>"#;
    for (old, code, words) in [
        (good.replace("</r>", ""), 2, "out.xml:1: cannot append to this file"),
        (String::new(), 2, "cannot append to this file"),
        ("<other/>".to_owned(), 2, "its root element is other; the template's is r"),
        (good.replace(r#"id="1""#, r#"id="x""#), 1, "out.xml:1:54: error[xsd]"),
        (good.replace(r#" name="b""#, ""), 1, "out.xml:1:27: error[xsd]"),
        (good.replace("<emp", r#"<emp id="1"/><emp"#), 1, "must be unique"),
        (good.replace("<emp", "<stray/><emp"), 1, "out.xml:1:49: error[xsd]"),
    ] {
        let work = work(&old, "dept,id\n1,5", STAFF, "xsd: s.xsd\nmax-rejects: 100%");
        let run = work.write("s.xsd", staff_xsd("unbounded")).run("run flow.yaml").exits(code);
        assert!(run.stdout.contains(words) || run.stderr.contains(words), "{old}\n{}{}", run.stdout, run.stderr);
        assert_eq!(work.read("out.xml"), old);
    }
}

#[test]
fn the_document_outlives_a_run_that_adds_nothing() {
    let work = work("<r/>", "dept,id\n", STAFF, "allow-empty: true");
    append(&work).exits(0);
    work.write("t.csv", "dept,id\n1,2,3").run("run flow.yaml --rejects out.xml").exits(2);
    append(&work).exits(1);
    assert_eq!(work.files().into_keys().collect::<Vec<_>>(), ["bad.csv", "flow.yaml", "out.xml", "t.csv"]);
    assert_eq!(work.read("out.xml"), "<r/>");
}

#[test]
fn runs_at_the_same_time_lose_nothing() {
    let work = Work::new();
    work.write(
        "flow.yaml",
        flow(r#"<n>{count($t)}</n><i g:each="$t">{v}</i>"#, "").replace("out.xml", "new/out.xml.gz"),
    );
    for run in 0..8 {
        work.write(&format!("{run}.csv"), (0..200).fold("v".to_owned(), |rows, row| format!("{rows}\n{run}-{row}")));
    }
    let run = work.shell(
        "for f in ?.csv; do xmlgate run flow.yaml -q --source t=$f & done; wait; ls -A new; gzip -dc new/out.xml.gz",
    );
    assert!(run.stdout.starts_with("out.xml.gz\n<?xml") && run.stdout.contains("<n>1600</n>"), "{}", run.stderr);
    let values: std::collections::BTreeSet<&str> = run.stdout.lines().filter(|line| line.contains("<i>")).collect();
    assert_eq!(values.len(), 1600);
}

#[test]
fn what_cannot_be_appended_is_refused() {
    let plain = flow(STAFF, "");
    for (flow, words) in [
        (plain.replace("append:", "split: 2, append:"), "append adds to one document, and split makes several"),
        (plain.replace("valid: out.xml, ", ""), "append needs a valid output"),
        (plain.replace("out.xml", "out.csv"), "this valid output is a table"),
        (plain.replace("out.xml", "'-'"), "nothing can be appended to it"),
        (plain.replace("out.xml", "'{count($t)}.xml'"), "may hold only parameters"),
        (plain.replace(r#"g:key="dept""#, r#"g:key="id""#), r#"g:key has "id", which dept does not write"#),
        (flow("{id}", "").replace("<r ", r#"<r g:each="$t" "#), "the root element can have neither g:each nor g:key"),
        (
            flow(r#"<dept><emp g:each="$t"/></dept>"#, ""),
            "r holds 2 elements named dept; say which is meant with g:key",
        ),
        (flow(r#"<dept g:each="$t" of="{last()}"/>"#, ""), "dept writes position() or last()"),
        ("input: out.xml\noutput: {append: true}".to_owned(), "append is for generated XML"),
    ] {
        let work = work("<r><dept/><dept/></r>", "dept,id\n1,1", "", "");
        let stderr = append(work.write("flow.yaml", &flow)).exits(2).stderr;
        assert!(stderr.contains(words), "{flow}\n{stderr}");
        assert_eq!(work.read("out.xml"), "<r><dept/><dept/></r>");
    }
}

#[test]
fn several_workers_find_what_one_does() {
    let staff = |ids: std::ops::Range<u32>| ids.map(|id| format!(r#"<emp id="{id}"/>"#)).collect::<String>();
    let old = format!(
        r#"<r><dept no="1" name="a">{}</dept><dept no="2" name="b">{}</dept></r>"#,
        staff(0..9),
        staff(9..2000)
    );
    let rows = "dept,id\n1,1999\n1,x\n1,2000\n2,0\n2,y\n2,2001\n2,2000";
    for jobs in [1, 3] {
        let work = work(&old, rows, STAFF, "xsd: s.xsd");
        let run = work
            .write("s.xsd", staff_xsd("unbounded"))
            .run(&format!("run flow.yaml --format json --max-rejects 5 --jobs {jobs}"));
        assert_eq!(run.exits(0).findings(&["line"]), ["2", "3", "5", "6", "8"]);
        let with = |xml: &str, last: u32, new: u32| {
            xml.replace(&staff(last..last + 1), &(staff(last..last + 1) + &staff(new..new + 1)))
        };
        assert_eq!(work.read("out.xml"), with(&with(&old, 8, 2000), 1999, 2001));
    }
}

#[test]
fn batches_give_what_one_tree_does() {
    let emps = |ids: std::ops::Range<u32>| -> String {
        ids.map(|id| format!("\n  <emp id=\"{id}\">\n   <pay>2</pay><note>a</note>\n  </emp>")).collect()
    };
    let old = format!(
        "<r>\n <n>3000</n>\n <dept no='1' pay='4000'>{}\n </dept>\n <dept no='2' pay='2000'>{}\n </dept>\n</r>",
        emps(0..2000),
        emps(2000..3000)
    );
    let body = r#"<dept g:each="$t" g:group-by="dept" g:key="dept" no="{dept}" pay="{sum($t/pay)}">"#.to_owned()
        + r#"<emp g:each="$t" id="{id}" at="{position()}"><pay>{pay}</pay><note>b</note></emp></dept>"#;
    // The first hundred repeat a key, and a hundred of the others have no pay.
    let rows: String = (2900..4000).map(|id| format!("{},{id},{}\n", 3 - id % 3, id % 10)).collect();
    let rules = "record: emp\nrules:\n- {field: '@id', unique: true}\n- {assert: pay > 0}
- {context: /r, field: n, equals: count(dept/emp), restate: true}\n";
    let needs_one_tree = "- {context: /r, assert: 'exists(descendant::*[last()])'}";
    let [batches, whole] = [rules.to_owned(), format!("{rules}{needs_one_tree}")].map(|rules| {
        let work = work(&old, &format!("dept,id,pay\n{rows}"), &body, "rules: r.yaml");
        let run = append_with_rejects(work.write("r.yaml", rules));
        (run.counts(), run.findings(&["line", "path"]), work.read("out.xml"))
    });
    assert_eq!(batches.0, [[1100, 900, 200, 0]]);
    assert!(batches.2.contains("<n>3900</n>"));
    assert!(batches == whole);
}

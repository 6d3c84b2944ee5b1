//! What expressions see of a column: its truth, its text as it came, or its settled value.

mod ordering;
mod unions;

use crate::work::{Run, Work, project, unindented};

const XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema"><xs:element name="R"><xs:complexType>
<xs:sequence><xs:element name="T" minOccurs="0" maxOccurs="unbounded"><xs:complexType><xs:sequence>
<xs:element name="A" type="xs:decimal" minOccurs="0"/><xs:element name="B" type="xs:boolean" minOccurs="0"/>
<xs:element name="D" type="xs:date" minOccurs="0"/><xs:element name="X" type="xs:string" minOccurs="0"/>
</xs:sequence></xs:complexType></xs:element></xs:sequence></xs:complexType></xs:element></xs:schema>"#;

/// Runs a loop over `rows` that has these `directives` and this `body`.
fn run(rows: &str, columns: &str, directives: &str, body: &str) -> (Run, Work) {
    let work = Work::new();
    let flow = format!(
        "sources: {{p: {{file: p.csv, columns: {{{columns}}}}}}}\nxsd: s.xsd\noutput: {{valid: out.xml}}\n\
         template: |\n  <R xmlns:g=\"urn:xmlgate\"><T g:each=\"$p\" {directives}>{body}</T></R>\n"
    );
    work.write("s.xsd", XSD).write("p.csv", rows).write("flow.yaml", flow);
    (work.run("run flow.yaml"), work)
}

/// The texts of the elements that are written, with `|` between them.
fn values(rows: &str, columns: &str, directives: &str, body: &str) -> String {
    let (run, work) = run(rows, columns, directives, body);
    assert_eq!(run.code, 0, "{directives} {body}: {}{}", run.stdout, run.stderr);
    let xml = unindented(&work.read("out.xml"));
    let texts = xml.split('<').filter_map(|tag| Some(tag.split_once('>')?.1.trim())).filter(|text| !text.is_empty());
    texts.collect::<Vec<_>>().join("|")
}

fn fails(code: i32, (run, _): (Run, Work), words: &str) {
    let said = run.stdout + &run.stderr;
    assert!(run.code == code && said.contains(words), "exit {}: {said}", run.code);
}

#[test]
fn a_boolean_column_is_tested_by_its_value() {
    let rows = "id,pay\n1,FALSE\n2,TRUE\n3,false\n4,\n";
    let tests =
        ["pay", "not(not(pay))", "$p[pay]", "pay and id", "let $x := pay return $x", "(pay, false())[1]", "copy"];
    for declared in ["", ", pay: {type: boolean}"] {
        for test in tests {
            let columns = format!("copy: {{value: pay}}{declared}");
            assert_eq!(values(rows, &columns, &format!("g:if=\"{test}\""), "<X>{id}</X>"), "2", "{test}");
        }
    }
    assert_eq!(values(rows, "big: {value: id > 2}", "", "<X>{if (big) then 1 else 0}</X>"), "0|0|1|1");
    assert_eq!(values("id,pay\n1,0\n2,1\n", "", "g:if=\"pay\"", "<B>{pay}</B><X>{id}</X>"), "1|2");
    assert_eq!(values("id,pay\n1,no\n2,Yes\n", "", "g:if=\"pay\"", "<X>{pay}</X>"), "Yes");
}

#[test]
fn other_columns_are_true_when_filled_unless_that_is_in_doubt() {
    assert_eq!(values("id,land\n1,NO\n2,\n3,SE\n", "", "g:if=\"land\"", "<X>{id}</X>"), "1|3");
    assert_eq!(values("id,land\n1,NO\n", "land: {type: text}", "g:if=\"land\"", "<X>{id}</X>"), "1");
    for rows in ["id,pay\n1,NO\n", "id,pay\n1,TRUE\n2,FALSE\n3,later\n"] {
        fails(2, run(rows, "", "g:if=\"pay\"", "<X>{id}</X>"), "give it `type: boolean`");
    }
}

#[test]
fn text_stays_as_it_came_where_the_type_is_only_inferred() {
    let (rows, typed) = ("a;b;d\n1.010,5;TRUE;31.12.2026\n", "<A>{a}</A><B>{b}</B><D>{d}</D>");
    for (text, expected) in [
        ("{translate(translate(a, '.', ''), ',', '.')}", "1010.5"),
        ("{substring(d, 7, 4)} {(d, 'none')[1]} {substring(copy, 7, 4)}", "2026 31.12.2026 2026"),
        ("{d = '31.12.2026'} {b = 'TRUE'} {a = ('x', '1.010,5')}", "true true true"),
        ("{d = '2026-12-31'} {b = 'true'} {a = '1010.5'} {copy = '2026-12-31'}", "true true true true"),
        ("{d >= '2027-01-01'} {d > '2026-11'}", "false true"),
    ] {
        let written = values(rows, "copy: {value: d}", "", &format!("{typed}<X>{text}</X>"));
        assert_eq!(written, format!("1010.5|true|2026-12-31|{expected}"));
    }
    assert_eq!(values(rows, "d: {type: date}", "", "<X>{substring(d, 1, 4)}</X>"), "2026");
    fails(2, run(rows, "", "", "<X>{d > '01.01.2026'}</X>"), "not in XML's spelling");
}

#[test]
fn a_type_reaches_the_column_by_every_way() {
    let columns = "net: {value: '(price, 0)[1]'}, again: {value: net}";
    let direct = ["net", "again", "xs:decimal(price)", "number(price)", "normalize-space(price)", "string(price)"];
    let bound = ["let $x := price return $x", "for $x in price return $x * 1", "price ! (. + 0)"];
    let bodies = direct.iter().chain(&bound).map(|value| (columns, format!("<A>{{{value}}}</A>")));
    let others = [("", "<A g:each=\"price\">{.}</A>"), ("net: {type: decimal, value: price}", "<X>{net}</X>")];
    for (columns, body) in bodies.chain(others.map(|(columns, body)| (columns, body.to_owned()))) {
        fails(2, run("q;price\n1;1.234\n2;2.500\n", columns, "", &body), "which could be");
        assert_eq!(values("q;price\n1;1.234,5\n2;2,25\n", columns, "", &body), "1234.5|2.25", "{body}");
    }
    let body = "<X>{format-date(a, '[Y0001]')} {b + xs:dayTimeDuration('P1D')}</X>";
    assert_eq!(values("a;b\n31.12.2026;31.01.2026\n", "", "", body), "2026 2026-02-01");
    let guarded = "<A>{if (price castable as xs:decimal) then xs:decimal(price) else 0}</A>";
    assert_eq!(values("q;price\n1;2,25\n2;n/a\n", "", "", guarded), "2.25|0");
}

#[test]
fn columns_are_ordered_by_their_values() {
    let rows = "price;limit;paid;due\n200,50;1000,00;15.01.2026;14.02.2026\n30,00;4,00;14.03.2026;15.02.2026\n";
    let tests = "<X>{price > limit} {paid > due}</X>";
    assert_eq!(values(rows, "", "", tests), "false false|true true");
    assert_eq!(
        values(rows, "", "", &format!("<A>{{price}}</A><D>{{paid}}</D>{tests}")),
        "200.50|2026-01-15|false false|30.00|2026-03-14|true true"
    );
    assert_eq!(values(rows, "", "g:sort-by=\"price\"", "<X>{price}</X>"), "30,00|200,50");
    assert_eq!(values(rows, "", "g:sort-by=\"paid descending\"", "<X>{paid}</X>"), "14.03.2026|15.01.2026");
    assert_eq!(values(rows, "", "", "<X>{max((paid, due))}</X>"), "2026-02-14|2026-03-14");
    assert_eq!(values("a;b\n2,5;2,5\n", "", "", "<A>{a}</A><X>{a = b}</X>"), "2.5|true");
    fails(1, run("a,b\n5,4\n5,n/a\n", "", "", "<X>{a > b}</X>"), "b is \"n/a\"");
}

#[test]
fn a_finding_tells_the_cell_from_what_was_made_of_it() {
    let work = Work::new();
    work.write("p.csv", "first;last;amt\nAl;Toolongname;8,5\n").write(
        "flow.yaml",
        "sources: {p: {file: p.csv, columns: {amt: {type: decimal}}}}\noutput: {valid: out.xml, rejects: bad.csv}\n\
         template: '<R xmlns:g=\"urn:xmlgate\"><T g:each=\"$p\"><Nm>{first} {last}</Nm><A>{amt}</A></T></R>'\n\
         rules: rules.yaml\n",
    );
    work.write("rules.yaml", "rules: [{field: Nm, length: {max: 5}}, {field: A, length: {max: 2}}]");
    let messages = work.run("run flow.yaml --format json").exits(1).findings(&["message"]).join("\n");
    for start in ["Nm (made with first) is \"Al Toolongname\"", "amt is \"8,5\", read as \"8.5\""] {
        assert!(messages.contains(start), "{messages}");
    }
}

#[test]
fn a_cell_that_fails_two_keys_is_one_finding() {
    let (_, work) = run("d\n31.12.2026\n32.12.2026\n", "", "g:group-by=\"d\" g:sort-by=\"d\"", "<D>{d}</D>");
    let messages = work.run("run flow.yaml --format json").exits(1).findings(&["message"]);
    assert_eq!(messages.len(), 1, "{messages:?}");
}

#[test]
fn the_ubl_sample_rounds_a_credit_to_the_opposite_of_its_invoice() {
    let work = Work::new();
    for folder in ["samples/ubl-invoice", "schemas/ubl-invoice", "rules"] {
        work.copy(&project(folder), folder);
    }
    let lines = "invoice,item,quantity,unit,price,vat_percent\n2026-0101,Repair,1.25,HUR,69.196,25\n\
                 2026-0102,Repair,-1.25,HUR,69.196,25\n2026-0103,Tape,1,H87,1,25\n2026-0104,Tape,1,H87,1,25\n";
    work.write("samples/ubl-invoice/lines.csv", lines).run("run samples/ubl-invoice/flow.yaml").exits(0);
    for (invoice, payable) in [("2026-0101", "108.13"), ("2026-0102", "-108.13")] {
        let xml = work.read(&format!("samples/ubl-invoice/out/{invoice}.xml"));
        assert!(xml.contains(&format!(">{payable}</cbc:PayableAmount>")), "{xml}");
    }
}

#[test]
fn a_tiny_float_is_rounded_in_its_direction() {
    let body = "<X>{round(1e-300, 2, 'ceiling')} {round(-1e-300, 2, 'floor')} {round(1e-300, 2)}</X>";
    assert_eq!(values("id\n1\n", "", "", body), "0.01 -0.01 0");
}

#[test]
fn a_cell_of_white_space_is_kept_where_white_space_is_text() {
    for (body, expected) in [
        ("<t xml:space='preserve'>{a}</t>", "<t xml:space=\"preserve\">  </t>"),
        ("<t><b>Mira</b>{a}<b>Holt</b></t>", "<t><b>Mira</b>  <b>Holt</b></t>"),
        ("<t><b>Mira</b>{if (id) then ' ' else ''}<b>Holt</b></t>", "<t><b>Mira</b> <b>Holt</b></t>"),
        ("<t>{a}</t><u>{id}</u>", "<u>1</u>"),
    ] {
        let work = Work::new();
        let template = format!("<R xmlns:g='urn:xmlgate'><T g:each='$p'>{body}</T></R>");
        work.write("p.csv", "id,a\n1,\"  \"\n").write("t.xml", template);
        work.write("f.yaml", "sources: {p: p.csv}\ntemplate: t.xml\noutput: {indent: false}\n");
        let xml = work.run("run f.yaml --valid - --quiet").exits(0).stdout;
        assert!(xml.contains(&format!("<T>{expected}</T>")), "{xml}");
    }
}

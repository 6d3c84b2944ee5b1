//! A mistake in a flow, a template, rules or a flag is exit 2, with its line and advice, and nothing is written.

use crate::work::Work;

const SOURCES_AND_TEMPLATE: &str = "sources: {rows: rows.csv}\ntemplate: template.xml\n";
const SCHEMA: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
  <xs:element name="Rows"><xs:complexType><xs:sequence>
    <xs:element name="Row" maxOccurs="unbounded"><xs:complexType>
      <xs:sequence><xs:element name="N" type="xs:integer"/><xs:element name="Note" minOccurs="0"/></xs:sequence>
      <xs:attribute name="id" use="required"/>
    </xs:complexType></xs:element>
  </xs:sequence></xs:complexType></xs:element>
</xs:schema>
"#;

fn template(content: &str) -> String {
    format!("<Rows xmlns:g=\"urn:xmlgate\">\n{content}\n</Rows>\n")
}

fn row_template(content: &str) -> String {
    template(&format!(r#"<Row g:each="$rows" id="{{id}}">{content}</Row>"#))
}

fn sound_job() -> Work {
    let work = Work::new();
    work.write("rows.csv", "id,n,note\nA,1,x\nB,2,y\n")
        .write("lines.csv", "id,m\nA,1\n")
        .write("schema.xsd", SCHEMA)
        .write("template.xml", row_template("<N>{n}</N>"))
        .write("rules.yaml", "rules:\n- {field: N, required: true}\n")
        .write("flow.yaml", format!("{SOURCES_AND_TEMPLATE}xsd: schema.xsd\nrules: rules.yaml\nvalid: valid.xml\n"));
    work
}

fn refused(work: &Work, arguments: &str, message: &str) {
    let before = work.files();
    let run = work.run(arguments);
    assert_eq!((run.code, &*run.stdout, run.stderr), (2, "", format!("error: {message}\n")));
    assert_eq!(work.files(), before);
}

#[test]
fn the_job_that_the_mistakes_are_put_in_passes() {
    sound_job().run("run flow.yaml").exits(0);
}

#[test]
fn in_the_shape_of_a_flow() {
    let cases = [
        (
            "sources: {rows: rows.csv}\ntemplate: [a",
            r#"flow.yaml:2: a "{" or "[" here does not close as expected; inside one, a value with any of , { } [ ] needs quotes"#,
        ),
        ("sources: {rows: rows.csv}", "flow.yaml: the flow has sources but no template; name one with template"),
        ("template: template.xml", "flow.yaml: the flow has a template but no sources; name the tables under sources"),
        (
            "sources: {rows: rows.csv}\ntemplate: none.xml",
            "cannot read none.xml: No such file or directory (os error 2)",
        ),
        (
            "sources: {rows: none.csv}\ntemplate: template.xml",
            "cannot read none.csv: No such file or directory (os error 2)",
        ),
    ];
    for (part, message) in cases {
        refused(sound_job().write("flow.yaml", format!("{part}\n")), "run flow.yaml", message);
    }
}

#[test]
fn in_the_keys_of_a_flow() {
    let cases = [
        (
            "output: {vaild: a.xml}",
            r#"flow.yaml:3: unknown key "vaild"; did you mean "valid"? (known keys: valid, rejects, skipped, report, out-dir, split, pass-through, append, write-empty, once, partial, indent, encoding)"#,
        ),
        (
            "input: a.xml",
            "flow.yaml: a flow has either sources and a template, or input, or checks; this one mixes them",
        ),
        (
            "max-rejects: some",
            r#"flow.yaml:3: "some" is no limit on rejects; write a number of rows such as 10, or a share such as 2.5%"#,
        ),
        ("output: {split: 0}", r#"flow.yaml:3: "split" is "0"; expected a number above 0"#),
        (
            "output: {valid: a.xml, split: 1}",
            "flow.yaml:3: split writes several files; put {$part} in the name of the valid output",
        ),
        (
            r#"valid: "{$prat}.xml""#,
            "flow.yaml:3: in the name of the valid output: $prat is no source and no parameter; there are: rows",
        ),
        (
            r#"valid: "{id}.xml""#,
            r#"flow.yaml:3: in the name of the valid output: "id" stands outside any loop over rows, so it names no column; did you mean $rows/id?"#,
        ),
        ("params: {part: 1}", "flow.yaml:3: $part has a meaning of its own; choose another name"),
        ("xsd: none.xsd", "cannot read none.xsd: No such file or directory (os error 2)"),
        ("xsd: schema.xsd\nroot: Row", r#"the XSD declares no root element Row; did you mean "Rows"?"#),
        ("record: /Rows/Rwo", "template.xml:1: the record path /Rows/Rwo matches no element of the template"),
        ("rejects: rows.csv", "rows.csv: this output is also the input rows.csv; write it elsewhere"),
        ("valid: template.xml", "template.xml: this output is also the input template.xml; write it elsewhere"),
    ];
    for (part, message) in cases {
        refused(sound_job().write("flow.yaml", format!("{SOURCES_AND_TEMPLATE}{part}\n")), "run flow.yaml", message);
    }
}

#[test]
fn in_a_join() {
    let cases = [
        ("parent: row, key: id", r#"flow.yaml:3: there is no source "row"; did you mean "rows"?"#),
        ("parent: rows", "flow.yaml:3: say with key which column joins lines to rows"),
        ("parent: rows, key: idd", r#"flow.yaml:3: there is no column "idd" in lines.csv; did you mean "id"?"#),
        (
            "parent: lines, key: id",
            "flow.yaml:3: the joins of lines go round in a circle; to join a table to itself, list it under a second name",
        ),
        ("parent: rows, lookup: rows, key: id", "flow.yaml:3: a source has a parent or is a lookup, not both"),
        (
            "parent: rows, key: id",
            "flow.yaml:3: the template never uses $lines; loop over it with g:each, or take it out of the flow",
        ),
    ];
    for (join, message) in cases {
        let sources = format!("sources:\n  rows: rows.csv\n  lines: {{file: lines.csv, {join}}}\n");
        refused(sound_job().write("flow.yaml", sources + "template: template.xml\n"), "run flow.yaml", message);
    }
}

#[test]
fn in_columns() {
    let cases = [
        ("nn: integer", r#"flow.yaml:2: there is no column "nn" in rows.csv; the columns are: id, n, note"#),
        (
            "a: {value: b}, b: {value: a}",
            r#"flow.yaml:2: the computed column "a" needs its own value, by way of other columns"#,
        ),
        (
            r#"a: {value: "nn + 1"}"#,
            r#"flow.yaml:2: there is no column "nn" in rows.csv; the columns are: id, n, note, a"#,
        ),
        (
            r#"n: {type: date, decimal: ","}"#,
            "flow.yaml:2: column n: `decimal` and `thousands` need `type: decimal` or `type: integer`",
        ),
    ];
    for (columns, message) in cases {
        let sources = format!("sources:\n  rows: {{file: rows.csv, columns: {{{columns}}}}}\n");
        refused(sound_job().write("flow.yaml", sources + "template: template.xml\n"), "run flow.yaml", message);
    }
}

#[test]
fn in_the_loop_of_a_template() {
    let cases = [
        (
            r#"<Row g:each="$row" id="{id}"><N>{n}</N></Row>"#,
            r#"template.xml:2: $row is no source and no parameter; did you mean "rows"?"#,
        ),
        (
            r#"<Row g:each="rows" id="{id}"><N>{n}</N></Row>"#,
            r#"template.xml:2: "rows" stands outside any loop over rows, so it names no column; did you mean $rows?"#,
        ),
        (
            r#"<Row g:each="{$rows}" id="{id}"><N>{n}</N></Row>"#,
            "template.xml:2: a g: attribute is an expression already; leave out the braces",
        ),
        (r#"<Row g:each="$rows"><N>{n}</N></Row>"#, "template.xml:2: the XSD requires the attribute id on Row; add it"),
        (
            r#"<Row g:each="$rows" id="{id}" di="1"><N>{n}</N></Row>"#,
            "template.xml:2: the XSD has no attribute di on Row; it allows: id",
        ),
        (
            r#"<Row id="{id}"><N>{n}</N></Row>"#,
            r#"template.xml:2: "id" stands outside any loop over rows, so it names no column; did you mean $rows/id?"#,
        ),
        (
            r#"<Row id="1"><N>1</N></Row>"#,
            r#"template.xml:1: the template has no record; put g:each="$rows" on the element that each row becomes"#,
        ),
        (
            r#"<Row xmlns="urn:a" g:each="$rows" id="{id}"><N>{n}</N></Row>"#,
            r#"template.xml:2: the XSD has no Row in Rows with the namespace "urn:a"; it wants it in no namespace, so add xmlns="" to it"#,
        ),
        (r#"<Row g:eech="$rows"/>"#, r#"template.xml:2: there is no g:eech; did you mean "each"?"#),
    ];
    for (part, message) in cases {
        refused(sound_job().write("template.xml", template(part)), "run flow.yaml", message);
    }
}

#[test]
fn in_the_content_of_a_record() {
    let cases = [
        ("<N>{nn}</N>", r#"template.xml:2: there is no column "nn" in rows.csv; the columns are: id, n, note"#),
        ("<N>{n +}</N>", r#"template.xml:2: expected a value, a name or "(", found "}""#),
        ("<N>{n</N>", r#"template.xml:2: expected an operator or "}", found the end of the expression"#),
        ("<N>{rond(n)}</N>", r#"template.xml:2: unknown function "rond"; did you mean "round"?"#),
        ("<N>{$batch}</N>", "template.xml:2: $batch is no source and no parameter; there are: rows"),
        ("<N>{n}</M>", "template.xml:2: the template is not well-formed XML: expected 'N' tag, not 'M'"),
        ("<Note>{note}</Note><N>{n}</N>", "template.xml:2: the XSD wants N before Note in Row; move it above line 2"),
        ("<N>{n}</N><Notes/>", r#"template.xml:2: the XSD has no Notes in Row; did you mean "Note"?"#),
        ("<Note/>", "template.xml:2: the XSD requires N in Row; add it"),
        (r#"<N g:empty="nil">{n}</N>"#, r#"template.xml:2: g:empty is "nil", but the XSD does not make N nillable"#),
        (r#"<N g:empty="drop">{n}</N>"#, r#"template.xml:2: g:empty is "drop"; it may be: omit, keep, nil"#),
        (
            r#"<N g:if="n < 1">{n}</N>"#,
            r#"template.xml:2: the template is not well-formed XML: expected '"' not '<'; in an expression, write < as &lt;"#,
        ),
        (r#"<N g:sort-by="n">{n}</N>"#, "template.xml:2: g:sort-by needs g:each on the same element"),
    ];
    for (part, message) in cases {
        refused(sound_job().write("template.xml", row_template(part)), "run flow.yaml", message);
    }
}

#[test]
fn in_rules() {
    let cases = [
        (
            "{field: N, range: {mxa: 1}}",
            r#"rules.yaml:2: unknown key "mxa"; did you mean "max"? (known keys: min, max)"#,
        ),
        ("{field: M, required: true}", "rules.yaml:2: in field M: the XSD has no M in Row; it has: @id, N, Note"),
        ("{required: true}", "rules.yaml:2: required needs a field to check, such as field: Customer/Name"),
        (r#"{field: N, regex: "("}"#, "rules.yaml:2: regex ( cannot be read: unclosed group"),
        ("{field: N, range: {min: 2, max: 1}}", "rules.yaml:2: range has min 2 above max 1, so no value could pass"),
        ("{field: N, one-of: []}", "rules.yaml:2: one-of has no values, so no value could pass"),
        ("{field: N, checksum: ibn}", r#"rules.yaml:2: unknown value "ibn"; did you mean "iban"?"#),
        (
            r#"{assert: "N >"}"#,
            r#"rules.yaml:2: in assert: expected a value, a name or "(", found the end of the expression"#,
        ),
        (
            "{field: N, required: true, severity: fatal}",
            r#"rules.yaml:2: unknown value "fatal"; allowed: error, warning"#,
        ),
        ("{field: N, required: true, restate: true}", "rules.yaml:2: restate needs equals in the same rule"),
    ];
    for (part, message) in cases {
        refused(sound_job().write("rules.yaml", format!("rules:\n- {part}\n")), "run flow.yaml", message);
    }
}

#[test]
fn in_flags() {
    let cases = [
        ("run flow.yaml --set batch=1", r#"--set names "batch", which is not among the params of flow.yaml"#),
        (
            "run flow.yaml --source row=rows.csv",
            r#"--source names "row", which is no source of flow.yaml; did you mean "rows"?"#,
        ),
        ("run flow.yaml --now today", r#""today" is no date and time; write it like 2027-01-31T12:00:00Z"#),
        ("run none.yaml", "cannot read none.yaml: No such file or directory (os error 2)"),
        ("check none.xml", "cannot read none.xml: No such file or directory (os error 2)"),
    ];
    for (arguments, message) in cases {
        refused(&sound_job(), arguments, message);
    }
}

//! What programs other than LibreOffice write into an `.ods` file, and files that swell.

use std::io::{Cursor, Write};

use super::{flow, records};
use crate::work::Work;

const HEADER: &str = r#"<t:table-row><t:table-cell><x:p>id</x:p></t:table-cell><t:table-cell><x:p>value</x:p></t:table-cell></t:table-row>"#;

fn package(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn content(styles: &str, sheet: &str) -> String {
    let prefixes = [("o", "office"), ("t", "table"), ("x", "text"), ("s", "style"), ("n", "datastyle")];
    let declared =
        prefixes.map(|(prefix, name)| format!(r#" xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#));
    format!(
        "<o:document-content{}><o:automatic-styles>{styles}</o:automatic-styles><o:body><o:spreadsheet>\n\
         <t:table t:name=\"S\">{sheet}</t:table></o:spreadsheet></o:body></o:document-content>",
        declared.concat()
    )
}

fn work_on(parts: &[(&str, &str)], keys: &str) -> Work {
    let work = Work::new();
    work.write("b.ods", package(parts)).write("f.yaml", flow(&format!("{{file: b.ods{keys}}}"), "{id}={value}"));
    work
}

fn row(attributes: &str, id: &str, cell: &str) -> String {
    format!(
        "<t:table-row {attributes}>\n<t:table-cell><x:p>{id}</x:p></t:table-cell>\n<t:table-cell {cell}</t:table-row>"
    )
}

#[test]
fn repeats_groups_and_inherited_formats_are_written_out() {
    let styles = r#"<n:number-style s:name="N"><n:number n:min-integer-digits="4"/></n:number-style>
        <s:style s:name="base" s:family="table-cell" s:data-style-name="N"/>
        <s:style s:name="code" s:family="table-cell" s:parent-style-name="base"/>
        <s:style s:name="flat" s:family="table-row"><s:table-row-properties s:row-height="0cm"/></s:style>"#;
    let sheet = [
        r#"<t:table-column/><t:table-column t:default-cell-style-name="code"/>"#,
        &format!("<t:table-header-rows>{HEADER}</t:table-header-rows><t:table-row-group>"),
        &row(r#"t:number-rows-repeated="2""#, "twice", r#"o:value-type="float" o:value="7"/>"#),
        &row(r#"t:visibility="filter" t:number-rows-repeated="3""#, "filtered", "/>"),
        &row(r#"t:style-name="flat""#, "flat", "/>"),
        r#"</t:table-row-group><t:table-row t:number-rows-repeated="1000"><t:table-cell t:number-columns-repeated="999999"/></t:table-row>"#,
        &row("", "flag", r#"o:value-type="boolean" o:boolean-value="true"/>"#),
        &row("", "zone", r#"o:value-type="date" o:date-value="2026-02-03T18:00:00+01:00"/>"#),
        &row("", "days", r#"o:value-type="time" o:time-value="P1DT12H"/>"#),
        &row("", "rich", r#"><x:p>a<x:tab/><x:span>b</x:span><x:line-break/><x:a>c&#228;</x:a></x:p></t:table-cell>"#),
        &row("", "formula", r#"t:formula="of:=1+2" o:value-type="float" o:value="0"/>"#),
        &row("", "comma", r#"o:value-type="float" o:value="1,5"/>"#),
    ];
    let work = work_on(&[("content.xml", &content(styles, &sheet.concat()))], ", hidden: skip");
    let run = work.run("run f.yaml --format json").exits(1);
    assert_eq!(run.counts(), [[12, 6, 2, 4]]);
    assert_eq!(
        run.findings(&["cell", "message"]),
        [
            r#"S!B1012 value is "=1+2", which is a formula with no saved result; open and save it in Excel"#,
            r#"S!B1013 value is "1,5", which stores a value that does not fit its type; retype it"#,
        ]
    );
    let values =
        ["twice=0007", "twice=0007", "flag=true", "zone=2026-02-03T18:00:00+01:00", "days=PT36H", "rich=a\tb\ncä"];
    assert_eq!(records(&work), values);
}

#[test]
fn sheets_are_listed_whatever_an_earlier_one_holds() {
    let inner = r#"<t:table-row><t:table-cell><t:table t:name="inner"><t:table-row/></t:table
        ></t:table-cell></t:table-row><!-- </t:table> -->"#;
    let long: String = (0..3000).map(|id| row("", &id.to_string(), "/>")).collect();
    let later = format!(r#"</t:table><t:table t:name="Empty"/><t:table t:name="Last">{HEADER}{}"#, row("", "z", "/>"));
    let xml = content("", &[HEADER, inner, &long, &later].concat());
    let work = work_on(&[("content.xml", &xml)], ", sheet: Last");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["z="]);
    let refusal = work_on(&[("content.xml", &xml)], ", sheet: inner").run("run f.yaml").exits(2).stderr;
    assert!(refusal.ends_with("(the workbook has \"S\", \"Empty\", \"Last\")\n"), "{refusal}");
}

#[test]
fn a_file_that_swells_or_is_no_whole_spreadsheet_is_exit_2() {
    let with_row = |attributes: &str, cell: &str| content("", &[HEADER, &row(attributes, "a", cell)].concat());
    let whole = with_row("", "/>");
    let spaces = r#"><x:p>a<x:s x:c="30000000"/></x:p></t:table-cell>"#;
    for (xml, cause) in [
        (with_row(r#"t:number-rows-repeated="4000000000""#, "/>"), "a sheet has more than 16777216 rows"),
        (
            with_row("", r#"t:number-columns-repeated="4000000000"><x:p>x</x:p></t:table-cell>"#),
            "cells beyond column XFD",
        ),
        (with_row(r#"t:number-rows-repeated="1000000""#, spaces), "repeats so much text"),
        (with_row("", &spaces.replace("30000000", "4000000000")), "a cell has over 64 MiB of text"),
        (with_row(r#"t:number-rows-repeated="-1""#, "/>"), "is no number"),
        (whole[..whole.find("</t:table>").unwrap()].to_owned(), "its XML ends too soon"),
        (whole.replace("o:spreadsheet", "o:text"), "an OpenDocument file with no spreadsheet"),
    ] {
        let stderr = work_on(&[("content.xml", &xml)], "").run("run f.yaml").exits(2).stderr;
        assert!(stderr.starts_with("error: b.ods: ") && stderr.contains(cause), "{stderr}");
    }
    let locked = work_on(&[("content.xml", "?"), ("META-INF/manifest.xml", "<m:encryption-data/>")], "");
    assert!(locked.run("run f.yaml").exits(2).stderr.starts_with("error: b.ods: the workbook is encrypted"));
}

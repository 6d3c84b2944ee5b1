//! Workbooks that other programs wrote.

use crate::shared;
use crate::work::{Run, Work};

/// Runs a flow that writes `text` for each row of a sheet of the corpus, and gives what it wrote.
fn read(book: &str, sheet: &str, text: &str) -> (Run, Vec<String>) {
    let work = Work::copy_of(&shared("corpus/xlsx"));
    let sheet = if sheet.is_empty() { String::new() } else { format!(", sheet: {sheet}") };
    let template = format!("<all xmlns:g=\"urn:xmlgate\"><r g:each=\"$t\">{text}</r></all>");
    work.write("f.yaml", format!("sources: {{t: {{file: {book}.xlsx{sheet}}}}}\ntemplate: |\n  {template}\n"));
    let run = work.run("run f.yaml --valid out.xml --format json");
    let xml = std::fs::read_to_string(work.path("out.xml")).unwrap_or("<none/>".to_owned());
    let document = roxmltree::Document::parse(&xml).unwrap();
    let records = document.descendants().filter(|node| node.has_tag_name("r"));
    (run, records.map(|node| node.text().unwrap_or_default().to_owned()).collect())
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn sheets_give_the_values_that_they_show() {
    let annex = "{N_de_Identificação_Fiscal} {Data_do_Documento} {Valor_Tributável} {IVA_Suportado}";
    // A sheet without a header gives its first row for one.
    let cases: [(&str, &str, &str, &[&str]); 10] = [
        ("temperature", "", "{label} {value}", &["celsius 22.2222", "fahrenheit 72"]),
        ("inventory-table", "", "{Item}{Type}{Quantity}", &["1Apple50", "2Banana200", "3Orange60", "4Pear100"]),
        ("date", "", "{_2021-01-01} {_15}", &["2021-01-02 16", "PT255H10M10S 17"]),
        ("date_1904", "", "{_2021-01-01} {_15}", &["2021-01-02 16", "PT255H10M10S 17"]),
        ("any_sheets", "", "{position()}={_2}", &["1=4", "2=6", "3="]),
        ("merged_range", "Sheet1", "{A1} {C1} {H1}", &["A3 C3 H3", "A4 C4 H4"]),
        ("issues", "datatypes", "{_1}", &["1.5", "ab", "false", "test", "2016-10-20"]),
        ("issues", "issue2", "{_1}{a}", &["2b", "3c"]),
        ("issues", "spc_chrs", "{_}", &["<", ">", "aaa ' aaa", "\"", "☺", "֍", "àâéêèçöïî«»"]),
        (
            "vat-suppliers-annex",
            "Anexo de Fornecedores",
            annex,
            &["1234567890 2019-06-09 200000 42000", "1234567890 2019-06-09 100000 42000"],
        ),
    ];
    for (book, sheet, text, expected) in cases {
        let (run, records) = read(book, sheet, text);
        assert_eq!(records, expected, "{book} {sheet}: {}{}", run.stdout, run.stderr);
        run.exits(0);
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn what_cannot_be_read_has_its_cause_named() {
    assert_eq!(
        read("errors", "", "{_DIV_0_}").0.exits(1).findings(&["cell", "value"]).join(", "),
        "Feuil1!A2 #NAME?, Feuil1!A3 #VALUE!, Feuil1!A4 #NULL!, Feuil1!A5 #REF!, Feuil1!A6 #NUM!, Feuil1!A7 #N/A"
    );
    for (book, sheet, cause) in [
        ("issues", "", "several sheets have cells"),
        ("vat-suppliers-annex", "", "\"Anexo de Fornecedores\""),
        ("any_sheets", "Hidden", "sheet \"Hidden\" is empty"),
        ("any_sheets", "Chart", "there is no sheet \"Chart\""),
    ] {
        let stderr = read(book, sheet, "{position()}").0.exits(2).stderr;
        assert!(stderr.contains(cause), "{stderr}");
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn both_date_systems_give_the_same_loans() {
    let work = Work::copy_of(&shared("cases/05-excel-dates-big-numbers"));
    let fields = ["account", "opened", "branch", "amount"].map(|name| format!("<{name}>{{{name}}}</{name}>")).concat();
    work.write("t.xml", format!("<loans xmlns:g=\"urn:xmlgate\"><loan g:each=\"$loans\">{fields}</loan></loans>"));
    work.write("f.yaml", "sources: {loans: {sheet: Loans}}\ntemplate: t.xml\nxsd: schema.xsd\nvalid: out.xml\n");
    let dense = |name| work.read(name).split_whitespace().collect::<String>();
    for book in ["book-1900.xlsx", "book-1904.xlsx"] {
        let run = work.run(&format!("run f.yaml --source loans={book} --format json")).exits(1);
        assert_eq!(run.findings(&["cell", "field"]), ["Loans!A4 account", "Loans!B5 opened"]);
        assert_eq!(dense("out.xml"), dense("expected.xml"));
    }
    work.run("check wrong-raw-cells.xml --xsd schema.xsd").exits(1);
}

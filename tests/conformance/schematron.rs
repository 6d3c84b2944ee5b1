//! The official EN 16931 rules for UBL, as they are published: on their own test suite, and on the UBL sample.

use std::collections::HashSet;
use std::fs;

use crate::shared;
use crate::work::{Work, project};

/// The flat form, and the source form with its includes and abstract patterns.
const FORMS: [&str; 2] = ["preprocessed/EN16931-UBL-validation-preprocessed.sch", "EN16931-UBL-validation.sch"];

fn rules(form: &str) -> String {
    format!("--rules '{}'", shared(&format!("corpus/en16931-ubl/schematron/{form}")).display())
}

/// The document in the test with this number, of a file of unit tests. Each declares the namespaces that it uses.
fn document(file: &str, number: usize) -> String {
    let text = fs::read_to_string(shared(&format!("corpus/en16931-ubl/{file}"))).unwrap();
    let tests = roxmltree::Document::parse(&text).unwrap();
    let test = tests.root_element().children().filter(|child| child.has_tag_name("test")).nth(number - 1).unwrap();
    text[test.children().find(|child| child.is_element() && !child.has_tag_name("assert")).unwrap().range()].to_owned()
}

/// Writes the document of each case into `cases/`, and returns the cells of its row in the table of expected results.
fn write_unit_cases(work: &Work) -> Vec<Vec<String>> {
    let table = fs::read_to_string(shared("corpus/en16931-ubl/unit-expected.tsv")).unwrap();
    let cases: Vec<Vec<String>> =
        table.lines().skip(1).map(|line| line.split('\t').map(str::to_owned).collect()).collect();
    assert_eq!(cases.len(), 506);
    for (index, case) in cases.iter().enumerate() {
        work.write(&format!("cases/{index}.xml"), document(&case[0], case[1].parse().unwrap()));
    }
    cases
}

#[test]
#[ignore = "reads ../shared/corpus, and needs Java and Saxon-HE"]
fn the_compiled_rules_give_the_findings_of_their_source() {
    let work = Work::copy_of(&shared("corpus/en16931-ubl/examples"));
    write_unit_cases(&work);
    work.write("foreign.xml", "<foo/>");
    let compiled = format!("--rules '{}'", shared("corpus/en16931-ubl/xslt/EN16931-UBL-validation.xslt").display());
    let [of_source, of_compiled] = [rules(FORMS[1]), compiled].map(|rules| {
        let run = work.run(&format!("check . {rules} --format json")).exits(1);
        assert_eq!(run.counts().len(), 506 + 18 + 1);
        let mut found = run.findings(&["file", "rule", "severity", "line", "column", "path", "message"]);
        let foreign = found.pop().unwrap();
        assert!(foreign.starts_with("foreign.xml rules error"), "{foreign}");
        found
    });
    assert!(
        of_source.len() > 5000 && of_source.len() == of_compiled.len(),
        "{} {}",
        of_source.len(),
        of_compiled.len()
    );
    for (of_source, of_compiled) in of_source.iter().zip(&of_compiled) {
        assert_eq!(of_source, of_compiled);
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn every_unit_case_holds_with_both_forms_of_the_rules() {
    let work = Work::new();
    let cases = write_unit_cases(&work);
    for form in FORMS {
        let run = work.run(&format!("check cases {} --format json", rules(form))).exits(1);
        let fired: HashSet<String> = run.findings(&["file", "rule", "severity"]).into_iter().collect();
        let is_unchecked = |finding: &&String| finding.contains(" xml ") || finding.contains("cannot work out");
        assert_eq!(run.findings(&["file", "rule", "message"]).iter().find(is_unchecked), None);
        let mut wrong = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            for (ids, expected) in case[2..].iter().zip([[false, false], [true, false], [false, true]]) {
                let found = |id| {
                    ["error", "warning"].map(|as_what| fired.contains(&format!("cases/{index}.xml {id} {as_what}")))
                };
                let ids = ids.split([' ', ',']).filter(|id| !id.is_empty() && found(*id) != expected);
                wrong.extend(ids.map(|id| format!("{id} in test {} of {}", case[1], case[0])));
            }
        }
        assert!(wrong.is_empty(), "with {form}: {wrong:#?}");
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_examples_fire_nothing() {
    let work = Work::copy_of(&shared("corpus/en16931-ubl/examples"));
    for form in FORMS {
        let run = work.run(&format!("check * {} --format json", rules(form))).exits(0);
        assert_eq!(run.counts(), [[1, 1, 0, 0]; 18]);
        assert_eq!(run.findings(&["file", "rule"]), [""; 0]);
    }
}

fn official_checks() -> String {
    format!("--xsd '{}' {}", shared("corpus/ubl-2.1/maindoc/UBL-Invoice-2.1.xsd").display(), rules(FORMS[1]))
}

fn run_sample() -> String {
    format!("run '{}' --out-dir . --format json", project("samples/ubl-invoice/flow.yaml").display())
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_sample_writes_invoices_that_pass_the_official_schema_and_rules() {
    let work = Work::new();
    work.run(&run_sample()).exits(0);
    let run = work.run(&format!("check out/*.xml {} --format json", official_checks())).exits(0);
    assert_eq!(run.counts(), [[1, 1, 0, 0]; 3]);
    assert_eq!(run.findings(&["file", "rule"]), [""; 0]);
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn in_a_run_the_official_rules_name_the_source_cell() {
    let work = Work::new();
    let lines = fs::read_to_string(project("samples/ubl-invoice/lines.csv")).unwrap();
    work.write("lines.csv", lines.replace("2.25,HUR,46.50", "2.25,hours,-46.50"));
    let run = work.run(&format!("{} --source lines=lines.csv {}", run_sample(), official_checks())).exits(0);
    assert_eq!(
        run.findings(&["rule", "file", "line", "field"]),
        ["BR-CL-23 lines.csv 8 unit", "BR-27 lines.csv 8 price"]
    );
    assert_eq!(run.counts(), [[4, 3, 1, 0], [8, 7, 1, 0]]);
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn the_peppol_sample_passes_the_official_schema_and_rules_and_holds_its_pdf() {
    let work = Work::new();
    let flow = project("samples/peppol/flow.yaml");
    work.run(&format!("run '{}' --out-dir .", flow.display())).exits(0);
    let run = work.run(&format!("check out/*.xml {} --format json", official_checks())).exits(0);
    assert_eq!(run.counts(), [[1, 1, 0, 0]; 2]);
    assert_eq!(run.findings(&["file", "rule"]), [""; 0]);

    let xsd = shared("corpus/ubl-2.1/maindoc/UBL-Invoice-2.1.xsd");
    work.shell(&format!("xmllint --noout --schema '{}' out/*.xml", xsd.display())).exits(0);
    for invoice in ["2026-0201", "2026-0202"] {
        let attached = format!("xmllint --xpath 'string(//*[@mimeCode])' out/{invoice}.xml | base64 -d");
        let pdf = project(&format!("samples/peppol/pdfs/{invoice}.pdf"));
        work.shell(&format!("{attached} | cmp - '{}'", pdf.display())).exits(0);
    }
}

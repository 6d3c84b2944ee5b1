//! The Portuguese SAF-T schema, which is XSD 1.1, runs with its assertions.

use std::fs;

use crate::shared;
use crate::work::Work;

#[test]
#[ignore = "reads ../shared/corpus"]
fn only_the_official_schema_wants_a_reason_for_a_tax_of_zero() {
    let (folder, work) = (shared("corpus/saft-pt"), Work::new());
    let example = fs::read(folder.join("examples/saft_idemo599999999.xml")).unwrap();
    // The file is not UTF-8, so it is changed as bytes.
    let find = |tag: &str, from: usize| from + memchr::memmem::find(&example[from..], tag.as_bytes()).unwrap();
    let start = find("<TaxPercentage>", find("<SalesInvoices>", 0));
    work.write("in.xml", [&example[..start], b"<TaxPercentage>0", &example[find("</", start)..]].concat());
    let check =
        |schema: &str| work.run(&format!("check in.xml --format json --xsd '{}'", folder.join(schema).display()));

    check("SAFTPT_1_04_01_NO_ASSERT_NO_ALL.xsd").exits(0);
    let findings = check("SAFTPT_1_04_01.xsd").exits(1).findings(&["message"]);
    let expected = "Line fails the assertion if (not(ns:Tax/ns:TaxPercentage) or ";
    assert!(matches!(&findings[..], [only] if only.starts_with(expected)), "{findings:?}");
}

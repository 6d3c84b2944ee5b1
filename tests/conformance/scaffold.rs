//! `init` on public schemas, and `infer` on public documents.

use std::path::PathBuf;

use crate::shared;
use crate::work::Work;

fn corpus(path: &str) -> String {
    shared("corpus").join(path).display().to_string()
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn init_on_the_sitemap_schema_runs_unedited() {
    let (work, xsd) = (Work::new(), corpus("sitemap/sitemap.xsd"));
    work.write(
        "pages.csv",
        "Priority,Loc,Last Mod\n0.8,https://example.org/?a&b,2026-03-01\n,https://example.org/c,\n",
    );
    work.run(&format!("init --xsd {xsd} --from pages.csv site")).exits(0);
    assert_eq!(work.run("run site/flow.yaml --format json").exits(0).counts(), [[2, 2, 0, 0]]);
    work.shell(&format!("xmllint --noout --schema {xsd} site/out/urlset.xml")).exits(0);
    assert!(work.read("site/out/urlset.xml").contains("<lastmod>2026-03-01</lastmod>\n    <priority>0.8</priority>"));
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn init_on_large_schemas_gives_a_short_template_that_loads() {
    for xsd in [
        "pain.001.001.03/pain.001.001.03.xsd",
        "pain.001.001.09/pain.001.001.09.xsd",
        "camt.053/camt.053.001.08.xsd",
        "ubl-2.1/maindoc/UBL-Invoice-2.1.xsd",
        "saft-pt/SAFTPT_1_04_01_NO_ASSERT_NO_ALL.xsd",
        "gpx/gpx11.xsd",
    ] {
        let work = Work::new();
        work.run(&format!("init --xsd {} .", corpus(xsd))).exits(0);
        let lines = work.read("template.xml").lines().count();
        assert!((10..250).contains(&lines), "{xsd}: {lines} lines");
        // The tables are empty, which fails the data and not the run.
        work.run("run flow.yaml").exits(1);
    }
}

/// Where `init` says that the rows and the columns go.
fn places(work: &Work, arguments: &str) -> Vec<String> {
    let printed = work.run(&format!("init {arguments}")).exits(0).stdout;
    let places = printed.lines().filter(|line| line.contains(" goes to /") || line.contains(" becomes one /"));
    places.map(|line| line[line.find('/').unwrap()..].to_owned()).collect()
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn init_on_the_official_sepa_schema_places_all_but_a_bare_iban() {
    let (work, xsd) = (Work::new(), corpus("pain.001.001.09/pain.001.001.09.xsd"));
    work.write(
        "pay.csv",
        "End to end id,Amount,Currency,Payee name,IBAN,Payee BIC\n\
         E1,10.00,EUR,Anna Berg,DE36999900000000002001,TESTDEFF\nE2,5.00,EUR,Olaf Lund,NL87TEST0000002005,TESTNL2A\n",
    );
    let row = "/Document/CstmrCdtTrfInitn/PmtInf/CdtTrfTxInf";
    let ends =
        ["", "/PmtId/EndToEndId", "/Amt/InstdAmt", "/Amt/InstdAmt/@Ccy", "/Cdtr/Nm", "/CdtrAgt/FinInstnId/BICFI"];
    let mut expected = ends.map(|end| format!("{row}{end}")).to_vec();
    assert_eq!(places(&work, &format!("--xsd {xsd} --from pay.csv open")), expected);
    expected.insert(5, format!("{row}/CdtrAcct/Id/IBAN"));
    assert_eq!(places(&work, &format!("--xsd {xsd} --from pay.csv --map pay/IBAN=CdtrAcct/Id/IBAN decided")), expected);
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn init_on_saft_keeps_customers_and_invoices_apart() {
    let (work, xsd) = (Work::new(), corpus("saft-pt/SAFTPT_1_04_01.xsd"));
    work.write("customers.csv", "customer_id,name\nC1,Korn und Saat\nC2,Lund Marine\n");
    work.write("invoices.csv", "invoice_no,customer_id\nFT A/1,C1\nFT A/2,C1\nFT A/3,C2\n");
    let customer = ["", "/CustomerID", "/CompanyName"].map(|end| format!("/AuditFile/MasterFiles/Customer{end}"));
    let invoice =
        ["", "/InvoiceNo", "/CustomerID"].map(|end| format!("/AuditFile/SourceDocuments/SalesInvoices/Invoice{end}"));
    let both = places(&work, &format!("--xsd {xsd} --from customers.csv --from invoices.csv both"));
    assert_eq!(both, [customer.clone(), invoice].concat());
    assert_eq!(places(&work, &format!("--xsd {xsd} --from customers.csv alone")), customer);
}

/// The well-formed documents outside the W3C suite.
fn instances() -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(shared("corpus")).sort_by_file_name().into_iter();
    let files = entries.filter_entry(|entry| entry.file_name() != "w3c-xsd").map(|entry| entry.unwrap().into_path());
    let is_xml = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ["xml", "gpx"].iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let is_well_formed = |path: &PathBuf| {
        let output = std::process::Command::new("xmllint").args(["--noout", "--nonet"]).arg(path).output().unwrap();
        output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("namespace error")
    };
    files.filter(is_xml).filter(is_well_formed).collect()
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn every_instance_passes_the_xsd_inferred_from_it() {
    let (work, instances) = (Work::new(), instances());
    assert!(instances.len() > 200, "only {} documents", instances.len());
    let failure = |path: &PathBuf| {
        let file = format!("'{}'", path.display());
        let passes = |xsd: &str| format!("xmllint --noout --nonet --schema {xsd} {file}");
        let (one, many) = (passes("one.xsd"), passes("many.xsd"));
        let run = work
            .shell(&format!("xmlgate infer {file} > one.xsd && {one} && xmlgate infer {file} -o many.xsd && {many}"));
        (run.code != 0).then(|| format!("{file}: {}", run.stderr))
    };
    let failures: Vec<String> = instances.iter().filter_map(failure).collect();
    println!("{} of {} documents pass", instances.len() - failures.len(), instances.len());
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

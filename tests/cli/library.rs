//! A `Checker` gives what the command gives, for files and bytes and from any thread.

use std::io::Write;

use xmlgate::{Checker, Error, Options, Outcome, ReportFormat};

use crate::work::{Work, project};

fn options() -> Options {
    let mut options = Options::default();
    options.xsd = vec![project("schemas/orders.xsd")];
    options.rules = vec![project("rules/orders.yaml")];
    options
}

fn json(outcome: &Outcome) -> serde_json::Value {
    let mut bytes = Vec::new();
    ReportFormat::Json.write(outcome, &mut bytes).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
fn each_document_gets_the_report_of_the_command_whatever_other_threads_check() {
    let batch = std::fs::read_to_string(project("samples/order-gate/batch.xml")).unwrap();
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzipped.write_all(batch.as_bytes()).unwrap();
    let gzipped = gzipped.finish().unwrap();
    let documents: [(&str, Vec<u8>); 7] = [
        ("batch.xml", batch.clone().into()),
        ("cut.xml", batch[..batch.len() / 2].into()),
        ("other.xml", b"<Invoice/>".into()),
        ("empty.xml", Vec::new()),
        ("packed.xml", gzipped.clone()),
        ("damaged.xml", gzipped[..gzipped.len() / 2].into()),
        (
            "wide.xml",
            format!("\u{FEFF}{}", batch.replace("UTF-8", "UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
    ];
    let (work, options) = (Work::new(), options());
    let checker = Checker::new(&options).unwrap();
    std::thread::scope(|scope| {
        for (name, bytes) in &documents {
            work.write(name, bytes);
            let flags = format!("--xsd {} --rules {}", options.xsd[0].display(), options.rules[0].display());
            let expected = work.run(&format!("check {name} {flags} --format json")).exits(1).json();
            let checker = &checker;
            scope.spawn(move || {
                for _ in 0..20 {
                    assert_eq!(json(&checker.check_bytes(name, bytes).unwrap()), expected, "{name}");
                }
            });
        }
    });
}

#[test]
fn a_missing_file_and_an_option_without_effect_are_errors() {
    let mut options = options();
    assert!(matches!(Checker::new(&options).unwrap().check_file("no-such.xml"), Err(Error::Read { .. })));
    options.valid = Some("valid.xml".into());
    let refusal = Checker::new(&options).unwrap_err().to_string();
    assert_eq!(refusal, "a Checker has no use for the option valid; leave it out, or run a Flow");
}

#[test]
fn a_redacting_checker_keeps_values_out_of_its_findings() {
    let (mut options, file) = (options(), project("samples/order-gate/batch.xml"));
    let plain = Checker::new(&options).unwrap().check_file(&file).unwrap();
    options.redact = true;
    let redacted = Checker::new(&options).unwrap().check_file(&file).unwrap();
    assert_eq!((&redacted.inputs, redacted.findings.len()), (&plain.inputs, plain.findings.len()));
    assert!(plain.findings[0].value.is_some() && redacted.findings.iter().all(|finding| finding.value.is_none()));
}

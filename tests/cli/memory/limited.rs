//! Runs under the system's limits on memory. Each job has more data than its cap, and is also run with too high a
//! `--memory`, to show that the cap is felt.

use std::fmt::Write;

use super::job;
use crate::work::{Run, Work, files_in};

const REFUSAL: &str =
    "error: the system gives this run no more memory; allow it more, or set a lower --memory or fewer --jobs\n";

fn capped(work: &Work, arguments: &str) -> Run {
    work.shell(&format!("ulimit -c 0; ulimit -d 40000; ulimit -v 4000000; xmlgate {arguments} || exit $?"))
}

/// Gives the summary of the run that spills. It must write what a run without limits does.
fn spills(work: &Work, arguments: &str) -> String {
    let free = work.run(&format!("{arguments} --memory 4GB --out-dir out")).exits(1);
    let outputs = files_in(&work.path("out"));
    let refused = capped(work, &format!("{arguments} --memory 4GB --out-dir out")).exits(2);
    assert!(refused.stderr.contains(REFUSAL), "{}", refused.stderr);
    assert!(files_in(&work.path("out")) == outputs);

    std::fs::remove_dir_all(work.path("out")).unwrap();
    let spilled = capped(work, &format!("{arguments} --memory 16MB --jobs 8 --out-dir out")).exits(1);
    assert_eq!(spilled.stdout, free.stdout);
    assert!(!outputs.is_empty() && files_in(&work.path("out")) == outputs);
    spilled.stdout.replace(' ', "")
}

/// 4,000 bytes that have little in common with those of another number.
fn long_text(number: usize) -> String {
    format!("{number:05}").repeat(800)
}

#[test]
fn a_table_that_is_larger_than_the_memory_goes_through() {
    assert!(spills(&job(10_000), "run flow.yaml").contains("|orders.csv|6000|4800|1200|0|"));
}

#[test]
fn computed_columns_findings_and_rejects_spill_when_every_row_has_a_fault() {
    let work = Work::new();
    let flow = r#"
sources:
  rows: {file: rows.csv, columns: {long: {value: "concat(text, text, text, text, text, text, text, text)"}}}
template: <Rows xmlns:g="urn:xmlgate"><Row g:each="$rows">{long}</Row></Rows>
rules: rules.yaml
output: {valid: valid.xml, rejects: rejects.csv}
"#;
    let rows: String = (0..10_000).map(|number| format!("{}\n", &long_text(number)[..500])).collect();
    work.write("flow.yaml", flow).write("rows.csv", format!("text\n{rows}"));
    work.write("rules.yaml", "rules: [{field: ., length: {max: 5}}]");
    assert!(spills(&work, "run flow.yaml").contains("|rows.csv|10000|0|10000|0|"));
}

#[test]
fn the_rejected_records_of_a_check_spill() {
    let (work, mut xml) = (Work::new(), "<Rows>\n".to_owned());
    for number in 0..9000 {
        writeln!(xml, "<Row id='{number}'><Text>{}</Text></Row>", long_text(number)).unwrap();
    }
    // With under half of its records rejected, a file is read again only where those are.
    xml.push_str(&"<Row id='-1'><Text/></Row>\n".repeat(10_000));
    work.write("in.xml", xml + "</Rows>")
        .write("rules.yaml", "{record: Row, rules: [{field: '@id', range: {max: -1}}]}");
    for name in ["rejects.xml", "rejects.csv"] {
        let summary = spills(&work, &format!("check in.xml --rules rules.yaml --rejects {name}"));
        assert!(summary.contains("|in.xml|19000|10000|9000|0|"), "{summary}");
        std::fs::remove_dir_all(work.path("out")).unwrap();
    }
}

#[test]
fn under_any_limit_on_addresses_a_run_passes_or_exits_2() {
    let work = job(10_000);
    let limited = |kilobytes: u32| {
        let arguments = format!("run flow.yaml --memory 32MB --max-rejects 50% --out-dir {kilobytes}");
        work.shell(&format!("ulimit -c 0; ulimit -v {kilobytes}; xmlgate {arguments} || exit $?"))
    };
    // A note would say that it could not spill.
    assert!(!limited(8_000_000).exits(0).stdout.contains("memory"));
    for kilobytes in [200_000, 250_000, 400_000] {
        let (run, folder) = (limited(kilobytes), work.path(&kilobytes.to_string()));
        if run.code == 0 {
            for name in ["valid-1.xml", "valid-2.xml", "orders.csv", "lines.csv"] {
                assert!(work.read(&format!("{kilobytes}/{name}")) == work.read(&format!("8000000/{name}")));
            }
        } else {
            assert!(run.exits(2).stderr.contains(REFUSAL));
            assert!(!folder.join("valid-1.xml").exists());
        }
    }
}

#[test]
fn attachments_are_held_one_at_a_time() {
    const FILES: usize = 40;
    const BYTES: usize = 900_000;
    let work = Work::new();
    let mut rows = "id,pdf\n".to_owned();
    for id in 0..FILES {
        work.write(&format!("{id}.pdf"), vec![id as u8; BYTES]);
        writeln!(rows, "{id},{id}.pdf").unwrap();
    }
    work.write("rows.csv", rows)
        .write("rules.yaml", "rules: [{context: /Doc, assert: 'count(//Line[. = //Line]) = 1'}]");
    let shapes = [
        ("all.xml", r#"<Docs G><Doc g:each="$rows">{file-base64(pdf)}</Doc></Docs>"#, ""),
        ("{id}.xml", r#"<Doc G g:each="$rows">{file-base64(pdf)}</Doc>"#, ""),
        // Here each file lies outside the record, and the rule needs the whole document.
        (
            "{id}.xml",
            r#"<Doc G g:each="$rows"><File>{file-base64(pdf)}</File><Line g:each="1" g:record="true">1</Line></Doc>"#,
            "--rules rules.yaml",
        ),
    ];
    for (valid, template, flags) in shapes {
        let template = template.replace(" G", r#" xmlns:g="urn:xmlgate""#);
        work.write("flow.yaml", format!("sources: {{rows: rows.csv}}\nvalid: 'out/{valid}'\ntemplate: {template}"));
        capped(&work, &format!("run flow.yaml {flags}")).exits(0);
        let written: usize = files_in(&work.path("out")).values().map(Vec::len).sum();
        assert_eq!(written / (BYTES / 3 * 4), FILES, "{template}");
        std::fs::remove_dir_all(work.path("out")).unwrap();
    }

    let template = r#"<Docs xmlns:g="urn:xmlgate"><Doc g:each="$rows">{file-base64(pdf)}</Doc></Docs>"#;
    work.write("flow.yaml", format!("sources: {{rows: rows.csv}}\noutput: {{append: true}}\ntemplate: {template}"));
    capped(work.write("docs.xml", "<Docs/>"), "run flow.yaml --valid docs.xml").exits(0);
    assert_eq!(work.read("docs.xml").len() / (BYTES / 3 * 4), FILES);
}

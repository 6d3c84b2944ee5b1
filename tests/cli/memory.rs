//! `--memory`: past it, tables, findings and rejects go to temporary files, and the run writes the same bytes.
//!
//! Memory is measured with `ulimit -d`, which on Linux caps ordinary memory and leaves mapped files alone.

#[cfg(target_os = "linux")]
mod limited;
#[cfg(target_os = "linux")]
mod streams;

use std::fmt::Write;

use crate::work::{Work, files_in};

const FLOW: &str = r#"
sources:
  orders: orders.csv
  lines: {file: lines.csv, parent: orders, key: id}
template: |
  <Batch xmlns:g="urn:xmlgate" total="{sum($lines/price)}">
    <Town g:each="$orders" g:group-by="town" g:sort-by="town descending" name="{town}" orders="{count($orders)}">
      <Order g:each="$orders" g:sort-by="weight" g:record="true" id="{id}" weight="{weight}">
        <Line g:each="$lines">{price}</Line>
      </Order>
    </Town>
  </Batch>
rules: rules.yaml
output: {valid: "valid-{$part}.xml", split: 2500, rejects: "{$source}.csv", report: report.json}
"#;
const ORDERS: usize = 6000;

/// Each order has `padding` bytes that the template leaves out. One in five is rejected.
fn job(padding: usize) -> Work {
    let (work, mut random, padding) = (Work::new(), fastrand::Rng::with_seed(8), "x".repeat(padding));
    let (mut orders, mut lines) = ("id,town,weight,padding\n".to_owned(), "id,price\n".to_owned());
    for id in 0..ORDERS {
        let weight = if id % 5 == 0 { -1 } else { random.i32(0..1000) };
        let padding = if weight < 0 { "" } else { &padding };
        writeln!(orders, "O{id},town {},{weight},{padding}", random.u8(..40)).unwrap();
        (0..2).for_each(|_| writeln!(lines, "O{},{}.50", random.usize(..ORDERS), random.u16(..)).unwrap());
    }
    work.write("flow.yaml", FLOW).write("orders.csv", orders).write("lines.csv", lines);
    work.write("rules.yaml", "rules:\n- {field: '@weight', range: {min: 0}}\n- {field: '@id', unique: true}");
    work
}

#[test]
fn what_is_spilled_gives_the_same_bytes() {
    let work = job(1000);
    let outputs = |folder: &str, flags: &str| {
        let run = work.run(&format!("run flow.yaml --format json --out-dir out {flags}")).exits(1);
        assert_eq!(run.counts()[0], [6000, 4800, 1200, 0]);
        // The report names the outputs, so each run writes to the same folder.
        work.shell(&format!("mv out {folder}")).exits(0);
        files_in(&work.path(folder))
    };
    let in_memory = outputs("memory", "");
    assert_eq!(in_memory.len(), 5);
    assert!(outputs("one", "--memory 16MB --jobs 1") == in_memory);
    assert!(outputs("three", "--memory 16MiB --jobs 3") == in_memory);
}

#[test]
fn without_a_temporary_folder_the_run_stays_in_memory_and_says_so() {
    let work = job(1000);
    let remarks = |flags: &str| {
        let run = work.shell(&format!("TMPDIR=absent xmlgate run flow.yaml --out-dir out {flags}")).exits(1);
        run.stdout.lines().filter(|line| line.contains("memory")).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_eq!(remarks(""), [""; 0]);
    let expected = "note: memory went past its limit, since absent takes no temporary file (No such file or directory (os \
                    error 2)); set TMPDIR to a folder on a disk with room";
    assert_eq!(remarks("--memory 16MB"), [expected]);
}

#[test]
fn a_limit_needs_a_unit() {
    let work = job(0);
    work.write("flow.yaml", format!("{FLOW}memory: 512\n"));
    let advice = "\"512\" is no limit on memory; write at least 16MB, with a unit, such as 256MiB or 2GB";
    assert!(work.run("run flow.yaml").exits(2).stderr.contains(advice));
    assert!(work.run("check a.xml --memory 512").exits(2).stderr.contains(advice));
}

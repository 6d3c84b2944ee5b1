//! Runs every folder of `samples`, and compares all that it prints and writes with `tests/samples/NAME`.
//!
//! `BLESS=1` rewrites those folders, as [`crate::snapshot`] describes.

use std::fs;

use crate::snapshot;
use crate::work::{Work, files_in, project};

/// What the samples and the docs' examples read, without the outputs of earlier runs.
pub fn project_copy() -> Work {
    let work = Work::new();
    for folder in ["samples", "schemas", "rules"] {
        for (name, content) in
            files_in(&project(folder)).iter().filter(|(name, _)| !name.contains("/out/") && !name.ends_with("sent.db"))
        {
            work.write(&format!("{folder}/{name}"), content);
        }
    }
    work
}

#[test]
fn every_sample_runs_and_is_listed() {
    let listing = fs::read_to_string(project("samples/README.md")).unwrap();
    let entries = fs::read_dir(project("samples")).unwrap().map(Result::unwrap);
    let samples: Vec<_> = entries.filter(|entry| entry.path().is_dir()).collect();
    assert!(!samples.is_empty());
    let mut failures = Vec::new();
    for sample in samples {
        let name = sample.file_name().into_string().unwrap();
        let command = if sample.path().join("flow.yaml").exists() { "run flow.yaml" } else { "check" };
        let script = format!("cd samples/{name} && xmlgate {command} --now 2027-03-01T09:30:00Z");
        failures.extend(snapshot::differences(&project_copy(), &script, &project("tests/samples").join(&name)));
        let row = listing.lines().find(|row| row.starts_with(&format!("| [{name}]")));
        let cells: Vec<_> =
            row.unwrap_or_else(|| panic!("samples/README.md does not list {name}")).split('|').collect();
        project_copy().shell(cells[3].trim().trim_matches('`')).exits(cells[4].trim().parse().unwrap());
    }
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n\n"));
}

#[test]
fn every_example_runs_alone_and_writes_what_its_sample_does() {
    let listing = Work::new().run("init --example").exits(0).stdout;
    let names: Vec<&str> =
        listing.lines().filter_map(|line| line.split(' ').next()).filter(|&word| word != "next:").collect();
    let folders = fs::read_dir(project("samples")).unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
    assert_eq!(names.len(), folders.count());
    for name in names {
        let (work, expected) = (Work::new(), files_in(&project("tests/samples").join(name)));
        let printed = work.run(&format!("init --example {name} 'my job'")).exits(0).stdout;
        let command = printed.lines().last().unwrap().strip_prefix("next: ").unwrap();
        let code = expected.get("exit_code").map_or(0, |code| String::from_utf8_lossy(code).trim().parse().unwrap());
        work.shell(&format!("{command} --now 2027-03-01T09:30:00Z")).exits(code);
        let written = files_in(&work.path("my job"));
        for (file, content) in expected.iter().filter(|(file, _)| file.ends_with(".xml") && !file.contains("rejects")) {
            let file = file.strip_prefix(&format!("samples/{name}/")).unwrap();
            assert!(written.get(file) == Some(content), "{name}: {file}");
        }
    }
}

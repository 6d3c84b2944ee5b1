//! Runs that are killed, interrupted, out of disk space or in each other's way leave whole outputs.

use std::fs;
use std::process::{Child, Command, Stdio};

use crate::work::{Files, Work, files_in};

const ROWS: usize = 6000;

/// A flow that writes six parts, rejects and a report, all of which show the `batch` parameter.
fn job() -> Work {
    let work = Work::new();
    let rows: String = (0..ROWS).map(|id| format!("{id},{}\n", if id % 50 == 0 { "x" } else { "1" })).collect();
    work.write("rows.csv", format!("id,n\n{rows}"));
    work.write("rules.yaml", "rules:\n- {field: n, type: integer, message: 'bad in {$batch}'}");
    work.write(
        "flow.yaml",
        "params: {batch: old}\nsources: {rows: rows.csv}\nrules: rules.yaml\nmax-rejects: 5%\n\
         template: <r xmlns:g='urn:xmlgate'><e g:each='$rows' id='{id}' batch='{$batch}'><n>{n}</n></e></r>\n\
         output:\n  valid: out/{$part}.xml\n  split: 1000\n  rejects: out/rejects.csv\n  report: [out/report.json]\n",
    );
    work
}

/// As they are when they replace those of an earlier run, which the report tells.
fn outputs_of(work: &Work, batch: &str) -> Files {
    if !work.path("out").exists() {
        work.run("run flow.yaml").exits(0);
    }
    work.run(&format!("run flow.yaml --set batch={batch}")).exits(0);
    files_in(&work.path("out"))
}

fn entries(work: &Work) -> usize {
    fs::read_dir(work.path("out")).unwrap().count()
}

fn start(work: &Work, batch: &str) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_xmlgate"));
    command.args(["run", "flow.yaml", "--set", &format!("batch={batch}")]).current_dir(work.path(""));
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Sends a signal once the run has staged so many files, or at once for none. Gives whether it was still running.
fn stop(work: &Work, signal: rustix::process::Signal, staged: usize) -> bool {
    let count = || walkdir::WalkDir::new(work.path("out")).into_iter().count();
    let (before, mut child) = (count(), start(work, "new"));
    while count() < before + staged {
        if child.try_wait().unwrap().is_some() {
            return false;
        }
        std::thread::yield_now();
    }
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).unwrap();
    !child.wait().unwrap().success()
}

#[test]
fn an_interrupt_leaves_all_the_old_outputs_or_all_the_new_and_nothing_else() {
    use rustix::process::Signal;
    let work = job();
    let (new, old) = (outputs_of(&work, "new"), outputs_of(&work, "old"));
    let mut stopped = 0;
    for (staged, signal) in [(0, Signal::INT), (1, Signal::INT), (3, Signal::TERM), (5, Signal::INT), (8, Signal::INT)]
    {
        stopped += usize::from(stop(&work, signal, staged));
        let left = files_in(&work.path("out"));
        assert!(left == old || left == new, "{signal:?} after {staged} files left {:?}", left.keys());
        assert_eq!(entries(&work), old.len());
        if left == new {
            outputs_of(&work, "old");
        }
    }
    assert!(stopped > 0);
}

#[test]
fn a_kill_leaves_each_output_whole_and_the_next_run_sweeps_up() {
    let work = job();
    let (new, old) = (outputs_of(&work, "new"), outputs_of(&work, "old"));
    for staged in [1, 4, 8] {
        stop(&work, rustix::process::Signal::KILL, staged);
        let left = files_in(&work.path("out"));
        assert!(old.iter().all(|(name, content)| [content, &new[name]].contains(&&left[name])), "after {staged} files");
        assert!(outputs_of(&work, "old") == old && entries(&work) == old.len());
    }
}

#[test]
fn a_write_that_fails_changes_nothing() {
    let work = job();
    let old = outputs_of(&work, "old");
    // With parts of ten rows, the first file to outgrow the limit comes after all of them.
    for (split, blocks) in [("1000", 0), ("1000", 40), ("10", 1000)] {
        work.write("other.yaml", work.read("flow.yaml").replace("1000", split).replace("5%", "100%"));
        work.write("more.yaml", "rules:\n- {field: '@id', range: {max: 30}}");
        let rules = if split == "10" { "--rules more.yaml" } else { "" };
        let run = work.shell(&format!("ulimit -f {blocks}; xmlgate run other.yaml --set batch=new {rules}")).exits(2);
        assert!(run.stderr.starts_with("error: cannot write "), "{}", run.stderr);
        assert!(files_in(&work.path("out")) == old && entries(&work) == old.len(), "{}", run.stderr);
    }
}

#[test]
fn runs_on_the_same_outputs_do_not_mix() {
    let (work, batches) = (job(), ["a", "b", "c"]);
    let alone = batches.map(|batch| outputs_of(&work, batch));
    for mut child in batches.map(|batch| start(&work, batch)) {
        assert!(child.wait().unwrap().success());
    }
    assert!(alone.contains(&files_in(&work.path("out"))));
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_verdict() {
    let work = job();
    work.write("in.xml", format!("<r>{}</r>", "<e><n>x</n></e><e><n>1</n></e>".repeat(ROWS)));
    work.write("gate.yaml", "record: /r/e\nrules:\n- {field: n, type: integer}");
    for output in ["--format json", "--valid - --quiet", "--rejects - --quiet"] {
        let command = format!("xmlgate check in.xml --rules gate.yaml --max-rejects 50% {output}");
        let run = work.shell(&format!("({command} 2>errors; echo $? >code) | head -c 1"));
        assert_eq!((run.stdout.len(), work.read("code").trim()), (1, "0"), "{output}");
        assert!(work.read("errors").lines().all(|line| !line.starts_with("error") && !line.contains("panic")));
    }
}

#[test]
fn many_new_folders_get_their_own_documents_and_nothing_else() {
    let work = Work::new();
    let rows = |mark: &str| (0..1200).fold("id,mark\n".to_owned(), |rows, id| format!("{rows}{id},{mark}\n"));
    let template = r#"<R xmlns:g="urn:xmlgate" g:each="$rows" id="{id}">{mark}</R>"#;
    let output = "out/{id mod 3}/{id mod 60}/{id idiv 60}.xml";
    work.write("flow.yaml", format!("sources: {{rows: rows.csv}}\ntemplate: '{template}'\nvalid: '{output}'"));
    for mark in ["first", "second"] {
        work.write("rows.csv", rows(mark)).run("run flow.yaml --jobs 3").exits(0);
        assert_eq!(work.shell("find out ! -type d | wc -l; find . -name '.x*'").stdout.trim(), "1200");
        for id in 0..1200 {
            let expected = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<R id=\"{id}\">{mark}</R>\n");
            assert_eq!(work.read(&format!("out/{}/{}/{}.xml", id % 3, id % 60, id / 60)), expected);
        }
    }
}

//! Runs the examples in the README, `samples/README.md` and every page under `docs/`.
//!
//! Each page gets one work folder, which starts with `samples/`, `schemas/` and `rules/`. Its fenced blocks are taken
//! in order:
//!
//! - A block whose opening fence has a title, as in `yaml title="flow.yaml"`, is written to that file.
//!   A later command must name it, or a file of the page that does.
//! - In a `console` block, each line that starts with `$ ` is run by `sh`; a `\` at its end continues it. The lines
//!   below it are what it must print, on both streams. A line of `...` stands for any number of lines.
//!   `$ echo $?` shows the exit code of the command before.
//! - Any other block fails the test, unless it is in [`RUN_ELSEWHERE`].
//!
//! `BLESS=1` rewrites each output that does not match: read what it wrote. `CASE=text` picks pages by name.

use std::path::Path;
use std::{env, fs};

use crate::gate::{BAD, NUMBERS_XSD, with_files};
use crate::samples::project_copy;
use crate::snapshot::is_blessing;
use crate::work::{Work, files_in, project};

/// The page, the words that a block starts with, and what runs it or why nothing can.
const RUN_ELSEWHERE: &[(&str, &str, &str)] = &[
    ("README.md", "make demo", ".ci/run runs the first two; the third is `cargo install`, which changes the machine"),
    ("docs/architecture.md", "sources ──>", "a diagram"),
    ("docs/ci.md", "steps:", "only GitHub can; gate::the_action_passes_its_inputs_on runs the action's script"),
    ("docs/ci.md", "xmlgate:", "docs::the_gitlab_job_writes_its_artifacts"),
    ("docs/ci.md", "repos:", "docs::the_hooks_that_are_shown_stop_a_bad_file"),
    ("docs/library.md", "use xmlgate::", "the doctests of LibraryPage in src/lib.rs"),
    ("docs/limits.md", "SEEDS=", "make test runs the same tests for fewer rounds"),
    ("docs/queues.md", "sources:", "queue::the_flows_of_the_manual_run"),
    ("docs/queues.md", "input:", "queue::the_flows_of_the_manual_run"),
    ("docs/spark.md", "from pathlib", "make spark, where tests/spark/compare.py makes the same calls"),
    ("docs/speed.md", "", "the benchmarks, which need an optimised build and a quiet machine"),
];

/// The text of the block that starts with these words.
pub fn block(page: &str, start: &str) -> String {
    let text = fs::read_to_string(project(page)).unwrap();
    let mut blocks = text.split("\n```").skip(1).step_by(2).filter_map(|block| Some(block.split_once('\n')?.1));
    blocks.find(|block| block.starts_with(start)).unwrap_or_else(|| panic!("{page} has no {start:?}")).to_owned() + "\n"
}

fn yaml(text: &str) -> serde_yaml::Value {
    serde_yaml::from_str(text).unwrap()
}

#[test]
fn each_block_that_is_run_elsewhere_is_still_there() {
    RUN_ELSEWHERE.iter().for_each(|(page, start, _)| drop(block(page, start)));
}

#[test]
fn the_gitlab_job_writes_its_artifacts() {
    let job = &yaml(&block("docs/ci.md", "xmlgate:"))["xmlgate"];
    let work = with_files(&[("xmlgate.yaml", "{input: a.xml, xsd: n.xsd}"), ("a.xml", BAD)]);
    // The line before it installs the program.
    work.shell(job["script"][1].as_str().unwrap()).exits(1);
    let (paths, reports) = (&job["artifacts"]["paths"], &job["artifacts"]["reports"]);
    for (name, mark) in [(&paths[0], "<html"), (&reports["junit"], "<failure"), (&reports["codequality"], "check_name")]
    {
        assert!(work.read(name.as_str().unwrap()).contains(mark), "{name:?} lacks {mark}");
    }
}

/// Calls each hook as pre-commit does: its entry, its arguments, and the staged names that its pattern matches.
#[test]
fn the_hooks_that_are_shown_stop_a_bad_file() {
    let defined = yaml(&fs::read_to_string(project(".pre-commit-hooks.yaml")).unwrap());
    for shown in yaml(&block("docs/ci.md", "repos:"))["repos"][0]["hooks"].as_sequence().unwrap() {
        let hook = defined.as_sequence().unwrap().iter().find(|hook| hook["id"] == shown["id"]).unwrap();
        let mut words = vec![hook["entry"].as_str().unwrap()];
        words.extend(shown["args"].as_sequence().into_iter().flatten().map(|word| word.as_str().unwrap()));
        if hook["always_run"] != true {
            assert!(regex::Regex::new(shown["files"].as_str().unwrap()).unwrap().is_match("a.gpx"));
            words.push("a.gpx");
        }
        let saved = "{input: '*.gpx', xsd: n.xsd}";
        let work = with_files(&[("xmlgate.yaml", saved), ("schemas/gpx.xsd", NUMBERS_XSD), ("a.gpx", BAD)]);
        assert!(work.shell(&words.join(" ")).exits(1).stdout.starts_with("a.gpx:1:4: error[xsd]"));
    }
}

#[test]
fn every_page_is_in_the_table_of_the_readme() {
    let readme = fs::read_to_string(project("README.md")).unwrap();
    for page in files_in(&project("docs")).into_keys().filter(|name| name.ends_with(".md")) {
        assert!(readme.contains(&format!("](docs/{page}) |")), "README.md does not list {page}");
    }
}

#[test]
fn examples_print_what_the_pages_show() {
    let filter = env::var("CASE").unwrap_or_default();
    let docs = files_in(&project("docs")).into_keys().map(|name| format!("docs/{name}"));
    let pages = docs.chain(["README.md", "samples/README.md"].map(String::from));
    let mut page_run = PageRun::default();
    for page in pages.filter(|page| page.ends_with(".md") && page.contains(&filter)) {
        page_run.page(&page);
    }
    assert!(page_run.commands > 0, "no page with {filter:?} in its name has a command to run");
    assert!(page_run.unrun.is_empty(), "\n{}", page_run.unrun.join("\n"));
    assert!(is_blessing() || page_run.failures.is_empty(), "\n{}", page_run.failures.join("\n"));
}

#[derive(Default)]
struct PageRun {
    commands: usize,
    last_code: i32,
    failures: Vec<String>,
    unrun: Vec<String>,
}

impl PageRun {
    fn page(&mut self, name: &str) {
        let page = &project(name);
        // The names and texts of the files that no command has come to yet.
        let mut waiting: Vec<(&str, String)> = Vec::new();
        let (text, work) = (fs::read_to_string(page).unwrap(), project_copy());
        let (mut lines, mut rewritten) = (text.split_inclusive('\n'), String::new());
        while let Some(line) = lines.next() {
            rewritten.push_str(line);
            let Some(info) = line.strip_prefix("```") else {
                assert!(
                    !line.trim_start().starts_with("```") && !line.starts_with("~~~"),
                    "{name}: {line} is not read"
                );
                continue;
            };
            let mut block: String = lines.by_ref().take_while(|line| line.trim_end() != "```").collect();
            if let Some((_, title)) = info.split_once("title=\"") {
                let title = title.trim_end().trim_end_matches('"');
                work.write(title, &block);
                waiting.push((title, block.clone()));
            } else if info.trim() == "console" {
                block = self.console(page, &work, &block);
                // `xmlgate check` reads its saved checks unasked.
                let mut used = block.replace("$ xmlgate check", "xmlgate.yaml");
                let is_named = |used: &str, file: &str| used.contains(file.rsplit('/').next().unwrap());
                while let Some(at) = waiting.iter().position(|(file, _)| is_named(&used, file)) {
                    used += &waiting.remove(at).1;
                }
            } else if !RUN_ELSEWHERE.iter().any(|&(page, start, _)| page == name && block.starts_with(start)) {
                let advice = "give it a title, make it a console block, or list it in RUN_ELSEWHERE";
                self.unrun.push(format!("{name}: nothing runs this block; {advice}:\n{block}"));
            }
            rewritten.push_str(&block);
            rewritten.push_str("```\n");
        }
        self.unrun.extend(waiting.iter().map(|(file, _)| format!("{name}: no command reads {file}")));
        if is_blessing() && rewritten != text {
            fs::write(page, rewritten).unwrap();
        }
    }

    /// Returns the block as it should be.
    fn console(&mut self, page: &Path, work: &Work, block: &str) -> String {
        let (mut lines, mut rewritten) = (block.lines().peekable(), String::new());
        while let Some(line) = lines.next() {
            let typed = line.strip_prefix("$ ");
            let mut command =
                typed.unwrap_or_else(|| panic!("{}: {line:?} follows no command", page.display())).to_owned();
            while command.ends_with('\\') {
                command = format!("{command}\n{}", lines.next().unwrap());
            }
            let shown: Vec<&str> = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ "))).collect();
            let run = work.shell(&format!("exec 2>&1; (exit {}); {command}", self.last_code));
            let printed: Vec<&str> = run.stdout.lines().collect();
            let is_right = matches(&shown, &printed);
            if !is_right {
                let (page, shown) = (page.display(), shown.join("\n"));
                self.failures.push(format!("{page}: $ {command}\nshows:\n{shown}\nbut prints:\n{}", run.stdout));
            }
            rewritten.push_str(&format!("$ {command}\n"));
            rewritten.extend(if is_right { shown } else { printed }.iter().flat_map(|&line| [line, "\n"]));
            (self.commands, self.last_code) = (self.commands + 1, run.code);
        }
        rewritten
    }
}

fn matches(shown: &[&str], printed: &[&str]) -> bool {
    match shown {
        [] => printed.is_empty(),
        ["...", rest @ ..] => (0..=printed.len()).any(|left_out| matches(rest, &printed[left_out..])),
        [line, rest @ ..] => printed.first() == Some(line) && matches(rest, &printed[1..]),
    }
}

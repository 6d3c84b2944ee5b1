//! Runs the examples in the README, `samples/README.md` and every page under `docs/`.
//!
//! Each page gets one work folder, which starts with `samples/`, `schemas/` and `rules/`. Its fenced blocks are taken
//! in order:
//!
//! - A block whose opening fence has a title, as in `yaml title="flow.yaml"`, is written to that file.
//! - In a `console` block, each line that starts with `$ ` is run by `sh`; a `\` at its end continues it. The lines
//!   below it are what it must print, on both streams. A line of `...` stands for any number of lines.
//!   `$ echo $?` shows the exit code of the command before.
//! - Any other block is not run.
//!
//! `BLESS=1` rewrites each output that does not match: read what it wrote. `CASE=text` picks pages by name.

use std::path::Path;
use std::{env, fs};

use crate::samples::project_copy;
use crate::snapshot::is_blessing;
use crate::work::{Work, files_in, project};

#[test]
fn examples_print_what_the_pages_show() {
    let filter = env::var("CASE").unwrap_or_default();
    let docs = files_in(&project("docs")).into_keys().map(|name| format!("docs/{name}"));
    let pages = docs.chain(["README.md", "samples/README.md"].map(String::from));
    let mut page_run = PageRun::default();
    for page in pages.filter(|page| page.ends_with(".md") && page.contains(&filter)) {
        page_run.page(&project(&page));
    }
    assert!(page_run.commands > 0, "no page with {filter:?} in its name has a command to run");
    assert!(is_blessing() || page_run.failures.is_empty(), "\n{}", page_run.failures.join("\n"));
}

#[derive(Default)]
struct PageRun {
    commands: usize,
    last_code: i32,
    failures: Vec<String>,
}

impl PageRun {
    fn page(&mut self, page: &Path) {
        let (text, work) = (fs::read_to_string(page).unwrap(), project_copy());
        let (mut lines, mut rewritten) = (text.split_inclusive('\n'), String::new());
        while let Some(line) = lines.next() {
            rewritten.push_str(line);
            let Some(info) = line.strip_prefix("```") else { continue };
            let mut block: String = lines.by_ref().take_while(|line| line.trim_end() != "```").collect();
            if let Some((_, title)) = info.split_once("title=\"") {
                work.write(title.trim_end().trim_end_matches('"'), &block);
            } else if info.trim() == "console" {
                block = self.console(page, &work, &block);
            }
            rewritten.push_str(&block);
            rewritten.push_str("```\n");
        }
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

//! Compares all that a command did with a folder of expected files.
//!
//! The folder holds `exit_code`, `stdout` and `stderr` (absent when empty), each file that the command wrote or
//! changed, and `removed`, which lists the files that it deleted. With `BLESS=1` the folder is written anew.

use std::collections::BTreeSet;
use std::path::Path;
use std::{env, fs};

use crate::work::{Files, Work, files_in, write_file};

pub fn is_blessing() -> bool {
    env::var_os("BLESS").is_some_and(|value| value == "1")
}

/// Runs `script` in `work`, and describes each difference from the folder `expected`.
pub fn differences(work: &Work, script: &str, expected: &Path) -> Vec<String> {
    let actual = effects(work, script);
    if is_blessing() {
        if expected.exists() {
            fs::remove_dir_all(expected).unwrap();
        }
        actual.iter().for_each(|(name, content)| write_file(&expected.join(name), content));
    }
    let wanted = files_in(expected);
    let names: BTreeSet<_> = wanted.keys().chain(actual.keys()).collect();
    let difference = |name: &String| match (wanted.get(name), actual.get(name)) {
        (Some(wanted), Some(actual)) if wanted == actual => None,
        (Some(wanted), Some(actual)) => Some(format!("differs {}", first_difference(wanted, actual))),
        (None, Some(actual)) => Some(format!("was not expected:\n{}", String::from_utf8_lossy(actual))),
        (_, None) => Some("is missing".to_owned()),
    };
    let described = |name| Some(format!("{} {}", expected.join(name).display(), difference(name)?));
    names.into_iter().filter_map(described).collect()
}

fn effects(work: &Work, script: &str) -> Files {
    let before = work.files();
    let run = work.shell(script);
    let mut files = work.files();
    let removed = before.keys().filter(|name| !files.contains_key(*name)).map(|name| format!("{name}\n")).collect();
    files.retain(|name, content| before.get(name) != Some(content));
    let exit_code = format!("{}\n", run.code);
    for (name, text) in [("exit_code", exit_code), ("stdout", run.stdout), ("stderr", run.stderr), ("removed", removed)]
    {
        if !text.is_empty() {
            files.insert(name.to_owned(), text.into_bytes());
        }
    }
    files
}

fn first_difference(wanted: &[u8], actual: &[u8]) -> String {
    let lines = |bytes: &[u8]| -> Vec<String> {
        bytes.split_inclusive(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string()).collect()
    };
    let (wanted, actual) = (lines(wanted), lines(actual));
    let same = wanted.iter().zip(&actual).take_while(|(wanted, actual)| wanted == actual).count();
    let shown = |lines: &[String]| lines.get(same).cloned().unwrap_or_else(|| "(the end)".to_owned());
    format!("at line {}:\n  expected: {}\n     found: {}", same + 1, shown(&wanted), shown(&actual))
}

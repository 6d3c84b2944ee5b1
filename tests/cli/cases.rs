//! Runs every folder of `tests/cases`.
//!
//! A case is named for the behaviour that it shows, and holds:
//!
//! - `args`: the command line as typed in `sh`; the leading `xmlgate` may be left out, and more commands may follow.
//! - `in/`: the files that it starts with, in a temporary copy.
//! - `expected/`: all that it prints and writes, as [`crate::snapshot`] describes.
//!
//! `CASE=text cargo test --test cli cases::` runs the cases with `text` in their name. `BLESS=1` rewrites their
//! `expected/`: read what it wrote.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, thread};

use crate::snapshot;
use crate::work::{Work, project};

#[test]
fn every_folder_does_what_it_expects() {
    let filter = env::var("CASE").unwrap_or_default();
    let folders = fs::read_dir(project("tests/cases")).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<PathBuf> =
        folders.filter(|path| path.is_dir() && path.file_name().unwrap().to_string_lossy().contains(&filter)).collect();
    assert!(!cases.is_empty(), "no folder of tests/cases has {filter:?} in its name");

    let waiting = Mutex::new(cases.iter());
    let next = || waiting.lock().unwrap().next();
    let mut failures: Vec<String> = thread::scope(|scope| {
        let work_off = || std::iter::from_fn(next).flat_map(|case| differences(case)).collect::<Vec<_>>();
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work_off)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    failures.sort();
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n\n"));
}

fn differences(case: &Path) -> Vec<String> {
    let args = case.join("args");
    let typed = fs::read_to_string(&args).unwrap_or_else(|error| panic!("{}: {error}", args.display()));
    let script = format!("xmlgate {}", typed.strip_prefix("xmlgate").unwrap_or(&typed));
    snapshot::differences(&Work::copy_of(&case.join("in")), &script, &case.join("expected"))
}

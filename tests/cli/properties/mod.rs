//! The promises, tried on generated schemas, documents and rows, with xmllint as the second opinion.
//!
//! Each seed is one case. `SEEDS=1000..3000 cargo test --test cli properties` tries others, and a case that fails
//! leaves its folder behind.

mod documents;
mod engine;
mod relaxng;
mod rows;
mod schema;
mod sizes;

use std::collections::BTreeSet;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::{env, fs};

use fastrand::Rng;
use roxmltree::Document;

use crate::work::{Files, Run, Work, files_in, project, write_file};

/// Tries each seed, and counts the cases by the word that they give.
fn for_each_seed(usual: Range<u64>, case: impl Fn(&mut Rng, &Work) -> &'static str, wanted: &[&str]) {
    let seeds = env::var("SEEDS").map_or(usual, |seeds| {
        let (start, end) = seeds.split_once("..").expect("SEEDS is START..END");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let (mut kinds, mut failed) = (Vec::new(), Vec::new());
    for seed in seeds.clone() {
        let work = Work::new();
        match panic::catch_unwind(AssertUnwindSafe(|| case(&mut Rng::with_seed(seed), &work))) {
            Ok(kind) => kinds.push(kind),
            Err(_) => {
                let kept = project("target/failed").join(format!("{}-{seed}", wanted[0]));
                let _ = fs::remove_dir_all(&kept);
                work.files().iter().for_each(|(name, content)| write_file(&kept.join(name), content));
                eprintln!("seed {seed} failed; see {}", kept.display());
                failed.push(seed);
            }
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    for kind in wanted {
        let count = kinds.iter().filter(|&found| found == kind).count();
        println!("{kind}: {count}");
        assert!(count > 0 || seeds.end - seeds.start < 20, "no seed gave a case that is {kind}");
    }
}

/// Runs a command that writes to `out/` with 1, 2 and 7 jobs, which must all give the same bytes.
fn with_any_jobs(work: &Work, arguments: &str) -> (Run, Files) {
    let [one, others @ ..] = [1, 2, 7].map(|jobs| {
        let run = work.shell(&format!("rm -rf out; xmlgate {arguments} --format json --jobs {jobs}"));
        assert!(run.code < 2, "{}", run.stderr);
        (run, files_in(&work.path("out")))
    });
    for (run, files) in others {
        assert!((run.code, &run.stdout, &files) == (one.0.code, &one.0.stdout, &one.1), "the number of jobs shows");
    }
    one
}

/// What is wrong with a file by `schema.xsd`. xmllint judges, but for references to no ID, which it lets pass.
fn complaint(work: &Work, file: &str) -> Option<String> {
    let run = work.shell(&format!("xmllint --noout --schema schema.xsd {file}"));
    assert!(matches!(run.code, 0 | 3), "xmllint gives no verdict: {}", run.stderr);
    let text = work.read(file);
    let ids: BTreeSet<String> = values(&text, "xid").into_iter().collect();
    let dangling = values(&text, "xref").into_iter().find(|reference| !ids.contains(reference));
    (run.code == 3).then_some(run.stderr).or(dangling)
}

/// A valid output passes xmllint, and xmlgate once more.
fn assert_valid(work: &Work, file: &str, checks: &str) {
    assert_eq!(complaint(work, file), None, "{file}");
    work.run(&format!("check {file} {checks}")).exits(0);
}

/// The values of an attribute, in document order.
fn values(xml: &str, attribute: &str) -> Vec<String> {
    let document = Document::parse(xml).unwrap();
    document.descendants().filter_map(|node| node.attribute(attribute)).map(str::to_owned).collect()
}

fn one_in(random: &mut Rng, times: u32) -> bool {
    random.u32(0..times) == 0
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(0..choices.len())]
}

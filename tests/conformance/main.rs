//! Checks against the public corpus and the workload in `../shared`; `make conformance` runs them.
//!
//! Each test is `#[ignore = "reads ../shared/corpus"]`, and its module is declared inside `conformance` below, so that
//! `cargo test -- --ignored conformance` picks it along with the unit tests of that name.

use std::path::PathBuf;

#[path = "../cli/work.rs"]
#[allow(dead_code, reason = "the CLI tests use the rest")]
mod work;

#[path = "."]
mod conformance {
    mod camt;
    mod extract;
    mod relaxng;
    mod reports;
    mod saft;
    mod scaffold;
    mod schematron;
    mod sepa;
    mod verdicts;
    mod w3c_dtd;
    mod w3c_xsd;
    mod w3c_xsd11;
    mod workload;
    mod xlsx;
}

/// A file or folder of `../shared`, which must be there.
fn shared(path: &str) -> PathBuf {
    let path = work::project("../shared").join(path);
    path.canonicalize().unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

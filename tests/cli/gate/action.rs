//! The steps of `action.yml` that run on a cache hit, on a copy of the files that the action comes with.

use serde_yaml::Value;

use crate::work::{Work, project};

fn steps() -> Vec<Value> {
    let action: Value = serde_yaml::from_str(&std::fs::read_to_string(project("action.yml")).unwrap()).unwrap();
    action["runs"]["steps"].as_sequence().unwrap().clone()
}

/// Runs a step as GitHub's `shell: bash` does.
fn run(work: &Work, step: &Value) {
    work.write("step.sh", step["run"].as_str().unwrap());
    let variables = "GITHUB_ACTION_PATH=$PWD/action GITHUB_OUTPUT=$PWD/output RUNNER_OS=Linux RUNNER_ARCH=X64";
    work.shell(&format!("chmod -R +x . && : > output && {variables} PATH=$PWD/bin:$PATH bash -eo pipefail step.sh"))
        .exits(0);
}

#[test]
fn the_libraries_are_installed_whether_or_not_the_program_is_cached() {
    let work = Work::new();
    work.write("action/scripts/setup.sh", "#!/bin/sh\necho installed > packages\n");
    let first = &steps()[0];
    assert!(first["if"].is_null());
    run(&work, first);
    assert_eq!(work.read("packages"), "installed\n");
}

#[test]
fn the_cache_key_changes_with_all_that_the_build_reads() {
    let inputs = ["Cargo.toml", "Cargo.lock", "build.rs", "Makefile", "src/xslt/Driver.java"];
    let (work, steps) = (Work::new(), steps());
    let key = || {
        run(&work, steps.iter().find(|step| step["id"] == "source").unwrap());
        work.read("output")
    };
    for name in inputs {
        work.write(&format!("action/{name}"), "old");
    }
    work.write("bin/pkg-config", "#!/bin/sh\necho 2.9.14\necho 1.1.35\n");
    let mut keys = vec![key()];
    assert!(keys[0].starts_with("key=xmlgate-") && keys[0].lines().count() == 1 && keys[0] == key(), "{keys:?}");
    for name in inputs {
        work.write(&format!("action/{name}"), "new");
        keys.push(key());
    }
    work.write("bin/pkg-config", "#!/bin/sh\necho 2.14.0\necho 1.1.35\n");
    keys.push(key());
    assert_eq!(keys.iter().collect::<std::collections::BTreeSet<_>>().len(), inputs.len() + 2, "{keys:?}");
}

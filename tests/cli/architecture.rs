//! Holds the code to `docs/architecture.md`: the order of its modules, and the files that it names.

use std::collections::BTreeSet;
use std::fs;

use regex::Regex;

use crate::work::{files_in, project};

/// The modules in the first column of the page's table, in order.
fn order() -> Vec<String> {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let rows = page.lines().skip_while(|line| !line.starts_with("| Module |")).take_while(|line| !line.is_empty());
    rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

#[test]
fn imports_point_one_way() {
    let (order, mut modules, mut faults) = (order(), BTreeSet::new(), Vec::new());
    let place = |module: &str| order.iter().position(|listed| listed == module);
    for (file, code) in files_in(&project("src")) {
        let Some(path) = file.strip_suffix(".rs").filter(|path| !["lib", "main"].contains(path)) else { continue };
        let steps: Vec<&str> = path.trim_end_matches("/mod").split('/').collect();
        modules.insert(steps[0].to_owned());
        // So many `super`s lead to the crate's root too.
        let from_root = Regex::new(&format!(r"(?:\bcrate::|^use (?:super::){{{}}})(\w*)", steps.len())).unwrap();
        let code = String::from_utf8(code).unwrap();
        for (number, line) in (1..).zip(code.lines()).filter(|(_, line)| !line.trim_start().starts_with("//")) {
            // A group, or a name that the root exports, has no place: it would hide its module.
            if from_root.captures_iter(line).any(|import| place(&import[1]) < place(steps[0])) {
                faults.push(format!("src/{file}:{number}: {}", line.trim()));
            }
        }
    }
    assert_eq!(modules, order.iter().cloned().collect(), "docs/architecture.md must list the modules of src");
    assert!(faults.is_empty(), "these name no module that comes after their own:\n{}", faults.join("\n"));
}

#[test]
fn each_file_that_the_page_names_exists() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let named: Vec<&str> = page.split('`').skip(1).step_by(2).filter(|code| code.ends_with(".rs")).collect();
    let missing: Vec<_> = named.iter().filter(|file| !project("src").join(file).exists()).collect();
    assert!(named.len() > 50 && missing.is_empty(), "{missing:?}");
}

//! The seeded order workload of `../shared/bench`, which comes with its right answers.

use serde_json::Value;

use crate::shared;
use crate::work::{Run, Work};

/// Enough for every kind of fault, and for several batches on each thread.
const ORDERS: u64 = 4000;

/// Each kind of fault, with the rule that must find it and the cell that it lies in.
const FAULTS: [(&str, &str, &str, &str); 6] = [
    ("date", "xsd", "orders.csv", "date"),
    ("status", "xsd", "orders.csv", "status"),
    ("quantity", "xsd", "lines.csv", "quantity"),
    ("email", "email", "orders.csv", "email"),
    ("postcode", "postcode", "orders.csv", "post_code"),
    ("total", "total", "orders.csv", "total"),
];

#[test]
#[ignore = "reads ../shared/corpus"]
fn run_writes_the_clean_document_and_names_each_bad_cell() {
    for (flags, jobs) in [("", 1), ("--shuffle", 4)] {
        let work = workload(flags);
        let run = work.run(&format!("run orders.flow.yaml --jobs {jobs} --format json")).exits(0);
        assert!(work.read("out/orders.xml") == work.read("clean.xml"), "the document differs from clean.xml");
        let faulty = assert_finds(&run, &work, &["record", "rule", "file", "field"], |(_, rule, file, field)| {
            format!("{rule} {file} {field}")
        });
        assert_eq!(run.counts()[0], [ORDERS, ORDERS - faulty.len() as u64, faulty.len() as u64, 0]);

        for finding in run.json()["findings"].as_array().unwrap() {
            let rows = rows(&work, finding["file"].as_str().unwrap());
            let (row, column) = (&rows[index(&finding["line"])], index(&finding["column"]));
            let found = [&row[0], &rows[0][column], &row[column]];
            assert_eq!(found, ["record", "field", "value"].map(|key| finding[key].as_str().unwrap()));
        }
        for source in ["orders", "lines"] {
            let of_faulty = rows(&work, &format!("{source}.csv")).into_iter().filter(|row| faulty.contains(&row[0]));
            let mut rejected = rows(&work, &format!("out/{source}.rejects.csv")).split_off(1);
            rejected.iter_mut().for_each(|row| row.truncate(row.len() - 2));
            assert_eq!(rejected, of_faulty.collect::<Vec<_>>());
        }
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn check_turns_the_dirty_document_into_the_clean_one() {
    let work = workload("");
    let run =
        work.run("check dirty.xml --xsd orders.xsd --rules orders.rules.yaml --valid ok.xml --format json").exits(1);
    assert!(work.read("ok.xml") == work.read("clean.xml"), "the document differs from clean.xml");
    assert_finds(&run, &work, &["record", "rule"], |(_, rule, ..)| rule.to_owned());

    let dirty = work.read("dirty.xml");
    let lines: Vec<&str> = dirty.lines().collect();
    for finding in run.json()["findings"].as_array().unwrap() {
        let [field, value] = ["field", "value"].map(|key| finding[key].as_str().unwrap());
        let node = &lines[index(&finding["line"])][index(&finding["column"])..];
        assert!(node.starts_with(&format!("<{field}")) && node.ends_with(&format!(">{value}</{field}>")), "{finding}");
    }
}

fn workload(flags: &str) -> Work {
    let work = Work::copy_of(&shared("bench"));
    work.shell(&format!("python3 make_data.py . --orders {ORDERS} {flags}")).exits(0);
    work
}

/// Asserts one finding for each faulty order, and no other. Returns their ids.
fn assert_finds(run: &Run, work: &Work, keys: &[&str], shown: fn((&str, &str, &str, &str)) -> String) -> Vec<String> {
    let truth: Value = serde_json::from_str(&work.read("truth.json")).unwrap();
    let (mut faulty, mut expected) = (Vec::new(), Vec::new());
    for fault in FAULTS {
        let ids: Vec<String> = serde_json::from_value(truth["faults"][fault.0].clone()).unwrap();
        assert!(!ids.is_empty(), "no order has the fault {}", fault.0);
        expected.extend(ids.iter().map(|id| format!("{id} {}", shown(fault))));
        faulty.extend(ids);
    }
    let mut found = run.findings(keys);
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
    faulty
}

fn rows(work: &Work, name: &str) -> Vec<Vec<String>> {
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_path(work.path(name)).unwrap();
    reader.deserialize().map(Result::unwrap).collect()
}

/// Lines and columns count from 1.
fn index(number: &Value) -> usize {
    number.as_u64().unwrap() as usize - 1
}

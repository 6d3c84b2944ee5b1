//! Links libxslt and its EXSLT functions, and lists the files that `init --example` carries.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    // pkg-config finds libxslt where it finds libxml2, so that both use the same one.
    if let Err(error) = pkg_config::probe_library("libexslt") {
        println!("{error}");
        println!("cargo::error=libxslt and its headers are missing; run `make setup`, or install libxslt1-dev");
    }
    list_samples()
}

/// Writes an array that has the path and the bytes of each file.
///
/// Cargo watches the files and not their folders, or each run of a sample would cause a new build. It notices a new
/// sample by its row in `samples/README.md`, and a new file by the change to the flow that names it.
fn list_samples() -> Result<(), Box<dyn Error>> {
    let mut array = String::from("&[\n");
    for path in sample_files()? {
        println!("cargo::rerun-if-changed={path}");
        writeln!(array, "({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),")?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("sample_files.rs"), array + "]\n")?)
}

/// The path of each file that the samples are made of, in order.
fn sample_files() -> io::Result<Vec<String>> {
    let mut waiting = ["samples", "schemas", "rules"].map(String::from).to_vec();
    let mut files = Vec::new();
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if is_leftover(&name) {
                continue;
            }
            let list = if entry.file_type()?.is_dir() { &mut waiting } else { &mut files };
            list.push(format!("{folder}/{name}"));
        }
    }
    files.sort();
    Ok(files)
}

/// Outputs, journals with the files that SQLite keeps beside them, and the files of editors and of Python.
fn is_leftover(name: &str) -> bool {
    matches!(name, "out" | "__pycache__")
        || name.starts_with('.')
        || name.ends_with('~')
        || name.rsplit_once('.').is_some_and(|(_, ending)| ending == "db" || ending.starts_with("db-"))
}

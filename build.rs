//! Links libxslt and its EXSLT functions, and lists the files that `init --example` carries.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

#[path = "build/sample_files.rs"]
mod sample_files;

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
    for path in sample_files::under(Path::new("."))? {
        println!("cargo::rerun-if-changed={path}");
        writeln!(array, "({path:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/\", {path:?}))),")?;
    }
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("sample_files.rs"), array + "]\n")?)
}

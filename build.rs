//! Links libxslt and its EXSLT functions. pkg-config finds them where it finds libxml2, so that both use the same one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if let Err(error) = pkg_config::probe_library("libexslt") {
        println!("{error}");
        println!("cargo::error=libxslt and its headers are missing; run `make setup`, or install libxslt1-dev");
    }
}

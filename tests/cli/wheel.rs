//! What goes into the wheel beside the program.

use crate::work::{Work, project};

/// No wheel carries these: every Linux has them.
const OF_THE_SYSTEM: [&str; 7] = ["libc", "libm", "libdl", "librt", "libpthread", "libgcc_s", "libstdc++"];

#[test]
fn each_library_that_the_program_loads_has_its_licence() {
    let work = Work::new();
    work.shell(&format!("'{}' licences", project("scripts/licences.sh").display())).exits(0);
    let loaded = work.shell("ldd \"$(command -v xmlgate)\"").exits(0).stdout;
    let names = loaded.lines().filter(|line| line.contains("=>")).filter_map(|line| line.trim().split('.').next());
    let carried: Vec<&str> = names.filter(|name| !OF_THE_SYSTEM.contains(name)).collect();
    assert!(carried.contains(&"libxml2"), "{loaded}");
    for name in carried.into_iter().chain(["rust-crates"]) {
        assert!(work.read(&format!("licences/{name}.txt")).to_lowercase().contains("warrant"), "{name}");
    }
}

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

/// Answers as rpm does on AlmaLinux 8, where zlib's licence is a README. `$ABSENT` is a package that has none.
const RPM: &str = r#"#!/bin/sh
for library; do :; done
package=$(basename "$library" | sed 's/\..*//')
case $package in libz) name=README ;; *) name=COPYING ;; esac
[ "$package" != "${ABSENT-}" ] || name=left-out
folder=$PWD_OF_TEST/share/licenses/$package
mkdir -p "$folder"
[ $name = left-out ] || echo "The terms of $package" >"$folder/$name"
case $* in
*--queryformat*) printf '%s' "$package-1.src.rpm" ;;
*--licensefiles*) echo "$folder/$name" ;;
*--list*) printf '%s\n' "$library" "$folder" "$folder/$name" "$PWD_OF_TEST/doc/NOTICE" ;;
esac
"#;

#[test]
fn with_rpm_a_licence_is_found_under_any_name_and_a_missing_one_stops_the_build() {
    let work = Work::new();
    work.write("bin/rpm", RPM).write("bin/cargo", "#!/bin/sh\necho 'itoa v1.0.0 MIT'\n");
    // The script takes dpkg if it finds it, so it gets only the programs that it needs.
    let tools = "awk basename cat dirname grep ldd mkdir pkg-config realpath rm sed sort uname";
    work.shell(&format!("chmod +x bin/* && for tool in {tools}; do ln -s \"$(command -v $tool)\" bin/; done")).exits(0);
    let script = format!("PWD_OF_TEST=$PWD PATH=$PWD/bin '{}' licences", project("scripts/licences.sh").display());
    let stderr = work.shell(&format!("ABSENT=libz {script}")).exits(1).stderr;
    assert!(stderr.starts_with("error: libz-1.src.rpm has no licence file for "), "{stderr}");
    work.shell(&script).exits(0);
    assert_eq!(
        work.read("licences/libz.txt"),
        "libz.so.1 is built from: libz-1.src.rpm\n\n==> README <==\nThe terms of libz\n"
    );
    assert!(work.read("licences/libxml2.txt").ends_with("\n\n==> COPYING <==\nThe terms of libxml2\n"));
}

/// A wheel with the layout that maturin gives it, whose launcher fails.
const MAKE_WHEEL: &str = r#"
import shutil, zipfile
files = {
    "xmlgate-0.1.0.data/scripts/xmlgate": b"raise SystemExit(9)",
    "xmlgate.scripts/xmlgate": f'#!/bin/sh\nexec "{shutil.which("xmlgate")}" "$@"\n'.encode(),
    "xmlgate-0.1.0.dist-info/METADATA": b"Metadata-Version: 2.1\nName: xmlgate\nVersion: 0.1.0\n",
    "xmlgate-0.1.0.dist-info/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: py3-none-any\n",
}
files["xmlgate-0.1.0.dist-info/RECORD"] = "".join(f"{name},,\n" for name in files).encode()
with zipfile.ZipFile("xmlgate-0.1.0-py3-none-any.whl", "w") as wheel:
    for name, content in files.items():
        entry = zipfile.ZipInfo(name)
        entry.external_attr = 0o100755 << 16
        wheel.writestr(entry, content)
"#;

#[test]
fn the_launcher_finds_the_program_wherever_pip_puts_it() {
    let work = Work::new();
    let script = project("scripts/wheel/set_launcher.py");
    work.write("make.py", MAKE_WHEEL)
        .shell(&format!("python3 make.py && python3 '{}' *.whl", script.display()))
        .exits(0);
    work.shell("python3 -m venv --system-site-packages env").exits(0);
    let pip = "PYTHONUSERBASE=$PWD/user env/bin/pip install --quiet --no-index --ignore-installed *.whl";
    for (flags, folder) in [("--user", "user"), ("--target target", "target"), ("", "env")] {
        let run = work.shell(&format!("{pip} {flags} && {folder}/bin/xmlgate init --example orders '{folder} job'"));
        assert!(run.exits(0).stdout.ends_with(&format!("next: xmlgate run '{folder} job/flow.yaml'\n")));
        work.shell(&format!("{folder}/bin/xmlgate check no.xml")).exits(2);
    }
}

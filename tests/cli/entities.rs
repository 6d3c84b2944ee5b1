//! What a document may read through its DOCTYPE, and what it gets from there in each command.

use std::os::unix::fs::symlink;

use xmlgate::{Checker, Options};

use crate::work::Work;

const MARKER: &str = "text-from-another-file";

/// One document for each way to name a file. All would get [`MARKER`] from it.
fn documents(name: &str) -> [String; 3] {
    [
        format!("<!DOCTYPE r [<!ENTITY e SYSTEM '{name}'>]><r><v>&e;</v></r>"),
        format!("<!DOCTYPE r [<!ENTITY % p SYSTEM '{name}'>%p;]><r><v>&e;</v></r>"),
        format!("<!DOCTYPE r SYSTEM '{name}'><r><v>&e;</v></r>"),
    ]
}

fn contents() -> [String; 3] {
    [MARKER.to_owned(), format!("<!ENTITY e '{MARKER}'>"), format!("<!ENTITY e '{MARKER}'>")]
}

#[test]
fn a_document_reads_only_visible_schema_files_below_the_working_folder() {
    for (way, content) in contents().iter().enumerate() {
        let work = Work::new();
        for file in
            ["out.ent", "job/.hidden.ent", "job/.git/in.ent", "job/notes.txt", "job/my words.ent", "job/sub/é.mod"]
        {
            work.write(file, content);
        }
        symlink("../out.ent", work.path("job/link.ent")).unwrap();
        symlink("notes.txt", work.path("job/renamed.ent")).unwrap();
        symlink("..", work.path("job/up")).unwrap();
        let extract = |name: &str, flags: &str| {
            work.write("job/a.xml", &documents(name)[way]);
            work.shell(&format!("cd job && xmlgate extract a.xml --record /r --field v=v {flags} 2>&1"))
        };
        let (outside, ending) = ("a file outside the working folder", "a file whose ending is none of");
        for (name, why) in [
            ("../out.ent", outside),
            ("%2E%2E/out.ent", outside),
            (&format!("file://{}", work.path("out.ent").display()), outside),
            ("link.ent", outside),
            ("up/out.ent", outside),
            (".hidden.ent", "a hidden file"),
            (".git/in.ent", "a hidden file"),
            ("notes.txt", ending),
            ("renamed.ent", ending),
        ] {
            let said = extract(name, "").exits(1).stdout;
            assert!(said.contains(&format!("a document may not name {why}")) && !said.contains(MARKER), "{said}");
            assert!(extract(name, "--trust ..").exits(0).stdout.contains(MARKER), "{name}");
        }
        for name in ["my words.ent", "my%20words.ent", "sub/é.mod", r"sub\é.mod"] {
            assert!(extract(name, "").exits(0).stdout.contains(MARKER), "{name}");
        }
    }
}

#[test]
fn a_message_a_cell_and_bytes_read_nothing() {
    let refusal = "XML in a message or a column may not name other files";
    for (way, content) in contents().iter().enumerate() {
        let work = Work::new();
        let document = &documents(&work.write("e.ent", content).path("e.ent").display().to_string())[way];
        work.write("rows.csv", format!("xml\n{document}\n"))
            .write("line", format!("{}\n", serde_json::json!({ "xml": document })));
        for command in ["check rows.csv --column xml --trust .", "check --stream --column xml --trust . < line"] {
            let said = work.run(&format!("{command} 2>&1")).stdout;
            assert!(said.contains(refusal) && !said.contains(MARKER), "{command}: {said}");
        }
        let mut options = Options::default();
        options.trust = vec![work.path("")];
        let checker = Checker::new(&options).unwrap();
        assert!(checker.check_file(work.write("a.xml", document).path("a.xml")).unwrap().passed());
        let outcome = checker.check_bytes(work.path("a.xml"), document.as_bytes()).unwrap();
        assert!(outcome.findings[0].message.contains(refusal));
    }
}

#[test]
fn a_checker_sees_a_dtd_that_has_changed() {
    let (work, mut options) = (Work::new(), Options::default());
    (options.trust, options.dtd) = (vec![work.path("")], true);
    let checker = Checker::new(&options).unwrap();
    work.write("a.xml", "<!DOCTYPE r SYSTEM 'e.dtd'><r>text</r>");
    for (content, passes) in [("EMPTY", false), ("ANY", true)] {
        let dtd = format!("<!ELEMENT r {content}>");
        assert_eq!(checker.check_file(work.write("e.dtd", &dtd).path("a.xml")).unwrap().passed(), passes);
        let bytes = format!("<!DOCTYPE r [{dtd}]><r>text</r>");
        assert_eq!(checker.check_bytes("bytes", bytes.as_bytes()).unwrap().passed(), passes);
    }
}

#[test]
fn no_output_overwrites_a_file_that_a_document_has_read() {
    let work = Work::new();
    work.write("a.xml", &documents("part.xml")[0]).write("part.xml", MARKER);
    symlink("part.xml", work.path("link.json")).unwrap();
    for command in [
        "check a.xml --trust . --valid part.xml",
        "check a.xml --trust . --report link.json",
        "infer a.xml --trust . -o part.xml",
    ] {
        let said = work.run(command).exits(2).stderr;
        assert!(said.ends_with(": this output is also the input part.xml; write it elsewhere\n"), "{said}");
        assert_eq!(work.read("part.xml"), MARKER);
    }
}

#[test]
fn an_entity_may_be_in_any_encoding() {
    let work = Work::new();
    work.write("a.xml", "<!DOCTYPE r SYSTEM 'e.dtd'><r>&latin;&wide;&inline;</r>");
    let dtd = "\u{FEFF}<!ENTITY latin SYSTEM 'latin.ent'><!ENTITY wide SYSTEM 'wide.ent'><!ENTITY inline '山'>";
    work.write("e.dtd", dtd.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    work.write("latin.ent", b"<?xml encoding='ISO-8859-1'?>\xE9\r\n");
    let wide = "\u{FEFF}<?xml version='1.0' encoding='UTF-16'?>€";
    work.write("wide.ent", wide.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    work.run("extract a.xml --record /r --field v=. -o rows.jsonl").exits(0);
    assert_eq!(work.read("rows.jsonl"), "{\"v\":\"é\\n€山\"}\n");
}

#[test]
fn the_limits_hold_across_files() {
    let work = Work::new();
    let chain: String = (0..50).map(|level| format!("<!ENTITY e{level} SYSTEM 'e{level}.ent'>")).collect();
    let message = |text_of: &dyn Fn(usize) -> String| {
        for level in 0..50 {
            work.write(&format!("e{level}.ent"), text_of(level));
        }
        work.write("a.xml", format!("<!DOCTYPE r [{chain}]><r>&e0;</r>"));
        work.run("check a.xml --format json").exits(1).findings(&["message"]).concat()
    };
    let next = |level: usize| format!("&e{};", level + 1);
    assert!(message(&next).starts_with("entities refer to themselves here, or nest or expand too far"));
    let laughs = message(&|level| if level < 12 { next(level).repeat(10) } else { "ha".repeat(1000) });
    assert!(laughs.starts_with("entities and default attributes expand past the limit"), "{laughs}");
    let deep = message(&|level| format!("{}{}{}", "<e>".repeat(400), next(level), "</e>".repeat(400)));
    assert!(deep.starts_with("elements are nested deeper than the limit of 1000 [in e2.ent:1]"), "{deep}");

    let levels: String =
        (0..12).map(|level| format!("<!ENTITY % p{} '{}'>", level + 1, format!("%p{level};").repeat(10))).collect();
    work.write("e.dtd", format!("<!ENTITY % p0 'ha'>{levels}")).write("a.xml", "<!DOCTYPE r SYSTEM 'e.dtd'><r/>");
    assert!(work.run("check a.xml --well-formed").exits(1).stdout.contains("expand past the limit"));
    // A file that is used once is input like any other, however small the document that names it.
    work.write("e0.ent", "<e>some text</e>".repeat(800_000));
    work.write("a.xml", format!("<!DOCTYPE r [{chain}]><r>&e0;</r>")).run("check a.xml").exits(0);
}

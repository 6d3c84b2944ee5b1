//! Findings on a real terminal: the source line with its marker, and colour.

use std::fs::File;
use std::io::Read;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use crate::gate::{BAD, with_files};
use crate::work::Work;

/// What a script that exits with 1 prints on a terminal of this width.
pub fn on_terminal(work: &Work, script: &str, width: u16) -> String {
    let screen = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&screen).and_then(|()| unlockpt(&screen)).unwrap();
    let device = ptsname(&screen, Vec::new()).unwrap().into_string().unwrap();
    // The reader sees the end once this is closed too.
    let held_open = File::open(&device).unwrap();
    let reader = std::thread::spawn(move || {
        let mut printed = Vec::new();
        // Linux ends a terminal with an error.
        _ = File::from(screen).read_to_end(&mut printed);
        String::from_utf8(printed).unwrap().replace("\r\n", "\n")
    });
    let setup = format!("unset NO_COLOR; export TERM=xterm; stty rows 50 cols {width} <{device}");
    work.shell(&format!("{setup}; ({script}) >{device}")).exits(1);
    drop(held_open);
    reader.join().unwrap()
}

#[test]
fn the_line_is_shown_whatever_form_the_file_came_in() {
    let xml = "<r\r\n\ton='never'>\r\n  <v>1</v><v>山é</v><v>2</v>\r\n</r>";
    let work = with_files(&[("a.xml", xml)]);
    let utf16: Vec<u8> = format!("\u{FEFF}{xml}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    work.write("b.xml", utf16).shell("gzip < b.xml > c.xml.gz").exits(0);
    let expected = r#"FILE:2:2: error[xsd]: @on is "never"; expected a date such as 2026-12-31 (/r/@on)
  |
2 |     on='never'>
  |     ^^^^^^^^^^

FILE:3:11: error[xsd]: v is "山é"; expected an integer (/r/v[2])
  |
3 |   <v>1</v><v>山é</v><v>2</v>
  |           ^^^^^^^^^^

"#;
    for file in ["a.xml", "b.xml", "c.xml.gz", "-"] {
        let script = format!("cat a.xml | NO_COLOR=1 xmlgate check {file} --xsd n.xsd --quiet");
        assert_eq!(on_terminal(&work, &script, 100), expected.replace("FILE", file));
    }
}

#[test]
fn a_long_line_is_cut_around_its_marker() {
    let many = "<v>1</v>".repeat(20_000);
    let work = with_files(&[("a.xml", &format!("<r>{many}<v>x</v>{many}</r>"))]);
    let printed = on_terminal(&work, "NO_COLOR=1 xmlgate check a.xml --xsd n.xsd --quiet", 60);
    let lines: Vec<&str> = printed.lines().collect();
    assert!(lines[0].starts_with("a.xml:1:160004: ") && lines[2].chars().count() <= 60, "{printed}");
    let column = |line: &str, part| line[..line.find(part).unwrap()].chars().count();
    assert_eq!(column(lines[2], "<v>x</v>"), column(lines[3], "^^^^^^^^"), "{printed}");
}

#[test]
fn a_row_is_shown_with_the_cell_at_fault_marked() {
    let flow = "sources: {s: s.csv}\nxsd: n.xsd\ntemplate: <r xmlns:g='urn:xmlgate'><v g:each='$s'>{n}</v></r>";
    let work = with_files(&[("flow.yaml", flow), ("s.csv", "id,n,note\nA,1,\nB,two,\"a,\nb\"\nC,3\n")]);
    let printed = on_terminal(&work, "NO_COLOR=1 xmlgate run flow.yaml --quiet", 100);
    assert!(printed.contains("3 | B | two | a,\\u000Ab\n  |     ^^^\n"), "{printed}");
    assert!(printed.contains("5 | C | 3\n  | ^^^^^\n"), "{printed}");
}

#[test]
fn colour_is_for_a_terminal_that_wants_it() {
    let work = with_files(&[("a.xml", BAD)]);
    let check = "xmlgate check a.xml --xsd n.xsd";
    for (script, has_source, has_colour) in [
        (check.to_owned(), true, true),
        (format!("NO_COLOR=1 {check}"), true, false),
        (format!("TERM=dumb {check}"), true, false),
        (format!("{check} --color never"), true, false),
        (format!("{check} --redact"), false, true),
        (format!("{check} | cat; exit 1"), false, false),
        (format!("{check} --color always | cat; exit 1"), true, true),
    ] {
        let printed = on_terminal(&work, &script, 80);
        assert_eq!((printed.contains("^^^"), printed.contains('\u{1b}')), (has_source, has_colour), "{script}");
    }
}

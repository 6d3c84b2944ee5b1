//! ZIP archives as inputs, sources and outputs. The archives are made here, sound and broken.

use std::io::{Cursor, Read, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use crate::work::{Run, Work};

const LOCAL_HEADER: &[u8] = b"PK\x03\x04";
const CENTRAL_HEADER: &[u8] = b"PK\x01\x02";
const RULES: &str = "record: /r/n\nrules: [{id: small, field: ., range: {max: 9}}]";

fn packed_by(method: CompressionMethod, entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let level = (method == CompressionMethod::Deflated).then_some(1);
    for (name, content) in entries {
        let options = SimpleFileOptions::default().compression_method(method).compression_level(level);
        archive.start_file(name, options).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn packed(entries: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    packed_by(CompressionMethod::Deflated, entries)
}

fn gzipped(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).unwrap();
    encoder.finish().unwrap()
}

/// Overwrites the bytes at `offset` in the last header that starts with `signature`.
fn patched(mut archive: Vec<u8>, signature: &[u8], offset: usize, bytes: &[u8]) -> Vec<u8> {
    let start = memchr::memmem::rfind(&archive, signature).unwrap() + offset;
    archive[start..start + bytes.len()].copy_from_slice(bytes);
    archive
}

/// Replaces a text by bytes of the same length, wherever it stands.
fn replaced(mut archive: Vec<u8>, old: &str, new: &[u8]) -> Vec<u8> {
    while let Some(start) = memchr::memmem::find(&archive, old.as_bytes()) {
        archive[start..start + old.len()].copy_from_slice(new);
    }
    archive
}

fn unpacked(work: &Work, name: &str) -> Vec<(String, String)> {
    let mut archive = ZipArchive::new(Cursor::new(std::fs::read(work.path(name)).unwrap())).unwrap();
    let count = archive.len();
    let entry = |index| {
        let (mut entry, mut text) = (archive.by_index(index).unwrap(), String::new());
        entry.read_to_string(&mut text).unwrap();
        (entry.name().unwrap().into_owned(), text)
    };
    (0..count).map(entry).collect()
}

fn names_in(work: &Work, name: &str) -> Vec<String> {
    unpacked(work, name).into_iter().map(|(name, _)| name).collect()
}

fn inputs(run: &Run) -> Vec<String> {
    let json = run.json();
    json["inputs"].as_array().unwrap().iter().map(|input| input["file"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_finding_names_the_archive_and_the_entry_and_nothing_is_passed_over_silently() {
    let work = Work::new();
    let bad = "<r>\n  <n>1</n>\n  <n>12</n>\n</r>";
    let entries = [
        ("march/b.xml", bad.as_bytes().to_vec()),
        ("march/", Vec::new()),
        ("a.XML", b"<?xml version='1.0' encoding='ISO-8859-1'?><r x='\xE9'><n>2</n></r>".to_vec()),
        ("c.xml.gz", gzipped(b"\xEF\xBB\xBF<r><n>3</n></r>")),
        ("__MACOSX/march/._b.xml", b"\0\x05\x16\x07".to_vec()),
        ("readme.txt", b"Hello".to_vec()),
    ];
    work.write("in/bank.zip", packed(&entries)).write("in/empty.zip", packed(&entries[..0])).write("rules.yaml", RULES);
    work.write("in/loose.xml", "<r><n>4</n></r>");
    let run = work.run("check in --rules rules.yaml --format json").exits(1);
    assert_eq!(inputs(&run), ["in/bank.zip/a.XML", "in/bank.zip/c.xml.gz", "in/bank.zip/march/b.xml", "in/loose.xml"]);
    assert_eq!(run.findings(&["file", "line", "column", "rule"]), ["in/bank.zip/march/b.xml 3 3 small"]);
    let remarks = [
        "passed over in archives: in/bank.zip/readme.txt, in/bank.zip/__MACOSX/march/._b.xml",
        "these archives are empty: in/empty.zip",
    ];
    assert_eq!(run.json()["remarks"], serde_json::json!(remarks));

    let rows = |names: &str| work.run(&format!("extract {names} --record n --field n=. -o - -q")).exits(0).stdout;
    assert_eq!(rows("in/bank.zip"), "n\n2\n3\n1\n12\n");
    assert_eq!(rows("in/bank.zip/march"), "n\n1\n12\n");
    assert_eq!(rows("'in/*.zip/*.gz' in/bank.zip/c.xml.gz"), "n\n3\n");
    work.write("xmlgate.yaml", "{input: in, exclude: '**/march', rules: rules.yaml}");
    assert_eq!(inputs(&work.run("check --format json").exits(0)).len(), 3);
    work.run("check in/empty.zip").exits(2);
    work.run("check in/bank.zip/missing.xml").exits(2);
}

#[test]
fn what_cannot_be_read_fails_with_its_reason_and_stops_no_other_file() {
    let one = packed(&[("a.xml", "<a/>")]);
    let two = packed_by(CompressionMethod::Stored, &[("a.xml", "<a/>"), ("b.xml", "<b>12345</b>")]);
    let holder = packed_by(CompressionMethod::Stored, &[("a.xml", b"<a/>".to_vec()), ("inner.zip", one.clone())]);
    let directory_start = memchr::memmem::rfind(&holder, b"PK\x05\x06").unwrap() - 2 * 46 - "a.xmlinner.zip".len();
    let link = patched(patched(two.clone(), CENTRAL_HEADER, 5, &[3]), CENTRAL_HEADER, 40, &0o120777u16.to_le_bytes());
    let cases = [
        (patched(two.clone(), CENTRAL_HEADER, 8, &[1]), "x.zip/b.xml the entry is encrypted"),
        (patched(two.clone(), CENTRAL_HEADER, 10, &[12]), "x.zip/b.xml the entry is compressed by another method"),
        (replaced(two.clone(), "12345", b"12346"), "x.zip/b.xml the entry is damaged (Invalid checksum)"),
        (patched(two.clone(), LOCAL_HEADER, 0, b"XX"), "x.zip/b.xml the entry is damaged"),
        (patched(two.clone(), CENTRAL_HEADER, 24, &[4]), "x.zip/b.xml the entry is damaged (File is larger than"),
        (replaced(two.clone(), "b.xml", b"a.xml"), "x.zip/a.xml several entries have this name"),
        (packed(&[("d/a.xml", "<a/>"), ("d\\a.xml", "<b/>")]), "x.zip/d/a.xml several entries have this name"),
        (link, "x.zip/b.xml the entry is a symbolic link"),
        (holder.clone(), "x.zip/inner.zip an archive inside an archive is not read"),
        (packed(&[("a.xml", gzipped(&gzipped(b"<a/>")))]), "x.zip/a.xml an archive inside an archive is not read"),
        (two[..two.len() - 30].to_vec(), "x.zip the archive is damaged or cut short"),
        (holder[..directory_start].to_vec(), "x.zip the archive is damaged or cut short"),
        ([&one[..], &two].concat(), "x.zip the archive is damaged or cut short"),
        (patched(two.clone(), b"PK\x05\x06", 8, &[1, 0, 1, 0]), "x.zip the archive is damaged or cut short"),
        (patched(two.clone(), CENTRAL_HEADER, 21, &[9]), "x.zip the archive is damaged or cut short"),
        (Vec::new(), "x.zip the archive is damaged or cut short"),
        (b"<a/>".to_vec(), "x.zip the archive is damaged or cut short"),
    ];
    for (archive, expected) in cases {
        let work = Work::new();
        work.write("x.zip", archive).write("z.xml", "<z/>");
        let run = work.run("check . --format json").exits(1);
        let findings = run.findings(&["file", "message"]);
        assert!(findings.len() == 1 && findings[0].starts_with(expected), "{expected}: {findings:?}");
        assert_eq!(run.counts().last(), Some(&[1, 1, 0, 0]), "{expected}");
        work.run("extract . -o rows.csv").exits(1);
    }
}

#[test]
fn an_archive_that_swells_is_refused_whatever_it_claims() {
    let work = Work::new();
    let refusal = |archive: Vec<u8>| {
        work.write("x.zip", archive).run("check x.zip --format json").exits(1).findings(&["file", "message"]).remove(0)
    };
    let spaces = format!("<a>{}</a>", " ".repeat(2 << 20));
    let claiming = |size: u32| patched(packed(&[("a.xml", &spaces)]), CENTRAL_HEADER, 24, &size.to_le_bytes());
    let too_large = "the archive unpacks to more than the limit of 256 MiB or 100 times its size";
    assert!(refusal(claiming(257 << 20)).starts_with(&format!("x.zip {too_large}")));
    assert!(refusal(claiming(100)).starts_with("x.zip/a.xml the entry is damaged (File is larger than"));

    // A gzipped entry states only its packed size, and gets the share of the limit that it has of the archive.
    let mut noise = vec![0; 200_000];
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let swelling = packed(&[("a.xml.gz", gzipped(spaces.as_bytes())), ("noise.bin", noise)]);
    assert!(refusal(swelling).starts_with(&format!("x.zip/a.xml.gz {too_large}")));

    work.write("t.zip", patched(packed(&[("t.csv", "a\n1\n")]), CENTRAL_HEADER, 24, &[0, 0, 0, 0x7F]));
    work.write("flow.yaml", "sources: {t: t.zip}\ntemplate: <r xmlns:g='urn:xmlgate'><n g:each='$t'>{a}</n></r>");
    assert!(work.run("run flow.yaml").exits(2).stderr.contains(too_large));
}

#[test]
fn the_name_of_an_entry_leads_to_no_file() {
    let work = Work::new();
    let naming = r#"<!DOCTYPE r [<!ENTITY e SYSTEM "e.ent">]><r><n>&e;</n></r>"#;
    let entries = [("../secret.xml", "<r><n>1</n></r>"), ("/etc/x.xml", "<r><n>2</n></r>"), ("../other/y.xml", naming)];
    let odd = [("grXn.xml", "<r><n>3</n></r>"), ("a\nb.xml", "<r><n>4</n></r>")];
    work.write("in/x.zip", replaced(packed(&[&entries[..], &odd].concat()), "grXn", b"gr\x81n"));
    work.write("in/secret.xml", "<r><n>secret</n></r>").write("secret.xml", "<r><n>secret</n></r>");
    work.write("in/e.ent", "5").write("in/other/e.ent", "secret").write("other/e.ent", "secret");
    assert_eq!(
        work.run("extract in/x.zip --record n --field _file --field n=. -o -").exits(0).stdout,
        "_file,n\nin/x.zip/__/other/y.xml,5\nin/x.zip/__/secret.xml,1\nin/x.zip/a_b.xml,4\nin/x.zip/etc/x.xml,2\n\
         in/x.zip/grün.xml,3\n"
    );
    work.run("check in/x.zip --valid ok.zip").exits(0);
    assert_eq!(names_in(&work, "ok.zip"), ["__/other/y.xml", "__/secret.xml", "a_b.xml", "etc/x.xml", "grün.xml"]);
}

#[test]
fn a_large_entry_is_checked_as_its_file_is_with_no_room_for_a_copy() {
    let padding = " ".repeat(40_000);
    let record = |number: usize| format!("<n k='{number}'>{}</n>{padding}\n", if number % 150 == 7 { 10 } else { 1 });
    let xml = format!("\u{FEFF}<r>\n{}</r>", String::from_iter((0..460).map(record)));
    let work = Work::new();
    work.write("a.xml", &xml).write("rules.yaml", RULES).write("packed.zip", packed(&[("a.xml", &xml)]));
    work.write("stored.zip", packed_by(CompressionMethod::Stored, &[("a.xml", &xml), ("b.txt", &padding)]));
    let results = ["a.xml", "packed.zip", "stored.zip"].map(|input| {
        let script =
            format!("TMPDIR=/missing xmlgate check {input} --rules rules.yaml --valid ok.xml -j 2 --format json");
        (work.shell(&script).exits(1).findings(&["line", "column", "value"]), work.read("ok.xml"))
    });
    assert_eq!(results[0].0, ["9 1 10", "159 1 10", "309 1 10", "459 1 10"]);
    assert!(results[1] == results[0] && results[2] == results[0]);
}

#[test]
fn entries_are_sources_and_their_rejects_feed_back() {
    let work = Work::new();
    let flow = "sources:\n  orders: {file: orders.zip, columns: {total: decimal}}\n  \
                lines: {file: 'feed.zip/*.xml', record: line, fields: {id: ../@id, sku: .}, parent: orders, key: id}\n\
                template: <r xmlns:g='urn:xmlgate'><o g:each='$orders' t='{total}'><l g:each='$lines'>{sku}</l></o></r>\n\
                output: {valid: o.xml, rejects: '{$source}.csv', indent: false}";
    let days = [("1.csv", "id,total\nA,1\n"), ("2.csv", "total,id\n2,B\nx,C\n"), ("readme.txt", "Hi")];
    let lines = [
        ("a.xml", "<o id='A'><line>a</line></o>"),
        ("b.xml", "<o id='B'/>"),
        ("c.xml", "<o id='C'><line>c</line></o>"),
    ];
    work.write("flow.yaml", flow).write("orders.zip", packed(&days));
    work.write("feed.zip", packed(&[&lines[..], &days[..1]].concat()));
    let run = work.run("run flow.yaml --format json").exits(1);
    assert_eq!(run.findings(&["file", "line", "column"]), ["orders.zip/2.csv 3 1"]);
    assert_eq!(run.json()["remarks"][0], "passed over in archives: orders.zip/readme.txt");
    assert!(work.read("o.xml").ends_with("<r><o t=\"1\"><l>a</l></o><o t=\"2\"/></r>\n"));

    work.write("fixed.csv", work.read("orders.csv").replace("C,x", "C,3"));
    work.run("run flow.yaml --source orders=fixed.csv --source lines=lines.csv --out-dir retry").exits(0);
    assert!(work.read("retry/o.xml").ends_with("<r><o t=\"3\"><l>c</l></o></r>\n"));

    for (arguments, expected) in [
        ("--source orders=feed.zip", "it is not clear which entries are the source"),
        ("--source orders=orders.zip/3.csv", "no entry matches 3.csv; the archive holds 1.csv, 2.csv, readme.txt"),
        ("--source orders=orders.zip/1.csv --source orders=orders.zip/1.csv", "would go out twice"),
        ("--valid orders.zip", "this output is also the input"),
    ] {
        let stderr = work.run(&format!("run flow.yaml {arguments}")).exits(2).stderr;
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
    }
    work.run("init new --from orders.zip/1.csv").exits(0);
    work.run("run new/flow.yaml").exits(0);
}

#[cfg(feature = "parquet")]
#[test]
fn each_format_of_table_is_read_from_an_archive() {
    let work = with_rows(BATCH, "valid: r.xml");
    work.run("run flow.yaml").exits(0);
    for name in ["t.xlsx", "t.parquet", "t.jsonl"] {
        work.run(&format!("extract r.xml --record n --field id=. -o {name}")).exits(0);
        work.write("t.zip", packed(&[(name, &work.files()[name])]));
        assert_eq!(work.run("run flow.yaml --source t=t.zip --valid -").exits(0).stdout, work.read("r.xml"), "{name}");
    }
}

fn with_rows(template: &str, output: &str) -> Work {
    let work = Work::new();
    work.write("t.csv", format!("id\n{}", String::from_iter((1..=11).map(|id| format!("P{id}\n")))));
    work.write("flow.yaml", format!("sources: {{t: t.csv}}\ntemplate: {template}\noutput: {{{output}}}"));
    work
}

const BATCH: &str = "<r xmlns:g='urn:xmlgate'><n g:each='$t'>{id}</n></r>";
const EACH: &str = "<n xmlns:g='urn:xmlgate' g:each='$t'>{id}</n>";

#[test]
fn a_run_writes_an_entry_for_each_document() {
    for (template, output, archive, plain, names) in [
        (BATCH, "valid: pay.xml.zip", "pay.xml.zip", "pay.xml", &["pay.xml"][..]),
        (BATCH, "valid: pay.zip, split: 6", "pay.zip", "pay-{$part}.xml", &["pay-1.xml", "pay-2.xml"]),
        (BATCH, "valid: 'p{$part}.zip', split: 6", "p2.zip", "p{$part}.xml", &["p2.xml"]),
        (BATCH, "valid: 'p.zip/d/{$part}.xml', split: 6", "p.zip", "d/{$part}.xml", &["d/1.xml", "d/2.xml"]),
        (EACH, "valid: '{id}.zip'", "P3.zip", "{id}.xml", &["P3.xml"]),
    ] {
        let work = with_rows(template, output);
        work.run("run flow.yaml").exits(0);
        work.run(&format!("run flow.yaml --valid 'plain/{plain}'")).exits(0);
        let expected = names.iter().map(|name| (name.to_string(), work.read(&format!("plain/{name}"))));
        assert_eq!(unpacked(&work, archive), Vec::from_iter(expected), "{output}");
    }

    let work = with_rows(EACH, "valid: all.zip");
    let bytes = ["-j 1", "-j 4"].map(|jobs| {
        work.run(&format!("run flow.yaml --now 2027-03-01T09:30:00Z {jobs}")).exits(0);
        work.files().remove("all.zip")
    });
    assert_eq!(bytes[0], bytes[1]);
    assert_eq!(names_in(&work, "all.zip"), Vec::from_iter((1..=11).map(|number| format!("all-{number:02}.xml"))));
    let read_back = work.run("extract all.zip --record n --field id=. -o -").exits(0).stdout;
    assert_eq!(read_back, work.read("t.csv"));

    for (arguments, expected) in [
        ("--valid x.zip/same.xml", "the template gives several documents"),
        ("--valid x.zip/rows.csv", "only valid XML documents are written to an archive"),
        ("--rejects x.zip/r.csv", "only valid XML documents are written to an archive"),
        ("--valid 'x.zip/{id}.pdf'", ".pdf is another format"),
    ] {
        assert!(work.run(&format!("run flow.yaml {arguments}")).exits(2).stderr.contains(expected), "{arguments}");
        assert!(!work.path("x.zip").exists());
    }
    assert!(
        with_rows(BATCH, "valid: a.zip, append: true").run("run flow.yaml").exits(2).stderr.contains("is an archive")
    );
    let redacted = work.run("run flow.yaml --valid '{id}.zip/doc.xml' --redact").exits(0);
    assert!(!redacted.stdout.contains("P1") && work.path("P1.zip").exists(), "{}", redacted.stdout);
}

#[cfg(feature = "sqlite")]
#[test]
fn the_records_in_an_archive_go_out_once() {
    let work = with_rows(EACH, "valid: 'run-{$run}.zip/{id}.xml', once: {key: id, journal: sent.db}");
    work.run("run flow.yaml").exits(0);
    work.write("t.csv", work.read("t.csv") + "P12\n").run("run flow.yaml").exits(0);
    work.run("run flow.yaml").exits(0);
    assert_eq!((names_in(&work, "run-1.zip").len(), names_in(&work, "run-2.zip")), (11, vec!["P12.xml".to_owned()]));
    assert!(!work.path("run-3.zip").exists());
}

#[test]
fn a_check_writes_an_entry_for_each_file_without_its_rejects() {
    let work = Work::new();
    work.write("in/a/x.xml", "<r><n>1</n><n>10</n></r>").write("in/b/x.xml.gz", gzipped(b"<r><n>2</n></r>"));
    work.write("in/c.zip", packed(&[("d/y.xml", "<r><n>3</n></r>"), ("z.xml", "<r><n>30</n></r>")]));
    work.write("rules.yaml", RULES).run("check in --rules rules.yaml --valid ok.zip").exits(1);
    let expected = [("a/x.xml", 1), ("b/x.xml", 2), ("c.zip/d/y.xml", 3)];
    assert_eq!(unpacked(&work, "ok.zip"), expected.map(|(name, n)| (name.to_owned(), format!("<r><n>{n}</n></r>"))));
    work.run("check in/c.zip --rules rules.yaml --valid c.zip").exits(1);
    assert_eq!(names_in(&work, "c.zip"), ["d/y.xml"]);

    let refusal = |arguments: &str| work.run(&format!("check {arguments}")).exits(2).stderr;
    assert!(refusal("in --valid 'flat.zip/{$file}.xml'").contains("two documents would be this entry"));
    assert!(refusal("in/c.zip --valid in/c.zip").contains("this output is also the input"));

    // An archive from an earlier run must not stay to be sent when nothing is valid any more.
    work.write("rules.yaml", RULES.replace('9', "0")).run("check in --rules rules.yaml --valid ok.zip").exits(1);
    assert!(!work.path("ok.zip").exists());
}

use std::io::Write;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn try_read(bytes: impl AsRef<[u8]>, expected: &[&str]) -> Result<Table, String> {
    let expected = expected.iter().map(|&name| name.to_owned()).collect();
    let settings = DelimitedSettings { expected, ..Default::default() };
    super::read(bytes.as_ref(), Path::new("t.csv"), &settings).map_err(|error| error.to_string())
}

fn read(bytes: impl AsRef<[u8]>) -> Table {
    try_read(bytes, &[]).unwrap()
}

/// The header and the rows as `a|b / 1|2`, with `!` before each flawed row.
fn shown(table: &Table) -> String {
    let rows = (0..table.len()).map(|row| {
        let mark = if table.row_errors_of(row).is_empty() { "" } else { "!" };
        format!(" / {mark}{}", table.original_cells(row).collect::<Vec<_>>().join("|"))
    });
    table.headers().join("|") + &rows.collect::<String>()
}

#[track_caller]
fn assert_reads(text: &str, expected: &str) {
    assert_eq!(shown(&read(text)), expected, "{text:?}");
}

#[test]
fn every_way_to_save_a_table_gives_the_same_rows() {
    for text in [
        "id,name,city\n1,Jo,Rom\n2,Al,Ulm",
        "id;name;city\r\n1;Jo;Rom\r\n2;Al;Ulm\r\n\r\n",
        "id\tname\tcity\r1\tJo\tRom\r2\tAl\tUlm\r",
        "\u{FEFF}\"id\"|\"name\"|\"city\"\n\"1\"|\"Jo\"|\"Rom\" \n\"2\"|\"Al\"|\"Ulm\"",
        "sep=~\r\nid~name~city\n1~Jo~Rom\n2~Al~Ulm\n",
        "\"sep=;\";;\nid;name;city\n;;\n1;Jo;Rom\n \n2;Al;Ulm\n;;;;\n",
        "Staff, May\n\nid;name;city\n1;Jo;Rom\n2;Al;Ulm\n",
        "Staff,,\nExported,2026-05-01,\n,,\nid,name,city\n1,Jo,Rom\n2,Al,Ulm\n",
        "# staff\nid, name, city\n1, \"Jo\", Rom\n2,\"Al\", Ulm\n",
        "id,name,city\n1,Jo,Rom,\n2,Al,Ulm,\n",
        "id,name,city,\n1,Jo,Rom\n2,Al,Ulm\n",
    ] {
        for expected in [&[][..], &["id"], &["ID", "name", "other"]] {
            assert_eq!(shown(&try_read(text, expected).unwrap()), "id|name|city / 1|Jo|Rom / 2|Al|Ulm", "{text:?}");
        }
    }
}

#[test]
fn delimiters_inside_cells_do_not_mislead() {
    assert_reads("id;price\n1;2,5\n2;3,5\n", "id|price / 1|2,5 / 2|3,5");
    assert_reads("id,tags\n1,a;b;c\n2,d;e;f\n", "id|tags / 1|a;b;c / 2|d;e;f");
    assert_reads("price\n2,5\n3,5\n", "price / 2,5 / 3,5");
    assert_reads("name\n\"Doe, Jo\"\nAl\n", "name / Doe, Jo / Al");
    assert_reads("name\nDoe, Jo\n", "name / Doe, Jo");
    assert_reads("a,b\n1, padded \n", "a|b / 1| padded ");
}

#[test]
fn the_names_in_use_find_a_header_that_shape_alone_would_not() {
    let text = "Report,Staff\nScope,all\nid,name\nA,Jo\n";
    assert_eq!(shown(&try_read(text, &["id", "name"]).unwrap()), "id|name / A|Jo");
    assert_eq!(shown(&try_read("id,name\nA,Doe,Jo\nB,Roe,Al\n", &["id"]).unwrap()), "id|name / !A|Doe|Jo / !B|Roe|Al");
}

#[test]
fn a_data_row_is_never_taken_for_the_header_because_it_names_a_column() {
    let table = try_read("field,label\nname,field\nx,y\n", &["field", "name"]).unwrap();
    assert_eq!(shown(&table), "field|label / name|field / x|y");
}

#[test]
fn a_row_of_the_wrong_width_stays_with_all_its_cells() {
    let table = read("a,b,c\n1,2\n1,2,3\n1,Doe, Jo,\n");
    assert_eq!(shown(&table), "a|b|c / !1|2 / 1|2|3 / !1|Doe| Jo|");
    assert_eq!((table.cell(0, 2), table.cell(1, 0)), ("", "1"));
    assert_eq!(table.row_errors()[0].message.text(), "the row has 2 cells, but the header has 3");
}

#[test]
fn empty_columns_at_the_end_hide_no_shifted_row() {
    assert_reads("a,b,\n1,2,\n3,4,\n5,\n6,7\n8,9,0,\n", "a|b| / 1|2| / 3|4| / !5| / 6|7| / !8|9|0|");
    assert_reads("a,b\n1,2,\n3,4,\n5,6,7,\n", "a|b / 1|2 / 3|4 / !5|6|7|");
    assert_reads("a,b,\n1,2\n3,4\n5,6,7\n", "a|b / 1|2 / 3|4 / !5|6|7");
}

#[test]
fn blank_and_equal_headers_matter_only_when_asked_for() {
    let table = read(",id,x,X ,y,y\n0,1,2,3,4,5\n");
    assert_eq!((table.column("ID").unwrap(), table.column("x").unwrap()), (Some(1), Some(2)));
    assert_eq!(table.column("z").unwrap(), None);
    let message = table.column("y").unwrap_err().to_string();
    assert_eq!(message, r#"t.csv:1: y could be column 5 ("y") or 6 ("y"); rename one"#);
}

#[test]
fn a_row_knows_the_line_where_it_starts() {
    let table = read("sep=,\nTitle\n\nid,text\n1,\"a\r\nb\rc\"\n2,x\n\n3,y\n4,z");
    assert_eq!(table.header_line(), 4);
    assert_eq!((0..4).map(|row| table.line(row)).collect::<Vec<_>>(), [5, 8, 10, 11]);
    assert_eq!(table.cell(0, 1), "a\r\nb\rc");
}

#[test]
fn a_quote_that_never_closes_names_its_line() {
    for (text, line) in [
        ("a,b\n1,x\n2,\"open\n3,y\n", 3),
        ("a,b\n1,\"open\n2,\"fine\"\n", 2),
        ("a,b\n\"x\ny\",\"open\n", 3),
        ("a,\"b\n1,2\n", 1),
    ] {
        let message = try_read(text, &["a"]).unwrap_err();
        assert!(message.starts_with(&format!("t.csv:{line}: a quote opens on this line")), "{text:?}: {message}");
    }
}

#[test]
fn a_stray_quote_is_text_or_a_flaw_and_swallows_nothing_silently() {
    assert_reads("a,b\n1,5\" nail\n2,6\" nail\n", "a|b / 1|5\" nail / 2|6\" nail");
    assert_reads("a,b\n\"Big\" Jo,1\n", "a|b / \"Big\" Jo|1");
    assert_reads("a,b\n1,\"say \"hi\" now\"\n2,x\n", "a|b / !1|\"say \"hi\" now\" / 2|x");
    assert_reads("a,b\n1,\"open\n2,12\"\n3,x\n", "a|b / !1|open\n2,12 / 3|x");
    assert_reads("a,b,c\nJo,\",x\nAl,y,y\nEd,\",z\n", "a|b|c / !Jo|,x\nAl,y,y\nEd,|z");
}

#[test]
fn a_cell_of_several_lines_is_not_doubted_for_its_commas() {
    assert_reads("a,b,c\n1,\"Main St, 5\nRom, IT\",x\n", "a|b|c / 1|Main St, 5\nRom, IT|x");
    assert_reads("a,b\n1,\"Main St\nRom, IT\"\n", "a|b / 1|Main St\nRom, IT");
}

#[test]
fn the_encoding_is_the_marked_one_else_the_declared_one() {
    let declared = |bytes: &[u8]| {
        let settings = DelimitedSettings { encoding: Charset::for_label("latin1").ok(), ..Default::default() };
        shown(&super::read(bytes, Path::new("t.csv"), &settings).unwrap())
    };
    assert_eq!(declared(b"a\n\xF8\x80\n"), "a / ø€");
    assert_eq!(declared("\u{FEFF}a\nø€\n".as_bytes()), "a / ø€");
    assert_eq!(declared(b"\xFF\xFEa\0\n\0\xF8\0"), "a / ø");
    assert!(try_read(b"a\n\xF8\n", &[]).unwrap_err().starts_with("t.csv:2: byte 0xF8 does not fit"));
    assert!(try_read(b"a\0\n\0", &[]).unwrap_err().contains("encoding: UTF-16"));
}

#[test]
fn a_gzipped_table_is_read_whole_or_not_at_all() {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(b"a;b\n1;2\n").unwrap();
    let packed = packer.finish().unwrap();
    assert_eq!(shown(&read(&packed)), "a|b / 1|2");
    assert!(try_read(&packed[..packed.len() - 3], &[]).unwrap_err().starts_with("cannot read t.csv"));
}

#[test]
fn what_is_no_table_is_refused_by_name() {
    for empty in ["", "\n \n", ",,,\n", "\u{FEFF}"] {
        assert_eq!(try_read(empty, &[]).unwrap_err(), "t.csv: the file is empty; expected a header and rows");
    }
    assert!(try_read(b"PK\x03\x04", &[]).unwrap_err().contains("workbook"));
    assert!(try_read("a,".repeat(65_001), &[]).unwrap_err().contains("65002 columns; expected 1 to 65000"));
    assert_eq!(read("a,b\n").len(), 0);
}

#[test]
fn a_row_reads_the_same_wherever_a_chunk_ends() {
    let rows = "2,\"é\"\"\r\nb\"\r\n3,\"\"\r\n4,x";
    for padding in HEAD_BYTES - 32..HEAD_BYTES {
        let table = read(format!("a,b\n1,{}\n{rows}", "x".repeat(padding)));
        assert!(shown(&table).ends_with("x / 2|é\"\r\nb / 3| / 4|x"), "{padding}");
        assert_eq!((table.len(), table.line(3)), (4, 6));
    }
    assert_eq!(read(format!("a,b\n1,\"{}\"\n", "x".repeat(HEAD_BYTES * 5))).cell(0, 1).len(), HEAD_BYTES * 5);
}

proptest! {
    #![proptest_config(Config { cases: 500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_the_csv_crate_writes_reads_back(
        rows in prop::collection::vec(["[\",;\r\n aé]{0,5}", "[\",;\t|\r\n 1é]{0,12}", "[\" a]{0,2}"], 0..6),
        delimiter in prop::sample::select(&b",;\t|"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["id", "name", "note"]).unwrap();
        rows.iter().for_each(|row| writer.write_record(row).unwrap());
        let table = try_read(writer.into_inner().unwrap(), &["name"]).unwrap();
        let cells: Vec<Vec<&str>> = (0..table.len()).map(|row| table.original_cells(row).collect()).collect();
        prop_assert_eq!(cells, rows.iter().filter(|row| !row.iter().all(|cell| is_blank(cell))).collect::<Vec<_>>());
    }

    #[test]
    fn no_text_below_the_header_is_lost(body in "[\",;\r\n xé]{0,40}") {
        match try_read(format!("a,b\n{body}"), &["a", "b"]) {
            Ok(table) => prop_assert_eq!(shown(&table).matches('x').count(), body.matches('x').count()),
            Err(message) => prop_assert!(message.contains("never closes"), "{}", message),
        }
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn conformance_csv_spectrum_reads_right() {
    let suite = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/corpus/csv-spectrum");
    let files: Vec<_> = std::fs::read_dir(suite.join("csvs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!files.is_empty());
    for file in files {
        let mut text = std::fs::read_to_string(&file).unwrap();
        if file.to_string_lossy().ends_with("_crlf.csv") && !text.contains('\r') {
            // A checkout by git has lost the line ends that the name and the answer say it has.
            text = text.replace('\n', "\r\n");
        }
        let table = read(&text);
        let object =
            |row| table.headers().iter().cloned().zip(table.original_cells(row)).collect::<serde_json::Value>();
        let json = suite.join("json").join(file.file_name().unwrap()).with_extension("json");
        let mut expected: serde_json::Value = serde_json::from_slice(&std::fs::read(json).unwrap()).unwrap();
        if expected.is_object() {
            // The suite's answer for `location_coordinates` is no list, and has another number than its CSV.
            expected["Contact Phone Number"] = text.lines().nth(1).unwrap().split(',').next().into();
            expected = vec![expected].into();
        }
        assert_eq!((0..table.len()).map(object).collect::<serde_json::Value>(), expected, "{}", file.display());
        assert_eq!(table.row_errors(), []);
    }
}

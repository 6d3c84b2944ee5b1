//! Parquet files as sources and outputs.

mod duckdb;

use std::sync::Arc;

use parquet::data_type::{Int64Type, Int96, Int96Type};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

use crate::excel::{flow, records};
use crate::typed_xml::{XSD, document};
use crate::work::{Run, Work};

const FIELDS: &str = "text whole large money rate ratio paid day clock local zoned";
const ROWS: [&str; 3] = [
    "text= 007 ,whole=-9223372036854775808,large=18446744073709551615,money=-9999999999999999.99,rate=0.125,ratio=-INF,\
     paid=1,day=0001-01-01,clock=23:59:59.999999,local=9999-12-31T23:59:59.5,zoned=2027-01-01T00:30:00+01:00",
    "text=,whole=+07,money= .5 ,rate=-12345678901234567890,ratio=1E-3,paid=false,day=,local=1969-12-31T23:59:59.000001",
    "",
];

/// Writes these fields of the rows to `t.parquet`.
fn write(work: &Work, fields: &str, rows: &[&str]) -> Run {
    work.write("a.xsd", XSD).write("in.xml", document(rows));
    let fields: String = fields.split(' ').map(|field| format!(" --field {field}")).collect();
    work.run(&format!("check in.xml --xsd a.xsd --record /a/r{fields} --valid t.parquet")).exits(0)
}

/// Runs a flow that joins these columns of each row of `t.parquet` with `|`.
fn run(work: &Work, columns: &str, options: &str) -> Run {
    let text: Vec<String> = columns.split(' ').map(|column| format!("{{{column}}}")).collect();
    work.write("f.yaml", flow("t.parquet", &text.join("|"))).run(&format!("run f.yaml {options}"))
}

fn read(work: &Work, columns: &str) -> Vec<String> {
    run(work, columns, "").exits(0);
    records(work)
}

#[test]
fn typed_values_come_back_exact() {
    let work = Work::new();
    write(&work, FIELDS, &ROWS);
    assert_eq!(
        read(&work, FIELDS),
        [
            " 007 |-9223372036854775808|18446744073709551615|-9999999999999999.99|0.125|-INF|true|0001-01-01|\
             23:59:59.999999|9999-12-31T23:59:59.5|2026-12-31T23:30:00Z",
            "|7||0.50|-12345678901234567890.000|0.001|false|||1969-12-31T23:59:59.000001|",
            ""
        ]
    );
}

#[test]
fn a_column_is_text_where_its_type_would_change_a_value() {
    let work = Work::new();
    let rows = [
        "rate=1234567890123456789012345678901234567.5,day=2027-01-31Z,local=2027-01-31T12:00:00,zoned=2300-01-01T00:00:00Z",
        "rate=0.25,local=2027-01-31T12:00:00Z,zoned=2027-01-31T12:00:00.123456789Z,clock=12:00:00.123456789",
    ];
    let summary = write(&work, "rate day local zoned clock", &rows).stdout;
    assert_eq!(
        summary.lines().filter_map(|line| line.strip_prefix("note: t.parquet: ")).collect::<Vec<_>>(),
        [
            "rate is text, since Parquet has no type for so many digits",
            "day is text, since Parquet has no type for a date with a time zone",
            "local is text, since Parquet has no type for times both with and without a time zone",
            "zoned is text, since Parquet has no type for so small a fraction of a second"
        ]
    );
    assert_eq!(
        read(&work, "rate day local zoned clock"),
        [
            "1234567890123456789012345678901234567.5|2027-01-31Z|2027-01-31T12:00:00|2300-01-01T00:00:00Z|",
            "0.25||2027-01-31T12:00:00Z|2027-01-31T12:00:00.123456789Z|12:00:00.123456789"
        ]
    );
}

#[test]
fn rejects_feed_back_from_every_format() {
    for format in ["parquet", "csv", "jsonl", "xlsx"] {
        let work = Work::new();
        write(&work, "rate day", &["rate=1,day=2027-03-04", "rate=1.234,day=2027-03-04", "rate=5.500"]);
        let source = "{file: t.parquet, columns: {rate: {type: decimal, decimal: ','}, day: {format: '%Y-%d-%m'}}}";
        work.write("f.yaml", flow(source, "{rate} {day}"));
        work.write("rules.yaml", "rules: [{assert: \"starts-with(., '1.000')\", message: later}]");
        let first = work.run(&format!("run f.yaml --rules rules.yaml --max-rejects 2 --rejects r.{format}")).exits(0);
        assert!(first.stdout.starts_with("t.parquet:2"), "{}", first.stdout);
        work.run(&format!("run f.yaml --source t=r.{format} --valid again.xml")).exits(0);
        work.shell("mv again.xml out.xml");
        assert_eq!(records(&work), ["1.234 2027-03-04", "5.500 "], "{format}");
    }
}

#[test]
fn a_source_is_never_overwritten() {
    let work = Work::new();
    write(&work, "text", &["text=a"]);
    let before = work.files()["t.parquet"].clone();
    assert!(run(&work, "text", "--valid t.parquet").exits(2).stderr.contains("t.parquet"));
    assert_eq!(work.files()["t.parquet"], before);
}

#[test]
fn the_timestamps_of_older_writers_are_read() {
    let schema = parse_message_type("message m { required int96 spark; required int64 old (TIMESTAMP_MILLIS); }");
    let mut bytes = Vec::new();
    let mut writer = SerializedFileWriter::new(&mut bytes, Arc::new(schema.unwrap()), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let moments = [vec![1, 0, 2_440_588], vec![0, 0, 5_373_484]].map(Int96::from);
    column.typed::<Int96Type>().write_batch(&moments, None, None).unwrap();
    column.close().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(&[-1, 86_400_000], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.close().unwrap();
    let work = Work::new();
    assert_eq!(
        read(work.write("t.parquet", bytes), "spark old"),
        ["1970-01-01T00:00:00.000000001|1969-12-31T23:59:59.999Z", "9999-12-31T00:00:00|1970-01-02T00:00:00Z"]
    );
}

/// Changes bytes all over `t.parquet`. Many changes only give other values, since these files have no checksums.
fn assert_damage_is_an_error(work: &Work, columns: &str, tries: usize) {
    let sound = work.files()["t.parquet"].clone();
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..tries {
        let mut bytes = sound.clone();
        for _ in 0..3 {
            bytes[random.usize(4..sound.len())] = random.u8(..);
        }
        let run = run(work.write("t.parquet", bytes), columns, "--valid /dev/null --quiet");
        assert!((0..=2).contains(&run.code) && !run.stderr.contains("panicked"), "{}", run.stderr);
        refused += usize::from(run.stderr.starts_with("error: t.parquet: the Parquet file is damaged or cut short ("));
    }
    assert!(refused > tries / 4, "only {refused} were refused");
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let work = Work::new();
    write(&work, FIELDS, &ROWS);
    let sound = work.files()["t.parquet"].clone();
    assert_damage_is_an_error(&work, FIELDS, 100);
    for length in [4, 11, sound.len() / 2, sound.len() - 1] {
        let error = run(work.write("t.parquet", &sound[..length]), "text", "").exits(2).stderr;
        assert!(error.starts_with("error: t.parquet: the Parquet file is damaged or cut short ("), "{error}");
    }
}

//! DuckDB writes the files that xmlgate reads, and reads those that it writes. `make parquet-test` runs these.

use super::{FIELDS, ROWS, assert_damage_is_an_error, read, run, write};
use crate::work::Work;

const SCRIPT: &str = "import duckdb
result = duckdb.connect().execute(open('query.sql', encoding='utf-8').read())
print(''.join('|'.join(map(str, row)) + '\\n' for row in result.fetchall()), end='')";

/// A line for each row of the last statement, with `|` between its values.
#[track_caller]
fn duckdb(work: &Work, sql: &str) -> String {
    let python = std::env::var("DUCKDB_PYTHON").expect("run this test with make parquet-test");
    work.write("query.sql", sql).write("query.py", SCRIPT).shell(&format!("TZ=UTC '{python}' query.py")).exits(0).stdout
}

#[test]
#[ignore = "needs DuckDB"]
fn every_type_of_duckdb_comes_in_the_spelling_of_xml() {
    let cases = [
        ("true", "true"),
        ("(-128)::tinyint", "-128"),
        ("65535::usmallint", "65535"),
        ("18446744073709551615::ubigint", "18446744073709551615"),
        ("0.1::float", "0.1"),
        ("1e300::double", "1e300"),
        ("(-0.05)::decimal(4,2)", "-0.05"),
        ("5.8::decimal(18,2)", "5.80"),
        ("'-1234567890123456789012345678.0123456789'::decimal(38,10)", "-1234567890123456789012345678.0123456789"),
        ("'Zoë 😀'", "Zoë 😀"),
        ("'\\x00\\xFF\\x10'::blob", "AP8Q"),
        ("'0a0eebc9-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid", "0a0eebc9-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("'b'::enum('a', 'b')", "b"),
        ("date '1582-10-10'", "1582-10-10"),
        ("time '12:00:00.25'", "12:00:00.25"),
        ("timestamp '1969-12-31 23:59:59.999999'", "1969-12-31T23:59:59.999999"),
        ("timestamp_ms '2027-03-28 02:30:00.5'", "2027-03-28T02:30:00.5"),
        ("timestamp_ns '2027-01-31 12:00:00.123456789'", "2027-01-31T12:00:00.123456789"),
        ("timestamptz '2027-01-01 00:30:00+01'", "2026-12-31T23:30:00Z"),
        ("interval '14 months 3 days 4 hours 0.5 seconds'", "P1Y2M3DT4H0.5S"),
        ("interval '0 days'", "PT0S"),
        ("null", ""),
    ];
    let names: Vec<String> = (0..cases.len()).map(|column| format!("c{column}")).collect();
    let values = cases.map(|(value, _)| value).join(", ");
    let nulls = cases.map(|_| "null").join(", ");
    let work = Work::new();
    for version in ["V1", "V2"] {
        let rows = format!("from (values ({values}), ({nulls})) t({})", names.join(", "));
        duckdb(&work, &format!("copy ({rows}) to 't.parquet' (parquet_version {version})"));
        let expected = [cases.map(|(_, spelled)| spelled).join("|"), String::new()];
        assert_eq!(read(&work, &names.join(" ")), expected);
    }
    assert_damage_is_an_error(&work, &names.join(" "), 100);
    // With V2, DuckDB writes such a first value of a page in 33 bits, and the file is refused.
    duckdb(&work, "copy (select 4294967295::uinteger as c) to 't.parquet'");
    assert_eq!(read(&work, "c"), ["4294967295"]);
}

#[test]
#[ignore = "needs DuckDB"]
fn every_codec_gives_the_rows_of_the_csv_file() {
    let work = Work::new();
    let rows = "select i as id, if(i % 7 = 0, null, 'name ' || i % 50) as name, (i / 8)::decimal(12,3) as amount,
                date '2027-01-01' + i::int as day from range(5000) t(i)";
    let codecs = ["uncompressed", "snappy", "gzip", "zstd", "lz4", "brotli"];
    let copy = |codec| format!("copy ({rows}) to '{codec}.parquet' (compression '{codec}', row_group_size 2048);");
    duckdb(&work, &format!("{} copy ({rows}) to 't.csv'", codecs.map(copy).concat()));
    let xml = |file: &str| run(&work, "id name amount day", &format!("--source t={file} --valid - -q")).exits(0).stdout;
    let expected = xml("t.csv");
    assert!(expected.contains("<r>4999|name 49|624.875|2040-09-08</r>"), "{expected}");
    for codec in codecs {
        assert!(xml(&format!("{codec}.parquet")) == expected, "{codec}");
    }
}

#[test]
#[ignore = "needs DuckDB"]
fn a_value_that_xml_cannot_hold_rejects_its_row() {
    let work = Work::new();
    let rows =
        "from (values (date '2027-01-31', timestamp_ns 'infinity'), (date 'infinity', null), (null, null)) t(d, n)";
    duckdb(&work, &format!("copy ({rows}) to 't.parquet'"));
    let run = run(&work, "d n", "--format json").exits(1);
    assert_eq!(
        run.findings(&["file", "line", "column", "value"]),
        ["t.parquet 1 2 after 9999", "t.parquet 2 1 after 9999"]
    );
    assert_eq!(run.counts(), [[3, 1, 2, 0]]);
}

#[test]
#[ignore = "needs DuckDB"]
fn duckdb_reads_the_types_and_the_values_that_were_written() {
    let work = Work::new();
    write(&work, FIELDS, &ROWS);
    assert_eq!(
        duckdb(&work, "select string_agg(column_type, '; ') from (describe from 't.parquet')"),
        "VARCHAR; BIGINT; DECIMAL(20,0); DECIMAL(20,2); DECIMAL(38,3); DOUBLE; BOOLEAN; DATE; TIME; TIMESTAMP; \
         TIMESTAMP WITH TIME ZONE\n"
    );
    assert_eq!(
        duckdb(&work, "select columns(*)::varchar from 't.parquet'"),
        " 007 |-9223372036854775808|18446744073709551615|-9999999999999999.99|0.125|-inf|true|0001-01-01|\
         23:59:59.999999|9999-12-31 23:59:59.5|2026-12-31 23:30:00+00\n\
         |7|None|0.50|-12345678901234567890.000|0.001|false|None|None|1969-12-31 23:59:59.000001|None\n\
         None|None|None|None|None|None|None|None|None|None|None\n"
    );
    // DuckDB skips a row group by its statistics, so these must order negative decimals rightly.
    assert_eq!(duckdb(&work, "select count(*) from 't.parquet' where money < 0 and rate > 0"), "1\n");
}

#[test]
#[ignore = "needs DuckDB"]
fn duckdb_reads_several_row_groups_and_fixes_a_reject_file() {
    let work = Work::new();
    let row = |number: usize| format!("<r n='{number}'>{}</r>", "x".repeat(100_000));
    work.write("in.xml", format!("<a>{}</a>", (0..200).map(row).collect::<String>()));
    work.run("extract in.xml --record r --field n=@n --field N=. -o big.parquet").exits(0);
    let query =
        "select sum(n::int), sum(length(N_2)), (select num_row_groups from parquet_file_metadata('big.parquet'))
                 from 'big.parquet'";
    assert_eq!(duckdb(&work, query), "19900|20000000|2\n");

    duckdb(&work, "copy (from (values ('1', [1]), ('x', [2])) t(n, tags)) to 't.parquet'");
    run(&work, "xs:integer(n)", "--max-rejects 1 --rejects r.parquet").exits(0);
    assert_eq!(duckdb(&work, "select n, _line + 0, length(_reasons) > 0 from 'r.parquet'"), "x|2|True\n");
    duckdb(&work, "copy (select * replace ('2' as n) from 'r.parquet') to 'fixed.parquet'");
    let again = run(&work, "xs:integer(n)", "--source t=fixed.parquet --valid - -q").exits(0).stdout;
    assert_eq!(again, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<all>\n  <r>2</r>\n</all>\n");
}

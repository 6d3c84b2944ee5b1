use std::path::Path;

use super::ColumnType::{Boolean, Date, DateTime, Decimal, Integer, Time};
use super::*;
use crate::input::table::DelimitedSettings;

/// Settles a column of `cells`, which are split at `|`, in a file with this delimiter.
fn infer(delimiter: char, kind: ColumnType, settings: &SpellingSettings, cells: &str) -> Result<Spelling, String> {
    let rows: String = cells.split('|').map(|cell| format!("r{delimiter}\"{cell}\"\n")).collect();
    let text = format!("id{delimiter}v\n{rows}");
    let table =
        crate::input::table::delimited::read(text.as_bytes(), Path::new("t.csv"), &DelimitedSettings::default())
            .unwrap();
    Spelling::infer(&table, 1, kind, settings).map_err(|error| error.to_string())
}

fn convert(spelling: &Spelling, cell: &str) -> Result<String, String> {
    let mut out = String::new();
    spelling.convert(cell, &mut out).map_err(|misfit| misfit.message().into_text()).map(|()| out)
}

/// The converted cells, with `!` for a misfit; `?` alone if the user is asked.
fn column(delimiter: char, kind: ColumnType, settings: &SpellingSettings, cells: &str) -> String {
    let Ok(spelling) = infer(delimiter, kind, settings, cells) else { return "?".to_owned() };
    let converted = cells.split('|').map(|cell| match convert(&spelling, cell) {
        Ok(value) => {
            assert!(!spelling.is_plain() || value == cell || value.is_empty(), "{cell} changed in a plain column");
            value
        }
        Err(_) => "!".to_owned(),
    });
    converted.collect::<Vec<_>>().join("|")
}

#[track_caller]
fn assert_columns(delimiter: char, kind: ColumnType, cases: &[(&str, &str)]) {
    for (cells, expected) in cases {
        assert_eq!(column(delimiter, kind, &SpellingSettings::default(), cells), *expected, "{cells}");
    }
}

fn marks(decimal: Option<&str>, thousands: Option<&str>) -> SpellingSettings {
    SpellingSettings { decimal: decimal.map(str::to_owned), thousands: thousands.map(str::to_owned), format: None }
}

fn format(format: &str) -> SpellingSettings {
    SpellingSettings { format: Some(format.to_owned()), ..Default::default() }
}

#[test]
fn numbers_keep_their_digits_and_places() {
    for delimiter in [',', ';', '\t'] {
        assert_columns(
            delimiter,
            Decimal,
            &[
                ("12.40|-007|+.5||n/a", "12.40|-007|+.5||!"),
                ("12,40| 3 |−0,10|5,", "12.40|3|-0.10|!"),
                ("1.234,50|12,40|1.000|2000,00", "1234.50|12.40|1000|2000.00"),
                ("1,234.50|1,000|12,34.5", "1234.50|1000|!"),
                ("1 234,50|1\u{A0}000|2\u{202F}000\u{202F}000,125", "1234.50|1000|2000000.125"),
                ("1'234.50|1’000", "1234.50|1000"),
                ("0,123|1,234", "0.123|1.234"),
                ("1.234.567|12", "1234567|12"),
                ("123456789012345678901234567890,10", "123456789012345678901234567890.10"),
                ("1.23450E+03|-1,5e-03|1.234E+00|1.23E+11|7", "1234.50|-0.0015|1.234|!|7"),
                ("1e-2|1|2", "!|1|2"),
                ("1.23E+11|1,23E+11|7E10|NaN|-|1.5", "!|!|!|!|!|1.5"),
            ],
        );
    }
}

#[test]
fn a_number_with_two_readings_needs_evidence_or_a_key() {
    assert_columns(',', Decimal, &[("1.234|5", "1.234|5"), ("1,234|5", "?"), ("1,234|12.5", "1234|12.5")]);
    assert_columns(';', Decimal, &[("1.234|5", "?"), ("1,234", "?"), ("1.234|12,5", "1234|12.5")]);
    assert_columns(';', Decimal, &[("1.234|12.5", "1.234|12.5"), ("1.234|12.5|12,5", "?"), ("1,234|12.5", "?")]);
    assert_columns(';', Decimal, &[("1.234.567|1.234", "1234567|1234")]);
    assert_columns('\t', Decimal, &[("1.234", "1.234")]);
    assert_eq!(
        infer(';', Decimal, &SpellingSettings::default(), "5|1.234").unwrap_err(),
        "t.csv:3: v is \"1.234\", which could be a number with decimals or one with thousands; \
         set `decimal: \".\"` or `thousands: \".\"` for the column"
    );
    assert_eq!(column(';', Decimal, &marks(Some("."), None), "1.234"), "1.234");
    assert_eq!(column(';', Decimal, &marks(None, Some(".")), "1.234"), "1234");
    assert_eq!(column(';', Decimal, &marks(Some(","), None), "1.234"), "1234");
    assert_eq!(column(';', Decimal, &marks(None, Some("")), "1,234"), "1.234");
}

#[test]
fn a_decimal_comma_elsewhere_in_a_tab_file_casts_doubt_on_a_point() {
    let text = "a\tb\n1.234\t12,5\n";
    let table =
        crate::input::table::delimited::read(text.as_bytes(), Path::new("t.txt"), &DelimitedSettings::default())
            .unwrap();
    assert!(Spelling::infer(&table, 0, Decimal, &SpellingSettings::default()).is_err());
}

#[test]
fn one_bad_cell_does_not_change_how_a_column_is_read() {
    for (delimiter, kind, good, bad, expected) in [
        (',', Decimal, "1.234", "12,5", "1.234"),
        (',', Decimal, "1.234", "1.234,50", "1.234"),
        (',', Decimal, "12.50", "1,234", "12.50"),
        (';', Decimal, "12,50", "1.234", "12.50"),
        (';', Decimal, "12,50", "12.40", "12.50"),
        (',', Integer, "12", "12.0", "12"),
        (',', Integer, "5000", "1,500", "5000"),
        (';', Integer, "12", "1,5", "12"),
        (',', Date, "2026-12-31", "03/04/2026", "2026-12-31"),
        (',', Date, "31/12/2026", "12/31/2026", "2026-12-31"),
        (',', Boolean, "true", "yes", "true"),
    ] {
        let (cells, expected) = (format!("{good}|").repeat(20) + bad, format!("{expected}|").repeat(20) + "!");
        assert_columns(delimiter, kind, &[(&cells, &expected)]);
    }
    assert_columns(';', Decimal, &[(&("1.234|".repeat(20) + "12.5"), "?")]);
}

#[test]
fn the_cells_of_a_flawed_row_have_no_say() {
    let text = "a;b\nx;1.234\nx;12,5;y\n";
    let table =
        crate::input::table::delimited::read(text.as_bytes(), Path::new("t.csv"), &DelimitedSettings::default())
            .unwrap();
    assert!(Spelling::infer(&table, 1, Decimal, &SpellingSettings::default()).is_err());
}

#[test]
fn whole_numbers_are_never_rounded() {
    assert_columns(',', Integer, &[("12.0|3.00|4.5", "12|3|!"), ("1,234|5", "1234|5"), ("1.234|1.000|5", "!|!|5")]);
    assert_columns(',', Integer, &[("1.20000E+03|1.5E+00", "1200|!")]);
    assert_columns(';', Integer, &[("1.234|5", "?"), ("1 234|5", "1234|5")]);
}

#[test]
fn declared_marks_are_held_to() {
    let spelling = infer(';', Decimal, &marks(Some(","), Some(".")), "12.40").unwrap();
    assert_eq!(spelling.describe().unwrap(), "numbers written like 1.234,50");
    assert_eq!(convert(&spelling, "3,456").unwrap(), "3.456");
    assert_eq!(convert(&spelling, "12.40").unwrap_err(), r#"is "12.40", which is not a number written like 1.234,50"#);
    assert!(convert(&spelling, "1,23E+11").unwrap_err().contains("may have lost digits"));
    for bad in [marks(Some(";"), None), marks(Some(","), Some(",")), marks(None, Some("..")), format("%Y")] {
        assert!(Spelling::declared(Decimal, &bad).is_err(), "{bad:?}");
    }
}

#[test]
fn dates_are_read_in_the_form_of_their_column() {
    assert_columns(
        ',',
        Date,
        &[
            ("2026-12-31|2026-02-30|2026-01-01+01:00|0000-01-01", "2026-12-31|!|2026-01-01+01:00|!"),
            ("31.12.2026|1.2.2026|2026-12-31|31.12.26", "2026-12-31|2026-02-01|!|!"),
            ("03.04.2026", "2026-04-03"),
            ("12/31/2026|3/4/2026", "2026-12-31|2026-03-04"),
            ("31-12-2026|03-04-2026", "2026-12-31|2026-04-03"),
            ("2026/12/31|2026/1/2", "2026-12-31|2026-01-02"),
            ("20261231|20261331", "2026-12-31|!"),
            ("31 Dec 2026|1-JAN-2026|March 4, 2026|1 Foo 2026", "2026-12-31|2026-01-01|2026-03-04|!"),
            ("2026-12-31 00:00:00|2026-12-31|2026-12-31 10:00:00", "2026-12-31|2026-12-31|!"),
            ("01/01/2026|02/02/2026", "2026-01-01|2026-02-02"),
            ("46387|12/31/26", "!|!"),
            ("03/04/2026|01/01/2026", "?"),
            ("31/12/2026|12/31/2026|03/04/2026", "?"),
            ("03.04.2026|12.31.2026", "?"),
        ],
    );
    assert_eq!(
        infer(',', Date, &SpellingSettings::default(), "03/04/2026").unwrap_err(),
        "t.csv:2: v is \"03/04/2026\", which could be day first or month first; \
         set `format: \"%d/%m/%Y\"` or `format: \"%m/%d/%Y\"` for the column"
    );
}

#[test]
fn times_keep_their_places_and_zones() {
    assert_columns(
        ',',
        DateTime,
        &[
            ("2026-12-31T23:59:00.50Z|2026-12-31T24:00:00", "2026-12-31T23:59:00.50Z|2026-12-31T24:00:00"),
            ("2026-12-31 23:59|2026-12-31 1:02:03,40 +0100", "2026-12-31T23:59:00|2026-12-31T01:02:03.40+01:00"),
            ("12/31/2026 12:05 AM|1/2/2026 1:05:00 pm", "2026-12-31T00:05:00|2026-01-02T13:05:00"),
            ("2026-12-31 10:00:00+00|2026-12-31|2026-12-31 25:00", "2026-12-31T10:00:00+00:00|!|!"),
        ],
    );
    assert_columns(',', Time, &[("9:05|12:00 PM|10:00:60|13:00 PM", "09:05:00|12:00:00|!|!")]);
}

#[test]
fn a_format_is_followed_exactly() {
    for (kind, pattern, cells, expected) in [
        (Date, "%d.%m.%Y", "3.4.2026|31.12.26|30.02.2026|2026-12-31", "2026-04-03|!|!|!"),
        (Date, "%m/%d/%y", "03/04/26", "2026-03-04"),
        (Date, "%Y%m%d", "20260111|2026111", "2026-01-11|!"),
        (Date, "%d %B %Y", "4 March 2026", "2026-03-04"),
        (DateTime, "%d.%m.%Y %H:%M:%S%.f%z", "1.2.2026 10:00:00.50-0530", "2026-02-01T10:00:00.50-05:30"),
        (DateTime, "%Y%m%dT%H%M%SZ", "20260201T100000Z", "2026-02-01T10:00:00Z"),
        (Time, "%I.%M %p", "01.30 PM", "13:30:00"),
        (Time, "%H:%M:%S", "23:59:60", "!"),
    ] {
        assert_eq!(column(',', kind, &format(pattern), cells), expected);
    }
    for (kind, bad) in [(Date, "DD.MM.YYYY"), (Date, "%Y-%m"), (Date, "%d.%m.%!"), (Time, "%I:%M"), (DateTime, "%F")] {
        assert!(Spelling::declared(kind, &format(bad)).is_err(), "{bad}");
    }
}

#[test]
fn the_format_that_a_question_offers_reads_the_cell() {
    for cell in ["03/04/2026 10:00", "03/04/2026 10:00:30", "3/4/2026 1:00 PM", "03/04/2026T10:00:30.5 +01:00"] {
        let question = infer(',', DateTime, &SpellingSettings::default(), cell).unwrap_err();
        let offered = question.split("format: \"").nth(1).unwrap().split('"').next().unwrap();
        assert!(column(',', DateTime, &format(offered), cell).starts_with("2026-04-03T"), "{question}");
    }
}

#[test]
fn booleans_are_read_in_the_words_of_their_column() {
    assert_columns(
        ',',
        Boolean,
        &[
            ("true|0|maybe", "true|0|!"),
            ("TRUE|False|true|1", "true|false|true|1"),
            ("yes|No|true|y", "true|false|true|!"),
            ("J|N|N", "true|false|false"),
            ("WAHR|FALSCH", "true|false"),
        ],
    );
}

#[test]
fn only_a_spelling_other_than_xmls_is_described() {
    let described = |kind, cells| infer(',', kind, &SpellingSettings::default(), cells).unwrap().describe();
    assert_eq!(described(Decimal, "1.5|x|"), None);
    assert_eq!(described(Decimal, " 1.5").unwrap(), "values without their outer spaces");
    assert_eq!(described(Date, "12/31/2026").unwrap(), "dates written like 12/31/2026");
}

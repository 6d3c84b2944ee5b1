//! The pictures of numbers and dates.

use super::*;

#[test]
fn number_pictures() {
    let format = |arguments: &str| standard(&format!("format-number({arguments})"));
    check(
        format,
        &[
            ("1234567.891, '#,##0.00'", "1,234,567.89"),
            ("7, '0000'", "0007"),
            ("0.5, '#.##'", ".5"),
            ("0, '#.##'", ".0"),
            ("0, '#'", "0"),
            ("-6, '000'", "-006"),
            ("-6.5, '0.00;(0.00)'", "(6.50)"),
            ("0.145, '0.#%'", "14.5%"),
            ("0.125, '0.00'", "0.12"),
            ("123456789, '#,##,##0'", "1234,56,789"),
            ("1e30, '0'", "1000000000000000000000000000000"),
            ("1 div 0e0, 'EUR 0'", "EUR Infinity"),
            ("(), '0'", "NaN"),
            ("0.12345, '0.000,00'", "0.123,45"),
            ("1, '0.0.0'", "error: picture"),
            ("1, '0#'", "error: picture"),
            ("1, 'abc'", "error: picture"),
            ("1, '#.##0,00'", "error: picture"),
        ],
    );
}

#[test]
fn date_pictures() {
    let format = |picture: &str| {
        standard(&format!("format-dateTime(xs:dateTime('2027-01-02T15:04:05.678-05:30'), '{picture}')"))
    };
    check(
        format,
        &[
            ("[D01].[M01].[Y0001]", "02.01.2027"),
            ("[Y01][M,2][D]", "27012"),
            ("[FNn], [MNn,*-3] [D1o]", "Saturday, Jan 2nd"),
            ("[h]:[m]:[s].[f01] [PN]", "3:04:05.67 PM"),
            ("[[[W]]] [d] [F1]", "[53] 2 6"),
            ("[Z] [z] [Z0000]", "-05:30 GMT-05:30 -0530"),
            ("[YI]", "MMXXVII"),
            ("[Q]", "error: picture"),
            ("[Y", "error: picture"),
        ],
    );
    check(
        |text| on_root("<d>2026-12-31</d>", text, Dialect::Gate),
        &[
            ("format-date(., '[M01]/[Y]')", "12/2026"),
            ("format-date(., '[H]')", "error: picture"),
            ("format-date(., 'yyyy-MM-dd')", "error: such as [D01].[M01].[Y0001]"),
            ("format-number(-0.001, '0.00')", "0.00"),
        ],
    );
}

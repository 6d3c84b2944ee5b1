//! What number formats do to the values of cells.

use rust_xlsxwriter::Format;

use super::Cell::*;
use super::{records, sheet, work_on, workbook};

#[test]
fn a_number_is_read_as_displayed_wherever_its_section_shows_leading_zeros() {
    let cases = [
        ("00000", 42.0, "00042"),
        ("00000", 0.0, "00000"),
        ("00000", 1_234_567.0, "1234567"),
        ("00000", -42.5, "-00042.5"),
        ("00.00", 5.5, "05.50"),
        ("00.00", 5.555, "05.555"),
        ("00.##", 5.0, "05"),
        ("0#", 7.0, "07"),
        ("0####", 1067.0, "01067"),
        ("??000", 7.0, "007"),
        ("#,#00.00", 5.0, "05.00"),
        ("00,000", 1067.0, "01067"),
        (r###"0#" "##" "##" "##" "##"###, 199_001_234.0, "01 99 00 12 34"),
        (r"0#\.##\.##", 19_900.0, "01.99.00"),
        ("00_ 00", 830.0, "08 30"),
        (r#""0"0"#, 612_345.0, "0612345"),
        (r"\0#", 612_345.0, "0612345"),
        (r#""00"General"#, 49.0, "0049"),
        (r#""0"@"#, 49.0, "049"),
        (r##""+49 (0)"#"##, 3012.0, "+49 (0)3012"),
        (r"000\-00\-0000", 1_234_567.0, "001-23-4567"),
        ("00/00/0000", 3_022_026.0, "03/02/2026"),
        (r#"[Red]"INV-"0000_)"#, 7.0, "INV-0007"),
        ("K0000", 7.0, "K0007"),
        ("ID0000", 7.0, "ID0007"),
        (r"[<=99999]00000;00000\-0000", 731.0, "00731"),
        (r"[<=99999]00000;00000\-0000", 7_311_234.0, "00731-1234"),
        ("[>999]0;000", 7.0, "007"),
        ("[>999]0;000", -7.0, "-007"),
        ("[<10]00;[<1000]0000;000000", 1067.0, "001067"),
        ("00000;@", -42.0, "-00042"),
        (r"\+00;\-00", 5.0, "+05"),
        (r"\+00;\-00", -5.0, "-05"),
        (r"\+00;\-00", 0.0, "+00"),
        ("0;-000", 5.0, "5"),
        ("0;-000", -5.0, "-005"),
        ("000;-0", -5.0, "-5"),
        ("000;000-", -5.0, "-005"),
        ("000;[Red]000", -5.0, "-005"),
        (r"00.00_);\(00.00\)", -5.5, "-05.50"),
        (r#"000;000" CR""#, -5.0, "-005"),
        (r#"00.00;00.00"CR""#, -1234.5, "-1234.50"),
        (r#"00;"▲"00"#, -5.0, "-05"),
        (r#"00" DR";00" CR""#, -5.0, "-05 CR"),
        ("0;-0;000", 0.0, "000"),
        ("000;-000;0", 0.0, "0"),
        ("000;;", -5.0, "-5"),
        // These show no leading zeros, or another number than the stored one.
        ("General", 42.0, "42"),
        ("0.00", 42.0, "42"),
        (r#""2020-"0"#, 42.0, "42"),
        ("#,##0.00 \"€\"", 1234.5, "1234.5"),
        ("#,#00.00 \"€\"", 5.5, "5.5"),
        ("0.00 USD", 1234.5, "1234.5"),
        ("00%", 0.05, "0.05"),
        ("00.0E+00", 5.0, "5"),
        ("000,", 12_345.0, "12345"),
        ("00.0,,", 12_345.0, "12345"),
        ("00 0/0", 5.5, "5.5"),
        // A section decides whether a number is a date.
        ("[<1]0.00;yyyy-mm-dd", 46_056.0, "2026-02-03"),
        ("[<1]0.00;yyyy-mm-dd", 0.5, "0.5"),
        ("[>9999]yyyy-mm-dd;0", 2026.0, "2026"),
        ("[<1]h:mm;yyyy-mm-dd", 46_056.0, "2026-02-03"),
        ("h:mm;;", 0.0, "00:00:00"),
        ("[h]:mm;-[h]:mm", -0.5, "-PT12H"),
        ("[mm]", 0.5, "PT12H"),
        ("mm:ss.00", 0.000_5, "00:00:43.2"),
        ("[$-411]ggge", 46_056.0, "2026-02-03"),
    ];
    let cells = cases.map(|(code, number, _)| [Text(code), Shown(number, code)]);
    let rows: Vec<&[_]> =
        [&[Text("code"), Text("v")][..]].into_iter().chain(cells.iter().map(|row| &row[..])).collect();
    let work = work_on(workbook([sheet("S", &rows)]), "b.xlsx", "{code} gives {v}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), cases.map(|(code, _, text)| format!("{code} gives {text}")));
}

#[test]
fn the_section_for_text_can_add_zeros_and_a_padded_number_is_still_a_number() {
    let rows: &[&[_]] = &[
        &[Text("phone"), Text("sum")],
        &[Text(""), Shown(-5.5, r"00.00;\(00.00\)")],
        &[Text("x"), Shown(1234.5, "0,000.00")],
        &[Shown(7.0, "*0#"), Number(1.0)],
        &[Shown(0.0, "yyyy-mm-dd;;"), Number(1.0)],
    ];
    let mut sheet = sheet("S", rows);
    sheet.write_with_format(1, 0, "612", &Format::new().set_num_format(r#"0;0;0;"0"@"#)).unwrap();
    let work = work_on(workbook([sheet]), "{file: b.xlsx, columns: {sum: decimal}}", "{phone} {sum * 2}");
    assert_eq!(
        work.run("run f.yaml --format json").exits(1).findings(&["message"]),
        [
            r#"phone is "7", which has as many leading zeros as its column is wide; give it a format such as 00000"#,
            r#"phone is "0", which is formatted as a date but is no real date"#,
        ]
    );
    assert_eq!(records(&work), ["0612 -11.00", "x 2469.00"]);
}

#[test]
fn every_built_in_format_of_a_date_or_a_time_is_one() {
    let kinds: [(&[u8], f64, &str); 7] = [
        (&[14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81], 46_056.0, "2026-02-03"),
        (&[18, 19, 20, 21, 32, 33, 45, 47, 75, 76, 78, 80], 0.0, "00:00:00"),
        (&[22, 77], 46_056.0, "2026-02-03T00:00:00"),
        (&[46, 79], 0.5, "PT12H"),
        (&[34, 35, 52, 53, 55, 56], 46_056.0, "2026-02-03"),
        (&[34, 35, 52, 53, 55, 56], 0.75, "18:00:00"),
        (&[1, 4, 9, 11, 12, 37, 44, 48, 49, 59, 62, 67, 70], 46_056.0, "46056"),
    ];
    let cases = kinds.into_iter().flat_map(|(ids, serial, text)| ids.iter().map(move |&id| (id, serial, text)));
    let mut sheet = sheet("S", &[&[Text("id"), Text("v")]]);
    for (row, (id, serial, _)) in (1..).zip(cases.clone()) {
        sheet.write(row, 0, id).unwrap();
        sheet.write_with_format(row, 1, serial, &Format::new().set_num_format(format!("\"built-in {id}\""))).unwrap();
    }
    // The library cannot name every built-in format, so each custom one is swapped for its id.
    let book = super::with_part(&workbook([sheet]), "xl/styles.xml", |mut styles| {
        let custom =
            regex::Regex::new(r#"<numFmt numFmtId="(\d+)" formatCode="&quot;built-in (\d+)&quot;"/>"#).unwrap();
        for (whole, [own, id]) in custom.captures_iter(&styles.clone()).map(|found| found.extract()) {
            styles = styles.replace(whole, "").replace(&format!("numFmtId=\"{own}\""), &format!("numFmtId=\"{id}\""));
        }
        styles
    });
    let work = work_on(book, "b.xlsx", "{id} {v}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), cases.map(|(id, _, text)| format!("{id} {text}")).collect::<Vec<_>>());
}

#[test]
fn dates_that_are_stored_as_text_read_like_those_stored_as_numbers() {
    let rows: &[&[_]] = &[&[Text("v")], &[Shown(1.0, "yyyy-mm-dd")], &[Shown(2.0, "h:mm")]];
    let book = super::with_part(&workbook([sheet("S", rows)]), "xl/worksheets/sheet1.xml", |xml| {
        xml.replace("><v>1</v>", r#" t="d"><v>2026-02-03T00:00:00.000</v>"#)
            .replace("><v>2</v>", r#" t="d"><v>1899-12-30T08:30:00</v>"#)
    });
    let work = work_on(book, "b.xlsx", "{v}");
    work.run("run f.yaml").exits(0);
    assert_eq!(records(&work), ["2026-02-03", "08:30:00"]);
}

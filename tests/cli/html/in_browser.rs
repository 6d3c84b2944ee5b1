//! The page as a person uses it, in Chromium and in Firefox. A browser takes seconds to start, so each runs several
//! scenarios.

use std::time::{Duration, Instant};

use super::browser::{Browser, Key, Kind, wait_until};
use super::{MARKUP, report_on_rows, with_rows};
use crate::gate::with_files;
use crate::work::Work;

#[test]
#[ignore = "needs Chromium"]
fn chromium() {
    use_pages(Kind::Chromium);
}

#[test]
#[ignore = "needs Firefox"]
fn firefox() {
    use_pages(Kind::Firefox);
}

fn use_pages(kind: Kind) {
    let work = report_on_rows();
    let mut page = Browser::open(kind, &work.path("r.html"));
    let scenarios: [fn(&mut Browser, &Work); 7] = [
        lists_and_pages_work_by_keyboard,
        every_filter_is_shown_and_can_be_removed,
        the_download_has_the_cells_and_no_formula,
        cells_are_searched_and_one_record_can_be_singled_out,
        xml_lines_are_shown_and_searched,
        a_large_report_opens_at_once_and_fits_a_phone,
        an_earlier_page_still_works_under_its_notice,
    ];
    for scenario in scenarios {
        page.load(&work.path("r.html"));
        scenario(&mut page, &work);
        page.assert_no_complaints();
    }
}

fn lists_and_pages_work_by_keyboard(page: &mut Browser, _: &Work) {
    assert_eq!(page.texts("#status"), ["1–50 of 1,212"]);
    page.choose("#next");
    assert_eq!((page.texts("#status"), &*page.texts(".record")[0]), (vec!["51–100 of 1,212".into()], "R51"));

    page.search("r1100 LONG short");
    assert_eq!(page.texts("#rows td:first-child p"), ["s.csv", "row 1101, column note"]);
    assert_eq!(page.texts(".cells dt"), ["id", "n", "note"]);
    assert_eq!(page.texts(".cells dd"), ["R1100", MARKUP, "long"]);
    assert_eq!(page.texts("mark"), ["long"]);
    assert_eq!(page.value("document.images.length"), 0);

    page.choose("#clear");
    page.focus("#search");
    for key in [Key::Tab, Key::ArrowDown, Key::ArrowDown] {
        page.press(key);
    }
    assert_eq!(page.texts("#rows .tag"), ["warning: short"; 12]);
}

fn every_filter_is_shown_and_can_be_removed(page: &mut Browser, _: &Work) {
    assert_eq!(page.texts("#active").len(), 0);
    page.choose(".chart .error a");
    assert_eq!(page.texts(".filter"), ["Severity: error", "Rule: number", "Field: n"]);
    assert_eq!(page.texts("#status"), ["1–50 of 1,200 that match, among 1,212"]);

    page.choose(".causes .warning a");
    page.search("R7");
    let cause = format!("Cause: {}", page.texts(".causes .warning a")[0]);
    assert_eq!(page.texts("#status"), ["No finding matches these filters"]);
    assert_eq!(page.texts(".filter"), [&cause, "Search: R7"]);
    page.choose(".filter");
    assert_eq!((page.texts(".filter"), page.texts(".record")), (vec!["Search: R7".into()], vec!["R7".into()]));
    page.choose(".filter");
    assert_eq!((page.texts("#active").len(), page.texts("#status")), (0, vec!["1–50 of 1,212".into()]));

    page.choose(".chart .error a");
    page.search("bad");
    page.show_as_printed();
    assert_eq!(page.texts("#search, #clear, #download").len(), 0);
    assert_eq!(page.texts(".filter"), ["Severity: error", "Rule: number", "Field: n", "Search: bad"]);
    assert_eq!(page.texts("#status"), ["1–500 of 1,199 that match, among 1,212"]);
}

fn the_download_has_the_cells_and_no_formula(page: &mut Browser, downloads: &Work) {
    let work = with_rows("", "");
    let others = "b,\"x;=1,\"\"2\"\"\",ok,-5,Müller, +1+1,@A1\n";
    work.write(
        "s.csv",
        format!("id,n,note,value,=twin,twin,twin\na,{MARKUP},ok,\"\t=1\",\"\r\n=2\",,\n{others}c,3,ok,,,,\n"),
    );
    work.run("run flow.yaml --report r.html").exits(1);
    page.load(&work.path("r.html"));
    assert_eq!(page.texts(".cells dd")[4], "\n=2");
    page.choose("#download");
    let bytes = || std::fs::read(downloads.path("findings.csv")).unwrap_or_default();
    wait_until(|| bytes().ends_with(b"\r\0\n\0"));
    let bytes = bytes();
    let (text, _, _) = encoding_rs::UTF_16LE.decode(bytes.strip_prefix(b"\xFF\xFE").unwrap());
    let mut reader = csv::ReaderBuilder::new().delimiter(b'\t').has_headers(false).from_reader(text.as_bytes());
    let rows: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
    assert_eq!(
        rows[0].join("|"),
        "severity|rule|file|place|line|field|record|value|message|path|id|n|note|value (cell)|'=twin|twin|twin"
    );
    assert_eq!(rows[1][..8].join("|"), format!("error|number|s.csv|row 2, column n|2|n|a|'{MARKUP}"));
    assert_eq!(rows[1][10..].join("|"), format!("a|'{MARKUP}|ok|\\u0009=1|' =2||"));
    assert_eq!(rows[2][10..].join("|"), "b|x;=1,\"2\"|ok|-5|Müller|' +1+1|'@A1");
    assert_eq!(rows.len(), 3);
}

fn cells_are_searched_and_one_record_can_be_singled_out(page: &mut Browser, _: &Work) {
    let work = with_rows("", "");
    let rows = "A-1,x,,Mu\u{308}ller KG,DE36999900\nA-10,y,,Müllerhof,AT5799\nB-2,z,,(for A-1),NL87 TEST 0000\nA-1-2,w,,\"Korn\nund Saat\",\n";
    work.write("s.csv", format!("id,n,note,name,iban\n{rows}")).run("run flow.yaml --report r.html").exits(1);
    page.load(&work.path("r.html"));
    let searches: [(&str, &[&str]); 9] = [
        ("müller", &["A-1", "A-10"]),
        ("\"müller\"", &["A-1"]),
        ("DE36 9999", &["A-1"]),
        ("NL87TEST0000", &["B-2"]),
        ("\"korn und\"", &["A-1-2"]),
        ("\"(for\"", &["B-2"]),
        ("s.csv:3:2", &["A-10"]),
        ("a-10", &["A-10"]),
        ("a-1", &["A-1", "B-2"]),
    ];
    for (search, records) in searches {
        page.search(search);
        assert_eq!(page.texts(".record"), records, "{search}");
    }
    assert_eq!(page.texts("#chosen .link"), ["Show only the record A-1"]);
    page.choose("#chosen .link");
    assert_eq!((page.texts(".filter"), page.texts(".record")), (vec!["Record: A-1".into()], vec!["A-1".into()]));
    page.choose("#clear");
    page.choose("#rows tr:nth-child(3) .record button");
    assert_eq!((page.texts(".filter"), page.texts(".record")), (vec!["Record: A-10".into()], vec!["A-10".into()]));
}

fn xml_lines_are_shown_and_searched(page: &mut Browser, _: &Work) {
    let long = format!("<r>\n<v>1</v>\n<v>{}</v>\n</r>", "x".repeat(500));
    let work = with_files(&[("a.xml", "<r>\n  <v>4711</v>\n  <v>&lt;b></v>\n</r>\n"), ("b.xml", &long)]);
    work.run("check . --xsd n.xsd --report r.html").exits(1);
    page.load(&work.path("r.html"));
    page.resize(320);
    assert_fits(page);
    page.search("4711");
    assert_eq!(page.texts(".place"), ["line 3, column 3"]);
    assert_eq!(page.texts(".lines span"), ["1", "2", "3", "4"]);
    assert_eq!(page.texts(".lines code"), ["<r>", "  <v>4711</v>", "  <v>&lt;b></v>", "</r>"]);
    assert_eq!(page.texts("mark"), ["<v>&lt;b></v>"]);
}

fn a_large_report_opens_at_once_and_fits_a_phone(page: &mut Browser, _: &Work) {
    let work = with_rows(&(0..50_000).map(|row| format!("R{row},x,long\n")).collect::<String>(), "");
    work.run("run flow.yaml --report r.html").exits(1);
    let start = Instant::now();
    page.load(&work.path("r.html"));
    assert_eq!((page.texts("#status"), page.texts(".record").len()), (vec!["1–50 of 100,000".into()], 50));
    // That is many times what it takes, and far less than drawing every row would.
    assert!(start.elapsed() < Duration::from_secs(20), "{:?}", start.elapsed());
    page.resize(320);
    assert_fits(page);
    page.value("document.querySelectorAll('.totals dd').forEach(total => total.textContent = '123,456,789')");
    assert_fits(page);
    page.search("R49999");
    assert_eq!(page.texts(".record"), ["R49999"; 2]);
}

/// Nothing is wider than the window, and each number is on one line and inside its box.
#[track_caller]
fn assert_fits(page: &mut Browser) {
    assert_eq!(page.value("document.documentElement.scrollWidth <= innerWidth"), true);
    let broken =
        "[...document.querySelectorAll('.totals dd, .inputs td, .count, .chart span:last-child')].filter(box => {
        const text = document.createRange();
        text.selectNodeContents(box);
        const tops = [...text.getClientRects()].map(line => line.top);
        return Math.max(...tops) - Math.min(...tops) > 5 || box.scrollWidth > box.clientWidth + 1;
    }).map(box => box.textContent).join()";
    assert_eq!(page.value(broken), "");
}

fn an_earlier_page_still_works_under_its_notice(page: &mut Browser, work: &Work) {
    work.run("run flow.yaml --xsd gone.xsd --report r.html").exits(2);
    page.load(&work.path("r.html"));
    assert_eq!(page.texts("h1"), ["Out of date", "Failed"]);
    assert_eq!(page.texts("#status"), ["1–50 of 1,212"]);
}

//! The HTML report. `make browser-test` runs the tests that need Chromium.

use serde_json::json;

use crate::gate::with_files;
use crate::html_browser::{Browser, Key, wait_until};
use crate::work::Work;

const MARKUP: &str = "=</script><img src=x onerror=alert(1)><!--";

/// 1,200 rows with a bad number, of which every hundredth has a warning too.
fn report_on_rows() -> Work {
    let row = |row: usize| match row {
        1100 => format!("R{row},{MARKUP},long\n"),
        _ => format!("R{row},bad{row},{}\n", if row.is_multiple_of(100) { "long" } else { "ok" }),
    };
    let rules = "key: '@id'\nrules:\n- {id: number, field: v, type: integer}\n\
                 - {id: short, field: w, length: 2, severity: warning}";
    let flow = "sources: {s: s.csv}\nrules: rules.yaml\n\
                template: <r xmlns:g='urn:xmlgate'><o g:each='$s' id='{id}'><v>{n}</v><w>{note}</w></o></r>";
    let rows = format!("id,n,note\n{}", (1..=1200).map(row).collect::<String>());
    let work = with_files(&[("s.csv", &rows), ("rules.yaml", rules), ("flow.yaml", flow)]);
    work.run("run flow.yaml --report r.html").exits(1);
    work
}

#[test]
fn the_page_gives_its_verdict_and_causes_without_a_script_and_loads_nothing() {
    let page = report_on_rows().read("r.html");
    let plain = &page[..page.find("<script").unwrap()];
    let parts =
        ["default-src 'none'", "<h1>Failed</h1>", "<dt>Rejected</dt><dd>1,200</dd>", "<svg", "<h2>2 causes</h2>"];
    assert!(parts.map(|part| plain.find(part).expect(part)).is_sorted());
    assert!(["http:", "https:", "unsafe-inline", "innerHTML"].iter().all(|part| !page.contains(part)));
}

#[test]
#[ignore = "needs Chromium"]
fn search_filters_pages_and_download_work_by_keyboard() {
    let work = report_on_rows();
    let mut page = Browser::open(&work.path("r.html"));
    assert_eq!(page.texts("#status"), ["1–50 of 1,212"]);
    page.focus("#next");
    page.press(Key::Enter);
    assert_eq!((page.texts("#status"), &*page.texts(".record")[0]), (vec!["51–100 of 1,212".into()], "R51"));

    page.focus("#search");
    page.type_text("r11 LONG");
    assert_eq!(page.texts(".record"), ["R1100"]);
    assert_eq!(page.texts(".cells dt"), ["id", "n", "note"]);
    assert_eq!(
        (page.texts(".cells dd"), page.texts("mark")),
        (["R1100", MARKUP, "long"].map(String::from).into(), vec!["long".into()])
    );
    page.type_text(" nowhere");
    assert_eq!(page.texts("#status"), ["No finding matches"]);

    page.focus("#clear");
    page.press(Key::Enter);
    page.focus("#search");
    [Key::Tab, Key::ArrowDown, Key::ArrowDown].into_iter().for_each(|key| page.press(key));
    assert_eq!(page.texts("#rows .tag"), ["warning: short"; 12]);
    [Key::Tab, Key::ArrowDown].into_iter().for_each(|key| page.press(key));
    assert_eq!(page.texts("#status"), ["No finding matches"]);

    page.focus(".causes .warning a");
    page.press(Key::Enter);
    assert_eq!(page.texts("#status"), ["1–12 of 12 of one cause, among 1,212"]);
    page.focus(".chart .error a");
    page.press(Key::Enter);
    assert_eq!(page.texts("#status"), ["1–50 of 1,200 that match, among 1,212"]);

    page.focus("#download");
    page.press(Key::Enter);
    wait_until(|| work.path("findings.csv").metadata().is_ok_and(|file| file.len() > 0));
    let rows: Vec<_> =
        csv::Reader::from_path(work.path("findings.csv")).unwrap().records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0][9], &rows[1099][9]), (1200, "bad1", &*format!("'{MARKUP}")));
    assert_eq!(page.value("document.images.length"), 0);
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

#[test]
#[ignore = "needs Chromium"]
fn xml_lines_are_shown_and_fit_a_phone_and_paper() {
    let long = format!("<r>\n<v>1</v>\n<v>{}</v>\n{}</r>", "x".repeat(500), "<v>y</v>\n".repeat(70));
    let work = with_files(&[("a.xml", "<r>\n  <v>1</v>\n  <v>&lt;b></v>\n</r>\n"), ("b.xml", &long)]);
    work.run("check . --xsd n.xsd --report r.html").exits(1);
    let mut page = Browser::open(&work.path("r.html"));
    page.call(
        "Emulation.setDeviceMetricsOverride",
        json!({"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": false}),
    );
    assert_eq!(page.value("document.documentElement.scrollWidth <= 360"), true);
    page.value("dispatchEvent(new Event('beforeprint'))");
    assert_eq!(page.texts(".place").len(), 72);

    page.focus("#file");
    page.press(Key::ArrowDown);
    assert_eq!(page.texts(".lines span"), ["1", "2", "3", "4"]);
    assert_eq!(page.texts(".lines code"), ["<r>", "  <v>1</v>", "  <v>&lt;b></v>", "</r>"]);
    assert_eq!(page.texts("mark"), ["<v>&lt;b></v>"]);
    assert!(page.complaints.is_empty(), "{:?}", page.complaints);
}

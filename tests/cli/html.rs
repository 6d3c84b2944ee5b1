//! The HTML report, and what the other reports for people share with it. `make browser-test` runs the tests that need
//! a browser.

mod browser;
mod causes;
mod in_browser;
mod out_of_date;
mod places;
pub mod summary;

use regex::Regex;

use crate::gate::with_files;
use crate::work::Work;

const MARKUP: &str = "=</script><img src=x onerror=alert(1)><!--";

/// A flow over the rows of `s.csv`, with these keys added. `n` must be a whole number.
fn with_rows(rows: &str, keys: &str) -> Work {
    let rules = "key: '@id'\nrules:\n- {id: number, field: v, type: integer}\n\
                 - {id: short, field: w, length: {max: 2}, severity: warning}";
    let template = "<r xmlns:g='urn:xmlgate'><o g:each='$s' id='{id}'><v>{n}</v><w>{note}</w><w>ok</w></o></r>";
    let flow = format!("sources: {{s: s.csv}}\nrules: rules.yaml\ntemplate: {template}\n{keys}");
    with_files(&[("s.csv", &format!("id,n,note\n{rows}")), ("rules.yaml", rules), ("flow.yaml", &flow)])
}

/// 1,200 rows with a bad number, of which every hundredth has a warning too.
fn report_on_rows() -> Work {
    let row = |row: usize| match row {
        1100 => format!("R{row},{MARKUP},long\n"),
        _ => format!("R{row},bad{row},{}\n", if row.is_multiple_of(100) { "long" } else { "ok" }),
    };
    let work = with_rows(&(1..=1200).map(row).collect::<String>(), "");
    work.run("run flow.yaml --report r.html").exits(1);
    work
}

/// The text of each part of `r.html` that the group of `pattern` matches, as it reads without a script.
fn texts_in(work: &Work, pattern: &str) -> Vec<String> {
    let (page, tag) = (work.read("r.html"), Regex::new("<[^>]*>").unwrap());
    let text = |markup: &str| tag.replace_all(markup, "").replace("&quot;", "\"").replace("&amp;", "&");
    Regex::new(pattern).unwrap().captures_iter(&page).map(|found| text(&found[1])).collect()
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

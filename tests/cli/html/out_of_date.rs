//! A page that is left from before a run that could not be done.

use super::{texts_in, with_rows};
use crate::gate::{GOOD, with_files};
use crate::work::Work;

const NOTICE: &str = r#"<header id="out-of-date".*?>(.*)</header>"#;

fn after_a_run() -> Work {
    let work =
        with_rows("a,1,\nb,x,\n", "params: {day: r}\nvalid: ok.xml\nrejects: bad.csv\nreport: ['{$day}.html', r.md]");
    work.run("run flow.yaml").exits(1);
    work
}

#[test]
fn it_says_so_once_and_all_else_stays_as_it_was() {
    let work = after_a_run();
    work.write("s.csv", "id,secret\n");
    let (mut before, page) = (work.files(), work.read("r.html"));
    for time in ["2027-03-01T08:00:00Z", "2027-03-02T09:30:00Z"] {
        work.run(&format!("run flow.yaml --now {time}")).exits(2);
    }
    let notice = "Out of dateA later run, at 2027-03-02 09:30 UTC, could not be done (exit code 2). \
                  Its log says why. Everything below is about an earlier run.";
    assert_eq!(texts_in(&work, NOTICE), [notice]);
    assert_eq!(texts_in(&work, "<title>(.*)</title>"), ["xmlgate report: out of date"]);
    assert!(work.read("r.html").ends_with(page.split_once("<main>\n").unwrap().1));
    before.insert("r.html".to_owned(), work.read("r.html").into_bytes());
    assert!(work.files() == before);

    work.write("s.csv", "id,n,note\na,1,\n").run("run flow.yaml").exits(0);
    assert_eq!(texts_in(&work, NOTICE).len(), 0);
}

#[test]
fn a_mistake_in_the_flow_or_the_options_marks_it_too() {
    let marks = |added: &str, flags: &str| {
        let work = after_a_run();
        work.write("flow.yaml", work.read("flow.yaml") + added).run(&format!("run flow.yaml {flags}")).exits(2);
        texts_in(&work, NOTICE).len()
    };
    assert_eq!(marks("\nmax-reject: 1", ""), 1);
    assert_eq!(marks("\n: [", "--report r.html"), 1);
    assert_eq!(marks("", "--set dya=1"), 1);
    assert_eq!(marks("", "--xsd gone.xsd"), 1);
    assert_eq!(marks("", "--xsd gone.xsd --limit 1"), 0, "a trial changes no file");
    assert_eq!(marks("", "--xsd gone.xsd --report other.html"), 0);

    for arguments in ["check gone.xml", "check", "extract gone.xml"] {
        let work = with_files(&[("a.xml", GOOD)]);
        work.run("check a.xml --report r.html").exits(0);
        work.run(&format!("{arguments} --report r.html")).exits(2);
        assert_eq!(texts_in(&work, NOTICE).len(), 1, "{arguments}");
    }
}

#[test]
fn a_file_that_is_no_report_is_left_alone_and_none_is_made() {
    let work = after_a_run();
    let ours = work.read("r.html");
    for other in
        ["", "<!DOCTYPE html>\n<title>xmlgate report: notes</title><main>\n", &ours.replace("xmlgate report:", "Ours:")]
    {
        let before = work.write("r.html", other).files();
        work.run("run flow.yaml --xsd gone.xsd --report r.html --report new/r.html").exits(2);
        assert!(work.files() == before && !work.path("new").exists(), "{other}");
    }
}

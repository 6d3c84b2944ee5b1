//! The shared cases that speak of extracting, on their own files.

use crate::shared;
use crate::work::Work;

fn case(name: &str) -> Work {
    Work::copy_of(&shared(&format!("cases/{name}")))
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn loops_are_matched_by_namespace_and_text_is_whole() {
    let clubs = case("14-extract-namespace-loops-missing");
    let log = case("15-extract-mixed-cdata");
    for (work, arguments, name) in [
        (&clubs, "/clubs/club --field @id --field city --field fee", "expected-clubs.jsonl"),
        (&clubs, "/clubs/club/phone --field club=../@id --field city=../city --field phone=.", "expected-phones.csv"),
        (&clubs, "/clubs/club/team --field club=../@id --field team=.", "expected-teams.csv"),
        (&log, "/log/entry --field @id --field msg", "expected.csv"),
    ] {
        work.run(&format!("extract input.xml --record {arguments} -o out/{name}")).exits(0);
        assert_eq!(work.read(&format!("out/{name}")), work.read(name));
    }
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn codes_and_letters_come_back_as_they_were() {
    let codes = case("04-leading-zeros-decimal-comma").run("extract expected.xml --field code -o -").exits(0);
    assert_eq!(codes.stdout, "code\n00731\n00008\n7E10\n");
    let shops = case("08-encodings");
    for name in ["expected.xml", "expected-latin1.xml", "expected-utf16.xml"] {
        assert_eq!(shops.run(&format!("extract {name} -o -")).exits(0).stdout, "id,name\n1,Søren Grüne\n2,Café €5\n");
    }
}

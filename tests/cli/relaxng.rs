//! RELAX NG at its limits, and in the library. The usual behaviour is in `tests/cases/relaxng_*`.

use xmlgate::{Checker, Options};

use crate::work::{Run, Work};

fn check(schema: &str, xml: &str) -> Run {
    Work::new().write("s.rnc", schema).write("d.xml", xml).run("check d.xml --schema s.rnc --quiet")
}

/// The definitions `d1` to `d{count}`, each with the one before it in the place of `BEFORE`.
fn chain(count: usize, pattern: &str) -> String {
    (1..=count)
        .map(|number| format!("d{number} = {}\n", pattern.replace("BEFORE", &format!("d{}", number - 1))))
        .collect()
}

#[test]
fn definitions_that_double_are_not_expanded() {
    let schema = format!("start = element r {{ d60 }} d0 = element a {{ empty }}\n{}", chain(60, "BEFORE, BEFORE"));
    assert_eq!(check(&schema, "<r><a/><a/></r>").exits(1).stdout, "d.xml:1:1: error[relaxng]: r needs a (/r/a)\n");
    let excepts = chain(40, "(string - BEFORE) | (token - BEFORE)");
    check(&format!("start = element r {{ d40 }} d0 = 'a'\n{excepts}"), "<r>a</r>").exits(0);
}

#[test]
fn an_element_with_two_readings_at_each_level_takes_no_exponential_time() {
    let schema = "start = x | y  x = element r { (x | y)?, element p { empty }? }  y = element r { (x | y)?, element q { empty }? }";
    check(schema, &("<r>".repeat(999) + &"</r>".repeat(999))).exits(0);
}

#[test]
fn a_schema_past_a_limit_is_refused() {
    let brackets = format!("element r {{ {}empty{} }}", "(".repeat(5000), ")".repeat(5000));
    assert_eq!(
        check(&brackets, "<r/>").exits(2).stderr,
        "error: s.rnc:1: brackets are nested deeper than the limit of 200\n"
    );
    let references = format!("start = element r {{ d10001 }} d0 = empty\n{}", chain(10_001, "BEFORE"));
    assert!(check(&references, "<r/>").exits(2).stderr.contains("nested deeper than the limit of 10000"));

    let work = Work::new();
    for level in 0..40 {
        work.write(&format!("{level}.rnc"), format!("external '{0}.rnc' | external '{0}.rnc'", level + 1));
    }
    let run = work.write("40.rnc", "element r { empty }").write("d.xml", "<r/>").run("check d.xml --schema 0.rnc");
    assert!(run.exits(2).stderr.contains("the schema includes more than 50 MB"));
}

#[test]
fn content_with_too_many_readings_does_not_pass() {
    let schema = format!("start = element r {{ d60 }} d0 = element a {{ empty }}?\n{}", chain(60, "BEFORE, BEFORE"));
    assert_eq!(
        check(&schema, &format!("<r>{}</r>", "<a/>".repeat(200))).exits(1).stdout,
        "d.xml:1:1: error[relaxng]: r could not be checked: the schema can read its content in too many ways (/r)\n"
    );
}

/// Each child leads to a state that was never met before, so the states are forgotten on the way.
#[test]
fn forgetting_states_changes_no_verdict() {
    let schema = format!(
        "a = element a {{ empty }} b = element b {{ empty }} start = element r {{ (a | b)*, a{} }}",
        ", (a | b)".repeat(40)
    );
    let mut random = fastrand::Rng::with_seed(1);
    let children: String = (0..50_000).map(|_| if random.bool() { "<a/>" } else { "<b/>" }).collect();
    check(&schema, &format!("<r>{children}<a/>{}</r>", "<b/>".repeat(40))).exits(0);
    let run = check(&schema, &format!("<r>{children}{}<a/>{}</r>", "<b/>".repeat(41), "<b/>".repeat(39)));
    assert_eq!(run.exits(1).stdout, "d.xml:1:1: error[relaxng]: r needs a or b (/r/a)\n");
}

#[test]
fn a_checker_validates_many_documents_with_one_schema() {
    let work = Work::new();
    work.write("s.rnc", "element r { element n { xsd:integer }+ }");
    let mut options = Options::default();
    options.schemas = vec![work.path("s.rnc")];
    let checker = Checker::new(&options).unwrap();
    let messages = |xml: &str| -> Vec<String> {
        checker
            .check_bytes("d.xml", xml.as_bytes())
            .unwrap()
            .each_finding()
            .map(|finding| finding.message.clone())
            .collect()
    };
    assert_eq!(messages("<r><n>x</n></r>"), ["n is \"x\"; expected an integer"]);
    assert_eq!(messages("<r><n>1</n></r>"), [""; 0]);
    assert_eq!(messages("<r/>"), ["r needs n"]);
}

//! `xmlgate check` as a gate: which files get which checks, and how the command ends.

mod action;
mod scenarios;

use std::os::unix::fs::symlink;

use crate::work::{Run, Work, project};

pub const NUMBERS_XSD: &str = r#"<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema">
<xs:element name="r"><xs:complexType><xs:sequence>
<xs:element name="v" type="xs:integer" maxOccurs="unbounded"/>
</xs:sequence><xs:attribute name="on" type="xs:date"/></xs:complexType></xs:element></xs:schema>"#;
pub const GOOD: &str = "<r><v>1</v></r>";
pub const BAD: &str = "<r><v>x</v></r>";

/// A folder with `n.xsd` and these files.
pub fn with_files(files: &[(&str, &str)]) -> Work {
    let work = Work::new();
    work.write("n.xsd", NUMBERS_XSD);
    files.iter().for_each(|(name, content)| _ = work.write(name, content));
    work
}

/// The name of each input, with `!` after one that failed.
fn verdicts(run: &Run) -> String {
    let verdict = |input: &serde_json::Value| {
        format!("{}{}", input["file"].as_str().unwrap(), if input["passed"] == true { "" } else { "!" })
    };
    run.json()["inputs"].as_array().unwrap().iter().map(verdict).collect::<Vec<_>>().join(" ")
}

fn checked(work: &Work, arguments: &str, code: i32) -> String {
    verdicts(&work.run(&format!("check {arguments} --format json")).exits(code))
}

#[test]
fn folders_and_globs_give_what_a_shell_would() {
    let names = ["d/a.xml", "d/B.XML", "d/c.gpx", "d/sub/e.xml", "d/.f.xml", "d/.git/g.xml", "[x]/h.xml"];
    let work = with_files(&names.map(|name| (name, GOOD)));
    symlink("..", work.path("d/sub/circle")).unwrap();
    symlink("nowhere", work.path("d/dangling")).unwrap();
    for (arguments, expected) in [
        ("d", "d/B.XML d/a.xml d/sub/e.xml"),
        ("'d/*.xml'", "d/a.xml"),
        ("'d/*'", "d/B.XML d/a.xml d/c.gpx d/dangling! d/sub/e.xml"),
        ("'**/*.{gpx,XML}'", "d/B.XML d/c.gpx"),
        ("'d/.*.xml'", "d/.f.xml"),
        ("'*/.git/*.xml'", "d/.git/g.xml"),
        ("'[x]/*.xml'", "[x]/h.xml"),
        ("d/sub ./d/sub/e.xml d/../d/sub", "d/sub/e.xml"),
    ] {
        let run = work.run(&format!("check {arguments} --format json"));
        assert_eq!(verdicts(&run), expected, "{arguments}");
    }
}

#[test]
fn one_name_that_matches_nothing_fails_the_run_unless_that_is_allowed() {
    let work = with_files(&[("a.xml", GOOD), ("empty/readme.txt", "")]);
    for name in ["'*.xlm'", "empty", "'gone/*.xml'"] {
        assert!(work.run(&format!("check a.xml {name}")).exits(2).stderr.contains("no XML file matches"));
        assert_eq!(checked(&work, &format!("a.xml {name} --allow-empty"), 0), "a.xml");
    }
    work.run("check gone.xml --allow-empty").exits(2);
}

#[test]
fn a_broken_file_is_bad_data_and_stops_no_other() {
    let work = with_files(&[("a.xml", "<r><v>"), ("b.xml", ""), ("e.xml", GOOD)]);
    work.write("c.xml", b"<r>\xFF\x00</r>").shell("gzip < e.xml | head -c 20 > d.xml.gz").exits(0);
    assert_eq!(checked(&work, ". --xsd n.xsd", 1), "a.xml! b.xml! c.xml! d.xml.gz! e.xml");
    assert_eq!(checked(&work, "d.xml.gz", 1), "d.xml.gz!");
}

#[test]
fn an_unreadable_file_stops_no_other_but_the_run_is_not_done() {
    let work = with_files(&[("in/a.xml", BAD), ("in/c.xml", GOOD), ("report.json", "earlier")]);
    symlink("nowhere", work.path("in/b.xml")).unwrap();
    let before = work.files();
    let run = work.run("check in gone.xml --xsd n.xsd --format json --report report.json --out-dir out").exits(2);
    assert_eq!(verdicts(&run), "in/a.xml! in/b.xml! in/c.xml gone.xml!");
    assert_eq!(
        run.stderr,
        "error: cannot read in/b.xml, gone.xml; the other files were checked, and no output is written\n"
    );
    assert_eq!(work.files(), before);
}

#[test]
fn many_files_give_the_same_reports_whatever_the_number_of_jobs() {
    let work = with_files(&[]);
    (0..600).for_each(|file| _ = work.write(&format!("in/{file}.xml"), [GOOD, BAD, "<r>"][file % 3]));
    let outputs = [1, 5].map(|jobs| {
        let reports = "--report r.html --report r.junit.xml --report r.sarif --report r.gitlab.json --report r.md";
        let run = work.run(&format!("check in --xsd n.xsd --now 2027-01-01 --jobs {jobs} {reports}")).exits(1);
        (run.stdout, work.files())
    });
    assert!(outputs[0].0.ends_with("FAILED: 400 of 600 inputs\n"));
    assert!(outputs[0] == outputs[1]);
}

#[test]
fn the_report_of_the_last_run_is_no_input_of_the_next() {
    let work = with_files(&[("a.xml", GOOD)]);
    for _ in 0..2 {
        assert_eq!(checked(&work, ". --xsd n.xsd --report junit.xml", 0), "a.xml");
    }
}

const SAVED: &str = "
exclude: '**/*.draft.xml'
checks:
  - {input: numbers, exclude: numbers/old, xsd: n.xsd}
  - {input: ['tracks/*.gpx', numbers/small.xml], rules: small.yaml}
";

fn repository() -> Work {
    with_files(&[
        ("xmlgate.yaml", SAVED),
        ("small.yaml", "rules: [{id: small, field: v, range: {max: 5}}]"),
        ("numbers/bad.xml", BAD),
        ("numbers/small.xml", "<r><v>9</v></r>"),
        ("numbers/x.draft.xml", BAD),
        ("numbers/old/y.xml", BAD),
        ("tracks/t.gpx", GOOD),
        ("pom.xml", "<project/>"),
    ])
}

#[test]
fn a_bare_check_runs_every_saved_check() {
    let expected = "numbers/bad.xml! numbers/small.xml tracks/t.gpx numbers/small.xml!";
    let work = repository();
    assert_eq!(checked(&work, "--report junit.xml", 1), expected);
    assert!(work.read("junit.xml").contains(r#"tests="3" failures="2""#));
    let elsewhere = work.shell("cd tracks && xmlgate run ../xmlgate.yaml --format json").exits(1);
    assert_eq!(verdicts(&elsewhere).replace("../", ""), expected);
}

#[test]
fn named_files_get_the_checks_whose_input_matches_them() {
    let work = repository();
    assert_eq!(checked(&work, "./numbers/small.xml", 1), "./numbers/small.xml ./numbers/small.xml!");
    assert_eq!(checked(&work, "\"$PWD/numbers/bad.xml\"", 1), "$WORK/numbers/bad.xml!");
    assert_eq!(checked(&work, "tracks", 0), "tracks/t.gpx");
    assert_eq!(checked(&work, "numbers/small.xml --xsd n.xsd", 0), "numbers/small.xml");
}

#[test]
fn a_named_file_that_is_excluded_or_that_no_check_covers_is_pointed_out() {
    let work = repository();
    let run = work.run("check pom.xml tracks/t.gpx numbers/old/y.xml --format json").exits(0);
    assert_eq!(verdicts(&run), "tracks/t.gpx pom.xml");
    let remarks = [
        "not checked: xmlgate.yaml excludes numbers/old/y.xml",
        "well-formed only: no check of xmlgate.yaml has a schema or rules for pom.xml",
    ];
    assert_eq!((&run.json()["remarks"], &run.json()["well_formed_only"]), (&remarks[..].into(), &false.into()));
    assert_eq!(checked(work.write("pom.xml", "<project>"), "pom.xml", 1), "pom.xml!");
}

#[test]
fn a_saved_check_that_is_left_with_no_file_names_its_line() {
    let work = repository();
    work.write("xmlgate.yaml", "checks:\n- input: pom.xml\n- {input: numbers/old, exclude: '**/y.xml'}");
    assert!(work.run("check").exits(2).stderr.starts_with("error: xmlgate.yaml:3: this check is left with no file"));
}

#[test]
fn quiet_prints_only_the_findings_of_a_run_that_fails() {
    let work = with_files(&[("a.xml", GOOD), ("b.xml", BAD)]);
    assert_eq!(work.run("check a.xml --xsd n.xsd --quiet").exits(0).stdout, "");
    let run = work.write("xmlgate.yaml", "{input: ., xsd: n.xsd, quiet: true}").run("check").exits(1);
    assert_eq!(run.stdout, "b.xml:1:4: error[xsd]: v is \"x\"; expected an integer (/r/v)\n");
}

#[test]
fn the_action_passes_its_inputs_on_as_text_and_writes_a_job_summary() {
    let work = with_files(&[("a $(touch ran).xml", BAD), ("-b.xml", GOOD), ("summary", "earlier\n")]);
    let inputs = "INPUT_FILES='a $(touch ran).xml\n\n -b.xml' INPUT_XSD=n.xsd GITHUB_STEP_SUMMARY=summary";
    let action =
        |redact| work.shell(&format!("{inputs} INPUT_REDACT={redact} '{}'", project("scripts/action.sh").display()));
    let annotation = "::error file=a $(touch ran).xml,line=1,col=4,title=xmlgate xsd::v is \"***\";";
    assert!(action("true").exits(1).stdout.starts_with(annotation));
    assert!(work.read("summary").starts_with("earlier\n## ❌ xmlgate FAILED: 1 of 2 inputs\n"));
    assert!(!work.path("ran").exists());
    action("yes").exits(2);
}

#[test]
fn every_command_has_examples_in_its_help_and_is_completed() {
    let work = Work::new();
    let help = work.run("--help").exits(0).stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(commands.contains(&"check"));
    for command in commands {
        let help = work.run(&format!("{command} --help")).exits(0).stdout;
        assert!(help.contains("Examples:\n"), "give `xmlgate {command}` an after_help that starts with Examples:");
    }
    let script = "source <(xmlgate completions bash); COMP_WORDS=(xmlgate check --reda); COMP_CWORD=2; \
                  _xmlgate xmlgate --reda check; echo $COMPREPLY";
    assert_eq!(work.shell(&format!("bash -c '{script}'")).stdout, "--redact\n");
}

#[test]
fn the_json_schemas_have_the_keys_that_the_reader_knows_and_every_description_has_its_key() {
    let work = with_files(&[("a.xml", GOOD), ("odd.yaml", "zzzzzz: 1")]);
    for (kind, module, command) in
        [("flow", "config", "run odd.yaml"), ("rules", "validate/rules", "check a.xml --rules odd.yaml")]
    {
        let schema = work.run(&format!("schema {kind}")).exits(0).json();
        let root = schema.pointer(&schema["allOf"][0]["$ref"].as_str().unwrap()[1..]).unwrap();
        let refusal = work.run(command).exits(2).stderr;
        let known = refusal.trim_end().split_once("known keys: ").unwrap().1.split(" and ").next().unwrap();
        known.split(", ").for_each(|key| assert!(root["properties"][key].is_object(), "{kind} lacks {key}"));

        let definitions = schema["definitions"].as_object().unwrap();
        let file = format!("src/{module}/keys.txt");
        for (key, _) in
            std::fs::read_to_string(project(&file)).unwrap().lines().filter_map(|line| line.split_once(": "))
        {
            let is_used = definitions.values().any(|definition| definition["properties"][key].is_object());
            assert!(is_used, "{file} describes {key}, which is no key; remove or rename that line");
        }
    }
}

//! Compiled Schematron. Each test runs as XSLT 1.0 and, with `make saxon-test`, as 2.0.

use xmlgate::{Checker, Options, RuleSeverity, Severity};

use super::{FLOW, work};
use crate::work::Work;

macro_rules! on_both_engines {
    ($($name:ident),* $(,)?) => {
        mod libxslt { $(#[test] fn $name() { super::$name("1.0") })* }
        mod saxon { $(#[test] #[ignore = "needs Java and Saxon-HE"] fn $name() { super::$name("2.0") })* }
    };
}

on_both_engines!(
    records_are_routed_as_by_the_source_form,
    an_assertion_that_breaks_when_rejects_are_taken_out_blocks_the_valid_file,
    each_spelling_of_a_location_leads_to_its_node,
    an_attribute_is_found_by_the_order_in_which_its_rule_fired,
    ids_severities_and_messages_are_those_of_the_report,
    no_document_passes_without_a_report,
    it_is_applied_only_to_documents_of_its_namespaces,
    the_stylesheet_knows_the_file_and_the_parameters,
    a_checker_compiles_it_once_for_all_threads,
);

/// `at_root` is written into the report first. `templates` are the rules, in the mode `m`.
fn sheet(version: &str, at_root: &str, templates: &str) -> String {
    format!(
        r#"<xsl:stylesheet version="{version}" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"
    xmlns:svrl="http://purl.oclc.org/dsdl/svrl" xmlns:p="urn:p">
<xsl:template match="/">
  <svrl:schematron-output>{at_root}<xsl:apply-templates mode="m"/></svrl:schematron-output>
</xsl:template>
<xsl:template match="text()" mode="m"/>
<xsl:template name="location"><xsl:attribute name="location"><xsl:for-each select="ancestor-or-self::*">
  <xsl:value-of select="concat('/', name(), '[', 1 + count(preceding-sibling::*[name() = name(current())]), ']')"/>
</xsl:for-each></xsl:attribute></xsl:template>
{templates}</xsl:stylesheet>"#
    )
}

fn rule(context: &str, id: &str, test: &str, text: &str) -> String {
    format!(
        r#"<xsl:template match="{context}" mode="m"><svrl:fired-rule context="{context}"/>
<xsl:if test="not({test})"><svrl:failed-assert id="{id}" test="{test}">
  <xsl:call-template name="location"/><svrl:text>{text}</svrl:text>
</svrl:failed-assert></xsl:if><xsl:apply-templates mode="m"/></xsl:template>"#
    )
}

fn sales(version: &str, more: &str) -> Work {
    let listed = rule("Sale", "listed", "Amount &lt;= /Sales/@limit * 1", "Too much.");
    let closed = rule("Shop", "closed", "@name != 'b'", r#"Shop &lt;<xsl:value-of select="@name"/>> is closed."#);
    let work = work();
    work.write("r.xsl", sheet(version, "", &format!("{listed}{closed}{more}")));
    work.write("compiled.yaml", FLOW.replace("r.sch", "r.xsl"));
    work
}

fn records_are_routed_as_by_the_source_form(version: &str) {
    let work = sales(version, "");
    let check = |rules: &str| {
        let outputs = "--valid valid.xml --rejects rejects.xml --format json";
        let run = work.run(&format!("check sales.xml --rules {rules} --record //Sale {outputs}")).exits(1);
        (run.json()["findings"].clone(), run.counts(), work.read("valid.xml"), work.read("rejects.xml"))
    };
    assert_eq!(check("r.sch"), check("r.xsl"));
    work.run("check valid.xml --rules r.xsl").exits(0);

    let run = work.run("run compiled.yaml --valid made.xml --format json").exits(1);
    assert_eq!(run.findings(&["rule", "file", "line"]), ["listed sales.csv 3", "closed sales.csv 4"]);
    assert_eq!(run.counts(), [[4, 1, 3, 0]]);
    assert!(work.read("made.xml").contains(r#"<Shop name="a"><Sale><Amount>1</Amount></Sale></Shop></Sales>"#));

    work.write("compiled.yaml", FLOW.replace("r.sch", "r.xsl").replace("valid.xml", "made.xml, append: true"));
    work.write("sales.csv", "shop,amount\nc,12\nc,4\n");
    assert_eq!(work.run("run compiled.yaml --max-rejects 1 --format json").exits(0).counts(), [[2, 1, 1, 0]]);
    work.run("check made.xml --rules r.xsl").exits(0);
    assert_eq!(work.read("made.xml").matches("<Sale>").count(), 2);
}

fn an_assertion_that_breaks_when_rejects_are_taken_out_blocks_the_valid_file(version: &str) {
    let work = sales(version, &rule("Sales", "four", "count(//Sale) = 4", "Four sales."));
    for command in ["check sales.xml --rules r.xsl --record //Sale --valid valid.xml", "run compiled.yaml"] {
        let run = work.run(&format!("{command} --max-rejects 4 --format json")).exits(1);
        assert!(run.findings(&["rule"]).contains(&"four".to_owned()), "{}", run.stdout);
        assert!(!work.path("valid.xml").exists());
    }
}

fn each_spelling_of_a_location_leads_to_its_node(version: &str) {
    let xml =
        "<a xmlns='urn:p' xmlns:d='urn:q/[1]'>\n<d:b/>\n<b/>\n<b only='1' d:at='2'>\n<c xmlns=''/>t<!--n--></b></a>";
    let step = |local: &str| format!("*[local-name()='{local}' and namespace-uri()='urn:p']");
    let of_skeleton_1 = format!("/{}/{}[3]", step("a"), step("b"));
    let locations = [
        (&*of_skeleton_1, "/a/b[2]"),
        ("/*:a[namespace-uri()='urn:p'][1]/*:b[namespace-uri()='urn:p'][2]/c[1]", "/a/b[2]/c"),
        ("/Q{urn:p}a[1]/Q{urn:q/[1]}b[1]", "/a/d:b"),
        ("/Q{urn:p}a[1]/Q{urn:p}b[2]/Q{}c[1]", "/a/b[2]/c"),
        ("/Q{urn:p}a[1]/Q{urn:p}b[2]/@Q{urn:q/[1]}at", "/a/b[2]/@d:at"),
        ("/p:a/p:b[2]/@only", "/a/b[2]/@only"),
        ("/a/b[2]/@*[local-name()='at' and namespace-uri()='urn:q/[1]']", "/a/b[2]/@d:at"),
        ("/a/d:b", "/a/d:b"),
        ("/*[1]/*[3]/*[name() = 'c']", "/a/b[2]/c"),
        ("/@only", "/a/b[2]/@only"),
        ("/a/b[2]/absent[1]", "/a/b[2]"),
        ("no path", "/a"),
    ];
    let mut report = r#"<svrl:ns-prefix-in-attribute-values prefix="p" uri="urn:p"/>"#.to_owned();
    for (id, (location, _)) in locations.iter().enumerate() {
        let location = location.replace('{', "{{").replace('}', "}}");
        report += &format!(r#"<svrl:failed-assert id="{id:02}" test="x" location="{location}"/>"#);
    }
    let work = Work::new();
    let run = work
        .write("a.xml", xml)
        .write("r.xsl", sheet(version, &report, ""))
        .run("check a.xml --rules r.xsl --format json");
    let mut found = run.exits(1).findings(&["rule", "path", "line"]);
    found.sort();
    let line = |path: &str| {
        [("/c", 5), ("b[2]", 4), ("d:b", 2), ("", 1)].iter().find(|(part, _)| path.contains(part)).unwrap().1
    };
    let expected = locations.iter().enumerate().map(|(id, (_, path))| format!("{id:02} {path} {}", line(path)));
    assert_eq!(found, expected.collect::<Vec<_>>());
}

fn an_attribute_is_found_by_the_order_in_which_its_rule_fired(version: &str) {
    let work = Work::new();
    work.write("a.xml", "<a>\n<b n='1'/>\n<b n='7'/>\n<b n='2'/></a>");
    for (context, location, line) in [("b/@n", "/@n", "3"), ("@n", "{.}", "3"), ("b[2]/@n", "/@n", "1")] {
        let report = format!(
            r#"<xsl:for-each select="//{context}"><svrl:fired-rule context="{context}"/>
            <xsl:if test=". > 5"><svrl:failed-assert test="x" location="{location}"/></xsl:if></xsl:for-each>"#
        );
        let run = work.write("r.xsl", sheet(version, &report, "")).run("check a.xml --rules r.xsl --format json");
        assert_eq!(run.exits(1).findings(&["line"]), [line], "{context}");
    }
}

fn ids_severities_and_messages_are_those_of_the_report(version: &str) {
    let report = r#"<svrl:active-pattern id="pattern"/><svrl:fired-rule context="a"/>
        <svrl:failed-assert test="b" location="/a"/>
        <svrl:fired-rule context="a" id="rule" role="warning"/>
        <svrl:successful-report test="@n" location="/a"><svrl:diagnostic-reference>See <xsl:value-of select="a/@n"/>.
          </svrl:diagnostic-reference><svrl:text> It is
          <xsl:value-of select="a/@n"/>, no less.</svrl:text></svrl:successful-report>
        <svrl:failed-assert id="own-{name(*)}" flag="fatal" test="c" location="/a"><svrl:text>No c.</svrl:text></svrl:failed-assert>"#;
    let work = Work::new();
    work.write("a.xml", "<a n='secret'/>").write("r.XSLT", sheet(version, report, ""));
    let check = |flags: &str| work.run(&format!("check a.xml --rules r.XSLT --format json {flags}"));
    let found = |flags: &str| check(flags).findings(&["rule", "severity", "message"]);
    assert_eq!(
        found("--report r.svrl"),
        ["pattern error b is false", "rule warning It is secret, no less. (See secret.)", "own-a error No c."]
    );
    assert!(
        work.read("r.svrl").contains(r#"<svrl:successful-report id="rule" flag="warning" location="/a" test="@n""#)
    );
    assert_eq!(found("--redact")[1..], ["rule warning It is ***, no less. (See ***.)", "own-a error No c."]);

    let run = check("--severity pattern=off --severity own-a=warning --severity onw-a=off").exits(0);
    assert_eq!(run.findings(&["rule", "severity"]), ["rule warning", "own-a warning"]);
    assert_eq!(run.json()["remarks"][0], "severity names onw-a, which no rule was seen to have; check the spelling");
}

fn no_document_passes_without_a_report(version: &str) {
    let work = Work::new();
    work.write("a.xml", "<a/>");
    let with_root =
        |body: &str| sheet(version, "", &format!(r#"<xsl:template match="/" priority="9">{body}</xsl:template>"#));
    for (body, problem) in [
        ("", "r.xsl "),
        ("<html/>", "r.xsl gives no SVRL for this file: its output is \"html\", not svrl:schematron-output"),
        ("fine", "r.xsl gives no SVRL for this file: its output is not XML"),
        (r#"<svrl:schematron-output/><xsl:message terminate="yes">no</xsl:message>"#, "r.xsl stopped on this file: no"),
        (
            "<svrl:schematron-output><svrl:error>bad</svrl:error></svrl:schematron-output>",
            "r.xsl failed on this file: bad",
        ),
    ] {
        let run = work.write("r.xsl", with_root(body)).run("check a.xml --rules r.xsl --valid ok.xml").exits(1);
        assert!(run.stdout.contains("error[xslt]: ") && run.stdout.contains(problem), "{}", run.stdout);
        assert!(!work.path("ok.xml").exists());
    }
    work.write("xmlgate.yaml", "{input: a.xml, rules: r.xsl, expect: fail}");
    assert!(work.run("check").exits(1).stdout.contains("expected the file to be refused, but it could not be checked"));
    assert!(
        work.run("check a.xml --rules r.xsl --phase p").exits(2).stderr.contains("r.xsl is compiled for one phase")
    );
    work.write("r.xsl", format!(r#"<a xsl:version="{version}" xmlns:xsl="http://www.w3.org/1999/XSL/Transform"/>"#));
    assert!(
        work.run("check a.xml --rules r.xsl").exits(2).stderr.contains("to transform each input with it, use --xslt")
    );
}

fn it_is_applied_only_to_documents_of_its_namespaces(version: &str) {
    let rules = rule("p:a", "named", "@n", "No n.") + &rule("*[@old]", "any", "false()", "Old.");
    let work = Work::new();
    work.write("r.xsl", sheet(version, "", &rules)).write("r.yaml", "rules: [{assert: 'true()'}]");
    work.write("own.xml", "<x old='1'><a xmlns='urn:p'/></x>").write("other.xml", "<a old='1'/>");
    let found =
        |more: &str| work.run(&format!("check *.xml --rules r.xsl {more} --format json")).findings(&["file", "rule"]);
    assert_eq!(found(""), ["other.xml rules", "own.xml any", "own.xml named"]);
    assert_eq!(found("--rules r.yaml"), ["own.xml any", "own.xml named"]);
}

fn the_stylesheet_knows_the_file_and_the_parameters(version: &str) {
    let text = r#"<xsl:value-of select="concat($given, document(@href))"/>"#;
    let work = Work::new();
    work.write("r.xsl", sheet(version, "", &(rule("a", "r", "b", text) + r#"<xsl:param name="given"/>"#)));
    for folder in ["one", "two"] {
        work.write(&format!("{folder}/a.xml"), "<a href='list'/>")
            .write(&format!("{folder}/list"), format!("<l>{folder}</l>"));
    }
    let run = work.run("check one/a.xml two/a.xml --rules r.xsl --set given=is- --record /a --jobs 1 --format json");
    assert_eq!(run.findings(&["message"]), ["is-one", "is-two"]);
}

fn a_checker_compiles_it_once_for_all_threads(version: &str) {
    let work = sales(version, "");
    let mut options = Options::default();
    options.rules = vec![work.path("r.xsl")];
    options.severities = vec![("closed".to_owned(), RuleSeverity::Warning)];
    let checker = &Checker::new(&options).unwrap();
    std::fs::remove_file(work.path("r.xsl")).unwrap();
    std::thread::scope(|scope| {
        for amount in 8..14 {
            scope.spawn(move || {
                let xml =
                    format!("<Sales limit='10'>\n<Shop name='b'><Sale><Amount>{amount}</Amount></Sale></Shop></Sales>");
                let outcome = checker.check_bytes("upload.xml", xml.as_bytes()).unwrap();
                assert_eq!(outcome.passed(), amount <= 10);
                assert_eq!((outcome.findings[0].severity, outcome.findings[0].line), (Severity::Warning, Some(2)));
            });
        }
    });
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_starts_once_for_all_files_and_checks() {
    let work = sales("2.0", "");
    work.write("bin/java", "#!/bin/sh\necho started >> starts\nPATH=${PATH#*:} exec java \"$@\"\n");
    work.write("other.xsl", work.read("r.xsl"));
    work.write("xmlgate.yaml", "checks: [{input: in, rules: r.xsl}, {input: in, rules: [r.xsl, other.xsl]}]");
    for number in 0..30 {
        work.write(&format!("in/{number}.xml"), "<Sales/>");
    }
    work.shell("chmod +x bin/java; JAVA_HOME= PATH=$PWD/bin:$PATH xmlgate check").exits(0);
    assert_eq!(work.read("starts"), "started\n");
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_that_ends_early_gives_no_verdict() {
    let work = Work::new();
    let endless =
        r#"<xsl:value-of select="count(string-to-codepoints(string-join((1 to 99999999) ! 'text', name(*))))"/>"#;
    work.write("r.xsl", sheet("3.0", endless, "")).write("a.xml", "<a/>");
    let run = work.shell("JAVA_TOOL_OPTIONS=-Xmx64m xmlgate check a.xml --rules r.xsl --max-rejects 1").exits(2);
    assert!(run.stderr.contains("it ended early"), "{}", run.stderr);
}

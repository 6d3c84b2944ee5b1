//! `--xslt`. What both engines must do is written once, and runs as XSLT 1.0 and, with `make saxon-test`, as 2.0.

mod guards;
mod version_1;

use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::work::Work;

const COPY: &str =
    r#"<xsl:template match="@*|node()"><xsl:copy><xsl:apply-templates select="@*|node()"/></xsl:copy></xsl:template>"#;

/// `body` starts on line 2.
fn sheet(version: &str, body: &str) -> String {
    let namespaces = r#"xmlns:xsl="http://www.w3.org/1999/XSL/Transform" xmlns:exsl="http://exslt.org/common""#;
    let output = r#"<xsl:output omit-xml-declaration="yes" encoding="UTF-8"/>"#;
    format!(
        "<xsl:stylesheet version=\"{version}\" {namespaces} extension-element-prefixes=\"exsl\">\n{body}\n{output}</xsl:stylesheet>"
    )
}

/// A server on the loopback that counts its callers.
struct Mock {
    address: String,
    calls: Arc<AtomicUsize>,
}

impl Mock {
    fn start() -> Self {
        let (listener, calls) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<AtomicUsize>::default());
        let (address, counted) = (listener.local_addr().unwrap().to_string(), Arc::clone(&calls));
        std::thread::spawn(move || listener.incoming().for_each(|_call| _ = counted.fetch_add(1, Ordering::SeqCst)));
        Self { address, calls }
    }

    /// One call of its own comes last, which shows that it counts.
    #[track_caller]
    fn assert_never_called(self) {
        let mut own = std::net::TcpStream::connect(&self.address).unwrap();
        std::io::copy(&mut own, &mut std::io::sink()).unwrap();
        assert_eq!(self.calls.load(Ordering::SeqCst), 1);
    }
}

macro_rules! on_both_engines {
    ($($name:ident),* $(,)?) => {
        mod libxslt { $(#[test] fn $name() { super::$name("1.0") })* }
        mod saxon { $(#[test] #[ignore = "needs Java and Saxon-HE"] fn $name() { super::$name("2.0") })* }
    };
}

on_both_engines!(
    parameters_are_strings,
    one_bad_file_stops_no_other,
    a_broken_sheet_names_its_line,
    findings_and_outputs_are_of_the_transformed_xml,
    local_files_and_encodings_are_read,
    nothing_is_fetched,
    nothing_is_written,
    endless_recursion_is_a_finding,
);

fn parameters_are_strings(version: &str) {
    let body = r#"<xsl:param name="p" select="'none'"/><xsl:param name="q"/>
        <xsl:template match="/"><r><xsl:value-of select="concat($p, '|', $q)"/></r></xsl:template>"#;
    let work = Work::new();
    work.write("a.xml", "<a/>").write("s.xsl", sheet(version, body));
    work.write("flow.yaml", "input: a.xml\nxslt: s.xsl\nparams: {p: old, q: 007}\nvalid: out.xml");
    work.run(r#"run flow.yaml --set "p=count(/a) it's \"é\"""#).exits(0);
    assert_eq!(work.read("out.xml").trim(), "<r>count(/a) it's \"é\"|007</r>");
}

fn one_bad_file_stops_no_other(version: &str) {
    let body = format!(
        r#"{COPY}<xsl:template match="stop"><xsl:message terminate="yes">no <xsl:value-of select="."/></xsl:message></xsl:template>
        <xsl:template match="odd"><xsl:message>odd one</xsl:message><odd/></xsl:template>
        <xsl:template match="name"><xsl:element name="{{.}}"/></xsl:template>
        <xsl:template match="none"/>"#
    );
    let work = Work::new();
    work.write("s.xsl", sheet(version, &body))
        .write("in/a.xml", "<a>\n<b></a>")
        .write("in/b.xml", "<stop>secret</stop>");
    work.write("in/c.xml", "<name>1 2</name>").write("in/d.xml", "<odd/>").write("in/e.xml", "<none/>");
    let run = work.run("check in --xslt s.xsl --valid 'out/{$file}.xml' --format json").exits(1);
    assert_eq!(run.counts(), [[1, 0, 1, 0], [1, 0, 1, 0], [1, 0, 1, 0], [1, 1, 0, 0], [1, 0, 1, 0]]);
    assert_eq!(
        run.findings(&["file", "line", "severity", "rule"]),
        [
            "in/a.xml 2 error xml",
            "in/b.xml - error xslt",
            "in/c.xml - error xslt",
            "in/d.xml - warning xslt",
            "in/e.xml - error xslt"
        ]
    );
    let messages = run.findings(&["message"]);
    assert_eq!(messages[1], "s.xsl stopped on this file: no secret");
    assert!(messages[2].starts_with("s.xsl:4 failed on this file: "), "{}", messages[2]);
    assert_eq!(messages[3], "s.xsl says: odd one");
    assert_eq!(work.files().keys().filter(|name| name.starts_with("out/")).collect::<Vec<_>>(), ["out/d.xml"]);
    let redacted = work.run("check in/b.xml --xslt s.xsl --redact --format json");
    assert_eq!(redacted.findings(&["message"]), ["s.xsl stopped on this file: ***"]);
}

fn a_broken_sheet_names_its_line(version: &str) {
    let work = Work::new();
    work.write("a.xml", "<a/>").write("s.xsl", sheet(version, r#"<xsl:include href="my%20lib/part.xsl"/>"#));
    work.write(
        "my lib/part.xsl",
        sheet(version, "<xsl:template match=\"/\">\n<xsl:value-of select=\"1 +\"/></xsl:template>"),
    );
    let run = work.run("check a.xml --xslt s.xsl").exits(2);
    assert!(run.stderr.starts_with("error: my lib/part.xsl:3: "), "{}", run.stderr);
}

fn findings_and_outputs_are_of_the_transformed_xml(version: &str) {
    let body = r#"<xsl:template match="/a"><list><xsl:for-each select="b"><xsl:text>&#10;</xsl:text>
        <n><xsl:value-of select="@v * 2"/></n></xsl:for-each></list></xsl:template>"#;
    let work = Work::new();
    work.write("a.xml", r#"<a><b v="1"/><b v="9"/></a>"#).write("s.xsl", sheet(version, body));
    work.write("r.yaml", "record: /list/n\nrules: [{id: small, field: ., range: {max: 10}}]");
    let run = work.run("check - --xslt s.xsl --rules r.yaml --valid ok.xml --format json < a.xml").exits(1);
    assert_eq!(run.findings(&["line", "value", "path", "transformed"]), ["3 18 /list/n[2] true"]);
    assert!(run.findings(&["message"])[0].ends_with("[in the transformed XML]"));
    assert_eq!(work.read("ok.xml").trim(), "<list>\n<n>2</n></list>");
    let annotated = work.run("check a.xml --xslt s.xsl --rules r.yaml --format github");
    assert!(annotated.stdout.starts_with("::error file=a.xml,title="), "{}", annotated.stdout);
}

fn local_files_and_encodings_are_read(version: &str) {
    let body = r#"<xsl:template match="/a"><r><xsl:value-of select="concat(., @d, document('codes.xml'))"/></r></xsl:template>"#;
    let work = Work::new();
    work.write("xsl/s.xsl", sheet(version, body)).write("xsl/codes.xml", "<c>ü</c>");
    let prolog =
        br#"<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE a [<!ENTITY e "x"><!ATTLIST a d CDATA "y">]>"#;
    work.write("a.xml", [&prolog[..], b"<a>\xE9&e;</a>"].concat());
    work.run("check a.xml --xslt xsl/s.xsl --valid out.xml").exits(0);
    assert_eq!(work.read("out.xml").trim(), "<r>éxyü</r>");

    std::fs::remove_file(work.path("xsl/codes.xml")).unwrap();
    assert_eq!(work.run("check a.xml --xslt xsl/s.xsl --format json").exits(1).findings(&["rule"]), ["xslt"]);
}

fn nothing_is_fetched(version: &str) {
    let (work, mock) = (Work::new(), Mock::start());
    let url = format!("http://{}/x", mock.address);
    let mut reads = vec![format!("document('{url}')"), format!("document('ftp://{}/x')", mock.address)];
    if version != "1.0" {
        let functions = ["doc", "doc-available", "unparsed-text", "unparsed-text-available", "collection", "json-doc"];
        reads.extend(functions.map(|function| format!("{function}('{url}')")));
        reads.extend([format!("doc('https://{}/x')", mock.address), format!("doc('jar:{url}!/a')")]);
    }
    let mut body = COPY.to_owned();
    for (number, read) in reads.iter().enumerate() {
        body +=
            &format!(r#"<xsl:template match="r{number}"><r><xsl:value-of select="count({read})"/></r></xsl:template>"#);
        work.write(&format!("reads/{number}.xml"), format!("<r{number}/>"));
    }
    body += r#"<xsl:template match="side"><r><xsl:value-of select="document(string(.))"/></r></xsl:template>"#;
    work.write("s.xsl", sheet(version, &body)).write("secret.txt", "secret");
    let messages = work.run("check reads --xslt s.xsl --format json").exits(1).findings(&["message"]);
    assert_eq!(messages.len(), reads.len(), "{messages:?}");
    assert!(messages.iter().all(|message| message.ends_with("a stylesheet cannot use the network")), "{messages:?}");

    let with_entity = |place: &str| format!(r#"<!DOCTYPE a [<!ENTITY e SYSTEM "{place}">]><a>&e;</a>"#);
    work.write("in/1.xml", with_entity(&url)).write("in/2.xml", with_entity("../secret.txt"));
    work.write("in/3.xml", format!(r#"<!DOCTYPE a [<!ENTITY % e SYSTEM "{url}">%e;]><a/>"#));
    work.write("in/4.xml", "<side>in/1.xml</side>").write("in/5.xml", "<side>in/2.xml</side>");
    work.write("in/6.xml", format!(r#"<!DOCTYPE a SYSTEM "{url}"><a/>"#));
    let run = work.run("check in --xslt s.xsl --valid 'out/{$file}.xml' --format json").exits(1);
    assert_eq!(
        run.findings(&["file", "rule"]),
        ["in/1.xml xml", "in/2.xml xml", "in/3.xml xml", "in/4.xml xslt", "in/5.xml xslt"]
    );
    assert_eq!(work.read("out/6.xml").trim(), "<a/>");

    for link in ["import", "include"] {
        work.write("s.xsl", sheet(version, &format!(r#"<xsl:{link} href="{url}"/>"#)));
        let run = work.run("check in/6.xml --xslt s.xsl").exits(2);
        assert!(run.stderr.starts_with("error: s.xsl:2: ") && run.stderr.contains("cannot use the network"));
    }
    mock.assert_never_called();
}

fn nothing_is_written(version: &str) {
    let (work, mock) = (Work::new(), Mock::start());
    let element = if version == "1.0" { "exsl:document" } else { "xsl:result-document" };
    work.write("a.xml", "<a/>");
    for place in [work.path("made.xml").display().to_string(), format!("http://{}/x", mock.address)] {
        let body = format!(r#"<xsl:template match="/"><r/><{element} href="{place}"><x/></{element}></xsl:template>"#);
        work.write("s.xsl", sheet(version, &body));
        let run = work.run("check a.xml --xslt s.xsl");
        assert!(run.code != 0 && (run.stdout + &run.stderr).contains("a stylesheet cannot write files"));
        assert_eq!(work.files().into_keys().collect::<Vec<_>>(), ["a.xml", "s.xsl"]);
    }
    mock.assert_never_called();
}

fn endless_recursion_is_a_finding(version: &str) {
    let body = r#"<xsl:template match="a"><b><xsl:apply-templates select="."/></b></xsl:template>"#;
    let work = Work::new();
    work.write("s.xsl", sheet(version, body)).write("1.xml", "<a/>").write("2.xml", "<a/>");
    let run = work.run("check 1.xml 2.xml --xslt s.xsl --format json").exits(1);
    assert_eq!(run.findings(&["file", "rule"]), ["1.xml xslt", "2.xml xslt"]);
}

#[test]
fn extract_makes_its_rows_of_the_transformed_xml() {
    let body = r#"<xsl:template match="/a"><list><xsl:for-each select="@*"><n of="{name()}" is="{.}"/></xsl:for-each></list></xsl:template>"#;
    let work = Work::new();
    work.write("a.xml", r#"<a x="1" y="2"/>"#).write("s.xsl", sheet("1.0", body));
    assert_eq!(work.run("extract - --xslt s.xsl --format csv < a.xml").exits(0).stdout, "of,is\nx,1\ny,2\n");
}

#[test]
fn what_version_1_lacks_is_never_passed_over() {
    let work = Work::new();
    let with = |content: &str| {
        let body = format!(r#"<xsl:template match="/"><r>{content}</r></xsl:template>"#);
        work.write("a.xml", "<a/>").write("s.xsl", sheet("1.0", &body)).run("check a.xml --xslt s.xsl")
    };
    let stderr = with(r#"<xsl:for-each-group select="a" group-by="."/>"#).exits(2).stderr;
    assert!(stderr.starts_with("error: s.xsl:2: XSLT 1.0 has no xsl:for-each-group"), "{stderr}");
    let stdout = with(r#"<xsl:if test="ends-with(a, 'x')"/>"#).exits(1).stdout;
    assert!(stdout.contains("error[xslt]") && stdout.contains("ends-with"), "{stdout}");
}

#[test]
fn exslt_is_there() {
    let body = r#"<xsl:template match="/" xmlns:str="http://exslt.org/strings">
        <xsl:variable name="v"><i/><i/></xsl:variable>
        <xsl:element name="r"><xsl:value-of select="count(exsl:node-set($v)/i) + count(str:tokenize(a, ','))"/></xsl:element>
        </xsl:template>"#;
    let work = Work::new();
    work.write("a.xml", "<a>x,y,z</a>").write("s.xsl", sheet("1.0", body));
    assert_eq!(work.run("check a.xml --xslt s.xsl --valid -").exits(0).stdout, "<r>5</r>\n");
}

#[test]
fn a_later_version_anywhere_needs_its_engine() {
    let work = Work::new();
    work.write("a.xml", "<a/>").write("s.xsl", sheet("1.0", r#"<xsl:import href="lib/one.xsl"/>"#));
    work.write("lib/one.xsl", sheet("1.0", r#"<xsl:include href="two.xsl"/>"#))
        .write("lib/two.xsl", sheet("3.0", COPY));
    let without_jar = "XMLGATE_SAXON=absent.jar xmlgate check a.xml --xslt s.xsl";
    let without_java = r#"XMLGATE_SAXON=a.xml JAVA_HOME= PATH=/absent "$0" check a.xml --xslt s.xsl"#;
    for script in [without_jar.to_owned(), format!("sh -c '{without_java}' \"$(command -v xmlgate)\"")] {
        let stderr = work.shell(&script).exits(2).stderr;
        assert!(
            stderr.starts_with("error: lib/two.xsl:1: this stylesheet is XSLT 3.0, which needs Saxon-HE"),
            "{stderr}"
        );
        assert!(stderr.contains("apt-get install libsaxonhe-java"), "{stderr}");
    }
}

#[test]
fn what_cannot_be_a_stylesheet_or_take_one_is_refused() {
    let work = Work::new();
    work.write("a.xml", "<a/>").write("cut.xsl", "<a>\n</b>").write("s.xsl", sheet("1.0", COPY)).write("t.csv", "x\n1");
    work.write("loop.xsl", sheet("1.0", r#"<xsl:import href="loop.xsl"/>"#));
    work.write("flow.yaml", "sources: {t: t.csv}\ntemplate: <a xmlns:g='urn:xmlgate' g:each='$t'/>");
    for (arguments, start) in [
        ("check a.xml --xslt a.xml", "a.xml:1: this is no stylesheet"),
        ("check a.xml --xslt cut.xsl", "cut.xsl:2: cannot be read as XML"),
        ("check a.xml --xslt loop.xsl", "loop.xsl:2: "),
        ("check a.xml --xslt absent.xsl", "cannot read absent.xsl"),
        ("check a.xml --xslt s.xsl --valid s.xsl", "s.xsl: this output is also the input"),
        ("check t.csv --column x --xslt s.xsl", "xslt is for XML files"),
        ("run flow.yaml --xslt s.xsl", "xslt transforms XML files"),
    ] {
        let stderr = work.run(arguments).exits(2).stderr;
        assert!(stderr.starts_with(&format!("error: {start}")), "{stderr}");
    }
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn one_saxon_serves_all_sheets_and_files() {
    let body =
        r#"<xsl:template match="a"><r><xsl:value-of select="upper-case(.), current-date()"/></r></xsl:template>"#;
    let work = Work::new();
    work.write("s.xsl", sheet("1.0", r#"<xsl:include href="two.xsl"/>"#)).write("two.xsl", sheet("2.0", body));
    (0..40).for_each(|number| _ = work.write(&format!("in/{number}.xml"), format!("<a>x{number}</a>")));
    let checks = "checks:\n- {input: in, xslt: s.xsl, valid: 'a/{$file}.xml'}\n- {input: in, xslt: two.xsl, valid: 'b/{$file}.xml'}";
    work.write("xmlgate.yaml", checks).write("home/bin/java", "#!/bin/sh\necho started >> starts\nexec java \"$@\"\n");
    work.shell("chmod +x home/bin/java && JAVA_HOME=home xmlgate check --now 2027-03-01T09:30:00Z").exits(0);
    assert_eq!(work.read("starts"), "started\n");
    assert_eq!([work.read("a/7.xml"), work.read("b/39.xml")], ["<r>X7 2027-03-01Z</r>", "<r>X39 2027-03-01Z</r>"]);
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_calls_no_java_and_writes_nothing_through_another_sheet() {
    let work = Work::new();
    let made = work.path("made.xml").display().to_string();
    let inner = format!(
        r#"<xsl:template match="/"><xsl:result-document href="file://{made}"><x/></xsl:result-document></xsl:template>"#
    );
    work.write("a.xml", "<a/>").write("inner.xsl", sheet("3.0", &inner));
    work.write("settings.xml", r#"<configuration xmlns="http://saxon.sf.net/ns/configuration" edition="HE"/>"#);
    let transform = "transform(map{'stylesheet-location': 'inner.xsl', 'source-node': .";
    let settings = "'vendor-options': map{QName('http://saxon.sf.net/', 'configuration'): doc('settings.xml')}";
    for call in [
        format!("Q{{java:java.io.File}}createNewFile(Q{{java:java.io.File}}new('{made}'))"),
        format!("{transform}}})"),
        format!("{transform}, {settings}, 'base-output-uri': 'file://{made}'}})"),
    ] {
        let body = format!(r#"<xsl:template match="/"><r><xsl:value-of select="count({call})"/></r></xsl:template>"#);
        work.write("s.xsl", sheet("3.0", &body));
        let run = work.run("check a.xml --xslt s.xsl");
        assert!(run.code != 0 && !work.path("made.xml").exists(), "{call}\n{}{}", run.stdout, run.stderr);
    }
}

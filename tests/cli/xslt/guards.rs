//! What Saxon may not read or write, by whichever function it is asked. The marker files are the test's own.

use super::{Mock, sheet};
use crate::work::Work;

const MARKER: &str = "marker-7f3a";

/// Each call gets the text of its input's root as `.`, and runs on an input of its own.
fn with_calls(work: &Work, calls: &[(&str, &str)]) {
    let mut body = String::new();
    for (number, (call, text)) in calls.iter().enumerate() {
        body += &format!(r#"<xsl:template match="r{number}"><r><xsl:value-of select="{call}"/></r></xsl:template>"#);
        work.write(&format!("in/{number:02}.xml"), format!("<r{number}><![CDATA[{text}]]></r{number}>"));
    }
    work.write("s.xsl", sheet("3.0", &body));
}

/// One worker takes the inputs in their order, so that each call meets the parsers that earlier ones left behind.
const CHECK: &str = "check in --xslt s.xsl --valid 'out/{$file}.xml' --jobs 1 --format json";

fn outputs(work: &Work) -> Vec<String> {
    let outputs = work.files().into_iter().filter(|(name, _)| name.starts_with("out/"));
    outputs.map(|(_, bytes)| String::from_utf8(bytes).unwrap()).collect()
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_expands_no_external_entity_in_any_document() {
    let (work, mock) = (Work::new(), Mock::start());
    let url = |name: &str| format!("file://{}", work.path(name).display());
    let with_entity = |place: &str| format!(r#"<!DOCTYPE a [<!ENTITY e SYSTEM "{place}">]><a>&e;</a>"#);
    let (general, remote) = (with_entity(&url("marker.txt")), with_entity(&format!("http://{}/x", mock.address)));
    let parameter = format!(r#"<!DOCTYPE a [<!ENTITY % p SYSTEM "{}">%p;]><a>&e;</a>"#, url("marker.dtd"));
    let inner = sheet("3.0", r#"<xsl:template match="/">&e;</xsl:template>"#);
    let inner = format!(r#"<!DOCTYPE s [<!ENTITY e SYSTEM "{}">]>{inner}"#, url("marker.txt"));
    work.write("marker.txt", MARKER).write("marker.dtd", format!(r#"<!ENTITY e "{MARKER}">"#));
    work.write("side/a.xml", &general).write("inner.xsl", &inner);
    work.write(
        "parse.xsl",
        sheet("3.0", r#"<xsl:template match="/"><xsl:value-of select="parse-xml(.)"/></xsl:template>"#),
    );
    let calls = [
        ("parse-xml(.)", general.as_str()),
        ("parse-xml(.)", &parameter),
        ("parse-xml(.)", &remote),
        ("parse-xml(parse-xml-fragment(replace(., '.+', 'x')) ! substring(., 2) || .)", &general),
        ("parse-xml(.)", &general),
        ("doc(.)", "side/a.xml"),
        ("document(string(.))", "side/a.xml"),
        ("doc-available(.)", "side/a.xml"),
        ("collection(.)", "side?select=*.xml"),
        ("transform(map{'stylesheet-text': string(.), 'source-node': /})?output", &inner),
        ("transform(map{'stylesheet-location': string(.), 'source-node': /})?output", "inner.xsl"),
        ("transform(map{'stylesheet-location': 'parse.xsl', 'source-node': /})?output", &general),
    ];
    with_calls(&work, &calls);
    let run = work.run(CHECK).exits(1);
    let refused = |number| format!("in/{number:02}.xml a stylesheet cannot use an external entity");
    let without_place = regex::Regex::new(r" \S+ failed on this file:").unwrap();
    let findings = run.findings(&["file", "message"]);
    let findings: Vec<_> = findings.iter().map(|finding| without_place.replace(finding, "")).collect();
    assert_eq!(findings, (0..calls.len()).map(refused).collect::<Vec<_>>());
    assert!(outputs(&work).is_empty() && !run.stdout.contains(MARKER));
    mock.assert_never_called();
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_parses_fragments_and_internal_entities_and_passes_over_an_external_dtd() {
    let work = Work::new();
    work.write("marker.dtd", format!(r#"<!ATTLIST a d CDATA "{MARKER}">"#));
    let with_dtd = format!(r#"<!DOCTYPE a SYSTEM "file://{}"><a>own</a>"#, work.path("marker.dtd").display());
    work.write("side.xml", &with_dtd);
    let calls = [
        ("parse-xml-fragment(.)/*", "<a>1</a><b>2</b>"),
        ("parse-xml-fragment(.)/*", "<a>3</a>"),
        ("parse-xml(.)", r#"<!DOCTYPE a [<!ENTITY e "inner">]><a>&e;</a>"#),
        ("parse-xml(.)/a/(., @d)", &with_dtd),
        ("doc(.)/a/(., @d)", "side.xml"),
    ];
    with_calls(&work, &calls);
    work.run(CHECK).exits(0);
    assert_eq!(outputs(&work), ["<r>1 2</r>", "<r>3</r>", "<r>inner</r>", "<r>own</r>", "<r>own</r>"]);
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_takes_no_configuration_from_a_sheet() {
    let work = Work::new();
    let global = format!(r#"<global standardErrorOutputFile="{}"/>"#, work.path("made.txt").display());
    let settings =
        format!(r#"<configuration xmlns="http://saxon.sf.net/ns/configuration" edition="HE">{global}</configuration>"#);
    work.write(
        "inner.xsl",
        sheet("3.0", r#"<xsl:template match="/"><xsl:message>x</xsl:message>inner</xsl:template>"#),
    );
    let transform = "transform(map{'stylesheet-location': 'inner.xsl', 'source-node': /";
    let options = "'vendor-options': map{QName('http://saxon.sf.net/', 'configuration'): parse-xml(.)}";
    with_calls(
        &work,
        &[(&format!("{transform}, {options}}})?output"), &settings), (&format!("{transform}}})?output"), "")],
    );
    let run = work.run(CHECK);
    assert!(!work.path("made.txt").exists());
    let errors: Vec<_> = run
        .exits(1)
        .findings(&["severity", "message"])
        .into_iter()
        .filter(|finding| finding.starts_with("error"))
        .collect();
    assert!(matches!(&errors[..], [error] if error.ends_with("a stylesheet cannot configure Saxon")), "{errors:?}");
    assert_eq!(outputs(&work), ["<r>inner</r>"]);
}

#[test]
#[ignore = "needs Java and Saxon-HE"]
fn saxon_shows_no_variable_of_the_environment() {
    let work = Work::new();
    with_calls(&work, &[("environment-variable('MARKER'), available-environment-variables()", "")]);
    work.shell(&format!("MARKER={MARKER} xmlgate {CHECK}")).exits(0);
    assert_eq!(outputs(&work), ["<r/>"]);
}

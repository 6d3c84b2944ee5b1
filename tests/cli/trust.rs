//! What a document, and the schemas that it names, can make xmlgate read.

use crate::work::Work;

const NUMBER: &str = "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='n' type='int'/></schema>";

fn including(location: &str) -> String {
    format!("<schema xmlns='http://www.w3.org/2001/XMLSchema'><include schemaLocation='{location}'/></schema>")
}

/// The working folder is `repo`, and each file holds the same schema.
fn repository() -> Work {
    let work = Work::new();
    for name in ["outside/n.xsd", "repo/n.xsd", "repo/N.XSD", "repo/.n.xsd", "repo/.git/n.xsd", "repo/n.txt"] {
        work.write(name, NUMBER);
    }
    work.write("repo/includes.xsd", including("../outside/n.xsd"));
    work.write(
        "repo/includes.sch",
        "<schema xmlns='http://purl.oclc.org/dsdl/schematron'><include href='n.txt'/></schema>",
    );
    work.shell(
        "cd repo; ln -s ../outside/n.xsd out.xsd; ln -s n.txt text.xsd; ln -s ../outside dir; ln -s n.xsd in.xsd",
    )
    .exits(0);
    work
}

/// How a check ends whose document names `location`, and breaks that schema.
fn verdict(work: &Work, location: &str, command: &str) -> String {
    let kind = if location.ends_with(".sch") { "" } else { "schematypens='http://www.w3.org/2001/XMLSchema'" };
    work.write("repo/a.xml", format!("<?xml-model href='{location}' {kind}?><n>ten</n>"));
    let run = work.shell(&format!("cd repo; {command}"));
    let reason = run.stderr.split_once("a document may not name ").and_then(|(_, rest)| rest.split(';').next());
    format!("{} {}", run.code, reason.unwrap_or("-"))
}

const OUTSIDE: &str = "2 a file outside the working folder";
const ENDING: &str = "2 a file whose ending is none of .dtd .ent .mod .xsd .rng .rnc .sch";

#[test]
fn a_document_reads_only_schemas_below_the_working_folder() {
    let work = repository();
    let by_url = format!("file://{}", work.path("outside/n.xsd").display());
    for (location, expected) in [
        ("n.xsd", "1 -"),
        ("N.XSD", "1 -"),
        ("in.xsd", "1 -"),
        ("../repo/n.xsd", "1 -"),
        ("../outside/n.xsd", OUTSIDE),
        ("../outside/absent.xsd", OUTSIDE),
        ("%2e%2e\\outside/n.xsd", OUTSIDE),
        (&by_url, OUTSIDE),
        ("out.xsd", OUTSIDE),
        ("dir/n.xsd", OUTSIDE),
        ("includes.xsd", OUTSIDE),
        (".n.xsd", "2 a hidden file"),
        (".git/n.xsd", "2 a hidden file"),
        ("n.txt", ENDING),
        ("text.xsd", ENDING),
        ("includes.sch", ENDING),
    ] {
        assert_eq!(verdict(&work, location, "xmlgate check a.xml"), expected, "{location}");
    }
}

#[test]
fn trust_allows_any_file_below_its_folder_and_no_other() {
    let work = repository();
    work.write("repo/checks.yaml", "input: a.xml\ntrust: ../outside");
    for (location, command, expected) in [
        ("includes.xsd", "xmlgate check a.xml --trust ../outside", "1 -"),
        ("includes.xsd", "xmlgate run checks.yaml", "1 -"),
        (".git/n.xsd", "xmlgate check a.xml --trust .", "1 -"),
        ("n.txt", "xmlgate check a.xml --trust .", "1 -"),
        ("out.xsd", "xmlgate check a.xml --trust .", OUTSIDE),
    ] {
        assert_eq!(verdict(&work, location, command), expected, "{location}: {command}");
    }
    let mistyped = work.run("check repo/a.xml --trust nowhere").exits(2);
    assert_eq!(mistyped.stderr, "error: trust names nowhere, which is no folder\n");
}

#[test]
fn a_catalog_opens_what_it_maps_and_the_parts_of_that() {
    let work = repository();
    work.write("outside/v1/main.xsd", including("../n.xsd")).write(
        "outside/catalog.xml",
        "<catalog xmlns='urn:oasis:names:tc:entity:xmlns:xml:catalog'>\
         <rewriteURI uriStartString='https://example.org/v1/' rewritePrefix='v1/'/></catalog>",
    );
    for (location, expected) in [
        ("https://example.org/v1/main.xsd", "1 -"),
        ("https://example.org/v1/../n.xsd", "2 -"),
        ("https://example.org/v1/%2E%2E/n.xsd", "2 -"),
        ("../outside/n.xsd", OUTSIDE),
        ("includes.xsd", OUTSIDE),
    ] {
        let command = "XML_CATALOG_FILES=../outside/catalog.xml xmlgate check a.xml";
        assert_eq!(verdict(&work, location, command), expected, "{location}");
    }
}

#[test]
fn xml_in_a_column_or_a_stream_reads_nothing() {
    let work = repository();
    let xml = "<?xml-model href='n.xsd'?><n>ten</n>";
    work.write("repo/rows.csv", format!("id,body\n1,{xml}\n"))
        .write("repo/rows.jsonl", format!("{{\"body\": \"{xml}\"}}\n"));
    let column = work.shell("cd repo; xmlgate check rows.csv --column body --format json").exits(0);
    assert_eq!(column.json()["well_formed_only"], true);
    work.shell("cd repo; xmlgate check --stream --column body < rows.jsonl").exits(0);
}

fn catalog(entries: &str) -> String {
    format!("<catalog xmlns='urn:oasis:names:tc:entity:xmlns:xml:catalog'>{entries}</catalog>")
}

#[test]
fn a_rewritten_name_picks_no_hidden_file_and_leaves_its_folder_only_for_a_schema() {
    let work = repository();
    work.write("outside/n.txt", NUMBER);
    work.shell("ln -s ../outside/n.txt repo/far.xsd").exits(0);
    work.write("repo/c.xml", catalog("<rewriteURI uriStartString='https://example.org/' rewritePrefix='./'/>"));
    for (name, expected) in [
        ("n.txt", "1 -"),
        ("out.xsd", "1 -"),
        (".n.xsd", "2 a hidden file"),
        (".git/n.xsd", "2 a hidden file"),
        ("far.xsd", OUTSIDE),
    ] {
        let location = format!("https://example.org/{name}");
        assert_eq!(verdict(&work, &location, "xmlgate check a.xml --catalog c.xml"), expected, "{name}");
    }
}

#[test]
fn a_catalog_above_the_working_folder_gives_no_more_to_a_schema_that_it_does_not_map() {
    let work = repository();
    work.write("c.xml", catalog("<uri name='urn:other' uri='other.xsd'/>"));
    assert_eq!(verdict(&work, "includes.xsd", "xmlgate check a.xml --catalog ../c.xml"), OUTSIDE);
}

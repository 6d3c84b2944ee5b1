//! `xmlgate fetch`, against a server on loopback.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::work::{Run, Work};

#[derive(Clone)]
enum Answer {
    Body(String),
    Redirect(&'static str),
    Endless,
}

#[derive(Default)]
struct Site {
    answers: HashMap<String, Answer>,
    requests: Vec<String>,
}

/// A work folder and a server. In the files that are written and in what is printed, `HOST` is the server's address.
struct Setup {
    work: Work,
    host: String,
    site: Arc<Mutex<Site>>,
}

impl Setup {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (host, site) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Site>>::default());
        let shared = Arc::clone(&site);
        std::thread::spawn(move || listener.incoming().for_each(|stream| _ = answer(stream.unwrap(), &shared)));
        Self { work: Work::new(), host, site }
    }

    fn serve(&self, path: &str, answer: Answer) -> &Self {
        self.site.lock().unwrap().answers.insert(path.to_owned(), answer);
        self
    }

    fn serve_text(&self, path: &str, text: &str) -> &Self {
        self.serve(path, Answer::Body(text.replace("HOST", &self.host)))
    }

    fn write(&self, name: &str, text: &str) -> &Self {
        self.work.write(name, text.replace("HOST", &self.host));
        self
    }

    fn shell(&self, script: &str) -> Run {
        let run = self.work.shell(&format!("export NO_PROXY=127.0.0.1; {}", script.replace("HOST", &self.host)));
        let shown = |text: String| text.replace(&self.host, "HOST").replace(&self.host.replace(':', "_"), "HOST");
        Run { code: run.code, stdout: shown(run.stdout), stderr: shown(run.stderr) }
    }

    /// The paths that were asked for since the last call.
    fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.site.lock().unwrap().requests)
    }
}

fn answer(mut stream: TcpStream, site: &Mutex<Site>) -> std::io::Result<()> {
    let head: Vec<String> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head[0].split(' ').nth(1).unwrap().to_owned();
    let answer = {
        let mut site = site.lock().unwrap();
        site.requests.push(path.clone());
        site.answers.get(&path).cloned()
    };
    let mut start = |status: &str| write!(stream, "HTTP/1.1 {status}\r\nConnection: close\r\n\r\n");
    match answer {
        None => start("404 Not Found"),
        Some(Answer::Redirect(location)) => start(&format!("302 Found\r\nLocation: {location}")),
        Some(Answer::Body(text)) => start("200 OK").and_then(|()| stream.write_all(text.as_bytes())),
        Some(Answer::Endless) => {
            start("200 OK").and_then(|()| (0..).try_for_each(|_| stream.write_all(&[b' '; 1 << 16])))
        }
    }
}

fn xsd(content: &str) -> String {
    format!("<xs:schema xmlns:xs='http://www.w3.org/2001/XMLSchema'>{content}</xs:schema>")
}

fn including(location: &str) -> String {
    xsd(&format!("<xs:include schemaLocation='{location}'/>"))
}

fn naming(location: &str, value: &str) -> String {
    format!(
        "<n xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:noNamespaceSchemaLocation='{location}'>{value}</n>"
    )
}

const NUMBER: &str = "<xs:element name='n' type='xs:int'/>";

#[test]
fn a_dtd_is_fetched_with_its_modules_and_entities_and_a_changed_copy_is_refused() {
    let setup = Setup::new();
    setup.serve_text("/v1/r.dtd", "<!ENTITY % m SYSTEM 'parts/r.mod'>%m;<!ENTITY unused SYSTEM 'none.ent'>");
    setup.serve_text("/v1/parts/r.mod", "<!ELEMENT r EMPTY><!ENTITY e SYSTEM 'e.ent'>");
    setup.write("a.xml", "<!DOCTYPE r SYSTEM 'http://HOST/v1/r.dtd'><r>&e;</r>");
    assert!(setup.shell("xmlgate fetch a.xml").exits(2).stderr.contains("cannot read e.ent"));
    setup.serve_text("/v1/parts/e.ent", "text").requests();
    setup.shell("xmlgate fetch a.xml").exits(0);
    assert_eq!(setup.requests(), ["/v1/r.dtd", "/v1/parts/r.mod", "/v1/parts/e.ent"]);
    let run = setup.shell("xmlgate check a.xml --format json").exits(1);
    assert_eq!(run.findings(&["message"]), ["unexpected text \"text\" in r, which must be empty"]);
    setup.write("a.xml", "<!DOCTYPE r SYSTEM 'http://HOST/v1/r.dtd'><r/>");
    setup.shell("echo >> $(ls vendor/schemas/*/v1/r.dtd); xmlgate check a.xml").exits(2);
    assert!(setup.shell("xmlgate check a.xml --well-formed").exits(1).stdout.contains("is not the copy of"));
    assert!(setup.requests().is_empty());
}

#[test]
fn an_entity_that_could_be_any_page_is_fetched_only_for_a_dtd_of_its_own_server() {
    let setup = Setup::new();
    setup.serve_text("/private.txt", "secret").serve_text("/r.dtd", "<!ENTITY % d SYSTEM 'r.dec'>%d;");
    setup.serve_text("/r.dec", "<!ELEMENT r ANY>");
    setup.write("general.xml", "<!DOCTYPE r [<!ENTITY e SYSTEM 'http://HOST/private.txt'>]><r>&e;</r>");
    setup.write("local.dtd", "<!ENTITY % s SYSTEM 'http://HOST/private.txt'><!ENTITY e '%s;'><!ELEMENT r ANY>");
    setup.write("parameter.xml", "<!DOCTYPE r SYSTEM 'local.dtd'><r>&e;</r>");
    for document in ["general.xml", "parameter.xml"] {
        assert!(setup.shell(&format!("xmlgate fetch {document}")).exits(2).stderr.contains("it is not fetched"));
        assert!(setup.requests().is_empty());
    }
    setup.write("a.xml", "<!DOCTYPE r SYSTEM 'http://HOST/r.dtd'><r/>");
    setup.shell("xmlgate fetch a.xml && xmlgate check a.xml").exits(0);
    assert_eq!(setup.requests(), ["/r.dtd", "/r.dec"]);
}

#[test]
fn a_saved_check_with_an_xsd_gets_the_entities_of_its_documents() {
    let setup = Setup::new();
    setup.serve_text("/n.dtd", "<!ENTITY one '1'>").write("n.xsd", &xsd(NUMBER));
    setup.write("in/a.xml", "<!DOCTYPE n SYSTEM 'http://HOST/n.dtd'><n>&one;</n>");
    setup.write("in/b.xml", "<!DOCTYPE n SYSTEM 'http://HOST/gone.dtd'><n>1</n>");
    setup.write("xmlgate.yaml", "checks:\n  - {input: in, xsd: n.xsd}");
    setup.shell("xmlgate check").exits(1);
    setup.shell("xmlgate fetch && xmlgate check").exits(0);
}

#[test]
fn a_base_in_a_fetched_schema_is_relative_to_its_url() {
    let setup = Setup::new();
    let namespace = "xmlns='http://relaxng.org/ns/structure/1.0'";
    setup.serve_text("/v1/r.rng", &format!("<group {namespace} xml:base='parts/'><externalRef href='n.rng'/></group>"));
    setup.serve_text("/v1/parts/n.rng", &format!("<element name='n' {namespace}><empty/></element>"));
    setup.write("a.xml", "<?xml-model href='http://HOST/v1/r.rng'?><n>text</n>");
    setup.shell("xmlgate fetch a.xml").exits(0);
    assert_eq!(setup.requests(), ["/v1/r.rng", "/v1/parts/n.rng"]);
    assert_eq!(setup.shell("xmlgate check a.xml --format json").exits(1).findings(&["rule"]), ["relaxng"]);
}

/// A document whose schema has moved, and includes another by a relative path.
fn with_moved_schema() -> Setup {
    let setup = Setup::new();
    setup.serve("/latest/main.xsd", Answer::Redirect("/v2/main/main.xsd"));
    setup.serve_text("/v2/main/main.xsd", &including("../common/n.xsd")).serve_text("/v2/common/n.xsd", &xsd(NUMBER));
    setup.write("in/a.xml", &naming("http://HOST/latest/main.xsd", "ten"));
    setup
}

#[test]
fn a_check_uses_the_copies_and_never_the_network() {
    let setup = with_moved_schema();
    assert!(setup.shell("xmlgate check in").exits(2).stderr.contains("save a copy with xmlgate fetch"));
    assert_eq!(setup.requests(), [""; 0]);

    let fetch = setup.shell("xmlgate fetch in").exits(0);
    assert_eq!(fetch.stderr, "fetching http://HOST/latest/main.xsd\nfetching http://HOST/v2/common/n.xsd\n");
    assert_eq!(
        fetch.stdout,
        "wrote vendor/schemas/HOST/latest/main.xsd from http://HOST/latest/main.xsd\n\
         wrote vendor/schemas/HOST/v2/common/n.xsd from http://HOST/v2/common/n.xsd\n\
         wrote xmlgate.lock: 2 fetched, 0 kept\n"
    );
    let digests = setup.shell("cd vendor/schemas/*; sha256sum latest/main.xsd v2/common/n.xsd | cut -c1-64").stdout;
    let [main, number] = digests.lines().collect::<Vec<_>>()[..] else { panic!("{digests}") };
    let expected = serde_json::json!({"version": 1, "schemas": {
        "http://HOST/latest/main.xsd": {
            "file": "vendor/schemas/HOST/latest/main.xsd", "sha256": main, "redirected-to": "http://HOST/v2/main/main.xsd"
        },
        "http://HOST/v2/common/n.xsd": {"file": "vendor/schemas/HOST/v2/common/n.xsd", "sha256": number},
    }});
    assert_eq!(setup.shell("cat xmlgate.lock").json(), expected);
    assert_eq!(setup.requests().len(), 3);

    for check in ["xmlgate check in", "xmlgate check in --xsd http://HOST/latest/main.xsd"] {
        let findings = setup.shell(&format!("{check} --format json")).exits(1).findings(&["rule", "value"]);
        assert_eq!(findings, ["xsd ten"]);
    }
    assert_eq!(setup.shell("xmlgate fetch").exits(0).stdout, "xmlgate.lock is up to date: 0 fetched, 2 kept\n");
    assert_eq!(setup.requests(), [""; 0]);
}

#[test]
fn a_copy_that_has_changed_is_refused_until_it_is_fetched_again() {
    let setup = with_moved_schema();
    setup.shell("xmlgate fetch in && sed -i s/xs:int/xs:string/ vendor/schemas/*/v2/common/n.xsd").exits(0);
    for schema in ["", "--xsd http://HOST/v2/common/n.xsd", "--xsd vendor/schemas/*/v2/common/n.xsd"] {
        let error = setup.shell(&format!("xmlgate check in {schema}")).exits(2).stderr;
        assert!(error.contains("is not the copy of http://HOST/v2/common/n.xsd that the lock file records"), "{error}");
    }
    setup.shell("xmlgate fetch in").exits(0);
    setup.shell("xmlgate check in").exits(1);

    setup.serve_text("/v2/common/n.xsd", &xsd("<xs:element name='n'/>"));
    let before = setup.shell("rm -r vendor; cat xmlgate.lock").stdout;
    assert!(setup.shell("xmlgate fetch in").exits(2).stderr.contains("to accept the change, add --update"));
    assert_eq!(setup.shell("cat xmlgate.lock; test ! -e vendor").exits(0).stdout, before);
    setup.shell("xmlgate fetch in --update && xmlgate check in").exits(0);
}

#[test]
fn flags_and_saved_checks_name_schemas_too() {
    let setup = Setup::new();
    let rules = "<schema xmlns='http://purl.oclc.org/dsdl/schematron'><include href='parts/p.sch'/></schema>";
    let pattern = "<pattern xmlns='http://purl.oclc.org/dsdl/schematron'><rule context='n'><assert id='big' test='. > 5'/></rule></pattern>";
    setup.serve_text("/rules.sch", rules).serve_text("/parts/p.sch", pattern);
    setup.serve_text("/get?v=1", &xsd(NUMBER)).serve_text("/get?v=2", &xsd("<xs:element name='m'/>"));
    setup
        .write("local.xsd", &including("http://HOST/get?v=1"))
        .write("a.xml", &naming("http://HOST/not-needed.xsd", "1"));
    setup.write("xmlgate.yaml", "checks:\n  - {input: a.xml, xsd: local.xsd, rules: 'http://HOST/rules.sch'}");
    setup.shell("xmlgate fetch && xmlgate fetch --xsd 'http://HOST/get?v=2'").exits(0);
    assert_eq!(setup.requests(), ["/rules.sch", "/get?v=1", "/parts/p.sch", "/get?v=2"]);
    assert_eq!(setup.shell("xmlgate check --format json").exits(1).findings(&["rule"]), ["big"]);
}

#[test]
fn a_schema_that_fails_leaves_nothing_behind() {
    let setup = with_moved_schema();
    setup.write("local.xsd", &xsd(NUMBER)).serve_text("/page.xsd", "<html/>").serve("/endless.xsd", Answer::Endless);
    setup.serve("/loop.xsd", Answer::Redirect("loop.xsd")).serve("/file.xsd", Answer::Redirect("file:///local.xsd"));
    setup.serve_text("/local.xsd", &including(&format!("file://{}", setup.work.path("local.xsd").display())));
    for number in 0..=1000 {
        setup.serve_text(&format!("/{number}.xsd"), &including(&format!("{}.xsd", number + 1)));
    }
    let before = setup.work.files();
    for (url, reason) in [
        ("http://HOST/gone.xsd", "the server answers 404 Not Found"),
        ("http://HOST/page.xsd", "http://HOST/page.xsd:1: this is no XSD"),
        ("http://HOST/endless.xsd", "it is larger than the limit of 32.0 MiB"),
        ("http://HOST/loop.xsd", "the server redirects more than 10 times"),
        ("http://HOST/file.xsd", "the server redirects to file:///local.xsd, which is less safe"),
        ("http://HOST/local.xsd", "it is no local file"),
        ("http://HOST/0.xsd", "one fetch is limited to 1000 files"),
        ("http://me:secret@HOST/v2/common/n.xsd", "the URL holds a user name or a password"),
    ] {
        let error = setup.shell(&format!("xmlgate fetch in --xsd {url}")).exits(2).stderr;
        assert!(error.contains(reason) && !error.contains("secret"), "{url}: {:?}", error.lines().last());
        assert!(setup.work.files() == before, "{url}");
    }
}

#[test]
fn a_lock_file_of_a_later_version_is_refused() {
    let setup = with_moved_schema();
    setup.write("xmlgate.lock", r#"{"version": 2, "files": []}"#);
    let expected = "error: xmlgate.lock: the lock file has version 2, and this xmlgate reads 1; upgrade xmlgate\n";
    assert_eq!(setup.shell("xmlgate check in").exits(2).stderr, expected);
}

#[test]
fn the_dtd_of_a_template_is_fetched_and_then_obeyed() {
    let setup = Setup::new();
    let template = r#"<!DOCTYPE a SYSTEM "http://HOST/a.dtd"><a xmlns:g="urn:xmlgate" g:each="$rows" unit="{unit}"/>"#;
    setup.write("flow.yaml", "{sources: {rows: rows.csv}, template: a.xml}").write("a.xml", template);
    setup.write("rows.csv", "unit\ncrate\n");
    assert!(
        setup.shell("xmlgate fetch flow.yaml").exits(2).stderr.contains("a.xml: cannot read the DTD http://HOST/a.dtd")
    );
    setup.serve_text("/a.dtd", "<!ELEMENT a EMPTY><!ATTLIST a unit (box) #REQUIRED>");
    setup.shell("xmlgate fetch flow.yaml").exits(0);
    let run = setup.shell("xmlgate run flow.yaml --format json").exits(1);
    assert_eq!(run.findings(&["file", "line", "rule"]), ["rows.csv 2 dtd"]);
}

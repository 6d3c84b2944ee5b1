//! `xmlgate init`: what a folder case cannot say.

use crate::work::Work;

#[test]
fn a_file_in_the_way_stops_all_from_being_written() {
    let work = Work::new();
    work.write("items.csv", "id\n1\n").write("new/rules.yaml", "mine");
    let before = work.files();
    let run = work.run("init --from items.csv new").exits(2);
    assert!(run.stderr.starts_with("error: new/rules.yaml: this file is there already"), "{}", run.stderr);
    assert_eq!(work.files(), before);
}

#[test]
fn the_example_rules_pass_once_they_are_switched_on() {
    let work = Work::new();
    work.write("items.csv", "id,name\n1,a\n2,b\n").run("init --from items.csv .").exits(0);
    work.write("rules.yaml", work.read("rules.yaml").replace("#  -", "  -")).run("run flow.yaml").exits(0);
    work.write("items.csv", "id,name\n1,a\n1,b\n").run("run flow.yaml").exits(1);
}

/// Elements, attributes and text, whatever the layout.
fn facts(xml: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let fact = |node: roxmltree::Node<'_, '_>| {
        let mut attributes: Vec<_> = node.attributes().map(|own| (own.namespace(), own.name(), own.value())).collect();
        attributes.sort_unstable();
        let text = node.text().filter(|text| node.is_text() && !text.trim().is_empty());
        let depth = node.ancestors().count();
        (node.is_element() || text.is_some()).then(|| format!("{depth} {:?} {attributes:?} {text:?}", node.tag_name()))
    };
    document.descendants().filter_map(fact).collect()
}

#[test]
fn the_flow_for_a_sample_gives_the_sample_back() {
    for sample in [
        "<one>only</one>",
        "<r><h><id>007</id><e/></h><x>1</x><x/><x> a;b,\"c\"\n{d} </x><x>=1+1</x></r>",
        r#"<r xmlns="urn:r" xmlns:g="urn:g"><i g:k="1"><g:id>1</g:id><f/></i><i><u xmlns="">2</u></i><i/></r>"#,
        "<r><i><a>1</a><b>2</b></i><i><b>3</b><a>4</a><b>5</b></i><i><a/><c><d>6</d><d>7</d></c></i></r>",
        "<r><p>one <b>two</b> three <i>four</i></p><p><i>five</i>six</p></r>",
        r#"<r xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><no>1</no><i><v xsi:nil="true"/></i><i><v u="kg">2</v></i><i/></r>"#,
        "<part><part><if>1</if><part><if>2</if></part><part><if>3</if></part></part><part><if>4</if></part></part>",
    ] {
        let work = Work::new();
        work.write("sample.xml", sample)
            .run("init --from sample.xml . && xmlgate run flow.yaml --valid back.xml")
            .exits(0);
        assert_eq!(facts(&work.read("back.xml")), facts(sample), "{}", work.read("template.xml"));
    }
}

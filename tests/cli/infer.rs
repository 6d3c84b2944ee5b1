//! `xmlgate infer`: whatever the inputs are, they pass the XSD, printed or written.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::work::Work;

const NAMESPACES: &str = r#"xmlns:p="urn:p" xmlns:q="urn:q" xmlns:xs="http://www.w3.org/2001/XMLSchema"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance""#;

fn content() -> impl Strategy<Value = String> {
    let whole = ["", " ", "1", "00731", "2.50", "2026-01-31", "word", r#"<n xsi:nil="true"/>"#, "<n>4</n>"];
    let leaf = prop::sample::select([&whole[..], &[r#"<n xsi:type="xs:int">4</n>"#]].concat()).prop_map(str::to_owned);
    leaf.prop_recursive(4, 60, 5, |inner| {
        let name = prop::sample::select(vec!["a", "b", "c", "p:a", "p:root", "q:a"]);
        let attribute =
            vec!["", "", "", "", r#" k="1""#, r#" q:k="x""#, r#" p:k="2""#, r#" xml:lang="de""#, r#" xsi:type="q:T""#];
        let element = (name, prop::sample::select(attribute), inner.clone())
            .prop_map(|(name, attribute, content)| format!("<{name}{attribute}>{content}</{name}>"));
        prop::collection::vec(prop_oneof![6 => element, 1 => inner], 0..5).prop_map(|pieces| pieces.concat())
    })
}

proptest! {
    #![proptest_config(Config { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn the_inputs_pass_what_is_inferred_from_them(one in content(), other in content()) {
        let work = Work::new();
        work.write("a.xml", format!("<p:root {NAMESPACES}>{one}</p:root>"));
        work.write("b.xml", format!("<p:root {NAMESPACES}>{other}</p:root>"));
        work.run("infer a.xml b.xml > one.xsd && xmlgate check a.xml b.xml --xsd one.xsd").exits(0);
        work.run("infer a.xml b.xml -o many.xsd && xmlgate check a.xml b.xml --xsd many.xsd").exits(0);
    }
}

#[test]
fn the_xsd_of_tables_fits_the_flow_that_init_writes_for_them() {
    let work = Work::new();
    work.write("orders.csv", "order_id,zip,note\nA,00731,\nB,10115,soon\n")
        .write("lines.csv", "order_id,qty\nA,1\nA,2.5\n");
    work.run("infer orders.csv lines.csv -o orders.xsd && xmlgate init --from orders.csv --from lines.csv .").exits(0);
    assert_eq!(work.run("run flow.yaml --xsd orders.xsd --format json").exits(0).counts(), [[2, 2, 0, 0]; 2]);
    assert!(work.read("orders.xsd").contains(r#"<xs:element name="zip" type="xs:string"/>"#));
}

//! The SEPA sample against the official schema, with xmllint as the judge and totals added up anew.

use roxmltree::{Document, Node};
use rust_decimal::Decimal;

use crate::shared;
use crate::work::{Work, project};

#[test]
#[ignore = "reads ../shared/corpus"]
fn totals_leave_out_the_rejects() {
    assert_eq!(totals_by_file(1000), [["5 1760.40", "2 1670.20", "1 89.90", "2 0.30"]]);
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn each_part_of_a_split_has_its_own_totals() {
    assert_eq!(totals_by_file(4), [vec!["4 1760.20", "2 1670.20", "1 89.90", "1 0.10"], vec!["1 0.20", "1 0.20"]]);
}

/// The count and sum of each file's message, then of its batches.
fn totals_by_file(split: u32) -> Vec<Vec<String>> {
    let (work, xsd) = (Work::new(), shared("corpus/pain.001.001.09/pain.001.001.09.xsd"));
    work.copy(&project("samples/sepa"), "samples/sepa").copy(&project("rules"), "rules");
    // Someone may have run the sample.
    _ = std::fs::remove_file(work.path("samples/sepa/sent.db"));
    let flow = "samples/sepa/flow.yaml";
    work.write(flow, work.read(flow).replace("split: 1000", &format!("split: {split}")));
    let run = work.run(&format!("run {flow} --xsd '{}' --out-dir done --format json", xsd.display())).exits(0);
    assert_eq!(run.counts(), [[7, 5, 2, 0], [2, 2, 0, 0]]);

    let written = work.files().into_keys().filter(|name| name.starts_with("done/") && name.ends_with(".xml"));
    let totals = |name: String| {
        work.shell(&format!("xmllint --noout --schema '{}' {name}", xsd.display())).exits(0);
        let text = work.read(&name);
        let document = Document::parse(&text).unwrap();
        let root = document.root();
        [root].into_iter().chain(named(root, "PmtInf")).map(true_totals).collect()
    };
    written.map(totals).collect()
}

fn named<'a>(node: Node<'a, 'a>, name: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.descendants().filter(move |node| node.tag_name().name() == name)
}

/// The first count and sum under `node`, which must be those of the amounts under it.
fn true_totals(node: Node<'_, '_>) -> String {
    let [count, sum] = ["NbOfTxs", "CtrlSum"].map(|name| named(node, name).next().unwrap().text().unwrap());
    let amounts: Vec<Decimal> = named(node, "InstdAmt").map(|amount| amount.text().unwrap().parse().unwrap()).collect();
    let stated = format!("{count} {sum}");
    assert_eq!(stated, format!("{} {}", amounts.len(), amounts.iter().sum::<Decimal>()));
    stated
}

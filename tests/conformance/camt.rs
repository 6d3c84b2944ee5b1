//! The entries of the camt.053 examples, as `extract` gives them and as another parser reads them.

use roxmltree::{Document, Node};
use serde_json::{Value, json};

use crate::shared;
use crate::work::{Work, files_in};

const ENTRY: &str = "/Document/BkToCstmrStmt/Stmt/Ntry";
const FIELDS: [(&str, &str); 8] = [
    ("message", "/Document/BkToCstmrStmt/GrpHdr/MsgId"),
    ("statement", "../Id"),
    ("iban", "../Acct/Id/IBAN"),
    ("amount", "Amt"),
    ("currency", "Amt/@Ccy"),
    ("side", "CdtDbtInd"),
    ("booked", "BookgDt/Dt"),
    ("texts", "string-join(.//Ustrd, '|')"),
];

fn text_of(node: Node<'_, '_>) -> String {
    node.descendants().filter(Node::is_text).filter_map(|text| text.text()).collect()
}

fn child<'a, 'i>(node: Node<'a, 'i>, path: &str) -> Option<Node<'a, 'i>> {
    path.split('/').try_fold(node, |node, name| node.children().find(|child| child.tag_name().name() == name))
}

fn entries<'a, 'i>(document: &'a Document<'i>) -> impl Iterator<Item = Node<'a, 'i>> {
    document.descendants().filter(|node| node.tag_name().name() == "Ntry")
}

fn extracted(work: &Work, fields: &str) -> Vec<Value> {
    let run = work.run(&format!("extract in.xml --record {ENTRY} {fields} --format jsonl --allow-empty")).exits(0);
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "reads ../shared/corpus"]
fn entries_are_those_that_another_parser_reads() {
    let fields: String = FIELDS.iter().map(|(name, path)| format!(" --field \"{name}={path}\"")).collect();
    let mut compared = 0;
    for (name, bytes) in files_in(&shared("corpus/camt.053/examples")) {
        let (work, xml) = (Work::new(), String::from_utf8(bytes).unwrap());
        let document = Document::parse(&xml).unwrap();
        let row = |entry: Node<'_, '_>| {
            let statement = entry.parent().unwrap();
            let texts: Vec<_> =
                entry.descendants().filter(|node| node.tag_name().name() == "Ustrd").map(text_of).collect();
            json!({
                "message": child(statement.parent().unwrap(), "GrpHdr/MsgId").map(text_of),
                "statement": child(statement, "Id").map(text_of),
                "iban": child(statement, "Acct/Id/IBAN").map(text_of),
                "amount": child(entry, "Amt").map(text_of),
                "currency": child(entry, "Amt").and_then(|amount| amount.attribute("Ccy")),
                "side": child(entry, "CdtDbtInd").map(text_of),
                "booked": child(entry, "BookgDt/Dt").map(text_of),
                "texts": texts.join("|"),
            })
        };
        let expected: Vec<Value> = entries(&document).map(row).collect();
        assert_eq!(extracted(work.write("in.xml", &xml), &fields), expected, "{name}");

        let rows = extracted(&work, "");
        assert_eq!(rows.len(), expected.len(), "{name}");
        for (row, entry) in rows.iter().zip(entries(&document)) {
            let elements = || entry.descendants().filter(Node::is_element);
            let leaves = elements().filter(|node| node.first_element_child().is_none()).map(text_of);
            let attributes =
                elements().flat_map(|node| node.attributes()).map(|attribute| attribute.value().to_owned());
            let mut expected: Vec<String> = leaves.chain(attributes).filter(|text| !text.trim().is_empty()).collect();
            let cells = row.as_object().unwrap().values().filter_map(Value::as_str);
            let mut cells: Vec<&str> = cells.filter(|text| !text.trim().is_empty()).collect();
            expected.sort();
            cells.sort_unstable();
            assert_eq!(cells, expected, "{name}: the default columns");
        }
        compared += expected.len();
    }
    assert!(compared >= 10, "only {compared} entries were compared");
}

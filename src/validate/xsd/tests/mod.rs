//! Tests through the module's own interface.

mod assertions;
mod broken_1_1;
mod declarations;
mod generated;
mod loading;
mod messages;
mod stubs;
mod traps;
mod version_1_1;

use hashbrown::HashSet;

use super::{ChildSequence, Run, Schemas, Validator};
use crate::error::Error;
use crate::input::xml::{Resolver, ResolverSettings};
use crate::model::{KeyRole, KeyUse, Name, NodeId, NodeKind, OutOfReach, Tree, ValidationResults, Wording, XsdVersion};

const XS: &str = "xmlns:xs='http://www.w3.org/2001/XMLSchema'";
const XSI: &str = "xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance'";

fn schema_text(attributes: &str, body: &str) -> String {
    format!("<xs:schema {XS} {attributes}>{body}</xs:schema>")
}

/// Writes the files to a new folder and loads the first `given` of them. A `catalog.xml` is given as the catalog.
fn load_files(files: &[(&str, String)], given: usize) -> Result<Schemas, Error> {
    load_files_as(None, files, given)
}

fn load_files_as(version: Option<XsdVersion>, files: &[(&str, String)], given: usize) -> Result<Schemas, Error> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> = files.iter().map(|(name, _)| folder.path().join(name)).collect();
    for (path, (_, text)) in paths.iter().zip(files) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let catalogs: Vec<_> = paths.iter().filter(|path| path.ends_with("catalog.xml")).cloned().collect();
    Schemas::load_as(
        version,
        &paths[..given],
        None,
        &Resolver::new(&ResolverSettings { catalogs: &catalogs, ..Default::default() })?,
    )
}

/// A schema without a namespace.
fn load(body: &str) -> Schemas {
    load_files(&[("a.xsd", schema_text("", body))], 1).unwrap()
}

/// Each document must get these findings, joined by ` | `. It is checked twice, since the second time it may be accepted
/// by what was learned the first time.
#[track_caller]
fn assert_findings(schemas: &Schemas, cases: &[(&str, &str)]) {
    for &(xml, expected) in cases.iter().chain(cases) {
        let xml = xml.replace("XSI", &format!("{XSI} {XS}"));
        assert_eq!(check(schemas, &xml).join(" | "), expected, "{xml}");
    }
}

/// `file:line: message`, without the folder.
fn refusal(files: &[(&str, String)]) -> String {
    let Err(Error::Schema(mistake)) = load_files(files, 1) else { panic!("{files:?} was not refused") };
    format!("{}:{}: {}", mistake.file.file_name().unwrap().display(), mistake.line.unwrap(), mistake.message)
}

/// An element of a complex type.
fn element(name: &str, content: &str) -> String {
    format!("<xs:element name='{name}'><xs:complexType>{content}</xs:complexType></xs:element>")
}

/// A content model in short: `(a,b?)+`, `(a|b){2,5}`, `(a&b)` for `xs:all`. Each letter is an element of any content.
fn content(short: &str) -> String {
    fn particle(rest: &mut &str) -> String {
        let first = rest.as_bytes()[0] as char;
        *rest = &rest[1..];
        let (mut tag, mut members, mut is_open) = ("sequence", String::new(), first == '(');
        while is_open {
            members += &particle(rest);
            let separator;
            (separator, *rest) = rest.split_at(1);
            match separator {
                "|" => tag = "choice",
                "&" => tag = "all",
                ")" => is_open = false,
                _ => {}
            }
        }
        let ((min, max), length) = match rest.bytes().next() {
            Some(b'?') => (("0", "1"), 1),
            Some(b'*') => (("0", "unbounded"), 1),
            Some(b'+') => (("1", "unbounded"), 1),
            Some(b'{') => rest.find('}').map(|end| (rest[1..end].split_once(',').unwrap(), end + 1)).unwrap(),
            _ => (("1", "1"), 0),
        };
        *rest = &rest[length..];
        let occurs = format!("minOccurs='{min}' maxOccurs='{max}'");
        if first == '(' {
            format!("<xs:{tag} {occurs}>{members}</xs:{tag}>")
        } else {
            format!("<xs:element name='{first}' {occurs}/>")
        }
    }
    particle(&mut { short })
}

fn name(local: impl ToString) -> Name {
    Name::new("", "", &local.to_string())
}

fn check(schemas: &Schemas, xml: &str) -> Vec<String> {
    check_whole(schemas, &Tree::parse(xml))
}

/// Each fault as `node: message`, then each key that the pipeline would refuse.
fn findings(tree: &Tree, results: &ValidationResults) -> Vec<String> {
    let mut findings: Vec<String> = results
        .violations
        .iter()
        .map(|violation| {
            let Wording { message, follows_name } = &violation.wording;
            format!("{}{} {}", tree.name(violation.node), if *follows_name { "" } else { ":" }, message.text())
        })
        .collect();
    let slot = |key: &KeyUse| (key.scope, key.table, &results.key_text[key.value.clone()]);
    let (references, entries): (Vec<_>, Vec<_>) = results.keys.iter().partition(|key| key.role == KeyRole::Reference);
    let mut known = HashSet::new();
    let repeated = entries.into_iter().filter(|key| !known.insert(slot(key)) && key.role == KeyRole::Unique);
    findings.extend(repeated.map(|key| format!("{} repeats {}", tree.name(key.node), tree.text(key.node))));
    let dangling = references.into_iter().filter(|key| !known.contains(&slot(key)));
    findings.extend(dangling.map(|key| format!("{} dangles {}", tree.name(key.node), tree.text(key.node))));
    findings
}

/// The findings on a document that is validated as one subtree.
fn check_whole(schemas: &Schemas, tree: &Tree) -> Vec<String> {
    let root = tree.root_element().unwrap();
    let schema = match schemas.for_root(tree.name(root), &tree.declarations(root).collect::<Vec<Name>>(), None) {
        Ok(schema) => schema,
        Err(message) => return vec![message.into_text()],
    };
    let mut results = ValidationResults::default();
    Validator::new(schema).check_subtree(tree, root, &mut results).unwrap();
    findings(tree, &results)
}

/// The findings on a document whose elements with children are stubs down to `depth`, fed `slice` children at a time.
fn check_in_pieces(schemas: &Schemas, whole: &Tree, depth: usize, slice: usize) -> Result<Vec<String>, OutOfReach> {
    let (mut tree, root) = (whole.clone(), whole.root_element().unwrap());
    let Ok(schema) = schemas.for_root(tree.name(root), &[], None) else { return Err(OutOfReach) };
    let (mut validator, mut results, mut misplaced) =
        (Validator::new(schema), ValidationResults::default(), Vec::new());
    let mut pending = vec![(root, depth)];
    while let Some((node, depth)) = pending.pop() {
        let children: Vec<NodeId> = tree.child_elements(node).collect();
        if depth == 0 || children.is_empty() || schema.must_stay_whole(&tree, node) {
            validator.check_subtree(&tree, node, &mut results)?;
            continue;
        }
        tree.mark_stub(node, node.index() as u32);
        validator.check_stub(&tree, node, &mut results)?;
        let mut stub = ChildSequence::open(schema, &tree, node);
        let is_words = |child| tree.kind(child) == NodeKind::Text && !tree.text(child).trim_ascii().is_empty();
        misplaced.extend((!stub.allows_text() && tree.children(node).any(is_words)).then(|| "stray text".to_owned()));
        for piece in children.chunks(slice) {
            let runs: Vec<Run> =
                piece.iter().map(|&child| Run { name: tree.name(child), count: 1, droppable: true }).collect();
            let violations = stub.feed(&mut validator, &runs, piece.last() == children.last());
            misplaced.extend(violations.iter().map(|violation| format!("{:?}", violation.wording)));
        }
        pending.extend(children.into_iter().rev().map(|child| (child, depth - 1)));
    }
    Ok([findings(&tree, &results), misplaced].concat())
}

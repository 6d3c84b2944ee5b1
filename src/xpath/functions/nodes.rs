//! Functions on nodes and on qualified names.

use std::iter::once;

use super::Reads::ContextByDefault;
use super::ResultKind::{NoNumber, Nodes};
use super::{Call, Function, single};
use crate::model::{Name, NodeId, NodeKind, Origin, OutOfReach, Symbol, Tree, XML_NAMESPACE};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Text, Type, is_space, split_qname, trim};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] = &[
    Function::one("name", 0, 1, NoNumber, |call| single(name(call)?.qualified())).reading(ContextByDefault),
    Function::one("local-name", 0, 1, NoNumber, |call| single(name(call)?.local().as_str())).reading(ContextByDefault),
    Function::one("namespace-uri", 0, 1, NoNumber, |call| single(typed(name(call)?.namespace(), Type::AnyUri)))
        .reading(ContextByDefault),
    Function::one("node-name", 0, 1, NoNumber, |call| {
        Ok(Some(name(call)?).filter(|&name| name != Name::NONE).map(Item::QName))
    })
    .reading(ContextByDefault),
    Function::one("root", 0, 1, Nodes, |call| {
        Ok(call.node(0)?.map(|node| Item::Node(call.semantics.tree.document_of(node))))
    })
    .reading(ContextByDefault),
    Function::one("nilled", 0, 1, NoNumber, |call| {
        let is_nilled = |node| call.semantics.annotations().is_some_and(|annotations| annotations.is_nilled(node));
        let element = call.node(0)?.filter(|&node| call.semantics.tree.kind(node) == NodeKind::Element);
        Ok(element.map(|element| is_nilled(element).into()))
    })
    .reading(ContextByDefault),
    Function::one("generate-id", 0, 1, NoNumber, generate_id).reading(ContextByDefault),
    Function::one("lang", 1, 2, NoNumber, lang).reading(ContextByDefault),
    Function::many("id", 1, 2, Nodes, id).reading(ContextByDefault),
    Function::many("element-with-id", 1, 2, Nodes, id).reading(ContextByDefault),
    // Only a validated node can be an IDREF.
    Function::one("idref", 1, 2, Nodes, |call| required_node(call, 1).map(|_| None)).reading(ContextByDefault),
    Function::one("QName", 2, 2, NoNumber, |call| {
        let (namespace, written) = (call.text(0)?, call.required_text(1)?);
        let parts = split_qname(&written).filter(|(prefix, _)| prefix.is_empty() || !namespace.is_empty());
        let (prefix, local) = parts.ok_or_else(|| not_a_qname(&written))?;
        single(Item::QName(Name::of_data(&namespace, prefix, local)))
    }),
    Function::one("resolve-QName", 2, 2, NoNumber, resolve_qname),
    Function::one("prefix-from-QName", 1, 1, NoNumber, |call| {
        Ok(call
            .qname(0)?
            .map(Name::prefix)
            .filter(|prefix| !prefix.is_empty())
            .map(|prefix| typed(prefix, Type::NcName)))
    }),
    Function::one("local-name-from-QName", 1, 1, NoNumber, |call| {
        Ok(call.qname(0)?.map(|name| typed(name.local(), Type::NcName)))
    }),
    Function::one("namespace-uri-from-QName", 1, 1, NoNumber, |call| {
        Ok(call.qname(0)?.map(|name| typed(name.namespace(), Type::AnyUri)))
    }),
    Function::one("namespace-uri-for-prefix", 2, 2, NoNumber, |call| {
        Ok(bound(call.semantics.tree, element(call, 1)?, &call.text(0)?).map(|uri| typed(uri, Type::AnyUri)))
    }),
    Function::many("in-scope-prefixes", 1, 1, NoNumber, |call, out| {
        let (tree, element) = (call.semantics.tree, element(call, 0)?);
        let declarations = upwards(tree, element).flat_map(|node| tree.declarations(node));
        let mut prefixes: Vec<_> = declarations.map(|declared| declared.prefix().as_str()).chain(once("xml")).collect();
        prefixes.sort_unstable();
        prefixes.dedup();
        out.extend(prefixes.into_iter().filter(|prefix| bound(tree, element, prefix).is_some()).map(Item::from));
        Ok(())
    }),
];

fn name(call: &Call<'_, '_>) -> Outcome<Name> {
    Ok(call.node(0)?.map_or(Name::NONE, |node| call.semantics.tree.name(node)))
}

fn typed(text: Symbol, kind: Type) -> Item<'static> {
    Item::String(Text::borrowed(text.as_str(), Origin::UNKNOWN), kind)
}

fn required_node(call: &Call<'_, '_>, index: usize) -> Outcome<NodeId> {
    let item = call.one(index)?;
    item.as_node().ok_or_else(|| call.expected("a node", item))
}

fn element(call: &Call<'_, '_>, index: usize) -> Outcome<NodeId> {
    let node = required_node(call, index)?;
    let is_element = call.semantics.tree.kind(node) == NodeKind::Element;
    if is_element { Ok(node) } else { Err(call.expected("an element", &Item::Node(node))) }
}

pub(super) fn upwards(tree: &Tree, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
    once(node).chain(tree.ancestors(node))
}

fn bound(tree: &Tree, element: NodeId, prefix: &str) -> Option<Symbol> {
    let declared = tree.namespace_of(element, prefix).filter(|namespace| !namespace.is_empty());
    declared.or_else(|| (prefix == "xml").then(|| Symbol::new(XML_NAMESPACE)))
}

/// The value of the attribute `xml:local`.
pub(super) fn xml_attribute<'t>(tree: &'t Tree, node: NodeId, local: &str) -> Option<&'t str> {
    let is_wanted = |name: Name| name.local().as_str() == local && name.namespace().as_str() == XML_NAMESPACE;
    tree.attributes(node).find(|&attribute| is_wanted(tree.name(attribute))).map(|attribute| tree.text(attribute))
}

/// Only in a whole document does a node have one number.
fn generate_id<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    if call.semantics.tree.has_placeholders(NodeId::DOCUMENT) {
        return Err(EvalError::OutOfReach);
    }
    single(call.node(0)?.map(|node| format!("n{}", node.index())).unwrap_or_default())
}

fn lang<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let (tree, wanted) = (call.semantics.tree, call.text(0)?.to_lowercase());
    let language = upwards(tree, required_node(call, 1)?).find_map(|node| xml_attribute(tree, node, "lang"));
    let fits =
        |language: &str| language.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'));
    single(language.is_some_and(|language| fits(&language.to_lowercase())))
}

/// In an untyped document only `xml:id` is an ID.
fn id<'a>(call: &Call<'_, 'a>, out: &mut Vec<Item<'a>>) -> Outcome<()> {
    let tree = call.semantics.tree;
    let document = tree.document_of(required_node(call, 1)?);
    if tree.has_placeholders(NodeId::DOCUMENT) {
        return Err(EvalError::OutOfReach);
    }
    let lists = call.sequence(0).iter().map(|item| call.as_text(item)).collect::<Outcome<Vec<_>>>()?;
    let mut wanted: hashbrown::HashSet<&str> = lists.iter().flat_map(|list| list.split(is_space)).collect();
    let is_wanted = |&node: &NodeId| xml_attribute(tree, node, "id").is_some_and(|id| wanted.remove(trim(id)));
    out.extend(tree.subtree(document).filter(is_wanted).map(Item::Node));
    Ok(())
}

fn resolve_qname<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let (Some(written), element) = (call.optional_text(0)?, element(call, 1)?) else { return Ok(None) };
    let (prefix, local) = split_qname(trim(&written)).ok_or_else(|| not_a_qname(&written))?;
    match bound(call.semantics.tree, element, prefix) {
        None if !prefix.is_empty() => {
            Err(EvalError::bad_value("FONS0004", &written, "has a prefix that is not declared"))
        }
        namespace => single(Item::QName(Name::of_data(namespace.map_or("", Symbol::as_str), prefix, local))),
    }
}

fn not_a_qname(text: &str) -> EvalError {
    EvalError::value_is("FOCA0002", text, "not a qualified name")
}

/// `deep-equal` of two nodes: comments and instructions within them, prefixes and the order of attributes aside.
pub(super) fn nodes_are_equal(tree: &Tree, a: NodeId, b: NodeId) -> Result<bool, OutOfReach> {
    if tree.has_placeholders(a) || tree.has_placeholders(b) {
        return Err(OutOfReach);
    }
    let is_alike = |a, b| tree.kind(a) == tree.kind(b) && tree.name(a).is(tree.name(b));
    let has_same_text = |a, b| is_alike(a, b) && tree.text(a) == tree.text(b);
    let content =
        |node| tree.children(node).filter(|&child| matches!(tree.kind(child), NodeKind::Element | NodeKind::Text));
    let mut pairs = vec![(a, b)];
    while let Some((a, b)) = pairs.pop() {
        let equal = has_same_text(a, b)
            && tree.attributes(a).count() == tree.attributes(b).count()
            && tree.attributes(a).all(|own| tree.attributes(b).any(|other| has_same_text(own, other)))
            && content(a).count() == content(b).count();
        if !equal {
            return Ok(false);
        }
        pairs.extend(content(a).zip(content(b)));
    }
    Ok(true)
}

//! The namespaces that the contexts of a schema name, which say what documents it is for.
//!
//! They are read from the text of each context, since those of a compiled schema may hold XPath that only Saxon knows.

use crate::model::{Name, NodeKind, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
use crate::xpath::is_name_char;

/// The default names nothing, and so is for every document.
#[derive(Debug, Default)]
pub(crate) struct Vocabulary {
    /// The namespaces of the steps. The empty one stands for elements in no namespace.
    namespaces: Vec<Symbol>,
    /// A predicate such as `[not(self::x:a)]` does not limit a schema to documents with `x`. But one that is limited
    /// by its steps is for these namespaces too.
    of_predicates: Vec<Symbol>,
    /// The local names of steps such as `*:Invoice`, which count in the same way.
    in_any_namespace: Vec<Symbol>,
}

impl Vocabulary {
    /// `namespace_of` resolves a prefix, and gives the default namespace of elements for the empty one.
    pub(super) fn add<'n>(&mut self, context: &str, namespace_of: impl Fn(&str) -> Option<&'n str>) {
        for test in name_tests(context) {
            let namespace = match test.qualifier {
                Qualifier::Any => {
                    add_once(&mut self.in_any_namespace, test.local);
                    continue;
                }
                Qualifier::Uri(uri) => uri,
                Qualifier::Prefix("") if test.axis == "attribute" => continue,
                Qualifier::Prefix(prefix) => namespace_of(prefix).unwrap_or_default(),
            };
            match namespace {
                // Documents of any kind have these attributes.
                XML_NAMESPACE | XSI_NAMESPACE => {}
                "" if test.axis == "attribute" => {}
                // In a predicate, a name with no prefix is far more often a forgotten prefix than another vocabulary.
                "" if test.is_in_predicate && test.axis != "self" => {}
                _ if test.is_in_predicate => add_once(&mut self.of_predicates, namespace),
                _ => add_once(&mut self.namespaces, namespace),
            }
        }
    }

    pub(crate) fn is_for_any_document(&self) -> bool {
        self.namespaces.is_empty()
    }

    /// Whether an element or an attribute of this name makes a document one that the schema is for.
    pub(crate) fn has(&self, kind: NodeKind, name: Name) -> bool {
        let namespace = name.namespace();
        let is_named = self.namespaces.contains(&namespace) || self.of_predicates.contains(&namespace);
        (is_named && (kind == NodeKind::Element || !namespace.is_empty()))
            || self.in_any_namespace.contains(&name.local())
    }

    /// In the order in which the schema first names them.
    pub(crate) fn namespaces(&self) -> &[Symbol] {
        &self.namespaces
    }
}

fn add_once(list: &mut Vec<Symbol>, text: &str) {
    if !list.iter().any(|known| known.as_str() == text) {
        list.push(Symbol::new(text));
    }
}

struct NameTest<'t> {
    /// Empty unless it is written out, or is `@`.
    axis: &'t str,
    qualifier: Qualifier<'t>,
    local: &'t str,
    is_in_predicate: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Qualifier<'t> {
    /// Empty if there is none.
    Prefix(&'t str),
    /// `Q{uri}`
    Uri(&'t str),
    /// `*:`
    Any,
}

/// The name tests of a pattern, but for a bare `*`. Variables, functions and operators are left out.
fn name_tests(pattern: &str) -> Vec<NameTest<'_>> {
    let mut tests = Vec::new();
    let mut rest = pattern.trim_start();
    let mut predicates = 0_usize;
    let mut axis = "";
    let mut follows_operand = false;
    let mut is_variable = false;
    while let Some(first) = rest.chars().next() {
        if let Some(comment) = rest.strip_prefix("(:") {
            rest = comment.split_once(":)").map_or("", |(_, after)| after);
        } else if matches!(first, '"' | '\'') {
            rest = rest[1..].split_once(first).map_or("", |(_, after)| after);
            follows_operand = true;
        } else if let Some((qualifier, local, after)) = split_name(rest) {
            rest = after.trim_start();
            if follows_operand {
                // It is an operator, such as `and` or `*`.
                follows_operand = false;
            } else if let Some(after) = rest.strip_prefix("::") {
                (axis, rest) = (local, after);
            } else {
                let is_call = rest.starts_with('(') && !rest.starts_with("(:");
                let is_wildcard = qualifier == Qualifier::Prefix("") && local == "*";
                if !is_variable && !is_call && !is_wildcard {
                    tests.push(NameTest { axis, qualifier, local, is_in_predicate: predicates > 0 });
                }
                // The name in `attribute(a)` or `processing-instruction(a)` is no element's.
                axis =
                    if is_call && ["attribute", "processing-instruction"].contains(&local) { "attribute" } else { "" };
                is_variable = false;
                follows_operand = true;
            }
        } else {
            match first {
                '[' => predicates += 1,
                ']' => predicates = predicates.saturating_sub(1),
                '@' => axis = "attribute",
                ')' => axis = "",
                _ => {}
            }
            is_variable = first == '$';
            follows_operand = matches!(first, ']' | ')' | '.' | '0'..='9');
            rest = &rest[first.len_utf8()..];
        }
        rest = rest.trim_start();
    }
    tests
}

/// The qualifier and the local part of the name or wildcard that the text starts with, and the text after it.
fn split_name(text: &str) -> Option<(Qualifier<'_>, &str, &str)> {
    if let Some((uri, rest)) = text.strip_prefix("Q{").and_then(|rest| rest.split_once('}')) {
        return split_part(rest).map(|(local, after)| (Qualifier::Uri(uri.trim()), local, after));
    }
    let (first, rest) = split_part(text)?;
    Some(match rest.strip_prefix(':').and_then(split_part) {
        Some((local, after)) if first == "*" => (Qualifier::Any, local, after),
        Some((local, after)) => (Qualifier::Prefix(first), local, after),
        None => (Qualifier::Prefix(""), first, rest),
    })
}

fn split_part(text: &str) -> Option<(&str, &str)> {
    let length = match text.chars().next()? {
        '*' => 1,
        first if first.is_alphabetic() || first == '_' => text.len() - text.trim_start_matches(is_name_char).len(),
        _ => return None,
    };
    (length > 0).then(|| text.split_at(length))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The namespaces of the steps, and after a bar the others. Each prefix stands for itself, and `-` for none.
    fn named(context: &'static str) -> String {
        let mut vocabulary = Vocabulary::default();
        vocabulary.add(context, |prefix| match prefix {
            "xml" => Some(XML_NAMESPACE),
            _ => ["a", "b", "f"].into_iter().find(|&known| known == prefix),
        });
        let lists = [vocabulary.namespaces, [vocabulary.of_predicates, vocabulary.in_any_namespace].concat()];
        let shown = |name: &Symbol| if name.is_empty() { "-" } else { name.as_str() };
        lists.map(|list| list.iter().map(shown).collect::<Vec<_>>().join(" ")).join("|")
    }

    #[test]
    fn only_name_tests_name_a_namespace() {
        for (context, expected) in [
            ("/a:x/b:y", "a b|"),
            ("(/a:x | /b:*)[$on]/*", "a b|"),
            ("x/@y", "-|"),
            ("/ | * | @id | attribute::id | @xml:lang | text() | processing-instruction(go)", "|"),
            ("a:x union a:y except child::a:z", "a|"),
            ("*[ends-with(name(), 'b:x') and f:g($f:v) and y * 2]", "|"),
            ("*[not(self::b:x)] (: a:x :)", "|b"),
            ("a:x[self::y] | *:Invoice", "a|- Invoice"),
            ("Q{urn:q}x/@b:y/element(a:z)", "urn:q b a|"),
        ] {
            assert_eq!(named(context), expected, "{context}");
        }
    }
}

//! Reads `xs:key`, `xs:unique` and `xs:keyref`. libxml2 does not see them, so their rules are enforced here.

use hashbrown::HashMap;
use smallvec::{SmallVec, smallvec};

use super::{ElementId, Model};
use crate::error::Error;
use crate::libxml::TypedValue;
use crate::model::{Name, NodeId, NodeKind, OutOfReach, Symbol, Tree};
use crate::validate::xsd::load::{Assembly, Site};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::validate::xsd) enum Category {
    Unique,
    Key,
    /// A keyref, with the position of the key that it refers to.
    Reference(u32),
}

pub(in crate::validate::xsd) struct Identity {
    pub name: String,
    pub category: Category,
    pub selector: Selection,
    pub fields: Vec<Selection>,
    /// The constraint whose table it uses. A keyref has one of its own where its key can be scoped lower than it is.
    pub table: u32,
    /// Its own position; or, if it has a `ref`, that of the constraint which it names.
    pub definition: u32,
}

impl Identity {
    /// What its values are, for messages: `Order/@id`.
    pub(in crate::validate::xsd) fn target(&self) -> String {
        match (self.selector.shown.as_str(), self.shown_fields().as_str()) {
            (shown, ".") | (".", shown) => shown.to_owned(),
            (selector, fields) => format!("{selector}/{fields}"),
        }
    }

    pub(in crate::validate::xsd) fn shown_fields(&self) -> String {
        self.fields.iter().map(|field| field.shown.as_str()).collect::<Vec<_>>().join(" and ")
    }

    /// Whether a field is more than an attribute of the selected element.
    pub(in crate::validate::xsd) fn reads_content(&self) -> bool {
        let mut paths = self.fields.iter().flat_map(|field| &field.paths);
        paths.any(|path| path.is_anywhere || !path.steps.is_empty() || path.attribute.is_none())
    }
}

/// The XPath of a selector or a field.
pub(in crate::validate::xsd) struct Selection {
    /// As messages show it, without axes and prefixes.
    pub shown: String,
    pub paths: Vec<Path>,
}

pub(in crate::validate::xsd) struct Path {
    /// Whether it starts with `.//`.
    pub(super) is_anywhere: bool,
    pub(super) steps: Vec<NameTest>,
    pub attribute: Option<NameTest>,
}

/// A name in which each part may be left open.
#[derive(Clone, Copy)]
pub(in crate::validate::xsd) struct NameTest {
    pub(super) namespace: Option<Symbol>,
    local: Option<Symbol>,
}

impl NameTest {
    #[inline]
    pub(in crate::validate::xsd) fn matches(self, name: Name) -> bool {
        self.local.is_none_or(|local| local == name.local()) && self.namespace.is_none_or(|own| own == name.namespace())
    }

    pub(super) fn in_any_namespace(self) -> Self {
        Self { namespace: None, ..self }
    }

    fn parse(site: Site<'_>, text: &str, default_namespace: Symbol) -> Option<Self> {
        let (namespace, local) = match text.trim_ascii().split_once(':') {
            Some((prefix, local)) => (Some(site.namespace_of(prefix).filter(|_| !prefix.is_empty())?), local),
            None => (Some(default_namespace).filter(|_| text.trim_ascii() != "*"), text.trim_ascii()),
        };
        (local == "*" || is_name(local)).then(|| Self { namespace, local: (local != "*").then(|| Symbol::new(local)) })
    }
}

fn is_name(text: &str) -> bool {
    TypedValue::parse(Symbol::new("NCName"), text).is_some()
}

impl Selection {
    pub(super) fn may_end_at(&self, name: Name) -> bool {
        self.paths.iter().any(|path| path.steps.last().is_none_or(|test| test.matches(name)))
    }

    /// Whether this selector leads from `scope` to `node`, which is `scope` or lies in it.
    #[inline]
    pub(in crate::validate::xsd) fn selects(&self, tree: &Tree, scope: NodeId, node: NodeId) -> bool {
        self.paths.iter().any(|path| {
            let step_up = |at, test: &NameTest| tree.parent(at).filter(|_| at != scope && test.matches(tree.name(at)));
            path.steps.iter().rev().try_fold(node, step_up).is_some_and(|start| path.is_anywhere || start == scope)
        })
    }
}

impl Path {
    /// The elements that the steps lead to from `start`.
    pub(in crate::validate::xsd) fn elements(
        &self,
        tree: &Tree,
        start: NodeId,
    ) -> Result<SmallVec<[NodeId; 4]>, OutOfReach> {
        let mut found = smallvec![start];
        if self.is_anywhere {
            if tree.has_placeholders(start) {
                return Err(OutOfReach);
            }
            found = tree.subtree(start).filter(|&node| tree.kind(node) == NodeKind::Element).collect();
        }
        for test in &self.steps {
            for child in std::mem::take(&mut found).into_iter().flat_map(|parent| tree.members(parent)) {
                match (tree.kind(child), tree.name(child)) {
                    (NodeKind::Element, name) if test.matches(name) => found.push(child),
                    (NodeKind::Placeholder, name) if name == Name::NONE || test.matches(name) => {
                        return Err(OutOfReach);
                    }
                    _ => {}
                }
            }
        }
        Ok(found)
    }

    fn parse(site: Site<'_>, text: &str, default_namespace: Symbol) -> Option<Self> {
        let below = text.split_once("//").filter(|(start, _)| start.trim_ascii() == ".").map(|(_, rest)| rest);
        let mut path = Self { is_anywhere: below.is_some(), steps: Vec::new(), attribute: None };
        for step in below.unwrap_or(text).split('/').map(str::trim_ascii) {
            let (axis, test) = match step.split_once("::") {
                Some((axis, test)) => (axis.trim_ascii(), test),
                None => step.strip_prefix('@').map_or(("child", step), |test| ("attribute", test)),
            };
            match axis {
                _ if path.attribute.is_some() => return None,
                _ if step == "." => {}
                "child" => path.steps.push(NameTest::parse(site, test, default_namespace)?),
                "attribute" if site.is("field") => path.attribute = Some(NameTest::parse(site, test, Symbol::EMPTY)?),
                _ => return None,
            }
        }
        Some(path)
    }

    fn shown(&self) -> String {
        let local = |test: &NameTest| test.local.map_or("*", Symbol::as_str);
        let steps = self.steps.iter().map(|step| local(step).to_owned());
        let shown: Vec<String> =
            steps.chain(self.attribute.map(|attribute| format!("@{}", local(&attribute)))).collect();
        if shown.is_empty() { ".".to_owned() } else { shown.join("/") }
    }
}

/// Reads the constraints, each given with the element that has it.
pub(super) fn read_all<'a>(
    assembly: &Assembly<'a>,
    model: &Model,
    sites: &[(ElementId, Site<'a>)],
) -> Result<Vec<Identity>, Error> {
    let invalid = |site, reason: String| assembly.invalid(site, reason);
    let mut positions = HashMap::new();
    for (position, &(_, site)) in (0..).zip(sites) {
        let (part, Some(name)) = (&assembly.parts[site.part], site.token("name")) else { continue };
        // Schemas that were written apart may each have a constraint of one name.
        if positions.insert((part.namespace, name, Some(part.head)), position).is_some() {
            return Err(invalid(site, format!("another key, unique or keyref is named {name} already")));
        }
        positions.entry((part.namespace, name, None)).or_insert(position);
    }
    let find = |site: Site<'a>, written: &'a str| -> Option<u32> {
        let (namespace, local) = assembly.resolve(site, written)?;
        let heads = [Some(assembly.parts[site.part].head), None];
        heads.into_iter().find_map(|head| positions.get(&(namespace, local, head)).copied())
    };
    let mut identities = Vec::new();
    for (position, &(_, site)) in (0..).zip(sites) {
        let definition = match site.token("ref") {
            Some(written) => find(site, written)
                .filter(|&named| sites[named as usize].1.is(site.tag()))
                .ok_or_else(|| invalid(site, format!("ref is \"{written}\", which names no {}", site.tag())))?,
            None => position,
        };
        let identity =
            read(assembly, sites[definition as usize].1, definition).map_err(|(site, reason)| invalid(site, reason))?;
        identities.push(Identity { table: position, ..identity });
    }
    let mut nesting = HashMap::new();
    for (position, &(owner, _)) in sites.iter().enumerate().filter(|(_, (_, site))| site.is("keyref")) {
        let site = sites[identities[position].definition as usize].1;
        let written = site.token("refer").unwrap_or_default();
        let key = find(site, written);
        let key = key.filter(|&key| !sites[key as usize].1.is("keyref"));
        let key = key.ok_or_else(|| invalid(site, format!("refer is \"{written}\", which names no key or unique")))?;
        let (own, its) = (identities[position].fields.len(), identities[key as usize].fields.len());
        if own != its {
            return Err(invalid(site, format!("this keyref has {own} fields, and {written} has {its}")));
        }
        identities[position].category = Category::Reference(key);
        let is_in_one_place = identities.iter().filter(|identity| identity.definition == key).count() == 1;
        if sites[key as usize].0 == owner
            && is_in_one_place
            && !*nesting.entry(owner).or_insert_with(|| model.can_nest(owner))
        {
            identities[position].table = key;
        }
    }
    Ok(identities)
}

fn read<'a>(assembly: &Assembly<'a>, site: Site<'a>, position: u32) -> Result<Identity, (Site<'a>, String)> {
    let name = site.token("name").filter(|name| is_name(name));
    let name = name.ok_or_else(|| (site, format!("xs:{} needs a name without spaces or colons", site.tag())))?;
    let parts: Vec<Site<'_>> = site.parts().collect();
    let is_in_order = parts.iter().enumerate().all(|(at, part)| part.is(if at == 0 { "selector" } else { "field" }));
    if parts.len() < 2 || !is_in_order {
        return Err((site, format!("{name} needs one xs:selector, then one or more xs:field")));
    }
    let mut fields =
        parts.into_iter().map(|part| selection(part, assembly.xpath_namespace(part))).collect::<Result<Vec<_>, _>>()?;
    let category = if site.is("key") { Category::Key } else { Category::Unique };
    Ok(Identity {
        name: name.to_owned(),
        category,
        selector: fields.remove(0),
        fields,
        table: position,
        definition: position,
    })
}

fn selection(site: Site<'_>, default_namespace: Symbol) -> Result<Selection, (Site<'_>, String)> {
    let written = site.token("xpath").unwrap_or_default();
    let paths: Option<Vec<Path>> = written.split('|').map(|path| Path::parse(site, path, default_namespace)).collect();
    let paths = paths.ok_or_else(|| {
        let example = if site.is("field") { "a/p:b or @c" } else { "a/p:b or .//c" };
        (site, format!("xpath is \"{written}\"; expected a path such as {example}, with declared prefixes"))
    })?;
    Ok(Selection { shown: paths.iter().map(Path::shown).collect::<Vec<_>>().join("|"), paths })
}

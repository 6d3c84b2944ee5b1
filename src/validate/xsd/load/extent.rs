//! Refuses a schema whose definitions are too deep or too large once their references are followed.
//!
//! libxml2 follows them by recursion and without bound, so this comes first. Whether they are valid is for it to say.

use hashbrown::HashMap;
use roxmltree::NodeId;

use super::assembly::Assembly;
use super::syntax::{Kind, Site};
use crate::error::Error;

/// How deep definitions may build on each other.
pub(in crate::validate::xsd) const MAX_DEPTH: usize = 400;
/// Of one definition, with the groups and the base types that it takes in.
const MAX_SIZE: usize = 200_000;

pub(in crate::validate::xsd) fn too_deep(assembly: &Assembly<'_>, site: Site<'_>) -> Error {
    assembly.error_at(site, format!("definitions build on each other more than {MAX_DEPTH} deep"))
}

pub(super) fn ensure_bounded(assembly: &Assembly<'_>) -> Result<(), Error> {
    let mut measurer = Measurer { assembly, known: HashMap::new(), inner: Vec::new() };
    for site in assembly.top_level() {
        measurer.definition(site, 0)?;
    }
    while let Some(site) = measurer.inner.pop() {
        measurer.definition(site, 0)?;
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    size: usize,
}

struct Measurer<'a, 'b> {
    assembly: &'b Assembly<'a>,
    /// A definition that is being measured counts as empty, which ends a circle.
    known: HashMap<(usize, NodeId), Extent>,
    /// The types that are written inside local elements, and are yet to be measured.
    inner: Vec<Site<'a>>,
}

impl<'a> Measurer<'a, '_> {
    fn definition(&mut self, top: Site<'a>, above: usize) -> Result<Extent, Error> {
        if let Some(&known) = self.known.get(&top.id()) {
            return Ok(known);
        }
        if above > MAX_DEPTH {
            return Err(too_deep(self.assembly, top));
        }
        self.known.insert(top.id(), Extent::default());
        let (mut extent, mut waiting) = (Extent::default(), vec![top]);
        while let Some(site) = waiting.pop() {
            // Facets are not copied into what builds on them.
            extent.size += usize::from(site.text("value").is_none());
            for used in taken_in(self.assembly, site) {
                let inner = self.definition(used, above + 1)?;
                extent = Extent { depth: extent.depth.max(inner.depth + 1), size: extent.size + inner.size };
            }
            if site.is("element") && site.id() != top.id() {
                // What an element holds is a content model of its own, and may lead back here.
                self.inner.extend(
                    site.parts().filter(|part| matches!(part.tag(), "simpleType" | "complexType" | "alternative")),
                );
            } else {
                waiting.extend(site.parts());
            }
            if extent.size > MAX_SIZE {
                let message = format!("with its groups written out, this has more parts than the limit of {MAX_SIZE}");
                return Err(self.assembly.error_at(top, message));
            }
        }
        if extent.depth > MAX_DEPTH {
            return Err(too_deep(self.assembly, top));
        }
        self.known.insert(top.id(), extent);
        Ok(extent)
    }
}

/// The definitions that become part of the one that `site` is in. The type of an element does not.
fn taken_in<'a>(assembly: &Assembly<'a>, site: Site<'a>) -> Vec<Site<'a>> {
    let (kind, attribute) = match site.tag() {
        "group" => (Kind::Group, "ref"),
        "attributeGroup" => (Kind::AttributeGroup, "ref"),
        "element" => (Kind::Element, "substitutionGroup"),
        "extension" | "restriction" => (Kind::Type, "base"),
        "list" => (Kind::Type, "itemType"),
        "union" => (Kind::Type, "memberTypes"),
        _ => return Vec::new(),
    };
    let names = site.text(attribute).unwrap_or_default().split_ascii_whitespace();
    let keys = names.filter_map(|written| assembly.resolve(site, written));
    keys.filter_map(|(namespace, local)| assembly.definitions.get(&(kind, namespace, local)).copied()).collect()
}

//! Builds the model: elements, complex types and their content.

use std::sync::Arc;

use hashbrown::HashMap;
use roxmltree::NodeId;

use super::particles::{all_members, extended, group, is_nothing, nothing, once};
use super::{
    Alternative, Blocked, Compositor, Element, ElementId, Model, OpenContent, Particle, Preset, Term, Type, TypeId,
    UNBOUNDED, Wildcard, build_xpath, identity,
};
use crate::error::Error;
use crate::model::{Name, Symbol};
use crate::validate::datatypes::{Literal, Traits, builtins_of};
use crate::validate::xsd::load::{Assembly, Kind, MAX_DEPTH, Site, XSD_NAMESPACE, too_deep};

pub(super) struct Builder<'a, 'b> {
    pub assembly: &'b Assembly<'a>,
    pub model: Model,
    element_ids: HashMap<(usize, NodeId), ElementId>,
    type_ids: HashMap<(usize, NodeId), TypeId>,
    groups: HashMap<(usize, NodeId), Term>,
    /// The definition of each type that is yet to be built. Types wait, since their elements may lead back to them.
    unbuilt: Vec<Option<Site<'a>>>,
    sites: Sites<'a>,
    identities: Vec<(ElementId, Site<'a>)>,
    depth: usize,
}

/// Where each type, element and identity constraint is defined, for messages about them.
#[derive(Default)]
pub(in crate::validate::xsd) struct Sites<'a> {
    types: Vec<Option<Site<'a>>>,
    elements: Vec<Site<'a>>,
    identities: Vec<Site<'a>>,
}

impl<'a> Sites<'a> {
    /// None for a built-in type.
    pub(in crate::validate::xsd) fn of_type(&self, id: TypeId) -> Option<Site<'a>> {
        self.types[id.index()]
    }

    pub(in crate::validate::xsd) fn of_element(&self, id: ElementId) -> Site<'a> {
        self.elements[id.0 as usize]
    }

    pub(in crate::validate::xsd) fn of_identity(&self, position: usize) -> Site<'a> {
        self.identities[position]
    }
}

impl Model {
    pub(in crate::validate::xsd) fn build<'a>(assembly: &Assembly<'a>) -> Result<(Self, Sites<'a>), Error> {
        let files = assembly.parts.iter().map(|part| part.file.path.clone()).collect();
        let (element_ids, type_ids, groups, unbuilt, sites, identities, depth) = Default::default();
        let declared = (0..assembly.parts.len()).flat_map(|part| assembly.root(part).node.namespaces());
        let prefixes = declared.filter_map(|own| Some((Symbol::new(own.name()?), Symbol::new(own.uri())))).collect();
        let model = Self { version: assembly.version, files, prefixes, ..Self::default() };
        let mut builder = Builder { assembly, model, element_ids, type_ids, groups, unbuilt, sites, identities, depth };
        builder.add_builtins();
        assembly.top_level().try_for_each(|site| builder.add_global(site))?;
        let mut next = 0;
        while next < builder.unbuilt.len() {
            builder.build_type(TypeId(next as u32))?;
            next += 1;
        }
        builder.add_substitutes();
        builder.model.identities = identity::read_all(assembly, &builder.model, &builder.identities)?;
        builder.sites.identities = builder.identities.iter().map(|&(_, site)| site).collect();
        let Model { elements, identities, .. } = &mut builder.model;
        for element in elements {
            element.may_be_selected = identities.iter().any(|identity| identity.selector.may_end_at(element.name));
        }
        let mut model = builder.model;
        model.has_id_elements = model.version.is_1_1() && model.element_ids().any(|id| model.may_be_id(id));
        Ok((model, builder.sites))
    }
}

impl<'a> Builder<'a, '_> {
    fn add_type(&mut self, new: Type, definition: Option<Site<'a>>) -> TypeId {
        self.model.types.push(new);
        self.unbuilt.push(definition);
        self.sites.types.push(definition);
        TypeId(self.model.types.len() as u32 - 1)
    }

    fn add_builtins(&mut self) {
        let particle = Some(Particle { min: 0, max: UNBOUNDED, ..once(Term::Any(Wildcard::LAX)) });
        let any = Type { particle, is_mixed: true, any_attribute: Some(Wildcard::LAX), ..Type::default() };
        let simples = builtins_of(self.model.version)
            .map(|(name, base, simple)| (name, base, Type { simple: Some(Arc::new(simple)), ..Type::default() }));
        for (name, base, builtin) in std::iter::once(("anyType", "", any)).chain(simples) {
            let (name, base) = (Name::new(XSD_NAMESPACE, "", name), self.builtin(base));
            let id = self.add_type(Type { name: Some(name), base, ..builtin }, None);
            self.model.named_types.entry(name.local().as_str()).or_default().push(id);
        }
    }

    pub(super) fn builtin(&self, name: &str) -> Option<TypeId> {
        self.model.named_type(Symbol::new(XSD_NAMESPACE), name)
    }

    fn add_global(&mut self, site: Site<'a>) -> Result<(), Error> {
        let Some(key @ (kind, namespace, local)) = self.assembly.key(site) else { return Ok(()) };
        let is_current = self.assembly.definitions.get(&key).is_some_and(|current| current.id() == site.id());
        let name = (namespace, Symbol::new(local));
        match kind {
            Kind::Element => {
                let id = self.element(site)?;
                self.model.global_elements.insert(name, id);
            }
            Kind::Attribute => {
                let attribute = self.attribute(site)?;
                self.model.global_attributes.insert(name, attribute);
            }
            Kind::Type if is_current => {
                let id = self.type_at(site);
                self.model.named_types.entry(name.1.as_str()).or_default().push(id);
            }
            Kind::Group => _ = self.group(site)?,
            _ => {}
        }
        Ok(())
    }

    /// Does `work` one level deeper into definitions that build on each other.
    pub(super) fn nested<T>(
        &mut self,
        site: Site<'a>,
        work: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth == MAX_DEPTH {
            return Err(too_deep(self.assembly, site));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// The definition that a name at `site` refers to. In a redefinition, its own name means what it replaces.
    pub(super) fn definition(&self, kind: Kind, site: Site<'a>, written: &'a str) -> Result<Site<'a>, Error> {
        let unknown = || self.assembly.invalid(site, format!("{written} is not defined"));
        let (namespace, local) = self.assembly.resolve(site, written).ok_or_else(unknown)?;
        let key = (kind, namespace, local);
        let mut outer = std::iter::successors(site.parent(), |outer| outer.parent());
        let redefinition = match kind {
            _ if self.assembly.replaced.is_empty() => None,
            Kind::Type => {
                outer.find(|outer| Kind::of(outer.node) == Some(kind)).filter(|_| site.text("base").is_some())
            }
            _ => outer.find(|outer| Kind::of(outer.node) == Some(kind)),
        };
        let replaced = redefinition.filter(|&own| self.assembly.key(own) == Some(key));
        let replaced = replaced.and_then(|own| self.assembly.replaced.get(&own.id()));
        replaced.or_else(|| self.assembly.definitions.get(&key)).copied().ok_or_else(unknown)
    }

    pub(super) fn named_type(&mut self, site: Site<'a>, written: &'a str) -> Result<TypeId, Error> {
        let standard =
            self.assembly.resolve(site, written).filter(|(namespace, _)| namespace.as_str() == XSD_NAMESPACE);
        match standard.and_then(|(_, local)| self.builtin(local)) {
            Some(builtin) => {
                self.model.has_entities |=
                    self.model[builtin].simple.as_ref().is_some_and(|own| own.traits.has(Traits::ENTITY));
                Ok(builtin)
            }
            None => self.definition(Kind::Type, site, written).map(|definition| self.type_at(definition)),
        }
    }

    pub(super) fn type_at(&mut self, site: Site<'a>) -> TypeId {
        if let Some(&known) = self.type_ids.get(&site.id()) {
            return known;
        }
        let id = self.add_type(Type::default(), Some(site));
        self.type_ids.insert(site.id(), id);
        id
    }

    /// The type that `attribute` names, or else the one that is written inside `site`.
    pub(super) fn type_of(&mut self, site: Site<'a>, attribute: &str) -> Result<Option<TypeId>, Error> {
        match site.token(attribute) {
            Some(written) => self.named_type(site, written).map(Some),
            None => Ok(site.part(&["simpleType", "complexType"]).map(|inner| self.type_at(inner))),
        }
    }

    pub(super) fn build_type(&mut self, id: TypeId) -> Result<&Type, Error> {
        if let Some(site) = self.unbuilt[id.index()].take() {
            let build = if site.is("simpleType") { Self::simple_type } else { Self::complex_type };
            let name = self.assembly.key(site).map(|(_, namespace, local)| Name::new(namespace.as_str(), "", local));
            let documentation = site.documentation();
            self.model.types[id.index()] =
                Type { name, documentation, ..self.nested(site, |builder| build(builder, site))? };
        }
        Ok(&self.model[id])
    }

    /// The name of an element or an attribute declaration, whose form has its default in `form_default`.
    pub(super) fn declared_name(&self, site: Site<'a>, form_default: &str) -> Name {
        let form = site.token("form").or_else(|| self.assembly.defaults(site).token(form_default));
        let is_qualified = is_global(site) || form == Some("qualified");
        let namespace = if is_qualified { self.assembly.parts[site.part].namespace.as_str() } else { "" };
        Name::new(site.token("targetNamespace").unwrap_or(namespace), "", site.token("name").unwrap_or_default())
    }

    fn blocked(&self, site: Site<'a>) -> Blocked {
        let list = site.text("block").or_else(|| self.assembly.defaults(site).text("blockDefault")).unwrap_or_default();
        let has = |way| list.split_ascii_whitespace().any(|word| word == way || word == "#all");
        Blocked { extension: has("extension"), restriction: has("restriction"), substitution: has("substitution") }
    }

    fn element(&mut self, site: Site<'a>) -> Result<ElementId, Error> {
        let site = site.token("ref").map_or(Ok(site), |written| self.definition(Kind::Element, site, written))?;
        if let Some(&known) = self.element_ids.get(&site.id()) {
            return Ok(known);
        }
        let mut heads = Vec::new();
        for written in site.text("substitutionGroup").unwrap_or_default().split_ascii_whitespace() {
            let head = self.definition(Kind::Element, site, written)?;
            heads.push(self.nested(site, |builder| builder.element(head))?);
        }
        let type_id = self.type_of(site, "type")?.or(heads.first().map(|&head| self.model[head].type_id));
        let alternatives =
            site.parts_named("alternative").map(|part| self.alternative(part)).collect::<Result<_, _>>()?;
        let (id, first_identity) = (ElementId(self.model.elements.len() as u32), self.identities.len() as u32);
        self.identities.extend(site.parts().filter(|part| part.is_identity_constraint()).map(|part| (id, part)));
        self.model.elements.push(Element {
            name: self.declared_name(site, "elementFormDefault"),
            type_id: type_id.unwrap_or(TypeId::ANY),
            global_in: is_global(site).then_some(site.part),
            is_nillable: site.flag("nillable") == Some(true),
            is_abstract: site.flag("abstract") == Some(true),
            preset: preset(site),
            may_be_selected: false,
            identities: first_identity..self.identities.len() as u32,
            substitutes: Vec::new(),
            heads,
            alternatives,
            blocked: self.blocked(site),
        });
        self.element_ids.insert(site.id(), id);
        self.sites.elements.push(site);
        Ok(id)
    }

    fn alternative(&mut self, site: Site<'a>) -> Result<Alternative, Error> {
        let test = site.text("test").map(|_| build_xpath::test(self.assembly, site)).transpose()?;
        Ok(Alternative { test, type_id: self.type_of(site, "type")?.unwrap_or(TypeId::ANY) })
    }

    fn complex_type(&mut self, site: Site<'a>) -> Result<Type, Error> {
        let content = site.part(&["simpleContent", "complexContent"]);
        let body = content.and_then(|content| content.part(&["extension", "restriction"])).unwrap_or(site);
        let base_id = body.token("base").map_or(Ok(TypeId::ANY), |written| self.named_type(body, written))?;
        let own = body.part(&["group", "sequence", "choice", "all"]).map(|group| self.particle(group)).transpose()?;
        let mut new = Type {
            base: Some(base_id),
            is_extension: body.is("extension"),
            is_mixed: content.and_then(|content| content.flag("mixed")).or(site.flag("mixed")) == Some(true),
            is_abstract: site.flag("abstract") == Some(true),
            particle: own.filter(|own| !is_nothing(own, site)),
            blocked: self.blocked(site),
            ..Type::default()
        };
        let assembly = self.assembly;
        let base = self.build_type(base_id)?;
        new.assertions.clone_from(&base.assertions);
        if new.is_extension {
            new.open_content.clone_from(&base.open_content);
            new.is_mixed |= base.is_mixed && new.particle.is_none();
            new.simple = base.simple.clone().filter(|_| new.particle.is_none());
            new.particle = match (base.particle.clone(), new.particle) {
                (Some(first), Some(then)) => {
                    Some(extended(first, then).map_err(|reason| assembly.invalid(body, reason))?)
                }
                (first, then) => first.or(then),
            };
        } else if content.is_some_and(|content| content.is("simpleContent")) {
            let inner = body.part(&["simpleType"]).map(|inner| self.type_at(inner));
            new.simple = Some(self.restricted(inner.unwrap_or(base_id), body)?);
        }
        self.add_attributes(&mut new, site, body, base_id)?;
        self.add_open_content(&mut new, body)?;
        for assert in body.parts_named("assert") {
            new.assertions.push(build_xpath::assertion(assembly, assert)?);
            self.model.has_assertions = true;
        }
        Ok(new)
    }

    /// Adds the type's own open content, or the schema's default, to what an extension has inherited.
    fn add_open_content(&self, new: &mut Type, body: Site<'a>) -> Result<(), Error> {
        if !body.version.is_1_1() || new.simple.is_some() {
            return Ok(());
        }
        let is_empty = new.particle.is_none() && !new.is_mixed && new.open_content.is_none();
        let applies = |default: &Site<'_>| !is_empty || default.flag("appliesToEmpty") == Some(true);
        let default = || self.assembly.defaults(body).part(&["defaultOpenContent"]).filter(applies);
        let Some(site) = body.part(&["openContent"]).or_else(default) else { return Ok(()) };
        let Some(any) = site.part(&["any"]) else { return Ok(()) };
        let (mut wildcard, is_suffix) = (Wildcard::read(self.assembly, any)?, site.token("mode") == Some("suffix"));
        if let Some(inherited) = &new.open_content {
            if is_suffix && !inherited.is_suffix {
                return Err(self.assembly.invalid(
                    body,
                    "the open content of the base has the mode interleave, so that of an extension cannot have suffix",
                ));
            }
            wildcard = wildcard.combined(&inherited.wildcard, std::ops::BitOr::bitor);
        }
        new.open_content = Some(OpenContent { wildcard, is_suffix });
        Ok(())
    }

    fn particle(&mut self, site: Site<'a>) -> Result<Particle, Error> {
        let term = match site.tag() {
            "element" => Term::Element(self.element(site)?),
            "any" => Term::Any(Wildcard::read(self.assembly, site)?),
            "group" => self.group(self.definition(Kind::Group, site, site.token("ref").unwrap_or_default())?)?,
            tag => {
                let members: Vec<Particle> =
                    self.nested(site, |builder| site.parts().map(|member| builder.particle(member)).collect())?;
                let compositor = match tag {
                    "choice" => Compositor::Choice,
                    "all" => Compositor::All,
                    _ => Compositor::Sequence,
                };
                group(compositor, members).map_err(|reason| self.assembly.invalid(site, reason))?
            }
        };
        let declaration =
            || self.definition(Kind::Element, site, site.token("ref").filter(|_| site.is("element"))?).ok();
        let documentation = site.documentation().or_else(|| declaration()?.documentation());
        Ok(match site.occurs() {
            Some((_, 0)) => once(nothing()),
            Some((_, 2..)) if all_members(&term).is_some() => {
                return Err(self.assembly.invalid(site, "an xs:all cannot repeat"));
            }
            Some((min, max)) => Particle { min, max, term, documentation },
            None => once(term),
        })
    }

    fn group(&mut self, site: Site<'a>) -> Result<Term, Error> {
        if let Some(known) = self.groups.get(&site.id()) {
            return Ok(known.clone());
        }
        let term =
            site.parts().next().map(|body| self.particle(body)).transpose()?.map_or_else(nothing, |body| body.term);
        self.groups.insert(site.id(), term.clone());
        Ok(term)
    }

    fn add_substitutes(&mut self) {
        for member in self.model.element_ids() {
            let mut heads = self.model[member].heads.clone();
            let mut next = 0;
            while let Some(&head) = heads.get(next) {
                next += 1;
                let above: Vec<ElementId> =
                    self.model[head].heads.iter().copied().filter(|above| !heads.contains(above)).collect();
                heads.extend(above);
                if !self.model[head].blocked.substitution && !self.model.blocks(head, self.model[member].type_id) {
                    self.model.elements[head.0 as usize].substitutes.push(member);
                }
            }
        }
    }
}

fn is_global(site: Site<'_>) -> bool {
    site.parent().is_some_and(|parent| matches!(parent.tag(), "schema" | "override"))
}

pub(super) fn preset(site: Site<'_>) -> Option<Preset> {
    let fixed = site.text("fixed");
    fixed
        .or_else(|| site.text("default"))
        .map(|text| Preset { literal: literal(site, text), is_fixed: fixed.is_some() })
}

pub(super) fn literal(site: Site<'_>, text: &str) -> Literal {
    let prefixes = text.split_ascii_whitespace().filter_map(|word| Some(word.split_once(':')?.0)).chain([""]);
    let bindings =
        prefixes.filter_map(|prefix| site.namespace_of(prefix).map(|namespace| (Symbol::new(prefix), namespace)));
    Literal { text: text.into(), bindings: bindings.collect() }
}

//! Checks the rules of XSD 1.1 on how definitions fit together, where libxml2 has other rules or none.

use hashbrown::HashMap;

use super::content::Automaton;
use super::load::Assembly;
use super::model::{ElementId, Model, Sites, TypeId, UNDECLARED};
use crate::error::Error;
use crate::model::Name;

pub(super) fn check<'a, 'm>(
    assembly: &Assembly<'a>,
    sites: &Sites<'a>,
    model: &Model,
    automaton: impl Fn(TypeId) -> &'m Automaton,
) -> Result<(), Error> {
    for id in model.element_ids() {
        check_element(model, id).map_err(|reason| assembly.invalid(sites.of_element(id), reason))?;
    }
    for id in model.type_ids() {
        let Some(site) = sites.of_type(id).filter(|site| site.is("complexType")) else { continue };
        let invalid = |reason| assembly.invalid(site, reason);
        check_content(model, automaton(id)).map_err(invalid)?;
        if let Some(base) = model[id].base.filter(|&base| base != TypeId::ANY && !model[id].is_extension) {
            check_restriction(model, automaton(id), automaton(base)).map_err(invalid)?;
        }
    }
    Ok(())
}

fn check_element(model: &Model, id: ElementId) -> Result<(), String> {
    let element = &model[id];
    let fits = |own, base| model.is_derived(own, base) || model.is_error(own);
    if !model.declared_types(id).all(|own| fits(own, element.type_id)) {
        return Err(format!("the type of each alternative must be derived from that of {}", element.name));
    }
    match element.heads.iter().map(|&head| &model[head]).find(|head| !fits(element.type_id, head.type_id)) {
        Some(head) => Err(format!(
            "{} cannot stand in for {}, since its type is not derived from that one's",
            element.name, head.name
        )),
        None => Ok(()),
    }
}

fn check_content(model: &Model, automaton: &Automaton) -> Result<(), String> {
    if let Some(child) = automaton.ambiguity() {
        return Err(format!("the content is ambiguous, since two of its parts can take {child} at the same place"));
    }
    let mut firsts = HashMap::new();
    for (name, id) in automaton.elements() {
        let first = *firsts.entry(name).or_insert(id);
        if !model.declared_types(first).eq(model.declared_types(id)) {
            return Err(format!("the content declares {name} twice, with different types"));
        }
    }
    Ok(())
}

fn check_restriction(model: &Model, automaton: &Automaton, of_base: &Automaton) -> Result<(), String> {
    let (own, base) = (&model[automaton.type_id], &model[of_base.type_id]);
    let beyond_base =
        |what: String| Err(format!("a restriction cannot allow more than its base, but this allows {what}"));
    let is_in_base = |name: Name| {
        base.attributes.iter().any(|attribute| attribute.name.is(name))
            || base.any_attribute.as_ref().is_some_and(|wildcard| wildcard.allows(name))
    };
    if let Some(new) = own.attributes.iter().find(|attribute| !is_in_base(attribute.name)) {
        return beyond_base(format!("the attribute {}", new.name));
    }
    if own.any_attribute.as_ref().is_some_and(|own| !base.any_attribute.as_ref().is_some_and(|its| own.is_within(its)))
    {
        return beyond_base("more attributes by its xs:anyAttribute".to_owned());
    }
    let shown =
        |name: &Name| if name.local().as_str() == UNDECLARED { "an undeclared element" } else { name.qualified() };
    match automaton.beyond(of_base).as_deref() {
        None => Ok(()),
        Some([]) => beyond_base("a content without children".to_owned()),
        Some(children) => {
            beyond_base(format!("the children {}", children.iter().map(shown).collect::<Vec<_>>().join(", ")))
        }
    }
}

//! Checks a template against the XSD before the first row, and learns from the XSD what to do with blanks.

use super::{Blank, ElementId, Segment, Template};
use crate::error::Error;
use crate::model::wording::suggestion;
use crate::model::{Name, XSI_NAMESPACE};
use crate::validate::xsd::{Child, Declaration};

pub(in crate::generate) fn conform<'x>(
    template: &mut Template<'x>,
    root: Option<Declaration<'x>>,
    appends: bool,
) -> Result<(), Error> {
    template.elements[0].declaration = root;
    for id in 0..template.elements.len() as ElementId {
        let Some(declared) = template[id].declaration else { continue };
        // A type that the data picks is not known before the first row.
        let Some(declaration) = with_written_type(template, id, declared) else { continue };
        template.elements[id as usize].declaration = Some(declaration);
        attributes(template, id, declaration)?;
        children(template, id, declaration)?;
        let may_exist = |step: ElementId| template[step].repeat.is_none() || template[step].key.is_some();
        if !appends || !template.ancestors_or_self(id).all(may_exist) {
            ensure_complete(template, id, declaration)?;
        }
    }
    declare_nil(template);
    Ok(())
}

fn with_written_type<'x>(template: &Template<'x>, id: ElementId, declared: Declaration<'x>) -> Option<Declaration<'x>> {
    let is_type = |name: Name| name.namespace().as_str() == XSI_NAMESPACE && name.local().as_str() == "type";
    let Some(attribute) = template[id].attributes.iter().find(|attribute| is_type(attribute.name)) else {
        return (!declared.has_alternatives()).then_some(declared);
    };
    let [Segment::Literal(written)] = &attribute.value.segments[..] else { return None };
    let (prefix, local) = written.trim().split_once(':').unwrap_or(("", written.trim()));
    let mut in_scope = template.ancestors_or_self(id).flat_map(|id| &template[id].declarations);
    let namespace = in_scope
        .find(|declared| declared.prefix().as_str() == prefix)
        .map_or("", |declared| declared.namespace().as_str());
    declared.with_type(Name::new(namespace, prefix, local))
}

fn attributes(template: &mut Template<'_>, id: ElementId, declaration: Declaration<'_>) -> Result<(), Error> {
    let element = template[id].name;
    for index in 0..template[id].attributes.len() {
        let attribute = &mut template.elements[id as usize].attributes[index];
        let name = attribute.name;
        if let Some(declared) = declaration.attribute(name) {
            attribute.is_required = declared.required;
        } else if name.namespace().as_str() != XSI_NAMESPACE && !declaration.attribute_wildcard_takes(name) {
            let advice = advice(name, declaration.attributes().map(|declared| declared.name).collect());
            return Err(template.mistake(id, format!("the XSD has no attribute {name} on {element}{advice}")));
        }
    }
    Ok(())
}

fn children<'x>(template: &mut Template<'x>, id: ElementId, declaration: Declaration<'x>) -> Result<(), Error> {
    let parent = template[id].name;
    let children: Vec<(ElementId, Name)> = template[id].children().map(|child| (child, template[child].name)).collect();
    for (position, &(child, name)) in children.iter().enumerate() {
        let declared = match declaration.child(name) {
            Child::Declared(declared) => Some(declared),
            Child::Wildcard => None,
            Child::Forbidden => {
                let advice = advice(name, declaration.children().map(Declaration::name).collect());
                return Err(template.mistake(child, format!("the XSD has no {name} in {parent}{advice}")));
            }
        };
        // Branches of a choice may stand in any order, since neither can follow the other.
        let must_come_later = |&&(_, earlier): &&(ElementId, Name)| declaration.must_precede(name, earlier);
        if let Some(&(other, earlier)) = children[..position].iter().find(must_come_later) {
            let message = format!(
                "the XSD wants {name} before {earlier} in {parent}; move it above {}",
                template.line_seen_from(other, child)
            );
            return Err(template.mistake(child, message));
        }
        let is_alone =
            template[child].repeat.is_none() && children.iter().filter(|(_, other)| other.is(name)).count() == 1;
        let by_xsd = match declared {
            Some(_) if is_alone && declaration.always_needs(name) => Blank::Required,
            Some(_) if !declaration.never_needs(name) => Blank::Ask,
            _ => Blank::Omit,
        };
        let element = &mut template.elements[child as usize];
        element.declaration = declared;
        if let Some(repeat) = &mut element.repeat {
            repeat.fewest = declaration.fewest(name);
        }
        if element.blank == Some(Blank::Nil) && declared.is_some_and(|declared| !declared.is_nillable()) {
            return Err(
                template.mistake(child, format!("g:empty is \"nil\", but the XSD does not make {name} nillable"))
            );
        }
        element.blank.get_or_insert(by_xsd);
    }
    Ok(())
}

fn ensure_complete(template: &Template<'_>, id: ElementId, declaration: Declaration<'_>) -> Result<(), Error> {
    let element = &template[id];
    let parent = template[id].name;
    let is_written = |name: Name| element.attributes.iter().any(|attribute| attribute.name.is(name));
    if let Some(absent) = declaration.attributes().find(|declared| declared.required && !is_written(declared.name)) {
        return Err(template.mistake(id, format!("the XSD requires the attribute {} on {parent}; add it", absent.name)));
    }
    let is_absent = |name: &Name| {
        !element.children().any(|child| template[child].name.is(*name)) && declaration.always_needs(*name)
    };
    match declaration.children().map(Declaration::name).find(is_absent) {
        Some(absent) if !is_written(template.nil) => {
            Err(template.mistake(id, format!("the XSD requires {absent} in {parent}; add it")))
        }
        _ => Ok(()),
    }
}

/// What `name` was probably meant to be.
fn advice(name: Name, allowed: Vec<Name>) -> String {
    let described = |name: Name| match name.namespace().as_str() {
        "" => "no namespace".to_owned(),
        namespace => format!("the namespace \"{namespace}\""),
    };
    match allowed.iter().find(|allowed| allowed.local() == name.local()) {
        Some(&same_name) if same_name.namespace().is_empty() && name.prefix().is_empty() => {
            format!(" with {}; it wants it in no namespace, so add xmlns=\"\" to it", described(name))
        }
        Some(&same_name) => format!(" with {}; it wants it in {}", described(name), described(same_name)),
        None => suggestion(name.local().as_str(), "it allows", allowed.iter().map(|allowed| allowed.local().as_str())),
    }
}

/// Declares `xsi` once, on the root, if a blank can be written as nil.
fn declare_nil(template: &mut Template<'_>) {
    let can_be_nil = template.elements.iter().any(|element| match element.blank {
        Some(Blank::Nil) => true,
        Some(Blank::Required | Blank::Ask) => element.declaration.is_some_and(Declaration::is_nillable),
        _ => false,
    });
    let all = || template.elements.iter().flat_map(|element| &element.declarations);
    let is_taken = |prefix: &str| {
        all().any(|other| other.prefix().as_str() == prefix && other.namespace().as_str() != XSI_NAMESPACE)
    };
    let on_root =
        template.elements[0].declarations.iter().filter(|declared| declared.namespace().as_str() == XSI_NAMESPACE);
    let wished = on_root.map(|declared| declared.prefix().to_string()).filter(|prefix| !prefix.is_empty());
    let mut prefixes = wished.chain(["xsi".to_owned()]).chain((2..).map(|number| format!("xsi{number}")));
    if !can_be_nil {
        return;
    }
    let Some(prefix) = prefixes.find(|prefix| !is_taken(prefix)) else { return };
    template.nil = Name::new(XSI_NAMESPACE, &prefix, "nil");
    let declaration = Name::new(XSI_NAMESPACE, &prefix, "");
    if !template.elements[0].declarations.contains(&declaration) {
        template.elements[0].declarations.push(declaration);
    }
}

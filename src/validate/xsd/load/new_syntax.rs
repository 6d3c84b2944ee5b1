//! The elements and attributes that XSD 1.1 adds. libxml2 does not see them, so their syntax is checked here.

use super::assembly::Assembly;
use super::syntax::Site;
use crate::error::Error;
use crate::model::wording::listed;

/// The lists are names with spaces between them.
struct NewElement {
    tag: &'static str,
    parents: &'static str,
    required: Option<&'static str>,
    optional: &'static str,
    children: &'static str,
}

const NEW_ELEMENTS: [NewElement; 7] = [
    NewElement {
        tag: "assert",
        parents: "complexType extension restriction",
        required: Some("test"),
        optional: "id xpathDefaultNamespace",
        children: "",
    },
    NewElement {
        tag: "assertion",
        parents: "restriction",
        required: Some("test"),
        optional: "id xpathDefaultNamespace",
        children: "",
    },
    NewElement {
        tag: "explicitTimezone",
        parents: "restriction",
        required: Some("value"),
        optional: "id fixed",
        children: "",
    },
    NewElement {
        tag: "alternative",
        parents: "element",
        required: None,
        optional: "id test type xpathDefaultNamespace",
        children: "simpleType complexType",
    },
    NewElement {
        tag: "openContent",
        parents: "complexType extension restriction",
        required: None,
        optional: "id mode",
        children: "any",
    },
    NewElement {
        tag: "defaultOpenContent",
        parents: "schema",
        required: None,
        optional: "id mode appliesToEmpty",
        children: "any",
    },
    NewElement {
        tag: "override",
        parents: "schema",
        required: Some("schemaLocation"),
        optional: "id",
        children: "simpleType complexType group attributeGroup element attribute notation",
    },
];

fn has(list: &str, name: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

pub(super) fn is_new_element(site: Site<'_>) -> bool {
    NEW_ELEMENTS.iter().any(|new| site.is(new.tag))
}

pub(super) fn is_new_attribute(site: Site<'_>, name: &str) -> bool {
    let is_local = || site.parent().is_some_and(|parent| !matches!(parent.tag(), "schema" | "override"));
    match name {
        "notNamespace" | "notQName" => matches!(site.tag(), "any" | "anyAttribute"),
        "defaultAttributes" => site.is("schema"),
        "defaultAttributesApply" => site.is("complexType"),
        "xpathDefaultNamespace" => matches!(site.tag(), "schema" | "selector" | "field"),
        "inheritable" => site.is("attribute"),
        "targetNamespace" => matches!(site.tag(), "element" | "attribute") && is_local(),
        "ref" => site.is_identity_constraint(),
        _ => false,
    }
}

pub(super) fn check(assembly: &Assembly<'_>) -> Result<(), Error> {
    for site in assembly.sites() {
        let namespace = assembly.parts[site.part].namespace.as_str();
        let mistake = misplaced(site).or_else(|| bad_value(site)).or_else(|| conflict(site, namespace));
        if let Some(mistake) = mistake {
            return Err(assembly.invalid(site, mistake));
        }
    }
    Ok(())
}

/// What is wrong with the place of a new element, or with the names in it.
fn misplaced(site: Site<'_>) -> Option<String> {
    let NewElement { tag, parents, required, optional, children } = NEW_ELEMENTS.iter().find(|new| site.is(new.tag))?;
    let parent = site.parent()?;
    let owner = if matches!(parent.tag(), "extension" | "restriction") { parent.parent()? } else { parent };
    let suits_owner = match *tag {
        "assert" => !owner.is("simpleType"),
        "assertion" | "explicitTimezone" => !owner.is("complexContent"),
        "openContent" => !matches!(owner.tag(), "simpleType" | "simpleContent"),
        _ => true,
    };
    let has_content = owner.is("complexType") && owner.part(&["simpleContent", "complexContent"]).is_some();
    if !has(parents, parent.tag()) || !suits_owner || has_content || parent.text("ref").is_some() {
        return Some(format!("xs:{tag} cannot stand in this xs:{}", owner.tag()));
    }
    let mut names = site.node.attributes().filter(|own| own.namespace().is_none()).map(|own| own.name());
    if let Some(unknown) = names.find(|&name| *required != Some(name) && !has(optional, name)) {
        return Some(format!("xs:{tag} has no attribute {unknown}"));
    }
    if let Some(missing) = required.filter(|name| site.text(name).is_none()) {
        return Some(format!("xs:{tag} needs the attribute {missing}"));
    }
    site.parts()
        .find(|child| !has(children, child.tag()))
        .map(|child| format!("xs:{} cannot stand in xs:{tag}", child.tag()))
}

fn bad_value(site: Site<'_>) -> Option<String> {
    site.node.attributes().find_map(|attribute| {
        let allowed = match (site.tag(), attribute.name()) {
            _ if attribute.namespace().is_some() => return None,
            (_, "inheritable" | "appliesToEmpty" | "defaultAttributesApply") => "true false 1 0",
            ("explicitTimezone", "value") => "required prohibited optional",
            ("openContent", "mode") => "interleave suffix none",
            ("defaultOpenContent", "mode") => "interleave suffix",
            ("any", "processContents") => "strict lax skip",
            ("all", "minOccurs" | "maxOccurs") => "0 1",
            _ => return None,
        };
        let (name, value) = (attribute.name(), attribute.value().trim_ascii());
        (!has(allowed, value)).then(|| format!("{name} is \"{value}\"; allowed: {}", listed(allowed.split(' '))))
    })
}

/// What cannot go together. `namespace` is that of the schema.
fn conflict(site: Site<'_>, namespace: &str) -> Option<String> {
    let has = |name| site.text(name).is_some();
    let is_in = |tags: &[&str]| site.parent().is_some_and(|parent| tags.contains(&parent.tag()));
    let is_in_restriction = || {
        let mut outer = std::iter::successors(site.parent(), |outer| outer.parent());
        outer
            .find(|outer| matches!(outer.tag(), "restriction" | "complexType"))
            .is_some_and(|outer| outer.is("restriction"))
    };
    let mistake = match site.tag() {
        "any" | "anyAttribute" if has("namespace") && has("notNamespace") => {
            "a wildcard cannot have both namespace and notNamespace"
        }
        "any" if is_in(&["openContent", "defaultOpenContent"]) && (has("minOccurs") || has("maxOccurs")) => {
            "the wildcard of open content cannot have minOccurs or maxOccurs"
        }
        "openContent" | "defaultOpenContent"
            if site.parts().count() != usize::from(site.token("mode") != Some("none")) =>
        {
            "open content needs one xs:any, or none if its mode is none"
        }
        "alternative" if usize::from(has("type")) + site.parts().count() != 1 => {
            "xs:alternative needs either the attribute type or a type inside it"
        }
        "element" if site.parts_named("alternative").skip_while(|one| one.text("test").is_some()).count() > 1 => {
            "only the last xs:alternative may be without a test"
        }
        "element" | "attribute" if has("targetNamespace") && (has("form") || has("ref")) => {
            "targetNamespace cannot go with form or ref"
        }
        "element" | "attribute"
            if site.token("targetNamespace").is_some_and(|own| own != namespace) && !is_in_restriction() =>
        {
            "only a declaration in a restriction can have another targetNamespace than its schema"
        }
        "sequence" | "choice" if is_in(&["all"]) => {
            "xs:all can hold only elements, wildcards and groups that are xs:all"
        }
        "key" | "unique" | "keyref" if has("ref") && (has("name") || has("refer") || site.parts().next().is_some()) => {
            "a key, unique or keyref with ref can have nothing else"
        }
        _ => return None,
    };
    Some(mistake.to_owned())
}

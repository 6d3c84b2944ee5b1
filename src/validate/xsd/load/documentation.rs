//! What the `xs:annotation` of a declaration tells a person. `init` reads it; validation does not.

use roxmltree::Node;

#[derive(Debug)]
pub(crate) struct Documentation {
    /// The text of the first `xs:documentation`. Where fields are marked, as in UBL and ISO 20022, the one that defines.
    pub definition: String,
    /// Other names for the same thing: UBL's business terms, and the full name in ISO 20022.
    pub names: Vec<String>,
}

impl Documentation {
    pub(super) fn of(annotation: Node<'_, '_>) -> Option<Self> {
        let first = annotation.children().find(|child| child.has_tag_name("documentation"))?;
        let (mut definition, mut names) = (None, Vec::new());
        for field in annotation.descendants().filter(Node::is_element) {
            match (field.tag_name().name(), field.attribute("source")) {
                ("Definition", _) | ("documentation", Some("Definition")) => definition = definition.or(Some(field)),
                ("AlternativeBusinessTerms", _) | ("documentation", Some("Name")) => {
                    names.extend(text_of(field).split(',').map(|name| name.trim().to_owned()));
                }
                _ => {}
            }
        }
        let definition = text_of(definition.unwrap_or(first)).trim().to_owned();
        (!definition.is_empty()).then_some(Self { definition, names })
    }
}

fn text_of(element: Node<'_, '_>) -> String {
    element.descendants().filter(Node::is_text).filter_map(|piece| piece.text()).collect()
}

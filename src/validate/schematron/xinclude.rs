//! XInclude in a schema: what an `xi:include` stands for.

use roxmltree::Node;

use super::element::{Element, Kind, Reader, XINCLUDE_NAMESPACE};
use crate::error::Error;
use crate::input::xml::Unresolved;
use crate::model::XML_NAMESPACE;

impl<'a> Reader<'a> {
    /// The elements and texts in `parent`, with each `xi:include` replaced by what it names.
    pub(super) fn nodes<'p>(&self, parent: &Element<'a, 'p>) -> Result<Vec<Element<'a, 'p>>, Error> {
        let mut nodes = Vec::new();
        for node in parent.nodes() {
            nodes.extend(self.expanded(node)?);
        }
        Ok(nodes)
    }

    fn expanded<'p>(&self, link: Element<'a, 'p>) -> Result<Vec<Element<'a, 'p>>, Error> {
        if link.kind() != Kind::XInclude {
            return Ok(vec![link]);
        }
        if link.word("parse").is_some_and(|parse| parse != "xml") {
            return Err(link.mistake_in("parse", "only XML can be included; put the text in its place"));
        }
        let href = link.attribute("href").unwrap_or_default();
        let fallback = link.nodes().find(|child| child.node.has_tag_name((XINCLUDE_NAMESPACE, "fallback")));
        // A URL is never fetched, so taking its fallback would drop rules that other tools run.
        if let Some(fallback) = fallback.filter(|_| matches!(self.locate(&link, &href), Err(Unresolved::NoFile { .. })))
        {
            return self.nodes(&link.deeper(fallback)?);
        }
        let root = self.referred(&link, &href).map_err(|message| link.mistake(message))?;
        let target = match link.word("xpointer") {
            Some(pointer) => root.at(pointed_at(root.node, &pointer).ok_or_else(|| {
                let problem = format!("\"{pointer}\" names no element; expected an id, or a path like element(/1/2)");
                link.mistake_in("xpointer", problem)
            })?),
            None => root,
        };
        if target.kind() == Kind::Foreign && !link.is_in_message() {
            return Err(link.mistake(format!("{} is neither ISO Schematron nor XSLT", target.tag())));
        }
        self.expanded(link.deeper(target)?)
    }
}

/// An XPointer is an id, or `element()` around an id and the positions of child elements, of which either may be absent.
fn pointed_at<'a>(root: Node<'a, 'a>, pointer: &str) -> Option<Node<'a, 'a>> {
    let path = pointer.strip_prefix("element(").and_then(|rest| rest.strip_suffix(')')).unwrap_or(pointer);
    let mut steps = path.split('/');
    let start = match steps.next()? {
        "" => root.parent()?,
        id => root
            .descendants()
            .find(|node| [node.attribute("id"), node.attribute((XML_NAMESPACE, "id"))].contains(&Some(id)))?,
    };
    steps.try_fold(start, |parent, step| {
        parent.children().filter(Node::is_element).nth(step.parse::<usize>().ok()?.checked_sub(1)?)
    })
}

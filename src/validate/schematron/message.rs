//! The text of an assertion or a diagnostic, with its `value-of` and `name`.

use super::element::{Element, Kind};
use super::scope::Scope;
use crate::error::Error;
use crate::model::finding::Assertion;
use crate::model::message::Message;
use crate::model::wording::{is_unprintable, shortened};
use crate::model::{NodeId, OutOfReach};
use crate::xpath::{Env, EvalError, Expression};

#[derive(Default)]
pub(super) struct MessageTemplate(Vec<Segment>);

enum Segment {
    Text(String),
    Value(Expression),
}

impl MessageTemplate {
    pub(super) fn compile<'a>(element: &Element<'a, '_>, scope: &mut Scope<'_, 'a>) -> Result<Self, Error> {
        element.ensure_supported_throughout()?;
        let mut message = Self::default();
        message.add_content(element, scope).map(|()| message)
    }

    fn add_content<'a>(&mut self, parent: &Element<'a, '_>, scope: &mut Scope<'_, 'a>) -> Result<(), Error> {
        for node in scope.reader.nodes(&parent.deeper(*parent)?)? {
            match (node.text(), node.kind()) {
                (Some(text), _) => self.0.push(Segment::Text(text.into_owned())),
                (_, Kind::Sch("value-of") | Kind::Xsl("value-of")) => self.0.push(Segment::Value(scope.value(&node)?)),
                (_, Kind::Sch("name")) => {
                    let path = node.attribute("path").unwrap_or(".".into());
                    self.0.push(Segment::Value(scope.compile_text(&node, "path", &path, Expression::compile)?));
                }
                (_, Kind::Sch("emph" | "dir" | "span") | Kind::Xsl("text") | Kind::Foreign) => {
                    self.add_content(&node, scope)?
                }
                _ => return Err(node.unsupported("a message")),
            }
        }
        Ok(())
    }

    /// On one line. A value that cannot be worked out says why, so that the finding is not lost over its wording.
    pub(super) fn fill(&self, env: &Env<'_>, node: NodeId) -> Result<Message, OutOfReach> {
        let (mut text, mut items) = (Message::default(), Vec::new());
        for part in &self.0 {
            match part {
                Segment::Text(literal) => text.push_authored(&harmless(literal)),
                Segment::Value(value) => {
                    match value.evaluate(env, &value.focus_in_walk(env, node)?, &mut items) {
                        Ok(()) => {}
                        Err(EvalError::OutOfReach) => return Err(OutOfReach),
                        Err(error) => text.push_data(&harmless(&format!("({error})"))),
                    }
                    // Only `name` gives nodes.
                    items.drain(..).for_each(|item| match item.as_node() {
                        Some(named) => text.push_authored(env.tree.name(named).qualified()),
                        None => text.push_data(&harmless(&item.text(env.tree).unwrap_or_default())),
                    });
                }
            }
        }
        Ok(text.on_one_line())
    }
}

/// The message of an assertion that has no text.
pub(super) fn in_place_of_text(assertion: &Assertion) -> Message {
    Message::authored(format!("{} is {}", shortened(&assertion.test), assertion.is_report))
}

pub(super) fn harmless(text: &str) -> String {
    text.replace(|character: char| is_unprintable(character) && !character.is_ascii_whitespace(), "\u{FFFD}")
}

//! A DTD as a validator. An element's name alone gives its declaration, so any part of a tree can be validated by itself.

use hashbrown::HashMap;

use super::attributes::{NOT_STANDALONE, StartTag};
use super::grammar::{DtdGrammar, Element, as_written};
use crate::libxml::dtd::Content;
use crate::model::message::{Message, message};
use crate::model::{ByRecentName, Marks, NodeId, NodeKind, OutOfReach, Tree, ValidationResults, Violation, Wording};
use crate::validate::xsd::{Children, KnownRoutes, Run};
use crate::validate::{OrderViolations, RecordValidator, Subject, Validator};

pub(super) struct DtdValidator<'p> {
    grammar: &'p DtdGrammar,
    constraint: u32,
    routes: KnownRoutes,
    recent: ByRecentName<&'p Element>,
    /// The stubs that go on in the next chunk, by their numbers.
    unfinished: HashMap<u32, Children<'p>>,
    /// The rest of a subtree, last first, with the declarations that its elements have.
    pending: Vec<(NodeId, Option<&'p Element>)>,
}

impl<'p> DtdValidator<'p> {
    pub(super) fn new(grammar: &'p DtdGrammar, constraint: u32) -> Self {
        Self {
            grammar,
            constraint,
            routes: KnownRoutes::default(),
            recent: ByRecentName::default(),
            unfinished: HashMap::new(),
            pending: Vec::new(),
        }
    }

    /// Validates an element with all in it, but not its place among its siblings.
    fn subtree(
        &mut self,
        subject: Subject<'_, 'p>,
        top: NodeId,
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        let (grammar, tree) = (self.grammar, subject.tree);
        if tree.has_placeholders(top) {
            return Err(OutOfReach);
        }
        self.pending.push((top, grammar.element(tree.name(top))));
        while let Some((node, element)) = self.pending.pop() {
            self.start_tag(tree, node, element, out);
            let holds_text = |element| matches!(grammar.declaration(element).content, Content::Mixed(_));
            if tree.is_leaf(node) && element.is_some_and(holds_text) {
                continue;
            }
            let bottom = self.pending.len();
            let mut children = element.and_then(|element| element.model).map(|model| grammar.models.start(model));
            let (mut all_fit, mut has_words) = (true, false);
            let holds_elements_only = element.is_some_and(|element| self.holds_elements_only(element));
            for member in tree.members(node) {
                match tree.kind(member) {
                    NodeKind::Element => {
                        let name = tree.name(member);
                        let child = self.recent.get(name, || grammar.element(name));
                        self.pending.push((member, child));
                        all_fit = all_fit
                            && children
                                .as_mut()
                                .is_none_or(|children| child.is_some_and(|child| children.take(child.name)));
                    }
                    NodeKind::Text if holds_elements_only => has_words |= !tree.is_white_space(member),
                    _ => {}
                }
            }
            let has_children = self.pending.len() > bottom;
            self.pending[bottom..].reverse();
            let Some(element) = element else { continue };
            if let Some(model) = element.model
                && (has_words || !all_fit || children.is_some_and(|children| !children.can_end()))
            {
                let mut order = OrderViolations::default();
                let whole = Subject { chunk: None, ..subject };
                self.order(whole, node, element, &mut grammar.models.start(model), &mut order);
                out.violations.extend(order.violations);
                out.violations.extend(order.unexpected.into_iter().map(|unexpected| unexpected.violation));
            }
            out.violations.extend(self.spelling_of_content(tree, node, element, has_children));
        }
        Ok(())
    }

    #[inline]
    fn holds_elements_only(&self, element: &Element) -> bool {
        matches!(self.grammar.declaration(element).content, Content::Elements(_))
    }

    #[inline]
    fn start_tag(&self, tree: &Tree, node: NodeId, element: Option<&Element>, out: &mut ValidationResults) {
        let grammar = self.grammar;
        if element.is_none() || tree.parent(node) == Some(NodeId::DOCUMENT) {
            out.violations.extend(self.wrong_name(tree, node).map(|words| self.violation(node, words)));
        }
        if let Some(element) = element {
            let mut tag = StartTag { grammar, tree, element: node, constraint: self.constraint, out };
            tag.check(grammar.attributes(element));
        }
    }

    /// For the root element, and for one that is not declared.
    #[cold]
    fn wrong_name(&self, tree: &Tree, node: NodeId) -> Option<Message> {
        let (grammar, name) = (self.grammar, tree.name(node));
        match tree.parent(node).filter(|&parent| parent != NodeId::DOCUMENT) {
            None if grammar.is_own && name.qualified() != grammar.dtd.root => {
                return Some(message!(
                    "the root element is {}; expected {}, which the DOCTYPE names",
                    name,
                    grammar.dtd.root
                ));
            }
            None if grammar.element(name).is_some() => return None,
            None => {}
            // A parent that has no place for it reports it as unexpected, and one that is not declared is the fault.
            Some(parent) => {
                let model = grammar.element(tree.name(parent))?.model;
                if model.is_some_and(|model| !grammar.models.start(model).has_place_for(as_written(name.qualified()))) {
                    return None;
                }
            }
        }
        let declared = grammar.dtd.elements.iter().map(|element| element.name.as_str());
        Some(message!("{} is not declared in the DTD{}", name, Message::did_you_mean(name.qualified(), declared)))
    }

    /// Validates the order of the children that `node` has in this tree, and the text among them.
    #[cold]
    fn order(
        &mut self,
        subject: Subject<'_, 'p>,
        node: NodeId,
        element: &Element,
        children: &mut Children<'p>,
        out: &mut OrderViolations,
    ) {
        let (first, allows_text) = (out.violations.len(), !self.holds_elements_only(element));
        out.feed(subject, node, &self.grammar.rule, allows_text, |runs, is_last| {
            let runs: Vec<Run> =
                runs.iter().map(|&run| Run { name: as_written(run.name.qualified()), ..run }).collect();
            children.feed(&mut self.routes, element.name, &runs, is_last)
        });
        // Text does not know its line in the file of an entity, but its element does.
        if subject.tree.origin(node).entity_line().is_some() {
            for violation in &mut out.violations[first..] {
                violation.node = node;
            }
        }
    }

    /// What is wrong with the way in which the content of an element that has ended is written.
    #[inline]
    fn spelling_of_content(
        &self,
        tree: &Tree,
        node: NodeId,
        element: &Element,
        has_children: bool,
    ) -> Option<Violation> {
        let (declared, marks, name) = (self.grammar.declaration(element), tree.marks(node), tree.name(node));
        let words = match declared.content {
            // Each child is reported as unexpected.
            Content::Empty if has_children => return None,
            Content::Empty if !tree.text(node).is_empty() => {
                message!("unexpected text {} in {}, which must be empty", Message::value(tree.text(node)), name)
            }
            Content::Empty if marks.has(Marks::MARKUP) || marks.has(Marks::ESCAPED_SPACE) => {
                message!("{} must be empty, without even a comment, an instruction, an entity or CDATA", name)
            }
            Content::Elements(_) if marks.has(Marks::ESCAPED_SPACE) => {
                message!("{} may hold only elements; write the white space between them without CDATA or &#...;", name)
            }
            Content::Elements(_)
                if marks.has(Marks::STANDALONE_SPACE) && declared.is_external && self.grammar.is_own =>
            {
                let reason = "which only a declaration outside the document tells from text";
                message!("{} holds white space, {}; remove it, {}", name, reason, NOT_STANDALONE)
            }
            _ => return None,
        };
        Some(self.violation(node, words))
    }

    fn violation(&self, node: NodeId, words: Message) -> Violation {
        Violation::new(node, &self.grammar.rule, Wording::whole(words))
    }
}

impl<'p> Validator<'p> for DtdValidator<'p> {
    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        // The records of an undivided document are validated with its root element.
        if subject.is_undivided { None } else { Some(Box::new(DtdOnTree { validator: self, subject })) }
    }

    fn wants_elements(&self, _: Subject<'_, 'p>) -> bool {
        true
    }

    fn elements(
        &mut self,
        subject: Subject<'_, 'p>,
        elements: &[NodeId],
        out: &mut ValidationResults,
    ) -> Result<(), OutOfReach> {
        for &node in elements {
            if subject.is_stub(node) {
                self.start_tag(subject.tree, node, self.grammar.element(subject.tree.name(node)), out);
            } else {
                self.subtree(subject, node, out)?;
            }
        }
        Ok(())
    }

    fn children(&mut self, subject: Subject<'_, 'p>, node: NodeId, out: &mut OrderViolations) {
        let (grammar, tree) = (self.grammar, subject.tree);
        let (Some(element), Some(number)) = (grammar.element(tree.name(node)), tree.stub(node)) else { return };
        let Some(model) = element.model else { return };
        let earlier = if subject.starts(node) { None } else { self.unfinished.remove(&number) };
        let mut children = earlier.unwrap_or_else(|| grammar.models.start(model));
        self.order(subject, node, element, &mut children, out);
        if subject.is_unfinished(node) {
            self.unfinished.insert(number, children);
        } else {
            // The marks of a stub go with it from chunk to chunk.
            out.violations.extend(self.spelling_of_content(tree, node, element, true));
        }
    }
}

struct DtdOnTree<'t, 'p> {
    validator: &'t mut DtdValidator<'p>,
    subject: Subject<'t, 'p>,
}

impl<'t> RecordValidator<'t> for DtdOnTree<'t, '_> {
    fn validate(&mut self, record: NodeId, out: &mut ValidationResults) -> Result<(), OutOfReach> {
        self.validator.subtree(self.subject, record, out)
    }
}

//! Runs what a library declares: variables, functions and keys.

use std::rc::Rc;

use super::search::MANY_ITEMS;
use super::{Machine, Values};
use crate::model::NodeId;
use crate::model::message::message;
use crate::xpath::error::Outcome;
use crate::xpath::functions::xslt::plain_text;
use crate::xpath::session::KeyTable;
use crate::xpath::syntax::{Expr, Op, SequenceType};
use crate::xpath::value::Type;
use crate::xpath::{Declared, EvalError, Expression, Focus, Item, Session};

impl<'a> Machine<'_, 'a> {
    pub(super) fn session(&self) -> Outcome<&'a Session<'a>> {
        self.env.session.ok_or_else(undefined)
    }

    pub(super) fn definition(&self, variable: Declared) -> Outcome<&'a Expression> {
        self.session()?.library.variables[variable.number].as_ref().ok_or_else(undefined)
    }

    pub(super) fn declared_value(&mut self, variable: Declared) -> Outcome<Rc<Values>> {
        let (session, definition) = (self.session()?, self.definition(variable)?);
        let node = if variable.of_current { session.current() } else { NodeId::DOCUMENT };
        if let Some((_, known)) = session.variables.borrow()[variable.number].as_ref().filter(|(on, _)| *on == node) {
            return known.clone();
        }
        let value = session.call(|| {
            session.visit(node);
            let focus = definition.focus_in_walk(self.env, node)?;
            let mut machine = Machine::new(definition, self.env, self.stack);
            machine
                .cached_value(&definition.root, &focus)?
                .map_or_else(|| machine.values_of(&definition.root, &focus), Ok)
        });
        session.variables.borrow_mut()[variable.number] = Some((node, value.clone()));
        value
    }

    pub(super) fn push_invoked(&mut self, function: usize, arguments: &[Expr], focus: &Focus<'a>) -> Outcome<()> {
        let (session, mark) = (self.session()?, self.stack.len());
        let body = &session.library.functions[function];
        let locals = arguments.iter().map(|argument| self.bound_value(argument, focus)).collect::<Outcome<_>>()?;
        let end = self.stack.len();
        let mut machine = Machine { locals, ..Machine::new(body, self.env, self.stack) };
        session.call(|| machine.push(&body.root, &Focus::default()))?;
        self.stack.drain(mark..end);
        Ok(())
    }

    /// The text of `conversion` says what must be of which type.
    pub(super) fn push_converted(
        &mut self,
        wanted: &SequenceType,
        conversion: &Expr,
        focus: &Focus<'a>,
    ) -> Outcome<()> {
        let (value, tree) = (self.push_span(&conversion.operands[0], focus)?, self.env.tree);
        self.stack[value.clone()].iter_mut().try_for_each(|item| wanted.convert(item, self.semantics))?;
        let found = match &self.stack[value] {
            items if wanted.matches(items, self.semantics)? => return Ok(()),
            [] => message!("nothing"),
            [item] => item.described(tree),
            items => message!("{} values", items.len()),
        };
        Err(EvalError::wrong_type(message!("{}, but is {}", self.written(conversion), found)))
    }

    pub(super) fn push_keyed(&mut self, key: usize, values: &Expr, top: &Expr, focus: &Focus<'a>) -> Outcome<()> {
        let tree = self.env.tree;
        let top = self.optional(top, focus)?.ok_or_else(|| EvalError::wrong_type("key() has no node to look under"))?;
        let top = self.node_of(&top)?;
        let table = self.key_table(key, tree.document_of(top))?;
        let (values, mut nodes) = (self.push_span(values, focus)?, Vec::new());
        for value in &self.stack[values.clone()] {
            nodes.extend(table.get(&self.key_value(key, value)?).into_iter().flatten());
        }
        self.stack.truncate(values.start);
        nodes.sort();
        nodes.dedup();
        self.stack.extend(nodes.into_iter().filter(|&node| tree.contains(top, node)).map(Item::Node));
        Ok(())
    }

    /// The nodes that a key has for one value in a whole document, if there are many. They are cached, so that
    /// `key(...)[1]` and `count(key(...))` need not list them for each node that has the value.
    pub(super) fn keyed_values(&mut self, call: &Expr, key: usize, focus: &Focus<'a>) -> Option<Rc<Values>> {
        let [value, top] = &call.operands[..] else { return None };
        if !matches!(top.op, Op::Root) || value.contains_search() {
            return None;
        }
        let document = self.env.tree.document_of(focus.item.as_ref()?.as_node()?);
        let table = self.key_table(key, document).ok()?;
        let value = self.optional(value, focus).ok()??;
        let nodes = table.get(&self.key_value(key, &value).ok()?)?;
        if nodes.len() < MANY_ITEMS {
            return None;
        }
        let mut cached = self.session().ok()?.long_key_lists.borrow_mut();
        let list = || Rc::new(Values::new(nodes.chunk_by(|a, b| a == b).map(|same| Item::Node(same[0]))));
        Some(Rc::clone(cached.entry(nodes.as_ptr().addr()).or_insert_with(list)))
    }

    /// The key under which a value is stored. Two values have the same key if `eq` holds between them.
    fn key_value(&self, key: usize, item: &Item<'a>) -> Outcome<(Type, String)> {
        let spelling = match item {
            Item::Moment(moment) => moment.instant(self.semantics.zone).to_string(),
            _ => plain_text(self.semantics, item)?.to_string(),
        };
        let is_textual = self.session()?.library.keys[key].iter().any(|definition| definition.is_textual);
        Ok(match item.atomic_type().primitive() {
            _ if is_textual => (Type::String, spelling),
            Type::Untyped | Type::AnyUri => (Type::String, spelling),
            Type::Float | Type::Double => (Type::Decimal, spelling),
            kind => (kind, spelling),
        })
    }

    fn key_table(&self, key: usize, document: NodeId) -> Outcome<Rc<KeyTable>> {
        let session = self.session()?;
        if self.env.tree.has_placeholders(document) {
            return Err(EvalError::OutOfReach);
        }
        if let Some(known) = session.keys.borrow().get(&(key, document)) {
            return known.clone();
        }
        let table = session.call(|| {
            let (mut table, mut values) = (KeyTable::new(), Vec::new());
            for node in self.env.tree.subtree(document) {
                session.visit(node);
                for definition in &session.library.keys[key] {
                    if definition.nodes.matches(self.env, node)? {
                        definition.values.evaluate(self.env, &Focus::node(node), &mut values)?;
                    }
                }
                for value in values.drain(..) {
                    table.entry(self.key_value(key, &value)?).or_default().push(node);
                }
            }
            Ok(Rc::new(table))
        });
        session.keys.borrow_mut().insert((key, document), table.clone());
        table
    }
}

#[cold]
fn undefined() -> EvalError {
    EvalError::new("XPST0008", "a variable or a function has no definition here")
}

//! Moves a libxml2 context to the middle of a document, and keeps it there for the next element.
//!
//! The path starts at the nearest global declaration, inside a wrapper that takes anything. From there it opens the
//! ancestors, each after the fewest empty siblings: a start and an end tag, whose errors are dropped.

use std::collections::VecDeque;

use smallvec::SmallVec;

use crate::libxml::{CompiledSchema, Context, Diagnostic, ErrorKind};
use crate::model::{Name, NodeId, Symbol, Tree};
use crate::validate::xsd::content::{Goal, Matched, Routes, State};
use crate::validate::xsd::load::wrapper_name;
use crate::validate::xsd::model::TypeId;
use crate::validate::xsd::model::Typed;
use crate::validate::xsd::schema::Schema;

/// libxml2 remembers every child of a counted content model, so a parent is opened anew after this many.
const CHILDREN_PER_OPENING: u32 = 4096;
const MOST_CONFIRMED: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Level {
    pub name: Name,
    pub typed: Typed,
}

/// The levels from the nearest one that needs no parent down to an element.
pub(super) type AncestorPath = SmallVec<[Level; 8]>;

/// The path to the first of `upwards`, which goes on with its ancestors.
pub(super) fn path_to(schema: &Schema, tree: &Tree, upwards: impl Iterator<Item = (NodeId, Typed)>) -> AncestorPath {
    let mut path = AncestorPath::new();
    for (node, typed) in upwards {
        path.push(Level { name: tree.name(node), typed });
        if typed.element.is_none_or(|id| schema.model[id].global_in.is_some()) {
            break;
        }
    }
    path.reverse();
    path
}

struct Open {
    level: Level,
    state: State,
    children: u32,
}

pub(super) struct Cursor<'s> {
    schema: &'s Schema,
    compiled: &'s CompiledSchema,
    pub context: Context<'s>,
    routes: Routes,
    open: Vec<Open>,
    /// The latest children that libxml2 had nothing against. Groups are mostly alike, and it words an error for each
    /// empty child.
    confirmed: VecDeque<(AncestorPath, Vec<Name>)>,
}

impl<'s> Cursor<'s> {
    pub(super) fn new(schema: &'s Schema, compiled: &'s CompiledSchema) -> Self {
        let mut context = Context::new(compiled);
        context.start(wrapper_name());
        Self { schema, compiled, context, routes: Routes::default(), open: Vec::new(), confirmed: VecDeque::new() }
    }

    pub(super) fn restart(&mut self) {
        *self = Self { routes: std::mem::take(&mut self.routes), ..Self::new(self.schema, self.compiled) };
    }

    /// Makes the context ready for the start tag of the last level. It fails if libxml2 refuses the path there.
    pub(super) fn move_to(&mut self, path: &[Level]) -> bool {
        let parents = &path[..path.len().saturating_sub(1)];
        let mut kept = self.open.iter().zip(parents).take_while(|(open, level)| open.level == **level).count();
        loop {
            self.close_to(kept);
            if kept == 0 || self.make_room(path[kept]) {
                break;
            }
            kept -= 1;
        }
        let has_arrived = path[kept..].windows(2).all(|step| self.enter(step[0]) && self.make_room(step[1]));
        if !has_arrived {
            self.restart();
        }
        has_arrived
    }

    fn close_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            self.open.pop();
            self.context.end();
        }
    }

    /// Feeds the open element what it needs before `child`.
    fn make_room(&mut self, child: Level) -> bool {
        let Some(mut parent) = self.open.pop() else { return false };
        let automaton = self.schema.automaton(parent.level.typed.type_id);
        let matched = automaton.step(&mut parent.state, child.name).or_else(|| {
            for filler in self.routes.find(automaton, &parent.state, Goal::Child(child.name))?.iter() {
                automaton.step(&mut parent.state, filler.name);
                if self.feed_empty(filler.name).is_some_and(|error| error.kind() == ErrorKind::Children) {
                    return None;
                }
            }
            automaton.step(&mut parent.state, child.name)
        });
        parent.children += 1;
        let has_room = parent.children <= CHILDREN_PER_OPENING;
        self.open.push(parent);
        match (matched, child.typed.element) {
            (Some(Matched::Element(found)), Some(meant)) => has_room && self.schema.model.are_alike(found, meant),
            _ => false,
        }
    }

    /// Opens an ancestor, with nothing but its type.
    fn enter(&mut self, level: Level) -> bool {
        let (model, type_id) = (&self.schema.model, level.typed.type_id);
        let declared = level.typed.element.map_or(TypeId::ANY, |id| model[id].type_id);
        if let Some(name) = model[type_id].name.filter(|_| type_id != declared) {
            // Every element that has a prefixed value binds the empty prefix anew, so this binding cannot leak.
            self.context.bind(Symbol::EMPTY, name.namespace());
            self.context.attribute(self.schema.xsi_type, name.local().as_str());
        }
        self.context.start(level.name);
        self.open.push(Open { level, state: State::start(), children: 0 });
        self.context.errors().drain(..).all(|error| error.kind() == ErrorKind::MissingAttribute)
    }

    /// Feeds an element without attributes or content, and gives the first error that its start tag drew.
    pub(super) fn feed_empty(&mut self, name: Name) -> Option<Diagnostic> {
        self.context.start(name);
        let first = self.context.errors().drain(..).next();
        self.context.end();
        first
    }

    /// Whether libxml2 has nothing against these as the children of the last level.
    pub(super) fn confirms(&mut self, path: &AncestorPath, children: Vec<Name>) -> bool {
        if self.confirmed.iter().any(|known| known.1 == children && known.0 == *path) {
            return true;
        }
        let fit = self.validate_children(path, children.iter().copied()).is_none();
        if fit {
            self.confirmed.truncate(MOST_CONFIRMED - 1);
            self.confirmed.push_front((path.clone(), children));
        }
        fit
    }

    /// What libxml2 has against these as the children of the last level, if it can be moved there.
    pub(super) fn validate_children(
        &mut self,
        path: &[Level],
        children: impl Iterator<Item = Name>,
    ) -> Option<Diagnostic> {
        let is_about_children = |error: &Diagnostic| error.kind() == ErrorKind::Children;
        if !self.move_to(path) || !self.enter(*path.last()?) {
            self.restart();
            return None;
        }
        let refusal = children.filter_map(|child| self.feed_empty(child)).find(is_about_children);
        self.open.pop();
        let refusal = refusal.or(self.context.end().filter(is_about_children));
        if self.context.failure().is_some() {
            self.restart();
        }
        refusal
    }
}

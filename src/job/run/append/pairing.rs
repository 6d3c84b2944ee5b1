//! Compares this run's document with the existing one, to find which new elements match existing ones and where the
//! others go.
//!
//! Each existing element is paired at most once, and its children are indexed once, so the time is linear.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::{HashMap, HashSet};

use super::existing::Existing;
use super::places::{Anchor, Siblings};
use crate::engine::pending::{PendingFinding, See, clipped};
use crate::error::Error;
use crate::generate::{Generator, Numbering as Counting, Shape, TemplateLine, Total, Value, shape};
use crate::input::table::key::normalized;
use crate::model::message::{Message, message};
use crate::model::wording::counted;
use crate::model::{NodeId, NodeKind, Numbering, Paths, Tree, Wording};
use crate::validate::grammar::Grammars;

#[derive(Debug, Clone, Copy)]
pub(super) struct Pair {
    pub old: NodeId,
    pub new: NodeId,
}

/// A value that this run worked out from its own rows, in a part of the document that has older ones too.
#[derive(Clone, Copy)]
pub(super) struct AffectedTotal<'s> {
    /// None unless it is a plain count or sum.
    pub total: Option<&'s Total>,
    pub line: TemplateLine,
    pub new: NodeId,
    pub old: Option<NodeId>,
    /// The elements that hold those rows.
    pub scope: Pair,
}

#[derive(Default)]
pub(super) struct Pairing<'s> {
    /// For each new node, the existing element or attribute that it matches.
    pub matched: HashMap<NodeId, NodeId>,
    /// New elements, by where they go.
    pub additions: HashMap<Anchor, Vec<NodeId>>,
    /// For each existing element, the new attributes that it lacks.
    pub attributes: HashMap<NodeId, Vec<NodeId>>,
    pub affected_totals: Vec<AffectedTotal<'s>>,
    /// New iterations of a loop that writes its position: each with its loop, and its position after the existing ones.
    pub positions: Vec<(NodeId, u32, u32)>,
    /// New nodes that contradict existing ones, or whose key is blank or ambiguous.
    pub conflicts: Vec<(NodeId, PendingFinding)>,
    /// New elements with the key of an earlier new one.
    pub repeats: Vec<(NodeId, PendingFinding)>,
    /// The names of values, such as the time of the run, for which the existing document's value is kept.
    pub kept: BTreeSet<&'static str>,
    /// For each name, how many parents of records have a key that no existing one has. The user is told, since a typo
    /// in a key looks the same.
    pub new_parents: BTreeMap<&'static str, usize>,
}

pub(super) struct Pairer<'a, 's> {
    generator: &'a Generator<'a>,
    grammars: &'a Grammars,
    existing: &'a Existing<'a>,
    old: &'a Tree,
    new: &'a Tree,
    found: Pairing<'s>,
}

/// The children of one existing element that a keyed element of the template could be.
#[derive(Default)]
struct Index {
    old: HashMap<Vec<String>, Vec<NodeId>>,
    new: HashMap<Vec<String>, NodeId>,
}

enum Placement {
    Matched(NodeId),
    Added,
    Refused,
}

impl<'a, 's> Pairer<'a, 's> {
    pub(super) fn pair(
        generator: &'a Generator<'a>,
        grammars: &'a Grammars,
        existing: &'a Existing<'a>,
        new: &'a Tree,
        shape: &'s Shape<'s>,
    ) -> Result<Pairing<'s>, Error> {
        let mut pairer = Self { generator, grammars, existing, old: existing.tree(), new, found: Pairing::default() };
        if let Some(new) = new.root_element() {
            let roots = Pair { old: existing.root, new };
            pairer.pair_elements(roots, shape, roots)?;
        }
        Ok(pairer.found)
    }

    /// `scope` is the nearest iteration of a loop around the pair, or else the roots.
    fn pair_elements(&mut self, pair: Pair, shape: &'s Shape<'s>, scope: Pair) -> Result<(), Error> {
        let old = self.old;
        let new = self.new;
        let scope = if shape.repeat.is_some() { pair } else { scope };
        self.found.matched.insert(pair.new, pair.old);
        for (name, value) in &shape.attributes {
            let Some(node) = new.attribute(pair.new, *name) else { continue };
            let counterpart = old.attribute(pair.old, *name);
            self.found.matched.extend(counterpart.map(|counterpart| (node, counterpart)));
            if counterpart.is_none() && matches!(value, Value::OfCells | Value::OfRows(_)) && !new.text(node).is_empty()
            {
                self.add_attribute(pair, node);
            }
            self.value(node, counterpart, value, shape, scope);
        }
        if let Some(value) = &shape.text {
            self.value(pair.new, Some(pair.old), value, shape, scope);
        }

        let siblings = Siblings::new(old, pair.old);
        let mut indexes = HashMap::new();
        let mut taken = HashSet::new();
        let mut placements = Vec::new();
        for (child, inner) in self.children(pair.new, shape) {
            let placement = match inner {
                Shape { key, .. } if !key.is_empty() => {
                    let index = indexes.entry(inner.id).or_insert_with(|| self.index(&siblings, inner));
                    self.by_key(child, inner, index)
                }
                Shape { repeat: None, .. } => self.by_path(&siblings, inner, shape, &taken)?,
                Shape { is_record: false, holds_records: false, .. } if !self.is_in_record(child) => {
                    self.ensure_first_of_its_kind(&siblings, inner)?
                }
                _ => Placement::Added,
            };
            if let Placement::Matched(counterpart) = placement {
                taken.insert(counterpart);
                self.pair_elements(Pair { old: counterpart, new: child }, inner, scope)?;
            }
            placements.push((child, inner, placement));
        }
        self.place(&siblings, shape, &placements, scope)
    }

    fn is_in_record(&self, node: NodeId) -> bool {
        crate::engine::view::record_of(self.new, node).is_some()
    }

    /// The child elements of a new one, each with the element of the template that gave it.
    fn children(&self, parent: NodeId, shape: &'s Shape<'s>) -> Vec<(NodeId, &'s Shape<'s>)> {
        let mut next = 0;
        let with_shape = |child| {
            let id = shape::element_of(self.generator, self.new, child);
            let gave_it = |inner: &Shape<'_>| match id {
                Some(id) => inner.id == id,
                None => {
                    !inner.is_record
                        && inner.name == self.new.name(child)
                        && has_fixed_attributes(self.new, child, inner)
                }
            };
            let at = (next..shape.children.len()).chain(0..next).find(|&at| gave_it(&shape.children[at]))?;
            next = at + usize::from(shape.children[at].repeat.is_none());
            Some((child, &shape.children[at]))
        };
        self.new.child_elements(parent).filter_map(with_shape).collect()
    }

    fn add_attribute(&mut self, pair: Pair, attribute: NodeId) {
        let name = self.new.name(attribute);
        let prefix = name.prefix().as_str();
        if ["", "xml"].contains(&prefix) || self.old.namespace_of(pair.old, prefix) == Some(name.namespace()) {
            return self.found.attributes.entry(pair.old).or_default().push(attribute);
        }
        let problem = message!("but the prefix of {} is not declared for it", name);
        self.found
            .conflicts
            .push((attribute, self.finding(attribute, &problem, Some(See::Place(self.old.origin(pair.old))))));
    }

    fn value(&mut self, new: NodeId, old: Option<NodeId>, value: &'s Value, shape: &Shape<'_>, scope: Pair) {
        let text = own_text(self.new, new);
        let other = old.filter(|&old| !text.is_empty() && own_text(self.old, old) != text);
        match (value, other) {
            (Value::OfRows(total), _) => self.found.affected_totals.push(AffectedTotal {
                total: total.as_ref(),
                line: shape.line,
                new,
                old,
                scope,
            }),
            (Value::OfCells, Some(old)) => {
                let element = shape.name;
                let stays = Message::value(&own_text(self.old, old));
                let advice = if shape.key.is_empty() {
                    format!(" (another {element} needs g:each or g:key)")
                } else {
                    String::new()
                };
                let problem =
                    message!("but append changes no value{}, and the existing {} has {}", advice, element, stays);
                self.found.conflicts.push((new, self.finding(new, &problem, Some(See::Place(self.old.origin(old))))));
            }
            (Value::OfRun | Value::Fixed(_), Some(_)) => _ = self.found.kept.insert(self.new.name(new).qualified()),
            _ => {}
        }
    }

    fn finding(&self, node: NodeId, problem: &Message, see: Option<See>) -> PendingFinding {
        let text = own_text(self.new, node);
        let wording = Wording::about_value(message!("is {}, {}", Message::value(&text), problem));
        let path = Paths::new(self.new, Numbering::None).of(node);
        PendingFinding {
            path,
            value: Some(clipped(&text)),
            see,
            ..PendingFinding::error("append", self.new.origin(node), wording)
        }
    }

    fn index(&self, siblings: &Siblings<'_>, shape: &Shape<'_>) -> Index {
        let mut index = Index::default();
        for &child in siblings.named(shape.name) {
            index.old.entry(key_of(self.old, child, shape)).or_default().push(child);
        }
        index
    }

    fn by_key(&mut self, child: NodeId, shape: &Shape<'_>, index: &mut Index) -> Placement {
        let key = key_of(self.new, child, shape);
        let name = shape.name;
        let node = shape.key.iter().flat_map(|field| field.nodes(self.new, child)).next().unwrap_or(child);
        if key.iter().all(String::is_empty) {
            let wording =
                Wording::whole(message!("the key of {} is blank, so it cannot be told which {} is meant", name, name));
            self.found.conflicts.push((
                child,
                PendingFinding { wording, value: None, ..self.finding(node, &Message::default(), None) },
            ));
            return Placement::Refused;
        }
        let first = *index.new.entry(key.clone()).or_insert(node);
        if first != node {
            let problem =
                message!("but a run has one {} for each key (g:group-by joins rows), and this key is used", name);
            self.found.repeats.push((child, self.finding(node, &problem, Some(See::Place(self.new.origin(first))))));
            return Placement::Refused;
        }
        match index.old.get(&key).map_or(&[][..], Vec::as_slice) {
            [] if shape.holds_records => {
                *self.found.new_parents.entry(name.qualified()).or_default() += 1;
                Placement::Added
            }
            [] => Placement::Added,
            &[counterpart] => Placement::Matched(counterpart),
            matched => {
                let problem = message!("but more than one existing {} has this key, the second", name);
                self.found
                    .conflicts
                    .push((child, self.finding(node, &problem, Some(See::Place(self.old.origin(matched[1]))))));
                Placement::Refused
            }
        }
    }

    /// Matches an element without a key. Fixed attributes tell elements of one name apart. Otherwise they are matched
    /// in order.
    fn by_path(
        &self,
        siblings: &Siblings<'_>,
        shape: &Shape<'_>,
        parent: &Shape<'_>,
        taken: &HashSet<NodeId>,
    ) -> Result<Placement, Error> {
        let named = siblings.named(shape.name);
        let name = shape.name;
        let same_named = parent.children.iter().filter(|other| other.name.is(name));
        let is_sole = named.len() == 1 && same_named.clone().count() == 1 && !shape.holds_records;
        let fitting: Vec<NodeId> =
            named.iter().copied().filter(|&old| is_sole || has_fixed_attributes(self.old, old, shape)).collect();
        let has_loop = same_named.clone().any(|other| other.repeat.is_some());
        if fitting.len() > if has_loop { 1 } else { same_named.count() } {
            let count = counted(fitting.len(), "element");
            let parent = parent.name;
            let files = self.generator.template_files();
            let (file, line) = files.place(shape.line);
            let problem = format!(
                "{parent} holds {count} named {name}; say which is meant with g:key on line {line} of {}",
                if file == files.main() { "the template".into() } else { file.to_string_lossy() }
            );
            return Err(self.existing.cannot_append(fitting[1], &problem));
        }
        Ok(fitting.into_iter().find(|old| !taken.contains(old)).map_or(Placement::Added, Placement::Matched))
    }

    /// A loop in the envelope summarises the records, so a second set of its elements would be wrong. It needs a key.
    fn ensure_first_of_its_kind(&self, siblings: &Siblings<'_>, shape: &Shape<'_>) -> Result<Placement, Error> {
        if siblings.named(shape.name).is_empty() && !has_totals(shape) {
            return Ok(Placement::Added);
        }
        let message = format!(
            "{0} repeats outside the records; to append, say with g:key which existing {0} each is",
            shape.name
        );
        Err(self.mistake(shape, message))
    }

    fn mistake(&self, shape: &Shape<'_>, message: String) -> Error {
        self.generator.template_files().mistake(shape.line, message)
    }

    fn place(
        &mut self,
        siblings: &Siblings<'_>,
        parent: &Shape<'_>,
        placements: &[(NodeId, &'s Shape<'s>, Placement)],
        scope: Pair,
    ) -> Result<(), Error> {
        // What the template writes once after a new element stays after it.
        let once: Vec<(u32, NodeId)> = (placements.iter())
            .filter_map(|(_, shape, placement)| match placement {
                Placement::Matched(counterpart) if shape.repeat.is_none() => Some((shape.id, *counterpart)),
                _ => None,
            })
            .collect();
        let mut counts = HashMap::new();
        for run in placements.chunk_by(|a, b| a.1.id == b.1.id) {
            let shape = run[0].1;
            let added: Vec<NodeId> =
                run.iter().filter(|(_, _, placement)| matches!(placement, Placement::Added)).map(|run| run.0).collect();
            if added.is_empty() {
                continue;
            }
            let limit = once.iter().filter(|&&(id, _)| id > shape.id).map(|&(_, counterpart)| counterpart).min();
            self.found
                .additions
                .entry(siblings.anchor(shape, parent, self.grammars, limit))
                .or_default()
                .extend(&added);
            let is_iteration = |old: &&NodeId| {
                has_fixed_attributes(self.old, **old, shape) && once.iter().all(|(_, counterpart)| counterpart != *old)
            };
            let before = siblings.named(shape.name).iter().filter(is_iteration).count() as u32;
            match shape.repeat {
                None => {
                    for &node in &added {
                        self.added(node, shape, scope);
                    }
                }
                Some(Counting::None) => {}
                Some(_) if before == 0 => {}
                Some(Counting::Position) if shape.is_record || shape.holds_records => {
                    let last = counts.entry(shape.id).or_insert(before);
                    self.found.positions.extend(added.iter().zip(*last + 1..).map(|(&node, at)| (node, shape.id, at)));
                    *last += added.len() as u32;
                }
                Some(_) => {
                    let problem =
                        format!("{} writes position() or last(), which would not count the existing ones", shape.name);
                    return Err(self.mistake(shape, format!("{problem}; to append, write a column instead")));
                }
            }
        }
        Ok(())
    }

    /// Collects the totals in an added element. They must cover the existing rows too.
    fn added(&mut self, node: NodeId, shape: &'s Shape<'s>, scope: Pair) {
        let attributes =
            shape.attributes.iter().filter_map(|(name, value)| Some((self.new.attribute(node, *name)?, value)));
        for (node, value) in attributes.chain(shape.text.iter().map(|value| (node, value))).collect::<Vec<_>>() {
            self.value(node, None, value, shape, scope);
        }
        for (child, inner) in self.children(node, shape).into_iter().filter(|(_, inner)| inner.repeat.is_none()) {
            self.added(child, inner, scope);
        }
    }
}

fn has_totals(shape: &Shape<'_>) -> bool {
    let mut values = shape.attributes.iter().map(|(_, value)| value).chain(&shape.text);
    values.any(|value| matches!(value, Value::OfRows(_))) || shape.children.iter().any(has_totals)
}

/// Whether it has the template's fixed attributes.
fn has_fixed_attributes(tree: &Tree, element: NodeId, shape: &Shape<'_>) -> bool {
    let differs = |name, fixed: &str| tree.attribute(element, name).is_some_and(|own| tree.text(own) != fixed);
    let has_any = |name| tree.attribute(element, name).is_some();
    let fixed = || {
        shape
            .attributes
            .iter()
            .filter_map(|(name, value)| if let Value::Fixed(text) = value { Some((*name, text)) } else { None })
    };
    !fixed().any(|(name, text)| differs(name, text))
        && (fixed().next().is_none() || fixed().any(|(name, _)| has_any(name)))
}

fn key_of(tree: &Tree, element: NodeId, shape: &Shape<'_>) -> Vec<String> {
    let first = |nodes: Vec<NodeId>| {
        nodes.first().map(|&node| normalized(&own_text(tree, node)).into_owned()).unwrap_or_default()
    };
    shape.key.iter().map(|field| first(field.nodes(tree, element))).collect()
}

/// The text of a node, without that of its child elements and without outer white space.
pub(super) fn own_text(tree: &Tree, node: NodeId) -> String {
    if tree.kind(node) == NodeKind::Attribute {
        return tree.text(node).trim_ascii().to_owned();
    }
    let texts = tree.children(node).filter(|&child| tree.kind(child) == NodeKind::Text);
    texts.map(|child| tree.text(child)).collect::<String>().trim_ascii().to_owned()
}

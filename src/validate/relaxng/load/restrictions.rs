//! Checks the restrictions on a simplified schema (section 7 of the specification).
//!
//! Each pattern is looked at once, after its parts, however many definitions refer to it.

use hashbrown::HashSet;

use super::syntax::Site;
use crate::error::Error;
use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::names::{NameClass, NameKind};
use crate::validate::relaxng::patterns::{Kinds, Pattern, PatternId, Reach};

/// How many patterns and names the search for overlapping names may look at.
const MOST_STEPS: usize = 20_000_000;

const KIND_WORDS: [(Kinds, &str); 9] = [
    (Kinds::ELEMENT, "an element"),
    (Kinds::ATTRIBUTE, "an attribute"),
    (Kinds::LIST, "a list"),
    (Kinds::TEXT, "text"),
    (Kinds::DATA, "a value"),
    (Kinds::INTERLEAVE, "an interleave"),
    (Kinds::GROUP, "a group"),
    (Kinds::ONE_OR_MORE, "a repetition"),
    (Kinds::EMPTY, "an empty or optional pattern"),
];

/// What a pattern has in it that is wrong only in some places.
#[derive(Clone, Copy, Default)]
struct Summary {
    /// Whether a value is joined with other content, as only a list may do (7.2).
    has_joined_value: bool,
    /// Whether an attribute stands in a group or an interleave, which must then not repeat (7.1.2).
    has_grouped_attribute: bool,
    /// An attribute with a wildcard that nothing repeats yet (7.3).
    single_wildcard: Option<PatternId>,
}

struct Restrictions<'m, 'a> {
    model: &'m Model,
    sites: &'m [Site<'a>],
    summaries: Vec<Summary>,
    steps: usize,
}

pub(super) fn check(model: &Model, sites: &[Site<'_>], start: Site<'_>) -> Result<(), Error> {
    let summaries = vec![Summary::default(); model.patterns.len()];
    let mut restrictions = Restrictions { model, sites, summaries, steps: 0 };
    if let Some(found) = restrictions.other_than(model.start, Kinds::ELEMENT) {
        return Err(start.error(format!("the start must be an element or a choice of elements, but it has {found}")));
    }
    let reachable = model.reachable();
    for &id in &reachable {
        restrictions.summaries[id.index()] = restrictions.summarize(id)?;
    }
    reachable.into_iter().try_for_each(|id| restrictions.check_inside(id))
}

impl<'m> Restrictions<'m, '_> {
    fn error(&self, at: PatternId, message: impl Into<String>) -> Error {
        self.sites[at.index()].error(message)
    }

    /// The words for a kind of pattern that occurs in this one and is not `allowed`.
    fn other_than(&self, id: PatternId, allowed: Kinds) -> Option<&'static str> {
        let kinds = self.model.patterns.kinds(id);
        KIND_WORDS.iter().find(|&&(kind, _)| kinds.has(kind) && !allowed.has(kind)).map(|&(_, words)| words)
    }

    fn summarize(&mut self, id: PatternId) -> Result<Summary, Error> {
        let patterns = &self.model.patterns;
        let mut summary = Summary::default();
        for part in patterns.parts(id) {
            let of_part = self.summaries[part.index()];
            summary.has_joined_value |= of_part.has_joined_value;
            summary.has_grouped_attribute |= of_part.has_grouped_attribute;
            summary.single_wildcard = summary.single_wildcard.or(of_part.single_wildcard);
        }
        let has = |id, kinds| patterns.kinds(id).has(kinds);
        let content = Kinds::VALUES | Kinds::TEXT | Kinds::ELEMENT;
        match *patterns.get(id) {
            Pattern::Group(one, other) | Pattern::Interleave(one, other) => {
                summary.has_joined_value |= has(id, Kinds::VALUES) && has(one, content) && has(other, content);
                summary.has_grouped_attribute |= has(id, Kinds::ATTRIBUTE);
                if let Some(names) = self.overlap(id, [one, other], Kinds::ATTRIBUTE, "attribute")? {
                    return Err(self.error(id, format!("two attribute patterns of one element can both match {names}")));
                }
                if matches!(patterns.get(id), Pattern::Interleave(..)) {
                    let text = (has(one, Kinds::TEXT) && has(other, Kinds::TEXT)).then(|| "text".to_owned());
                    if let Some(shared) = self.overlap(id, [one, other], Kinds::ELEMENT, "element")?.or(text) {
                        return Err(self.error(id, format!("two parts of an interleave can both match {shared}")));
                    }
                }
            }
            Pattern::OneOrMore(_) if summary.has_grouped_attribute => {
                return Err(self.error(id, "a group or an interleave that holds an attribute cannot repeat"));
            }
            Pattern::OneOrMore(_) => {
                summary.has_joined_value |= has(id, Kinds::VALUES);
                summary.single_wildcard = None;
            }
            Pattern::Attribute { names, .. } if self.model.name_classes[names].has_wildcard() => {
                summary.single_wildcard = Some(id);
            }
            _ => {}
        }
        Ok(summary)
    }

    /// Checks what a leaf holds.
    fn check_inside(&self, leaf: PatternId) -> Result<(), Error> {
        let Some(inside) = self.model.inside(leaf) else { return Ok(()) };
        let in_list = Kinds::DATA | Kinds::EMPTY | Kinds::GROUP | Kinds::ONE_OR_MORE;
        let in_attribute = in_list | Kinds::LIST | Kinds::TEXT | Kinds::INTERLEAVE;
        let (owner, allowed) = match self.model.patterns.get(leaf) {
            Pattern::List(_) => ("a list", in_list),
            Pattern::Data { .. } => ("the exceptions of a datatype", Kinds::DATA),
            Pattern::Attribute { .. } => ("an attribute", in_attribute),
            _ => ("an element", in_attribute | Kinds::ATTRIBUTE | Kinds::ELEMENT),
        };
        if let Some(found) = self.other_than(inside, allowed) {
            return Err(self.error(leaf, format!("{owner} cannot hold {found}")));
        }
        let summary = self.summaries[inside.index()];
        if summary.has_joined_value && self.model.names_of(leaf).is_some() {
            let problem = "a datatype or a value must be all that an element or an attribute holds; use text beside \
                           elements, or a list for several values";
            return Err(self.error(leaf, problem));
        }
        match summary.single_wildcard {
            Some(attribute) => Err(self.error(attribute, "an attribute with a wildcard for its name must be repeated")),
            None => Ok(()),
        }
    }

    /// Words for names that leaves of this kind can match on both sides of a pair.
    fn overlap(
        &mut self,
        pair: PatternId,
        sides: [PatternId; 2],
        kind: Kinds,
        noun: &str,
    ) -> Result<Option<String>, Error> {
        if !sides.iter().all(|&side| self.model.patterns.kinds(side).has(kind)) {
            return Ok(None);
        }
        let [one, other] = sides.map(|side| self.name_classes(side, kind));
        let spelled: HashSet<NameKind> = one.iter().flat_map(|class| class.names()).map(NameKind::of).collect();
        let mut names = other.iter().flat_map(|class| class.names());
        if let Some(name) = names.find(|&name| spelled.contains(&NameKind::of(name))) {
            return Ok(Some(name.to_string()));
        }
        for (these, those) in [(&one, &other), (&other, &one)] {
            for wildcard in these.iter().filter(|class| class.has_wildcard()) {
                let own_kinds = wildcard.kinds();
                for class in those {
                    let kinds = class.kinds();
                    self.spend(own_kinds.len() * kinds.len(), pair)?;
                    if own_kinds.iter().chain(&kinds).any(|&name| class.contains(name) && wildcard.contains(name)) {
                        return Ok(Some(class.described(noun).collect::<Vec<_>>().join(" or ")));
                    }
                }
            }
        }
        self.spend(0, pair).map(|()| None)
    }

    fn name_classes(&mut self, top: PatternId, kind: Kinds) -> Vec<&'m NameClass> {
        let model = self.model;
        let mut classes = Vec::new();
        model.patterns.walk(
            top,
            Reach::All,
            |id| model.patterns.kinds(id).has(kind),
            |id| {
                self.steps += model.names_of(id).map_or(1, |class| class.0.len());
                classes.extend(model.names_of(id));
            },
        );
        classes
    }

    fn spend(&mut self, steps: usize, at: PatternId) -> Result<(), Error> {
        self.steps += steps;
        if self.steps > MOST_STEPS {
            return Err(self.error(at, format!("comparing the names of the schema takes more than {MOST_STEPS} steps")));
        }
        Ok(())
    }
}

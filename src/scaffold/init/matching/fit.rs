//! How well a header fits one place, and whether one of several places is the one that it means.
//!
//! A header fits where the path has each of its words. What counts then is what the path says and the header does
//! not. "Debtor name" means `Dbtr/Nm` and not `UltmtDbtr/Nm`, since it would have said "ultimate". "Name" leaves out
//! "debtor" for one place and "creditor" for another, so it means neither. No score is added up to break such a tie.

use super::Matcher;
use super::cells::Kind;
use super::header::{Header, Term};
use super::words::{Word, are_near_synonyms, implied_by, is_filler, is_identifier};
use crate::scaffold::init::outline::{NodeId, Outline};

/// What goes without saying in the headers of one table.
#[derive(Clone, Default)]
pub(in crate::scaffold::init) struct Context {
    /// The element that a row is about, and those around it.
    pub elements: Vec<NodeId>,
    /// The words of the table's name, and of the element that a row is about.
    pub words: Vec<Word>,
    /// The element of a row, where the table's name or the user has settled it.
    pub own_level: Option<NodeId>,
    /// The element that holds all that belongs to one row.
    pub row: Option<NodeId>,
}

#[derive(Clone)]
pub(in crate::scaffold::init) struct Fit {
    pub place: NodeId,
    /// Words of the elements around the place that the header leaves out. They say whose value it is.
    pub unsaid_around: Vec<Word>,
    /// Words of the place's own name that the header leaves out.
    pub unsaid: Vec<Word>,
    /// How many words were taken as implied, or as near synonyms.
    pub liberties: usize,
    /// How many optional elements on the way the header does not speak of.
    pub optional_steps: usize,
    basis: Basis,
    /// The last word of the place's name, if the header has it.
    head: Option<Word>,
    has_synonym: bool,
    terms: usize,
}

/// What the header was compared with.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Basis {
    Name,
    /// The name of the element around a plain value: "creditor" for `Cdtr/Nm`.
    Parent,
    Definition,
}

impl Matcher {
    /// The best fit of one reading at one place.
    pub(super) fn fit(
        &self,
        outline: &Outline<'_>,
        header: &Header,
        terms: &[Term],
        place: NodeId,
        context: &Context,
    ) -> Option<Fit> {
        let label = self.label(place);
        let outer: Vec<NodeId> = outline.ancestors_or_self(place).skip(1).collect();
        let comparison = Comparison { matcher: self, outline, header, terms, place, outer, context };
        let by_name = label.names.iter().enumerate().filter_map(|(position, name)| {
            let fit = comparison.with(name, Basis::Name)?;
            Some(Fit { liberties: fit.liberties + usize::from(position > 0), ..fit })
        });
        by_name.min_by_key(Fit::cost).or_else(|| {
            // A word from the middle of a definition is no match: the header must say what the opening says.
            let is_said = |word: &Word| terms.iter().any(|term| term.forms.contains(word));
            let is_plain = |word: &Word| Kind::of(word).is_some_and(|kind| header.kinds.contains(&kind));
            let is_own =
                |word: &Word| label.own_name().iter().any(|own| word.starts_with(own)) || context.words.contains(word);
            let opens = label.opening.iter().all(|word| is_said(word) || is_plain(word) || is_own(word));
            let is_telling = terms.len() > 1 || label.opening.iter().any(is_said);
            (opens && is_telling).then(|| comparison.with(&label.definition, Basis::Definition)).flatten()
        })
    }
}

struct Comparison<'a, 's> {
    matcher: &'a Matcher,
    outline: &'a Outline<'s>,
    header: &'a Header,
    terms: &'a [Term],
    place: NodeId,
    /// The elements around the place, from the inside.
    outer: Vec<NodeId>,
    context: &'a Context,
}

impl Comparison<'_, '_> {
    /// Compares the header with the path, taking `name` for its last step.
    fn with(&self, name: &[Word], basis: Basis) -> Option<Fit> {
        let mut said: Vec<Word> = self.terms.iter().flat_map(|term| &term.forms).copied().collect();
        let (mut is_in_name, mut has_synonym, mut liberties) = (false, false, 0);
        // The header speaks of the elements up to this one, so it must account for them even if they are context.
        let (mut outermost, mut is_head_outside) = (None, false);
        for (position, term) in self.terms.iter().enumerate() {
            if term.is_among(name) {
                is_in_name = true;
                continue;
            }
            let is_head = position + 1 == self.terms.len() && Kind::of(term.word).is_some();
            let step = self.outer.iter().position(|&id| self.is_named_by(id, term));
            // A bare "code" or "total" is too vague to stand for another word.
            let may_differ = basis == Basis::Name && (self.terms.len() > 1 || matches!(term.word, "id" | "number"));
            let synonym = name.iter().rfind(|word| may_differ && are_near_synonyms(term.word, word));
            match (synonym, step) {
                (Some(synonym), _) if is_head || step.is_none() => {
                    said.push(synonym);
                    (is_in_name, has_synonym, liberties) = (true, true, liberties + 1);
                }
                (_, Some(step)) if !(is_head && term.is_redundant) => {
                    outermost = outermost.max(Some(step));
                    is_head_outside |= is_head;
                }
                _ if term.is_redundant || !is_head && term.is_among(&self.context.words) => liberties += 1,
                _ => return None,
            }
        }
        let basis = match is_in_name {
            true if !is_head_outside => basis,
            false if basis == Basis::Name && self.is_value_of_named_parent(name) => Basis::Parent,
            _ => return None,
        };

        let hints = self.terms.iter().map(|term| &term.word).chain(&self.context.words);
        let implied: Vec<Word> = hints.flat_map(|word| implied_by(word)).copied().collect();
        let mut is_left_out = |word: Word, known: &[Word]| {
            let is_new = !said.contains(&word) && !known.contains(&word);
            liberties += usize::from(is_new && implied.contains(&word));
            is_new && !implied.contains(&word)
        };
        let (mut unsaid_around, mut optional_steps) = (Vec::new(), 0);
        for (step, &id) in self.outer.iter().enumerate() {
            let is_context = self.context.elements.contains(&id);
            if is_context && Some(step) > outermost {
                continue;
            }
            // `InvoiceLine` in `Invoice` adds only "line".
            let above = self.outer.get(step + 1).map_or(&[][..], |&above| self.matcher.label(above).own_name());
            let known = if is_context { above } else { &self.context.words };
            let name = self.name_in_use(id).iter().filter(|word| !is_filler(word));
            let left_out: Vec<Word> = name.copied().filter(|word| is_left_out(word, known)).collect();
            optional_steps += usize::from(!left_out.is_empty() && self.outline[id].is_optional);
            unsaid_around.extend(left_out);
        }
        let parent = self.outer.first().map_or(&[][..], |&parent| self.matcher.label(parent).own_name());
        let known = [parent, &self.context.words].concat();
        let mut unsaid: Vec<Word> = name.iter().copied().filter(|word| is_left_out(word, &known)).collect();
        for words in [&mut unsaid_around, &mut unsaid] {
            words.sort_unstable();
            words.dedup();
        }
        // "Customer" is no `CustomerID` if its cells are names.
        let kinds: Option<Vec<Kind>> = unsaid.iter().map(|word| Kind::of(word)).collect();
        let cells = &self.header.kinds;
        if !cells.is_empty() && kinds.is_some_and(|kinds| !kinds.iter().all(|kind| cells.contains(kind))) {
            return None;
        }
        let head = name.last().copied().filter(|word| said.contains(word));
        let (place, terms) = (self.place, self.terms.len());
        Some(Fit { place, unsaid_around, unsaid, liberties, optional_steps, basis, head, has_synonym, terms })
    }

    fn is_named_by(&self, id: NodeId, term: &Term) -> bool {
        self.matcher.label(id).names.iter().any(|name| term.is_among(name))
    }

    /// Of the names of an element, the first that the header or the table has a word of, or else its own.
    fn name_in_use(&self, id: NodeId) -> &[Word] {
        let label = self.matcher.label(id);
        let is_used = |name: &&Vec<Word>| {
            self.terms.iter().any(|term| term.is_among(name)) || name.iter().any(|own| self.context.words.contains(own))
        };
        label.names.iter().find(is_used).map_or(label.own_name(), Vec::as_slice)
    }

    fn is_value_of_named_parent(&self, name: &[Word]) -> bool {
        let is_named = |id: NodeId| self.terms.iter().any(|term| self.is_named_by(id, term));
        let is_wrapper =
            |id: NodeId| self.matcher.label(id).own_name().iter().all(|word| is_filler(word) || name.contains(word));
        let parent = self.outer.iter().copied().find(|&id| is_named(id) || !is_wrapper(id));
        name.iter().all(|word| Kind::of(word).is_some())
            && parent.is_some_and(|parent| is_named(parent) && !self.outline[parent].takes_text())
    }
}

impl Fit {
    /// Orders a list of places for the user. It decides nothing.
    pub(in crate::scaffold::init) fn cost(&self) -> (usize, usize) {
        let unsaid = if self.basis == Basis::Definition { 2 } else { self.unsaid.len() };
        (self.unsaid_around.len() + unsaid + self.optional_steps + usize::from(self.has_synonym), self.liberties)
    }

    /// Whether the header has a word of the place's own name, and not just of its parent or its definition.
    pub(in crate::scaffold::init) fn is_by_name(&self) -> bool {
        self.basis == Basis::Name
    }

    /// The fit that beats every other, if there is one and it is close enough to trust.
    pub(in crate::scaffold::init) fn meant<'a>(
        fits: &'a [Self],
        outline: &Outline<'_>,
        header: &Header,
        context: &Context,
    ) -> Option<&'a Self> {
        let beats_all =
            |fit: &&Self| fits.iter().all(|other| other.place == fit.place || fit.beats(other, outline, context));
        fits.iter().find(beats_all).filter(|fit| fit.is_close(outline, header, fits.len() == 1))
    }

    /// Whether a header that meant `other` would have had to say more.
    fn beats(&self, other: &Self, outline: &Outline<'_>, context: &Context) -> bool {
        let is_within = |own: &[Word], others: &[Word]| own.iter().all(|word| others.contains(word));
        if !is_within(&self.unsaid_around, &other.unsaid_around) {
            return false;
        }
        if (self.basis == Basis::Definition) != (other.basis == Basis::Definition) {
            return other.basis == Basis::Definition;
        }
        if self.unsaid_around.len() < other.unsaid_around.len() {
            // A bare "description" in a table of lines may be the item's as well as the order's.
            let is_in_row = |fit: &Self| context.row.is_none_or(|row| outline.contains(row, fit.place));
            return self.terms > 1 || is_in_row(self) || !is_in_row(other);
        }
        let is_own = |fit: &Self| context.own_level == Some(outline.group_of(fit.place));
        if !is_within(&self.unsaid, &other.unsaid) || is_own(other) && !is_own(self) {
            return self.basis == Basis::Name && other.basis == Basis::Parent && self.unsaid.is_empty();
        }
        let is_nearer = outline[self.place].depth <= outline[other.place].depth;
        self.unsaid.len() < other.unsaid.len()
            || is_own(self) && !is_own(other) && self.liberties <= other.liberties
            || self.liberties < other.liberties
                && is_nearer
                && outline.group_of(self.place) == outline.group_of(other.place)
    }

    /// The only place with a word of the header may still be a place for something else.
    fn is_close(&self, outline: &Outline<'_>, header: &Header, is_alone: bool) -> bool {
        let is_plain = |word: &Word| Kind::of(word).is_some_and(|kind| header.kinds.contains(&kind));
        // "Collection date" is the required `ReqdColltnDt`, but "customer id" is no `CustomerTaxID`.
        let is_short_for_it = self.head.is_some_and(|head| !is_identifier(head))
            && !self.has_synonym
            && !outline[self.place].is_optional
            && (self.terms > 1 || is_alone && !header.is_generic());
        let is_name_close = match self.basis {
            Basis::Definition => is_alone || !header.is_generic(),
            Basis::Name | Basis::Parent => self.unsaid.iter().all(is_plain) || is_short_for_it,
        };
        let is_owner_close = self.unsaid_around.is_empty()
            || !self.has_synonym
                && self.basis != Basis::Parent
                && (is_alone || !header.is_generic())
                && self.optional_steps <= if self.terms > 1 { 2 } else { 0 };
        is_name_close && is_owner_close
    }
}

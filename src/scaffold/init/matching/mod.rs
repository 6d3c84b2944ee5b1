//! Finds the places in a schema that the header of a column, or the name of a table, fits.
//!
//! Names are compared word by word, through abbreviations and the schema's documentation. Nothing is placed here.

mod cells;
mod fit;
mod header;
mod labels;
mod words;

use hashbrown::{HashMap, HashSet};

use super::outline::{Node, NodeId, Outline, ROOT};
use super::paths::Paths;
use crate::scaffold::tables::InputTable;
pub(super) use fit::{Context, Fit};
pub(super) use header::Header;
use header::Term;
pub(super) use labels::first_sentence;
use labels::{Label, Labels};
pub(super) use words::{Word, words};
use words::{are_near_synonyms, is_filler, is_generic};

/// So many nodes of a schema are searched, the nearest first.
const SEARCHED_NODES: usize = 40_000;

pub(super) struct Matcher {
    labels: Labels,
    /// For each node that is searched, the position of its label.
    label_of: Vec<usize>,
    pub table_names: Vec<Header>,
    /// For each table, the header of each column.
    pub headers: Vec<Vec<Header>>,
}

/// An element that has the name of a table.
#[derive(Clone, Copy)]
pub(super) struct Namesake {
    pub element: NodeId,
    /// `Order` is exactly what `orders` holds. `PmtInf` is only about `payments`.
    pub is_exact: bool,
}

impl Matcher {
    /// Unfolds the outline, furthest where the tables have a word for it.
    pub(super) fn new(outline: &mut Outline<'_>, paths: &Paths<'_>, tables: &[InputTable]) -> Self {
        let mut labels = Labels::default();
        for member in paths.declared() {
            labels.add(member);
        }
        let table_names: Vec<_> = tables.iter().map(|table| Header::of_table(&table.name, &labels)).collect();
        let headers_of = |table: &InputTable| {
            let header = |column| Header::of_column(table.header(column), table.cells(column), &labels);
            (0..table.columns.len()).map(header).collect()
        };
        let headers: Vec<Vec<Header>> = tables.iter().map(headers_of).collect();

        let mentioned: HashSet<Word> = headers.iter().flatten().chain(&table_names).flat_map(Header::forms).collect();
        let mut known = HashMap::new();
        outline.explore(SEARCHED_NODES, |node: &Node<'_>| {
            let position = labels.add(node);
            *known.entry(position).or_insert_with(|| {
                labels.all[position].names.iter().any(|name| {
                    name.iter().all(|word| mentioned.contains(word))
                        || name.iter().any(|word| mentioned.contains(word) && !is_generic(word))
                })
            })
        });
        let label_of = outline.ids().map(|id| labels.add(&outline[id])).collect();
        Self { labels, label_of, table_names, headers }
    }

    fn label(&self, id: NodeId) -> &Label {
        &self.labels.all[self.label_of[id]]
    }

    pub(super) fn name_of(&self, id: NodeId) -> &[Word] {
        self.label(id).own_name()
    }

    /// The words of the schema that the name of a table may mean.
    pub(super) fn table_words(&self, table: usize) -> Vec<Word> {
        self.table_names[table].forms().collect()
    }

    /// Whether the path to a place has one of these words.
    pub(super) fn path_has(&self, outline: &Outline<'_>, place: NodeId, words: &[Word]) -> bool {
        let mut names = outline.ancestors_or_self(place).flat_map(|id| &self.label(id).names);
        names.any(|name| name.iter().any(|word| words.contains(word)))
    }

    /// The values that a header fits.
    pub(super) fn fits(&self, outline: &Outline<'_>, header: &Header, context: &Context) -> Vec<Fit> {
        self.fits_among(outline, header, context, |node| node.takes_text())
    }

    /// The values that a header would fit but for a typing error or one word.
    pub(super) fn near_fits(&self, outline: &Outline<'_>, header: &Header, context: &Context) -> Vec<Fit> {
        self.fits(outline, &header.approximate(&self.labels), context)
    }

    /// The elements that have the name of a table, but for those that are a special case of another.
    pub(super) fn namesakes(&self, outline: &Outline<'_>, table: usize) -> Vec<Namesake> {
        let name = &self.table_names[table];
        if name.words().into_iter().all(is_filler) {
            return Vec::new();
        }
        let context = Context { words: self.name_of(ROOT).to_vec(), ..Context::default() };
        let is_element = |node: &Node<'_>| node.usage.is_some() && (node.value.is_none() || node.occurs.repeats());
        let mut fits = self.fits_among(outline, name, &context, is_element);
        fits.retain(|fit| {
            let mut unsaid = self.name_of(fit.place).iter().filter(|word| !name.forms().any(|own| own == **word));
            let is_documented =
                fit.unsaid.is_empty() && !self.name_of(fit.place).iter().any(|own| name.words().contains(own));
            fit.is_by_name() && (is_documented || unsaid.all(|word| is_filler(word) || context.words.contains(word)))
        });
        // `Payments` only wraps `Payment`.
        let is_list_of = |fit: &Fit, item: &Fit| {
            outline[item.place].parent == Some(fit.place) && outline[item.place].occurs.repeats()
        };
        let items: Vec<&Fit> = fits.iter().filter(|fit| !fits.iter().any(|item| is_list_of(fit, item))).collect();
        let is_special_case = |fit: &Fit, of: &Fit| {
            of.unsaid_around.len() < fit.unsaid_around.len()
                && of.unsaid_around.iter().all(|word| fit.unsaid_around.contains(word))
        };
        let namesake = |fit: &&Fit| Namesake { element: fit.place, is_exact: fit.unsaid.is_empty() };
        items.iter().filter(|fit| !items.iter().any(|other| is_special_case(fit, other))).map(namesake).collect()
    }

    fn fits_among(
        &self,
        outline: &Outline<'_>,
        header: &Header,
        context: &Context,
        is_candidate: impl Fn(&Node<'_>) -> bool,
    ) -> Vec<Fit> {
        let mut fits = Vec::new();
        for terms in &header.readings {
            let places = self.with_all_terms(outline, terms, context).into_iter();
            let places = places.filter(|&place| is_candidate(&outline[place]));
            fits.extend(places.filter_map(|place| self.fit(outline, header, terms, place, context)));
        }
        fits.sort_by_key(|fit| (fit.place, fit.cost()));
        fits.dedup_by_key(|fit| fit.place);
        fits
    }

    /// The nodes whose path may have every term. This only spares most nodes the full comparison.
    fn with_all_terms(&self, outline: &Outline<'_>, terms: &[Term], context: &Context) -> Vec<NodeId> {
        let bits =
            |test: &dyn Fn(&Term) -> bool| terms.iter().fold(0_u32, |bits, term| bits << 1 | u32::from(test(term)));
        let in_names = |label: &Label| bits(&|term| label.names.iter().any(|name| term.is_among(name)));
        let at_the_end = |label: &Label| {
            let has_synonym = |term: &Term| label.names.iter().flatten().any(|word| are_near_synonyms(term.word, word));
            bits(&|term| term.is_among(&label.definition) || has_synonym(term))
        };
        let of_labels: Vec<_> = self.labels.all.iter().map(|label| (in_names(label), at_the_end(label))).collect();
        let (all, given) = (bits(&|_| true), bits(&|term| term.is_redundant || term.is_among(&context.words)));
        let (mut on_path, mut found) = (Vec::with_capacity(self.label_of.len()), Vec::new());
        for (id, &label) in self.label_of.iter().enumerate() {
            let (in_names, at_the_end) = of_labels[label];
            on_path.push(outline[id].parent.map_or(0, |parent| on_path[parent]) | in_names);
            if on_path[id] | at_the_end != 0 && on_path[id] | at_the_end | given == all {
                found.push(id);
            }
        }
        found
    }
}

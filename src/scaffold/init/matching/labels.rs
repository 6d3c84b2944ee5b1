//! The words by which each element and attribute of a schema is known: its name, and what its documentation says.

use hashbrown::{HashMap, HashSet};

use super::words::{Word, tokens, words};
use crate::model::Name;
use crate::scaffold::init::outline::Node;
use crate::validate::xsd::Documentation;

/// This many characters of the documentation are read, and quoted in the template.
const LONGEST_SENTENCE: usize = 100;
/// Documentation of up to this many words is a name.
const LONGEST_NAME: usize = 4;
const ARTICLES: [&str; 3] = ["a", "an", "the"];
/// These end the opening phrase of a definition, as does a second article.
const LINKS: [&str; 12] = ["of", "for", "on", "in", "at", "by", "to", "that", "which", "when", "where", "with"];

pub(super) struct Label {
    /// The folded name, as in the outline.
    pub key: &'static str,
    /// Its own name, and then those from the documentation.
    pub names: Vec<Vec<Word>>,
    /// The first sentence of the documentation.
    pub definition: Vec<Word>,
    /// The start of that sentence, which says what the thing is: "date" in "The date on which it is due".
    pub opening: Vec<Word>,
}

/// The labels of all declarations, each made once.
#[derive(Default)]
pub(super) struct Labels {
    pub all: Vec<Label>,
    positions: HashMap<(Name, Option<*const Documentation>), usize>,
    /// The words of all labels.
    pub words: HashSet<Word>,
    /// The parts of all names, as the schema spells them.
    pub tokens: HashSet<String>,
}

impl Labels {
    /// The position of the node's label in `all`.
    pub(super) fn add(&mut self, node: &Node<'_>) -> usize {
        *self.positions.entry((node.name, node.documentation.map(std::ptr::from_ref))).or_insert_with(|| {
            let label = Label::of(node);
            self.words.extend(label.names.iter().flatten().chain(&label.definition));
            self.tokens.extend(tokens(node.name.local().as_str()));
            self.all.push(label);
            self.all.len() - 1
        })
    }
}

impl Label {
    fn of(node: &Node<'_>) -> Self {
        let names = vec![words(node.name.local().as_str())];
        let mut label = Self { key: node.key, names, definition: Vec::new(), opening: Vec::new() };
        let Some(documentation) = node.documentation else { return label };
        let before_remark = |text: &str| text.split(['(', ',', ';']).next().unwrap_or("").to_owned();
        label.names.extend(documentation.names.iter().map(|name| words(&before_remark(name))));

        let sentence = first_sentence(&documentation.definition);
        // A lead such as "OPTIONAL:" is no part of the definition.
        let sentence =
            sentence.split_once(": ").filter(|(lead, _)| !lead.contains(' ')).map_or(&*sentence, |own| own.1);
        label.definition = words(sentence).into_iter().filter(|word| !ARTICLES.contains(word)).collect();
        let opening = tokens(&before_remark(sentence)).into_iter().skip_while(|word| ARTICLES.contains(&word.as_str()));
        let opening = opening.take_while(|word| !ARTICLES.contains(&word.as_str()) && !LINKS.contains(&word.as_str()));
        label.opening = words(&opening.collect::<Vec<_>>().join(" "));
        if tokens(sentence).len() <= LONGEST_NAME {
            label.names.push(label.definition.clone());
        }
        label.names.retain(|name| !name.is_empty());
        label
    }

    pub(super) fn own_name(&self) -> &[Word] {
        self.names.first().map_or(&[], Vec::as_slice)
    }
}

pub(in crate::scaffold::init) fn first_sentence(documentation: &str) -> String {
    let mut sentence = String::new();
    for word in documentation.split_whitespace() {
        if sentence.chars().count() + word.chars().count() > LONGEST_SENTENCE {
            return sentence + "…";
        }
        sentence += word;
        // A short word with a full stop is more likely an abbreviation than the end of the sentence.
        if word.ends_with('.') && word.len() > 4 {
            break;
        }
        sentence.push(' ');
    }
    sentence.trim_end().to_owned()
}

//! Decides which Schematron files are for a document, by the namespaces of its elements and attributes.
//!
//! That is settled before the document is validated, so the answer is the same however it is cut into chunks.

use std::path::{Path, PathBuf};

use super::Rules;
use crate::input::xml::XmlFile;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::message::{Message, message};
use crate::model::wording::{counted, listed};
use crate::model::{Name, NodeKind, OutOfReach, ValidationResults};
use crate::validate::schematron::{CompiledValidator, SchematronValidator, Vocabulary};
use crate::validate::{PartialAggregates, RecordValidator, RuleViolation, Subject, Validator};
use crate::xpath::Now;

/// What validators know of a document before they see its trees.
#[derive(Debug, Clone, Default)]
pub(crate) struct DocumentFacts {
    /// The file that it is read from or written to.
    pub path: PathBuf,
    /// The positions of the Schematron files that are not for it.
    foreign: Vec<usize>,
}

/// Takes the names of a document, until each Schematron file has met one of its own.
pub(crate) struct NameSearch<'r> {
    foreign: Vec<(usize, &'r Vocabulary)>,
}

impl NameSearch<'_> {
    pub(crate) fn see(&mut self, kind: NodeKind, name: Name) {
        self.foreign.retain(|(_, vocabulary)| !vocabulary.has(kind, name));
    }

    /// Reads no further than it must, which for a file of the expected kind is the root's start tag.
    pub(crate) fn read(&mut self, file: &XmlFile) {
        // A file that cannot be read to its end may have any name. Validating it reports the fault.
        if !self.foreign.is_empty() && file.parse(self).is_err() {
            self.foreign.clear();
        }
    }

    pub(crate) fn finish(self, path: &Path) -> DocumentFacts {
        DocumentFacts { path: path.to_owned(), foreign: self.foreign.iter().map(|&(position, _)| position).collect() }
    }
}

impl Handler for NameSearch<'_> {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        self.see(NodeKind::Element, tag.name);
        for &(name, _) in tag.attributes {
            self.see(NodeKind::Attribute, name);
        }
        if self.foreign.is_empty() { Err(Stop::Halted) } else { Ok(()) }
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        Ok(())
    }
}

impl Rules {
    /// The `.sch` files, and then the compiled ones.
    fn vocabularies(&self) -> impl Iterator<Item = (&Path, &Vocabulary)> {
        let of_sources = self.schematrons.iter().map(|schema| (schema.path(), &schema.vocabulary));
        of_sources.chain(self.compiled.iter().map(|schema| (schema.path(), schema.vocabulary())))
    }

    pub(crate) fn name_search(&self) -> NameSearch<'_> {
        let all = self.vocabularies().map(|(_, vocabulary)| vocabulary).enumerate();
        NameSearch { foreign: all.filter(|(_, vocabulary)| !vocabulary.is_for_any_document()).collect() }
    }

    /// The Schematron files that are not for the document.
    pub(crate) fn not_for<'a>(&'a self, facts: &'a DocumentFacts) -> impl Iterator<Item = &'a Path> {
        let all = self.vocabularies().enumerate();
        all.filter(|(position, _)| facts.foreign.contains(position)).map(|(_, (path, _))| path)
    }

    /// Whether a stylesheet runs on the document, which needs all of it at once.
    pub(crate) fn need_whole(&self, facts: &DocumentFacts) -> bool {
        (0..self.compiled.len()).any(|index| !facts.foreign.contains(&(self.schematrons.len() + index)))
    }

    /// Whether there are files of rules, and none of them is for the document. YAML rules are for any.
    pub(crate) fn are_all_foreign(&self, facts: &DocumentFacts) -> bool {
        let files = self.vocabularies().count() - self.embedded;
        self.rules.is_empty() && files > 0 && facts.foreign.len() == files
    }

    /// Says why no rules are for a document with this root element.
    pub(crate) fn why_foreign(&self, root: Name) -> Message {
        let shown =
            |namespace: &str| if namespace.is_empty() { "no namespace".to_owned() } else { namespace.to_owned() };
        let files = self.vocabularies().filter(|(_, vocabulary)| !vocabulary.is_for_any_document()).map(
            |(path, vocabulary)| {
                let others = match vocabulary.namespaces().len() {
                    1 => String::new(),
                    all => format!(" and {}", counted(all - 1, "other namespace")),
                };
                format!("{} is for {}{others}", path.display(), shown(vocabulary.namespaces()[0].as_str()))
            },
        );
        message!(
            "none of the rules is for this document: its root element {} is in {}, and {}",
            root,
            Message::authored(shown(root.namespace().as_str())),
            Message::authored(listed(files))
        )
    }

    /// A validator for each Schematron file. The assertions of `.sch` files are numbered after the YAML rules.
    pub(in crate::validate) fn schematron_validators(&self, now: Now) -> Vec<Box<dyn Validator<'_> + '_>> {
        let mut all: Vec<Box<dyn Validator<'_> + '_>> = Vec::new();
        let mut first_rule = self.rules.len();
        for schema in &self.schematrons {
            let validator = SchematronValidator::new(std::slice::from_ref(schema), first_rule, now);
            all.push(Box::new(IfApplicable { validator, position: all.len(), applies: true }));
            first_rule += schema.numbers();
        }
        for schema in &self.compiled {
            let validator = CompiledValidator::new(schema, now);
            all.push(Box::new(IfApplicable { validator, position: all.len(), applies: true }));
        }
        all
    }
}

/// The validator of one Schematron file, which stays silent on the documents that the file is not for.
struct IfApplicable<V> {
    validator: V,
    position: usize,
    applies: bool,
}

impl<'p, V: Validator<'p>> Validator<'p> for IfApplicable<V> {
    fn begin_document(&mut self, facts: &DocumentFacts) {
        self.applies = !facts.foreign.contains(&self.position);
        self.validator.begin_document(facts);
    }

    fn records<'t>(&'t mut self, subject: Subject<'t, 'p>) -> Option<Box<dyn RecordValidator<'t> + 't>> {
        if self.applies { self.validator.records(subject) } else { None }
    }

    fn envelope(
        &mut self,
        subject: Subject<'_, 'p>,
        partials: &PartialAggregates,
        keys: &mut ValidationResults,
    ) -> Result<Vec<RuleViolation>, OutOfReach> {
        if self.applies { self.validator.envelope(subject, partials, keys) } else { Ok(Vec::new()) }
    }
}

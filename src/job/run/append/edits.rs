//! Makes the edits that turn the existing file into the merged document. New elements are laid out like the existing
//! ones.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Draft;
use super::existing::Existing;
use super::merged::{Merged, Source};
use super::places::Anchor;
use crate::engine::view::View;
use crate::error::Error;
use crate::generate::{Builder, RecordPosition};
use crate::input::xml::{AddedXml, Edit};
use crate::job::run::Run;
use crate::model::{Layout, NodeId, NodeKind, Origin, Step, Tree, Visit, write_node, write_with_placeholders};

/// What is to be written.
pub(super) struct Outcome<'a> {
    pub draft: &'a Draft<'a>,
    pub merged: &'a Merged,
    /// The merged document, with what the rules restated.
    pub view: &'a View<'a>,
    /// The nodes of the merged document whose text is new.
    pub restated: &'a BTreeMap<NodeId, String>,
}

pub(super) fn edits(run: Run<'_>, existing: &Existing<'_>, outcome: &Outcome<'_>) -> Result<Vec<Edit>, Error> {
    let Outcome { draft: draft @ Draft { pairing, .. }, merged, view, restated } = *outcome;
    let old = existing.tree();
    let tree = view.tree();
    let reaches_into_records = pairing.matched.values().any(|&counterpart| old.record(counterpart).is_some());
    let reread = reaches_into_records.then(|| existing.with_all_extents()).transpose()?;
    let envelope = reread.as_ref().unwrap_or(&existing.envelope);
    let extent = |element| {
        let of_record = || old.record(element).and_then(|record| existing.envelope.record_extent(record));
        envelope
            .extent(element)
            .or_else(of_record)
            .ok_or_else(|| existing.cannot_append(element, "it changed while it was read"))
    };
    let is_top = |&node: &NodeId| {
        let is_new = |node| matches!(merged.source(view.original(node)), Source::New(_));
        is_new(node) && tree.parent(node).is_some_and(|parent| !is_new(parent))
    };
    let shown: HashMap<NodeId, NodeId> = (tree.subtree(NodeId::DOCUMENT).filter(is_top))
        .filter_map(|node| Some((merged.counterpart(view.original(node))?, node)))
        .collect();

    // Edits at one offset are made in this order.
    let mut edits = Vec::new();
    for (&element, attributes) in &pairing.attributes {
        let mut xml = String::new();
        for new in attributes.iter() {
            write_node(tree, shown[new], Layout::Flat, &mut xml);
        }
        edits.push(Edit::Attributes { element: extent(element)?, xml });
    }
    for (&node, text) in restated {
        let Source::Old(node) = merged.source(node) else { continue };
        let name = old.name(node);
        let text = text.clone();
        edits.push(match old.parent(node) {
            Some(owner) if old.kind(node) == NodeKind::Attribute => {
                Edit::Attribute { element: extent(owner)?, name, text }
            }
            _ => Edit::Text { element: extent(node)?, name, text },
        });
    }
    let style = Style::of(existing, run.plan.indent)?;
    let mut laid_out = Tree::default();
    let mut builder = Builder::new(run.generator);
    let mut built = Tree::default();
    let mut record_laid_out = Tree::default();
    // Records with attachments wait on disk, since there may be any number of them.
    let path = if run.plan.limit.is_some() { Path::new("-") } else { &existing.file.path };
    let spool = run.generator.attaches_files().then(|| run.session.staging.scratch(path).map(Arc::new)).transpose()?;
    let mut stored = Ok(());
    let mut write_record = |record: u32, lead: &str, xml: &mut String, whole: &mut AddedXml| {
        built.clear();
        builder.reset();
        let node = builder.record(&mut built, RecordPosition::of(record, &draft.record_positions));
        style.lay_out(&built, node, lead, &mut record_laid_out);
        xml.push_str(lead);
        write_node(&record_laid_out, NodeId::DOCUMENT, Layout::Flat, xml);
        if let (Some(spool), Ok(())) = (&spool, &stored) {
            stored = whole.store(&style.with_line_ends(std::mem::take(xml)), spool);
        }
    };
    for (&anchor, added) in &pairing.additions {
        let parent = anchor.parent(old);
        let is_in_text = added
            .iter()
            .filter_map(|&new| draft.tree.parent(new))
            .any(|counterpart| draft.tree.keeps_text(counterpart));
        let lead = if is_in_text { String::new() } else { style.lead_in(old, parent) };
        let mut xml = String::new();
        let mut whole = AddedXml::default();
        for new in added {
            if let Some(record) = draft.tree.record(*new)
                && existing.digest.is_some()
            {
                write_record(record, &lead, &mut xml, &mut whole);
                continue;
            }
            xml.push_str(&lead);
            let mut leads = style.lay_out(tree, shown[new], &lead, &mut laid_out).into_iter();
            write_with_placeholders(&laid_out, NodeId::DOCUMENT, Layout::Flat, &mut xml, &mut |placeholder, xml| {
                let lead = leads.next().unwrap_or_default();
                let records =
                    laid_out.placeholder_records(placeholder).filter_map(|record| merged.owners[record as usize]);
                for record in records {
                    write_record(record, &lead, xml, &mut whole);
                }
            });
        }
        if old.children(parent).next().is_none() {
            xml.push_str(lead.strip_suffix(&style.step).unwrap_or_default());
        }
        whole.last = style.with_line_ends(xml);
        edits.push(match anchor {
            Anchor::First(_) => Edit::Prepend { element: extent(parent)?, name: old.name(parent), xml: whole },
            Anchor::After(sibling) => Edit::Insert { offset: extent(sibling)?.end, xml: whole },
        });
    }
    stored.map(|()| edits).map_err(Error::writing(&existing.file.path))
}

struct Style {
    /// The indent of one level.
    step: String,
    breaks_lines: bool,
    has_returns: bool,
}

impl Style {
    /// Detects the style of the file. An empty root element shows no style, so `indents` decides there.
    fn of(existing: &Existing<'_>, indents: bool) -> Result<Self, Error> {
        let tree = existing.tree();
        let root = existing.root;
        let is_empty = tree.child_elements(root).next().is_none();
        let lead = first_lead(tree, root).or((is_empty && indents).then_some("\n  "));
        Ok(Self {
            step: lead.map_or("", |lead| &lead[1..]).to_owned(),
            breaks_lines: lead.is_some(),
            has_returns: existing.file.ends_lines_with_returns().map_err(Error::reading(&existing.file.path))?,
        })
    }

    fn with_line_ends(&self, xml: String) -> String {
        if self.has_returns { xml.replace('\n', "\r\n") } else { xml }
    }

    /// What comes before each new child of an existing element.
    fn lead_in(&self, tree: &Tree, parent: NodeId) -> String {
        match first_lead(tree, parent) {
            _ if tree.has_words(parent) || tree.preserves_space(parent) => String::new(),
            Some(lead) => lead.to_owned(),
            None if !self.breaks_lines || tree.child_elements(parent).next().is_some() => String::new(),
            None => format!("\n{}", self.step.repeat(tree.ancestors(parent).count())),
        }
    }

    /// Copies a new element into `copy`, with white space between its children. `lead` is the white space before the
    /// element. Returns, for each placeholder in it, the white space to put before each of its records.
    fn lay_out(&self, tree: &Tree, top: NodeId, lead: &str, copy: &mut Tree) -> Vec<String> {
        copy.clear();
        // `open` has, for each open element, how much of `space` comes before its end tag. That is 0 where white space
        // would be text.
        let mut space = lead.to_owned();
        let mut open = Vec::<usize>::new();
        let is_plain = |node| matches!(tree.kind(node), NodeKind::Element | NodeKind::Placeholder);
        let mut leads = Vec::new();
        tree.walk(top, |step| {
            match step {
                Step::Enter(node) if is_plain(node) => {
                    let own = match open.last() {
                        Some(0) => 0,
                        Some(outer) => outer + self.step.len(),
                        None => lead.len(),
                    };
                    if own > space.len() {
                        space.push_str(&self.step);
                    }
                    if tree.kind(node) == NodeKind::Placeholder {
                        leads.push(space[..own].to_owned());
                    } else {
                        copy.add_text(if node == top { "" } else { &space[..own] }, Origin::UNKNOWN);
                        let nests = tree.children(node).next().is_some() && tree.children(node).all(is_plain);
                        open.push(if nests && !tree.keeps_text(node) { own } else { 0 });
                    }
                    copy.copy_node(tree, node);
                }
                Step::Enter(node) => copy.copy_node(tree, node),
                Step::Leave(_) => {
                    copy.add_text(&space[..open.pop().unwrap_or_default()], Origin::UNKNOWN);
                    copy.close();
                }
            }
            Visit::Inside
        });
        leads
    }
}

/// The line break and the indent before an element's first child element.
fn first_lead(tree: &Tree, parent: NodeId) -> Option<&str> {
    let first = tree.child_elements(parent).next()?;
    let space = tree.children(parent).take_while(|&child| child != first).last()?;
    let text = Some(space).filter(|&space| tree.kind(space) == NodeKind::Text && tree.is_white_space(space));
    text.map(|space| tree.text(space)).and_then(|text| Some(&text[text.rfind('\n')?..]))
}

//! Gives the paths in a file that was read in chunks the positions that they would have if it had been read whole.
//!
//! A chunk cannot know that an element will get a later sibling of its name, which turns `R` into `R[1]`. Keys are
//! stored without the positions in their paths, so the file is read again for the few keys that fail. The same reading
//! finds the value of an element that proved unexpected only after its tree was gone.

use std::ops::Range;

use hashbrown::HashMap;

use super::findings::offset;
use crate::engine::keys::KeyFinding;
use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, clipped, simple_value};
use crate::input::xml::{self, Anywhere, Chunk, Nodes, XmlFile, start_of};
use crate::libxml::Stop;
use crate::model::{Name, NodeId, NodeKind, Numbering, Paths, Symbol};

/// Finds the first of several children with one name, in elements that span chunks.
#[derive(Default)]
pub(super) struct FirstSiblings {
    /// The children seen so far in each open stub, by namespace and local name.
    open: HashMap<u32, HashMap<(Symbol, Symbol), Seen>>,
    /// For each depth and name, the sorted ranges from the start of a first sibling to the start of the second.
    spans: HashMap<(usize, &'static str), Vec<Range<u64>>>,
}

#[derive(Clone, Copy)]
enum Seen {
    Once { name: Name, start: u64 },
    Twice,
}

impl FirstSiblings {
    /// Takes the chunks in the order of the file.
    pub(super) fn observe(&mut self, chunk: &Chunk) {
        let tree = &chunk.tree;
        for (stub, number) in tree.under_stubs(NodeId::DOCUMENT).filter_map(|node| Some((node, tree.stub(node)?))) {
            let seen = self.open.entry(number).or_default();
            let mut repeated = None;
            for child in tree.child_elements(stub) {
                let name = tree.name(child);
                if repeated == Some(name) {
                    continue;
                }
                let start = start_of(tree, child);
                let known = seen.entry((name.namespace(), name.local())).or_insert(Seen::Once { name, start });
                match *known {
                    // An element that spans chunks is in each of them.
                    Seen::Once { start: first, .. } if first == start => continue,
                    Seen::Once { name, start: first } => {
                        let depth = tree.ancestors(child).count();
                        self.spans.entry((depth, name.qualified())).or_default().push(first..start);
                    }
                    Seen::Twice => {}
                }
                (*known, repeated) = (Seen::Twice, Some(name));
            }
            if stub != NodeId::DOCUMENT && !chunk.is_unfinished(stub) {
                self.open.remove(&number);
            }
        }
    }

    /// Adds `[1]` to each step that names one of them, in the paths of these findings.
    pub(super) fn number(&self, findings: impl Iterator<Item = FindingId>, ledger: &mut Ledger) {
        let holds = |spans: &Vec<Range<u64>>, offset| {
            spans.get(spans.partition_point(|span| span.end <= offset)).is_some_and(|span| span.contains(&offset))
        };
        for id in findings {
            let offset = offset(ledger.header_of(id).origin);
            if !self.spans.values().any(|spans| holds(spans, offset)) {
                continue;
            }
            let path = ledger.finding(id).path;
            let steps = path.split('/').enumerate().map(|(depth, step)| match self.spans.get(&(depth, step)) {
                Some(spans) if holds(spans, offset) => format!("{step}[1]"),
                _ => step.to_owned(),
            });
            let numbered = steps.collect::<Vec<_>>().join("/");
            if numbered != path {
                ledger.edit(id, |finding| finding.path = numbered);
            }
        }
    }
}

/// Those of the first `count` findings that are not about keys. `key_findings` are in the order of the ledger.
pub(super) fn other_findings(count: usize, key_findings: &[KeyFinding]) -> impl Iterator<Item = FindingId> {
    (0..count).map(FindingId::new).filter(|id| key_findings.binary_search_by_key(id, |finding| finding.id).is_err())
}

/// Gives the findings on identity constraints their positions, and those on `unexpected` elements their values. The
/// file is read again only if there are any.
pub(super) fn complete_findings(
    file: &XmlFile,
    jobs: usize,
    findings: &[KeyFinding],
    unexpected: &[FindingId],
    ledger: &mut Ledger,
) -> Result<(), Stop> {
    let unexpected: HashMap<u64, FindingId> =
        unexpected.iter().map(|&id| (offset(ledger.header_of(id).origin), id)).collect();
    let mut wanted: HashMap<u64, Vec<FindingId>> = HashMap::new();
    let of_identities = findings.iter().filter(|finding| finding.is_identity).map(|finding| finding.id);
    for id in of_identities.clone() {
        wanted.entry(offset(ledger.header_of(id).origin)).or_default().push(id);
    }
    if wanted.is_empty() && unexpected.is_empty() {
        return Ok(());
    }
    let mut finder = Finder { wanted, unexpected, ledger, firsts: FirstSiblings::default() };
    xml::each_chunk(file, jobs, &mut Anywhere::new(&|_, _| false, None, Nodes::Content), |chunk| finder.search(chunk))?;
    finder.firsts.number(of_identities, finder.ledger);
    Ok(())
}

struct Finder<'l> {
    /// By the offset of their element.
    wanted: HashMap<u64, Vec<FindingId>>,
    unexpected: HashMap<u64, FindingId>,
    ledger: &'l mut Ledger,
    firsts: FirstSiblings,
}

impl Finder<'_> {
    fn search(&mut self, chunk: &Chunk) {
        let tree = &chunk.tree;
        self.firsts.observe(chunk);
        let [plain, numbered] = [Numbering::None, Numbering::All].map(|numbering| Paths::new(tree, numbering));
        for element in tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element) {
            if let Some(id) = self.unexpected.remove(&start_of(tree, element)) {
                self.ledger.edit(id, |finding| finding.value = simple_value(tree, element).map(clipped));
            }
            let Some(findings) = self.wanted.get_mut(&start_of(tree, element)) else { continue };
            // The elements of an entity share one offset, so the path must agree too.
            let own_path = plain.of(element);
            findings.retain(|&id| {
                let path = self.ledger.finding(id).path;
                let rest = path.strip_prefix(&own_path).filter(|rest| rest.is_empty() || rest.starts_with("/@"));
                if let Some(rest) = rest {
                    self.ledger.edit(id, |finding| finding.path = numbered.of(element) + rest);
                }
                rest.is_none()
            });
        }
    }
}

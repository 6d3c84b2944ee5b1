//! Selects the elements that are the rows of a table, and evaluates its fields for each.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::failure::{Failure, failed, name_of_link_in_data, several_values, structure_in_cell};
use super::key_spellings;
use super::leaves::{self, is_json_structure, value_of};
use super::links::{Link, LinkedFile};
use super::mapping_spec::MappingSpec;
use super::packed::{Entry, pack_row};
use crate::engine::checks::Checks;
use crate::engine::pending::PendingFinding;
use crate::error::Error;
use crate::input::table::sent::{reads_variable, varies_by_run};
use crate::input::xml::start_of;
use crate::model::wording::listed;
use crate::model::{Marks, NodeId, NodeKind, Symbol, Tree};
use crate::output::RowEncoder;
use crate::xpath::{Axis, Env, EvalError, Expression, Focus, Item, LocationPath, Now, Pattern};
use crate::yaml::Located;

#[derive(Debug, Clone)]
pub(crate) struct Mapping {
    spec: MappingSpec,
    /// Without a record path, the root element is the only row.
    record: Option<Pattern>,
    /// The local names that a row's element can have; none if it can have any.
    names: Option<Vec<Symbol>>,
    /// Its rows are the records of a check, so none lies in another.
    is_of_check: bool,
    when: Option<Expression>,
    fields: Vec<Expression>,
    /// For each field that is a plain path, its steps.
    keys: Vec<Option<Vec<Symbol>>>,
    /// The fields that are links, each with its position. A table without fields has them before its leaves.
    links: Vec<(usize, Link)>,
    parents: Vec<Pattern>,
}

/// What became of an element of the loop.
pub(super) enum RowOutcome {
    Row,
    Skipped,
    /// The row as far as it could be made, packed.
    Invalid(Vec<u8>, Vec<PendingFinding>),
}

type LinkValues = SmallVec<[(u64, Option<String>); 3]>;

/// Where rows go.
pub(super) struct RowBuffer<'a> {
    /// Without an encoder, rows are packed.
    pub encoder: Option<&'a RowEncoder>,
    pub bytes: &'a mut Vec<u8>,
    /// For each field, whether any row has a value for it.
    pub is_filled: &'a mut [bool],
    /// Without it, links are blank.
    pub linked: Option<&'a LinkedFile>,
}

impl Mapping {
    pub(crate) fn new(mut spec: MappingSpec) -> Result<Self, Error> {
        let links = spec.add_links();
        let mut seen = HashSet::new();
        if let Some((name, text)) = spec.fields.iter().find(|(name, _)| name.trim().is_empty() || !seen.insert(name)) {
            let problem = if name.trim().is_empty() {
                "a field has no name".to_owned()
            } else {
                format!("two fields are named \"{name}\"")
            };
            return Err(spec.mistake(text.line, format!("{problem}; give each its own")));
        }
        let pattern = |text| spec.compile("the record path", text, Path::new(""), Pattern::compile);
        let record = spec.record.as_ref().map(pattern).transpose()?;
        let has_parent = links.iter().any(|&(_, link)| link == Link::Parent);
        let parents = if has_parent { spec.parents.iter().map(pattern).collect::<Result<_, _>>()? } else { Vec::new() };
        if let (Some(record), Some(text)) = (&record, &spec.record)
            && record.last_tests().iter().any(|test| test.kind.is_some_and(|kind| kind != NodeKind::Element))
        {
            let message = format!(
                "the record path \"{}\" must lead to elements; name their attributes and text as fields",
                text.value
            );
            return Err(spec.mistake(text.line, message));
        }
        drop(seen);
        let names = record.as_ref().and_then(Pattern::last_local_names);
        Self {
            spec,
            record,
            names,
            is_of_check: false,
            when: None,
            fields: Vec::new(),
            keys: Vec::new(),
            links,
            parents,
        }
        .with_file(Path::new(""))
    }

    /// For the records of a check.
    pub(crate) fn of_check(spec: MappingSpec, checks: &Checks) -> Result<Self, Error> {
        let names = checks.record().and_then(Pattern::last_local_names);
        let record = checks.record().cloned();
        Ok(Self { record, names, is_of_check: true, ..Self::new(spec)? })
    }

    fn with_file(mut self, file: &Path) -> Result<Self, Error> {
        let spec = &self.spec;
        self.when = spec.when.as_ref().map(|text| spec.compile("when", text, file, Expression::compile)).transpose()?;
        let nothing = Located { value: "()".to_owned(), line: 0 };
        let field = |(name, text): &(String, Located<String>)| {
            // A link without `$` is compiled as the path that it also is, which shows if the data has such a name.
            let text = if text.contains('$') && Link::of_field(text).is_some() { &nothing } else { text };
            spec.compile(&format!("the field {name},"), text, file, Expression::compile)
        };
        self.fields = spec.fields.iter().map(field).collect::<Result<_, _>>()?;
        self.keys = self.fields.iter().map(Expression::child_names).collect();
        Ok(self)
    }

    /// The mapping in which `$file` and `$_file` stand for this file.
    pub(in crate::job) fn for_file(&self, file: &Path) -> Result<Cow<'_, Self>, Error> {
        let reads_file = self.expressions().any(|expression| expression.text().contains("file"));
        Ok(if reads_file { Cow::Owned(self.clone().with_file(file)?) } else { Cow::Borrowed(self) })
    }

    /// For the key of `once`: its rows are the outermost elements at its record path.
    pub(crate) fn of_outermost(spec: MappingSpec) -> Result<Self, Error> {
        Ok(Self { is_of_check: true, ..Self::new(spec)? })
    }

    /// The mapping of the rows that `when` leaves out of this file, and the reason to give for them.
    pub(in crate::job) fn inverse(&self, file: &Path) -> Result<Option<(Self, String)>, Error> {
        let Some(Located { value: when, line }) = &self.spec.when else { return Ok(None) };
        let mut inverse = self.clone();
        inverse.spec.when = Some(Located { value: format!("not(({when}))"), line: *line });
        Ok(Some((inverse.with_file(file)?, format!("when=\"{}\" leaves it out", when.trim()))))
    }

    /// For each field, whether it gives the same value for the same record in every run and every file.
    pub(in crate::job) fn stable_fields(&self) -> Vec<bool> {
        let reads_file = |field| reads_variable(field, "$file") || reads_variable(field, "$_file");
        let is_stable = |(field, (_, text)): (_, &(_, Located<String>))| {
            !varies_by_run(field) && !reads_file(field) && Link::of_field(text).is_none()
        };
        self.fields.iter().zip(&self.spec.fields).map(is_stable).collect()
    }

    /// The first field that can give another value for the same file in the next run.
    pub(crate) fn varying_field(&self) -> Option<&str> {
        let id = self.links().find(|&link| link != Link::File).map(Link::column);
        self.fields.iter().find(|field| varies_by_run(field)).map(Expression::text).or(id)
    }

    pub(in crate::job) fn name_of(&self, file: &Path) -> String {
        self.spec.name_of(file)
    }

    pub(in crate::job) fn links(&self) -> impl Iterator<Item = Link> {
        self.links.iter().map(|&(_, link)| link)
    }

    pub(in crate::job) fn field_texts(&self) -> Vec<&str> {
        self.spec.fields.iter().map(|(_, text)| text.trim()).collect()
    }

    /// The expression of the field that has this name.
    pub(crate) fn field(&self, name: &str) -> Option<&Located<String>> {
        self.spec.fields.iter().find(|(own, _)| own == name).map(|(_, text)| text)
    }

    pub(crate) fn record_text(&self) -> &str {
        self.record.as_ref().map_or("/*", Pattern::text)
    }

    pub(crate) fn is_of_check(&self) -> bool {
        self.is_of_check
    }

    /// None when the rows decide on the columns.
    pub(in crate::job) fn header(&self) -> Option<Vec<String>> {
        (!self.fields.is_empty()).then(|| self.spec.fields.iter().map(|(name, _)| name.clone()).collect())
    }

    pub(in crate::job) fn record(&self) -> Option<&Pattern> {
        self.record.as_ref()
    }

    /// Where the values of each field come from.
    pub(in crate::job) fn provenances(&self) -> Vec<crate::xpath::Provenance> {
        self.fields.iter().map(Expression::provenance).collect()
    }

    /// Names the fields that no row has a value for, since their paths may be misspelled.
    pub(in crate::job) fn remark_on_idle_fields(&self, is_filled: impl Fn(usize) -> bool) -> Option<String> {
        let idle = self.spec.fields.iter().enumerate().filter(|&(position, _)| !is_filled(position));
        let names = listed(idle.map(|(_, (name, _))| name));
        (!names.is_empty()).then(|| format!("no {} has a value for {names}; check the path", self.record_text()))
    }

    pub(super) fn width(&self) -> usize {
        self.fields.len()
    }

    /// Whether a row can be invalid.
    pub(in crate::job) fn can_fail(&self) -> bool {
        self.expressions().next().is_some()
    }

    pub(super) fn now(&self) -> Now {
        self.spec.now
    }

    fn expressions(&self) -> impl Iterator<Item = &Expression> {
        self.when.iter().chain(&self.fields)
    }

    /// Adds the local names of the children that the expressions may read. Returns false if they need the whole
    /// document.
    pub(super) fn add_wanted_names(&self, names: &mut HashSet<Symbol>) -> bool {
        let mut paths: Vec<LocationPath> = self.expressions().flat_map(Expression::paths).collect();
        // The steps of the record path itself go up from a row, and need no siblings.
        let record_steps = self.record.iter().chain(&self.parents).flat_map(Pattern::paths).flat_map(|path| path.steps);
        paths.extend(record_steps.flat_map(|step| step.nested));
        while let Some(path) = paths.pop() {
            for step in path.steps {
                if matches!(step.test.kind, Some(NodeKind::Comment | NodeKind::Instruction)) {
                    return false;
                }
                let is_among_children =
                    matches!(step.axis, Axis::Child | Axis::FollowingSibling | Axis::PrecedingSibling);
                if is_among_children {
                    names.extend(step.test.local);
                }
                paths.extend(step.nested);
            }
        }
        !self.expressions().any(Expression::uses_position)
    }

    pub(super) fn sees_text_nodes(&self) -> bool {
        self.expressions().any(Expression::sees_text_nodes) || self.record.iter().any(Pattern::sees_text_nodes)
    }

    /// Whether an element may be a row, going by its start tag alone.
    pub(super) fn may_be_row(&self, tree: &Tree, element: NodeId) -> bool {
        match &self.record {
            None => tree.parent(element) == Some(NodeId::DOCUMENT),
            Some(record) if record.only_attribute_predicates() => {
                record.matches(&Env::new(tree, self.now()), element) != Ok(false)
            }
            Some(_) => self.has_fitting_name(tree, element),
        }
    }

    #[inline]
    fn has_fitting_name(&self, tree: &Tree, element: NodeId) -> bool {
        self.names.as_ref().is_none_or(|names| names.contains(&tree.name(element).local()))
    }

    /// The elements that are rows, except for those inside `copies`.
    pub(super) fn elements(&self, env: &Env<'_>, copies: &[NodeId]) -> Result<Vec<NodeId>, EvalError> {
        let tree = env.tree;
        let Some(record) = &self.record else { return Ok(tree.root_element().into_iter().collect()) };
        let is_copied = |node| {
            copies[..copies.partition_point(|&copy| copy <= node)].last().is_some_and(|&copy| tree.contains(copy, node))
        };
        let mut elements: Vec<NodeId> = Vec::new();
        for node in tree.subtree(NodeId::DOCUMENT) {
            if tree.kind(node) != NodeKind::Element
                || !self.has_fitting_name(tree, node)
                || is_copied(node)
                || self.is_of_check && elements.last().is_some_and(|&last| tree.contains(last, node))
                || !record.matches(env, node)?
            {
                continue;
            }
            if tree.has_placeholders(node) {
                return Err(EvalError::OutOfReach);
            }
            elements.push(node);
        }
        Ok(elements)
    }

    /// Adds the row of `node` to the buffer, unless it is skipped or invalid. An `Err` concerns the whole file, not
    /// this row.
    pub(super) fn make<'a>(
        &self,
        env: &Env<'a>,
        node: NodeId,
        focus: &Focus<'a>,
        items: &mut Vec<Item<'a>>,
        buffer: &mut RowBuffer<'_>,
    ) -> Result<RowOutcome, Failure> {
        let tree = env.tree;
        let mut findings = Vec::new();
        match self.when.as_ref().map_or(Ok(true), |when| when.test(env, focus)) {
            Ok(true) => {}
            Ok(false) => return Ok(RowOutcome::Skipped),
            Err(error) => findings.push(failed("when", error, tree, node)?),
        }
        items.clear();
        let mut failed_fields = Vec::new();
        let mut spans: SmallVec<[Range<usize>; 16]> = SmallVec::new();
        for (field, (name, _)) in self.fields.iter().zip(&self.spec.fields) {
            let (start, earlier_findings) = (items.len(), findings.len());
            if let Err(error) = field.evaluate(env, focus, items) {
                findings.push(failed(&format!("the field {name}"), error, tree, node)?);
            }
            if items.len() == start && findings.len() == earlier_findings && tree.marks(node).has(Marks::JSON) {
                let keys = self.keys[spans.len()].as_deref();
                items.extend(keys.and_then(|keys| key_spellings::follow(tree, node, keys)).map(Item::Node));
            }
            if findings.len() > earlier_findings {
                items.truncate(start);
            } else if items.len() > start + 1 {
                findings.push(several_values(name, field, &items[start..], tree, node)?);
            } else if let [Item::Node(value)] = items[start..]
                && is_json_structure(tree, value)
            {
                findings.push(structure_in_cell(name, field, tree, value));
                items.truncate(start);
            }
            if findings.len() > earlier_findings {
                failed_fields.push(spans.len());
            }
            spans.push(start..items.len());
        }
        let link_values = self.link_values(env, node, buffer.linked)?;
        let mut cells: SmallVec<[Option<Cow<'_, str>>; 16]> = SmallVec::new();
        for ((span, is_filled), (name, _)) in spans.iter().zip(buffer.is_filled.iter_mut()).zip(&self.spec.fields) {
            *is_filled |= !span.is_empty();
            match cell_of(&items[span.clone()], tree) {
                Ok(cell) => cells.push(cell),
                Err(error) => {
                    findings.push(failed(&format!("the field {name}"), error, tree, node)?);
                    failed_fields.push(cells.len());
                    cells.push(None);
                }
            }
        }
        let links: SmallVec<[Entry<'_>; 3]> = self
            .links()
            .zip(&link_values)
            .map(|(link, (offset, value))| Entry::of_link(link, *offset, value.as_deref()))
            .collect();
        for (&(position, link), entry) in self.links.iter().zip(&links).filter(|_| !self.fields.is_empty()) {
            if !spans[position].is_empty() {
                return Err(Failure::Refused(name_of_link_in_data(link)));
            }
            buffer.is_filled[position] |= entry.value.is_some() || self.spec.adds_links;
            cells[position] = entry.value.map(Cow::Borrowed);
        }
        let pack = |out: &mut Vec<u8>| {
            let text = if self.fields.is_empty() { tree.text(node) } else { "" };
            pack_row(start_of(tree, node), text, out, |out| {
                if self.fields.is_empty() {
                    leaves::pack(tree, node, &links, out);
                }
                for (position, (span, cell)) in spans.iter().zip(&cells).enumerate() {
                    let mut entry = match items[span.clone()] {
                        [] if let Some(link) = self.links.iter().position(|&(own, _)| own == position) => links[link],
                        [Item::Node(source)] => Entry::new(tree, source, 0, cell.as_deref()),
                        [_, _, ..] => Entry::new(tree, node, 0, cell.as_deref()),
                        _ => Entry::of_no_node(start_of(tree, node), cell.as_deref()),
                    };
                    entry.has_failed = failed_fields.contains(&position);
                    entry.pack(out);
                }
            });
        };
        if !findings.is_empty() {
            let mut packed = Vec::new();
            pack(&mut packed);
            return Ok(RowOutcome::Invalid(packed, findings));
        }
        match buffer.encoder {
            Some(encoder) => encoder.encode(cells.iter().map(Option::as_deref), buffer.bytes),
            None => pack(buffer.bytes),
        }
        Ok(RowOutcome::Row)
    }

    /// The value of each link of a row, with the offset of the element that it stands for.
    fn link_values(&self, env: &Env<'_>, row: NodeId, linked: Option<&LinkedFile>) -> Result<LinkValues, EvalError> {
        let own = start_of(env.tree, row);
        let mut values = LinkValues::new();
        for link in self.links() {
            let offset = if link == Link::Parent { self.parent_of(env, row)? } else { Some(own) };
            let value = |(file, offset): (&LinkedFile, _)| {
                if link == Link::File { file.name.clone() } else { file.id_at(offset) }
            };
            values.push((offset.unwrap_or(own), linked.zip(offset).map(value)));
        }
        Ok(values)
    }

    /// The offset of the nearest ancestor that is a row of some table.
    fn parent_of(&self, env: &Env<'_>, row: NodeId) -> Result<Option<u64>, EvalError> {
        for ancestor in env.tree.ancestors(row).filter(|&ancestor| ancestor != NodeId::DOCUMENT) {
            for record in &self.parents {
                if record.matches(env, ancestor)? {
                    return Ok(Some(start_of(env.tree, ancestor)));
                }
            }
        }
        Ok(None)
    }

    /// The packed row of an element that stands where a record should, as far as `tree` tells it.
    pub(in crate::job) fn row_of_unexpected(&self, tree: &Tree, node: NodeId) -> Vec<u8> {
        let mut bytes = Vec::new();
        let mut is_filled = vec![false; self.fields.len()];
        let mut buffer = RowBuffer { encoder: None, bytes: &mut bytes, is_filled: &mut is_filled, linked: None };
        match self.make(&Env::new(tree, self.now()), node, &Focus::node(node), &mut Vec::new(), &mut buffer) {
            Ok(RowOutcome::Invalid(packed, _)) => packed,
            _ => bytes,
        }
    }
}

/// Several values are an error. In the reject output they share their cell, so that none is lost.
#[inline]
fn cell_of<'a>(items: &'a [Item<'_>], tree: &'a Tree) -> Result<Option<Cow<'a, str>>, EvalError> {
    Ok(match items {
        [] => None,
        &[Item::Node(node)] if !tree.has_placeholders(node) => value_of(tree, node).map(Cow::Borrowed),
        [item] => Some(item.text(tree)?),
        _ => Some(items.iter().map(|item| item.text(tree)).collect::<Result<Vec<_>, _>>()?.join("\n").into()),
    })
}

//! Learns the shapes of elements as XML files stream by.
//!
//! Elements share a shape when they have the same name and so have their parents. That tells apart the many meanings
//! of an `Id`, and stays finite when elements hold their own kind.

use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};

use super::shape::{Attribute, Coverage, Member, MemberKind, Role, ShapeId, Shapes};
use super::values::{LONGEST_TYPED, ValueType};
use crate::error::{Error, Mistake};
use crate::input::xml::EntityFiles;
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Name, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
use crate::scaffold::files::read_xml;
use crate::validate::xsd::XSD_NAMESPACE;
use crate::xpath::is_ncname;

pub(super) fn shapes_of(files: &[PathBuf], entity_files: &EntityFiles, coverage: Coverage) -> Result<Shapes, Error> {
    let mut collector = ShapeCollector::new(coverage);
    for file in files {
        read_xml(file, entity_files, &mut collector)?;
        if let Some(problem) = collector.problem.take() {
            return Err(Error::Source(Mistake::in_file(file, problem)));
        }
    }
    collector.shapes.mark_unsafe_any_types();
    Ok(collector.shapes)
}

/// Namespace and local name.
type Expanded = (Symbol, Symbol);

fn expanded(name: Name) -> Expanded {
    (name.namespace(), name.local())
}

struct ShapeCollector {
    coverage: Coverage,
    shapes: Shapes,
    ids: HashMap<(Role, Symbol, Expanded), ShapeId>,
    member_positions: HashMap<(ShapeId, Expanded), usize>,
    attribute_positions: HashMap<(ShapeId, Expanded), usize>,
    /// Frames beyond `depth` are kept for their buffers.
    frames: Vec<Frame>,
    depth: usize,
    /// How deep the parser is inside an element whose content is not looked at.
    skipped: usize,
    declarations: Vec<Name>,
    xsi: Symbol,
    xml: Symbol,
    problem: Option<String>,
}

/// An open element.
#[derive(Default)]
struct Frame {
    /// The shape of its declaration.
    declared: ShapeId,
    /// The shape of its content, which differs from `declared` under `xsi:type`.
    shape: ShapeId,
    is_nil: bool,
    outer_declarations: usize,
    last_member: Option<usize>,
    seen_members: HashSet<usize>,
    /// Enough of the text to tell its type.
    text: String,
}

/// What an element's `xsi:type` says.
enum XsiType {
    Builtin,
    Type(Name),
    NotDescribed,
}

impl ShapeCollector {
    fn new(coverage: Coverage) -> Self {
        Self {
            coverage,
            shapes: Shapes::default(),
            ids: HashMap::new(),
            member_positions: HashMap::new(),
            attribute_positions: HashMap::new(),
            frames: Vec::new(),
            depth: 0,
            skipped: 0,
            declarations: Vec::new(),
            xsi: Symbol::new(XSI_NAMESPACE),
            xml: Symbol::new(XML_NAMESPACE),
            problem: None,
        }
    }

    fn describes(&self, namespace: Symbol) -> bool {
        let is_roots = self.shapes.list.first().is_none_or(|root| root.target_namespace == namespace);
        is_roots || self.coverage == Coverage::AllNamespaces && namespace != self.xml && namespace != self.xsi
    }

    fn shape(&mut self, name: Name, role: Role, target_namespace: Symbol) -> ShapeId {
        *self
            .ids
            .entry((role, target_namespace, expanded(name)))
            .or_insert_with(|| self.shapes.add(name, role, target_namespace))
    }

    fn refuse(&mut self, problem: String) -> Result<(), Stop> {
        self.problem = Some(problem);
        Err(Stop::Halted)
    }

    /// Counts a child of the open element.
    fn member(&mut self, name: Name) -> MemberKind {
        let parent = self.frames[self.depth - 1].shape;
        let (namespace, target_namespace) = (name.namespace(), self.shapes.list[parent].target_namespace);
        let is_local = namespace == target_namespace || namespace.is_empty();
        let is_foreign = !is_local && !self.describes(namespace);
        let key = (parent, if is_foreign { (namespace, Symbol::EMPTY) } else { expanded(name) });
        let position = match self.member_positions.get(&key) {
            Some(&known) => known,
            None => {
                let role = Role::Local { parent: self.shapes.list[parent].name.local() };
                let kind = match (is_foreign, is_local) {
                    (true, _) => MemberKind::Foreign(namespace),
                    (_, true) => MemberKind::Element(self.shape(name, role, target_namespace)),
                    _ => MemberKind::Element(self.shape(name, Role::Global, namespace)),
                };
                let members = &mut self.shapes.list[parent].members;
                members.push(Member { kind, parents: 0, repeats: false });
                *self.member_positions.entry(key).or_insert(members.len() - 1)
            }
        };
        let (frame, shape) = (&mut self.frames[self.depth - 1], &mut self.shapes.list[parent]);
        if let Some(last) = frame.last_member.replace(position).filter(|&last| last != position) {
            shape.successions.note(last, position);
        }
        let (member, is_first) = (&mut shape.members[position], frame.seen_members.insert(position));
        member.parents += u64::from(is_first);
        member.repeats |= !is_first;
        member.kind
    }

    fn picked(&self, written: &str) -> XsiType {
        let (prefix, local) = written.split_once(':').unwrap_or(("", written));
        let declaration = self.declarations.iter().rev().find(|declared| declared.prefix().as_str() == prefix);
        match declaration.map(|declared| declared.namespace()).or(prefix.is_empty().then_some(Symbol::EMPTY)) {
            Some(namespace) if namespace.as_str() == XSD_NAMESPACE => XsiType::Builtin,
            Some(namespace) if self.describes(namespace) && is_ncname(local) => {
                XsiType::Type(Name::new(namespace.as_str(), "", local))
            }
            _ => XsiType::NotDescribed,
        }
    }

    fn attribute(&mut self, id: ShapeId, name: Name, value: &str) {
        let namespace = name.namespace();
        let is_own = namespace.is_empty() || namespace == self.shapes.list[id].target_namespace;
        if !is_own && !self.describes(namespace) {
            let is_standard =
                ["type", "nil", "schemaLocation", "noNamespaceSchemaLocation"].contains(&name.local().as_str());
            let foreign = &mut self.shapes.list[id].foreign_attributes;
            if !(namespace == self.xsi && is_standard || foreign.contains(&namespace)) {
                foreign.push(namespace);
            }
            return;
        }
        let attributes = &mut self.shapes.list[id].attributes;
        let position = *self.attribute_positions.entry((id, expanded(name))).or_insert_with(|| {
            attributes.push(Attribute { name, count: 0, value: ValueType::Unseen });
            attributes.len() - 1
        });
        attributes[position].count += 1;
        attributes[position].value.take(value);
        if !is_own {
            let globals = &mut self.shapes.global_attributes;
            let position = *self.attribute_positions.entry((ShapeId::MAX, expanded(name))).or_insert_with(|| {
                globals.push((name, ValueType::Unseen));
                globals.len() - 1
            });
            globals[position].1.take(value);
        }
    }

    /// The shape of an element's content, unless that is not to be looked at.
    fn content_shape(&mut self, declared: ShapeId, xsi_type: Option<&str>) -> Option<ShapeId> {
        let Some(picked) = xsi_type.map(|written| self.picked(written)) else { return Some(declared) };
        let shape = &mut self.shapes.list[declared];
        shape.has_xsi_type = true;
        shape.is_undeclarable |= matches!(picked, XsiType::NotDescribed);
        match picked {
            XsiType::Type(name) => Some(self.shape(name, Role::Type, name.namespace())),
            _ => None,
        }
    }
}

impl Handler for ShapeCollector {
    fn start(&mut self, tag: &StartTag<'_>) -> Result<(), Stop> {
        const ADVICE: &str = "one XSD describes one namespace, so write one for each with --output";
        if self.skipped > 0 {
            self.skipped += 1;
            return Ok(());
        }
        for declared in tag.declarations.iter().filter(|declared| !declared.prefix().is_empty()) {
            self.shapes.prefixes.entry(declared.namespace()).or_insert(declared.prefix());
        }
        let kind = match self.depth {
            0 if !self.describes(tag.name.namespace()) => {
                return self
                    .refuse(format!("the root {} is not in the namespace of the first root; {ADVICE}", tag.name));
            }
            0 => MemberKind::Element(self.shape(tag.name, Role::Global, tag.name.namespace())),
            _ => self.member(tag.name),
        };
        let MemberKind::Element(declared) = kind else {
            self.skipped = 1;
            return Ok(());
        };
        let xsi = self.xsi;
        let instruction = |local: &str| {
            let is_it = |name: &Name| name.namespace() == xsi && name.local().as_str() == local;
            tag.attributes.iter().find(|(name, _)| is_it(name)).map(|&(_, value)| value)
        };
        let (nil, outer_declarations) = (instruction("nil").map(str::trim_ascii), self.declarations.len());
        self.declarations.extend(tag.declarations);
        self.shapes.list[declared].is_nillable |= nil.is_some();
        self.shapes.list[declared].is_undeclarable |= !matches!(nil, None | Some("true" | "1" | "false" | "0"));
        let Some(shape) = self.content_shape(declared, instruction("type")) else {
            if self.depth == 0 && self.shapes.list[declared].is_undeclarable {
                let advice = if self.coverage == Coverage::RootNamespace { ADVICE } else { "declare its prefix" };
                return self.refuse(format!("the xsi:type of the root is not in the root's namespace; {advice}"));
            }
            self.declarations.truncate(outer_declarations);
            self.skipped = 1;
            return Ok(());
        };
        let is_nil = matches!(nil, Some("true" | "1"));
        self.shapes.list[shape].count += 1;
        self.shapes.list[shape].nil_count += u64::from(is_nil);
        for &(name, value) in tag.attributes {
            self.attribute(shape, name, value);
        }

        if self.depth == self.frames.len() {
            self.frames.push(Frame::default());
        }
        let frame = &mut self.frames[self.depth];
        (frame.declared, frame.shape, frame.is_nil) = (declared, shape, is_nil);
        (frame.outer_declarations, frame.last_member) = (outer_declarations, None);
        frame.seen_members.clear();
        frame.text.clear();
        self.depth += 1;
        Ok(())
    }

    fn end(&mut self, _: u64) -> Result<(), Stop> {
        if self.skipped > 0 {
            self.skipped -= 1;
            return Ok(());
        }
        self.depth -= 1;
        let frame = &self.frames[self.depth];
        self.declarations.truncate(frame.outer_declarations);
        if frame.is_nil {
            self.shapes.list[frame.declared].is_undeclarable |= frame.last_member.is_some() || !frame.text.is_empty();
        } else if frame.last_member.is_none() {
            self.shapes.list[frame.shape].value.take(&frame.text);
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        if self.skipped > 0 {
            return Ok(());
        }
        let Some(frame) = self.frames[..self.depth].last_mut() else { return Ok(()) };
        let shape = &mut self.shapes.list[frame.shape];
        shape.has_text = true;
        shape.has_words = shape.has_words || !text.trim_ascii().is_empty();
        if frame.text.len() <= LONGEST_TYPED {
            frame.text.push_str(&text[..text.ceil_char_boundary(LONGEST_TYPED + 1)]);
        }
        Ok(())
    }
}

//! Learns the shapes of elements as XML files stream by.
//!
//! Elements share a shape when they have the same name and so have their parents. That tells apart the many meanings
//! of an `Id`, and stays finite when elements hold their own kind.

use std::path::PathBuf;

use hashbrown::{HashMap, HashSet};

use super::shape::{Attribute, Member, MemberKind, Reach, Role, ShapeId, Shapes};
use super::values::{LONGEST_TYPED, ValueType};
use crate::error::{Error, Mistake};
use crate::libxml::{Handler, StartTag, Stop};
use crate::model::{Name, Symbol, XML_NAMESPACE, XSI_NAMESPACE};
use crate::scaffold::files::read_xml;
use crate::validate::xsd::XSD_NAMESPACE;
use crate::xpath::is_ncname;

pub(super) fn shapes_of(files: &[PathBuf], reach: Reach) -> Result<Shapes, Error> {
    let mut survey = Survey::new(reach);
    for file in files {
        read_xml(file, &mut survey)?;
        if let Some(problem) = survey.problem.take() {
            return Err(Error::Source(Mistake::in_file(file, problem)));
        }
    }
    survey.shapes.mark_unsafe_any_types();
    Ok(survey.shapes)
}

/// Namespace and local name.
type Expanded = (Symbol, Symbol);

fn expanded(name: Name) -> Expanded {
    (name.namespace(), name.local())
}

struct Survey {
    reach: Reach,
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
    /// That of its declaration, and that of its content, which differs under `xsi:type`.
    declared: ShapeId,
    shape: ShapeId,
    is_nil: bool,
    outer_declarations: usize,
    last_member: Option<usize>,
    seen_members: HashSet<usize>,
    /// Enough of the text to tell its type.
    text: String,
}

/// What an element's `xsi:type` says.
enum Picked {
    Builtin,
    Type(Name),
    OutOfReach,
}

impl Survey {
    fn new(reach: Reach) -> Self {
        let (shapes, ids, member_positions, attribute_positions, frames, depth, skipped, declarations, problem) =
            Default::default();
        let (xsi, xml) = (Symbol::new(XSI_NAMESPACE), Symbol::new(XML_NAMESPACE));
        Self {
            reach,
            shapes,
            ids,
            member_positions,
            attribute_positions,
            frames,
            depth,
            skipped,
            declarations,
            xsi,
            xml,
            problem,
        }
    }

    fn describes(&self, namespace: Symbol) -> bool {
        let is_roots = self.shapes.list.first().is_none_or(|root| root.home == namespace);
        is_roots || self.reach == Reach::AllNamespaces && namespace != self.xml && namespace != self.xsi
    }

    fn shape(&mut self, name: Name, role: Role, home: Symbol) -> ShapeId {
        *self.ids.entry((role, home, expanded(name))).or_insert_with(|| self.shapes.add(name, role, home))
    }

    fn refuse(&mut self, problem: String) -> Result<(), Stop> {
        self.problem = Some(problem);
        Err(Stop::Halted)
    }

    /// Counts a child of the open element.
    fn member(&mut self, name: Name) -> MemberKind {
        let parent = self.frames[self.depth - 1].shape;
        let (namespace, home) = (name.namespace(), self.shapes.list[parent].home);
        let is_local = namespace == home || namespace.is_empty();
        let is_foreign = !is_local && !self.describes(namespace);
        let key = (parent, if is_foreign { (namespace, Symbol::EMPTY) } else { expanded(name) });
        let position = match self.member_positions.get(&key) {
            Some(&known) => known,
            None => {
                let role = Role::Local { parent: self.shapes.list[parent].name.local() };
                let kind = match (is_foreign, is_local) {
                    (true, _) => MemberKind::Foreign(namespace),
                    (_, true) => MemberKind::Element(self.shape(name, role, home)),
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

    fn picked(&self, written: &str) -> Picked {
        let (prefix, local) = written.split_once(':').unwrap_or(("", written));
        let declaration = self.declarations.iter().rev().find(|declared| declared.prefix().as_str() == prefix);
        match declaration.map(|declared| declared.namespace()).or(prefix.is_empty().then_some(Symbol::EMPTY)) {
            Some(namespace) if namespace.as_str() == XSD_NAMESPACE => Picked::Builtin,
            Some(namespace) if self.describes(namespace) && is_ncname(local) => {
                Picked::Type(Name::new(namespace.as_str(), "", local))
            }
            _ => Picked::OutOfReach,
        }
    }

    fn attribute(&mut self, id: ShapeId, name: Name, value: &str) {
        let namespace = name.namespace();
        let is_own = namespace.is_empty() || namespace == self.shapes.list[id].home;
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
        shape.picks_type = true;
        shape.defies_declaration |= matches!(picked, Picked::OutOfReach);
        match picked {
            Picked::Type(name) => Some(self.shape(name, Role::Type, name.namespace())),
            _ => None,
        }
    }
}

impl Handler for Survey {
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
        self.shapes.list[declared].defies_declaration |= !matches!(nil, None | Some("true" | "1" | "false" | "0"));
        let Some(shape) = self.content_shape(declared, instruction("type")) else {
            if self.depth == 0 && self.shapes.list[declared].defies_declaration {
                let advice = if self.reach == Reach::RootNamespace { ADVICE } else { "declare its prefix" };
                return self.refuse(format!("the xsi:type of the root is not in the root's namespace; {advice}"));
            }
            self.declarations.truncate(outer_declarations);
            self.skipped = 1;
            return Ok(());
        };
        let is_nil = matches!(nil, Some("true" | "1"));
        self.shapes.list[shape].count += 1;
        self.shapes.list[shape].nil_count += u64::from(is_nil);
        tag.attributes.iter().for_each(|&(name, value)| self.attribute(shape, name, value));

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
            self.shapes.list[frame.declared].defies_declaration |=
                frame.last_member.is_some() || !frame.text.is_empty();
        } else if frame.last_member.is_none() {
            self.shapes.list[frame.shape].value.take(&frame.text);
        }
        Ok(())
    }

    fn text(&mut self, text: &str) -> Result<(), Stop> {
        let Some(frame) = self.frames[..self.depth].last_mut().filter(|_| self.skipped == 0) else { return Ok(()) };
        let shape = &mut self.shapes.list[frame.shape];
        shape.has_text = true;
        shape.has_words = shape.has_words || !text.trim_ascii().is_empty();
        if frame.text.len() <= LONGEST_TYPED {
            frame.text.push_str(&text[..text.ceil_char_boundary(LONGEST_TYPED + 1)]);
        }
        Ok(())
    }
}

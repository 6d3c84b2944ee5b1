//! The grammar of paths, steps and node tests.

use super::cursor::Written;
use super::parser::{Parsed, Parser};
use super::{Axis, Expr, NodeTest, Op, Space, Step};
use crate::model::wording::suggestion;
use crate::model::{NodeKind, Symbol};
use crate::xpath::value::{Type, is_name_start, is_ncname, trim};
use crate::xpath::{Dialect, SyntaxError};

impl Parser<'_> {
    pub(super) fn path(&mut self) -> Parsed {
        let (start, mut steps) = (self.cursor.offset, Vec::new());
        if self.cursor.at("/") {
            steps.push(Expr::new(Op::Root, Vec::new(), start..start + 1));
        } else {
            steps.push(self.step()?);
        }
        loop {
            let slash = self.cursor.offset;
            if self.cursor.eat("//") {
                steps.push(self.node(Op::Step(Step::ANY_DEPTH), Vec::new(), slash));
            } else if !self.cursor.eat("/") || (slash == start && !self.at_step()) {
                break;
            }
            steps.push(self.step()?);
        }
        Ok(if steps.len() == 1 { steps.remove(0) } else { self.node(Op::Path, steps, start) })
    }

    fn at_step(&self) -> bool {
        self.cursor.rest().starts_with(|first| is_name_start(first) || "*@.($'\"0123456789".contains(first))
    }

    fn step(&mut self) -> Parsed {
        let start = self.cursor.offset;
        let (op, mut operands) = match self.axis_step()? {
            Some(step) => (Op::Step(step), Vec::new()),
            None => (Op::Filter, vec![self.primary()?]),
        };
        while self.cursor.eat("[") {
            operands.push(self.sequence()?);
            self.cursor.expect("]")?;
        }
        Ok(match op {
            Op::Filter if operands.len() == 1 => operands.remove(0),
            _ => self.node(op, operands, start),
        })
    }

    /// `None` where a primary expression stands instead.
    fn axis_step(&mut self) -> Parsed<Option<Step>> {
        if self.cursor.eat("..") {
            return Ok(Some(Step::PARENT));
        }
        let axis = if self.cursor.eat("@") { Some(Axis::Attribute) } else { self.named_axis()? };
        if let Some(test) = self.kind_test()? {
            if self.annotation.is_some() {
                let message = "a step cannot name a type; write a predicate with instance of";
                return Err(SyntaxError::new(self.cursor.offset, message));
            }
            let implied = if test.kind == Some(NodeKind::Attribute) { Axis::Attribute } else { Axis::Child };
            return Ok(Some(Step { axis: axis.unwrap_or(implied), test }));
        }
        let mut ahead = self.cursor;
        match (ahead.name_or_wildcard().filter(|_| !ahead.at("(")), axis) {
            (None, None) => Ok(None),
            (None, Some(_)) => Err(self.cursor.expected("a name")),
            (Some(name), _) => {
                self.cursor = ahead;
                let kind = if axis == Some(Axis::Attribute) { NodeKind::Attribute } else { NodeKind::Element };
                Ok(Some(Step { axis: axis.unwrap_or(Axis::Child), test: self.name_test(name, kind)? }))
            }
        }
    }

    fn named_axis(&mut self) -> Parsed<Option<Axis>> {
        let mut ahead = self.cursor;
        let Some(name) = ahead.name().filter(|_| ahead.eat("::")) else { return Ok(None) };
        self.cursor = ahead;
        match Axis::NAMED.iter().find(|(known, _)| *known == name.whole) {
            Some(&(_, axis)) => Ok(Some(axis)),
            None if name.whole == "namespace" => {
                Err(SyntaxError::new(name.offset, "there is no namespace axis; use in-scope-prefixes()"))
            }
            None => {
                let near = suggestion(name.whole, "the axes are", Axis::NAMED.map(|(known, _)| known));
                Err(SyntaxError::new(name.offset, format!("unknown axis \"{}\"{near}", name.whole)))
            }
        }
    }

    /// The namespace of an element's or a type's name that has no prefix.
    pub(super) fn default_namespace(&self) -> Symbol {
        self.in_schema.map_or(Symbol::EMPTY, |in_schema| in_schema.default_namespace)
    }

    fn name_test(&self, name: Written<'_>, kind: NodeKind) -> Parsed<NodeTest> {
        let is_gate = self.dialect == Dialect::Gate;
        let space = match (name.prefix, name.local) {
            ("*", _) | ("", "*") => Space::Any,
            ("", _) if is_gate && kind == NodeKind::Element => Space::Inherited,
            ("", _) if kind == NodeKind::Element => Space::Exactly(self.default_namespace()),
            ("", _) => Space::Exactly(Symbol::EMPTY),
            (prefix, _) if is_gate && self.bound_namespace(prefix).is_none() => {
                Space::OfRootPrefix(Symbol::new(prefix))
            }
            _ => Space::Exactly(Symbol::new(self.namespace(name)?)),
        };
        Ok(NodeTest { kind: Some(kind), local: (name.local != "*").then(|| Symbol::new(name.local)), space })
    }

    /// A test such as `text()` or `element(a)`, if one comes next.
    pub(super) fn kind_test(&mut self) -> Parsed<Option<NodeTest>> {
        if !self.cursor.eat_all(&["document-node", "("]) {
            return self.inner_kind_test();
        }
        let start = self.cursor.offset;
        let test = match self.inner_kind_test()? {
            None => NodeTest::of_kind(NodeKind::Document),
            Some(NodeTest::NOTHING) => NodeTest::NOTHING,
            Some(root @ NodeTest { kind: Some(NodeKind::Element), .. }) => {
                NodeTest { kind: Some(NodeKind::Document), ..root }
            }
            Some(_) => return Err(SyntaxError::new(start, "document-node() can only hold element()")),
        };
        self.cursor.expect(")")?;
        Ok(Some(test))
    }

    fn inner_kind_test(&mut self) -> Parsed<Option<NodeTest>> {
        let mut ahead = self.cursor;
        let Some(name) = ahead.name().filter(|_| ahead.eat("(")) else { return Ok(None) };
        let kind = match name.whole {
            "node" => None,
            "text" => Some(NodeKind::Text),
            "comment" => Some(NodeKind::Comment),
            "processing-instruction" => Some(NodeKind::Instruction),
            "element" => Some(NodeKind::Element),
            "attribute" => Some(NodeKind::Attribute),
            "schema-element" | "schema-attribute" => {
                return Err(SyntaxError::new(
                    name.offset,
                    "expressions do not see a schema; use element() or attribute()",
                ));
            }
            _ => return Ok(None),
        };
        self.cursor = ahead;
        let test = match kind {
            Some(NodeKind::Instruction) if !self.cursor.at(")") => self.instruction_test()?,
            Some(kind @ (NodeKind::Element | NodeKind::Attribute)) if !self.cursor.at(")") => self.typed_test(kind)?,
            _ => NodeTest { kind, ..NodeTest::ANY },
        };
        self.cursor.expect(")")?;
        Ok(Some(test))
    }

    fn instruction_test(&mut self) -> Parsed<NodeTest> {
        let start = self.cursor;
        let target = self.cursor.string()?.or_else(|| self.cursor.name().map(|name| name.whole.to_owned()));
        let target =
            target.as_deref().map(trim).filter(|name| is_ncname(name)).ok_or_else(|| start.expected("a name"))?;
        Ok(NodeTest { local: Some(Symbol::new(target)), ..NodeTest::of_kind(NodeKind::Instruction) })
    }

    /// A name and perhaps a type. Outside an assertion every node is untyped, so a type allows all nodes or none.
    fn typed_test(&mut self, kind: NodeKind) -> Parsed<NodeTest> {
        let name = self.cursor.name_or_wildcard().ok_or_else(|| self.cursor.expected("a name"))?;
        let test = self.name_test(name, kind)?;
        if !self.cursor.eat(",") {
            return Ok(test);
        }
        let name = self.cursor.name().ok_or_else(|| self.cursor.expected("a type"))?;
        let is_typed = self.in_schema.is_some_and(|in_schema| in_schema.is_typed);
        let allows_nodes = match name.local {
            "untyped" if is_typed => false,
            "anyType" | "untyped" | "anySimpleType" if self.is_in_schema_namespace(name)? => {
                name.local == "anyType" || (name.local == "untyped") == (kind == NodeKind::Element)
            }
            _ if is_typed => {
                self.annotation = Some(self.atomic_type(name)?);
                true
            }
            _ => Type::Untyped.is_a(self.atomic_type(name)?) && kind == NodeKind::Attribute,
        };
        if kind == NodeKind::Element {
            self.cursor.eat("?");
        }
        Ok(if allows_nodes { test } else { NodeTest::NOTHING })
    }
}

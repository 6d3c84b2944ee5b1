//! The grammar of literals, variables, parentheses and function calls.

use super::cursor::Written;
use super::parser::{FUNCTION_NAMESPACE, Parsed, Parser, SCHEMA_NAMESPACE};
use super::{Expr, Lookup, Op, SingleType};
use crate::model::wording::counted;
use crate::model::{Name, Symbol};
use crate::xpath::functions::schema::own_function;
use crate::xpath::functions::{Function, Reads};
use crate::xpath::value::{Number, Type};
use crate::xpath::{Dialect, Item, SyntaxError};

impl Parser<'_> {
    pub(super) fn primary(&mut self) -> Parsed {
        let start = self.cursor.offset;
        if let Some(op) = self.leaf()? {
            return Ok(self.node(op, Vec::new(), start));
        }
        if !self.cursor.rest().starts_with("(:") && self.cursor.eat("(") {
            let inner = self.sequence()?;
            self.cursor.expect(")")?;
            return Ok(inner);
        }
        self.function_call(None)
    }

    /// `first` is an argument that stood before the call.
    pub(super) fn function_call(&mut self, first: Option<Expr>) -> Parsed {
        let name = self.cursor.name().ok_or_else(|| self.cursor.expected("a value, a name or \"(\""))?;
        self.cursor.expect("(")?;
        let mut arguments = if self.cursor.at(")") { Vec::new() } else { self.list()? };
        arguments.splice(..0, first);
        self.cursor.expect(")")?;
        self.call(name, arguments)
    }

    /// A primary expression that holds no other.
    fn leaf(&mut self) -> Parsed<Option<Op>> {
        let start = self.cursor.offset;
        Ok(Some(if let Some(text) = self.cursor.string()? {
            // Interned, so that all threads copy it without counting references.
            Op::Literal(Symbol::new(&text).as_str().into())
        } else if let Some(digits) = self.cursor.number()? {
            let number = match digits {
                _ if digits.contains(['e', 'E']) => Number::parse_floating(digits, Type::Double),
                _ if digits.contains('.') => Number::parse_decimal(digits, self.dialect),
                _ => Number::parse_decimal(digits, Dialect::Gate)
                    .and_then(|whole| Ok(Number::Integer(whole.truncated()?, Type::Integer))),
            };
            Op::Literal(Item::Number(number.map_err(|error| SyntaxError::new(start, error.to_string()))?))
        } else if self.cursor.eat("$") {
            let name = self.variable_name()?;
            self.locals
                .iter()
                .rev()
                .position(|local| *local == name)
                .map_or_else(|| Op::Unbound(name.into()), Op::Local)
        } else if self.cursor.eat(".") {
            Op::ContextItem
        } else if self.cursor.eat_all(&["(", ")"]) {
            Op::Sequence
        } else {
            return Ok(None);
        }))
    }

    fn call(&self, name: Written<'_>, mut arguments: Vec<Expr>) -> Parsed {
        let start = name.offset;
        let namespace = if name.prefix.is_empty() { FUNCTION_NAMESPACE } else { self.namespace(name)? };
        if namespace == SCHEMA_NAMESPACE {
            let target = SingleType { target: self.cast_target(name)?, optional: true };
            check_arity(name, arguments.len(), 1, 1)?;
            return Ok(self.cast(Op::Cast(target), arguments.remove(0), start));
        }
        if let Some(op) = self.declared_call(name, namespace, &mut arguments)? {
            return Ok(self.node(op, arguments, start));
        }
        let of_schema = self.in_schema.and_then(|_| own_function(name.local));
        let Some(function) = of_schema.or(Function::named(name.local)).filter(|_| namespace == FUNCTION_NAMESPACE)
        else {
            let message = format!("unknown function \"{}\"{}", name.whole, Function::suggestion(name.local));
            return Err(SyntaxError::new(start, message));
        };
        check_arity(name, arguments.len(), function.least, function.most)?;
        if function.reads == Reads::ContextByDefault && arguments.len() < function.most {
            let mut context = self.node(Op::ContextItem, Vec::new(), start);
            if matches!(function.name, "string-length" | "normalize-space") {
                context.wrap(Op::Cast(SingleType { target: Type::String, optional: false }));
            }
            arguments.push(context);
        }
        Ok(self.node(Op::Call(function, None), arguments, start))
    }

    /// A call that only has a meaning beside declarations.
    fn declared_call(&self, name: Written<'_>, namespace: &str, arguments: &mut Vec<Expr>) -> Parsed<Option<Op>> {
        let Some(declarations) = self.declarations else { return Ok(None) };
        let (op, least, most) = match name.local {
            _ if namespace != FUNCTION_NAMESPACE => {
                let function = declarations.function(Name::new(namespace, name.prefix, name.local), arguments.len());
                return function
                    .map(|number| Some(Op::Invoke(number)))
                    .map_err(|why| SyntaxError::new(name.offset, why));
            }
            "current" => (Op::Current, 0, 0),
            "document" | "doc" => (Op::Unlinked(Lookup::Document), 1, 1),
            "doc-available" => (Op::Unlinked(Lookup::DocumentAvailable), 1, 1),
            "key" => (Op::Unlinked(Lookup::Key), 2, 3),
            _ => return Ok(None),
        };
        check_arity(name, arguments.len(), least, most)?;
        if arguments.len() < most {
            arguments.push(self.node(Op::Root, Vec::new(), name.offset));
        }
        Ok(Some(op))
    }
}

fn check_arity(name: Written<'_>, given: usize, least: usize, most: usize) -> Parsed<()> {
    let wanted = match most {
        _ if (least..=most).contains(&given) => return Ok(()),
        usize::MAX => format!("at least {}", counted(least, "argument")),
        _ if least == most => counted(least, "argument"),
        _ => format!("{least} to {most} arguments"),
    };
    Err(SyntaxError::new(name.offset, format!("{}() takes {wanted}, not {given}", name.whole)))
}

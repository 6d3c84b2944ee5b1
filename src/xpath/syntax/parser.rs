//! The grammar from whole expressions down to the operands of operators.

use super::cursor::{Cursor, Written};
use super::{Expr, Op, SetOperator};
use crate::model::wording::did_you_mean;
use crate::model::{XML_NAMESPACE, XSI_NAMESPACE};
use crate::xpath::functions::Function;
use crate::xpath::value::{Comparison, Operator, Relation, Type};
use crate::xpath::{Declarations, Dialect, InSchema, StaticContext, SyntaxError, limits};

pub(super) const FUNCTION_NAMESPACE: &str = "http://www.w3.org/2005/xpath-functions";
pub(super) const SCHEMA_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema";
const KNOWN_PREFIXES: [(&str, &str); 4] =
    [("xml", XML_NAMESPACE), ("xs", SCHEMA_NAMESPACE), ("xsi", XSI_NAMESPACE), ("fn", FUNCTION_NAMESPACE)];

pub(super) type Parsed<T = Expr> = Result<T, SyntaxError>;

pub(in crate::xpath) struct Parser<'t> {
    pub(super) cursor: Cursor<'t>,
    pub(super) dialect: Dialect,
    namespaces: &'t [(String, String)],
    pub(super) declarations: Option<&'t dyn Declarations>,
    pub(super) in_schema: Option<InSchema>,
    /// The type that the latest `element()` or `attribute()` of an assertion has named, until it is taken.
    pub(super) annotation: Option<Type>,
    /// The variables in scope, innermost last.
    pub(in crate::xpath) locals: Vec<&'t str>,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Infix {
    Or,
    And,
    Compare(Comparison, Relation),
    Concat,
    Range,
    Arithmetic(Operator),
    Combine(SetOperator),
}

/// A symbol comes before those that it starts with.
const INFIXES: [(&str, Infix); 29] = [
    ("or", Infix::Or),
    ("and", Infix::And),
    ("is", Infix::Compare(Comparison::Node, Relation::Equal)),
    ("<<", Infix::Compare(Comparison::Node, Relation::Less)),
    (">>", Infix::Compare(Comparison::Node, Relation::Greater)),
    ("=", Infix::Compare(Comparison::General, Relation::Equal)),
    ("!=", Infix::Compare(Comparison::General, Relation::NotEqual)),
    ("<=", Infix::Compare(Comparison::General, Relation::LessOrEqual)),
    ("<", Infix::Compare(Comparison::General, Relation::Less)),
    (">=", Infix::Compare(Comparison::General, Relation::GreaterOrEqual)),
    (">", Infix::Compare(Comparison::General, Relation::Greater)),
    ("eq", Infix::Compare(Comparison::Value, Relation::Equal)),
    ("ne", Infix::Compare(Comparison::Value, Relation::NotEqual)),
    ("le", Infix::Compare(Comparison::Value, Relation::LessOrEqual)),
    ("lt", Infix::Compare(Comparison::Value, Relation::Less)),
    ("ge", Infix::Compare(Comparison::Value, Relation::GreaterOrEqual)),
    ("gt", Infix::Compare(Comparison::Value, Relation::Greater)),
    ("||", Infix::Concat),
    ("to", Infix::Range),
    ("+", Infix::Arithmetic(Operator::Add)),
    ("-", Infix::Arithmetic(Operator::Subtract)),
    ("*", Infix::Arithmetic(Operator::Multiply)),
    ("div", Infix::Arithmetic(Operator::Divide)),
    ("idiv", Infix::Arithmetic(Operator::WholeDivide)),
    ("mod", Infix::Arithmetic(Operator::Modulo)),
    ("|", Infix::Combine(SetOperator::Union)),
    ("union", Infix::Combine(SetOperator::Union)),
    ("intersect", Infix::Combine(SetOperator::Intersect)),
    ("except", Infix::Combine(SetOperator::Except)),
];

impl Infix {
    fn precedence(self) -> u8 {
        match self {
            Self::Or => 1,
            Self::And => 2,
            Self::Compare(..) => 3,
            Self::Concat => 4,
            Self::Range => 5,
            Self::Arithmetic(Operator::Add | Operator::Subtract) => 6,
            Self::Arithmetic(_) => 7,
            Self::Combine(SetOperator::Union) => 8,
            Self::Combine(_) => 9,
        }
    }

    /// The operation of a chain that starts with this operator.
    fn op(self) -> Op {
        match self {
            Self::Or => Op::Or,
            Self::And => Op::And,
            Self::Compare(how, relation) => Op::Compare(how, relation),
            Self::Concat => Op::Call(Function::concat(), None),
            Self::Range => Op::Range,
            Self::Arithmetic(_) => Op::Arithmetic(Vec::new()),
            Self::Combine(_) => Op::Combine(Vec::new()),
        }
    }
}

impl<'t> Parser<'t> {
    /// A parser of the text from `offset` on.
    pub(in crate::xpath) fn new(text: &'t str, offset: usize, context: &'t StaticContext<'_>) -> Self {
        let cursor = Cursor::new(text, offset);
        let declarations = context.declarations.as_deref().map(|declarations| declarations as &dyn Declarations);
        Self {
            cursor,
            dialect: context.dialect,
            namespaces: &context.namespaces,
            declarations,
            in_schema: context.in_schema,
            annotation: None,
            locals: Vec::new(),
            depth: 0,
        }
    }

    /// Where the next token starts.
    pub(in crate::xpath) fn offset(&self) -> usize {
        self.cursor.offset
    }

    pub(in crate::xpath) fn eat(&mut self, token: &str) -> bool {
        self.cursor.eat(token)
    }

    /// Checks that the expression ends here: at `closer`, or with the text if that is empty.
    pub(in crate::xpath) fn expect_end(&self, closer: &str) -> Parsed<()> {
        match closer {
            "" if !self.cursor.rest().is_empty() => {
                Err(self.cursor.expected("an operator or the end of the expression"))
            }
            _ if !self.cursor.at(closer) => Err(self.cursor.expected(&format!("an operator or \"{closer}\""))),
            _ => Ok(()),
        }
    }

    pub(super) fn node(&self, op: Op, operands: Vec<Expr>, start: usize) -> Expr {
        Expr::new(op, operands, start..self.cursor.end.max(start))
    }

    /// One or more expressions between commas.
    pub(in crate::xpath) fn sequence(&mut self) -> Parsed {
        let start = self.cursor.offset;
        let mut members = self.list()?;
        Ok(if members.len() == 1 { members.remove(0) } else { self.node(Op::Sequence, members, start) })
    }

    pub(super) fn list(&mut self) -> Parsed<Vec<Expr>> {
        let mut members = vec![self.single()?];
        while self.cursor.eat(",") {
            members.push(self.single()?);
        }
        Ok(members)
    }

    /// An expression without a top-level comma.
    pub(in crate::xpath) fn single(&mut self) -> Parsed {
        self.nested(|parser| {
            let start = parser.cursor.offset;
            for (keyword, op) in [("for", Op::For), ("let", Op::Let), ("some", Op::Some), ("every", Op::Every)] {
                if parser.cursor.eat_all(&[keyword, "$"]) {
                    return parser.binding(op, start);
                }
            }
            if parser.cursor.eat_all(&["if", "("]) { parser.conditional(start) } else { parser.operators(0) }
        })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == limits::NESTING {
            return Err(limits::too_deep(self.cursor.offset));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// From the name of a variable to the end of the expression that sees it.
    fn binding(&mut self, op: Op, start: usize) -> Parsed {
        let name = self.variable_name()?;
        self.cursor.expect(if matches!(op, Op::Let) { ":=" } else { "in" })?;
        let value = self.single()?;
        self.locals.push(name);
        let body = if self.cursor.eat_all(&[",", "$"]) {
            self.nested(|parser| parser.binding(op.clone(), start))?
        } else {
            self.cursor.expect(if matches!(op, Op::For | Op::Let) { "return" } else { "satisfies" })?;
            self.single()?
        };
        self.locals.pop();
        Ok(self.node(op, vec![value, body], start))
    }

    pub(super) fn variable_name(&mut self) -> Parsed<&'t str> {
        let name = self.cursor.name().ok_or_else(|| self.cursor.expected("a name after $"))?;
        if !name.prefix.is_empty() {
            self.namespace(name)?;
        }
        Ok(name.whole)
    }

    fn conditional(&mut self, start: usize) -> Parsed {
        let mut operands = Vec::new();
        loop {
            operands.push(self.sequence()?);
            self.cursor.expect(")")?;
            self.cursor.expect("then")?;
            operands.push(self.single()?);
            if !self.cursor.eat("else") {
                return Err(self.cursor.expected("\"else\" (write \"else ()\" for nothing)"));
            }
            if !self.cursor.eat_all(&["if", "("]) {
                operands.push(self.single()?);
                return Ok(self.node(Op::If, operands, start));
            }
        }
    }

    fn next_infix(&self) -> Option<(&'static str, Infix)> {
        INFIXES.iter().copied().find(|(token, _)| self.cursor.at(token))
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn operators(&mut self, floor: u8) -> Parsed {
        let start = self.cursor.offset;
        let mut left = self.typed_operand()?;
        while let Some((_, first)) = self.next_infix().filter(|(_, infix)| infix.precedence() > floor) {
            let (mut op, mut operands, level) = (first.op(), vec![left], first.precedence());
            while let Some((token, infix)) = self.next_infix().filter(|(_, infix)| infix.precedence() == level) {
                match (&mut op, infix) {
                    (Op::Arithmetic(operators), Infix::Arithmetic(operator)) => operators.push(operator),
                    (Op::Combine(operators), Infix::Combine(operator)) => operators.push(operator),
                    (Op::Compare(..) | Op::Range, _) if operands.len() == 2 => {
                        let message = format!("\"{token}\" cannot be chained; use \"and\" or parentheses");
                        return Err(SyntaxError::new(self.cursor.offset, message));
                    }
                    _ => {}
                }
                self.cursor.advance(token.len());
                operands.push(self.nested(|parser| parser.operators(level))?);
            }
            left = self.node(op, operands, start);
        }
        Ok(left)
    }

    /// A path with its signs before it, and its casts and type tests after it.
    fn typed_operand(&mut self) -> Parsed {
        let (start, mut sign) = (self.cursor.offset, None);
        while let Some(minus) = [("-", true), ("+", false)].iter().find(|(token, _)| self.cursor.eat(token)) {
            sign = Some(sign.unwrap_or(false) != minus.1);
        }
        let mut operand = self.mapped_path()?;
        if let Some(negate) = sign {
            operand = self.node(Op::Sign { negate }, vec![operand], start);
        }
        self.arrows(operand, start).and_then(|operand| self.type_operators(operand, start))
    }

    /// Paths joined by `!`.
    fn mapped_path(&mut self) -> Parsed {
        let start = self.cursor.offset;
        let mut mapped = self.path()?;
        for _ in 0..limits::NESTING {
            if self.cursor.at("!=") || !self.cursor.eat("!") {
                return Ok(mapped);
            }
            let operands = vec![mapped, self.path()?];
            mapped = self.node(Op::Map, operands, start);
        }
        Err(limits::too_deep(start))
    }

    /// `a => f(b)` is `f(a, b)`. Where `=>` is more likely a slip for `>=`, it stays a mistake.
    fn arrows(&mut self, mut operand: Expr, start: usize) -> Parsed {
        for _ in 0..limits::NESTING {
            if self.dialect == Dialect::Gate || !self.cursor.eat("=>") {
                return Ok(operand);
            }
            operand = self.function_call(Some(operand))?;
            operand.span.start = start;
        }
        Err(limits::too_deep(start))
    }

    pub(super) fn bound_namespace(&self, prefix: &str) -> Option<&'t str> {
        self.bindings().find(|(bound, _)| *bound == prefix).map(|(_, namespace)| namespace)
    }

    fn bindings(&self) -> impl Iterator<Item = (&'t str, &'t str)> + use<'t> {
        self.namespaces.iter().rev().map(|(prefix, uri)| (prefix.as_str(), uri.as_str())).chain(KNOWN_PREFIXES)
    }

    /// The namespace of a name that has a prefix.
    pub(super) fn namespace(&self, name: Written<'_>) -> Parsed<&'t str> {
        self.bound_namespace(name.prefix).ok_or_else(|| {
            let near = did_you_mean(name.prefix, self.bindings().map(|(prefix, _)| prefix));
            SyntaxError::new(name.offset, format!("the prefix \"{}\" is not declared{near}", name.prefix))
        })
    }
}

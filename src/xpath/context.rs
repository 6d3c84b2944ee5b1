//! What an expression is compiled against, and what it runs against.

use smallvec::SmallVec;

use super::eval::{Cache, RowCache};
use super::functions::ONLY_IN_TEMPLATES;
use super::value::{Moment, Type};
use super::{Declarations, EvalError, Item, PartialAggregate, Session};
use crate::model::message::{Message, message};
use crate::model::{CellId, NodeId, Origin, RowId, SourceId, Symbol, Tree};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// XPath as the standard has it, for Schematron.
    Standard,
    /// Exact decimals, blanks and lenient names, for everything else.
    Gate,
}

/// The names that an expression may use.
pub(crate) struct StaticContext<'a> {
    pub(super) dialect: Dialect,
    pub(super) namespaces: Vec<(String, String)>,
    pub(super) constants: Vec<(String, Item<'static>)>,
    pub(super) scope: Option<&'a mut dyn Scope>,
    pub(super) context_row: Option<SourceId>,
    pub(super) declarations: Option<&'a mut dyn Declarations>,
    /// Values are converted as in XPath 1.0.
    pub(super) is_version_1: bool,
    pub(super) in_schema: Option<InSchema>,
    /// Set when an expression compiled in this context depends on how text is split into text nodes.
    pub sees_text_nodes: bool,
}

/// What an XSD 1.1 gives to its tests. They run on a copy of one element, which has no parent.
#[derive(Debug, Clone, Copy)]
pub(crate) struct InSchema {
    /// The namespace of element names without a prefix, and of type names.
    pub default_namespace: Symbol,
    pub base_uri: Symbol,
    /// It is an assertion, so nodes have the values that [`ValueTypes`] gives them, and there is a `$value`.
    pub is_typed: bool,
}

impl<'a> StaticContext<'a> {
    pub(crate) fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            namespaces: Vec::new(),
            constants: Vec::new(),
            scope: None,
            context_row: None,
            declarations: None,
            is_version_1: false,
            in_schema: None,
            sees_text_nodes: false,
        }
    }

    /// Binds prefixes to namespaces. Of two bindings of one prefix the later holds.
    pub(crate) fn with_namespaces(mut self, bindings: &[(impl AsRef<str>, impl AsRef<str>)]) -> Self {
        self.namespaces.extend(bindings.iter().map(|(prefix, uri)| (prefix.as_ref().into(), uri.as_ref().into())));
        self
    }

    /// Gives `$name` a value.
    pub(crate) fn with_constant(mut self, name: &str, value: Item<'static>) -> Self {
        self.constants.push((name.to_owned(), value));
        self
    }

    /// Gives each `$name` its untyped text, as for a flow's parameters.
    pub(crate) fn with_params(self, params: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>) -> Self {
        params.into_iter().fold(self, |context, (name, text)| {
            context.with_constant(name.as_ref(), Item::cell(Symbol::of_data(text.as_ref()).as_str(), Origin::UNKNOWN))
        })
    }

    /// Makes names columns of rows, where they would be elements of a tree.
    pub(crate) fn with_scope(mut self, scope: &'a mut dyn Scope) -> Self {
        self.scope = Some(scope);
        self
    }

    /// Adds what XSLT adds: declared variables and functions, `current()`, `key()` and `document()`.
    pub(crate) fn with_declarations(mut self, declarations: &'a mut dyn Declarations) -> Self {
        self.declarations = Some(declarations);
        self
    }

    /// Has values converted as XPath 1.0 does: a list stands for its first item, and all numbers are doubles.
    pub(crate) fn with_version_1(mut self, is_version_1: bool) -> Self {
        self.is_version_1 = is_version_1;
        self
    }

    pub(crate) fn in_schema(mut self, in_schema: InSchema) -> Self {
        self.in_schema = Some(in_schema);
        self
    }

    /// Says that `.` is a row of this source.
    pub(crate) fn with_context_row(mut self, source: Option<SourceId>) -> Self {
        self.context_row = source;
        self
    }
}

/// Resolves variables and columns at compile time. An `Err` is the whole message.
pub(crate) trait Scope {
    fn variable(&mut self, name: &str) -> Result<Variable, String>;

    /// `focus` has the sources of the rows that the expression itself has stepped into, innermost last.
    fn column(&mut self, name: &str, focus: &[SourceId], how: ColumnUse) -> Result<Column, Message>;

    /// Asks whether the expression may read files.
    fn allow_files(&mut self) -> Result<(), &'static str> {
        Err(ONLY_IN_TEMPLATES)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variable {
    pub slot: u32,
    /// The source whose rows it holds.
    pub rows: Option<SourceId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Column {
    pub slot: u32,
    /// The position of the row that has the column, among the rows that the expression has stepped into. `None` stands
    /// for the row of the host's enclosing loop.
    pub focus: Option<usize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) struct ColumnUse {
    /// It follows a slash, so only the innermost focus may own it.
    pub step: bool,
    /// It is the whole first argument of a function over many values, such as `sum`.
    pub many: bool,
}

/// Says which type a flow or an XSD gives to text that expressions see as untyped. Comparisons ask it.
pub(crate) trait ValueTypes {
    /// [`Type::String`] stands for a column that is declared as text.
    fn of_cell(&self, _cell: CellId) -> Option<Type> {
        None
    }

    fn of_node(&self, _tree: &Tree, _node: NodeId) -> Option<Type> {
        None
    }

    /// Only an assertion of an XSD has them.
    fn annotations(&self) -> Option<&dyn Annotations> {
        None
    }
}

/// What validation has found out about the nodes that an assertion sees.
pub(crate) trait Annotations {
    /// Appends the typed value of an element or an attribute; without a node, `$value`.
    fn push_value<'a>(&self, tree: &'a Tree, node: Option<NodeId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError>;

    /// The built-in atomic type that the node's type is or comes from, if there is one.
    fn atomic_type(&self, node: NodeId) -> Option<Type>;

    fn is_nilled(&self, node: NodeId) -> bool;
}

/// Gives the values of what a [`Scope`] resolved. A method that has an `out` appends to it, and leaves the rest alone.
pub(crate) trait Host<'a>: ValueTypes {
    /// `focus` is the innermost row that the expression itself has stepped into.
    fn variable(&self, slot: u32, focus: Option<RowId>, out: &mut Vec<Item<'a>>);

    /// What [`Host::variable`] gives for a variable that holds rows, as their numbers.
    fn rows(&self, slot: u32, focus: Option<RowId>) -> SmallVec<[u32; 8]>;

    /// Appends nothing for a blank cell. `row` is `None` for a column of the host's enclosing loop.
    fn cell(&self, slot: u32, row: Option<RowId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError>;

    /// Where the cell is for which [`Host::cell`] gave nothing.
    fn blank_origin(&self, slot: u32, row: Option<RowId>) -> Origin;

    /// Whether the rows of the variable depend on the row in focus, if that is a row of `focus`.
    fn is_joined(&self, slot: u32, focus: SourceId) -> bool;

    /// Where to cache what is computed from the rows of a variable, and which rows it holds now when no joined row is in
    /// focus. `None` if they change too often for that to pay.
    fn row_cache(&self, slot: u32) -> Option<(&RowCache, RowsVersion)>;

    fn files(&self) -> Option<&dyn FileReader> {
        None
    }
}

/// Reads the files that `file-base64` names.
pub(crate) trait FileReader: Send + Sync {
    /// The error says what the path is instead, as in `a hidden file`.
    fn read(&self, path: &str) -> Result<Vec<u8>, String>;
}

/// Stays the same only while a variable, and each variable of a source that is joined to it, holds the same rows.
pub(crate) type RowsVersion = [u64; 2];

/// The fixed current date and time of a run. Its time zone is that of all dates that have none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Now(pub(super) Moment);

impl Now {
    /// The system's clock, to the second, in UTC.
    pub(crate) fn system() -> Self {
        Self(Moment::at_utc(jiff::Timestamp::now().as_second()))
    }

    /// Reads `2026-01-31T12:00:00+01:00` or a date alone. Without a time zone it is UTC.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let moment = Moment::parse(text, Type::DateTime).or_else(|| Moment::parse(text, Type::Date))?;
        Some(Self(Moment { kind: Type::DateTime, zone: moment.zone.or(Some(0)), ..moment }))
    }

    /// For a report. A year of over four digits gives the start of 1970.
    pub(crate) fn timestamp(self) -> jiff::Timestamp {
        jiff::Timestamp::from_nanosecond(self.0.instant(0)).unwrap_or_default()
    }
}

impl std::fmt::Display for Now {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl Default for Now {
    /// The start of 1970.
    fn default() -> Self {
        Self(Moment::at_utc(0))
    }
}

/// Returns the merged partial aggregates of the records that placeholders under a node stand for. The index says which
/// total of the expression is meant.
pub(crate) type TotalsHook<'a> = &'a dyn Fn(usize, NodeId) -> Result<PartialAggregate, EvalError>;

/// What expressions run against. Keep one for as long as the tree stays the same: it remembers the values of
/// document-wide subexpressions, and making one allocates nothing.
pub(crate) struct Env<'a> {
    pub tree: &'a Tree,
    pub host: Option<&'a dyn Host<'a>>,
    pub now: Now,
    pub(super) types: Option<&'a dyn ValueTypes>,
    pub(super) totals: Option<TotalsHook<'a>>,
    pub(super) cache: Cache,
    /// Tests turn this off, to compare the results with those of the plain evaluation.
    pub(super) uses_indexes: bool,
    pub(super) session: Option<&'a Session<'a>>,
}

impl<'a> Env<'a> {
    pub(crate) fn new(tree: &'a Tree, now: Now) -> Self {
        Self {
            tree,
            host: None,
            now,
            types: None,
            totals: None,
            cache: Cache::default(),
            uses_indexes: true,
            session: None,
        }
    }

    pub(crate) fn with_host(self, host: &'a dyn Host<'a>) -> Self {
        Self { host: Some(host), ..self.with_types(host) }
    }

    pub(crate) fn with_types(self, types: &'a dyn ValueTypes) -> Self {
        Self { types: Some(types), ..self }
    }

    pub(crate) fn with_totals(self, totals: TotalsHook<'a>) -> Self {
        Self { totals: Some(totals), cache: Cache::default(), ..self }
    }
}

/// What `.`, `position()` and `last()` give.
#[derive(Debug, Clone, Default)]
pub(crate) struct Focus<'a> {
    pub item: Option<Item<'a>>,
    pub position: usize,
    pub size: usize,
}

impl<'a> Focus<'a> {
    /// On one item alone.
    pub(crate) fn on(item: Item<'a>) -> Self {
        Self { item: Some(item), position: 1, size: 1 }
    }

    pub(crate) fn node(node: NodeId) -> Self {
        Self::on(Item::Node(node))
    }

    #[inline]
    pub(super) fn context_item(&self) -> Result<&Item<'a>, EvalError> {
        self.item.as_ref().ok_or_else(|| {
            EvalError::new("XPDY0002", message!("there is no current item here for {} or a path", Message::value(".")))
        })
    }
}

//! Random searches on random data give the same items and the same errors with indexes as without.

use fastrand::Rng;
use smallvec::SmallVec;

use super::*;
use crate::model::message::Message;
use crate::model::{CellId, Name, NodeId, NodeKind, Origin, Place, RowId, SourceId};

/// Each column of a test draws most of its values from one of these lists, and a few from any.
const VALUES: [&[&str]; 8] = [
    &["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"],
    &["1", "01", "1.0", " 1", "2", "2.00", "-0", "0", "true", "1e0", "10000000000000000001", "10000000000000000002"],
    &["a", "b", "c", "A1", "A10", "A2", "b "],
    &["2027-01-01", "2027-01-02", "2027-01-02Z", "2027-01-02+01:00", "2027-03-01", "02.01.2027"],
    &["2027-01-01T10:00:00Z", "2027-01-01T11:00:00+01:00", "2027-01-01T12:00:00", "2027-01-02T00:00:00Z"],
    &["1", "2", "", " ", "3"],
    &["1", "2", "3", "NaN", "INF", "-INF", "0.1", "0.10000000000000001"],
    &["x", "5 kg", "10 kg", "€5", "10:00:00", "2027"],
];
const CONVERSIONS: [&str; 22] = [
    "_",
    "_",
    "_",
    "_",
    "_",
    "_",
    "_",
    "_",
    "_",
    "string(_)",
    "normalize-space(_)",
    "concat(_, '')",
    "number(_)",
    "xs:decimal(_)",
    "xs:double(_)",
    "xs:float(_)",
    "xs:date(_)",
    "xs:dateTime(_)",
    "(_ div 3)",
    "(_, '2')",
    "(_, 1)[1]",
    "boolean(_)",
];
const OPERATORS: [&str; 18] =
    ["=", "=", "=", "=", "=", "=", "=", "eq", "eq", "!=", "ne", "<", "<=", ">", ">=", "lt", "ge", "<"];

/// In these forms `S` is the sequence, `P` a predicate, `V` a condition on `$v`, `K` a value of an item, `W` a value of
/// the context, and `~` an operator.
const FORMS: [&str; 36] = [
    "S[P]",
    "S[P]",
    "S[P][P]",
    "S[P]/K",
    "S[P][1]",
    "S[P][2]",
    "S[P][last()]",
    "(S)[P][1]",
    "S[2][P]",
    "S[1]",
    "count(S)",
    "count(S[P])",
    "count(S[P])",
    "not(S[P])",
    "exists(S[P]/K)",
    "boolean(S[P]/K)",
    "sum(S[P]/K)",
    "distinct-values(S[P]/K)",
    "S/K ~ W",
    "W ~ S/K",
    "W ~ S[P]/K",
    "(S/K)[. ~ W]",
    "S[P]/K ~ S/K",
    "some $v in S satisfies V",
    "every $v in S satisfies V",
    "some $v in S[P] satisfies V",
    "every $v in S/K satisfies $v ~ W",
    "for $v in S return if (V) then $v else ()",
    "index-of(S/K, W)",
    "index-of(S[P]/K, W)",
    "count(S[P and P])",
    "count(S[P or P])",
    "count(S[P]/K)",
    "count(S/K[. ~ W])",
    "W ~ data(S/K)",
    "W ~ distinct-values(S[P]/K)",
];
const TESTS: [&str; 12] =
    ["C", "C", "C", "C", "C", "C", "not(C)", "C and C", "C or C", "(C or C) and C", "not(C or C)", "C and not(C)"];

/// The words of the expressions over one kind of data.
struct Vocabulary<'v> {
    sequences: &'v [&'v str],
    keys: &'v [&'v str],
    /// What stands before a key to read it from the context.
    context: &'v str,
    /// Further conditions, for predicates.
    conditions: &'v [&'v str],
}

fn pick<'t>(random: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[random.usize(..choices.len())]
}

impl Vocabulary<'_> {
    fn value(&self, random: &mut Rng, owner: &str, key: &str, conversion: &str) -> String {
        let key = if random.u8(..5) == 0 { pick(random, self.keys) } else { key };
        let conversion = if random.u8(..3) == 0 { pick(random, &CONVERSIONS) } else { conversion };
        conversion.replace('_', &format!("{owner}{key}"))
    }

    fn comparison(&self, random: &mut Rng, item: &str) -> String {
        if item.is_empty() && random.u8(..6) == 0 {
            return pick(random, self.conditions).replace('#', self.context);
        }
        let (key, conversion) = (pick(random, self.keys), pick(random, &CONVERSIONS));
        let owners = [[item, self.context], [self.context, item], [item, item], [self.context; 2]];
        let [left, right] =
            owners[[0, 0, 0, 0, 1, 1, 2, 3][random.usize(..8)]].map(|owner| self.value(random, owner, key, conversion));
        format!("{left} {} {right}", pick(random, &OPERATORS))
    }

    fn test(&self, random: &mut Rng, item: &str) -> String {
        let form = pick(random, &TESTS);
        form.chars().map(|letter| if letter == 'C' { self.comparison(random, item) } else { letter.into() }).collect()
    }

    fn expression(&self, random: &mut Rng) -> String {
        let (key, conversion) = (pick(random, self.keys), pick(random, &CONVERSIONS));
        let form = pick(random, &FORMS);
        let expand = |letter| match letter {
            'S' => pick(random, self.sequences).to_owned(),
            'P' => self.test(random, ""),
            'V' => self.test(random, "$v/"),
            'K' => self.value(random, "", key, conversion),
            'W' => self.value(random, self.context, key, conversion),
            '~' => pick(random, &OPERATORS).to_owned(),
            other => other.into(),
        };
        form.chars().map(expand).collect()
    }
}

/// Three columns of this many values. `None` is a missing one.
fn columns(random: &mut Rng, rows: usize) -> [Vec<Option<&'static str>>; 3] {
    [(); 3].map(|()| {
        let usual = VALUES[random.usize(..VALUES.len() + 4).saturating_sub(4)];
        let usual = &usual[..if random.u8(..4) == 0 { 1 } else { usual.len() }];
        let is_clean = random.bool();
        let value = |_| match random.u8(..30) {
            0 if !is_clean => None,
            1 if !is_clean => random.choice(VALUES).map(|any| pick(random, any)),
            _ => Some(pick(random, usual)),
        };
        (0..rows).map(value).collect()
    })
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEARCH_SEEDS").map_or(12, |count| count.parse().unwrap())
}

/// The items with their types and origins, or the whole error.
fn outcome<'a>(expression: &Expression, env: &Env<'a>, focus: &Focus<'a>) -> Result<Vec<String>, EvalError> {
    let mut items = Vec::new();
    expression.evaluate(env, focus, &mut items)?;
    Ok(items.into_iter().map(|item| format!("{:?}", item.into_owned())).collect())
}

/// The attribute `b` is a decimal.
struct TypedAttribute;

impl ValueTypes for TypedAttribute {
    fn of_node(&self, tree: &Tree, node: NodeId) -> Option<Type> {
        (tree.name(node).local().as_str() == "b").then_some(Type::Decimal)
    }
}

/// Declares `$earlier` as the preceding siblings, and the key `k`.
struct Declaring(Library);

impl Declarations for Declaring {
    fn library(&self) -> &Library {
        &self.0
    }

    fn variable(&self, _: &str) -> Result<Declared, String> {
        Ok(Declared { number: 0, of_current: true, is_sideways_path: true })
    }

    fn function(&self, name: Name, _: usize) -> Result<usize, String> {
        Err(format!("unknown function {name}"))
    }

    fn key(&self, _: &str) -> Result<usize, String> {
        Ok(0)
    }

    fn document(&mut self, reference: &str) -> Result<usize, String> {
        Err(format!("unknown document {reference}"))
    }
}

fn declarations() -> Declaring {
    let context = || StaticContext::new(Dialect::Standard);
    let expression = |text| Expression::compile(text, &mut context()).unwrap();
    let key =
        Key { nodes: Pattern::compile("x", &mut context()).unwrap(), values: expression("@a"), is_textual: false };
    let variables = vec![Some(expression("preceding-sibling::x"))];
    Declaring(Library { variables, keys: vec![vec![key]], ..Library::default() })
}

/// Two groups of `x` elements, some of them nested, with `y` elements between them.
fn document(random: &mut Rng) -> Tree {
    let [a, b, k] = columns(random, 96);
    let attribute = |name, value: Option<&str>| value.map(|value| format!(" {name}='{value}'")).unwrap_or_default();
    let repeats = random.bool();
    let mut xml = "<r><g>".to_owned();
    for row in 0..96 {
        let count = if repeats { random.usize(..3) } else { 1 };
        let keys: String =
            k.iter().cycle().skip(row).take(count).flatten().map(|text| format!("<k>{text}</k>")).collect();
        let inner = if row % 17 == 0 { format!("<x{}/>", attribute("a", a[row / 2])) } else { String::new() };
        xml += &format!("<x{}{}>{keys}{inner}</x><y/>\n", attribute("a", a[row]), attribute("b", b[row]));
        if row == 79 {
            xml += "</g><g>";
        }
    }
    Tree::parse(&(xml + "</g></r>"))
}

#[test]
fn searches_in_trees_agree_with_the_plain_evaluation() {
    let sequences = [
        "preceding-sibling::x",
        "following-sibling::x",
        "preceding::x",
        "following::x",
        "preceding-sibling::*",
        "//x",
        "../x",
        "../../g/x",
        "(../x except .)",
        "(preceding-sibling::x | following-sibling::x)",
        "k[1]/../preceding-sibling::x",
        "k[1]/(../following-sibling::x)",
        "ancestor::g/x",
        "key('k', @a)",
        "$earlier",
        "current()/../x",
    ];
    let conditions = [
        "k[. = #@a]",
        "not(. is #.)",
        ". << #.",
        "@a",
        "position() < 40",
        "k = /r/g[1]/x[@a = #@a]/k",
        "contains(@a, #@b)",
    ];
    let mut answered = 0;
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let (tree, mut declared) = (document(random), declarations());
        let elements = tree.subtree(NodeId::DOCUMENT).filter(|&node| tree.kind(node) == NodeKind::Element);
        let contexts: Vec<NodeId> =
            elements.filter(|&node| tree.name(node).local().as_str() == "x").step_by(9).collect();
        for round in 0..45 {
            let (is_gate, is_version_1) = (round % 3 == 0, round % 3 == 1);
            let words = Vocabulary {
                sequences: &sequences[..if is_gate { 13 } else { 16 }],
                keys: &["@a", "@b", "k"],
                context: if is_gate { "$c/" } else { "current()/" },
                conditions: &conditions,
            };
            let text = format!("{}{}", if is_gate { "let $c := . return " } else { "" }, words.expression(random));
            let mut context = StaticContext::new(if is_gate { Dialect::Gate } else { Dialect::Standard })
                .with_version_1(is_version_1);
            if !is_gate {
                context = context.with_declarations(&mut declared);
            }
            let expression = Expression::compile(&text, &mut context).expect(&text);
            let [indexed, plain] = [true, false].map(|uses_indexes| {
                let session = Session::new(&declared.0, &tree).unwrap();
                let env = if is_gate { Env::new(&tree, now()).with_types(&TypedAttribute) } else { session.env(now()) };
                let env = Env { uses_indexes, ..env };
                let on = |&node: &NodeId| {
                    session.visit(node);
                    outcome(&expression, &env, &Focus::node(node))
                };
                contexts.iter().map(on).collect::<Vec<_>>()
            });
            for (indexed, plain) in indexed.iter().zip(&plain) {
                assert_eq!(indexed, plain, "seed {seed}, round {round}: {text}");
            }
            answered += usize::from(plain.iter().any(|one| one.is_ok() && *one != plain[0]));
        }
    }
    assert!(answered > seeds().count() * 5, "only {answered} searches gave differing answers");
}

/// The sources `p` and `q` have the same cells, and `$l` is the row of `q` after the one in focus. The column `b` is a
/// decimal and `k` is declared as text. The cell `x` cannot be read. The enclosing loop is at one row of `p`.
struct Rows {
    columns: [Vec<Option<&'static str>>; 3],
    current: std::cell::Cell<u32>,
    cache: RowCache,
}

const P: u32 = 0;
const Q: u32 = 1;
const L: u32 = 2;

struct Columns;

impl Scope for Columns {
    fn variable(&mut self, name: &str) -> Result<Variable, String> {
        let slot = "pql".find(name).ok_or("no such source")?;
        Ok(Variable { slot: slot as u32, rows: Some(SourceId(slot as u8)) })
    }

    fn column(&mut self, name: &str, focus: &[SourceId], _: ColumnUse) -> Result<Column, Message> {
        Ok(Column { slot: "abk".find(name).ok_or("no such column")? as u32, focus: focus.len().checked_sub(1) })
    }
}

impl ValueTypes for Rows {
    fn of_cell(&self, cell: CellId) -> Option<Type> {
        [None, Some(Type::Decimal), Some(Type::String)][usize::from(cell.column)]
    }
}

impl<'a> Host<'a> for Rows {
    fn variable(&self, slot: u32, focus: Option<RowId>, out: &mut Vec<Item<'a>>) {
        out.extend(
            self.rows(slot, focus).into_iter().map(|row| Item::Row(RowId { source: SourceId(slot as u8), row })),
        );
    }

    fn rows(&self, slot: u32, focus: Option<RowId>) -> SmallVec<[u32; 8]> {
        let count = self.columns[0].len() as u32;
        match focus {
            _ if slot == P => SmallVec::from_slice(&[self.current.get()]),
            Some(focus) if self.is_joined(slot, focus.source) => SmallVec::from_slice(&[(focus.row + 1) % count]),
            _ => (0..count).collect(),
        }
    }

    fn cell(&self, slot: u32, row: Option<RowId>, out: &mut Vec<Item<'a>>) -> Result<(), EvalError> {
        let origin = self.blank_origin(slot, row);
        match self.columns[slot as usize][row.map_or(self.current.get(), |row| row.row) as usize] {
            Some("x") => return Err(EvalError::new("FORG0001", "the cell does not fit its type").at(origin)),
            Some(text) if !text.trim().is_empty() => out.push(Item::cell(text, origin)),
            _ => {}
        }
        Ok(())
    }

    fn blank_origin(&self, slot: u32, row: Option<RowId>) -> Origin {
        let row = row.unwrap_or(RowId { source: SourceId(P as u8), row: self.current.get() });
        Place::Cell(CellId { row, column: slot as u16 }).into()
    }

    fn is_joined(&self, slot: u32, focus: SourceId) -> bool {
        slot == L && focus.index() == Q as usize
    }

    fn row_cache(&self, slot: u32) -> Option<(&RowCache, RowsVersion)> {
        (slot != P).then_some((&self.cache, [0, 0]))
    }
}

#[test]
fn searches_in_rows_agree_with_the_plain_evaluation() {
    let conditions = ["a", "$l/a = #a", "b = $q[a = #a]/b", "not(. is $p)", "position() < 40", "count($q) > 3"];
    let sequences = ["$q", "$q", "$q", "$q[a]", "reverse($q)", "$l"];
    let words = Vocabulary { sequences: &sequences, keys: &["a", "b", "k"], context: "$p/", conditions: &conditions };
    let (tree, mut answered) = (Tree::default(), 0);
    for seed in seeds() {
        let random = &mut Rng::with_seed(seed);
        let rows = Rows { columns: columns(random, 60), current: 0.into(), cache: RowCache::default() };
        for round in 0..30 {
            let (text, mut columns) = (words.expression(random), Columns);
            let mut context = StaticContext::new(Dialect::Gate).with_scope(&mut columns);
            let expression = Expression::compile(&text, &mut context).expect(&text);
            let mut answers = Vec::new();
            for row in (0..60).step_by(6) {
                rows.current.set(row);
                let [indexed, plain] = [true, false].map(|uses_indexes| {
                    outcome(
                        &expression,
                        &Env { uses_indexes, ..Env::new(&tree, now()).with_host(&rows) },
                        &Focus::default(),
                    )
                });
                assert_eq!(indexed, plain, "seed {seed}, round {round}, row {row}: {text}");
                answers.extend(plain);
            }
            answered += usize::from(answers.iter().any(|answer| *answer != answers[0]));
        }
    }
    assert!(answered > seeds().count() * 3, "only {answered} searches gave differing answers");
}

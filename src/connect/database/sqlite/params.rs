//! Chooses whether a parameter is bound as a number or as text.
//!
//! SQLite converts a value only when it compares it with a typed column. Elsewhere any text ranks above any number, so
//! `sum(price) >= '2.50'` and `strftime('%Y', day) = 2027` are never true. The compiled query shows such comparisons.

use rusqlite::Connection;
use rusqlite::types::Value;

use crate::connect::database::Failure;
use crate::connect::database::exact::Decimal;

const COMPARISONS: [&str; 6] = ["Eq", "Ne", "Lt", "Le", "Gt", "Ge"];
const TEXT_FUNCTIONS: [&str; 12] = [
    "strftime",
    "substr",
    "substring",
    "trim",
    "ltrim",
    "rtrim",
    "replace",
    "printf",
    "format",
    "lower",
    "upper",
    "concat",
];
/// The bits of a comparison's `p5` that name its affinity, and the lowest value of them that converts: that of text.
const AFFINITY_MASK: i64 = 0x47;
const TEXT_AFFINITY: i64 = 0x42;

/// One line of `EXPLAIN`.
struct Instruction {
    opcode: String,
    p1: i64,
    p2: i64,
    p3: i64,
    p4: String,
    p5: i64,
}

/// What a parameter is compared with.
#[derive(PartialEq, Eq)]
enum Operand {
    Text,
    Unknown,
}

pub(super) struct Program(Vec<Instruction>);

impl Program {
    pub(super) fn of(connection: &Connection, query: &str) -> Result<Self, Failure> {
        let mut statement = connection.prepare(&format!("explain {query}"))?;
        let mut program = Vec::new();
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()? {
            // An operand that is not text is of no use here.
            let p4 = row.get(5).unwrap_or_default();
            program.push(Instruction {
                opcode: row.get(1)?,
                p1: row.get(2)?,
                p2: row.get(3)?,
                p3: row.get(4)?,
                p4,
                p5: row.get(6)?,
            });
        }
        Ok(Self(program))
    }

    /// The value for the parameter at `index`, counted from 1.
    pub(super) fn bound(&self, index: usize, text: &str) -> Value {
        let integer = text.parse().ok().map(Value::Integer);
        let number = integer.or_else(|| Decimal::parse(text)?.as_float(text).map(Value::Real));
        let keeps_spelling = match &number {
            Some(Value::Integer(number)) => number.to_string() == text,
            Some(Value::Real(number)) => text.contains('.') && number.to_string() == text,
            _ => false,
        };
        let others = self.compared_without_conversion(index);
        let is_number = if others.contains(&Operand::Text) {
            false
        } else {
            // A leading zero marks a code, which a column without a type stores as text.
            let is_code = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
            keeps_spelling || !others.is_empty() && text.contains('.') && !is_code
        };
        match number {
            Some(number) if is_number => number,
            _ => Value::Text(text.to_owned()),
        }
    }

    /// What a parameter is compared with, wherever SQLite converts neither side.
    fn compared_without_conversion(&self, index: usize) -> Vec<Operand> {
        let loads = self.0.iter().filter(|step| step.opcode == "Variable" && step.p1 == index as i64);
        let registers: Vec<i64> = loads.map(|step| step.p2).collect();
        let operand = |steps: &[Instruction]| {
            let [before, step] = steps else { return None };
            let is_unconverted = COMPARISONS.contains(&&*step.opcode) && step.p5 & AFFINITY_MASK < TEXT_AFFINITY;
            if !is_unconverted || !registers.contains(&step.p1) && !registers.contains(&step.p3) {
                return None;
            }
            // SQLite reuses registers, so only the instruction just before tells what one contains.
            let is_text = before.gives_text() && [step.p1, step.p3].contains(&before.p3);
            Some(if is_text { Operand::Text } else { Operand::Unknown })
        };
        self.0.windows(2).filter_map(operand).collect()
    }
}

impl Instruction {
    /// Whether it puts text into the register `p3`.
    fn gives_text(&self) -> bool {
        let is_text_function = || self.p4.split_once('(').is_some_and(|(name, _)| TEXT_FUNCTIONS.contains(&name));
        self.opcode == "Concat" || self.opcode == "Function" && is_text_function()
    }
}

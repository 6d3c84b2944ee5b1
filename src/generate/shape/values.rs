//! Sorts a template's values by what becomes of them in an element that exists already.

use std::sync::LazyLock;

use regex::Regex;

use super::Field;
use crate::generate::Generator;
use crate::generate::rows::JoinKind;
use crate::generate::template::{ElementId, Segment, Template, Text};
use crate::model::SourceId;

/// `count` or `sum`, of rows or of a column, with at most one rounding around it.
static TOTAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let total = r"(?<measure>count|sum)\((?:\$[\w.-]+(?<rest>[\[/].*)?|(?<column>[\w.-]+))\)";
    Regex::new(&format!(
        r#"^(?<rounding>(?:round|format-number)\()?{total}(?<places>(?:,(?:'[^']*'|"[^"]*"|\d+))?\))?$"#
    ))
    .ok()
});
/// One cell of rows that are named by their source.
static CELL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"^\$[\w.-]+(\[1\])?/[\w.-]+$").ok());
/// What depends on a row's place among the others.
static PLACE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"position\(|last\(|\[[\d$][\w.-]*\]").ok());

pub(crate) enum Value {
    Fixed(String),
    /// It comes from parameters, the time or a position, and so belongs to the run that wrote it.
    OfRun,
    OfCells,
    /// Worked out from several rows, so that it is not right for the old and the new ones together.
    OfRows(Option<Total>),
}

/// A count or a sum over rows.
pub(crate) struct Total {
    pub measure: Measure,
    /// The totals of the old and the new rows can be added: nothing is rounded, and no row is in both.
    pub adds_up: bool,
    /// The paths to the nodes that it may count or sum, from the nearest loop or else the root.
    pub operands: Vec<Field>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Measure {
    Count,
    Sum,
}

impl Value {
    /// Ranks values by the care that they need. An element with several texts is treated as the highest of them.
    pub(super) fn weight(&self) -> u8 {
        match self {
            Self::Fixed(_) => 0,
            Self::OfRun => 1,
            Self::OfCells => 2,
            Self::OfRows(_) => 3,
        }
    }
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}

/// `is_whole` says that the text is all of its attribute or element.
pub(super) fn of(generator: &Generator<'_>, id: ElementId, text: &Text, is_whole: bool) -> Value {
    let template = &generator.template;
    let usage = &text.usage;
    if let [] | [Segment::Literal(_)] = &text.segments[..] {
        return Value::Fixed(text.written.replace("{{", "{").replace("}}", "}"));
    }
    let expressions: Vec<String> = (text.segments.iter())
        .filter_map(|segment| {
            if let Segment::Value(value) = segment { Some(value.text().split_whitespace().collect()) } else { None }
        })
        .collect();
    let is_one_row = |source| {
        let nearest = template.ancestors_or_self(id).find(|&above| template[above].source() == Some(source));
        nearest.and_then(|above| template[above].repeat.as_ref()).is_some_and(|repeat| repeat.group_by.is_empty())
    };
    let grows = |source: SourceId| {
        generator.relations.is_related(source)
            && generator.sources[source].owner.is_none_or(|(_, kind)| kind == JoinKind::Parent)
    };
    let in_group = usage.loop_columns.iter().filter(|slot| slot.is_many).map(|slot| slot.source);
    let gathered: Vec<SourceId> =
        usage.sources.iter().copied().chain(in_group).filter(|&source| !is_one_row(source)).collect();
    let gathers = |expression: &String| {
        let adds = expression.contains("count(") || expression.contains("sum(");
        !matches(&CELL, expression) && gathered.iter().any(|&source| adds || grows(source))
    };
    if !expressions.iter().any(gathers) {
        let reads_cells = !usage.loop_columns.is_empty() || !usage.other_columns.is_empty();
        return if reads_cells || !usage.sources.is_empty() || text.written.contains("{.}") {
            Value::OfCells
        } else {
            Value::OfRun
        };
    }
    Value::OfRows(match (&text.segments[..], &gathered[..]) {
        ([_], &[source, ..]) if is_whole && usage.sources.len() <= 1 && grows(source) => {
            total(template, id, text, source, &expressions[0])
        }
        _ => None,
    })
}

fn total(template: &Template<'_>, id: ElementId, text: &Text, source: SourceId, expression: &str) -> Option<Total> {
    let parts = TOTAL.as_ref()?.captures(expression)?;
    let is_rounded = parts.name("rounding").is_some();
    let has_places = parts.name("places").is_some();
    let rest = parts.name("rest").map_or("", |rest| rest.as_str());
    // The longest match takes the end of a rounding for a part of the rows.
    let rest = if is_rounded && !has_places { rest.rsplit_once(')')?.0 } else { rest };
    let depths = |depth: i32, letter| {
        Some(depth + i32::from(letter == '(') - i32::from(letter == ')')).filter(|&depth| depth >= 0)
    };
    if rest.chars().try_fold(0, depths) != Some(0) || matches(&PLACE, rest) {
        return None;
    }
    let measure = if &parts["measure"] == "count" { Measure::Count } else { Measure::Sum };
    let top = template.nearest_loop(id).unwrap_or(Template::ROOT);
    let is_row = |&inner: &ElementId| {
        template[inner]
            .repeat
            .as_ref()
            .is_some_and(|repeat| repeat.source == Some(source) && repeat.group_by.is_empty())
    };
    let rows: Vec<ElementId> = template[top].span.clone().filter(is_row).collect();
    let column = |text: &Text| text.only_column.map(|slot| (slot.source, slot.column));
    let is_of_column = parts.name("column").is_some() || matches(&CELL, &format!("$rows{rest}"));
    let operands = match measure {
        Measure::Count if rest.is_empty() && !is_of_column => {
            rows.iter().map(|&row| Field::between(template, top, row, None)).collect()
        }
        Measure::Sum if is_of_column => (rows.iter().flat_map(|&row| template[row].span.clone()))
            .flat_map(|inner| template[inner].values().map(move |(name, value)| (inner, name, value)))
            .filter(|(_, _, value)| column(value).is_some() && column(value) == column(text))
            .map(|(inner, name, _)| Field::between(template, top, inner, name))
            .collect(),
        _ => Vec::new(),
    };
    Some(Total { measure, adds_up: !is_rounded && rows.iter().all(|&row| template[row].key.is_none()), operands })
}

//! Compiles and evaluates text with expressions: the content of an element, the value of an attribute, or the name of
//! an output.

use crate::generate::rows::{ColumnSlot, Compiled, Enclosing, Names, Scope, Usage, no_tree, single_text};
use crate::model::{Origin, Place};
use crate::xpath::{Demand, EvalError, Expression, Form, Item, SyntaxError, TextPart, TextTemplate};

pub(in crate::generate) struct Text {
    pub written: String,
    pub usage: Usage,
    pub segments: Vec<Segment>,
    /// What the XSD asks of it.
    pub place: Box<Demand>,
    /// The column that it is worked out from, if it reads only one.
    pub only_column: Option<ColumnSlot>,
    /// It reads rows by their source's name, a column in all rows of a group, `$part` or its position.
    pub depends_on_others: bool,
    /// It stands where white space is text, so a value of only that is written.
    pub keeps_white_space: bool,
}

pub(in crate::generate) enum Segment {
    Literal(String),
    /// A column of an enclosing loop, which needs no evaluation.
    Column(ColumnSlot),
    Value(Expression),
}

impl Text {
    pub(in crate::generate) fn compile(
        text: &str,
        names: &mut Names<'_>,
        enclosing: Enclosing<'_>,
    ) -> Result<Compiled<Self>, SyntaxError> {
        let compiled = names.compile(enclosing, |context| TextTemplate::compile(text, context));
        let Compiled { value, mut usage } = compiled.map_err(|error| names.sources.suggest_column_name(text, error))?;
        let innermost =
            enclosing.loops.iter().flatten().next_back().map(|&source| (source, &names.sources[source].name));
        let mut as_column = |value: &Expression| {
            if let Some(slot) = value.as_column() {
                return Some(ColumnSlot::unpack(slot));
            }
            // Inside a loop over a source, `$source/column` is the column of that loop.
            let (source, name) = innermost?;
            let step = value.text().trim().strip_prefix('$')?.strip_prefix(name.as_str())?.strip_prefix('/')?;
            let slot = Some(ColumnSlot::unpack(value.last_column()?))
                .filter(|slot| slot.source == source && !step.contains(['[', '(', '/', ' ']))?;
            usage.loop_columns.push(slot);
            Some(slot)
        };
        let segment = |part| match part {
            TextPart::Literal(text) => Segment::Literal(text),
            TextPart::Value(value) => as_column(&value).map_or(Segment::Value(value), Segment::Column),
        };
        let segments: Vec<Segment> = value.into_parts().into_iter().map(segment).collect();
        let mut read = usage.loop_columns.iter().chain(&usage.other_columns).copied();
        let only_column =
            read.next().filter(|first| read.all(|other| (other.source, other.column) == (first.source, first.column)));
        let mut text = Self {
            written: text.to_owned(),
            usage: usage.clone(),
            segments,
            place: Box::new(Demand::of(Form::Written)),
            only_column,
            keeps_white_space: false,
            depends_on_others: usage.part
                || !usage.sources.is_empty()
                || usage.loop_columns.iter().any(|slot| slot.is_many),
        };
        text.depends_on_others |= text.uses_position();
        Ok(Compiled { value: text, usage })
    }

    pub(in crate::generate) fn has_expressions(&self) -> bool {
        self.segments.iter().any(|segment| !matches!(segment, Segment::Literal(_)))
    }

    pub(in crate::generate) fn uses_position(&self) -> bool {
        self.segments.iter().any(|segment| matches!(segment, Segment::Value(value) if value.uses_position()))
    }
}

impl Segment {
    /// Appends the white space that [`Self::write`] took for a blank from `origin`.
    #[cold]
    pub(in crate::generate) fn write_white_space(&self, scope: &Scope<'_>, origin: Origin, out: &mut String) {
        let text = match (self, origin.place()) {
            (Self::Column(_), Place::Cell(cell)) => scope.sources.describe(cell).2.map(str::to_owned),
            (Self::Value(expression), _) => {
                let first =
                    |items: &[Item<'_>]| items.first().map(|item| Ok(item.text(no_tree())?.to_string())).transpose();
                scope.evaluate(expression, first).ok().flatten()
            }
            _ => None,
        };
        out.extend(text);
    }

    /// Appends the segment's text, which is nothing for a blank, and says where it came from.
    pub(in crate::generate) fn write(&self, scope: &Scope<'_>, out: &mut String) -> Result<Origin, EvalError> {
        match self {
            Self::Literal(text) => {
                out.push_str(text);
                Ok(Origin::UNKNOWN)
            }
            Self::Column(slot) => {
                let (text, origin) = scope.column(*slot)?;
                out.push_str(text);
                Ok(origin)
            }
            Self::Value(expression) => scope.evaluate(expression, |items| {
                single_text(items, out)?;
                Ok(items.first().map_or(Origin::UNKNOWN, |item| item.origin(no_tree())))
            }),
        }
    }
}

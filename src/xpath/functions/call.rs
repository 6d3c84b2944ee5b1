//! The arguments of one call, converted to the types that a function asks for.

use super::Regex;
use crate::model::{Name, NodeId, Origin};
use crate::xpath::error::Outcome;
use crate::xpath::value::{Duration, Moment, Number, Semantics, Text, Type};
use crate::xpath::{EvalError, Focus, Host, Item, Now};

pub(super) const CODEPOINT_COLLATION: &str = "http://www.w3.org/2005/xpath-functions/collation/codepoint";

pub(in crate::xpath) struct Call<'c, 'a> {
    pub name: &'static str,
    pub semantics: Semantics<'a>,
    pub now: Now,
    pub host: Option<&'a dyn Host<'a>>,
    pub focus: &'c Focus<'a>,
    /// The regular expression, if it is a literal.
    pub regex: Option<&'c Regex>,
    /// All arguments, end to end, and where each ends.
    pub items: &'c [Item<'a>],
    pub ends: &'c [usize],
}

impl<'c, 'a> Call<'c, 'a> {
    pub(super) fn has(&self, index: usize) -> bool {
        index < self.ends.len()
    }

    /// An argument that is left out is empty.
    #[inline]
    pub(super) fn sequence(&self, index: usize) -> &'c [Item<'a>] {
        let start = index.checked_sub(1).and_then(|before| self.ends.get(before)).map_or(0, |&end| end);
        self.ends.get(index).map_or(&[], |&end| &self.items[start..end])
    }

    #[inline]
    pub(super) fn optional(&self, index: usize) -> Outcome<Option<&'c Item<'a>>> {
        match self.sequence(index) {
            items @ [_, second, ..] => Err(self.miscounted(index, items.len()).about(second, self.semantics.tree)),
            items => Ok(items.first()),
        }
    }

    pub(super) fn one(&self, index: usize) -> Outcome<&'c Item<'a>> {
        self.optional(index)?.ok_or_else(|| self.miscounted(index, 0))
    }

    #[cold]
    fn miscounted(&self, index: usize, count: usize) -> EvalError {
        let found = if count == 0 { "none".to_owned() } else { count.to_string() };
        EvalError::wrong_type(format!("{}() expects one value as argument {}, found {found}", self.name, index + 1))
    }

    #[cold]
    pub(super) fn expected(&self, wanted: &str, found: &Item<'_>) -> EvalError {
        self.semantics.expected(&format!("{wanted} for {}()", self.name), found)
    }

    /// Where a number or a date is expected, a blank counts as an empty sequence.
    fn unless_blank(&self, index: usize) -> Outcome<Option<&'c Item<'a>>> {
        Ok(self.optional(index)?.filter(|item| !self.semantics.is_blank(item)))
    }

    /// The standard takes only strings and untyped text; the other dialect takes any value as it is written.
    pub(super) fn as_text(&self, item: &Item<'a>) -> Outcome<Text<'a>> {
        if !self.semantics.is_gate() && self.semantics.textual(item)?.is_none() {
            return Err(self.expected("text", item));
        }
        self.semantics.string(item)
    }

    pub(super) fn optional_text(&self, index: usize) -> Outcome<Option<Text<'a>>> {
        self.optional(index)?.map(|item| self.as_text(item)).transpose()
    }

    /// An empty sequence is read as the empty text.
    pub(super) fn text(&self, index: usize) -> Outcome<Text<'a>> {
        Ok(self.optional_text(index)?.unwrap_or(Text::borrowed("", Origin::UNKNOWN)))
    }

    pub(super) fn required_text(&self, index: usize) -> Outcome<Text<'a>> {
        self.as_text(self.one(index)?)
    }

    pub(super) fn number(&self, index: usize) -> Outcome<Option<Number>> {
        self.unless_blank(index)?.map(|item| self.semantics.number(item)).transpose()
    }

    pub(super) fn double(&self, index: usize) -> Outcome<f64> {
        Ok(self.semantics.number(self.one(index)?)?.to_double())
    }

    pub(super) fn integer(&self, index: usize) -> Outcome<i128> {
        self.semantics.integer(self.one(index)?)
    }

    pub(super) fn node(&self, index: usize) -> Outcome<Option<NodeId>> {
        self.optional(index)?.map(|item| item.as_node().ok_or_else(|| self.expected("a node", item))).transpose()
    }

    /// A value of this type, or untyped text cast to it.
    fn typed(&self, index: usize, wanted: Type) -> Outcome<Option<Item<'a>>> {
        let Some(item) = self.unless_blank(index)? else { return Ok(None) };
        match item.atomic_type() {
            own if own.is_a(wanted) => Ok(Some(item.clone())),
            Type::Untyped if wanted != Type::QName => self.semantics.cast(item, wanted).map(Some),
            Type::String | Type::ExplicitString if self.semantics.is_gate() => {
                self.semantics.cast(item, wanted).map(Some)
            }
            _ => Err(self.expected(&wanted.described(), item)),
        }
    }

    pub(super) fn moment(&self, index: usize, kind: Type) -> Outcome<Option<Moment>> {
        Ok(if let Some(Item::Moment(moment)) = self.typed(index, kind)? { Some(moment) } else { None })
    }

    pub(super) fn duration(&self, index: usize, kind: Type) -> Outcome<Option<Duration>> {
        Ok(if let Some(Item::Duration(duration)) = self.typed(index, kind)? { Some(duration) } else { None })
    }

    pub(super) fn qname(&self, index: usize) -> Outcome<Option<Name>> {
        Ok(if let Some(Item::QName(name)) = self.typed(index, Type::QName)? { Some(name) } else { None })
    }

    /// Text is only ever compared by code point.
    pub(super) fn check_collation(&self, index: usize) -> Outcome<()> {
        match self.has(index).then(|| self.required_text(index)).transpose()? {
            Some(uri) if &*uri != CODEPOINT_COLLATION => {
                Err(EvalError::value_is("FOCH0002", &uri, "not a known collation; text is compared by code point"))
            }
            _ => Ok(()),
        }
    }
}

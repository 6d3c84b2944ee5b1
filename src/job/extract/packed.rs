//! Packs rows into bytes, for as long as their columns or their verdicts are not known.
//!
//! The bytes mean something only to the process that packed them.

use super::Link;
use crate::input::table::CellKind;
use crate::input::xml::start_of;
use crate::model::{Marks, Name, NodeId, NodeKind, Tree};

const NULL: u32 = u32::MAX;
const IS_ATTRIBUTE: u8 = 1;
const HAS_TEXT: u8 = 2;
const IS_IN_ROW_TEXT: u8 = 4;
const IS_NO_STRING: u8 = 8;
const HAS_FAILED: u8 = 16;

/// A value, and the node that it comes from.
#[derive(Debug, Clone, Copy)]
pub(in crate::job) struct Entry<'a> {
    name: u32,
    pub is_attribute: bool,
    /// The node has text of its own, and so needs a column.
    pub has_text: bool,
    /// The node is a JSON value other than a string.
    is_no_string: bool,
    /// Its field could not be evaluated, so the value is not that of the data.
    pub has_failed: bool,
    /// How far the node is below the row's element.
    pub depth: u16,
    pub offset: u64,
    pub value: Option<&'a str>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(tree: &Tree, node: NodeId, depth: u16, value: Option<&'a str>) -> Self {
        let name = tree.name(node).index() as u32;
        let is_attribute = tree.kind(node) == NodeKind::Attribute;
        let is_no_string = !is_attribute && tree.marks(node).has(Marks::JSON);
        Self {
            name,
            is_attribute,
            has_text: false,
            is_no_string,
            has_failed: false,
            depth,
            offset: start_of(tree, node),
            value,
        }
    }

    /// For a value that is computed or missing, in the row that starts at `offset`.
    pub(super) fn of_no_node(offset: u64, value: Option<&'a str>) -> Self {
        Self::named(Name::NONE, 0, offset, value)
    }

    /// For a column that has a name but no node, such as that of a JSON key which is null.
    pub(super) fn named(name: Name, depth: u16, offset: u64, value: Option<&'a str>) -> Self {
        let name = name.index() as u32;
        Self {
            name,
            is_attribute: false,
            has_text: false,
            is_no_string: false,
            has_failed: false,
            depth,
            offset,
            value,
        }
    }

    /// A link counts as an attribute of its row. `offset` is that of the element which it stands for.
    pub(super) fn of_link(link: Link, offset: u64, value: Option<&'a str>) -> Self {
        Self { is_attribute: true, ..Self::named(link.name(), 1, offset, value) }
    }

    pub(in crate::job) fn link(&self) -> Option<Link> {
        if self.is_attribute { Link::with_name(self.name()) } else { None }
    }

    /// A JSON number has one spelling, whatever the text around it has.
    #[inline]
    pub(super) fn kind(&self) -> CellKind {
        match self.value {
            _ if !self.is_no_string => CellKind::Text,
            None | Some("") => CellKind::Text,
            Some("true" | "false") => CellKind::Boolean,
            Some(_) => CellKind::Number,
        }
    }

    pub(in crate::job) fn name(&self) -> Name {
        Name::with_index(self.name as usize)
    }

    /// A number that is equal for equal names, and quicker to get than the name.
    pub(super) fn name_index(&self) -> u32 {
        self.name
    }

    pub(super) fn pack(&self, out: &mut Vec<u8>) {
        self.pack_head(0, out);
        out.extend_from_slice(self.value.unwrap_or_default().as_bytes());
    }

    /// Packs a value as a reference to `start` in the row's text. Elements nest, so copying would repeat the text at
    /// each level.
    pub(super) fn pack_in_row_text(&self, start: u32, out: &mut Vec<u8>) {
        self.pack_head(IS_IN_ROW_TEXT, out);
        out.extend(start.to_le_bytes());
    }

    fn pack_head(&self, flags: u8, out: &mut Vec<u8>) {
        out.extend(self.name.to_le_bytes());
        let flag = |is_set, flag| if is_set { flag } else { 0 };
        out.push(
            flags
                | flag(self.is_attribute, IS_ATTRIBUTE)
                | flag(self.has_text, HAS_TEXT)
                | flag(self.is_no_string, IS_NO_STRING)
                | flag(self.has_failed, HAS_FAILED),
        );
        out.extend(self.depth.to_le_bytes());
        out.extend(self.offset.to_le_bytes());
        out.extend(self.value.map_or(NULL, |value| value.len() as u32).to_le_bytes());
    }

    fn unpack(bytes: &mut &'a [u8], row_text: &'a str) -> Option<Self> {
        let name = u32::from_le_bytes(take(bytes)?);
        let [flags] = take(bytes)?;
        let depth = u16::from_le_bytes(take(bytes)?);
        let offset = u64::from_le_bytes(take(bytes)?);
        let length = u32::from_le_bytes(take(bytes)?);
        let start = if flags & IS_IN_ROW_TEXT == 0 { None } else { Some(u32::from_le_bytes(take(bytes)?) as usize) };
        let value = match (length, start) {
            (NULL, _) => None,
            (_, Some(start)) => Some(row_text.get(start..start + length as usize)?),
            (_, None) => Some(str::from_utf8(bytes.split_off(..length as usize)?).ok()?),
        };
        Some(Self {
            name,
            is_attribute: flags & IS_ATTRIBUTE != 0,
            has_text: flags & HAS_TEXT != 0,
            is_no_string: flags & IS_NO_STRING != 0,
            has_failed: flags & HAS_FAILED != 0,
            depth,
            offset,
            value,
        })
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    bytes.split_off(..N)?.try_into().ok()
}

/// Adds a row that starts at `offset` in its file, with the entries that `fill` packs. They may point into `text`.
pub(super) fn pack_row(offset: u64, text: &str, out: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    out.extend(offset.to_le_bytes());
    out.extend(0u64.to_le_bytes());
    let start = out.len();
    out.extend((text.len() as u32).to_le_bytes());
    out.extend_from_slice(text.as_bytes());
    fill(out);
    let length = ((out.len() - start) as u64).to_le_bytes();
    out[start - length.len()..start].copy_from_slice(&length);
}

#[derive(Debug, Clone, Copy, Default)]
pub(in crate::job) struct Row<'a> {
    pub offset: u64,
    /// The whole row, as [`rows`] reads it.
    pub packed: &'a [u8],
    entries: &'a [u8],
}

impl<'a> Row<'a> {
    pub(in crate::job) fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        let mut bytes = self.entries;
        let length = take(&mut bytes).map(u32::from_le_bytes);
        let text = length.and_then(|length| str::from_utf8(bytes.split_off(..length as usize)?).ok());
        std::iter::from_fn(move || Entry::unpack(&mut bytes, text?))
    }

    /// Packs the row anew. `id_at` gives the `_id` of the element at an offset, where that is to change.
    pub(in crate::job) fn pack_with_ids<'i>(self, id_at: impl Fn(u64) -> Option<&'i str>, out: &mut Vec<u8>) {
        pack_row(self.offset, "", out, |out| {
            for entry in self.entries() {
                let is_id = matches!(entry.link(), Some(Link::Id | Link::Parent)) && entry.value.is_some();
                let id = if is_id { id_at(entry.offset) } else { None };
                Entry { value: id.or(entry.value), ..entry }.pack(out);
            }
        });
    }
}

pub(in crate::job) fn rows(mut bytes: &[u8]) -> impl Iterator<Item = Row<'_>> {
    std::iter::from_fn(move || {
        let from_here = bytes;
        let offset = u64::from_le_bytes(take(&mut bytes)?);
        let length = u64::from_le_bytes(take(&mut bytes)?);
        let entries = bytes.split_off(..length as usize)?;
        Some(Row { offset, packed: &from_here[..from_here.len() - bytes.len()], entries })
    })
}

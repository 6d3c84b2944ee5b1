//! Where a node came from, so that a finding can say where to fix it.

/// A source of a flow, by its position there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SourceId(pub u8);

impl SourceId {
    pub(crate) fn index(self) -> usize {
        usize::from(self.0)
    }
}

/// A data row of a source, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RowId {
    pub source: SourceId,
    pub row: u32,
}

/// A cell of a source, with its column counted from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CellId {
    pub row: RowId,
    pub column: u16,
}

/// An [`Origin`], unpacked.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Unknown,
    /// The byte offset in the UTF-8 text of an XML file. An attribute has that of its element.
    Byte(u64),
    Cell(CellId),
    Row(RowId),
    /// A line of the template, for what no row gave.
    TemplateLine(u32),
}

/// A line in the file of an external entity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct EntityLine {
    /// The number of the file among those of its document.
    pub file: u32,
    pub line: u64,
}

/// A [`Place`] in the eight bytes that each node can spare.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Origin(u64);

const TAG_SHIFT: u32 = 60;
const BYTE: u64 = 1;
const CELL: u64 = 2;
const ROW: u64 = 3;
const TEMPLATE_LINE: u64 = 4;
/// The offset of a reference, above the bits of an [`EntityLine`].
const IN_ENTITY: u64 = 5;
const FILE_BITS: u32 = 12;
const LINE_BITS: u32 = 22;

impl Origin {
    pub(crate) const UNKNOWN: Self = Self(0);

    /// Its place is the byte at `reference`. It has the line too, unless the numbers are too large to fit.
    pub(crate) fn in_entity(reference: u64, EntityLine { file, line }: EntityLine) -> Self {
        if reference >> (TAG_SHIFT - FILE_BITS - LINE_BITS) != 0 || file >> FILE_BITS != 0 || line >> LINE_BITS != 0 {
            return Place::Byte(reference).into();
        }
        Self(IN_ENTITY << TAG_SHIFT | (reference << FILE_BITS | u64::from(file)) << LINE_BITS | line)
    }

    pub(crate) fn entity_line(self) -> Option<EntityLine> {
        let (file, line) = ((self.0 >> LINE_BITS) as u32 & ((1 << FILE_BITS) - 1), self.0 & ((1 << LINE_BITS) - 1));
        (self.0 >> TAG_SHIFT == IN_ENTITY).then_some(EntityLine { file, line })
    }

    pub(crate) fn place(self) -> Place {
        let row = RowId { source: SourceId((self.0 >> 48) as u8), row: (self.0 >> 16) as u32 };
        match self.0 >> TAG_SHIFT {
            BYTE => Place::Byte(self.0 & ((1 << TAG_SHIFT) - 1)),
            IN_ENTITY => Place::Byte((self.0 & ((1 << TAG_SHIFT) - 1)) >> (FILE_BITS + LINE_BITS)),
            CELL => Place::Cell(CellId { row, column: self.0 as u16 }),
            ROW => Place::Row(row),
            TEMPLATE_LINE => Place::TemplateLine(self.0 as u32),
            _ => Place::Unknown,
        }
    }
}

impl From<Place> for Origin {
    #[inline]
    fn from(place: Place) -> Self {
        let packed = |row: RowId| u64::from(row.source.0) << 48 | u64::from(row.row) << 16;
        Self(match place {
            Place::Unknown => 0,
            Place::Byte(offset) => BYTE << TAG_SHIFT | offset,
            Place::Cell(cell) => CELL << TAG_SHIFT | packed(cell.row) | u64::from(cell.column),
            Place::Row(row) => ROW << TAG_SHIFT | packed(row),
            Place::TemplateLine(line) => TEMPLATE_LINE << TAG_SHIFT | u64::from(line),
        })
    }
}

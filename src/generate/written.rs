//! Collects the rows that one output file holds, which are what `$name` means in its envelope.

use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashSet;

use super::relations::Extent;
use super::rows::{RowList, WrittenRows, distinct};
use super::{Generator, Lineage, relations};
use crate::model::{RowId, SourceId};

pub(super) struct Written<'g> {
    generator: &'g Generator<'g>,
    records: Vec<u32>,
    /// Without a lineage, every row of a record counts as written.
    lineage: Option<Arc<Lineage>>,
    /// By source, gathered when an expression first asks.
    gathered: Vec<OnceCell<Gathered>>,
}

struct Gathered {
    rows: Vec<u32>,
    /// Where each record's rows start, and at the end their number.
    starts: Vec<u32>,
    set: OnceCell<HashSet<u32>>,
}

impl<'g> Written<'g> {
    pub(super) fn new(generator: &'g Generator<'g>, records: &[u32], lineage: Option<Arc<Lineage>>) -> Self {
        Self {
            generator,
            records: records.to_vec(),
            lineage,
            gathered: generator.sources.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    fn gathered(&self, source: SourceId) -> &Gathered {
        self.gathered[source.index()].get_or_init(|| {
            let mut rows = Vec::with_capacity(self.records.len());
            let mut starts = Vec::with_capacity(self.records.len() + 1);
            let extent = self.lineage.as_deref().map_or(Extent::All, Extent::Written);
            for &record in &self.records {
                starts.push(rows.len() as u32);
                relations::visit_rows(self.generator, record, source, extent, &mut |row| rows.push(row));
            }
            starts.push(rows.len() as u32);
            Gathered { rows, starts, set: OnceCell::new() }
        })
    }
}

impl WrittenRows for Written<'_> {
    fn decides(&self, source: SourceId) -> bool {
        self.generator.relations.is_related(source)
    }

    fn rows(&self, source: SourceId, records: Range<usize>) -> RowList {
        let Gathered { rows, starts, .. } = self.gathered(source);
        distinct(RowList::from_slice(&rows[starts[records.start] as usize..starts[records.end] as usize]))
    }

    fn holds(&self, row: RowId) -> bool {
        let gathered = self.gathered(row.source);
        gathered.set.get_or_init(|| gathered.rows.iter().copied().collect()).contains(&row.row)
    }
}

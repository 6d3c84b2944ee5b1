//! Spreads the faults of rows to the rows that cannot pass without them.

use hashbrown::{HashMap, HashSet};

use super::Generator;
use super::rows::{ByRow, Claims, ColumnSlot, JoinKind};
use super::template::ElementId;
use super::ties::Tie;
use crate::model::{RowId, SourceId};

/// For each row that a row fault rejects, the positions of those faults.
pub(super) type Tainted = ByRow<usize>;

impl Generator<'_> {
    /// A row is rejected by its own faults, those of the rows that it looks up, and those of its children, unless the
    /// children are records of their own. A broken row counts for every parent and every record's group that it claims.
    pub(super) fn spread_faults(&mut self) {
        let (mut tainted, mut keyless) = (self.sources.faults().rows().zip(0..).collect(), HashMap::new());
        let mut pass_on = |tainted: &mut Tainted, claims: &Claims, from: SourceId, to: SourceId| {
            let mut added = Vec::new();
            for claim in &claims.list {
                let claimed = RowId { source: to, row: claim.claimed };
                let known: HashSet<_> = tainted.of(claimed).iter().collect();
                let faults = tainted.of(RowId { source: from, row: claim.broken }).iter();
                added.extend(faults.filter(|fault| !known.contains(fault)).map(|&fault| (claimed, fault)));
            }
            tainted.add(added);
            keyless.extend(claims.keyless.iter().map(|&row| (RowId { source: from, row }, to)));
        };
        for (source, columns) in self.template.records().filter_map(|record| self.grouping(record)) {
            pass_on(&mut tainted, &self.sources.claims_in_groups(source, columns), source, source);
        }
        for source in self.sources.top_down().into_iter().rev() {
            let Some((owner, kind)) = self.sources[source].owner else { continue };
            let stands_alone = self.ties.any(source, |tie| matches!(tie, Tie::Own | Tie::Above))
                && !self.ties.any(source, |tie| tie == Tie::Below);
            if (kind == JoinKind::Parent && stands_alone) || !tainted.rows().any(|row| row.source == source) {
                continue;
            }
            let mut added = Vec::new();
            for owner_row in (0..self.sources[owner].len()).map(|row| RowId { source: owner, row }) {
                self.sources[source].rows_under(owner_row.row, |row| {
                    added.extend(tainted.of(RowId { source, row }).iter().map(|&fault| (owner_row, fault)));
                });
            }
            tainted.add(added);
            pass_on(&mut tainted, &self.sources[source].claims, source, owner);
        }
        self.tainted = tainted;
        self.explain_lost_keys(keyless);
    }

    /// `keyless` has each row that may have lost its key, with the source whose rows it claims.
    fn explain_lost_keys(&mut self, keyless: HashMap<RowId, SourceId>) {
        for (row, claimed) in keyless {
            let whole = match claimed == row.source {
                true => "group".to_owned(),
                false => format!("row of {}", self.sources[claimed].table.file().display()),
            };
            let words = format!("; its key may be lost, so each {whole} that it could belong to is rejected with it");
            if let Some(&fault) = self.violations_of_row(row).first() {
                self.sources.faults.edit(fault, |fault| fault.wording.message.push(&words));
            }
        }
    }

    /// For a record that is a group of rows: their source, and its columns that this key and those around it read.
    fn grouping(&self, record: ElementId) -> Option<(SourceId, Vec<u16>)> {
        let source = self.template[record].repeat.as_ref().filter(|repeat| !repeat.group_by.is_empty())?.source?;
        let loops = self.template.lineage(record).filter_map(|id| self.template[id].repeat.as_ref());
        let slots = loops.flat_map(|repeat| &repeat.group_by).flat_map(|key| key.columns_read());
        let own = slots.map(ColumnSlot::unpack).filter(|slot| slot.source == source);
        Some((source, own.map(|slot| slot.column).collect()))
    }
}

//! Rejects a table's totals row where a loop would write it as if it were data.

use super::Builder;
use crate::generate::rows::{Member, cell_origin};
use crate::generate::template::ElementId;
use crate::record::{Origin, Wording};
use crate::source::name_of_header;
use crate::wording::quoted;

impl Builder<'_> {
    /// The cell to blame and the reason, if this turn of a loop writes a totals row that the template does not ask for.
    #[inline]
    pub(super) fn totals_row_in(&self, id: ElementId, member: &Member) -> Option<(Origin, Wording)> {
        let (source, rows) = member.rows()?;
        let (table, template) = (&self.generator.sources[source].table, &self.generator.template);
        let totals = table.totals_rows().iter().find(|totals| rows.contains(&totals.row))?;
        let label = table.cell(totals.row, totals.label).trim();
        let literals = [format!("'{label}'"), format!("\"{label}\"")];
        let mut filters = template.lineage(id).flat_map(|outer| {
            template[outer].repeat.iter().map(|repeat| &repeat.each).chain(&template[outer].condition)
        });
        let is_asked_for = filters.any(|filter| literals.iter().any(|literal| filter.text().contains(literal)));
        if is_asked_for || !template[id].repeat.as_ref()?.writes_rows {
            return None;
        }
        let column = name_of_header(&table.headers()[usize::from(totals.label)]);
        let complaint = format!(
            "is {}, and the row looks like the totals of the table; remove it, or name it in the loop's filter, as in \
             [not({column} = {})]",
            quoted(label),
            quoted(label)
        );
        Some((cell_origin(source, totals.row, totals.label), Wording::AboutValue(complaint)))
    }
}

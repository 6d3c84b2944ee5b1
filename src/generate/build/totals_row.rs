//! Rejects a table's totals row where a loop would write it as if it were data.

use super::Builder;
use crate::generate::rows::{Member, cell_origin};
use crate::generate::template::ElementId;
use crate::input::table::name_of_header;
use crate::model::message::{Message, message};
use crate::model::{Origin, Wording, is_blank};

impl Builder<'_> {
    /// Returns the cell to report and the reason, if this iteration writes a totals row that the template does not ask
    /// for.
    #[inline]
    pub(super) fn totals_row_in(&self, id: ElementId, member: &Member) -> Option<(Origin, Wording)> {
        let (source, rows) = member.rows()?;
        let table = &self.generator.sources[source].table;
        let template = &self.generator.template;
        let all = table.totals_rows();
        if all.is_empty() || !template[id].repeat.as_ref()?.writes_rows {
            return None;
        }
        let is_asked_for = |label: &str| {
            let loops = template
                .ancestors_or_self(id)
                .map(|outer| &template[outer])
                .filter(|outer| outer.source() == Some(source));
            let mut filters =
                loops.flat_map(|outer| outer.repeat.iter().map(|repeat| &repeat.each).chain(&outer.condition));
            filters.any(|filter| filter.selects_text(label))
        };
        let totals = rows.iter().filter_map(|row| Some(all[all.binary_search_by_key(row, |totals| totals.row).ok()?]));
        let (totals, label) = totals
            .map(|totals| (totals, table.cell(totals.row, totals.label)))
            .find(|(_, label)| !is_asked_for(label))?;
        let column = name_of_header(&table.headers()[usize::from(totals.label)]);
        let (shown, advice) = if is_blank(label) {
            (message!("blank"), message!("leave it out with the loop's filter, as in [exists({})]", column))
        } else {
            (
                Message::value(label),
                message!("name it in the loop's filter, as in [not({} = {})]", column, Message::value(label)),
            )
        };
        let problem =
            message!("is {}, and the row looks like the totals of the table; remove it, or {}", shown, advice);
        Some((cell_origin(source, totals.row, totals.label), Wording::about_value(problem)))
    }
}

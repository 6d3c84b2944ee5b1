//! Prepares reject tables for a run that feeds them back: it picks the rows of one earlier run, or refuses them.

use std::collections::BTreeMap;

use super::Table;
use super::first_run::NOTHING_WRITTEN;
use crate::error::{Error, Mistake};
use crate::model::wording::{counted, listed};

impl Table {
    /// Reduces each reject table to the rows of one run, and refuses a table whose run wrote no valid rows. `pick` is
    /// the start of a `_run`. Pass all tables of a flow together, since their rejects must come from the same run.
    pub(crate) fn prepare_retry(tables: &mut [&mut Self], pick: Option<&str>) -> Result<(), Error> {
        let mut runs: BTreeMap<String, usize> = BTreeMap::new();
        for (run, run_rows) in tables.iter().filter_map(|table| table.first_run()).flat_map(|first| &first.runs) {
            *runs.entry(run.clone()).or_default() += run_rows.rows.len();
        }
        let Some(with_runs) = tables.iter().find(|table| table.first_run().is_some_and(|first| !first.runs.is_empty()))
        else {
            if pick.is_some() {
                return Err(Error::Usage(
                    "--pick-run is for a reject table, but no source has rows with a _run".into(),
                ));
            }
            return tables.iter().try_for_each(|table| ensure_nothing_left_behind(table, None));
        };
        let fitting: Vec<&String> = runs.keys().filter(|run| run.starts_with(pick.unwrap_or_default())).collect();
        let &[run] = &fitting[..] else {
            let problem = match pick {
                Some(pick) if fitting.is_empty() => format!("no _run starts with {pick}"),
                _ => format!(
                    "these are the rejects of {}, and some may have gone out since",
                    counted(fitting.len(), "run")
                ),
            };
            let choices = runs.iter().rev().map(|(run, &rows)| format!("{run} ({})", counted(rows, "row")));
            let message = format!("{problem}; name one _run, or its start, with --pick-run: {}", listed(choices));
            return Err(Error::Source(Mistake::in_file(with_runs.file(), message)));
        };
        for table in tables {
            ensure_nothing_left_behind(table, Some(run))?;
            if let Some(first) = table.first_run().filter(|first| first.runs.keys().any(|other| other != run)) {
                let rows = first.runs.get(run).map_or(&[][..], |run_rows| &run_rows.rows);
                **table = table.only_rows(|row| rows.binary_search(&row).is_ok())?;
            }
        }
        Ok(())
    }
}

fn ensure_nothing_left_behind(table: &Table, run: Option<&String>) -> Result<(), Error> {
    let Some(first) = table.first_run() else { return Ok(()) };
    let Some(line) = first.marked_line.or(run.and_then(|run| first.runs.get(run)?.marked_line)) else {
        return Ok(());
    };
    let message = format!(
        "the run that rejected these rows wrote none of its sound rows either, and feeding back only these would \
             leave those behind; fix the source itself and run it again, or if they have gone out since, remove \
             {NOTHING_WRITTEN} from _reasons"
    );
    Err(Error::Source(Mistake::at(table.file(), line, message)))
}

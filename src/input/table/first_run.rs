//! What a reject file tells of the run that wrote it.

use std::collections::{BTreeMap, BTreeSet};

use super::Table;
use crate::error::{Error, Mistake};
use crate::model::reasons::{ask_for_plain_date, examples};
use crate::model::wording::{counted, listed};

/// Ends the reasons of each row when the run's sound rows did not go out either.
pub(crate) const NOTHING_WRITTEN: &str = "[no valid rows were written]";
/// Picks the rows whose `_run` is blank, since their table did not have that column yet.
const UNNAMED_RUN: &str = "none";

#[derive(Debug, Clone, Default)]
pub(super) struct FirstRun {
    /// How the reasons say that columns are spelled.
    examples: BTreeSet<String>,
    /// Some cell was rejected for not being a date in XML's spelling.
    pub asked_for_plain_date: bool,
    /// By `_run`, the rows. It is empty without that column.
    runs: BTreeMap<String, RunRows>,
    /// The first line that has the mark [`NOTHING_WRITTEN`], if there is no `_run`.
    marked_line: Option<u64>,
}

#[derive(Debug, Clone, Default)]
struct RunRows {
    rows: Vec<u32>,
    marked_line: Option<u64>,
}

impl FirstRun {
    /// Takes in the added cells of one row.
    pub(super) fn add(&mut self, (row, line): (u32, u64), reasons: &str, run: Option<&str>) {
        self.examples.extend(examples(reasons));
        self.asked_for_plain_date |= ask_for_plain_date(reasons);
        let marked_line = match run.map(str::trim) {
            Some(run) => {
                let own = self.runs.entry(if run.is_empty() { UNNAMED_RUN } else { run }.to_owned()).or_default();
                own.rows.push(row);
                &mut own.marked_line
            }
            None => &mut self.marked_line,
        };
        if reasons.contains(NOTHING_WRITTEN) {
            marked_line.get_or_insert(line);
        }
    }

    /// For a source of several files, each of which has had its run picked.
    pub(super) fn merge(&mut self, other: &Self) {
        self.examples.extend(other.examples.iter().cloned());
        self.asked_for_plain_date |= other.asked_for_plain_date;
    }

    /// Whether some cell was rejected for not being written like an example that has this in it.
    pub(super) fn asked_for(&self, part: &str) -> bool {
        self.examples.iter().any(|example| example.contains(part))
    }
}

impl Table {
    /// Whether it has `_line` and `_reasons`.
    pub(crate) fn is_reject_file(&self) -> bool {
        self.first_run().is_some()
    }

    /// Keeps of each reject table the rows of one run, and refuses those whose run left sound rows behind. `pick` is
    /// the start of a `_run`. The tables are those of one flow, whose rejects belong together.
    pub(crate) fn prepare_retry(tables: &mut [&mut Self], pick: Option<&str>) -> Result<(), Error> {
        let mut runs: BTreeMap<String, usize> = BTreeMap::new();
        for (run, own) in tables.iter().filter_map(|table| table.first_run()).flat_map(|first| &first.runs) {
            *runs.entry(run.clone()).or_default() += own.rows.len();
        }
        let Some(with_runs) = tables.iter().find(|table| table.first_run().is_some_and(|first| !first.runs.is_empty()))
        else {
            if pick.is_some() {
                return Err(Error::Usage(
                    "--pick-run is for a reject table, but no source has rows with a _run".into(),
                ));
            }
            return tables.iter().try_for_each(|table| table.ensure_nothing_left_behind(None));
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
            table.ensure_nothing_left_behind(Some(run))?;
            if let Some(first) = table.first_run().filter(|first| first.runs.keys().any(|other| other != run)) {
                let rows = first.runs.get(run).map_or(&[][..], |own| &own.rows);
                **table = table.only_rows(|row| rows.binary_search(&row).is_ok())?;
            }
        }
        Ok(())
    }

    fn ensure_nothing_left_behind(&self, run: Option<&String>) -> Result<(), Error> {
        let Some(first) = self.first_run() else { return Ok(()) };
        let Some(line) = first.marked_line.or(run.and_then(|run| first.runs.get(run)?.marked_line)) else {
            return Ok(());
        };
        let message = format!(
            "the run that rejected these rows wrote none of its sound rows either, and feeding back only these would \
             leave those behind; fix the source itself and run it again, or if they have gone out since, remove \
             {NOTHING_WRITTEN} from _reasons"
        );
        Err(Error::Source(Mistake::at(self.file(), line, message)))
    }
}

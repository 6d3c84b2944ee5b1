//! Finds a local time that does not exist, since the clocks were put forward over it. The server moves such a time.
//!
//! Only the server knows its time zones, and it answers no query during `COPY`. So we keep times until all rows are
//! sent. The first and last time of each hour are enough, since a skipped period always includes the start or the end
//! of an hour.

use std::collections::HashMap;

use tokio_postgres::Client;

use crate::connect::database::Failure;

/// Selects the positions, counted from 1, of the times that would read back differently in their zone.
const MOVED: &str = "
    select place from unnest($1::text[], $2::text[]) with ordinality given(value, zone, place)
    where value::timestamp <> case zone when '' then value::timestamptz::timestamp
                                        else value::timestamptz at time zone zone end";

/// A value for `timestamptz` that has no offset.
pub(super) struct LocalTime<'a> {
    pub text: &'a str,
    /// The start of `text`, up to its minutes.
    pub hour: &'a str,
    /// Empty for the zone of the session.
    pub zone: &'a str,
}

#[derive(Clone)]
pub(super) struct Cell {
    pub text: String,
    pub row: u64,
}

/// The first and the last time of each hour, for each zone.
#[derive(Default)]
pub(super) struct LocalTimes(HashMap<(String, String), [Cell; 2]>);

impl LocalTimes {
    pub(super) fn add(&mut self, LocalTime { text, hour, zone }: &LocalTime<'_>, row: u64) {
        let cell = || Cell { text: (*text).to_owned(), row };
        let [first, last] = self.0.entry(((*zone).to_owned(), (*hour).to_owned())).or_insert_with(|| [cell(), cell()]);
        if *text < first.text.as_str() {
            *first = cell();
        } else if *text > last.text.as_str() {
            *last = cell();
        }
    }

    pub(super) async fn find_skipped(&self, client: &Client) -> Result<Option<&Cell>, Failure> {
        let (zones, cells): (Vec<&str>, Vec<&Cell>) =
            self.0.iter().flat_map(|((zone, _), cells)| cells.iter().map(|cell| (zone.as_str(), cell))).unzip();
        if cells.is_empty() {
            return Ok(None);
        }
        let texts: Vec<&str> = cells.iter().map(|cell| cell.text.as_str()).collect();
        let mut skipped = Vec::new();
        for row in client.query(MOVED, &[&texts, &zones]).await? {
            skipped.extend(cells.get(row.try_get::<_, i64>(0)? as usize - 1).copied());
        }
        Ok(skipped.into_iter().min_by_key(|cell| cell.row))
    }
}

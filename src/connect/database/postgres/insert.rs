//! Adds rows to a PostgreSQL table: by `COPY`, or by `INSERT` where the server allows no `COPY`.

use std::borrow::Cow;
use std::pin::pin;

use bytes::Bytes;
use futures_util::SinkExt;
use smallvec::SmallVec;
use tokio_postgres::{Client, Statement};

use super::columns::{self, Column};
use super::params::AsText;
use crate::connect::database::{Dialect, Failure, NewRows, exact};

const CHUNK_BYTES: usize = 64 << 10;
/// The most values in one `INSERT`, unless one row has more. The protocol allows 65,535.
const BATCH_VALUES: usize = 2_000;
const BATCH_BYTES: usize = 4 << 20;

/// `COPY` takes neither a plain view nor a table with row-level security.
const NEEDS_INSERT: &str = "select relkind = 'v' or relrowsecurity from pg_class where oid = $1::text::regclass";

/// The rows that this transaction has inserted into a table and into those that inherit from it.
const INSERTED: &str = "
    with recursive family(id) as (
        select $1::text::regclass::oid union select inhrelid from pg_inherits join family on inhparent = id)
    select sum(pg_stat_get_xact_tuples_inserted(id))::bigint from family";

type Cells<'a> = SmallVec<[Cow<'a, str>; 32]>;

/// Rows whose values are spelled as the server needs them.
struct CheckedRows<'a> {
    rows: &'a mut dyn NewRows,
    columns: Vec<Column>,
    count: u64,
}

impl CheckedRows<'_> {
    fn next(&mut self) -> Result<Option<Cells<'_>>, Failure> {
        let Some(row) = self.rows.next()? else { return Ok(None) };
        self.count += 1;
        let mut cells = Cells::new();
        for (cell, column) in row.into_iter().zip(&mut self.columns) {
            cells.push(column.value_for(cell, self.count)?);
        }
        Ok(Some(cells))
    }
}

pub(super) async fn insert(
    client: &Client,
    table: &str,
    names: &[String],
    rows: &mut dyn NewRows,
) -> Result<(), Failure> {
    let needs_insert = client.query_one(NEEDS_INSERT, &[&table]).await?.try_get(0)?;
    let mut rows = CheckedRows { rows, columns: columns::of(client, table, names).await?, count: 0 };
    let target = format!("{table} ({})", Dialect::Postgres.identifiers(names));
    let earlier = inserted(client, table).await?;
    let stored = if needs_insert {
        by_insert(client, &target, &mut rows).await?
    } else {
        by_copy(client, &target, &mut rows).await?
    };
    for column in &rows.columns {
        column.ensure_times_exist(client).await?;
    }
    // The statement does not count a row that a trigger moves to a child table.
    exact::ensure_all_stored(rows.count, stored.max(inserted(client, table).await?.saturating_sub(earlier)))
}

async fn inserted(client: &Client, table: &str) -> Result<u64, Failure> {
    Ok(client.query_one(INSERTED, &[&table]).await?.try_get::<_, i64>(0)?.unsigned_abs())
}

/// Inserts with `COPY`, and returns the number of rows that the server has stored.
async fn by_copy(client: &Client, target: &str, rows: &mut CheckedRows<'_>) -> Result<u64, Failure> {
    let mut copy = pin!(client.copy_in(&format!("copy {target} from stdin")).await?);
    let mut chunk = Vec::new();
    while let Some(row) = rows.next()? {
        push_copy_line(&row, &mut chunk);
        if chunk.len() >= CHUNK_BYTES {
            copy.send(Bytes::from(std::mem::take(&mut chunk))).await?;
        }
    }
    copy.send(Bytes::from(chunk)).await?;
    Ok(copy.finish().await?)
}

/// Inserts in batches with `INSERT`, and returns the number of rows that the server has stored.
async fn by_insert(client: &Client, target: &str, rows: &mut CheckedRows<'_>) -> Result<u64, Failure> {
    let width = rows.columns.len();
    let mut stored = 0;
    let mut prepared = None::<Statement>;
    loop {
        let first = rows.count + 1;
        let mut values = Vec::new();
        let mut bytes = 0;
        while values.len() < BATCH_VALUES
            && bytes < BATCH_BYTES
            && let Some(row) = rows.next()?
        {
            bytes += row.iter().map(|cell| cell.len()).sum::<usize>();
            values.extend(row.into_iter().map(Cow::into_owned));
        }
        if values.is_empty() {
            return Ok(stored);
        }
        let statement = match prepared.take().filter(|statement| statement.params().len() == values.len()) {
            Some(statement) => statement,
            None => client.prepare(&insert_sql(target, values.len() / width, width)).await?,
        };
        let params = values.iter().map(|value| (!value.is_empty()).then_some(AsText(value)));
        let among = |error| Failure::from(error).with(&format!(" (among rows {first} to {})", rows.count));
        stored += client.execute_raw(&statement, params).await.map_err(among)?;
        prepared = Some(statement);
    }
}

fn insert_sql(target: &str, rows: usize, width: usize) -> String {
    let row = |row| (1..=width).map(|column| format!("${}", row * width + column)).collect::<Vec<_>>().join(", ");
    // `COPY` fills an identity column with what it is given, and so does this.
    format!(
        "insert into {target} overriding system value values ({})",
        (0..rows).map(row).collect::<Vec<_>>().join("), (")
    )
}

/// A row in the text format of `COPY`.
fn push_copy_line(row: &[Cow<'_, str>], out: &mut Vec<u8>) {
    for (position, cell) in row.iter().enumerate() {
        if position > 0 {
            out.push(b'\t');
        }
        if cell.is_empty() {
            out.extend(b"\\N");
        }
        let mut copied = 0;
        for (at, byte) in cell.bytes().enumerate() {
            let letter = match byte {
                b'\\' => b'\\',
                b'\t' => b't',
                b'\n' => b'n',
                b'\r' => b'r',
                _ => continue,
            };
            out.extend(&cell.as_bytes()[copied..at]);
            out.extend([b'\\', letter]);
            copied = at + 1;
        }
        out.extend(&cell.as_bytes()[copied..]);
    }
    out.push(b'\n');
}

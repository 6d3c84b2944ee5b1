//! A PostgreSQL server. The client is asynchronous, and is driven on the calling thread.

mod columns;
mod connect;
mod errors;
mod insert;
mod local_times;
mod params;
mod password_file;
mod settings;
mod times;
mod tls;
mod tls_stream;
mod types;

use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use futures_util::TryStreamExt;
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::Client;

use self::params::{AsText, Numbered};
use self::settings::Settings;
use self::types::{Decoder, Raw};
use super::url::Server;
use super::values::{self, Results};
use super::{Access, Connection, Dialect, Failure, NewRows, TableName};
use crate::input::table::Table;

pub(super) struct Postgres {
    /// None once the session is ending.
    client: Option<Client>,
    connection: JoinHandle<Result<(), tokio_postgres::Error>>,
    runtime: Runtime,
}

impl Postgres {
    pub(super) fn connect(server: &Server, access: Access) -> Result<Self, Failure> {
        let settings = Settings::of(server)?;
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let connect::Session { client, connection } = runtime.block_on(connect::connect(&settings))?;
        let mut postgres = Self { client: Some(client), connection, runtime };
        postgres.execute(match access {
            // A scan that joins another in mid-table would give the rows in another order on each run.
            Access::Read => "begin isolation level repeatable read read only; set local synchronize_seqscans = off",
            // A deferred constraint could fail only after another database has already committed.
            Access::Write => "begin; set constraints all immediate",
        })?;
        Ok(postgres)
    }

    fn run<T>(&self, work: impl AsyncFnOnce(&Client) -> Result<T, Failure>) -> Result<T, Failure> {
        let client = self.client.as_ref().ok_or_else(|| Failure::new("the connection is closed".to_owned()))?;
        self.runtime.block_on(work(client))
    }
}

impl Drop for Postgres {
    /// Closes the session cleanly, so that the server does not log a broken connection. Uncommitted work is rolled
    /// back.
    fn drop(&mut self) {
        self.client = None;
        _ = self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), &mut self.connection).await });
    }
}

impl Connection for Postgres {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn read(&mut self, place: &Path, query: &str, params: &[(String, String)]) -> Result<Table, Failure> {
        let Numbered { sql, names } = Numbered::of(query);
        let bound = names.iter().map(|name| values::param(name, params).map(AsText)).collect::<Result<Vec<_>, _>>()?;
        self.run(async |client| {
            let mut statement = client.prepare(&sql).await?;
            let mut results =
                Results::new(place, statement.columns().iter().map(|column| column.name().to_owned()).collect())?;
            if let Some(sql) = types::with_casts(&sql, statement.columns()) {
                statement = client.prepare(&sql).await?;
            }
            let decoders: Vec<Decoder> =
                statement.columns().iter().map(|column| Decoder::of(column.type_()).unwrap_or_default()).collect();
            let mut rows = pin!(client.query_raw(&statement, &bound).await?);
            while let Some(row) = rows.try_next().await? {
                for (column, decoder) in decoders.iter().enumerate() {
                    decoder.push(row.try_get::<_, Raw<'_>>(column)?, &mut results)?;
                }
                results.end_row();
            }
            results.finish()
        })
    }

    fn execute(&mut self, sql: &str) -> Result<(), Failure> {
        self.run(async |client| Ok(client.batch_execute(sql).await?))
    }

    fn insert(&mut self, table: &TableName, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure> {
        self.run(async |client| insert::insert(client, &table.sql, columns, rows).await)
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.run(async |client| {
            client.batch_execute("commit").await.map_err(|error| match error.as_db_error() {
                Some(_) => error.into(),
                None => Failure::new(super::LOST_IN_COMMIT.to_owned()),
            })
        })
    }
}

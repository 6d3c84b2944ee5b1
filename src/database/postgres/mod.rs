//! A PostgreSQL server. The client is asynchronous, and is driven on the calling thread.

mod params;
mod tls;
mod types;

use std::error::Error as _;
use std::fmt::Write;
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use tokio::runtime::{Builder, Runtime};
use tokio::task::JoinHandle;
use tokio_postgres::{Client, Config};

use self::params::{AsText, Numbered};
use self::tls::Tls;
use self::types::{Raw, Wire};
use super::url::Server;
use super::values::{self, Results};
use super::{Access, Connection, Failure, NewRows};
use crate::source::Table;
use crate::wording::quoted;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// The options that `tls` reads.
const TLS_OPTIONS: [&str; 4] = ["sslmode", "sslrootcert", "sslcert", "sslkey"];
/// A server that vanishes without a word is noticed in two minutes.
const DEFAULT_OPTIONS: &str = "application_name=xmlgate&keepalives_idle=60&keepalives_interval=10&keepalives_retries=6";
const COPY_CHUNK_BYTES: usize = 64 << 10;

pub(super) struct Postgres {
    /// None once the session is ending.
    client: Option<Client>,
    connection: JoinHandle<Result<(), tokio_postgres::Error>>,
    runtime: Runtime,
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self(match error.source() {
                _ if error.is_closed() => "the connection to the server was lost".to_owned(),
                Some(cause) => format!("{error}: {cause}"),
                None => error.to_string(),
            });
        };
        // What follows the colon in the context of a COPY is a whole row.
        let context =
            refusal.where_().filter(|context| context.starts_with("COPY")).and_then(|copy| copy.split(": ").next());
        let details = context.map(str::to_owned).into_iter().chain(refusal.detail().map(quoted));
        let message = details.fold(refusal.message().to_owned(), |message, detail| format!("{message} ({detail})"));
        Self(refusal.hint().into_iter().fold(message, |message, hint| format!("{message}; {hint}")))
    }
}

impl Server {
    /// From the URL, else from the variable that libpq reads for it.
    fn option(&self, name: &str) -> Option<String> {
        let own = self.options.iter().rfind(|(own, _)| own == name).map(|(_, value)| value.clone());
        own.or_else(|| std::env::var(format!("PG{}", name.to_uppercase())).ok().filter(|value| !value.is_empty()))
    }

    fn config(&self) -> Result<Config, Failure> {
        let mut url = format!("postgres://{}?{DEFAULT_OPTIONS}", self.address);
        let own = self.options.iter().filter(|(name, _)| !TLS_OPTIONS.contains(&name.as_str())).cloned();
        let account = ["user", "password"].into_iter().filter_map(|name| Some((name.to_owned(), self.option(name)?)));
        for (name, value) in own.chain(account) {
            let [name, value] = [&name, &value].map(|text| utf8_percent_encode(text, NON_ALPHANUMERIC));
            _ = write!(url, "&{name}={value}");
        }
        // The client's own words would name the option, which may be the rest of a password that holds an ampersand.
        url.parse().map_err(|_| Failure("an option after ? in the URL is unknown, or has a wrong value".to_owned()))
    }
}

impl Postgres {
    pub(super) fn connect(server: &Server, access: Access) -> Result<Self, Failure> {
        let (mut config, tls) = (server.config()?, Tls::new(server)?);
        let patience = config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT);
        config.ssl_mode(tls.mode).connect_timeout(patience);
        // The client limits only the time to reach each host, and not that of the greeting.
        let patience = patience.saturating_mul(config.get_hosts().len().max(1) as u32);
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let connected = runtime.block_on(async { tokio::time::timeout(patience, config.connect(tls)).await });
        let (client, connection) =
            connected.map_err(|_| Failure(format!("the server did not answer in {} s", patience.as_secs())))??;
        let mut postgres = Self { client: Some(client), connection: runtime.spawn(connection), runtime };
        postgres.execute(match access {
            // A scan that joins another in mid-table would give the rows in another order on each run.
            Access::Read => "begin isolation level repeatable read read only; set local synchronize_seqscans = off",
            // A constraint that waits for the commit would fail after another database has committed.
            Access::Write => "begin; set constraints all immediate",
        })?;
        Ok(postgres)
    }

    fn run<T>(&self, work: impl AsyncFnOnce(&Client) -> Result<T, Failure>) -> Result<T, Failure> {
        let client = self.client.as_ref().ok_or_else(|| Failure("the connection is closed".to_owned()))?;
        self.runtime.block_on(work(client))
    }
}

impl Drop for Postgres {
    /// Takes leave, so that the server logs no broken connection. It undoes what is not committed.
    fn drop(&mut self) {
        self.client = None;
        _ = self.runtime.block_on(async { tokio::time::timeout(Duration::from_secs(1), &mut self.connection).await });
    }
}

impl Connection for Postgres {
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
            let wires: Vec<Wire> =
                statement.columns().iter().map(|column| Wire::of(column.type_()).unwrap_or_default()).collect();
            let mut rows = pin!(client.query_raw(&statement, &bound).await?);
            while let Some(row) = rows.try_next().await? {
                for (column, wire) in wires.iter().enumerate() {
                    wire.push(row.try_get::<_, Raw<'_>>(column)?, &mut results)?;
                }
                results.end_row();
            }
            results.finish()
        })
    }

    fn execute(&mut self, sql: &str) -> Result<(), Failure> {
        self.run(async |client| Ok(client.batch_execute(sql).await?))
    }

    fn insert(&mut self, table: &str, columns: &[String], rows: &mut dyn NewRows) -> Result<(), Failure> {
        self.run(async |client| {
            let mut copy = pin!(client.copy_in(&format!("copy {table} ({}) from stdin", columns.join(", "))).await?);
            let mut chunk = Vec::new();
            while let Some(row) = rows.next()? {
                push_copy_line(&row, &mut chunk);
                if chunk.len() >= COPY_CHUNK_BYTES {
                    copy.send(Bytes::from(std::mem::take(&mut chunk))).await?;
                }
            }
            copy.send(Bytes::from(chunk)).await?;
            Ok(copy.finish().await.map(drop)?)
        })
    }

    fn commit(&mut self) -> Result<(), Failure> {
        self.run(async |client| {
            client.batch_execute("commit").await.map_err(|error| match error.as_db_error() {
                Some(_) => error.into(),
                None => Failure("the connection was lost during the commit; see whether the rows are there".to_owned()),
            })
        })
    }
}

/// A row in the text format of `COPY`.
fn push_copy_line(row: &[&str], out: &mut Vec<u8>) {
    for (position, cell) in row.iter().enumerate() {
        out.extend((position > 0).then_some(b'\t'));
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

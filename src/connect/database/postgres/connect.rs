//! Tries the hosts of a URL in turn, as libpq does, until one gives the kind of session that is wanted.

use std::error::Error as _;

use tokio::task::JoinHandle;
use tokio_postgres::config::SslMode;
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error};

use super::errors::failed_login;
use super::settings::{Host, Settings, Wanted};
use super::tls_stream::Handshake;
use crate::connect::database::Failure;

const PASSWORD_ADVICE: &str =
    "; no password is set in the URL, in PGPASSWORD, or in a ~/.pgpass that only its owner has rights to";

pub(super) struct Session {
    pub client: Client,
    /// Ends when the client is dropped.
    pub connection: JoinHandle<Result<(), Error>>,
}

pub(super) async fn connect(settings: &Settings) -> Result<Session, Failure> {
    let mut reasons = Vec::new();
    let mut fallback = None;
    for host in &settings.hosts {
        let attempt = async {
            let session = log_in(host, settings).await?;
            Ok::<_, Error>((mismatch(&session.client, settings.wanted).await?, session))
        };
        let result = match settings.timeout {
            Some(limit) => tokio::time::timeout(limit, attempt).await.map_err(|_| limit),
            None => Ok(attempt.await),
        };
        match result {
            Ok(Ok((None, session))) => return Ok(session),
            Ok(Ok((Some(_), session))) if settings.wanted == Wanted::PreferStandby => {
                fallback.get_or_insert(session);
            }
            Ok(Ok((Some(reason), _))) => reasons.push(format!("{reason}, which target_session_attrs rules out")),
            Ok(Err(error)) => {
                let is_unreachable = error.source().is_some_and(|cause| cause.is::<std::io::Error>());
                let goes_on = is_unreachable || error.code() == Some(&SqlState::CANNOT_CONNECT_NOW);
                let lacks_password = !goes_on && error.code().is_none() && host.config.get_password().is_none();
                let failure =
                    failed_login(error, &settings.user).with(if lacks_password { PASSWORD_ADVICE } else { "" });
                // A server that refuses the login ends the search.
                if !goes_on {
                    return Err(failure);
                }
                reasons.push(failure.to_string());
            }
            Err(limit) => reasons.push(format!("the server did not answer in {} s", limit.as_secs())),
        }
    }
    fallback.ok_or_else(|| Failure::new(reasons.join("; then ")))
}

async fn log_in(host: &Host, Settings { tls, .. }: &Settings) -> Result<Session, Error> {
    let handshake = Handshake::new(tls);
    let with = async |mode| {
        let (client, connection) = host.config.clone().ssl_mode(mode).connect(handshake.clone()).await?;
        Ok(Session { client, connection: tokio::spawn(connection) })
    };
    let (first, second) = if host.is_socket { (SslMode::Disable, None) } else { tls.modes };
    let is_refused = |error: &Error| error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION);
    match (with(first).await, second) {
        (Err(error), Some(second)) if is_refused(&error) || handshake.has_failed() && tls.is_optional => {
            // If the server refuses both modes, the first error is the more useful one.
            with(second).await.map_err(|other| if is_refused(&other) { error } else { other })
        }
        (result, _) => result,
    }
}

/// How the session differs from what is wanted.
async fn mismatch(client: &Client, wanted: Wanted) -> Result<Option<&'static str>, Error> {
    if wanted == Wanted::Any {
        return Ok(None);
    }
    let query = "select pg_catalog.pg_is_in_recovery(), pg_catalog.current_setting('transaction_read_only') = 'on'";
    let row = client.query_typed_one(query, &[]).await?;
    Ok(match (wanted, row.try_get(0)?, row.try_get(1)?) {
        (Wanted::Primary, true, _) => Some("the server is a standby"),
        (Wanted::Standby | Wanted::PreferStandby, false, _) => Some("the server is a primary"),
        (Wanted::ReadWrite, _, true) => Some("the session is read-only"),
        (Wanted::ReadOnly, _, false) => Some("the session can write"),
        _ => None,
    })
}

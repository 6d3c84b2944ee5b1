//! A blocking client for one link to a queue. It has a connection of its own, and reconnects when that is lost.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fe2o3_amqp::connection::{ConnectionHandle, OpenError};
use fe2o3_amqp::sasl_profile::SaslProfile;
use fe2o3_amqp::session::SessionHandle;
use fe2o3_amqp::{Connection, Session};
use tokio::net::TcpStream;
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;
use tokio_rustls::rustls::{ClientConfig, RootCertStore, crypto};

use super::broker::Broker;
use super::endpoint::Endpoint;
use super::relay::Relay;
use crate::error::Error;

/// A broker that takes longer than this to answer counts as lost.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(60);
/// RabbitMQ 3 often ends a session without a word, so its answer is not awaited for long.
const SESSION_END_TIMEOUT: Duration = Duration::from_millis(250);
/// How long to wait for the answer to a close, which shows that the broker has read everything.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
pub(super) const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// Asks a broker that also has topics for a queue, which keeps messages while nobody listens.
pub(super) const QUEUE_CAPABILITY: &str = "queue";

/// What went wrong, in the words of the system or the broker.
pub(super) struct LinkError(pub String);

impl<E: Display> From<E> for LinkError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// A sender or a receiver.
pub(super) trait Link: Sized {
    async fn attach(connected: Connected<'_>, address: &str) -> Result<Self, LinkError>;
}

/// A new connection, for a link to attach to.
pub(super) struct Connected<'a> {
    pub connection: &'a mut ConnectionHandle<()>,
    pub session: &'a mut SessionHandle<()>,
    /// A name for the link that no other has.
    pub name: String,
    pub relay: Relay,
}

struct OpenLink<L> {
    link: L,
    session: SessionHandle<()>,
    connection: ConnectionHandle<()>,
}

pub(super) struct Client<L> {
    pub queue: Endpoint,
    open: Option<OpenLink<L>>,
    /// When the current run of failures began.
    lost_since: Option<Instant>,
    runtime: Handle,
    /// Dropping it ends the runtime's thread.
    _running: oneshot::Sender<()>,
}

impl<L: Link> Client<L> {
    /// A queue that cannot be reached at the start is an error at once.
    pub(super) fn open(queue: &Endpoint) -> Result<Self, Error> {
        let failed = |error: std::io::Error| queue.error(format!("cannot start a thread for it: {error}"));
        let runtime = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let (running, ended) = oneshot::channel();
        let mut client = Self {
            queue: queue.clone(),
            open: None,
            lost_since: None,
            runtime: runtime.handle().clone(),
            _running: running,
        };
        // On a thread of its own, the connection sends its heartbeats however long a message takes to check.
        std::thread::Builder::new().name("queue".to_owned()).spawn(move || runtime.block_on(ended)).map_err(failed)?;
        client.try_once(async |_| Ok(())).map_err(|LinkError(why)| queue.error(format!("cannot connect: {why}")))?;
        Ok(client)
    }

    pub(super) fn is_connected(&self) -> bool {
        self.open.is_some()
    }

    /// Connects if necessary, and runs `work`. A failure closes the connection.
    pub(super) fn try_once<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut L) -> Result<T, LinkError>,
    ) -> Result<T, LinkError> {
        let attempt = async {
            let mut open = match self.open.take() {
                Some(open) => open,
                None => connect(&self.queue).await?,
            };
            // A message that waits for credit or for its confirmation is not always woken when the connection ends.
            let ended = async {
                while !open.connection.is_closed() && !open.session.is_ended() {
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
            };
            let done = tokio::select! {
                biased;
                done = work(&mut open.link) => done?,
                () = ended => return Err(LinkError("the broker ended the connection".to_owned())),
            };
            self.open = Some(open);
            Ok(done)
        };
        let no_answer = |_| LinkError(format!("the broker did not answer in {} s", RESPONSE_TIMEOUT.as_secs()));
        self.runtime.block_on(async { tokio::time::timeout(RESPONSE_TIMEOUT, attempt).await.map_err(no_answer)? })
    }

    /// Like [`Self::try_once`], but after a failure it pauses and returns `None`, so that the caller tries again.
    /// Failures become an error once they have lasted for the reconnect timeout.
    pub(super) fn try_or_pause<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut L) -> Result<T, LinkError>,
    ) -> Result<Option<T>, Error> {
        let result = self.try_once(work);
        self.check_retry(result)
    }

    /// The second half of [`Self::try_or_pause`], for a caller that first looks at the result.
    pub(super) fn check_retry<T>(&mut self, result: Result<T, LinkError>) -> Result<Option<T>, Error> {
        match result {
            Ok(done) => {
                self.lost_since = None;
                Ok(Some(done))
            }
            Err(_) if self.lost_since.get_or_insert_with(Instant::now).elapsed() < self.queue.reconnect => {
                std::thread::sleep(RETRY_PAUSE);
                Ok(None)
            }
            Err(LinkError(why)) => {
                let waited = self.queue.reconnect;
                Err(self.queue.error(format!("the connection was lost, and did not come back in {waited:?}: {why}")))
            }
        }
    }
}

impl<L> Drop for Client<L> {
    /// Lets the last settlements reach the broker. If they do not, their messages come again.
    fn drop(&mut self) {
        let Some(OpenLink { link: _link, mut session, mut connection }) = self.open.take() else { return };
        let close = async {
            _ = tokio::time::timeout(SESSION_END_TIMEOUT, session.end()).await;
            _ = tokio::time::timeout(CLOSE_TIMEOUT, connection.close()).await;
        };
        self.runtime.block_on(close);
    }
}

async fn connect<L: Link>(Endpoint { broker, address, .. }: &Endpoint) -> Result<OpenLink<L>, LinkError> {
    let host = broker.host.trim_matches(['[', ']']);
    let socket = TcpStream::connect((host, broker.port)).await?;
    socket.set_nodelay(true)?;
    // Some brokers turn away a second client of the same name.
    let name = format!("xmlgate-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
    let hostname = broker.virtual_host.as_ref().map_or_else(|| host.to_owned(), |name| format!("vhost:{name}"));
    let builder = Connection::builder()
        .container_id(&name)
        .hostname(hostname.as_str())
        .idle_time_out(RESPONSE_TIMEOUT.as_millis() as u32)
        .sasl_profile(sasl_profile(broker));
    let relay = Relay::default();
    let stream = if broker.uses_tls {
        relay.start(tls()?.connect(ServerName::try_from(host.to_owned())?, socket).await?)
    } else {
        relay.start(socket)
    };
    let mut connection = builder.open_with_stream(stream).await.map_err(|error| match error {
        OpenError::SaslError { .. } => LinkError("the broker refused the user or the password".to_owned()),
        OpenError::ProtocolHeaderMismatch(_) => LinkError(
            "the server does not answer in AMQP 1.0; RabbitMQ 3 needs its plugin rabbitmq_amqp1_0, and a TLS port amqps://"
                .to_owned(),
        ),
        other => other.into(),
    })?;
    let mut session = Session::begin(&mut connection).await?;
    let link =
        L::attach(Connected { connection: &mut connection, session: &mut session, name, relay }, address).await?;
    Ok(OpenLink { link, session, connection })
}

fn sasl_profile(broker: &Broker) -> SaslProfile {
    let login = broker.login.clone();
    login.map_or(SaslProfile::Anonymous, |login| SaslProfile::Plain { username: login.user, password: login.password })
}

/// Trusts what the system trusts, or `SSL_CERT_FILE`.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but the provider that has takes minutes to build")]
fn tls() -> Result<TlsConnector, LinkError> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let versions = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let config = versions.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    Ok(Arc::new(config).into())
}

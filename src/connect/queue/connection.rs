//! One link to a queue, on a connection of its own, that is made again when it is lost.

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

use super::relay::Relay;
use super::{Broker, Queue};
use crate::error::Error;

/// A broker that takes longer than this to answer counts as lost.
const PATIENCE: Duration = Duration::from_secs(60);
/// RabbitMQ 3 often ends a session without a word, so its answer is not awaited for long.
const SESSION_END: Duration = Duration::from_millis(250);
/// For the answer that shows that the broker has read everything.
const FAREWELL: Duration = Duration::from_secs(3);
pub(super) const PAUSE: Duration = Duration::from_millis(250);
/// Asks a broker that also has topics for a queue, which keeps messages while nobody listens.
pub(super) const QUEUE_CAPABILITY: &str = "queue";

/// What went wrong, in the words of the system or the broker.
pub(super) struct Trouble(pub String);

impl<E: Display> From<E> for Trouble {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// A sender or a receiver.
pub(super) trait Link: Sized {
    async fn attach(connected: Connected<'_>, address: &str) -> Result<Self, Trouble>;
}

/// A new connection, for a link to attach to.
pub(super) struct Connected<'a> {
    pub connection: &'a mut ConnectionHandle<()>,
    pub session: &'a mut SessionHandle<()>,
    /// A name for the link that no other has.
    pub name: String,
    pub relay: Relay,
}

struct Open<L> {
    link: L,
    session: SessionHandle<()>,
    connection: ConnectionHandle<()>,
}

pub(super) struct Line<L> {
    pub queue: Queue,
    open: Option<Open<L>>,
    /// When the first of the failures in a row came.
    lost: Option<Instant>,
    runtime: Handle,
    /// Dropping it ends the runtime's thread.
    _running: oneshot::Sender<()>,
}

impl<L: Link> Line<L> {
    /// A queue that cannot be reached at the start is an error at once.
    pub(super) fn open(queue: &Queue) -> Result<Self, Error> {
        let failed = |error: std::io::Error| queue.error(format!("cannot start a thread for it: {error}"));
        let runtime = Builder::new_current_thread().enable_all().build().map_err(failed)?;
        let (running, ended) = oneshot::channel();
        let mut line =
            Self { queue: queue.clone(), open: None, lost: None, runtime: runtime.handle().clone(), _running: running };
        // On a thread of its own, the connection sends its heartbeats however long a message takes to check.
        std::thread::Builder::new().name("queue".to_owned()).spawn(move || runtime.block_on(ended)).map_err(failed)?;
        line.once(async |_| Ok(())).map_err(|Trouble(why)| queue.error(format!("cannot connect: {why}")))?;
        Ok(line)
    }

    pub(super) fn is_connected(&self) -> bool {
        self.open.is_some()
    }

    /// Connects if need be, and does `work`. A failure ends the connection.
    pub(super) fn once<T>(&mut self, work: impl AsyncFnOnce(&mut L) -> Result<T, Trouble>) -> Result<T, Trouble> {
        let attempt = async {
            let mut open = match self.open.take() {
                Some(open) => open,
                None => connect(&self.queue).await?,
            };
            // A message that waits for credit or for its confirmation is not always woken when the connection ends.
            let ended = async {
                while !open.connection.is_closed() && !open.session.is_ended() {
                    tokio::time::sleep(PAUSE).await;
                }
            };
            let done = tokio::select! {
                biased;
                done = work(&mut open.link) => done?,
                () = ended => return Err(Trouble("the broker ended the connection".to_owned())),
            };
            self.open = Some(open);
            Ok(done)
        };
        let no_answer = |_| Trouble(format!("the broker did not answer in {} s", PATIENCE.as_secs()));
        self.runtime.block_on(async { tokio::time::timeout(PATIENCE, attempt).await.map_err(no_answer)? })
    }

    /// As [`Self::once`]. A failure gives none, after a pause, until the failures have gone on for too long.
    pub(super) fn attempt<T>(
        &mut self,
        work: impl AsyncFnOnce(&mut L) -> Result<T, Trouble>,
    ) -> Result<Option<T>, Error> {
        let result = self.once(work);
        self.tolerate(result)
    }

    /// The second half of [`Self::attempt`], for a caller that first looks at the result.
    pub(super) fn tolerate<T>(&mut self, result: Result<T, Trouble>) -> Result<Option<T>, Error> {
        match result {
            Ok(done) => {
                self.lost = None;
                Ok(Some(done))
            }
            Err(_) if self.lost.get_or_insert_with(Instant::now).elapsed() < self.queue.reconnect => {
                std::thread::sleep(PAUSE);
                Ok(None)
            }
            Err(Trouble(why)) => {
                let waited = self.queue.reconnect;
                Err(self.queue.error(format!("the connection was lost, and did not come back in {waited:?}: {why}")))
            }
        }
    }
}

impl<L> Drop for Line<L> {
    /// Lets the last settlements reach the broker. If they do not, their messages come again.
    fn drop(&mut self) {
        let Some(Open { link: _link, mut session, mut connection }) = self.open.take() else { return };
        let close = async {
            _ = tokio::time::timeout(SESSION_END, session.end()).await;
            _ = tokio::time::timeout(FAREWELL, connection.close()).await;
        };
        self.runtime.block_on(close);
    }
}

async fn connect<L: Link>(Queue { broker, address, .. }: &Queue) -> Result<Open<L>, Trouble> {
    let host = broker.host.trim_matches(['[', ']']);
    let socket = TcpStream::connect((host, broker.port)).await?;
    socket.set_nodelay(true)?;
    // Some brokers turn away a second client of the same name.
    let name = format!("xmlgate-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
    let hostname = broker.virtual_host.as_ref().map_or_else(|| host.to_owned(), |name| format!("vhost:{name}"));
    let builder = Connection::builder()
        .container_id(&name)
        .hostname(hostname.as_str())
        .idle_time_out(PATIENCE.as_millis() as u32)
        .sasl_profile(sasl_profile(broker));
    let relay = Relay::default();
    let stream = if broker.uses_tls {
        relay.start(tls()?.connect(ServerName::try_from(host.to_owned())?, socket).await?)
    } else {
        relay.start(socket)
    };
    let mut connection = builder.open_with_stream(stream).await.map_err(|error| match error {
        OpenError::SaslError { .. } => Trouble("the broker refused the user or the password".to_owned()),
        OpenError::ProtocolHeaderMismatch(_) => Trouble(
            "the server does not answer in AMQP 1.0; RabbitMQ 3 needs its plugin rabbitmq_amqp1_0, and a TLS port amqps://"
                .to_owned(),
        ),
        other => other.into(),
    })?;
    let mut session = Session::begin(&mut connection).await?;
    let link =
        L::attach(Connected { connection: &mut connection, session: &mut session, name, relay }, address).await?;
    Ok(Open { link, session, connection })
}

fn sasl_profile(broker: &Broker) -> SaslProfile {
    let login = broker.login.clone();
    login.map_or(SaslProfile::Anonymous, |login| SaslProfile::Plain { username: login.user, password: login.password })
}

/// Trusts what the system trusts, or `SSL_CERT_FILE`.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but the provider that has takes minutes to build")]
fn tls() -> Result<TlsConnector, Trouble> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    let versions = ClientConfig::builder_with_provider(Arc::new(crypto::ring::default_provider()));
    let config = versions.with_safe_default_protocol_versions()?.with_root_certificates(roots).with_no_client_auth();
    Ok(Arc::new(config).into())
}

//! Lets the PostgreSQL client speak through rustls.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use sha2::{Digest, Sha256, Sha384, Sha512};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::Socket;
use tokio_postgres::tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::pki_types::ServerName;

use super::tls::Tls;

/// The last bytes of the object identifiers of signatures with SHA-384 and with SHA-512, for RSA and for ECDSA.
const SHA384_SIGNATURES: [&[u8]; 2] = [b"\xf7\x0d\x01\x01\x0c", b"\xce\x3d\x04\x03\x03"];
const SHA512_SIGNATURES: [&[u8]; 2] = [b"\xf7\x0d\x01\x01\x0d", b"\xce\x3d\x04\x03\x04"];

/// The TLS handshake of one attempt to connect.
#[derive(Clone)]
pub(super) struct Handshake {
    connector: TlsConnector,
    binds_channel: bool,
    host: String,
    /// Recorded here, since the client's errors do not distinguish a failed handshake from an unreachable server.
    has_failed: Arc<AtomicBool>,
}

impl Handshake {
    pub(super) fn new(tls: &Tls) -> Self {
        let connector = tls.connector.clone();
        let binds_channel = tls.binds_channel;
        Self { connector, binds_channel, host: String::new(), has_failed: Arc::default() }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }
}

/// As RFC 5929 has it, the hash is that of the certificate's signature, and at least SHA-256.
fn end_point_hash(certificate: &[u8]) -> Vec<u8> {
    let is_signed_with = |kinds: [&[u8]; 2]| kinds.iter().any(|kind| memchr::memmem::find(certificate, kind).is_some());
    if is_signed_with(SHA512_SIGNATURES) {
        Sha512::digest(certificate).to_vec()
    } else if is_signed_with(SHA384_SIGNATURES) {
        Sha384::digest(certificate).to_vec()
    } else {
        Sha256::digest(certificate).to_vec()
    }
}

impl MakeTlsConnect<Socket> for Handshake {
    type Stream = Stream;
    type TlsConnect = Self;
    type Error = io::Error;

    fn make_tls_connect(&mut self, host: &str) -> io::Result<Self> {
        Ok(Self { host: host.to_owned(), ..self.clone() })
    }
}

impl TlsConnect<Socket> for Handshake {
    type Stream = Stream;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Stream>>;

    fn connect(self, socket: Socket) -> Self::Future {
        Box::pin(async move {
            let name = ServerName::try_from(self.host).map_err(io::Error::other)?;
            let connected = self.connector.connect(name, socket).await;
            self.has_failed.store(connected.is_err(), Ordering::Relaxed);
            Ok(Stream { tls: connected?, binds_channel: self.binds_channel })
        })
    }
}

pub(super) struct Stream {
    tls: tokio_rustls::client::TlsStream<Socket>,
    binds_channel: bool,
}

impl TlsStream for Stream {
    fn channel_binding(&self) -> ChannelBinding {
        match self.tls.get_ref().1.peer_certificates() {
            Some([certificate, ..]) if self.binds_channel => {
                ChannelBinding::tls_server_end_point(end_point_hash(certificate))
            }
            _ => ChannelBinding::none(),
        }
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tls).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.tls).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tls).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tls).poll_shutdown(context)
    }
}

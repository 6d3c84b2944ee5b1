//! TLS to a PostgreSQL server, with the meaning that libpq gives to `sslmode`.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::Socket;
use tokio_postgres::config::SslMode;
use tokio_postgres::tls::{ChannelBinding, MakeTlsConnect, TlsConnect, TlsStream};
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    self, CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};

use crate::database::Failure;
use crate::database::url::Server;

/// The `sslrootcert` that stands for the system's authorities.
const SYSTEM: &str = "system";

#[derive(Clone)]
pub(super) struct Tls {
    pub mode: SslMode,
    connector: TlsConnector,
    host: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Checks {
    Nothing,
    Issuer,
    IssuerAndName,
}

impl Tls {
    pub(super) fn new(server: &Server) -> Result<Self, Failure> {
        let root = server.option("sslrootcert");
        let root_file = root.as_deref().filter(|&root| root != SYSTEM);
        let default = if root.as_deref() == Some(SYSTEM) { "verify-full" } else { "prefer" };
        let unasked = if root.is_some() { Checks::Issuer } else { Checks::Nothing };
        let refuse = |message: &str| Err(Failure(message.to_owned()));
        let (mode, checks) = match server.option("sslmode").as_deref().unwrap_or(default) {
            "disable" => (SslMode::Disable, Checks::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, unasked),
            "require" => (SslMode::Require, unasked),
            "verify-ca" => (SslMode::Require, Checks::Issuer),
            "verify-full" => (SslMode::Require, Checks::IssuerAndName),
            _ => return refuse("sslmode must be disable, prefer, require, verify-ca or verify-full"),
        };
        let certificates = |file: &str| {
            let read = CertificateDer::pem_file_iter(server.folder.join(file)).and_then(Iterator::collect);
            read.map_err(|error| Failure(format!("cannot read the certificates in {file}: {error}")))
        };
        let trusted: Vec<CertificateDer<'_>> = match (checks, root_file) {
            (Checks::Nothing, _) => Vec::new(),
            (_, Some(file)) => certificates(file)?,
            (Checks::IssuerAndName, None) => rustls_native_certs::load_native_certs().certs,
            (Checks::Issuer, None) => {
                return refuse("a public authority signs for anyone; name yours with sslrootcert, or use verify-full");
            }
        };
        #[allow(deprecated, reason = "the other provider is a large C library, which takes minutes to build")]
        let (provider, mut roots) = (Arc::new(crypto::ring::default_provider()), RootCertStore::empty());
        roots.add_parsable_certificates(trusted.iter().cloned());
        let verifier = Verifier { checks, trusted, roots, algorithms: provider.signature_verification_algorithms };
        let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match (server.option("sslcert"), server.option("sslkey")) {
            (None, None) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let read = PrivateKeyDer::from_pem_file(server.folder.join(&key));
                let key = read.map_err(|error| Failure(format!("cannot read the key in {key}: {error}")))?;
                builder.with_client_auth_cert(certificates(&certificate)?, key)?
            }
            _ => return refuse("sslcert and sslkey go together"),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Self { mode, connector: Arc::new(config).into(), host: String::new() })
    }
}

impl From<rustls::Error> for Failure {
    fn from(error: rustls::Error) -> Self {
        Self(format!("cannot set up TLS: {error}"))
    }
}

#[derive(Debug)]
struct Verifier {
    checks: Checks,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if self.checks != Checks::Nothing {
            let parsed = ParsedCertificate::try_from(own)?;
            match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all) {
                // A self-signed certificate is refused for being an authority's, though it is the very one named.
                Err(rustls::Error::InvalidCertificate(CertificateError::Other(_))) if self.trusted.contains(own) => {}
                verdict => verdict?,
            }
            if self.checks == Checks::IssuerAndName {
                verify_server_name(&parsed, name)?;
            }
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.unless_unchecked(|| crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms))
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.unless_unchecked(|| crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms))
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

impl Verifier {
    /// Owning a certificate that nobody checks proves nothing, and rustls cannot read the old ones that servers have.
    fn unless_unchecked(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, rustls::Error>,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.checks == Checks::Nothing { Ok(HandshakeSignatureValid::assertion()) } else { verify() }
    }
}

impl MakeTlsConnect<Socket> for Tls {
    type Stream = Stream;
    type TlsConnect = Self;
    type Error = io::Error;

    fn make_tls_connect(&mut self, host: &str) -> io::Result<Self> {
        Ok(Self { host: host.to_owned(), ..self.clone() })
    }
}

impl TlsConnect<Socket> for Tls {
    type Stream = Stream;
    type Error = io::Error;
    type Future = BoxFuture<'static, io::Result<Stream>>;

    fn connect(self, socket: Socket) -> Self::Future {
        Box::pin(async move {
            let name = ServerName::try_from(self.host).map_err(io::Error::other)?;
            self.connector.connect(name, socket).await.map(Stream)
        })
    }
}

pub(super) struct Stream(tokio_rustls::client::TlsStream<Socket>);

impl TlsStream for Stream {
    fn channel_binding(&self) -> ChannelBinding {
        ChannelBinding::none()
    }
}

impl AsyncRead for Stream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Stream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}

//! TLS to a PostgreSQL server, with the meaning that libpq gives to `sslmode`.

use std::path::Path;
use std::sync::Arc;

use tokio_postgres::config::SslMode;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use tokio_rustls::rustls::client::{WantsClientCert, verify_server_cert_signed_by_trust_anchor, verify_server_name};
use tokio_rustls::rustls::crypto::{self, WebPkiSupportedAlgorithms};
use tokio_rustls::rustls::pki_types::pem::PemObject;
use tokio_rustls::rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use tokio_rustls::rustls::server::ParsedCertificate;
use tokio_rustls::rustls::{
    self, CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme,
    SupportedProtocolVersion,
};

use crate::connect::database::Failure;
use crate::connect::database::url::Server;

/// The `sslrootcert` that stands for the system's authorities.
const SYSTEM: &str = "system";

pub(super) struct Tls {
    /// The mode to try first, and the mode to try next if the server's `pg_hba.conf` refuses the first.
    pub modes: (SslMode, Option<SslMode>),
    /// Whether a failed handshake is also a reason to try the second mode.
    pub is_optional: bool,
    pub checks_name: bool,
    pub binds_channel: bool,
    pub connector: TlsConnector,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Checks {
    Nothing,
    /// Only that the server holds the key of its certificate, which channel binding relies on.
    Ownership,
    Issuer,
    IssuerAndName,
}

impl Tls {
    pub(super) fn new(server: &Server) -> Result<Self, Failure> {
        // A setting, or else the file that libpq looks for, if that exists.
        let file = |setting: &str, usual: &str| {
            let usual = || Some(std::env::home_dir()?.join(".postgresql").join(usual)).filter(|file| file.exists());
            server.setting(setting).map(|file| server.folder.join(file)).or_else(usual)
        };
        let named_root = server.setting("sslrootcert");
        let is_system = named_root.as_deref() == Some(SYSTEM);
        let root_file = if is_system { None } else { file("sslrootcert", "root.crt") };
        let binds_channel = server.setting("channel_binding").as_deref() == Some("require");
        let is_required = server.setting("requiressl").is_some_and(|value| value.starts_with('1'));
        let default = if is_system {
            "verify-full"
        } else if is_required {
            "require"
        } else {
            "prefer"
        };
        let unasked = if is_system || root_file.is_some() {
            Checks::Issuer
        } else if binds_channel {
            Checks::Ownership
        } else {
            Checks::Nothing
        };
        let refuse = |message: &str| Err(Failure::new(message.to_owned()));
        let (modes, checks) = match server.setting("sslmode").as_deref().unwrap_or(default) {
            "disable" => ((SslMode::Disable, None), Checks::Nothing),
            "allow" => ((SslMode::Disable, Some(SslMode::Require)), unasked),
            "prefer" => ((SslMode::Prefer, Some(SslMode::Disable)), unasked),
            "require" => ((SslMode::Require, None), unasked),
            "verify-ca" => ((SslMode::Require, None), Checks::Issuer),
            "verify-full" => ((SslMode::Require, None), Checks::IssuerAndName),
            _ => return refuse("sslmode must be disable, allow, prefer, require, verify-ca or verify-full"),
        };
        let trusted = match (checks, &root_file) {
            (Checks::Nothing | Checks::Ownership, _) => Vec::new(),
            _ if file("sslcrl", "root.crl").is_some() || server.setting("sslcrldir").is_some() => {
                return refuse(
                    "xmlgate cannot check revocation lists, as sslcrl, sslcrldir or ~/.postgresql/root.crl ask",
                );
            }
            (_, Some(file)) => certificates(file)?,
            (Checks::IssuerAndName, None) => rustls_native_certs::load_native_certs().certs,
            (Checks::Issuer, None) => {
                return refuse("a public authority signs for anyone; name yours with sslrootcert, or use verify-full");
            }
        };
        let builder = verifying(checks, trusted, &protocol_versions(server)?)?;
        let is_sent = modes != (SslMode::Disable, None) && server.setting("sslcertmode").as_deref() != Some("disable");
        let certificate = if is_sent { file("sslcert", "postgresql.crt") } else { None };
        let mut config = match (certificate, file("sslkey", "postgresql.key")) {
            (None, _) => builder.with_no_client_auth(),
            (Some(certificate), Some(key)) => {
                let unread = |error| Failure::new(format!("cannot read the key in {}: {error}", key.display()));
                let key = PrivateKeyDer::from_pem_file(&key).map_err(unread)?;
                builder.with_client_auth_cert(certificates(&certificate)?, key)?
            }
            (Some(_), None) => return refuse("a client certificate needs its key; name that with sslkey"),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        config.enable_sni = server.setting("sslsni").is_none_or(|value| value.starts_with('1'));
        Ok(Self {
            modes,
            // A user who names a root certificate wants it checked. So, unlike libpq, we do not fall back to plain
            // text.
            is_optional: named_root.is_none(),
            checks_name: checks == Checks::IssuerAndName,
            binds_channel,
            connector: Arc::new(config).into(),
        })
    }
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect);
    read.map_err(|error| Failure::new(format!("cannot read the certificates in {}: {error}", file.display())))
}

fn protocol_versions(server: &Server) -> Result<Vec<&'static SupportedProtocolVersion>, Failure> {
    let minor = |setting: &str, default| match server.setting(setting) {
        None => Ok(default),
        Some(name) => ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"]
            .iter()
            .position(|known| known.eq_ignore_ascii_case(&name))
            .ok_or_else(|| Failure::new(format!("{setting} must be a version such as TLSv1.3"))),
    };
    let allowed = minor("ssl_min_protocol_version", 2)?..=minor("ssl_max_protocol_version", 3)?;
    let versions = [(2, &rustls::version::TLS12), (3, &rustls::version::TLS13)];
    Ok(versions.into_iter().filter(|(minor, _)| allowed.contains(minor)).map(|(_, version)| version).collect())
}

fn verifying(
    checks: Checks,
    trusted: Vec<CertificateDer<'static>>,
    versions: &[&'static SupportedProtocolVersion],
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Failure> {
    #[allow(deprecated, reason = "the other provider is a large C library, which takes minutes to build")]
    let provider = Arc::new(crypto::ring::default_provider());
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let verifier = Verifier { checks, trusted, roots, algorithms: provider.signature_verification_algorithms };
    let builder = ClientConfig::builder_with_provider(provider).with_protocol_versions(versions)?;
    Ok(builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier)))
}

impl From<rustls::Error> for Failure {
    fn from(error: rustls::Error) -> Self {
        Self::new(format!("cannot set up TLS: {error}"))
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
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        if matches!(self.checks, Checks::Issuer | Checks::IssuerAndName) {
            let parsed = ParsedCertificate::try_from(certificate)?;
            match verify_server_cert_signed_by_trust_anchor(&parsed, &self.roots, chain, now, self.algorithms.all) {
                // rustls refuses a self-signed certificate because it is marked as a CA. Accept it if the user named
                // exactly it.
                Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                    if self.trusted.contains(certificate) => {}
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
    /// Skips the signature when the certificate is not checked. It would prove nothing then, and rustls cannot parse
    /// the old certificates that some servers have.
    fn unless_unchecked(
        &self,
        verify: impl FnOnce() -> Result<HandshakeSignatureValid, rustls::Error>,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        if self.checks == Checks::Nothing { Ok(HandshakeSignatureValid::assertion()) } else { verify() }
    }
}

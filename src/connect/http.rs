//! Downloads one file. This is the only code that speaks HTTP, and only `fetch` calls it.

use std::io::Read;
use std::sync::Arc;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use tokio_rustls::rustls::crypto::ring;
use ureq::http::{Response, header};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Body};

use crate::input::xml::{is_url, joined_url};

const MOST_BYTES: ByteSize = ByteSize::mib(32);
const MOST_TIME: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 10;

pub(crate) struct Client(Agent);

pub(crate) struct Download {
    pub bytes: Vec<u8>,
    /// The URL after all redirects.
    pub url: String,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DownloadError {
    #[error("the server answers {0}")]
    Status(ureq::http::StatusCode),
    #[error("it is larger than the limit of {MOST_BYTES}")]
    TooLarge,
    #[error("it takes longer than the limit of {} seconds", MOST_TIME.as_secs())]
    TooSlow,
    #[error("the server redirects more than {MOST_REDIRECTS} times")]
    TooManyRedirects,
    #[error("the server redirects to {0}, which is less safe")]
    UnsafeRedirect(String),
    #[error("the URL holds a user name or a password, which would be stored in the lock file")]
    Credentials,
    #[error("{0}")]
    Transport(ureq::Error),
}

impl From<ureq::Error> for DownloadError {
    fn from(error: ureq::Error) -> Self {
        if matches!(error, ureq::Error::Timeout(_)) { Self::TooSlow } else { Self::Transport(error) }
    }
}

impl Client {
    /// It trusts the system's certificates, and uses the proxy that the environment names.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but the provider that has takes minutes to build"
    )]
    pub(crate) fn new() -> Self {
        let of_system = rustls_native_certs::load_native_certs().certs;
        let roots: Vec<_> = of_system.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::new_with_certs(&roots))
            .unversioned_rustls_crypto_provider(Arc::new(ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("xmlgate/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .max_redirects(0);
        Self(config.build().into())
    }

    /// Redirects are followed here, so that each can be checked.
    pub(crate) fn get(&self, url: &str) -> Result<Download, DownloadError> {
        let (mut url, deadline) = (url.to_owned(), Instant::now() + MOST_TIME);
        for _ in 0..=MOST_REDIRECTS {
            let response = self.request(&url, deadline)?;
            let location = response.headers().get(header::LOCATION).and_then(|location| location.to_str().ok());
            match (response.status(), location) {
                (status, Some(location)) if status.is_redirection() => {
                    let next = joined_url(&url, location);
                    if !is_url(&next) || (is_encrypted(&url) && !is_encrypted(&next)) {
                        return Err(DownloadError::UnsafeRedirect(next));
                    }
                    url = next;
                }
                (ureq::http::StatusCode::OK, _) => return Ok(Download { bytes: read_body(response)?, url }),
                (status, _) => return Err(DownloadError::Status(status)),
            }
        }
        Err(DownloadError::TooManyRedirects)
    }

    fn request(&self, url: &str, deadline: Instant) -> Result<Response<Body>, DownloadError> {
        const UNSAFE_IN_URL: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b' ');
        let request = self.0.get(percent_encoding::utf8_percent_encode(url, UNSAFE_IN_URL).to_string());
        if request.uri_ref().and_then(|uri| uri.authority()).is_some_and(|authority| authority.as_str().contains('@')) {
            return Err(DownloadError::Credentials);
        }
        let time_left = deadline.saturating_duration_since(Instant::now());
        Ok(request.config().timeout_global(Some(time_left)).build().call()?)
    }
}

fn is_encrypted(url: &str) -> bool {
    url.get(..6).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https:"))
}

/// The limit holds for the bytes after they are decompressed.
fn read_body(response: Response<Body>) -> Result<Vec<u8>, DownloadError> {
    let mut bytes = Vec::new();
    response.into_body().into_reader().take(MOST_BYTES.0 + 1).read_to_end(&mut bytes).map_err(ureq::Error::from)?;
    if bytes.len() as u64 > MOST_BYTES.0 { Err(DownloadError::TooLarge) } else { Ok(bytes) }
}

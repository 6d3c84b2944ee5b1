//! A broker's URL, taken apart. Nothing here prints a password, or a URL that could not be read.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::Url;

use crate::model::mask::MASK;

const FORM: &str = "write it like amqp://user:${PASSWORD}@host:5672/virtual-host, or with amqps for TLS";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Broker {
    pub(super) uses_tls: bool,
    /// An IPv6 address keeps its brackets.
    pub(super) host: String,
    pub(super) port: u16,
    /// Only RabbitMQ has virtual hosts.
    pub(super) virtual_host: Option<String>,
    pub(super) login: Option<Login>,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Login {
    pub user: String,
    pub password: String,
}

impl Broker {
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).map_err(|error| format!("the queue's URL cannot be read ({error}); {FORM}"))?;
        let (uses_tls, usual_port) = match url.scheme() {
            "amqp" => (false, 5672),
            "amqps" => (true, 5671),
            _ => return Err(format!("the queue's URL starts with neither amqp:// nor amqps://; {FORM}")),
        };
        // A password with one of these marks in it would be taken for the host and the path, and be printed.
        if url.query().is_some() || url.fragment().is_some() || url.path().contains('@') {
            return Err(
                "the queue's URL has a /, ? or # where none belongs; in a password, write %2F, %3F or %23".into()
            );
        }
        let host = url.host_str().ok_or_else(|| format!("the queue's URL names no host; {FORM}"))?.to_owned();
        let decoded = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let login = Login { user: decoded(url.username()), password: decoded(url.password().unwrap_or_default()) };
        Ok(Self {
            uses_tls,
            host,
            port: url.port().unwrap_or(usual_port),
            virtual_host: url.path().strip_prefix('/').map(decoded).filter(|name| !name.is_empty() && name != "/"),
            login: if login.user.is_empty() { None } else { Some(login) },
        })
    }

    /// RabbitMQ names the user when it refuses a queue or a virtual host.
    pub(super) fn without_user(&self, message: String) -> String {
        let Some(Login { user, .. }) = &self.login else { return message };
        message.replace(&format!("user '{user}'"), &format!("user '{MASK}'"))
    }
}

impl fmt::Display for Broker {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "amqp{}://{}:{}", if self.uses_tls { "s" } else { "" }, self.host, self.port)?;
        if let Some(name) = &self.virtual_host {
            write!(out, "/{name}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_its_parts_and_is_shown_without_its_login() {
        let broker = Broker::parse("amqps://ann:p%40ss@[::1]/sales").unwrap();
        assert_eq!(broker.to_string(), "amqps://[::1]:5671/sales");
        assert_eq!(broker.login.unwrap().password, "p@ss");
    }

    #[test]
    fn a_refusal_is_shown_without_the_user() {
        let refusal = "access to queue 'ann' in vhost '/' refused for user 'ann'".to_owned();
        let shown = Broker::parse("amqp://ann:x@host").unwrap().without_user(refusal);
        assert_eq!(shown, "access to queue 'ann' in vhost '/' refused for user '***'");
    }

    #[test]
    fn a_url_that_is_refused_is_not_repeated() {
        for url in ["amqp://ann:1/secret@host", "amqp://ann:1#secret@host", "amqp://ann:secret", "secret:x@host"] {
            assert!(!Broker::parse(url).err().unwrap().contains("secret"), "{url}");
        }
    }
}

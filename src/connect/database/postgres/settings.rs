//! The settings of a connection, from the URL and the environment. Each means what it means to psql, or is refused.

use std::hash::{BuildHasher, RandomState};
use std::net::IpAddr;
use std::str::FromStr;
use std::time::Duration;

use tokio_postgres::Config;
use tokio_postgres::config::{ChannelBinding, SslNegotiation};

use super::password_file;
use super::tls::Tls;
use crate::connect::database::Failure;
use crate::connect::database::url::Server;

const USUAL_PORT: u16 = 5432;
const CONNECT_TIMEOUT_SECONDS: i64 = 30;
/// To `.pgpass`, a socket in this folder is `localhost`.
const USUAL_SOCKET_FOLDER: &str = if cfg!(target_os = "linux") { "/var/run/postgresql" } else { "/tmp" };

/// The options that take any value. Text is always exchanged as UTF-8, so `client_encoding` changes nothing.
const OPEN_OPTIONS: &str = "host hostaddr port dbname user password passfile options application_name \
    fallback_application_name client_encoding connect_timeout keepalives keepalives_idle keepalives_interval \
    keepalives_count tcp_user_timeout sslmode requiressl sslrootcert sslcert sslkey sslcrl sslcrldir sslsni \
    sslcompression ssl_min_protocol_version ssl_max_protocol_version krbsrvname gsslib gssdelegation";

/// The other options of libpq, each with the values that are supported.
const LISTED_OPTIONS: [(&str, &[&str]); 11] = [
    ("channel_binding", &["disable", "prefer", "require"]),
    ("gssencmode", &["disable", "prefer"]),
    ("load_balance_hosts", &["disable", "random"]),
    ("sslcertmode", &["disable", "allow"]),
    ("sslnegotiation", &["postgres", "direct"]),
    ("target_session_attrs", &["any", "read-write", "read-only", "primary", "standby", "prefer-standby"]),
    ("replication", &[]),
    ("require_auth", &[]),
    ("requirepeer", &[]),
    ("service", &[]),
    ("sslpassword", &[]),
];

/// The variables that libpq turns into settings of the session.
const SESSION_VARIABLES: [(&str, &str); 3] = [("PGDATESTYLE", "datestyle"), ("PGTZ", "timezone"), ("PGGEQO", "geqo")];

pub(super) struct Settings {
    /// In the order in which they are tried.
    pub hosts: Vec<Host>,
    pub tls: Tls,
    pub user: String,
    /// The limit for each host. `None` means no limit.
    pub timeout: Option<Duration>,
    pub wanted: Wanted,
}

pub(super) struct Host {
    /// All that a connection to this host needs, but for its `sslmode`.
    pub config: Config,
    pub is_socket: bool,
}

/// The kind of session that `target_session_attrs` asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wanted {
    Any,
    ReadWrite,
    ReadOnly,
    Primary,
    Standby,
    PreferStandby,
}

impl Settings {
    pub(super) fn of(server: &Server) -> Result<Self, Failure> {
        ensure_supported(server)?;
        let user = server.setting("user").or_else(|| whoami::username().ok());
        let user = user.ok_or_else(|| Failure::new("name the user, in the URL or in PGUSER".to_owned()))?;
        let tls = Tls::new(server)?;
        let mut hosts = hosts(server, &shared_config(server, &user)?, tls.checks_name)?;
        if server.setting("load_balance_hosts").as_deref() == Some("random") {
            hosts.sort_by_cached_key(|_| RandomState::new().hash_one(0));
        }
        let seconds = number(server, "connect_timeout")?.unwrap_or(CONNECT_TIMEOUT_SECONDS);
        let wanted = match server.setting("target_session_attrs").as_deref() {
            Some("read-write") => Wanted::ReadWrite,
            Some("read-only") => Wanted::ReadOnly,
            Some("primary") => Wanted::Primary,
            Some("standby") => Wanted::Standby,
            Some("prefer-standby") => Wanted::PreferStandby,
            _ => Wanted::Any,
        };
        let timeout = (seconds > 0).then(|| Duration::from_secs(seconds.unsigned_abs()));
        Ok(Self { hosts, tls, user, timeout, wanted })
    }
}

fn ensure_supported(server: &Server) -> Result<(), Failure> {
    for (name, value) in &server.options {
        // An unknown name is not shown, since it may be the rest of a password that holds an ampersand.
        if !OPEN_OPTIONS.split_whitespace().chain(LISTED_OPTIONS.map(|(name, _)| name)).any(|known| known == name) {
            return Err(Failure::new("an option after ? in the URL is unknown".to_owned()));
        }
        // A variable that is empty by mistake must not turn `sslmode` off, or choose another database.
        if value.is_empty() && !["options", "application_name"].contains(&name.as_str()) {
            return Err(Failure::new(format!(
                "the option {name} in the URL is empty; give it a value, or leave it out"
            )));
        }
    }
    for (name, supported) in LISTED_OPTIONS {
        if server.setting(name).is_some_and(|value| !supported.contains(&value.as_str())) {
            let with_variable = |variable| format!("{name}, in the URL or in {variable},");
            let setting = Server::variable(name).map_or_else(|| name.to_owned(), with_variable);
            return Err(Failure::new(match supported {
                [] => format!("{setting} is not supported; leave it out"),
                _ => format!("{setting} must be one of: {}", supported.join(", ")),
            }));
        }
    }
    Ok(())
}

fn number<N: FromStr>(server: &Server, name: &str) -> Result<Option<N>, Failure> {
    let parsed = server.setting(name).map(|text| text.trim().parse()).transpose();
    parsed.map_err(|_| Failure::new(format!("{name} must be a whole number")))
}

/// The settings that all hosts share.
fn shared_config(server: &Server, user: &str) -> Result<Config, Failure> {
    let mut config = Config::new();
    config.user(user).dbname(server.setting("dbname").as_deref().unwrap_or(user));
    let name = server.setting("application_name").or_else(|| server.setting("fallback_application_name"));
    config.application_name(name.as_deref().unwrap_or("xmlgate"));

    let mut options = Vec::from_iter(server.setting("options"));
    for (variable, name) in SESSION_VARIABLES {
        if let Ok(value) = std::env::var(variable)
            && !value.is_empty()
            && !value.eq_ignore_ascii_case("default")
        {
            options.push(format!("-c {name}={}", value.replace('\\', "\\\\").replace(' ', "\\ ")));
        }
    }
    if !options.is_empty() {
        config.options(options.join(" "));
    }

    // With these defaults, a server that stops responding is noticed within two minutes.
    let count =
        |name, default: u32| number(server, name).map(|given| given.filter(|&given| given > 0).unwrap_or(default));
    config.keepalives(number::<u32>(server, "keepalives")? != Some(0));
    config.keepalives_idle(Duration::from_secs(count("keepalives_idle", 60)?.into()));
    config.keepalives_interval(Duration::from_secs(count("keepalives_interval", 10)?.into()));
    config.keepalives_retries(count("keepalives_count", 6)?);
    if let Some(milliseconds) = number(server, "tcp_user_timeout")? {
        config.tcp_user_timeout(Duration::from_millis(milliseconds));
    }
    if server.setting("channel_binding").as_deref() == Some("require") {
        config.channel_binding(ChannelBinding::Require);
    }
    if server.setting("sslnegotiation").as_deref() == Some("direct") {
        config.ssl_negotiation(SslNegotiation::Direct);
    }
    Ok(config)
}

fn hosts(server: &Server, shared: &Config, checks_name: bool) -> Result<Vec<Host>, Failure> {
    let refuse = |message: &str| Failure::new(message.to_owned());
    let list = |name| server.setting(name).map_or(Vec::new(), |all| all.split(',').map(str::to_owned).collect());
    let (names, addresses, ports): (Vec<String>, _, _) = (list("host"), list("hostaddr"), list("port"));
    let count = names.len().max(addresses.len()).max(1);
    if ![0, count].contains(&names.len())
        || ![0, count].contains(&addresses.len())
        || ![0, 1, count].contains(&ports.len())
    {
        return Err(refuse("host, hostaddr and port must list as many values as each other, or one port for all"));
    }
    let host = |at: usize| {
        let [name, address] = [&names, &addresses].map(|list| list.get(at).filter(|text| !text.is_empty()));
        // psql would try a socket's folder that is compiled into it, and differs from one build to the next.
        let host =
            name.or(address).ok_or_else(|| refuse("name the host or its socket's folder, in the URL or in PGHOST"))?;
        if checks_name && name.is_none() {
            return Err(refuse("verify-full needs the name in host, to check the certificate against"));
        }
        let port = match ports.get(at).or(ports.first()).filter(|port| !port.is_empty()) {
            Some(port) => port.trim().parse().map_err(|_| refuse("port must be a number up to 65535"))?,
            None => USUAL_PORT,
        };
        let mut config = shared.clone();
        let is_socket = host.starts_with('/') && address.is_none();
        config.host(if host.starts_with('/') { address.unwrap_or(host) } else { host }).port(port);
        if let Some(address) = address {
            config.hostaddr(address.parse::<IpAddr>().map_err(|_| refuse("hostaddr must be an IP address"))?);
        }
        if let Some(password) = password(server, shared, host, port) {
            config.password(password);
        }
        Ok(Host { config, is_socket })
    };
    (0..count).map(host).collect()
}

fn password(server: &Server, shared: &Config, host: &str, port: u16) -> Option<Vec<u8>> {
    if let Some(password) = server.setting("password") {
        return Some(password.into_bytes());
    }
    let named = server.setting("passfile").map(|file| server.folder.join(file));
    let file = named.or_else(|| Some(std::env::home_dir()?.join(".pgpass")))?;
    let host = if host == USUAL_SOCKET_FOLDER { "localhost" } else { host };
    password_file::look_up(&file, [host, &port.to_string(), shared.get_dbname()?, shared.get_user()?])
}

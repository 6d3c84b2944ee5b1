//! Takes a database's URL apart, so that its password can be kept out of everything that is shown.
//!
//! No message here repeats any part of a URL, since in a malformed URL any part may be the password.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::connection_string::{self, ConnectionString, braced_length};
use crate::connect::environment::{BadVariable, expanded};
use crate::model::FileId;

const POSTGRES_SCHEMES: [&str; 2] = ["postgres://", "postgresql://"];
const SQLITE_SCHEME: &str = "sqlite:";
const IN_OPTION: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'/');

#[derive(Clone, PartialEq, Eq)]
pub(super) enum Location {
    Sqlite(PathBuf),
    Postgres(Server),
    Odbc(ConnectionString),
}

/// The parts of a PostgreSQL URL, decoded.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Server {
    /// Hosts, ports and the database, as they are written.
    pub(super) address: String,
    /// The user and the password, followed by the options after `?`.
    pub(super) options: Vec<(String, String)>,
    /// What the files of certificates are relative to.
    pub(super) folder: PathBuf,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadUrl {
    #[error("the database's {0}")]
    Variable(#[from] BadVariable),
    #[error("the database's URL must be sqlite:FILE, postgres://USER@HOST:PORT/DATABASE or odbc:DSN=NAME")]
    Scheme,
    #[error(
        "the database's URL must be odbc:DSN=NAME;KEY=VALUE;... or odbc:Driver=NAME;KEY=VALUE;...; \
         put a value with ; or # in braces, and double each }} in it"
    )]
    OdbcShape,
    #[error(
        "the database's URL must be postgres://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE; \
         percent-encode any of @ : / ? # & % in the password"
    )]
    Shape,
    #[error(
        "the database's URL must be sqlite:FILE, with the name of a file alone: no options after ?, file: or :memory:"
    )]
    SqliteUri,
}

/// The URL and the table in `URL#TABLE`. None for the name of a file.
pub(crate) fn split_table(text: &str) -> Option<(&str, Option<&str>)> {
    if after(connection_string::SCHEME, text).is_some() {
        let is_in_braces = |mark: usize| {
            let open = text[..mark].rfind("={").map(|equals| equals + 1);
            open.is_some_and(|open| braced_length(&text[open..]).is_none_or(|length| open + length > mark))
        };
        let split = text
            .rsplit_once('#')
            .filter(|(url, table)| !is_in_braces(url.len()) && !table.contains('=') && !table.ends_with(';'));
        return Some(split.map_or((text, None), |(url, table)| (url, Some(table))));
    }
    let is_url = POSTGRES_SCHEMES.into_iter().chain([SQLITE_SCHEME]).any(|scheme| after(scheme, text).is_some());
    let split = text.rsplit_once('#').filter(|(url, table)| {
        let ends_in_password = url.rsplit(['?', '&']).next().is_some_and(|option| option.starts_with("password="));
        !table.contains(['@', '&']) && !ends_in_password
    });
    (is_url || text.starts_with("${") && split.is_some())
        .then(|| split.map_or((text, None), |(url, table)| (url, Some(table))))
}

fn after<'a>(scheme: &str, url: &'a str) -> Option<&'a str> {
    url.split_at_checked(scheme.len()).filter(|(start, _)| start.eq_ignore_ascii_case(scheme)).map(|(_, rest)| rest)
}

impl Location {
    pub(super) fn parse(url: &str, folder: &Path) -> Result<Self, BadUrl> {
        let url = expanded(url, |name| std::env::var(name).ok())?;
        if let Some(file) = after(SQLITE_SCHEME, &url).map(|rest| rest.strip_prefix("//").unwrap_or(rest)) {
            let has_options = file.split_once('?').is_some_and(|(_, options)| options.contains('='));
            return match file {
                "" => Err(BadUrl::Scheme),
                _ if has_options || file.starts_with("file:") || file == ":memory:" => Err(BadUrl::SqliteUri),
                _ => Ok(Self::Sqlite(folder.join(file))),
            };
        }
        if let Some(rest) = after(connection_string::SCHEME, &url) {
            return ConnectionString::parse(rest).map(Self::Odbc).ok_or(BadUrl::OdbcShape);
        }
        let rest = POSTGRES_SCHEMES.into_iter().find_map(|scheme| after(scheme, &url)).ok_or(BadUrl::Scheme)?;
        Server::parse(rest, folder).map(Self::Postgres).ok_or(BadUrl::Shape)
    }

    pub(super) fn password_variable(&self) -> Option<&'static str> {
        match self {
            Self::Sqlite(_) => None,
            Self::Postgres(server) => server.options.iter().any(|(name, _)| name == "password").then_some("PGPASSWORD"),
            Self::Odbc(target) => target.passwords().next().map(|_| connection_string::PASSWORD_VARIABLE),
        }
    }

    pub(super) fn url_to_save(&self, typed: &str) -> String {
        let server = match self {
            Self::Postgres(server) => server,
            Self::Odbc(target)
                if target
                    .passwords()
                    .any(|password| typed.contains(&password.replace('}', "}}")) || typed.contains(&password)) =>
            {
                return target.url_without_password();
            }
            _ => return typed.to_owned(),
        };
        let is_file = |name: &str, value: &str| {
            ["sslrootcert", "sslcert", "sslkey", "passfile"].contains(&name) && value != "system"
        };
        let is_safe = |literal: &str| {
            let names_file = server.options.iter().any(|(name, value)| is_file(name, value) && !value.starts_with('/'));
            literal.is_empty()
                || !names_file
                    && Self::parse(literal, Path::new("")).is_ok_and(|rest| rest.password_variable().is_none())
        };
        if expanded(typed, |_| Some(String::new())).is_ok_and(|literal| is_safe(&literal)) {
            return typed.to_owned();
        }
        let option = |(name, value): &(String, String)| {
            let file = if is_file(name, value) { std::path::absolute(value).ok() } else { None };
            let value = file.map_or(value.clone(), |file| file.display().to_string());
            format!("{name}={}", utf8_percent_encode(&value, IN_OPTION))
        };
        let options: Vec<_> = server.options.iter().filter(|(name, _)| name != "password").map(option).collect();
        format!(
            "{}{}{}{}",
            POSTGRES_SCHEMES[0],
            server.address,
            if options.is_empty() { "" } else { "?" },
            options.join("&")
        )
    }

    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Sqlite(one), Self::Sqlite(other)) => SqliteId::of(one) == SqliteId::of(other),
            (Self::Postgres(one), Self::Postgres(other)) => {
                (&one.address, &one.options) == (&other.address, &other.options)
            }
            (Self::Odbc(one), Self::Odbc(other)) => one == other,
            _ => false,
        }
    }
}

/// Identifies a SQLite file, however its path is spelled. A file that does not exist yet is known only by its path.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum SqliteId {
    Existing(FileId),
    Missing(PathBuf),
}

impl SqliteId {
    pub(super) fn of(file: &Path) -> Self {
        match file.metadata() {
            Ok(metadata) => Self::Existing(FileId::from(&metadata)),
            Err(_) => Self::Missing(std::path::absolute(file).unwrap_or_else(|_| file.to_owned())),
        }
    }
}

impl Server {
    /// A setting, from where libpq takes it: the last option of its name, the rest of the URL, or the environment.
    pub(super) fn setting(&self, name: &str) -> Option<String> {
        let option = self.options.iter().rfind(|(option, _)| option == name).map(|(_, value)| value.clone());
        let found = option.or_else(|| self.in_address(name)).or_else(|| std::env::var(Self::variable(name)?).ok());
        found.filter(|value| !value.is_empty())
    }

    /// The environment variable for a setting, if libpq has one.
    pub(super) fn variable(setting: &str) -> Option<String> {
        Some(match setting {
            "fallback_application_name" | "replication" | "sslpassword" | "tcp_user_timeout" => return None,
            _ if setting.starts_with("keepalives") => return None,
            "dbname" => "PGDATABASE".to_owned(),
            "application_name" => "PGAPPNAME".to_owned(),
            "connect_timeout" => "PGCONNECT_TIMEOUT".to_owned(),
            _ => format!("PG{}", setting.replace('_', "").to_uppercase()),
        })
    }

    /// The `host`, the `port` or the `dbname` that stands before the options. Commas separate several hosts or ports.
    fn in_address(&self, name: &str) -> Option<String> {
        let (hosts, database) = self.address.split_once('/').unwrap_or((&self.address, ""));
        let text = match name {
            "host" => hosts.split(',').map(|host| host_and_port(host).0).collect::<Vec<_>>().join(","),
            "port" => hosts.split(',').map(|host| host_and_port(host).1.unwrap_or("")).collect::<Vec<_>>().join(","),
            "dbname" => database.to_owned(),
            _ => return None,
        };
        (!text.is_empty()).then(|| percent_decode_str(&text).decode_utf8_lossy().into_owned())
    }

    /// The hosts, ports and database that are connected to, wherever they are set.
    fn shown(&self) -> String {
        let host = self.setting("host").or_else(|| self.setting("hostaddr"));
        let settings = [host, self.setting("port"), self.setting("dbname")];
        if settings == ["host", "port", "dbname"].map(|name| self.in_address(name)) {
            return self.address.clone();
        }
        let [hosts, ports, database] = settings.map(Option::unwrap_or_default);
        let with_port = |(host, port): (&str, &str)| {
            let host = if host.contains(':') { format!("[{host}]") } else { host.replace('/', "%2F") };
            if port.is_empty() { host } else { format!("{host}:{port}") }
        };
        let hosts: Vec<_> = hosts.split(',').zip(ports.split(',').cycle()).map(with_port).collect();
        format!("{}/{database}", hosts.join(","))
    }

    /// Parses what follows the scheme. The password need not be percent-encoded: it ends at the last `@` before the
    /// options.
    fn parse(url: &str, folder: &Path) -> Option<Self> {
        let is_option = |name: &str| name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_');
        let starts_options = |&mark: &usize| url[mark + 1..].split_once('=').is_some_and(|(name, _)| is_option(name));
        let end = url.match_indices('?').map(|(mark, _)| mark).find(starts_options).unwrap_or(url.len());
        let (account, address) = url[..end].rsplit_once('@').unwrap_or(("", &url[..end]));
        let (user, password) = account.split_once(':').unwrap_or((account, ""));
        let mut options = vec![("user", user), ("password", password)];
        for option in url[end..].get(1..).unwrap_or_default().split_terminator('&') {
            options.push(option.split_once('=')?);
        }
        let has_sound_port = |host| host_and_port(host).1.is_none_or(|port| port.parse::<u16>().is_ok());
        let has_sound_ports = address.split('/').next()?.split(',').all(has_sound_port);
        let decoded = |(name, value): (&str, &str)| {
            Some((name.to_owned(), percent_decode_str(value).decode_utf8().ok()?.into_owned()))
        };
        options.retain(|&(name, value)| !value.is_empty() || !["user", "password"].contains(&name));
        let options = options.into_iter().map(decoded).collect::<Option<_>>()?;
        let is_sound = has_sound_ports && !address.contains(['?', '#', '&', '=', ';', ' ']);
        is_sound.then(|| Self { address: address.to_owned(), options, folder: folder.to_owned() })
    }
}

/// An IPv6 address stands in brackets.
fn host_and_port(text: &str) -> (&str, Option<&str>) {
    match text.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((host, "")) => (host, None),
        Some((host, rest)) => (host, Some(rest.strip_prefix(':').unwrap_or(rest))),
        None => text.split_once(':').map_or((text, None), |(host, port)| (host, Some(port))),
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(file) => file.display().fmt(out),
            Self::Postgres(server) => write!(out, "{}{}", POSTGRES_SCHEMES[0], server.shown()),
            Self::Odbc(target) => target.fmt(out),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn password_in(url: &str) -> Option<String> {
        let Ok(Location::Postgres(server)) = Location::parse(url, Path::new("")) else { return None };
        assert_eq!(format!("{:?}", Location::Postgres(server.clone())), "postgres://host:5/db");
        server.options.into_iter().rfind(|(name, _)| name == "password").map(|(_, value)| value)
    }

    #[test]
    fn a_password_is_found_wherever_it_stands_and_whatever_it_holds() {
        for password in ["plain", "a@b", "a/b", "a:b", "a?b", "a#b", "@/:?#", "1/2@3"] {
            assert_eq!(password_in(&format!("postgres://me:{password}@host:5/db")).unwrap(), password);
            assert_eq!(password_in(&format!("POSTGRESQL://host:5/db?user=a@b&password={password}")).unwrap(), password);
        }
        assert_eq!(password_in("postgres://me:a%40b@host:5/db?sslmode=require").unwrap(), "a@b");
    }

    #[test]
    fn a_url_whose_password_could_pass_for_its_address_is_refused() {
        for url in ["postgres://me:secret/db", "postgres://me:se?cr=et@host/db", "postgres://host/db?Password=secret"] {
            assert_eq!(Location::parse(url, Path::new("")), Err(BadUrl::Shape), "{url}");
        }
    }

    #[test]
    fn the_end_of_a_password_is_never_taken_for_a_table() {
        assert_eq!(split_table("postgres://me:a#b@h/d#t"), Some(("postgres://me:a#b@h/d", Some("t"))));
        for url in ["postgres://me:a#b@h/d", "postgres://h/d?password=a#b", "postgres://h/d?password=a#b&user=me"] {
            assert_eq!(split_table(url), Some((url, None)));
        }
        for url in
            ["odbc:DSN=d;PWD={a#b}", "odbc:DSN=d;PWD=a#b;UID=me", "odbc:DSN=d;PWD=a#b;", "odbc:DSN=d;PWD={a}}#b}"]
        {
            assert_eq!(split_table(url), Some((url, None)));
            assert_eq!(split_table(&format!("{url}#{{$source}}")), Some((url, Some("{$source}"))));
        }
        assert_eq!(split_table("${DB}#t"), Some(("${DB}", Some("t"))));
        assert_eq!(split_table("orders#1.csv"), None);
    }
}

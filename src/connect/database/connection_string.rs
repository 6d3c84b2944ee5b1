//! Takes an ODBC connection string apart, so that its password can be kept out of everything that is shown.

use std::fmt;

pub(super) const SCHEME: &str = "odbc:";
/// What a saved flow reads in place of the password.
pub(super) const PASSWORD_VARIABLE: &str = "ODBC_PASSWORD";

#[derive(Clone, PartialEq, Eq)]
pub(super) struct ConnectionString {
    /// Each key, with its value as it is written, which may be in braces.
    attributes: Vec<(String, String)>,
}

impl ConnectionString {
    /// Parses what follows the scheme. A name alone is that of a data source.
    pub(super) fn parse(text: &str) -> Option<Self> {
        if !text.is_empty() && !text.contains(['=', ';', '/', '@', ':']) {
            return Self::parse(&format!("DSN={text}"));
        }
        let mut attributes = Vec::new();
        let mut rest = text.trim_start_matches([';', ' ']);
        while !rest.is_empty() {
            let (key, behind) = rest.split_once('=').filter(|(key, _)| !key.contains(';'))?;
            let behind = behind.trim_start();
            let length =
                if behind.starts_with('{') { braced_length(behind)? } else { behind.find(';').unwrap_or(behind.len()) };
            let (value, behind) = behind.split_at(length);
            if !behind.trim().is_empty() && !behind.trim_start().starts_with(';') {
                return None;
            }
            attributes.push((key.trim().to_owned(), value.to_owned()));
            rest = behind.trim_start_matches([';', ' ']);
        }
        let parsed = Self { attributes };
        parsed.value(&["dsn", "driver", "filedsn"]).is_some().then_some(parsed)
    }

    /// The text for the driver manager. It has the password.
    pub(super) fn text(&self) -> String {
        self.joined(|_, value| value.to_owned())
    }

    /// A URL in which a variable stands for the password.
    pub(super) fn url_without_password(&self) -> String {
        let value = |key: &str, value: &str| {
            if is_secret(key) { format!("${{{PASSWORD_VARIABLE}}}") } else { value.to_owned() }
        };
        format!("{SCHEME}{}", self.joined(value))
    }

    pub(super) fn passwords(&self) -> impl Iterator<Item = String> {
        let secrets = self.attributes.iter().filter(|(key, value)| is_secret(key) && !value.is_empty());
        secrets.map(|(_, value)| unbraced(value))
    }

    fn joined(&self, written: impl Fn(&str, &str) -> String) -> String {
        self.attributes
            .iter()
            .map(|(key, value)| format!("{key}={}", written(key, value)))
            .collect::<Vec<_>>()
            .join(";")
    }

    fn value(&self, keys: &[&str]) -> Option<String> {
        let of_key = |wanted: &&str| self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(wanted));
        keys.iter().find_map(of_key).map(|(_, value)| unbraced(value))
    }
}

/// Shows only the data source or the server, and the database.
impl fmt::Display for ConnectionString {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let places =
            ["dsn", "filedsn", "server", "servername", "host", "hostname", "address", "dbq", "socket", "driver"];
        let place = self.value(&places).unwrap_or_default();
        // Oracle's addresses may start with `user/password@`.
        write!(out, "{SCHEME}{}", place.rsplit('@').next().unwrap_or_default())?;
        for (mark, keys) in [(':', &["port"][..]), ('/', &["database", "db"])] {
            if let Some(value) = self.value(keys) {
                write!(out, "{mark}{value}")?;
            }
        }
        Ok(())
    }
}

fn is_secret(key: &str) -> bool {
    ["pwd", "password", "secret"].iter().any(|word| key.to_lowercase().contains(word))
}

/// The length of a value in braces, in which `}}` stands for a brace.
pub(super) fn braced_length(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text[at..].find('}')? + 1;
        if !text[at..].starts_with('}') {
            return Some(at);
        }
        at += 1;
    }
}

fn unbraced(value: &str) -> String {
    let inner = value.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    inner.map_or_else(|| value.to_owned(), |inner| inner.replace("}}", "}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_place_is_shown() {
        let cases = [
            ("erp", "odbc:erp"),
            ("dsn=erp; UID=me; Pwd={a;Database=}}b};", "odbc:erp"),
            ("Driver={ODBC Driver 18 for SQL Server};Server=tcp:h,1433;Database=d;PWD=a=b", "odbc:tcp:h,1433/d"),
            ("Driver=MariaDB;SERVER=h;PORT=5;DB=d", "odbc:h:5/d"),
            ("Driver=Oracle;DBQ=me/secret@h:1521/d", "odbc:h:1521/d"),
        ];
        for (text, shown) in cases {
            assert_eq!(ConnectionString::parse(text).unwrap().to_string(), shown);
        }
        assert_eq!(ConnectionString::parse(cases[1].0).unwrap().passwords().collect::<Vec<_>>(), ["a;Database=}b"]);
        for text in ["", "DSN=x;PWD=a;b", "DSN=x;PWD={a", "DSN=x;PWD={a}b", "UID=me", "me/secret@h", "//me:secret@h"] {
            assert!(ConnectionString::parse(text).is_none(), "{text}");
        }
    }
}

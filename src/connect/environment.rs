//! Fills `${NAME}` in a URL from the environment. No message here repeats the URL, which may hold a password.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum BadVariable {
    #[error("URL reads the environment variable {0}, which is not set")]
    Unset(String),
    #[error("URL has a ${{ that is not followed by the name of an environment variable and }}")]
    Unclosed,
}

/// A variable that stands for the password is taken as it is, whatever characters it holds.
pub(crate) fn expanded(url: &str, variable: impl Fn(&str) -> Option<String>) -> Result<String, BadVariable> {
    let (mut done, mut rest) = (String::new(), url.trim());
    while let Some((before, opened)) = rest.split_once("${") {
        let is_name =
            |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let (name, behind) = opened.split_once('}').filter(|(name, _)| is_name(name)).ok_or(BadVariable::Unclosed)?;
        let value = variable(name).ok_or_else(|| BadVariable::Unset(name.to_owned()))?;
        done.push_str(before);
        let follows_user =
            done.split_once("://").is_some_and(|(_, user)| user.contains(':')) && behind.starts_with('@');
        let lower = done.to_lowercase();
        let is_odbc_password = ["pwd=", "password="].iter().any(|key| lower.trim_end_matches('{').ends_with(key));
        if lower.starts_with("odbc:") {
            // Not every driver knows braces, so they are added only where they are needed.
            let needs_braces = value.contains([';', '{', '}']) || value.trim() != value;
            match is_odbc_password {
                true if done.ends_with('{') => done.push_str(&value.replace('}', "}}")),
                true if needs_braces => done.extend(["{", &value.replace('}', "}}"), "}"]),
                _ => done.push_str(&value),
            }
        } else if follows_user || done.ends_with("password=") {
            done.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            done.push_str(&value);
        }
        rest = behind;
    }
    Ok(done + rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_a_whole_password_or_a_piece_of_the_url() {
        let expand = |url| expanded(url, |name| (name == "V").then(|| "a:%41".to_owned()));
        assert_eq!(
            expand("postgres://me:${V}@h?password=${V}").unwrap(),
            "postgres://me:a%3A%2541@h?password=a%3A%2541"
        );
        assert_eq!(expand("postgres://${V}@h").unwrap(), "postgres://a:%41@h");
        let in_odbc = |url| expanded(url, |_| Some("a;}".to_owned())).unwrap();
        assert_eq!(in_odbc("odbc:${V};Pwd=${V};password={${V}}"), "odbc:a;};Pwd={a;}}};password={a;}}}");
        assert_eq!(expand("${W}"), Err(BadVariable::Unset("W".to_owned())));
        assert_eq!(expand("postgres://me:a${b@h/d"), Err(BadVariable::Unclosed));
    }
}

//! Converts the server's errors to a [`Failure`]. Each also gets a form without data for `redact`, and a failed login
//! never shows the user's name.

use std::error::Error as _;

use tokio_postgres::Error;
use tokio_postgres::error::{DbError, ErrorPosition, SqlState};

use crate::connect::database::Failure;
use crate::model::mask::MASK;
use crate::model::message::Message;
use crate::model::wording::quoted;

/// What the SQLSTATE codes that start in this way mean.
const MEANINGS: [(&str, &str); 11] = [
    ("22001", "a value is too long"),
    ("22003", "a number is out of range"),
    ("22", "a value does not fit its type"),
    ("23502", "a value is missing"),
    ("23503", "a foreign key has no match"),
    ("23505", "a key is a duplicate"),
    ("23", "a row breaks a constraint"),
    ("42501", "the user lacks a right, or a row breaks a security policy"),
    ("42", "a name is unknown, or the SQL is wrong"),
    ("44", "a row breaks the view's check option"),
    ("P0", "a function raised an error"),
];

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            return Self::new(match error.source() {
                _ if error.is_closed() => "the connection to the server was lost".to_owned(),
                Some(cause) => format!("{error}: {cause}"),
                None => error.to_string(),
            });
        };
        let mut message = refusal.message().to_owned();
        if let Some(position) = copy_position(refusal) {
            message += &format!(" ({position})");
        }
        if let Some(detail) = refusal.detail() {
            message += &format!(" ({})", quoted(detail));
        }
        if let Some(hint) = refusal.hint() {
            message += &format!("; {hint}");
        }
        let failure = Self::new(message);
        // Such an error is about the text of the query, and comes before any row or parameter is read.
        let is_about_query = matches!(refusal.position(), Some(ErrorPosition::Original(_)));
        if is_about_query { failure } else { failure.or_without_data(without_data(refusal)) }
    }
}

/// The table, line and column at which a `COPY` failed. What follows them is a value or a whole row.
fn copy_position(refusal: &DbError) -> Option<&str> {
    let context = refusal.where_().filter(|context| context.starts_with("COPY"))?;
    context.split([':', '：', '"', '«', '»']).next().map(str::trim_end)
}

fn without_data(refusal: &DbError) -> String {
    let code = refusal.code().code();
    let meaning = MEANINGS.iter().find(|(start, _)| code.starts_with(start)).map_or("the server refused", |(_, it)| it);
    // The table is left out, since its name may be made from data.
    let position =
        copy_position(refusal).and_then(|position| position.split_once(", ")).map(|(_, rest)| rest.to_owned());
    // A function that raises an error can put anything into these fields, including data.
    let is_from_server = refusal.routine() != Some("exec_stmt_raise");
    let names = [("column", refusal.column()), ("constraint", refusal.constraint())].into_iter();
    let mut details = vec![format!("SQLSTATE {code}")];
    details.extend(position);
    if is_from_server {
        details.extend(names.filter_map(|(kind, name)| Some(format!("{kind} {}", name?))));
    }
    format!("{meaning} ({})", details.join(", "))
}

/// Rewords a failed login, since the server's message would name the user and any option that it refuses.
pub(super) fn failed_login(error: Error, user: &str) -> Failure {
    let Some(refusal) = error.as_db_error() else { return error.into() };
    Failure::new(match *refusal.code() {
        SqlState::INVALID_PASSWORD => "the server refused the user or the password".to_owned(),
        SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
            "the server does not let this user in; see that the role exists and may log in, and that pg_hba.conf \
             allows it from this host with this sslmode"
                .to_owned()
        }
        SqlState::INVALID_CATALOG_NAME => "the server has no such database".to_owned(),
        _ => {
            let words = Message::from(refusal.message()).masked().into_text();
            let words = words.split_inclusive(is_boundary).map(|word| match word.trim_end_matches(is_boundary) {
                stripped if stripped == user => word.replacen(user, MASK, 1),
                _ => word.to_owned(),
            });
            words.collect::<String>()
        }
    })
}

/// Servers in other languages and connection poolers put a name between other marks than quotes, or none.
fn is_boundary(character: char) -> bool {
    character.is_whitespace() || "«»„“”'():,".contains(character)
}

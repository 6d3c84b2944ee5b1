//! Reads the body of one message as a table. The body is a JSON object, or a list of them.

use std::borrow::Cow;
use std::path::Path;

use serde_json::value::RawValue;

use super::{Table, header, json_lines};
use crate::error::{Error, Mistake};

const EXPECTED: &str = r#"expected a JSON object like {"id": 1}, or a list of them"#;

pub(crate) enum Body<'a> {
    Bytes(Cow<'a, [u8]>),
    /// Text that is already decoded, whatever encoding it declares.
    #[cfg_attr(not(feature = "amqp"), expect(dead_code))]
    Text(Cow<'a, str>),
    /// The body is neither bytes nor text, for this reason.
    #[cfg_attr(not(feature = "amqp"), expect(dead_code))]
    Unreadable(String),
}

impl Body<'_> {
    pub(crate) fn bytes(&self) -> Result<&[u8], &str> {
        match self {
            Self::Bytes(bytes) => Ok(bytes),
            Self::Text(text) => Ok(text.as_bytes()),
            Self::Unreadable(reason) => Err(reason),
        }
    }
}

impl Table {
    /// Reads a message, and puts all its rows on line `number`. Each column of `needed` that no row has is added as a
    /// blank column, and its name is returned.
    pub(crate) fn of_message<'n>(
        name: &Path,
        number: u64,
        bytes: &[u8],
        needed: &'n [String],
    ) -> Result<(Self, Vec<&'n String>), Error> {
        let refuse =
            |problem: &str| Error::Source(Mistake::at(name, number, format!("the message {problem}; {EXPECTED}")));
        let text = str::from_utf8(bytes).map_err(|_| refuse("is not UTF-8"))?.trim_start_matches('\u{FEFF}');
        let not_json = |error: serde_json::Error| refuse(&format!("is not JSON: {error}"));
        let whole: &RawValue = serde_json::from_str(text).map_err(not_json)?;
        let rows: Vec<&RawValue> =
            if whole.get().starts_with('[') { serde_json::from_str(text).map_err(not_json)? } else { vec![whole] };
        let mut headers = json_lines::keys(rows.iter().map(|row| row.get()));
        if headers.is_empty() {
            return Err(refuse("holds no row"));
        }
        let is_lacking = |name: &&String| !headers.contains(name) && header::closest(&headers, name).is_empty();
        let lacking: Vec<_> = needed.iter().filter(is_lacking).collect();
        // The columns that a reject adds stay last.
        let at = super::added_columns::AddedColumns::of(&headers).map_or(headers.len(), |added| added.first());
        headers.splice(at..at, lacking.iter().map(|&name| name.clone()));
        let table = json_lines::table(name, &headers, rows.iter().map(|row| (number, row.get())))?;
        if table.len() < rows.len() as u32 {
            return Err(refuse("has a row whose values are all blank"));
        }
        Ok((table, lacking))
    }
}

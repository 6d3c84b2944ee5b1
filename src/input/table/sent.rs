//! What the journal of `once` keeps of a record that was sent: its key, and a hash of its values.

use sha2::{Digest, Sha256};

use super::key;
use crate::model::message::Message;
use crate::xpath::{Expression, is_name_char};

/// Stands between the parts of a key. No XML can hold it.
const SEPARATOR: &str = "\u{1F}";

/// Whether an expression can give another value for the same data in the next run.
pub(crate) fn varies_by_run(expression: &Expression) -> bool {
    expression.uses_position() || expression.reads_clock() || reads_variable(expression, "$run")
}

pub(crate) fn reads_variable(expression: &Expression, variable: &str) -> bool {
    expression.text().split(variable).skip(1).any(|after| !after.starts_with(is_name_char))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Entry {
    pub key: RecordKey,
    pub fingerprint: Fingerprint,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct RecordKey(pub Box<str>);

impl RecordKey {
    /// Why a record without one is rejected.
    pub(crate) const BLANK: &str =
        "the key of once is blank, so a later run could not tell whether this record went out";

    /// None if a part is blank.
    pub(crate) fn new(parts: impl IntoIterator<Item = impl AsRef<str>>) -> Option<Self> {
        let part = |part: &str| Some(key::normalized(part).into_owned()).filter(|part| !part.is_empty());
        let parts: Vec<String> = parts.into_iter().map(|text| part(text.as_ref())).collect::<Option<_>>()?;
        Some(Self(parts.join(SEPARATOR).into()))
    }

    /// For the `nth` row with these values that lies in no record, and so has no key of its own.
    pub(crate) fn of_values(fingerprint: Fingerprint, nth: usize) -> Self {
        Self(format!("{SEPARATOR}{:x}{SEPARATOR}{nth}", u128::from_be_bytes(fingerprint.0)).into())
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn folded(&self) -> String {
        self.0.split(SEPARATOR).map(key::folded).collect::<Vec<_>>().join(SEPARATOR)
    }

    pub(crate) fn shown(&self) -> Message {
        Message::value(&self.0.replace(SEPARATOR, ", "))
    }
}

/// A hash of a record's values. Stored journals hold it, so how it is made is part of their format.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    /// Hashes the name and the value of each cell of a row. The order of the cells and blank cells have no effect.
    pub(crate) fn of_row<'a>(cells: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let cells = cells.map(|(name, value)| (name, key::normalized(value)));
        let mut cells: Vec<_> = cells.filter(|(_, value)| !value.is_empty()).collect();
        cells.sort_unstable();
        Self::of(cells.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]))
    }

    /// Combines the fingerprints of several rows. Their order has no effect.
    pub(crate) fn of_rows(rows: &mut [Self]) -> Self {
        rows.sort_unstable();
        Self::of(rows.iter().map(|row| &row.0[..]))
    }

    fn of<'a>(parts: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_le_bytes());
            hash.update(part);
        }
        Self(*hash.finalize().first_chunk().expect("SHA-256 has 32 bytes"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fingerprint_stays_what_stored_journals_hold() {
        let row = Fingerprint::of_row([("p/id", "P1 "), ("p/note", ""), ("p/amount", "1.5")].into_iter());
        assert_eq!(
            format!("{:x}", u128::from_be_bytes(Fingerprint::of_rows(&mut [row]).0)),
            "52e47cbe1d587d0e0a0e8de23ee783ad"
        );
    }
}

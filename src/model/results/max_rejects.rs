//! The limit on the rejects of an input.

use std::fmt;
use std::str::FromStr;

use rust_decimal::Decimal;
use rust_decimal::prelude::ToPrimitive;

/// The most rejects that an input may have and still pass: a number, or a share of its rows that are not skipped.
///
/// ```
/// assert!("2%".parse::<xmlgate::MaxRejects>().is_ok());
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct MaxRejects {
    limit: Decimal,
    is_percentage: bool,
}

/// Text that is no [`MaxRejects`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is no limit on rejects; write a number of rows such as 10, or a share such as 2.5%")]
pub struct BadMaxRejects(String);

impl MaxRejects {
    /// The most rejects that pass among so many rows that are not skipped.
    pub(crate) fn among(self, rows: u64) -> u64 {
        let most =
            if self.is_percentage { self.limit * Decimal::from(rows) / Decimal::ONE_HUNDRED } else { self.limit };
        most.to_u64().expect("it is a number of rows, or a share of one")
    }

    pub(crate) fn is_percentage(self) -> bool {
        self.is_percentage
    }
}

impl FromStr for MaxRejects {
    type Err = BadMaxRejects;

    fn from_str(text: &str) -> Result<Self, BadMaxRejects> {
        let percentage = text.trim().strip_suffix('%').map(str::trim_end);
        let limit = match percentage {
            Some(number) => Decimal::from_str_exact(number)
                .ok()
                .filter(|percent| (Decimal::ZERO..=Decimal::ONE_HUNDRED).contains(percent)),
            None => text.trim().parse::<u64>().ok().map(Decimal::from),
        };
        limit
            .map(|limit| Self { limit, is_percentage: percentage.is_some() })
            .ok_or_else(|| BadMaxRejects(text.to_owned()))
    }
}

impl TryFrom<String> for MaxRejects {
    type Error = BadMaxRejects;

    fn try_from(text: String) -> Result<Self, BadMaxRejects> {
        text.parse()
    }
}

impl fmt::Display for MaxRejects {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.limit, if self.is_percentage { "%" } else { "" })
    }
}

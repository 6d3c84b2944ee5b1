//! The versions of XML Schema.

use std::fmt;
use std::str::FromStr;

use serde::Deserialize;

/// The version of XML Schema by which an XSD is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default, Deserialize)]
pub enum XsdVersion {
    /// XML Schema 1.0.
    #[default]
    #[serde(rename = "1.0")]
    V1_0,
    /// XML Schema 1.1, which adds assertions, type alternatives, open content and more.
    #[serde(rename = "1.1")]
    V1_1,
}

impl XsdVersion {
    pub(crate) fn is_1_1(self) -> bool {
        self == Self::V1_1
    }
}

impl FromStr for XsdVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "1.0" => Ok(Self::V1_0),
            "1.1" => Ok(Self::V1_1),
            _ => Err("expected 1.0 or 1.1".to_owned()),
        }
    }
}

impl fmt::Display for XsdVersion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(if self.is_1_1() { "1.1" } else { "1.0" })
    }
}

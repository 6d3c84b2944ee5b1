//! How much memory a run may take.

use std::str::FromStr;

use bytesize::ByteSize;

/// The lowest limit, most of which the program and its schemas need. It also catches a number without a unit.
const LEAST_BYTES: usize = 16_000_000;

/// An amount of memory, within which a run keeps its tables, findings and rejects by moving them to temporary files.
///
/// ```
/// assert!("256MiB".parse::<xmlgate::MemoryLimit>().is_ok());
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct MemoryLimit(usize);

/// Text that is no [`MemoryLimit`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is no limit on memory; write at least 16MB, with a unit, such as 256MiB or 2GB")]
pub struct BadMemoryLimit(String);

impl MemoryLimit {
    pub(crate) const DEFAULT: Self = Self(512 << 20);

    /// The default of a check, which holds little but its findings and rejects.
    pub(crate) fn for_streaming(jobs: usize) -> Self {
        Self((40 + 8 * jobs) << 20)
    }

    pub(super) const fn bytes(self) -> usize {
        self.0
    }
}

impl FromStr for MemoryLimit {
    type Err = BadMemoryLimit;

    fn from_str(text: &str) -> Result<Self, BadMemoryLimit> {
        let bytes = text.trim().parse::<ByteSize>().ok().map(|size| usize::try_from(size.0).unwrap_or(usize::MAX));
        bytes.filter(|&bytes| bytes >= LEAST_BYTES).map(Self).ok_or_else(|| BadMemoryLimit(text.to_owned()))
    }
}

impl TryFrom<String> for MemoryLimit {
    type Error = BadMemoryLimit;

    fn try_from(text: String) -> Result<Self, BadMemoryLimit> {
        text.parse()
    }
}

//! Generates XML from rows, checks XML against an XSD and content rules, and routes every row to a valid or a
//! reject output.

mod charset;

mod error;

mod finding;

mod libxml;

mod read;

mod record;

mod rules;

mod sink;

mod source;

mod wording;

mod xpath;

mod yaml;

mod xsd;

mod xsd_regex;

pub use error::{Error, Mistake};
pub use finding::{Finding, Severity};
pub use sink::discard_staged_on_interrupt;

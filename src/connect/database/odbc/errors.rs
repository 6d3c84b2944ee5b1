//! Words a driver's errors, without the user's name or password.

use std::sync::LazyLock;

use regex::Regex;

use crate::connect::database::Failure;
use crate::connect::database::connection_string::ConnectionString;
use crate::libxml::odbc::Diagnostic;

impl Diagnostic {
    /// Whether the connection broke. MySQL's drivers give that a code of their own.
    pub(super) fn is_lost_connection(&self) -> bool {
        self.state.starts_with("08") || self.state.starts_with("HYT") || matches!(self.code, 2006 | 2013 | 3113 | 3114)
    }

    /// Without the names of the driver and its vendor, which come first in brackets.
    fn words(&self) -> String {
        static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [r"^(?:\[[^\]]*\]\s*)+", r#"(?i)\b(user) (?:'[^']*'(?:@'[^']*')?|"[^"]*")"#]
                .map(|pattern| Regex::new(pattern).expect("the pattern is sound"))
        });
        let [vendors, user] = &*PATTERNS;
        user.replace_all(vendors.replace(&self.message, "").trim(), "this $1").into_owned()
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        let Diagnostic { state, code, .. } = &diagnostic;
        let failure = Self::new(diagnostic.words());
        // The errors of this class say that a table or a column is missing or exists.
        if state.starts_with("42S") {
            return failure;
        }
        failure.or_without_data(format!(
            "the database refused with SQLSTATE {state} and code {code}, in words that may hold data"
        ))
    }
}

pub(super) fn cannot_connect(diagnostic: &Diagnostic, target: &ConnectionString) -> Failure {
    let words = target.passwords().fold(diagnostic.words(), |words, password| words.replace(&password, "***"));
    let is_missing = diagnostic.state == "IM002" || words.starts_with("Can't open lib");
    let advice = if is_missing { "; odbcinst.ini must name the driver, or odbc.ini the data source" } else { "" };
    Failure::new(format!("cannot connect: {words}{advice}"))
}

//! A rules file as it is written.

use serde::Deserialize;

use super::checks::{Checksum, CodeFile, LengthBounds, RangeBounds, Uniqueness, Unit};
use crate::input::table::ColumnType;
use crate::model::finding::Severity;
use crate::yaml::{Located, OneOrMany, OrderedMap, ShortOr};

type Text = Option<Located<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FileSettings {
    #[serde(default)]
    pub namespaces: OrderedMap<String>,
    pub record: Text,
    pub key: Text,
    pub rules: Option<Vec<Located<RuleSettings>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct RuleSettings {
    pub field: Text,
    #[serde(default)]
    pub required: bool,
    pub length: Option<Located<ShortOr<usize, LengthBounds>>>,
    pub regex: Text,
    pub one_of: Option<Located<ShortOr<OneOrMany<String>, CodeFile>>>,
    pub range: Option<Located<RangeBounds>>,
    #[serde(rename = "type")]
    pub kind: Option<Located<ColumnType>>,
    pub checksum: Option<Checksum>,
    #[serde(default)]
    pub unique: Uniqueness,
    pub refers_to: Text,
    pub equals: Text,
    pub assert: Text,
    pub id: Text,
    pub context: Text,
    pub when: Text,
    #[serde(default)]
    pub severity: Severity,
    pub message: Text,
    pub unit: Option<Located<Unit>>,
    pub format: Text,
    #[serde(default)]
    pub restate: bool,
}

impl RuleSettings {
    /// The key of its first check.
    pub(super) fn first_check(&self) -> Option<&'static str> {
        self.checks().find(|&(_, is_given)| is_given).map(|(key, _)| key)
    }

    /// The key of every check that there is, and whether the rule has it.
    pub(super) fn checks(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let checks = [
            ("required", self.required),
            ("length", self.length.is_some()),
            ("regex", self.regex.is_some()),
            ("one-of", self.one_of.is_some()),
            ("range", self.range.is_some()),
            ("type", self.kind.is_some()),
            ("checksum", self.checksum.is_some()),
            ("unique", self.unique != Uniqueness::Off),
            ("refers-to", self.refers_to.is_some()),
            ("equals", self.equals.is_some()),
            ("assert", self.assert.is_some()),
        ];
        checks.into_iter()
    }
}

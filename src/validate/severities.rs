//! The severities that the user gives rules, in place of those in their files.
//!
//! A YAML rule asks for its severity when it is compiled, since that also decides its keys and totals. Schematron is
//! shared among checks and may compute its ids, so there each violation asks.

use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use hashbrown::HashMap;

use crate::model::Violation;
use crate::model::finding::Severity;

/// What the findings of a rule count as, whatever its file says.
///
/// ```
/// assert_eq!("off".parse(), Ok(xmlgate::RuleSeverity::Off));
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum RuleSeverity {
    /// They reject their record.
    Error,
    /// They are reported, and reject nothing.
    Warning,
    /// There are none.
    Off,
}

/// Text that is no [`RuleSeverity`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is no severity; write error, warning or off")]
pub struct BadRuleSeverity(String);

impl FromStr for RuleSeverity {
    type Err = BadRuleSeverity;

    fn from_str(text: &str) -> Result<Self, BadRuleSeverity> {
        match text.trim() {
            "error" => Ok(Self::Error),
            "warning" => Ok(Self::Warning),
            "off" => Ok(Self::Off),
            _ => Err(BadRuleSeverity(text.to_owned())),
        }
    }
}

/// The settings of one check, by rule id. The default changes nothing.
#[derive(Default)]
pub(crate) struct Severities(HashMap<String, Setting>);

struct Setting {
    severity: RuleSeverity,
    /// A rule file or a violation has had the id, so it is no typing error.
    is_known: AtomicBool,
}

impl Severities {
    /// Of two settings for one id the later holds.
    pub(crate) fn new(settings: impl IntoIterator<Item = (String, RuleSeverity)>) -> Self {
        Self(settings.into_iter().map(|(id, severity)| (id, Setting { severity, is_known: false.into() })).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The severity of the rule `id`, whose file gives it `own`. None if the rule is off.
    pub(crate) fn of(&self, id: &str, own: Severity) -> Option<Severity> {
        match self.setting(id) {
            None => Some(own),
            Some(RuleSeverity::Error) => Some(Severity::Error),
            Some(RuleSeverity::Warning) => Some(Severity::Warning),
            Some(RuleSeverity::Off) => None,
        }
    }

    /// Gives the violation of a Schematron assertion its severity, and returns whether it is still one. A test that
    /// could not be worked out has no assertion. It stays an error unless it is off, as it does under any flag.
    pub(super) fn apply(&self, violation: &mut Violation) -> bool {
        let Some(severity) = self.of(&violation.rule, violation.severity) else { return false };
        if violation.assertion.is_some() {
            violation.severity = severity;
        }
        true
    }

    /// Notes that a rule has this id.
    pub(crate) fn declare(&self, id: &str) {
        self.setting(id);
    }

    /// Whether the id has a setting, and a rule has had it.
    pub(crate) fn is_known(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|setting| setting.is_known.load(Ordering::Relaxed))
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn setting(&self, id: &str) -> Option<RuleSeverity> {
        let setting = self.0.get(id)?;
        setting.is_known.store(true, Ordering::Relaxed);
        Some(setting.severity)
    }
}

//! The `severity` settings of a check, and the refusal of those that name no rule.

use std::collections::BTreeSet;

use super::settings::Settings;
use super::spec::FlowSpec;
use crate::engine::checks::Checks;
use crate::error::Error;
use crate::model::wording::{did_you_mean, listed};
use crate::validate::rules::BUILT_IN_IDS;
use crate::validate::{RuleSeverity, Severities};

/// One entry of `severity`.
struct Entry<'a> {
    id: &'a str,
    severity: RuleSeverity,
    /// Its line in the flow file. None for an option.
    line: Option<u64>,
}

fn entries_of(spec: &FlowSpec) -> impl Iterator<Item = Entry<'_>> {
    spec.severity.0.iter().map(|(id, severity)| Entry { id: id.trim(), severity: *severity, line: Some(id.line) })
}

impl Settings<'_> {
    /// Those at the top of the flow, then those of the listed check, and then the options. For each id the last holds.
    fn severity_entries(&self) -> impl Iterator<Item = Entry<'_>> {
        let of_options = self.options.severities.iter().map(|(id, severity)| Entry {
            id: id.trim(),
            severity: *severity,
            line: None,
        });
        self.specs.iter().rev().flat_map(|spec| entries_of(spec)).chain(of_options)
    }

    pub(super) fn severities(&self) -> Result<Severities, Error> {
        let is_built_in = |entry: &Entry<'_>| BUILT_IN_IDS.contains(&entry.id);
        if let Some(entry) = self.severity_entries().find(|one| is_built_in(one) && one.severity != RuleSeverity::Error)
        {
            let why = "which is no rule: its findings say that the data is invalid or could not be checked, so they \
                       stay errors; to let some through, use max-rejects";
            return Err(self.refusal_of(&entry, why));
        }
        let entries = self.severity_entries().filter(|entry| !is_built_in(entry));
        Ok(Severities::new(entries.map(|entry| (entry.id.to_owned(), entry.severity))))
    }

    /// Refuses an id that is meant for these checks alone, and that none of their rules has.
    pub(super) fn ensure_own_severities_name_rules(&self, checks: &Checks) -> Result<(), Error> {
        match self.specs[..] {
            [own, _] => self.ensure_name_rules(entries_of(own), &[checks]),
            _ if self.spec().checks.is_empty() => self.ensure_severities_name_rules(&[checks]),
            _ => Ok(()),
        }
    }

    /// Refuses an id of these settings that the rules of none of the checks have.
    pub(super) fn ensure_severities_name_rules(&self, checks: &[&Checks]) -> Result<(), Error> {
        self.ensure_name_rules(self.severity_entries(), checks)
    }

    fn ensure_name_rules<'e>(&self, entries: impl Iterator<Item = Entry<'e>>, checks: &[&Checks]) -> Result<(), Error> {
        if checks.iter().any(|checks| checks.may_have_unlisted_ids()) {
            return Ok(());
        }
        let ids = || checks.iter().flat_map(|checks| checks.rules.ids());
        // A key is written for the flow's own rules, which these options replace.
        let keys_count = self.options.rules.is_empty() && self.options.schemas.is_empty() && !self.options.well_formed;
        for entry in entries.filter(|entry| (entry.line.is_none() || keys_count) && !BUILT_IN_IDS.contains(&entry.id)) {
            if !ids().any(|id| id == entry.id) {
                return Err(
                    self.refusal_of(&entry, &format!("but no rule has that id{}", did_you_mean(entry.id, ids())))
                );
            }
        }
        Ok(())
    }

    fn refusal_of(&self, entry: &Entry<'_>, why: &str) -> Error {
        let message = format!("severity names \"{}\", {why}", entry.id);
        entry.line.map_or_else(|| Error::Usage(format!("--{message}")), |line| self.mistake(line, &message))
    }
}

/// Where rules may compute their ids, a typing error shows only after the run, as an id that nothing had.
pub(super) fn remark_on_unknown_ids(checks: &[&Checks]) -> Option<String> {
    let open = checks.iter().filter(|checks| checks.may_have_unlisted_ids());
    let ids = open.flat_map(|checks| checks.rules.severities().ids());
    let unknown: BTreeSet<&str> =
        ids.filter(|id| !checks.iter().any(|one| one.rules.severities().is_known(id))).collect();
    (!unknown.is_empty())
        .then(|| format!("severity names {}, which no rule was seen to have; check the spelling", listed(unknown)))
}

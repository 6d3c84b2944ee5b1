//! Says what follows when an output file would break a rule of its envelope.

use crate::engine::pending::PendingFinding;
use crate::model::finding::Severity;

/// Ends the message about a total that lacks the value of a rejected record.
pub(crate) const UNKNOWN_IN_ORIGINAL: &str =
    ", and it cannot be judged as it came, since a rejected record has no sound value for it";

const BEFORE_REJECTS: &str = "it held before rejects were taken out";
const BEFORE_APPEND: &str = "it held before this run's records were added";
const NOT_IN_A_RECORD: &str = "restate does not change a value inside a record";

/// What the rule said of the input as it was read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Baseline {
    /// It held until records were rejected or split off.
    Held,
    /// It held in the existing file, until records were appended.
    HeldBeforeAppend,
    /// A rejected record had no valid value for one of its totals.
    Unknown,
    /// The existing file does not have the rule's context node.
    Absent,
    /// It has a total, and a trial took only the first records.
    Partial,
    Failed,
    /// It failed, and that has been reported already.
    Reported,
}

/// What `restate` can do for the value that breaks the rule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Restatement {
    Possible,
    /// A record is written as it was validated, so its values stay.
    InRecord,
    None,
}

pub(super) enum Action {
    Ignore,
    Restate,
    /// Restates the value, and still fails the input, since the value that it had was never checked.
    RestateUnchecked(PendingFinding),
    /// Reports it. An error rejects the records of the nearest group.
    Report(PendingFinding),
    /// Reports a warning, if this draft is the one that is written.
    Warn(PendingFinding),
    /// Rejects the rest of the group, which the file can do without.
    RejectGroup(PendingFinding),
    /// No valid file is written.
    Block(PendingFinding),
}

/// Chooses the action for a violated rule. `is_repeated` says whether the nearest group around the rule's context
/// repeats.
pub(super) fn action(
    mut finding: PendingFinding,
    baseline: Baseline,
    restatement: Restatement,
    is_repeated: impl FnOnce() -> bool,
) -> Action {
    let is_in_record = restatement == Restatement::InRecord;
    match baseline {
        Baseline::Reported => Action::Ignore,
        Baseline::Failed => Action::Report(finding),
        Baseline::Unknown if restatement == Restatement::Possible && finding.is_error() => {
            finding.append(UNKNOWN_IN_ORIGINAL);
            Action::RestateUnchecked(finding)
        }
        _ if restatement == Restatement::Possible => Action::Restate,
        _ if !finding.is_error() => Action::Warn(finding),
        Baseline::Partial => {
            finding.append("; --limit left records out, so it may hold for them all");
            Action::Warn(PendingFinding { severity: Severity::Warning, ..finding })
        }
        Baseline::Absent => Action::Report(finding),
        Baseline::HeldBeforeAppend => {
            let advice = if is_in_record { NOT_IN_A_RECORD } else { "give the rule restate: true to write it anew" };
            finding.append(&format!("; {BEFORE_APPEND}; {advice}"));
            Action::Report(finding)
        }
        Baseline::Held | Baseline::Unknown => {
            finding.append(&format!("; {BEFORE_REJECTS}"));
            if is_in_record {
                finding.append(&format!(", and {NOT_IN_A_RECORD}"));
            }
            if is_repeated() {
                finding.append(", so the rest of its group is rejected too, to come back with the fix");
                return Action::RejectGroup(finding);
            }
            finding.append(", so no valid file is written; fix the rejects");
            if !is_in_record {
                finding.append(", or have a YAML rule with restate: true write the total anew");
            }
            Action::Block(finding)
        }
    }
}

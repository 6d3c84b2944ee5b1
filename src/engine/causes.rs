//! Reports the violations that reject whole groups, each of them once.

use hashbrown::HashMap;

use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding};
use crate::model::{Origin, Place};

/// The violations reported so far. The same one can come up in several rounds, and in each file of a split document.
#[derive(Default)]
pub(crate) struct Causes {
    reported: HashMap<Identity, Cause>,
}

#[derive(PartialEq, Eq, Hash)]
struct Identity {
    origin: Origin,
    message: String,
    /// The rule and the path of a node in an XML file, since all attributes of an element share one origin. It is None
    /// for a cell, because a cell that is written twice is still one thing to fix.
    node: Option<String>,
}

struct Cause {
    finding: FindingId,
    is_fatal: bool,
}

impl Causes {
    /// Returns the finding that rejects the records of the group, or None for a warning. In a group that repeats, an
    /// error only counts as those rejects. Anywhere else it fails the input, whatever `max-rejects` allows.
    pub(crate) fn report(
        &mut self,
        finding: PendingFinding,
        is_repeated: bool,
        ledger: &mut Ledger,
    ) -> Option<FindingId> {
        if !finding.is_error() {
            ledger.add(finding);
            return None;
        }
        let node =
            matches!(finding.origin.place(), Place::Byte(_)).then(|| format!("{} {}", finding.rule, finding.path));
        let identity = Identity { origin: finding.origin, message: finding.message(None), node };
        if let Some(known) = self.reported.get_mut(&identity) {
            if !is_repeated && !known.is_fatal {
                ledger.make_fatal(known.finding);
                known.is_fatal = true;
            }
            return Some(known.finding);
        }
        let finding = if is_repeated { ledger.add(finding) } else { ledger.add_outside(finding) }?;
        self.reported.insert(identity, Cause { finding, is_fatal: !is_repeated });
        Some(finding)
    }
}

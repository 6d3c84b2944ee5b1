//! Holds what the engine has decided about one XML file.

use std::path::PathBuf;

use crate::engine::ledger::Ledger;
use crate::engine::pending::{FindingId, PendingFinding, See};
use crate::engine::validation::Interruption;
use crate::engine::view::Changes;
use crate::error::Error;
use crate::input::xml::{Envelope, XmlFile};
use crate::libxml::{Malformed, Stop};
use crate::model::message::{Message, message};
use crate::model::{NodeId, Place, Tree, Wording};

#[derive(Default)]
pub(super) struct Decision {
    pub ledger: Ledger,
    /// Empty for a file that is one record and was not held whole.
    pub envelope: Envelope,
    pub records: u32,
    pub repairs: Repairs,
    pub is_malformed: bool,
    /// It was rejected as a whole, so no rule has run on it.
    pub is_refused: bool,
    /// The Schematron files that are not for it.
    pub foreign_rules: Vec<PathBuf>,
}

/// What must change in the file, beside its rejected records, for it to be valid.
#[derive(Default)]
pub(super) struct Repairs {
    pub changes: Changes,
    /// Unexpected elements among the records, each of which is a reject itself.
    pub unexpected: Vec<(NodeId, FindingId)>,
    /// What is left breaks a rule, so it must not be written.
    pub is_blocked: bool,
}

impl AsMut<Ledger> for Decision {
    fn as_mut(&mut self) -> &mut Ledger {
        &mut self.ledger
    }
}

impl Decision {
    /// For a file that is one record.
    pub(super) fn of_whole_file(ledger: Ledger) -> Self {
        Self { ledger, records: 1, ..Self::default() }
    }

    /// Rejects every record, for an error that concerns the whole file.
    pub(super) fn rejecting_all(mut self, finding: PendingFinding) -> Self {
        self.records = self.records.max(1);
        self.is_refused = true;
        if let Some(cause) = self.ledger.add_outside(finding) {
            for record in 0..self.records {
                self.ledger.reject(record, cause);
            }
        }
        self
    }

    /// The decision on a file that the parser could not read to its end. Earlier findings may only follow from the same
    /// mistake, so they are left out.
    pub(super) fn stopped(stop: Stop, file: &XmlFile, records: u32) -> Result<Self, Interruption> {
        let Malformed { offset, message, see, detail } = match stop {
            Stop::Malformed(malformed) => malformed,
            Stop::Io(error) => return Err(Interruption::Error(Error::reading(&file.path)(error))),
            Stop::Halted => return Err(Interruption::OutOfReach),
        };
        let message = if see.is_some() { message + Malformed::SEE } else { message };
        let see = see.map(|other| See::Place(Place::Byte(other).into()));
        let finding = PendingFinding {
            detail,
            see,
            ..PendingFinding::error("xml", Place::Byte(offset).into(), Wording::whole(message))
        };
        Ok(Self { records, is_malformed: true, ..Self::default() }.rejecting_all(finding))
    }

    pub(super) fn has_rejects(&self) -> bool {
        self.ledger.rejected() > 0 || !self.repairs.unexpected.is_empty()
    }

    pub(super) fn block_for_entities(&mut self) {
        let message = message!(
            "entities hold elements here, so rejects cannot be taken out and no valid file is written; \
                       expand the entities"
        );
        self.ledger.add_outside(PendingFinding::error("xml", Place::Byte(0).into(), Wording::whole(message)));
        self.repairs.is_blocked = true;
    }
}

/// An error at the root element of `tree`.
pub(super) fn at_root(tree: &Tree, rule: &str, message: Message) -> PendingFinding {
    let root = tree.root_element();
    let path = root.map(|root| format!("/{}", tree.name(root))).unwrap_or_default();
    PendingFinding {
        path,
        ..PendingFinding::error(rule, root.map(|root| tree.origin(root)).unwrap_or_default(), Wording::whole(message))
    }
}

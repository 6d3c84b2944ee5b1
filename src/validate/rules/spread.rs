//! Rules whose field runs down into the parts of a document that is one record.
//!
//! Such a rule checks each item by itself, so it runs on every part and then on the envelope, each time for the items
//! that lie there.

use crate::model::{NodeId, OutOfReach};
use crate::xpath::{DeadEnd, Descent, Env, Item, Portion};

pub(super) struct Spread {
    pub path: Descent,
    pub is_required: bool,
}

impl Spread {
    /// Fills the empty `items`, and gives the places where a required field is missing. A failure on the way is the
    /// rule's only finding on its context, which takes the whole document to say.
    pub(super) fn gather<'a>(
        &self,
        env: &Env<'a>,
        context: NodeId,
        portion: Portion,
        items: &mut Vec<Item<'a>>,
    ) -> Result<Vec<DeadEnd>, OutOfReach> {
        self.path.gather(env, context, portion, items).map_err(|_| OutOfReach)?;
        if self.is_required {
            self.path.dead_ends(env, context, portion).map_err(|_| OutOfReach)
        } else {
            Ok(Vec::new())
        }
    }
}

/// A context above the part in hand.
pub(super) struct Above {
    pub context: NodeId,
    /// What the rule's `when` says there, once that has mattered.
    pub applies: Option<bool>,
}

//! Fields whose path goes down into the repeating elements of a document that is one record.
//!
//! A rule with such a field checks each item by itself. It therefore runs on every repeating element and then on the
//! envelope, each time for the items that lie there.

use crate::model::{NodeId, OutOfReach};
use crate::xpath::{DeadEnd, DownwardPath, Env, Item, Portion};

pub(super) struct StreamedField {
    pub path: DownwardPath,
    pub is_required: bool,
}

impl StreamedField {
    /// Fills the empty `items`, and returns the places where a required field is missing. If the path fails, that
    /// failure is the rule's only finding on its context. Only the whole document can show that, so the answer is
    /// [`OutOfReach`].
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

/// A rule's context node around the current repeating element.
pub(super) struct OuterContext {
    pub context: NodeId,
    /// The value of the rule's `when` on that node. It is evaluated when first needed.
    pub applies: Option<bool>,
}

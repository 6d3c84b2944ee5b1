//! A small cache by name, for look-ups that would otherwise hash a name's text for each element.

use super::Name;

const SLOTS: usize = 128;

/// It must not outlive the run or the message that its names come from.
pub(crate) struct ByRecentName<T>([(Name, Option<T>); SLOTS]);

impl<T: Copy> Default for ByRecentName<T> {
    fn default() -> Self {
        Self([(Name::NONE, None); SLOTS])
    }
}

impl<T: Copy> ByRecentName<T> {
    /// `name` is that of an element.
    #[inline]
    pub(crate) fn get(&mut self, name: Name, look_up: impl FnOnce() -> Option<T>) -> Option<T> {
        let slot = &mut self.0[name.index() % SLOTS];
        if slot.0 != name {
            *slot = (name, look_up());
        }
        slot.1
    }
}

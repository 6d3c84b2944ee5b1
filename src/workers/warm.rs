//! A compiled regex of which each worker has a copy, since threads that share one wait for each other.
//!
//! A new copy is slow until it has built its automaton. So one that is dropped waits for the next worker, which in a
//! stream of messages comes with each message.

use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub(crate) struct Warm<T> {
    own: Arc<T>,
    spare: Arc<Mutex<Vec<Arc<T>>>>,
}

impl<T> Warm<T> {
    pub(crate) fn new(regex: T) -> Self {
        Self { own: Arc::new(regex), spare: Arc::default() }
    }

    fn spare(&self) -> MutexGuard<'_, Vec<Arc<T>>> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T: Clone> Clone for Warm<T> {
    fn clone(&self) -> Self {
        let spare = self.spare().pop();
        Self { own: spare.unwrap_or_else(|| Arc::new(T::clone(&self.own))), spare: Arc::clone(&self.spare) }
    }
}

impl<T> Drop for Warm<T> {
    fn drop(&mut self) {
        self.spare().push(Arc::clone(&self.own));
    }
}

impl<T> Deref for Warm<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.own
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_used_again_but_never_by_two_at_once() {
        let original = Warm::new(7);
        let (first, second) = (original.clone(), original.clone());
        assert!(!Arc::ptr_eq(&first.own, &second.own));
        let held = Arc::clone(&first.own);
        drop(first);
        assert!(Arc::ptr_eq(&original.clone().own, &held));
    }
}

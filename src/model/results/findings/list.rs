//! The findings of an outcome, as the library's users see them.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use super::Findings;
use crate::model::finding::Finding;

/// The findings of a run. It dereferences to a `Vec<Finding>`, so index it, iterate over it and change it as one.
///
/// It holds them packed, and past the run's limit on memory in a temporary file. The first use as a `Vec` unpacks them
/// all, at about 600 bytes each. [`len`](Self::len), [`is_empty`](Self::is_empty), the reports and
/// [`Outcome::each_finding`](crate::Outcome::each_finding) never do.
#[derive(Clone, Default)]
pub struct FindingList {
    // Each of the two is made from the other when it is first read, and dropped when the other changes.
    packed: OnceLock<Findings>,
    plain: OnceLock<Vec<Finding>>,
}

impl FindingList {
    /// How many findings there are.
    pub fn len(&self) -> usize {
        self.plain.get().map_or_else(|| self.packed().len(), Vec::len)
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub(crate) fn packed(&self) -> &Findings {
        self.packed.get_or_init(|| self.plain.get().into_iter().flatten().cloned().collect())
    }

    pub(crate) fn packed_mut(&mut self) -> &mut Findings {
        self.packed();
        self.plain.take();
        self.packed.get_mut().expect("it was just made")
    }
}

impl Deref for FindingList {
    type Target = Vec<Finding>;

    fn deref(&self) -> &Vec<Finding> {
        self.plain.get_or_init(|| self.packed.get().map_or_else(Vec::new, |packed| packed.iter().collect()))
    }
}

impl DerefMut for FindingList {
    fn deref_mut(&mut self) -> &mut Vec<Finding> {
        let _ = Self::deref(self);
        self.packed.take();
        self.plain.get_mut().expect("it was just made")
    }
}

impl From<Vec<Finding>> for FindingList {
    fn from(findings: Vec<Finding>) -> Self {
        Self { packed: OnceLock::new(), plain: findings.into() }
    }
}

impl From<FindingList> for Vec<Finding> {
    fn from(mut list: FindingList) -> Self {
        std::mem::take(&mut *list)
    }
}

impl FromIterator<Finding> for FindingList {
    fn from_iter<I: IntoIterator<Item = Finding>>(findings: I) -> Self {
        Vec::from_iter(findings).into()
    }
}

impl IntoIterator for FindingList {
    type Item = Finding;
    type IntoIter = std::vec::IntoIter<Finding>;

    fn into_iter(self) -> Self::IntoIter {
        Vec::from(self).into_iter()
    }
}

impl<'a> IntoIterator for &'a FindingList {
    type Item = &'a Finding;
    type IntoIter = std::slice::Iter<'a, Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<'a> IntoIterator for &'a mut FindingList {
    type Item = &'a mut Finding;
    type IntoIter = std::slice::IterMut<'a, Finding>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter_mut()
    }
}

impl PartialEq for FindingList {
    fn eq(&self, other: &Self) -> bool {
        self.packed() == other.packed()
    }
}

impl Eq for FindingList {}

impl PartialEq<Vec<Finding>> for FindingList {
    fn eq(&self, other: &Vec<Finding>) -> bool {
        **self == *other
    }
}

impl PartialEq<FindingList> for Vec<Finding> {
    fn eq(&self, other: &FindingList) -> bool {
        *self == **other
    }
}

impl fmt::Debug for FindingList {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.packed().fmt(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_either_form_shows_in_both_and_counting_unpacks_nothing() {
        let [a, b, c] = ["a", "b", "c"].map(|rule| Finding { rule: rule.to_owned(), ..Finding::default() });
        let mut list = FindingList::default();
        list.packed_mut().extend([a.clone(), b.clone()]);
        assert!(list.len() == 2 && !list.is_empty() && list.plain.get().is_none());
        assert_eq!(list[1], b);
        list.retain(|finding| *finding != a);
        assert_eq!(list.packed().iter().collect::<Vec<_>>(), std::slice::from_ref(&b));
        list.packed_mut().push(&c);
        assert_eq!(list, vec![b, c]);
    }
}

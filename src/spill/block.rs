//! A text or an array that never changes, in memory or in a mapped file.
#![allow(unsafe_code)]

use std::fmt;
use std::ops::Deref;
use std::ptr::{self, NonNull};
use std::sync::Arc;

use memmap2::MmapRaw;

use super::file::{ALIGNMENT, Written};
use super::{Budget, Reservation};

/// What a [`Block`] can hold.
///
/// # Safety
/// A value has no padding and no pointers, and is aligned to at most [`ALIGNMENT`]. [`Self::at`] gives a pointer to a
/// value of the same length at that address.
pub(crate) unsafe trait Plain: Send + Sync {
    fn at(&self, address: *const u8) -> *const Self;
}

// SAFETY: a text is bytes, and the length is kept.
unsafe impl Plain for str {
    fn at(&self, address: *const u8) -> *const Self {
        ptr::slice_from_raw_parts(address, self.len()) as *const Self
    }
}

// SAFETY: bytes have no padding, and the length is kept.
unsafe impl Plain for [u8] {
    fn at(&self, address: *const u8) -> *const Self {
        ptr::slice_from_raw_parts(address, self.len())
    }
}

// SAFETY: these numbers have no padding and are aligned to four bytes, and the length is kept.
unsafe impl Plain for [u32] {
    fn at(&self, address: *const u8) -> *const Self {
        const { assert!(align_of::<u32>() <= ALIGNMENT) };
        ptr::slice_from_raw_parts(address.cast(), self.len())
    }
}

/// Clones share the value.
pub(crate) struct Block<T: ?Sized> {
    /// It points into what `owner` keeps alive, so that reading need not ask where that is.
    value: NonNull<T>,
    owner: Owner<T>,
}

enum Owner<T: ?Sized> {
    Memory(Arc<InMemory<T>>),
    File(Arc<MmapRaw>),
}

struct InMemory<T: ?Sized> {
    value: Box<T>,
    _reservation: Option<Reservation>,
}

impl<T: Plain + ?Sized> Block<T> {
    /// A copy of `value`: in memory if the thread's budget has room, and else in a file.
    pub(crate) fn new<'a>(value: &'a T) -> Self
    where
        Box<T>: From<&'a T>,
    {
        // SAFETY: a `Plain` value has no padding, so all of its bytes are initialized.
        let bytes = unsafe { std::slice::from_raw_parts(ptr::from_ref(value).cast::<u8>(), size_of_val(value)) };
        let budget = Budget::current();
        if let Some(budget) = &budget
            && !budget.has_room(bytes.len())
            && let Some(Written { map, offset }) = budget.files.write(bytes)
        {
            let copy = value.at(map.as_ptr().wrapping_add(offset)).cast_mut();
            return Self { value: NonNull::new(copy).expect("no mapping is at address 0"), owner: Owner::File(map) };
        }
        let _reservation = budget.map(|budget| budget.reserve(bytes.len()));
        let owner = Arc::new(InMemory { value: Box::from(value), _reservation });
        Self { value: NonNull::from(&*owner.value), owner: Owner::Memory(owner) }
    }
}

impl<T: ?Sized> Deref for Block<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        // SAFETY: `owner` keeps the box or the mapping alive. In a mapping, these are the bytes of a valid `T` at an
        // aligned offset. They are never written again, and no other program can open a file that has no name.
        unsafe { self.value.as_ref() }
    }
}

// SAFETY: a block only shares a value that never changes, as an `Arc<T>` would.
unsafe impl<T: Plain + ?Sized> Send for Block<T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Plain + ?Sized> Sync for Block<T> {}

impl<T: ?Sized> Clone for Block<T> {
    fn clone(&self) -> Self {
        let owner = match &self.owner {
            Owner::Memory(memory) => Owner::Memory(Arc::clone(memory)),
            Owner::File(map) => Owner::File(Arc::clone(map)),
        };
        Self { value: self.value, owner }
    }
}

impl<T: fmt::Debug + ?Sized> fmt::Debug for Block<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        T::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_spilled<T: ?Sized>(block: &Block<T>) -> bool {
        matches!(block.owner, Owner::File(_))
    }

    #[test]
    fn blocks_past_the_budget_go_to_a_file_and_outlive_the_run() {
        let entered = Budget::of_bytes(10).enter();
        let long = "é".repeat(5 << 20);
        let texts = ["first", "second!", &long, "odd", ""].map(Block::new);
        let numbers = [[1, 2, u32::MAX], [4, 5, 6]].map(|numbers| Block::new(&numbers[..]));
        drop(entered);
        assert_eq!(texts.each_ref().map(is_spilled), [false, true, true, false, false]);
        assert!(texts.each_ref().map(|text| &**text) == ["first", "second!", &long, "odd", ""]);
        assert!(numbers.iter().all(is_spilled));
        assert_eq!(numbers.map(|numbers| numbers.clone().to_vec()), [[1, 2, u32::MAX], [4, 5, 6]]);
    }

    #[test]
    fn a_block_gives_its_room_back_with_its_last_clone() {
        let _entered = Budget::of_bytes(10).enter();
        let clone = Block::new("12345678").clone();
        assert!(is_spilled(&Block::new("12345678")));
        drop(clone);
        assert!(!is_spilled(&Block::new("12345678")));
    }
}

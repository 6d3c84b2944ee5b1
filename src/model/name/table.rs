//! The process's table of interned names, and the scopes that hold those which are not permanent.
//!
//! Most data uses the same few names again and again. So the first names from data are kept for good, like those of
//! schemas and rules. Past an allowance, a name stays only while a scope that asked for it is open.

use std::cell::RefCell;
use std::ffi::CString;
use std::marker::PhantomData;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use hashbrown::{HashMap, HashSet};

use super::{Name, NameData, Symbol, SymbolData};

/// Roughly what a name takes beside its text.
const OVERHEAD_BYTES: usize = 500;

/// The bytes that names from data may still take for good.
static ALLOWANCE: AtomicUsize = AtomicUsize::new(1 << 20);
static TABLE: LazyLock<RwLock<Table>> = LazyLock::new(RwLock::default);

thread_local! {
    /// The open scopes of this thread, the innermost last.
    static SCOPES: RefCell<Vec<SharedScope>> = const { RefCell::new(Vec::new()) };
}

#[derive(Default)]
struct Table {
    symbols: HashMap<&'static str, Entry<SymbolData>>,
    names: HashMap<[Symbol; 3], Entry<NameData>>,
    /// From index 1 on. An index that is free has [`Name::NONE`].
    by_index: Vec<Name>,
    free_indexes: Vec<usize>,
}

struct Entry<T: 'static> {
    data: &'static T,
    /// The box that `data` lies in. It is atomic only so that threads may share the table.
    allocation: AtomicPtr<T>,
    /// How many scopes hold it; none if it is permanent.
    holders: Option<usize>,
}

/// What one scope holds. It holds the symbols of each of its names too.
#[derive(Default)]
struct Held {
    symbols: HashSet<Symbol>,
    names: HashSet<Name>,
}

/// The time for which this thread's names from data last. Scopes nest. Outside of any, every name is permanent.
pub(crate) struct NameScope(PhantomData<*const ()>);

/// An open scope, for the threads that work for its owner.
#[derive(Clone, Default)]
pub(crate) struct SharedScope(Arc<Mutex<Held>>);

impl SharedScope {
    pub(crate) fn current() -> Option<Self> {
        SCOPES.with_borrow(|scopes| scopes.last().cloned())
    }

    /// For the rest of this thread's life, which must end before the scope is closed.
    pub(crate) fn join(self) {
        SCOPES.with_borrow_mut(|scopes| scopes.push(self));
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Pointers from [`Box::leak`] to what the table has forgotten, since no scope holds it any more.
#[derive(Default)]
pub(crate) struct Released {
    pub symbols: Vec<*mut SymbolData>,
    pub names: Vec<*mut NameData>,
}

impl NameScope {
    pub(crate) fn open() -> Self {
        SCOPES.with_borrow_mut(|scopes| scopes.push(SharedScope::default()));
        Self(PhantomData)
    }

    pub(crate) fn close(self) -> Released {
        let held = std::mem::take(&mut *SharedScope::current().expect("this scope is open").held());
        let mut released = Released::default();
        if held.symbols.is_empty() && held.names.is_empty() {
            return released;
        }
        let table = &mut *write();
        for name in held.names {
            if table.names.get_mut(&name.symbols()).is_some_and(Entry::release) {
                table.by_index[name.index() - 1] = Name::NONE;
                table.free_indexes.push(name.index());
                released.names.extend(table.names.remove(&name.symbols()).map(Entry::into_allocation));
            }
        }
        for text in held.symbols.into_iter().map(Symbol::as_str) {
            if table.symbols.get_mut(text).is_some_and(Entry::release) {
                released.symbols.extend(table.symbols.remove(text).map(Entry::into_allocation));
            }
        }
        released
    }
}

impl Drop for NameScope {
    /// After a panic it was not closed, and its names stay.
    fn drop(&mut self) {
        SCOPES.with_borrow_mut(Vec::pop);
    }
}

pub(super) fn permanent_symbol(text: &str) -> Symbol {
    let known = read().permanent_symbol(text);
    known.unwrap_or_else(|| write().symbol(text, None))
}

pub(super) fn scoped_symbol(text: &str) -> Symbol {
    let known = read().permanent_symbol(text);
    known.or_else(|| in_scope(text.len(), |held| write().symbol(text, Some(held)))).unwrap_or_else(|| Symbol::new(text))
}

pub(super) fn permanent_name(parts: [&str; 3]) -> Name {
    write().name(parts, None)
}

/// Gives none if the name is to be permanent.
pub(super) fn scoped_name(parts: [&str; 3]) -> Option<Name> {
    if read().has_permanent_name(parts) {
        return None;
    }
    in_scope(parts.map(str::len).iter().sum(), |held| write().name(parts, Some(held)))
}

pub(super) fn is_permanent(name: Name) -> bool {
    read().names.get(&name.symbols()).is_none_or(Entry::is_permanent)
}

pub(super) fn name_with_index(index: usize) -> Name {
    index.checked_sub(1).and_then(|position| read().by_index.get(position).copied()).unwrap_or(Name::NONE)
}

/// Calls `hold` with the innermost scope, unless there is none or the allowance covers a text of this length.
fn in_scope<T>(length: usize, hold: impl FnOnce(&mut Held) -> T) -> Option<T> {
    SCOPES.with_borrow(|scopes| {
        let scope = scopes.last()?;
        let is_covered = ALLOWANCE.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(length + OVERHEAD_BYTES));
        is_covered.is_err().then(|| hold(&mut scope.held()))
    })
}

fn read() -> RwLockReadGuard<'static, Table> {
    TABLE.read().unwrap_or_else(PoisonError::into_inner)
}

fn write() -> RwLockWriteGuard<'static, Table> {
    TABLE.write().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn permanent_symbol(&self, text: &str) -> Option<Symbol> {
        if text.is_empty() {
            return Some(Symbol::EMPTY);
        }
        self.symbols.get(text).filter(|entry| entry.is_permanent()).map(|entry| Symbol(entry.data))
    }

    fn has_permanent_name(&self, parts: [&str; 3]) -> bool {
        let [Some(namespace), Some(prefix), Some(local)] = parts.map(|part| self.permanent_symbol(part)) else {
            return false;
        };
        self.names.get(&[namespace, prefix, local]).is_some_and(Entry::is_permanent)
    }

    /// Without a scope to hold it, it becomes permanent.
    fn symbol(&mut self, text: &str, held: Option<&mut Held>) -> Symbol {
        if text.is_empty() {
            return Symbol::EMPTY;
        }
        let entry = match self.symbols.get_mut(text) {
            Some(known) => known,
            None => {
                let c_text = CString::new(text.split('\0').next().unwrap_or(text)).expect("it ends before any NUL");
                let new = Entry::new(SymbolData { text: text.to_owned().into(), c_text: c_text.into() });
                self.symbols.entry(Symbol(new.data).as_str()).or_insert(new)
            }
        };
        let symbol = Symbol(entry.data);
        entry.hold(held.map(|held| held.symbols.insert(symbol)));
        symbol
    }

    /// As for [`Self::symbol`].
    fn name(&mut self, parts: [&str; 3], mut held: Option<&mut Held>) -> Name {
        let symbols @ [namespace, prefix, local] = parts.map(|part| self.symbol(part, held.as_deref_mut()));
        if symbols == [Symbol::EMPTY; 3] {
            return Name::NONE;
        }
        let entry = self.names.entry(symbols).or_insert_with(|| {
            let index = self.free_indexes.pop().unwrap_or_else(|| {
                self.by_index.push(Name::NONE);
                self.by_index.len()
            });
            let qualified = if prefix.is_empty() { local.to_string() } else { format!("{prefix}:{local}") };
            let tags = [format!("<{qualified}>").into(), format!("</{qualified}>").into()];
            let new = Entry::new(NameData { namespace, prefix, local, qualified: qualified.into(), tags, index });
            self.by_index[index - 1] = Name(new.data);
            new
        });
        let name = Name(entry.data);
        entry.hold(held.map(|held| held.names.insert(name)));
        name
    }
}

impl<T> Entry<T> {
    fn new(data: T) -> Self {
        let data = Box::leak(Box::new(data));
        Self { allocation: AtomicPtr::new(ptr::from_mut(data)), data, holders: Some(0) }
    }

    fn is_permanent(&self) -> bool {
        self.holders.is_none()
    }

    /// `is_new_to_scope` is none where no scope asks, which makes the entry permanent.
    fn hold(&mut self, is_new_to_scope: Option<bool>) {
        self.holders = self.holders.zip(is_new_to_scope).map(|(holders, is_new)| holders + usize::from(is_new));
    }

    /// Says whether that was its last holder.
    fn release(&mut self) -> bool {
        self.holders = self.holders.map(|holders| holders - 1);
        self.holders == Some(0)
    }

    fn into_allocation(self) -> *mut T {
        self.allocation.into_inner()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No allowance covers it.
    fn long(text: &str) -> String {
        text.repeat(1 << 20)
    }

    fn counts(scope: NameScope) -> [usize; 2] {
        let released = scope.close();
        [released.names.len(), released.symbols.len()]
    }

    #[test]
    fn a_name_from_data_is_released_by_the_last_scope_that_asked_for_it() {
        let (outer, shared) = (NameScope::open(), Name::of_data("", "", &long("a")));
        let inner = NameScope::open();
        assert!(Name::of_data("", "", &long("a")) == shared);
        let own = Name::of_data(&long("a"), "", &long("b"));
        assert!(Name::of_data(&long("a"), "", &long("b")) == own && Name::with_index(own.index()) == own);
        assert_eq!(counts(inner), [1, 1]);
        assert!(!shared.is_permanent());
        assert_eq!(counts(outer), [1, 1]);
    }

    #[test]
    fn a_name_that_a_worker_reads_is_released_with_the_scope_of_its_run() {
        let (scope, shared) = (NameScope::open(), SharedScope::current().unwrap());
        let read = move || {
            shared.join();
            Name::of_data("", "", &long("e")).is_permanent()
        };
        assert!(!std::thread::spawn(read).join().unwrap());
        assert_eq!(counts(scope), [1, 1]);
    }

    #[test]
    fn a_name_from_data_stays_once_a_schema_has_asked_for_it() {
        let (scope, name) = (NameScope::open(), Name::of_data(&long("c"), "", &long("d")));
        assert!(Name::new(&long("c"), "", &long("d")) == name && name.is_permanent());
        assert_eq!(counts(scope), [0, 0]);
    }
}

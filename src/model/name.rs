//! Interned names. They compare by address, so that compiled expressions, every worker's trees and libxml2 can all
//! hold them.
//!
//! What `new` gives lasts for the life of the process. Data can bring ever new names, so what `of_data` gives may be
//! freed when its run or its message ends, though its type says `'static`. **Whatever outlives a message, such as a
//! cache in a compiled schema or an outcome, may keep a name from data only if [`Name::is_permanent`].**

mod recent;
mod table;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::CStr;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

pub(crate) use recent::ByRecentName;
pub(crate) use table::{NameScope, Released, SharedScope};

pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
pub(crate) const XSI_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// An interned local name, prefix or namespace. The empty symbol stands for "none".
#[derive(Clone, Copy)]
pub(crate) struct Symbol(&'static SymbolData);

pub(crate) struct SymbolData {
    text: Cow<'static, str>,
    c_text: Cow<'static, CStr>,
}

static EMPTY_SYMBOL: SymbolData = SymbolData { text: Cow::Borrowed(""), c_text: Cow::Borrowed(c"") };

impl Symbol {
    pub(crate) const EMPTY: Self = Self(&EMPTY_SYMBOL);

    pub(crate) fn new(text: &str) -> Self {
        table::permanent_symbol(text)
    }

    /// For a text that comes from the data. It lasts at least as long as the thread's [`NameScope`].
    pub(crate) fn of_data(text: &str) -> Self {
        table::scoped_symbol(text)
    }

    pub(crate) fn as_str(self) -> &'static str {
        &self.0.text
    }

    pub(crate) fn as_c_str(self) -> &'static CStr {
        &self.0.c_text
    }

    pub(crate) fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

/// An interned qualified name. `==` tells prefixes apart; [`Name::is`] does not.
#[derive(Clone, Copy)]
pub(crate) struct Name(&'static NameData);

pub(crate) struct NameData {
    namespace: Symbol,
    prefix: Symbol,
    local: Symbol,
    qualified: Cow<'static, str>,
    tags: [Cow<'static, str>; 2],
    index: usize,
}

static NO_NAME: NameData = NameData {
    namespace: Symbol::EMPTY,
    prefix: Symbol::EMPTY,
    local: Symbol::EMPTY,
    qualified: Cow::Borrowed(""),
    tags: [Cow::Borrowed(""), Cow::Borrowed("")],
    index: 0,
};

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

thread_local! {
    /// The permanent names that this thread has asked for. Each document interns its names anew, and without this
    /// threads would wait for each other at the table's lock.
    static MET: RefCell<HashTable<Name>> = const { RefCell::new(HashTable::new()) };
}

impl Name {
    /// The name of a node that has none.
    pub(crate) const NONE: Self = Self(&NO_NAME);

    pub(crate) fn new(namespace: &str, prefix: &str, local: &str) -> Self {
        let parts = [namespace, prefix, local];
        Self::met(parts).unwrap_or_else(|| Self::permanent(parts))
    }

    /// For a name that comes from the data. It lasts at least as long as the thread's [`NameScope`].
    pub(crate) fn of_data(namespace: &str, prefix: &str, local: &str) -> Self {
        let parts = [namespace, prefix, local];
        Self::met(parts).or_else(|| table::scoped_name(parts)).unwrap_or_else(|| Self::permanent(parts))
    }

    fn met(parts: [&str; 3]) -> Option<Self> {
        // Comparing two empty texts reads from no real address, which takes some processors a hundred times as long.
        let is_same = |(own, other): (&str, &str)| own.len() == other.len() && (own.is_empty() || own == other);
        let is_it = |name: &Self| name.symbols().map(Symbol::as_str).into_iter().zip(parts).all(is_same);
        MET.with_borrow(|met| met.find(HASHER.hash_one(parts), is_it).copied())
    }

    fn permanent(parts: [&str; 3]) -> Self {
        let (name, hash) =
            (table::permanent_name(parts), |name: &Self| HASHER.hash_one(name.symbols().map(Symbol::as_str)));
        MET.with_borrow_mut(|met| _ = met.insert_unique(hash(&name), name, hash));
        name
    }

    fn symbols(self) -> [Symbol; 3] {
        [self.namespace(), self.prefix(), self.local()]
    }

    /// Whether it lasts for the life of the process.
    pub(crate) fn is_permanent(self) -> bool {
        table::is_permanent(self)
    }

    /// The name that has this [`Self::index`].
    pub(crate) fn with_index(index: usize) -> Self {
        table::name_with_index(index)
    }

    pub(crate) fn namespace(self) -> Symbol {
        self.0.namespace
    }

    pub(crate) fn prefix(self) -> Symbol {
        self.0.prefix
    }

    pub(crate) fn local(self) -> Symbol {
        self.0.local
    }

    /// The name as written: `prefix:local`.
    pub(crate) fn qualified(self) -> &'static str {
        &self.0.qualified
    }

    /// `<name>` and `</name>`.
    pub(crate) fn tags(self) -> [&'static str; 2] {
        [&self.0.tags[0], &self.0.tags[1]]
    }

    /// A small number, distinct for each name that is in use, for tables indexed by name.
    pub(crate) fn index(self) -> usize {
        self.0.index
    }

    /// Whether both have the same namespace and local name.
    pub(crate) fn is(self, other: Self) -> bool {
        self.local() == other.local() && self.namespace() == other.namespace()
    }
}

macro_rules! identified_by_address {
    ($interned:ty, $text:ident) => {
        impl PartialEq for $interned {
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self.0, other.0)
            }
        }

        impl Eq for $interned {}

        impl Hash for $interned {
            fn hash<H: Hasher>(&self, state: &mut H) {
                std::ptr::hash(self.0, state);
            }
        }

        impl fmt::Display for $interned {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.$text())
            }
        }

        impl fmt::Debug for $interned {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Debug::fmt(self.$text(), out)
            }
        }
    };
}

identified_by_address!(Symbol, as_str);
identified_by_address!(Name, qualified);

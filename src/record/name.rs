//! Interned names. They compare by address, and stay at that address for the life of the process, so that compiled
//! expressions, every worker's trees and libxml2 can all hold them.

use std::cell::RefCell;
use std::ffi::CStr;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{LazyLock, PoisonError, RwLock};

use foldhash::fast::RandomState;
use hashbrown::{HashMap, HashTable};

pub(crate) const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
pub(crate) const XSI_NAMESPACE: &str = "http://www.w3.org/2001/XMLSchema-instance";

/// An interned local name, prefix or namespace. The empty symbol stands for "none".
#[derive(Clone, Copy)]
pub(crate) struct Symbol(&'static SymbolData);

struct SymbolData {
    text: &'static str,
    c_text: &'static CStr,
}

static EMPTY_SYMBOL: SymbolData = SymbolData { text: "", c_text: c"" };
static SYMBOLS: LazyLock<RwLock<HashMap<&'static str, Symbol>>> = LazyLock::new(RwLock::default);

impl Symbol {
    pub(crate) const EMPTY: Self = Self(&EMPTY_SYMBOL);

    pub(crate) fn new(text: &str) -> Self {
        if text.is_empty() {
            return Self::EMPTY;
        }
        if let Some(&known) = SYMBOLS.read().unwrap_or_else(PoisonError::into_inner).get(text) {
            return known;
        }
        let terminated: &'static str = format!("{text}\0").leak();
        let text = &terminated[..text.len()];
        let c_text = CStr::from_bytes_until_nul(terminated.as_bytes()).unwrap_or_default();
        let mut symbols = SYMBOLS.write().unwrap_or_else(PoisonError::into_inner);
        *symbols.entry(text).or_insert_with(|| Self(Box::leak(Box::new(SymbolData { text, c_text }))))
    }

    pub(crate) fn as_str(self) -> &'static str {
        self.0.text
    }

    pub(crate) fn as_c_str(self) -> &'static CStr {
        self.0.c_text
    }

    pub(crate) fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

/// An interned qualified name. `==` tells prefixes apart; [`Name::is`] does not.
#[derive(Clone, Copy)]
pub(crate) struct Name(&'static NameData);

struct NameData {
    namespace: Symbol,
    prefix: Symbol,
    local: Symbol,
    qualified: &'static str,
    tags: [&'static str; 2],
    index: usize,
}

static NO_NAME: NameData = NameData {
    namespace: Symbol::EMPTY,
    prefix: Symbol::EMPTY,
    local: Symbol::EMPTY,
    qualified: "",
    tags: [""; 2],
    index: 0,
};
static NAMES: LazyLock<RwLock<HashMap<[Symbol; 3], Name>>> =
    LazyLock::new(|| RwLock::new(HashMap::from([([Symbol::EMPTY; 3], Name::NONE)])));
/// All but [`Name::NONE`].
static NAMES_BY_INDEX: RwLock<Vec<Name>> = RwLock::new(Vec::new());

static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::default);

thread_local! {
    /// The names that this thread has asked for.
    static MET: RefCell<HashTable<Name>> = const { RefCell::new(HashTable::new()) };
}

impl Name {
    /// The name of a node that has none.
    pub(crate) const NONE: Self = Self(&NO_NAME);

    pub(crate) fn new(namespace: &str, prefix: &str, local: &str) -> Self {
        // Each document interns its names anew, and threads would wait for each other at the locks.
        let hash = |parts: [&str; 3]| HASHER.hash_one(parts);
        let (parts, parts_of) = ([namespace, prefix, local], |name: &Self| {
            [name.namespace(), name.prefix(), name.local()].map(Symbol::as_str)
        });
        // Comparing two empty texts reads from no real address, which takes some processors a hundred times as long.
        let is_same = |(own, other): (&str, &str)| own.len() == other.len() && (own.is_empty() || own == other);
        let is_it = |name: &Self| parts_of(name).into_iter().zip(parts).all(is_same);
        MET.with_borrow_mut(|met| {
            let entry = met.entry(hash(parts), is_it, |name| hash(parts_of(name)));
            *entry.or_insert_with(|| Self::intern(namespace, prefix, local)).get()
        })
    }

    fn intern(namespace: &str, prefix: &str, local: &str) -> Self {
        let parts @ [namespace, prefix, local] = [namespace, prefix, local].map(Symbol::new);
        if let Some(&known) = NAMES.read().unwrap_or_else(PoisonError::into_inner).get(&parts) {
            return known;
        }
        let mut names = NAMES.write().unwrap_or_else(PoisonError::into_inner);
        let index = names.len();
        *names.entry(parts).or_insert_with(|| {
            let qualified = if prefix.is_empty() { local.to_string() } else { format!("{prefix}:{local}") };
            let (start, end) = format!("<{qualified}></{qualified}>").leak().split_at(qualified.len() + 2);
            let (qualified, tags) = (&start[1..start.len() - 1], [start, end]);
            let name = Self(Box::leak(Box::new(NameData { namespace, prefix, local, qualified, tags, index })));
            NAMES_BY_INDEX.write().unwrap_or_else(PoisonError::into_inner).push(name);
            name
        })
    }

    /// The name that has this [`Self::index`].
    pub(crate) fn with_index(index: usize) -> Self {
        let names = NAMES_BY_INDEX.read().unwrap_or_else(PoisonError::into_inner);
        index.checked_sub(1).and_then(|position| names.get(position).copied()).unwrap_or(Self::NONE)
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
        self.0.qualified
    }

    /// `<name>` and `</name>`.
    pub(crate) fn tags(self) -> [&'static str; 2] {
        self.0.tags
    }

    /// A small number, distinct for each name, for tables indexed by name.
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

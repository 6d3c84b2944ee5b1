//! Name classes, and the few kinds of name that those of one schema can tell apart.

use hashbrown::HashMap;

use crate::model::{Name, Symbol};

/// One alternative of a name class.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum NameTest {
    Name(Name),
    /// Any name in the namespace, or without one any name at all.
    Wildcard {
        namespace: Option<Symbol>,
        except: NameClass,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct NameClass(pub Vec<NameTest>);

/// A name as name classes see it. None stands for any namespace or local name that they do not mention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NameKind {
    namespace: Option<Symbol>,
    local: Option<Symbol>,
}

impl NameKind {
    const OTHER: Self = Self { namespace: None, local: None };

    pub(super) fn of(name: Name) -> Self {
        Self { namespace: Some(name.namespace()), local: Some(name.local()) }
    }
}

impl NameClass {
    pub(super) fn contains(&self, kind: NameKind) -> bool {
        self.0.iter().any(|test| match test {
            NameTest::Name(name) => NameKind::of(*name) == kind,
            NameTest::Wildcard { namespace, except } => {
                (namespace.is_none() || *namespace == kind.namespace) && !except.contains(kind)
            }
        })
    }

    /// The names that it spells out.
    pub(super) fn names(&self) -> impl Iterator<Item = Name> + '_ {
        self.0.iter().filter_map(|test| if let NameTest::Name(name) = test { Some(*name) } else { None })
    }

    pub(super) fn has_wildcard(&self) -> bool {
        self.0.iter().any(|test| matches!(test, NameTest::Wildcard { .. }))
    }

    /// One name of each kind that it mentions. Two classes overlap exactly if both contain one of theirs.
    pub(super) fn kinds(&self) -> Vec<NameKind> {
        let mut kinds = Vec::new();
        for test in &self.0 {
            match test {
                NameTest::Name(name) => kinds.push(NameKind::of(*name)),
                NameTest::Wildcard { namespace, except } => {
                    kinds.push(NameKind { namespace: *namespace, local: None });
                    kinds.extend(except.kinds());
                }
            }
        }
        kinds
    }

    /// Each alternative in words. `noun` is `element` or `attribute`.
    pub(super) fn described(&self, noun: &str) -> impl Iterator<Item = String> {
        self.0.iter().map(move |test| match test {
            NameTest::Name(name) => name.to_string(),
            NameTest::Wildcard { namespace, except } => {
                let place = namespace.map(|namespace| format!(" {}", in_namespace(namespace))).unwrap_or_default();
                let excepted: Vec<String> = except.described(noun).collect();
                if excepted.is_empty() {
                    format!("any {noun}{place}")
                } else {
                    format!("any {noun}{place} (but not {})", excepted.join(" or "))
                }
            }
        })
    }
}

pub(super) fn in_namespace(namespace: Symbol) -> String {
    if namespace.is_empty() { "in no namespace".to_owned() } else { format!("in the namespace {namespace}") }
}

/// The number of a [`NameKind`] in an [`Alphabet`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct NameId(u32);

/// The kinds of name of a schema. Transitions are remembered by kind, so no name from a document outlives it, and a
/// document with ever new names needs no more memory.
pub(super) struct Alphabet {
    ids: HashMap<NameKind, NameId>,
    kinds: Vec<NameKind>,
}

impl Alphabet {
    pub(super) fn new(classes: &[NameClass]) -> Self {
        let mut alphabet = Self { ids: HashMap::new(), kinds: Vec::new() };
        for kind in [NameKind::OTHER].into_iter().chain(classes.iter().flat_map(NameClass::kinds)) {
            alphabet.ids.entry(kind).or_insert_with(|| {
                alphabet.kinds.push(kind);
                NameId(alphabet.kinds.len() as u32 - 1)
            });
        }
        alphabet
    }

    #[inline]
    pub(super) fn id(&self, name: Name) -> NameId {
        let kind = NameKind::of(name);
        self.ids.get(&kind).or_else(|| self.ids.get(&NameKind { local: None, ..kind })).copied().unwrap_or(NameId(0))
    }

    pub(super) fn kind(&self, id: NameId) -> NameKind {
        self.kinds[id.0 as usize]
    }
}

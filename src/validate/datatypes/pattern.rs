//! Pattern facets, matched in linear time by the engine of the `regex` crate.
//!
//! A class such as `\p{L}` has hundreds of ranges, and `{1,500}` copies them all. So the characters beyond ASCII that
//! a pattern cannot tell apart share one stand-in, and the compiled pattern knows only the stand-ins.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use regex_automata::Anchored;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Repetition};

use crate::model::bytes::all_below;
use crate::model::xsd_regex::{Flavour, translate};
use crate::workers::warm::Warm;

const MAX_COMPILED_BYTES: usize = 128 << 20;

/// The patterns of one restriction. A value must match one of them.
#[derive(Debug)]
pub(in crate::validate) struct Pattern {
    /// As the schema writes them.
    pub(super) written: String,
    translated: String,
    /// No other pattern of the process has it. Each worker finds its matcher by it.
    id: u64,
    compiled: OnceLock<Option<Matcher>>,
}

impl Pattern {
    /// `None` if there is no pattern, or one is not in the standard's syntax.
    pub(in crate::validate) fn new(written: &[&str], flavour: Flavour<'_>) -> Option<Self> {
        let translated = written.iter().map(|pattern| translate(pattern, flavour).ok());
        let translated = translated.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())?.join("|");
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Some(Self { written: written.join(" or "), translated, id, compiled: OnceLock::new() })
    }

    fn matcher(&self) -> Option<&Matcher> {
        self.compiled.get_or_init(|| Matcher::compile(&self.translated)).as_ref()
    }
}

/// One worker's copies of the compiled patterns: threads that share one wait for each other.
#[derive(Default)]
pub(super) struct Matchers(HashMap<u64, Matcher>);

impl Matchers {
    /// `None` if the pattern is too large to compile.
    #[inline]
    pub(super) fn is_match(&mut self, pattern: &Pattern, value: &str) -> Option<bool> {
        let matcher = match self.0.entry(pattern.id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(pattern.matcher()?.clone()),
        };
        let Automaton { dfa, states } = &*matcher.automaton;
        accepts(dfa, &mut *states.lock().ok()?, &with_stand_ins(&matcher.ranges, value))
    }
}

/// A compiled pattern with a single owner, which needs neither a look-up nor a lock.
pub(super) struct OwnMatcher {
    dfa: DFA,
    states: Cache,
    ranges: Vec<(char, char)>,
}

impl OwnMatcher {
    /// None if the pattern is too large to compile.
    pub(super) fn new(pattern: &Pattern) -> Option<Self> {
        let Matcher { automaton, ranges } = pattern.matcher()?;
        Some(Self { dfa: automaton.dfa.clone(), states: automaton.dfa.create_cache(), ranges: ranges.clone() })
    }

    #[inline]
    pub(super) fn is_match(&mut self, value: &str) -> bool {
        accepts(&self.dfa, &mut self.states, &with_stand_ins(&self.ranges, value)) == Some(true)
    }
}

#[derive(Debug, Clone)]
struct Matcher {
    automaton: Warm<Automaton>,
    /// In order, the first character of each range beyond ASCII, and the stand-in for that range.
    ranges: Vec<(char, char)>,
}

impl Matcher {
    fn compile(translated: &str) -> Option<Self> {
        let hir = regex_syntax::ParserBuilder::new().nest_limit(1000).build().parse(translated).ok()?;
        let mut classes = Vec::new();
        map_classes(&hir, &mut |class| classes.push(class.clone()));
        classes.sort_by(|one, other| one.ranges().cmp(other.ranges()));
        classes.dedup();
        let ranges = stand_in_ranges(&classes);
        let stand_ins = ranges.iter().map(|&(_, stand_in)| ClassUnicodeRange::new(stand_in, stand_in));
        let alphabet = ClassUnicode::new(stand_ins.chain([ClassUnicodeRange::new('\0', '\x7F')]));
        let narrowed = map_classes(&hir, &mut |class| class.intersect(&alphabet));
        Some(Self { automaton: Warm::new(Automaton::compile(&narrowed)?), ranges })
    }
}

/// A lazy DFA that is stepped directly. On values this short, setting up a search takes longer than the search.
#[derive(Debug)]
struct Automaton {
    dfa: DFA,
    states: Mutex<Cache>,
}

impl Automaton {
    fn compile(anchored: &Hir) -> Option<Self> {
        let config =
            thompson::Config::new().nfa_size_limit(Some(MAX_COMPILED_BYTES)).which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(anchored).ok()?;
        DFA::builder().configure(DFA::config().skip_cache_capacity_check(true)).build_from_nfa(nfa).ok().map(Self::of)
    }

    fn of(dfa: DFA) -> Self {
        Self { states: Mutex::new(dfa.create_cache()), dfa }
    }
}

impl Clone for Automaton {
    fn clone(&self) -> Self {
        Self::of(self.dfa.clone())
    }
}

#[inline]
fn with_stand_ins<'v>(ranges: &[(char, char)], value: &'v str) -> Cow<'v, str> {
    let stand_in = |character: char| {
        let earlier = ranges.partition_point(|&(first, _)| first <= character);
        earlier.checked_sub(1).map_or(character, |range| ranges[range].1)
    };
    if all_below(value.as_bytes(), 0x80) { Cow::Borrowed(value) } else { value.chars().map(stand_in).collect() }
}

#[inline]
fn accepts(dfa: &DFA, states: &mut Cache, value: &str) -> Option<bool> {
    let start = dfa.start_state(states, &start::Config::new().anchored(Anchored::Yes)).ok()?;
    let end = value.bytes().try_fold(start, |state, byte| dfa.next_state(states, state, byte)).ok()?;
    Some(dfa.next_eoi_state(states, end).ok()?.is_match())
}

/// Cuts the characters beyond ASCII wherever a class begins or ends. Ranges in the same classes share a stand-in.
fn stand_in_ranges(classes: &[ClassUnicode]) -> Vec<(char, char)> {
    let ranges = classes.iter().flat_map(ClassUnicode::ranges);
    let cuts = ranges.flat_map(|range| [Some(range.start()), (range.end()..=char::MAX).nth(1)]).flatten();
    let mut firsts: Vec<char> = cuts.filter(|cut| !cut.is_ascii()).chain(['\u{80}']).collect();
    firsts.sort_unstable();
    firsts.dedup();
    let mut stand_ins = HashMap::new();
    let with_stand_in = |first: char| {
        let holds = |class: &ClassUnicode| {
            let ranges = class.ranges();
            ranges.get(ranges.partition_point(|range| range.end() < first)).is_some_and(|range| range.start() <= first)
        };
        (first, *stand_ins.entry(classes.iter().map(holds).collect::<Vec<_>>()).or_insert(first))
    };
    firsts.into_iter().map(with_stand_in).collect()
}

/// A copy of `hir` in which `change` has had each class. A literal character counts as a class of one.
fn map_classes(hir: &Hir, change: &mut dyn FnMut(&mut ClassUnicode)) -> Hir {
    let mut changed = |mut class: ClassUnicode| {
        change(&mut class);
        Hir::class(Class::Unicode(class))
    };
    match hir.kind() {
        HirKind::Class(Class::Unicode(class)) => changed(class.clone()),
        HirKind::Literal(literal) => {
            let single = |character| changed(ClassUnicode::new([ClassUnicodeRange::new(character, character)]));
            Hir::concat(String::from_utf8_lossy(&literal.0).chars().map(single).collect())
        }
        HirKind::Repetition(repetition) => {
            Hir::repetition(Repetition { sub: Box::new(map_classes(&repetition.sub, change)), ..*repetition })
        }
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(|part| map_classes(part, change)).collect()),
        HirKind::Alternation(parts) => Hir::alternation(parts.iter().map(|part| map_classes(part, change)).collect()),
        _ => hir.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_worker_has_room_only_for_its_own_patterns_however_many_came_before() {
        for number in 0..200 {
            let (text, mut matchers) = (format!("a{number}"), Matchers::default());
            let pattern = Pattern::new(&[&text], Flavour::Schema).unwrap();
            assert_eq!([&text, "a"].map(|value| matchers.is_match(&pattern, value)), [Some(true), Some(false)]);
            assert!(matchers.0.capacity() < 8);
        }
    }
}

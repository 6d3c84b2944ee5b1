//! Words for the names that a state expects, and for those that it does not.

use hashbrown::HashSet;

use super::derivatives::Derivatives;
use crate::model::Name;
use crate::model::message::{Message, message};
use crate::model::wording::{listed, nearest};
use crate::validate::relaxng::model::Model;
use crate::validate::relaxng::names::{NameKind, in_namespace};
use crate::validate::relaxng::patterns::{Kinds, Pattern, PatternId, Reach};

/// What these leaves match, each once.
pub(super) fn described(model: &Model, leaves: &[PatternId]) -> Vec<String> {
    let mut words = Vec::new();
    for &leaf in leaves {
        let noun = if matches!(model.patterns.get(leaf), Pattern::Attribute { .. }) { "attribute" } else { "element" };
        match model.names_of(leaf) {
            Some(names) => words.extend(names.described(noun)),
            None => words.push("a value".to_owned()),
        }
    }
    let mut seen = HashSet::new();
    words.retain(|word| seen.insert(word.clone()));
    words
}

/// `a`, `a or b`, or `one of a, b, c`.
pub(super) fn any_of(model: &Model, leaves: &[PatternId]) -> String {
    match &described(model, leaves)[..] {
        [only] => only.clone(),
        [one, other] => format!("{one} or {other}"),
        all => format!("one of {}", listed(all)),
    }
}

/// The first name that these leaves spell out.
pub(super) fn first_name(model: &Model, leaves: &[PatternId]) -> Option<Name> {
    leaves.iter().find_map(|&leaf| model.names_of(leaf)?.names().next())
}

/// Which elements may come next.
pub(super) fn expected_there(derivatives: &Derivatives, state: PatternId) -> Message {
    match listed(described(&derivatives.model, &derivatives.patterns.leaves(state, Kinds::ELEMENT, Reach::First))) {
        names if names.is_empty() => message!("; nothing more is expected there"),
        names => message!("; expected there: {}", names),
    }
}

/// What may have been meant by a name that has no place.
pub(super) struct NearMiss {
    pub leaves: Vec<PatternId>,
    pub advice: Message,
}

/// One of the names of these leaves that differs from `found` only in its namespace, or by a typing error.
pub(super) fn near_miss(model: &Model, found: Name, leaves: &[PatternId]) -> Option<NearMiss> {
    let names = || leaves.iter().filter_map(|&leaf| model.names_of(leaf)).flat_map(|class| class.names());
    let same = names().map(|name| name.local().as_str()).find(|&local| local == found.local().as_str());
    let local = same.or_else(|| nearest(found.local().as_str(), names().map(|name| name.local().as_str())))?;
    let meant = names().find(|name| name.local().as_str() == local)?;
    let advice = if same.is_some() {
        message!(": it is {}; expected it {}", in_namespace(found.namespace()), in_namespace(meant.namespace()))
    } else if meant.namespace() == found.namespace() && !found.prefix().is_empty() {
        Message::suggesting(&format!("{}:{local}", found.prefix()))
    } else {
        Message::suggesting(if meant.namespace() == found.namespace() { local } else { meant.qualified() })
    };
    let has_it = |&leaf: &PatternId| model.names_of(leaf).is_some_and(|class| class.contains(NameKind::of(meant)));
    Some(NearMiss { leaves: leaves.iter().copied().filter(has_it).collect(), advice })
}

pub(super) fn wrong_root(model: &Model, root: Name) -> Message {
    let roots = model.patterns.alternatives(model.start);
    match near_miss(model, root, roots) {
        Some(NearMiss { advice, .. }) => message!("unexpected root element {}{}", root, advice),
        None if roots.is_empty() => message!("unexpected root element {}; the schema allows no document", root),
        None => message!("unexpected root element {}; expected {}", root, any_of(model, roots)),
    }
}

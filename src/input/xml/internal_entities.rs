//! Expands the references between the entities that the DOCTYPE of a schema declares.

use std::sync::LazyLock;

use hashbrown::{HashMap, HashSet};
use regex::{Captures, Regex};

/// Entities that refer to each other can grow without bound.
const MOST_EXPANDED_BYTES: usize = 16 << 20;
const MOST_DEPTH: usize = 40;

/// A declaration, or a piece of markup in which none counts.
static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#"(?:"[^"]*"|'[^']*')"#;
    let external = format!(r"(?:SYSTEM|PUBLIC)(?:\s+{literal})+");
    let declaration = format!(r"<!ENTITY\s+(?<name>[^%\s]+)\s+(?:(?<value>{literal})|{external})");
    Regex::new(&format!(r"(?s)<!--.*?-->|<\?.*?\?>|<!\[CDATA\[.*?\]\]>|{declaration}")).expect("the pattern is valid")
});

/// Of two declarations of one name, the first counts.
fn declarations(text: &str) -> impl Iterator<Item = (&str, Captures<'_>)> {
    let named = DECLARATION.captures_iter(text).filter_map(|found| Some((found.name("name")?.as_str(), found)));
    let mut seen = HashSet::new();
    named.filter(move |&(name, _)| seen.insert(name))
}

/// The same document, in which no entity refers to another, and everything stays on its line. None if no entity did, or
/// if they go in a circle or grow too large.
pub(crate) fn with_flat_entities(text: &str) -> Option<String> {
    let literals = || declarations(text).filter_map(|(name, found)| Some((name, found.name("value")?.range())));
    let values: HashMap<&str, &str> = literals().map(|(name, at)| (name, &text[at.start + 1..at.end - 1])).collect();
    let (mut flat, mut copied, mut budget) = (String::new(), 0, MOST_EXPANDED_BYTES);
    for (name, at) in literals() {
        flat.push_str(&text[copied..=at.start]);
        expand(values[name], &values, 0, &mut budget, &mut flat)?;
        copied = at.end - 1;
    }
    flat.push_str(&text[copied..]);
    (flat != text).then_some(flat)
}

fn expand(value: &str, values: &HashMap<&str, &str>, depth: usize, budget: &mut usize, out: &mut String) -> Option<()> {
    *budget = budget.checked_sub(value.len() + 1)?;
    for (position, piece) in value.split('&').enumerate() {
        let reference = piece.split_once(';').and_then(|(name, rest)| Some((*values.get(name)?, rest)));
        let rest = match reference {
            _ if position == 0 => piece,
            Some(_) if depth == MOST_DEPTH => return None,
            Some((inner, rest)) => expand(inner, values, depth + 1, budget, out).map(|()| rest)?,
            None => {
                out.push('&');
                piece
            }
        };
        if depth == 0 {
            out.push_str(rest);
        } else {
            out.push_str(
                &rest.replace('"', "&#34;").replace('\'', "&#39;").replace("\r\n", "\n").replace('\n', "&#10;"),
            );
        }
    }
    Some(())
}

//! Finds where the values of a `g:key` are written. An existing element has no row, so only that can tell its key.

use super::Field;
use crate::error::Error;
use crate::generate::template::{ElementId, Template, Text};
use crate::model::Name;
use crate::model::wording::listed;

pub(super) fn fields(template: &Template<'_>, id: ElementId) -> Result<Vec<Field>, Error> {
    let Some(key) = &template[id].key else { return Ok(Vec::new()) };
    let written = written_once(template, id);
    let field = |part: &str| {
        let holds_it = |(_, text): &&(Field, &Text)| {
            let expression = text.written.trim().strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
            expression.is_some_and(|expression| plain(expression) == plain(part))
        };
        let found = written.iter().find(holds_it).or_else(|| written.iter().find(|(field, _)| is_at(field, part)));
        found.map(|(field, _)| field.clone()).ok_or_else(|| {
            let name = template[id].name;
            let part = part.trim();
            let paths = listed(written.iter().map(|(field, _)| path(field, Name::qualified)));
            let choices = if paths.is_empty() { paths } else { format!(", or name one of its values: {paths}") };
            let problem =
                format!("g:key has \"{part}\", which {name} does not write, so an existing {name} cannot show it");
            template.mistake(id, format!("{problem}; write it in an attribute or a child{choices}"))
        })
    };
    key_parts(key).into_iter().map(field).collect()
}

/// What the element writes at `path`, such as `@no` or `Account/IBAN`.
pub(in crate::generate) fn written_at<'t>(template: &'t Template<'_>, id: ElementId, path: &str) -> Option<&'t Text> {
    written_once(template, id).into_iter().find(|(field, _)| is_at(field, path)).map(|(_, text)| text)
}

/// The values in an element that lie in no further loop.
fn written_once<'t>(template: &'t Template<'_>, id: ElementId) -> Vec<(Field, &'t Text)> {
    let is_once = |inner: ElementId| {
        template.ancestors_or_self(inner).take_while(|&step| step != id).all(|step| template[step].repeat.is_none())
    };
    (template[id].span.clone().filter(|&inner| is_once(inner)))
        .flat_map(|inner| {
            template[inner].values().map(move |(name, text)| (Field::between(template, id, inner, name), text))
        })
        .collect()
}

fn is_at(field: &Field, wanted: &str) -> bool {
    [Name::qualified, |name: Name| name.local().as_str()].into_iter().any(|spell| path(field, spell) == wanted.trim())
}

/// Splits a list at the commas that lie outside brackets and quotes.
pub(crate) fn key_parts(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let mut quote = None;
    let separates = |letter: char| {
        match (quote, letter) {
            (None, '\'' | '"') => quote = Some(letter),
            (None, '(' | '[') => depth += 1,
            (None, ')' | ']') => depth -= 1,
            (None, ',') => return depth == 0,
            _ if quote == Some(letter) => quote = None,
            _ => {}
        }
        false
    };
    list.split(separates).collect()
}

/// An expression without what may differ between two spellings of it.
fn plain(expression: &str) -> String {
    let text: String = expression.split_whitespace().collect();
    let column = text.strip_prefix('$').and_then(|rest| rest.split_once('/')).map_or(&*text, |(_, column)| column);
    column.to_lowercase()
}

fn path(field: &Field, spell: fn(Name) -> &'static str) -> String {
    let attribute = field.attribute.map(|name| format!("@{}", spell(name)));
    let steps: Vec<String> = field.steps.iter().map(|&step| spell(step).to_owned()).chain(attribute).collect();
    if steps.is_empty() { ".".to_owned() } else { steps.join("/") }
}

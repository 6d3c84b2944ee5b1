//! Changes an XSLT 1.0 sheet in memory before libxslt compiles it.
//!
//! libxslt has no hook for the spelling of numbers, so each expression whose value becomes text is wrapped in a call of
//! a [`Helper`]. An expression that cannot be taken apart is left as it is, for libxslt to report.

use super::addition;
use super::expression::{name_at_end, outside_literals};
use super::grammar::NAMESPACE;
use super::log::{MESSAGE_END, MESSAGE_START};
use crate::libxml::{Helper, SheetElement};
use crate::xpath::is_name_char;

const EXSLT: &str = "http://exslt.org/";
const EXSLT_FUNCTIONS: &str = "http://exslt.org/functions";
/// The functions of XPath and XSLT that take all their arguments as text.
const TEXT_FUNCTIONS: &str = "concat contains id key normalize-space starts-with string string-length substring-after substring-before translate";
const EXPRESSION_ATTRIBUTES: [&str; 7] = ["select", "test", "match", "use", "value", "count", "from"];

/// Gives the namespace of a prefix.
type Resolve<'a> = &'a dyn Fn(&str) -> String;

pub(super) fn element(element: &mut SheetElement<'_>) {
    let namespace = element.namespace();
    let name = element.local_name();
    let is_instruction = namespace == NAMESPACE || namespace == EXSLT_FUNCTIONS;
    element.change_attributes(|element, attribute_namespace, attribute, value| {
        let resolve = &|prefix: &str| element.namespace_of(prefix);
        match (is_instruction, name.as_str(), attribute) {
            _ if attribute_namespace == NAMESPACE => None,
            // libxslt knows only these two spellings, and warns of any other, such as `1`.
            (true, "stylesheet" | "transform", "version") => {
                value.trim().parse().ok().map(|version: f64| if version == 1.0 { "1.0" } else { "1.1" }.to_owned())
            }
            (true, "value-of" | "copy-of", "select") | (true, "key", "use") => {
                Some(wrapped(Helper::Text, &expression(value, resolve)?))
            }
            (true, ..) if EXPRESSION_ATTRIBUTES.contains(&attribute) => expression(value, resolve),
            (true, "output" | "decimal-format", _) => None,
            _ => value_template(value, resolve),
        }
    });
    if namespace == NAMESPACE && name == "message" {
        element.enclose(MESSAGE_START, MESSAGE_END);
    }
}

/// Rewrites the argument of `dyn:evaluate()`.
pub(super) fn dynamic_expression(text: &str) -> String {
    expression(text, &|_| String::new()).unwrap_or_else(|| text.to_owned())
}

/// Rewrites an attribute value that has expressions in braces.
fn value_template(mut rest: &str, resolve: Resolve<'_>) -> Option<String> {
    let mut out = String::new();
    while let Some((before, after)) = rest.split_once('{') {
        out.extend([before, "{"]);
        if let Some(after) = after.strip_prefix('{') {
            out.push('{');
            rest = after;
        } else {
            let end = outside_literals(after).find(|&(_, character)| character == '}')?.0;
            out.push_str(&wrapped(Helper::Text, &expression(&after[..end], resolve)?));
            rest = &after[end..];
        }
    }
    Some(out + rest)
}

/// An open parenthesis.
struct Call<'a> {
    /// The name before it, which is empty or an operator if this is no call.
    name: &'a str,
    arguments_before: usize,
    /// Where the current argument starts in the output.
    start: usize,
}

/// Wraps the arguments of the calls in an expression or a pattern. It is none if the parentheses do not match.
fn expression(text: &str, resolve: Resolve<'_>) -> Option<String> {
    let text = &addition::as_calls(text).unwrap_or_else(|| text.to_owned());
    let mut out = String::new();
    let mut copied = 0;
    let mut open = Vec::new();
    for (at, character) in outside_literals(text).filter(|(_, character)| matches!(character, '(' | ',' | ')')) {
        out.push_str(&text[copied..at]);
        copied = at + 1;
        if character == '(' {
            let name = name_at_end(&text[..at]);
            if name == "sum" {
                out.truncate(out.trim_end().len() - name.len());
                out.extend([" ", Helper::Sum.name()]);
            }
            out.push('(');
            open.push(Call { name, arguments_before: 0, start: out.len() });
            continue;
        }
        let call = open.pop()?;
        let argument = out.split_off(call.start);
        match helper_for(&call, resolve) {
            Some(Helper::Expression) => out.push_str(&format!("{}(string({argument}))", Helper::Expression.name())),
            Some(helper) => out.push_str(&wrapped(helper, &argument)),
            None => out.push_str(&argument),
        }
        out.push(character);
        if character == ',' {
            open.push(Call { arguments_before: call.arguments_before + 1, start: out.len(), ..call });
        }
    }
    open.is_empty().then(|| out + &text[copied..])
}

fn helper_for(call: &Call<'_>, resolve: Resolve<'_>) -> Option<Helper> {
    let is_first = call.arguments_before == 0;
    let Some((prefix, local)) = call.name.split_once(':') else {
        return match call.name {
            "format-number" => is_first.then_some(Helper::Check),
            "substring" => is_first.then_some(Helper::Text),
            name => TEXT_FUNCTIONS.split(' ').any(|known| known == name).then_some(Helper::Text),
        };
    };
    match (resolve(prefix).strip_prefix(EXSLT)?, local) {
        ("dynamic", "evaluate") => Some(Helper::Expression),
        ("strings" | "crypto", _) | ("common", "node-set") | ("dates-and-times", "duration") => Some(Helper::Text),
        _ => None,
    }
}

fn wrapped(helper: Helper, expression: &str) -> String {
    let text = expression.trim();
    let is_path = (text == "."
        || !text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '.' | '-')))
        && text.chars().all(|character| is_name_char(character) || matches!(character, '/' | '@' | ':'));
    // A pattern takes nothing but literals in `key()` and `id()`.
    let is_literal = outside_literals(text).next().is_none();
    let is_needless = matches!(helper, Helper::Text) && (is_path || is_literal);
    if text.is_empty() || is_needless { expression.to_owned() } else { format!("{}({expression})", helper.name()) }
}

//! Turns the `+` and `-` of an XPath 1.0 expression into calls of a [`Helper`], since libxml2 has no hook for operators.

use crate::libxml::Helper;
use crate::xpath::is_name_char;

/// Each term nests one call deeper, and libxml2 limits the depth. A longer sum is left as it is.
const MOST_TERMS: usize = 50;

/// The sum that is being read inside one pair of brackets.
#[derive(Clone, Copy)]
struct Sum {
    /// Where it starts in the output.
    start: usize,
    operators: usize,
}

impl Sum {
    fn at_end_of(out: &str) -> Self {
        Self { start: out.len(), operators: 0 }
    }

    fn close_call(self, out: &mut String) {
        if self.operators > 0 {
            out.push(')');
        }
    }
}

/// `a - b * c + d` becomes `add(subtract(a, b * c), d)`. It is none if the expression cannot be taken apart.
pub(super) fn as_calls(mut rest: &str) -> Option<String> {
    let mut out = String::new();
    let mut outer = Vec::new();
    let mut sum = Sum::at_end_of("");
    // XPath tells an operator from a name or a sign by whether it follows an operand.
    let mut follows_operand = false;
    while let Some(first) = rest.chars().next() {
        let token;
        (token, rest) = rest.split_at(token_length(first, rest)?);
        match token {
            "+" | "-" if follows_operand => {
                sum.close_call(&mut out);
                let helper = if token == "+" { Helper::Add } else { Helper::Subtract };
                out.insert_str(sum.start, &format!(" {}(", helper.name()));
                out.push(',');
                sum.operators = Some(sum.operators + 1).filter(|&operators| operators < MOST_TERMS)?;
            }
            "(" | "[" => {
                out.push_str(token);
                outer.push(std::mem::replace(&mut sum, Sum::at_end_of(&out)));
            }
            ")" | "]" => {
                std::mem::replace(&mut sum, outer.pop()?).close_call(&mut out);
                out.push_str(token);
            }
            "," | "=" | "!" | "<" | ">" | "and" | "or" if follows_operand || !first.is_alphabetic() => {
                sum.close_call(&mut out);
                out.push_str(token);
                sum = Sum::at_end_of(&out);
            }
            _ => out.push_str(token),
        }
        follows_operand = match token {
            _ if first.is_whitespace() => follows_operand,
            "*" | "and" | "or" | "div" | "mod" => !follows_operand,
            _ if is_name_start(first) && follows_operand => return None,
            _ if is_name_start(first) => !token.ends_with(':'),
            _ => matches!(first, ')' | ']' | '"' | '\'' | '.' | '0'..='9'),
        };
    }
    sum.close_call(&mut out);
    outer.is_empty().then_some(out)
}

fn is_name_start(character: char) -> bool {
    is_name_char(character) && !matches!(character, '-' | '.' | ':' | '0'..='9')
}

/// `first` is the first character of `text`.
fn token_length(first: char, text: &str) -> Option<usize> {
    let run = |belongs: fn(char) -> bool| text.find(|character| !belongs(character)).unwrap_or(text.len());
    Some(match first {
        '"' | '\'' => text[1..].find(first)? + 2,
        '.' | '0'..='9' => run(|character| matches!(character, '.' | '0'..='9')),
        _ if is_name_start(first) => run(|character| is_name_char(character) || character == ':'),
        _ => first.len_utf8(),
    })
}

//! Lists the names in an expression that could be columns. This is needed before any table is read, when the expression
//! cannot be compiled yet.

/// Leaves out literals, variables, functions and operators.
pub(crate) fn column_names(expression: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut rest = expression.trim_start();
    let mut follows_operand = false;
    let is_in_word =
        |character: char| character.is_alphanumeric() || !character.is_ascii() || "_-.".contains(character);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let (next, is_operand) = match first {
            '"' | '\'' => (after.split_once(first).map_or("", |(_, next)| next), true),
            '$' => (after.trim_start_matches(is_in_word), true),
            '0'..='9' | '.' => {
                (after.trim_start_matches(|digit: char| digit.is_ascii_digit() || ".eE".contains(digit)), true)
            }
            _ if first.is_alphabetic() || first == '_' => {
                let next = after.trim_start_matches(is_in_word);
                // After an operand comes an operator, and before a variable a word such as `for`.
                let is_name = !follows_operand && !next.trim_start().starts_with(['(', '$', ':']);
                if is_name {
                    names.push(rest[..rest.len() - next.len()].to_owned());
                }
                (next, is_name)
            }
            _ => (after, matches!(first, ')' | ']')),
        };
        (rest, follows_operand) = (next.trim_start(), is_operand);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_be_a_column_is_a_name() {
        for (expression, names) in [
            ("position() * 2", ""),
            ("id div 3 + 1e3-div", "id div"),
            ("if (kind = 'a b') then xs:date(due-on) else \"it's\"", "kind due-on"),
            ("for $l in $lines[_2026 > .5] return $l/Größe", "_2026 Größe"),
        ] {
            assert_eq!(column_names(expression).join(" "), names);
        }
    }
}

//! Turns each `:name` of a query into the `$1` that PostgreSQL binds. Values never enter the SQL.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{Format, IsNull, ToSql, Type, to_sql_checked};

/// A value that the server reads as the type that its place in the query calls for.
#[derive(Debug)]
pub(super) struct AsText<'a>(pub &'a str);

impl ToSql for AsText<'_> {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    fn encode_format(&self, _: &Type) -> Format {
        Format::Text
    }

    to_sql_checked!();
}

pub(super) struct Numbered<'a> {
    /// The query with numbered parameters and no trailing semicolon, so that it can be used as a subquery.
    pub sql: String,
    /// The names of the parameters, in the order of their numbers.
    pub names: Vec<&'a str>,
}

impl<'a> Numbered<'a> {
    pub(super) fn of(query: &'a str) -> Self {
        let mut sql = String::new();
        let mut names = Vec::new();
        let mut rest = query;
        // The length of `sql` without the semicolons, comments and white space at its end.
        let mut end = 0;
        let mut brackets = 0usize;
        while !rest.is_empty() {
            let (token, behind) = rest.split_at(token_length(rest));
            let is_slice = brackets > 0 && sql.ends_with(|last| is_word(last) || last == ')');
            match token.strip_prefix(':').filter(|name| name.starts_with(is_word) && !is_slice) {
                Some(name) => {
                    let known = names.iter().position(|&known| known == name).unwrap_or(names.len());
                    if known == names.len() {
                        names.push(name);
                    }
                    sql.push_str(&format!(" ${}", known + 1));
                }
                None => sql.push_str(token),
            }
            brackets = (brackets + usize::from(token == "[")).saturating_sub(usize::from(token == "]"));
            if !(token == ";" || token.trim().is_empty() || token.starts_with("--") || token.starts_with("/*")) {
                end = sql.len();
            }
            rest = behind;
        }
        sql.truncate(end);
        Self { sql, names }
    }
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the first token: a string, a quoted name, a comment, a word, a `:name`, `::`, or one character.
fn token_length(sql: &str) -> usize {
    let through = |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    let word_end = |from: usize| sql[from..].find(|next| !is_word(next)).map_or(sql.len(), |at| from + at);
    match sql.as_bytes() {
        [b'\'', ..] => through(1, "'"),
        [b'"', ..] => through(1, "\""),
        [b'e' | b'E', b'\'', ..] => escaped_string_length(sql.as_bytes()),
        [b'-', b'-', ..] => through(2, "\n"),
        [b'/', b'*', ..] => comment_length(sql.as_bytes()),
        [b':', b':', ..] => 2,
        [b':', next, ..] if !next.is_ascii_digit() => word_end(1),
        [b'$', ..] if sql[word_end(1)..].starts_with('$') => through(word_end(1) + 1, &sql[..=word_end(1)]),
        _ if sql.starts_with(is_word) => sql.find(|next| !is_word(next) && next != '$').unwrap_or(sql.len()),
        _ => sql.ceil_char_boundary(1),
    }
}

fn escaped_string_length(sql: &[u8]) -> usize {
    let mut at = 2;
    loop {
        at += match sql[at..] {
            [] => return at,
            [b'\\', _, ..] | [b'\'', b'\'', ..] => 2,
            [b'\'', ..] => return at + 1,
            _ => 1,
        };
    }
}

/// The length of a block comment. In PostgreSQL these can be nested.
fn comment_length(sql: &[u8]) -> usize {
    let mut at = 2;
    let mut depth = 1;
    while depth > 0 && at < sql.len() {
        (at, depth) = match sql[at..] {
            [b'/', b'*', ..] => (at + 2, depth + 1),
            [b'*', b'/', ..] => (at + 2, depth - 1),
            _ => (at + 1, depth),
        };
    }
    at
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_gets_one_number() {
        let Numbered { sql, names } = Numbered::of("select :a::date, x=:größe, array[:a] limit:n; -- done");
        assert_eq!((&*sql, &*names), ("select  $1::date, x= $2, array[ $1] limit $3", &["a", "größe", "n"][..]));
    }

    #[test]
    fn strings_comments_casts_and_slices_hold_no_names() {
        for query in [
            r#"select 'it''s :a', E'\' :a '' \' :a', ":a", x::text, y[1:n], y[n:2], $$ :a ' $$, $q$ $$ :a $q$, a$b$"#,
            "select -- :a '\n /* :a /* :b */ :c */ 1",
            "select 'never closed :a",
            "select E'\\",
        ] {
            let Numbered { sql, names } = Numbered::of(query);
            assert_eq!((&*sql, names.len()), (query, 0));
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]
        #[test]
        fn any_text_is_cut_into_tokens(query in r#"[aeé1$:'"\\/*;\[\] \n-]{0,12}"#) {
            let Numbered { sql, names } = Numbered::of(&query);
            assert!(!names.is_empty() || query.starts_with(&sql));
        }
    }
}

//! Turns each `:name` of a query into the `?` that ODBC binds. Values never enter the SQL.

use crate::connect::database::{Dialect, Failure, values};
use crate::model::Decimal;

const OPERATORS: [char; 5] = ['+', '-', '*', '/', '%'];
/// All three databases have decimals of this many digits.
const MOST_DIGITS: u32 = 38;

pub(super) struct Positional<'a> {
    /// Without a semicolon at its end, which Oracle refuses.
    pub sql: String,
    /// The name of each `?`, in order.
    pub names: Vec<&'a str>,
}

impl<'a> Positional<'a> {
    /// Fails unless the query is one `SELECT`. Not every database has transactions that refuse all writing.
    pub(super) fn of(query: &'a str, dialect: Dialect, params: &[(String, String)]) -> Result<Self, Failure> {
        let refuse = |message: &str| Err(Failure::new(message.to_owned()));
        let mut sql = String::new();
        let mut names = Vec::new();
        let mut first = None;
        let mut has_ended = false;
        let mut rest = query;
        while !rest.is_empty() {
            let (token, behind) = rest.split_at(token_length(rest, dialect));
            rest = behind;
            let is_space = token.trim().is_empty() || token.starts_with("/*") || is_line_comment(token, dialect);
            if !is_space && token != "(" {
                first.get_or_insert(token);
            }
            match token.strip_prefix(':').filter(|name| name.starts_with(is_word)) {
                _ if token == ";" => has_ended = true,
                _ if has_ended && is_space => {}
                _ if has_ended => return refuse("the query has several statements; expected one"),
                _ if token == "?" => return refuse("write each parameter of the query as :name"),
                _ if token.eq_ignore_ascii_case("into") => {
                    return refuse("the query has INTO; expected one that only reads");
                }
                Some(name) => {
                    names.push(name);
                    let is_operand = sql.trim_end().ends_with(OPERATORS) || rest.trim_start().starts_with(OPERATORS);
                    match values::param(name, params).ok().filter(|_| is_operand).and_then(decimal_type) {
                        Some(exact) => sql.push_str(&format!(" cast(? as {exact})")),
                        None => sql.push_str(" ?"),
                    }
                }
                None => sql.push_str(token),
            }
        }
        match first.map(str::to_lowercase).as_deref() {
            Some("select" | "with") => Ok(Self { sql, names }),
            _ => refuse("the query does not start with SELECT or WITH; expected one that only reads"),
        }
    }
}

/// The type that holds a plain number exactly. Parameters are bound as text, which MySQL would turn into a double
/// beside an operator.
fn decimal_type(value: &str) -> Option<String> {
    let number = Decimal::parse(value).filter(|_| !value.contains(['e', 'E']))?;
    let digits = number.whole_digits().max(1).saturating_add(number.places());
    (digits <= MOST_DIGITS).then(|| format!("decimal({digits},{})", number.places()))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_line_comment(sql: &str, dialect: Dialect) -> bool {
    match sql.strip_prefix("--") {
        // In MySQL, `1--1` is a subtraction.
        Some(rest) => dialect != Dialect::MySql || !rest.starts_with(|next: char| !next.is_whitespace()),
        None => dialect == Dialect::MySql && sql.starts_with('#'),
    }
}

/// The length of the first token: a string, a quoted name, a comment, a word, a `:name`, `::`, or one character.
fn token_length(sql: &str, dialect: Dialect) -> usize {
    let through = |from: usize, end: &str| sql[from..].find(end).map_or(sql.len(), |at| from + at + end.len());
    let word_end = |from: usize| sql[from..].find(|next| !is_word(next)).map_or(sql.len(), |at| from + at);
    let oracle_string = |from: usize| {
        let Some(open) = sql[from..].chars().next() else { return from };
        let close = "([{<".find(open).map_or(open, |at| char::from(b")]}>"[at]));
        through(from + open.len_utf8(), &format!("{close}'"))
    };
    match (sql.as_bytes(), dialect) {
        _ if is_line_comment(sql, dialect) => through(1, "\n"),
        (&[quote @ (b'\'' | b'"'), ..], Dialect::MySql) => quoted_length(sql, quote, true),
        (&[quote @ (b'\'' | b'"'), ..], _) | (&[quote @ b'`', ..], Dialect::MySql) => quoted_length(sql, quote, false),
        ([b'[', ..], Dialect::SqlServer) => quoted_length(sql, b']', false),
        ([b'q' | b'Q', b'\'', ..], Dialect::Oracle) => oracle_string(2),
        ([b'n' | b'N', b'q' | b'Q', b'\'', ..], Dialect::Oracle) => oracle_string(3),
        ([b'/', b'*', ..], _) => through(2, "*/"),
        ([b':', b':', ..], _) => 2,
        ([b':', next, ..], _) if !next.is_ascii_digit() => word_end(1),
        _ if sql.starts_with(is_word) => word_end(0),
        _ => sql.ceil_char_boundary(1),
    }
}

/// Inside the quotes, `close` is written twice.
fn quoted_length(sql: &str, close: u8, has_backslashes: bool) -> usize {
    let mut at = 1;
    loop {
        at += match sql.as_bytes()[at..] {
            [] => return at,
            [b'\\', _, ..] if has_backslashes => 2,
            [first, second, ..] if first == close && second == close => 2,
            [first, ..] if first == close => return at + 1,
            _ => 1,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_outside_strings_and_comments_are_bound() {
        let cases = [
            (Dialect::MySql, r#"'\' :x', ":x", `:x``?`, @v:=1--1 # :x ;"#),
            (Dialect::SqlServer, r"'\', N'it''s :x', [a]]:x;], geography::Point(1, 2, 0) --:x"),
            (Dialect::Oracle, r#"'\', q'[it's :x]', nq'é:x'é', ":x" /* :x */"#),
        ];
        for (dialect, quoted) in cases {
            let query = format!("(select :a, {quoted}\n, :größe, :a); -- end");
            let Positional { sql, names } = Positional::of(&query, dialect, &[]).unwrap();
            assert_eq!((sql, names), (format!("(select  ?, {quoted}\n,  ?,  ?)"), vec!["a", "größe", "a"]));
        }
    }

    #[test]
    fn a_number_beside_an_operator_is_cast_to_a_decimal() {
        let params =
            [("rate", "0.125"), ("code", "007"), ("name", "x")].map(|(name, value)| (name.into(), value.into()));
        let query = "select amt * :rate, :name + a from t where code = :code";
        let expected = "select amt *  cast(? as decimal(4,3)),  ? + a from t where code =  ?";
        assert_eq!(Positional::of(query, Dialect::MySql, &params).unwrap().sql, expected);
        assert!(Positional::of("select 1 into outfile 'x'", Dialect::MySql, &[]).is_err());
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]
        #[test]
        fn any_text_is_cut_into_tokens(text in r#"[qné1#`:'"\\/*\[\] \n-]{0,12}"#) {
            for dialect in [Dialect::MySql, Dialect::SqlServer, Dialect::Oracle] {
                let query = format!("select {text}");
                let Positional { sql, names } = Positional::of(&query, dialect, &[]).unwrap();
                assert!(!names.is_empty() || sql == query);
            }
        }
    }
}

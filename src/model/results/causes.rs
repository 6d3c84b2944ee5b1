//! Groups findings by cause: the same severity, rule and field, and a message of the same kind but for its numbers.

use std::cmp::{Reverse, min_by_key};

use hashbrown::HashMap;
use sha2::{Digest, Sha256};

use crate::model::finding::Finding;
use crate::model::findings::Findings;
use crate::model::mask::MASK;

/// Stands for what differs between the findings of one cause.
const VARIES: &str = "…";

pub(crate) struct Cause {
    /// The message, with `…` wherever its findings differ.
    pub title: String,
    /// Indexes into the findings, in order.
    pub members: Vec<usize>,
    pub first: Finding,
    /// Whether all its findings have the same message.
    is_uniform: bool,
}

/// The causes of the findings. Errors come before warnings, and common causes before rare ones.
pub(crate) fn of(findings: &Findings) -> Vec<Cause> {
    let mut causes = Vec::new();
    let mut index_of = HashMap::new();
    for (index, (finding, heading)) in findings.iter().zip(findings.headings()).enumerate() {
        let words = finding.typed_message().kind();
        let words = words.trim();
        let key = (heading.severity, heading.rule, heading.field, key_of(words));
        let found = *index_of.entry(key).or_insert_with(|| {
            causes.push(Cause {
                title: words.to_owned(),
                members: Vec::new(),
                first: finding.clone(),
                is_uniform: true,
            });
            causes.len() - 1
        });
        let cause = &mut causes[found];
        cause.is_uniform &= finding.message == cause.first.message;
        if cause.title != words {
            cause.title = tokens(&cause.title).zip(tokens(words)).map(|(one, other)| shared(one, other)).collect();
        }
        cause.members.push(index);
    }
    for cause in &mut causes {
        cause.title = if cause.is_uniform { cause.first.message.clone() } else { cause.title.replace(MASK, VARIES) };
    }
    causes.sort_by_key(|cause| (cause.first.severity, Reverse(cause.members.len())));
    causes
}

/// What a title keeps of the tokens at one position of two messages. Unless they are numbers, they differ at most in
/// spaces.
fn shared<'a>(one: &'a str, other: &'a str) -> &'a str {
    if one != other && one.starts_with(is_number_part) { VARIES } else { min_by_key(one, other, |token| token.len()) }
}

fn is_number_part(character: char) -> bool {
    character.is_ascii_digit() || !character.is_ascii() && VARIES.starts_with(character)
}

/// Splits a text into runs of digits and the text between them.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_number = is_number_part(rest.chars().next()?);
        let token;
        (token, rest) = rest.split_at(rest.find(|next| is_number_part(next) != is_number).unwrap_or(rest.len()));
        Some(token)
    })
}

/// What the messages of one cause have in common.
pub(crate) fn cause_key(finding: &Finding) -> String {
    key_of(&finding.typed_message().kind())
}

/// Spaces do not count, since those around a value stay in the message of a rule's author.
fn key_of(words: &str) -> String {
    let mut key = shape(words).into_bytes();
    key.retain(|&byte| byte != b' ');
    String::from_utf8(key).expect("a space is a whole character")
}

/// Replaces each number with 0, since a number in a message is often a line or a length that varies within one cause.
fn shape(words: &str) -> String {
    let mut shape = String::with_capacity(words.len());
    shape.extend(tokens(words).map(|token| if token.starts_with(is_number_part) { "0" } else { token }));
    shape
}

/// Makes ids by which a CI system recognises findings in the next run, even when lines and records have moved.
#[derive(Default)]
pub(crate) struct Fingerprints(HashMap<[u8; 32], u64>);

impl Fingerprints {
    /// The fingerprint of the next finding. Identical findings are numbered, so every fingerprint is unique.
    pub(crate) fn next(&mut self, file: &str, finding: &Finding) -> String {
        let steps = finding.path.iter().flat_map(|path| path.split('/')).filter_map(|step| step.split('[').next());
        let words = shape(&finding.typed_message().fingerprint_kind());
        let parts = [&finding.record, &finding.value].map(|part| part.as_deref().unwrap_or_default());
        let mut hash = Sha256::new();
        for part in [file, &finding.rule, &words].into_iter().chain(parts).chain(steps) {
            hash.update(part);
            hash.update([0]);
        }
        let earlier = self.0.entry(hash.clone().finalize().into()).and_modify(|count| *count += 1).or_default();
        short_digest(hash.chain_update(earlier.to_le_bytes()))
    }
}

/// The first half of a hash, in hexadecimal.
pub(crate) fn short_digest(hash: Sha256) -> String {
    format!("{:032x}", hash.finalize()[..16].iter().fold(0, |number, &byte| number << 8 | u128::from(byte)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::message::{Message, message};

    #[test]
    fn a_title_keeps_what_its_findings_share() {
        let code = |code| {
            message!("code is {}; allowed: A, B{}", Message::value(code), Message::did_you_mean(code, ["A", "B"]))
        };
        let zip =
            |zip: &str| message!("zip is {}, which has {} characters; expected 5", Message::value(zip), zip.len());
        let day = message!("day is {}", Message::value("never"));
        let messages = [code("a"), zip("1234"), zip("123456"), zip("123"), code("x"), day];
        let findings = messages.map(|message| Finding::new("rule", message));
        let causes: Vec<_> =
            of(&findings.into_iter().collect()).into_iter().map(|cause| (cause.title, cause.members)).collect();
        let expected = [
            ("zip is \"…\", which has … characters; expected 5", vec![1, 2, 3]),
            ("code is \"…\"; allowed: A, B", vec![0, 4]),
            ("day is \"never\"", vec![5]),
        ];
        assert_eq!(causes, expected.map(|(title, members)| (title.to_owned(), members)));
    }
}

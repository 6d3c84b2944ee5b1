//! `hash` of XPath 4.0, and `uuid`. Each gives the same for the same bytes, in every run and every version.

use std::borrow::Cow;
use std::sync::Arc;

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha384, Sha512};
use uuid::Uuid;

use super::ResultKind::NoNumber;
use super::{Call, Function, single};
use crate::model::is_blank;
use crate::xpath::error::Outcome;
use crate::xpath::value::{Text, Type, trim};
use crate::xpath::{EvalError, Item};

pub(super) const FUNCTIONS: &[Function] =
    &[Function::one("hash", 1, 2, NoNumber, hash), Function::one("uuid", 1, 2, NoNumber, uuid)];

type Algorithm = fn(&[u8]) -> Vec<u8>;

/// The first is the standard's default.
const ALGORITHMS: [(&str, Algorithm); 7] = [
    ("MD5", |bytes| Md5::digest(bytes).to_vec()),
    ("SHA-1", |bytes| Sha1::digest(bytes).to_vec()),
    ("SHA-256", |bytes| Sha256::digest(bytes).to_vec()),
    ("SHA-384", |bytes| Sha384::digest(bytes).to_vec()),
    ("SHA-512", |bytes| Sha512::digest(bytes).to_vec()),
    ("BLAKE3", |bytes| blake3::hash(bytes).as_bytes().to_vec()),
    ("CRC-32", |bytes| crc32fast::hash(bytes).to_be_bytes().to_vec()),
];

pub(in crate::xpath) fn algorithm_named(name: &str) -> Outcome<Algorithm> {
    let found = ALGORITHMS.iter().find(|(known, _)| known.eq_ignore_ascii_case(trim(name)));
    found.map(|&(_, algorithm)| algorithm).ok_or_else(|| {
        let known = ALGORITHMS.map(|(known, _)| known).join(", ");
        EvalError::value_is("FOHA0001", name, format!("no algorithm of hash(); there are: {known}"))
    })
}

fn hash<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let algorithm = match call.optional_text(1)? {
        Some(name) => algorithm_named(&name).map_err(|error| error.at(name.origin))?,
        // A blank cell must not pick the weakest algorithm.
        None if call.has(1) && call.semantics.is_gate() => algorithm_named("")?,
        None => ALGORITHMS[0].1,
    };
    let digest = match call.optional(0)? {
        None => return Ok(None),
        Some(Item::Binary(bytes, _)) => algorithm(bytes),
        Some(item) => algorithm(call.as_text(item)?.as_bytes()),
    };
    single(Item::Binary(Arc::new(digest), Type::HexBinary))
}

/// A name-based UUID, version 5 of RFC 9562. A blank has none, since all blanks would share it.
fn uuid<'a>(call: &Call<'_, 'a>) -> Outcome<Option<Item<'a>>> {
    let namespace = if call.has(1) { namespace(&call.required_text(1)?)? } else { Uuid::NAMESPACE_URL };
    let text = call.text(0)?;
    if is_blank(&text) {
        return Ok(None);
    }
    single(text.edited(|name| {
        let digest = Sha1::new().chain_update(namespace.as_bytes()).chain_update(name).finalize();
        let bytes = *digest.first_chunk().expect("SHA-1 has 20 bytes");
        Cow::Owned(uuid::Builder::from_sha1_bytes(bytes).into_uuid().to_string())
    }))
}

fn namespace(text: &Text<'_>) -> Outcome<Uuid> {
    Uuid::try_parse(trim(text)).map_err(|_| {
        EvalError::value_is("FORG0001", text, "no UUID, so it cannot be the namespace of uuid()").at(text.origin)
    })
}

//! The spellings of `xs:hexBinary` and `xs:base64Binary`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::{Type, is_space};

pub(super) fn encode(bytes: &[u8], kind: Type) -> String {
    match kind {
        Type::HexBinary => bytes.iter().map(|byte| format!("{byte:02X}")).collect(),
        _ => STANDARD.encode(bytes),
    }
}

pub(super) fn decode(text: &str, kind: Type) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let byte = |pair: &[u8]| Some((digit(pair.first()?)? * 16 + digit(pair.get(1)?)?) as u8);
    match kind {
        Type::HexBinary => text.as_bytes().chunks(2).map(byte).collect(),
        _ => STANDARD.decode(text.replace(is_space, "")).ok(),
    }
}

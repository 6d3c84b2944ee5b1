//! Splits AMQP 1.0 values apart and joins them, without decoding them.
//!
//! A value that is passed on keeps its bytes. That includes strings that are not UTF-8, which RabbitMQ makes of the
//! binary ids and headers of its AMQP 0-9-1 clients, and which a decoder refuses.

use std::borrow::Cow;

const DESCRIBED: u8 = 0x00;
const NULL: u8 = 0x40;
const TRUE: u8 = 0x41;
const EMPTY_LIST: u8 = 0x45;
const SMALL_ULONG: u8 = 0x53;
const BOOLEAN: u8 = 0x56;
const UUID: u8 = 0x98;
// These have a size of one byte. With `WIDE` added, they have one of four.
const BINARY: u8 = 0xa0;
const STRING: u8 = 0xa1;
const SYMBOL: u8 = 0xa3;
const LIST: u8 = 0xc0;
const MAP: u8 = 0xc1;
const WIDE: u8 = 0x10;

/// One whole value, with its format code.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Encoded<'a>(Cow<'a, [u8]>);

pub(super) type Entries<'a> = Vec<(Encoded<'a>, Encoded<'a>)>;

impl<'a> Encoded<'a> {
    pub(super) const NULL: Self = Self(Cow::Borrowed(&[NULL]));
    pub(super) const TRUE: Self = Self(Cow::Borrowed(&[TRUE]));

    /// Takes the first value off `bytes`. Returns `None` if they do not start with a whole one.
    pub(super) fn take(bytes: &mut &'a [u8]) -> Option<Self> {
        let (mut end, mut missing) = (0usize, 1usize);
        while missing > 0 {
            let (&code, rest) = bytes.get(end..)?.split_first()?;
            // The high half of a format code tells the width, even of a type that is unknown here.
            let width = match code >> 4 {
                _ if code == DESCRIBED => 0,
                0x4 => 0,
                fixed @ 0x5..=0x9 => 1 << (fixed - 5),
                0xa.. => size_width(code) + usize::try_from(big_endian(rest.get(..size_width(code))?)).ok()?,
                _ => return None,
            };
            end = end.checked_add(1)?.checked_add(width)?;
            missing = if code == DESCRIBED { missing + 1 } else { missing - 1 };
        }
        let value;
        (value, *bytes) = bytes.split_at_checked(end)?;
        Some(Self(value.into()))
    }

    /// Takes a descriptor and the value that it describes off `bytes`.
    pub(super) fn take_described(bytes: &mut &'a [u8]) -> Option<(Self, Self)> {
        *bytes = bytes.strip_prefix(&[DESCRIBED])?;
        Self::take(bytes).zip(Self::take(bytes))
    }

    pub(super) fn string(text: &str) -> Self {
        Self::sized(STRING, &[text.as_bytes()])
    }

    pub(super) fn symbol(text: &str) -> Self {
        Self::sized(SYMBOL, &[text.as_bytes()])
    }

    pub(super) fn binary(bytes: &[u8]) -> Self {
        Self::sized(BINARY, &[bytes])
    }

    pub(super) fn list(items: &[Encoded<'_>]) -> Self {
        let count = items.iter().rposition(|item| !item.is_null()).map_or(0, |last| last + 1);
        Self::compound(LIST, items[..count].iter().map(Encoded::bytes).collect())
    }

    pub(super) fn map(entries: &Entries<'_>) -> Self {
        Self::compound(MAP, entries.iter().flat_map(|(key, value)| [key.bytes(), value.bytes()]).collect())
    }

    fn compound(code: u8, items: Vec<&[u8]>) -> Self {
        Self::sized(code, &[&(items.len() as u32).to_be_bytes(), &items.concat()])
    }

    fn sized(code: u8, parts: &[&[u8]]) -> Self {
        let size: usize = parts.iter().map(|part| part.len()).sum();
        let mut bytes = match u8::try_from(size) {
            Ok(size) if code < LIST => vec![code, size],
            _ => [&[code + WIDE][..], &(size as u32).to_be_bytes()].concat(),
        };
        for part in parts {
            bytes.extend_from_slice(part);
        }
        Self(bytes.into())
    }

    pub(super) fn write_described(&self, descriptor: u8, out: &mut Vec<u8>) {
        out.extend([DESCRIBED, SMALL_ULONG, descriptor]);
        out.extend_from_slice(&self.0);
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub(super) fn is_null(&self) -> bool {
        self.0[0] == NULL
    }

    /// A number that is never negative, in whichever type of integer: RabbitMQ counts in signed ones.
    pub(super) fn as_count(&self) -> Option<u64> {
        match *self.0 {
            [0x51 | 0x54 | 0x55 | 0x61 | 0x71 | 0x81, ref bytes @ ..] => Some(big_endian(bytes)),
            _ => self.as_unsigned(),
        }
    }

    pub(super) fn is_true(&self) -> bool {
        matches!(*self.0, [TRUE] | [BOOLEAN, 1])
    }

    /// A ubyte, a ushort, a uint or a ulong.
    pub(super) fn as_unsigned(&self) -> Option<u64> {
        matches!(self.0[0], 0x43 | 0x44 | 0x50 | 0x52 | 0x53 | 0x60 | 0x70 | 0x80).then(|| big_endian(&self.0[1..]))
    }

    /// A string or a symbol, which need not be UTF-8.
    pub(super) fn as_text(&self) -> Option<&[u8]> {
        self.content(STRING).or_else(|| self.content(SYMBOL))
    }

    /// A binary or a UUID.
    pub(super) fn as_binary(&self) -> Option<&[u8]> {
        self.0.strip_prefix(&[UUID]).or_else(|| self.content(BINARY))
    }

    pub(super) fn into_list(self) -> Option<Vec<Self>> {
        if self.0[0] == EMPTY_LIST { Some(Vec::new()) } else { self.items(LIST) }
    }

    pub(super) fn into_map(self) -> Option<Entries<'a>> {
        let mut items = if self.is_null() { Vec::new() } else { self.items(MAP)? }.into_iter();
        Some(std::iter::from_fn(|| items.next().zip(items.next())).collect())
    }

    /// What follows the size, if the value is of this type.
    fn content(&self, code: u8) -> Option<&[u8]> {
        (self.0[0] & !WIDE == code).then(|| &self.0[1 + size_width(self.0[0])..])
    }

    fn items(&self, code: u8) -> Option<Vec<Self>> {
        let (mut rest, mut items) = (self.content(code)?.get(size_width(self.0[0])..)?, Vec::new());
        while !rest.is_empty() {
            items.push(Self(Encoded::take(&mut rest)?.0.into_owned().into()));
        }
        Some(items)
    }
}

/// What `bytes` hold of the content of the binary that they start with. The rest may be in later frames.
pub(super) fn binary_content(bytes: &[u8]) -> Option<&[u8]> {
    let (&code, rest) = bytes.split_first().filter(|(code, _)| *code & !WIDE == BINARY)?;
    rest.get(size_width(code)..)
}

fn size_width(code: u8) -> usize {
    if code & WIDE == 0 { 1 } else { 4 }
}

fn big_endian(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

//! Says which characters of an encoding other XML parsers read back as they were meant.
//!
//! `encoding_rs` has the tables of browsers, which add vendors' characters to most encodings. libxml2 and Java have
//! the standards' tables. The exceptions here are measured against both, over every character, by the tests.

use encoding_rs::EUC_JP;

use super::{Charset, Subset};

impl Charset {
    /// Whether both libxml2 and Java know the name of the encoding.
    pub(crate) fn is_portable(self) -> bool {
        !matches!(self.name(), "ISO-8859-10" | "ISO-8859-14" | "macintosh" | "x-mac-cyrillic" | "x-user-defined")
    }

    /// Whether XML can hold the character as it is, and not as a reference.
    pub(crate) fn can_encode(self, character: char) -> bool {
        if self.is_unicode() {
            return true;
        } else if character.is_ascii() {
            // libxml2 reads these two bytes as a yen sign and an overline.
            return !(matches!(character, '\\' | '~') && self.encoding == encoding_rs::SHIFT_JIS);
        } else if matches!(character, '\u{80}'..='\u{9F}' | '\u{E000}'..='\u{F8FF}') {
            // Browsers fill the holes of a table with control and private characters.
            return false;
        }
        let Some(code) = self.code_of(character) else { return false };
        let is_in_euc_grid = code.to_be_bytes()[2..].iter().all(|&byte| byte >= 0xA1);
        let is_disputed = match self.encoding.name() {
            "KOI8-U" => matches!(code, 0xAE | 0xBE),
            "macintosh" => character == '∆',
            "windows-874" if self.subset.is_some() => code <= 0xA0,
            // libxml2 joins a combining mark with the letter before it.
            "windows-1255" => matches!(character, '\u{5B0}'..='\u{5BD}' | '\u{5BF}' | '\u{5C1}' | '\u{5C2}'),
            "windows-1258" => matches!(character, '\u{300}'..='\u{36F}'),
            "Shift_JIS" | "EUC-JP" | "ISO-2022-JP" => is_outside_jis(character),
            "EUC-KR" => !is_in_euc_grid,
            "Big5" => {
                matches!(code, 0xA145 | 0xA14E | 0xA15A | 0xA1C2 | 0xA1C3 | 0xA1C5 | 0xA1E3 | 0xA1F2 | 0xA1F3)
                    || matches!(code, 0xA1FE..=0xA242 | 0xA244 | 0xA246 | 0xA247 | 0xA3C0..=0xA3FE)
                    || matches!(code, ..0xA140 | 0xC6A1..=0xC8FE | 0xF9D6..)
            }
            "GBK" if self.subset == Some(Subset::Gb2312) => {
                !is_in_euc_grid
                    || matches!(code, 0xA1A4 | 0xA1AA | 0xA2A1..=0xA2B0 | 0xA6D9..=0xA6FE | 0xA8BB..=0xA8C4 | 0xF800..)
            }
            "GBK" => {
                matches!(code, 0x80 | 0xA892 | 0xA8BC | 0xA8BF | 0xA989..=0xA995 | 0xFE50..)
                    || differs_by_edition(character)
            }
            "gb18030" => differs_by_edition(character),
            _ => false,
        };
        !is_disputed
    }
}

/// The additions of NEC and IBM to JIS X 0208, and the signs that Microsoft maps to other characters than JIS does.
fn is_outside_jis(character: char) -> bool {
    let code = Charset::whole(EUC_JP).code_of(character).unwrap_or_default();
    matches!(code, 0xA1BD | 0xA1C1 | 0xA1C2 | 0xA1DD | 0xA1F1 | 0xA1F2 | 0xA2CC | 0xADA1..=0xADFE | 0xF9A1..)
}

/// The characters whose codes differ among the editions of GB 18030, or among its implementations.
fn differs_by_edition(character: char) -> bool {
    matches!(character, '\u{1E3F}' | '\u{9FB4}'..='\u{9FBB}' | '\u{FE10}'..='\u{FE19}')
        || matches!(character, '\u{20087}' | '\u{20089}' | '\u{200CC}' | '\u{215D7}' | '\u{2298F}' | '\u{241FE}')
}

//! The records that the `Workbook` stream of an `.xls` file is made of, and the values in them ([MS-XLS] 2.1.4).

use crate::input::table::workbook::archive::Problem;

const CONTINUE: u16 = 0x003C;

/// One record, with the records that continue it. Reading moves through its bytes.
#[derive(Clone)]
pub(super) struct Record<'a> {
    pub kind: u16,
    data: &'a [u8],
    /// The stream after it.
    following: &'a [u8],
}

fn cut_short() -> Problem {
    Problem::damaged("a record ends too soon")
}

impl<'a> Record<'a> {
    /// Takes the next record off the stream. Those that continue it come as records of their own too.
    #[inline]
    pub(super) fn take(stream: &mut &'a [u8]) -> Result<Self, Problem> {
        let (&[kind_low, kind_high, low, high], rest) = stream.split_first_chunk().ok_or_else(cut_short)?;
        let (data, following) = rest.split_at_checked(u16::from_le_bytes([low, high]).into()).ok_or_else(cut_short)?;
        *stream = following;
        Ok(Self { kind: u16::from_le_bytes([kind_low, kind_high]), data, following })
    }

    /// How many bytes are left, without those of any continuation.
    pub(super) fn len(&self) -> usize {
        self.data.len()
    }

    /// Moves on to the next continuation if all bytes are read, and says whether there are more.
    pub(super) fn has_more(&mut self) -> bool {
        while self.data.is_empty() {
            match Self::take(&mut { self.following }) {
                Ok(next) if next.kind == CONTINUE => (self.data, self.following) = (next.data, next.following),
                _ => return false,
            }
        }
        true
    }

    #[inline]
    pub(super) fn bytes<const N: usize>(&mut self) -> Result<[u8; N], Problem> {
        if self.data.is_empty() {
            self.has_more();
        }
        let (bytes, rest) = self.data.split_first_chunk().ok_or_else(cut_short)?;
        self.data = rest;
        Ok(*bytes)
    }

    #[inline]
    pub(super) fn u8(&mut self) -> Result<u8, Problem> {
        self.bytes().map(u8::from_le_bytes)
    }

    #[inline]
    pub(super) fn u16(&mut self) -> Result<u16, Problem> {
        self.bytes().map(u16::from_le_bytes)
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Result<u32, Problem> {
        self.bytes().map(u32::from_le_bytes)
    }

    /// A number in four bytes: an integer or the top of a double, perhaps in hundredths ([MS-XLS] 2.5.217).
    #[inline]
    pub(super) fn packed_number(&mut self) -> Result<f64, Problem> {
        let bits = self.u32()?;
        let number =
            if bits & 2 == 0 { f64::from_bits(u64::from(bits & !3) << 32) } else { f64::from(bits as i32 >> 2) };
        Ok(if bits & 1 == 0 { number } else { number / 100.0 })
    }

    fn skip(&mut self, mut count: usize) -> Result<(), Problem> {
        while count > 0 {
            if !self.has_more() {
                return Err(cut_short());
            }
            let here = count.min(self.data.len());
            self.data = &self.data[here..];
            count -= here;
        }
        Ok(())
    }

    /// A text that starts with its length in two bytes.
    pub(super) fn text(&mut self) -> Result<String, Problem> {
        let length = self.u16()?;
        self.text_of(length.into())
    }

    /// A text of so many UTF-16 units, without its fonts and phonetic guides ([MS-XLS] 2.5.293).
    pub(super) fn text_of(&mut self, length: usize) -> Result<String, Problem> {
        let flags = self.u8()?;
        let fonts = if flags & 8 == 0 { 0 } else { usize::from(self.u16()?) * 4 };
        let guides = if flags & 4 == 0 { 0 } else { self.u32()? as usize };
        let mut is_wide = flags & 1 == 1;
        let text = match self.data.split_at_checked(length) {
            Some((bytes, rest)) if !is_wide => {
                self.data = rest;
                encoding_rs::mem::decode_latin1(bytes).into_owned()
            }
            _ => {
                let mut units = Vec::with_capacity(length);
                while units.len() < length {
                    // Each continuation says anew how wide its characters are.
                    if self.data.is_empty() {
                        is_wide = self.u8()? & 1 == 1;
                    }
                    units.push(if is_wide { self.u16()? } else { self.u8()?.into() });
                }
                String::from_utf16(&units).map_err(|_| Problem::damaged("a text has half of a character"))?
            }
        };
        self.skip(fonts + guides)?;
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_goes_on_in_another_width_and_its_fonts_in_another_record() {
        let stream = [
            &[0xFC, 0, 7, 0, 4, 0, 8, 1, 0, b'a', 0xF6][..],
            &[0x3C, 0, 7, 0, 1, 0xAC, 0x20, b'b', 0, 9, 9],
            &[0x3C, 0, 6, 0, 9, 9, 1, 0, 0, b'c'],
        ]
        .concat();
        let mut record = Record::take(&mut &stream[..]).unwrap();
        assert_eq!([record.text().unwrap(), record.text().unwrap()], ["aö€b", "c"]);
        assert!(!record.has_more());
    }
}

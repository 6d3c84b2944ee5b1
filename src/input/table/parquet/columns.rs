//! Decodes a batch of each column, and hands out its values row by row.

use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, Int96};
use parquet::errors::ParquetError;

use super::spelling::{Spelling, Value};
use crate::error::Error;
use crate::input::table::TableBuilder;

/// The Julian day on which 1970 began.
const JULIAN_EPOCH: i128 = 2_440_588;

pub(super) trait Column {
    /// Decodes up to `rows` more rows in place of the batch before, and returns how many there are.
    fn read_batch(&mut self, rows: usize) -> Result<usize, ParquetError>;
    /// Must be called for each row of the batch in order. `spelled` is a buffer.
    fn push(&mut self, row: usize, spelled: &mut String, builder: &mut TableBuilder) -> Result<(), Error>;
}

struct Batch<T: DataType> {
    reader: ColumnReaderImpl<T>,
    spelling: Spelling,
    value_of: fn(&T::T) -> Value<'_>,
    /// Parquet's definition levels: 0 for null. It is empty for a column that cannot be null.
    levels: Vec<i16>,
    /// Without the nulls.
    values: Vec<T::T>,
    next_value: usize,
}

pub(super) fn open(reader: ColumnReader, spelling: Spelling) -> Box<dyn Column> {
    fn batch<T: DataType>(
        reader: ColumnReaderImpl<T>,
        spelling: Spelling,
        value_of: fn(&T::T) -> Value<'_>,
    ) -> Box<dyn Column> {
        Box::new(Batch { reader, spelling, value_of, levels: Vec::new(), values: Vec::new(), next_value: 0 })
    }
    let is_unsigned = spelling == Spelling::Unsigned;
    match reader {
        ColumnReader::BoolColumnReader(reader) => batch(reader, spelling, |&truth| Value::Boolean(truth)),
        ColumnReader::Int32ColumnReader(reader) if is_unsigned => {
            batch(reader, spelling, |bits| Value::Integer(bits.cast_unsigned().into()))
        }
        ColumnReader::Int64ColumnReader(reader) if is_unsigned => {
            batch(reader, spelling, |bits| Value::Integer(bits.cast_unsigned().into()))
        }
        ColumnReader::Int32ColumnReader(reader) => batch(reader, spelling, |&number| Value::Integer(number.into())),
        ColumnReader::Int64ColumnReader(reader) => batch(reader, spelling, |&number| Value::Integer(number.into())),
        ColumnReader::Int96ColumnReader(reader) => {
            batch(reader, spelling, |moment| Value::Integer(nanoseconds(moment)))
        }
        ColumnReader::FloatColumnReader(reader) => batch(reader, spelling, |&number| Value::Float(number)),
        ColumnReader::DoubleColumnReader(reader) => batch(reader, spelling, |&number| Value::Double(number)),
        ColumnReader::ByteArrayColumnReader(reader) => batch(reader, spelling, |bytes| Value::Bytes(bytes.data())),
        ColumnReader::FixedLenByteArrayColumnReader(reader) => {
            batch(reader, spelling, |bytes| Value::Bytes(bytes.data()))
        }
    }
}

/// The library's own conversion wraps around outside the years 1678 to 2261, and Spark writes 9999-12-31 in this type.
fn nanoseconds(moment: &Int96) -> i128 {
    let words = moment.data();
    let in_day = (u64::from(words[1]) << 32 | u64::from(words[0])).cast_signed();
    (i128::from(words[2].cast_signed()) - JULIAN_EPOCH) * super::spelling::NANOSECONDS_IN_DAY + i128::from(in_day)
}

impl<T: DataType> Column for Batch<T> {
    fn read_batch(&mut self, rows: usize) -> Result<usize, ParquetError> {
        self.levels.clear();
        self.values.clear();
        self.next_value = 0;
        let (read, ..) = self.reader.read_records(rows, Some(&mut self.levels), None, &mut self.values)?;
        if self.values.len() + self.levels.iter().filter(|&&level| level == 0).count() != read {
            return Err(ParquetError::General("a column's values do not agree with its nulls".to_owned()));
        }
        Ok(read)
    }

    #[inline]
    fn push(&mut self, row: usize, spelled: &mut String, builder: &mut TableBuilder) -> Result<(), Error> {
        if self.levels.get(row) == Some(&0) {
            return builder.push("");
        }
        let value = (self.value_of)(&self.values[self.next_value]);
        self.next_value += 1;
        if let (Spelling::Text, Value::Bytes(bytes)) = (self.spelling, value) {
            return builder.push_bytes(bytes);
        }
        spelled.clear();
        match self.spelling.write(value, spelled) {
            Ok(kind) => builder.push_as(spelled, kind),
            Err(reason) => builder.push_unusable(spelled, reason),
        }
    }
}

//! Writes a Parquet file. Its rows wait in a temporary file, since the type of a column must hold all of its values.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, TimeUnit, Type as Physical};
use parquet::data_type::{
    BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, Int32Type, Int64Type,
};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::model::{Capacity, ColumnProfile, Decimal, DeclaredType, IsoMoment, StoredType, truth_of};
use crate::output::row_spool::SpooledRows;

/// Parquet allows more than 38 digits, but most of its readers do not.
const PARQUET: Capacity = Capacity {
    name: "Parquet",
    digits: Some(38),
    most_places: 38,
    spare_places: 0,
    second_places: Some(9),
    has_time: true,
    has_instant: true,
    has_infinity: true,
    counts_in_64_bits: true,
    is_added_to: false,
};
const DIGITS_IN_64_BITS: u32 = 18;
const NANOSECONDS_IN_DAY: i128 = 86_400_000_000_000;
/// A row group is held in memory, so it ends when it takes about this much.
const ROW_GROUP_BYTES: usize = 16 << 20;

pub(super) struct ParquetRows {
    names: Vec<String>,
    profiles: Vec<ColumnProfile>,
    spool: BufWriter<File>,
}

/// The cells of one column in the open row group.
struct Column {
    stored: StoredType,
    text: String,
    /// Where each cell that is not null lies in the text.
    values: Vec<Range<usize>>,
    /// Parquet's definition levels: 1 for a value, and 0 for null.
    levels: Vec<i16>,
}

impl ParquetRows {
    pub(super) fn new(names: Vec<String>, types: &[DeclaredType], scratch: File) -> io::Result<Self> {
        Ok(Self { profiles: ColumnProfile::of_columns(names.len(), types), names, spool: BufWriter::new(scratch) })
    }

    /// Adds whole rows in the format of [`crate::output::row_spool`].
    pub(super) fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut rows = SpooledRows::new(bytes);
        while let Some(cells) = rows.next_cells()? {
            for (cell, profile) in cells.iter().zip(&mut self.profiles) {
                profile.add(cell.unwrap_or_default());
            }
        }
        self.spool.write_all(bytes)
    }

    /// Returns a remark for each column that is text against its schema.
    pub(super) fn write(self, out: impl Write + Send) -> io::Result<Vec<String>> {
        let mut remarks = Vec::new();
        let mut columns = Vec::new();
        for (name, profile) in self.names.iter().zip(&self.profiles) {
            let (stored, remark) = profile.stored_or_text(&PARQUET);
            remarks.extend(remark.map(|remark| format!("{name} {remark}")));
            columns.push(Column { stored, text: String::new(), values: Vec::new(), levels: Vec::new() });
        }
        let mut spool = self.spool.into_inner().map_err(io::IntoInnerError::into_error)?;
        spool.rewind()?;
        match write_file(&self.names, &mut columns, SpooledRows::new(BufReader::new(spool)), out) {
            Ok(()) => Ok(remarks),
            Err(ParquetError::External(error)) => Err(error.downcast().map_or_else(io::Error::other, |error| *error)),
            Err(error) => Err(io::Error::other(error)),
        }
    }
}

fn write_file(
    names: &[String],
    columns: &mut [Column],
    mut rows: SpooledRows<BufReader<File>>,
    out: impl Write + Send,
) -> ParquetResult<()> {
    let fields = names.iter().zip(&*columns).map(|(name, column)| field(name, column.stored).map(Arc::new));
    let schema = Type::group_type_builder("schema").with_fields(fields.collect::<Result<_, _>>()?).build()?;
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    loop {
        let mut bytes = 0;
        while bytes < ROW_GROUP_BYTES
            && let Some(cells) = rows.next_cells()?
        {
            for (cell, column) in cells.iter().zip(&mut *columns) {
                bytes += cell.map_or(0, str::len) + size_of::<Range<usize>>();
                column.push(*cell);
            }
        }
        if bytes == 0 {
            return writer.close().map(drop);
        }
        let mut group = writer.next_row_group()?;
        for column in &mut *columns {
            let mut chunk = group.next_column()?.expect("the schema has a field for each column");
            column.write(&mut chunk)?;
            chunk.close()?;
        }
        group.close()?;
    }
}

fn field(name: &str, stored: StoredType) -> ParquetResult<Type> {
    let unit = |places| if places > 6 { TimeUnit::NANOS } else { TimeUnit::MICROS };
    let of = |physical, logical| Type::primitive_type_builder(name, physical).with_logical_type(logical);
    let field = match stored {
        StoredType::Text { .. } => of(Physical::BYTE_ARRAY, Some(LogicalType::String)),
        StoredType::Boolean => of(Physical::BOOLEAN, None),
        StoredType::Integer => of(Physical::INT64, None),
        StoredType::Decimal { digits, places } => {
            let (precision, scale) = (digits.cast_signed(), places.cast_signed());
            let logical = Some(LogicalType::decimal(scale, precision));
            let field = if digits <= DIGITS_IN_64_BITS {
                of(Physical::INT64, logical)
            } else {
                of(Physical::FIXED_LEN_BYTE_ARRAY, logical).with_length(size_of::<i128>() as i32)
            };
            field.with_precision(precision).with_scale(scale)
        }
        StoredType::Double => of(Physical::DOUBLE, None),
        StoredType::Date => of(Physical::INT32, Some(LogicalType::Date)),
        StoredType::Time { places } => of(Physical::INT64, Some(LogicalType::time(false, unit(places)))),
        StoredType::Timestamp { places } => of(Physical::INT64, Some(LogicalType::timestamp(false, unit(places)))),
        StoredType::Instant { places } => of(Physical::INT64, Some(LogicalType::timestamp(true, unit(places)))),
    };
    field.with_repetition(Repetition::OPTIONAL).build()
}

impl Column {
    /// Only text has an empty value. In any other column that is null.
    fn push(&mut self, cell: Option<&str>) {
        let value = match self.stored {
            StoredType::Text { .. } => cell,
            _ => cell.map(str::trim_ascii).filter(|value| !value.is_empty()),
        };
        self.levels.push(value.is_some().into());
        if let Some(value) = value {
            self.values.push(self.text.len()..self.text.len() + value.len());
            self.text.push_str(value);
        }
    }

    /// Writes the cells, and leaves the column empty.
    fn write(&mut self, chunk: &mut SerializedColumnWriter<'_>) -> ParquetResult<()> {
        let unscaled = |value: &str, places| Decimal::parse(value)?.unscaled(places);
        let nanoseconds = |value: &str| IsoMoment::parse(value).map(IsoMoment::nanoseconds);
        match self.stored {
            StoredType::Text { .. } => {
                let text = Bytes::from(std::mem::take(&mut self.text));
                let values: Vec<ByteArray> = self.values.iter().map(|value| text.slice(value.clone()).into()).collect();
                chunk.typed::<ByteArrayType>().write_batch(&values, Some(&self.levels), None)
            }
            StoredType::Boolean => self.write_as::<BoolType>(chunk, truth_of),
            StoredType::Integer => self.write_as::<Int64Type>(chunk, |value| Decimal::parse(value)?.as_integer()),
            StoredType::Decimal { digits: ..=DIGITS_IN_64_BITS, places } => {
                self.write_as::<Int64Type>(chunk, |value| unscaled(value, places)?.try_into().ok())
            }
            StoredType::Decimal { places, .. } => self.write_as::<FixedLenByteArrayType>(chunk, |value| {
                Some(unscaled(value, places)?.to_be_bytes().to_vec().into())
            }),
            StoredType::Double => self.write_as::<DoubleType>(chunk, |value| value.parse().ok()),
            StoredType::Date => {
                self.write_as::<Int32Type>(chunk, |value| (nanoseconds(value)? / NANOSECONDS_IN_DAY).try_into().ok())
            }
            StoredType::Time { places } | StoredType::Timestamp { places } | StoredType::Instant { places } => {
                self.write_as::<Int64Type>(chunk, |value| {
                    (nanoseconds(value)? / 10i128.pow(9 - places)).try_into().ok()
                })
            }
        }?;
        self.text.clear();
        self.values.clear();
        self.levels.clear();
        Ok(())
    }

    fn write_as<T: DataType>(
        &self,
        chunk: &mut SerializedColumnWriter<'_>,
        convert: impl Fn(&str) -> Option<T::T>,
    ) -> ParquetResult<usize> {
        let converted =
            |value: &Range<usize>| convert(&self.text[value.clone()]).expect("its type was picked to hold it");
        chunk.typed::<T>().write_batch(&self.values.iter().map(converted).collect::<Vec<_>>(), Some(&self.levels), None)
    }
}

//! Reads a Parquet file into a [`Table`], a few rows at a time. A row's line is its number.
//!
//! A column that no cell can hold, such as a list, is left out, and is an error only for a caller that asks for it.

mod columns;
mod panics;
mod spelling;

use std::io::Read;
use std::path::Path;

use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, RowGroupReader, SerializedFileReader};
use parquet::schema::types::SchemaDescriptor;

use self::spelling::Spelling;
use super::{Table, TableBuilder};
use crate::charset::{SIGNATURE_BYTES, Signature};
use crate::error::{Error, Mistake};

const MAGIC: &[u8; 4] = b"PAR1";
const ENCRYPTED_MAGIC: &[u8; 4] = b"PARE";
/// A few bytes can stand for any number of nulls, so the limit on a table's text does not limit its cells.
const MOST_CELLS: u64 = 2_000_000_000;
const BATCH_BYTES: i64 = 4 << 20;
const BATCH_ROWS: i64 = 1024;

enum Failure {
    Damaged(String),
    Other(Error),
}

impl From<ParquetError> for Failure {
    fn from(error: ParquetError) -> Self {
        Self::Damaged(match error {
            ParquetError::General(words) | ParquetError::EOF(words) | ParquetError::NYI(words) => words,
            other => other.to_string(),
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

/// A column that is read.
struct Field {
    /// Its position among the file's leaf columns.
    leaf: usize,
    spelling: Spelling,
}

/// The columns of a Parquet file are read out of order, so one that comes as a stream is held whole.
pub(super) fn read_in_memory(content: &mut dyn Read, path: &Path) -> Result<Table, Error> {
    let mut bytes = Vec::new();
    content.read_to_end(&mut bytes).map_err(Error::reading(path))?;
    read(bytes::Bytes::from(bytes), path)
}

pub(super) fn read(file: impl ChunkReader + 'static, path: &Path) -> Result<Table, Error> {
    let refuse = |message: String| Err(Error::Source(Mistake::in_file(path, message)));
    let mut head = Vec::new();
    let start = file.get_read(0).map_err(std::io::Error::other);
    start.and_then(|start| start.take(SIGNATURE_BYTES as u64).read_to_end(&mut head)).map_err(Error::reading(path))?;
    match head.first_chunk() {
        Some(MAGIC) => {}
        Some(ENCRYPTED_MAGIC) => {
            return refuse("the Parquet file is encrypted; export it without encryption".to_owned());
        }
        _ if let Some(other) = Signature::of(&head) => {
            return refuse(format!("the file is {other}, not Parquet; {}", other.advice_for_source()));
        }
        _ => {
            return refuse(
                "this is no Parquet file; if it is compressed, unpack it, or else name it for what it holds".to_owned(),
            );
        }
    }
    let words = match panics::caught(|| table(file, path)) {
        Some(Ok(table)) => return Ok(table),
        Some(Err(Failure::Other(error))) => return Err(error),
        Some(Err(Failure::Damaged(words))) => words,
        None => "its parts do not agree".to_owned(),
    };
    refuse(format!("the Parquet file is damaged or cut short ({words}); get a new copy"))
}

fn table(file: impl ChunkReader + 'static, path: &Path) -> Result<Table, Failure> {
    let reader = SerializedFileReader::new(file)?;
    let metadata = reader.metadata();
    let (mut builder, fields) = start(metadata.file_metadata().schema_descr(), path)?;
    let rows =
        metadata.row_groups().iter().try_fold(0u64, |sum, group| sum.checked_add(group.num_rows().try_into().ok()?));
    let rows = rows.filter(|&rows| Ok(rows) == metadata.file_metadata().num_rows().try_into());
    let rows = rows.ok_or_else(|| Failure::Damaged("its counts of rows do not agree".to_owned()))?;
    if rows.saturating_mul(fields.len() as u64) > MOST_CELLS {
        let message = format!("the table has over {MOST_CELLS} cells; split it into several files");
        return Err(Error::Source(Mistake::in_file(path, message)).into());
    }
    for group in 0..reader.num_row_groups() {
        read_group(&*reader.get_row_group(group)?, &fields, &mut builder)?;
    }
    Ok(builder.finish()?)
}

/// An empty table with the columns that can be read.
fn start(schema: &SchemaDescriptor, path: &Path) -> Result<(TableBuilder, Vec<Field>), Error> {
    let mut leaves = vec![0; schema.root_schema().get_fields().len()];
    for leaf in 0..schema.num_columns() {
        leaves[schema.get_column_root_idx(leaf)] = leaf;
    }
    let (mut fields, mut headers, mut positions, mut left_out) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (position, (field, leaf)) in schema.root_schema().get_fields().iter().zip(leaves).enumerate() {
        match Spelling::of(field) {
            Ok(spelling) => {
                fields.push(Field { leaf, spelling });
                headers.push(field.name().to_owned());
                positions.push(position.try_into().unwrap_or(u16::MAX));
            }
            Err(what) => left_out.push((field.name().to_owned(), what)),
        }
    }
    if let ([], [(name, what), ..]) = (&fields[..], &left_out[..]) {
        let message = format!("no column holds plain values, and {name} is {what}; export its parts as columns");
        return Err(Error::Source(Mistake::in_file(path, message)));
    }
    Ok((TableBuilder::new(path, 1, headers)?.with_sheet_columns(positions).with_left_out(left_out), fields))
}

fn read_group(group: &dyn RowGroupReader, fields: &[Field], builder: &mut TableBuilder) -> Result<(), Failure> {
    let open = |field: &Field| Ok(columns::open(group.get_column_reader(field.leaf)?, field.spelling));
    let mut columns = fields.iter().map(open).collect::<Result<Vec<_>, ParquetError>>()?;
    let mut rows_left = group.metadata().num_rows();
    let row_bytes = (group.metadata().total_byte_size() / rows_left.max(1)).max(1);
    let mut spelled = String::new();
    loop {
        let rows = (BATCH_BYTES / row_bytes).clamp(1, BATCH_ROWS).min(rows_left) as usize;
        for column in &mut columns {
            // After the last row, this asks for one more to see that there is none.
            if column.read_batch(rows.max(1))? != rows {
                return Err(Failure::Damaged("a column does not have a value for each row".to_owned()));
            }
        }
        if rows == 0 {
            return Ok(());
        }
        for row in 0..rows {
            for column in &mut columns {
                column.push(row, &mut spelled, builder)?;
            }
            builder.set_extra_lines(Some(0));
            builder.end_record(u64::from(builder.len()) + 1);
        }
        rows_left -= rows as i64;
    }
}

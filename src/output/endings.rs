//! Keeps XML from being written under a name that promises another format.
//!
//! Formats built on XML have endings of their own, such as `.gpx`, and banks ask for `.txt` or `.001`. So the endings
//! that are refused are listed, and not those that are allowed.

use std::path::Path;

use crate::error::{Error, Mistake};

const OTHER_FORMATS: &str = "7z br bz2 jar lz4 rar tar tbz2 tgz txz xz z zip zst \
    arrow avro csv db dbf feather json jsonl ndjson orc parquet psv sql sqlite sqlite3 tab toml tsv yaml yml \
    doc docx epub md odp ods odt pdf ppt pptx rtf xls xlsb xlsm xlsx xltm xltx \
    asc asice gpg p7m p7s pgp gif jpeg jpg png tif tiff";

pub(crate) fn ensure_name_for_xml(path: &Path) -> Result<(), Error> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let Some((_, ending)) = name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.') else { return Ok(()) };
    if !OTHER_FORMATS.split(' ').any(|other| other == ending) {
        return Ok(());
    }
    let message = format!("this output is XML, but .{ending} is another format; end its name in .xml, .xml.gz or .zip");
    Err(Error::Output(Mistake::in_file(path, message)))
}

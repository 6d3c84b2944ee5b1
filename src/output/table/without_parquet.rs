//! Refuses a Parquet output in a build without that feature.

use std::fs::File;
use std::io::{self, Write};

use crate::error::lacking;
use crate::model::DeclaredType;

pub(super) enum ParquetRows {}

impl ParquetRows {
    pub(super) fn new(_: Vec<String>, _: &[DeclaredType], _: File) -> io::Result<Self> {
        Err(io::Error::other(lacking("parquet")))
    }

    pub(super) fn append(&mut self, _: &[u8]) -> io::Result<()> {
        match *self {}
    }

    pub(super) fn write(self, _: impl Write) -> io::Result<Vec<String>> {
        match self {}
    }
}

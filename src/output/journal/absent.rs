//! Stands in for the journal's file in a build without the `sqlite` feature. No value of its type can be made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Batch, Entry, Evidence, Pending, Sent, StoreError};

pub(super) enum Store {}

impl Store {
    pub(super) fn open(_: &Path) -> Result<Self, StoreError> {
        Err(StoreError("a journal needs the Cargo feature sqlite; install xmlgate with --features sqlite".to_owned()))
    }

    pub(super) fn copy(from: &Path, _: &Path) -> Result<(), StoreError> {
        Self::open(from).map(drop)
    }

    pub(super) fn key(&self) -> Result<Option<String>, StoreError> {
        match *self {}
    }

    pub(super) fn tables(&self) -> Result<Vec<String>, StoreError> {
        match *self {}
    }

    pub(super) fn last_run(&self) -> Result<u64, StoreError> {
        match *self {}
    }

    pub(super) fn similar(&mut self, _: &str, _: &[Entry]) -> Result<Vec<Vec<Sent>>, StoreError> {
        match *self {}
    }

    pub(super) fn begin_run(
        &mut self,
        _: &str,
        _: u64,
        _: jiff::Timestamp,
        _: &[Batch],
        _: &BTreeMap<PathBuf, Evidence>,
    ) -> Result<(), StoreError> {
        match *self {}
    }

    pub(super) fn pending(&self) -> Result<Vec<Pending>, StoreError> {
        match *self {}
    }

    pub(super) fn resolve(&mut self, _: &[i64], _: &[i64]) -> Result<(), StoreError> {
        match *self {}
    }
}

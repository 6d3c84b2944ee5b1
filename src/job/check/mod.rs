//! `check`: reads XML files, has the engine decide their records, and writes them again without their rejects.

mod bad_files;
mod by_records;
mod by_repeats;
mod checked;
mod column;
mod column_types;
mod condition;
mod cuts;
mod decision;
mod document;
mod draft;
mod expectation;
mod extraction;
mod file;
mod files;
mod findings;
mod in_chunks;
mod message;
mod numbering;
mod once;
mod own_dtd;
mod pass;
mod plan;
mod positions;
mod rejected_ranges;
mod rejected_records;
mod rejects;
mod tables;
mod unchecked;

pub(crate) use condition::{Answer, Condition};
pub(crate) use expectation::Expectation;
pub(crate) use files::check;
pub(super) use message::{check_document, check_rows};
pub(crate) use plan::{CheckPlan, DocumentColumn, TablePlan, Uncovered};
pub(crate) use unchecked::{Unchecked, ensure_all_checked};

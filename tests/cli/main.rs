//! The `xmlgate` binary as users run it: one test binary, with a module for each topic.
//!
//! Most behaviour is a folder under `tests/cases` (see [`cases`]). What a folder cannot say is written by hand in a
//! [`work::Work`] folder.

mod append;
mod architecture;
mod archives;
mod cases;
mod column_types;
#[cfg(all(feature = "postgres", feature = "sqlite"))]
mod database;
mod docs;
mod dtd;
mod encodings;
mod entities;
mod excel;
mod excel_rejects;
mod extract;
mod extract_routing;
mod failed_lookups;
mod fair_rejects;
mod faults;
#[cfg(feature = "fetch")]
mod fetch;
mod first_steps;
mod fuzz;
mod gate;
mod html;
mod infer;
mod init;
mod large_runs;
mod library;
mod limits;
#[cfg(feature = "sqlite")]
mod links;
mod memory;
mod misspelled_rules;
mod mistakes;
mod nested_json;
#[cfg(feature = "parquet")]
mod parquet;
mod pitfalls;
mod promises;
mod properties;
#[cfg(feature = "amqp")]
mod queue;
#[cfg(feature = "amqp")]
mod queue_client;
mod relaxng;
mod reports;
mod reports_terminal;
#[cfg(all(target_os = "linux", feature = "sqlite"))]
mod routine;
mod samples;
mod schematron;
mod severities;
mod snapshot;
mod stream;
mod streaming;
mod traps;
mod trust;
#[cfg(any(feature = "parquet", all(feature = "postgres", feature = "sqlite")))]
mod typed_xml;
mod untidy_tables;
#[cfg(target_os = "linux")]
mod wheel;
mod work;
mod xsd_1_1;
mod xslt;

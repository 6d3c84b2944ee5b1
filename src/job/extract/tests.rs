//! Large files give the same rows in slices as they would whole, and are held whole only when they must be.

use std::fmt::Write;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use super::{Extractor, Loop, Mapping, MappingSpec, rows};
use crate::input::xml::XmlFile;
use crate::output::Spool;
use crate::yaml::Located;

/// The entries of each statement. Some are cut into slices, and some fit into one.
const SIZES: [usize; 5] = [3, 14_000, 40, 12_000, 1];

fn statements() -> String {
    let mut xml = "<doc v='1'><!--first--><head><id>H</id></head><all>".to_owned();
    for (statement, entries) in SIZES.into_iter().enumerate() {
        write!(xml, "<stmt no='{statement}'>\n<open>o{statement}</open>").unwrap();
        for entry in 0..entries {
            if entry % 5000 == 0 {
                write!(xml, "<page>{statement}.{}</page>", entry / 5000).unwrap();
            }
            writeln!(xml, "<entry><ref>{entry}</ref><text>the same words again</text></entry>").unwrap();
        }
        write!(xml, "<close>c{statement}</close></stmt>").unwrap();
    }
    xml + "</all><tail>T</tail></doc>"
}

/// The one cell of each row of each table, and whether the file was read in slices.
fn extract_rows(tables: &[(&str, &str)]) -> (Vec<Vec<String>>, bool) {
    let given = |text: &str| Located { value: text.to_owned(), line: 0 };
    let mapping = |&(record, field): &(&str, &str)| {
        let fields = vec![("it".to_owned(), given(field))];
        Mapping::new(MappingSpec { record: Some(given(record)), fields, ..MappingSpec::default() }).unwrap()
    };
    let mappings: Vec<Mapping> = tables.iter().map(mapping).collect();
    let loops: Vec<_> = mappings.iter().map(|mapping| Loop { mapping, encoder: None, only: None }).collect();
    let spool = Spool::new(tempfile::tempfile().unwrap(), "spool".into());
    let longest = AtomicU64::new(0);
    let file = XmlFile::of_text(Path::new("t.xml"), &statements());
    let advance = |bytes| _ = longest.fetch_max(bytes, Ordering::Relaxed);
    let Ok(extracted_tables) =
        (Extractor { loops: &loops, spool: &spool, jobs: 2, advance: &advance }).extract_rows(&file)
    else {
        panic!("{tables:?} gave no rows");
    };
    let cells = extracted_tables.iter().map(|extracted| {
        let mut cells = Vec::new();
        let keep = |bytes: &[u8]| {
            cells.extend(
                rows(bytes).flat_map(|row| row.entries()).map(|entry| entry.value.unwrap_or("null").to_owned()),
            );
            Ok(())
        };
        spool.read(&extracted.extents, keep).unwrap();
        cells
    });
    (cells.collect(), longest.into_inner() < file.len() / 2)
}

/// Checks the value for each statement and entry, and says whether the file was read in slices.
#[track_caller]
fn streams(field: &str, expected: impl Fn(usize, usize) -> String) -> bool {
    let (cells, streams) = extract_rows(&[("/doc/all/stmt/entry", field)]);
    let places =
        SIZES.into_iter().enumerate().flat_map(|(statement, size)| (0..size).map(move |entry| (statement, entry)));
    let expected: Vec<String> = places.map(|(statement, entry)| expected(statement, entry)).collect();
    assert_eq!(cells[0].len(), expected.len(), "{field}");
    assert_eq!(cells[0].iter().zip(&expected).find(|(cell, expected)| cell != expected), None, "{field}");
    streams
}

#[test]
fn the_parts_of_ancestors_are_read_without_holding_the_file() {
    assert!(streams("ref || ../@no || /doc/@v", |statement, entry| format!("{entry}{statement}1")));
    assert!(streams("../open || ../close", |statement, _| format!("o{statement}c{statement}")));
    assert!(streams("/doc/head/id || ancestor::doc/tail || /doc/all/none", |_, _| "HT".to_owned()));
}

#[test]
fn siblings_from_other_slices_keep_their_order() {
    assert!(streams("count(../page)", |statement, _| SIZES[statement].div_ceil(5000).to_string()));
    assert!(streams("preceding-sibling::page[1]", |statement, entry| format!("{statement}.{}", entry / 5000)));
}

#[test]
fn what_looks_at_other_rows_gets_them_all() {
    streams("count(../entry)", |statement, _| SIZES[statement].to_string());
    streams("count(../*)", |statement, _| (SIZES[statement] + SIZES[statement].div_ceil(5000) + 2).to_string());
    streams("count(//stmt) || /doc/comment()", |_, _| "5first".to_owned());
    streams("position()", |statement, entry| (SIZES[..statement].iter().sum::<usize>() + entry + 1).to_string());
}

#[test]
fn a_row_that_another_table_reads_is_written_once() {
    let (cells, streams) = extract_rows(&[("page", "."), ("entry", "../page[1]")]);
    assert_eq!(cells[0], ["0.0", "1.0", "1.1", "1.2", "2.0", "3.0", "3.1", "3.2", "4.0"]);
    assert_eq!((cells[1].len(), streams), (SIZES.iter().sum(), true));
}

#[test]
fn a_large_row_is_never_cut() {
    assert_eq!(extract_rows(&[("stmt[close != 'c2']", "count(entry)")]).0, [["3", "14000", "12000", "1"]]);
}

//! The findings as JSON for the page's script, which describes the same shapes.

use std::hash::Hash;
use std::io::{self, BufWriter, Write};

use hashbrown::HashMap;
use serde::Serialize;
use serde::ser::SerializeSeq;

use crate::model::causes::Cause;
use crate::model::finding::{Excerpt, Finding, Lines};
use crate::model::findings::Findings;
use crate::report::place;
use crate::report::text::{printable, printable_cow, printable_lines};

/// Excerpts come in blocks of this many, each parsed only when it is looked at.
const BLOCK: usize = 1000;

#[derive(Serialize)]
struct Data<'a> {
    block: usize,
    files: Vec<String>,
    /// Severity, rule and field.
    causes: Vec<[String; 3]>,
    findings: Entries<'a>,
}

/// Cause, file, line, column, place, record, path, value and message. A list is a third the size of an object.
#[derive(Serialize)]
struct Entry<'a>(usize, usize, Option<u64>, Option<u64>, Text<'a>, Text<'a>, Text<'a>, Text<'a>, Text<'a>);

/// Made one at a time as they are written, since there may be millions.
struct Entries<'a> {
    findings: &'a Findings,
    /// The index of each finding's cause.
    causes: Vec<usize>,
    files: HashMap<&'a str, usize>,
}

impl Serialize for Entries<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut list = out.serialize_seq(Some(self.findings.len()))?;
        for (finding, &cause) in self.findings.iter().zip(&self.causes) {
            let [record, path, value] =
                [&finding.record, &finding.path, &finding.value].map(|text| Text(text.as_deref().unwrap_or_default()));
            let (file, line, column) = (self.files[finding.file.as_str()], finding.line, finding.column);
            let (place, message) = (place::in_words(&finding), Text(&finding.message));
            list.serialize_element(&Entry(cause, file, line, column, Text(&place), record, path, value, message))?;
        }
        list.end()
    }
}

struct Text<'a>(&'a str);

impl Serialize for Text<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(&printable_cow(self.0))
    }
}

/// A cell of a row, whose line breaks are shown as such.
struct Cell<'a>(&'a str);

impl Serialize for Cell<'_> {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if !self.0.contains('\n') {
            return Text(self.0).serialize(out);
        }
        out.serialize_str(&self.0.replace("\r\n", "\n").split('\n').map(printable_cow).collect::<Vec<_>>().join("\n"))
    }
}

#[derive(Serialize)]
struct Block<'a> {
    headers: Vec<Vec<Text<'a>>>,
    excerpts: Vec<Option<Source<'a>>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Source<'a> {
    Lines(u64, String, String, String),
    Row { headers: usize, skipped: usize, cells: Vec<Cell<'a>>, marked: Option<usize> },
}

/// Things that many findings share, each kept once and named by its index.
struct Shared<T> {
    items: Vec<T>,
    indexes: HashMap<T, usize>,
}

impl<T: Copy + Eq + Hash> Shared<T> {
    fn new() -> Self {
        Self { items: Vec::new(), indexes: HashMap::new() }
    }

    fn index(&mut self, item: T) -> usize {
        *self.indexes.entry(item).or_insert_with(|| {
            self.items.push(item);
            self.items.len() - 1
        })
    }
}

pub(super) fn write(findings: &Findings, causes: &[Cause], out: &mut dyn Write) -> io::Result<()> {
    let mut cause_of = vec![0; findings.len()];
    for (index, cause) in causes.iter().enumerate() {
        for &member in &cause.members {
            cause_of[member] = index;
        }
    }
    let mut files = Shared::new();
    for finding in findings.headings() {
        _ = files.index(finding.file);
    }
    let kind = |Cause { first, .. }: &Cause| {
        [&first.severity.to_string(), &first.rule, first.field.as_deref().unwrap_or_default()].map(printable)
    };
    let data = Data {
        block: BLOCK,
        causes: causes.iter().map(kind).collect(),
        findings: Entries { findings, causes: cause_of, files: files.indexes },
        files: files.items.into_iter().map(printable).collect(),
    };
    write_json("data", &data, out)?;
    let mut rest = findings.iter();
    (0..findings.len().div_ceil(BLOCK)).try_for_each(|index| {
        write_json(&format!("excerpts-{index}"), &block(&rest.by_ref().take(BLOCK).collect::<Vec<_>>()), out)
    })
}

fn block(findings: &[Finding]) -> Block<'_> {
    fn texts(cells: &[String]) -> Vec<Text<'_>> {
        cells.iter().map(|cell| Text(cell)).collect()
    }
    let mut headers = Shared::new();
    let excerpts = findings.iter().map(|finding| {
        finding.excerpt.as_deref().map(|excerpt| match excerpt {
            Excerpt::Lines(lines) => {
                let Lines { first_line, before, marked, after } = printable_lines(lines);
                Source::Lines(first_line, before, marked, after)
            }
            Excerpt::Row(row) => Source::Row {
                headers: headers.index(&*row.headers),
                skipped: row.skipped,
                cells: row.cells.iter().map(|cell| Cell(cell)).collect(),
                marked: row.marked,
            },
        })
    });
    Block { excerpts: excerpts.collect(), headers: headers.items.into_iter().map(texts).collect() }
}

fn write_json(id: &str, value: &impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write!(out, r#"<script type="application/json" id="{id}">"#)?;
    let mut json = BufWriter::new(InScript(out));
    serde_json::to_writer(&mut json, value)?;
    writeln!(json.into_inner().map_err(io::IntoInnerError::into_error)?.0, "</script>")
}

/// Passes JSON on with no `<` in it, so that nothing can end the element or open a comment.
struct InScript<'a>(&'a mut dyn Write);

impl Write for InScript<'_> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        let mut written = 0;
        for at in memchr::memchr_iter(b'<', json) {
            self.0.write_all(&json[written..at])?;
            self.0.write_all(b"\\u003c")?;
            written = at + 1;
        }
        self.0.write_all(&json[written..]).map(|()| json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

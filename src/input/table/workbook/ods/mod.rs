//! Reads the cells of an OpenDocument spreadsheet.
//!
//! calamine reads this format too, but it shows no number formats, errors, merged cells or hidden rows, and it holds
//! every sheet whole. Here a row is read when it is asked for, and empty cells cost nothing however often they repeat.

mod cells;
mod events;
mod styles;
mod value;

use std::io::{Cursor, Read};

use hashbrown::HashMap;
use jiff::civil::Date;
use zip::ZipArchive;

use self::cells::OdsCells;
use self::events::{Events, Node};
use self::styles::Styles;
use self::value::USUAL_NULL_DATE;
use super::archive::{Problem, budget_of};
use super::number_format::NumberFormat;
use super::stored::{Cells, Detail, Sheet, Workbook};

const CONTENT: &str = "content.xml";
/// The list of a package's parts is never this long.
const MOST_MANIFEST_BYTES: u64 = 1 << 20;

pub(super) struct OdsBook<'b> {
    archive: ZipArchive<Cursor<&'b [u8]>>,
    budget: u64,
    outline: Outline,
}

/// What holds for all cells.
struct Outline {
    sheets: Vec<Sheet>,
    styles: Styles,
    /// By the name of a cell style.
    formats: HashMap<String, NumberFormat>,
    general: NumberFormat,
    null_date: Date,
}

impl<'b> OdsBook<'b> {
    pub(super) fn open(bytes: &'b [u8]) -> Result<Self, Problem> {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(Problem::damaged)?;
        let mut manifest = Vec::new();
        if let Ok(part) = archive.by_name("META-INF/manifest.xml") {
            part.take(MOST_MANIFEST_BYTES).read_to_end(&mut manifest).map_err(Problem::damaged)?;
        }
        if memchr::memmem::find(&manifest, b"encryption-data").is_some() {
            return Err(Problem::Encrypted);
        }
        let budget = budget_of(bytes);
        let mut styles = Styles::default();
        if let Ok(part) = archive.by_name("styles.xml") {
            styles.read(&mut Events::new(part, budget))?;
        }
        let part = archive.by_name(CONTENT).map_err(Problem::damaged)?;
        if part.size() > budget {
            return Err(Problem::Bomb(budget));
        }
        let outline = Outline::read(&mut Events::new(part, budget), styles)?;
        Ok(Self { archive, budget, outline })
    }
}

impl Outline {
    fn read(events: &mut Events<impl Read>, mut styles: Styles) -> Result<Self, Problem> {
        styles.read(events)?;
        loop {
            match events.next()? {
                Node::Start(tag) if tag.name() == "spreadsheet" => break,
                Node::Text(_) => {}
                _ => return Err(Problem::OtherFormat("an OpenDocument file with no spreadsheet in it")),
            }
        }
        let (mut sheets, mut null_date) = (Vec::new(), USUAL_NULL_DATE);
        let mut depth = 1_usize;
        while depth > 0 {
            match events.next()? {
                Node::Start(tag) if tag.name() == "table" && depth == 1 => {
                    let is_hidden =
                        tag.attribute("style-name")?.is_some_and(|style| styles.hidden_sheets.contains(&style));
                    sheets.push(Sheet { name: tag.attribute("name")?.unwrap_or_default(), is_visible: !is_hidden });
                    let name = tag.qualified_name();
                    events.skip_table(&name)?;
                }
                Node::Start(tag) => {
                    if tag.name() == "null-date"
                        && let Some(date) = tag.attribute("date-value")?
                    {
                        null_date = date.parse().map_err(Problem::damaged)?;
                    }
                    depth += 1;
                }
                Node::End => depth -= 1,
                Node::Text(_) => {}
            }
        }
        events.finish()?;
        Ok(Self { sheets, formats: styles.formats(), styles, general: NumberFormat::default(), null_date })
    }
}

impl Workbook for OdsBook<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        self.outline.sheets.clone()
    }

    fn cells(&mut self, sheet: &str, _: Detail) -> Result<Box<dyn Cells<'_> + '_>, Problem> {
        let mut events = Events::new(self.archive.by_name(CONTENT).map_err(Problem::damaged)?, self.budget);
        loop {
            let Node::Start(tag) = events.next()? else { continue };
            match tag.name() {
                "table" if tag.attribute("name")?.unwrap_or_default() == sheet => break,
                "table" => events.skip_element()?,
                _ => {}
            }
        }
        Ok(Box::new(OdsCells::new(events, &self.outline)))
    }
}

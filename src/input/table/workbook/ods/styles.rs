//! Reads the styles of an OpenDocument spreadsheet, and words its number styles as Excel's format codes.

use std::io::Read;

use hashbrown::{HashMap, HashSet};

use super::events::{Events, Node, Tag};
use crate::input::table::workbook::archive::Problem;
use crate::input::table::workbook::number_format::NumberFormat;

/// No format has more places than this, and a cell style has no more ancestors.
const MOST: u32 = 64;

#[derive(Default)]
pub(super) struct Styles {
    number_styles: HashMap<String, NumberStyle>,
    cell_styles: HashMap<String, CellStyle>,
    pub hidden_sheets: HashSet<String>,
    /// The styles of rows that have no height.
    pub flat_rows: HashSet<String>,
}

#[derive(Default)]
struct NumberStyle {
    code: String,
    /// Each condition, such as `>=0`, with the style that applies then.
    conditions: Vec<(String, String)>,
}

struct CellStyle {
    parent: Option<String>,
    number_style: Option<String>,
}

impl Styles {
    /// Reads a part up to the start of its body, or to its end if it has none.
    pub(super) fn read(&mut self, events: &mut Events<impl Read>) -> Result<(), Problem> {
        let mut depth = 0_usize;
        // The name of the style that is open.
        let mut style = String::new();
        loop {
            let tag = match events.next()? {
                Node::Start(tag) => tag,
                Node::End if depth <= 1 => return Ok(()),
                Node::End => {
                    depth -= 1;
                    continue;
                }
                Node::Text(_) => continue,
            };
            match tag.name() {
                "body" => return Ok(()),
                "number-style" | "currency-style" | "percentage-style" | "date-style" | "time-style" | "text-style" => {
                    let name = tag.attribute("name")?.unwrap_or_default();
                    let counts_hours = tag.attribute("truncate-on-overflow")?.as_deref() == Some("false");
                    let is_percentage = tag.name() == "percentage-style";
                    let mut number_style = NumberStyle::read(events)?;
                    number_style.code += if counts_hours {
                        "[h]"
                    } else if is_percentage {
                        "%"
                    } else {
                        ""
                    };
                    self.number_styles.insert(name, number_style);
                    continue;
                }
                "style" => {
                    style = tag.attribute("name")?.unwrap_or_default();
                    if tag.attribute("family")?.as_deref() == Some("table-cell") {
                        let (parent, number_style) =
                            (tag.attribute("parent-style-name")?, tag.attribute("data-style-name")?);
                        self.cell_styles.insert(style.clone(), CellStyle { parent, number_style });
                    }
                }
                "table-properties" if tag.attribute("display")?.as_deref() == Some("false") => {
                    self.hidden_sheets.insert(style.clone());
                }
                "table-row-properties" => {
                    let height = tag.attribute("row-height")?.unwrap_or_default();
                    if height.trim_end_matches(char::is_alphabetic).parse() == Ok(0.0) {
                        self.flat_rows.insert(style.clone());
                    }
                }
                _ => {}
            }
            depth += 1;
        }
    }

    /// The format of each cell style that has one, or inherits one.
    pub(super) fn formats(&self) -> HashMap<String, NumberFormat> {
        let format = |(name, style): (&String, &CellStyle)| {
            let ancestors = std::iter::successors(Some(style), |style| self.cell_styles.get(style.parent.as_ref()?));
            let number_style = ancestors.take(MOST as usize).find_map(|style| style.number_style.as_ref())?;
            Some((name.clone(), NumberFormat::parse(&self.code_of(self.number_styles.get(number_style)?))))
        };
        self.cell_styles.iter().filter_map(format).collect()
    }

    fn code_of(&self, style: &NumberStyle) -> String {
        let section = |(condition, name): &(String, String)| {
            Some(format!("[{condition}]{};", self.number_styles.get(name)?.code))
        };
        style.conditions.iter().filter_map(section).chain([style.code.clone()]).collect()
    }
}

impl NumberStyle {
    /// Reads the children of the style whose start tag came last.
    fn read(events: &mut Events<impl Read>) -> Result<Self, Problem> {
        let mut style = Self::default();
        loop {
            let tag = match events.next()? {
                Node::Start(tag) => tag,
                Node::End => return Ok(style),
                Node::Text(_) => continue,
            };
            let code = match tag.name() {
                "number" => {
                    let digits = Digits::of(&tag)?;
                    style.code += &digits.code(events)?;
                    continue;
                }
                "text" => {
                    style.code += &literal(&events.rest_of_element()?);
                    continue;
                }
                "currency-symbol" => "[$]",
                "fill-character" => {
                    style.code += if events.rest_of_element()? == "0" { "*0" } else { "" };
                    continue;
                }
                "map" => {
                    let condition = tag.attribute("condition")?.unwrap_or_default();
                    let condition = condition.trim_start_matches("value()").replace("!=", "<>");
                    style.conditions.push((condition, tag.attribute("apply-style-name")?.unwrap_or_default()));
                    ""
                }
                "scientific-number" => "0E+0",
                "fraction" => "?/?",
                "text-content" => "@",
                "year" | "month" | "day" | "day-of-week" | "week-of-year" | "quarter" | "era" => "yy",
                "hours" | "minutes" | "seconds" => "hh",
                _ => "",
            };
            style.code += code;
            events.skip_element()?;
        }
    }
}

fn literal(text: &str) -> String {
    text.chars().flat_map(|character| ['\\', character]).collect()
}

/// What a `number:number` element says.
struct Digits {
    whole: u32,
    places: Option<u32>,
    has_thousands: bool,
    is_scaled: bool,
}

impl Digits {
    fn of(tag: &Tag<'_>) -> Result<Self, Problem> {
        let has_places = tag.attribute("decimal-places")?.is_some();
        let places = tag.count("min-decimal-places", tag.count("decimal-places", 0)?)?;
        Ok(Self {
            whole: tag.count("min-integer-digits", 0)?.min(MOST),
            places: has_places.then_some(places.min(MOST)),
            has_thousands: tag.attribute("grouping")?.as_deref() == Some("true"),
            is_scaled: tag.attribute("display-factor")?.is_some_and(|factor| factor.parse() != Ok(1.0)),
        })
    }

    /// Reads the texts that stand between the digits, up to the end of the element.
    fn code(self, events: &mut Events<impl Read>) -> Result<String, Problem> {
        // Each with the number of digits to its right.
        let mut texts: Vec<(u32, String)> = Vec::new();
        loop {
            match events.next()? {
                Node::Start(tag) => {
                    // A negative position is among the decimals.
                    let position = tag.attribute("position")?.and_then(|text| text.parse().ok()).unwrap_or(0);
                    texts.push((MOST.min(position), events.rest_of_element()?));
                }
                Node::End => break,
                Node::Text(_) => {}
            }
        }
        if self.whole <= 1 && self.places.is_none() && texts.is_empty() {
            return Ok("General".to_owned());
        }
        let width = texts.iter().map(|&(position, _)| position + 1).fold(self.whole.max(1), u32::max);
        let mut code = if self.has_thousands { "#,".to_owned() } else { String::new() };
        for position in (0..width).rev() {
            code.push(if position < self.whole { '0' } else { '#' });
            code.extend(texts.iter().filter(|&&(at, _)| at == position).map(|(_, text)| literal(text)));
        }
        if let Some(places @ 1..) = self.places {
            code = format!("{code}.{}", "0".repeat(places as usize));
        }
        Ok(code + if self.is_scaled { "," } else { "" })
    }
}

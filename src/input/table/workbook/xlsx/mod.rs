//! Reads the cells of an `.xlsx` workbook.

mod hidden;

use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxCellReader, XlsxError, XlsxFormulaMetadata};
use hashbrown::HashMap;

use super::archive::{Features, Problem};
use super::cell::{Cell, UNCALCULATED};
use super::number_format::NumberFormat;
use super::stored::{Cells, Detail, Position, Sheet, SheetLayout, Workbook};

pub(super) struct XlsxBook<'b> {
    bytes: &'b [u8],
    xlsx: Xlsx<Cursor<&'b [u8]>>,
    features: Features,
}

impl<'b> XlsxBook<'b> {
    pub(super) fn open(bytes: &'b [u8], features: Features) -> Result<Self, Problem> {
        Ok(Self { bytes, xlsx: Xlsx::new(Cursor::new(bytes)).map_err(Problem::damaged)?, features })
    }

    fn layout(&mut self, sheet: &str) -> Result<SheetLayout, Problem> {
        let mut layout = SheetLayout::default();
        if self.features.has_merged_cells {
            let ranges = self.xlsx.merge_cells_by_sheet_name(sheet).map_err(Problem::damaged)?;
            layout.merged = ranges.iter().map(|range| (range.start, range.end)).collect();
        }
        if self.features.may_hide_rows {
            let lines = hidden::lines(self.bytes, sheet).map_err(Problem::damaged)?;
            let rows = lines.into_iter().filter_map(|line| u32::try_from(line.checked_sub(1)?).ok());
            layout.hidden = rows.map(|row| row..=row).collect();
        }
        Ok(layout)
    }
}

impl Workbook for XlsxBook<'_> {
    fn sheets(&self) -> Vec<Sheet> {
        let worksheets = self.xlsx.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        worksheets
            .map(|sheet| Sheet { name: sheet.name.clone(), is_visible: sheet.visible == SheetVisible::Visible })
            .collect()
    }

    fn cells(&mut self, sheet: &str, detail: Detail) -> Result<Box<dyn Cells<'_> + '_>, Problem> {
        let (uncalculated, layout) = match detail {
            Detail::Full => (uncalculated(self, sheet).map_err(Problem::damaged)?, self.layout(sheet)?),
            Detail::Preview => Default::default(),
        };
        let counts_from_1904 = self.xlsx.has_1904_epoch();
        let reader = self.xlsx.worksheet_cells_reader(sheet).map_err(Problem::damaged)?;
        let format = |format: &calamine::NumberFormat| NumberFormat::of(&format.format_code, format.format_id);
        let formats = reader.styles().iter().map(|style| style.number_format.as_ref().map(format).unwrap_or_default());
        let formats = formats.collect();
        Ok(Box::new(XlsxCells {
            reader,
            formats,
            general: NumberFormat::default(),
            counts_from_1904,
            uncalculated,
            layout,
        }))
    }
}

struct XlsxCells<'a, 'b> {
    reader: XlsxCellReader<'a, Cursor<&'b [u8]>>,
    formats: Vec<NumberFormat>,
    /// For a cell that has none of the `formats`.
    general: NumberFormat,
    counts_from_1904: bool,
    /// The formulas that have no result.
    uncalculated: HashMap<Position, String>,
    layout: SheetLayout,
}

impl<'a> Cells<'a> for XlsxCells<'a, '_> {
    fn next(&mut self) -> Result<Option<(Position, Cell<'a>)>, Problem> {
        while let Some((stored, style)) = self.reader.next_cell_with_style_id().map_err(Problem::damaged)? {
            let position = stored.get_position();
            let format = self.formats.get(style).unwrap_or(&self.general);
            let cell = match self.uncalculated.remove(&position) {
                Some(formula) => Cell::unusable(formula, UNCALCULATED),
                None => Cell::of(stored.get_value().clone(), format, self.counts_from_1904),
            };
            if !cell.text.is_empty() {
                return Ok(Some((position, cell)));
            }
        }
        Ok(None)
    }

    fn layout(&self) -> &SheetLayout {
        &self.layout
    }
}

fn uncalculated(book: &mut XlsxBook<'_>, sheet: &str) -> Result<HashMap<Position, String>, XlsxError> {
    let mut formulas = HashMap::new();
    if !book.features.has_formulas {
        return Ok(formulas);
    }
    let mut reader = book.xlsx.worksheet_cells_reader(sheet)?;
    while let Some(cell) = reader.next_cell_with_formula_metadata()? {
        // Libraries that cannot calculate store nothing, or a zero with a request to calculate on opening.
        let lacks_result = match cell.value {
            DataRef::Empty => true,
            DataRef::Float(number) => number == 0.0 && book.features.awaits_calculation,
            DataRef::DateTime(serial) => serial.as_f64() == 0.0 && book.features.awaits_calculation,
            _ => false,
        };
        if !lacks_result {
            continue;
        }
        let text = match cell.formula {
            Some(XlsxFormulaMetadata::Normal { formula } | XlsxFormulaMetadata::Shared { formula, .. }) => formula,
            Some(_) => "…".to_owned(),
            None => continue,
        };
        formulas.insert(cell.pos, format!("={text}"));
    }
    Ok(formulas)
}

//! A sheet's delimiter, header and rows.

use std::sync::Arc;

use csv::StringRecord;
use stan_data::{DATA_LIMIT, MOST_BYTES};
use stan_diagnostics::{Diagnostic, FileId, Span, TextRange, TextSize, is_utf16};

use crate::cells::{self, Cell};
use crate::codes::TABLE_FORM;
use crate::{Outcome, Sheet, listed};

/// A comma comes last, since it also stands in numbers and in prose.
const DELIMITERS: [u8; 4] = *b"\t;|,";
/// How far down the header is looked for.
const OPENING_ROWS: usize = 100;

#[derive(Clone)]
pub struct Table {
    pub file: FileId,
    pub text: Arc<str>,
    pub(crate) delimiter: u8,
    /// Trimmed, and empty for a column without a name.
    pub names: Vec<String>,
    /// Where the header and the row after it start.
    header: u32,
    body: u32,
    /// R's `write.table` gives the column of row names no cell in the header.
    unnamed_cells: usize,
    /// How many of the names were expected.
    known: usize,
}

pub(crate) struct Row<'a> {
    pub start: u32,
    record: &'a StringRecord,
    unnamed_cells: usize,
}

impl Row<'_> {
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        trimmed(self.record.get(column + self.unnamed_cells).unwrap_or_default())
    }
}

/// Quotes are left on a cell where a space follows the delimiter.
#[inline]
fn trimmed(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).map_or(cell, str::trim)
}

fn width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

fn reader(text: &str, delimiter: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes())
}

fn start_of(record: &StringRecord) -> u32 {
    record.position().map_or(0, |position| position.byte() as u32)
}

impl Table {
    /// The sheet of this name, or else the one that has the most of the expected columns.
    pub fn choose(
        file: FileId,
        sheets: &[Sheet],
        name: Option<&str>,
        is_expected: &dyn Fn(&str) -> bool,
    ) -> Outcome<Table> {
        let refusal = |code, message: String, help: &str| {
            let start = Span::new(file, TextRange::default());
            Box::new(Diagnostic::error(code, start, message).with_help(help))
        };
        if sheets.iter().any(|sheet| sheet.text.len() > MOST_BYTES) {
            let message =
                format!("the table is over {} MB long, which is the limit", MOST_BYTES >> 20);
            return Err(refusal(&DATA_LIMIT, message, "leave out the columns that are not used"));
        }
        if sheets.iter().any(|sheet| is_utf16(&sheet.text)) {
            let message = "the table is saved as UTF-16".to_owned();
            return Err(refusal(&TABLE_FORM, message, "save it as \"CSV UTF-8\" or as .xlsx"));
        }
        let is_named = |sheet: &&Sheet| name.zip(sheet.name.as_deref()).is_none_or(|(a, b)| a == b);
        let read = |sheet: &Sheet| Table::of(file, sheet, is_expected);
        let mut tables: Vec<Table> = sheets.iter().filter(is_named).filter_map(read).collect();
        let most = tables.iter().map(|table| table.known).max();
        tables.retain(|table| Some(table.known) == most);
        let names: Vec<&str> = sheets.iter().filter_map(|sheet| sheet.name.as_deref()).collect();
        let choices =
            format!("name one of {} as `sheet` in stan-ls.toml", listed(names.into_iter()));
        match (tables.pop(), name) {
            (Some(table), _) if tables.is_empty() => Ok(table),
            (Some(_), _) => {
                let message = "several sheets of the workbook could be the data".to_owned();
                Err(refusal(&TABLE_FORM, message, &choices))
            }
            (None, Some(name)) if !sheets.iter().any(|sheet| is_named(&sheet)) => {
                Err(refusal(&TABLE_FORM, format!("the workbook has no sheet `{name}`"), &choices))
            }
            (None, _) => {
                let help = "give it a row of column names, and a row for each observation";
                Err(refusal(&TABLE_FORM, "the table is empty".to_owned(), help))
            }
        }
    }

    /// Takes the delimiter under which the most names are expected, and then the most rows are as
    /// wide as the header.
    fn of(file: FileId, sheet: &Sheet, is_expected: &dyn Fn(&str) -> bool) -> Option<Table> {
        let delimiters = if sheet.name.is_some() { &DELIMITERS[..1] } else { &DELIMITERS };
        let split = |&delimiter: &u8| Table::split_by(delimiter, file, &sheet.text, is_expected);
        let candidates = delimiters.iter().filter_map(split).rev();
        let best = candidates.max_by_key(|(table, fitting)| (table.known, *fitting))?.0;
        // In a lone column of a text file, a comma can only be part of a cell.
        let is_lone = best.names.len() + best.unnamed_cells == 1 && sheet.name.is_none();
        Some(if is_lone { Table { delimiter: b'\t', ..best } } else { best })
    }

    fn split_by(
        delimiter: u8,
        file: FileId,
        text: &Arc<str>,
        is_expected: &dyn Fn(&str) -> bool,
    ) -> Option<(Table, usize)> {
        let records = reader(text, delimiter).into_records().flatten();
        let rows: Vec<StringRecord> =
            records.filter(|record| width(record) > 0).take(OPENING_ROWS).collect();
        let known =
            |row: &StringRecord| row.iter().filter(|cell| is_expected(trimmed(cell))).count();
        let usual_width = width(rows.get(rows.len() / 2)?);
        let is_wide = |row: &StringRecord| 2 * width(row) > usual_width;
        let position =
            (0..rows.len()).rev().max_by_key(|&at| (known(&rows[at]), is_wide(&rows[at])))?;
        let (header, below) = (&rows[position], &rows[position + 1..]);
        let body = below.first().map_or(text.len() as u32, start_of);
        // Row names are in quotes, where the whole part of a number with a decimal comma is not.
        let has_row_name = |row: &StringRecord| {
            let line = text[start_of(row) as usize..].trim_start();
            row.len() == header.len() + 1 && (line.starts_with('"') || delimiter == b'\t')
        };
        let has_row_names =
            below.iter().all(has_row_name) && below.iter().any(|row| width(row) > header.len());
        let unnamed_cells = usize::from(has_row_names);
        let cells = header.len() + unnamed_cells;
        let fitting = below.iter().filter(|row| cells > 1 && row.len() == cells).count();
        let table = Table {
            file,
            text: text.clone(),
            delimiter,
            names: header.iter().map(|cell| trimmed(cell).to_owned()).collect(),
            header: start_of(header),
            body,
            unnamed_cells,
            known: known(header),
        };
        Some((table, fitting))
    }

    /// Visits the rows that are not empty.
    pub(crate) fn for_each_row(&self, mut visit: impl FnMut(Row) -> Outcome<()>) -> Outcome<()> {
        let mut reader = reader(&self.text[self.body as usize..], self.delimiter);
        let (mut record, unnamed_cells) = (StringRecord::new(), self.unnamed_cells);
        let (cells, mut last) = (self.names.len() + unnamed_cells, self.body);
        // Text in memory, read flexibly, gives no error.
        while reader.read_record(&mut record).unwrap_or(false) {
            let start = self.body + start_of(&record);
            match width(&record) {
                0 => continue,
                width if width > cells => {
                    let message = format!(
                        "row {} has {width} cells, but the header has {cells}",
                        self.row_number(start)
                    );
                    let error = Diagnostic::error(
                        &TABLE_FORM,
                        self.place(start, self.names.len()),
                        message,
                    );
                    let help = "put quotes around a cell that holds the delimiter, such as a decimal comma";
                    return Err(Box::new(error.with_help(help)));
                }
                _ => visit(Row { start, record: &record, unnamed_cells })?,
            }
            last = start;
        }
        let rest = self.text[last as usize..].trim();
        if rest.contains('\n') && rest.matches('"').count() % 2 == 1 {
            let message = format!("a quote in row {} is never closed", self.row_number(last));
            return Err(Box::new(Diagnostic::error(&TABLE_FORM, self.place(last, 0), message)));
        }
        Ok(())
    }

    /// Whether the first value in a column is no number.
    pub(crate) fn starts_with_text(&self, column: usize) -> bool {
        let records = reader(&self.text[self.body as usize..], self.delimiter).into_records();
        let cell = |record: StringRecord| {
            cells::read(
                Row { start: 0, record: &record, unnamed_cells: self.unnamed_cells }.cell(column),
            )
        };
        records.flatten().map(cell).find(|cell| *cell != Cell::Missing) == Some(Cell::Text)
    }

    /// A reader's position may lie before the line breaks that it skipped.
    fn first_letter(&self, start: u32) -> usize {
        let rest = self.text[start as usize..].trim_start_matches(['\r', '\n', '\u{feff}']);
        self.text.len() - rest.len()
    }

    /// As an editor or a spreadsheet numbers it.
    pub(crate) fn row_number(&self, start: u32) -> usize {
        let before = &self.text[..self.first_letter(start)];
        1 + before.matches('\n').count().max(before.matches('\r').count())
    }

    /// Where a column's cell is written, in the row that starts here.
    pub(crate) fn place(&self, start: u32, column: usize) -> Span {
        self.cell_at(start, column + self.unnamed_cells)
    }

    pub fn name_place(&self, column: usize) -> Span {
        self.cell_at(self.header, column)
    }

    pub(crate) fn written(&self, place: Span) -> &str {
        trimmed(&self.text[place.range])
    }

    fn cell_at(&self, row: u32, mut cells_before: usize) -> Span {
        let (mut start, mut is_quoted) = (self.first_letter(row), false);
        let mut end = start;
        for &byte in &self.text.as_bytes()[start..] {
            match byte {
                b'"' if self.text.as_bytes()[start] == b'"' => is_quoted = !is_quoted,
                _ if is_quoted => {}
                b'\n' | b'\r' => break,
                _ if byte != self.delimiter => {}
                _ if cells_before == 0 => break,
                _ => (start, cells_before) = (end + 1, cells_before - 1),
            }
            end += 1;
        }
        let start = if cells_before > 0 { end } else { start };
        Span::new(self.file, TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32)))
    }
}

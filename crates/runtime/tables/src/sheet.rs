//! Every kind of table as delimited text, so that one reader serves all, and a message can show a cell.

use std::fmt::Write;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use calamine::{Data, Range, Reader};
use stan_data::MOST_BYTES;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    Delimited,
    Workbook,
}

#[derive(Clone)]
pub struct Sheet {
    /// Only a workbook's sheets have one.
    pub name: Option<String>,
    pub text: Arc<str>,
}

impl TableFormat {
    pub const ENDINGS: [&str; 7] = ["csv", "tsv", "tab", "xlsx", "xlsm", "xls", "ods"];

    /// Nothing for a file that is no table by its name.
    pub fn of(path: &Path) -> Option<TableFormat> {
        let ending = path.extension()?;
        let position = Self::ENDINGS.iter().position(|known| ending.eq_ignore_ascii_case(known))?;
        Some(if position < 3 { TableFormat::Delimited } else { TableFormat::Workbook })
    }
}

impl Sheet {
    /// The sheets that hold anything, each with a line for each row and tabs between its cells.
    pub fn of_workbook(bytes: &[u8]) -> Result<Vec<Sheet>, String> {
        let unreadable = |error| format!("the file cannot be read as a spreadsheet: {error}");
        let mut workbook =
            calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(unreadable)?;
        let mut sheets = Vec::new();
        for name in workbook.sheet_names() {
            let cells = workbook.worksheet_range(&name).map_err(unreadable)?;
            if !cells.is_empty() {
                sheets.push(Sheet { name: Some(name), text: as_text(&cells)?.into() });
            }
        }
        Ok(sheets)
    }
}

fn as_text(cells: &Range<Data>) -> Result<String, String> {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        for (position, cell) in row.iter().enumerate() {
            text.extend((position > 0).then_some('\t'));
            write_cell(&mut text, cell).expect("a string takes any text");
        }
        text.push('\n');
        if text.len() > MOST_BYTES {
            return Err(format!("a sheet holds over {} MB, which is the limit", MOST_BYTES >> 20));
        }
    }
    Ok(text)
}

fn write_cell(text: &mut String, cell: &Data) -> std::fmt::Result {
    match cell {
        Data::String(words) => {
            write!(text, "\"{}\"", words.replace('"', "\"\"").replace(['\n', '\r'], " "))
        }
        // Its serial number would pass for a measurement.
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            write!(text, "{year}-{month:02}-{day:02}")?;
            match (hour, minute, second) {
                (0, 0, 0) => Ok(()),
                _ => write!(text, " {hour:02}:{minute:02}:{second:02}"),
            }
        }
        // With a fourth decimal, 1.234 cannot be taken for a thousand and more.
        Data::Float(number) => {
            let start = text.len();
            write!(text, "{number}")?;
            let decimals = text[start..].split_once('.').map(|(_, decimals)| decimals.len());
            text.extend((decimals == Some(3)).then_some('0'));
            Ok(())
        }
        other => write!(text, "{other}"),
    }
}

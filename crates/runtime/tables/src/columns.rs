//! Reading the columns that a model uses, in one pass over a table.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stan_data::{DATA_LIMIT, MOST_NUMBERS};
use stan_diagnostics::{Diagnostic, Span};

use crate::cells::{self, Cell};
use crate::codes::{TABLE_CELL, TABLE_FORM, TABLE_MISSING};
use crate::{Decimal, Missing, Outcome, Table, TableOptions, quoted};

/// A last row that starts with one of these sums up the others.
const TOTALS: [&str; 6] = ["total", "totals", "grand total", "sum", "mean", "average"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reading {
    Reals,
    Integers,
    Labels,
}

pub struct Column {
    position: usize,
    reading: Reading,
    /// The variable that it is read for.
    declaration: Span,
    /// For labels, positions in `labels`.
    pub numbers: Vec<f64>,
    /// In the order of their first rows.
    pub labels: Vec<String>,
    label_numbers: FxHashMap<String, u32>,
    /// The rest hold numbers of rows.
    missing: Vec<usize>,
    first_text: Option<usize>,
    first_point: Option<usize>,
    first_comma: Option<usize>,
    /// The cells that could be either of two numbers, each as it is with a decimal comma.
    doubtful: Vec<(usize, f64)>,
}

/// The rows of a table that are kept, and the columns that were asked for.
pub struct Rows {
    pub starts: Arc<Vec<u32>>,
    pub columns: Vec<Column>,
}

impl Column {
    pub fn new(position: usize, reading: Reading, declaration: Span) -> Column {
        Column {
            position,
            reading,
            declaration,
            numbers: Vec::new(),
            labels: Vec::new(),
            label_numbers: FxHashMap::default(),
            missing: Vec::new(),
            first_text: None,
            first_point: None,
            first_comma: None,
            doubtful: Vec::new(),
        }
    }

    #[inline]
    fn push(&mut self, text: &str) {
        let row = self.numbers.len();
        let cell = match self.reading {
            Reading::Labels if cells::is_missing(text) => Cell::Missing,
            Reading::Labels => Cell::Plain(self.number_of_label(text).into()),
            _ => cells::read(text),
        };
        let first = |earlier: &mut Option<usize>| _ = earlier.get_or_insert(row);
        match cell {
            Cell::Plain(_) => {}
            Cell::Missing => self.missing.push(row),
            Cell::Text => first(&mut self.first_text),
            Cell::Point(_) => first(&mut self.first_point),
            Cell::Comma(_) => first(&mut self.first_comma),
            Cell::Either { comma, .. } => self.doubtful.push((row, comma)),
        }
        self.numbers.push(match cell {
            Cell::Plain(x) | Cell::Point(x) | Cell::Comma(x) | Cell::Either { point: x, .. } => x,
            Cell::Missing | Cell::Text => f64::NAN,
        });
    }

    fn number_of_label(&mut self, text: &str) -> u32 {
        self.label_numbers.get(text).copied().unwrap_or_else(|| {
            self.label_numbers.insert(text.to_owned(), self.labels.len() as u32);
            self.labels.push(text.to_owned());
            self.labels.len() as u32 - 1
        })
    }

    /// The decimal mark that its own cells show.
    fn mark(&self) -> Option<Decimal> {
        self.first_point.map(|_| Decimal::Point).or(self.first_comma.map(|_| Decimal::Comma))
    }

    /// Forgets the labels that only dropped rows had.
    fn keep(&mut self, is_kept: &[bool]) {
        let mut flags = is_kept.iter();
        self.numbers.retain(|_| flags.next() == Some(&true));
        if self.reading == Reading::Labels {
            let labels = std::mem::take(&mut self.labels);
            self.label_numbers.clear();
            for old in std::mem::take(&mut self.numbers) {
                self.push(&labels[old as usize]);
            }
        }
    }

    /// An error on the variable, with a cell as its related place. `problem` follows the cell's text.
    pub fn error_at(
        &self,
        code: &'static stan_diagnostics::Code,
        (table, start): (&Table, u32),
        problem: &str,
    ) -> Diagnostic {
        let place = table.place(start, self.position);
        let written = match table.written(place) {
            "" => "empty".to_owned(),
            text => quoted(text),
        };
        let (name, row) = (quoted(&table.names[self.position]), table.row_number(start));
        let message = format!("in row {row}, the column {name} is {written}{problem}");
        Diagnostic::error(code, self.declaration, message).with_related(place, "this cell")
    }
}

impl Table {
    /// There are errors among the findings where a cell cannot be read.
    pub(crate) fn read(
        &self,
        mut columns: Vec<Column>,
        options: &TableOptions,
        findings: &mut Vec<Diagnostic>,
    ) -> Outcome<Rows> {
        let mut starts = Vec::new();
        self.for_each_row(|row| {
            starts.push(row.start);
            columns.iter_mut().for_each(|column| column.push(row.cell(column.position)));
            if starts.len() * columns.len() <= MOST_NUMBERS {
                return Ok(());
            }
            let most = MOST_NUMBERS / 1_000_000;
            let message =
                format!("the table has more than {most} million numbers, which is the limit");
            Err(Box::new(Diagnostic::error(&DATA_LIMIT, self.place(row.start, 0), message)))
        })?;
        self.refuse_totals(&starts)?;
        let mut marks = columns.iter().filter_map(Column::mark);
        let usual_mark = marks.next().filter(|&first| marks.all(|mark| mark == first));
        for column in &mut columns {
            findings.extend(self.settle_numbers(column, &starts, options.decimal, usual_mark));
            findings.extend(self.missing_cells(column, &starts, options.missing));
        }
        if options.missing == Some(Missing::Drop) {
            findings.extend(drop_incomplete(&mut starts, &mut columns));
        }
        Ok(Rows { starts: Arc::new(starts), columns })
    }

    fn refuse_totals(&self, starts: &[u32]) -> Outcome<()> {
        let [others @ .., last] = starts else { return Ok(()) };
        let cell = |start: u32, column| self.written(self.place(start, column));
        let Some(column) = (0..self.names.len().min(3)).find(|&at| !cell(*last, at).is_empty())
        else {
            return Ok(());
        };
        let word = cell(*last, column);
        let is_total =
            TOTALS.iter().any(|total| word.trim_end_matches(':').eq_ignore_ascii_case(total));
        if !is_total || others.iter().any(|&start| cell(start, column) == word) {
            return Ok(());
        }
        let message = format!("the last row, {}, seems to sum up the others", quoted(word));
        let error = Diagnostic::error(&TABLE_FORM, self.place(*last, column), message);
        Err(Box::new(error.with_help("remove it, or if it is an observation, move it further up")))
    }

    /// Reads the doubtful cells under the decimal mark that is given, or that other cells show.
    fn settle_numbers(
        &self,
        column: &mut Column,
        starts: &[u32],
        given: Option<Decimal>,
        usual: Option<Decimal>,
    ) -> Option<Diagnostic> {
        let error = |column: &Column, row: usize, problem, help| {
            Some(column.error_at(&TABLE_CELL, (self, starts[row]), problem).with_help(help))
        };
        if let Some(row) = column.first_text {
            let help = match column.reading {
                Reading::Integers => "to number its labels, give them as `levels` in stan-ls.toml",
                _ => "a cell holds a number alone, without a unit or a remark",
            };
            return error(column, row, ", which is not a number", help);
        }
        let stray = match given {
            Some(Decimal::Point) => column.first_comma,
            Some(Decimal::Comma) => column.first_point,
            None => column.first_point.zip(column.first_comma).map(|(a, b)| a.max(b)),
        };
        if let Some(row) = stray {
            let help = "write every number of a column with the same decimal mark";
            return error(column, row, ", which has the other decimal mark", help);
        }
        let &(row, with_comma) = column.doubtful.first()?;
        // Only the countries that write semicolons between cells group thousands with a point.
        let has_point = with_comma.abs() > column.numbers[row].abs();
        let likely = (has_point && self.delimiter != b';').then_some(Decimal::Point);
        match given.or(column.mark()).or(usual).or(likely) {
            Some(Decimal::Point) => {}
            Some(Decimal::Comma) => {
                column.doubtful.iter().for_each(|&(row, number)| column.numbers[row] = number)
            }
            None => {
                let help = "say which mark is the decimal one in stan-ls.toml: `decimal = \",\"` or `\".\"`";
                return error(column, row, ", whose mark may set off decimals or thousands", help);
            }
        }
        None
    }

    fn missing_cells(
        &self,
        column: &Column,
        starts: &[u32],
        wish: Option<Missing>,
    ) -> Option<Diagnostic> {
        let (&row, count) = (column.missing.first()?, column.missing.len());
        let cells = if count == 1 { "cell" } else { "cells" };
        let help = match (wish, column.reading) {
            (Some(Missing::Drop), _) => return None,
            (Some(Missing::Nan), Reading::Reals) => {
                let name = quoted(&self.names[column.position]);
                let message = format!("{count} missing {cells} in the column {name}, read as NaN");
                return Some(Diagnostic::hint(&TABLE_MISSING, column.declaration, message));
            }
            (_, Reading::Reals) => {
                "fill it in, leave such rows out with `--missing drop`, or read NaN with `--missing nan`"
            }
            _ => {
                "fill it in, or leave such rows out with `--missing drop`; an integer cannot be NaN"
            }
        };
        let problem =
            format!(", but Stan has no missing value; the column has {count} missing {cells}");
        Some(column.error_at(&TABLE_MISSING, (self, starts[row]), &problem).with_help(help))
    }

    /// What each column holds, for writing a `data` block.
    pub fn summarise(&self) -> Outcome<Vec<ColumnSummary>> {
        let summary =
            |name: &String| ColumnSummary { name: name.clone(), kind: ColumnKind::Binary };
        let mut summaries: Vec<ColumnSummary> = self.names.iter().map(summary).collect();
        self.for_each_row(|row| {
            for (position, summary) in summaries.iter_mut().enumerate() {
                summary.kind = summary.kind.max(ColumnKind::of(cells::read(row.cell(position))));
            }
            Ok(())
        })?;
        summaries.retain(|summary| !summary.name.is_empty());
        Ok(summaries)
    }
}

fn drop_incomplete(starts: &mut Vec<u32>, columns: &mut [Column]) -> Option<Diagnostic> {
    let declaration = columns.iter().find(|column| !column.missing.is_empty())?.declaration;
    let mut is_kept = vec![true; starts.len()];
    columns.iter().flat_map(|column| &column.missing).for_each(|&row| is_kept[row] = false);
    columns.iter_mut().for_each(|column| column.keep(&is_kept));
    let mut flags = is_kept.iter();
    starts.retain(|_| flags.next() == Some(&true));
    let (all, dropped) = (is_kept.len(), is_kept.len() - starts.len());
    let message = format!("{dropped} of the table's {all} rows left out, for missing cells");
    Some(Diagnostic::hint(&TABLE_MISSING, declaration, message))
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnSummary {
    pub name: String,
    pub kind: ColumnKind,
}

/// The narrowest of these that every cell with a value fits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ColumnKind {
    Binary,
    Count,
    Integer,
    Real,
    Text,
}

impl ColumnKind {
    fn of(cell: Cell) -> ColumnKind {
        match cell {
            Cell::Missing | Cell::Plain(0.0 | 1.0) => ColumnKind::Binary,
            Cell::Plain(x) if f64::from(x as i32) == x && x > 0.0 => ColumnKind::Count,
            Cell::Plain(x) if f64::from(x as i32) == x => ColumnKind::Integer,
            Cell::Text => ColumnKind::Text,
            _ => ColumnKind::Real,
        }
    }
}

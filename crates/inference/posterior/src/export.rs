//! Draws and summaries as CSV for R, pandas and spreadsheets.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};

use crate::names::{indices_of, without_indices};
use crate::{Draws, Labels, Row, table, variable_of};

/// As tidybayes names them. The columns of indices come before these.
const TIDY_HEADINGS: [&str; 5] = [".chain", ".iteration", ".draw", ".variable", ".value"];
const SUMMARY_HEADINGS: [&str; 4] = ["name", "label", "mean", "mcse"];
/// What R and pandas both read as missing.
const MISSING: &str = "NA";

/// Whether a file's first line is that of tidy draws.
pub fn is_tidy(line: &str) -> bool {
    line.trim_end().ends_with(&TIDY_HEADINGS.join(","))
}

pub(crate) fn is_summary(line: &str) -> bool {
    line.starts_with(&SUMMARY_HEADINGS.join(","))
}

/// A user's text, with a leading `'` where a spreadsheet would take it for a formula.
fn as_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    let is_number = text.parse().is_ok_and(f64::is_finite);
    if is_formula && !is_number { format!("'{text}").into() } else { text.into() }
}

/// With the fewest digits that read back exactly, and in R's words where it is not finite.
fn digits(value: f64, buffer: &mut zmij::Buffer) -> &str {
    match value {
        f64::INFINITY => "Inf",
        f64::NEG_INFINITY => "-Inf",
        _ if value.is_nan() => "NaN",
        _ => buffer.format_finite(value).trim_end_matches(".0"),
    }
}

/// Every row at full precision, with the names that JSON has.
pub fn summary(rows: &[&Row], probabilities: &[f64], output: impl Write) -> io::Result<()> {
    let mut output = ::csv::Writer::from_writer(output);
    let names = SUMMARY_HEADINGS[..2].iter().map(|&name| name.to_owned());
    output.write_record(names.chain(table::figure_names(probabilities)))?;
    let mut buffer = zmij::Buffer::new();
    for row in rows {
        // Both begin with the variable's name, so neither can be a formula.
        output.write_field(&row.name)?;
        output.write_field(row.shown())?;
        for figure in row.figures() {
            output.write_field(if figure.is_nan() {
                MISSING
            } else {
                digits(figure, &mut buffer)
            })?;
        }
        output.write_record(None::<&str>)?;
    }
    output.flush()
}

/// The cells that tell which element a column is, each under its heading.
fn index_cells(column: &str, labels: &Labels) -> Vec<(String, String)> {
    let (sizes, mut cells) = (labels.sizes_of(column), Vec::new());
    for (dimension, index) in indices_of(column).enumerate() {
        let size = sizes.get(dimension).map_or("", String::as_str);
        let heading = match sizes.iter().take(dimension).filter(|other| *other == size).count() {
            _ if size.is_empty() => format!("index_{}", dimension + 1),
            0 => size.to_owned(),
            earlier => format!("{size}_{}", earlier + 1),
        };
        let label = labels.name(size, index).map(|name| as_text(name).into_owned());
        let label = label.map(|label| (format!("{heading}_label"), label));
        cells.push((heading, index.to_owned()));
        cells.extend(label);
    }
    cells
}

/// tidybayes's order of the elements of each variable. In Stan's, the first index is fastest.
fn last_index_fastest<'a>(rows: &[&'a Row]) -> Vec<&'a Row> {
    let mut rows = rows.to_vec();
    for variable in rows.chunk_by_mut(|a, b| variable_of(&a.name) == variable_of(&b.name)) {
        variable.sort_by_cached_key(|row| {
            let indices = indices_of(&row.name).map(|index| index.parse().ok());
            (without_indices(&row.name), indices.collect::<Vec<Option<usize>>>())
        });
    }
    rows
}

/// A line for each draw of each row's column, as tidybayes's `gather_draws` gives them. An index's
/// column is named after its size, so that variables of one size share it.
pub fn tidy(draws: &Draws, rows: &[&Row], output: impl Write) -> io::Result<()> {
    let mut headings: Vec<String> = Vec::new();
    for (heading, _) in rows.iter().flat_map(|row| index_cells(&row.name, &draws.labels)) {
        if !headings.contains(&heading) {
            headings.push(heading);
        }
    }
    let mut output = ::csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(output);
    output.write_record(headings.iter().map(String::as_str).chain(TIDY_HEADINGS))?;
    let numbers: Vec<String> = (1..=draws.count()).map(|number| number.to_string()).collect();
    let mut buffer = zmij::Buffer::new();
    for row in last_index_fastest(rows) {
        let cells: HashMap<_, _> = index_cells(&row.name, &draws.labels).into_iter().collect();
        let cell = |heading| cells.get(heading).map_or(MISSING, String::as_str);
        let indices: Vec<&str> = headings.iter().map(cell).collect();
        let variable = without_indices(&row.name);
        let places = draws.chains.iter().zip(&numbers).flat_map(|(chain, number)| {
            numbers[..draws.length_of(chain)].iter().map(move |iteration| (number, iteration))
        });
        for (((chain, iteration), draw), value) in
            places.zip(&numbers).zip(draws.column(row.column))
        {
            let rest = [chain, iteration, draw, &variable, digits(value, &mut buffer)];
            output.write_record(indices.iter().chain(&rest))?;
        }
    }
    output.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_matrix_is_gathered_row_by_row() {
        let names = ["m[2,1]", "m[10,1]", "m[2,2]", "a"];
        let rows = names.map(|name| Row { name: name.into(), ..Row::undefined() });
        let sorted = last_index_fastest(&rows.each_ref());
        assert!(sorted.iter().map(|row| &row.name).eq(["m[2,1]", "m[2,2]", "m[10,1]", "a"]));
    }

    #[test]
    fn only_what_would_be_a_formula_is_marked_as_text() {
        for formula in ["=1+1", "+a", "-inf", "@SUM(A1)", "\t=1", "-1+1"] {
            assert_eq!(as_text(formula), format!("'{formula}"));
        }
        for plain in ["Ross", "a=b", "-3", "+1.5"] {
            assert_eq!(as_text(plain), plain);
        }
    }
}

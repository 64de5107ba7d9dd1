//! Summaries as aligned text and as Markdown.

use crate::{Histogram, Loo, Method, Provenance, Row, statistic, variable_of};

/// A table longer than this shortens its containers of parameters too.
const MOST_ROWS: usize = 200;
/// The most elements of a container that is shown whole: of parameters in a long table or with
/// labels, and of other derived values.
const LONG_CONTAINER: usize = 20;
const LONG_DERIVED: usize = 10;
const ELEMENTS_SHOWN: usize = 5;

pub enum Line {
    /// The first is aligned to the left, and the others to the right.
    Cells(Vec<String>),
    Note(String),
}

pub fn align(lines: &[Line]) -> String {
    let mut widths: Vec<usize> = Vec::new();
    for line in lines {
        let Line::Cells(cells) = line else { continue };
        widths.resize(widths.len().max(cells.len()), 0);
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.chars().count().max(*width);
        }
    }
    let padded = |(index, (cell, &width)): (usize, (&String, &usize))| match index {
        0 => format!("{cell:<width$}"),
        _ => format!("  {cell:>width$}"),
    };
    let text = |line: &Line| match line {
        Line::Cells(cells) => cells.iter().zip(&widths).enumerate().map(padded).collect(),
        Line::Note(note) => note.clone(),
    };
    lines.iter().map(|line| format!("{}\n", text(line).trim_end())).collect()
}

/// `5` for 0.05, and `2.5` for 0.025.
pub fn percent(probability: f64) -> String {
    format!("{}", (probability * 1e12).round() / 1e10)
}

/// As JSON and CSV name a row's figures.
pub fn figure_names(probabilities: &[f64]) -> Vec<String> {
    headings(probabilities, |percent| format!("q{percent}"))
}

fn headings(probabilities: &[f64], quantile: fn(String) -> String) -> Vec<String> {
    let mut headings = ["mean", "mcse", "sd"].map(String::from).to_vec();
    headings.extend(probabilities.iter().map(|&probability| quantile(percent(probability))));
    headings.extend(["ess_bulk", "ess_tail", "r_hat"].map(String::from));
    headings
}

/// The figures that a table for people shows.
struct Columns {
    headings: Vec<String>,
    has_chains: bool,
}

impl Columns {
    fn new(probabilities: &[f64], method: Method) -> Columns {
        let headings = headings(probabilities, |percent| percent + "%");
        Columns { headings, has_chains: method.has_chains() }
    }

    /// `name`, and then those of the figures that apply to the method.
    fn cells(&self, name: &str, figures: Vec<String>) -> Vec<String> {
        let needs_chains = |name: &str| matches!(name, "mcse" | "ess_bulk" | "ess_tail" | "r_hat");
        let named = figures.into_iter().zip(&self.headings);
        let shown = named.filter(|(_, heading)| self.has_chains || !needs_chains(heading));
        [name.to_owned()].into_iter().chain(shown.map(|(cell, _)| cell)).collect()
    }
}

/// The parameters, what is derived from them, and last the log density.
fn in_reading_order<'a>(rows: &[&'a Row]) -> Vec<&'a Row> {
    let mut rows = rows.to_vec();
    rows.sort_by_key(|row| row.name == statistic::LOG_DENSITY);
    rows
}

/// With `shortened_by`, which tells what is derived, long containers show only their first elements.
pub fn summary(
    rows: &[&Row],
    probabilities: &[f64],
    method: Method,
    shortened_by: Option<&Provenance>,
) -> String {
    let (columns, rows) = (Columns::new(probabilities, method), in_reading_order(rows));
    let variables = || rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name));
    let is_derived =
        |row: &Row| shortened_by.is_some_and(|run| run.is_derived(variable_of(&row.name)));
    let length = |variable: &[&Row], cuts_parameters: bool| {
        let most = match is_derived(variable[0]) {
            true if variable[0].label.is_none() => LONG_DERIVED,
            false if !cuts_parameters => usize::MAX,
            _ => LONG_CONTAINER,
        };
        if variable.len() > most { ELEMENTS_SHOWN } else { variable.len() }
    };
    let is_long = variables().map(|variable| length(variable, false)).sum::<usize>() > MOST_ROWS;
    let line = |row: &&Row| {
        let mut cells = columns.cells(row.shown(), figures(row));
        cells.push(bars(&row.histogram));
        Line::Cells(cells)
    };
    let mut lines = vec![Line::Cells(columns.cells("", columns.headings.clone()))];
    for variable in variables() {
        let (shown, hidden) =
            variable.split_at(length(variable, is_long && shortened_by.is_some()));
        lines.extend(shown.iter().map(line));
        lines.extend((!hidden.is_empty()).then(|| Line::Note(omission(hidden))));
    }
    align(&lines)
}

/// Every row, as a pipe table.
pub fn markdown(rows: &[&Row], probabilities: &[f64], method: Method) -> String {
    let columns = Columns::new(probabilities, method);
    let heading = columns.cells("name", columns.headings.clone());
    let rule = format!("|:--{}|\n", "|--:".repeat(heading.len() - 1));
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rows = in_reading_order(rows).into_iter();
    let body = rows.map(|row| line(columns.cells(&as_code(row.shown()), figures(row))));
    [line(heading), rule].into_iter().chain(body).collect()
}

/// A code span, in which no label is taken for markup or for the end of its cell.
fn as_code(name: &str) -> String {
    let longest_run = name.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    // Readers disagree on whether a backslash before `\|` undoes its escape.
    format!("{fence}{}{fence}", name.replace("\\|", "\\ |").replace('|', "\\|"))
}

pub fn loo(loo: &Loo) -> String {
    let Loo { elpd, standard_error, parameters, reliable_k, pointwise } = loo;
    format!(
        "Leave-one-out: elpd_loo {elpd:.1} (standard error {standard_error:.1}), p_loo \
         {parameters:.1}. Pareto k is above {reliable_k:.2} for {} of {} observations.\n",
        loo.unreliable().count(),
        pointwise.len()
    )
}

fn omission(hidden: &[&Row]) -> String {
    let variable = variable_of(&hidden[0].name);
    let ess = hidden.iter().fold(f64::NAN, |least, row| least.min(row.ess_bulk));
    let r_hat = hidden.iter().fold(f64::NAN, |most, row| most.max(row.r_hat));
    let worst = format!(", with ess_bulk from {ess:.0} and r_hat up to {}", show_r_hat(r_hat));
    let worst = if ess.is_nan() { "" } else { &worst };
    format!("  … {} more{worst} (--pars {variable} shows all)", hidden.len())
}

/// As text, in the order of [`Row::figures`].
pub fn figures(row: &Row) -> Vec<String> {
    let precision = |value: f64| if row.sd > 0.0 { row.sd } else { value / 10.0 };
    let estimate = |value: f64| rounded(value, precision(value));
    // A heavy tail makes the standard deviation far wider than the gaps between the quantiles.
    let quantile = |&value: &f64| {
        let gaps = row.quantiles.iter().map(|other| (other - value).abs());
        let gap = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
        rounded(value, if gap < row.sd / 10.0 { gap } else { precision(value) })
    };
    let or_dash = |value: f64, text: String| if value.is_nan() { "-".to_owned() } else { text };
    let mut cells = vec![estimate(row.mean)];
    cells.push(or_dash(row.mcse, rounded(row.mcse, row.mcse * 10.0)));
    cells.push(or_dash(row.sd, estimate(row.sd)));
    cells.extend(row.quantiles.iter().map(quantile));
    cells.extend([row.ess_bulk, row.ess_tail].map(|size| or_dash(size, format!("{size:.0}"))));
    cells.push(or_dash(row.r_hat, show_r_hat(row.r_hat)));
    cells
}

/// A value to the place of the third significant digit of `precision`.
pub fn rounded(value: f64, precision: f64) -> String {
    if !value.is_finite() || !precision.is_normal() {
        let text = if value == 0.0 { "0".to_owned() } else { format!("{value:.2e}") };
        return text.replace("inf", "Inf");
    }
    let decimals = 2.0 - precision.abs().log10().floor();
    if decimals > 7.0 && value.abs() < 1e-3 || decimals < -6.0 || value.abs() >= 1e15 {
        let digits = decimals + value.abs().log10().floor();
        format!("{value:.*e}", digits.clamp(2.0, 15.0) as usize)
    } else {
        let text = format!("{value:.*}", decimals.clamp(0.0, 9.0) as usize);
        if text.parse() == Ok(0.0) { text.replace('-', "") } else { text }
    }
}

pub fn bars(histogram: &Histogram) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let tallest = histogram.counts.iter().fold(1, |tallest, &count| count.max(tallest));
    let bar = |&count: &u32| BARS[(8 * u64::from(count)).div_ceil(u64::from(tallest)) as usize];
    histogram.counts.iter().map(bar).collect()
}

/// Chains that never move give an R-hat that is only rounding error.
pub fn show_r_hat(r_hat: f64) -> String {
    if r_hat > 100.0 { ">100".to_owned() } else { format!("{r_hat:.3}") }
}

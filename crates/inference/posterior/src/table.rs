//! Summaries as aligned text.

use crate::{Histogram, LOG_LIKELIHOOD, Loo, Method, Row, variable_of};

/// A table longer than this shortens its containers.
const MOST_ROWS: usize = 200;
const LONG_CONTAINER: usize = 20;
const ELEMENTS_SHOWN: usize = 10;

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

/// Unless `in_full`, a long table shows only the first elements of each large container, and so
/// does any table for the log likelihoods.
pub fn summary(rows: &[&Row], probabilities: &[f64], method: Method, in_full: bool) -> String {
    let mut heading = ["", "mean", "mcse", "sd"].map(String::from).to_vec();
    heading.extend(probabilities.iter().map(|&probability| percent(probability) + "%"));
    heading.extend(["ess_bulk", "ess_tail", "r_hat", ""].map(String::from));
    let needs_chains = |name: &str| matches!(name, "mcse" | "ess_bulk" | "ess_tail" | "r_hat");
    let line = |cells: Vec<String>| {
        let named = cells.into_iter().zip(&heading);
        let shown = named.filter(|(_, name)| method.has_chains() || !needs_chains(name));
        Line::Cells(shown.map(|(cell, _)| cell).collect())
    };
    let mut lines = vec![line(heading.clone())];
    for variable in rows.chunk_by(|a, b| variable_of(&a.name) == variable_of(&b.name)) {
        let may_cut = rows.len() > MOST_ROWS || variable_of(&variable[0].name) == LOG_LIKELIHOOD;
        let is_cut = !in_full && may_cut && variable.len() > LONG_CONTAINER;
        let (shown, hidden) =
            variable.split_at(if is_cut { ELEMENTS_SHOWN } else { variable.len() });
        lines.extend(shown.iter().map(|row| line(cells(row))));
        lines.extend(is_cut.then(|| Line::Note(omission(hidden))));
    }
    align(&lines)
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

fn cells(row: &Row) -> Vec<String> {
    let estimate = |value: f64| rounded(value, if row.sd > 0.0 { row.sd } else { value / 10.0 });
    let or_dash = |value: f64, text: String| if value.is_nan() { "-".to_owned() } else { text };
    let mut cells = vec![row.shown().to_owned(), estimate(row.mean)];
    cells.push(or_dash(row.mcse, rounded(row.mcse, row.mcse * 10.0)));
    cells.push(or_dash(row.sd, estimate(row.sd)));
    cells.extend(row.quantiles.iter().map(|&value| estimate(value)));
    cells.extend([row.ess_bulk, row.ess_tail].map(|size| or_dash(size, format!("{size:.0}"))));
    cells.push(or_dash(row.r_hat, show_r_hat(row.r_hat)));
    cells.push(bars(&row.histogram));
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

fn bars(histogram: &Histogram) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let tallest = histogram.counts.iter().fold(1, |tallest, &count| count.max(tallest));
    let bar = |&count: &u32| BARS[(8 * u64::from(count)).div_ceil(u64::from(tallest)) as usize];
    histogram.counts.iter().map(bar).collect()
}

/// Chains that never move give an R-hat that is only rounding error.
pub fn show_r_hat(r_hat: f64) -> String {
    if r_hat > 100.0 { ">100".to_owned() } else { format!("{r_hat:.3}") }
}

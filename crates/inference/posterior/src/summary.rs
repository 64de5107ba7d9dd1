//! The summary of every column.

use rayon::prelude::*;

use crate::column::Analyst;
use crate::ranks::Scores;
use crate::repeats::originals;
use crate::{Draws, Loo, Method, Pointwise, statistic, variable_of};

pub const USUAL_PROBABILITIES: [f64; 3] = [0.05, 0.5, 0.95];
pub const BINS: usize = 10;
/// Columns gathered together: those that share a cache line in each draw.
const BLOCK: usize = 8;
/// By convention, the variable that holds each observation's log likelihood.
pub const LOG_LIKELIHOOD: &str = "log_lik";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub probabilities: Vec<f64>,
    /// For `lp__` and each of the model's columns.
    pub rows: Vec<Row>,
    /// Where draws of the posterior itself have a finite `log_lik`.
    pub loo: Option<Loo>,
    /// Of an approximation's importance ratios, where they are known.
    pub pareto_k: Option<f64>,
}

/// What cannot be estimated is NaN, as for a constant, a column with NaN or very few draws. So are
/// `mcse`, the effective sizes and `r_hat` unless the method [has chains](Method::has_chains).
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub name: String,
    /// Such as `u[Ross]`, where a table names an index.
    pub label: Option<String>,
    /// In the draws.
    pub column: usize,
    pub mean: f64,
    pub mcse: f64,
    pub sd: f64,
    /// One for each of the summary's probabilities.
    pub quantiles: Vec<f64>,
    pub ess_bulk: f64,
    pub ess_tail: f64,
    pub r_hat: f64,
    pub histogram: Histogram,
}

/// Equal bins over the central 99% of the draws. Empty for a constant or where some are not finite.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Histogram {
    pub from: f64,
    pub to: f64,
    pub counts: [u32; BINS],
}

impl Row {
    /// The label, or else the name.
    pub fn shown(&self) -> &str {
        self.label.as_ref().unwrap_or(&self.name)
    }

    /// In the order of [`figure_names`](crate::table::figure_names).
    pub fn figures(&self) -> impl Iterator<Item = f64> {
        let (moments, quantiles) =
            ([self.mean, self.mcse, self.sd], self.quantiles.iter().copied());
        moments.into_iter().chain(quantiles).chain([self.ess_bulk, self.ess_tail, self.r_hat])
    }

    pub(crate) fn undefined() -> Row {
        Row {
            name: String::new(),
            label: None,
            column: 0,
            mean: f64::NAN,
            mcse: f64::NAN,
            sd: f64::NAN,
            quantiles: Vec::new(),
            ess_bulk: f64::NAN,
            ess_tail: f64::NAN,
            r_hat: f64::NAN,
            histogram: Histogram::default(),
        }
    }
}

impl Summary {
    /// Reads as many draws of each chain as the shortest has: see [`Draws::even_out`].
    pub fn of(draws: &Draws, probabilities: &[f64]) -> Summary {
        let (chains, length) = (draws.chains.len(), draws.length());
        // `variational` fills this column with zeros.
        let has_log_density = draws.method != Method::Variational;
        let is_shown =
            |name: &str| has_log_density && name == statistic::LOG_DENSITY || !name.ends_with("__");
        let columns = (0..draws.names.len()).filter(|&column| is_shown(&draws.names[column]));
        let columns: Vec<usize> = columns.filter(|_| length > 0).collect();
        let scores = Scores::new(2 * chains * (length / 2));
        let originals = originals(draws, &columns, |column| is_likelihood(draws, column));
        let pairs = || columns.iter().copied().zip(originals.iter().copied());
        let distinct: Vec<usize> = pairs().filter(|(own, it)| own == it).map(|it| it.0).collect();
        // Each share sets up its own scratch space, so small summaries are not divided finely.
        let shares = rayon::current_num_threads() * (1 + distinct.len() / 500).min(8);
        let analysed: Vec<(Row, Option<Pointwise>)> = distinct
            .par_chunks(distinct.len().div_ceil(shares).max(BLOCK / 2))
            .flat_map_iter(|share| {
                analyse(draws, share, Analyst::new(chains, length, probabilities, &scores))
            })
            .collect();
        let named = |(column, original): (usize, usize)| {
            let (row, pointwise) = &analysed[distinct.partition_point(|&it| it < original)];
            let name = draws.names[column].clone();
            let row = Row { label: draws.labels.of(&name), name, column, ..row.clone() };
            (row, pointwise.map(|pointwise| Pointwise { column, ..pointwise }))
        };
        let (rows, pointwise): (Vec<Row>, Vec<Option<Pointwise>>) = pairs().map(named).unzip();
        let loo = Loo::of(pointwise.into_iter().flatten().collect(), chains * length);
        Summary { probabilities: probabilities.to_vec(), rows, loo, pareto_k: draws.pareto_k() }
    }
}

fn is_likelihood(draws: &Draws, column: usize) -> bool {
    variable_of(&draws.names[column]) == LOG_LIKELIHOOD && draws.method.may_be_posterior()
}

/// The rows have no names yet.
fn analyse(
    draws: &Draws,
    columns: &[usize],
    mut analyst: Analyst,
) -> Vec<(Row, Option<Pointwise>)> {
    let (length, width) = (draws.length(), draws.names.len());
    let count = draws.chains.len() * length;
    // The gap keeps the columns from competing for the same places in the cache.
    let stride = count + BLOCK;
    let mut gathered = vec![0.0; stride * columns.len().min(BLOCK)];
    let mut results = Vec::with_capacity(columns.len());
    for block in columns.chunks(BLOCK) {
        for (chain, start) in draws.chains.iter().zip((0..).step_by(length)) {
            gather(&chain.values[..length * width], width, block, &mut gathered[start..], stride);
        }
        for (&column, values) in block.iter().zip(gathered.chunks_exact(stride)) {
            let row = analyst.analyse(&values[..count], draws.method);
            let pointwise = || Pointwise::of(column, analyst.sorted());
            results.push((row, is_likelihood(draws, column).then(pointwise)));
        }
    }
    results
}

/// Copies columns out of rows. Each row is a miss in the cache, so the first column is taken from
/// many rows at once, which fetches its neighbours too.
fn gather(rows: &[f64], width: usize, block: &[usize], columns: &mut [f64], stride: usize) {
    const ROWS: usize = 128;
    for (batch, rows) in rows.chunks(ROWS * width).enumerate() {
        for (place, &column) in block.iter().enumerate() {
            let values = &mut columns[place * stride + batch * ROWS..];
            for (value, row) in values.iter_mut().zip(rows.chunks_exact(width)) {
                *value = row[column];
            }
        }
    }
}
